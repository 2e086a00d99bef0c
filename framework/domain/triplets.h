/* Entries of a matrix in any order and on any rank, and their assembly into rows. */
#ifndef KEEL_DOMAIN_TRIPLETS_H
#define KEEL_DOMAIN_TRIPLETS_H

#include "domain/rows.h"

enum { KEEL_BATCH = 256 };

typedef struct {
    int count;
    /* Twice as long as a stored batch, to have room for its mirror images. */
    keel_gindex rows[2 * KEEL_BATCH], columns[2 * KEEL_BATCH];
    double values[2 * KEEL_BATCH];
} keel_batch;

/* A queue that starts zeroed. It packs each batch, to 11 to 14 bytes an entry as a rule. */
typedef struct {
    int mirror; /* 1 or -1: an entry off the diagonal also stands for its image, so signed */
    bool out_of_memory; /* entries were lost; assembly reports it */
    keel_gindex count;  /* of all that were packed, images included */
    struct keel_triplet_chunk *first, *last;
    keel_batch unpacked;
} keel_triplets;

/* Packs the entries that were added since it was last called. */
void keel_triplets_flush(keel_triplets *triplets);

/* Indices are global and counted from 0. */
static inline void keel_triplets_add(keel_triplets *triplets, keel_gindex row, keel_gindex column,
                                     double value)
{
    keel_batch *batch = &triplets->unpacked;
    const int at = batch->count++;
    batch->rows[at] = row;
    batch->columns[at] = column;
    batch->values[at] = value;
    if (at + 1 == KEEL_BATCH)
        keel_triplets_flush(triplets);
}

/* Adds the transpose of some rows, which it destroys piece by piece. */
void keel_triplets_add_transposed(keel_triplets *triplets, keel_rows *rows);

/* Collective. Sends each entry to its row's owner and sums repeated ones, in an order that does not
 * depend on who held them. Empties the triplets as the rows fill, and also on failure. */
keel_status keel_triplets_assemble(keel_context *context, keel_triplets *triplets,
                                   const keel_partition *partition, keel_rows *rows);

/* Collective. The same, with the `size` rows balanced by entries. */
keel_status keel_triplets_assemble_balanced(keel_context *context, keel_triplets *triplets,
                                            keel_gindex size, keel_rows *rows);

/* Removes the oldest batch of flushed triplets, images included; false if none is left. */
bool keel_triplets_take(keel_triplets *triplets, keel_batch *batch);

/* Shows `visit` the row of each flushed entry and image, a batch at a time and in no order. */
typedef void keel_row_visitor(void *data, const keel_gindex *rows, int count);
void keel_triplets_visit_rows(const keel_triplets *triplets, keel_row_visitor *visit, void *data);

/* Leaves them zeroed. */
void keel_triplets_destroy(keel_triplets *triplets);

#endif
