/* Contracts a distributed graph, so that a partitioner needs little time and memory for it. */
#ifndef KEEL_ORDERING_CLUSTERS_H
#define KEEL_ORDERING_CLUSTERS_H

#include "ordering/router.h"

typedef struct {
    keel_gindex *of_vertex; /* the cluster of each of this rank's vertices */
    /* A vertex for each cluster. It is symmetric and has no loops; a value counts the edges that
     * run either way between two clusters. */
    keel_rows graph;
    keel_gindex *weights; /* the edges that leave each cluster's vertices */
    bool given_up;        /* then the rest means nothing */
} keel_clusters;

/* Collective. Unless told to insist, gives up once clusters touch far more others than in a mesh:
 * such a graph has no good cuts, and would hardly shrink. Destroy the clusters after a failure too.
 */
keel_status keel_clusters_create(keel_router *router, const keel_rows *graph, bool insist,
                                 keel_clusters *clusters);
void keel_clusters_destroy(keel_clusters *clusters);

#endif
