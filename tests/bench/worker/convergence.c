/* Iterations to the tolerance in both libraries, with b = A 1. */
#include "pair.h"
#include "sections.h"

static double one(int64_t row)
{
    (void)row;
    return 1;
}

static double row_residual(Mat matrix, PetscInt row, double b, const PetscScalar *x)
{
    PetscInt count;
    const PetscInt *columns;
    const PetscScalar *values;
    long double rest = b;
    PETSC(MatGetRow(matrix, row, &count, &columns, &values));
    for (PetscInt k = 0; k < count; k++)
        rest -= (long double)values[k] * x[columns[k]];
    PETSC(MatRestoreRow(matrix, row, &count, &columns, &values));
    return (double)rest;
}

/* These matrices are small, so each rank can have all of x. */
static Vec gathered(Vec x)
{
    Vec whole;
    VecScatter scatter;
    PETSC(VecScatterCreateToAll(x, &scatter, &whole));
    PETSC(VecScatterBegin(scatter, x, whole, INSERT_VALUES, SCATTER_FORWARD));
    PETSC(VecScatterEnd(scatter, x, whole, INSERT_VALUES, SCATTER_FORWARD));
    PETSC(VecScatterDestroy(&scatter));
    return whole;
}

/* In extended precision, as on some matrices a plain product's rounding exceeds the tolerance. */
static double accurate_residual(const peer_system *system)
{
    Vec whole = gathered(system->x);
    PetscInt begin, end;
    const PetscScalar *x;
    PetscScalar *r;
    PETSC(VecCopy(system->b, system->scratch));
    PETSC(VecGetOwnershipRange(system->b, &begin, &end));
    PETSC(VecGetArrayRead(whole, &x));
    PETSC(VecGetArray(system->scratch, &r));
    for (PetscInt row = begin; row < end; row++)
        r[row - begin] = row_residual(system->matrix, row, r[row - begin], x);
    PETSC(VecRestoreArray(system->scratch, &r));
    PETSC(VecRestoreArrayRead(whole, &x));
    PETSC(VecDestroy(&whole));
    return peer_relative_norm(system, system->scratch);
}

json_t *compare_convergence(keel_context *context, json_t *job)
{
    problem task = {.solution = one};
    method how;
    int iterations;
    unpack(context, job, "{s:s, s:i, s:s, s:s, s:i}", "path", &task.path, "rows", &task.rows,
           "method", &how.name, "preconditioner", &how.preconditioner, "iterations", &iterations);
    pair both = pair_load(context, &task);
    keel_solver *solver = own_solver_create(&both.own, &how, iterations).solver;
    outcome own = pair_solve_own(&both, solver);
    own.residual = accurate_residual(&both.peer);
    outcome peer = pair_solve_alike(&both, &how, iterations);
    peer.residual = accurate_residual(&both.peer);
    keel_solver_destroy(solver);
    pair_unload(&both);
    return json_pack("{s:o, s:o}", "keelson", describe_outcome(own), "petsc",
                     describe_outcome(peer));
}
