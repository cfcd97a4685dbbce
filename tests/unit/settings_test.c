#include "gridfile/settings.h"
#include "tests/unit/runner.h"

#include <glib.h>
#include <string.h>

static void set(struct settings *settings, const char *name, const char *value, const char *source)
{
    struct error err = { 0 };

    ck_assert_msg(settings_set(settings, name, value, source, &err) == 0, "%s", err.message);
}

START_TEST(the_upper_layer_wins)
{
    struct settings *file = settings_create();
    struct settings *command = settings_create();
    struct grid_options options;

    set(file, "seed", "7", "g.xml:1");
    set(file, "period", "2m", "g.xml:1");
    set(command, "seed", "9", NULL);
    settings_overlay(file, command);
    settings_destroy(command);
    ck_assert_int_eq(settings_to_options(file, &options, NULL), 0);
    ck_assert_int_eq(options.seed, 9);
    ck_assert_int_eq(options.period, 2 * MINUTE);
    ck_assert_str_eq(settings_get(file, "period"), "2m");
    ck_assert_ptr_null(settings_get(file, "model"));
    settings_destroy(file);
}
END_TEST

START_TEST(a_refusal_changes_nothing)
{
    struct settings *settings = settings_create();
    struct error err = { 0 };

    set(settings, "discipline", "fcfs", NULL);
    ck_assert_int_eq(settings_set(settings, "discipline", "lottery", NULL, &err), -1);
    ck_assert_int_eq(err.code, ERR_USAGE);
    ck_assert_str_eq(settings_get(settings, "discipline"), "fcfs");
    ck_assert_int_eq(settings_set(settings, "colour", "red", NULL, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.message, "discipline"));
    settings_destroy(settings);
}
END_TEST

START_TEST(blame_follows_the_source)
{
    struct settings *settings = settings_create();
    struct error err = { .message = "bad" };

    set(settings, "from", "x", "g.xml:3");
    set(settings, "to", "y", NULL);
    settings_blame(settings, "from", &err);
    ck_assert_int_eq(err.code, ERR_INVALID);
    ck_assert_str_eq(err.message, "g.xml:3: from: bad");
    error_set(&err, ERR_INVALID, "bad");
    settings_blame(settings, "to", &err);
    ck_assert_int_eq(err.code, ERR_USAGE);
    ck_assert_str_eq(err.message, "--to: bad");
    settings_destroy(settings);
}
END_TEST

static void append(const char *name, const char *value, void *text)
{
    g_string_append_printf(text, " %s=%s ", name, value);
}

START_TEST(walks_effective_values)
{
    struct settings *settings = settings_create();
    g_autoptr(GString) text = g_string_new(NULL);

    set(settings, "model", "I", NULL);
    set(settings, "to", "2h", NULL);
    settings_each(settings, append, text);
    ck_assert_ptr_nonnull(strstr(text->str, " model=1 "));
    ck_assert_ptr_nonnull(strstr(text->str, " discipline=easy "));
    ck_assert_ptr_nonnull(strstr(text->str, " to=2h "));
    ck_assert_ptr_null(strstr(text->str, " from="));
    settings_destroy(settings);
}
END_TEST

SUITE("settings")
{
    tcase_add_test(tc, the_upper_layer_wins);
    tcase_add_test(tc, a_refusal_changes_nothing);
    tcase_add_test(tc, blame_follows_the_source);
    tcase_add_test(tc, walks_effective_values);
}
