/* Builds a rank's rows of a grid's matrix. An entry sums over the cells that its two nodes share,
 * in the cells' order, which is the same from both nodes. */
#include "problem/cell_window.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/capacity.h"
#include "domain/finite_rows.h"

enum {
    NEIGHBOURS = 27, /* numbered in base 3, with x last: 0 is behind, 1 level and 2 ahead */
    MOST_TERMS = NEIGHBOURS * KEEL_AXES,
    STRIP = 32, /* nodes whose values are computed together */
};

/* One entry in the row of a node that has all its neighbours. */
typedef struct {
    int neighbour, cell_count;
    keel_gindex column; /* less the node's first row */
    int corners[KEEL_CORNERS];
    double weights[KEEL_CORNERS];
} term;

typedef struct {
    const keel_grid *grid;
    keel_gindex begin, end; /* this rank's nodes */
    uint32_t coupled;       /* a set of neighbours */
    uint32_t behind[KEEL_AXES], ahead[KEEL_AXES];
    int term_count; /* in a row */
    term terms[KEEL_AXES][MOST_TERMS];
    double values[KEEL_AXES][MOST_TERMS][STRIP];
    keel_cell_window window;
} builder;

static int step_to(int neighbour, int axis)
{
    static const int powers[KEEL_AXES] = {1, 3, 9};
    return neighbour / powers[axis] % 3 - 1;
}

static void classify_neighbours(builder *self)
{
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        int steps = 0;
        for (int axis = 0; axis < KEEL_AXES; axis++) {
            const int step = step_to(neighbour, axis);
            steps += step != 0;
            self->behind[axis] |= (uint32_t)(step < 0) << neighbour;
            self->ahead[axis] |= (uint32_t)(step > 0) << neighbour;
        }
        const bool in_grid = self->grid->dimensions == 3 || step_to(neighbour, 2) == 0;
        self->coupled |= (uint32_t)(in_grid && (steps <= 1 || !self->grid->only_edges))
                         << neighbour;
    }
}

/* Which corner a neighbour is of the cell in which the node is `corner`; -1 if none. */
static int corner_of(int neighbour, int corner)
{
    int other = 0;
    for (int axis = 0; axis < KEEL_AXES; axis++) {
        const int end = (corner >> axis & 1) + step_to(neighbour, axis);
        if (end < 0 || end > 1)
            return -1;
        other |= end << axis;
    }
    return other;
}

static term make_term(const keel_grid *grid, int component, int neighbour, int other_component)
{
    keel_gindex distance = 0;
    for (int axis = KEEL_AXES - 1; axis >= 0; axis--)
        distance = distance * grid->axes[axis].nodes + step_to(neighbour, axis);
    term made = {.neighbour = neighbour, .column = distance * grid->components + other_component};
    for (int corner = 0; corner < 1 << grid->dimensions; corner++) {
        const int other = corner_of(neighbour, corner);
        if (other < 0)
            continue;
        made.corners[made.cell_count] = corner;
        made.weights[made.cell_count++] = grid->cell[corner][component][other][other_component];
    }
    return made;
}

static void make_terms(builder *self)
{
    const int components = self->grid->components;
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        if (!(self->coupled >> neighbour & 1))
            continue;
        for (int other = 0; other < components; other++, self->term_count++)
            for (int component = 0; component < components; component++)
                self->terms[component][self->term_count] =
                    make_term(self->grid, component, neighbour, other);
    }
}

/* The neighbours of a run's node that have unknowns. */
static uint32_t neighbours_of(const builder *self, const keel_node_run *run, keel_gindex node)
{
    uint32_t present = self->coupled;
    for (int axis = 0; axis < KEEL_AXES; axis++) {
        const keel_gindex place = run->place[axis] + (axis == 0 ? node : 0);
        present &= place == 0 ? ~self->behind[axis] : UINT32_MAX;
        present &= place == self->grid->axes[axis].nodes - 1 ? ~self->ahead[axis] : UINT32_MAX;
    }
    return present;
}

/* Only the ends of a run can differ from its second node. */
static keel_gindex count_entries(const builder *self)
{
    keel_gindex blocks = 0;
    for (keel_gindex node = self->begin; node < self->end;) {
        const keel_node_run run = keel_grid_run(self->grid, node, self->end);
        blocks += __builtin_popcount(neighbours_of(self, &run, 0));
        if (run.count > 1)
            blocks += __builtin_popcount(neighbours_of(self, &run, run.count - 1)) +
                      __builtin_popcount(neighbours_of(self, &run, 1)) * (run.count - 2);
        node += run.count;
    }
    return blocks * self->grid->components * self->grid->components;
}

static void sum_cells(const term *entry, const double *const *around, keel_gindex first, int count,
                      double *restrict values)
{
    for (int node = 0; node < count; node++)
        values[node] = 0;
    for (int cell = 0; cell < entry->cell_count; cell++) {
        const double *coefficients = around[entry->corners[cell]] + first;
        for (int node = 0; node < count; node++)
            values[node] += entry->weights[cell] * coefficients[node];
    }
}

static void store_node(const builder *self, keel_gindex node, int in_strip, uint32_t present,
                       keel_rows *rows)
{
    const keel_gindex first_row = node * self->grid->components;
    keel_gindex *starts = rows->starts + (first_row - rows->partition.first);
    keel_gindex position = starts[0];
    for (int component = 0; component < self->grid->components; component++) {
        const term *terms = self->terms[component];
        for (int at = 0, count = self->term_count; at < count; at++)
            if (present >> terms[at].neighbour & 1)
                keel_rows_set(rows, position++, first_row + terms[at].column,
                              self->values[component][at][in_strip]);
        starts[component + 1] = position;
    }
}

static keel_status build_run(builder *self, const keel_node_run *run, keel_rows *rows)
{
    const double *around[KEEL_CORNERS];
    KEEL_TRY(keel_cell_window_move(&self->window, run, around));
    for (keel_gindex first = 0; first < run->count; first += STRIP) {
        const int count = (int)keel_min(STRIP, run->count - first);
        for (int component = 0; component < self->grid->components; component++)
            for (int at = 0; at < self->term_count; at++)
                sum_cells(&self->terms[component][at], around, first, count,
                          self->values[component][at]);
        for (int node = 0; node < count; node++)
            store_node(self, run->node + first + node, node, neighbours_of(self, run, first + node),
                       rows);
    }
    return KEEL_OK;
}

static keel_status fill_rows(builder *self, keel_rows *rows)
{
    for (keel_gindex node = self->begin; node < self->end;) {
        const keel_node_run run = keel_grid_run(self->grid, node, self->end);
        KEEL_TRY(build_run(self, &run, rows));
        node += run.count;
    }
    return KEEL_OK;
}

static keel_status check_size(keel_context *context, const builder *self,
                              const keel_settings *settings, keel_gindex nodes)
{
    const int components = self->grid->components;
    double blocks = 0;
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        double pairs = self->coupled >> neighbour & 1;
        for (int axis = 0; axis < KEEL_AXES; axis++)
            pairs *= (double)(self->grid->axes[axis].nodes - (step_to(neighbour, axis) != 0));
        blocks += pairs;
    }
    if (keel_check_matrix_memory(context, (double)nodes * components,
                                 blocks * components * components) == KEEL_OK)
        return KEEL_OK;
    return keel_reject(context, settings, "grid", "%s", keel_context_message(context));
}

static keel_status build(keel_context *context, builder *self, const keel_settings *settings,
                         const char *key, keel_rows *rows)
{
    const keel_grid *grid = self->grid;
    const keel_gindex nodes = grid->axes[0].nodes * grid->axes[1].nodes * grid->axes[2].nodes;
    classify_neighbours(self);
    KEEL_TRY(check_size(context, self, settings, nodes));
    make_terms(self);
    self->begin = keel_share_begin(nodes, context->size, context->rank);
    self->end = keel_share_begin(nodes, context->size, context->rank + 1);
    const keel_gindex own = self->end - self->begin;
    KEEL_TRY(keel_rows_create(context, own * grid->components, count_entries(self), rows));
    keel_status status = keel_cell_window_create(context, grid, settings, key, own, &self->window);
    if (status == KEEL_OK)
        status = fill_rows(self, rows);
    keel_cell_window_destroy(&self->window);
    KEEL_TRY(keel_agree(context, status));
    if (keel_rows_require_finite(context, rows) == KEEL_OK)
        return KEEL_OK;
    return keel_reject(context, settings, key, "too large: %s", keel_context_message(context));
}

keel_status keel_grid_assemble(keel_context *context, const keel_grid *grid,
                               const keel_settings *settings, const char *key, keel_rows *rows)
{
    *rows = (keel_rows){0};
    builder *self = KEEL_NEW(builder, 1);
    keel_status status = keel_agree(context, keel_allocated(context, self, "a stencil"));
    if (status == KEEL_OK) {
        self->grid = grid;
        status = build(context, self, settings, key, rows);
    }
    if (status != KEEL_OK)
        keel_rows_destroy(rows);
    keel_free(self);
    return status;
}
