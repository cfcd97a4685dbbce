#include "workload/accounting/host_use.h"

#include <stdlib.h>

/* In their order within one instant. */
enum step { STEP_END, STEP_INSTANT_RUN, STEP_START, STEP_BACKGROUND_START };

struct event {
    int64_t time;
    enum step step;
    int32_t row;
};

struct host {
    int64_t used;
    int32_t owner;                /* the running job that asked for all of it, or NONE */
    struct index_list background; /* rows, oldest first; some may have ended */
};

struct sweep {
    struct workload *workload;
    struct event *events;
    int32_t event_count;
    struct host *hosts;
    bool *running; /* by row */
};

static int compare_events(const void *a, const void *b)
{
    const struct event *x = a;
    const struct event *y = b;

    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return x->step != y->step ? (int)x->step - (int)y->step : x->row - y->row;
}

static void list_events(struct sweep *sweep)
{
    const struct workload *workload = sweep->workload;

    sweep->events = g_new(struct event, 2 * (gsize)workload->job_count);
    for (int32_t row = 0; row < workload->job_count; row++) {
        const int64_t start = workload_run(workload, row).start;
        const int64_t runtime = workload_job(workload, row).runtime;
        enum step step = runtime > 0 ? STEP_START : STEP_INSTANT_RUN;

        if (runtime > 0 && workload_traits(workload, row)->background)
            step = STEP_BACKGROUND_START;
        sweep->events[sweep->event_count++] = (struct event){ start, step, row };
        if (runtime > 0)
            sweep->events[sweep->event_count++] = (struct event){ start + runtime, STEP_END, row };
    }
    qsort(sweep->events, (size_t)sweep->event_count, sizeof *sweep->events, compare_events);
}

static const struct host_share *share_of(const struct sweep *sweep, int32_t row, int32_t index)
{
    const struct slice hosts = workload_run(sweep->workload, row).hosts;

    return index < hosts.count ? &sweep->workload->shares.items[hosts.first + index] : NULL;
}

static void set_running(struct sweep *sweep, int32_t row, bool running)
{
    const struct host_share *share;

    if (sweep->running[row] == running)
        return;
    sweep->running[row] = running;
    for (int32_t i = 0; (share = share_of(sweep, row, i)); i++)
        sweep->hosts[share->host].used += running ? share->cores : -share->cores;
}

static void size_hosts(struct sweep *sweep, const struct event *event)
{
    const struct host_share *share;

    for (int32_t i = 0; event->step != STEP_END && (share = share_of(sweep, event->row, i)); i++) {
        int32_t *cores = &sweep->workload->host_cores[share->host];
        const int64_t use = MAX(sweep->hosts[share->host].used + share->cores, share->top_slot + 1);

        *cores = (int32_t)CLAMP(use, *cores, INT32_MAX);
    }
    set_running(sweep, event->row, event->step == STEP_START);
}

static void make_room(struct sweep *sweep, const struct host_share *share, int64_t now)
{
    struct workload *workload = sweep->workload;
    struct host *host = &sweep->hosts[share->host];

    for (int32_t i = 0; i < host->background.count &&
                        host->used + share->cores > workload->host_cores[share->host];
         i++) {
        const int32_t row = host->background.items[i];

        if (sweep->running[row])
            ((struct workload_job *)compact_edit(workload->jobs, row))->runtime =
                now - workload_run(workload, row).start;
        set_running(sweep, row, false);
    }
}

static void mark_crowded(struct sweep *sweep, int32_t row)
{
    ((struct recorded_run *)compact_edit(sweep->workload->runs, row))->crowded = true;
}

static void fit_run(struct sweep *sweep, const struct event *event)
{
    const bool exclusive = workload_shape(sweep->workload, event->row)->exclusive;
    const struct host_share *share;

    for (int32_t i = 0; event->step != STEP_END && (share = share_of(sweep, event->row, i)); i++) {
        struct host *host = &sweep->hosts[share->host];

        make_room(sweep, share, event->time);
        if (host->owner != NONE && sweep->running[host->owner])
            mark_crowded(sweep, host->owner);
        if (exclusive && host->used > 0)
            mark_crowded(sweep, event->row);
        if (exclusive)
            host->owner = event->row;
        if (event->step == STEP_BACKGROUND_START)
            index_list_add(&host->background, event->row);
    }
    set_running(sweep, event->row, event->step >= STEP_START);
}

void host_use_settle(struct workload *workload)
{
    const int32_t host_count = names_count(workload->hosts);
    struct sweep sweep = { .workload = workload };

    workload->host_cores = g_new0(int32_t, (gsize)host_count);
    if (workload->job_count == 0)
        return;
    sweep.hosts = g_new0(struct host, (gsize)host_count);
    sweep.running = g_new0(bool, (gsize)workload->job_count);
    for (int32_t i = 0; i < host_count; i++)
        sweep.hosts[i].owner = NONE;
    list_events(&sweep);
    for (int32_t i = 0; i < sweep.event_count; i++)
        size_hosts(&sweep, &sweep.events[i]);
    for (int32_t i = 0; i < sweep.event_count; i++)
        fit_run(&sweep, &sweep.events[i]);
    for (int32_t i = 0; i < host_count; i++)
        index_list_clear(&sweep.hosts[i].background);
    g_free(sweep.hosts);
    g_free(sweep.running);
    g_free(sweep.events);
}
