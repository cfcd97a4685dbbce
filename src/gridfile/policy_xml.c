#include "gridfile/policy_xml.h"

#include "gridfile/policy_fields.h"
#include "text/calendar.h"

struct policy_writer {
    GPtrArray *attributes;
    element_visitor *visit;
    void *context;
};

char *moment_format(int64_t time, bool dated, bool civil)
{
    if (civil)
        return g_strdup(calendar_format(&(struct calendar){ 0 }, time).text);
    return g_strconcat(dated ? "@" : "", format_seconds(time).text, NULL);
}

/* Takes the value. */
static void add(const struct policy_writer *writer, const char *name, char *value)
{
    g_ptr_array_add(writer->attributes, g_strdup(name));
    g_ptr_array_add(writer->attributes, value);
}

static void add_fields(const struct policy_writer *writer, const struct field *fields,
                       const void *object, const void *usual)
{
    for (const struct field *field = fields; field->name; field++) {
        g_autofree char *value = field_format(field, object);
        g_autofree char *usual_value = field_format(field, usual);

        if (!g_str_equal(value, usual_value))
            add(writer, field->name, g_steal_pointer(&value));
    }
}

static void finish(const struct policy_writer *writer, const char *element, bool even_if_empty)
{
    if (writer->attributes->len == 0 && !even_if_empty)
        return;
    g_ptr_array_add(writer->attributes, NULL);
    writer->visit(element, (char *const *)writer->attributes->pdata, writer->context);
    g_ptr_array_set_size(writer->attributes, 0);
}

static char *format_point(const struct recurring_span *span, int64_t time)
{
    const bool weekly = span->recurrence == RECUR_WEEKLY;
    const struct recurring_span day = { .days = 1U << (time / DAY % 7) };
    g_autofree char *name = weekly ? field_format(&days_field, &day) : g_strdup("");

    return g_strconcat(name, weekly ? " " : "", format_clock(time % DAY).text,
                       format_seconds(time % SECOND).text + 1, NULL);
}

static void add_span(const struct policy_writer *writer, const struct recurring_span *span)
{
    if (span->recurrence == RECUR_ONCE) {
        add(writer, "at", moment_format(span->start, span->dated, span->civil));
        add(writer, "until", moment_format(span->end, span->dated, span->civil));
    } else if (span->recurrence != RECUR_ALWAYS) {
        if (span->recurrence == RECUR_DAILY && span->days != EVERY_DAY)
            add(writer, "days", field_format(&days_field, span));
        add(writer, "from", format_point(span, span->start));
        add(writer, "to", format_point(span, span->end));
    }
}

static void write_lists(const struct policy_writer *writer, const struct site_policy *policy)
{
    for (int32_t i = 0; i < policy->credentials.count; i++) {
        const struct credential_policy *credential = &policy->credentials.items[i];
        g_autofree char *kind = word_at(CREDENTIAL_WORDS, (int32_t)credential->kind);

        add(writer, credential->name ? kind : "per",
            g_strdup(credential->name ? credential->name : kind));
        add_fields(writer, credential_fields, credential, &(struct credential_policy){ 0 });
        finish(writer, "credential", true);
    }
    for (int32_t i = 0; i < policy->reservations.count; i++) {
        add_fields(writer, reservation_fields, &policy->reservations.items[i],
                   &(struct reservation){ .depth = USUAL_RESERVATION_DEPTH });
        add_span(writer, &policy->reservations.items[i].when);
        finish(writer, "reservation", true);
    }
    for (int32_t i = 0; i < policy->hours.count; i++) {
        add_fields(writer, hours_fields, &policy->hours.items[i], &(struct start_hours){ 0 });
        add_span(writer, &policy->hours.items[i].when);
        finish(writer, "hours", true);
    }
}

void policy_each_element(const struct site_policy *policy, element_visitor *visit, void *context)
{
    if (!policy)
        return;

    g_autoptr(GPtrArray) attributes = g_ptr_array_new_with_free_func(g_free);
    const struct policy_writer writer = { attributes, visit, context };
    struct site_policy *usual = site_policy_create();

    add_fields(&writer, scheduler_fields, policy, usual);
    finish(&writer, "scheduler", false);
    add_fields(&writer, priority_fields, policy, usual);
    finish(&writer, "priority", policy->priority.stated);
    /* The element turns fair share on, unless it says otherwise. */
    if (policy->fair_share.metric != USAGE_NONE) {
        add_fields(&writer, fair_share_fields, policy, usual);
        finish(&writer, "fair-share", true);
    }
    add_fields(&writer, preemption_fields, policy, usual);
    finish(&writer, "preemption", false);
    write_lists(&writer, policy);
    site_policy_destroy(usual);
}
