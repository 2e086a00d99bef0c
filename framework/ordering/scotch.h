/* Graph partitioning by PT-Scotch. */
#ifndef KEEL_ORDERING_SCOTCH_H
#define KEEL_ORDERING_SCOTCH_H

#include "ordering/clusters.h"

/* Why PT-Scotch cannot be used, or NULL if it can. */
const char *keel_scotch_missing(void);

/* Collective. Gives each of this rank's clusters one of as many parts as there are ranks. The same
 * graph on the same ranks always gets the same parts. */
keel_status keel_scotch_partition(keel_context *context, const keel_clusters *clusters,
                                  keel_gindex *parts);

#endif
