/* Progress lines, on a clock that the test turns. */
#include "report/meter.h"
#include "support/harness.h"

static void a_log_gets_plain_lines_that_thin_out(void **state)
{
    (void)state;
    char text[256] = "";
    keel_meter meter = {.stream = fmemopen(text, sizeof text, "w")};
    keel_meter_begin(&meter, 100);
    assert_near(meter.due, 105, 0);
    keel_meter_show(&meter, 105, 0, "first");
    keel_meter_show(&meter, 1900, 0.25, "second");
    assert_near(meter.due, 1960, 0);
    keel_meter_clear(&meter);
    fclose(meter.stream);
    assert_string_equal(text, "progress first; 0:05 gone\n"
                              "progress second; 30:00 gone, about 1:30:00 left\n");
}

static void a_terminal_gets_one_line_that_is_erased(void **state)
{
    (void)state;
    char text[256] = "";
    keel_meter meter = {.stream = fmemopen(text, sizeof text, "w"), .on_terminal = true};
    keel_meter_begin(&meter, 0);
    keel_meter_show(&meter, 2, 1.5, "late");
    keel_meter_clear(&meter);
    fclose(meter.stream);
    assert_string_equal(text, "\r\033[Klate; 0:02 gone, about 0:00 left\r\033[K");
}

TEST_MAIN(cmocka_unit_test(a_log_gets_plain_lines_that_thin_out),
          cmocka_unit_test(a_terminal_gets_one_line_that_is_erased))
