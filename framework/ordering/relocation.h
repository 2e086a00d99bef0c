/* Renumbers rows and columns alike, and moves each row to its new owner. `map` has the new number
 * of each of this rank's rows, and `to` says who owns which. */
#ifndef KEEL_ORDERING_RELOCATION_H
#define KEEL_ORDERING_RELOCATION_H

#include "ordering/router.h"

/* Collective. Gives the old rows' memory back as the new ones fill. A failure destroys both. */
keel_status keel_relocate_rows(keel_router *router, const keel_gindex *map,
                               const keel_partition *to, keel_rows *rows);

/* Collective. A copy of the pattern alone, whose columns are not sorted. */
keel_status keel_relocate_graph(keel_router *router, const keel_gindex *map,
                                const keel_partition *to, const keel_rows *graph, keel_rows *copy);

#endif
