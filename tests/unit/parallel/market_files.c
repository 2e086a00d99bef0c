/* Matrix Market files, good and bad. Each is read plain and gzipped. */
#include "io/files.h"
#include "io/lines.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BANNER "%%MatrixMarket matrix "
#define GENERAL BANNER "coordinate real general\n"
#define SYMMETRIC BANNER "coordinate real symmetric\n"

static const char *const names[] = {"a.mtx", "a.mtx.gz"};

static const char *text_file(const keel_context *context, int form, const char *text)
{
    return scratch_file(context, names[form], text, strlen(text));
}

static void assert_text_refused(keel_context *context, const char *text, const char *message)
{
    for (int form = 0; form < 2; form++)
        assert_bad_matrix_file(context, text_file(context, form, text), message);
}

static void every_kind_and_spelling_loads(void **state)
{
    static const double general[] = {1, 0, -2.5, 0, 3, 0, 4, 0, 0};
    static const double symmetric[] = {1, 2, 3, 2, 0, 5, 3, 5, 6};
    static const double skew[] = {0, -1, -2, 1, 0, -3, 2, 3, 0};
    static const double pattern[] = {1, 1, 0, 1, 0, 0, 0, 0, 1}, zero[9] = {0};
    static const struct {
        const double *expected;
        const char *text;
    } cases[] = {
        {general, GENERAL "3 3 4\n1 1 1\n1 3 -2.5\n2 2 3\n3 1 4\n"},
        {general, GENERAL "3 3 6\n3 1 4\n1 3 -2\n2 2 5\n1 1 1\n2 2 -2\n1 3 -.5"},
        {general, "\xEF\xBB\xBF%%MATRIXMARKET Matrix COORDINATE Real GENERAL \r\n%\r\n\r\n3 3 4\r\n"
                  "1 1 1.0D+00\r\n1 3 -0.25d1\r\n\r\n2 2 +3.\r\n3 1 4E0\r\n\r\n"},
        {general, "\n %MatrixMarket\tmatrix  coordinate double general\n% a\n\n %b\n 3\t3  4 % c\n"
                  "\t1\t1\t1\n% d\n  1   3   -2.5  \n2 2 3 % e\n3.0 1.000e+00 4%f\n%g"},
        {general, BANNER "array real general\n3 3\n1\n0\n4\n0\n3\n0\n-2.5\n\n0\n0\n"},
        {symmetric, SYMMETRIC "3 3 5\n1 1 1\n2 1 2\n3 1 3\n3 2 5\n3 3 6\n"},
        {symmetric, SYMMETRIC "3 3 6\n1 1 1\n1 2 2\n1 3 3\n2 3 4\n3 3 6\n2 3 1\n"},
        {symmetric, SYMMETRIC "3 3 5\n1 1 1\n1 2 2\n3 1 3\n2 3 5\n3 3 6\n"},
        {symmetric, BANNER "array integer symmetric\n3 3\n1\n2\n3\n0\n5\n6\n"},
        {symmetric, BANNER "array real hermitian\n3 3\n1\n2\n3\n0\n5\n6\n"},
        {skew, BANNER "coordinate integer skew-symmetric\n3 3 4\n2 1 1\n3 1 2\n3 2 3\n2 2 0\n"},
        {skew, BANNER "coordinate real skew-symmetric\n3 3 3\n1 2 -1\n1 3 -2\n2 3 -3\n"},
        {skew, BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n"},
        {pattern, BANNER "coordinate pattern symmetric\n3 3 3\n1 1\n2 1 \n3 3"},
        {zero, GENERAL "3 3 0"},
    };
    for (int at = 0; at < KEEL_LENGTH(cases); at++)
        for (int form = 0; form < 2; form++)
            assert_matrix_file(*state, text_file(*state, form, cases[at].text), NULL, 3,
                               cases[at].expected);
}

static void vectors_load(void **state)
{
    static const char *const texts[] = {
        BANNER "array real general\n4 1\n1.5\n0\n-3\n0\n",
        BANNER "array real general\n1 4\n1.5\n0\n-3\n0\n",
        GENERAL "4 1 3\n3 1 -1\n1 1 1.5\n3 1 -2\n",
        GENERAL "1 4 2\n1 3 -3\n1 1 1.5\n",
    };
    for (int at = 0; at < 2 * KEEL_LENGTH(texts); at++)
        assert_vector_file(*state, text_file(*state, at % 2, texts[at / 2]), NULL, 4,
                           (double[]){1.5, 0, -3, 0});
    assert_bad_vector_file(*state, text_file(*state, 0, texts[0]), 5,
                           "a.mtx:2: the vector has 4 entries, but the matrix has 5 rows");
    assert_bad_vector_file(*state, text_file(*state, 0, GENERAL "2 2 0\n"), 4, "a 2 x 2 matrix");
    assert_bad_vector_file(*state, text_file(*state, 0, GENERAL "2 1 2\n2 1 1e308\n2 1 1e308\n"), 2,
                           "entry 2 of the vector is infinite");
}

static void bad_headers_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"2 2 1\n1 1 1\n", ":1: the file is not PETSc binary or HDF5"},
        {"\n\n", ":2: the file is not PETSc binary or HDF5"},
        {"BZh91AY&SY", "bzip2"},
        {"\xFF\xFE%", "UTF-16"},
        {BANNER "coordinate real\n2 2 0\n", ":1: the banner must be"},
        {BANNER "coordinate real symetric\n", ":1: the banner has \"symetric\""},
        {BANNER "coordinate complex general\n", ":1: the file is complex"},
        {BANNER "array pattern general\n", ":1: a pattern cannot be an array"},
        {BANNER "coordinate real general\r2 2 1\r1 1 1\r", ":1: the lines end in CR alone"},
        {GENERAL "% a comment\n", ":2: the file is truncated"},
        {GENERAL "%\n2 2\n1\n", ":3: the banner says coordinate"},
        {BANNER "array real general\n2 2 4\n", ":2: the banner says array"},
        {GENERAL "2 -2 1\n", ":2: the size -2 is negative"},
        {GENERAL "0 0 0\n", ":2: the matrix is empty"},
        {GENERAL "2 3 1\n1 1 1\n", ":2: the matrix is rectangular, 2 x 3"},
        {SYMMETRIC "2 3 1\n1 1 1\n", ":2: a rectangular matrix"},
        {GENERAL "9 9 99999999999999999999999\n1 1 1\n", ":2: the file is truncated"},
        {BANNER "array real general\n4294967296 4294967296\n1\n", ":2: the file is truncated"},
        {GENERAL "9000000000000 9000000000000 1\n1 1 1\n", "cannot fit in memory"},
        {GENERAL "1e30 1e30 1\n1 1 1\n", "cannot fit in memory"},
    };
    for (int at = 0; at < KEEL_LENGTH(cases); at++)
        assert_text_refused(*state, cases[at][0], cases[at][1]);
    assert_bad_matrix_file(*state, text_file(*state, 0, ""), "the file is empty");
    assert_bad_matrix_file(*state, scratch_path(*state, "absent"), "cannot be read");
    assert_bad_matrix_file(*state, scratch_path(*state, "."), "a folder");
}

static void bad_entries_are_named(void **state)
{
    static const char *const cases[][2] = {
        {GENERAL "2 2 3\n1 1 1\n\n2 2 1\n", ":5: the file is truncated: it ends after 2 of the 3"},
        {GENERAL "2 2 2\n1 1 1\n2 2", ":4: by the banner a line has a row, a column and a value"},
        {GENERAL "2 2 2\n1 1 1\n2 2 1\n%\n1 2 1\n2 1 x\n", ":6: the file has more entries"},
        {GENERAL "2 2 3\n1 1 1\n3 2 1\n9 9 1\n", ":4: the row index 3 is out of the range 1 to 2"},
        {GENERAL "2 2 1\n1 0 1\n", ":3: the column index 0 is out of the range 1 to 2: Matrix"},
        {GENERAL "2 2 1\n-1 1 1\n", ":3: the row index -1 is out"},
        {GENERAL "2 2 1\n18446744073709551617 1 1\n", ":3: the row index 18446744073709551617 is"},
        {GENERAL "2 2 1\n1 1.5 1\n", ":3: the column index 1.5 is not a whole number"},
        {GENERAL "2 2 1\n1 1.5\n", ":3: by the banner"},
        {GENERAL "2 2 2\n1 1 1\n2 2 -NaN\n", ":4: the value \"-NaN\" is NaN"},
        {GENERAL "2 2 1\n2 2 Infinity\n", ":3: the value \"Infinity\" is infinite"},
        {GENERAL "2 2 1\n2 2 1e999\n", ":3: the value \"1e999\" is too large"},
        {GENERAL "2 2 1\n2 2 1,5\n", "decimals take a point"},
        {GENERAL "2 2 1\n2,2,1\n", "blanks separate numbers"},
        {GENERAL "2 2 1\n2 2 1.0e\n", ":3: the value \"1.0e\" is not a number"},
        {GENERAL "2 2 1\n2 2 \x1B[1m\n", ":3: the value \"?[1m\""},
        {GENERAL "2 2 1\n2 2 1 0\n", "has 4 numbers: the file is mislabelled"},
        {GENERAL "2 2 2\n2 1 1e308\n2 1 1e308\n", "row 2 and column 1 is infinite"},
        {BANNER "coordinate pattern general\n2 2 1\n1 1 5\n", ":3: by the banner"},
        {BANNER "coordinate integer general\n2 2 1\n1 1 0.5\n", ":3: the banner says integer"},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 5\n", ":3: the banner says skew"},
        {BANNER "array real general\n2 2\n1 2\n3 4\n", ":3: by the banner a line has one value"},
        {BANNER "array real symmetric\n2 2\n1\n2\n2\n4\n", ":6: the file has more entries"},
        {SYMMETRIC "2 2 4\n1 1 2\n2 1 1\n2 2 2\n1 2 1\n",
         ":6: the banner says symmetric, but this line and line 4 show that both triangles"},
    };
    for (int at = 0; at < KEEL_LENGTH(cases); at++)
        assert_text_refused(*state, cases[at][0], cases[at][1]);
}

enum { SIZE = 300, COMMENTS = 9000, FIRST_LINE = COMMENTS + 3 };

/* A dense matrix whose header and entries each take several pieces. */
static char *long_text(bool array, int promised, double *dense)
{
    char *text = malloc((size_t)SIZE * SIZE * 40 + (size_t)COMMENTS * 80), *end = text;
    end += sprintf(end, "%s", array ? BANNER "array real general\n" : GENERAL);
    for (int line = 0; line < COMMENTS; line++)
        end += sprintf(end, "%%%70d\n", line);
    end += sprintf(end, "%d %d %.0d\n", SIZE, SIZE, array ? 0 : promised);
    for (int at = 0; at < SIZE * SIZE; at++) {
        const int row = at % SIZE, column = at / SIZE;
        if (!array)
            end += sprintf(end, "%d %d ", row + 1, column + 1);
        end += sprintf(end, "%.17g\n", dense[row * SIZE + column] = random_real(1, at));
    }
    return text;
}

static char *find_line(char *text, int line)
{
    while (--line > 0)
        text = strchr(text, '\n') + 1;
    return text;
}

static void long_files_keep_their_values_and_line_numbers(void **state)
{
    static double dense[SIZE * SIZE];
    for (int array = 0; array < 2; array++) {
        char *text = long_text(array, SIZE * SIZE, dense);
        for (int form = 0; form < 2; form++)
            assert_matrix_file(*state, text_file(*state, form, text), NULL, SIZE, dense);
        *find_line(text, 88000) = *find_line(text, 54321) = 'x';
        assert_text_refused(*state, text, ":54321: the ");
        memset(find_line(text, 30000), '%', KEEL_LINE_LIMIT + 9);
        assert_text_refused(*state, text, ":30000: the line is longer");
        free(text);
    }
    char *text = long_text(false, 70000 - FIRST_LINE, dense);
    assert_text_refused(*state, text, ":70000: the file has more entries");
    free(text);
}

static void damaged_files_are_survived(void **state)
{
    keel_context *context = *state;
    static const char text[] = SYMMETRIC "% c\n4 4 5\n1 1 2.5e-1\n2 1 -1\n3 3 7\n4 2 1D2\n4 4 9\n";
    static const char likely[] = "0123456789 \n\r%.-+eD";
    for (int form = 0; form < 2; form++) {
        size_t count = 0;
        char *bytes = contents_of(text_file(context, form, text), &count);
        for (size_t kept = 0; kept < count - 1; kept++)
            assert_false(survives_reading(context, scratch_file(context, "cut", bytes, kept)));
        for (uint64_t trial = 0; trial < 150; trial++) {
            const uint64_t bits = random_bits(form, trial);
            const char saved = bytes[bits % count];
            bytes[bits % count] =
                (char)(trial % 3 ? likely[(bits >> 32) % sizeof likely] : (int)(bits >> 56));
            survives_reading(context, scratch_file(context, "changed", bytes, count));
            bytes[bits % count] = saved;
        }
        free(bytes);
    }
}

TEST_MAIN(cmocka_unit_test(every_kind_and_spelling_loads), cmocka_unit_test(vectors_load),
          cmocka_unit_test(bad_headers_are_named), cmocka_unit_test(bad_entries_are_named),
          cmocka_unit_test(long_files_keep_their_values_and_line_numbers),
          cmocka_unit_test(damaged_files_are_survived))
