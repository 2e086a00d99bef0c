#include "domain/finite_rows.h"

#include "base/numbers.h"

keel_gindex keel_first_not_finite(const double *values, keel_gindex count)
{
    for (keel_gindex at = 0; at < count; at++)
        if (!isfinite(values[at]))
            return at;
    return -1;
}

static keel_status check_own(keel_context *context, const keel_rows *rows)
{
    const keel_gindex at = keel_first_not_finite(rows->values, keel_rows_entries(rows));
    if (at < 0)
        return KEEL_OK;
    const keel_gindex next_row = keel_lower_bound(rows->starts, rows->partition.count, at + 1);
    return keel_fail(context, KEEL_BAD_INPUT,
                     "the entry in row %" KEEL_PRI_GINDEX " and column %" KEEL_PRI_GINDEX " is %s",
                     rows->partition.first + next_row, keel_rows_column(rows, at) + 1,
                     isnan(rows->values[at]) ? "NaN" : "infinite");
}

keel_status keel_rows_require_finite(keel_context *context, keel_rows *rows)
{
    const keel_status status = keel_agree(context, check_own(context, rows));
    if (status != KEEL_OK)
        keel_rows_destroy(rows);
    return status;
}
