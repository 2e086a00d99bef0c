#include "own.h"

#include "measure.h"

#include "deck/settings.h"
#include "io/files.h"
#include "krylov/solver.h"
#include "matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

void require(const keel_context *context, keel_status status)
{
    if (status == KEEL_OK)
        return;
    fprintf(stderr, "bench: %s\n", keel_context_message(context));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

own_system own_load(keel_context *context, const char *path)
{
    static const keel_option root = KEEL_GROUP("storage", "{}", keel_matrix_options, "");
    keel_settings *defaults;
    keel_rows rows;
    require(context, keel_settings_parse(context, &root, NULL, &defaults));
    require(context, keel_read_matrix(context, path, NULL, &rows));

    own_system system = {context, .first = rows.partition.first, .count = rows.partition.count};
    const double start = start_clock();
    require(context, keel_matrix_adopt(context, &rows, KEEL_FLOAT64, defaults, &system.matrix));
    const double seconds = stop_clock(start);
    system.setup_seconds = seconds - keel_matrix_describe(system.matrix).partitioning_seconds;
    keel_settings_destroy(defaults);
    return system;
}

typedef struct {
    char text[256];
} options;

static options solver_options(const method *how, int most_iterations)
{
    options yaml;
    const int length = snprintf(yaml.text, sizeof yaml.text,
                                "type: %s, preconditioner: %s, rtol: %.1e, max_iterations: %d",
                                how->name, how->preconditioner, TOLERANCE, most_iterations);
    if (strcmp(how->name, "gmres") == 0)
        snprintf(yaml.text + length, sizeof yaml.text - length, ", restart: %d", GMRES_RESTART);
    return yaml;
}

own_solver own_solver_create(const own_system *system, const method *how, int most_iterations)
{
    const options yaml = solver_options(how, most_iterations);
    own_solver created;
    const double start = start_clock();
    require(system->context, keel_solver_create(system->matrix, yaml.text, &created.solver));
    created.setup_seconds = stop_clock(start);
    return created;
}

outcome own_solve(const own_system *system, keel_solver *solver, const double *b, double *x)
{
    keel_result result;
    const double start = start_clock();
    for (keel_index row = 0; row < system->count; row++) /* timed, as KSPSolve does it too */
        x[row] = 0;
    require(system->context, keel_solve(solver, b, x, &result));
    const double seconds = stop_clock(start);
    return (outcome){seconds, (int)result.iterations, result.converged,
                     keel_reason_name(result.reason), result.relative_residual};
}

char *own_plan(keel_context *context, const method *how)
{
    static const keel_option root = KEEL_SOLVER_OPTION;
    keel_settings *settings;
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    require(context, keel_allocated(context, stream, "a plan"));
    require(context, keel_settings_parse(context, &root, solver_options(how, 1).text, &settings));
    require(context, keel_solver_write_plan(context, settings, stream));
    keel_settings_destroy(settings);
    fclose(stream);
    return text;
}
