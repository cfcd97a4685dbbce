#include "workload/accounting/life.h"

#include <string.h>

/* A record is written a moment after what it tells of. */
#define WRITING_LAG (5 * SECOND)

struct builder {
    struct workload *workload;
    struct life *life;
    const char *id;
    const struct note *end; /* past the life's last note */
    int64_t free_since;     /* the end of the run before, or 0 */
    int64_t waited;         /* before its runs so far */
    bool changes;           /* some run was suspended, or gave up nodes */
    struct error *err;
};

static bool has_run(const struct note *note)
{
    return note_is_run(note) && !note->fault;
}

static int64_t time_of(const struct builder *builder, const struct note *note)
{
    return calendar_time(&builder->workload->calendar, note->stamp);
}

/* The last note of one of those types, or NULL. */
static const struct note *find_last(const struct life *life, const char *types)
{
    for (int32_t i = life->count - 1; i >= 0; i--)
        for (const char *type = types; *type; type++)
            if (*type == life->notes[i].type)
                return &life->notes[i];
    return NULL;
}

/* The note with the request of a job that was deleted before it started, or NULL. */
static const struct note *deleted_request(const struct life *life)
{
    const struct note *last = find_last(life, "SE");

    if (!last)
        last = find_last(life, "DA") ? find_last(life, "Q") : NULL;
    return last && last->type != 'S' && !last->start && last->submit && last->seat.request ? last
                                                                                           : NULL;
}

bool life_prepare(struct life *life)
{
    const struct note *deleted = deleted_request(life);

    life->first_row = life->last_row = NONE;
    life->submit = deleted ? deleted->submit : NEVER;
    for (int32_t i = 0; i < life->count; i++) {
        life->rank = MAX(life->rank, life->notes[i].rank);
        if (has_run(&life->notes[i]))
            life->submit = MIN(life->submit, life->notes[i].submit);
    }
    return life->submit != NEVER;
}

static int32_t traits_as(struct workload *workload, int32_t index, enum background background)
{
    struct job_traits traits = *(const struct job_traits *)workload->traits->pdata[index];

    if (traits.background == background)
        return index;
    traits.background = background;
    return workload_add_traits(workload, &traits);
}

/* A later run comes after the one before. */
static int add_row(struct builder *builder, struct workload_job job, struct recorded_run run)
{
    struct workload *workload = builder->workload;
    struct life *life = builder->life;
    struct job_needs needs = JOB_NEEDS_INIT;

    if (life->last_row != NONE)
        workload_add_link(workload, &needs,
                          (struct workload_link){ 0, life->last_row, DEPEND_ANY, 0 });
    else
        life->first_row = workload->job_count;
    life->last_row = workload->job_count;
    return workload_add_job(workload, builder->id, job, &run, needs.after.count ? &needs : NULL,
                            builder->err);
}

/* ---- A run in parts ---- */

struct part {
    int64_t start, end;
    struct slice hosts;
};

/* z suspends a run and r resumes it; c and s list the hosts that it goes on with. */
static GArray *list_parts(const struct builder *builder, const struct note *run)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    struct part part = { run->start, run->end, run->hosts };
    bool suspended = false;

    for (const struct note *note = run + 1; note < builder->end; note++) {
        if (!strchr("zrcs", note->type) || note->fault || note->type == (suspended ? 'z' : 'r'))
            continue;
        part.end = CLAMP(time_of(builder, note), part.start, run->end);
        if (!suspended && (part.end > part.start || parts->len == 0))
            g_array_append_val(parts, part);
        part.start = part.end;
        if (strchr("cs", note->type))
            part.hosts = note->hosts;
        else
            suspended = note->type == 'z';
    }
    part.end = run->end;
    if (!suspended && (part.end > part.start || parts->len == 0))
        g_array_append_val(parts, part);
    return parts;
}

/* Each part has the walltime that is left, and only the last has the run's exit status. */
static int add_parts(struct builder *builder, const struct note *run, struct workload_job job,
                     int64_t eligible)
{
    struct workload *workload = builder->workload;
    g_autoptr(GArray) parts = list_parts(builder, run);
    const struct job_traits whole =
        *(const struct job_traits *)workload->traits->pdata[run->traits];
    const bool exclusive = ((const struct shape *)workload->shapes->pdata[whole.shape])->exclusive;
    int64_t runtime = 0;

    for (guint i = 0; i < parts->len; i++)
        runtime +=
            g_array_index(parts, struct part, i).end - g_array_index(parts, struct part, i).start;
    job.walltime = MAX(run->walltime, runtime);
    workload->has_parts |= parts->len > 1;
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        const struct recorded_run record = { .eligible = eligible,
                                             .start = part->start,
                                             .hosts = part->hosts,
                                             .continued = i + 1 < parts->len };
        struct job_traits traits = whole;

        traits.background = i > 0 ? BACKGROUND_PART : BACKGROUND_NONE;
        traits.exit_status = record.continued ? 0 : whole.exit_status;
        if (part->hosts.first != run->hosts.first)
            traits.shape = seating_shrink(workload, run->hosts, part->hosts, exclusive);
        job.traits = workload_add_traits(workload, &traits);
        job.runtime = part->end - part->start;
        if ((i == 0
                 ? add_row(builder, job, record)
                 : workload_add_job(workload, builder->id, job, &record, NULL, builder->err)) < 0)
            return -1;
        job.walltime -= job.runtime;
    }
    return 0;
}

/* ---- Runs ---- */

/* The first note of one of those types that was written after the run's, and by then; or NULL. */
static const struct note *find_stop(const struct builder *builder, const struct note *run,
                                    const char *types, int64_t latest)
{
    const struct note *first = run;

    /* A stamp is in whole seconds of another clock, so it may sort just before the start. */
    while (first > builder->life->notes && !note_is_run(first - 1))
        first--;
    for (const struct note *note = first; note < builder->end; note++) {
        if (note_is_run(note) || !strchr(types, note->type)) {
            if (note_is_run(note) && note->start - WRITING_LAG > latest)
                break;
        } else if (note->stamp > run->stamp ||
                   (note->stamp == run->stamp && note->sequence > run->sequence)) {
            return time_of(builder, note) - WRITING_LAG <= latest ? note : NULL;
        }
    }
    return NULL;
}

/* When a run without an end of its own ended, or NEVER if it was only an attempt at a start. */
static int64_t guess_end(const struct builder *builder, const struct note *run,
                         const struct note *next)
{
    const int64_t latest = next ? next->start : builder->workload->end;
    const struct note *stop = find_stop(builder, run, next ? "R" : "RDA", latest);
    const int64_t end = run->walltime ? MIN(run->start + run->walltime, latest) : latest;

    if (next && !stop)
        return NEVER;
    return MAX(stop ? MIN(end, time_of(builder, stop)) : end, run->start);
}

/* The job's eligibility is put so that its wait for this run is the sum of its waits so far. */
static int add_run(struct builder *builder, const struct note *run, int64_t end,
                   enum background background)
{
    struct life *life = builder->life;
    const struct workload_job job = { .submit = life->submit,
                                      .runtime = end - run->start,
                                      .walltime = MAX(run->walltime, end - run->start),
                                      .traits =
                                          traits_as(builder->workload, run->traits, background) };

    builder->waited += MAX(run->start - MAX(run->eligible, builder->free_since), 0);
    builder->free_since = end;
    if (background == BACKGROUND_NONE && builder->changes)
        return add_parts(builder, run, job, run->start - builder->waited);
    return add_row(builder, job,
                   (struct recorded_run){ .eligible = run->start - builder->waited,
                                          .start = run->start,
                                          .hosts = run->hosts,
                                          .end_stated = run->end && !builder->changes });
}

/* The next note that has a start, or NULL. */
static const struct note *next_run(const struct builder *builder, const struct note *note)
{
    for (; note < builder->end; note++)
        if (note_is_run(note) && note->start)
            return note;
    return NULL;
}

static int add_runs(struct builder *builder)
{
    const struct note *run = next_run(builder, builder->life->notes);
    const struct note *last = find_last(builder->life, "E");
    bool retried = false;

    /* Its run until then began before the log. */
    for (const struct note *note = builder->life->notes; run && note < run; note++)
        if (note->type == 'R' && note->stamp < run->stamp)
            builder->free_since = time_of(builder, note);
    for (const struct note *next; run; run = next) {
        next = next_run(builder, run + 1);
        if (run->fault)
            continue;

        const int64_t end =
            run->end ? MIN(run->end, next ? next->start : NEVER) : guess_end(builder, run, next);
        const enum background earlier = next || last ? BACKGROUND_REQUEUED : BACKGROUND_UNENDED;

        retried = retried || end == NEVER;
        if (end != NEVER && add_run(builder, run, end, run == last ? BACKGROUND_NONE : earlier) < 0)
            return -1;
    }
    workload_count_unused(builder->workload, "S records of starts that were tried again", retried);
    return 0;
}

/* ---- A job that never started ---- */

/* Without an etime it was held to the end, unless the record is a Q, which is too early to tell. */
static int add_deleted(struct builder *builder, const struct note *request)
{
    struct workload *workload = builder->workload;
    const struct life *life = builder->life;
    const struct note *stop = request->type == 'E' ? request : find_last(life, "DA");
    const int64_t end = MAX(stop->end ? stop->end : time_of(builder, stop), life->submit);
    const bool held = !request->eligible && (request->type == 'E' || request->depend);
    const struct workload_job job = { .submit = life->submit,
                                      .walltime = request->walltime,
                                      .traits = traits_as(workload, request->traits,
                                                          BACKGROUND_DELETED) };
    const struct recorded_run run = {
        .eligible =
            held ? end : CLAMP(MAX(request->eligible, builder->free_since), life->submit, end),
        .start = NEVER
    };
    struct job_needs needs = JOB_NEEDS_INIT;

    needs.cancel = end - life->submit;
    return workload_add_job(workload, builder->id, job, &run, &needs, builder->err);
}

/* ---- What is left out ---- */

static void count_records(const struct life *life, struct workload *workload)
{
    static const struct {
        const char *types, *name;
    } kinds[] = { { "a", "a records (altered attributes)" },
                  { "M", "M records (moves to another server)" },
                  { "CT", "C and T records (checkpoints)" } };

    if (!find_last(life, "aMCT"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        workload_count_unused(workload, kinds[i].name, find_last(life, kinds[i].types) != NULL);
}

static void count_unused(const struct life *life, struct workload *workload)
{
    const struct note *last = find_last(life, "SE");
    const struct note *job = last ? last : deleted_request(life);

    count_records(life, workload);
    if (!job && find_last(life, "DA"))
        workload_count_unused(workload, "jobs deleted in the queue, with no request", 1);
    else if (!job && find_last(life, "Q") && !strstr(life->id, "[]"))
        workload_count_unused(workload, "jobs that are still queued at the end", 1);
    if (last && last->type != 'E')
        workload_count_unused(workload, "suspensions and released nodes of jobs with no end",
                              find_last(life, "zcs") != NULL);
    if (!job || !job->seat.request)
        return;
    for (guint i = 0; i < job->seat.request->unused->len; i++)
        workload_count_unused(workload, job->seat.request->unused->pdata[i], 1);
    if (job->seat.overridden) {
        g_autofree char *name =
            g_strdup_printf("%s%s (the job got another size)", log_size_prefix(job->seat.request),
                            job->seat.request->size);

        workload_count_unused(workload, name, 1);
    }
}

int life_add_rows(struct life *life, struct workload *workload, struct error *err)
{
    g_autofree char *id =
        life->repeat ? g_strdup_printf("%s#%d", life->id, life->repeat + 1) : NULL;
    struct builder builder = { .workload = workload,
                               .life = life,
                               .id = id ? id : life->id,
                               .end = life->notes + life->count,
                               .changes = find_last(life, "zcs") != NULL,
                               .err = err };
    const struct note *last = find_last(life, "E");
    const struct note *deleted = deleted_request(life);

    count_unused(life, workload);
    if (last && last->fault)
        workload_skip(workload, time_of(&builder, last), last->fault);
    if (add_runs(&builder) < 0)
        return -1;
    return deleted ? add_deleted(&builder, deleted) : 0;
}
