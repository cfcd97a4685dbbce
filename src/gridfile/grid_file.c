#include "gridfile/grid_file.h"

#include "gridfile/grid_reader.h"
#include "resource/node_choice.h"
#include "resource/overlaps.h"
#include "text/embedded.h"

#include <errno.h>
#include <string.h>

typedef int element_reader(struct grid_reader *reader, const xmlNode *element);

static int parse_format(const char *text, int64_t *format, struct error *err)
{
    if (parse_integer(text, 1, INT32_MAX, format, err) < 0)
        return -1;
    if (*format > GRID_FILE_FORMAT)
        return error_set(err, ERR_INVALID, "%s needs a newer pbsgrid; this one reads up to %d",
                         text, GRID_FILE_FORMAT);
    return 0;
}

static int read_vertex(struct grid_reader *reader, const xmlNode *element)
{
    g_autofree char *name = xml_attribute(element, "name");

    return grid_is_named(element, "site")
               ? topology_add_site(reader->topology, name, reader->err)
               : topology_add_router(reader->topology, name, reader->err);
}

static int read_node_choice(struct grid_reader *reader, const xmlNode *element)
{
    if (!grid_has(element, "node-choice"))
        return 0;

    g_autofree char *name = xml_attribute(element, "node-choice");
    const int32_t site = grid_read_reference(reader, element, "name", topology_find_site, "site");

    reader->topology->sites[site].node_choice = node_choice_find(name, reader->err);
    return reader->topology->sites[site].node_choice ? 0 : -1;
}

static int read_partners(struct grid_reader *reader, const xmlNode *element)
{
    if (!grid_has(element, "partners"))
        return 0;

    const int32_t site = grid_read_reference(reader, element, "name", topology_find_site, "site");
    struct index_list named = { 0 };
    const int status =
        grid_read_references(reader, element, "partners", topology_find_site, "site", &named);
    g_autofree bool *seen = g_new0(bool, (gsize)reader->topology->site_count);
    int32_t count = 0;

    /* One list may be pasted into every site, so a site's own name is passed over. */
    seen[site] = true;
    for (int32_t i = 0; i < named.count; i++) {
        const int32_t partner = named.items[i];

        if (!seen[partner])
            named.items[count++] = partner;
        seen[partner] = true;
    }
    topology_set_partners(reader->topology, site, named.items, count);
    index_list_clear(&named);
    return status;
}

static char *default_storage_name(const struct site *site)
{
    return site->storage.count ? g_strdup_printf("%s-disk%d", site->name, site->storage.count + 1)
                               : g_strdup_printf("%s-disk", site->name);
}

static int read_storage(struct grid_reader *reader, const xmlNode *element)
{
    g_autofree char *name = xml_attribute(element, "name");
    struct storage storage = { .site = grid_read_site_of(reader, element),
                               .capacity = UNLIMITED,
                               .rate = UNLIMITED };

    if (storage.site < 0 ||
        grid_read_value(reader, element, "capacity", parse_size, &storage.capacity) < 0 ||
        grid_read_value(reader, element, "rate", parse_rate, &storage.rate) < 0)
        return -1;
    if (!name)
        name = default_storage_name(&reader->topology->sites[storage.site]);
    storage.name = name;
    return topology_add_storage(reader->topology, &storage, reader->err);
}

static int parse_active(const char *text, int64_t *count, struct error *err)
{
    return parse_integer(text, 1, INT32_MAX, count, err);
}

static int read_link(struct grid_reader *reader, const xmlNode *element)
{
    struct link link = { .rate = UNLIMITED };

    link.from =
        grid_read_reference(reader, element, "from", topology_find_vertex, "site or router");
    if (link.from == NONE)
        return -1;
    link.to = grid_read_reference(reader, element, "to", topology_find_vertex, "site or router");
    if (link.to == NONE || grid_read_value(reader, element, "rate", parse_rate, &link.rate) < 0 ||
        grid_read_value(reader, element, "rate-back", parse_rate, &link.rate_back) < 0 ||
        grid_read_value(reader, element, "active", parse_active, &link.active) < 0 ||
        grid_read_value(reader, element, "latency", parse_time, &link.latency) < 0)
        return -1;

    const int32_t index = topology_add_link(reader->topology, &link, reader->err);

    return index < 0 ? -1 : grid_read_daily_rates(reader, element, index);
}

static int read_file(struct grid_reader *reader, const xmlNode *element)
{
    g_autofree char *name = xml_attribute(element, "name");
    struct initial_file file = { .name = name };
    int status = grid_read_value(reader, element, "size", parse_size, &file.size);

    if (status >= 0)
        status = grid_read_references(reader, element, "at", topology_find_storage,
                                      "storage element", &file.storage);
    if (status >= 0)
        status = topology_add_file(reader->topology, &file, reader->err);
    index_list_clear(&file.storage);
    return status;
}

/* Each pass takes its elements in the file's order, and needs only what earlier passes made. So a
 * name may be used above its definition. */
static const struct pass {
    const char *elements[5];
    element_reader *read;
    bool addable; /* to a grid that is in use */
} passes[] = {
    { { "site", "router" }, read_vertex, true },
    { { "site" }, read_partners, true },
    { { "site" }, read_node_choice, true },
    { { "nodes" }, grid_survey_nodes, true },
    { { "nodes" }, grid_read_nodes, true },
    { { "storage" }, read_storage, true },
    { { "link" }, read_link, true },
    { { "file" }, read_file, false },
    { { "join", "leave", "fail", "offline", "return" }, grid_read_change, false },
    { { "outage" }, grid_read_outage, false },
    { { "limit" }, grid_read_limit, false },
    { { "queue" }, grid_read_queue, false },
    { { "cycle" }, grid_read_cycle, false },
    { { "one-user-per-node" }, grid_read_one_user, false },
    { { "scheduler", "priority", "fair-share", "preemption" }, grid_read_policy_part, false },
    { { "credential" }, grid_read_credential, false },
    { { "reservation" }, grid_read_reservation, false },
    { { "hours" }, grid_read_hours, false },
};

static bool is_in_pass(const struct pass *pass, const xmlNode *element)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pass->elements) && pass->elements[i]; i++)
        if (grid_is_named(element, pass->elements[i]))
            return true;
    return false;
}

static int locate_error(struct grid_reader *reader, const xmlNode *element)
{
    if (reader->err && reader->err->code == ERR_USAGE)
        reader->err->code = ERR_INVALID;
    return error_prefix(reader->err, "%s:%d: ", reader->label, xml_line(element));
}

/* Elements of one name that follow each other, so that a pass skips a long list of files at once.
 */
struct siblings {
    const xmlNode *first, *last;
};

static void list_siblings(GArray *all, const xmlNode *parent)
{
    for (const xmlNode *child = parent->children; child; child = child->next) {
        struct siblings *latest =
            all->len ? &g_array_index(all, struct siblings, all->len - 1) : NULL;

        if (child->type != XML_ELEMENT_NODE)
            continue;
        if (latest && latest->last == child->prev && xmlStrEqual(latest->last->name, child->name))
            latest->last = child;
        else
            g_array_append_vals(all, &(struct siblings){ child, child }, 1);
        list_siblings(all, child);
    }
}

static int run_pass(struct grid_reader *reader, const struct pass *pass, const GArray *all)
{
    for (guint i = 0; i < all->len; i++) {
        const struct siblings siblings = g_array_index(all, struct siblings, i);

        if (!is_in_pass(pass, siblings.first))
            continue;
        for (const xmlNode *element = siblings.first; element != siblings.last->next;
             element = element->next)
            if (pass->read(reader, element) < 0)
                return locate_error(reader, element);
    }
    return 0;
}

/* Comes before the schema, which would only stumble over what a newer format adds. */
static int check_root(struct grid_reader *reader, const xmlNode *root)
{
    int64_t format = GRID_FILE_FORMAT;

    if (!grid_is_named(root, "grid"))
        return error_set(reader->err, ERR_INVALID, "a grid file starts with <grid>, not <%s>",
                         root->name);
    if (root->ns)
        return error_set(reader->err, ERR_INVALID, "<grid> takes no XML namespace");
    return grid_read_value(reader, root, "format", parse_format, &format);
}

static bool is_setting(const xmlAttr *attribute)
{
    const char *name = (const char *)attribute->name;

    return !attribute->ns && strcmp(name, "name") != 0 && strcmp(name, "format") != 0;
}

static int read_settings(struct grid_reader *reader, const xmlNode *root, struct settings *settings)
{
    g_autofree char *source = g_strdup_printf("%s:%d", reader->label, xml_line(root));

    for (const xmlAttr *attribute = root->properties; attribute; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;

        if (!is_setting(attribute))
            continue;

        g_autofree char *value = xml_attribute(root, name);

        if (settings_set(settings, name, value, source, reader->err) < 0)
            return -1;
    }
    return 0;
}

static int refuse_addition(struct grid_reader *reader, const xmlNode *element)
{
    return error_set(reader->err, ERR_INVALID,
                     "<%s> cannot be added; sites, routers, nodes, storage and links can",
                     element->name);
}

static int run_adding_passes(struct grid_reader *reader, const xmlNode *root,
                             const GArray *siblings, bool with_nodes)
{
    for (const xmlAttr *attribute = root->properties; attribute; attribute = attribute->next)
        if (is_setting(attribute)) {
            error_set(reader->err, ERR_INVALID, "%s: the options of a system cannot be changed",
                      attribute->name);
            return locate_error(reader, root);
        }
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) {
        struct pass pass = passes[i];

        if (!pass.addable)
            pass.read = refuse_addition;
        if ((with_nodes || strcmp(pass.elements[0], "nodes") != 0) &&
            run_pass(reader, &pass, siblings) < 0)
            return -1;
    }
    return 0;
}

/* What a file adds to. */
struct base {
    const struct topology *grid;
    bool with_nodes;
};

static int read_document(struct grid_reader *reader, xmlDoc *document, const struct base *base,
                         struct settings *settings)
{
    const xmlNode *root = xmlDocGetRootElement(document);
    g_autofree char *name = xml_attribute(root, "name");

    if (check_root(reader, root) < 0 || read_settings(reader, root, settings) < 0)
        return locate_error(reader, root);
    if (xml_document_validate(document, embedded_grid_xsd, reader->label, reader->err) < 0)
        return -1;

    g_autoptr(GArray) siblings = g_array_new(false, false, sizeof(struct siblings));

    list_siblings(siblings, root);
    if (base) {
        reader->topology = topology_copy(base->grid, NULL);
        return run_adding_passes(reader, root, siblings, base->with_nodes);
    }
    reader->topology = topology_create(name ? name : "grid");
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        if (run_pass(reader, &passes[i], siblings) < 0)
            return -1;
    return 0;
}

/* Closes the stream. A NULL one is a failure that errno explains. base may be NULL. */
static struct topology *read_stream(FILE *stream, const char *label, const struct base *base,
                                    struct settings *settings, struct error *err)
{
    if (!stream) {
        error_set(err, ERR_SYSTEM, "%s: %s", label, g_strerror(errno));
        return NULL;
    }

    xmlDoc *document = xml_document_read(stream, label, err);

    fclose(stream);
    if (!document)
        return NULL;

    struct settings *attributes = settings_create();
    struct grid_reader reader = {
        .label = label,
        .series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .given_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .joiners = g_hash_table_new(NULL, NULL),
        .err = err,
    };

    if (read_document(&reader, document, base, attributes) < 0)
        g_clear_pointer(&reader.topology, topology_destroy);
    else if (settings)
        settings_overlay(settings, attributes);
    if (reader.topology)
        overlaps_settle(reader.topology->changes, reader.topology->change_count, false);
    g_hash_table_destroy(reader.series);
    g_hash_table_destroy(reader.given_names);
    g_hash_table_destroy(reader.joiners);
    settings_destroy(attributes);
    xmlFreeDoc(document);
    return reader.topology;
}

struct topology *grid_file_read(const char *path, struct settings *settings, struct error *err)
{
    return read_stream(fopen(path, "rbe"), path, NULL, settings, err);
}

struct topology *grid_file_parse(const char *text, const char *label, struct settings *settings,
                                 struct error *err)
{
    return read_stream(fmemopen((void *)text, strlen(text), "r"), label, NULL, settings, err);
}

struct topology *grid_file_builtin(struct settings *settings, struct error *err)
{
    return grid_file_parse(embedded_builtin_grid_xml, "the built-in grid", settings, err);
}

struct topology *grid_file_extend(const struct topology *grid, const char *text, const char *label,
                                  bool with_nodes, struct error *err)
{
    return read_stream(fmemopen((void *)text, strlen(text), "r"), label,
                       &(struct base){ grid, with_nodes }, NULL, err);
}

int grid_file_impose_policy(struct topology *grid, const char *text, struct error *err)
{
    struct topology *holder = grid_file_parse(text, "the policy", NULL, err);

    if (!holder)
        return -1;
    if (holder->rules.policy)
        maui_policy_impose(holder->rules.policy, grid);
    topology_destroy(holder);
    return 0;
}
