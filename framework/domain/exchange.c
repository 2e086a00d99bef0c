#include "domain/exchange.h"

#include "base/memory.h"
#include "transport/message.h"

#include <string.h>

/* The partners that a rank has messages in flight with at one time. */
enum { BATCH = 32 };

keel_status keel_parcels_create(keel_context *context, const keel_gindex *counts, size_t item_bytes,
                                keel_parcels *parcels)
{
    *parcels = (keel_parcels){item_bytes, KEEL_NEW(keel_gindex, context->size + 1), NULL};
    if (parcels->begins) {
        for (int rank = 0; rank < context->size; rank++)
            parcels->begins[rank + 1] = parcels->begins[rank] + counts[rank];
        parcels->items = keel_allocate(parcels->begins[context->size], item_bytes);
    }
    if (parcels->items)
        return KEEL_OK;
    keel_parcels_destroy(parcels);
    return keel_allocated(context, false, "data to send to other ranks");
}

void keel_parcels_destroy(keel_parcels *parcels)
{
    keel_free(parcels->begins);
    keel_free(parcels->items);
    *parcels = (keel_parcels){0};
}

void keel_exchange_begins(const keel_context *context, const keel_gindex *sent_begins,
                          keel_gindex *received_begins)
{
    keel_gindex *counts = received_begins + 1;
    for (int rank = 0; rank < context->size; rank++)
        counts[rank] = sent_begins[rank + 1] - sent_begins[rank];
    keel_all_to_all(context, counts, MPI_INT64_T);
    received_begins[0] = 0;
    for (int rank = 0; rank < context->size; rank++)
        received_begins[rank + 1] += received_begins[rank];
}

static size_t bytes_of(const keel_gindex *begins, int rank, size_t item_bytes)
{
    return (size_t)(begins[rank + 1] - begins[rank]) * item_bytes;
}

void keel_exchange_items(const keel_context *context, size_t item_bytes, const void *sent,
                         const keel_gindex *sent_begins, void *received,
                         const keel_gindex *received_begins)
{
    const int self = context->rank, ranks = context->size;
    const char *source = sent;
    char *target = received;
    if (bytes_of(sent_begins, self, item_bytes) > 0)
        memcpy(target + received_begins[self] * item_bytes, source + sent_begins[self] * item_bytes,
               bytes_of(sent_begins, self, item_bytes));
    for (int distance = 1; distance < ranks;) {
        MPI_Request requests[2 * BATCH];
        int count = 0;
        for (; distance < ranks && count < 2 * BATCH; distance++) {
            const int from = (self + ranks - distance) % ranks, to = (self + distance) % ranks;
            requests[count++] = keel_start_receive(context, from, KEEL_TAG_EXCHANGE,
                                                   target + received_begins[from] * item_bytes,
                                                   bytes_of(received_begins, from, item_bytes));
            requests[count++] = keel_start_send(context, to, KEEL_TAG_EXCHANGE,
                                                source + sent_begins[to] * item_bytes,
                                                bytes_of(sent_begins, to, item_bytes));
        }
        for (int k = 0; k < count; k++)
            keel_await(context, &requests[k]);
    }
}

static keel_status receive(keel_context *context, keel_status so_far, const keel_parcels *sent,
                           keel_parcels *received)
{
    static const char what[] = "data from other ranks";
    received->begins = KEEL_NEW(keel_gindex, context->size + 1);
    KEEL_TRY(keel_agree(
        context, so_far != KEEL_OK ? so_far : keel_allocated(context, received->begins, what)));
    keel_exchange_begins(context, sent->begins, received->begins);
    received->item_bytes = sent->item_bytes;
    received->items = keel_allocate(received->begins[context->size], sent->item_bytes);
    KEEL_TRY(keel_agree(context, keel_allocated(context, received->items, what)));
    keel_exchange_items(context, sent->item_bytes, sent->items, sent->begins, received->items,
                        received->begins);
    return KEEL_OK;
}

keel_status keel_exchange(keel_context *context, keel_status so_far, keel_parcels *parcels)
{
    if (context->size == 1 && so_far == KEEL_OK)
        return KEEL_OK;
    keel_parcels received = {0};
    const keel_status status = receive(context, so_far, parcels, &received);
    keel_parcels_destroy(parcels);
    *parcels = received;
    if (status != KEEL_OK)
        keel_parcels_destroy(parcels);
    return status;
}
