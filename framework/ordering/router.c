#include "ordering/router.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/exchange.h"

#include <string.h>

/* A round stays in the second-level cache, unless that would leave its messages very short. */
enum { SHORTEST_ROUND = 1 << 14, LONGEST_ROUND = 1 << 21, ITEMS_PER_RANK = 512 };

enum { MOST_SWEEPS = 3 };

keel_status keel_router_open(keel_context *context, keel_router *router)
{
    const keel_gindex round = keel_max(SHORTEST_ROUND, (keel_gindex)ITEMS_PER_RANK * context->size);
    *router = (keel_router){.context = context,
                            .round = keel_min(round, LONGEST_ROUND),
                            .next = KEEL_NEW(keel_gindex, context->size),
                            .sent_begins = KEEL_NEW(keel_gindex, context->size + 1),
                            .received_begins = KEEL_NEW(keel_gindex, context->size + 1)};
    return keel_ordering_memory(context,
                                router->next && router->sent_begins && router->received_begins);
}

void keel_router_close(keel_router *router)
{
    keel_free(router->next);
    keel_free(router->sent_begins);
    keel_free(router->received_begins);
    keel_free(router->sent.data);
    keel_free(router->received.data);
    keel_free(router->order.data);
    keel_free(router->replies.data);
    *router = (keel_router){0};
}

/* Loses the content. */
static bool grow(keel_scratch *scratch, keel_gindex count, size_t item_bytes)
{
    const keel_gindex bytes = count * (keel_gindex)item_bytes;
    if (!scratch->data || bytes > scratch->bytes) {
        keel_free(scratch->data);
        scratch->bytes = bytes + bytes / 4;
        scratch->data = keel_allocate(scratch->bytes, 1);
    }
    return scratch->data;
}

bool keel_router_reserve(keel_router *router, size_t item_bytes)
{
    const int ranks = router->context->size;
    for (int rank = 0; rank < ranks; rank++) {
        router->sent_begins[rank + 1] = router->sent_begins[rank] + router->next[rank];
        router->next[rank] = router->sent_begins[rank];
    }
    return grow(&router->sent, router->sent_begins[ranks], item_bytes);
}

static keel_status deliver(keel_router *router, size_t item_bytes, size_t reply_bytes, bool ready)
{
    keel_context *context = router->context;
    memset(router->next, 0, (size_t)context->size * sizeof *router->next);
    keel_exchange_begins(context, router->sent_begins, router->received_begins);
    router->received_count = router->received_begins[context->size];
    KEEL_TRY(keel_ordering_memory(
        context, ready && grow(&router->received, router->received_count, item_bytes) &&
                     grow(&router->replies, router->received_count, reply_bytes)));
    keel_exchange_items(context, item_bytes, router->sent.data, router->sent_begins,
                        router->received.data, router->received_begins);
    return KEEL_OK;
}

keel_status keel_router_deliver(keel_router *router, size_t item_bytes, bool reserved)
{
    return deliver(router, item_bytes, 0, reserved);
}

/* Keys that lie `stride` apart. */
typedef struct {
    const keel_gindex *keys;
    keel_gindex stride, count;
} key_list;

/* A sweep for each rank keeps its count in a register. Counters in memory stall one another when
 * there are so few. `order` has one place to spare. */
static void group_by_sweeps(keel_partition owners, key_list list, keel_gindex *counts,
                            keel_gindex *order)
{
    keel_gindex filled = 0;
    for (int rank = 0; rank < owners.ranks; rank++) {
        const keel_gindex before = filled, first = owners.begins[rank];
        const uint64_t owned = (uint64_t)(owners.begins[rank + 1] - first);
        for (keel_gindex k = 0; k < list.count; k++) {
            order[filled] = k;
            filled += (uint64_t)(list.keys[k * list.stride] - first) < owned;
        }
        counts[rank] = filled - before;
    }
}

static void group_by_counting(keel_partition owners, key_list list, keel_gindex *counts,
                              keel_gindex *order)
{
    for (keel_gindex k = 0; k < list.count; k++)
        counts[keel_partition_owner(&owners, list.keys[k * list.stride])]++;
    for (keel_gindex rank = 0, begin = 0; rank < owners.ranks; rank++) {
        begin += counts[rank];
        counts[rank] = begin - counts[rank];
    }
    for (keel_gindex k = 0; k < list.count; k++)
        order[counts[keel_partition_owner(&owners, list.keys[k * list.stride])]++] = k;
    for (int rank = owners.ranks - 1; rank > 0; rank--)
        counts[rank] -= counts[rank - 1];
}

/* Reserves an item for each key, and leaves in `order` which key each item stands for. */
static bool reserve_by_owner(keel_router *router, const keel_partition *owners, key_list list,
                             size_t item_bytes)
{
    if (!grow(&router->order, list.count + 1, sizeof(keel_gindex)))
        return false;
    (owners->ranks <= MOST_SWEEPS ? group_by_sweeps : group_by_counting)(
        *owners, list, router->next, router->order.data);
    return keel_router_reserve(router, item_bytes);
}

keel_status keel_router_send(keel_router *router, const keel_partition *partition,
                             const keel_pair *pairs, keel_gindex count)
{
    const key_list list = {(const keel_gindex *)pairs, sizeof *pairs / sizeof pairs->key, count};
    const bool reserved = reserve_by_owner(router, partition, list, sizeof *pairs);
    const keel_gindex *order = router->order.data;
    keel_pair *sent = router->sent.data;
    for (int rank = 0; reserved && rank < partition->ranks; rank++) {
        const keel_gindex first = partition->begins[rank], end = router->sent_begins[rank + 1];
        for (keel_gindex at = router->sent_begins[rank]; at < end; at++)
            sent[at] = (keel_pair){pairs[order[at]].key - first, pairs[order[at]].value};
    }
    return keel_router_deliver(router, sizeof *pairs, reserved);
}

/* The answers come back into the buffer that the questions left from. */
static keel_status look_up_round(keel_router *router, const keel_partition *partition,
                                 const keel_gindex *table, keel_gindex *keys, keel_gindex count)
{
    const bool reserved =
        reserve_by_owner(router, partition, (key_list){keys, 1, count}, sizeof *table);
    const keel_gindex *order = router->order.data;
    keel_index *asked = router->sent.data;
    for (int rank = 0; reserved && rank < partition->ranks; rank++)
        for (keel_gindex at = router->sent_begins[rank]; at < router->sent_begins[rank + 1]; at++)
            asked[at] = (keel_index)(keys[order[at]] - partition->begins[rank]);
    KEEL_TRY(deliver(router, sizeof *asked, sizeof *table, reserved));
    const keel_index *questions = router->received.data;
    keel_gindex *replies = router->replies.data, *answers = router->sent.data;
    for (keel_gindex k = 0, end = router->received_count; k < end; k++)
        replies[k] = table[questions[k]];
    keel_exchange_items(router->context, sizeof *replies, replies, router->received_begins, answers,
                        router->sent_begins);
    for (keel_gindex at = 0; at < count; at++)
        keys[order[at]] = answers[at];
    return KEEL_OK;
}

keel_status keel_router_look_up(keel_router *router, const keel_partition *partition,
                                const keel_gindex *table, keel_gindex *keys, keel_gindex count)
{
    if (router->context->size == 1) {
        for (keel_gindex k = 0; k < count; k++)
            keys[k] = table[keys[k]];
        return KEEL_OK;
    }
    for (keel_gindex done = 0, step = 0; keel_anywhere(router->context, done < count);
         done += step) {
        step = keel_min(router->round, count - done);
        KEEL_TRY(look_up_round(router, partition, table, keys + done, step));
    }
    return KEEL_OK;
}

/* Adds to table[map[k]] the length of row k or, without `starts`, its global number. */
static keel_status push(keel_router *router, const keel_partition *from, const keel_gindex *starts,
                        const keel_gindex *map, const keel_partition *to, keel_gindex **table)
{
    keel_pair *pairs = KEEL_NEW(keel_pair, keel_min(router->round, from->count));
    keel_gindex *sums = *table = KEEL_NEW(keel_gindex, to->count);
    keel_status status = keel_ordering_memory(router->context, pairs && sums);
    for (keel_index row = 0;
         status == KEEL_OK && keel_anywhere(router->context, row < from->count);) {
        keel_gindex count = 0;
        for (; count < router->round && row < from->count; row++)
            pairs[count++] =
                (keel_pair){map[row], starts ? starts[row + 1] - starts[row] : from->first + row};
        const keel_pair *arrived = pairs;
        if (router->context->size > 1) {
            status = keel_router_send(router, to, pairs, count);
            arrived = router->received.data;
            count = status == KEEL_OK ? router->received_count : 0;
        }
        for (keel_gindex k = 0; k < count; k++)
            sums[arrived[k].key] += arrived[k].value;
    }
    keel_free(pairs);
    return status;
}

keel_status keel_router_invert(keel_router *router, const keel_partition *from,
                               const keel_gindex *map, const keel_partition *to,
                               keel_gindex **inverse)
{
    return push(router, from, NULL, map, to, inverse);
}

keel_status keel_router_sum_lengths(keel_router *router, const keel_rows *from,
                                    const keel_gindex *map, const keel_partition *to,
                                    keel_gindex **lengths)
{
    return push(router, &from->partition, from->starts, map, to, lengths);
}
