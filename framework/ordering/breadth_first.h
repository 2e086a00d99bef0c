/* An order of a rank's vertices in which neighbours lie close. */
#ifndef KEEL_ORDERING_BREADTH_FIRST_H
#define KEEL_ORDERING_BREADTH_FIRST_H

#include "domain/rows.h"

/* Not collective. The new position of each of this rank's vertices, for the caller to free; NULL
 * if there is no memory. Those with an edge to another rank come first, and dense ones last. */
keel_index *keel_breadth_first_positions(const keel_rows *graph);

#endif
