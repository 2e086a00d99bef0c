#include "ordering/graph.h"

#include "base/memory.h"
#include "base/numbers.h"

keel_gindex keel_dense_degree(const keel_rows *graph)
{
    return 64 + 16 * keel_rows_entries(graph) / keel_max(graph->partition.count, 1);
}

keel_status keel_graph_create(keel_context *context, keel_gindex count, keel_gindex edges,
                              keel_rows *graph)
{
    KEEL_TRY(keel_rows_create(context, count, edges, graph));
    keel_free(graph->values);
    graph->values = NULL;
    return KEEL_OK;
}

/* A block's rows have much the same blocks of columns, so its longest here stands for them all. */
static keel_index longest_row(const keel_rows *rows, keel_gindex block, int size)
{
    const keel_index first = (keel_index)(block * size - rows->partition.first);
    keel_index longest = first;
    for (keel_index row = first + 1; row < rows->partition.count && row - first < size; row++)
        longest = keel_degree(rows, row) > keel_degree(rows, longest) ? row : longest;
    return longest;
}

keel_status keel_block_graph(keel_context *context, const keel_rows *rows, int size,
                             keel_rows *graph)
{
    const keel_gindex first = keel_divide_up(rows->partition.first, size);
    const keel_gindex count =
        keel_divide_up(rows->partition.first + rows->partition.count, size) - first;
    keel_gindex edges = 0; /* at most; the pages that stay unused cost nothing */
    for (keel_index vertex = 0; vertex < count; vertex++)
        edges += keel_degree(rows, longest_row(rows, first + vertex, size));
    KEEL_TRY(keel_graph_create(context, count, edges, graph));
    edges = 0;
    for (keel_index vertex = 0; vertex < count; vertex++) {
        const keel_index row = longest_row(rows, first + vertex, size);
        for (keel_gindex at = rows->starts[row], block = -1; at < rows->starts[row + 1]; at++)
            if (keel_rows_column(rows, at) >= (block + 1) * size) {
                block = keel_rows_column(rows, at) / size;
                keel_rows_set_column(graph, edges++, block);
            }
        graph->starts[vertex + 1] = edges;
    }
    return KEEL_OK;
}
