/* A loadable app that does on request what a real one does only rarely or after a long time. */
#include <keelson/app.h>

static const keel_option options[] = {
    KEEL_BOOLEAN("fail", false, "fail on the last rank alone"),
    KEEL_END_OPTIONS,
};

static keel_status check(keel_context *context, const keel_settings *deck)
{
    (void)context;
    (void)deck;
    return KEEL_OK;
}

static keel_status run(keel_context *context, const keel_settings *deck, keel_report *report)
{
    int rank = 0, ranks = 0;
    MPI_Comm_rank(keel_context_communicator(context), &rank);
    MPI_Comm_size(keel_context_communicator(context), &ranks);
    keel_report_progress(report, 0.5, "halfway");
    keel_report_real(report, "undefined", NAN);
    keel_report_text(report, "text", "\"caf\xE9\"\n\xC3\xA9");
    const bool fails = keel_get_boolean(deck, "fail") && rank == ranks - 1;
    return keel_agree(context,
                      fails ? keel_fail(context, KEEL_FAILED, "rank %d gave up", rank) : KEEL_OK);
}

static const keel_app_operations operations = {.check = check, .run = run};

static const keel_plugin probe = {
    .abi = KEEL_PLUGIN_ABI,
    .kind = "app",
    .name = "probe",
    .summary = "exercises the report",
    .options = options,
    .operations = &operations,
};

keel_status keel_register_plugins(keel_context *context)
{
    return keel_register(context, &probe);
}
