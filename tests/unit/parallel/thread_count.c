/* The default number of threads never oversubscribes the cores. */
#include "support/harness.h"

#include <sched.h>
#include <stdlib.h>

static int threads_of(MPI_Comm communicator, const char *options)
{
    keel_context *context = NULL;
    const keel_status status = keel_context_create(communicator, options, &context);
    assert_ok(context, status);
    const int threads = context->threads;
    keel_context_destroy(context);
    return threads;
}

/* Binds this rank to the first `count` processors that it may use; returns how many it got. */
static int bind_to_first(int count)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        CPU_SET(processor, &mask);
    assert_int_equal(sched_setaffinity(0, sizeof mask, &mask), 0);
    assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        if (CPU_ISSET(processor, &mask) && count-- <= 0)
            CPU_CLR(processor, &mask);
    assert_int_equal(sched_setaffinity(0, sizeof mask, &mask), 0);
    return CPU_COUNT(&mask);
}

static void ranks_split_the_cores_that_they_share(void **state)
{
    const keel_context *context = *state;
    unsetenv("OMP_NUM_THREADS");
    const int counts[] = {1, 2, CPU_SETSIZE};
    for (int index = 0; index < KEEL_LENGTH(counts); index++) {
        const keel_gindex share = keel_max(bind_to_first(counts[index]) / context->size, 1);
        assert_in_range(threads_of(MPI_COMM_WORLD, NULL), 1, share);
        assert_in_range(threads_of(MPI_COMM_SELF, NULL), 1, share);
    }
}

static void a_requested_number_is_taken(void **state)
{
    (void)state;
    assert_int_equal(threads_of(MPI_COMM_WORLD, "threads: 3"), KEELSON_THREADS ? 3 : 1);
}

TEST_MAIN(cmocka_unit_test(ranks_split_the_cores_that_they_share),
          cmocka_unit_test(a_requested_number_is_taken))
