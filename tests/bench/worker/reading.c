/* How long a file takes to become distributed rows. */
#include "measure.h"
#include "own.h"
#include "sections.h"

#include "io/files.h"

json_t *time_reading(keel_context *context, json_t *job)
{
    const char *path;
    int repeats;
    unpack(context, job, "{s:s, s:i}", "path", &path, "repeats", &repeats);
    double best = INFINITY;
    for (rounds turn = {.least = repeats}; another_round(&turn);) {
        keel_rows rows;
        const double start = start_clock();
        require(context, keel_read_matrix(context, path, NULL, &rows));
        best = fmin(best, stop_clock(start));
        keel_rows_destroy(&rows);
    }
    return json_pack("{s:f}", "seconds", best);
}
