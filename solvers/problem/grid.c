#include "problem/grid.h"

#include "base/numbers.h"

keel_grid keel_grid_with_fixed_boundary(const keel_settings *settings)
{
    keel_gindex nodes[KEEL_AXES];
    keel_grid grid = {.dimensions = keel_get_integers(settings, "grid", nodes), .components = 1};
    for (int axis = 0; axis < KEEL_AXES; axis++)
        grid.axes[axis] = axis < grid.dimensions ? (keel_axis){nodes[axis], nodes[axis] + 1, 1}
                                                 : (keel_axis){1, 1, 0};
    return grid;
}

/* Six times the integral over [0, 1] of two linear shape functions, or of their derivatives. */
static int line_integral(bool i_far, bool i_derived, bool j_far, bool j_derived)
{
    const int i_slope = i_far ? 1 : -1, j_slope = j_far ? 1 : -1;
    if (i_derived && j_derived)
        return 6 * i_slope * j_slope;
    if (i_derived || j_derived)
        return 3 * (i_derived ? i_slope : j_slope);
    return i_far == j_far ? 2 : 1;
}

double keel_grid_integral(const keel_grid *grid, int i, int a, int j, int b)
{
    keel_gindex product = grid->axes[a].cells * grid->axes[b].cells;
    for (int axis = 0; axis < grid->dimensions; axis++)
        product *= line_integral(i >> axis & 1, axis == a, j >> axis & 1, axis == b);
    return (double)product;
}

double keel_grid_gradient_integral(const keel_grid *grid, int i, int j)
{
    double sum = 0;
    for (int axis = 0; axis < grid->dimensions; axis++)
        sum += keel_grid_integral(grid, i, axis, j, axis);
    return sum;
}

double keel_grid_integral_unit(const keel_grid *grid)
{
    double inverse = 1;
    for (int axis = 0; axis < grid->dimensions; axis++)
        inverse *= 6 * (double)grid->axes[axis].cells;
    return 1 / inverse;
}

/* The face between two nodes' volumes lies equally in the cells around their edge. */
void keel_grid_use_volumes(keel_grid *grid)
{
    grid->only_edges = true;
    const int corners = 1 << grid->dimensions;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const double cells = (double)grid->axes[axis].cells;
        const double coupling = 2 * cells * cells / corners;
        for (int corner = 0; corner < corners; corner++) {
            grid->cell[corner][0][corner][0] += coupling;
            grid->cell[corner][0][corner ^ 1 << axis][0] = -coupling;
        }
    }
}

double keel_grid_centre(const keel_grid *grid, int axis, keel_gindex cell)
{
    return axis < grid->dimensions ? ((double)cell + 0.5) / (double)grid->axes[axis].cells : 0;
}

keel_node_run keel_grid_run(const keel_grid *grid, keel_gindex node, keel_gindex end)
{
    const keel_gindex length = grid->axes[0].nodes, lines = grid->axes[1].nodes;
    return (keel_node_run){node,
                           {node % length, node / length % lines, node / length / lines},
                           keel_min(length - node % length, end - node)};
}

static keel_status blame(const keel_field *field, keel_status status)
{
    if (status != KEEL_BAD_INPUT)
        return status;
    keel_reject(field->context, field->settings, field->key, "%s",
                keel_context_message(field->context));
    return status;
}

keel_status keel_field_create(keel_context *context, const keel_settings *settings, const char *key,
                              keel_field *field)
{
    *field = (keel_field){context, settings, key, NULL};
    return blame(field, keel_formula_create(context, keel_get_text(settings, key), KEEL_IN_SPACE,
                                            &field->formula));
}

keel_status keel_field_evaluate(const keel_field *field, const keel_line_of_points *points,
                                double floor, double *values)
{
    return blame(field, keel_formula_evaluate(field->formula, points, floor, values));
}
