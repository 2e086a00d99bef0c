/* Clusters grow breadth first from scattered seeds, across ranks, and go by their seeds' numbers.
 * A vertex that has joined one offers it along each of its edges, once. An offer either wins the
 * other end or shows that two clusters touch, so one pass gives the clusters and their graph. */
#include "ordering/clusters.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/triplets.h"
#include "ordering/graph.h"

enum {
    UNCLAIMED = -1,
    DENSE = -2,
    LARGEST_MEAN_SIZE = 128,
    FEWEST_CLUSTERS_A_RANK = 512, /* so that parts can be balanced, and cut smoothly */
    MOST_CLUSTERS = 1 << 26,      /* so that their edges can be counted in 32 bits */
    MOST_CONTACTS = 100, /* of a cluster, beyond a vertex's own degree; a mesh has about 15 */
    FIRST_SLOTS = 1 << 10,
};

typedef struct {
    keel_gindex other;
    keel_index seed;
    uint32_t edges; /* 0 in a free slot */
} contact;

/* A hash table of the contacts of the clusters whose seeds this rank owns. */
typedef struct {
    contact *slots;
    keel_gindex slot_count, count;
} contact_table;

typedef struct {
    keel_router *router;
    const keel_rows *graph;
    keel_gindex mean_size;
    keel_gindex *labels;
    keel_index *queue;
    keel_index head, tail;
    keel_pair *offers;
    contact_table contacts;
    bool insist, given_up;
} growth;

static contact *slot_for(const contact_table *table, keel_index seed, keel_gindex other)
{
    uint64_t slot = keel_scramble((uint64_t)other << 31 ^ (uint64_t)seed);
    for (;; slot++) {
        contact *found = &table->slots[slot & (uint64_t)(table->slot_count - 1)];
        if (found->edges == 0 || (found->seed == seed && found->other == other))
            return found;
    }
}

static bool make_room(contact_table *table, keel_gindex more)
{
    contact_table larger = {NULL, keel_max(table->slot_count, FIRST_SLOTS), table->count};
    while (3 * larger.slot_count < 4 * (table->count + more))
        larger.slot_count *= 2;
    if (larger.slot_count == table->slot_count)
        return true;
    larger.slots = KEEL_NEW(contact, larger.slot_count);
    if (!larger.slots)
        return false;
    for (keel_gindex k = 0; k < table->slot_count; k++)
        if (table->slots[k].edges > 0)
            *slot_for(&larger, table->slots[k].seed, table->slots[k].other) = table->slots[k];
    keel_free(table->slots);
    *table = larger;
    return true;
}

static void count_contacts(contact_table *table, const keel_pair *pairs, keel_gindex count)
{
    for (keel_gindex k = 0; k < count; k++) {
        contact *slot = slot_for(table, (keel_index)pairs[k].key, pairs[k].value);
        table->count += slot->edges == 0;
        *slot = (contact){pairs[k].value, (keel_index)pairs[k].key,
                          slot->edges + (slot->edges < UINT32_MAX)};
    }
}

static keel_gindex make_offers(growth *self)
{
    const keel_rows graph = *self->graph;
    keel_gindex count = 0;
    for (; self->head < self->tail && count < self->router->round; self->head++) {
        keel_prefetch_queue(&graph, self->queue + self->head, self->tail - self->head, 1);
        const keel_index vertex = self->queue[self->head];
        const keel_gindex label = self->labels[vertex], end = graph.starts[vertex + 1];
        for (keel_gindex at = graph.starts[vertex]; at < end; at++)
            self->offers[count++] = (keel_pair){keel_rows_column(&graph, at), label};
    }
    return count;
}

/* Overwrites the offers with the contacts that they show, and returns how many those are. */
static keel_gindex weigh_offers(growth *self, keel_pair *offers, keel_gindex count)
{
    enum { AHEAD = 32 };
    keel_gindex *labels = self->labels, contacts = 0;
    for (keel_gindex k = 0; k < count; k++) {
        __builtin_prefetch(&labels[offers[keel_min(k + AHEAD, count - 1)].key]);
        const keel_pair offer = offers[k];
        const keel_gindex label = labels[offer.key];
        if (label == UNCLAIMED) {
            labels[offer.key] = offer.value;
            self->queue[self->tail++] = (keel_index)offer.key;
        }
        offers[contacts] = (keel_pair){label, offer.value};
        contacts += (label >= 0) & (label != offer.value);
    }
    return contacts;
}

/* Collective. */
static bool goes_on(growth *self)
{
    const keel_rows *graph = self->graph;
    const keel_gindex bearable =
        (keel_gindex)MOST_CONTACTS * graph->partition.count + keel_rows_entries(graph);
    keel_gindex waiting_and_excess[] = {self->tail - self->head,
                                        self->contacts.count - bearable / self->mean_size};
    keel_all_reduce(self->router->context, waiting_and_excess, 2, MPI_INT64_T, MPI_SUM);
    self->given_up = !self->insist && waiting_and_excess[1] > 0;
    return waiting_and_excess[0] > 0 && !self->given_up;
}

static keel_status spread(growth *self)
{
    keel_router *router = self->router;
    const keel_partition *partition = &self->graph->partition;
    while (goes_on(self)) {
        KEEL_TRY(keel_router_send(router, partition, self->offers, make_offers(self)));
        const keel_gindex count = weigh_offers(self, router->received.data, router->received_count);
        KEEL_TRY(keel_router_send(router, partition, router->received.data, count));
        KEEL_TRY(keel_ordering_memory(router->context,
                                      make_room(&self->contacts, router->received_count)));
        count_contacts(&self->contacts, router->received.data, router->received_count);
    }
    return KEEL_OK;
}

static bool leads_nowhere(const keel_rows *graph, keel_index vertex)
{
    const keel_gindex degree = keel_degree(graph, vertex);
    return degree == 0 || (degree == 1 && keel_rows_column(graph, graph->starts[vertex]) ==
                                              graph->partition.first + vertex);
}

static void sow(growth *self, keel_gindex one_in, uint64_t wave)
{
    const keel_partition *partition = &self->graph->partition;
    for (keel_index vertex = 0; vertex < partition->count; vertex++) {
        const keel_gindex number = partition->first + vertex;
        if (self->labels[vertex] == UNCLAIMED &&
            keel_scramble((uint64_t)number << 2 | wave) % (uint64_t)one_in == 0 &&
            !leads_nowhere(self->graph, vertex)) {
            self->labels[vertex] = number;
            self->queue[self->tail++] = vertex;
        }
    }
}

/* A dense vertex is a cluster by itself, and isolated ones are bundled as they come. */
static void label_the_rest(growth *self)
{
    const keel_partition *partition = &self->graph->partition;
    keel_gindex bundle = 0, isolated = 0;
    for (keel_index vertex = 0; vertex < partition->count; vertex++)
        if (self->labels[vertex] == DENSE) {
            self->labels[vertex] = partition->first + vertex;
        } else if (self->labels[vertex] == UNCLAIMED) {
            bundle = isolated++ % self->mean_size == 0 ? partition->first + vertex : bundle;
            self->labels[vertex] = bundle;
        }
}

static keel_status grow_clusters(growth *self)
{
    const keel_index count = self->graph->partition.count;
    const keel_gindex dense = keel_dense_degree(self->graph);
    self->queue = KEEL_NEW(keel_index, count);
    self->offers = KEEL_NEW(keel_pair, self->router->round + dense);
    KEEL_TRY(
        keel_ordering_memory(self->router->context, self->labels && self->queue && self->offers));
    for (keel_index vertex = 0; vertex < count; vertex++)
        self->labels[vertex] = keel_degree(self->graph, vertex) > dense ? DENSE : UNCLAIMED;
    /* Later, thicker waves take small components and what one-way edges never reach. */
    const keel_gindex one_in[] = {self->mean_size, keel_divide_up(self->mean_size, 8), 1};
    for (int wave = 0; wave < KEEL_LENGTH(one_in) && !self->given_up; wave++) {
        sow(self, one_in[wave], (uint64_t)wave);
        KEEL_TRY(spread(self));
    }
    label_the_rest(self);
    return KEEL_OK;
}

/* Numbers the clusters without gaps, in a table over their seeds. */
static keel_status number_seeds(const growth *self, keel_gindex *numbers, keel_partition *layout)
{
    const keel_partition *partition = &self->graph->partition;
    keel_gindex count = 0;
    for (keel_index vertex = 0; vertex < partition->count; vertex++) {
        numbers[vertex] = count;
        count += self->labels[vertex] == partition->first + vertex;
    }
    KEEL_TRY(keel_partition_create(self->router->context, count, layout));
    for (keel_index vertex = 0; vertex < partition->count; vertex++)
        numbers[vertex] += layout->first;
    return KEEL_OK;
}

/* `others` is room for a number for each contact. */
static keel_status assemble_graph(growth *self, const keel_gindex *numbers, keel_gindex *others,
                                  const keel_partition *layout, keel_rows *graph)
{
    contact *slots = self->contacts.slots;
    keel_gindex count = 0;
    for (keel_gindex k = 0; k < self->contacts.slot_count; k++)
        if (slots[k].edges > 0) {
            others[count] = slots[k].other;
            slots[count++] = slots[k];
        }
    KEEL_TRY(keel_router_look_up(self->router, &self->graph->partition, numbers, others, count));
    keel_triplets triplets = {.mirror = 1};
    for (keel_gindex k = 0; k < count; k++)
        keel_triplets_add(&triplets, numbers[slots[k].seed], others[k], slots[k].edges);
    return keel_triplets_assemble(self->router->context, &triplets, layout, graph);
}

static keel_status contract(growth *self, keel_clusters *clusters)
{
    const keel_partition *partition = &self->graph->partition;
    keel_gindex *numbers = KEEL_NEW(keel_gindex, partition->count);
    keel_gindex *others = KEEL_NEW(keel_gindex, self->contacts.count);
    keel_partition layout = {0};
    keel_status status = keel_ordering_memory(self->router->context, numbers && others);
    if (status == KEEL_OK)
        status = number_seeds(self, numbers, &layout);
    if (status == KEEL_OK)
        status = assemble_graph(self, numbers, others, &layout, &clusters->graph);
    if (status == KEEL_OK)
        status =
            keel_router_look_up(self->router, partition, numbers, self->labels, partition->count);
    if (status == KEEL_OK)
        status = keel_router_sum_lengths(self->router, self->graph, self->labels, &layout,
                                         &clusters->weights);
    keel_free(numbers);
    keel_free(others);
    keel_partition_destroy(&layout);
    return status;
}

keel_status keel_clusters_create(keel_router *router, const keel_rows *graph, bool insist,
                                 keel_clusters *clusters)
{
    const keel_partition *partition = &graph->partition;
    const keel_gindex size =
        keel_min(LARGEST_MEAN_SIZE, partition->total / partition->ranks / FEWEST_CLUSTERS_A_RANK);
    *clusters = (keel_clusters){.of_vertex = KEEL_NEW(keel_gindex, partition->count)};
    growth self = {.router = router,
                   .graph = graph,
                   .mean_size = keel_max(size, 1 + partition->total / MOST_CLUSTERS),
                   .labels = clusters->of_vertex,
                   .insist = insist};
    keel_status status = grow_clusters(&self);
    keel_free(self.queue);
    keel_free(self.offers);
    clusters->given_up = self.given_up;
    if (status == KEEL_OK && !self.given_up)
        status = contract(&self, clusters);
    keel_free(self.contacts.slots);
    return status;
}

void keel_clusters_destroy(keel_clusters *clusters)
{
    keel_free(clusters->of_vertex);
    keel_rows_destroy(&clusters->graph);
    keel_free(clusters->weights);
    *clusters = (keel_clusters){0};
}
