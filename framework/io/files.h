/* Matrices and vectors in files: Matrix Market (also gzipped), PETSc binary and HDF5. All calls are
 * collective, and a file's content, not its name, tells its format. */
#ifndef KEEL_IO_FILES_H
#define KEEL_IO_FILES_H

#include "domain/rows.h"

/* What a file that claims no symmetry holds of its matrix. */
typedef enum {
    KEEL_STORED_AUTO, /* the whole; but a PETSc file that may be an upper half is refused */
    KEEL_STORED_WHOLE,
    KEEL_STORED_UPPER, /* the upper half of a symmetric matrix */
} keel_stored;

/* Reads a real square matrix, with its rows balanced by entries. `group` is the place in an HDF5
 * file, or NULL for the usual one. */
keel_status keel_read_stored_matrix(keel_context *context, const char *path, const char *group,
                                    keel_stored stored, keel_rows *rows);

static inline keel_status keel_read_matrix(keel_context *context, const char *path,
                                           const char *group, keel_rows *rows)
{
    return keel_read_stored_matrix(context, path, group, KEEL_STORED_AUTO, rows);
}

/* Reads this rank's part of a vector, whose length must be the partition's. `dataset` is the place
 * in an HDF5 file, or NULL for the usual one. */
keel_status keel_read_vector(keel_context *context, const char *path, const char *dataset,
                             const keel_partition *partition, double *values);

/* Fails now if keel_write_vector could not write to this path. */
keel_status keel_check_vector_output(keel_context *context, const char *path);

/* Writes a vector to HDF5, whole or not at all. */
keel_status keel_write_vector(keel_context *context, const char *path, const char *dataset,
                              const keel_partition *partition, const double *values);

#endif
