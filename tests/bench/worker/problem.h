/* What both libraries are asked to do, and what they answer. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include <stdbool.h>
#include <stdint.h>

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
    const uint64_t bits = (uint64_t)(row + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return 1 + 0x1p-53 * (double)((bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 11);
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
} outcome;

#endif
