#include "krylov/penalty.h"

#include "base/numbers.h"
#include "base/scalars.h"
#include "domain/reduction.h"
#include "transport/message.h"

/* A row is light if it is this many times smaller than the rows that make up |b|. The plain test
 * is then too lax for it by that factor. */
#define DOMINANCE 1e4
/* Rows this many times heavier are worth pinning even where b is zero in them: they would wreck the
 * condition number. */
#define EXTREME 1e10
/* Fewer light rows than this share are looked into only beside extreme ones. A cube of 3^3 points
 * has one inside. */
#define LEAST_SHARE 0.03
/* The most that a pinned row's a_ij / sqrt(a_ii a_jj) may add up to. Chance hides a stronger
 * coupling from one probe about that rarely, so there are several. */
#define COUPLING 1e-3
enum { COUPLING_PROBES = 4 };

/* The penalty's own vectors. Only scaled rows under a pointwise M need the last. */
enum { WEIGHTS, MASK, SCALE };
/* The work vectors that it borrows. */
enum { PROBE, RESPONSE, SIZES };

static double entry(const keel_vector *vector, keel_index row)
{
    return keel_get(vector->scalar, vector->data, row);
}

static void set_entry(const keel_vector *vector, keel_index row, double value)
{
    keel_put(vector->scalar, vector->data, row, value);
}

static double total_rows(const keel_system *system)
{
    return (double)keel_matrix_partition(system->matrix)->total;
}

/* Over all ranks. */
static double count_below(const keel_system *system, const keel_vector *vector, double bound)
{
    keel_index own = 0;
    for (keel_index row = 0; row < vector->rows; row++)
        own += entry(vector, row) < bound;
    double count = own;
    keel_sum(system->context, &count, 1);
    return count;
}

/* An empty row has no size of its own, and counts as one of the heaviest. */
static keel_vector measure_rows(const keel_penalty *self, const keel_system *system)
{
    keel_vector sizes = keel_system_work_vector(system, SIZES);
    keel_matrix_row_magnitudes(system->matrix, &sizes);
    for (keel_index row = 0; self->has_empty_rows && row < sizes.rows; row++)
        if (entry(&sizes, row) < system->precision.smallest)
            set_entry(&sizes, row, self->largest);
    return sizes;
}

static bool are_enough(const keel_penalty *self, const keel_system *system, double light)
{
    return light >= LEAST_SHARE * total_rows(system) ||
           (light > 0 && self->smallest < self->largest / EXTREME);
}

static void survey(keel_penalty *self, const keel_system *system)
{
    const keel_vector sizes = measure_rows(self, system);
    double largest = 0, smallest = INFINITY;
    for (keel_index row = 0; row < sizes.rows; row++) {
        const double size = entry(&sizes, row);
        largest = size > largest ? size : largest;
        smallest = size < smallest ? size : smallest;
    }
    double extremes[] = {largest, -smallest};
    keel_all_reduce(system->context, extremes, 2, MPI_DOUBLE, MPI_MAX);
    self->largest = extremes[0];
    self->smallest = -extremes[1];
    self->has_empty_rows = self->smallest < system->precision.smallest;
    const double light_below = self->largest / DOMINANCE;
    self->is_uneven = self->smallest < light_below &&
                      are_enough(self, system, count_below(system, &sizes, light_below));
    self->is_surveyed = true;
}

/* Pins the heavy rows whose largest entry is on the diagonal. Weights take the diagonal's sign, so
 * that scaled rows of either sign do not make a definite matrix indefinite. */
static keel_status pin_heavy(const keel_penalty *self, keel_system *system, double light_below)
{
    const keel_vector sizes = keel_system_work_vector(system, SIZES);
    const keel_vector weights = keel_column_view(self->columns, WEIGHTS);
    keel_vector mask = keel_column_view(self->columns, MASK);
    KEEL_TRY(keel_matrix_diagonal(system->matrix, &mask));
    for (keel_index row = 0; row < mask.rows; row++) {
        const double diagonal = entry(&mask, row), size = entry(&sizes, row);
        set_entry(&mask, row, fabs(diagonal) != size || size < light_below);
        set_entry(&weights, row, (diagonal < 0 ? -1 : 1) / size);
    }
    return KEEL_OK;
}

static keel_status release_coupled(keel_penalty *self, keel_system *system)
{
    const keel_vector in = keel_system_work_vector(system, PROBE);
    const keel_vector out = keel_system_work_vector(system, RESPONSE);
    const keel_vector weights = keel_column_view(self->columns, WEIGHTS);
    const keel_vector mask = keel_column_view(self->columns, MASK);
    self->pinned = count_below(system, &mask, 1);
    for (uint64_t seed = 1; seed <= COUPLING_PROBES && self->pinned > 0; seed++) {
        KEEL_TRY(keel_system_probe(system, seed, weights.data, in.data, out.data));
        for (keel_index row = 0; row < mask.rows; row++) {
            if (entry(&mask, row) != 0)
                continue;
            const double weight = entry(&weights, row);
            const double off_diagonal = entry(&out, row) - entry(&in, row) / weight;
            set_entry(&mask, row, !(fabs(off_diagonal) * sqrt(fabs(weight)) <= COUPLING));
        }
        self->pinned = count_below(system, &mask, 1);
    }
    return KEEL_OK;
}

/* Methods then solve W A x = W b, with M / W in place of a pointwise M. */
static keel_status scale_rows(const keel_penalty *self, keel_system *system)
{
    const void *weights = keel_vector_column(self->columns, WEIGHTS);
    void *mask = keel_vector_column(self->columns, MASK);
    KEEL_TRY(keel_system_combine(system, 1, weights, mask, NULL, mask));
    if (!system->preconditioner.scale)
        return KEEL_OK;
    return keel_system_divide(system, system->preconditioner.scale->data, weights,
                              keel_vector_column(self->columns, SCALE));
}

static void drop_columns(keel_penalty *self)
{
    keel_vector_destroy(self->columns);
    self->columns = NULL;
}

/* Pins what can be. The columns stay only if at least half of the other rows are light. */
static keel_status divide(keel_penalty *self, keel_system *system, double light_below, double light)
{
    const bool can_scale =
        system->needs_no_symmetry && keel_system_shape(system).form != KEEL_APPLIED;
    self->light = 0;
    drop_columns(self);
    KEEL_TRY(keel_vector_create(system->matrix, SCALE + (can_scale && system->preconditioner.scale),
                                &self->columns));
    KEEL_TRY(pin_heavy(self, system, light_below));
    KEEL_TRY(release_coupled(self, system));
    const double free_rows = total_rows(system) - self->pinned;
    /* The light rows may differ widely too, which a pointwise M evens out by itself. */
    self->scales_rows = can_scale && (light < free_rows || !system->preconditioner.scale);
    if (light < free_rows / 2)
        drop_columns(self);
    else if (self->scales_rows)
        KEEL_TRY(scale_rows(self, system));
    self->light = light;
    return KEEL_OK;
}

static void apply(keel_penalty *self, keel_system *system)
{
    self->weights = keel_vector_column(self->columns, WEIGHTS);
    if (self->pinned > 0 || self->scales_rows)
        system->view.mask = keel_vector_column(self->columns, MASK);
    if (self->scales_rows)
        system->view.weights = self->weights;
    if (self->scales_rows && system->preconditioner.scale)
        system->view.scale = keel_vector_column(self->columns, SCALE);
}

/* The size of the rows that make up b. */
static keel_status measure_b(keel_system *system, const keel_vector *sizes, const void *b,
                             double b_norm, double *size)
{
    void *scaled = keel_system_work(system, PROBE);
    double scaled_norm = 0;
    KEEL_TRY(keel_system_divide(system, b, sizes->data, scaled));
    KEEL_TRY(keel_system_norm(system, NULL, scaled, &scaled_norm));
    *size = b_norm / scaled_norm;
    return KEEL_OK;
}

keel_status keel_penalty_examine(keel_penalty *penalty, keel_system *system, const void *b,
                                 double b_norm)
{
    if (!penalty->is_surveyed)
        survey(penalty, system);
    if (!penalty->is_uneven)
        return KEEL_OK;
    const keel_vector sizes = measure_rows(penalty, system);
    double b_size = 0;
    KEEL_TRY(measure_b(system, &sizes, b, b_norm, &b_size));
    const double dominated_below = fmin(b_size, penalty->largest) / DOMINANCE;
    const double light_below = fmax(dominated_below, penalty->largest / EXTREME);
    const double light =
        light_below > penalty->smallest ? count_below(system, &sizes, light_below) : 0;
    if (!are_enough(penalty, system, light))
        return KEEL_OK;
    if (light != penalty->light)
        KEEL_TRY(divide(penalty, system, light_below, light));
    if (penalty->columns && (penalty->pinned > 0 || light_below == dominated_below))
        apply(penalty, system);
    return KEEL_OK;
}

keel_status keel_penalty_relax(const keel_penalty *penalty, keel_system *system,
                               const void *residual, void *x)
{
    enum { RESIDUAL = SCALE, X };
    /* x += residual * (weights - mask * weights). A mask of scaled rows is that product already. */
    keel_draft draft = {(keel_step[6]){{0}}, 0};
    keel_draft_add(&draft, KEEL_LOAD, MASK, 0);
    if (!penalty->scales_rows)
        keel_draft_add(&draft, KEEL_MULTIPLY, WEIGHTS, 0);
    keel_draft_add(&draft, KEEL_SCALE_ADD, WEIGHTS, 0);
    keel_draft_add(&draft, KEEL_MULTIPLY, RESIDUAL, 0);
    keel_draft_add(&draft, KEEL_ADD, X, 0);
    keel_draft_add(&draft, KEEL_STORE, X, 0);
    void *const vectors[] = {(void *)penalty->weights, (void *)system->view.mask, (void *)residual,
                             x};
    return keel_system_run(system, &(keel_pass){.before = keel_draft_stage(draft)},
                           (keel_operands){vectors, (const double[]){-1}}, NULL);
}

void keel_penalty_forget(keel_penalty *penalty)
{
    drop_columns(penalty);
    *penalty = (keel_penalty){0};
}
