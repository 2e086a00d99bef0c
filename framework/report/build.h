/* How this Keelson was built. Nothing here needs MPI to have started. */
#ifndef KEEL_REPORT_BUILD_H
#define KEEL_REPORT_BUILD_H

#include <jansson.h>
#include <mpi.h>

typedef struct {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
} keel_mpi_name;

/* Such as "Open MPI v4.1.4". */
keel_mpi_name keel_name_mpi(void);

/* An object of texts and booleans; NULL if memory runs out. */
json_t *keel_json_build(void);

#endif
