/* Matrices and vectors in files: Matrix Market (also gzipped), PETSc binary and HDF5. All calls are
 * collective, and a file's content, not its name, tells its format. */
#ifndef KEEL_IO_FILES_H
#define KEEL_IO_FILES_H

#include "domain/rows.h"

/* Reads a real square matrix, with its rows balanced by entries. `group` is the place in an HDF5
 * file, or NULL for the usual one. */
keel_status keel_read_matrix(keel_context *context, const char *path, const char *group,
                             keel_rows *rows);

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
