#include "ordering/survey.h"

#include "base/numbers.h"
#include "domain/reduction.h"
#include "ordering/graph.h"

#include <math.h>

enum {
    SAMPLES = 256,
    FEWEST_ROWS = 1 << 17, /* a shorter vector stays in the second-level cache in any order */
};

/* The share of badly placed entries that is put up with. */
static const double tolerated = 1.0 / 16;

/* A breadth-first order of a 3-D mesh has a bandwidth of a few times count^(2/3). */
static keel_gindex fair_distance(keel_gindex count)
{
    return keel_max(INT16_MAX, (keel_gindex)(8 * pow((double)count, 2.0 / 3)));
}

/* -1 in place of a dense row. */
static keel_index sampled_row(const keel_rows *rows, int sample)
{
    if (rows->partition.count == 0)
        return -1;
    const keel_index row = (keel_index)(keel_scramble(sample) % (uint64_t)rows->partition.count);
    return keel_degree(rows, row) > keel_dense_degree(rows) ? -1 : row;
}

static bool has_entry(const keel_rows *rows, keel_gindex row, keel_gindex column)
{
    if (row < 0 || row >= rows->partition.count)
        return false;
    keel_gindex low = rows->starts[row], high = rows->starts[row + 1];
    while (low < high) {
        const keel_gindex middle = low + (high - low) / 2;
        if (keel_rows_column(rows, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < rows->starts[row + 1] && keel_rows_column(rows, low) == column;
}

static bool is_local(const keel_rows *rows, keel_gindex column)
{
    const keel_partition *partition = &rows->partition;
    return column >= partition->first && column < partition->first + partition->count;
}

/* An entry on a diagonal that goes on, or in a dense column, is cheap however far out it lies. */
static bool is_regular(const keel_rows *rows, keel_index row, keel_gindex column, int block_size)
{
    const keel_gindex distant = ((keel_gindex)row + rows->partition.count / 2);
    return has_entry(rows, (keel_gindex)row + block_size, column + block_size) ||
           has_entry(rows, distant % rows->partition.count, column);
}

keel_survey keel_survey_rows(keel_context *context, const keel_rows *rows, int block_size)
{
    const keel_partition *partition = &rows->partition;
    if (partition->total < FEWEST_ROWS)
        return (keel_survey){0};
    enum { ALL, REMOTE, STRAY_REMOTE, STRAY_LOCAL, KINDS };
    double entries[KINDS] = {0};
    const double weight = partition->count;
    const keel_gindex fair = fair_distance(partition->count);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const keel_index row = sampled_row(rows, sample);
        if (row < 0)
            continue;
        for (keel_gindex at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            const keel_gindex column = keel_rows_column(rows, at);
            const bool local = is_local(rows, column);
            const bool far = !local || imaxabs(column - partition->first - row) > fair;
            entries[ALL] += weight;
            entries[REMOTE] += local ? 0 : weight;
            if (far && !is_regular(rows, row, column, block_size))
                entries[local ? STRAY_LOCAL : STRAY_REMOTE] += weight;
        }
    }
    keel_sum(context, entries, KINDS);
    /* About twice what the faces of a cube of each rank's size would cut. */
    const double unavoidable = 4 / cbrt((double)partition->total / block_size / context->size);
    return (keel_survey){entries[STRAY_REMOTE] > (tolerated + unavoidable) * entries[ALL],
                         entries[STRAY_LOCAL] > tolerated * entries[ALL],
                         entries[REMOTE] / fmax(entries[ALL], 1)};
}

bool keel_ordering_helps(keel_context *context, const keel_rows *graph, const keel_index *positions)
{
    const keel_gindex fair = fair_distance(graph->partition.count);
    double before_and_after[2] = {0};
    for (int sample = 0; sample < SAMPLES; sample++) {
        const keel_index vertex = sampled_row(graph, sample);
        if (vertex < 0)
            continue;
        for (keel_gindex at = graph->starts[vertex]; at < graph->starts[vertex + 1]; at++) {
            if (!is_local(graph, keel_rows_column(graph, at)))
                continue;
            const keel_gindex other = keel_rows_column(graph, at) - graph->partition.first;
            before_and_after[0] += imaxabs(other - vertex) > fair;
            before_and_after[1] += imaxabs(positions[other] - positions[vertex]) > fair;
        }
    }
    keel_sum(context, before_and_after, 2);
    return before_and_after[1] <= before_and_after[0] / 2;
}
