/* Finds entries that are infinite or not a number. */
#ifndef KEEL_DOMAIN_FINITE_ROWS_H
#define KEEL_DOMAIN_FINITE_ROWS_H

#include "domain/rows.h"

/* The position of the first such value, or -1. */
keel_gindex keel_first_not_finite(const double *values, keel_gindex count);

/* Collective. KEEL_BAD_INPUT names the first such entry, counting from 1, and destroys the rows. */
keel_status keel_rows_require_finite(keel_context *context, keel_rows *rows);

#endif
