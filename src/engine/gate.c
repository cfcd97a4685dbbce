#include "engine/internal.h"

#include "grid/booking/catalogue.h"
#include "grid/schedule/grid_scheduler.h"

struct segment {
    int64_t unfinished;
    LIST_OF(int64_t) waiting;
};

static void segment_free(gpointer data)
{
    struct segment *segment = data;

    LIST_FREE(segment->waiting);
    g_free(segment);
}

GHashTable *gate_segments_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, segment_free);
}

void gate_enrol(struct engine *engine, const struct job *job)
{
    if (job->segment == 0)
        return;

    struct segment *segment = g_hash_table_lookup(engine->segments, ID_KEY(job->segment));

    if (!segment) {
        segment = g_new0(struct segment, 1);
        g_hash_table_insert(engine->segments, ID_KEY(job->segment), segment);
    }
    segment->unfinished++;
}

static void leave_segment(struct engine *engine, int64_t number)
{
    struct segment *segment = g_hash_table_lookup(engine->segments, ID_KEY(number));

    if (!segment || --segment->unfinished > 0)
        return;
    for (int32_t i = 0; i < segment->waiting.count; i++) {
        struct job *job = job_find(engine->grid, segment->waiting.items[i]);

        if (job && job->state == JOB_HELD)
            gate_call(engine, job);
    }
    g_hash_table_remove(engine->segments, ID_KEY(number));
}

bool gate_watch_segment(struct engine *engine, const struct job *job)
{
    struct segment *segment =
        job->after_segment ? g_hash_table_lookup(engine->segments, ID_KEY(job->after_segment))
                           : NULL;

    if (segment)
        LIST_APPEND(segment->waiting, job->id);
    return segment != NULL;
}

void gate_call(struct engine *engine, struct job *job)
{
    job_set_timer(engine->grid, job, EVENT_ARRIVE, MAX(engine->grid->now, job->submit));
}

void gate_learn(struct engine *engine, const struct job_status *status)
{
    if (status->state == JOB_DONE && g_hash_table_size(engine->segments) > 0)
        leave_segment(engine, job_find(engine->grid, status->id)->segment);
}

/* Watches the first input that does not exist yet, and returns it; NULL if all do. */
static const struct file *watch_inputs(struct job *job)
{
    for (; job->existing_inputs < job->input_count; job->existing_inputs++) {
        struct file *file = job->inputs[job->existing_inputs].file;

        if (!file_exists(file) || file->writers > 0) {
            LIST_APPEND(file->waiting_jobs, job->id);
            return file;
        }
    }
    return NULL;
}

/* Why the job must stay, or NULL. */
static const char *obstacle(struct engine *engine, struct job *job)
{
    struct grid *grid = engine->grid;

    if (job->held)
        return "on hold";
    if (gate_watch_segment(engine, job))
        return "waiting for the segment before its own";
    if (job->not_before > grid->now) {
        job_set_timer(grid, job, EVENT_ARRIVE, job->not_before);
        return "waiting for its start time";
    }

    const struct file *file = watch_inputs(job);

    if (!file)
        return NULL;
    if (file->forsaken && file->producers == 0)
        job->doom = grid_phrase(grid, "its input %s was never written", file->name);
    return grid_phrase(grid, "waiting for its input %s to be written", file->name);
}

void gate_check(struct engine *engine, struct job *job)
{
    struct grid *grid = engine->grid;
    const char *reason = job->doom ? NULL : obstacle(engine, job);

    if (reason)
        job->released = NEVER;
    if (job->doom)
        job_finish(grid, job, OUTCOME_ABORTED, job->doom);
    else if (!reason)
        gjss_accept(grid, job);
    else if (!job->announced || g_strcmp0(reason, job->reason) != 0)
        job_enter(grid, job, JOB_HELD, reason);
}
