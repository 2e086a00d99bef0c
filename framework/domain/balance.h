/* Cuts a matrix's rows into one range a rank, of nearly equal work. */
#ifndef KEEL_DOMAIN_BALANCE_H
#define KEEL_DOMAIN_BALANCE_H

#include "context/context.h"

/* Sets before[k] to the number of entries that this rank knows of in the rows below edges[k].
 * The edges never descend; the first is 0 and the last is the number of rows. */
typedef void keel_entry_counter(const void *data, const keel_gindex *edges, keel_gindex count,
                                keel_gindex *before);

/* Collective. The number of rows that this rank should own. A row weighs its entries and some
 * vector work, and where the balance allows, no cut runs through dense blocks of 2 to 6 rows. */
keel_status keel_balance_rows(keel_context *context, keel_gindex rows, keel_entry_counter *counter,
                              const void *data, keel_gindex *own_rows);

#endif
