/* Jacobi-preconditioned CG as text, against the same passes with their scalars worked out in C.
 * Both are timed from the end of one iteration to the end of a later one. */
#include "measure.h"
#include "own.h"
#include "sections.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/reduction.h"
#include "krylov/driver.h"

#include <stdlib.h>

#define SECONDS_A_REPEAT 1.0
enum { FIRST_TIMED = 2, COMPARED = 5, MOST_PAIRS = 2000 };

/* The direct calls borrow the solver's vectors, since their place in memory matters by over 1%. */
enum { B = KEEL_RIGHT_HAND_SIDE, M = KEEL_POINTWISE_SCALE, X = KEEL_SOLUTION };
enum { Q = KEEL_RESIDUAL, P, R };
enum { ALPHA, MINUS_ALPHA, BETA, SCALARS };

/* The plan that `keelson describe krylov cg` shows. */
/* clang-format off */
static const keel_step advance[] = {
    {KEEL_LOAD, X, 0}, {KEEL_ADD_SCALED, P, ALPHA}, {KEEL_STORE, X, 0},
    {KEEL_LOAD, R, 0}, {KEEL_MULTIPLY, M, 0}, {KEEL_ADD_SCALED, P, BETA}, {KEEL_STORE, P, 0},
};
static const keel_step curve[] = {{KEEL_STORE, Q, 0}, {KEEL_DOT, P, 0}};
static const keel_step correct[] = {
    {KEEL_LOAD, R, 0}, {KEEL_ADD_SCALED, Q, MINUS_ALPHA}, {KEEL_STORE, R, 0},
    {KEEL_DOT_SELF, 0, 0}, {KEEL_MULTIPLY, M, 0}, {KEEL_DOT, R, 1},
};
static const keel_step begin[] = {
    {KEEL_ZERO, 0, 0}, {KEEL_STORE, X, 0}, {KEEL_STORE, P, 0},
    {KEEL_LOAD, B, 0}, {KEEL_STORE, R, 0}, {KEEL_MULTIPLY, M, 0}, {KEEL_DOT, R, 0},
};
#define STAGE(steps) {steps, KEEL_LENGTH(steps)}
/* clang-format on */

static const keel_pass opening = {.before = STAGE(begin), .sum_count = 1};
static const keel_pass product = {STAGE(advance), STAGE(curve), true, .operand = P, .sum_count = 1};
static const keel_pass update = {.before = STAGE(correct), .sum_count = 2};

typedef struct {
    int last;
    double start, seconds; /* an iteration, between FIRST_TIMED and last */
    double residual;       /* at COMPARED, before CG has amplified the rounding of its first sums */
} stopwatch;

static void tick(void *data, keel_gindex iteration, double residual, double target)
{
    (void)target;
    stopwatch *watch = data;
    if (iteration == FIRST_TIMED)
        watch->start = MPI_Wtime();
    if (iteration == COMPARED)
        watch->residual = residual;
    if (iteration == watch->last)
        watch->seconds = (MPI_Wtime() - watch->start) / (watch->last - FIRST_TIMED);
}

static void run(const own_system *system, const keel_pass *pass, const keel_operands *operands,
                double *sums)
{
    require(system->context, keel_matrix_run(system->matrix, pass, operands, sums));
    keel_sum(system->context, sums, pass->sum_count);
}

static void solve_directly(const own_system *system, void *const *vectors, stopwatch *watch)
{
    double scalars[SCALARS] = {0}, rho, curvature, sums[2];
    const keel_operands operands = {vectors, scalars};
    run(system, &opening, &operands, &rho);
    for (int iteration = 1; iteration <= watch->last; iteration++) {
        run(system, &product, &operands, &curvature);
        scalars[ALPHA] = rho / curvature;
        scalars[MINUS_ALPHA] = -scalars[ALPHA];
        run(system, &update, &operands, sums);
        tick(watch, iteration, sqrt(sums[0]), 0);
        scalars[BETA] = sums[1] / rho;
        rho = sums[1];
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef struct {
    own_system system;
    keel_solver *solver;
    double *b, *x;
    int iterations;
} subject;

/* Runs the text and then the direct calls, which must both finish, with the same residuals. */
static void time_pair(const subject *self, double *text_seconds, double *direct_seconds)
{
    stopwatch text = {.last = self->iterations}, direct = text;
    keel_solver_set_monitor(self->solver, tick, &text);
    own_solve(&self->system, self->solver, self->b, self->x);
    keel_solver_set_monitor(self->solver, NULL, NULL);
    solve_directly(&self->system, self->solver->system.vectors, &direct);
    if (text.seconds == 0 || !(fabs(text.residual - direct.residual) <= 1e-12 * direct.residual))
        require(self->system.context,
                keel_fail(self->system.context, KEEL_FAILED,
                          "the direct passes are no longer CG's plan: residual %.17g against %.17g",
                          direct.residual, text.residual));
    *text_seconds = largest_of_ranks(text.seconds);
    *direct_seconds = largest_of_ranks(direct.seconds);
}

static json_t *time_pairs(const subject *self, int repeats)
{
    double ratios[MOST_PAIRS], best_text = INFINITY, best_direct = INFINITY;
    int pairs = 0;
    rounds turn = {.least = repeats, .seconds = repeats * SECONDS_A_REPEAT};
    while (pairs < MOST_PAIRS && another_round(&turn)) {
        double text, direct;
        time_pair(self, &text, &direct);
        best_text = fmin(best_text, text);
        best_direct = fmin(best_direct, direct);
        ratios[pairs++] = text / direct;
    }
    qsort(ratios, (size_t)pairs, sizeof *ratios, by_value);
    return json_pack("{s:f, s:f, s:i, s:f}", "text", best_text, "direct", best_direct, "pairs",
                     pairs, "ratio", (ratios[(pairs - 1) / 2] + ratios[pairs / 2]) / 2);
}

json_t *compare_direct(keel_context *context, json_t *job)
{
    const char *path;
    subject self;
    int repeats;
    unpack(context, job, "{s:s, s:i, s:i}", "path", &path, "iterations", &self.iterations,
           "repeats", &repeats);
    self.system = own_load(context, path);
    self.solver =
        own_solver_create(&self.system, &(method){"cg", "jacobi"}, self.iterations).solver;
    self.b = KEEL_NEW(double, self.system.count);
    self.x = KEEL_NEW(double, self.system.count);
    require(context, keel_allocated(context, self.b && self.x, "vectors"));
    for (keel_index row = 0; row < self.system.count; row++)
        self.b[row] = rough_solution(self.system.first + row);

    json_t *answer = time_pairs(&self, repeats);
    keel_free(self.b);
    keel_free(self.x);
    keel_solver_destroy(self.solver);
    keel_matrix_destroy(self.system.matrix);
    return answer;
}
