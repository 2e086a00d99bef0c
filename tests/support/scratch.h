/* Files that a test writes and reads, in a folder that goes when the program ends. All calls are
 * collective, and a path is valid until the next one. */
#ifndef TEST_SUPPORT_SCRATCH_H
#define TEST_SUPPORT_SCRATCH_H

#include "domain/rows.h"
#include "support/harness.h"

const char *scratch_path(const keel_context *context, const char *name);

/* Gzips the bytes if the name ends in ".gz". */
const char *scratch_file(const keel_context *context, const char *name, const void *bytes,
                         size_t count);

/* The caller frees the bytes, which a zero follows. */
char *contents_of(const char *path, size_t *count);

int count_scratch_files(const keel_context *context);

/* The whole matrix on every rank, by rows; checks that the rows are in form. The caller frees it.
 */
double *gather_dense(const keel_context *context, const keel_rows *rows);

/* The file must hold exactly this matrix. */
void assert_matrix_file(keel_context *context, const char *path, const char *group, int size,
                        const double *expected);

/* The file must hold exactly this vector, however the ranks share it. */
void assert_vector_file(keel_context *context, const char *path, const char *dataset, int size,
                        const double *expected);

/* Reading must fail as bad input, with `text` in the message. */
void assert_bad_matrix_file(keel_context *context, const char *path, const char *text);
void assert_bad_vector_file(keel_context *context, const char *path, int size, const char *text);

/* Reads a file that may be damaged: it gives a matrix in form, or bad input that names the file. */
bool survives_reading(keel_context *context, const char *path);

#endif
