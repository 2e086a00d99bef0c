/* A better distribution of a graph's vertices over the ranks. */
#ifndef KEEL_ORDERING_DISTRIBUTION_H
#define KEEL_ORDERING_DISTRIBUTION_H

#include "ordering/router.h"

typedef struct {
    keel_partition partition;
    keel_gindex *map; /* each vertex's new number; within a new rank, the old order stays */
    double cut_share; /* of all edges, those that cross ranks */
    double imbalance; /* the edges of the heaviest rank, over those of the heaviest before */
} keel_distribution;

/* Collective. Unless told to insist, leaves no map for a graph that plainly has no good cuts.
 * Destroy the distribution after a failure too. */
keel_status keel_distribute(keel_router *router, const keel_rows *graph, bool insist,
                            keel_distribution *distribution);
void keel_distribution_destroy(keel_distribution *distribution);

#endif
