/* Vectors in HDF5: each is one dataset. */
#include "io/files.h"

#if KEELSON_HDF5
#include "io/hdf5_access.h"
#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const USUAL_DATASET = "/solution";

enum { ROOM_FOR_METADATA = 1 << 14, PLAIN_NAME_LIMIT = 128 };

/* A dataset that is not one of a sparse matrix's. */
static bool is_vector(hid_t file, const char *path)
{
    static const char *const parts[] = {"data", "indices", "indptr", "ir",
                                        "jc",   "shape",   "format", NULL};
    const char *name = strrchr(path, '/') + 1;
    char parent[KEEL_HDF5_NAME_LIMIT];
    snprintf(parent, sizeof parent, "%.*s", (int)(name - path), path);
    for (const char *const *part = parts; *part; part++)
        if (strcmp(name, *part) == 0 && keel_hdf5_is_matrix(file, parent))
            return false;
    const hid_t dataset = H5Dopen2(file, path, H5P_DEFAULT);
    keel_hdf5_release(dataset);
    return dataset >= 0;
}

static keel_status read_own_values(keel_hdf5 *session, const char *path, const char *dataset,
                                   const keel_partition *partition, double *values)
{
    KEEL_TRY(keel_hdf5_open(session, path));
    char found[KEEL_HDF5_NAME_LIMIT];
    if (!dataset && keel_hdf5_has(session->file, USUAL_DATASET))
        dataset = USUAL_DATASET;
    if (!dataset)
        KEEL_TRY(keel_hdf5_find_only(session, is_vector, "dataset with a vector", found));
    keel_hdf5_array array;
    keel_status status =
        keel_hdf5_open_array(session->context, session->file, dataset ? dataset : found, &array);
    if (status == KEEL_OK)
        status = keel_check_vector_shape(session->context, array.rows, array.columns, partition);
    if (status == KEEL_OK)
        status =
            keel_hdf5_read(&array, partition->first, partition->count, H5T_NATIVE_DOUBLE, values);
    keel_hdf5_release(array.id);
    return status;
}

static keel_status read_vector(const keel_input *input, const char *dataset,
                               const keel_partition *partition, double *values)
{
    keel_hdf5 session = keel_hdf5_begin(input->context);
    const keel_status status = read_own_values(&session, input->path, dataset, partition, values);
    keel_hdf5_end(&session, status);
    return keel_agree(input->context, keel_blame_file(input, 0, status));
}

const keel_format keel_hdf5_format = {keel_hdf5_read_matrix, read_vector};

typedef struct {
    keel_hdf5 session;
    keel_output output; /* open on rank 0 alone */
    int folder;         /* open on every rank */
    const keel_partition *partition;
} writer;

/* Collective. Call it straight after the HDF5 call whose result it takes. */
static keel_status agree_on_step(const writer *self, int64_t result)
{
    keel_context *context = self->session.context;
    if (result < 0) {
        keel_hdf5_explain(context, "writing failed");
        keel_set_message(context, "%s: %s", self->output.path, keel_context_message(context));
    }
    return keel_agree(context, result < 0 ? KEEL_FAILED : KEEL_OK);
}

/* Collective. HDF5 cannot close a file after a failed write, and MPI-IO may not report one. So a
 * full disk has to show before they write. */
static keel_status reserve_space(const writer *self)
{
    keel_context *context = self->session.context;
    const keel_gindex bytes = self->partition->total * (keel_gindex)sizeof(double);
    const int error = context->rank == 0
                          ? posix_fallocate(self->output.descriptor, 0, bytes + ROOM_FOR_METADATA)
                          : 0;
    return keel_agree(context, error ? keel_fail(context, KEEL_FAILED, "%s: writing failed: %s",
                                                 self->output.path, strerror(error))
                                     : KEEL_OK);
}

/* Collective. Names the temporary file through its folder's descriptor, since MPI-IO does not take
 * every path: Open MPI 4 overruns a buffer at about 240 bytes, and ROMIO takes all before a colon
 * for the kind of file system. */
static keel_status name_plainly(writer *self, char name[PLAIN_NAME_LIMIT])
{
    keel_context *context = self->session.context;
    char path[PATH_MAX];
    MPI_Bcast(self->output.temporary, PATH_MAX, MPI_CHAR, 0, context->communicator);
    memcpy(path, self->output.temporary, PATH_MAX);
    self->folder = open(dirname(path), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (self->folder < 0)
        keel_set_message(context, "%s: rank %d cannot reach the folder: %s", self->output.path,
                         context->rank, strerror(errno));
    memcpy(path, self->output.temporary, PATH_MAX);
    snprintf(name, PLAIN_NAME_LIMIT, "/proc/self/fd/%d/%s", self->folder, basename(path));
    return keel_agree(context, self->folder < 0 ? KEEL_FAILED : KEEL_OK);
}

static keel_status create_file(writer *self)
{
    keel_context *context = self->session.context;
    KEEL_TRY(reserve_space(self));
    char name[PLAIN_NAME_LIMIT];
    KEEL_TRY(name_plainly(self, name));
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, context->communicator, MPI_INFO_NULL);
    self->session.file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const keel_status status = agree_on_step(self, self->session.file);
    keel_hdf5_release(access);
    return status == KEEL_OK ? reserve_space(self) : status; /* creating it gave the space up */
}

static keel_status write_version(const writer *self)
{
    const int version = KEEL_HDF5_VERSION;
    const hid_t scalar = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(self->session.file, KEEL_HDF5_VERSION_NAME, H5T_STD_I32LE,
                                       scalar, H5P_DEFAULT, H5P_DEFAULT);
    const keel_status status = agree_on_step(self, H5Awrite(attribute, H5T_NATIVE_INT, &version));
    keel_hdf5_release(attribute);
    keel_hdf5_release(scalar);
    return status;
}

static keel_status write_values(const writer *self, const char *name, const double *values)
{
    const hsize_t total = (hsize_t)self->partition->total, first = (hsize_t)self->partition->first;
    const hsize_t count = (hsize_t)self->partition->count;
    const hid_t stored = H5Screate_simple(1, &total, NULL),
                held = H5Screate_simple(1, &count, NULL);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    const hid_t dataset = H5Dcreate2(self->session.file, name, H5T_IEEE_F64LE, stored, links,
                                     H5P_DEFAULT, H5P_DEFAULT);
    keel_status status = agree_on_step(self, dataset);
    if (status == KEEL_OK) {
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, &first, NULL, &count, NULL);
        status = agree_on_step(
            self,
            count ? H5Dwrite(dataset, H5T_NATIVE_DOUBLE, held, stored, H5P_DEFAULT, values) : 0);
    }
    keel_hdf5_release(dataset);
    keel_hdf5_release(links);
    keel_hdf5_release(held);
    keel_hdf5_release(stored);
    return status;
}

static keel_status write_file(writer *self, const char *dataset, const double *values)
{
    KEEL_TRY(create_file(self));
    KEEL_TRY(write_version(self));
    KEEL_TRY(write_values(self, dataset, values));
    /* Each node's cache must reach the disk before rank 0 renames the file. */
    KEEL_TRY(agree_on_step(self, H5Fflush(self->session.file, H5F_SCOPE_GLOBAL)));
    const herr_t closed = H5Fclose(self->session.file);
    self->session.file = H5I_INVALID_HID;
    return agree_on_step(self, closed);
}

static keel_status write_beside(keel_context *context, const char *path, const char *dataset,
                                const keel_partition *partition, const double *values, bool keeps)
{
    const bool leads = context->rank == 0;
    writer self = {.output.path = path, .folder = -1, .partition = partition};
    KEEL_TRY(
        keel_agree(context, leads ? keel_output_open(context, path, true, &self.output) : KEEL_OK));
    self.session = keel_hdf5_begin(context);
    keel_status status = write_file(&self, dataset ? dataset : USUAL_DATASET, values);
    keel_hdf5_end(&self.session, status);
    if (self.folder >= 0)
        close(self.folder);
    if (leads && keeps && status == KEEL_OK)
        status = keel_output_commit(context, &self.output);
    else if (leads)
        keel_output_discard(&self.output);
    return keel_agree(context, status);
}

/* Only a rehearsal shows that every node sees the folder, and that MPI-IO works there. */
keel_status keel_check_vector_output(keel_context *context, const char *path)
{
    const keel_status status = write_beside(context, path, NULL, &(keel_partition){0}, NULL, false);
    return status == KEEL_FAILED ? KEEL_BAD_INPUT : status;
}

keel_status keel_write_vector(keel_context *context, const char *path, const char *dataset,
                              const keel_partition *partition, const double *values)
{
    return write_beside(context, path, dataset, partition, values, true);
}
#endif
