#include "problem/cell_window.h"

#include "base/memory.h"
#include "base/numbers.h"

keel_status keel_cell_window_create(keel_context *context, const keel_grid *grid,
                                    const keel_settings *settings, const char *key,
                                    keel_gindex nodes, keel_cell_window *window)
{
    const keel_axis *axes = grid->axes;
    const keel_gindex planes = grid->dimensions - 1;
    const keel_gindex lines = planes == 1 ? 2 : keel_min(axes[1].cells, nodes / axes[0].nodes + 3);
    *window = (keel_cell_window){.grid = grid, .length = axes[0].cells + 2, .lines = lines};
    window->centres = KEEL_NEW(double, axes[0].cells);
    window->zeros = KEEL_NEW(double, window->length);
    window->values = KEEL_NEW(double, window->length *lines *planes);
    window->held = KEEL_NEW(keel_gindex, lines * planes);
    const bool complete = window->centres && window->zeros && window->values && window->held;
    KEEL_TRY(keel_allocated(context, complete, "the coefficient"));
    for (keel_gindex cell = 0; cell < axes[0].cells; cell++)
        window->centres[cell] = keel_grid_centre(grid, 0, cell);
    return keel_field_create(context, settings, key, &window->coefficient);
}

/* The line has a zero at each end. */
static keel_status find_line(keel_cell_window *self, keel_gindex y, keel_gindex z,
                             const double **line)
{
    const keel_axis *axes = self->grid->axes;
    *line = self->zeros;
    if (y < 0 || y >= axes[1].cells || z < 0 || z >= axes[2].cells)
        return KEEL_OK;
    const keel_gindex slot = z % 2 * self->lines + y % self->lines;
    const keel_gindex name = 1 + z * axes[1].cells + y;
    double *values = self->values + slot * self->length;
    *line = values;
    if (self->held[slot] == name)
        return KEEL_OK;
    self->held[slot] = name;
    const keel_line_of_points points = {self->centres, axes[0].cells,
                                        .y = keel_grid_centre(self->grid, 1, y),
                                        .z = keel_grid_centre(self->grid, 2, z)};
    return keel_field_evaluate(&self->coefficient, &points, 0, values + 1);
}

keel_status keel_cell_window_move(keel_cell_window *window, const keel_node_run *run,
                                  const double *around[KEEL_CORNERS])
{
    for (int corner = KEEL_CORNERS - 1; corner >= 0; corner--) {
        keel_gindex cell[KEEL_AXES];
        for (int axis = 0; axis < KEEL_AXES; axis++)
            cell[axis] = run->place[axis] + window->grid->axes[axis].first - (corner >> axis & 1);
        KEEL_TRY(find_line(window, cell[1], cell[2], &around[corner]));
        around[corner] += 1 + cell[0];
    }
    return KEEL_OK;
}

void keel_cell_window_destroy(keel_cell_window *window)
{
    keel_formula_destroy(window->coefficient.formula);
    keel_free(window->centres);
    keel_free(window->zeros);
    keel_free(window->values);
    keel_free(window->held);
}
