/* The packed queue of triplets. A batch holds each index as its distance from the batch's least, in
 * as few bytes as the greatest needs; so one form serves 32-bit and 64-bit matrices. */
#include "domain/triplets.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <endian.h>
#include <string.h>

enum {
    HUGE_PAGE = 2 << 20,
    PAGE_MARGIN = 66 << 10, /* keel_allocate may start a block this far into its first page */
    ENTRIES_PER_EXTRA_PAGE = 8 << 20, /* chunks grow, as a process can map only so many */
};

typedef struct keel_triplet_chunk {
    struct keel_triplet_chunk *next;
    unsigned char *begin, *end, *limit; /* batches lie from begin to end */
    unsigned char bytes[];
} chunk;

typedef struct {
    keel_gindex least;
    int width; /* in bytes */
} packing;

/* Rows, columns and values follow. Indices are moved as 8-byte words that overlap what comes next.
 */
typedef struct {
    packing rows, columns;
    int count;
} batch_header;

static size_t packed_bytes(const batch_header *header)
{
    const size_t entry = (size_t)(header->rows.width + header->columns.width) + sizeof(double);
    return sizeof *header + (size_t)header->count * entry;
}

static packing choose_packing(const keel_gindex *indices, int count)
{
    keel_gindex least = indices[0], most = indices[0];
    for (int at = 1; at < count; at++) {
        least = keel_min(least, indices[at]);
        most = keel_max(most, indices[at]);
    }
    return (packing){least, 8 - __builtin_clzll((uint64_t)(most - least) | 1) / 8};
}

static unsigned char *pack(const keel_gindex *indices, int count, packing form, unsigned char *to)
{
    for (int at = 0; at < count; at++, to += form.width) {
        const uint64_t word = htole64((uint64_t)(indices[at] - form.least));
        memcpy(to, &word, sizeof word);
    }
    return to;
}

static const unsigned char *unpack(const unsigned char *from, int count, packing form,
                                   keel_gindex *indices)
{
    const uint64_t mask = UINT64_MAX >> (64 - 8 * form.width);
    for (int at = 0; at < count; at++, from += form.width) {
        uint64_t word;
        memcpy(&word, from, sizeof word);
        indices[at] = form.least + (keel_gindex)(le64toh(word) & mask);
    }
    return from;
}

/* NULL without memory. */
static unsigned char *reserve(keel_triplets *self, size_t bytes)
{
    if (!self->last || (size_t)(self->last->limit - self->last->end) < bytes) {
        const keel_gindex size =
            (1 + self->count / ENTRIES_PER_EXTRA_PAGE) * HUGE_PAGE - PAGE_MARGIN;
        chunk *fresh = keel_allocate(size, 1);
        if (!fresh)
            return NULL;
        *fresh = (chunk){NULL, fresh->bytes, fresh->bytes, (unsigned char *)fresh + size};
        *(self->last ? &self->last->next : &self->first) = fresh;
        self->last = fresh;
    }
    self->last->end += bytes;
    return self->last->end - bytes;
}

static int count_images(const keel_batch *batch, int count)
{
    int images = 0;
    for (int at = 0; at < count; at++)
        images += batch->rows[at] != batch->columns[at];
    return images;
}

void keel_triplets_flush(keel_triplets *triplets)
{
    keel_batch *batch = &triplets->unpacked;
    const int count = batch->count;
    batch->count = 0;
    if (count == 0 || triplets->out_of_memory)
        return;
    const batch_header header = {choose_packing(batch->rows, count),
                                 choose_packing(batch->columns, count), count};
    unsigned char *to = reserve(triplets, packed_bytes(&header));
    triplets->out_of_memory = !to;
    if (!to)
        return;
    memcpy(to, &header, sizeof header);
    to = pack(batch->rows, count, header.rows, to + sizeof header);
    to = pack(batch->columns, count, header.columns, to);
    memcpy(to, batch->values, (size_t)count * sizeof(double));
    triplets->count += count + (triplets->mirror ? count_images(batch, count) : 0);
}

/* Each image follows its entry, so that a sorted triangle gives sorted rows. */
static void add_images(keel_batch *batch, int sign)
{
    const int count = batch->count;
    batch->count += count_images(batch, count);
    for (int from = count - 1, to = batch->count - 1; to > from; from--) {
        const keel_gindex row = batch->rows[from], column = batch->columns[from];
        const double value = batch->values[from];
        batch->rows[to] = column;
        batch->columns[to] = row;
        batch->values[to] = sign * value;
        to -= row != column;
        batch->rows[to] = row;
        batch->columns[to] = column;
        batch->values[to--] = value;
    }
}

bool keel_triplets_take(keel_triplets *triplets, keel_batch *batch)
{
    chunk *oldest = triplets->first;
    if (!oldest)
        return false;
    batch_header header;
    memcpy(&header, oldest->begin, sizeof header);
    batch->count = header.count;
    const unsigned char *from = oldest->begin + sizeof header;
    from = unpack(from, header.count, header.rows, batch->rows);
    from = unpack(from, header.count, header.columns, batch->columns);
    memcpy(batch->values, from, (size_t)header.count * sizeof(double));
    if (triplets->mirror)
        add_images(batch, triplets->mirror);
    oldest->begin += packed_bytes(&header);
    if (oldest->begin == oldest->end) {
        triplets->first = oldest->next;
        triplets->last = oldest->next ? triplets->last : NULL;
        keel_free(oldest);
    }
    return true;
}

/* `rows` has room for two batches. */
static int unpack_rows(const batch_header *header, const unsigned char *from, bool mirrored,
                       keel_gindex *rows)
{
    int count = header->count;
    from = unpack(from, count, header->rows, rows);
    if (!mirrored)
        return count;
    keel_gindex *columns = rows + count;
    unpack(from, count, header->columns, columns);
    for (int at = 0; at < header->count; at++) {
        rows[count] = columns[at];
        count += columns[at] != rows[at];
    }
    return count;
}

void keel_triplets_visit_rows(const keel_triplets *triplets, keel_row_visitor *visit, void *data)
{
    keel_gindex rows[2 * KEEL_BATCH] = {0};
    for (const chunk *part = triplets->first; part; part = part->next) {
        batch_header header;
        for (const unsigned char *at = part->begin; at < part->end; at += packed_bytes(&header)) {
            memcpy(&header, at, sizeof header);
            visit(data, rows, unpack_rows(&header, at + sizeof header, triplets->mirror, rows));
        }
    }
}

void keel_triplets_add_transposed(keel_triplets *triplets, keel_rows *rows)
{
    for (keel_index row = 0; row < rows->partition.count; row++) {
        const keel_gindex end = rows->starts[row + 1];
        for (keel_gindex at = rows->starts[row]; at < end; at++)
            keel_triplets_add(triplets, keel_rows_column(rows, at), rows->partition.first + row,
                              rows->values[at]);
        keel_rows_discard_front(rows, row + 1);
    }
    keel_rows_destroy(rows);
}

void keel_triplets_destroy(keel_triplets *triplets)
{
    for (chunk *part = triplets->first, *next = NULL; part; part = next) {
        next = part->next;
        keel_free(part);
    }
    *triplets = (keel_triplets){0};
}
