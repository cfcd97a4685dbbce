#include "workload/accounting/host_use.h"

#include <stdlib.h>

/* A job that starts so soon after a run's end on its host may have waited for that. */
#define HANDOVER (2 * MINUTE)

/* In their order within one instant. */
enum step { STEP_END, STEP_INSTANT_RUN, STEP_START, STEP_BACKGROUND_START };

struct event {
    int64_t time;
    enum step step;
    int32_t row;
};

__extension__ typedef __int128 total_t;

struct host {
    int64_t used, gpus;
    total_t memory;
    int64_t last_end;
    struct index_list requests;   /* names: the lists of properties that were asked of it */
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

static bool end_is_guess(const struct workload *workload, int32_t row)
{
    const enum background background = workload_traits(workload, row)->background;

    return background == BACKGROUND_UNENDED ||
           (background == BACKGROUND_REQUEUED && !workload_run(workload, row).end_stated);
}

static void list_events(struct sweep *sweep)
{
    const struct workload *workload = sweep->workload;

    sweep->events = g_new(struct event, 2 * (gsize)workload->job_count);
    for (int32_t row = 0; row < workload->job_count; row++) {
        const int64_t start = workload_run(workload, row).start;
        const int64_t runtime = workload_job(workload, row).runtime;
        enum step step = runtime > 0 ? STEP_START : STEP_INSTANT_RUN;

        if (start == NEVER)
            continue;
        if (runtime > 0 && end_is_guess(workload, row))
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
    for (int32_t i = 0; (share = share_of(sweep, row, i)); i++) {
        struct host *host = &sweep->hosts[share->host];

        host->used += running ? share->cores : -share->cores;
        host->gpus += running ? share->gpus : -share->gpus;
        host->memory += running ? share->memory : -share->memory;
    }
}

static void size_hosts(struct sweep *sweep, const struct event *event)
{
    const struct host_share *share;

    for (int32_t i = 0; event->step != STEP_END && (share = share_of(sweep, event->row, i)); i++) {
        int32_t *cores = &sweep->workload->logged_hosts[share->host].cores;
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
                        host->used + share->cores > workload->logged_hosts[share->host].cores;
         i++) {
        const int32_t row = host->background.items[i];

        if (sweep->running[row])
            ((struct workload_job *)compact_edit(workload->jobs, row))->runtime =
                now - workload_run(workload, row).start;
        set_running(sweep, row, false);
    }
}

/* That holds for every part of its run. */
static void mark_crowded(struct sweep *sweep, int32_t row)
{
    const int32_t last = workload_last_part(sweep->workload, row);

    while (workload_traits(sweep->workload, row)->background == BACKGROUND_PART)
        row--;
    for (; row <= last; row++)
        ((struct recorded_run *)compact_edit(sweep->workload->runs, row))->crowded = true;
}

static void learn_properties(struct workload *workload, struct logged_host *logged, int32_t list)
{
    g_auto(GStrv) words = g_strsplit(names_text(workload->names, list), ":", -1);

    for (char **word = words; *word; word++) {
        const int32_t name = names_add(workload->names, *word);

        logged->gpus = MAX(logged->gpus, workload_shared_gpus(*word));
        if (!index_list_has(&logged->properties, name))
            index_list_add(&logged->properties, name);
    }
}

/* The share is about to join what the host has. */
static void equip_host(struct sweep *sweep, const struct host_share *share)
{
    struct host *host = &sweep->hosts[share->host];
    struct logged_host *logged = &sweep->workload->logged_hosts[share->host];
    const int64_t gpus = MAX(host->gpus + share->gpus, share->top_gpu + 1);

    logged->gpus = (int32_t)CLAMP(gpus, logged->gpus, INT32_MAX);
    logged->memory = (int64_t)CLAMP(host->memory + share->memory, logged->memory, BYTES_MAX);
    logged->job_memory = MAX(logged->job_memory, share->memory);
    if (share->properties != NONE && !index_list_has(&host->requests, share->properties)) {
        index_list_add(&host->requests, share->properties);
        learn_properties(sweep->workload, logged, share->properties);
    }
}

static void note_handover(struct sweep *sweep, const struct event *event)
{
    const int64_t eligible = workload_run(sweep->workload, event->row).eligible;
    const struct host_share *share;

    for (int32_t i = 0; (share = share_of(sweep, event->row, i)); i++) {
        struct host *host = &sweep->hosts[share->host];
        struct logged_host *logged = &sweep->workload->logged_hosts[share->host];

        if (event->step == STEP_END)
            host->last_end = event->time;
        else if (host->last_end - eligible > HANDOVER && event->time - host->last_end <= HANDOVER)
            logged->awaited_memory = MAX(logged->awaited_memory, share->memory);
    }
}

static void fit_run(struct sweep *sweep, const struct event *event)
{
    const bool exclusive = workload_shape(sweep->workload, event->row)->exclusive;
    const struct host_share *share;

    for (int32_t i = 0; event->step != STEP_END && (share = share_of(sweep, event->row, i)); i++) {
        struct host *host = &sweep->hosts[share->host];

        make_room(sweep, share, event->time);
        equip_host(sweep, share);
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

    workload->logged_hosts = g_new0(struct logged_host, (gsize)host_count);
    if (workload->job_count == 0)
        return;
    sweep.hosts = g_new0(struct host, (gsize)host_count);
    sweep.running = g_new0(bool, (gsize)workload->job_count);
    for (int32_t i = 0; i < host_count; i++)
        sweep.hosts[i].owner = NONE;
    list_events(&sweep);
    for (int32_t i = 0; i < sweep.event_count; i++)
        size_hosts(&sweep, &sweep.events[i]);
    for (int32_t i = 0; i < sweep.event_count; i++) {
        note_handover(&sweep, &sweep.events[i]);
        fit_run(&sweep, &sweep.events[i]);
    }
    for (int32_t i = 0; i < host_count; i++) {
        index_list_clear(&sweep.hosts[i].background);
        index_list_clear(&sweep.hosts[i].requests);
    }
    g_free(sweep.hosts);
    g_free(sweep.running);
    g_free(sweep.events);
}
