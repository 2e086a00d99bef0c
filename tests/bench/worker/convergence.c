/* Iterations to the tolerance in both libraries, with b = A 1. */
#include "pair.h"
#include "sections.h"

static double one(int64_t row)
{
    (void)row;
    return 1;
}

static json_t *describe(outcome result, double residual)
{
    return json_pack("{s:i, s:b, s:s, s:f}", "iterations", result.iterations, "converged",
                     result.converged, "reason", result.reason, "residual", json_safe(residual));
}

json_t *compare_convergence(keel_context *context, json_t *job)
{
    problem task = {.solution = one};
    method how;
    int iterations;
    unpack(context, job, "{s:s, s:i, s:s, s:s, s:i}", "path", &task.path, "rows", &task.rows,
           "method", &how.name, "preconditioner", &how.preconditioner, "iterations", &iterations);
    pair both = pair_load(context, &task);
    const comparison found = pair_compare(&both, &how, iterations);
    pair_unload(&both);
    return json_pack("{s:o, s:o}", "keelson", describe(found.own, found.own_residual), "petsc",
                     describe(found.peer, found.peer_residual));
}
