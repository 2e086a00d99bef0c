/* HDF5 files: samples that h5py wrote (see tests/data), and Keelson's own solutions. */
#include "io/files.h"
#include "support/scratch.h"

#define SAMPLE(name) SOURCE_FOLDER "/tests/data/" name

#if KEELSON_HDF5
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* HDF5 1.10 leaks an object's header when its checksum is wrong. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WITH_HDF5_LEAKING(statement) (__lsan_disable(), (statement), __lsan_enable())
#else
#define WITH_HDF5_LEAKING(statement) (statement)
#endif

static const double matrix[] = {1, 0, -2.5, 0, 0, 0, 4, 3, 0}, vector[] = {7, -8, 0.5};

static void the_only_matrix_and_vector_are_found(void **state)
{
    assert_matrix_file(*state, SAMPLE("system.h5"), NULL, 3, matrix);
    assert_vector_file(*state, SAMPLE("system.h5"), NULL, 3, vector);
    assert_bad_vector_file(*state, SAMPLE("system.h5"), 4, "the vector has 3 entries");
    assert_bad_matrix_file(*state, SAMPLE("layouts.h5"), "such as /ambiguous and /anndata");
    assert_bad_vector_file(*state, SAMPLE("layouts.h5"), 3, "such as /column and /row");
    assert_bad_matrix_file(*state, SAMPLE("solution-v1.h5"), "no group with a sparse matrix");
}

static void no_layout_is_transposed(void **state)
{
    static const char *const groups[] = {"anndata",  "h5sparse", "/npz",
                                         "unsorted", "matlab",   "petsc"};
    for (int at = 0; at < KEEL_LENGTH(groups); at++)
        assert_matrix_file(*state, SAMPLE("layouts.h5"), groups[at], 3, matrix);
    assert_matrix_file(*state, SAMPLE("layouts.h5"), "symmetric", 3,
                       (double[]){2, 0, 1.5, 0, 0, 3, 1.5, 3, 0});
    assert_vector_file(*state, SAMPLE("layouts.h5"), "row", 3, vector);
    assert_vector_file(*state, SAMPLE("layouts.h5"), "/column", 3, vector);
}

static void faults_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"ambiguous", "MATLAB reads jc, ir and data by columns"},
        {"unlabelled", "nothing says whether its arrays go by rows or by columns"},
        {"complex", "\"data\" is complex"},
        {"rectangular", "rectangular, 3 x 4"},
        {"shapeless", "needs a \"shape\""},
        {"blocked", "\"bsr\", not csr or csc"},
        {"short", "\"indptr\" has 3 entries"},
        {"from_one", "runs from 1 to 5"},
        {"descending", "row 2 claims -1"},
        {"outside", "column 2 has the index 3"},
        {"nan", "row 3 and column 1 is NaN"},
        {"row", "layouts.h5: \"row\" is not a group"},
        {"no/such", "\"no/such\" is not a group"},
    };
    keel_rows rows;
    for (int at = 0; at < KEEL_LENGTH(cases); at++)
        assert_fails(*state, keel_read_matrix(*state, SAMPLE("layouts.h5"), cases[at][0], &rows),
                     KEEL_BAD_INPUT, cases[at][1]);
}

static void truncated_files_are_refused(void **state)
{
    size_t count = 0;
    char *bytes = contents_of(SAMPLE("system.h5"), &count);
    for (size_t kept = 3; kept < count; kept += 97)
        assert_false(survives_reading(*state, scratch_file(*state, "cut.h5", bytes, kept)));
    assert_bad_matrix_file(*state, scratch_file(*state, "cut.h5", bytes, count - 1), "truncated");
    free(bytes);
}

/* Runs first, while HDF5's own printing is still on. */
static void damaged_files_are_survived_in_silence(void **state)
{
    size_t count = 0;
    char *bytes = contents_of(SAMPLE("system.h5"), &count);
    FILE *log = tmpfile();
    const int saved = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    int refused = 0;
    for (uint64_t trial = 0; trial < 60; trial++) {
        char *byte = bytes + random_bits(1, trial) % count;
        *byte = (char)~*byte;
        const char *path = scratch_file(*state, "changed.h5", bytes, count);
        WITH_HDF5_LEAKING(refused += !survives_reading(*state, path));
        *byte = (char)~*byte;
    }
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_true(refused > 0);
    assert_int_equal(lseek(fileno(log), 0, SEEK_END), 0);
    fclose(log);
    free(bytes);
}

static void format_versions_are_checked(void **state)
{
    assert_vector_file(*state, SAMPLE("solution-v1.h5"), NULL, 3, vector);
    assert_bad_vector_file(*state, SAMPLE("future.h5"), 3, "format version 2");
}

static keel_status write_shares(keel_context *context, const char *path, int size, uint64_t seed,
                                const double *values)
{
    keel_partition partition;
    assert_ok(context,
              keel_partition_create(context, uneven_share(context, size, seed), &partition));
    const keel_status status = keel_write_vector(context, path, "/solution", &partition,
                                                 partition.count ? values + partition.first : NULL);
    keel_partition_destroy(&partition);
    return status;
}

enum { SIZE = 200000 };
static double values[SIZE];

static void solutions_come_back_on_another_partition(void **state)
{
    const char *path = scratch_path(*state, "x: 100% é.h5");
    for (uint64_t seed = 1; seed < 5; seed++) {
        const int size = seed % 3 ? 1001 : 1;
        for (int at = 0; at < size; at++)
            values[at] = random_real(seed, at);
        assert_ok(*state, write_shares(*state, path, size, seed, values));
        assert_vector_file(*state, path, NULL, size, values);
    }
}

static void outputs_are_checked_without_a_trace(void **state)
{
    const int files = count_scratch_files(*state);
    assert_ok(*state, keel_check_vector_output(*state, scratch_path(*state, "new.h5")));
    const char *path = scratch_path(*state, "absent/x.h5");
    assert_fails(*state, keel_check_vector_output(*state, path), KEEL_BAD_INPUT, "absent/x.h5");
    assert_fails(*state, write_shares(*state, path, 3, 0, vector), KEEL_BAD_INPUT, "absent/x.h5");
    assert_int_equal(count_scratch_files(*state), files);
}

static void a_full_disk_leaves_the_old_file(void **state)
{
    assert_ok(*state, write_shares(*state, scratch_path(*state, "x.h5"), 3, 0, vector));
    const int files = count_scratch_files(*state);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof values / 2, before.rlim_max});
    const keel_status status = write_shares(*state, scratch_path(*state, "x.h5"), SIZE, 0, values);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(*state, status, KEEL_FAILED, "x.h5: writing failed");
    assert_int_equal(count_scratch_files(*state), files);
    assert_vector_file(*state, scratch_path(*state, "x.h5"), NULL, 3, vector);
}

TEST_MAIN(cmocka_unit_test(damaged_files_are_survived_in_silence),
          cmocka_unit_test(the_only_matrix_and_vector_are_found),
          cmocka_unit_test(no_layout_is_transposed), cmocka_unit_test(faults_are_named),
          cmocka_unit_test(truncated_files_are_refused),
          cmocka_unit_test(format_versions_are_checked),
          cmocka_unit_test(solutions_come_back_on_another_partition),
          cmocka_unit_test(outputs_are_checked_without_a_trace),
          cmocka_unit_test(a_full_disk_leaves_the_old_file))
#else
static void the_missing_library_is_named(void **state)
{
    assert_bad_matrix_file(*state, SAMPLE("system.h5"), "KEELSON_HDF5=OFF");
    assert_fails(*state, keel_check_vector_output(*state, "x.h5"), KEEL_BAD_INPUT, "HDF5=OFF");
}

TEST_MAIN(cmocka_unit_test(the_missing_library_is_named))
#endif
