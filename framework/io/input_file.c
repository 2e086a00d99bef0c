#include "io/input_file.h"

#include "domain/capacity.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static keel_status open_here(keel_input *input)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    input->descriptor = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (input->descriptor < 0 || fstat(input->descriptor, &about) != 0)
        return keel_bad_file(input, "cannot be read: %s", strerror(errno));
    if (!S_ISREG(about.st_mode))
        return keel_bad_file(input, "cannot be read: it is %s, not a regular file",
                             S_ISDIR(about.st_mode) ? "a folder" : "a pipe or a device");
    input->bytes = about.st_size;
    return KEEL_OK;
}

static keel_status check_size(const keel_input *input)
{
    keel_gindex first_ranks = input->bytes;
    MPI_Bcast(&first_ranks, 1, MPI_INT64_T, 0, input->context->communicator);
    if (first_ranks != input->bytes)
        return keel_bad_file(input, "ranks 0 and %d see different sizes of this file",
                             input->context->rank);
    return input->bytes ? KEEL_OK : keel_bad_file(input, "the file is empty");
}

keel_status keel_input_open(keel_context *context, const char *path, keel_input *input)
{
    *input = (keel_input){context, path, -1, 0};
    keel_status status = keel_agree(context, open_here(input));
    if (status == KEEL_OK)
        status = keel_agree(context, check_size(input));
    if (status != KEEL_OK)
        keel_input_close(input);
    return status;
}

void keel_input_close(keel_input *input)
{
    if (input->descriptor >= 0)
        close(input->descriptor);
    input->descriptor = -1;
}

keel_status keel_input_read(const keel_input *input, keel_gindex offset, keel_gindex bytes,
                            void *to)
{
    for (keel_gindex done = 0; done < bytes;) {
        const ssize_t got =
            pread(input->descriptor, (char *)to + done, (size_t)(bytes - done), offset + done);
        if (got == 0)
            return keel_fail(input->context, KEEL_BAD_INPUT,
                             "the file is truncated: it ends after %" KEEL_PRI_GINDEX " bytes",
                             input->bytes);
        if (got < 0 && errno != EINTR)
            return keel_fail(input->context, KEEL_FAILED, "reading failed: %s", strerror(errno));
        done += got > 0 ? got : 0;
    }
    return KEEL_OK;
}

bool keel_is_gzip(const unsigned char first_bytes[2])
{
    return first_bytes[0] == 0x1F && first_bytes[1] == 0x8B;
}

const char *keel_foreign_format(const char *bytes, size_t count)
{
    static const struct signature {
        size_t offset;
        const char *mark, *name;
    } signatures[] = {
        {257, "ustar", "a tar archive: unpack it first"},
        {0, "PK\x03\x04", "a zip or npz archive: unpack it, or save it with scipy.io.mmwrite"},
        {1, "NUMPY", "a NumPy array: save it with scipy.io.mmwrite or h5py"},
        {0, "BZh", "compressed with bzip2: unpack it, or use gzip"},
        {1, "7zXZ", "compressed with xz: unpack it, or use gzip"},
        {0, "\x28\xB5\x2F\xFD", "compressed with zstd: unpack it, or use gzip"},
        {0, "\x1F\x8B", "gzipped twice: unpack it first"},
        {1, "\x12\x7B", "a gzipped PETSc file: unpack it first"},
        {5, "\x12\x7B", "a gzipped PETSc file: unpack it first"},
        {0, "\x89HDF\r\n\x1A\n", "a gzipped HDF5 file: unpack it first"},
        {0, "\xFF\xFE", "UTF-16 text: save it as UTF-8 or ASCII"},
        {0, "\xFE\xFF", "UTF-16 text: save it as UTF-8 or ASCII"},
        {0, "MATLAB 5", "an old MAT-file: save it with -v7.3"},
        {0, "version https://git-lfs", "a Git LFS pointer: fetch the file that it stands for"},
        {0, NULL, NULL},
    };
    for (const struct signature *known = signatures; known->mark; known++) {
        const size_t length = strlen(known->mark);
        if (known->offset + length <= count && !memcmp(bytes + known->offset, known->mark, length))
            return known->name;
    }
    return NULL;
}

keel_status keel_check_matrix_shape(keel_context *context, keel_gindex rows, keel_gindex columns,
                                    double entries)
{
    if (rows != columns || rows == 0)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "the matrix is %s, %" KEEL_PRI_GINDEX " x %" KEEL_PRI_GINDEX
                         ", but a square one is needed",
                         rows == columns ? "empty" : "rectangular", rows, columns);
    return keel_check_matrix_memory(context, (double)rows, entries);
}

keel_status keel_check_vector_shape(keel_context *context, keel_gindex rows, keel_gindex columns,
                                    const keel_partition *partition)
{
    if (rows != 1 && columns != 1)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "a vector is needed, but this is a %" KEEL_PRI_GINDEX
                         " x %" KEEL_PRI_GINDEX " matrix",
                         rows, columns);
    if (rows * columns != partition->total)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "the vector has %" KEEL_PRI_GINDEX
                         " entries, but the matrix has %" KEEL_PRI_GINDEX " rows",
                         rows * columns, partition->total);
    return KEEL_OK;
}
