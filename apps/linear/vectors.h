/* The right-hand side and the solution of a linear system: how a deck gives them, and their output.
 */
#ifndef KEEL_LINEAR_VECTORS_H
#define KEEL_LINEAR_VECTORS_H

#include "domain/partition.h"

#include <keelson/matrix.h>
#include <keelson/settings.h>

extern const keel_variant keel_rhs_variants[], keel_guess_variants[];

/* Vectors are in the matrix's type and, but for the solve, in the order and partition that the rows
 * were read in. */
typedef struct {
    keel_context *context;
    keel_partition partition;
    keel_scalar scalar;
    keel_matrix *matrix;
    void *b, *x;
    bool solution_is_ones;
} keel_linear_system;

/* Collective. Allocates and fills b and x as the deck's `rhs` and `initial_guess` say. */
keel_status keel_linear_fill(keel_linear_system *system, const keel_settings *deck);

/* Collective. Both replace vectors, so that a permuted matrix's solve holds only one of each: b and
 * x with those in the matrix's own order, and then x with that in the input's. */
keel_status keel_linear_permute(keel_linear_system *system);
keel_status keel_linear_unpermute(keel_linear_system *system);

typedef struct {
    double largest, root_mean_square;
} keel_error_norms;

/* Collective. How far x is from all ones; infinite if x is not finite. */
keel_error_norms keel_linear_error(const keel_linear_system *system);

/* Collective. Writes x as float64. */
keel_status keel_linear_write(const keel_linear_system *system, const char *path);

#endif
