/* Typed arithmetic on the parser's values. Numbers that are known are folded, and a vector's
 * factor waits, so that u + c*v becomes one term. */
#include "language/parser.h"

const char *keel_type_phrase(const keel_parser *parser, keel_type type)
{
    if (type == KEEL_SCALAR)
        return "a scalar";
    if (parser->column_type == KEEL_ROW_VECTOR)
        return "a vector";
    return type == KEEL_ROW_VECTOR ? "a row-space vector" : "a column-space vector";
}

int keel_parser_add(keel_parser *parser, keel_term term)
{
    keel_flow *graph = parser->graph;
    if (graph->count == KEEL_TERM_LIMIT)
        keel_parser_fail(parser, "a section has at most %d operations, with its loops unrolled",
                         KEEL_TERM_LIMIT);
    term.overlapped = parser->overlapping;
    keel_parser_check_memory(parser, KEEL_APPEND(*graph, term));
    return graph->count - 1;
}

keel_value keel_value_number(double number)
{
    return (keel_value){KEEL_SCALAR, KEEL_NO_TERM, KEEL_NO_TERM, number};
}

keel_value keel_value_of(keel_type type, int term)
{
    return (keel_value){type, term, KEEL_NO_TERM, 0};
}

static bool is_number(keel_value value, double number)
{
    return value.term == KEEL_NO_TERM && value.number == number;
}

int keel_value_term(keel_parser *parser, keel_value value)
{
    if (value.factor != KEEL_NO_TERM)
        return keel_parser_add(parser,
                               keel_term_of(KEEL_OP_SCALE, value.term, KEEL_NO_TERM, value.factor));
    if (value.term != KEEL_NO_TERM)
        return value.term;
    keel_term constant = keel_leaf(KEEL_OP_CONSTANT, 0);
    constant.number = value.number;
    return keel_parser_add(parser, constant);
}

keel_value keel_value_calculate(keel_parser *parser, keel_op op, const keel_value *operands,
                                int count)
{
    double numbers[KEEL_OPERANDS] = {0};
    bool known = true;
    for (int k = 0; k < count; k++) {
        if (operands[k].type != KEEL_SCALAR)
            keel_parser_fail(parser, "this needs scalars: vectors can only be added and scaled");
        known = known && operands[k].term == KEEL_NO_TERM;
        numbers[k] = operands[k].number;
    }
    if (known) {
        const double number = keel_calculate(op, numbers[0], numbers[1], numbers[2]);
        if (!isfinite(number))
            keel_parser_fail(parser, "this constant is not a finite number");
        return keel_value_number(number);
    }
    keel_term term = keel_leaf(op, 0);
    for (int k = 0; k < count; k++)
        term.in[k] = keel_value_term(parser, operands[k]);
    return keel_value_of(KEEL_SCALAR, keel_parser_add(parser, term));
}

static keel_value calculate_pair(keel_parser *parser, keel_op op, keel_value left, keel_value right)
{
    return keel_value_calculate(parser, op, (keel_value[]){left, right}, 2);
}

static keel_value factor_of(keel_value vector)
{
    return vector.factor == KEEL_NO_TERM ? keel_value_number(1)
                                         : keel_value_of(KEEL_SCALAR, vector.factor);
}

static keel_value with_factor(keel_parser *parser, keel_value vector, keel_value factor)
{
    if (is_number(factor, 0))
        return keel_value_of(vector.type, keel_parser_add(parser, keel_leaf(KEEL_OP_ZERO, 0)));
    vector.factor = is_number(factor, 1) ? KEEL_NO_TERM : keel_value_term(parser, factor);
    return vector;
}

keel_value keel_value_negate(keel_parser *parser, keel_value value)
{
    if (value.type == KEEL_SCALAR)
        return keel_value_calculate(parser, KEEL_OP_NEGATE, &value, 1);
    return with_factor(parser, value, keel_value_negate(parser, factor_of(value)));
}

/* Multiplies or divides. */
static keel_value scale(keel_parser *parser, keel_op op, keel_value vector, keel_value by)
{
    if (by.type != KEEL_SCALAR)
        keel_parser_fail(parser, "a recurrence is linear in its vectors, so they cannot be "
                                 "multiplied or divided by one another; dot(u, v) is a scalar");
    if (op == KEEL_OP_TIMES && vector.factor == KEEL_NO_TERM)
        return with_factor(parser, vector, by);
    return with_factor(parser, vector, calculate_pair(parser, op, factor_of(vector), by));
}

static keel_value combine(keel_parser *parser, keel_value left, keel_value right)
{
    if (right.factor == KEEL_NO_TERM && left.factor != KEEL_NO_TERM)
        return combine(parser, right, left);
    const int first = keel_value_term(parser, left);
    const int factor = keel_value_term(parser, factor_of(right));
    return keel_value_of(left.type, keel_parser_add(parser, keel_term_of(KEEL_OP_COMBINE, first,
                                                                         right.term, factor)));
}

/* A dot product, or a choice between two vectors. */
static keel_value pair_vectors(keel_parser *parser, keel_op op, keel_value left, keel_value right)
{
    if (left.type == KEEL_SCALAR)
        keel_parser_fail(parser, "this function takes vectors, not scalars");
    if (op == KEEL_OP_DOT && parser->overlapping)
        keel_parser_fail(parser,
                         "the sums go before 'overlap', and the work that hides them in it");
    const int first = keel_value_term(parser, left);
    const bool same = left.term == right.term && left.factor == right.factor;
    const int second = same ? first : keel_value_term(parser, right);
    return keel_value_of(op == KEEL_OP_DOT ? KEEL_SCALAR : left.type,
                         keel_parser_add(parser, keel_term_of(op, first, second, KEEL_NO_TERM)));
}

keel_value keel_value_binary(keel_parser *parser, keel_op op, keel_value left, keel_value right)
{
    const bool adds = op == KEEL_OP_PLUS || op == KEEL_OP_MINUS;
    const bool pairs = op == KEEL_OP_DOT || op == KEEL_OP_EITHER;
    if ((adds || pairs) && left.type != right.type)
        keel_parser_fail(parser, "%s does not go with %s", keel_type_phrase(parser, left.type),
                         keel_type_phrase(parser, right.type));
    if (pairs)
        return pair_vectors(parser, op, left, right);
    if (adds && left.type != KEEL_SCALAR)
        return combine(parser, left, op == KEEL_OP_PLUS ? right : keel_value_negate(parser, right));
    if ((op == KEEL_OP_TIMES || op == KEEL_OP_OVER) && left.type != KEEL_SCALAR)
        return scale(parser, op, left, right);
    if (op == KEEL_OP_TIMES && right.type != KEEL_SCALAR)
        return scale(parser, op, right, left);
    if (op == KEEL_OP_POWER && is_number(right, 2))
        return calculate_pair(parser, KEEL_OP_TIMES, left, left);
    return calculate_pair(parser, op, left, right);
}

/* A maps columns to rows, and A' maps back. M and M' stay in the space of x. */
keel_value keel_value_apply(keel_parser *parser, keel_op op, bool transposed, keel_value vector)
{
    const bool is_product = op == KEEL_OP_PRODUCT;
    const keel_type from = is_product && transposed ? KEEL_ROW_VECTOR : parser->column_type;
    const keel_type to = is_product && !transposed ? KEEL_ROW_VECTOR : parser->column_type;
    if (vector.type != from)
        keel_parser_fail(parser, "%s%s multiplies %s, not %s", is_product ? "A" : "M",
                         transposed ? "'" : "", keel_type_phrase(parser, from),
                         keel_type_phrase(parser, vector.type));
    keel_term term = keel_term_of(op, keel_value_term(parser, vector), KEEL_NO_TERM, KEEL_NO_TERM);
    term.transposed = transposed;
    parser->has_product = parser->has_product || is_product;
    return keel_value_of(to, keel_parser_add(parser, term));
}
