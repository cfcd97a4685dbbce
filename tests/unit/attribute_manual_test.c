/* docs/reference/attributes.md lists each attribute once, with its right status, and no other. */
#include "batch/attributes/attribute_table.h"
#include "runner.h"

#include <string.h>

/* An item of a list: its names, their status in parentheses, and "Kept" if they have no effect. */
#define ITEM "^- ((?:`\\w+`,?\\s+)+)\\((.*?)\\)(: Kept)?"

static const struct {
    const char *heading;
    const struct attribute_def *table;
} sections[] = {
    { "\n## Jobs\n", job_attributes },
    { "\n## Queues\n", queue_attributes },
    { "\n## The server\n", server_attributes },
    { "\n## Nodes\n", node_attributes },
};

static char *read_section(const char *heading)
{
    const char *source = g_getenv("PBSGRID_SOURCE");
    g_autofree char *path =
        g_build_filename(source ? source : ".", "docs/reference/attributes.md", NULL);
    g_autofree char *text = NULL;

    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);

    const char *start = strstr(text, heading);
    ck_assert_ptr_nonnull(start);

    const char *end = strstr(start + 1, "\n## ");
    return end ? g_strndup(start, (gsize)(end - start)) : g_strdup(start);
}

/* Each name of the section, with the rest of its item as status_of words it. */
static GHashTable *read_statuses(const char *section)
{
    GHashTable *statuses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GRegex) item = g_regex_new(ITEM "|^- ", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(item, section, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);

        ck_assert_msg(parts[1], "an item lacks its names or their status");

        g_auto(GStrv) names = g_strsplit_set(parts[1], "`, \n", 0);

        for (char **name = names; *name; name++)
            if (**name)
                ck_assert_msg(g_hash_table_insert(statuses, g_strdup(*name),
                                                  g_strconcat(parts[2], parts[3], NULL)),
                              "%s is listed twice", *name);
    }
    return statuses;
}

static char *status_of(const struct attribute_def *def)
{
    static const char *const types[] = { "text", "boolean",  "integer", "count",
                                         "date", "duration", "list",    "resources" };
    static const char *const setters[] = { "owner", "operator", "manager", "server" };
    /* What is not bound to one kind of queue has both, and the page leaves that out. */
    bool with_when = *def->when && strcmp(def->when, "ER") != 0;

    return g_strdup_printf("%s, %s%s%s%s", types[def->type], setters[def->setter],
                           with_when ? ", " : "", with_when ? def->when : "",
                           def->inert_because ? ": Kept" : "");
}

START_TEST(the_manual_lists_the_table)
{
    g_autofree char *section = read_section(sections[_i].heading);
    g_autoptr(GHashTable) statuses = read_statuses(section);
    GHashTableIter rest;
    void *stranger = NULL;

    for (const struct attribute_def *def = sections[_i].table; def->name; def++) {
        g_autofree char *expected = status_of(def);

        ck_assert_msg(g_strcmp0(g_hash_table_lookup(statuses, def->name), expected) == 0,
                      "%s must be listed as %s", def->name, expected);
        ck_assert_ptr_eq(attribute_find(sections[_i].table, def->name), def);
        g_hash_table_remove(statuses, def->name);
    }
    g_hash_table_iter_init(&rest, statuses);
    ck_assert_msg(!g_hash_table_iter_next(&rest, &stranger, NULL), "no table has %s",
                  (const char *)stranger);
}
END_TEST

SUITE("attribute_manual")
{
    tcase_add_loop_test(tc, the_manual_lists_the_table, 0, COUNT(sections));
}
