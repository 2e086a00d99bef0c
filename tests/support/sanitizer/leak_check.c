/* Linked into programs that are built with the address sanitizer. MPI leaks while it starts, and
 * as it ends it unloads the modules by whose names that could be suppressed. So its start goes
 * unrecorded, and the one check for leaks comes just before its end. */
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

#pragma GCC visibility push(default)

/* What Open MPI's modules and progress threads never free. */
const char *__lsan_default_suppressions(void)
{
    return "leak:/mca_\nleak:libmca_common\nleak:libopen-pal\nleak:libpmix\nleak:libevent\n";
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    const int code = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return code;
}

int MPI_Finalize(void)
{
    __lsan_do_leak_check();
    return PMPI_Finalize();
}

#pragma GCC visibility pop
