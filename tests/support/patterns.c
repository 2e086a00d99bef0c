#include "support/patterns.h"

#include "base/memory.h"
#include "base/scalars.h"
#include "support/harness.h"

enum { MOST_NEIGHBOURS = 400 };

static uint64_t pair(keel_gindex a, keel_gindex b)
{
    return (uint64_t)a << 32 | (uint64_t)b;
}

static uint64_t unordered_pair(keel_gindex a, keel_gindex b)
{
    return pair(keel_min(a, b), keel_max(a, b));
}

/* Ascending, and perhaps outside the matrix. */
static int list_neighbours(pattern shape, keel_gindex node, keel_gindex *found)
{
    const keel_gindex width = shape.width;
    int count = 0;
    if (shape.kind == GRID) {
        const keel_gindex offsets[] = {-40 * width, -width, -1, 0, 1, width, 40 * width};
        for (int k = 0; k < KEEL_LENGTH(offsets); k++)
            if (k % 2 == 1 || k % 6 == 0 || node / width == (node + offsets[k]) / width)
                found[count++] = node + offsets[k];
    } else if (shape.kind == MESH) {
        for (keel_gindex other = node - width; other <= node + width; other++)
            if (other == node || random_bits(1, unordered_pair(node, other)) % (uint64_t)width < 6)
                found[count++] = other;
    } else {
        const int wanted = random_bits(2, (uint64_t)node) % 200 == 0 ? MOST_NEIGHBOURS : 3;
        const keel_gindex gap = keel_divide_up(shape.nodes, wanted);
        for (; count < wanted; count++)
            found[count] =
                count * gap + (keel_gindex)(random_bits(3, pair(node, count)) % (uint64_t)gap);
    }
    return count;
}

/* Counts a row's entries, and stores them if there is room for them yet. */
static void add_row(pattern shape, keel_gindex local, patterned_rows *rows)
{
    const keel_gindex row = rows->first + local;
    const bool defective = shape.defects && random_bits(4, (uint64_t)row) % shape.defects == 0;
    keel_gindex neighbours[MOST_NEIGHBOURS], at = rows->starts[local];
    const int count = list_neighbours(shape, row / shape.block, neighbours);
    for (int k = 0; k < count * shape.block; k++) {
        const keel_gindex node = neighbours[k / shape.block];
        const keel_gindex column = node * shape.block + k % shape.block;
        if (node < 0 || node >= shape.nodes || (defective && k % 3 == 0))
            continue;
        if (rows->columns) {
            const uint64_t key = shape.symmetric ? unordered_pair(row, column) : pair(row, column);
            rows->columns[at] = (int32_t)column;
            keel_put(rows->scalar, rows->values, at,
                     defective && k % 3 == 1 ? -0.0 : random_real(5 + shape.values, key));
        }
        at++;
    }
    rows->starts[local + 1] = at;
}

patterned_rows make_rows(keel_context *context, pattern shape, keel_scalar scalar, uint64_t seed)
{
    const keel_gindex count = uneven_share(context, shape.nodes, seed) * shape.block;
    patterned_rows rows = {.scalar = scalar, .starts = KEEL_NEW(keel_gindex, count + 1)};
    MPI_Scan(&count, &rows.first, 1, MPI_INT64_T, MPI_SUM, context->communicator);
    rows.first -= count;
    for (keel_gindex row = 0; row < count; row++)
        add_row(shape, row, &rows);
    rows.columns = KEEL_NEW(int32_t, rows.starts[count]);
    rows.values = keel_allocate(rows.starts[count], keel_scalar_bytes(scalar));
    for (keel_gindex row = 0; row < count; row++)
        add_row(shape, row, &rows);
    MPI_Allreduce(&rows.starts[count], &rows.total_entries, 1, MPI_INT64_T, MPI_SUM,
                  context->communicator);
    rows.csr = (keel_csr){
        count, rows.starts, rows.columns, rows.values, 8, 4, (int)keel_scalar_bytes(scalar), 0};
    return rows;
}

void free_rows(patterned_rows *rows)
{
    keel_free(rows->starts);
    keel_free(rows->columns);
    keel_free(rows->values);
}
