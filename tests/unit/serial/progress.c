/* Progress lines, on a clock that the test turns. */
#include "report/progress.h"
#include "support/harness.h"

static void a_log_gets_plain_lines_that_thin_out(void **state)
{
    (void)state;
    char text[256] = "";
    keel_progress progress = {.stream = fmemopen(text, sizeof text, "w")};
    keel_progress_begin(&progress, 100);
    assert_near(progress.due, 105, 0);
    keel_progress_show(&progress, 105, 0, "first");
    keel_progress_show(&progress, 1900, 0.25, "second");
    assert_near(progress.due, 1960, 0);
    keel_progress_clear(&progress);
    fclose(progress.stream);
    assert_string_equal(text, "progress first; 0:05 gone\n"
                              "progress second; 30:00 gone, about 1:30:00 left\n");
}

static void a_terminal_gets_one_line_that_is_erased(void **state)
{
    (void)state;
    char text[256] = "";
    keel_progress progress = {.stream = fmemopen(text, sizeof text, "w"), .on_terminal = true};
    keel_progress_begin(&progress, 0);
    keel_progress_show(&progress, 2, 1.5, "late");
    keel_progress_clear(&progress);
    fclose(progress.stream);
    assert_string_equal(text, "\r\033[Klate; 0:02 gone, about 0:00 left\r\033[K");
}

TEST_MAIN(cmocka_unit_test(a_log_gets_plain_lines_that_thin_out),
          cmocka_unit_test(a_terminal_gets_one_line_that_is_erased))
