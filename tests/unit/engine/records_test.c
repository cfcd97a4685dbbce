/* Reasons as codes and as words, and the records of conditions. */
#include "engine/reasons.h"
#include "tests/unit/engine/small_grid.h"
#include "tests/unit/runner.h"

static struct small_grid small;

static void set_up(void)
{
    small_grid_open(&small, NULL);
}

static void tear_down(void)
{
    small_grid_close(&small);
}

static void expect_reason(int64_t id, enum reason_code code, const char *words)
{
    struct job_status status;

    ck_assert(engine_job_status(small.engine, id, &status));
    ck_assert_int_eq(status.reason_code, code);
    ck_assert_str_eq(status.reason, words);
}

START_TEST(every_code_has_words_and_a_key_of_its_own)
{
    for (enum reason_code code = REASON_STATED; code < REASON_CODES; code++) {
        ck_assert_int_eq(reason_of_key(reason_key(code)), code);
        ck_assert_str_ne(reason_words(engine_grid(small.engine), BECAUSE(code, .name = "x")), "");
    }
}
END_TEST

START_TEST(a_code_and_its_arguments_are_saved)
{
    const struct run_limit stop = { .queue = "night", .cores = UNLIMITED };
    struct job_spec spec = small_grid_job(0);

    spec.queue = "night";
    engine_set_rules(small.engine, &(struct run_rules){ .limits = &stop, .limit_count = 1 });
    small_grid_submit(&small, spec);
    ck_assert_int_eq(small.jobs[0].reason_code, REASON_QUEUE_STOPPED);
    small_grid_restore(&small, NULL);
    expect_reason(0, REASON_QUEUE_STOPPED, "queue night is stopped");
}
END_TEST

static void put_in_words(GString *row)
{
    ck_assert_int_eq(g_string_replace(row, "\"reason_code\":\"hold\"", "\"reason\":\"on hold\"", 0),
                     1);
}

START_TEST(a_reason_that_was_stored_in_words_loads)
{
    struct job_spec spec = small_grid_job(0);

    spec.held = true;
    small_grid_submit(&small, spec);
    small_grid_restore(&small, put_in_words);
    expect_reason(0, REASON_STATED, "on hold");
    engine_abort_held(small.engine);
    ck_assert_int_eq(small.jobs[0].reason_code, REASON_WAITING_AT_END);
    ck_assert_str_eq(small.jobs[0].reason, "at the end it was still on hold");
}
END_TEST

START_TEST(each_change_of_condition_is_one_record)
{
    for (enum element element = 0; element < ELEMENT_KINDS; element++) {
        engine_set_condition(small.engine, element, 0, CONDITION_DOWN);
        engine_set_condition(small.engine, element, 0, CONDITION_DOWN);
        small_grid_restore(&small, NULL);
        ck_assert_int_eq(small.condition.element, element);
        ck_assert_int_eq(small.condition.condition, CONDITION_DOWN);
        engine_set_condition(small.engine, element, 0, CONDITION_UP);
        ck_assert_int_eq(small.condition.condition, CONDITION_UP);
    }
    ck_assert_int_eq(small.conditions, 2 * ELEMENT_KINDS);
}
END_TEST

SUITE("engine records")
{
    tcase_add_checked_fixture(tc, set_up, tear_down);
    tcase_add_test(tc, every_code_has_words_and_a_key_of_its_own);
    tcase_add_test(tc, a_code_and_its_arguments_are_saved);
    tcase_add_test(tc, a_reason_that_was_stored_in_words_loads);
    tcase_add_test(tc, each_change_of_condition_is_one_record);
}
