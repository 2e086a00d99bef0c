/* Triplets from any rank become rows, and rows are balanced. */
#include "domain/triplets.h"
#include "domain/balance.h"
#include "domain/capacity.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <unistd.h>

static void packing_keeps_indices_of_any_size(void **state)
{
    (void)state;
    enum { COUNT = 600 * KEEL_BATCH + 7 }; /* more than one chunk */
    keel_triplets triplets = {0};
    for (int at = 0; at < COUNT; at++)
        keel_triplets_add(&triplets,
                          (keel_gindex)(random_bits(1, at) >> (1 + at / KEEL_BATCH % 63)),
                          INT64_MAX - at, at);
    keel_triplets_flush(&triplets);
    int seen = 0;
    for (keel_batch batch; keel_triplets_take(&triplets, &batch);)
        for (int at = 0; at < batch.count; at++, seen++) {
            assert_int_equal(batch.rows[at], random_bits(1, seen) >> (1 + seen / KEEL_BATCH % 63));
            assert_int_equal(batch.columns[at], INT64_MAX - seen);
            assert_near(batch.values[at], seen, 0);
        }
    assert_int_equal(seen, COUNT);
}

/* Whole values, whose sums are exact. With some seeds, one rank holds them all. */
static double *scatter(const keel_context *context, uint64_t seed, int size, int count,
                       keel_triplets *triplets)
{
    double *dense = calloc((size_t)size * size, sizeof *dense);
    for (int at = 0; at < count; at++) {
        const uint64_t bits = random_bits(seed, at);
        const int row = (int)(bits % size), column = (int)((bits >> 20) % size);
        const double value = (double)(bits >> 54);
        dense[row * size + column] += value;
        dense[column * size + row] += row != column ? triplets->mirror * value : 0;
        if ((int)((seed % 4 ? bits >> 40 : seed) % context->size) == context->rank)
            keel_triplets_add(triplets, row, column, value);
    }
    return dense;
}

static void assembly_matches_a_dense_sum(void **state)
{
    keel_context *context = *state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        const int size = 1 + (int)(seed * seed * 3), count = seed == 8 ? 150000 : 40 * (int)seed;
        keel_triplets triplets = {.mirror = (int)(seed % 3) - 1};
        double *expected = scatter(context, seed, size, count, &triplets);
        keel_partition partition;
        assert_ok(context,
                  keel_partition_create(context, uneven_share(context, size, seed), &partition));
        keel_rows rows;
        assert_ok(context, keel_triplets_assemble(context, &triplets, &partition, &rows));
        assert_int_equal(rows.partition.count, partition.count);
        keel_triplets_add_transposed(&triplets, &rows);
        assert_ok(context, keel_triplets_assemble_balanced(context, &triplets, size, &rows));
        double *transposed = gather_dense(context, &rows);
        for (int at = 0; at < size * size; at++)
            assert_near(transposed[at % size * size + at / size], expected[at], 0);
        free(expected);
        free(transposed);
        keel_rows_destroy(&rows);
        keel_partition_destroy(&partition);
    }
}

static void large_matrices_pass_through_bins(void **state)
{
    keel_context *context = *state;
    const keel_gindex size = INT64_C(270001) * context->size, stride = 1000003;
    keel_triplets triplets = {0};
    for (keel_gindex at = context->rank; at < 4 * size; at += context->size) {
        const keel_gindex row = at % size * stride % size, column = at / size;
        keel_triplets_add(&triplets, row, column, (double)(row - column));
    }
    keel_rows rows;
    assert_ok(context, keel_triplets_assemble_balanced(context, &triplets, size, &rows));
    for (keel_index row = 0; row <= rows.partition.count; row++)
        assert_true(rows.starts[row] == 4 * row);
    for (keel_gindex at = 0; at < keel_rows_entries(&rows); at++)
        assert_true(keel_rows_column(&rows, at) == at % 4 &&
                    (keel_gindex)rows.values[at] == rows.partition.first + at / 4 - at % 4);
    keel_rows_destroy(&rows);
}

static void sums_do_not_depend_on_who_holds_what(void **state)
{
    keel_context *context = *state;
    enum { COUNT = 101 };
    double first_sum = 0;
    for (int trial = 1; trial < 9; trial++) {
        keel_triplets triplets = {0};
        for (int at = 0; at < COUNT; at++) {
            const int which = at * trial % COUNT;
            if ((trial == 1 ? 0 : (int)(random_bits(trial, at) % context->size)) == context->rank)
                keel_triplets_add(&triplets, 0, 0, ldexp(random_real(7, which), which % 40));
        }
        keel_rows rows;
        assert_ok(context, keel_triplets_assemble_balanced(context, &triplets, 1, &rows));
        double *sum = gather_dense(context, &rows);
        first_sum = trial == 1 ? *sum : first_sum;
        assert_near(*sum, first_sum, 0);
        free(sum);
        keel_rows_destroy(&rows);
    }
}

/* Rows have 3 entries, but `heavy` rows from `first_heavy` on have `length` more. */
typedef struct {
    keel_gindex rows, first_heavy, heavy, length, unit;
    double tolerance;
    bool counts_here;
} profile;

static keel_gindex entries_before(const profile *self, keel_gindex row)
{
    return 3 * row + self->length * keel_min(keel_max(row - self->first_heavy, 0), self->heavy);
}

static void count_entries(const void *data, const keel_gindex *edges, keel_gindex count,
                          keel_gindex *before)
{
    const profile *self = data;
    for (keel_gindex at = 0; at < count; at++)
        before[at] = self->counts_here ? entries_before(self, edges[at]) : 0;
}

static void cuts_are_balanced_and_keep_blocks(void **state)
{
    keel_context *context = *state;
    const bool last = context->rank == context->size - 1;
    const profile profiles[] = {
        {6000060, 0, 0, 0, 60, 0.001, last},
        {100003, 50, 3000, 200, 1, 0.02, last},
        {INT64_C(6000000000), 123456789, 20000, 1000000000, 60, 0.02, last},
        {60000, 30007, 40, 60000, 1, 0.13, last}, /* 60 rows hold most of the work */
        {72, 0, 0, 0, 6, 0, last},
    };
    for (const profile *shape = profiles; shape < profiles + KEEL_LENGTH(profiles); shape++) {
        keel_gindex own = 0, end = 0;
        assert_ok(context, keel_balance_rows(context, shape->rows, count_entries, shape, &own));
        MPI_Scan(&own, &end, 1, MPI_INT64_T, MPI_SUM, context->communicator);
        assert_true(end % shape->unit == 0 && (!last || end == shape->rows));
        const double share =
            (double)(entries_before(shape, shape->rows) + 8 * shape->rows) / context->size;
        assert_near(
            (double)(entries_before(shape, end) - entries_before(shape, end - own) + 8 * own),
            share, shape->tolerance * share);
    }
}

static void ranks_on_a_node_share_its_memory(void **state)
{
    keel_context *context = *state;
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    assert_ok(context, keel_check_memory(context, 1e6, "a little"));
    assert_fails(context, keel_check_memory(context, 1.01 * installed / context->size, "all of it"),
                 KEEL_BAD_INPUT, "all of it cannot fit in memory");
}

TEST_MAIN(cmocka_unit_test(packing_keeps_indices_of_any_size),
          cmocka_unit_test(assembly_matches_a_dense_sum),
          cmocka_unit_test(large_matrices_pass_through_bins),
          cmocka_unit_test(sums_do_not_depend_on_who_holds_what),
          cmocka_unit_test(cuts_are_balanced_and_keep_blocks),
          cmocka_unit_test(ranks_on_a_node_share_its_memory))
