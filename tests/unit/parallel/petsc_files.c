/* PETSc binary files, good and bad, with both sizes of integer. */
#include "support/scratch.h"

enum { VECTOR = 1211214, MATRIX = 1211216, INDEX_SET = 1211218 };

typedef struct {
    int integer_bytes, value_bytes;
    size_t count;
    unsigned char bytes[1 << 20];
} image;

static image file;

static void put(uint64_t word, int bytes)
{
    while (bytes-- > 0)
        file.bytes[file.count++] = (unsigned char)(word >> 8 * bytes);
}

static void put_integers(const keel_gindex *integers, int count)
{
    for (int at = 0; at < count; at++)
        put((uint64_t)integers[at], file.integer_bytes);
}

#define PUT(...)                                                                                   \
    put_integers((keel_gindex[]){__VA_ARGS__}, KEEL_LENGTH(((keel_gindex[]){__VA_ARGS__})))

static void put_values(const double *values, int count)
{
    for (int at = 0; at < count; at++) {
        const union {
            double real;
            uint64_t bits;
        } wide = {values[at]};
        const union {
            float real;
            uint32_t bits;
        } narrow = {(float)values[at]};
        put(file.value_bytes == 4 ? narrow.bits : wide.bits, (int)keel_min(file.value_bytes, 8));
        put(0, file.value_bytes - 8); /* the imaginary part */
    }
}

static void begin(int integer_bytes, int value_bytes)
{
    file.integer_bytes = integer_bytes;
    file.value_bytes = value_bytes;
    file.count = 0;
}

static const char *written(const keel_context *context)
{
    return scratch_file(context, "a.petsc", file.bytes, file.count);
}

static const double matrix[] = {1, 0, -2.5, 0, 0, 0, 4, 3, 0}, vector[] = {7, -8, 0.1};

/* With a row out of order, an empty row and a repeated entry. */
static void put_matrix(void)
{
    PUT(MATRIX, 3, 3, 5, 2, 0, 3, 2, 0, 0, 1, 1);
    put_values((double[]){-2.5, 1, 4, 1, 2}, 5);
}

static void put_vector(void)
{
    PUT(VECTOR, 3);
    put_values(vector, 3);
}

static void objects_are_found_among_others(void **state)
{
    for (int bytes = 4; bytes <= 8; bytes += 4) {
        begin(bytes, 8);
        put_matrix();
        assert_matrix_file(*state, written(*state), NULL, 3, matrix);
        assert_bad_vector_file(*state, written(*state), 3, "found no vector");
        PUT(INDEX_SET, 3, 2, 1, 0);
        put_vector();
        assert_matrix_file(*state, written(*state), NULL, 3, matrix);
        assert_vector_file(*state, written(*state), NULL, 3, vector);
        assert_bad_vector_file(*state, written(*state), 4, "the vector has 3 entries");

        begin(bytes, 8);
        put_vector();
        assert_bad_matrix_file(*state, written(*state), "found no matrix");
        PUT(MATRIX, 3, 3, -1);
        put_values(matrix, 9);
        assert_matrix_file(*state, written(*state), NULL, 3, matrix);
    }
}

static void long_objects_are_read_in_pieces(void **state)
{
    enum { SIZE = 250 };
    static double values[SIZE * SIZE];
    for (int at = 0; at < SIZE * SIZE; at++)
        values[at] = random_real(1, at);
    begin(4, 8);
    PUT(MATRIX, SIZE, SIZE, -1);
    put_values(values, SIZE * SIZE);
    PUT(VECTOR, SIZE * SIZE);
    put_values(values, SIZE * SIZE);
    assert_matrix_file(*state, written(*state), NULL, SIZE, values);
    assert_vector_file(*state, written(*state), NULL, SIZE * SIZE, values);
}

static void other_scalars_are_told_apart(void **state)
{
    for (int kind = 0; kind < 4; kind++) {
        const char *name = kind % 2 ? "is complex" : "is in single precision";
        begin(kind / 2 ? 8 : 4, kind % 2 ? 16 : 4);
        put_vector();
        assert_bad_vector_file(*state, written(*state), 3, name);
        file.count = 0;
        put_matrix();
        assert_bad_matrix_file(*state, written(*state), name);
        put_vector();
        assert_bad_matrix_file(*state, written(*state), name);
    }
}

static void faults_are_named(void **state)
{
    static const struct {
        keel_gindex integers[8];
        double last_value;
        const char *message;
    } cases[] = {
        {{MATRIX, 2, 3, 2, 1, 1, 0, 2}, 1, "rectangular, 2 x 3"},
        {{MATRIX, 2, 2, 2, 1, 1, 0, 2}, 1, "row 2 has the index 2, which is out of the range"},
        {{MATRIX, 2, 2, 2, 1, 1, -1, 5}, 1, "row 1 has the index -1"},
        {{MATRIX, 2, 2, 2, 1, 1, 0, 1}, NAN, "row 2 and column 2 is NaN"},
        {{MATRIX, 2, 2, 2, 1, 2, 0, 1}, 1, "add up to more than the matrix's 2 entries"},
        {{MATRIX, 2, 2, 2, 1, 0, 0, 1}, 1, "add up to fewer"},
        {{MATRIX, 2, 2, 2, -1, 3, 0, 1}, 1, "row 1 claims -1"},
        {{MATRIX, -2, 2, 2, 1, 1, 0, 1}, 1, "negative size"},
        {{MATRIX, 2, 2, INT32_MAX, 1, 1, 0, 1}, 1, "truncated"},
        {{MATRIX, INT32_MAX, INT32_MAX, 2, 1, 1, 0, 1}, 1, "truncated"},
    };
    for (int at = 0; at < 2 * KEEL_LENGTH(cases); at++) {
        begin(at % 2 ? 8 : 4, 8);
        put_integers(cases[at / 2].integers, 8);
        put_values((double[]){1, cases[at / 2].last_value}, 2);
        assert_bad_matrix_file(*state, written(*state), cases[at / 2].message);
    }
    assert_bad_matrix_file(*state, scratch_file(*state, "a.gz", file.bytes, file.count),
                           "a gzipped PETSc file");
}

static void damaged_files_are_survived(void **state)
{
    for (int bytes = 4; bytes <= 8; bytes += 4) {
        begin(bytes, 8);
        put_matrix();
        const size_t count = file.count;
        for (file.count = 0; file.count < count; file.count++)
            assert_false(survives_reading(*state, written(*state)));
        for (size_t at = 0; at < count; at++) {
            const unsigned char saved = file.bytes[at];
            file.bytes[at] ^= (unsigned char)(1 << random_bits(bytes, at) % 8);
            survives_reading(*state, written(*state));
            file.bytes[at] = saved;
        }
    }
}

TEST_MAIN(cmocka_unit_test(objects_are_found_among_others),
          cmocka_unit_test(long_objects_are_read_in_pieces),
          cmocka_unit_test(other_scalars_are_told_apart), cmocka_unit_test(faults_are_named),
          cmocka_unit_test(damaged_files_are_survived))
