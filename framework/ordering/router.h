/* Reads and writes of distributed tables at scattered indices. They go in rounds, through buffers
 * that are reused, so that memory stays small even when every index lies on another rank. */
#ifndef KEEL_ORDERING_ROUTER_H
#define KEEL_ORDERING_ROUTER_H

#include "domain/rows.h"
#include "transport/message.h"

typedef struct {
    void *data;
    keel_gindex bytes;
} keel_scratch;

typedef struct {
    keel_context *context;
    keel_gindex round;                          /* the items that one round should carry */
    keel_gindex *next;                          /* for each rank: a count, then a position */
    keel_gindex *sent_begins, *received_begins; /* in items */
    keel_gindex received_count;
    keel_scratch sent, received, order, replies;
} keel_router;

typedef struct {
    keel_gindex key, value;
} keel_pair;

/* Collective. Close the router after a failure too. */
keel_status keel_router_open(keel_context *context, keel_router *router);
void keel_router_close(keel_router *router);

/* Collective. Agrees on whether the allocations of a step of reordering succeeded. */
static inline keel_status keel_ordering_memory(keel_context *context, bool succeeded)
{
    return keel_agree(context, keel_allocated(context, succeeded, "reordering the matrix"));
}

/* A round of any items: count them for each rank in `next`, which starts zeroed; reserve, which
 * turns the counts into positions in `sent`; fill those, if that succeeded; deliver (collective).
 */
bool keel_router_reserve(keel_router *router, size_t item_bytes);
keel_status keel_router_deliver(keel_router *router, size_t item_bytes, bool reserved);

/* Collective. One round that takes each pair to its key's owner, where it arrives in `received`
 * with a local key. The pairs may be those of the round before. */
keel_status keel_router_send(keel_router *router, const keel_partition *partition,
                             const keel_pair *pairs, keel_gindex count);

/* Collective. Replaces each key with its entry in a table that `partition` distributes. */
keel_status keel_router_look_up(keel_router *router, const keel_partition *partition,
                                const keel_gindex *table, keel_gindex *keys, keel_gindex count);

/* Collective. Both take a map from the indices of one partition to those of `to`, and make a table
 * over `to`, for the caller to free also on failure: the inverse map, or the entries of the rows
 * that map to each index. */
keel_status keel_router_invert(keel_router *router, const keel_partition *from,
                               const keel_gindex *map, const keel_partition *to,
                               keel_gindex **inverse);
keel_status keel_router_sum_lengths(keel_router *router, const keel_rows *from,
                                    const keel_gindex *map, const keel_partition *to,
                                    keel_gindex **lengths);

#endif
