/* Runs the phases of a pass on each thread's part, with the halo exchange between them. */
#include "cpu/cpu.h"

#if KEELSON_THREADS
#define OMP(directive) _Pragma(directive)
#else
#define OMP(directive)
#endif

static void clear(double *sums, int count)
{
    for (int k = 0; k < count; k++)
        sums[k] = 0;
}

/* Within a parallel region, and with no barrier at its end. */
static void on_each_part(keel_phase *phase, const keel_sweep *sweep)
{
    const keel_part *parts = sweep->product->parts;
    OMP("omp for schedule(static) nowait")
    for (int part = 0; part < sweep->product->part_count; part++)
        phase(sweep, &parts[part], parts[part].sums);
}

/* In a fixed order, and leaves the parts' sums cleared for the next pass. */
static void collect_sums(const keel_sweep *sweep, double *sums)
{
    for (int number = 0; number < sweep->product->part_count; number++) {
        double *own = sweep->product->parts[number].sums;
        for (int k = 0; k < sweep->sum_count; k++)
            sums[k] += own[k];
        clear(own, sweep->sum_count);
    }
}

static void multiply_on_one_thread(keel_sweep *sweep, const keel_ghost_source *ghosts, double *sums)
{
    const keel_kernels *kernels = sweep->product->kernels;
    const keel_part *part = sweep->product->parts;
    if (ghosts) {
        kernels->shared(sweep, part, sums);
        ghosts->begin(ghosts->data, sweep->operand);
    }
    kernels->interior[sweep->by_stretches](sweep, part, sums);
    if (ghosts) {
        sweep->ghosts = ghosts->end(ghosts->data);
        kernels->boundary(sweep, part, sums);
    }
}

/* Only the calling thread communicates. */
static void multiply_on_threads(keel_sweep *sweep, const keel_ghost_source *ghosts)
{
    const keel_kernels *kernels = sweep->product->kernels;
    OMP("omp parallel num_threads(sweep->product->part_count)")
    {
        if (sweep->before.count > 0) {
            on_each_part(kernels->shared, sweep);
            OMP("omp barrier")
        }
        OMP("omp master")
        if (ghosts)
            ghosts->begin(ghosts->data, sweep->operand);
        on_each_part(kernels->interior[sweep->by_stretches], sweep);
        if (ghosts) {
            OMP("omp master")
            sweep->ghosts = ghosts->end(ghosts->data);
            OMP("omp barrier")
            on_each_part(kernels->boundary, sweep);
        }
    }
}

void keel_cpu_run_product(keel_product *product, const keel_pass *pass,
                          const keel_operands *operands, const keel_ghost_source *ghosts,
                          double *sums)
{
    keel_sweep sweep = {
        product, pass->before,    pass->after, operands, operands->vectors[pass->operand],
        NULL,    pass->sum_count, false};
    keel_add_hints(&sweep, false);
    clear(sums, pass->sum_count);
    if (product->part_count == 1) {
        multiply_on_one_thread(&sweep, ghosts, sums);
        return;
    }
    multiply_on_threads(&sweep, ghosts);
    collect_sums(&sweep, sums);
}

void keel_cpu_run_stage(keel_product *product, keel_stage stage, const void *start,
                        const keel_operands *operands, int sum_count, double *sums)
{
    keel_sweep sweep = {product, {NULL, 0}, stage, operands, start, NULL, sum_count, false};
    keel_add_hints(&sweep, start != NULL);
    clear(sums, sum_count);
    if (product->part_count == 1) {
        product->kernels->alone[sweep.by_stretches](&sweep, product->parts, sums);
        return;
    }
    OMP("omp parallel num_threads(product->part_count)")
    on_each_part(product->kernels->alone[sweep.by_stretches], &sweep);
    collect_sums(&sweep, sums);
}
