/* The one halo exchange: a plan built once, then begin and end around interior work. */
#ifndef KEEL_DOMAIN_HALO_H
#define KEEL_DOMAIN_HALO_H

#include "domain/partition.h"

typedef struct keel_halo keel_halo;

/* What travels for each index: `columns` scalars that lie side by side. */
typedef struct {
    keel_scalar scalar;
    int columns;
} keel_element;

/* Collective. A plan in which ghost k is a copy of global element wanted[k]. The list may be in
 * any order, repeat itself and name the rank's own elements; an ascending one is the fastest. */
keel_status keel_halo_create(keel_context *context, const keel_partition *partition,
                             const keel_gindex *wanted, keel_index count, keel_element element,
                             keel_halo **halo);

/* Not collective. Accepts NULL. */
void keel_halo_destroy(keel_halo *halo);

/* The owned elements that a forward exchange reads, in no order and perhaps repeated. */
const keel_index *keel_halo_sent(const keel_halo *halo, keel_gindex *count);

/* Collective among neighbours: ghosts = the owners' elements. `owned` may change once begin has
 * returned, and `ghosts` is not to be touched until end has. */
void keel_halo_begin(keel_halo *halo, const void *owned, void *ghosts);
void keel_halo_end(keel_halo *halo, void *ghosts);

/* Collective among neighbours: each ghost is added to its owner's element, in a fixed order. */
void keel_halo_reverse_begin(keel_halo *halo, const void *ghosts);
void keel_halo_reverse_end(keel_halo *halo, void *owned);

#endif
