/* The personalised all-to-all. */
#include "domain/exchange.h"
#include "base/memory.h"
#include "support/harness.h"

typedef struct {
    int32_t from, to, number;
} item;

static keel_gindex count_between(int from, int to, uint64_t seed)
{
    const uint64_t bits = random_bits(seed, (uint64_t)from * 64 + (uint64_t)to);
    return bits % 3 == 0 ? 0 : (keel_gindex)(bits % (seed % 2 ? 10 : 20000));
}

static keel_parcels address(keel_context *context, uint64_t seed)
{
    keel_gindex *counts = KEEL_NEW(keel_gindex, context->size);
    for (int rank = 0; rank < context->size; rank++)
        counts[rank] = count_between(context->rank, rank, seed);
    keel_parcels parcels;
    assert_ok(context, keel_parcels_create(context, counts, sizeof(item), &parcels));
    for (int rank = 0; rank < context->size; rank++)
        for (int k = 0; k < counts[rank]; k++)
            ((item *)parcels.items)[parcels.begins[rank] + k] = (item){context->rank, rank, k};
    keel_free(counts);
    return parcels;
}

static void items_arrive_in_their_senders_order(void **state)
{
    keel_context *context = *state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        keel_parcels parcels = address(context, seed);
        const void *sent = parcels.items;
        assert_ok(context, keel_exchange(context, KEEL_OK, &parcels));
        assert_true(context->size > 1 || parcels.items == sent);
        const item *items = parcels.items;
        for (int rank = 0; rank < context->size; rank++) {
            assert_int_equal(parcels.begins[rank], items - (const item *)parcels.items);
            for (int k = 0; k < count_between(rank, context->rank, seed); k++)
                assert_memory_equal(items++, (&(item){rank, context->rank, k}), sizeof(item));
        }
        assert_int_equal(parcels.begins[context->size], items - (const item *)parcels.items);
        keel_parcels_destroy(&parcels);
    }
}

static void one_ranks_failure_reaches_all(void **state)
{
    keel_context *context = *state;
    keel_parcels parcels = address(context, 1);
    keel_status status = KEEL_OK;
    if (context->rank == context->size - 1) {
        keel_parcels_destroy(&parcels);
        status = keel_fail(context, KEEL_BAD_INPUT, "a bad line");
    }
    assert_fails(context, keel_exchange(context, status, &parcels), KEEL_BAD_INPUT, "a bad line");
    assert_null(parcels.items);
}

/* On two ranks only, as it takes 2 GiB. */
static void a_message_may_exceed_two_gibibytes(void **state)
{
    keel_context *context = *state;
    if (context->size != 2)
        return;
    const keel_gindex bytes = (INT64_C(1) << 31) + 12345;
    const keel_gindex marked[] = {0, INT64_C(1) << 30, INT32_MAX, INT64_C(1) << 31, bytes - 1};
    keel_parcels parcels;
    const keel_gindex counts[] = {0, context->rank == 0 ? bytes : 0};
    assert_ok(context, keel_parcels_create(context, counts, 1, &parcels));
    for (int k = 0; context->rank == 0 && k < KEEL_LENGTH(marked); k++)
        ((char *)parcels.items)[marked[k]] = (char)(k + 1);
    assert_ok(context, keel_exchange(context, KEEL_OK, &parcels));
    assert_int_equal(parcels.begins[2], context->rank == 1 ? bytes : 0);
    for (int k = 0; context->rank == 1 && k < KEEL_LENGTH(marked); k++)
        assert_int_equal(((char *)parcels.items)[marked[k]], k + 1);
    keel_parcels_destroy(&parcels);
}

TEST_MAIN(cmocka_unit_test(items_arrive_in_their_senders_order),
          cmocka_unit_test(one_ranks_failure_reaches_all),
          cmocka_unit_test(a_message_may_exceed_two_gibibytes))
