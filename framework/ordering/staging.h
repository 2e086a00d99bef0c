/* Fills rows that arrive in any order, while touching their memory only as fast as they come.
 *
 * Written straight to their places, the first few rows would touch every page, when the matrix
 * that they come from is still whole. So a row is appended to the range of its bucket, a run of
 * rows, and at the end each bucket is put in order. Two buckets fill away from their common border,
 * so that the huge page there does not lie half idle. */
#ifndef KEEL_ORDERING_STAGING_H
#define KEEL_ORDERING_STAGING_H

#include "domain/rows.h"

enum { KEEL_MOST_BUCKETS = 256 };

typedef struct {
    keel_rows *rows;
    keel_index *arrivals; /* each bucket's rows as they lie; NULL if they go straight to place */
    keel_index bucket_rows;
    struct {
        keel_gindex position;
        keel_index arrival;
    } next[KEEL_MOST_BUCKETS];
    keel_rows spare; /* room for the largest bucket */
} keel_staging;

/* The rows' starts must be set. Small matrices and graphs get no buckets. Returns false if there is
 * no memory; close the staging either way. */
bool keel_staging_open(keel_rows *rows, keel_staging *staging);
void keel_staging_close(keel_staging *staging);

/* Where to write a row that has arrived. */
static inline keel_gindex keel_stage(keel_staging *staging, keel_index row, keel_gindex length)
{
    if (!staging->arrivals)
        return staging->rows->starts[row];
    const keel_index bucket = row / staging->bucket_rows;
    const int downwards = bucket % 2 == 0;
    const keel_index arrival = staging->next[bucket].arrival - downwards;
    const keel_gindex position = staging->next[bucket].position - downwards * length;
    staging->arrivals[arrival] = row;
    staging->next[bucket].arrival = arrival + !downwards;
    staging->next[bucket].position = position + !downwards * length;
    return position;
}

/* Once all rows have arrived, moves them to their places. */
void keel_staging_settle(keel_staging *staging);

#endif
