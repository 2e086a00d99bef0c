/* Small dense solves. Gaussian elimination with partial pivoting is written out as scalar
 * arithmetic, so that a plan needs no instruction for it. */
#include "language/parser.h"

/* The last column is the right-hand side. */
typedef struct {
    int size;
    keel_value at[KEEL_DENSE_LIMIT][KEEL_DENSE_LIMIT + 1];
} tableau;

static keel_value read_entry(keel_parser *parser, keel_token word, const int *indices, int count)
{
    const keel_name name = keel_parser_name(parser, word, indices, count);
    const keel_value value = keel_parser_read(parser, &name);
    if (value.type != KEEL_SCALAR)
        keel_parser_fail(parser, "a dense solve needs scalars, but '%s' is a vector", name.text);
    return value;
}

/* value - left * right */
static keel_value less_product(keel_parser *parser, keel_value value, keel_value left,
                               keel_value right)
{
    return keel_value_binary(parser, KEEL_OP_MINUS, value,
                             keel_value_binary(parser, KEEL_OP_TIMES, left, right));
}

static void swap_if_larger(keel_parser *parser, tableau *system, int pivot, int row)
{
    keel_value *upper = system->at[pivot], *lower = system->at[row];
    const keel_value held = keel_value_calculate(parser, KEEL_OP_ABS, &upper[pivot], 1);
    const keel_value offered = keel_value_calculate(parser, KEEL_OP_ABS, &lower[pivot], 1);
    const keel_value swaps = keel_value_binary(parser, KEEL_OP_LESS, held, offered);
    for (int column = pivot; column <= system->size; column++) {
        const keel_value raised[] = {swaps, lower[column], upper[column]};
        const keel_value lowered[] = {swaps, upper[column], lower[column]};
        upper[column] = keel_value_calculate(parser, KEEL_OP_SELECT, raised, 3);
        lower[column] = keel_value_calculate(parser, KEEL_OP_SELECT, lowered, 3);
    }
}

static void eliminate(keel_parser *parser, tableau *system, int pivot)
{
    for (int row = pivot + 1; row < system->size; row++)
        swap_if_larger(parser, system, pivot, row);
    const keel_value *upper = system->at[pivot];
    for (int row = pivot + 1; row < system->size; row++) {
        keel_value *lower = system->at[row];
        const keel_value ratio =
            keel_value_binary(parser, KEEL_OP_OVER, lower[pivot], upper[pivot]);
        for (int column = pivot + 1; column <= system->size; column++)
            lower[column] = less_product(parser, lower[column], ratio, upper[column]);
    }
}

/* Leaves the solution in the last column. */
static void substitute(keel_parser *parser, tableau *system)
{
    const int size = system->size;
    for (int row = size - 1; row >= 0; row--) {
        keel_value *entries = system->at[row];
        for (int column = row + 1; column < size; column++)
            entries[size] =
                less_product(parser, entries[size], entries[column], system->at[column][size]);
        entries[size] = keel_value_binary(parser, KEEL_OP_OVER, entries[size], entries[row]);
    }
}

void keel_parser_solve(keel_parser *parser, const keel_dense_system *system)
{
    const int first = system->first, size = system->last - first + 1;
    if (size < 1 || size > KEEL_DENSE_LIMIT) {
        keel_parser_fail(parser, "a dense solve has 1 to %d unknowns", KEEL_DENSE_LIMIT);
        return;
    }
    tableau entries = {.size = size};
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++)
            entries.at[row][column] =
                read_entry(parser, system->matrix, (int[]){first + row, first + column}, 2);
        entries.at[row][size] = read_entry(parser, system->known, (int[]){first + row}, 1);
    }
    for (int pivot = 0; pivot < size; pivot++)
        eliminate(parser, &entries, pivot);
    substitute(parser, &entries);
    for (int row = 0; row < size; row++) {
        const keel_name name = keel_parser_name(parser, system->unknowns, (int[]){first + row}, 1);
        keel_parser_assign(parser, &name, entries.at[row][size]);
    }
}
