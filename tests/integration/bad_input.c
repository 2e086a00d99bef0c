/* Bad files and outputs: status 2, one message, no rank left waiting and no file left behind. */
#include "integration/support/program.h"

#include <string.h>

#define BANNER "%%MatrixMarket matrix coordinate real general\n"
#define GOOD BANNER "3 3 3\n1 1 1\n2 2 2\n3 3 3\n"
#define OUTPUT (KEELSON_HDF5 ? "output.file=x.h5" : "")

static void write_deck(const char *matrix)
{
    write_file("deck.yaml",
               "app: linear\nmatrix:\n  file: a.mtx\nsolver:\n  preconditioner: jacobi\n");
    write_file("a.mtx", matrix);
}

static void bad_matrices(void **state)
{
    (void)state;
    /* The file, where the message places the fault, and what it says. */
    const char *const cases[][3] = {
        {BANNER "3 3 3\n1 1 1\n2 2 2\n", "a.mtx", "3"},
        {BANNER "3 3 2\n1 1 1\n2 2 2\n3 3 3\n", "a.mtx", "2"},
        {BANNER "3 4 3\n1 1 1\n2 2 2\n3 3 3\n", "a.mtx:2", "square"},
        {BANNER "3 3 3\n1 1 1\n2 2 2\n4 3 3\n", "a.mtx:5", "4"},
        {BANNER "3 3 3\n0 1 1\n2 2 2\n3 3 3\n", "a.mtx:3", "0"},
        {BANNER "3 3 3\n1 1 1\n2 2 NaN\n3 3 3\n", "a.mtx:4", "NaN"},
        {BANNER "3 3 3\n1 1 1 0\n2 2 2 0\n3 3 3 1\n", "a.mtx:3", ""},
        {BANNER "900000000000 900000000000 1\n1 1 1\n", "a.mtx:2", ""},
        {BANNER "3 3 900000000000000\n1 1 1\n", "a.mtx", "900000000000000"},
        {BANNER "3 3 3\n1 1 1\n2 2 2\n3 1 3\n", "a.mtx", "row 3 has a zero diagonal"},
        {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 1\n", "a.mtx:1",
         "complex"},
        {"%%MatrixMarket matrix array real general\n3 3 3\n1 1 1\n", "a.mtx:2", ""},
        {"<html>Not Found</html>\n", "a.mtx", "Matrix Market"},
        {"", "a.mtx", "empty"},
    };
    for (int index = 0; index < KEEL_LENGTH(cases); index++) {
        write_deck(cases[index][0]);
        const outcome *ran = run_on(1 + index % 4, "deck.yaml %s", OUTPUT);
        assert_refused(ran, cases[index][1]);
        assert_refused(ran, cases[index][2]);
    }
}

static void a_truncated_archive(void **state)
{
    (void)state;
    write_deck(GOOD);
    assert_done(shell("gzip <a.mtx | head -c 60 >a.gz"));
    assert_refused(run_on(2, "deck.yaml matrix.file=a.gz"), "a.gz");
}

static void a_generated_problem_that_cannot_fit(void **state)
{
    (void)state;
    assert_refused(run_on(2, "\"$SOURCE/input/diffusion.yaml\" matrix.grid=[90000,90000,90000]"),
                   "grid");
}

static void bad_vectors(void **state)
{
    (void)state;
    write_deck(GOOD);
    write_file("short.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n2\n");
    write_file("huge.mtx", "%%MatrixMarket matrix array real general\n3 1\n1\n2\n1e60\n");
    assert_refused(run_on(2, "deck.yaml rhs=file rhs.file=short.mtx %s", OUTPUT), "short.mtx");
    assert_refused(run_on(3, "deck.yaml initial_guess=file initial_guess.file=short.mtx"),
                   "short.mtx");
    assert_refused(run_on(2, "deck.yaml rhs=file rhs.file=huge.mtx rhs.dataset=2"), "not HDF5");
    assert_refused(run_on(2, "deck.yaml rhs=file rhs.file=huge.mtx precision=float32"), "float32");
}

/* The matrix is bad too, so these messages show that it had not been read yet. */
static void paths_are_checked_before_any_work(void **state)
{
    (void)state;
    write_deck("not a matrix");
    assert_refused(run_on(2, "deck.yaml rhs=file rhs.file=b.mtx"), "rhs.file: cannot read b.mtx");
    assert_refused(run_on(3, "deck.yaml output.file=absent/x.h5"), "output.file: absent/x.h5");
    assert_refused(run_on(1, "deck.yaml output.file=.."), "output.file: ..");
    assert_refused(shell("$MPIEXEC 2 \"$KEELSON\" run deck.yaml --summary absent/s"),
                   "--summary: absent/s");
    assert_done(shell("rm a.mtx"));
    assert_refused(run_on(4, "deck.yaml"), "deck.yaml:3: matrix.file: cannot read a.mtx");
}

static void no_output_overwrites_an_input(void **state)
{
    (void)state;
    write_deck(GOOD);
    assert_done(shell("ln -s a.mtx link && cat a.mtx deck.yaml >before"));
    assert_refused(run_on(2, "deck.yaml output.file=./link"), "would overwrite matrix.file");
    assert_refused(run_on(1, "deck.yaml output.file=deck.yaml"), "would overwrite the deck");
    assert_refused(run_on(1, "deck.yaml output.file=../work/summary.json"),
                   "would overwrite output.file");
    assert_refused(shell("\"$KEELSON\" run deck.yaml --summary a.mtx"),
                   "would overwrite matrix.file");
    assert_refused(shell("\"$KEELSON\" run deck.yaml --summary deck.yaml"),
                   "would overwrite the deck");
    assert_done(shell("cat a.mtx deck.yaml | cmp - before"));
}

static void a_refused_run_keeps_earlier_results(void **state)
{
    (void)state;
    write_deck(BANNER "1 1 1\n");
    write_file("x.h5", "solution");
    write_file("notes", "notes");
    assert_refused(shell("$MPIEXEC 2 \"$KEELSON\" run deck.yaml %s --summary notes", OUTPUT),
                   "a.mtx");
    assert_prints(shell("cat x.h5 notes"), 0, "solutionnotes");
}

static void a_failed_run_leaves_no_earlier_summary(void **state)
{
    (void)state;
    const char *const mistakes[] = {"deck.yaml matrix.file=deck.yaml", "deck.yaml rhs=one",
                                    "absent.yaml", "deck.yaml --verbose", ""};
    write_deck(GOOD);
    assert_done(shell("\"$KEELSON\" run deck.yaml --summary first && ln -s last link"));
    for (int index = 0; index < KEEL_LENGTH(mistakes); index++) {
        assert_prints(shell("cp first last && $MPIEXEC %d \"$KEELSON\" run %s --summary %s",
                            1 + index % 3, mistakes[index], index % 2 ? "link" : "last"),
                      2, "");
        assert_done(shell("test ! -e last && test -L link"));
    }
    assert_done(shell("cp first log; \"$KEELSON\" run absent --summary - >>log; cmp first log"));
}

PROGRAM_TEST_MAIN(IN_FOLDER(bad_matrices), IN_FOLDER(a_truncated_archive),
                  IN_FOLDER(a_generated_problem_that_cannot_fit), IN_FOLDER(bad_vectors),
                  IN_FOLDER(paths_are_checked_before_any_work),
                  IN_FOLDER(no_output_overwrites_an_input),
                  IN_FOLDER(a_refused_run_keeps_earlier_results),
                  IN_FOLDER(a_failed_run_leaves_no_earlier_summary))
