/* PETSc binary files, good and bad, with both sizes of integer. */
#include "io/files.h"
#include "support/scratch.h"

#include <stdlib.h>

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

static void put_float_pairs(int count, double imaginary_scale)
{
    begin(4, 4);
    PUT(VECTOR, count);
    for (int at = 0; at < count; at++)
        put_values((double[]){random_real(2, at), imaginary_scale * random_real(3, at)}, 2);
}

static void single_precision_complex_is_told_by_its_bits(void **state)
{
    enum { COUNT = 100 };
    for (int scale = 0; scale < 2; scale++) {
        put_float_pairs(COUNT, scale);
        assert_bad_vector_file(*state, written(*state), COUNT, "complex in single precision");
    }
    for (int kind = 0; kind < 5; kind++) { /* real values with few bits, or with regular ones */
        double values[COUNT];
        for (int at = 0; at < COUNT; at++) {
            const double random = random_real(4, at), whole = floor(ldexp(random, 21));
            values[at] = (double[]){whole, ldexp(whole, -21), (float)random, at + 1.0 / 7,
                                    1.0 / 7 + at * 1e-15}[kind];
        }
        begin(4, 8);
        PUT(VECTOR, COUNT);
        put_values(values, COUNT);
        assert_vector_file(*state, written(*state), NULL, COUNT, values);
    }
}

enum { ORDER = 6 };

static double symmetric_entry(int row, int column)
{
    return 1 + row * column + row + column;
}

/* The symmetric matrix as MatView saves it from SBAIJ. */
static void put_upper_half(int block)
{
    begin(4, 8);
    PUT(MATRIX, ORDER, ORDER, ORDER * (ORDER + block) / 2);
    for (int row = 0; row < ORDER; row++)
        PUT(ORDER - row / block * block);
    for (int values = 0; values < 2; values++)
        for (int row = 0; row < ORDER; row++)
            for (int column = row / block * block; column < ORDER; column++)
                if (values)
                    put_values((double[]){symmetric_entry(row, column)}, 1);
                else
                    PUT(column);
}

static void assert_read_as(keel_context *context, keel_stored stored, int block)
{
    keel_rows rows;
    assert_ok(context, keel_read_stored_matrix(context, written(context), NULL, stored, &rows));
    double *dense = gather_dense(context, &rows);
    for (int row = 0; row < ORDER; row++)
        for (int column = 0; column < ORDER; column++)
            assert_near(dense[row * ORDER + column],
                        column / block >= row / block ? symmetric_entry(row, column) : 0, 0);
    free(dense);
    keel_rows_destroy(&rows);
}

static void an_upper_half_is_never_guessed(void **state)
{
    for (int block = 1; block <= 3; block++) {
        put_upper_half(block);
        assert_bad_matrix_file(*state, written(*state), "matrix.stored=upper");
        assert_read_as(*state, KEEL_STORED_UPPER, ORDER);
        assert_read_as(*state, KEEL_STORED_WHOLE, block);
    }
    put_upper_half(ORDER); /* one block, which leaves nothing out */
    assert_read_as(*state, KEEL_STORED_AUTO, ORDER);
    begin(4, 8);
    put_matrix();
    keel_rows rows;
    assert_fails(*state,
                 keel_read_stored_matrix(*state, written(*state), NULL, KEEL_STORED_UPPER, &rows),
                 KEEL_BAD_INPUT, "entries below its diagonal");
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
          cmocka_unit_test(other_scalars_are_told_apart),
          cmocka_unit_test(single_precision_complex_is_told_by_its_bits),
          cmocka_unit_test(an_upper_half_is_never_guessed), cmocka_unit_test(faults_are_named),
          cmocka_unit_test(damaged_files_are_survived))
