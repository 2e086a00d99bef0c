/* Sums over all ranks, through the context's transports. */
#ifndef KEEL_DOMAIN_REDUCTION_H
#define KEEL_DOMAIN_REDUCTION_H

#include "context/context.h"

/* Collective. Sums in place; every rank gets the same bits. */
void keel_sum(keel_context *context, double *values, int count);

/* The same in two halves. Halos may run between them, but no other sum; `values` is not to be
 * touched meanwhile. */
void keel_sum_begin(keel_context *context, double *values, int count);
void keel_sum_end(keel_context *context, double *values, int count);

#endif
