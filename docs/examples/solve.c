/* Solves -u'' = 1 on (0, 1) with u = 0 at both ends, on 100 points for each rank. */
#include <keelson/keelson.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    enum { ROWS = 100 };
    int rank, ranks, starts[ROWS + 1] = {0}, columns[3 * ROWS], entries = 0;
    double values[3 * ROWS], b[ROWS], x[ROWS] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int total = ROWS * ranks;
    for (int i = 0, row = ROWS * rank; i < ROWS; starts[++i] = entries, row++) {
        for (int column = row - (row > 0); column <= row + 1 && column < total; column++) {
            columns[entries] = column;
            values[entries++] = column == row ? 2 : -1;
        }
        b[i] = 1.0 / (total + 1) / (total + 1);
    }

    keel_context *context = NULL;
    keel_matrix *matrix = NULL;
    keel_solver *solver = NULL;
    keel_result result = {0};
    const keel_csr csr = KEEL_CSR(ROWS, starts, columns, values);
    if (keel_context_create(MPI_COMM_WORLD, NULL, &context) ||
        keel_matrix_create(context, &csr, NULL, &matrix) ||
        keel_solver_create(matrix, "type: cg, rtol: 1e-10", &solver) ||
        keel_solve(solver, b, x, &result))
        fprintf(stderr, "%s\n", keel_context_message(context));
    else if (rank == 0)
        printf("%s: u(h) = %.6f\n", keel_reason_name(result.reason), x[0]);
    keel_solver_destroy(solver);
    keel_matrix_destroy(matrix);
    keel_context_destroy(context);
    MPI_Finalize();
    return !result.converged;
}
