/* Matrices on a uniform grid over the unit square or cube. Each is a sum over cells of one cell
 * matrix times a coefficient, which is taken at the cell's centre. Nodes are numbered with x
 * fastest, and a node's unknowns are adjacent. */
#ifndef KEEL_PROBLEM_GRID_H
#define KEEL_PROBLEM_GRID_H

#include "domain/rows.h"
#include "formula/formula.h"

#include <keelson/settings.h>

enum { KEEL_AXES = 3, KEEL_CORNERS = 8 };

#define KEEL_GRID_OPTION                                                                           \
    KEEL_INTEGERS("grid", KEEL_REQUIRED, 2, KEEL_AXES, KEEL_BETWEEN(1, 1000000),                   \
                  "nodes with unknowns along x, y and, in 3-D, z")

typedef struct {
    keel_gindex nodes; /* that have unknowns */
    keel_gindex cells;
    int first; /* 1 where the node at 0 is fixed, and so left out; else 0 */
} keel_axis;

/* In 2-D, the z axis has one node and one cell, both at z = 0. */
typedef struct {
    int dimensions;
    keel_axis axes[KEEL_AXES];
    int components;  /* unknowns a node */
    bool only_edges; /* couples a node along the axes alone, not to all corners of its cells */
    /* [corner][component][corner][component]; bit d of a corner is set at the far end of axis d */
    double cell[KEEL_CORNERS][KEEL_AXES][KEEL_CORNERS][KEEL_AXES];
} keel_grid;

/* The deck's grid with one unknown a node, all of its boundary fixed, and no cell matrix yet. */
keel_grid keel_grid_with_fixed_boundary(const keel_settings *settings);

/* The integral over a cell of (d phi_i / d x_a)(d phi_j / d x_b) for multilinear phi, as a whole
 * number of keel_grid_integral_unit. Sums of these are exact, so zeros and symmetry are too. */
double keel_grid_integral(const keel_grid *grid, int i, int a, int j, int b);
double keel_grid_integral_unit(const keel_grid *grid);

/* The integral of grad phi_i . grad phi_j, in the same unit. */
double keel_grid_gradient_integral(const keel_grid *grid, int i, int j);

/* Where a cell's centre lies along an axis. */
double keel_grid_centre(const keel_grid *grid, int axis, keel_gindex cell);

/* A deck's formula, whose failures name its key. */
typedef struct {
    keel_context *context;
    const keel_settings *settings;
    const char *key;
    keel_formula *formula;
} keel_field;

/* The caller destroys the formula. */
keel_status keel_field_create(keel_context *context, const keel_settings *settings, const char *key,
                              keel_field *field);
keel_status keel_field_evaluate(const keel_field *field, const keel_line_of_points *points,
                                double floor, double *values);

/* Nodes that differ only in x. */
typedef struct {
    keel_gindex node;             /* the first one's number */
    keel_gindex place[KEEL_AXES]; /* and its index along each axis */
    keel_gindex count;
} keel_node_run;

/* The longest run that begins at `node` and stops before `end`. */
keel_node_run keel_grid_run(const keel_grid *grid, keel_gindex node, keel_gindex end);

/* Collective. `key` names the coefficient, which must be positive. The matrix is the same on any
 * number of ranks, and is symmetric to the last bit if the cell matrix is. */
keel_status keel_grid_assemble(keel_context *context, const keel_grid *grid,
                               const keel_settings *settings, const char *key, keel_rows *rows);

/* Sets the cell matrix to that of -div(k grad u) in finite volumes. */
void keel_grid_use_volumes(keel_grid *grid);

#endif
