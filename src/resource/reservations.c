#include "resource/reservations.h"

#include "base/events.h"
#include "resource/reserved_nodes.h"

#include <string.h>

struct reservations {
    const struct topology *topology;
    const struct reservation *stated;
    int32_t count;
    struct recurring_span *spans; /* by reservation, on the engine's clock */
    struct index_list *on_node;
};

struct reservations *reservations_create(const struct topology *topology,
                                         const struct site_policy *policy)
{
    if (policy->reservations.count == 0)
        return NULL;

    struct reservations *book = g_new(struct reservations, 1);

    *book = (struct reservations){
        .topology = topology,
        .stated = policy->reservations.items,
        .count = policy->reservations.count,
        .spans = g_new(struct recurring_span, (gsize)policy->reservations.count),
        .on_node = g_new0(struct index_list, (gsize)topology->node_count),
    };
    for (int32_t i = 0; i < book->count; i++) {
        struct index_list nodes = { 0 };

        /* The readers have checked the patterns. */
        reserved_nodes(topology, &book->stated[i], &nodes, NULL);
        for (int32_t j = 0; j < nodes.count; j++)
            index_list_add(&book->on_node[nodes.items[j]], i);
        index_list_clear(&nodes);
    }
    reservations_set_origin(book, 0);
    return book;
}

void reservations_destroy(struct reservations *book)
{
    if (!book)
        return;
    for (int32_t i = 0; i < book->topology->node_count; i++)
        index_list_clear(&book->on_node[i]);
    g_free(book->on_node);
    g_free(book->spans);
    g_free(book);
}

void reservations_set_origin(struct reservations *book, int64_t origin)
{
    for (int32_t i = 0; i < book->count; i++) {
        struct recurring_span *when = &book->spans[i];

        *when = book->stated[i].when;
        if (when->recurrence == RECUR_ONCE && !when->dated) {
            when->start = later_by(origin, when->start);
            when->end = later_by(origin, when->end);
        }
    }
}

static bool is_listed(const char *list, const char *name)
{
    for (const char *item = list; item && name && *item; item += strspn(item, ",")) {
        const size_t length = strcspn(item, ",");

        if (strncmp(item, name, length) == 0 && name[length] == '\0')
            return true;
        item += length;
    }
    return false;
}

void reservations_name(const struct reservations *book, const char *const *credentials, bool *named)
{
    for (int32_t i = 0; i < book->count; i++) {
        named[i] = is_listed(book->stated[i].owner, credentials[CREDENTIAL_USER]);
        for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
            named[i] |= is_listed(book->stated[i].admits[kind], credentials[kind]);
    }
}

const struct index_list *reservations_on(const struct reservations *book, int32_t node)
{
    return &book->on_node[node];
}

struct time_span reservation_span(const struct reservations *book, int32_t index, int64_t known_at,
                                  int64_t time)
{
    const struct local_clock *clock = &book->topology->rules.clock;
    const struct recurring_span *when = &book->spans[index];
    const struct time_span span = span_after(when, clock, time);

    if (known_at != KNOWN_ALL &&
        span.start >= span_period_start(when, clock, known_at, book->stated[index].depth))
        return (struct time_span){ NEVER, NEVER };
    return span;
}

bool reservation_admits(const struct reservations *book, int32_t index, struct time_span span,
                        const struct applicant *job, struct time_span run)
{
    const int64_t most = book->stated[index].max_overlap;

    if (job->named[index] || most == 0)
        return job->named[index];

    const int64_t length = run.end - run.start;
    const int64_t start = job->judged_at == NEVER ? run.start : job->judged_at;
    const int64_t overlap = MIN(later_by(start, length), span.end) - MAX(start, span.start);

    return (overlap < 0 ? length : overlap) <= most;
}

static int64_t barred_until(const struct reservations *book, int32_t index,
                            const struct applicant *job, struct time_span run)
{
    const int64_t most = book->stated[index].max_overlap;

    for (struct time_span span = reservation_span(book, index, job->known_at, run.start);
         span.start < run.end; span = reservation_span(book, index, job->known_at, span.end))
        if (!reservation_admits(book, index, span, job, run))
            return span.end != NEVER && span.end - most > run.start ? span.end - most : span.end;
    return run.start;
}

int64_t reservations_opening(const struct reservations *book, const struct applicant *job,
                             int64_t time)
{
    return job->during ? MAX(time, reservation_span(book, job->during - 1, KNOWN_ALL, time).start)
                       : time;
}

struct bar reservations_bar(const struct reservations *book, const struct applicant *job,
                            int32_t node, struct time_span run)
{
    const struct index_list *held_by = &book->on_node[node];
    const int64_t opening = reservations_opening(book, job, run.start);
    struct bar bar = { opening > run.start ? job->during - 1 : NONE, opening };

    for (int32_t i = 0; i < held_by->count; i++) {
        const int32_t index = held_by->items[i];
        const int64_t until = job->named[index] ? run.start : barred_until(book, index, job, run);

        if (until > bar.until)
            bar = (struct bar){ index, until };
    }
    return bar;
}

int64_t reservations_next_edge(const struct reservations *book, int64_t time)
{
    int64_t next = NEVER;

    for (int32_t i = 0; i < book->count; i++) {
        const struct time_span span = reservation_span(book, i, KNOWN_ALL, time);
        const int64_t most = book->stated[i].max_overlap;

        next = MIN(next, span.start > time ? span.start : span.end);
        if (span.end != NEVER && span.end - most > time)
            next = MIN(next, span.end - most);
    }
    return next;
}

int64_t reservations_regular_from(const struct reservations *book, int64_t known_at)
{
    int64_t last = 0;

    for (int32_t i = 0; i < book->count; i++) {
        const struct recurring_span *when = &book->spans[i];

        if (when->recurrence == RECUR_ONCE)
            last = MAX(last, when->end);
        else if (when->recurrence != RECUR_ALWAYS && known_at != KNOWN_ALL)
            last = MAX(last, span_period_start(when, &book->topology->rules.clock, known_at,
                                               book->stated[i].depth));
    }
    return last;
}
