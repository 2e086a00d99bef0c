/* Jacobi preconditioner: divides each residual entry by the matrix's diagonal entry. */
#include "plugins.h"

#include <keelson/preconditioner.h>

static const keel_option options[] = {
    KEEL_REAL("damping", 1.0, KEEL_POSITIVE, "factor applied to the inverse diagonal"),
    KEEL_END_OPTIONS,
};

static keel_status setup(keel_preconditioner *self, const keel_matrix *matrix)
{
    KEEL_TRY(keel_matrix_diagonal(matrix, self->scale));
    const keel_gindex row = keel_vector_first_zero(self->scale);
    if (row >= 0)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "jacobi: row %" KEEL_PRI_GINDEX " has a zero diagonal", row + 1);
    keel_vector_reciprocal(self->scale, keel_get_real(self->settings, "damping"));
    return KEEL_OK;
}

static const keel_preconditioner_operations operations = {.form = KEEL_POINTWISE, .setup = setup};

const keel_plugin keel_jacobi_plugin = {
    .abi = KEEL_PLUGIN_ABI,
    .kind = "preconditioner",
    .name = "jacobi",
    .summary = "divides by the matrix's diagonal",
    .options = options,
    .operations = &operations,
};
