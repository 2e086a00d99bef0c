#include "ordering/scotch.h"

#if KEELSON_SCOTCH

#include "base/memory.h"

#include <stdio.h> /* before ptscotch.h, which uses FILE */

#include <ptscotch.h>

/* PT-Scotch leaves these two to its user, and its own versions print or exit. Failures also come
 * back as return values. A program that defines them keeps its own. */
KEEL_API __attribute__((weak)) void SCOTCH_errorPrint(const char *const format, ...)
{
    (void)format;
}

KEEL_API __attribute__((weak)) void SCOTCH_errorPrintW(const char *const format, ...)
{
    (void)format;
}

/* Debian's builds for 32-bit and 64-bit integers share a name, so a program may load the other. */
const char *keel_scotch_missing(void)
{
    return SCOTCH_numSizeof() == sizeof(SCOTCH_Num) ? NULL
                                                    : "the PT-Scotch that is loaded has other "
                                                      "integers than the one Keelson was built for";
}

static const double imbalance = 0.01;

typedef struct {
    SCOTCH_Num vertices, edges;
    SCOTCH_Num *starts, *ends, *vertex_weights, *edge_weights, *parts;
} arrays;

static void free_arrays(arrays *graph)
{
    keel_free(graph->starts);
    keel_free(graph->ends);
    keel_free(graph->vertex_weights);
    keel_free(graph->edge_weights);
    keel_free(graph->parts);
}

/* PT-Scotch adds weights in its own integers, so they are scaled to a total that these can hold. */
static keel_status convert(keel_context *context, const keel_clusters *clusters, arrays *graph)
{
    const keel_rows *rows = &clusters->graph;
    const keel_index count = rows->partition.count;
    const keel_gindex edges = keel_rows_entries(rows), most = SCOTCH_NUMMAX / 4;
    keel_gindex totals[] = {edges + count, 0};
    for (keel_index vertex = 0; vertex < count; vertex++)
        totals[1] += 2 * clusters->weights[vertex]; /* bounds the edges' weights too */
    keel_all_reduce(context, totals, 2, MPI_INT64_T, MPI_SUM);
    if (totals[0] > 3 * most)
        return keel_fail(context, KEEL_FAILED,
                         "the matrix's graph is too large for this PT-Scotch: turn partitioning "
                         "off, or build Keelson on a PT-Scotch with 64-bit integers");
    *graph = (arrays){count,
                      (SCOTCH_Num)edges,
                      KEEL_NEW(SCOTCH_Num, count + 1),
                      KEEL_NEW(SCOTCH_Num, edges),
                      KEEL_NEW(SCOTCH_Num, count),
                      KEEL_NEW(SCOTCH_Num, edges),
                      KEEL_NEW(SCOTCH_Num, count)};
    KEEL_TRY(keel_ordering_memory(context, graph->starts && graph->ends && graph->vertex_weights &&
                                               graph->edge_weights && graph->parts));
    const keel_gindex unit = 1 + totals[1] / most;
    for (keel_index vertex = 0; vertex < count; vertex++) {
        graph->starts[vertex + 1] = (SCOTCH_Num)rows->starts[vertex + 1];
        graph->vertex_weights[vertex] = (SCOTCH_Num)(1 + clusters->weights[vertex] / unit);
    }
    for (keel_gindex at = 0; at < edges; at++) {
        graph->ends[at] = (SCOTCH_Num)keel_rows_column(rows, at);
        graph->edge_weights[at] = (SCOTCH_Num)(1 + ((keel_gindex)rows->values[at] - 1) / unit);
    }
    return KEEL_OK;
}

/* One thread, since more would call MPI at once, and a generator of its own with a fixed seed. */
static bool configure(SCOTCH_Context *settings)
{
    if (SCOTCH_contextOptionSetNum(settings, SCOTCH_OPTIONNUMDETERMINISTIC, 1) != 0 ||
        SCOTCH_contextThreadSpawn(settings, 1, NULL) != 0 ||
        SCOTCH_contextRandomClone(settings) != 0)
        return false;
    SCOTCH_contextRandomSeed(settings, 1);
    return true;
}

static bool all_succeeded(MPI_Comm communicator, bool succeeded)
{
    int everywhere = succeeded;
    MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, communicator);
    return everywhere;
}

static bool run(MPI_Comm holders, arrays *data, int parts)
{
    int ranks = 0;
    MPI_Comm_size(holders, &ranks);
    SCOTCH_Context settings;
    SCOTCH_Strat strategy;
    SCOTCH_Dgraph graph, bound;
    /* These fail only where the library and its header disagree. */
    if (SCOTCH_contextInit(&settings) != 0 || SCOTCH_stratInit(&strategy) != 0 ||
        SCOTCH_dgraphInit(&graph, holders) != 0 || SCOTCH_dgraphInit(&bound, holders) != 0)
        return false;
    const bool built = SCOTCH_dgraphBuild(&graph, 0, data->vertices, data->vertices, data->starts,
                                          NULL, data->vertex_weights, NULL, data->edges,
                                          data->edges, data->ends, NULL, data->edge_weights) == 0;
    const bool ready =
        built && configure(&settings) && SCOTCH_contextBindDgraph(&settings, &graph, &bound) == 0 &&
        SCOTCH_stratDgraphMapBuild(&strategy, SCOTCH_STRATDEFAULT, ranks, parts, imbalance) == 0;
    const bool done = all_succeeded(holders, ready) &&
                      SCOTCH_dgraphPart(&bound, parts, &strategy, data->parts) == 0;
    SCOTCH_dgraphExit(&bound);
    SCOTCH_dgraphExit(&graph);
    SCOTCH_stratExit(&strategy);
    SCOTCH_contextExit(&settings);
    return done;
}

/* PT-Scotch gets a communicator to itself, without the ranks that hold nothing. */
static keel_status run_on_holders(keel_context *context, arrays *graph)
{
    MPI_Comm holders = MPI_COMM_NULL;
    MPI_Comm_split(context->communicator, graph->vertices > 0 ? 0 : MPI_UNDEFINED, context->rank,
                   &holders);
    bool done = true;
    if (holders != MPI_COMM_NULL) {
        done = run(holders, graph, context->size);
        MPI_Comm_free(&holders);
    }
    return keel_agree(context, done ? KEEL_OK
                                    : keel_fail(context, KEEL_FAILED,
                                                "PT-Scotch could not partition the matrix's graph, "
                                                "perhaps for lack of memory"));
}

keel_status keel_scotch_partition(keel_context *context, const keel_clusters *clusters,
                                  keel_gindex *parts)
{
    arrays graph = {0};
    keel_status status = convert(context, clusters, &graph);
    if (status == KEEL_OK)
        status = run_on_holders(context, &graph);
    for (SCOTCH_Num vertex = 0; status == KEEL_OK && vertex < graph.vertices; vertex++)
        parts[vertex] = graph.parts[vertex];
    free_arrays(&graph);
    return status;
}

#else

const char *keel_scotch_missing(void)
{
    return "Keelson was built with KEELSON_SCOTCH=OFF";
}

keel_status keel_scotch_partition(keel_context *context, const keel_clusters *clusters,
                                  keel_gindex *parts)
{
    (void)clusters, (void)parts;
    return keel_fail(context, KEEL_BAD_INPUT, "%s", keel_scotch_missing());
}

#endif
