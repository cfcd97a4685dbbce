/* docs/reference/attributes.md has a row for each attribute, in the tables' order, and no other. */
#include "batch/attributes/attribute_table.h"
#include "runner.h"

#include <string.h>

static const struct {
    const char *heading;
    const struct attribute_def *table;
    bool with_when;
} sections[] = {
    { "\n## Jobs\n", job_attributes, true },
    { "\n## Queues\n", queue_attributes, true },
    { "\n## The server\n", server_attributes, false },
    { "\n## Nodes\n", node_attributes, false },
};

/* All of the row but its meaning, and for one without effect the start of that. */
static char *row_start(const struct attribute_def *def, bool with_when)
{
    static const char *const types[] = { "text", "boolean",  "integer", "count",
                                         "date", "duration", "list",    "resources" };
    static const char *const setters[] = { "owner", "operator", "manager", "server" };

    return g_strdup_printf("\n| `%s` | %s | %s | %s%s%s", def->name, types[def->type],
                           setters[def->setter], with_when ? def->when : "", with_when ? " | " : "",
                           def->inert_because ? "Kept" : "");
}

START_TEST(the_manual_lists_the_table)
{
    const char *source = g_getenv("PBSGRID_SOURCE");
    g_autofree char *path =
        g_build_filename(source ? source : ".", "docs/reference/attributes.md", NULL);
    g_autofree char *text = NULL;

    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);

    const char *start = strstr(text, sections[_i].heading);
    ck_assert_ptr_nonnull(start);

    const char *end = strstr(start + 1, "\n## ");
    g_autofree char *section = end ? g_strndup(start, (gsize)(end - start)) : g_strdup(start);
    const char *row = strstr(section, "\n| `");

    for (const struct attribute_def *def = sections[_i].table; def->name; def++) {
        g_autofree char *expected = row_start(def, sections[_i].with_when);

        ck_assert_msg(row && g_str_has_prefix(row, expected), "the next row must be%s", expected);
        ck_assert_msg(!g_str_has_prefix(row + strlen(expected), "Kept"), "%s has an effect",
                      def->name);
        ck_assert_ptr_eq(attribute_find(sections[_i].table, def->name), def);
        row = strstr(row + 1, "\n| `");
    }
    ck_assert_msg(!row, "no table has%.60s", row);
}
END_TEST

SUITE("attribute_manual")
{
    tcase_add_loop_test(tc, the_manual_lists_the_table, 0, COUNT(sections));
}
