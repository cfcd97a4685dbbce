/* The elements that state a site's policy. */
#include "gridfile/grid_reader.h"
#include "gridfile/policy_fields.h"
#include "gridfile/policy_xml.h"
#include "resource/reserved_nodes.h"

#include <string.h>

static struct site_policy *policy_of(struct grid_reader *reader)
{
    struct site_rules *rules = &reader->topology->rules;

    if (!rules->policy)
        rules->policy = site_policy_create();
    return rules->policy;
}

static int read_field(struct grid_reader *reader, const xmlNode *element, const struct field *field,
                      void *object)
{
    g_autofree char *text = xml_attribute(element, field->name);

    if (text && field_parse(field, text, object, policy_of(reader), reader->err) < 0)
        return error_prefix(reader->err, "%s: ", field->name);
    return 0;
}

static int read_fields(struct grid_reader *reader, const xmlNode *element,
                       const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->name; field++)
        if (read_field(reader, element, field, object) < 0)
            return -1;
    return 0;
}

int grid_read_policy_part(struct grid_reader *reader, const xmlNode *element)
{
    struct site_policy *policy = policy_of(reader);
    const struct field *fields =
        grid_is_named(element, "scheduler") ? scheduler_fields : preemption_fields;

    for (const xmlNode *other = element->prev; other; other = other->prev)
        if (other->type == XML_ELEMENT_NODE && xmlStrEqual(other->name, element->name))
            return error_set(reader->err, ERR_INVALID, "the grid has a <%s> already",
                             element->name);
    if (grid_is_named(element, "priority")) {
        fields = priority_fields;
        policy->priority.stated = true;
    } else if (grid_is_named(element, "fair-share")) {
        fields = fair_share_fields;
        policy->fair_share.metric = USAGE_CORES;
    }
    return read_fields(reader, element, fields, policy);
}

int grid_read_credential(struct grid_reader *reader, const xmlNode *element)
{
    static const char *const kinds[CREDENTIAL_KINDS] = { "user", "group", "queue", "account",
                                                         "qos" };
    g_autofree char *per = xml_attribute(element, "per");
    int32_t kind = per ? word_choose(CREDENTIAL_WORDS, per, reader->err) : 0;
    int32_t stated = per != NULL;

    if (kind < 0)
        return error_prefix(reader->err, "per: ");
    for (int32_t i = 0; i < CREDENTIAL_KINDS; i++) {
        stated += grid_has(element, kinds[i]);
        kind = grid_has(element, kinds[i]) ? i : kind;
    }
    if (stated != 1)
        return error_set(reader->err, ERR_INVALID,
                         "<credential> takes just one of per, user, group, queue, account and qos");

    g_autofree char *name = xml_attribute(element, kinds[kind]);

    if (grid_has(element, "default-account") && kind > CREDENTIAL_GROUP)
        return error_set(reader->err, ERR_INVALID, "default-account is for users and groups");
    if (grid_has(element, "default-qos") && kind == CREDENTIAL_QOS)
        return error_set(reader->err, ERR_INVALID, "a QOS has no default-qos");
    if (((kind != CREDENTIAL_QUEUE && kind != CREDENTIAL_QOS) || !name) &&
        (grid_has(element, "preempts") || grid_has(element, "preemptible")))
        return error_set(reader->err, ERR_INVALID,
                         "preempts and preemptible need a queue's name, or that of a QOS");
    return read_fields(reader, element, credential_fields,
                       site_policy_credential(policy_of(reader), (enum credential_kind)kind, name));
}

/* A time of day, or one of the week as in "fri 18:00". Returns whether it is the latter, or -1. */
static int read_point(struct grid_reader *reader, const xmlNode *element, const char *name,
                      int64_t *time)
{
    g_autofree char *text = xml_attribute(element, name);
    g_auto(GStrv) words = g_strsplit(text ? g_strstrip(text) : "", " ", 2);
    struct recurring_span day = { .days = 1 };
    const bool weekly = words[0] && words[1];

    if (!text)
        return 0;
    if ((weekly && field_parse(&days_field, words[0], &day, NULL, reader->err) < 0) ||
        grid_parse_time_of_day(weekly ? g_strstrip(words[1]) : text, time, reader->err) < 0)
        return error_prefix(reader->err, "%s: ", name);
    if (day.days & (day.days - 1))
        return error_set(reader->err, ERR_INVALID, "%s: name one day, as in \"fri 18:00\"", name);
    *time += g_bit_nth_lsf(day.days, -1) * DAY;
    if (weekly && g_str_has_prefix(words[1], "24"))
        *time = (*time + DAY) % (7 * DAY);
    return weekly;
}

static int read_span(struct grid_reader *reader, const xmlNode *element,
                     struct recurring_span *span)
{
    const bool recurs =
        grid_has(element, "from") || grid_has(element, "to") || grid_has(element, "days");

    *span = (struct recurring_span){ recurs ? RECUR_DAILY : RECUR_ALWAYS, .days = EVERY_DAY };
    if (grid_has(element, "at") || grid_has(element, "until")) {
        if (recurs || grid_has(element, "at") != grid_has(element, "until"))
            return error_set(reader->err, ERR_INVALID,
                             "at and until go together, and without from, to and days");
        return grid_read_once(reader, element, span);
    }

    const int from = read_point(reader, element, "from", &span->start);
    const int to = from < 0 ? -1 : read_point(reader, element, "to", &span->end);

    if (to < 0)
        return -1;
    if (from != to || (from && grid_has(element, "days")))
        return error_set(reader->err, ERR_INVALID,
                         "name a day in both from and to, or in neither and perhaps in days");
    if (from)
        span->recurrence = RECUR_WEEKLY;
    if (recurs && span->end == 0)
        span->end = from ? 7 * DAY : DAY;
    return read_field(reader, element, &days_field, span);
}

int grid_read_reservation(struct grid_reader *reader, const xmlNode *element)
{
    struct site_policy *policy = policy_of(reader);
    struct reservation reservation = { .depth = USUAL_RESERVATION_DEPTH };
    struct index_list nodes = { 0 };

    if (read_fields(reader, element, reservation_fields, &reservation) < 0 ||
        read_span(reader, element, &reservation.when) < 0)
        return -1;
    if (!reservation.name || (!reservation.hosts && !reservation.host_patterns))
        return error_set(reader->err, ERR_INVALID,
                         "<reservation> needs a name, and hosts or host-patterns");
    for (int32_t i = 0; i < policy->reservations.count; i++)
        if (g_str_equal(policy->reservations.items[i].name, reservation.name))
            return error_set(reader->err, ERR_INVALID, "there is a reservation \"%s\" already",
                             reservation.name);

    const int status = reserved_nodes(reader->topology, &reservation, &nodes, reader->err);
    const bool holds_none = nodes.count == 0;

    index_list_clear(&nodes);
    if (status < 0)
        return error_prefix(reader->err, "host-patterns: ");
    if (holds_none && reservation.hosts)
        return error_set(reader->err, ERR_INVALID,
                         "hosts: \"%s\" names no node, site or property of the grid",
                         reservation.hosts);
    LIST_APPEND(policy->reservations, reservation);
    return 0;
}

int grid_read_hours(struct grid_reader *reader, const xmlNode *element)
{
    struct site_policy *policy = policy_of(reader);
    struct start_hours hours = { 0 };

    if (read_fields(reader, element, hours_fields, &hours) < 0 ||
        read_span(reader, element, &hours.when) < 0)
        return -1;
    if (hours.when.recurrence == RECUR_ALWAYS)
        return error_set(reader->err, ERR_INVALID, "<hours> needs from and to, or days");
    LIST_APPEND(policy->hours, hours);
    return 0;
}
