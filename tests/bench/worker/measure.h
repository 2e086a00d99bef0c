/* How everything is timed. All ranks of the world call these together, and get the same answer. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdbool.h>

/* Waits for all ranks, and gives the time. */
double start_clock(void);

/* The seconds that the slowest rank took since start_clock. */
double stop_clock(double start);

double largest_of_ranks(double value);

/* A measurement is repeated `least` times, and then until `seconds` have passed:
 *     for (rounds turn = {.least = 3, .seconds = 0.1}; another_round(&turn);) */
typedef struct {
    int least;
    double seconds;
    int begun;
    double start;
} rounds;

bool another_round(rounds *turn);

#endif
