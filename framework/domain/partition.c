#include "domain/partition.h"

#include "base/memory.h"

static keel_status check_count(keel_context *context, keel_gindex count)
{
    if (count < 0)
        return keel_fail(context, KEEL_BAD_INPUT, "rank %d has a negative number of rows",
                         context->rank);
    if (count > KEEL_INDEX_LIMIT)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "rank %d would own %" KEEL_PRI_GINDEX
                         " rows, above the limit of %d a rank: use more ranks",
                         context->rank, count, KEEL_INDEX_LIMIT);
    return KEEL_OK;
}

keel_status keel_partition_create(keel_context *context, keel_gindex count,
                                  keel_partition *partition)
{
    *partition = (keel_partition){0};
    keel_gindex *begins = KEEL_NEW(keel_gindex, context->size + 1);
    const keel_status status =
        keel_agree(context, begins ? check_count(context, count)
                                   : keel_allocated(context, false, "a partition"));
    if (status != KEEL_OK) {
        keel_free(begins);
        return status;
    }
    MPI_Allgather(&count, 1, MPI_INT64_T, begins + 1, 1, MPI_INT64_T, context->communicator);
    for (int rank = 0; rank < context->size; rank++)
        begins[rank + 1] += begins[rank];
    *partition = (keel_partition){begins[context->size], begins[context->rank], (keel_index)count,
                                  context->size, begins};
    return KEEL_OK;
}

void keel_partition_destroy(keel_partition *partition)
{
    keel_free(partition->begins);
    *partition = (keel_partition){0};
}
