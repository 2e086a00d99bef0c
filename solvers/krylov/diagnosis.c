/* Tells a system that has no solution, and a tolerance that rounding forbids, from a method's own
 * failure. One product with a random vector s stands in for the matrix: A s has about the size of
 * each row, and r . A s about that of A' r. */
#include "krylov/driver.h"

#include "base/numbers.h"

/* A residual within this many roundings of |A| |x| cannot be lowered. */
#define ROUNDINGS 30
/* x has run off along a null vector only if the residual is still this share of b. */
#define UNSOLVED 1e-3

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

keel_status keel_diagnose(keel_system *system, const void *x, double b_norm, double residual_norm,
                          keel_reason *reason)
{
    void *sizes = keel_system_work(system, 2);
    double reach = 0, slope = 0; /* reach: |A| |x|, with no cancellation */
    KEEL_TRY(keel_system_probe(system, 0, NULL, keel_system_work(system, 1), sizes));
    KEEL_TRY(keel_system_norm(system, sizes, x, &reach));
    KEEL_TRY(measure_slope(system, residual_norm, &slope));
    const double epsilon = system->precision.epsilon, negligible = 10 * sqrt(epsilon);
    const bool is_rounding = residual_norm <= ROUNDINGS * epsilon * reach;
    const bool has_run_off =
        b_norm + residual_norm < negligible * reach && residual_norm > UNSOLVED * b_norm;
    if (has_run_off || (slope < negligible && !is_rounding))
        *reason = KEEL_INCONSISTENT;
    else if (is_rounding && *reason != KEEL_MAX_ITERATIONS)
        *reason = KEEL_STAGNATION;
    return KEEL_OK;
}
