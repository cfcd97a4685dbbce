#include "tests/unit/runner.h"
#include "workload/accounting/accounting_record.h"

static const struct {
    const char *first, *second;
} ordered[] = {
    { "n9", "n10" },
    { "r1i2n9", "r1i10n0" },
    { "n", "n0" },
    { "n01", "n1" },
    { "n09", "n10" },
    { "9.srv", "10.srv" },
    { "7[2]", "7[10]" },
    { "n1", "na" },
    { "99999999999999999999", "100000000000000000000" },
};

START_TEST(names_sort_naturally)
{
    ck_assert_int_lt(names_compare(ordered[_i].first, ordered[_i].second), 0);
    ck_assert_int_gt(names_compare(ordered[_i].second, ordered[_i].first), 0);
    ck_assert_int_eq(names_compare(ordered[_i].first, ordered[_i].first), 0);
}
END_TEST

START_TEST(names_are_kept_once_and_valid)
{
    struct names *names = names_create();

    ck_assert_int_eq(names_add(names, ""), NONE);
    ck_assert_int_eq(names_add(names, "ann"), 0);
    ck_assert_int_eq(names_add(names, "jos\xe9"), 1);
    ck_assert_int_eq(names_add(names, "jos\xe9"), 1);
    ck_assert_str_eq(names_text(names, 1), "jos\\351");
    ck_assert_int_eq(names_add(names, "jos\xe8"), 2);
    names_destroy(names);
}
END_TEST

static const char *const not_records[] = {
    "",
    "02/30/2020 00:00:00;E;1;",
    "01/01/2020 24:00:00;E;1;",
    "01/01/2020 00:00:00;E",
    "01/01/2020 00:00:00;E;",
    "01/01/2020 00:00:00.123;0008;PBS_Server;Job;1;a line of the server's log",
};

START_TEST(other_lines_are_no_records)
{
    g_autofree char *line = g_strdup(not_records[_i]);
    struct accounting_record record;

    ck_assert(!accounting_split(line, &record));
}
END_TEST

static const char *const bad_hosts[] = { "/0",   "a/",   "a/0+",  "a/3-1",
                                         "a/0*", "a/0,", "a/0;b", "a/99999999999999999999" };

START_TEST(malformed_hosts_are_refused)
{
    g_autofree char *text = g_strdup(bad_hosts[_i]);
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct host_share));
    struct names *hosts = names_create();

    ck_assert(!accounting_parse_hosts(text, hosts, shares));
    names_destroy(hosts);
}
END_TEST

SUITE("workload")
{
    tcase_add_loop_test(tc, names_sort_naturally, 0, COUNT(ordered));
    tcase_add_test(tc, names_are_kept_once_and_valid);
    tcase_add_loop_test(tc, other_lines_are_no_records, 0, COUNT(not_records));
    tcase_add_loop_test(tc, malformed_hosts_are_refused, 0, COUNT(bad_hosts));
}
