#include "measure.h"

#include <mpi.h>

double start_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

double stop_clock(double start)
{
    return largest_of_ranks(MPI_Wtime() - start);
}

double largest_of_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

bool another_round(rounds *turn)
{
    if (turn->begun == 0)
        turn->start = start_clock();
    return turn->begun++ < turn->least || stop_clock(turn->start) < turn->seconds;
}
