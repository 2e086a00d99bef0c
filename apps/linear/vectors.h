/* The right-hand side and the solution of a linear system: how a deck gives them, and their output.
 */
#ifndef KEEL_LINEAR_VECTORS_H
#define KEEL_LINEAR_VECTORS_H

#include "domain/partition.h"

#include <keelson/matrix.h>
#include <keelson/settings.h>

extern const keel_variant keel_rhs_variants[], keel_guess_variants[];

/* Vectors are in the order and partition that the rows were read in, and in the matrix's type. */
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

typedef struct {
    double largest, root_mean_square;
} keel_error_norms;

/* Collective. How far x is from all ones; infinite if x is not finite. */
keel_error_norms keel_linear_error(const keel_linear_system *system);

/* Collective. Writes x as float64. */
keel_status keel_linear_write(const keel_linear_system *system, const char *path);

#endif
