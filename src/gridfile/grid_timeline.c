/* The elements that say how a grid changes with time. */
#include "gridfile/grid_reader.h"

#include "text/calendar.h"
#include "text/host_list.h"

#include <string.h>

#define MAX_TIMELINE_ENTRIES 10000000

struct timeline_moment {
    int64_t time;
    bool dated, civil, fitted;
    int32_t spell; /* as in struct condition_change */
};

/* What an element of the timeline is about. */
struct subjects {
    enum element element;
    struct index_list list;
};
typedef struct subjects subjects_t;

static void subjects_clear(struct subjects *subjects)
{
    index_list_clear(&subjects->list);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(subjects_t, subjects_clear)

static int read_moment(struct grid_reader *reader, const xmlNode *element, const char *attribute,
                       struct timeline_moment *moment)
{
    g_autofree char *text = xml_attribute(element, attribute);

    *moment = (struct timeline_moment){ .dated = *text == '@' };
    if (parse_time(text + (*text == '@' || *text == '+'), &moment->time, NULL) == 0)
        return 0;
    moment->dated = moment->civil = true;
    if (calendar_parse(text, &moment->time))
        return 0;
    return error_set(reader->err, ERR_INVALID,
                     "%s: \"%s\" is not a time: write one after the start as 90 or 36h, a date as "
                     "2016-06-01 or 2016-06-01T08:30, or a reading of the clock as @1464769800",
                     attribute, text);
}

static int read_end(struct grid_reader *reader, const xmlNode *element, const char *attribute,
                    struct timeline_moment start, struct timeline_moment *end)
{
    if (read_moment(reader, element, attribute, end) < 0)
        return -1;
    if (end->dated != start.dated || end->civil != start.civil)
        return error_set(reader->err, ERR_INVALID,
                         "%s: write both times in one way: after the start, as dates, or with @",
                         attribute);
    if (end->time <= start.time)
        return error_set(reader->err, ERR_INVALID, "%s: the end is not after the beginning",
                         attribute);
    return 0;
}

static int read_node_list(struct grid_reader *reader, const xmlNode *element,
                          struct index_list *list)
{
    g_autofree char *text = xml_attribute(element, "nodes");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (topology_find_node(reader->topology, text) != NONE)
        g_ptr_array_add(names, g_steal_pointer(&text));
    else if (host_list_expand(text, names, TOPOLOGY_MAX_NODES, reader->err) < 0)
        return error_prefix(reader->err, "nodes: ");
    for (guint i = 0; i < names->len; i++) {
        const int32_t node = topology_find_node(reader->topology, names->pdata[i]);

        if (node == NONE)
            return error_set(reader->err, ERR_INVALID, "nodes: there is no node named \"%s\"",
                             (const char *)names->pdata[i]);
        index_list_add(list, node);
    }
    return 0;
}

static int read_link_ends(struct grid_reader *reader, const xmlNode *element,
                          struct index_list *list)
{
    const struct topology *topology = reader->topology;

    if (grid_read_references(reader, element, "link", topology_find_vertex, "site or router",
                             list) < 0)
        return -1;
    if (list->count != 2)
        return error_set(reader->err, ERR_INVALID, "link: name its two ends, as in \"north core\"");

    const int32_t link = topology_find_link(topology, list->items[0], list->items[1]);

    if (link == NONE)
        return error_set(reader->err, ERR_INVALID, "link: none joins \"%s\" and \"%s\"",
                         topology->vertices[list->items[0]].name,
                         topology->vertices[list->items[1]].name);
    list->items[0] = link;
    list->count = 1;
    return 0;
}

static int read_subject_list(struct grid_reader *reader, const xmlNode *element,
                             struct subjects *subjects)
{
    if (subjects->element == ELEMENT_NODE)
        return read_node_list(reader, element, &subjects->list);
    if (subjects->element == ELEMENT_LINK)
        return read_link_ends(reader, element, &subjects->list);
    if (subjects->element == ELEMENT_SITE)
        return grid_read_references(reader, element, "site", topology_find_site, "site",
                                    &subjects->list);
    return grid_read_references(reader, element, "storage", topology_find_storage,
                                "storage element", &subjects->list);
}

/* choices names, for the message, the attributes that the schema allows here. */
static int read_subjects(struct grid_reader *reader, const xmlNode *element, const char *choices,
                         struct subjects *subjects)
{
    static const char *const attributes[ELEMENT_KINDS] = { "site", "nodes", "storage", "link" };
    const struct topology *topology = reader->topology;
    int32_t given = 0;

    for (enum element kind = 0; kind < ELEMENT_KINDS; kind++) {
        if (grid_has(element, attributes[kind])) {
            subjects->element = kind;
            given++;
        }
    }
    if (given != 1)
        return error_set(reader->err, ERR_INVALID, "<%s> needs exactly one of %s", element->name,
                         choices);
    if (read_subject_list(reader, element, subjects) < 0)
        return -1;
    if (subjects->list.count == 0)
        return error_set(reader->err, ERR_INVALID, "%s: the list is empty",
                         attributes[subjects->element]);
    if (subjects->list.count >
        MAX_TIMELINE_ENTRIES - topology->change_count - topology->outage_count)
        return error_set(reader->err, ERR_LIMIT,
                         "a timeline may have at most %d entries, counting one for each node",
                         MAX_TIMELINE_ENTRIES);
    return 0;
}

static void add_changes(struct grid_reader *reader, const struct subjects *subjects,
                        struct timeline_moment moment, enum condition condition,
                        enum change_wording wording)
{
    for (int32_t i = 0; i < subjects->list.count; i++) {
        const struct condition_change change = { .time = moment.time,
                                                 .dated = moment.dated,
                                                 .civil = moment.civil,
                                                 .fitted = moment.fitted,
                                                 .element = subjects->element,
                                                 .index = subjects->list.items[i],
                                                 .condition = condition,
                                                 .wording = wording,
                                                 .spell = moment.spell };
        const int32_t key = change.index * ELEMENT_KINDS + (int32_t)change.element;

        if (wording != WORDING_ABSENT || g_hash_table_add(reader->joiners, GINT_TO_POINTER(key)))
            topology_add_change(reader->topology, change);
    }
}

int grid_read_change(struct grid_reader *reader, const xmlNode *element)
{
    g_auto(subjects_t) subjects = { 0 };
    struct timeline_moment at;
    struct timeline_moment until;

    if (read_subjects(reader, element, "site, nodes, storage and link", &subjects) < 0 ||
        read_moment(reader, element, "at", &at) < 0 ||
        grid_read_fitted(reader, element, &at.fitted) < 0)
        return -1;
    at.spell = grid_has(element, "until") ? reader->topology->change_count + 1 : 0;
    if (grid_is_named(element, "join")) {
        add_changes(reader, &subjects, (struct timeline_moment){ .dated = true }, CONDITION_DOWN,
                    WORDING_ABSENT);
        add_changes(reader, &subjects, at, CONDITION_UP, WORDING_JOIN);
    } else if (grid_is_named(element, "return")) {
        add_changes(reader, &subjects, at, CONDITION_UP, WORDING_PLAIN);
    } else {
        add_changes(reader, &subjects, at,
                    grid_is_named(element, "offline") ? CONDITION_OFFLINE : CONDITION_DOWN,
                    grid_is_named(element, "leave") ? WORDING_LEAVE : WORDING_PLAIN);
    }
    if (!grid_has(element, "until"))
        return 0;
    if (read_end(reader, element, "until", at, &until) < 0)
        return -1;
    until.fitted = at.fitted;
    until.spell = -at.spell;
    add_changes(reader, &subjects, until, CONDITION_UP, WORDING_PLAIN);
    return 0;
}

int grid_read_outage(struct grid_reader *reader, const xmlNode *element)
{
    g_auto(subjects_t) subjects = { 0 };
    struct timeline_moment at;
    struct timeline_moment until;
    bool fitted;

    if (read_subjects(reader, element, "site and nodes", &subjects) < 0 ||
        read_moment(reader, element, "at", &at) < 0 ||
        read_end(reader, element, "until", at, &until) < 0 ||
        grid_read_fitted(reader, element, &fitted) < 0)
        return -1;
    for (int32_t i = 0; i < subjects.list.count; i++)
        topology_add_outage(reader->topology, (struct outage){ .start = at.time,
                                                               .end = until.time,
                                                               .dated = at.dated,
                                                               .civil = at.civil,
                                                               .element = subjects.element,
                                                               .index = subjects.list.items[i],
                                                               .fitted = fitted });
    return 0;
}

int grid_read_once(struct grid_reader *reader, const xmlNode *element, struct recurring_span *span)
{
    struct timeline_moment at;
    struct timeline_moment until;

    if (read_moment(reader, element, "at", &at) < 0 ||
        read_end(reader, element, "until", at, &until) < 0)
        return -1;
    *span =
        (struct recurring_span){ RECUR_ONCE, at.time, until.time, EVERY_DAY, at.dated, at.civil };
    return 0;
}

/* ---- Rates by time of day ---- */

struct timeline_spell {
    int64_t from, to, rate; /* to is NEVER where the spell lasts until the next */
};

/* Here 08:30 is hours and minutes. A bare number could be hours or seconds, and is refused. */
int grid_parse_time_of_day(const char *text, int64_t *time, struct error *err)
{
    const char *colon = strchr(text, ':');
    g_autofree char *full = g_strconcat(text, colon && !strchr(colon + 1, ':') ? ":00" : "", NULL);

    if (parse_time(full, time, NULL) < 0 || *time > DAY ||
        (*time > 0 && !text[strspn(text, "0123456789.")]))
        return error_set(err, ERR_INVALID, "\"%s\" is not a time of day, such as 08:30", text);
    *time %= DAY;
    return 0;
}

static gint by_beginning(gconstpointer left, gconstpointer right)
{
    const struct timeline_spell *a = left;
    const struct timeline_spell *b = right;

    return (a->from > b->from) - (a->from < b->from);
}

/* In (0, DAY]. */
static int64_t time_until(int64_t from, int64_t to)
{
    return to > from ? to - from : to - from + DAY;
}

/* Fills the gaps between the spells, which are in order, with the link's own rate. */
static int fill_gaps(struct grid_reader *reader, GArray *spells, int64_t own_rate)
{
    const guint count = spells->len;

    for (guint i = 0; i < count; i++) {
        const struct timeline_spell spell = g_array_index(spells, struct timeline_spell, i);
        const int64_t next = g_array_index(spells, struct timeline_spell, (i + 1) % count).from;

        if ((count > 1 && next == spell.from) ||
            (spell.to != NEVER && time_until(spell.from, spell.to) > time_until(spell.from, next)))
            return error_set(reader->err, ERR_INVALID, "two <daily> rates overlap at %s",
                             format_clock(next).text);
        if (spell.to != NEVER && spell.to != next)
            g_array_append_vals(spells, &(struct timeline_spell){ spell.to, NEVER, own_rate }, 1);
    }
    return 0;
}

int grid_read_daily_rates(struct grid_reader *reader, const xmlNode *element, int32_t link)
{
    g_autoptr(GArray) spells = g_array_new(FALSE, FALSE, sizeof(struct timeline_spell));

    for (const xmlNode *child = element->children; child; child = child->next) {
        struct timeline_spell spell = { 0 };

        if (child->type != XML_ELEMENT_NODE)
            continue;
        if (grid_read_value(reader, child, "from", grid_parse_time_of_day, &spell.from) < 0 ||
            grid_read_value(reader, child, "to", grid_parse_time_of_day, &spell.to) < 0 ||
            grid_read_value(reader, child, "rate", parse_rate, &spell.rate) < 0)
            return error_prefix(reader->err, "<daily> on line %d: ", xml_line(child));
        if (!grid_has(child, "to"))
            spell.to = NEVER;
        g_array_append_val(spells, spell);
    }
    if (spells->len > 0 && reader->topology->links[link].rate == UNLIMITED)
        return error_set(reader->err, ERR_INVALID, "a link with <daily> needs a rate of its own");
    g_array_sort(spells, by_beginning);
    if (fill_gaps(reader, spells, reader->topology->links[link].rate) < 0)
        return -1;
    g_array_sort(spells, by_beginning);
    for (guint i = 0; i < spells->len; i++) {
        const struct timeline_spell *spell = &g_array_index(spells, struct timeline_spell, i);

        if (topology_add_daily_rate(reader->topology, link,
                                    (struct daily_rate){ spell->from, spell->rate },
                                    reader->err) < 0)
            return -1;
    }
    return 0;
}
