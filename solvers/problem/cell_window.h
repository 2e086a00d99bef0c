/* The coefficient in the cells around a line of nodes. Lines taken in order evaluate each cell
 * once, and no more than two planes of cells are kept. */
#ifndef KEEL_PROBLEM_CELL_WINDOW_H
#define KEEL_PROBLEM_CELL_WINDOW_H

#include "problem/grid.h"

typedef struct {
    const keel_grid *grid;
    keel_field coefficient;
    keel_gindex length, lines; /* of a padded line of cells, and those kept of each plane */
    double *centres, *zeros, *values;
    keel_gindex *held; /* in each slot, 1 + the number of its line of cells */
} keel_cell_window;

/* For a rank that has this many nodes. Destroy the window also after a failure. */
keel_status keel_cell_window_create(keel_context *context, const keel_grid *grid,
                                    const keel_settings *settings, const char *key,
                                    keel_gindex nodes, keel_cell_window *window);

/* Sets around[c][n] to the coefficient in the cell of which the run's node n is corner c; that is
 * zero outside the domain. */
keel_status keel_cell_window_move(keel_cell_window *window, const keel_node_run *run,
                                  const double *around[KEEL_CORNERS]);

void keel_cell_window_destroy(keel_cell_window *window);

#endif
