/* Commands, exit statuses, the summary, launchers and what reaches a terminal or a log. */
#include "integration/support/program.h"

#include <string.h>

#define ROD "\"$SOURCE/input/files.yaml\""
#define PROBE "/dev/null app=probe plugins=[\"$PLUGINS/libprobe.so\"]"

static void help_and_version(void **state)
{
    (void)state;
    assert_prints(shell("\"$KEELSON\" --help"), 0, "keelson check DECK");
    assert_prints(shell("\"$KEELSON\" run -h"), 0, "keelson run DECK");
    assert_prints(shell("\"$KEELSON\" --version"), 0, "keelson " KEELSON_VERSION "\n");
    assert_error(shell("\"$KEELSON\" list >/dev/full"), 1, "cannot write to standard output");
}

static void bad_usage_is_status_2(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"", "usage: keelson COMMAND"},
        {"chekc x", "unknown command 'chekc'; did you mean 'check'?"},
        {"check", "usage: keelson check DECK"},
        {"check " ROD " --summary s", "unknown option '--summary'"},
        {"check " ROD " other.yaml", "override 'other.yaml': expected key.path=value"},
        {"list krylof", "did you mean 'krylov'?"},
        {"list krylov rtol=1", "only 'plugins' can be set here"},
        {"describe krylov", "usage: keelson describe KIND NAME"},
        {"describe krylov CG", "unknown krylov 'CG'; did you mean 'cg'?"},
        {"describe krylov cg rtoll=1", "did you mean 'rtol'?"},
        {"run " ROD " --summary", "--summary needs a file"},
        {"run " ROD " --sumary s", "unknown option '--sumary'"},
    };
    for (int index = 0; index < KEEL_LENGTH(cases); index++)
        assert_refused(shell("\"$KEELSON\" %s", cases[index][0]), cases[index][1]);
    assert_refused(shell("$MPIEXEC 3 \"$KEELSON\" run"), "usage: keelson run DECK");
    assert_refused(shell("$MPIEXEC 3 \"$KEELSON\" rnu " ROD), "did you mean 'run'?");
}

static void plugins_are_listed_and_described(void **state)
{
    (void)state;
    assert_prints(shell("\"$KEELSON\" list"), 0, "jacobi");
    const outcome *ran = shell("\"$KEELSON\" list krylov");
    assert_prints(ran, 0, "pipecg");
    assert_null(strstr(ran->out, "jacobi"));
    assert_prints(shell("\"$KEELSON\" describe preconditioner jacobi"), 0,
                  "(a number above 0; default 1.0)");
    assert_prints(shell("\"$KEELSON\" describe krylov cg"), 0, "bytes");
    assert_prints(shell("\"$KEELSON\" describe krylov file file=\"$SOURCE/input/cr.krylov\""), 0,
                  "bytes");
    assert_prints(shell("\"$KEELSON\" list app plugins=[\"$PLUGINS/libprobe.so\"]"), 0, "probe");
}

static void bad_plugins_are_refused(void **state)
{
    (void)state;
    assert_refused(run_on(2, ROD " plugins=[\"$PLUGINS/libstale.so\"]"), "ABI version");
    assert_refused(shell("\"$KEELSON\" check " ROD " plugins=[absent.so]"), "absent.so");
    assert_done(shell("cp \"$PLUGINS/libprobe.so\" one.so && cp one.so two.so"));
    assert_done(shell("\"$KEELSON\" list plugins=[one.so,one.so]"));
    assert_refused(shell("\"$KEELSON\" list plugins=[one.so,two.so]"), "already registered");
}

/* These settings make MPI_Init fail in Open MPI and in MPICH. */
static void only_run_starts_mpi(void **state)
{
    (void)state;
    static const char broken[] = "OMPI_MCA_pml=absent PMI_FD=99 PMI_RANK=0 PMI_SIZE=1";
    assert_int_not_equal(shell("%s \"$KEELSON\" run " ROD, broken)->status, 0);
    assert_done(shell("export %s; \"$KEELSON\" check " ROD " && \"$KEELSON\" list && "
                      "\"$KEELSON\" describe krylov cg && \"$KEELSON\" --version",
                      broken));
}

static void the_wrong_launcher_is_refused(void **state)
{
    (void)state;
    assert_done(
        shell("SLURM_NTASKS=4 SLURM_PROCID=0 \"$KEELSON\" run " ROD " --summary summary.json"));
    char built_with[256];
    snprintf(built_with, sizeof built_with, "built with %s", json_string_value(field("build.mpi")));
    assert_refused(shell("export SLURM_STEP_NUM_TASKS=2; SLURM_PROCID=1 \"$KEELSON\" run " ROD " & "
                         "SLURM_PROCID=0 \"$KEELSON\" run " ROD "; wait $!"),
                   built_with);
    const char *other = strstr(built_with, "Open MPI") ? "PMI_SIZE" : "OMPI_COMM_WORLD_SIZE";
    assert_refused(shell("%s=2 \"$KEELSON\" run " ROD, other), other);
    assert_done(shell("SLURM_STEP_NUM_TASKS=2 SLURM_PTY_PORT=1 \"$KEELSON\" run " ROD));
    assert_done(shell("SLURM_STEP_NUM_TASKS=2 $MPIEXEC 1 \"$KEELSON\" run " ROD));
}

/* Every key of a summary of format 1 must still be there, with its type. */
static void assert_covers(json_t *summary, json_t *kept)
{
    for (void *at = json_object_iter(kept); at; at = json_object_iter_next(kept, at)) {
        json_t *old = json_object_iter_value(at);
        json_t *now = json_object_get(summary, json_object_iter_key(at));
        if (!now || (json_typeof(now) != json_typeof(old) &&
                     !(json_is_boolean(now) && json_is_boolean(old))))
            fail_msg("'%s' is gone or has another type", json_object_iter_key(at));
        assert_covers(now, old);
    }
}

static void the_summary_keeps_its_contract(void **state)
{
    (void)state;
    const outcome *ran = run_on(2, ROD " threads=1");
    assert_prints(ran, 0, "converged after");
    assert_int_equal(ran->files_added, 1);
    json_t *kept = json_load_file(SOURCE_FOLDER "/tests/integration/summary-1.json", 0, NULL);
    assert_non_null(kept);
    assert_covers(ran->summary, kept);
    json_decref(kept);
    assert_field("app", "linear");
    assert_field("backend", "cpu");
    assert_field("deck.solver.type", "gmres");
    assert_true(number("format") == 1 && number("status") == 0);
    assert_true(number("ranks") == 2 && number("threads") == 1);
    assert_true(number("memory_peak_bytes") > 1 << 20);
    assert_true(number("seconds.total") >= number("seconds.solve"));
}

static void the_summary_holds_any_text_or_number(void **state)
{
    (void)state;
    assert_done(run_on(1, PROBE));
    assert_true(json_is_null(field("result.undefined")));
    assert_field("result.text", "\"caf\xEF\xBF\xBD\"\n\xC3\xA9");
    assert_done(shell("cp -r \"$SOURCE/input\" 'caf\xE9'"));
    assert_done(run_on(2, "'caf\xE9/files.yaml'"));
    assert_non_null(strstr(json_string_value(field("deck.matrix.file")), "\xEF\xBF\xBD/rod.mtx"));
}

static void the_summary_follows_links_and_pipes(void **state)
{
    (void)state;
    assert_done(shell("$MPIEXEC 2 \"$KEELSON\" run " ROD " --summary /dev/stdout >summary.json"));
    assert_field("app", "linear");
    assert_done(shell("\"$KEELSON\" run --summary=- " ROD " | cat >summary.json"));
    assert_field("app", "linear");
    assert_done(shell("ln -s summary.json link && \"$KEELSON\" run " ROD
                      " --summary link && test -L link"));
    assert_field("app", "linear");
}

static void a_failure_on_one_rank_is_status_1(void **state)
{
    (void)state;
    assert_error(run_on(3, PROBE " fail=true"), 1, "rank 2 gave up");
}

/* `script` runs a command on a terminal of its own. */
static void progress_is_redrawn_on_a_terminal_alone(void **state)
{
    (void)state;
    assert_prints(shell("TERM=xterm script -qec '\"$KEELSON\" run " PROBE "' /dev/null"), 0,
                  "\r\033[Khalfway; ");
    assert_done(
        shell("TERM=xterm script -qec '$MPIEXEC 2 \"$KEELSON\" run " PROBE " >log' /dev/null"));
    const outcome *ran = shell("cat log");
    assert_prints(ran, 0, "\nprogress halfway; ");
    assert_null(strpbrk(ran->out, "\r\033"));
}

PROGRAM_TEST_MAIN(IN_FOLDER(help_and_version), IN_FOLDER(bad_usage_is_status_2),
                  IN_FOLDER(plugins_are_listed_and_described), IN_FOLDER(bad_plugins_are_refused),
                  IN_FOLDER(only_run_starts_mpi), IN_FOLDER(the_wrong_launcher_is_refused),
                  IN_FOLDER(the_summary_keeps_its_contract),
                  IN_FOLDER(the_summary_holds_any_text_or_number),
                  IN_FOLDER(the_summary_follows_links_and_pipes),
                  IN_FOLDER(a_failure_on_one_rank_is_status_1),
                  IN_FOLDER(progress_is_redrawn_on_a_terminal_alone))
