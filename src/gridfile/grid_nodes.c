/* The <nodes> element, and the naming of its nodes. */
#include "gridfile/grid_reader.h"

#include "lib/script/job_values.h"
#include "text/host_list.h"

#include <string.h>

#define MAX_GPUS 65535
/* Leaves room for a number within the 63 bytes of a host name's label. */
#define MAX_STEM_LENGTH 55

/* The nodes that are named by one prefix and a number. */
struct name_series {
    int32_t total, last;
};

static int parse_count(const char *text, int64_t *count, struct error *err)
{
    return parse_integer(text, 1, TOPOLOGY_MAX_NODES, count, err);
}

static int parse_cores(const char *text, int64_t *cores, struct error *err)
{
    return parse_integer(text, 1, TOPOLOGY_MAX_CORES, cores, err);
}

static int parse_gpus(const char *text, int64_t *gpus, struct error *err)
{
    return parse_integer(text, 0, MAX_GPUS, gpus, err);
}

/* A site's name as the start of a host name. */
static char *host_stem(const char *site_name)
{
    GString *stem = g_string_new(NULL);

    for (const char *p = site_name; *p && stem->len < MAX_STEM_LENGTH; p++) {
        if (g_ascii_isalnum(*p))
            g_string_append_c(stem, g_ascii_tolower(*p));
        else if (stem->len > 0 && stem->str[stem->len - 1] != '-')
            g_string_append_c(stem, '-');
    }
    if (stem->len == 0)
        g_string_append(stem, "node");
    if (g_ascii_isdigit(stem->str[stem->len - 1]))
        g_string_append_c(stem, '-');
    return g_string_free(stem, FALSE);
}

/* How a <nodes> names its nodes: by a list, or by a prefix and numbers. */
struct naming {
    int32_t site;
    int64_t count;
    GPtrArray *names;
    char *prefix; /* NULL when the names are given */
};
typedef struct naming naming_t;

static void naming_clear(struct naming *naming)
{
    if (naming->names)
        g_ptr_array_unref(naming->names);
    g_free(naming->prefix);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(naming_t, naming_clear)

static int read_name_list(struct grid_reader *reader, const char *list, struct naming *naming)
{
    if (host_list_expand(list, naming->names, TOPOLOGY_MAX_NODES, reader->err) < 0)
        return error_prefix(reader->err, "names: ");
    if (naming->names->len == 0)
        return error_set(reader->err, ERR_INVALID, "names: the list is empty");
    if (naming->count && naming->count != naming->names->len)
        return error_set(reader->err, ERR_INVALID, "count is %d, but names lists %u",
                         (int)naming->count, naming->names->len);
    naming->count = naming->names->len;
    return 0;
}

static int read_naming(struct grid_reader *reader, const xmlNode *element, struct naming *naming)
{
    g_autofree char *name = xml_attribute(element, "name");
    g_autofree char *list = xml_attribute(element, "names");

    naming->names = g_ptr_array_new_with_free_func(g_free);
    naming->site = grid_read_site_of(reader, element);
    if (naming->site < 0 ||
        grid_read_value(reader, element, "count", parse_count, &naming->count) < 0)
        return -1;
    if (name && list)
        return error_set(reader->err, ERR_INVALID, "<nodes> takes name or names, not both");
    if (list)
        return read_name_list(reader, list, naming);
    naming->count = MAX(naming->count, 1);
    if (!name)
        naming->prefix = host_stem(reader->topology->sites[naming->site].name);
    else if (naming->count == 1)
        g_ptr_array_add(naming->names, g_steal_pointer(&name));
    else if (strlen(name) > HOST_NAME_MAX_LENGTH)
        return error_set(reader->err, ERR_LIMIT, "name: over the limit of %d bytes",
                         HOST_NAME_MAX_LENGTH);
    else
        naming->prefix = g_steal_pointer(&name);
    return 0;
}

/* Numbers can be chosen only when every series' length and every given name is known. */
int grid_survey_nodes(struct grid_reader *reader, const xmlNode *element)
{
    g_auto(naming_t) naming = { 0 };

    if (read_naming(reader, element, &naming) < 0)
        return -1;
    reader->node_total += naming.count;
    if (reader->node_total > TOPOLOGY_MAX_NODES)
        return error_set(reader->err, ERR_LIMIT, "a grid may have at most %d nodes",
                         TOPOLOGY_MAX_NODES);
    for (guint i = 0; i < naming.names->len; i++)
        g_hash_table_add(reader->given_names, g_steal_pointer(&naming.names->pdata[i]));
    if (!naming.prefix)
        return 0;

    struct name_series *series = g_hash_table_lookup(reader->series, naming.prefix);

    if (!series) {
        series = g_new0(struct name_series, 1);
        g_hash_table_insert(reader->series, g_strdup(naming.prefix), series);
    }
    series->total += (int32_t)naming.count;
    return 0;
}

static char *next_in_series(struct grid_reader *reader, const char *prefix)
{
    struct name_series *series = g_hash_table_lookup(reader->series, prefix);
    int width = 2;

    for (int32_t rest = series->total / 100; rest > 0; rest /= 10)
        width++;
    for (;;) {
        char *name = g_strdup_printf("%s%0*d", prefix, width, ++series->last);

        if (!g_hash_table_contains(reader->given_names, name) &&
            topology_find_node(reader->topology, name) == NONE)
            return name;
        g_free(name);
    }
}

/* The words parted by single spaces, or NULL when there are none. */
static char *read_words(const xmlNode *element, const char *attribute)
{
    g_autofree char *text = xml_attribute(element, attribute);
    g_auto(GStrv) words = g_strsplit_set(text ? text : "", WHITE_SPACE ",", -1);
    GString *joined = g_string_new(NULL);

    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(joined, "%s%s", joined->len ? " " : "", *word);
    return g_string_free(joined, joined->len == 0);
}

static int parse_scratch(const char *text, int64_t *size, struct error *err)
{
    if (parse_size(text, size, err) < 0)
        return -1;
    return *size > 0 ? 0 : error_set(err, ERR_INVALID, "scratch space must be above 0");
}

/* Watts, with or without a W. */
static int parse_power(const char *text, int64_t *power, struct error *err)
{
    g_autofree char *number = g_strndup(text, strcspn(text, "Ww"));
    const size_t unit_length = strlen(text) - strlen(number);

    *power = 0;
    g_strstrip(number);
    if (unit_length <= 1 && g_ascii_isdigit(*number) &&
        (!number[strspn(number, "0.")] || parse_factor(number, power, NULL) == 0))
        return 0;
    return error_set(err, ERR_INVALID, "\"%s\" is not a number of watts, as 350 is", text);
}

static int read_power(struct grid_reader *reader, const xmlNode *element, struct node *node)
{
    if (grid_read_value(reader, element, "idle-power", parse_power, &node->idle_power) < 0)
        return -1;
    node->busy_power = node->idle_power;
    if (grid_read_value(reader, element, "busy-power", parse_power, &node->busy_power) < 0)
        return -1;
    if (node->busy_power < node->idle_power)
        return error_set(reader->err, ERR_INVALID, "busy-power is below idle-power");
    return 0;
}

static int read_hardware(struct grid_reader *reader, const xmlNode *element, struct node *node)
{
    int64_t cores = 1;
    int64_t gpus = 0;

    node->speed = FACTOR_ONE;
    node->memory = node->rate = UNLIMITED;
    if (grid_read_value(reader, element, "cores", parse_cores, &cores) < 0 ||
        grid_read_value(reader, element, "gpus", parse_gpus, &gpus) < 0 ||
        grid_read_value(reader, element, "speed", parse_factor, &node->speed) < 0 ||
        grid_read_value(reader, element, "memory", parse_size, &node->memory) < 0 ||
        grid_read_value(reader, element, "scratch", parse_scratch, &node->scratch) < 0 ||
        grid_read_value(reader, element, "rate", parse_rate, &node->rate) < 0)
        return -1;
    node->cores = (int32_t)cores;
    node->gpus = (int32_t)gpus;
    return read_power(reader, element, node);
}

static int check_consumables(const char *list, struct error *err)
{
    g_auto(GStrv) words = g_strsplit(list ? list : "", " ", -1);

    for (char **word = words; *word; word++) {
        char *value = *word;
        const char *name = strsep(&value, "=");
        int64_t amount;

        if (!value || !resource_name_is_sound(name) || word_listed(BUILT_IN_RESOURCES, name))
            return error_set(err, ERR_INVALID,
                             "consumables: \"%s\" is not a site's own resource with its amount, as "
                             "fpga=2 is",
                             name);
        if (parse_size(value, &amount, err) < 0)
            return error_prefix(err, "consumables: %s: ", name);
    }
    return 0;
}

int grid_read_nodes(struct grid_reader *reader, const xmlNode *element)
{
    g_auto(naming_t) naming = { 0 };
    g_autofree char *properties = read_words(element, "properties");
    g_autofree char *arch = xml_attribute(element, "arch");
    g_autofree char *os = xml_attribute(element, "os");
    g_autofree char *consumables = read_words(element, "consumables");
    struct node node = {
        .properties = properties, .arch = arch, .os = os, .consumables = consumables
    };

    if (read_naming(reader, element, &naming) < 0 || read_hardware(reader, element, &node) < 0 ||
        check_consumables(consumables, reader->err) < 0)
        return -1;
    node.site = naming.site;
    for (int64_t i = 0; i < naming.count; i++) {
        if (naming.prefix)
            g_ptr_array_add(naming.names, next_in_series(reader, naming.prefix));
        node.name = naming.names->pdata[i];
        if (topology_add_node(reader->topology, &node, reader->err) < 0)
            return -1;
    }
    return 0;
}
