/* A loadable preconditioner: Jacobi's, on the diagonal's magnitudes and with a stand-in for its
 * zeros. It is positive definite whatever the matrix, and so suits saddle-point systems. */
#include <keelson/keelson.h>

static const keel_option options[] = {
    KEEL_REAL("zero_as", 1.0, KEEL_POSITIVE, "what stands in for a zero on the diagonal"),
    KEEL_END_OPTIONS,
};

static keel_status setup(keel_preconditioner *self, const keel_matrix *matrix)
{
    if (self->scale->scalar != KEEL_FLOAT64)
        return keel_fail(self->context, KEEL_BAD_INPUT, "abs_jacobi needs precision float64");
    KEEL_TRY(keel_matrix_diagonal(matrix, self->scale));
    const double zero_as = keel_get_real(self->settings, "zero_as");
    double *scale = self->scale->data;
    for (keel_index row = 0; row < self->scale->rows; row++)
        scale[row] = 1 / (scale[row] == 0 ? zero_as : fabs(scale[row]));
    return KEEL_OK;
}

static const keel_preconditioner_operations operations = {.form = KEEL_POINTWISE, .setup = setup};

static const keel_plugin abs_jacobi = {
    .abi = KEEL_PLUGIN_ABI,
    .kind = "preconditioner",
    .name = "abs_jacobi",
    .summary = "divides by the magnitudes of the matrix's diagonal",
    .options = options,
    .operations = &operations,
};

keel_status keel_register_plugins(keel_context *context)
{
    return keel_register(context, &abs_jacobi);
}
