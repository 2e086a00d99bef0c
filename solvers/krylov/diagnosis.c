/* Tells a system that has no solution, and a tolerance that rounding forbids, from a method's own
 * failure. One product with a random vector s stands in for the matrix: A s has about the size of
 * each row, and r . A s about that of A' r. */
#include "krylov/driver.h"

#include "base/numbers.h"
#include "base/scalars.h"
#include "domain/reduction.h"

/* A residual within this many roundings of |A| |x| cannot be lowered. */
#define ROUNDINGS 30
/* x has run off along a null vector only if the residual is still this share of b. */
#define UNSOLVED 1e-2
/* A method that merely ran out of iterations may be on its way to a large x, but not this large. */
#define FAR_OFF 1e11
/* A least-squares solution has less slope than this. */
#define FLAT 1e-6

/* The norm of the residual in empty rows, which no x can change. */
static double measure_empty_rows(const keel_system *system, double residual_norm)
{
    const keel_vector *work = system->work;
    const void *residual = keel_system_work(system, 0), *sizes = keel_system_work(system, 2);
    double squares = 0;
    for (keel_index row = 0; row < work->rows; row++)
        if (keel_get(work->scalar, sizes, row) == 0)
            squares += pow(keel_get(work->scalar, residual, row) / residual_norm, 2);
    keel_sum(system->context, &squares, 1);
    return sqrt(squares) * residual_norm;
}

/* |A' r| / (|A| |r|), which is zero at a least-squares solution. */
static keel_status measure_slope(keel_system *system, double residual_norm, double *slope)
{
    static const keel_step steps[] = {{KEEL_LOAD_SCALED, 0, 0}, {KEEL_DOT, 1, 0}};
    void *const vectors[] = {keel_system_work(system, 0), keel_system_work(system, 2)};
    double sizes_norm = 0, overlap = 0;
    KEEL_TRY(keel_system_norm(system, NULL, vectors[1], &sizes_norm));
    KEEL_TRY(keel_system_run(system,
                             &(keel_pass){.before = {steps, KEEL_LENGTH(steps)}, .sum_count = 1},
                             (keel_operands){vectors, (double[]){1 / residual_norm}}, &overlap));
    const double rows = (double)keel_matrix_partition(system->matrix)->total;
    *slope = overlap == 0 ? 0 : fabs(overlap) * sqrt(rows) / sizes_norm;
    return KEEL_OK;
}

keel_status keel_diagnose(keel_system *system, const void *x, keel_norms norms, keel_reason *reason)
{
    void *sizes = keel_system_work(system, 2);
    double reach = 0, slope = 0; /* reach: |A| |x|, with no cancellation */
    KEEL_TRY(keel_system_probe(system, 0, NULL, keel_system_work(system, 1), sizes));
    KEEL_TRY(keel_system_norm(system, sizes, x, &reach));
    KEEL_TRY(measure_slope(system, norms.residual, &slope));
    const double epsilon = system->precision.epsilon;
    const bool gave_up = *reason != KEEL_MAX_ITERATIONS;
    const bool is_rounding = norms.residual <= ROUNDINGS * epsilon * reach;
    const bool has_run_off =
        reach > (gave_up ? 1 / sqrt(epsilon) : FAR_OFF) * (norms.b + norms.residual) &&
        norms.residual > UNSOLVED * norms.b;
    if (measure_empty_rows(system, norms.residual) > norms.target || has_run_off ||
        (gave_up && !is_rounding && slope < FLAT))
        *reason = KEEL_INCONSISTENT;
    else if (gave_up && is_rounding)
        *reason = KEEL_STAGNATION;
    return KEEL_OK;
}
