#include "ordering/distribution.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "ordering/scotch.h"

#include <string.h>

typedef struct {
    keel_router *router;
    const keel_rows *graph;
    keel_clusters clusters;
    keel_gindex *parts;     /* of this rank's clusters */
    keel_gindex *end_parts; /* of the far end of each of their edges */
    keel_gindex *own, *all; /* a number for each part: this rank's, and all ranks' together */
} work;

static keel_status assess(work *self, keel_distribution *distribution)
{
    const keel_context *context = self->router->context;
    const keel_rows *coarse = &self->clusters.graph;
    for (keel_gindex at = 0; at < keel_rows_entries(coarse); at++)
        self->end_parts[at] = keel_rows_column(coarse, at);
    KEEL_TRY(keel_router_look_up(self->router, &coarse->partition, self->parts, self->end_parts,
                                 keel_rows_entries(coarse)));
    double cut = 0;
    for (keel_index cluster = 0; cluster < coarse->partition.count; cluster++) {
        self->own[self->parts[cluster]] += self->clusters.weights[cluster];
        for (keel_gindex at = coarse->starts[cluster]; at < coarse->starts[cluster + 1]; at++)
            cut += self->end_parts[at] != self->parts[cluster] ? coarse->values[at] / 2 : 0;
    }
    keel_gindex before = keel_rows_entries(self->graph), after = 0, edges = 0;
    keel_all_reduce(context, &cut, 1, MPI_DOUBLE, MPI_SUM);
    keel_all_reduce(context, &before, 1, MPI_INT64_T, MPI_MAX);
    MPI_Allreduce(self->own, self->all, context->size, MPI_INT64_T, MPI_SUM, context->communicator);
    for (int part = 0; part < context->size; part++) {
        after = keel_max(after, self->all[part]);
        edges += self->all[part];
    }
    distribution->cut_share = cut / (double)keel_max(edges, 1);
    distribution->imbalance = (double)after / (double)keel_max(before, 1);
    return KEEL_OK;
}

/* Turns each vertex's part, in the map, into its number. */
static keel_status number_vertices(work *self, keel_distribution *distribution)
{
    keel_context *context = self->router->context;
    keel_gindex *map = distribution->map, *next = self->own;
    const size_t table_bytes = (size_t)context->size * sizeof *next;
    memset(next, 0, table_bytes);
    for (keel_index vertex = 0; vertex < self->graph->partition.count; vertex++)
        next[map[vertex]]++;
    MPI_Allreduce(next, self->all, context->size, MPI_INT64_T, MPI_SUM, context->communicator);
    KEEL_TRY(keel_partition_create(context, self->all[context->rank], &distribution->partition));
    MPI_Exscan(MPI_IN_PLACE, next, context->size, MPI_INT64_T, MPI_SUM, context->communicator);
    if (context->rank == 0) /* where the scan leaves no result */
        memset(next, 0, table_bytes);
    for (keel_index vertex = 0; vertex < self->graph->partition.count; vertex++) {
        const keel_gindex part = map[vertex];
        map[vertex] = distribution->partition.begins[part] + next[part]++;
    }
    return KEEL_OK;
}

static keel_status distribute(work *self, bool insist, keel_distribution *distribution)
{
    keel_context *context = self->router->context;
    KEEL_TRY(keel_clusters_create(self->router, self->graph, insist, &self->clusters));
    if (self->clusters.given_up)
        return KEEL_OK;
    const keel_rows *coarse = &self->clusters.graph;
    self->parts = KEEL_NEW(keel_gindex, coarse->partition.count);
    self->end_parts = KEEL_NEW(keel_gindex, keel_rows_entries(coarse));
    self->own = KEEL_NEW(keel_gindex, context->size);
    self->all = KEEL_NEW(keel_gindex, context->size);
    KEEL_TRY(
        keel_ordering_memory(context, self->parts && self->end_parts && self->own && self->all));
    KEEL_TRY(keel_scotch_partition(context, &self->clusters, self->parts));
    KEEL_TRY(assess(self, distribution));
    distribution->map = self->clusters.of_vertex;
    self->clusters.of_vertex = NULL;
    KEEL_TRY(keel_router_look_up(self->router, &coarse->partition, self->parts, distribution->map,
                                 self->graph->partition.count));
    return number_vertices(self, distribution);
}

keel_status keel_distribute(keel_router *router, const keel_rows *graph, bool insist,
                            keel_distribution *distribution)
{
    *distribution = (keel_distribution){0};
    work self = {.router = router, .graph = graph};
    const keel_status status = distribute(&self, insist, distribution);
    keel_clusters_destroy(&self.clusters);
    keel_free(self.parts);
    keel_free(self.end_parts);
    keel_free(self.own);
    keel_free(self.all);
    return status;
}

void keel_distribution_destroy(keel_distribution *distribution)
{
    keel_partition_destroy(&distribution->partition);
    keel_free(distribution->map);
    *distribution = (keel_distribution){0};
}
