/* Divides each job's life into phases: its runs, and what it waited for before each. */
#include "finished/steps.h"

struct phasing {
    struct finished_replay *replay;
    GArray *by_place; /* the arrivals' indexes, by file, site and time */
    struct finished_job *job;
    int64_t now; /* where the job's phases have got to */
};

static int compare_arrivals(const struct file_arrival *x, const struct file_arrival *y)
{
    if (x->file != y->file)
        return ORDER_OF((uintptr_t)x->file, (uintptr_t)y->file);
    return x->route->site != y->route->site ? ORDER_OF(x->route->site, y->route->site)
                                            : ORDER_OF(x->time, y->time);
}

static int by_place(const void *a, const void *b, void *arrivals)
{
    return compare_arrivals((const struct file_arrival *)arrivals + *(const int32_t *)a,
                            (const struct file_arrival *)arrivals + *(const int32_t *)b);
}

/* The file's first arrival at the site after now, whoever asked for it; or NONE. */
static int32_t next_arrival(const struct phasing *phasing, const char *file, int32_t site)
{
    const struct file_arrival *arrivals = phasing->replay->arrivals.items;
    const struct finished_route route = { .site = site };
    const struct file_arrival key = { .file = file, .route = &route, .time = phasing->now };
    guint low = 0;

    for (guint high = phasing->by_place->len; low < high;) {
        const guint middle = low + (high - low) / 2;

        if (compare_arrivals(&arrivals[g_array_index(phasing->by_place, int32_t, middle)], &key) <=
            0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == phasing->by_place->len)
        return NONE;

    const int32_t found = g_array_index(phasing->by_place, int32_t, low);

    return arrivals[found].file == file && arrivals[found].route->site == site ? found : NONE;
}

static int32_t later_of(const struct phasing *phasing, const struct finished_run *run, int32_t last,
                        int32_t other)
{
    const struct file_arrival *arrivals = phasing->replay->arrivals.items;
    const int64_t to_beat = last == NONE ? phasing->now : arrivals[last].time;

    return other != NONE && arrivals[other].time > to_beat && arrivals[other].time <= run->start
               ? other
               : last;
}

/* The last of the job's inputs to arrive between now and the run's start, or NONE. */
static int32_t last_input(const struct phasing *phasing, const struct finished_run *run)
{
    const struct finished_replay *replay = phasing->replay;
    int32_t last = NONE;

    for (int32_t i = phasing->job->last_arrival; i != NONE; i = replay->arrivals.items[i].next)
        last = later_of(phasing, run, last, i);
    for (int32_t i = phasing->job->last_input; i != NONE; i = replay->inputs.items[i].next)
        last = later_of(phasing, run, last,
                        next_arrival(phasing, replay->inputs.items[i].file, run->site));
    return last;
}

/* Of the waits, only those that have a length are kept. */
static void add_phase(struct phasing *phasing, struct job_phase phase)
{
    phase.start = phasing->now;
    phase.end = MAX(phase.end, phase.start);
    if (phase.end == phase.start && phase.kind < PHASE_RUN)
        return;
    LIST_APPEND(phasing->replay->phases, phase);
    phasing->job->phase_count++;
    phasing->job->queued += phase_is_queueing(phase.kind) ? phase.end - phase.start : 0;
    phasing->now = phase.end;
}

static void add_wait(struct phasing *phasing, int32_t run, enum phase_kind kind, int64_t until,
                     int32_t arrival)
{
    add_phase(phasing,
              (struct job_phase){ .end = MIN(until, phasing->replay->runs.items[run].start),
                                  .kind = kind,
                                  .run = run,
                                  .arrival = arrival });
}

static void add_waits(struct phasing *phasing, int32_t run, int64_t parents_done)
{
    const struct finished_replay *replay = phasing->replay;

    add_wait(phasing, run, PHASE_PARENT, MIN(parents_done, phasing->job->ready), NONE);
    add_wait(phasing, run, PHASE_HELD, phasing->job->ready, NONE);
    add_wait(phasing, run, PHASE_EARLY, replay->window.start, NONE);

    const int32_t input = last_input(phasing, &replay->runs.items[run]);

    if (input != NONE) {
        add_wait(phasing, run, PHASE_UNSENT, replay->arrivals.items[input].sent, input);
        add_wait(phasing, run, PHASE_INPUT, replay->arrivals.items[input].time, input);
    }
    add_wait(phasing, run, PHASE_QUEUED, NEVER, NONE);
}

static int by_start(const void *a, const void *b, void *context)
{
    const struct finished_run *x = (const struct finished_run *)context + *(const int32_t *)a;
    const struct finished_run *y = (const struct finished_run *)context + *(const int32_t *)b;

    return x->start != y->start ? ORDER_OF(x->start, y->start) : ORDER_OF(x->end, y->end);
}

static void divide_job(struct phasing *phasing, struct finished_job *job, GArray *runs)
{
    const struct finished_replay *replay = phasing->replay;
    const int64_t parents_done = job->ready;
    bool under_way = false;

    job->ready = replay->has_record ? job->eligible : MAX(job->eligible, parents_done);
    g_array_set_size(runs, 0);
    for (int32_t i = job->last_run; i != NONE; i = replay->runs.items[i].next) {
        struct finished_run *run = &replay->runs.items[i];

        g_array_append_val(runs, i);
        run->exclusive |= job->exclusive;
        /* A log's job is eligible later by the time that its earlier runs took. */
        if (run->kind == PHASE_REQUEUED)
            job->ready -= run->end - run->start;
    }
    g_array_sort_with_data(runs, by_start, replay->runs.items);
    job->first_phase = replay->phases.count;
    phasing->job = job;
    phasing->now = job->submit;
    for (guint i = 0; i < runs->len; i++) {
        const int32_t index = g_array_index(runs, int32_t, i);
        const struct finished_run *run = &replay->runs.items[index];

        if (i == 0)
            phasing->now = MIN(phasing->now, run->start);
        if (under_way)
            add_wait(phasing, index, PHASE_SUSPENDED, NEVER, NONE);
        else
            add_waits(phasing, index, parents_done);
        add_phase(phasing, (struct job_phase){
                               .end = run->end, .kind = run->kind, .run = index, .arrival = NONE });
        under_way = run->kind == PHASE_RUN;
    }
}

void finished_find_phases(struct finished_replay *replay)
{
    g_autoptr(GArray) arrivals = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(int32_t));
    struct phasing phasing = { .replay = replay, .by_place = arrivals };

    for (int32_t i = 0; i < replay->arrivals.count; i++)
        g_array_append_val(arrivals, i);
    g_array_sort_with_data(arrivals, by_place, replay->arrivals.items);
    for (int32_t i = 0; i < replay->jobs.count; i++)
        divide_job(&phasing, &replay->jobs.items[i], runs);
}
