#include "krylov/hessenberg.h"

#include <math.h>
#include <stdlib.h>

static double *column_of(const keel_hessenberg *problem, int column)
{
    return problem->triangle + (size_t)column * (size_t)(column + 1) / 2;
}

bool keel_hessenberg_create(int most_columns, keel_hessenberg *problem)
{
    const size_t count = (size_t)most_columns;
    double *numbers = malloc((count * (count + 1) / 2 + 3 * count + 1) * sizeof(double));
    if (!numbers)
        return false;
    *problem = (keel_hessenberg){.cosines = numbers,
                                 .sines = numbers + count,
                                 .known = numbers + 2 * count,
                                 .triangle = numbers + 3 * count + 1};
    return true;
}

void keel_hessenberg_destroy(keel_hessenberg *problem)
{
    free(problem->cosines);
}

void keel_hessenberg_restart(keel_hessenberg *problem, double beta)
{
    problem->columns = 0;
    problem->known[0] = beta;
}

void keel_hessenberg_open(keel_hessenberg *problem, const double *entries)
{
    double *column = column_of(problem, problem->columns);
    double upper = entries[0];
    for (int i = 0; i < problem->columns; i++) {
        column[i] = problem->cosines[i] * upper + problem->sines[i] * entries[i + 1];
        upper = problem->cosines[i] * entries[i + 1] - problem->sines[i] * upper;
    }
    column[problem->columns] = upper;
}

double keel_hessenberg_predict(const keel_hessenberg *problem, double below)
{
    const int last = problem->columns;
    return fabs(problem->known[last]) * (below / hypot(column_of(problem, last)[last], below));
}

bool keel_hessenberg_close(keel_hessenberg *problem, double below, double noise)
{
    const int last = problem->columns;
    double *diagonal = &column_of(problem, last)[last];
    const double pivot = hypot(*diagonal, below);
    if (!(pivot > noise) || isinf(pivot))
        return false;
    problem->cosines[last] = *diagonal / pivot;
    problem->sines[last] = below / pivot;
    *diagonal = pivot;
    problem->known[last + 1] = -problem->sines[last] * problem->known[last];
    problem->known[last] *= problem->cosines[last];
    problem->columns++;
    return true;
}

double keel_hessenberg_residual(const keel_hessenberg *problem)
{
    return fabs(problem->known[problem->columns]);
}

void keel_hessenberg_solve(const keel_hessenberg *problem, double *y)
{
    for (int i = 0; i < problem->columns; i++)
        y[i] = problem->known[i];
    for (int j = problem->columns - 1; j >= 0; j--) {
        const double *column = column_of(problem, j);
        y[j] /= column[j];
        for (int i = 0; i < j; i++)
            y[i] -= column[i] * y[j];
    }
}
