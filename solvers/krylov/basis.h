/* The passes over a basis u_0, u_1, ..., which are a system's first work vectors. The vector after
 * the whole basis holds M u, unless M is the identity. All are collective. */
#ifndef KEEL_KRYLOV_BASIS_H
#define KEEL_KRYLOV_BASIS_H

#include "krylov/system.h"

/* Where a pass leaves its sums. */
enum { KEEL_SQUARES_OF_U, KEEL_SQUARES_OF_W, KEEL_FIRST_DOT };

/* The steps that a pass takes besides two for each vector of the basis. */
enum { KEEL_BASIS_STEPS = 16 };

typedef struct {
    keel_system *system;
    keel_preconditioner_form form;
    int length;
    keel_step *steps;
    double *factors; /* one for each vector */
    double *sums;    /* KEEL_FIRST_DOT + length */
} keel_basis;

/* u_j = the sum of factors[i] u_i for i <= j, and its squares. If it `extends`, the same pass
 * stores w = A M u_j as u_j+1, and sums its squares and its dot products with u_0 to u_j. */
keel_status keel_basis_advance(const keel_basis *basis, int j, bool extends);

/* x += M (the sum of factors[i] u_i for i < count). If it `restarts`, the same pass stores
 * b - A x as u_0, and sums its squares. */
keel_status keel_basis_correct(const keel_basis *basis, int count, bool restarts);

#endif
