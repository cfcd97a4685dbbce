#include "gridfile/grid_xml.h"

#include "gridfile/grid_file.h"
#include "gridfile/policy_xml.h"
#include "resource/node_choice.h"
#include "text/calendar.h"
#include "text/host_list.h"

#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <string.h>

#define INDENT "  "

struct writer {
    xmlTextWriter *xml;
    const struct topology *topology;
    int32_t next_node, next_storage; /* the first not yet written */
};

/* Names from logs may have bytes that XML cannot hold in any form. Those become %XX, which keeps
 * unlike names apart. */
static char *valid_text(const char *text)
{
    GString *valid = g_string_new(NULL);

    while (*text) {
        const gunichar c = g_utf8_get_char_validated(text, -1);

        if (c == '\n' || (c >= ' ' && c <= 0xfffd) || (c >= 0x10000 && c <= 0x10ffff)) {
            g_string_append_unichar(valid, c);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(valid, "%%%02X", (guchar)*text++);
        }
    }
    return g_string_free(valid, FALSE);
}

static void open_element(xmlTextWriter *xml, const char *name)
{
    xmlTextWriterStartElement(xml, BAD_CAST name);
}

/* Gives an element with no children an end tag on a line of its own, ready for a user to fill. */
static void keep_open(xmlTextWriter *xml, const char *indent)
{
    xmlTextWriterWriteFormatRaw(xml, "\n%s", indent);
}

/* NULL if the text can stand as it is. GLib escapes it, for libxml2 would spell an apostrophe or a
 * newline differently from the files that users have. */
static char *escaped_text(const char *text)
{
    const char *end = text;

    while (g_ascii_isprint(*end) && (g_ascii_isalnum(*end) || !strchr("<>&'\"", *end)))
        end++;
    if (!*end)
        return NULL;

    g_autofree char *valid = valid_text(text);

    return g_markup_escape_text(valid, -1);
}

/* Writes nothing for a NULL value. */
static void write_attribute(const char *name, const char *value, void *xml)
{
    if (!value)
        return;

    g_autofree char *escaped = escaped_text(value);

    xmlTextWriterStartAttribute(xml, BAD_CAST name);
    xmlTextWriterWriteRaw(xml, BAD_CAST(escaped ? escaped : value));
    xmlTextWriterEndAttribute(xml);
}

static void write_number(xmlTextWriter *xml, const char *name, int64_t value)
{
    xmlTextWriterWriteFormatAttribute(xml, BAD_CAST name, "%" PRId64, value);
}

static void write_unless(xmlTextWriter *xml, const char *name, int64_t value, int64_t usual,
                         struct unit_text (*format)(int64_t))
{
    if (value != usual)
        write_attribute(name, format(value).text, xml);
}

static void write_comment(xmlTextWriter *xml, const char *comment)
{
    g_autofree char *valid = valid_text(comment);
    g_autoptr(GString) text = g_string_new(" ");

    for (const char *p = valid; *p; p++) {
        g_string_append_c(text, *p);
        /* XML allows no "--" in a comment. */
        if (p[0] == '-' && p[1] == '-')
            g_string_append_c(text, ' ');
    }
    xmlTextWriterWriteComment(xml, BAD_CAST g_string_append_c(text, ' ')->str);
}

static void open_site_part(struct writer *writer, const char *element, int32_t site, bool inside)
{
    open_element(writer->xml, element);
    if (!inside)
        write_attribute("site", writer->topology->sites[site].name, writer->xml);
}

static bool can_share_element(const struct node *a, const struct node *b)
{
    return nodes_are_alike(a, b) && host_list_can_hold(a->name) && host_list_can_hold(b->name);
}

static void write_node_names(xmlTextWriter *xml, const struct node *nodes, size_t count)
{
    if (count == 1) {
        write_attribute("name", nodes->name, xml);
        return;
    }

    g_autofree const char **names = g_new(const char *, count);

    for (size_t i = 0; i < count; i++)
        names[i] = nodes[i].name;

    g_autofree char *list = host_list_format(names, count);

    write_number(xml, "count", (int64_t)count);
    write_attribute("names", list, xml);
}

/* Writes the next node, with the like ones that follow it. */
static void write_nodes(struct writer *writer, bool inside)
{
    const struct topology *topology = writer->topology;
    const struct node *node = &topology->nodes[writer->next_node];
    xmlTextWriter *xml = writer->xml;
    size_t count = 1;

    while (++writer->next_node < topology->node_count && can_share_element(node, node + count))
        count++;
    open_site_part(writer, "nodes", node->site, inside);
    write_node_names(xml, node, count);
    write_number(xml, "cores", node->cores);
    write_unless(xml, "speed", node->speed, FACTOR_ONE, format_seconds);
    write_unless(xml, "memory", node->memory, UNLIMITED, format_size);
    if (node->gpus)
        write_number(xml, "gpus", node->gpus);
    write_unless(xml, "scratch", node->scratch, 0, format_size);
    write_unless(xml, "rate", node->rate, UNLIMITED, format_rate);
    write_unless(xml, "idle-power", node->idle_power, 0, format_seconds);
    write_unless(xml, "busy-power", node->busy_power, 0, format_seconds);
    write_attribute("properties", node->properties, xml);
    write_attribute("consumables", node->consumables, xml);
    write_attribute("arch", node->arch, xml);
    write_attribute("os", node->os, xml);
    xmlTextWriterEndElement(xml);
}

static void write_storage(struct writer *writer, bool inside)
{
    const struct storage *storage = &writer->topology->storage[writer->next_storage++];

    open_site_part(writer, "storage", storage->site, inside);
    write_attribute("name", storage->name, writer->xml);
    write_unless(writer->xml, "capacity", storage->capacity, UNLIMITED, format_size);
    write_unless(writer->xml, "rate", storage->rate, UNLIMITED, format_rate);
    xmlTextWriterEndElement(writer->xml);
}

static void append_word(GString *words, const char *word)
{
    if (words->len > 0)
        g_string_append_c(words, ' ');
    g_string_append(words, word);
}

static void write_site(struct writer *writer, int32_t index)
{
    const struct topology *topology = writer->topology;
    const struct site *site = &topology->sites[index];
    const int32_t written = writer->next_node + writer->next_storage;
    g_autoptr(GString) partners = g_string_new(NULL);

    for (int32_t i = 0; i < site->partners.count; i++)
        append_word(partners, topology->sites[site->partners.items[i]].name);
    open_element(writer->xml, "site");
    write_attribute("name", site->name, writer->xml);
    write_attribute("partners", site->partners_listed ? partners->str : NULL, writer->xml);
    write_attribute("node-choice", site->node_choice ? site->node_choice->name : NULL, writer->xml);
    while (writer->next_node < topology->node_count &&
           topology->nodes[writer->next_node].site == index)
        write_nodes(writer, true);
    while (writer->next_storage < topology->storage_count &&
           topology->storage[writer->next_storage].site == index)
        write_storage(writer, true);
    if (writer->next_node + writer->next_storage == written)
        keep_open(writer->xml, INDENT);
    xmlTextWriterEndElement(writer->xml);
}

static void write_router(xmlTextWriter *xml, const struct vertex *router)
{
    open_element(xml, "router");
    write_attribute("name", router->name, xml);
    xmlTextWriterEndElement(xml);
}

static void write_link(xmlTextWriter *xml, const struct topology *topology, const struct link *link)
{
    open_element(xml, "link");
    write_attribute("from", topology->vertices[link->from].name, xml);
    write_attribute("to", topology->vertices[link->to].name, xml);
    write_unless(xml, "rate", link->rate, UNLIMITED, format_rate);
    write_unless(xml, "rate-back", link->rate_back, 0, format_rate);
    write_unless(xml, "latency", link->latency, 0, format_seconds);
    if (link->active > 0)
        write_number(xml, "active", link->active);
    for (int32_t i = 0; i < link->daily_count; i++) {
        const struct daily_rate *daily = &link->daily[i];
        g_autofree char *from = g_strconcat(format_clock(daily->time).text,
                                            format_seconds(daily->time % SECOND).text + 1, NULL);

        open_element(xml, "daily");
        write_attribute("from", from, xml);
        write_attribute("rate", format_rate(daily->rate).text, xml);
        xmlTextWriterEndElement(xml);
    }
    xmlTextWriterEndElement(xml);
}

static void write_file(xmlTextWriter *xml, const struct topology *topology,
                       const struct initial_file *file)
{
    g_autoptr(GString) places = g_string_new(NULL);

    for (int32_t i = 0; i < file->storage.count; i++)
        append_word(places, topology->storage[file->storage.items[i]].name);
    open_element(xml, "file");
    write_attribute("name", file->name, xml);
    write_attribute("size", format_size(file->size).text, xml);
    write_attribute("at", places->str, xml);
    xmlTextWriterEndElement(xml);
}

/* ---- The timeline and the rules ---- */

static void write_moment(xmlTextWriter *xml, const char *name, int64_t time, bool dated, bool civil)
{
    g_autofree char *text = moment_format(time, dated, civil);

    write_attribute(name, text, xml);
}

static void close_rule(xmlTextWriter *xml, bool fitted)
{
    write_attribute("fitted", fitted ? "yes" : NULL, xml);
    xmlTextWriterEndElement(xml);
}

/* Only nodes come several at a time. The list is left empty. */
static void write_subjects(xmlTextWriter *xml, const struct topology *topology,
                           enum element element, struct index_list *list)
{
    const int32_t first = list->items[0];

    if (element == ELEMENT_SITE) {
        write_attribute("site", topology->sites[first].name, xml);
    } else if (element == ELEMENT_STORAGE) {
        write_attribute("storage", topology->storage[first].name, xml);
    } else if (element == ELEMENT_LINK) {
        g_autofree char *ends = g_strjoin(" ", topology->vertices[topology->links[first].from].name,
                                          topology->vertices[topology->links[first].to].name, NULL);

        write_attribute("link", ends, xml);
    } else {
        g_autofree const char **names = g_new(const char *, (gsize)list->count);

        for (int32_t i = 0; i < list->count; i++)
            names[i] = topology->nodes[list->items[i]].name;

        g_autofree char *text = list->count > 1 ? host_list_format(names, (size_t)list->count)
                                                : g_strdup(topology->nodes[first].name);

        write_attribute("nodes", text, xml);
    }
    index_list_clear(list);
}

static bool can_be_listed(const struct topology *topology, enum element element, int32_t index)
{
    return element == ELEMENT_NODE && host_list_can_hold(topology->nodes[index].name);
}

static bool are_one_change(const struct topology *topology, const struct condition_change *a,
                           const struct condition_change *b)
{
    return a->time == b->time && a->dated == b->dated && a->civil == b->civil &&
           a->condition == b->condition && a->wording == b->wording && a->fitted == b->fitted &&
           can_be_listed(topology, a->element, a->index) &&
           can_be_listed(topology, b->element, b->index);
}

static const char *verb_of(const struct condition_change *change)
{
    static const char *const plain[] = { "return", "offline", "fail" };

    if (change->wording == WORDING_PLAIN)
        return plain[change->condition];
    return change->wording == WORDING_JOIN ? "join" : "leave";
}

/* A return would end other spells too, so a spell that is not settled keeps its until. */
static bool keeps_until(const struct condition_change *change)
{
    return change->needs_clock && change->spell != 0;
}

static void write_until(xmlTextWriter *xml, const struct condition_change *change)
{
    const struct condition_change *end = change;

    while (end->spell != -change->spell || end->index != change->index)
        end++;
    write_moment(xml, "until", end->time, end->dated, end->civil);
}

static void write_changes(xmlTextWriter *xml, const struct topology *topology)
{
    struct index_list subjects = { 0 };

    for (int32_t i = 0; i < topology->change_count; i++) {
        const struct condition_change *change = &topology->changes[i];

        if (change->wording == WORDING_ABSENT || (keeps_until(change) && change->spell < 0))
            continue;
        index_list_add(&subjects, change->index);
        if (i + 1 < topology->change_count && !keeps_until(change) && !keeps_until(change + 1) &&
            are_one_change(topology, change, change + 1))
            continue;
        open_element(xml, verb_of(change));
        write_subjects(xml, topology, change->element, &subjects);
        write_moment(xml, "at", change->time, change->dated, change->civil);
        if (keeps_until(change))
            write_until(xml, change);
        close_rule(xml, change->fitted);
    }
}

static bool are_one_outage(const struct topology *topology, const struct outage *a,
                           const struct outage *b)
{
    return a->start == b->start && a->end == b->end && a->dated == b->dated &&
           a->civil == b->civil && a->fitted == b->fitted &&
           can_be_listed(topology, a->element, a->index) &&
           can_be_listed(topology, b->element, b->index);
}

static void write_outages(xmlTextWriter *xml, const struct topology *topology)
{
    struct index_list subjects = { 0 };

    for (int32_t i = 0; i < topology->outage_count; i++) {
        const struct outage *outage = &topology->outages[i];

        index_list_add(&subjects, outage->index);
        if (i + 1 < topology->outage_count && are_one_outage(topology, outage, outage + 1))
            continue;
        open_element(xml, "outage");
        write_subjects(xml, topology, outage->element, &subjects);
        write_moment(xml, "at", outage->start, outage->dated, outage->civil);
        write_moment(xml, "until", outage->end, outage->dated, outage->civil);
        close_rule(xml, outage->fitted);
    }
}

static void write_limit(xmlTextWriter *xml, const struct run_limit *limit, bool fitted)
{
    const char *scope = limit->scope == LIMIT_USER ? "user" : "group";

    open_element(xml, "limit");
    if (limit->scope != LIMIT_ALL)
        write_attribute(limit->name ? scope : "per", limit->name ? limit->name : scope, xml);
    write_attribute("queue", limit->queue, xml);
    if (limit->jobs != UNLIMITED)
        write_number(xml, "jobs", limit->jobs);
    if (limit->cores != UNLIMITED)
        write_number(xml, "cores", limit->cores);
    write_attribute("resource", limit->resource, xml);
    if (limit->resource)
        write_number(xml, "amount", limit->amount);
    close_rule(xml, fitted);
}

static void write_element(const char *element, char *const *attributes, void *xml)
{
    open_element(xml, element);
    for (; *attributes; attributes += 2)
        write_attribute(attributes[0], attributes[1], xml);
    xmlTextWriterEndElement(xml);
}

static void write_rules(xmlTextWriter *xml, const struct site_rules *rules)
{
    for (int32_t i = 0; i < rules->limit_count; i++)
        write_limit(xml, &rules->limits[i].limit, rules->limits[i].fitted);
    for (int32_t i = 0; i < rules->queue_count; i++) {
        open_element(xml, "queue");
        write_attribute("name", rules->queues[i].queue, xml);
        write_attribute("property", rules->queues[i].property, xml);
        close_rule(xml, rules->queues[i].fitted);
    }
    if (rules->cycle) {
        open_element(xml, "cycle");
        write_attribute("every", format_seconds(rules->cycle).text, xml);
        close_rule(xml, rules->cycle_fitted);
    }
    if (rules->one_user_per_node) {
        open_element(xml, "one-user-per-node");
        close_rule(xml, rules->one_user_fitted);
    }
    policy_each_element(rules->policy, write_element, xml);
}

static void write_parts(xmlTextWriter *xml, const struct topology *topology)
{
    struct writer writer = { .xml = xml, .topology = topology };

    for (int32_t i = 0; i < topology->vertex_count; i++) {
        if (topology->vertices[i].site == NONE)
            write_router(xml, &topology->vertices[i]);
        else
            write_site(&writer, topology->vertices[i].site);
    }
    /* What was not added site by site keeps its order by standing outside the sites. */
    while (writer.next_node < topology->node_count)
        write_nodes(&writer, false);
    while (writer.next_storage < topology->storage_count)
        write_storage(&writer, false);
    for (int32_t i = 0; i < topology->link_count; i++)
        write_link(xml, topology, &topology->links[i]);
    for (int32_t i = 0; i < topology->file_count; i++)
        write_file(xml, topology, &topology->files[i]);
    write_changes(xml, topology);
    write_outages(xml, topology);
    write_rules(xml, &topology->rules);
}

static int append_bytes(void *text, const char *bytes, int count)
{
    g_string_append_len(text, bytes, count);
    return count;
}

static char *format_grid(const struct topology *topology, const struct settings *settings,
                         const char *discipline, const char *comment)
{
    GString *text = g_string_new(NULL);
    xmlTextWriter *xml = xmlNewTextWriter(xmlOutputBufferCreateIO(append_bytes, NULL, text, NULL));

    xmlTextWriterSetIndent(xml, 1);
    xmlTextWriterSetIndentString(xml, BAD_CAST INDENT);
    xmlTextWriterStartDocument(xml, NULL, "UTF-8", NULL);
    if (comment)
        write_comment(xml, comment);
    open_element(xml, "grid");
    write_attribute("name", topology->name, xml);
    write_number(xml, "format", GRID_FILE_FORMAT);
    write_attribute("discipline", discipline, xml);
    if (settings)
        settings_each(settings, write_attribute, xml);
    write_parts(xml, topology);
    if (topology->vertex_count == 0 && !topology->rules.policy)
        keep_open(xml, "");
    /* The writer only fills memory, and a failure stays with it until here. */
    if (xmlTextWriterEndDocument(xml) < 0)
        g_error("out of memory");
    xmlFreeTextWriter(xml);
    return g_string_free(text, FALSE);
}

char *grid_xml_format(const struct topology *topology, const struct settings *settings,
                      const char *comment)
{
    return format_grid(topology, settings, NULL, comment);
}

char *grid_xml_format_under(const struct topology *topology, const char *discipline)
{
    return format_grid(topology, NULL, discipline, NULL);
}

char *grid_xml_format_policy(const struct site_policy *policy)
{
    struct topology *holder = topology_create("policy");

    holder->rules.policy = site_policy_copy(policy);

    char *text = grid_xml_format(holder, NULL, NULL);

    topology_destroy(holder);
    return text;
}
