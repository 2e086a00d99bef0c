/* A solver's life: its options, its method and preconditioner, and its public calls. */
#include "base/numbers.h"
#include "deck/settings.h"
#include "krylov/driver.h"

const keel_option keel_solver_options[] = {
    KEEL_PLUGIN("preconditioner", "none", "preconditioner", NULL, "M, an approximate inverse of A"),
    KEEL_REAL("rtol", 1e-8, KEEL_NONNEGATIVE, "converged at |b - A x| <= max(rtol |b|, atol)"),
    KEEL_REAL("atol", 0, KEEL_NONNEGATIVE, "the absolute tolerance"),
    KEEL_INTEGER("max_iterations", 10000, KEEL_NONNEGATIVE, "iterations before giving up"),
    KEEL_END_OPTIONS,
};

const keel_option keel_solver_option = KEEL_SOLVER_OPTION;

const char *keel_reason_name(keel_reason reason)
{
    static const char *const names[] = {"converged",  "max_iterations", "breakdown",   "stagnation",
                                        "indefinite", "diverged",       "inconsistent"};
    return (unsigned)reason <= KEEL_INCONSISTENT ? names[reason] : "unknown";
}

keel_status keel_solver_prepare(keel_solver *solver)
{
    keel_context *context = solver->system.context;
    const keel_shape shape = keel_system_shape(&solver->system);
    if (solver->is_prepared && shape.form == solver->shape.form &&
        shape.masked == solver->shape.masked)
        return KEEL_OK;
    solver->is_prepared = false;
    solver->shape = shape;
    keel_needs needs = {0};
    KEEL_TRY(keel_agree(context, keel_method_prepare(context, &solver->method, shape, &needs)));
    KEEL_TRY(keel_system_reserve(&solver->system,
                                 (int)keel_max(needs.work_vectors, KEEL_DRIVER_VECTORS)));
    solver->system.needs_no_symmetry = needs.no_symmetry;
    solver->is_prepared = true;
    return KEEL_OK;
}

/* Brings all that depends on the matrix's values up to date. */
static keel_status refresh(keel_solver *self)
{
    keel_system *system = &self->system;
    const keel_gindex revision = keel_matrix_revision(system->matrix);
    if (system->operations->form != KEEL_IDENTITY)
        KEEL_TRY(keel_agree(system->context,
                            system->operations->setup(&system->preconditioner, system->matrix)));
    self->revision = revision;
    keel_penalty_forget(&self->penalty);
    return KEEL_OK;
}

static keel_status build(keel_solver *self, keel_matrix *matrix, const keel_settings *settings)
{
    keel_context *context = keel_matrix_context(matrix);
    KEEL_TRY(keel_agree(context, keel_method_open(context, settings, &self->method)));
    self->rtol = keel_get_real(settings, "rtol");
    self->atol = keel_get_real(settings, "atol");
    self->max_iterations = keel_get_integer(settings, "max_iterations");
    self->system = (keel_system){
        .context = context,
        .matrix = matrix,
        .precision = keel_precision_of(keel_matrix_scalar(matrix)),
        .operations = self->method.preconditioner,
        .preconditioner = {context, keel_get_group(settings, "preconditioner"), NULL, NULL},
    };
    if (self->system.operations->form == KEEL_POINTWISE)
        KEEL_TRY(keel_vector_create(matrix, 1, &self->system.preconditioner.scale));
    if (keel_matrix_permutation(matrix))
        KEEL_TRY(keel_vector_create(matrix, 2, &self->permuted));
    KEEL_TRY(refresh(self));
    return keel_solver_prepare(self);
}

keel_status keel_solver_from_settings(keel_matrix *matrix, const keel_settings *settings,
                                      keel_solver **solver)
{
    keel_context *context = keel_matrix_context(matrix);
    keel_solver *self = calloc(1, sizeof *self);
    keel_status status = keel_agree(context, keel_allocated(context, self, "a solver"));
    if (status == KEEL_OK)
        status = build(self, matrix, settings);
    if (status != KEEL_OK)
        keel_solver_destroy(self);
    *solver = status == KEEL_OK ? self : NULL;
    return status;
}

keel_status keel_solver_create(keel_matrix *matrix, const char *options, keel_solver **solver)
{
    keel_context *context = keel_matrix_context(matrix);
    keel_settings *settings = NULL;
    *solver = NULL;
    keel_status status =
        keel_agree(context, keel_settings_parse(context, &keel_solver_option, options, &settings));
    if (status == KEEL_OK)
        status = keel_solver_from_settings(matrix, settings, solver);
    if (status == KEEL_OK)
        (*solver)->own_settings = settings;
    else
        keel_settings_destroy(settings);
    return status;
}

keel_status keel_solve_in_own_order(keel_solver *solver, const void *b, void *x,
                                    keel_result *result)
{
    if (solver->revision != keel_matrix_revision(solver->system.matrix))
        KEEL_TRY(refresh(solver));
    if (!solver->is_prepared) /* an earlier failure may have cost it its work vectors */
        KEEL_TRY(keel_solver_prepare(solver));
    return keel_drive(solver, b, x, result);
}

static keel_status check_arrays(const keel_matrix *matrix, const void *b, const void *x)
{
    keel_context *context = keel_matrix_context(matrix);
    if (keel_matrix_callers_rows(matrix) == 0)
        return KEEL_OK;
    if (!b || !x)
        return keel_fail(context, KEEL_BAD_INPUT, "%s is NULL on rank %d, which has rows",
                         b ? "x" : "b", context->rank);
    if (b == x)
        return keel_fail(context, KEEL_BAD_INPUT, "b and x must not be the same array");
    return KEEL_OK;
}

keel_status keel_solve(keel_solver *solver, const void *b, void *x, keel_result *result)
{
    keel_matrix *matrix = solver->system.matrix;
    keel_context *context = solver->system.context;
    *result = (keel_result){.reason = KEEL_BREAKDOWN};
    KEEL_TRY(keel_agree(context, check_arrays(matrix, b, x)));
    keel_permutation *permutation = keel_matrix_permutation(matrix);
    if (!permutation)
        return keel_solve_in_own_order(solver, b, x, result);
    void *own_b = keel_vector_column(solver->permuted, 0);
    void *own_x = keel_vector_column(solver->permuted, 1);
    keel_permute_vector(permutation, b, own_b);
    keel_permute_vector(permutation, x, own_x);
    KEEL_TRY(keel_solve_in_own_order(solver, own_b, own_x, result));
    keel_unpermute_vector(permutation, own_x, x);
    return KEEL_OK;
}

void keel_solver_set_monitor(keel_solver *solver, keel_monitor_function *monitor, void *data)
{
    solver->monitor = monitor;
    solver->monitor_data = data;
}

void keel_solver_set_hooks(keel_solver *solver, const keel_solver_hooks *hooks)
{
    solver->system.hooks = *hooks;
    keel_penalty_forget(&solver->penalty);
}

void keel_solver_destroy(keel_solver *solver)
{
    if (!solver)
        return;
    keel_system *system = &solver->system;
    if (system->operations && system->operations->destroy)
        system->operations->destroy(&system->preconditioner);
    keel_vector_destroy(system->preconditioner.scale);
    keel_vector_destroy(system->work);
    keel_penalty_forget(&solver->penalty);
    free(system->vectors);
    keel_vector_destroy(solver->permuted);
    keel_method_close(&solver->method);
    keel_settings_destroy(solver->own_settings);
    free(solver);
}
