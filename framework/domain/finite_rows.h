/* Finds entries that are infinite or not a number. */
#ifndef KEEL_DOMAIN_FINITE_ROWS_H
#define KEEL_DOMAIN_FINITE_ROWS_H

#include "domain/rows.h"

/* The position of the first value that is not finite in the scalar type, or -1. */
keel_gindex keel_first_not_finite(const double *values, keel_gindex count, keel_scalar scalar);

typedef struct {
    keel_gindex row, column; /* global, from 0 */
    double value;
} keel_bad_entry;

/* Whether this rank's rows have such an entry, and the first one. */
bool keel_rows_find_not_finite(const keel_rows *rows, keel_scalar scalar, keel_bad_entry *found);

/* Collective. KEEL_BAD_INPUT names the first such entry, counting from 1, and destroys the rows. */
keel_status keel_rows_require_finite(keel_context *context, keel_rows *rows);

#endif
