/* Generated problems against the mathematics that they discretise. */
#include "deck/settings.h"
#include "problem/problem.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>

static const keel_option root = KEEL_PLUGIN("matrix", "file", "problem", NULL, "a matrix");

static keel_status generate(keel_context *context, const char *text, keel_rows *rows)
{
    keel_settings *settings = NULL;
    assert_ok(context, keel_settings_parse(context, &root, text, &settings));
    const keel_status status = keel_problem_build(context, settings, rows);
    keel_settings_destroy(settings);
    return status;
}

typedef struct {
    int size;
    keel_gindex entries;
    double *values;
} dense;

static dense generate_dense(keel_context *context, const char *text)
{
    keel_rows rows;
    assert_ok(context, generate(context, text, &rows));
    dense made = {(int)rows.partition.total, keel_rows_entries(&rows),
                  gather_dense(context, &rows)};
    MPI_Allreduce(MPI_IN_PLACE, &made.entries, 1, MPI_INT64_T, MPI_SUM, context->communicator);
    keel_rows_destroy(&rows);
    return made;
}

static double row_times(const dense *matrix, int row, const double *x)
{
    double sum = 0;
    for (int column = 0; column < matrix->size; column++)
        sum += matrix->values[row * matrix->size + column] * x[column];
    return sum;
}

/* Gaussian elimination within the band; these matrices need no pivoting. */
static void solve(dense *matrix, int band, double *x)
{
    const int n = matrix->size;
    double *a = matrix->values;
    for (int pivot = 0; pivot < n; pivot++)
        for (int row = pivot + 1; row < keel_min(n, pivot + band + 1); row++) {
            const double factor = a[row * n + pivot] / a[pivot * n + pivot];
            for (int column = pivot; column < keel_min(n, pivot + band + 1); column++)
                a[row * n + column] -= factor * a[pivot * n + column];
            x[row] -= factor * x[pivot];
        }
    for (int row = n - 1; row >= 0; row--) {
        for (int column = row + 1; column < n; column++)
            x[row] -= a[row * n + column] * x[column];
        x[row] /= a[row * n + row];
    }
}

static void matrices_are_the_same_on_one_rank_and_symmetric(void **state)
{
    static const struct {
        const char *text;
        keel_gindex entries;
        bool symmetric;
    } cases[] = {
        {"type: diffusion, grid: [1, 1]", 1, true},
        {"type: diffusion, grid: [37, 3], coefficient: exp(3*x*y)", 109 * 3 + 37 * 4, true},
        {"type: diffusion, grid: [2, 9, 2], coefficient: 1+x+y*y/3+z", 36 + 36 + 64 + 36, true},
        {"type: diffusion, grid: [1, 2, 7], coefficient: 1+y/z, scheme: finite_elements", 4 * 19,
         true},
        {"type: diffusion, grid: [4, 3, 5], coefficient: x+y+z, scheme: finite_elements",
         10 * 7 * 13, true},
        {"type: elasticity, grid: [5, 3], modulus: 1+x*y", 4 * 13 * 7, true},
        {"type: elasticity, grid: [3, 4, 2], modulus: exp(x+y/3-z)", 9 * 7 * 10 * 4, true},
        {"type: convection_diffusion, grid: [3, 1, 5], velocity_y: x, velocity_z: z-0.4", 35 + 24,
         false},
    };
    keel_context *alone = NULL;
    const keel_status status = keel_context_create(MPI_COMM_SELF, NULL, &alone);
    assert_ok(alone, status);
    for (int at = 0; at < KEEL_LENGTH(cases); at++) {
        const dense a = generate_dense(*state, cases[at].text);
        const dense b = generate_dense(alone, cases[at].text);
        assert_int_equal(a.entries, cases[at].entries);
        bool symmetric = true;
        for (int entry = 0; entry < a.size * a.size; entry++) {
            assert_near(a.values[entry], b.values[entry], 0);
            symmetric &= a.values[entry] == a.values[entry % a.size * a.size + entry / a.size];
        }
        assert_int_equal(symmetric, cases[at].symmetric);
        free(a.values);
        free(b.values);
    }
    keel_context_destroy(alone);
}

/* Products of sines are eigenvectors, with eigenvalues from the 1-D stiffness and mass matrices. */
static void laplacians_have_their_eigenvalues(void **state)
{
    static const int nodes[] = {5, 4, 3}, waves[] = {2, 1, 3};
    static const char *const texts[] = {
        "type: diffusion, grid: [5, 4, 3], coefficient: 2",
        "type: diffusion, grid: [5, 4, 3], coefficient: 2, scheme: finite_elements"};
    for (int elements = 0; elements < 2; elements++) {
        double mode[60], ratios = 0, masses = 1;
        for (int node = 0; node < 60; node++)
            mode[node] = 1;
        for (int axis = 0, stride = 1; axis < 3; stride *= nodes[axis++]) {
            const double h = 1.0 / (nodes[axis] + 1), angle = waves[axis] * M_PI * h;
            const double mass = elements ? h * (2 + cos(angle)) / 3 : 1;
            ratios += (2 - 2 * cos(angle)) / (elements ? h : h * h) / mass;
            masses *= mass;
            for (int node = 0; node < 60; node++)
                mode[node] *= sin(angle * (node / stride % nodes[axis] + 1));
        }
        const dense a = generate_dense(*state, texts[elements]);
        for (int row = 0; row < 60; row++)
            assert_near(row_times(&a, row, mode), 2 * ratios * masses * mode[row], 1e-12);
        free(a.values);
    }
}

typedef struct {
    const char *text; /* all but the grid */
    double speed, order;
    int dimensions;
    bool elements;
} manufactured;

/* u is the product of sin(pi x_d), k = exp(x + y/2 + z/3), and v_d = speed * (0.7 - x_d). */
static double source_at(const manufactured *problem, const double *x, double *u)
{
    const double k = exp(x[0] + x[1] / 2 + x[2] / 3);
    double source = 0;
    *u = 1;
    for (int axis = 0; axis < problem->dimensions; axis++) {
        *u *= sin(M_PI * x[axis]);
        const double slope = M_PI / tan(M_PI * x[axis]); /* over u */
        source += k * M_PI * M_PI + (problem->speed * (0.7 - x[axis]) - k / (axis + 1)) * slope;
    }
    return source * *u;
}

static double largest_error(keel_context *context, const manufactured *problem, int cells)
{
    const int n = cells - 1;
    const bool solid = problem->dimensions == 3;
    char text[256];
    snprintf(text, sizeof text, "%s, coefficient: exp(x + y/2 + z/3), grid: [%d, %d%s%.0d]",
             problem->text, n, n, solid ? ", " : "", solid ? n : 0);
    dense a = generate_dense(context, text);
    double *x = calloc(2 * (size_t)a.size, sizeof *x), *u = x + a.size, error = 0;
    for (int node = 0; node < a.size; node++) {
        const int place[] = {node % n + 1, node / n % n + 1, solid ? node / n / n + 1 : 0};
        const double h = 1.0 / cells, point[] = {place[0] * h, place[1] * h, place[2] * h};
        x[node] = source_at(problem, point, &u[node]) *
                  (problem->elements ? pow(h, problem->dimensions) : 1);
    }
    solve(&a, solid ? n * n + n + 1 : n + 1, x);
    for (int node = 0; node < a.size; node++)
        error = fmax(error, fabs(x[node] - u[node]));
    free(x);
    free(a.values);
    return error;
}

static void errors_fall_at_the_designed_order(void **state)
{
    static const char convection[] = "type: convection_diffusion, velocity_x: 200*(0.7-x), "
                                     "velocity_y: 200*(0.7-y), velocity_z: 200*(0.7-z)";
    static const manufactured problems[] = {
        {"type: diffusion", 0, 2, 2, false},
        {"type: diffusion", 0, 2, 3, false},
        {"type: diffusion, scheme: finite_elements", 0, 2, 2, true},
        {"type: diffusion, scheme: finite_elements", 0, 2, 3, true},
        {convection, 200, 1, 2, false},
        {convection, 200, 1, 3, false},
    };
    for (int at = 0; at < KEEL_LENGTH(problems); at++) {
        const int cells = problems[at].dimensions == 2 ? 16 : 6;
        const double ratio = largest_error(*state, &problems[at], cells) /
                             largest_error(*state, &problems[at], 2 * cells);
        assert_near(log2(ratio), problems[at].order, 0.2);
    }
}

static void convection_takes_the_upwind_side(void **state)
{
    const dense a = generate_dense(
        *state, "type: convection_diffusion, grid: [3, 3], velocity_x: 10, velocity_y: -20");
    static const double centre[] = {0, -16, 0, -16 - 40, 64 + 40 + 80, -16, 0, -16 - 80, 0};
    for (int column = 0; column < 9; column++)
        assert_near(a.values[4 * 9 + column], centre[column], 0);
    free(a.values);
}

enum { LENGTH = 4, WIDTH = 3, HEIGHT = 5, MOST_UNKNOWNS = 3 * LENGTH * WIDTH * HEIGHT };

/* u = shift + gradient * x, at the nodes of the body of LENGTH x WIDTH (x HEIGHT) nodes. */
static void displace(int dimensions, const double *shift, double gradient[3][3], double *u)
{
    for (int node = 0; node < MOST_UNKNOWNS / 3; node++) {
        const int place[] = {node % LENGTH + 1, node / LENGTH % WIDTH, node / LENGTH / WIDTH};
        for (int a = 0; a < dimensions; a++)
            u[node * dimensions + a] = shift[a] + gradient[a][0] * place[0] / LENGTH +
                                       gradient[a][1] * place[1] / (WIDTH - 1) +
                                       gradient[a][2] * place[2] / (HEIGHT - 1);
    }
}

static void rigid_motions_pull_only_at_the_clamp(void **state)
{
    static const char *const texts[] = {"type: elasticity, grid: [4, 3], modulus: 1+x*y",
                                        "type: elasticity, grid: [4, 3, 5], modulus: 1+x*y+z"};
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        const dense a = generate_dense(*state, texts[dimensions - 2]);
        double u[MOST_UNKNOWNS], at_clamp = 0;
        displace(dimensions, (double[]){1, -2, 3},
                 (double[3][3]){{0, 1, 2}, {-1, 0, 3}, {-2, -3, 0}}, u);
        for (int row = 0; row < a.size; row++)
            if (row / dimensions % LENGTH)
                assert_near(row_times(&a, row, u), 0, 1e-13);
            else
                at_clamp += fabs(row_times(&a, row, u));
        assert_true(at_clamp > 1);
        free(a.values);
    }
}

/* A uniform strain that respects the clamp: inner nodes are in balance, and the forces on the far
 * face add up to Hooke's law. */
static void the_patch_test_gives_hookes_law(void **state)
{
    static const char *const texts[] = {
        "type: elasticity, grid: [4, 3], modulus: 7, poisson_ratio: 0.2",
        "type: elasticity, grid: [4, 3, 5], modulus: 7, poisson_ratio: 0.2"};
    const double mu = 7 / 2.4, lambda = 7 * 0.2 / (1.2 * 0.6);
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        const dense a = generate_dense(*state, texts[dimensions - 2]);
        double u[MOST_UNKNOWNS], traction[3] = {0};
        displace(dimensions, (double[3]){0}, (double[3][3]){{1}, {2}, {3}}, u);
        for (int row = 0; row < a.size; row++) {
            const int node = row / dimensions, z = node / LENGTH / WIDTH;
            if (node % LENGTH == LENGTH - 1)
                traction[row % dimensions] += row_times(&a, row, u);
            else if (node / LENGTH % WIDTH == 1 && (dimensions == 2 || z % (HEIGHT - 1)))
                assert_near(row_times(&a, row, u), 0, 1e-13);
        }
        assert_near(traction[0], lambda + 2 * mu, 1e-12);
        for (int axis = 1; axis < dimensions; axis++)
            assert_near(traction[axis], mu * (axis + 1), 1e-12);
        free(a.values);
    }
}

static void bad_problems_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"type: diffusion, grid: [3, 3], coefficient: 0.5 - y",
         "coefficient: the value at x = 0.125, y = 0.625, z = 0 is -0.125, but must be above 0"},
        {"type: elasticity, grid: [2, 2, 2], modulus: 1/(x - 0.25)",
         "x = 0.25, y = 0.5, z = 0.5 is inf"},
        {"type: convection_diffusion, grid: [3, 3], velocity_y: log(0.7 - y)",
         "velocity_y: the value at x = 0.25, y = 0.75, z = 0 is nan"},
        {"type: diffusion, grid: [3, 3], coefficient: 1e308", "coefficient: too large"},
        {"type: convection_diffusion, grid: [3, 3], velocity_x: 1e308", "velocity is too large"},
        {"type: elasticity, grid: [3, 1]", "at least 2 nodes along y"},
        {"type: elasticity, grid: [1000000, 1000000, 1000000]", "cannot fit in memory"},
    };
    for (int at = 0; at < KEEL_LENGTH(cases); at++) {
        keel_rows rows;
        assert_fails(*state, generate(*state, cases[at][0], &rows), KEEL_BAD_INPUT, cases[at][1]);
        assert_null(rows.starts);
    }
    static const char *const out_of_range[][2] = {
        {"type: elasticity, grid: [3, 3], poisson_ratio: 0.5", "poisson_ratio"},
        {"type: diffusion, grid: [4294967296, 4294967296]", "grid"},
    };
    keel_settings *settings = NULL;
    for (int at = 0; at < KEEL_LENGTH(out_of_range); at++)
        assert_fails(*state, keel_settings_parse(*state, &root, out_of_range[at][0], &settings),
                     KEEL_BAD_INPUT, out_of_range[at][1]);
}

TEST_MAIN(cmocka_unit_test(matrices_are_the_same_on_one_rank_and_symmetric),
          cmocka_unit_test(laplacians_have_their_eigenvalues),
          cmocka_unit_test(errors_fall_at_the_designed_order),
          cmocka_unit_test(convection_takes_the_upwind_side),
          cmocka_unit_test(rigid_motions_pull_only_at_the_clamp),
          cmocka_unit_test(the_patch_test_gives_hookes_law),
          cmocka_unit_test(bad_problems_are_refused))
