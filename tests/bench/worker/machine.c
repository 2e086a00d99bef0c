/* What the figures depend on: PETSc's build, its BLAS, and the memory's bandwidth. This file is
 * compiled for the processor at hand, so that the loops are limited by memory alone. */
#include "measure.h"
#include "own.h"
#include "peer.h"
#include "sections.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "context/context.h"

enum { ARRAYS = 4, LENGTH = 20 * 1000 * 1000, LANES = 32 };

typedef struct {
    double *restrict a, *restrict b, *restrict c, *restrict d;
} arrays;

static void read_four(arrays v)
{
    double sums[LANES] = {0};
    for (int i = 0; i < LENGTH; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += v.a[i + lane] * v.b[i + lane] + v.c[i + lane] * v.d[i + lane];
    for (int lane = 0; lane < LANES; lane++)
        v.a[lane] = 1 / (1 + sums[lane]);
}

static void update_one(arrays v)
{
    for (int i = 0; i < LENGTH; i++)
        v.a[i] += v.b[i] * v.c[i] - v.d[i];
}

static void update_two(arrays v)
{
    for (int i = 0; i < LENGTH; i++) {
        v.a[i] += 0.5 * v.c[i];
        v.b[i] -= 0.5 * v.d[i];
    }
}

/* Stores go only where the loop has just read, so that there is no hidden traffic. */
static const struct {
    void (*run)(arrays v);
    int words; /* read or written for each index */
} loops[] = {{read_four, 4}, {update_one, 5}, {update_two, 6}};

/* Bytes a second over all ranks, in the best loop. */
static double bandwidth(keel_context *context)
{
    double *memory = KEEL_NEW(double, (keel_gindex)ARRAYS *LENGTH);
    require(context, keel_allocated(context, memory, "the bandwidth test"));
    for (int i = 0; i < ARRAYS * LENGTH; i++)
        memory[i] = 1;
    double best = 0;
    for (rounds turn = {.least = 5}; another_round(&turn);)
        for (int i = 0; i < KEEL_LENGTH(loops); i++) {
            const double start = start_clock();
            loops[i].run(
                (arrays){memory, memory + LENGTH, memory + 2 * LENGTH, memory + 3 * LENGTH});
            best = fmax(best, (double)sizeof(double) * LENGTH * loops[i].words / stop_clock(start));
        }
    keel_free(memory);
    return best * context->size;
}

json_t *describe_machine(keel_context *context, json_t *job)
{
    (void)job;
    PetscInt major, minor, patch;
    PETSC(PetscGetVersionNumber(&major, &minor, &patch, NULL));
    return json_pack("{s:o, s:s, s:s, s:f}", "petsc",
                     json_sprintf("%d.%d.%d", (int)major, (int)minor, (int)patch), "blas_file",
                     peer_blas_file(), "blas_kernels", peer_blas_kernels(), "bandwidth",
                     bandwidth(context));
}
