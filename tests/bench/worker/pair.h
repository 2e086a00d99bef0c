/* One system in both libraries, with the same rows on each rank and the same b and x, so that
 * PETSc's product judges either's answer. Collective over the world. */
#ifndef BENCH_PAIR_H
#define BENCH_PAIR_H

#include "own.h"
#include "peer.h"

typedef struct {
    own_system own;
    peer_system peer; /* AIJ */
} pair;

pair pair_load(keel_context *context, const problem *task);
void pair_unload(pair *both);

/* Keelson's solve, with the residual that PETSc finds for its answer. */
outcome pair_solve_own(const pair *both, keel_solver *solver);

/* PETSc's solve with Keelson's norm and side, and so with the same iterates. */
outcome pair_solve_alike(const pair *both, const method *how, int most_iterations);

#endif
