#include "support/harness.h"

#include "base/random.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static keel_context *shared_context;

static int hand_out_context(void **state)
{
    *state = shared_context;
    return 0;
}

int run_on_all_ranks(int argc, char **argv, const struct CMUnitTest *tests, int count)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    setenv("CMOCKA_TEST_ABORT", "1", 0);
    char options[64];
    snprintf(options, sizeof options, "backend: %s", argc > 1 ? argv[1] : "cpu");
    const keel_status status = keel_context_create(MPI_COMM_WORLD, options, &shared_context);
    assert_ok(shared_context, status);
    const int failed =
        _cmocka_run_group_tests(argv[0], tests, (size_t)count, hand_out_context, NULL);
    keel_context_destroy(shared_context);
    MPI_Finalize();
    return failed != 0;
}

void check_ok(const keel_context *context, keel_status status, const char *file, int line)
{
    if (status == KEEL_OK)
        return;
    print_error("%s:%d: status %d: %s\n", file, line, status, keel_context_message(context));
    abort();
}

void check_fails(const keel_context *context, keel_status status, keel_status expected,
                 const char *text, const char *file, int line)
{
    if (status == expected && strstr(keel_context_message(context), text))
        return;
    print_error("%s:%d: wanted status %d with \"%s\", got %d with \"%s\"\n", file, line, expected,
                text, status, keel_context_message(context));
    abort();
}

void check_near(double value, double expected, double tolerance, const char *file, int line)
{
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s:%d: %.17g is not within %g of %.17g\n", file, line, value, tolerance, expected);
    abort();
}

const char *shared_file(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_FOLDER "/../shared/%s", name);
    if (access(path, R_OK) != 0) {
        print_message("needs ../shared/%s\n", name);
        unsetenv("CMOCKA_TEST_ABORT"); /* cmocka would abort on a skip too */
        skip();
    }
    return path;
}

uint64_t random_bits(uint64_t seed, uint64_t index)
{
    return keel_random_bits(seed, index);
}

double random_real(uint64_t seed, uint64_t index)
{
    return keel_random_real(seed, index);
}

keel_gindex uneven_share(const keel_context *context, keel_gindex total, uint64_t seed)
{
    const int empty = seed % 2 && context->size > 1 ? (int)(seed / 2 % context->size) : -1;
    keel_gindex before = 0, own = 0, all = 0;
    for (int rank = 0; rank < context->size; rank++) {
        const keel_gindex weight =
            rank == empty ? 0 : 1 + (keel_gindex)(random_bits(seed, rank) % 7);
        before += rank < context->rank ? weight : 0;
        own += rank == context->rank ? weight : 0;
        all += weight;
    }
    return total * (before + own) / keel_max(all, 1) - total * before / keel_max(all, 1);
}
