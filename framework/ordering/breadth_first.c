/* Cuthill and McKee's order, less its sorting by degree, which costs much and gains a product
 * little. A search from one end of a graph keeps each edge within two of its levels. */
#include "ordering/breadth_first.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "ordering/graph.h"

/* Only open vertices are entered. */
enum { OPEN = 0, PLACED = 1, INTERIOR = 2, DENSE = 4 };

/* A trial search still sweeps a mesh if it follows only this many edges a vertex, on average. */
enum { TRIAL_DEGREE = 5, LONGEST_STRIDE = 4, NARROW_FRONT = 256 };

typedef struct {
    const keel_rows *graph;
    uint8_t *marks;
    keel_index *queue;
    keel_index tail;
} search;

/* Follows the edges of every `stride`-th vertex of a wide front, and of all of a narrow one. */
static void spread(search *self, keel_gindex head, int stride)
{
    const keel_rows graph = *self->graph;
    uint8_t *marks = self->marks;
    keel_index *queue = self->queue, tail = self->tail;
    for (; head<tail; head += tail - head> NARROW_FRONT ? stride : 1) {
        keel_prefetch_queue(&graph, queue + head, tail - head, stride);
        const keel_gindex end = graph.starts[queue[head] + 1];
        for (keel_gindex at = graph.starts[queue[head]]; at < end; at++) {
            const uint64_t local = (uint64_t)(keel_rows_column(&graph, at) - graph.partition.first);
            if (local < (uint64_t)graph.partition.count && marks[local] == OPEN) {
                marks[local] = PLACED;
                queue[tail++] = (keel_index)local;
            }
        }
    }
    self->tail = tail;
}

static void search_from(search *self, keel_index root, int stride)
{
    if (self->marks[root] != OPEN)
        return;
    self->marks[root] = PLACED;
    self->queue[self->tail++] = root;
    spread(self, self->tail - 1, stride);
}

/* A trial search finds a far end of each component to start from. With one-way edges that end may
 * not reach all that the trial did, so the trial's root follows it. */
static void place_components(search *self)
{
    const keel_index count = self->graph->partition.count;
    const keel_gindex degree = keel_rows_entries(self->graph) / keel_max(count, 1);
    const int stride = (int)keel_max(1, keel_min(degree / TRIAL_DEGREE, LONGEST_STRIDE));
    for (keel_index root = 0; root < count && self->tail < count; root++) {
        if (self->marks[root] != OPEN)
            continue;
        const keel_index begin = self->tail;
        search_from(self, root, stride);
        const keel_index far_end = self->queue[self->tail - 1];
        while (self->tail > begin)
            self->marks[self->queue[--self->tail]] = OPEN;
        search_from(self, far_end, 1);
        search_from(self, root, 1);
    }
}

static bool touches_other_ranks(const keel_rows *graph, keel_index vertex)
{
    const keel_partition *partition = &graph->partition;
    bool touches = false;
    for (keel_gindex at = graph->starts[vertex]; at < graph->starts[vertex + 1]; at++)
        touches |= (uint64_t)(keel_rows_column(graph, at) - partition->first) >=
                   (uint64_t)partition->count;
    return touches;
}

/* Makes the boundary the first level, itself in breadth-first order, unless it is no thin layer. */
static void start_from_boundary(search *self)
{
    const keel_index count = self->graph->partition.count;
    keel_index boundary = 0;
    for (keel_index vertex = 0; vertex < count; vertex++)
        if (touches_other_ranks(self->graph, vertex))
            boundary++;
        else
            self->marks[vertex] |= INTERIOR;
    if (boundary <= count / 2)
        place_components(self);
    for (keel_index vertex = 0; vertex < count; vertex++)
        self->marks[vertex] &= (uint8_t)~INTERIOR;
    spread(self, 0, 1);
}

static void place_all(search *self)
{
    const keel_partition *partition = &self->graph->partition;
    const keel_gindex dense = keel_dense_degree(self->graph);
    for (keel_index vertex = 0; vertex < partition->count; vertex++)
        self->marks[vertex] = keel_degree(self->graph, vertex) > dense ? DENSE : OPEN;
    if (partition->count < partition->total)
        start_from_boundary(self);
    place_components(self);
    for (keel_index vertex = 0; self->tail < partition->count; vertex++)
        if (self->marks[vertex] == DENSE)
            self->queue[self->tail++] = vertex;
}

keel_index *keel_breadth_first_positions(const keel_rows *graph)
{
    const keel_index count = graph->partition.count;
    search self = {graph, KEEL_NEW(uint8_t, count), KEEL_NEW(keel_index, count), 0};
    keel_index *positions = self.marks && self.queue ? KEEL_NEW(keel_index, count) : NULL;
    if (positions) {
        place_all(&self);
        for (keel_index position = 0; position < count; position++)
            positions[self.queue[position]] = position;
    }
    keel_free(self.marks);
    keel_free(self.queue);
    return positions;
}
