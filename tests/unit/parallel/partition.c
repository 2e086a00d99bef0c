/* Partitions, and failures that all ranks agree on. */
#include "domain/partition.h"
#include "support/harness.h"

static void every_index_has_its_owner(void **state)
{
    keel_context *context = *state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        keel_partition partition;
        assert_ok(context,
                  keel_partition_create(context, uneven_share(context, 50, seed), &partition));
        assert_int_equal(partition.total, 50);
        for (keel_gindex index = 0; index < partition.total; index++) {
            const bool own = index >= partition.first && index < partition.first + partition.count;
            assert_int_equal(keel_partition_owner(&partition, index) == context->rank, own);
        }
        keel_partition_destroy(&partition);
    }
}

static void one_ranks_failure_reaches_all(void **state)
{
    keel_context *context = *state;
    const keel_gindex count = context->rank == context->size - 1 ? INT64_C(1) << 31 : 1;
    keel_partition partition;
    assert_fails(context, keel_partition_create(context, count, &partition), KEEL_BAD_INPUT,
                 "2147483648 rows");
}

TEST_MAIN(cmocka_unit_test(every_index_has_its_owner),
          cmocka_unit_test(one_ranks_failure_reaches_all))
