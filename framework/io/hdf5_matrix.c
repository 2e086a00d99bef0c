/* Sparse matrices in HDF5: a group with SciPy's three arrays, or with MATLAB's. */
#include <keelson/types.h>

#if KEELSON_HDF5
#include "io/compressed.h"
#include "io/hdf5_access.h"
#include "transport/message.h"

#include <string.h>
#include <strings.h>

typedef struct {
    hid_t group;
    keel_hdf5_array starts, indices, values;
    keel_compressed source;
    bool order_unknown;
} matrix;

bool keel_hdf5_is_matrix(hid_t file, const char *path)
{
    const hid_t group = H5Gopen2(file, path, H5P_DEFAULT);
    const bool found = group >= 0 && (keel_hdf5_has(group, "indptr") || keel_hdf5_has(group, "jc"));
    keel_hdf5_release(group);
    return found;
}

static keel_status read_lengths(const void *file, keel_gindex first, int count, keel_gindex *to)
{
    const matrix *self = file;
    keel_gindex start = 0;
    KEEL_TRY(keel_hdf5_read(&self->starts, first, 1, H5T_NATIVE_INT64, &start));
    KEEL_TRY(keel_hdf5_read(&self->starts, first + 1, count, H5T_NATIVE_INT64, to));
    for (int at = 0; at < count; at++) {
        const keel_gindex end = to[at];
        to[at] = (keel_gindex)((uint64_t)end - (uint64_t)start);
        start = end;
    }
    return KEEL_OK;
}

static keel_status read_indices(const void *file, keel_gindex first, int count, keel_gindex *to)
{
    return keel_hdf5_read(&((const matrix *)file)->indices, first, count, H5T_NATIVE_INT64, to);
}

static keel_status read_values(const void *file, keel_gindex first, int count, double *to)
{
    return keel_hdf5_read(&((const matrix *)file)->values, first, count, H5T_NATIVE_DOUBLE, to);
}

static keel_status open_list(keel_context *context, hid_t group, const char *name, bool integer,
                             keel_hdf5_array *array)
{
    KEEL_TRY(keel_hdf5_open_array(context, group, name, array));
    if ((array->rows != 1 && array->columns != 1) || (integer && !array->integer))
        return keel_fail(context, KEEL_BAD_INPUT, "the dataset \"%s\" is not a list of %s", name,
                         integer ? "integers" : "numbers");
    return KEEL_OK;
}

static keel_gindex length_of(const keel_hdf5_array *list)
{
    return list->rows * list->columns;
}

/* The labels of anndata, h5sparse and SciPy's npz. Without one, nothing tells rows from columns:
 * SciPy names its arrays alike for both, and PETSc takes MATLAB's columns as rows. */
static keel_status read_order(keel_context *context, matrix *self)
{
    static const char *const labels[] = {"format", "encoding-type", "h5sparse_format", NULL};
    for (const char *const *label = labels; *label; label++) {
        char order[32];
        if (!keel_hdf5_get_text(self->group, *label, order, sizeof order))
            continue;
        self->source.by_columns = strncasecmp(order, "csc", 3) == 0;
        if (self->source.by_columns || strncasecmp(order, "csr", 3) == 0)
            return KEEL_OK;
        return keel_fail(context, KEEL_BAD_INPUT, "the matrix's %s is \"%s\", not csr or csc",
                         *label, order);
    }
    self->order_unknown = true;
    return KEEL_OK;
}

static keel_status read_shape(keel_context *context, matrix *self)
{
    const keel_gindex lines = length_of(&self->starts) - 1;
    keel_gindex shape[2] = {0, lines};
    const bool stated = keel_hdf5_get_integers(self->group, "shape", 2, shape) ||
                        keel_hdf5_get_integers(self->group, "h5sparse_shape", 2, shape) ||
                        keel_hdf5_get_integers(self->group, "MATLAB_sparse", 1, shape);
    if (!stated || shape[0] < 0 || shape[1] < 0)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "the matrix's group needs a \"shape\": its numbers of rows and columns");
    self->source.rows = shape[0];
    self->source.columns = shape[1];
    if (shape[0] == shape[1] && lines != shape[0])
        return keel_fail(context, KEEL_BAD_INPUT,
                         "\"%s\" has %" KEEL_PRI_GINDEX " entries, but must have one more than the "
                         "shape's %" KEEL_PRI_GINDEX,
                         self->starts.name, lines + 1, shape[0]);
    return KEEL_OK;
}

static keel_status count_entries(keel_context *context, matrix *self)
{
    keel_gindex first = 0, last = 0;
    KEEL_TRY(keel_hdf5_read(&self->starts, 0, 1, H5T_NATIVE_INT64, &first));
    KEEL_TRY(
        keel_hdf5_read(&self->starts, length_of(&self->starts) - 1, 1, H5T_NATIVE_INT64, &last));
    self->source.entries = last;
    if (first == 0 && last == length_of(&self->indices) && last == length_of(&self->values))
        return KEEL_OK;
    return keel_fail(context, KEEL_BAD_INPUT,
                     "\"%s\" runs from %" KEEL_PRI_GINDEX " to %" KEEL_PRI_GINDEX
                     ", but must run from 0 to the length of \"%s\" (%" KEEL_PRI_GINDEX
                     ") and of \"data\" (%" KEEL_PRI_GINDEX ")",
                     self->starts.name, first, last, self->indices.name, length_of(&self->indices),
                     length_of(&self->values));
}

static keel_status open_matrix(keel_hdf5 *session, const char *path, const char *group,
                               matrix *self)
{
    keel_context *context = session->context;
    KEEL_TRY(keel_hdf5_open(session, path));
    char found[KEEL_HDF5_NAME_LIMIT];
    if (!group)
        KEEL_TRY(keel_hdf5_find_only(session, keel_hdf5_is_matrix,
                                     "group with a sparse matrix (data, indices and indptr)",
                                     found));
    else if (!keel_hdf5_is_matrix(session->file, group))
        return keel_fail(context, KEEL_BAD_INPUT,
                         "\"%s\" is not a group with a sparse matrix (data, indices and indptr)",
                         group);
    self->group = H5Gopen2(session->file, group ? group : found, H5P_DEFAULT);
    const bool matlab = !keel_hdf5_has(self->group, "indptr");
    KEEL_TRY(open_list(context, self->group, matlab ? "jc" : "indptr", true, &self->starts));
    KEEL_TRY(open_list(context, self->group, matlab ? "ir" : "indices", true, &self->indices));
    KEEL_TRY(open_list(context, self->group, "data", false, &self->values));
    KEEL_TRY(read_order(context, self));
    KEEL_TRY(read_shape(context, self));
    return count_entries(context, self);
}

static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 29) * 0xD1342543DE82EF95U;
    return bits ^ bits >> 32;
}

/* Compares a 64-bit checksum of the entries with one of their mirror images. */
static keel_status require_symmetry(keel_context *context, const keel_rows *rows)
{
    uint64_t difference = 0;
    for (keel_index row = 0; row < rows->partition.count; row++)
        for (keel_gindex at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            const uint64_t i = (uint64_t)(rows->partition.first + row);
            const uint64_t j = (uint64_t)keel_rows_column(rows, at);
            uint64_t bits = 0;
            memcpy(&bits, &rows->values[at], sizeof bits);
            bits = scramble(bits);
            if (rows->values[at] != 0)
                difference += scramble(scramble(bits + i) + j) - scramble(scramble(bits + j) + i);
        }
    keel_all_reduce(context, &difference, 1, MPI_UINT64_T, MPI_SUM);
    if (difference == 0)
        return KEEL_OK;
    return keel_fail(
        context, KEEL_BAD_INPUT,
        "the matrix is not symmetric, and nothing says whether its arrays go by rows or by "
        "columns: give their group the attribute \"format\", with \"csr\" or \"csc\" (MATLAB "
        "reads jc, ir and data by columns, and PETSc by rows)");
}

keel_status keel_hdf5_read_matrix(const keel_input *input, const char *group, keel_rows *rows)
{
    keel_context *context = input->context;
    keel_hdf5 session = keel_hdf5_begin(context);
    matrix self = {.source = {.file = &self, read_lengths, read_indices, read_values}};
    keel_status status = keel_agree(context, open_matrix(&session, input->path, group, &self));
    if (status == KEEL_OK)
        status = keel_read_compressed(context, &self.source, rows);
    if (status == KEEL_OK && self.order_unknown)
        status = require_symmetry(context, rows);
    keel_hdf5_release(self.starts.id);
    keel_hdf5_release(self.indices.id);
    keel_hdf5_release(self.values.id);
    keel_hdf5_release(self.group);
    keel_hdf5_end(&session, status);
    return keel_blame_file(input, 0, status);
}
#endif
