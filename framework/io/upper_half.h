/* Symmetric matrices of which a file holds only the upper half, and does not say so, as PETSc saves
 * SBAIJ. The half is a triangle, or a triangle of dense blocks with those on the diagonal whole. */
#ifndef KEEL_IO_UPPER_HALF_H
#define KEEL_IO_UPPER_HALF_H

#include "domain/rows.h"

/* Collective. Whether the rows have that shape, and mirroring them would add a nonzero. */
bool keel_may_be_upper_half(const keel_context *context, const keel_rows *rows);

/* Collective. Replaces the rows with the symmetric matrix; fails unless they have that shape. */
keel_status keel_mirror_upper_half(keel_context *context, keel_rows *rows);

#endif
