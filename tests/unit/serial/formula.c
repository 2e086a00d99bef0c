/* Formulas, and the ways in which muparser alone would give a wrong number quietly. */
#include "formula/formula.h"
#include "support/harness.h"

#include <string.h>

static keel_status evaluate(keel_context *context, const char *text, double floor, double values[3])
{
    static const double x[] = {0.25, 0.5, 1};
    keel_formula *formula = NULL;
    KEEL_TRY(keel_formula_create(context, text, KEEL_IN_SPACE_AND_TIME, &formula));
    const keel_status status =
        keel_formula_evaluate(formula, &(keel_line_of_points){x, 3, 2, 3, 4}, floor, values);
    keel_formula_destroy(formula);
    return status;
}

static void values_are_exact(void **state)
{
    const struct {
        const char *text;
        double values[3];
    } cases[] = {
        {"x + 10*y + 100*z + 1000*t", {4320.25, 4320.5, 4321}},
        {"pi", {M_PI, M_PI, M_PI}},
        {"_pi * x", {M_PI / 4, M_PI / 2, M_PI}},
        {"log(e) + y", {3, 3, 3}},
        {"-x^2", {-0.0625, -0.25, -1}},
        {"2^3^2", {512, 512, 512}},
        {"x <= 0.5 && x != 0.25 ? 1e3 : x == 1", {0, 1000, 1}},
        {"max(x, 0.5) + floor(2*x) + pow(y, 3)", {8.5, 9.5, 11}},
        {"asinh(1e-20 * x)", {0.25e-20, 0.5e-20, 1e-20}},
        {" 1 +\n\tx\r\n", {1.25, 1.5, 2}},
    };
    for (int at = 0; at < KEEL_LENGTH(cases); at++) {
        double values[3] = {0};
        assert_ok(*state, evaluate(*state, cases[at].text, -INFINITY, values));
        for (int point = 0; point < 3; point++)
            assert_near(values[point], cases[at].values[point], 0);
    }
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"1,5", "decimals take a point"},
        {"x=3", "cannot assign"},
        {"x===3", "cannot assign"},
        {"x**2", "x^2"},
        {"sin(x", "parenthesis"},
        {"1 + w", "\"w"},
        {"t", "in x, y and z"},
        {"", "mistake"},
        {"2x", "mistake"},
        {"\"x\"", "mistake"},
        {"1e999", "mistake"},
    };
    for (int at = 0; at < KEEL_LENGTH(cases); at++)
        assert_fails(*state, keel_formula_check(*state, cases[at][0], KEEL_IN_SPACE),
                     KEEL_BAD_INPUT, cases[at][1]);
}

static void bad_values_are_named_with_their_point(void **state)
{
    double values[3];
    assert_fails(*state, evaluate(*state, "1/(x - 0.5)", -INFINITY, values), KEEL_BAD_INPUT,
                 "x = 0.5, y = 2, z = 3, t = 4 is inf, but must be finite");
    assert_fails(*state, evaluate(*state, "sqrt(-y)", -INFINITY, values), KEEL_BAD_INPUT, "is nan");
    assert_fails(*state, evaluate(*state, "max(1, sqrt(-y))", -INFINITY, values), KEEL_BAD_INPUT,
                 "is nan");
    assert_fails(*state, evaluate(*state, "1 - x", 0, values), KEEL_BAD_INPUT,
                 "x = 1, y = 2, z = 3, t = 4 is 0, but must be above 0");
}

static void long_formulas_are_safe(void **state)
{
    static char text[KEEL_FORMULA_LIMIT + 2];
    memset(text, '$', KEEL_FORMULA_LIMIT);
    assert_fails(*state, keel_formula_check(*state, text, KEEL_IN_SPACE), KEEL_BAD_INPUT,
                 "mistake");
    memset(text, '(', KEEL_FORMULA_LIMIT / 2);
    memset(text + KEEL_FORMULA_LIMIT / 2, ')', KEEL_FORMULA_LIMIT / 2);
    text[0] = ' ', text[KEEL_FORMULA_LIMIT / 2] = 'x';
    assert_ok(*state, keel_formula_check(*state, text, KEEL_IN_SPACE));
    text[KEEL_FORMULA_LIMIT] = ' ';
    assert_fails(*state, keel_formula_check(*state, text, KEEL_IN_SPACE), KEEL_BAD_INPUT, "longer");
}

TEST_MAIN(cmocka_unit_test(values_are_exact), cmocka_unit_test(mistakes_are_named),
          cmocka_unit_test(bad_values_are_named_with_their_point),
          cmocka_unit_test(long_formulas_are_safe))
