/* How many threads a rank runs. */
#ifndef KEEL_CONTEXT_THREADS_H
#define KEEL_CONTEXT_THREADS_H

#include "context/context.h"

/* Collective, and the same on all ranks. `requested` if that is positive, and else the rank's
 * share of the cores that it is bound to. Always 1 where the build or MPI allows no threads. */
int keel_count_threads(const keel_context *context, int requested);

#endif
