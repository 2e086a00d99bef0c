/* New values go into the storage as it is, unless they break what it relies on. */
#include "sparse/tiled.h"
#include "support/harness.h"
#include "support/patterns.h"

static keel_sparse_source source_of(const patterned_rows *rows)
{
    const keel_index count = (keel_index)rows->csr.rows;
    return (keel_sparse_source){count, count, 0, rows->starts, rows->columns, rows->values, false};
}

/* Whether storage built for one matrix takes another. */
static bool fits(keel_context *context, pattern before, pattern after, keel_storage_counts *counts)
{
    const keel_forms forms = {
        true, true, true, true, true, .in_cache = !before.symmetric, .streams = before.symmetric};
    patterned_rows old = make_rows(context, before, KEEL_FLOAT64, 0);
    patterned_rows new = make_rows(context, after, KEEL_FLOAT64, 0);
    const keel_sparse_source old_source = source_of(&old), new_source = source_of(&new);
    const keel_index restarts[] = {0, (keel_index)keel_divide_up(old.csr.rows, KEEL_TILE)};
    keel_tiled tiled;
    bool took = false;
    assert_int_equal(keel_tiled_build(&tiled, &old_source, KEEL_FLOAT64, forms, restarts), KEEL_OK);
    assert_int_equal(keel_tiled_refresh(&tiled, &new_source, restarts, &took), KEEL_OK);
    *counts = tiled.counts;
    keel_tiled_destroy(&tiled);
    free_rows(&old);
    free_rows(&new);
    return took;
}

static keel_storage_counts check_refresh(keel_context *context, pattern shape)
{
    pattern revalued = shape, lopsided = shape, thinned = shape;
    revalued.values++;
    lopsided.symmetric = false;
    thinned.defects = 13;
    keel_storage_counts counts;
    assert_true(fits(context, shape, revalued, &counts));
    assert_int_equal(fits(context, shape, lopsided, &counts), !shape.symmetric);
    assert_false(fits(context, shape, thinned, &counts));
    return counts;
}

static void every_form_is_refreshed_in_place(void **state)
{
    assert_true(check_refresh(*state, (pattern){GRID, 5000, 1, 21, .symmetric = true}).diagonals >
                0);
    assert_true(check_refresh(*state, (pattern){MESH, 700, 3, 20, .symmetric = true}).blocks > 0);
    assert_true(check_refresh(*state, (pattern){MESH, 2000, 1, 70, .symmetric = true}).mirrored >
                0);
    assert_true(check_refresh(*state, (pattern){MESH, 500, 2, .width = 25}).windows > 0);
    assert_true(check_refresh(*state, (pattern){HUBS, 3000, .block = 1}).long_rows > 0);
}

TEST_MAIN(cmocka_unit_test(every_form_is_refreshed_in_place))
