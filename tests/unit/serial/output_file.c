/* Files appear whole or not at all, and special paths behave as in a shell. */
#include "io/output_file.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_holds(const keel_context *context, const char *name, const char *expected)
{
    size_t count = 0;
    char *text = contents_of(scratch_path(context, name), &count);
    assert_string_equal(text, expected);
    free(text);
}

static void the_old_file_stays_until_the_commit(void **state)
{
    keel_context *context = *state;
    assert_int_equal(chmod(scratch_file(context, "result", "old", 3), 0640), 0);
    const int files = count_scratch_files(context);
    assert_ok(context, keel_output_check(context, scratch_path(context, "result"), true));
    assert_ok(context, keel_output_check(context, scratch_path(context, "other"), true));
    keel_output output;
    assert_ok(context, keel_output_open(context, scratch_path(context, "result"), true, &output));
    assert_int_equal(write(output.descriptor, "half", 4), 4);
    assert_holds(context, "result", "old");
    keel_output_discard(&output);
    assert_holds(context, "result", "old");

    assert_ok(context, keel_output_text(context, scratch_path(context, "result"), "100% new"));
    assert_holds(context, "result", "100% new");
    assert_int_equal(count_scratch_files(context), files);
    struct stat about;
    assert_int_equal(stat(scratch_path(context, "result"), &about), 0);
    assert_int_equal(about.st_mode & 0777, 0640);
}

static void links_are_followed_and_kept(void **state)
{
    keel_context *context = *state;
    assert_int_equal(symlink("second", scratch_path(context, "first")), 0);
    assert_int_equal(symlink("target", scratch_path(context, "second")), 0);
    assert_ok(context, keel_output_text(context, scratch_path(context, "first"), "created"));
    assert_holds(context, "target", "created");
    assert_ok(context, keel_output_text(context, scratch_path(context, "first"), "replaced"));
    assert_holds(context, "target", "replaced");
}

static void impossible_paths_are_refused(void **state)
{
    keel_context *context = *state;
    assert_int_equal(symlink("loop", scratch_path(context, "loop")), 0);
    scratch_file(context, "plain", "", 0);
    static const char *const cases[][2] = {{"absent/x", "folder does not exist"},
                                           {"absent/", "folder does not exist"},
                                           {".", "it is a folder"},
                                           {"plain/x", "plain/x: cannot be written"},
                                           {"loop", "loop: cannot be written"}};
    for (int at = 0; at < KEEL_LENGTH(cases); at++)
        assert_fails(context,
                     keel_output_check(context, scratch_path(context, cases[at][0]), false),
                     KEEL_BAD_INPUT, cases[at][1]);
    assert_fails(context, keel_output_check(context, "", false), KEEL_BAD_INPUT, "empty");
}

static void a_pipe_is_written_in_place(void **state)
{
    keel_context *context = *state;
    const char *path = scratch_path(context, "pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_ok(context, keel_output_check(context, path, false)); /* with no reader yet */
    assert_fails(context, keel_output_check(context, path, true), KEEL_BAD_INPUT, "regular file");
    const int reader = open(path, O_RDONLY | O_NONBLOCK);
    assert_ok(context, keel_output_text(context, path, "text"));
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof text), 4);
    assert_string_equal(text, "text");
    close(reader);
}

static void redirected_output_is_continued(void **state)
{
    keel_context *context = *state;
    const int log = open(scratch_file(context, "log", "before ", 7), O_WRONLY | O_APPEND);
    const int saved = dup(STDERR_FILENO);
    dup2(log, STDERR_FILENO);
    const keel_status status = keel_output_text(context, scratch_path(context, "log"), "after");
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(log);
    assert_ok(context, status);
    assert_holds(context, "log", "before after");
}

TEST_MAIN(cmocka_unit_test(the_old_file_stays_until_the_commit),
          cmocka_unit_test(links_are_followed_and_kept),
          cmocka_unit_test(impossible_paths_are_refused),
          cmocka_unit_test(a_pipe_is_written_in_place),
          cmocka_unit_test(redirected_output_is_continued))
