#include "batch/request/reservation_terms.h"

#include "batch/attributes/select_text.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/wire/reservation_request.h"

#include <string.h>

/* ---- Times ---- */

struct given_times {
    int64_t start, end, duration; /* NONE if absent */
};

static int refuse_time(const char *cause, struct error *err)
{
    return error_set_pbs(err, RESV_ERROR_TIME, "%s", cause);
}

static int read_seconds(const char *text, int64_t *time, struct error *err)
{
    *time = NONE;
    if (!text)
        return 0;
    if (parse_integer(text, 0, TIME_MAX / SECOND / 2, time, NULL) < 0)
        return refuse_time("a time is out of range", err);
    *time *= SECOND;
    return 0;
}

static int read_times(const struct attribute_list *given, struct given_times *times,
                      struct error *err)
{
    const char *walltime = attributes_value(given, RESOURCE_LIST, "walltime");

    if (read_seconds(attributes_value(given, RESV_START, NULL), &times->start, err) < 0 ||
        read_seconds(attributes_value(given, RESV_END, NULL), &times->end, err) < 0 ||
        read_seconds(attributes_value(given, RESV_DURATION, NULL), &times->duration, err) < 0)
        return -1;
    if (walltime && times->duration == NONE && parse_time(walltime, &times->duration, NULL) < 0)
        return refuse_time("the walltime is not a time", err);
    return 0;
}

/* Of the three, at least two are there. */
static int resolve(const struct given_times *times, struct time_span *span, struct error *err)
{
    span->start = times->start != NONE ? times->start : times->end - times->duration;
    span->end = times->end != NONE ? times->end : times->start + times->duration;
    if (times->duration != NONE && span->end - span->start != times->duration)
        return refuse_time("its start, end and duration disagree", err);
    return span->end > span->start ? 0 : refuse_time("it must end after it starts", err);
}

/* The second that is passing counts as now. */
static int check_start(struct time_span *span, int64_t now, struct error *err)
{
    if (span->start / SECOND < now / SECOND || span->end <= now)
        return refuse_time("it would start in the past", err);
    span->start = MAX(span->start, now);
    return 0;
}

int reservation_read_spans(const struct attribute_list *given, int64_t now, span_list *spans,
                           struct error *err)
{
    const char *rule = attributes_value(given, RESV_RULE, NULL);
    const char *zone = attributes_value(given, RESV_ZONE, NULL);
    struct given_times times;
    struct time_span first;
    struct error cause;

    if (read_times(given, &times, err) < 0)
        return -1;
    if ((times.start != NONE) + (times.end != NONE) + (times.duration != NONE) < 2)
        return refuse_time("give two of -R, -E and -D", err);
    if (resolve(&times, &first, err) < 0)
        return -1;
    if (!rule)
        LIST_APPEND(*spans, first);
    else if (!zone)
        return refuse_time("a rule needs PBS_TZID, such as Europe/Oslo", err);
    else if (recurrence_expand(rule, zone, first, spans, &cause) < 0)
        return refuse_time(cause.message, err);
    return check_start(&spans->items[0], now, err);
}

int reservation_read_change(const struct attribute_list *given, int64_t now, bool begun,
                            struct time_span *span, struct error *err)
{
    const struct time_span old = { span->start / SECOND * SECOND, span->end };
    struct given_times times;

    if (read_times(given, &times, err) < 0)
        return -1;
    if (times.start == NONE && (times.end == NONE || times.duration == NONE))
        times.start = old.start;
    if (times.end == NONE && times.duration == NONE)
        times.duration = old.end - old.start;
    if (resolve(&times, span, err) < 0)
        return -1;
    if (!begun)
        return check_start(span, now, err);
    if (span->start != old.start)
        return refuse_time("it has begun, so its start stays", err);
    return span->end > now ? 0 : refuse_time("it would end in the past", err);
}

/* ---- Resources ---- */

static void add_in_order(struct attribute_list *kept, const struct attribute_list *resources)
{
    static const char *const first[] = { "mem", "ncpus", "ngpus", "nodect", "select", "place" };

    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        list_copy(kept, resources, RESOURCE_LIST, first[i]);
    for (size_t i = 0; i < resources->count; i++)
        list_set(kept, RESOURCE_LIST, resources->items[i].resource, resources->items[i].value);
}

int reservation_read_resources(const struct attribute_list *given,
                               const struct submission_context *context,
                               struct submission *submission, struct attribute_list *kept,
                               struct error *err)
{
    g_auto(attribute_list_t) resources = { 0 };
    bool sized = false;

    for (size_t i = 0; i < given->count; i++) {
        const struct attribute *item = &given->items[i];

        if (strcmp(item->name, RESOURCE_LIST) != 0 || !item->resource ||
            strcmp(item->resource, "walltime") == 0)
            continue;
        if (!word_listed(SIZE_RESOURCES " place mem ngpus gpus", item->resource))
            return error_set_pbs(err, PBSE_UNKRESC,
                                 "%s: a reservation takes select and place, or a size as qsub does",
                                 item->resource);
        sized |= word_listed(SIZE_RESOURCES, item->resource);
        list_set(&resources, RESOURCE_LIST, item->resource, item->value);
    }
    if (!sized)
        list_add(&resources, RESOURCE_LIST, "select", "1:ncpus=1");
    if (submission_build(submission, &resources, context, err) < 0)
        return -1;
    select_add_totals(&resources, context->server);
    list_add_number(&resources, RESOURCE_LIST, "nodect", shape_pieces(&submission->shape));
    add_in_order(kept, &resources);
    return 0;
}
