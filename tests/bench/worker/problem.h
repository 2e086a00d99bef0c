/* What both libraries are asked to do, and what they answer. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include "base/random.h"

#include <stdbool.h>

#define TOLERANCE 1e-8
enum { GMRES_RESTART = 30 };

typedef struct {
    const char *path;
    int rows;
    double (*solution)(int64_t row); /* b is the matrix times this */
} problem;

/* Scattered over [1, 2), so that b has no quiet region in which denormal numbers could arise. */
static inline double rough_solution(int64_t row)
{
    return 1.5 + 0.5 * keel_random_real(1, (uint64_t)row);
}

/* In Keelson's words. */
typedef struct {
    const char *name, *preconditioner;
} method;

typedef struct {
    double seconds; /* of the whole call */
    int iterations;
    bool converged;
    const char *reason;
    double residual; /* relative, and recomputed from x */
} outcome;

#endif
