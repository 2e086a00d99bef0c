#include "cli/launcher.h"

#include "base/numbers.h"
#include "report/build.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* MPI launchers come before Slurm, since they may run inside one of its steps. A batch script
 * has SLURM_NTASKS but, not being a step, no SLURM_STEP_NUM_TASKS. */
static const struct {
    const char *tasks, *task;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"},               /* Hydra, srun --mpi=pmi2, Flux */
    {"MPI_LOCALNRANKS", "MPI_LOCALRANKID"}, /* Hydra with PMI over a port */
    {"PALS_LOCAL_SIZE", "PALS_RANKID"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
};

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

keel_launch keel_detect_launch(void)
{
    /* The shell of `srun --pty` inherits its step's variables, but what it starts runs alone. */
    const bool in_shell = getenv("SLURM_PTY_PORT") != NULL;
    for (int index = 0; index < KEEL_LENGTH(launchers); index++) {
        const char *variable = launchers[index].tasks;
        if (number_in(variable) > 0 && !(in_shell && strstr(variable, "SLURM")))
            return (keel_launch){variable, number_in(variable),
                                 number_in(launchers[index].task) == 0};
    }
    /* PMIx gives only the task's number, so the second is the first to know that it has company. */
    const long task = number_in("PMIX_RANK");
    return (keel_launch){getenv("PMIX_RANK") ? "PMIX_RANK" : NULL, task + 1, task <= 1};
}

keel_status keel_check_launch(keel_context *context, const keel_launch *launch)
{
    if (context->size > 1 || launch->tasks <= 1)
        return KEEL_OK;
    return keel_fail(context, KEEL_BAD_INPUT,
                     "%s says that several tasks were started, but each sees an MPI world of one. "
                     "Keelson was built with %s: start it with that MPI's launcher",
                     launch->evidence, keel_name_mpi().text);
}

/* Whether the parent's same descriptor is our terminal, with the parent in the foreground. */
static bool parent_has_terminal(int descriptor)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)getppid(), descriptor);
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISCHR(about.st_mode))
        return false;
    const int device = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (device < 0)
        return false;
    const bool foreground = tcgetpgrp(device) == getpgid(getppid());
    close(device);
    return foreground;
}

bool keel_reaches_terminal(const keel_launch *launch, FILE *stream)
{
    const char *terminal = getenv("TERM");
    if (!isatty(fileno(stream)) || (terminal && strcmp(terminal, "dumb") == 0))
        return false;
    /* Open MPI gives each rank a pseudo-terminal, even when its own output goes to a file. */
    return !launch->evidence || parent_has_terminal(fileno(stream));
}
