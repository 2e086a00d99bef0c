#include "context/threads.h"

#if KEELSON_THREADS

#include "base/numbers.h"
#include "transport/network.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* A processor is a hardware thread. A core goes by the number of its first processor. */
typedef struct {
    int processors[CPU_SETSIZE], cores[CPU_SETSIZE];
} usage;

/* Reads up to two integers from the start of a file; those that are not there stay as they were. */
static void read_integers(const char *path, long *values, int count)
{
    char line[64] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    char *at = fgets(line, sizeof line, file), *end = NULL;
    fclose(file);
    for (int index = 0; at && index < count; index++, at = end) {
        const long value = strtol(at, &end, 10);
        values[index] = end != at ? value : values[index];
    }
}

static int core_of(int processor)
{
    char path[96];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
             processor);
    long first = processor;
    read_integers(path, &first, 1);
    return (int)first;
}

/* Under OMP_PROC_BIND, OpenMP has narrowed this thread's mask to one of the rank's places. */
static cpu_set_t bound_processors(void)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(0, sizeof mask, &mask);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int members[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, members);
        for (int member = 0; member < count; member++)
            CPU_SET(members[member], &mask);
    }
    return mask;
}

static usage own_usage(void)
{
    const cpu_set_t mask = bound_processors();
    usage own = {0};
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        if (CPU_ISSET(processor, &mask))
            own.processors[processor] = own.cores[core_of(processor)] = 1;
    return own;
}

/* Each core or processor is split evenly among its users. */
static int share_of(const int *own, const int *users, int strangers)
{
    double share = 1e-9; /* so that three thirds make one */
    for (int unit = 0; unit < CPU_SETSIZE; unit++)
        share += own[unit] ? 1.0 / (users[unit] + strangers) : 0;
    return (int)share;
}

/* A container may see all of a machine's cores and yet get the time of only a few. */
static long cores_by_quota(void)
{
    long quota_and_period[2] = {CPU_SETSIZE, 1};
    read_integers("/sys/fs/cgroup/cpu.max", quota_and_period, 2);
    return keel_divide_up(quota_and_period[0], keel_max(quota_and_period[1], 1));
}

static int available_threads(const keel_context *context)
{
    const usage own = own_usage();
    usage users = own;
    const int node_ranks = keel_network_node_ranks(context);
    MPI_Allreduce(MPI_IN_PLACE, &users, 2 * CPU_SETSIZE, MPI_INT, MPI_SUM,
                  keel_network_node(context));
    if (getenv("OMP_NUM_THREADS"))
        return (int)keel_min(omp_get_max_threads(), share_of(own.processors, users.processors, 0));
    /* Ranks outside the communicator cannot be asked, and may be bound to the same cores. */
    int world = 1;
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    const int strangers = (int)keel_max(world - context->size, 0);
    return (int)keel_min(share_of(own.cores, users.cores, strangers),
                         cores_by_quota() / node_ranks);
}

int keel_count_threads(const keel_context *context, int requested)
{
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    int threads = requested > 0 ? requested : available_threads(context);
    threads = level < MPI_THREAD_FUNNELED ? 1 : (int)keel_min(threads, omp_get_thread_limit());
    MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_MIN, context->communicator);
    return (int)keel_max(threads, 1);
}

#else

int keel_count_threads(const keel_context *context, int requested)
{
    (void)context;
    (void)requested;
    return 1;
}

#endif
