/* PETSc's binary files: big-endian objects, one after another, each beginning with its class.
 *   matrix     class, rows, columns, entries, the rows' lengths, column indices, values
 *   dense      class, rows, columns, -1, values by rows
 *   vector     class, length, values
 *   index set  class, length, indices
 * Nothing states the size of an integer or a value. The first class shows the former, and where
 * an object ends the latter. */
#include "base/numbers.h"
#include "io/compressed.h"
#include "io/float_pairs.h"
#include "io/input_file.h"

#include <endian.h>
#include <string.h>

enum {
    LEAST_CLASS = 1211211,
    VECTOR = 1211214,
    MATRIX = 1211216,
    INDEX_SET = 1211218,
    GREATEST_CLASS = 1211225,
    SAMPLED_VALUES = 2048,
    DENSE = -1, /* in place of the number of entries */
};

typedef struct {
    const keel_input *input;
    int integer_bytes;
    keel_gindex class, rows, columns, entries;
    bool dense;
    keel_gindex lengths_at, indices_at, values_at, end; /* offsets in the file */
} object;

static keel_status read_words(const keel_input *input, keel_gindex offset, int count, void *to)
{
    KEEL_TRY(keel_input_read(input, offset, 8 * (keel_gindex)count, to));
    for (char *at = to, *end = at + 8 * (size_t)count; at < end; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = be64toh(word);
        memcpy(at, &word, sizeof word);
    }
    return KEEL_OK;
}

static keel_status read_integers(const object *self, keel_gindex offset, int count, keel_gindex *to)
{
    if (self->integer_bytes == 8)
        return read_words(self->input, offset, count, to);
    KEEL_TRY(keel_input_read(self->input, offset, 4 * (keel_gindex)count, to));
    for (int at = count - 1; at >= 0; at--) { /* backwards, to widen in place */
        uint32_t word;
        memcpy(&word, (char *)to + 4 * (size_t)at, sizeof word);
        to[at] = (int32_t)be32toh(word);
    }
    return KEEL_OK;
}

static keel_status read_lengths(const void *file, keel_gindex first, int count, keel_gindex *to)
{
    const object *self = file;
    if (!self->dense)
        return read_integers(self, self->lengths_at + first * self->integer_bytes, count, to);
    for (int at = 0; at < count; at++)
        to[at] = self->columns;
    return KEEL_OK;
}

static keel_status read_indices(const void *file, keel_gindex first, int count, keel_gindex *to)
{
    const object *self = file;
    if (!self->dense)
        return read_integers(self, self->indices_at + first * self->integer_bytes, count, to);
    for (int at = 0; at < count; at++)
        to[at] = (first + at) % self->columns;
    return KEEL_OK;
}

static keel_status read_values(const void *file, keel_gindex first, int count, double *to)
{
    const object *self = file;
    return read_words(self->input, self->values_at + 8 * first, count, to);
}

static const char *class_name(keel_gindex class)
{
    return class == MATRIX ? "matrix" : class == VECTOR ? "vector" : "index set";
}

static keel_status truncated(const object *self)
{
    return keel_fail(self->input->context, KEEL_BAD_INPUT,
                     "the file is truncated: its %" KEEL_PRI_GINDEX
                     " bytes cannot hold the PETSc %s that its header promises",
                     self->input->bytes, class_name(self->class));
}

/* Whether the file ends or another object begins here. */
static bool is_boundary(const object *self, keel_gindex offset)
{
    keel_gindex class = 0;
    return offset == self->input->bytes || (read_integers(self, offset, 1, &class) == KEEL_OK &&
                                            class >= LEAST_CLASS && class <= GREATEST_CLASS);
}

/* A complex value in single precision is as long as ours, so only its bits can show it. */
static keel_status check_bits(const object *self)
{
    uint64_t words[SAMPLED_VALUES];
    const int count = (int)keel_min(self->entries, SAMPLED_VALUES);
    const keel_gindex middle = self->values_at + (self->entries - count) / 2 * 8;
    KEEL_TRY(read_words(self->input, middle, count, words));
    if (!keel_are_float_pairs(words, count))
        return KEEL_OK;
    return keel_fail(self->input->context, KEEL_BAD_INPUT,
                     "the PETSc %s is complex in single precision, by its values' bits, but a real "
                     "one in double precision is needed",
                     class_name(self->class));
}

static keel_status check_value_type(const object *self)
{
    keel_context *context = self->input->context;
    const char *name = class_name(self->class);
    if (self->entries > 0 && is_boundary(self, self->values_at + 4 * self->entries))
        return keel_fail(context, KEEL_BAD_INPUT,
                         "the PETSc %s is in single precision or truncated, but double precision "
                         "is needed",
                         name);
    if (is_boundary(self, self->end))
        return check_bits(self);
    if (is_boundary(self, self->values_at + 16 * self->entries))
        return keel_fail(context, KEEL_BAD_INPUT,
                         "the PETSc %s is complex (or in quadruple precision), but a real one in "
                         "double precision is needed",
                         name);
    if (self->end > self->input->bytes)
        return truncated(self);
    return keel_fail(context, KEEL_BAD_INPUT,
                     "what follows the PETSc %s at byte %" KEEL_PRI_GINDEX
                     " is no PETSc object: the file is damaged, or complex and truncated",
                     name, self->end);
}

static keel_status read_sizes(object *self, keel_gindex offset)
{
    const int count = self->class == MATRIX ? 3 : 1;
    keel_gindex sizes[3] = {0, 1, DENSE};
    KEEL_TRY(read_integers(self, offset, count, sizes));
    self->rows = sizes[0];
    self->columns = sizes[1];
    self->dense = sizes[2] == DENSE;
    self->lengths_at = offset + count * self->integer_bytes;
    if (sizes[0] < 0 || sizes[1] < 0 || sizes[2] < DENSE)
        return keel_fail(self->input->context, KEEL_BAD_INPUT,
                         "the PETSc %s's header has a negative size", class_name(self->class));
    const double entries = self->dense ? (double)sizes[0] * (double)sizes[1] : (double)sizes[2];
    if (self->rows > self->input->bytes || entries > (double)self->input->bytes)
        return truncated(self);
    self->entries = (keel_gindex)entries;
    return KEEL_OK;
}

static keel_status read_header(object *self, keel_gindex offset)
{
    KEEL_TRY(read_sizes(self, offset + self->integer_bytes));
    const int index_bytes = self->dense ? 0 : self->integer_bytes;
    self->indices_at = self->lengths_at + self->rows * index_bytes;
    self->values_at = self->indices_at + self->entries * index_bytes;
    const int value_bytes = self->class == INDEX_SET ? self->integer_bytes : 8;
    self->end = self->values_at + self->entries * value_bytes;
    return self->class == INDEX_SET ? KEEL_OK : check_value_type(self);
}

static keel_status find_object(const keel_input *input, keel_gindex class, object *self)
{
    uint32_t first_word = 0;
    KEEL_TRY(keel_input_read(input, 0, sizeof first_word, &first_word));
    *self = (object){.input = input, .integer_bytes = first_word ? 4 : 8};
    for (keel_gindex offset = 0; offset != input->bytes; offset = self->end) {
        KEEL_TRY(read_integers(self, offset, 1, &self->class));
        if (self->class != MATRIX && self->class != VECTOR && self->class != INDEX_SET)
            break;
        KEEL_TRY(read_header(self, offset));
        if (self->class == class)
            return KEEL_OK;
    }
    return keel_fail(input->context, KEEL_BAD_INPUT, "found no %s in this PETSc file",
                     class_name(class));
}

static keel_status read_matrix(const keel_input *input, const char *place, keel_rows *rows)
{
    (void)place;
    object matrix;
    keel_status status = keel_agree(input->context, find_object(input, MATRIX, &matrix));
    if (status == KEEL_OK) {
        const keel_compressed source = {matrix.rows, matrix.columns, matrix.entries, false,
                                        &matrix,     read_lengths,   read_indices,   read_values};
        status = keel_read_compressed(input->context, &source, rows);
    }
    return keel_blame_file(input, 0, status);
}

static keel_status read_own_values(const keel_input *input, const keel_partition *partition,
                                   double *values)
{
    object vector;
    KEEL_TRY(find_object(input, VECTOR, &vector));
    KEEL_TRY(keel_check_vector_shape(input->context, vector.rows, 1, partition));
    for (keel_gindex done = 0; done < partition->count; done += KEEL_PIECE)
        KEEL_TRY(read_values(&vector, partition->first + done,
                             (int)keel_min(KEEL_PIECE, partition->count - done), values + done));
    return KEEL_OK;
}

static keel_status read_vector(const keel_input *input, const char *place,
                               const keel_partition *partition, double *values)
{
    (void)place;
    return keel_agree(input->context,
                      keel_blame_file(input, 0, read_own_values(input, partition, values)));
}

const keel_format keel_petsc_format = {read_matrix, read_vector};
