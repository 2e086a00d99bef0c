/* What the terms of a recurrence and the instructions of a plan can do. */
#ifndef KEEL_LANGUAGE_OPERATIONS_H
#define KEEL_LANGUAGE_OPERATIONS_H

#include <math.h>

/* a, b and c are the operands, in order. */
typedef enum {
    /* Scalar arithmetic. False is 0, and true is 1. */
    KEEL_OP_MOVE,
    KEEL_OP_NEGATE,
    KEEL_OP_PLUS,
    KEEL_OP_MINUS,
    KEEL_OP_TIMES,
    KEEL_OP_OVER,
    KEEL_OP_POWER,
    KEEL_OP_SQRT,
    KEEL_OP_ABS,
    KEEL_OP_SIGN,
    KEEL_OP_MIN,
    KEEL_OP_MAX,
    KEEL_OP_HYPOT,
    KEEL_OP_LESS,
    KEEL_OP_AT_MOST,
    KEEL_OP_EQUAL,
    KEEL_OP_UNEQUAL,
    KEEL_OP_AND,
    KEEL_OP_OR,
    KEEL_OP_SELECT,

    /* Other scalars. */
    KEEL_OP_CONSTANT,
    KEEL_OP_SCALAR_INPUT,
    KEEL_OP_DOT,

    /* Vectors. */
    KEEL_OP_GIVEN, /* read-only: b, a pointwise M or the mask */
    KEEL_OP_VECTOR_INPUT,
    KEEL_OP_PRODUCT,      /* A a */
    KEEL_OP_PRECONDITION, /* M a */
    KEEL_OP_EITHER,       /* a where M is pointwise, and else b */
    /* Those from here on are pointwise: a row needs only the same row of the operands. */
    KEEL_OP_ZERO,
    KEEL_OP_COPY,
    KEEL_OP_SCALE,    /* c a */
    KEEL_OP_COMBINE,  /* a + c b */
    KEEL_OP_MULTIPLY, /* a b, entry by entry */

    /* Effects. An event tests a; if it ends the solve, b is the solution. */
    KEEL_OP_CHECK,
    KEEL_OP_FAIL,
    KEEL_OP_SUSPECT,
    KEEL_OP_OUTPUT, /* a outlives the graph */
} keel_op;

static inline double keel_calculate(keel_op op, double a, double b, double c)
{
    /* clang-format off */
    switch (op) {
    case KEEL_OP_NEGATE:  return -a;
    case KEEL_OP_PLUS:    return a + b;
    case KEEL_OP_MINUS:   return a - b;
    case KEEL_OP_TIMES:   return a * b;
    case KEEL_OP_OVER:    return a / b;
    case KEEL_OP_POWER:   return pow(a, b);
    case KEEL_OP_SQRT:    return sqrt(a);
    case KEEL_OP_ABS:     return fabs(a);
    case KEEL_OP_SIGN:    return (a > 0) - (a < 0);
    case KEEL_OP_MIN:     return fmin(a, b);
    case KEEL_OP_MAX:     return fmax(a, b);
    case KEEL_OP_HYPOT:   return hypot(a, b);
    case KEEL_OP_LESS:    return a < b;
    case KEEL_OP_AT_MOST: return a <= b;
    case KEEL_OP_EQUAL:   return a == b;
    case KEEL_OP_UNEQUAL: return a != b;
    case KEEL_OP_AND:     return a != 0 && b != 0;
    case KEEL_OP_OR:      return a != 0 || b != 0;
    case KEEL_OP_SELECT:  return a != 0 ? b : c;
    default:              return a;
    }
    /* clang-format on */
}

#endif
