#include "sparse/source.h"

#include "base/numbers.h"

enum { SAMPLES = 24 };

double keel_source_entry(const keel_sparse_source *source, keel_index row, keel_index column)
{
    const int32_t wanted = source->first_column + column;
    keel_gindex at = source->starts[row], count = source->starts[row + 1] - at;
    if (count == 0)
        return 0;
    for (; count > 1; count -= count / 2)
        at += source->indices[at + count / 2] <= wanted ? count / 2 : 0;
    return source->indices[at] == wanted ? source->values[at] : 0;
}

/* Multiples of the golden ratio cover the range evenly, and match no grid's period. */
static keel_index sample(int number, keel_index count)
{
    return (keel_index)((uint64_t)((uint32_t)(number + 1) * 0x9E3779B9U) * (uint64_t)count >> 32);
}

bool keel_source_seems_symmetric(const keel_sparse_source *source)
{
    if (source->rows == 0 || source->rows != source->columns)
        return false;
    int votes = 0;
    for (int number = 0; number < SAMPLES; number++) {
        const keel_index at = sample(number, source->rows);
        const keel_sparse_row row = keel_source_row(source, at);
        if (row.length == 0)
            continue;
        const keel_index entry = number % row.length;
        const keel_index column = row.indices[entry] - source->first_column;
        if (column != at)
            votes += keel_source_entry(source, column, at) == row.values[entry] ? 1 : -1;
    }
    return votes > 0;
}

/* How many blocks a block row touches, at least: those of its widest row. */
static keel_gindex blocks_touched(const keel_sparse_source *source, keel_index first, int size,
                                  keel_gindex *entries)
{
    keel_gindex most = 0;
    for (keel_index at = first; at < first + size; at++) {
        const keel_sparse_row row = keel_source_row(source, at);
        keel_gindex blocks = 0, block_end = 0;
        for (keel_index k = 0; k < row.length; k++) {
            const keel_index column = row.indices[k] - source->first_column;
            if (column >= block_end) {
                block_end = column - column % size + size;
                blocks++;
            }
        }
        *entries += row.length;
        most = keel_max(most, blocks);
    }
    return most;
}

static bool blocks_are_full(const keel_sparse_source *source, int size)
{
    keel_gindex entries = 0, room = 0;
    for (int number = 0; number < SAMPLES; number++) {
        const keel_index first = sample(number, source->rows / size) * size;
        room += blocks_touched(source, first, size, &entries) * size * size;
        if (number >= 2 && 10 * entries < 7 * room)
            return false;
    }
    return entries > 0 && 10 * entries >= 9 * room;
}

int keel_source_block_size(const keel_sparse_source *source)
{
    if (source->rows == 0 || source->rows != source->columns)
        return 1;
    int size = KEEL_LARGEST_BLOCK;
    while (size > 1 && (source->rows % size != 0 || !blocks_are_full(source, size)))
        size--;
    return size;
}
