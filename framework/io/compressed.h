/* Reads a matrix whose file holds it in compressed rows, straight into a rank's rows. */
#ifndef KEEL_IO_COMPRESSED_H
#define KEEL_IO_COMPRESSED_H

#include "domain/rows.h"

enum { KEEL_PIECE = 1 << 14 }; /* the most items that one read asks for; they stay in cache */

/* The reads are not collective. Nothing that they give is trusted. */
typedef struct {
    keel_gindex rows, columns, entries;
    bool by_columns; /* the file holds the rows of the transpose */
    const void *file;
    keel_status (*read_lengths)(const void *file, keel_gindex first, int count, keel_gindex *to);
    keel_status (*read_indices)(const void *file, keel_gindex first, int count, keel_gindex *to);
    keel_status (*read_values)(const void *file, keel_gindex first, int count, double *to);
} keel_compressed;

/* Collective. The rows come out balanced. The caller destroys them, also after a failure. */
keel_status keel_read_compressed(keel_context *context, const keel_compressed *source,
                                 keel_rows *rows);

#endif
