#include "tests/unit/runner.h"
#include "text/host_list.h"

#include <string.h>

static const struct {
    const char *list, *names;
    bool is_shortest;
} lists[] = {
    { "n[08-11]", "n08 n09 n10 n11", true },
    { "n[9-10] login", "n9 n10 login", true },
    { "r1n[1-2].ib0 r[2-3]n1.ib0", "r1n1.ib0 r1n2.ib0 r2n1.ib0 r3n1.ib0", true },
    { "n2 n1 n02", "n2 n1 n02", true },
    { "n12345678901 n12345678902", "n12345678901 n12345678902", true },
    { "n999999999 n1000000000", "n999999999 n1000000000", true },
    { " a,b ,\n g[1-2, 7]x,", "a b g1x g2x g7x", false },
};

START_TEST(expands_and_shortens)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    ck_assert_int_eq(host_list_expand(lists[_i].list, names, 5, NULL), 0);

    g_autofree char *list = host_list_format((const char *const *)names->pdata, names->len);

    g_ptr_array_add(names, NULL);

    g_autofree char *joined = g_strjoinv(" ", (char **)names->pdata);

    ck_assert_str_eq(joined, lists[_i].names);
    ck_assert_msg((strcmp(list, lists[_i].list) == 0) == lists[_i].is_shortest, "got %s", list);
}
END_TEST

static const char *const bad_lists[] = { "n[",      "n]",     "n]1[",          "n[]",
                                         "n[3-1]",  "n[1-]",  "n[a]",          "n[1,]",
                                         "n[1][2]", "n[1-6]", "n[1-999999999]" };

START_TEST(refuses)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    ck_assert_int_eq(host_list_expand(bad_lists[_i], names, 5, NULL), -1);
}
END_TEST

SUITE("host_list")
{
    tcase_add_loop_test(tc, expands_and_shortens, 0, COUNT(lists));
    tcase_add_loop_test(tc, refuses, 0, COUNT(bad_lists));
}
