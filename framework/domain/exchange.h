/* A personalised all-to-all of fixed-size items, for set-up. Counts are 64-bit throughout. */
#ifndef KEEL_DOMAIN_EXCHANGE_H
#define KEEL_DOMAIN_EXCHANGE_H

#include "context/context.h"

/* Items grouped by rank: those for, or from, rank r are begins[r] to begins[r + 1] - 1. */
typedef struct {
    size_t item_bytes;
    keel_gindex *begins; /* ranks + 1 positions, from keel_allocate */
    void *items;         /* from keel_allocate */
} keel_parcels;

/* Not collective. Zeroed room for counts[r] items for each rank r. */
keel_status keel_parcels_create(keel_context *context, const keel_gindex *counts, size_t item_bytes,
                                keel_parcels *parcels);

/* Accepts zeroed parcels. */
void keel_parcels_destroy(keel_parcels *parcels);

/* Collective. Replaces the parcels with those sent to this rank, each in its sender's order. On
 * one rank nothing is copied. `so_far` is this rank's status up to here, which the call agrees.
 * On any failure the parcels are destroyed. */
keel_status keel_exchange(keel_context *context, keel_status so_far, keel_parcels *parcels);

/* Collective. From where each rank's items begin here, where each rank's will begin on arrival.
 * Both tables have ranks + 1 positions. */
void keel_exchange_begins(const keel_context *context, const keel_gindex *sent_begins,
                          keel_gindex *received_begins);

/* Collective. Moves items between arrays that the caller holds, given both tables. With the
 * tables swapped, it carries replies back. */
void keel_exchange_items(const keel_context *context, size_t item_bytes, const void *sent,
                         const keel_gindex *sent_begins, void *received,
                         const keel_gindex *received_begins);

#endif
