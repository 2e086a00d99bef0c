#include "krylov/penalty.h"

#include "base/numbers.h"
#include "base/scalars.h"
#include "domain/reduction.h"

/* A row is light if it is this many times smaller than the rows that make up |b|. The plain test
 * is then too lax for it by that factor. */
#define DOMINANCE 1e4
/* Rows this many times heavier are worth pinning even where b is zero in them: they would wreck the
 * condition number. */
#define EXTREME 1e10
/* Fewer light rows than this share are never looked into. A cube of 3^3 points has one inside. */
#define LEAST_SHARE 0.03
/* A product with random entries shows a row's size to within this factor, or else too small. */
#define PROBE_SLACK 3
/* The most that a pinned row's a_ij / sqrt(a_ii a_jj) may add up to. Chance hides a stronger
 * coupling from one probe about that rarely, so there are several. */
#define COUPLING 1e-3
enum { COUPLING_PROBES = 4 };

static keel_vector column_view(const keel_vector *vector, int column)
{
    keel_vector view = *vector;
    view.columns = 1;
    view.data = keel_vector_column(vector, column);
    return view;
}

static double entry(const keel_vector *vector, keel_index row)
{
    return keel_get(vector->scalar, vector->data, row);
}

static void set_entry(const keel_vector *vector, keel_index row, double value)
{
    keel_put(vector->scalar, vector->data, row, value);
}

static double largest_magnitude(const keel_system *system, const keel_vector *vector)
{
    double largest = 0;
    for (keel_index row = 0; row < vector->rows; row++)
        largest = fabs(entry(vector, row)) > largest ? fabs(entry(vector, row)) : largest;
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, system->context->communicator);
    return largest;
}

/* Of all rows. */
static double share_below(const keel_system *system, const keel_vector *vector, double bound)
{
    keel_index count = 0;
    for (keel_index row = 0; row < vector->rows; row++)
        count += fabs(entry(vector, row)) < bound;
    double share = count / (double)keel_matrix_partition(system->matrix)->total;
    keel_sum(system->context, &share, 1);
    return share;
}

static keel_status screen(keel_penalty *self, keel_system *system)
{
    const keel_vector sizes = column_view(system->work, 1);
    KEEL_TRY(keel_system_probe(system, 0, NULL, keel_system_work(system, 0), sizes.data));
    const double bound = largest_magnitude(system, &sizes) * PROBE_SLACK / DOMINANCE;
    self->is_uneven = share_below(system, &sizes, bound) >= LEAST_SHARE;
    self->is_screened = true;
    return KEEL_OK;
}

/* An empty row has no size of its own, and counts as one of the heaviest. */
static void invert(const keel_system *system, const keel_vector *sizes, double largest,
                   const keel_vector *weights)
{
    for (keel_index row = 0; row < sizes->rows; row++) {
        if (entry(sizes, row) < system->precision.smallest)
            set_entry(sizes, row, largest);
        set_entry(weights, row, 1 / entry(sizes, row));
    }
}

/* Pins the heavy rows whose largest entry is on the diagonal, and gives their weights its sign. */
static keel_status pin_heavy(keel_system *system, const keel_vector *sizes, double light_below,
                             const keel_vector *weights, keel_vector *mask)
{
    KEEL_TRY(keel_matrix_diagonal(system->matrix, mask));
    for (keel_index row = 0; row < mask->rows; row++) {
        const double diagonal = entry(mask, row);
        const bool pinned = fabs(diagonal) == entry(sizes, row) && fabs(diagonal) >= light_below;
        set_entry(mask, row, !pinned);
        if (pinned)
            set_entry(weights, row, 1 / diagonal);
    }
    return KEEL_OK;
}

static keel_status release_coupled(keel_system *system, const keel_vector *weights,
                                   const keel_vector *mask)
{
    const keel_vector in = column_view(system->work, 0), out = column_view(system->work, 1);
    for (uint64_t seed = 1; seed <= COUPLING_PROBES; seed++) {
        KEEL_TRY(keel_system_probe(system, seed, weights->data, in.data, out.data));
        for (keel_index row = 0; row < mask->rows; row++) {
            const double weight = entry(weights, row);
            const double off_diagonal = entry(&out, row) - entry(&in, row) / weight;
            if (!(fabs(off_diagonal) * sqrt(fabs(weight)) <= COUPLING))
                set_entry(mask, row, 1);
        }
    }
    return KEEL_OK;
}

/* Pins what can be, and tells whether at least half of the other rows are light. */
static keel_status divide(keel_penalty *self, keel_system *system, const keel_vector *sizes,
                          double light_below, bool *are_most_light)
{
    const keel_vector weights = column_view(self->columns, 0);
    keel_vector mask = column_view(self->columns, 1);
    const double light = share_below(system, sizes, light_below);
    if (light < LEAST_SHARE)
        return KEEL_OK;
    KEEL_TRY(pin_heavy(system, sizes, light_below, &weights, &mask));
    KEEL_TRY(release_coupled(system, &weights, &mask));
    const double pinned = share_below(system, &mask, 1);
    *are_most_light = light >= (1 - pinned) / 2;
    self->pins = pinned > 0;
    return KEEL_OK;
}

static keel_status weigh(keel_penalty *self, keel_system *system, const void *b, double b_norm,
                         bool *applies)
{
    keel_vector sizes = column_view(system->work, 2);
    const keel_vector weights = column_view(self->columns, 0);
    keel_matrix_row_magnitudes(system->matrix, &sizes);
    const double largest = largest_magnitude(system, &sizes);
    invert(system, &sizes, largest, &weights);
    self->is_uneven = share_below(system, &sizes, largest / DOMINANCE) >= LEAST_SHARE;
    if (!self->is_uneven)
        return KEEL_OK;
    double scaled_norm = 0;
    KEEL_TRY(keel_system_norm(system, weights.data, b, &scaled_norm));
    const double dominated_below = fmin(b_norm / scaled_norm, largest) / DOMINANCE;
    KEEL_TRY(divide(self, system, &sizes, fmax(dominated_below, largest / EXTREME), applies));
    *applies = *applies && (self->pins || dominated_below >= largest / EXTREME);
    return KEEL_OK;
}

keel_status keel_penalty_examine(keel_penalty *penalty, keel_system *system, const void *b,
                                 double b_norm)
{
    if (!penalty->is_screened)
        KEEL_TRY(screen(penalty, system));
    if (!penalty->is_uneven)
        return KEEL_OK;
    KEEL_TRY(keel_vector_create(system->matrix, 2, &penalty->columns));
    bool applies = false;
    const keel_status status = weigh(penalty, system, b, b_norm, &applies);
    if (!applies)
        keel_penalty_clear(penalty);
    return status;
}

keel_status keel_penalty_relax(const keel_penalty *penalty, keel_system *system,
                               const void *residual, void *x)
{
    enum { RESIDUAL, WEIGHTS, MASK, X };
    /* x += (residual - mask * residual) * weights */
    static const keel_step steps[] = {
        {KEEL_LOAD, RESIDUAL, 0},    {KEEL_MULTIPLY, MASK, 0}, {KEEL_SCALE_ADD, RESIDUAL, 0},
        {KEEL_MULTIPLY, WEIGHTS, 0}, {KEEL_ADD, X, 0},         {KEEL_STORE, X, 0},
    };
    void *const vectors[] = {(void *)residual, keel_penalty_weights(penalty),
                             keel_penalty_mask(penalty), x};
    return keel_system_run(system, &(keel_pass){.before = {steps, KEEL_LENGTH(steps)}},
                           (keel_operands){vectors, (const double[]){-1}}, NULL);
}

void keel_penalty_clear(keel_penalty *penalty)
{
    keel_vector_destroy(penalty->columns);
    penalty->columns = NULL;
    penalty->pins = false;
}
