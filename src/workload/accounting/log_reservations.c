#include "workload/accounting/log_reservations.h"

#include "workload/accounting/host_peaks.h"

#include <string.h>

/* A run that is killed at a reservation's edge takes a moment to end. */
#define EDGE_LAG (2 * MINUTE)

struct notice {
    int64_t stamp, start, end;
    int32_t queue; /* a name */
    char type;
    bool exclusive;
    const char *server, *nodes; /* either may be NULL */
};

struct log_reservations {
    struct workload *workload;
    GArray *notices;
    GStringChunk *strings;
    GHashTable *queues; /* the set of their names' numbers */
};

struct log_reservations *log_reservations_create(struct workload *workload)
{
    struct log_reservations *log = g_new(struct log_reservations, 1);

    *log = (struct log_reservations){ workload, g_array_new(FALSE, FALSE, sizeof(struct notice)),
                                      g_string_chunk_new(256), g_hash_table_new(NULL, NULL) };
    return log;
}

void log_reservations_destroy(struct log_reservations *log)
{
    g_array_unref(log->notices);
    g_string_chunk_free(log->strings);
    g_hash_table_destroy(log->queues);
    g_free(log);
}

void log_reservations_add_queue(struct log_reservations *log, const char *queue)
{
    if (queue && *queue)
        g_hash_table_add(log->queues, GINT_TO_POINTER(names_add(log->workload->names, queue)));
}

static const char *keep(const struct log_reservations *log, const char *text)
{
    return text ? g_string_chunk_insert_const(log->strings, text) : NULL;
}

/* The queue of R48.server is R48. */
void log_reservations_take(struct log_reservations *log, const struct accounting_record *record)
{
    g_auto(GStrv) id = g_strsplit(record->id, ".", 2);
    g_autoptr(GString) request = g_string_new(NULL);
    const char *list = strstr(record->message, " nodes=");
    g_autofree char *nodes =
        list ? g_strndup(list + strlen(" nodes="), strcspn(list + strlen(" nodes="), " ")) : NULL;
    struct accounting_fields fields;

    if (!id[0] || !*id[0])
        return;
    accounting_parse_fields(record->message, request, &fields);
    log_reservations_add_queue(log, id[0]);

    const struct notice notice = {
        .stamp = record->stamp,
        .start = fields.start,
        .end = fields.end,
        .queue = names_add(log->workload->names, id[0]),
        .type = record->type,
        .exclusive = g_regex_match_simple("^\\.place=.*excl", request->str,
                                          G_REGEX_RAW | G_REGEX_MULTILINE, 0),
        .server = keep(log, id[1]),
        .nodes = keep(log, nodes),
    };

    g_array_append_val(log->notices, notice);
}

/* ---- From the records to the spans that were held ---- */

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_notices(const void *left, const void *right)
{
    const struct notice *a = left;
    const struct notice *b = right;

    return a->queue != b->queue ? ORDER(a->queue, b->queue) : ORDER(a->stamp, b->stamp);
}

/* A host on which no job ran is no part of the cluster. One that two servers have is HOST.SERVER
 * for the second. */
static struct slice read_hosts(struct workload *workload, const struct notice *notice)
{
    g_autofree char *text = g_strdup(notice->nodes);
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct host_share));
    struct names *listed = names_create();
    host_steps steps = { 0 };

    if (!accounting_parse_vnodes(text, listed, shares))
        g_array_set_size(shares, 0);
    for (guint i = 0; i < shares->len; i++) {
        struct host_share share = g_array_index(shares, struct host_share, i);
        const char *name = names_text(listed, share.host);
        g_autofree char *second = g_strconcat(name, ".", notice->server, NULL);

        share.host = names_find(workload->hosts, second);
        if (share.host == NONE)
            share.host = names_find(workload->hosts, name);
        if (share.host != NONE && workload->logged_hosts[share.host].cores > 0)
            host_steps_add(&steps, &share, 0, NEVER);
    }
    names_destroy(listed);
    return host_steps_peaks(&steps, workload);
}

/* One that had not begun by then is dropped. */
static void release(struct workload *workload, struct logged_reservation *held, int64_t time)
{
    held->end = MIN(held->end, time);
    if (held->end <= held->start)
        workload->reservations.count--;
}

/* Y confirms a reservation, and again after each change. B begins an occurrence. */
static void take_notice(struct workload *workload, const struct notice *notice)
{
    const int64_t time = calendar_time(&workload->calendar, notice->stamp);
    struct logged_reservation *last =
        workload->reservations.count > 0
            ? &workload->reservations.items[workload->reservations.count - 1]
            : NULL;
    struct logged_reservation added = { .queue = notice->queue,
                                        .exclusive = notice->exclusive,
                                        .start = notice->start,
                                        .end = notice->end };

    if (last && last->queue != notice->queue)
        last = NULL;
    if (last && strchr("FKk", notice->type))
        release(workload, last, time);
    if (!strchr("YB", notice->type) || !notice->nodes || !added.start || added.end <= added.start)
        return;
    /* Only maintenance is granted over running jobs, so only then does it matter when. */
    if (*names_text(workload->names, notice->queue) == 'M')
        added.imposed = last ? last->imposed : notice->type == 'Y' ? time : 0;
    added.hosts = read_hosts(workload, notice);
    if (last && last->start < added.end && added.start < last->end) {
        added.start = last->start < time ? MIN(last->start, added.start) : added.start;
        added.exclusive |= last->exclusive;
        *last = added;
        return;
    }
    if (last)
        release(workload, last, time);
    LIST_APPEND(workload->reservations, added);
}

/* ---- Members ---- */

static int compare_members(const void *left, const void *right, void *workload)
{
    const int32_t a = *(const int32_t *)left;
    const int32_t b = *(const int32_t *)right;
    const int order =
        ORDER(workload_traits(workload, a)->queue, workload_traits(workload, b)->queue);

    return order ? order : ORDER(workload_run(workload, a).start, workload_run(workload, b).start);
}

/* The whole runs in reservations' queues, by queue and start. A job that was deleted in such a
 * queue stood in no other job's way. */
static GArray *list_members(const struct log_reservations *log)
{
    struct workload *workload = log->workload;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(int32_t));

    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct job_traits *traits = workload_traits(workload, row);

        if (!g_hash_table_contains(log->queues, GINT_TO_POINTER(traits->queue)))
            continue;
        if (traits->background == BACKGROUND_DELETED)
            ((struct recorded_run *)compact_edit(workload->runs, row))->eligible =
                workload_cancel_time(workload, row);
        else if (traits->background != BACKGROUND_PART && !workload_run(workload, row).continued)
            g_array_append_val(rows, row);
    }
    g_array_sort_with_data(rows, compare_members, workload);
    return rows;
}

static int64_t end_of(const struct workload *workload, int32_t row)
{
    return workload_run(workload, row).start + workload_job(workload, row).runtime;
}

static void enrol(struct workload *workload, int32_t index, int32_t row)
{
    struct logged_reservation *held = &workload->reservations.items[index];
    const struct recorded_run run = workload_run(workload, row);

    workload->reserved_in[row] = index;
    held->exclusive |= workload_shape(workload, row)->exclusive && !run.crowded;
    held->start = MIN(held->start, run.start);
    held->end = MAX(held->end, MAX(end_of(workload, row), run.start + SECOND));
}

/* The reservations are by queue and start, as the rows are. */
static void enrol_in_recorded(struct workload *workload, const GArray *rows)
{
    const struct logged_reservation *all = workload->reservations.items;

    for (int32_t i = 0, at = NONE; i < (int32_t)rows->len; i++) {
        const int32_t row = g_array_index(rows, int32_t, i);
        const struct job_traits *traits = workload_traits(workload, row);
        const int64_t start = workload_run(workload, row).start;

        while (at + 1 < workload->reservations.count &&
               (all[at + 1].queue < traits->queue ||
                (all[at + 1].queue == traits->queue && all[at + 1].start <= start)))
            at++;
        if (at == NONE || all[at].queue != traits->queue || start >= all[at].end)
            continue;
        if (traits->background && end_of(workload, row) > all[at].end + EDGE_LAG)
            ((struct workload_job *)compact_edit(workload->jobs, row))->runtime =
                all[at].end - start;
        workload->reservations.items[at].overrun |= end_of(workload, row) > all[at].end;
        enrol(workload, at, row);
    }
}

static void add_run(host_steps *steps, const struct workload *workload, int32_t row)
{
    const struct recorded_run run = workload_run(workload, row);

    for (int32_t i = run.hosts.first; i < run.hosts.first + run.hosts.count; i++)
        host_steps_add(steps, &workload->shares.items[i], run.start,
                       MAX(end_of(workload, row), run.start + 1));
}

/* Where the log lacks a reservation's own records, it held at least what its jobs used for as long
 * as any of them ran. */
static void enrol_in_inferred(struct workload *workload, const GArray *rows)
{
    for (guint i = 0; i < rows->len;) {
        const int32_t first = g_array_index(rows, int32_t, i);
        const int32_t index = workload->reservations.count;
        const int64_t start = workload_run(workload, first).start;
        host_steps steps = { 0 };

        if (workload->reserved_in[first] != NONE) {
            i++;
            continue;
        }
        LIST_APPEND(workload->reservations,
                    ((struct logged_reservation){ .queue = workload_traits(workload, first)->queue,
                                                  .start = start,
                                                  .end = start }));

        struct logged_reservation *held = &workload->reservations.items[index];

        for (; i < rows->len; i++) {
            const int32_t row = g_array_index(rows, int32_t, i);

            if (workload->reserved_in[row] != NONE ||
                workload_traits(workload, row)->queue != held->queue ||
                workload_run(workload, row).start > held->end)
                break;
            enrol(workload, index, row);
            add_run(&steps, workload, row);
        }
        held->hosts = host_steps_peaks(&steps, workload);
    }
}

/* ---- Hosts ---- */

/* A host had room for what was reserved, used or not, beside the other jobs. */
static void enlarge_hosts(struct workload *workload, int32_t recorded)
{
    g_autofree bool *reserved = g_new0(bool, (gsize)names_count(workload->hosts) + 1);
    host_steps steps = { 0 };

    for (int32_t i = 0; i < recorded; i++) {
        const struct logged_reservation *held = &workload->reservations.items[i];
        const bool maintenance = *names_text(workload->names, held->queue) == 'M';

        for (int32_t j = held->hosts.first; j < held->hosts.first + held->hosts.count; j++) {
            const struct host_share *share = &workload->shares.items[j];

            host_enlarge(&workload->logged_hosts[share->host], share);
            reserved[share->host] |= !maintenance;
            if (!maintenance)
                host_steps_add(&steps, share, held->start + EDGE_LAG, held->end - EDGE_LAG);
        }
    }
    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct recorded_run run = workload_run(workload, row);

        if (workload_traits(workload, row)->background ||
            (workload->reserved_in[row] != NONE && workload->reserved_in[row] < recorded) ||
            run.continued)
            continue;
        for (int32_t i = run.hosts.first; i < run.hosts.first + run.hosts.count; i++)
            if (reserved[workload->shares.items[i].host])
                host_steps_add(&steps, &workload->shares.items[i], run.start,
                               end_of(workload, row));
    }

    const struct slice peaks = host_steps_peaks(&steps, workload);

    for (int32_t i = peaks.first; i < peaks.first + peaks.count; i++)
        host_enlarge(&workload->logged_hosts[workload->shares.items[i].host],
                     &workload->shares.items[i]);
    workload->shares.count = peaks.first;
}

static int compare_starts(const void *left, const void *right)
{
    return ORDER((*(const struct logged_reservation *const *)left)->start,
                 (*(const struct logged_reservation *const *)right)->start);
}

/* One that follows another on a host begins when the other's last run has gone. */
static void part_neighbours(const struct workload *workload)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autofree int64_t *held_until = g_new0(int64_t, (gsize)names_count(workload->hosts) + 1);

    for (int32_t i = 0; i < workload->reservations.count; i++)
        g_ptr_array_add(order, &workload->reservations.items[i]);
    g_ptr_array_sort(order, compare_starts);
    for (guint i = 0; i < order->len; i++) {
        struct logged_reservation *held = order->pdata[i];
        const int64_t latest = MIN(held->start + EDGE_LAG, held->end - SECOND);

        for (int32_t j = held->hosts.first; j < held->hosts.first + held->hosts.count; j++) {
            int64_t *until = &held_until[workload->shares.items[j].host];

            held->start = *until <= latest ? MAX(held->start, *until) : held->start;
            *until = held->overrun ? held->end : *until;
        }
    }
}

void log_reservations_finish(struct log_reservations *log)
{
    struct workload *workload = log->workload;

    if (g_hash_table_size(log->queues) == 0 || workload->job_count == 0)
        return;
    g_array_sort(log->notices, compare_notices); /* stable */
    for (guint i = 0; i < log->notices->len; i++)
        take_notice(workload, &g_array_index(log->notices, struct notice, i));

    const int32_t recorded = workload->reservations.count;
    const gsize size = (gsize)workload->job_count * sizeof *workload->reserved_in;
    g_autoptr(GArray) rows = list_members(log);

    workload->reserved_in = memset(g_malloc(size), NONE, size);
    enrol_in_recorded(workload, rows);
    enrol_in_inferred(workload, rows);
    part_neighbours(workload);
    enlarge_hosts(workload, recorded);
}
