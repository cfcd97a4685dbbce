#include "cmd/options/simulation.h"
#include "tests/unit/runner.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

/* Does what a verb does with these arguments, which are parted by spaces. */
static int load(struct simulation *simulation, unsigned flags, const char *line, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    int argc = (int)g_strv_length(words);
    g_autofree char **copy = g_memdup2(words, ((gsize)argc + 1) * sizeof(char *));
    char **argv = copy;

    simulation_add_options(simulation, context, flags);
    if (simulation_parse(simulation, context, &argc, &argv, err) < 0)
        return -1;
    return simulation_load(simulation, err);
}

/* The file's name is not UTF-8. */
static int load_with_grid(struct simulation *simulation, const char *xml, const char *options,
                          struct error *err)
{
    g_autofree char *path = NULL;

    close(g_file_open_tmp("caf\xe9-XXXXXX", &path, NULL));
    ck_assert(g_file_set_contents(path, xml, -1, NULL));

    g_autofree char *line = g_strdup_printf("verb --grid %s %s", path, options);
    const int status = load(simulation, SIMULATION_WORKLOAD, line, err);

    g_unlink(path);
    return status;
}

START_TEST(the_option_wins_over_the_grid)
{
    g_auto(simulation_t) simulation = { 0 };
    struct error err = { 0 };
    const int status = load_with_grid(&simulation, "<grid name='mine' seed='3' period='1m'/>",
                                      "--seed 8 --seed=4 --from \xff", &err);

    ck_assert_msg(status == 0, "%s", err.message);
    ck_assert_str_eq(simulation.topology->name, "mine");
    ck_assert_int_eq(simulation.options.seed, 4);
    ck_assert_int_eq(simulation.options.period, MINUTE);
    ck_assert_str_eq(settings_get(simulation.given, "from"), "\xff");
    ck_assert_ptr_null(settings_get(simulation.given, "period"));
}
END_TEST

START_TEST(a_bad_attribute_is_bad_input)
{
    g_auto(simulation_t) simulation = { 0 };
    struct error err = { 0 };

    ck_assert_int_eq(load_with_grid(&simulation, "\n<grid model='5'/>", "", &err), -1);
    ck_assert_int_eq(err.code, ERR_INVALID);
    ck_assert_ptr_nonnull(strstr(err.message, ":2: "));
}
END_TEST

START_TEST(the_verb_chooses_the_default_grid)
{
    g_auto(simulation_t) with = { 0 };
    g_auto(simulation_t) without = { 0 };

    ck_assert_int_eq(load(&with, SIMULATION_BUILTIN_GRID, "verb", NULL), 0);
    ck_assert_int_eq(load(&without, 0, "verb --seed 1", NULL), 0);
    ck_assert_str_eq(with.topology->name, "builtin");
    ck_assert_ptr_null(without.topology);
}
END_TEST

static const char *const bad_usage[] = { "verb --model 5", "verb --seed", "verb --colour red",
                                         "verb --seed 1 --from 1h", "verb --period \xff" };

START_TEST(a_bad_option_is_bad_usage)
{
    g_auto(simulation_t) simulation = { 0 };
    struct error err = { 0 };

    ck_assert_int_eq(load(&simulation, 0, bad_usage[_i], &err), -1);
    ck_assert_int_eq(err.code, ERR_USAGE);
}
END_TEST

SUITE("simulation")
{
    tcase_add_test(tc, the_option_wins_over_the_grid);
    tcase_add_test(tc, a_bad_attribute_is_bad_input);
    tcase_add_test(tc, the_verb_chooses_the_default_grid);
    tcase_add_loop_test(tc, a_bad_option_is_bad_usage, 0, COUNT(bad_usage));
}
