/* A graph is the pattern of some rows: a vertex for each row, and a directed edge for each entry.
 */
#ifndef KEEL_ORDERING_GRAPH_H
#define KEEL_ORDERING_GRAPH_H

#include "domain/rows.h"

static inline keel_gindex keel_degree(const keel_rows *graph, keel_index vertex)
{
    return graph->starts[vertex + 1] - graph->starts[vertex];
}

/* A vertex with more edges than this is dense. It lies near everything, so searches pass it by. */
keel_gindex keel_dense_degree(const keel_rows *graph);

/* Collective. Like keel_rows_create, with no values. */
keel_status keel_graph_create(keel_context *context, keel_gindex count, keel_gindex edges,
                              keel_rows *graph);

/* Collective. A vertex for each `size` rows, on the rank of the first of them. */
keel_status keel_block_graph(keel_context *context, const keel_rows *rows, int size,
                             keel_rows *graph);

/* For a search that takes every `stride`-th of a queue's `waiting` vertices: fetches the edges of
 * those to come. GCC drops a call that only prefetches, unless it is inlined first. */
__attribute__((always_inline)) static inline void keel_prefetch_queue(const keel_rows *graph,
                                                                      const keel_index *queue,
                                                                      keel_gindex waiting,
                                                                      int stride)
{
    const int ahead = 16 * stride;
    if (2 * ahead < waiting) {
        __builtin_prefetch(&graph->starts[queue[2 * ahead]]);
        __builtin_prefetch(&graph->starts[queue[2 * ahead] + 1]);
    }
    if (ahead < waiting) {
        const keel_gindex *range = &graph->starts[queue[ahead]];
        __builtin_prefetch(keel_rows_columns_at(graph, range[0]));
        __builtin_prefetch(keel_rows_columns_at(graph, range[1]));
    }
}

/* Bits that look random, and are the same in every run. */
static inline uint64_t keel_scramble(uint64_t bits)
{
    for (int round = 0; round < 2; round++) {
        bits = (bits + 1) * 0x9E3779B97F4A7C15U;
        bits ^= bits >> 32;
    }
    return bits;
}

#endif
