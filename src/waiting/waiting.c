/* The waits are laid end to end and probed at even steps, so that a year of a large site costs
 * little more than a day. One sweep through the record visits the probes in order of time. */
#include "waiting/waiting.h"

#include "base/agenda.h"
#include "waiting/recorded_room.h"

#include <stdlib.h>

#define PROBES 10000
/* So long without a start is no pause of a working scheduler. */
#define STANDSTILL HOUR
/* A peak that so many jobs reach after a wait is a ceiling, and not chance. */
#define CEILING_HITS 3
/* Of the jobs that have waited longest, so many are looked at for one that holds up the rest. */
#define QUEUE_FRONT 32

enum holder { OF_USER, OF_USER_IN_QUEUE, OF_QUEUE, HOLDER_COUNT };
enum sweep_event { EVENT_END, EVENT_START };

struct gauge {
    int64_t now, peak, hits;
};

/* What a user or a queue has running at one site. */
struct holding {
    int32_t site, user, queue;
    struct gauge jobs, cores;
};

/* What the sweep needs of all the jobs with the same traits. */
struct kin {
    struct holding *holdings[HOLDER_COUNT]; /* NULL where there is no name */
    int32_t site;
    int32_t cores; /* 0 until the rest is known */
};

struct probe {
    int64_t time;
    int32_t row;
    enum wait_cause cause; /* ceilings aside, for those are known only after the sweep */
    enum shortage shortage;
    bool needs_idle_hosts;
    int64_t jobs[HOLDER_COUNT], cores[HOLDER_COUNT]; /* that ran then */
};

struct site_sweep {
    int64_t last_start;
    LIST_OF(int32_t) since_start; /* the probes since then that nothing else explains */
    LIST_OF(int32_t) queue;       /* rows in order of arrival, some of which have started */
    int32_t front;
};

struct sweep {
    const struct workload *workload;
    const struct window *window;
    struct recorded_room *room;
    struct wait_samples *samples; /* NULL unless they are wanted */
    double waited;
    struct probe *probes;
    int32_t probe_count, next_probe;
    struct site_sweep *sites;
    struct agenda events;
    GHashTable *holdings;
    struct kin *kins; /* by traits */
};

/* Of a job that counts in the summary's recorded waits, and else 0. */
static int64_t counted_wait(const struct sweep *sweep, int32_t row)
{
    const struct recorded_run run = workload_run(sweep->workload, row);

    if (run.start == NEVER || run.start <= run.eligible || run.eligible < sweep->window->start ||
        run.eligible > sweep->window->end || workload_traits(sweep->workload, row)->background ||
        !window_has_job(sweep->window, sweep->workload, row))
        return 0;
    return run.start - run.eligible;
}

static int by_time(const void *a, const void *b)
{
    const struct probe *x = a;
    const struct probe *y = b;

    return x->time != y->time ? (x->time > y->time) - (x->time < y->time) : x->row - y->row;
}

static void place_probes(struct sweep *sweep)
{
    double total = 0;
    double passed = 0;

    for (int32_t row = 0; row < sweep->workload->job_count; row++)
        total += (double)counted_wait(sweep, row);
    sweep->waited = total;
    sweep->probes = g_new(struct probe, PROBES);
    for (int32_t row = 0; row < sweep->workload->job_count && total > 0; row++) {
        const int64_t wait = counted_wait(sweep, row);

        while (wait > 0 && sweep->probe_count < PROBES) {
            const double into = (sweep->probe_count + 0.5) * total / PROBES - passed;

            if (into >= (double)wait)
                break;
            sweep->probes[sweep->probe_count++] =
                (struct probe){ .time = workload_run(sweep->workload, row).eligible +
                                        (int64_t)MAX(into, 0),
                                .row = row };
        }
        passed += (double)wait;
    }
    qsort(sweep->probes, (size_t)sweep->probe_count, sizeof *sweep->probes, by_time);
}

/* ---- Ceilings ---- */

static guint hash_holding(gconstpointer key)
{
    const struct holding *holding = key;

    return ((guint)holding->site * 1000003 + (guint)holding->user) * 1000003 +
           (guint)holding->queue;
}

static gboolean equal_holdings(gconstpointer a, gconstpointer b)
{
    const struct holding *x = a;
    const struct holding *y = b;

    return x->site == y->site && x->user == y->user && x->queue == y->queue;
}

static struct holding *find_holding(struct sweep *sweep, int32_t site, int32_t user, int32_t queue)
{
    const struct holding key = { .site = site, .user = user, .queue = queue };
    struct holding *holding = g_hash_table_lookup(sweep->holdings, &key);

    if (!holding) {
        holding = g_memdup2(&key, sizeof key);
        g_hash_table_add(sweep->holdings, holding);
    }
    return holding;
}

static void learn_kin(struct sweep *sweep, int32_t row, struct kin *kin)
{
    const struct job_traits *traits = workload_traits(sweep->workload, row);

    kin->site = recorded_room_site(sweep->room, row);
    kin->cores = (int32_t)shape_cores(workload_shape(sweep->workload, row));
    if (traits->user != NONE)
        kin->holdings[OF_USER] = find_holding(sweep, kin->site, traits->user, NONE);
    if (traits->queue != NONE)
        kin->holdings[OF_QUEUE] = find_holding(sweep, kin->site, NONE, traits->queue);
    if (traits->user != NONE && traits->queue != NONE)
        kin->holdings[OF_USER_IN_QUEUE] =
            find_holding(sweep, kin->site, traits->user, traits->queue);
}

static inline const struct kin *kin_of(struct sweep *sweep, int32_t row)
{
    struct kin *kin = &sweep->kins[workload_job(sweep->workload, row).traits];

    if (kin->cores == 0)
        learn_kin(sweep, row, kin);
    return kin;
}

static void move_gauge(struct gauge *gauge, int64_t change, bool after_wait)
{
    gauge->now += change;
    if (gauge->now > gauge->peak) {
        gauge->peak = gauge->now;
        gauge->hits = 0;
    }
    gauge->hits += after_wait && gauge->now == gauge->peak;
}

static bool would_pass(const struct gauge *gauge, int64_t amount)
{
    return gauge->hits >= CEILING_HITS && amount > gauge->peak;
}

static enum wait_cause final_cause(struct sweep *sweep, const struct probe *probe)
{
    struct holding *const *holdings = kin_of(sweep, probe->row)->holdings;
    const int64_t cores = kin_of(sweep, probe->row)->cores;

    if (workload_is_reserved(sweep->workload, probe->row))
        return probe->cause;
    for (enum holder i = 0; i < HOLDER_COUNT && probe->cause != CAUSE_NO_ROOM; i++)
        if (holdings[i] && (would_pass(&holdings[i]->jobs, probe->jobs[i] + 1) ||
                            would_pass(&holdings[i]->cores, probe->cores[i] + cores)))
            return i == OF_QUEUE ? CAUSE_QUEUE_CEILING : CAUSE_USER_CEILING;
    return probe->cause;
}

/* ---- The sweep ---- */

static struct site_sweep *site_of(struct sweep *sweep, int32_t row)
{
    return &sweep->sites[kin_of(sweep, row)->site];
}

/* Drops the jobs that have started from the queue's front, and returns where that front ends. */
static int32_t tidy_front(const struct sweep *sweep, struct site_sweep *site, int64_t time)
{
    int32_t kept[QUEUE_FRONT];
    int32_t count = 0;
    int32_t end = site->front;

    for (; end < site->queue.count && count < QUEUE_FRONT; end++)
        if (workload_run(sweep->workload, site->queue.items[end]).start > time)
            kept[count++] = site->queue.items[end];
    for (site->front = end; count > 0;)
        site->queue.items[--site->front] = kept[--count];
    return end;
}

/* Of the waiting jobs that start no later than the probe's, tries the oldest and the widest. */
static bool is_behind_blocked_job(struct sweep *sweep, const struct probe *probe)
{
    const struct workload *workload = sweep->workload;
    struct site_sweep *site = site_of(sweep, probe->row);
    const int64_t start = workload_run(workload, probe->row).start;
    const int32_t end = tidy_front(sweep, site, probe->time);
    int32_t oldest = NONE;
    int32_t widest = NONE;

    for (int32_t i = site->front; i < end; i++) {
        const int32_t row = site->queue.items[i];
        const struct recorded_run run = workload_run(workload, row);

        if (row == probe->row || run.eligible > probe->time || run.start > start)
            continue;
        oldest = oldest == NONE ? row : oldest;
        if (widest == NONE || kin_of(sweep, row)->cores > kin_of(sweep, widest)->cores)
            widest = row;
    }
    return oldest != NONE &&
           (!recorded_room_fits(sweep->room, oldest, FIT_GPUS, 0) ||
            (widest != oldest && !recorded_room_fits(sweep->room, widest, FIT_GPUS, 0)));
}

static void take_probe(struct sweep *sweep, int32_t index)
{
    struct probe *probe = &sweep->probes[index];
    struct holding *const *holdings = kin_of(sweep, probe->row)->holdings;
    struct recorded_room *room = sweep->room;

    for (enum holder i = 0; i < HOLDER_COUNT; i++) {
        probe->jobs[i] = holdings[i] ? holdings[i]->jobs.now : 0;
        probe->cores[i] = holdings[i] ? holdings[i]->cores.now : 0;
    }
    if (workload_is_reserved(sweep->workload, probe->row)) {
        probe->cause = CAUSE_OTHER;
    } else if (!recorded_room_fits(room, probe->row, FIT_GPUS, 0)) {
        probe->cause = CAUSE_NO_ROOM;
        probe->shortage = !recorded_room_fits(room, probe->row, FIT_CORES, 0)    ? SHORT_OF_CORES
                          : !recorded_room_fits(room, probe->row, FIT_MEMORY, 0) ? SHORT_OF_MEMORY
                                                                                 : SHORT_OF_GPUS;
    } else if (is_behind_blocked_job(sweep, probe)) {
        probe->cause = CAUSE_BEHIND;
    } else if (!recorded_room_fits(room, probe->row, FIT_IN_SERVICE, probe->time)) {
        probe->cause = CAUSE_ABSENT_HOSTS;
    } else {
        struct site_sweep *site = site_of(sweep, probe->row);

        probe->cause = CAUSE_OTHER;
        LIST_APPEND(site->since_start, index);
    }
    probe->needs_idle_hosts = sweep->samples && probe->cause != CAUSE_NO_ROOM &&
                              !recorded_room_fits(room, probe->row, FIT_IN_USE, probe->time);
}

static void note_start(struct sweep *sweep, struct site_sweep *site, int64_t time)
{
    for (int32_t i = 0; i < site->since_start.count; i++)
        if (time - site->last_start >= STANDSTILL)
            sweep->probes[site->since_start.items[i]].cause = CAUSE_NO_STARTS;
    site->since_start.count = 0;
    site->last_start = MAX(site->last_start, time);
}

static void take_event(struct sweep *sweep, struct event event)
{
    const int32_t row = (int32_t)event.id;
    const int32_t sign = event.kind == EVENT_START ? 1 : -1;
    const int64_t cores = kin_of(sweep, row)->cores;
    const bool after_wait = sign > 0 && event.time > workload_eligible(sweep->workload, row);
    struct holding *const *holdings = kin_of(sweep, row)->holdings;

    if (event.kind == EVENT_START) {
        note_start(sweep, site_of(sweep, row), event.time);
        event.time += workload_job(sweep->workload, row).runtime;
        event.kind = EVENT_END;
        agenda_push(&sweep->events, event);
    }
    recorded_room_use(sweep->room, row, cores, sign);
    for (enum holder i = 0; i < HOLDER_COUNT; i++) {
        if (holdings[i]) {
            move_gauge(&holdings[i]->jobs, sign, after_wait);
            move_gauge(&holdings[i]->cores, sign * cores, after_wait);
        }
    }
}

static int64_t next_probe_time(const struct sweep *sweep)
{
    return sweep->next_probe < sweep->probe_count ? sweep->probes[sweep->next_probe].time : NEVER;
}

/* Takes all that comes before the time. */
static void sweep_until(struct sweep *sweep, int64_t time)
{
    for (;;) {
        const struct event *event = agenda_first(&sweep->events);

        if (event && event->time < time && event->time <= next_probe_time(sweep))
            take_event(sweep, agenda_pop(&sweep->events));
        else if (next_probe_time(sweep) < time)
            take_probe(sweep, sweep->next_probe++);
        else
            return;
    }
}

static void sweep_record(struct sweep *sweep)
{
    const struct workload *workload = sweep->workload;

    for (int32_t i = 0; i < workload->job_count; i++) {
        const int32_t row = workload_row_at(workload, i);
        const int64_t start = workload_run(workload, row).start;

        if (start == NEVER)
            continue;
        sweep_until(sweep, workload_job(workload, row).submit);
        agenda_push(&sweep->events, (struct event){ start, i, row, EVENT_START });
        if (start > next_probe_time(sweep) && !workload_is_reserved(workload, row)) {
            struct site_sweep *site = site_of(sweep, row);

            LIST_APPEND(site->queue, row);
        }
    }
    sweep_until(sweep, NEVER);
}

static struct waiting add_up(struct sweep *sweep)
{
    struct waiting waiting = { .known = true };

    for (int32_t i = 0; i < sweep->probe_count; i++) {
        const struct probe *probe = &sweep->probes[i];

        waiting.shares[final_cause(sweep, probe)]++;
        if (probe->cause == CAUSE_NO_ROOM)
            waiting.shortages[probe->shortage]++;
        /* Even at a ceiling, for that may be only the peak that the nodes allowed. */
        waiting.for_nodes += probe->cause != CAUSE_NO_STARTS && probe->cause != CAUSE_OTHER;
    }
    waiting.for_nodes /= sweep->probe_count;
    for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++)
        waiting.shares[cause] /= sweep->probe_count;
    for (enum shortage shortage = 0; shortage < SHORTAGE_COUNT; shortage++)
        waiting.shortages[shortage] /= sweep->probe_count;
    return waiting;
}

static void list_samples(struct sweep *sweep)
{
    sweep->samples->seconds = sweep->waited / (double)SECOND / sweep->probe_count;
    for (int32_t i = 0; i < sweep->probe_count; i++) {
        const struct probe *probe = &sweep->probes[i];
        const struct wait_sample sample = { probe->time, probe->row, final_cause(sweep, probe),
                                            probe->needs_idle_hosts };

        LIST_APPEND(sweep->samples->list, sample);
    }
}

static struct waiting explain_plain(const struct study *study, struct wait_samples *samples)
{
    struct sweep sweep = { .workload = study->workload,
                           .window = &study->window,
                           .samples = samples };
    const guint traits = study->workload->traits->len;
    struct waiting waiting = { 0 };

    place_probes(&sweep);
    if (sweep.probe_count > 0) {
        sweep.room = recorded_room_create(study);
        sweep.sites = g_new0(struct site_sweep, (gsize)study->grid->site_count);
        sweep.holdings = g_hash_table_new_full(hash_holding, equal_holdings, g_free, NULL);
        sweep.kins = g_new0(struct kin, traits);
        for (int32_t i = 0; i < study->grid->site_count; i++)
            sweep.sites[i].last_start = study->workload->start;
        sweep_record(&sweep);
        waiting = add_up(&sweep);
        if (samples)
            list_samples(&sweep);
        waiting.cores = study->grid->cores;
        for (int32_t i = 0; i < study->grid->site_count; i++) {
            LIST_FREE(sweep.sites[i].since_start);
            LIST_FREE(sweep.sites[i].queue);
        }
        g_free(sweep.kins);
        g_hash_table_destroy(sweep.holdings);
        g_free(sweep.sites);
        agenda_clear(&sweep.events);
        recorded_room_destroy(sweep.room);
    }
    g_free(sweep.probes);
    return waiting;
}

static struct waiting explain(const struct workload *workload, const struct settings *settings,
                              const struct study *study, struct wait_samples *samples)
{
    if (!workload->runs)
        return (struct waiting){ 0 };
    if (study && study->is_plain)
        return explain_plain(study, samples);

    struct settings *window = settings_create();

    settings_set(window, "from", settings_get(settings, "from"), NULL, NULL);
    settings_set(window, "to", settings_get(settings, "to"), NULL, NULL);

    struct study *plain = study_create(workload, NULL, window, NULL);
    const struct waiting waiting = plain ? explain_plain(plain, samples) : (struct waiting){ 0 };

    study_destroy(plain);
    settings_destroy(window);
    return waiting;
}

struct waiting waiting_explain(const struct workload *workload, const struct settings *settings,
                               const struct study *study)
{
    return explain(workload, settings, study, NULL);
}

struct wait_samples waiting_sample(const struct workload *workload, const struct settings *settings,
                                   const struct study *study)
{
    struct wait_samples samples = { 0 };

    explain(workload, settings, study, &samples);
    return samples;
}
