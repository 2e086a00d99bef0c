/* Triplets become rows in two moves, each of which frees what it has read. First they go to their
 * owners, in rounds of bounded size, and there into a few bins of rows. Then each bin fills its
 * rows: entries in any order thus touch only a part of the matrix's pages at a time. */
#include "domain/triplets.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/balance.h"
#include "domain/exchange.h"
#include "transport/message.h"

#include <string.h>

enum {
    ROUND = 1 << 15, /* entries that a rank sends at a time, give or take a batch */
    MOST_BINS = 32,
    ENTRIES_PER_BIN = 1 << 20, /* at least, since a bin costs a huge page */
};

typedef struct {
    keel_gindex row, column;
    double value;
} triplet;

typedef struct {
    keel_context *context;
    const keel_partition *partition;
    keel_triplets *bins;
    int bin_count, bin_shift; /* a bin has 2^bin_shift rows */
    triplet *leaving;         /* in this round */
    int *owners;              /* of those */
    keel_gindex *counts;      /* for each rank */
} assembly;

static void keep(const assembly *self, keel_gindex row, keel_gindex column, double value)
{
    keel_triplets_add(&self->bins[(row - self->partition->first) >> self->bin_shift], row, column,
                      value);
}

/* Keeps the rank's own entries until a round's worth of others has gathered; returns how many. */
static int sift(assembly *self, keel_triplets *source)
{
    const keel_gindex first = self->partition->first, end = first + self->partition->count;
    int leaving = 0;
    keel_batch batch;
    while (leaving < ROUND && keel_triplets_take(source, &batch))
        for (int at = 0; at < batch.count; at++) {
            const triplet entry = {batch.rows[at], batch.columns[at], batch.values[at]};
            if (entry.row >= first && entry.row < end)
                keep(self, entry.row, entry.column, entry.value);
            else
                self->leaving[leaving++] = entry;
        }
    return leaving;
}

static keel_status wrap(assembly *self, int leaving, keel_parcels *parcels)
{
    memset(self->counts, 0, (size_t)self->context->size * sizeof *self->counts);
    for (int at = 0; at < leaving; at++) {
        self->owners[at] = keel_partition_owner(self->partition, self->leaving[at].row);
        self->counts[self->owners[at]]++;
    }
    KEEL_TRY(keel_parcels_create(self->context, self->counts, sizeof(triplet), parcels));
    memcpy(self->counts, parcels->begins, (size_t)self->context->size * sizeof *self->counts);
    triplet *items = parcels->items;
    for (int at = 0; at < leaving; at++)
        items[self->counts[self->owners[at]]++] = self->leaving[at];
    return KEEL_OK;
}

static keel_status send_to_owners(assembly *self, keel_triplets *source)
{
    keel_context *context = self->context;
    for (int more = true; more;) {
        keel_parcels parcels = {0};
        KEEL_TRY(keel_exchange(context, wrap(self, sift(self, source), &parcels), &parcels));
        const triplet *items = parcels.items;
        for (keel_gindex at = 0; at < parcels.begins[context->size]; at++)
            keep(self, items[at].row, items[at].column, items[at].value);
        keel_parcels_destroy(&parcels);
        more = source->first != NULL;
        more = keel_anywhere(context, more);
    }
    return KEEL_OK;
}

static void count_lengths(void *data, const keel_gindex *indices, int count)
{
    const keel_rows *rows = data;
    const keel_gindex first = rows->partition.first;
    keel_gindex *lengths = rows->starts + 1;
    for (int at = 0; at < count; at++)
        lengths[indices[at] - first]++;
}

/* The rows below `begin` are complete. A row's end serves as its cursor. */
static void fill_rows(keel_triplets *bin, keel_gindex begin, keel_gindex end, keel_rows *rows)
{
    keel_triplets_visit_rows(bin, count_lengths, rows);
    keel_gindex *cursors = rows->starts + 1;
    for (keel_gindex row = begin, position = rows->starts[begin]; row < end; row++) {
        const keel_gindex length = cursors[row];
        cursors[row] = position;
        position += length;
    }
    const keel_gindex first = rows->partition.first;
    for (keel_batch batch; keel_triplets_take(bin, &batch);)
        for (int at = 0; at < batch.count; at++)
            keel_rows_set(rows, cursors[batch.rows[at] - first]++, batch.columns[at],
                          batch.values[at]);
}

static keel_status empty_bins(assembly *self, keel_rows *rows)
{
    keel_context *context = self->context;
    keel_gindex entries = 0;
    bool complete = true;
    for (int bin = 0; bin < self->bin_count; bin++) {
        keel_triplets_flush(&self->bins[bin]);
        entries += self->bins[bin].count;
        complete &= !self->bins[bin].out_of_memory;
    }
    KEEL_TRY(keel_agree(context, keel_allocated(context, complete, "the matrix's entries")));
    KEEL_TRY(keel_rows_create(context, self->partition->count, entries, rows));
    for (keel_gindex bin = 0; bin < self->bin_count; bin++)
        fill_rows(&self->bins[bin], bin << self->bin_shift,
                  keel_min((bin + 1) << self->bin_shift, self->partition->count), rows);
    keel_rows_normalise(rows);
    return KEEL_OK;
}

static keel_status prepare(assembly *self, const keel_triplets *source)
{
    keel_context *context = self->context;
    keel_gindex entries = source->count;
    keel_all_reduce(context, &entries, 1, MPI_INT64_T, MPI_SUM);
    const keel_gindex wanted = keel_min(1 + entries / context->size / ENTRIES_PER_BIN, MOST_BINS);
    while (wanted << self->bin_shift < self->partition->count)
        self->bin_shift++;
    const int bins = (int)keel_divide_up(self->partition->count, INT64_C(1) << self->bin_shift);
    self->bins = KEEL_NEW(keel_triplets, bins);
    self->bin_count = self->bins ? bins : 0;
    self->leaving = KEEL_NEW(triplet, ROUND + 2 * KEEL_BATCH);
    self->owners = KEEL_NEW(int, ROUND + 2 * KEEL_BATCH);
    self->counts = KEEL_NEW(keel_gindex, context->size);
    const bool complete = self->bins && self->leaving && self->owners && self->counts;
    return keel_agree(context, keel_allocated(context, complete && !source->out_of_memory,
                                              "the matrix's entries"));
}

keel_status keel_triplets_assemble(keel_context *context, keel_triplets *triplets,
                                   const keel_partition *partition, keel_rows *rows)
{
    *rows = (keel_rows){0};
    keel_triplets_flush(triplets);
    assembly self = {.context = context, .partition = partition};
    keel_status status = prepare(&self, triplets);
    if (status == KEEL_OK)
        status = send_to_owners(&self, triplets);
    if (status == KEEL_OK)
        status = empty_bins(&self, rows);
    for (int bin = 0; bin < self.bin_count; bin++)
        keel_triplets_destroy(&self.bins[bin]);
    keel_free(self.bins);
    keel_free(self.leaving);
    keel_free(self.owners);
    keel_free(self.counts);
    keel_triplets_destroy(triplets);
    return status;
}

typedef struct {
    const keel_gindex *edges;
    keel_gindex count;
    keel_gindex *below; /* each edge, and not below the one before */
} histogram;

/* Without branches, which scattered rows would mispredict. */
static keel_gindex edge_above(const histogram *self, keel_gindex row)
{
    keel_gindex below = 0;
    for (keel_gindex left = self->count; left > 1; left -= left / 2)
        below += self->edges[below + left / 2] <= row ? left / 2 : 0;
    return below + 1;
}

static void add_to_histogram(void *data, const keel_gindex *rows, int count)
{
    const histogram *self = data;
    for (int at = 0; at < count;) {
        const keel_gindex edge = edge_above(self, rows[at]);
        const uint64_t low = (uint64_t)self->edges[edge - 1], high = (uint64_t)self->edges[edge];
        const int first = at++;
        while (at < count && (uint64_t)rows[at] - low < high - low)
            at++;
        self->below[edge] += at - first;
    }
}

static void count_entries(const void *triplets, const keel_gindex *edges, keel_gindex count,
                          keel_gindex *before)
{
    memset(before, 0, (size_t)count * sizeof *before);
    keel_triplets_visit_rows(triplets, add_to_histogram, &(histogram){edges, count, before});
    for (keel_gindex at = 1; at < count; at++)
        before[at] += before[at - 1];
}

keel_status keel_triplets_assemble_balanced(keel_context *context, keel_triplets *triplets,
                                            keel_gindex size, keel_rows *rows)
{
    *rows = (keel_rows){0};
    keel_triplets_flush(triplets);
    keel_gindex own_rows = 0;
    keel_partition partition = {0};
    keel_status status = keel_balance_rows(context, size, count_entries, triplets, &own_rows);
    if (status == KEEL_OK)
        status = keel_partition_create(context, own_rows, &partition);
    if (status == KEEL_OK)
        status = keel_triplets_assemble(context, triplets, &partition, rows);
    keel_partition_destroy(&partition);
    keel_triplets_destroy(triplets);
    return status;
}
