/* Public matrices, as their users hold them, against counts taken with SciPy. Needs ../shared. */
#include "base/memory.h"
#include "io/files.h"
#include "support/harness.h"

#include <stdio.h>

typedef struct {
    double rows, entries, zeros, zero_diagonals, magnitudes;
} census;

static const struct {
    const char *name;
    census expected;
} matrices[] = {
    {"1138_bus.mtx.gz", {1138, 4054, 0, 0, 1946340.779}},
    {"aug2d_K0.mtx.gz", {30200, 110200, 0, 0, 130000}},
    {"bayer10.mtx.gz", {13436, 94926, 23332, 13433, 386430.7391}},
    {"bcspwr10.mtx.gz", {5300, 21842, 0, 0, 21842}},
    {"bcsstk13.mtx.gz", {2003, 83883, 0, 0, 2.425595671e+14}},
    {"bcsstk14.mtx.gz", {1806, 63454, 0, 0, 2.045193709e+12}},
    {"bcsstk16.mtx.gz", {4884, 290378, 0, 0, 1.183070637e+13}},
    {"bcsstk18.mtx.gz", {11948, 149090, 0, 0, 1.014885971e+13}},
    {"cage9.mtx.gz", {3534, 41594, 0, 0, 3534}},
    {"cavity14.mtx.gz", {2597, 76367, 109, 674, 43996.37598}},
    {"dw4096.mtx.gz", {8192, 41746, 0, 0, 82562.13186}},
    {"fullrsa.mtx.gz", {2, 4, 0, 0, 15.8}},
    {"hangGlider_2.mtx.gz", {1647, 14754, 0, 733, 88770.57347}},
    {"jpwh_991.mtx.gz", {991, 6027, 0, 0, 10217}},
    {"memplus.mtx.gz", {17758, 126150, 27003, 0, 813.0049518}},
    {"nasa4704.mtx.gz", {4704, 104756, 0, 0, 2.432356689e+10}},
    {"nist_ex1_freeformat.mtx.gz", {5, 8, 0, 0, 593.335}},
    {"nos3.mtx.gz", {960, 15844, 0, 0, 525385.23}},
    {"nos7.mtx.gz", {729, 4617, 0, 0, 324379240.5}},
    {"orsirr_1.mtx.gz", {1030, 6858, 0, 0, 60166044.16}},
    {"Ragusa16.mtx.gz", {24, 81, 0, 14, 113}},
    {"sherman5.mtx.gz", {3312, 20793, 0, 0, 605104.869}},
    {"watt_2.mtx.gz", {1856, 11550, 0, 0, 190.0006125}},
    {"airfoil_2d.petsc", {14214, 259688, 0, 0, 1508007988}},
    {"ns-real-int64-float64.petsc", {12, 46, 0, 0, 82}},
    {"spd-real-int32-float64.petsc", {12, 46, 0, 0, 82}},
};

static const char *path_of(const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "data/matrices/%s", name);
    return shared_file(path);
}

static census take_census(const keel_context *context, const keel_rows *rows)
{
    census sums = {rows->partition.count, (double)keel_rows_entries(rows), 0, 0, 0};
    for (keel_index row = 0; row < rows->partition.count; row++) {
        bool has_diagonal = false;
        for (keel_gindex at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            const keel_gindex column = keel_rows_column(rows, at);
            assert_true(at == rows->starts[row] || keel_rows_column(rows, at - 1) < column);
            has_diagonal |= column == rows->partition.first + row && rows->values[at] != 0;
            sums.zeros += rows->values[at] == 0;
            sums.magnitudes += fabs(rows->values[at]);
        }
        sums.zero_diagonals += !has_diagonal;
    }
    MPI_Allreduce(MPI_IN_PLACE, &sums, 5, MPI_DOUBLE, MPI_SUM, context->communicator);
    return sums;
}

static void square_matrices_have_their_counts(void **state)
{
    keel_context *context = *state;
    for (int at = 0; at < KEEL_LENGTH(matrices); at++) {
        keel_rows rows;
        assert_ok(context, keel_read_matrix(context, path_of(matrices[at].name), NULL, &rows));
        const census found = take_census(context, &rows), expected = matrices[at].expected;
        assert_near(found.rows, expected.rows, 0);
        assert_near(found.entries, expected.entries, 0);
        assert_near(found.zeros, expected.zeros, 0);
        assert_near(found.zero_diagonals, expected.zero_diagonals, 0);
        assert_near(found.magnitudes, expected.magnitudes, 5e-10 * expected.magnitudes);
        const double work = (double)(keel_rows_entries(&rows) + 8 * rows.partition.count);
        assert_true(found.rows < 100 ||
                    work * context->size < 1.13 * (found.entries + 8 * found.rows));
        keel_rows_destroy(&rows);
    }
}

static void others_are_refused_by_name(void **state)
{
    static const char *const refusals[][2] = {
        {"lp_e226.mtx.gz", "rectangular, 223 x 472"},
        {"memplus_rhs1.mtx.gz", "rectangular, 17758 x 1"},
        {"young1c.mtx.gz", "young1c.mtx.gz:1: the file is complex"},
        {"nh-complex-int32-float64.petsc", "float64.petsc: the PETSc matrix is complex"},
    };
    keel_context *context = *state;
    keel_rows rows;
    for (int at = 0; at < KEEL_LENGTH(refusals); at++)
        assert_fails(context, keel_read_matrix(context, path_of(refusals[at][0]), NULL, &rows),
                     KEEL_BAD_INPUT, refusals[at][1]);
}

static double sum_of_magnitudes(keel_context *context, const char *name, keel_gindex length)
{
    const char *path = path_of(name);
    keel_partition partition;
    assert_ok(context,
              keel_partition_create(context, uneven_share(context, length, 3), &partition));
    double *values = KEEL_NEW(double, partition.count), sum = 0;
    assert_ok(context, keel_read_vector(context, path, NULL, &partition, values));
    for (keel_index row = 0; row < partition.count; row++)
        sum += fabs(values[row]);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, context->communicator);
    keel_free(values);
    keel_partition_destroy(&partition);
    return sum;
}

static void right_hand_sides_load(void **state)
{
    assert_near(sum_of_magnitudes(*state, "memplus_rhs1.mtx.gz", 17758), 4.93985939e-11, 1e-19);
    assert_near(sum_of_magnitudes(*state, "spd-real-int32-float64.petsc", 12), 14, 0);
    assert_near(sum_of_magnitudes(*state, "ns-real-int64-float64.petsc", 12), 14, 0);
}

TEST_MAIN(cmocka_unit_test(square_matrices_have_their_counts),
          cmocka_unit_test(others_are_refused_by_name), cmocka_unit_test(right_hand_sides_load))
