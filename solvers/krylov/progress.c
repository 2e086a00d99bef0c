#include "krylov/progress.h"

#include <float.h>

/* A residual that grows by this factor has diverged. */
#define DIVERGENCE 1e12
/* An estimate is a new lowest one below this share of the last. */
#define LOWER 0.999
/* A method under suspicion may stall for this long, and as long again as it made progress. */
enum { SUSPECT_PATIENCE = 1000 };

void keel_progress_begin_round(keel_progress *progress, double residual, double aim)
{
    progress->unit = progress->hook_ratio = 1;
    progress->aim = aim;
    progress->ceiling = fmin(progress->persists ? INFINITY : DIVERGENCE * residual, DBL_MAX);
    progress->estimate = progress->lowest = residual;
    progress->lowest_at = progress->iterations;
    progress->reason = KEEL_STAGNATION;
    progress->suspected = KEEL_CONVERGED;
}

void keel_progress_report(keel_progress *progress, double residual)
{
    if (!progress->monitor || progress->iterations <= progress->reported)
        return;
    progress->reported = progress->iterations;
    progress->monitor(progress->monitor_data, progress->iterations, residual, progress->aim);
}

static bool is_accepted(const keel_progress *self)
{
    const keel_solver_hooks *hooks = self->hooks;
    return self->estimate <= self->aim ||
           (hooks->accepts && hooks->accepts(hooks->data, self->iterations,
                                             self->hook_ratio * self->estimate, self->b_norm));
}

static bool has_stalled(const keel_progress *self)
{
    const keel_gindex waited = self->iterations - self->lowest_at;
    const bool is_suspect = self->suspected != KEEL_CONVERGED;
    return !self->persists &&
           (waited > self->patience || (is_suspect && waited > SUSPECT_PATIENCE + self->lowest_at));
}

static bool stop(keel_progress *self, keel_reason reason)
{
    self->reason = reason;
    return true;
}

bool keel_progress_stops(keel_progress *progress, keel_gindex iterations, double estimate,
                         bool is_main)
{
    progress->iterations = iterations;
    progress->estimate = estimate = fabs(estimate) * progress->unit;
    const bool accepted = is_accepted(progress);
    if (accepted || is_main)
        keel_progress_report(progress, estimate);
    if (accepted)
        return stop(progress, KEEL_CONVERGED);
    if (!is_main)
        return false;
    if (!(estimate <= progress->ceiling))
        return stop(progress, isnan(estimate) ? KEEL_BREAKDOWN : KEEL_DIVERGED);
    if (iterations >= progress->limit)
        return stop(progress, KEEL_MAX_ITERATIONS);
    if (estimate < LOWER * progress->lowest) {
        progress->lowest = estimate;
        progress->lowest_at = iterations;
    }
    return has_stalled(progress) && stop(progress, KEEL_STAGNATION);
}
