/* GMRES's small least-squares problem, min |beta e1 - H y|, kept triangular by plane rotations as
 * H grows by columns. */
#ifndef KEEL_KRYLOV_HESSENBERG_H
#define KEEL_KRYLOV_HESSENBERG_H

#include <stdbool.h>

typedef struct {
    int columns;      /* that are closed */
    double *triangle; /* packed by columns */
    double *cosines, *sines;
    double *known; /* the rotated right-hand side */
} keel_hessenberg;

/* False if there is no memory. */
bool keel_hessenberg_create(int most_columns, keel_hessenberg *problem);

/* Accepts a zeroed problem. */
void keel_hessenberg_destroy(keel_hessenberg *problem);

void keel_hessenberg_restart(keel_hessenberg *problem, double beta);

/* Begins a column with its entries down to the diagonal. */
void keel_hessenberg_open(keel_hessenberg *problem, const double *entries);

/* The least residual if the open column had this entry below its diagonal. */
double keel_hessenberg_predict(const keel_hessenberg *problem, double below);

/* Ends the open column with that entry. If it would leave a pivot of at most `noise`, the column
 * adds nothing to the others: it is dropped, and the result is false. */
bool keel_hessenberg_close(keel_hessenberg *problem, double below, double noise);

double keel_hessenberg_residual(const keel_hessenberg *problem);

/* One entry for each closed column. */
void keel_hessenberg_solve(const keel_hessenberg *problem, double *y);

#endif
