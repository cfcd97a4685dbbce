#include "gridfile/grid_file.h"
#include "tests/unit/runner.h"

#include <string.h>

#define GIB (INT64_C(1) << 30)
#define GRID(body) "<grid>\n" body "\n</grid>\n"
#define SITE(body) GRID("<site name='a'>" body "</site>")

static struct topology *parse(const char *text, struct settings *settings)
{
    struct error err = { 0 };
    struct topology *topology = grid_file_parse(text, "g.xml", settings, &err);

    ck_assert_msg(topology, "%s", err.message);
    return topology;
}

START_TEST(reads_nodes)
{
    struct topology *grid = parse(
        SITE("<nodes count=' 2 ' cores='32' speed='1.5' memory='128GB' gpus='4' rate='8gbit/s'"
             " properties=' ib, fast\n big' arch='arm' os='linux'/><nodes memory='Unlimited'>\n"
             "</nodes>"),
        NULL);
    const struct node *full = &grid->nodes[1];
    const struct node *plain = &grid->nodes[2];

    ck_assert_int_eq(grid->cores, 65);
    ck_assert(full->speed == 1500000 && full->memory == 128 * GIB && full->gpus == 4);
    ck_assert_int_eq(full->rate, 1000000000);
    ck_assert_str_eq(full->properties, "ib fast big");
    ck_assert(strcmp(full->arch, "arm") == 0 && strcmp(full->os, "linux") == 0);
    ck_assert(plain->speed == FACTOR_ONE && plain->memory == UNLIMITED && plain->rate == UNLIMITED);
    ck_assert(plain->gpus == 0 && !plain->properties && !plain->arch && !plain->os);
    topology_destroy(grid);
}
END_TEST

START_TEST(names_may_be_used_before_they_are_defined)
{
    struct topology *grid =
        parse(GRID("<file name='f' size='2gb' at='b-disk2, tape'/>"
                   "<link from='core' to='b' latency='0.005'/>"
                   "<storage site='a' name='tape' capacity='5gb' rate='1gb/s'/>"
                   "<site name='a' partners='c,b a b'/><router name='core'/>"
                   "<site name='b' partners=''><storage/><storage/></site><site name='c'/>"),
              NULL);
    const struct index_list *partners = &grid->sites[0].partners;
    const struct index_list *places = &grid->files[0].storage;

    ck_assert(partners->count == 2 && partners->items[0] == 2 && partners->items[1] == 1);
    ck_assert(grid->sites[1].partners_listed && grid->sites[1].partners.count == 0);
    ck_assert(!grid->sites[2].partners_listed);
    ck_assert(places->count == 2 && places->items[0] == 2 && places->items[1] == 0);
    ck_assert(grid->storage[0].capacity == 5 * GIB && grid->storage[0].rate == GIB);
    ck_assert(grid->storage[1].capacity == UNLIMITED && grid->storage[1].rate == UNLIMITED);
    ck_assert(grid->links[0].from == 1 && grid->links[0].to == 2);
    ck_assert(grid->links[0].latency == 5000 && grid->links[0].rate == UNLIMITED);
    topology_destroy(grid);
}
END_TEST

START_TEST(attributes_become_settings_only_on_success)
{
    struct settings *settings = settings_create();

    ck_assert_ptr_null(grid_file_parse("<grid seed='5'><site/></grid>", "g", settings, NULL));
    ck_assert_ptr_null(settings_get(settings, "seed"));
    topology_destroy(parse("<grid format='1' model='I' seed='5' from='2h'/>", settings));
    ck_assert_str_eq(settings_get(settings, "seed"), "5");
    ck_assert_str_eq(settings_get(settings, "from"), "2h");
    settings_destroy(settings);
}
END_TEST

static const struct {
    const char *text, *names;
} namings[] = {
    { "<grid/>", "" },
    { SITE("<nodes count='2'/><nodes/>"), "a01 a02 a03" },
    { SITE("<nodes name='login'/><nodes name='n' count='2'/>"), "login n01 n02" },
    { SITE("<nodes names='n[9-10],x'/>"), "n9 n10 x" },
    { SITE("<nodes count='2'/><nodes name='a01'/>"), "a02 a03 a01" },
    { GRID("<site name='_My.Site'><nodes/></site><site name='my_site'><nodes/></site>"),
      "my-site01 my-site02" },
    { GRID("<site name='t1'><nodes/></site><site name='東京'><nodes/></site>"), "t1-01 node01" },
    { "\xef\xbb\xbf<?xml version='1.0'?>\r\n<!-- x -->\r\n<grid>\r\n\r\n<site name='a'><nodes/>"
      "</site></grid>\r\n",
      "a01" },
    { "<?xml version='1.0' encoding='ISO-8859-1'?>" SITE("<nodes name='\xe9'/>"), "é" },
};

START_TEST(names_nodes)
{
    struct topology *grid = parse(namings[_i].text, NULL);
    g_autoptr(GString) names = g_string_new(NULL);

    for (int32_t i = 0; i < grid->node_count; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", grid->nodes[i].name);
    ck_assert_str_eq(names->str, namings[_i].names);
    topology_destroy(grid);
}
END_TEST

START_TEST(numbered_names_are_in_name_order)
{
    struct topology *grid = parse(SITE("<nodes count='99'/><nodes count='901'/>"), NULL);

    ck_assert_str_eq(grid->nodes[0].name, "a0001");
    ck_assert_str_eq(grid->nodes[999].name, "a1000");
    topology_destroy(grid);
}
END_TEST

static const struct {
    const char *text, *message;
} faults[] = {
    { "", "g.xml:1: the file is empty" },
    { "id,submit\n", "g.xml:1: the file is empty, or is not XML" },
    { "<cluster/>", "g.xml:1: a grid file starts with <grid>, not <cluster>" },
    { "<grid format='2' new='x'><new/></grid>", "g.xml:1: format: 2 needs a newer pbsgrid" },
    { "\n<grid discipline='lottery'/>", "g.xml:2: " },
    { "<grid colour='red'/>", "g.xml:1: there is no option \"colour\"" },
    { "<!DOCTYPE grid [<!ENTITY x 'y'>]><grid name='&x;'/>", "g.xml:1: <!DOCTYPE> is not allowed" },
    { "\n<?xml version='1.0'?><grid/>", "g.xml:2: XML declaration allowed only at the start" },
    { "<grid>\n<site name='a'>", "g.xml:2: Premature end of data in tag site line 2" },
    { "<grid/>\n<grid/>", "g.xml:2: Extra content" },
    { GRID("<site name='a'>"), "g.xml:3: Opening and ending tag mismatch: site line 2" },
    { GRID("<site name=a/>"), "g.xml:2: an attribute's value must be in straight quotes" },
    { GRID("<site name='R&D'/>"),
      "g.xml:2: expected a name; in a value or a text, write \"&\" as &amp;" },
    { GRID("<site name='\xe9tage'/>"), "g.xml:2: the text is not in the file's encoding" },
    { GRID("<site/>"), "g.xml:2: Element 'site': The attribute 'name' is required" },
    { GRID("<site name='a b'/>"), "g.xml:2: the site or router name \"a b\"" },
    { GRID("<site name='a'/>\n<router name='a'/>"), "g.xml:3: there is already a site or router" },
    { GRID("<site name='a' partners='b'/>"), "g.xml:2: partners: there is no site named \"b\"" },
    { GRID("<link from='a' to='b'/>"), "g.xml:2: from: there is no site or router named \"a\"" },
    { GRID("<file name='f' size='1' at='d'/>"), "g.xml:2: at: there is no storage element named" },
    { GRID("<file name='f' size='1' at=''/>"), "g.xml:2: file \"f\" is on no storage element" },
    { GRID("<nodes/>"), "g.xml:2: <nodes> must either be inside a <site>" },
    { SITE("<node/>"), "g.xml:2: Element 'node': This element is not expected" },
    { SITE("words"), "g.xml:2: <site> cannot hold text" },
    { SITE("<nodes>16</nodes>"), "g.xml:2: <nodes> cannot hold text" },
    { SITE("<nodes><storage/></nodes>"),
      "g.xml:2: Element 'nodes': Element content is not allowed" },
    { SITE("<storage size='1'/>"),
      "g.xml:2: <storage> has no attribute \"size\"; it takes name, capacity, rate, site" },
    { SITE("<nodes\n\ncores='0'\n/>"), "g.xml:2: cores: \"0\" is not a whole number" },
    { SITE("<nodes rate='1Gb/s'/>"), "g.xml:2: rate: \"1Gb/s\" could be bits or bytes" },
    { SITE("<nodes count='3' names='x y'/>"), "g.xml:2: count is 3, but names lists 2" },
    { SITE("<nodes name='x' names='y'/>"), "g.xml:2: <nodes> takes name or names, not both" },
    { SITE("<nodes names='x x'/>"), "g.xml:2: there is already a node named \"x\"" },
    { SITE("<nodes count='1000000'/>\n<nodes/>"), "g.xml:3: a grid may have at most" },
};

static void expect_fault(const char *text, const char *message)
{
    struct error err = { 0 };

    ck_assert_ptr_null(grid_file_parse(text, "g.xml", NULL, &err));
    ck_assert_msg(g_str_has_prefix(err.message, message), "got: %s", err.message);
    ck_assert_int_ne(err.code, ERR_USAGE);
}

START_TEST(names_line_and_cause)
{
    expect_fault(faults[_i].text, faults[_i].message);
}
END_TEST

START_TEST(counts_lines_past_65535)
{
    g_autofree char *lines = g_strnfill(70000, '\n');
    g_autofree char *by_schema = g_strconcat("<grid>", lines, "<router/></grid>", NULL);
    g_autofree char *by_reader = g_strconcat("<grid>", lines, "<router name=''/></grid>", NULL);

    expect_fault(by_schema, "g.xml:70001: Element 'router': The attribute 'name' is required");
    expect_fault(by_reader, "g.xml:70001: the site or router name");
}
END_TEST

START_TEST(says_why_a_path_cannot_be_read)
{
    struct error err = { 0 };

    ck_assert_ptr_null(grid_file_read("no/such.xml", NULL, &err));
    ck_assert_str_eq(err.message, "no/such.xml: No such file or directory");
    ck_assert_ptr_null(grid_file_read(".", NULL, &err));
    ck_assert_str_eq(err.message, ".: Is a directory");
}
END_TEST

static int32_t count_nodes(const struct topology *grid, const struct node *least)
{
    int32_t count = 0;

    for (int32_t i = 0; i < grid->node_count; i++)
        count += grid->nodes[i].cores >= least->cores && grid->nodes[i].gpus >= least->gpus &&
                 grid->nodes[i].memory >= least->memory;
    return count;
}

START_TEST(the_builtin_grid_is_roomy)
{
    struct error err = { 0 };
    struct topology *grid = grid_file_builtin(NULL, &err);

    ck_assert_msg(grid, "%s", err.message);
    ck_assert_int_ge(count_nodes(grid, &(struct node){ .cores = 128 }), 256);
    ck_assert_int_ge(count_nodes(grid, &(struct node){ .gpus = 8 }), 8);
    ck_assert_int_ge(count_nodes(grid, &(struct node){ .memory = 3072 * GIB }), 2);
    for (int32_t i = 0; i < grid->site_count; i++)
        ck_assert(grid->sites[i].storage.count &&
                  grid->vertices[grid->sites[i].vertex].links.count);
    topology_destroy(grid);
}
END_TEST

SUITE("grid_file")
{
    tcase_add_test(tc, reads_nodes);
    tcase_add_test(tc, names_may_be_used_before_they_are_defined);
    tcase_add_test(tc, attributes_become_settings_only_on_success);
    tcase_add_loop_test(tc, names_nodes, 0, COUNT(namings));
    tcase_add_test(tc, numbered_names_are_in_name_order);
    tcase_add_loop_test(tc, names_line_and_cause, 0, COUNT(faults));
    tcase_add_test(tc, counts_lines_past_65535);
    tcase_add_test(tc, says_why_a_path_cannot_be_read);
    tcase_add_test(tc, the_builtin_grid_is_roomy);
}
