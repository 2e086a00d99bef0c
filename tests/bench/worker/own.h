/* Keelson's side of a comparison. All calls are collective over the world; an error aborts. */
#ifndef BENCH_OWN_H
#define BENCH_OWN_H

#include "problem.h"

#include <keelson/keelson.h>

/* Aborts with the context's message unless the status is KEEL_OK. */
void require(const keel_context *context, keel_status status);

typedef struct {
    keel_context *context;
    keel_matrix *matrix;
    keel_gindex first; /* this rank's first row in the file */
    keel_index count;
    double setup_seconds; /* from rows in memory to the matrix, less graph partitioning */
} own_system;

own_system own_load(keel_context *context, const char *path);

typedef struct {
    keel_solver *solver;
    double setup_seconds;
} own_solver;

own_solver own_solver_create(const own_system *system, const method *how, int most_iterations);

/* Solves from x = 0. */
outcome own_solve(const own_system *system, keel_solver *solver, const double *b, double *x);

/* The text of the method's plan; the caller frees it. */
char *own_plan(keel_context *context, const method *how);

#endif
