/* Decimal text against the C library's strtod, bit for bit. */
#include "io/decimal.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { TEXT = 1200, TRIALS = 100000 };

static keel_powers_of_ten powers;

static const char *read_padded(const char *text, char *padded, double *value)
{
    if (!powers.significands[0])
        keel_compute_powers_of_ten(&powers);
    snprintf(padded, TEXT, "%s\n77777777", text);
    return keel_read_real(&powers, padded, value);
}

static void assert_reads_as(const char *text, const char *in_c)
{
    char padded[TEXT];
    double value = 0;
    const double expected = strtod(in_c, NULL);
    const char *end = read_padded(text, padded, &value);
    if (end != padded + strlen(text) || value != expected || !signbit(value) != !signbit(expected))
        fail_msg("\"%s\" read as %a, not %a", text, value, expected);
}

static void assert_like_strtod(const char *text)
{
    assert_reads_as(text, text);
}

static double any_double(uint64_t seed, uint64_t index)
{
    const uint64_t bits = random_bits(seed, index);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : 1;
}

static void known_hard_cases(void **state)
{
    (void)state;
    char cases[] = "0 -0 -0.0e5 .5 5. +1 0e999999999999999999999 1e23 8.5e22 9007199254740993 "
                   "9007199254740993.000000000000000000000001 9007199254740992.99999999999999 "
                   "9007199254740995 18446744073709551616 36893488147419103232e-3 "
                   "2.2250738585072011e-308 2.2250738585072014e-308 4.9e-324 1e-400 1e309 "
                   "2.4703282292062327e-324 2.4703282292062328e-324 1.7976931348623157e308 "
                   "1.7976931348623158e308 1.7976931348623159e308 1e-99999999999999999999 "
                   "0.000000000000000000000000000000 000000000000000000000000012.5 "
                   "9999999999999999999e-327 0.99999999999999999999999 0.00012345678901234567";
    for (char *text = strtok(cases, " "); text; text = strtok(NULL, " "))
        assert_like_strtod(text);
}

static void fortran_exponents(void **state)
{
    (void)state;
    assert_reads_as("1.0D+00", "1");
    assert_reads_as("-2.5d-3", "-2.5e-3");
    assert_reads_as("0.15+104", "0.15e104");
    assert_reads_as("0.15-104", "0.15e-104");
}

static void a_number_ends_where_it_stops_being_one(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int length;
    } cases[] = {{"", 0},
                 {"-", 0},
                 {".", 0},
                 {"e5", 0},
                 {"nan", 0},
                 {"inf", 0},
                 {"--1", 0},
                 {"1e", 1},
                 {"1e+", 1},
                 {"1,5", 1},
                 {"1.2.3", 3},
                 {"1-2", 1},
                 {"0x10", 1},
                 {"12:", 2},
                 {"12/", 2},
                 {"1\xB1", 1},
                 {"1\xFF"
                  "2",
                  1}};
    for (int at = 0; at < KEEL_LENGTH(cases); at++) {
        char padded[TEXT];
        double value = 0;
        const char *end = read_padded(cases[at].text, padded, &value);
        assert_ptr_equal(end, cases[at].length ? padded + cases[at].length : NULL);
    }
}

static void printed_doubles(void **state)
{
    (void)state;
    char text[TEXT];
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        snprintf(text, sizeof text, "%.*e", (int)(trial % 25), any_double(1, trial));
        assert_like_strtod(text);
        snprintf(text, sizeof text, "%.*f", (int)(trial % 27),
                 ldexp(random_real(2, trial), (int)(trial % 83) - 30));
        assert_like_strtod(text);
    }
}

static void random_digits(void **state)
{
    (void)state;
    char text[TEXT];
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        snprintf(text, sizeof text, "%" PRIu64 "e%d", random_bits(3, trial) >> trial % 64,
                 (int)(random_bits(4, trial) % 700) - 370);
        assert_like_strtod(text);
    }
}

/* Where long double is no wider than double, these are merely more printed doubles. */
static void points_near_halfway(void **state)
{
    (void)state;
    char text[TEXT];
    for (uint64_t trial = 0; trial < TRIALS / 2; trial++) {
        const double value = any_double(5, trial);
        const long double halfway = ((long double)value + nextafter(value, 0)) / 2;
        const int digits = trial % 50 ? 16 + (int)(trial % 7) : 900;
        snprintf(text, sizeof text, "%.*Le", digits, halfway);
        assert_like_strtod(text);
        strchr(text, 'e')[-1] = '1';
        assert_like_strtod(text);
    }
}

TEST_MAIN(cmocka_unit_test(known_hard_cases), cmocka_unit_test(fortran_exponents),
          cmocka_unit_test(a_number_ends_where_it_stops_being_one),
          cmocka_unit_test(printed_doubles), cmocka_unit_test(random_digits),
          cmocka_unit_test(points_near_halfway))
