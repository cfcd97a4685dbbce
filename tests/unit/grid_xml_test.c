#include "gridfile/grid_file.h"
#include "gridfile/grid_xml.h"
#include "tests/unit/runner.h"

#include <string.h>

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, COUNT(array))])

static const char *const stems[] = { "n", "n0", "r1n", "a,b", "x[1]", "<&\"'>", "é", "" };
static const char *const tails[] = { "", "", ".ib0" };
static const char *const words[] = { NULL, "ib", "ib a&b" };
static const int64_t amounts[] = { UNLIMITED, 1, 1000, 125000000, 1 << 30, 123456789 };

static char *random_name(GRand *random, int32_t number)
{
    const char *stem = PICK(random, stems);

    return g_strdup_printf("%s%d", stem, number);
}

static void add_random_nodes(struct topology *grid, GRand *random, int32_t site)
{
    const char *stem = PICK(random, stems);
    const char *tail = PICK(random, tails);
    const int width = g_rand_int_range(random, 1, 4);
    int32_t number = g_rand_int_range(random, 0, 100);
    struct node node = { .site = site,
                         .cores = g_rand_int_range(random, 1, 3),
                         .gpus = g_rand_int_range(random, 0, 2),
                         .speed = g_rand_int_range(random, 1, 4) * FACTOR_ONE / 3,
                         .memory = PICK(random, amounts),
                         .rate = PICK(random, amounts),
                         .properties = PICK(random, words),
                         .arch = PICK(random, words),
                         .os = PICK(random, words) };

    for (int32_t left = g_rand_int_range(random, 1, 20); left > 0; left--) {
        g_autofree char *name = g_strdup_printf("%s%0*d%s", stem, width, number, tail);

        node.name = name;
        topology_add_node(grid, &node, NULL);
        number += g_rand_int_range(random, 0, 5) ? 1 : 3;
    }
}

/* Whatever clashes with an earlier choice is refused by the topology, and so left out. */
static void add_random_parts(struct topology *grid, GRand *random, int32_t number)
{
    g_autofree char *name = random_name(random, number);
    const int32_t site = g_rand_int_range(random, 0, grid->site_count);
    const int32_t partner = g_rand_int_range(random, 0, grid->site_count);
    const struct storage storage = { name, site, PICK(random, amounts), PICK(random, amounts) };
    const struct link link = { g_rand_int_range(random, 0, grid->vertex_count),
                               g_rand_int_range(random, 0, grid->vertex_count),
                               PICK(random, amounts),
                               g_rand_int_range(random, 0, 3) * 1500,
                               NULL,
                               0,
                               g_rand_int_range(random, 0, 2) * 125000,
                               g_rand_int_range(random, 0, 3) };

    add_random_nodes(grid, random, site);
    topology_add_storage(grid, &storage, NULL);
    topology_add_link(grid, &link, NULL);
    topology_set_partners(grid, site, &partner, partner != site);

    int32_t places[] = { grid->storage_count - 1, 0 };
    const struct initial_file file = { name, g_rand_int_range(random, 0, 5000),
                                       index_list_of(places, g_rand_int_range(random, 1, 3)) };

    topology_add_file(grid, &file, NULL);
}

static struct topology *random_grid(GRand *random)
{
    struct topology *grid = topology_create("a <random> grid");

    topology_add_site(grid, "first", NULL);
    for (int32_t i = g_rand_int_range(random, 0, 8); i > 0; i--) {
        g_autofree char *name = random_name(random, i);

        (g_rand_boolean(random) ? topology_add_site : topology_add_router)(grid, name, NULL);
    }
    for (int32_t i = g_rand_int_range(random, 0, 12); i > 0; i--)
        add_random_parts(grid, random, i);
    return grid;
}

static void dump_list(GString *text, const struct index_list *list)
{
    for (int32_t i = 0; i < list->count; i++)
        g_string_append_printf(text, " %d", list->items[i]);
    g_string_append_c(text, '\n');
}

static const char *or_none(const char *text)
{
    return text ? text : "(none)";
}

/* Every field, in a form that owes nothing to the writer. */
static char *dump(const struct topology *grid)
{
    GString *text = g_string_new(grid->name);

    for (int32_t i = 0; i < grid->vertex_count; i++)
        g_string_append_printf(text, "%s %d\n", grid->vertices[i].name, grid->vertices[i].site);
    for (int32_t i = 0; i < grid->site_count; i++) {
        g_string_append_printf(text, "%d", grid->sites[i].partners_listed);
        dump_list(text, &grid->sites[i].partners);
    }
    for (int32_t i = 0; i < grid->node_count; i++) {
        const struct node *n = &grid->nodes[i];

        g_string_append_printf(text, "%s %d %d %d %jd %jd %jd %s|%s|%s\n", n->name, n->site,
                               n->cores, n->gpus, (intmax_t)n->speed, (intmax_t)n->memory,
                               (intmax_t)n->rate, or_none(n->properties), or_none(n->arch),
                               or_none(n->os));
    }
    for (int32_t i = 0; i < grid->storage_count; i++) {
        const struct storage *s = &grid->storage[i];

        g_string_append_printf(text, "%s %d %jd %jd\n", s->name, s->site, (intmax_t)s->capacity,
                               (intmax_t)s->rate);
    }
    for (int32_t i = 0; i < grid->link_count; i++) {
        const struct link *l = &grid->links[i];

        g_string_append_printf(text, "%d %d %jd %jd\n", l->from, l->to, (intmax_t)l->rate,
                               (intmax_t)l->latency);
    }
    for (int32_t i = 0; i < grid->file_count; i++) {
        g_string_append_printf(text, "%s %jd", grid->files[i].name, (intmax_t)grid->files[i].size);
        dump_list(text, &grid->files[i].storage);
    }
    return g_string_free(text, FALSE);
}

static struct topology *read_back(const char *xml, struct settings *settings)
{
    struct error err = { 0 };
    struct topology *grid = grid_file_parse(xml, "written", settings, &err);

    ck_assert_msg(grid, "%s", err.message);
    return grid;
}

START_TEST(random_grids_come_back_the_same)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int32_t round = 0; round < 300; round++) {
        struct topology *grid = random_grid(random);
        g_autofree char *xml = grid_xml_format(grid, NULL, NULL);
        struct topology *copy = read_back(xml, NULL);
        g_autofree char *want = dump(grid);
        g_autofree char *got = dump(copy);

        ck_assert_msg(strcmp(got, want) == 0, "grid %d came back changed", round);
        topology_destroy(grid);
        topology_destroy(copy);
    }
}
END_TEST

START_TEST(like_nodes_share_a_line_and_settings_come_back)
{
    struct settings *settings = settings_create();
    struct settings *copy = settings_create();
    struct topology *grid = read_back(
        "<grid period='2m' to='1d'><site name='a'><nodes count='500' cores='8'/></site></grid>",
        settings);
    g_autofree char *xml = grid_xml_format(grid, settings, "Inferred with --from --- <x>-");

    ck_assert_ptr_nonnull(strstr(xml, "<nodes count=\"500\" names=\"a[001-500]\" cores=\"8\"/>"));
    ck_assert_ptr_nonnull(strstr(xml, "<!-- Inferred with"));
    topology_destroy(read_back(xml, copy));
    ck_assert_str_eq(settings_get(copy, "period"), "120");
    ck_assert_str_eq(settings_get(copy, "to"), "1d");
    topology_destroy(grid);
    settings_destroy(settings);
    settings_destroy(copy);
}
END_TEST

START_TEST(bytes_that_xml_cannot_hold_are_spelled_out)
{
    struct topology *grid = topology_create("g");

    topology_add_site(grid, "caf\xe9\x01", NULL);

    g_autofree char *xml = grid_xml_format(grid, NULL, "\xff");
    struct topology *copy = read_back(xml, NULL);

    ck_assert_str_eq(copy->sites[0].name, "caf%E9%01");
    topology_destroy(grid);
    topology_destroy(copy);
}
END_TEST

SUITE("grid_xml")
{
    tcase_add_test(tc, random_grids_come_back_the_same);
    tcase_add_test(tc, like_nodes_share_a_line_and_settings_come_back);
    tcase_add_test(tc, bytes_that_xml_cannot_hold_are_spelled_out);
}
