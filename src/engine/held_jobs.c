#include "engine/held_jobs.h"

#include "grid/run/lifecycle.h"
#include "grid/schedule/reception.h"
#include "grid/state/file.h"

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

struct segments {
    GHashTable *by_number;
};

struct segments *segments_create(void)
{
    struct segments *segments = g_new(struct segments, 1);

    segments->by_number = g_hash_table_new_full(NULL, NULL, NULL, segment_free);
    return segments;
}

void segments_destroy(struct segments *segments)
{
    g_hash_table_destroy(segments->by_number);
    g_free(segments);
}

void segments_enter(struct segments *segments, const struct job *job)
{
    if (job->segment == 0)
        return;

    struct segment *segment = g_hash_table_lookup(segments->by_number, ID_KEY(job->segment));

    if (!segment) {
        segment = g_new0(struct segment, 1);
        g_hash_table_insert(segments->by_number, ID_KEY(job->segment), segment);
    }
    segment->unfinished++;
}

void segments_leave(struct segments *segments, struct grid *grid, const struct job *done)
{
    struct segment *segment =
        done->segment ? g_hash_table_lookup(segments->by_number, ID_KEY(done->segment)) : NULL;

    if (!segment || --segment->unfinished > 0)
        return;
    for (int32_t i = 0; i < segment->waiting.count; i++) {
        struct job *job = job_find(grid, segment->waiting.items[i]);

        if (job && job->state == JOB_HELD)
            job_call_check(grid, job);
    }
    g_hash_table_remove(segments->by_number, ID_KEY(done->segment));
}

bool segments_watch(struct segments *segments, const struct job *job)
{
    struct segment *segment =
        job->after_segment ? g_hash_table_lookup(segments->by_number, ID_KEY(job->after_segment))
                           : NULL;

    if (segment)
        LIST_APPEND(segment->waiting, job->id);
    return segment != NULL;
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

/* Why the job must stay, or REASON_NONE. It sees to another check when that may have changed. */
static struct reason why_held(struct segments *segments, struct grid *grid, struct job *job)
{
    if (job->held)
        return *BECAUSE(REASON_HOLD);
    if (segments_watch(segments, job))
        return *BECAUSE(REASON_SEGMENT);
    if (job->not_before > grid->now) {
        job_set_timer(grid, job, EVENT_ARRIVE, job->not_before);
        return *BECAUSE(REASON_START_TIME);
    }

    const struct file *file = watch_inputs(job);

    if (!file)
        return *BECAUSE(REASON_NONE);
    if (file->never_written && file->producers == 0)
        job->abort_reason = *BECAUSE(REASON_INPUT_NEVER_WRITTEN, .name = file->name);
    return *BECAUSE(REASON_INPUT_UNWRITTEN, .name = file->name);
}

void held_job_check(struct segments *segments, struct grid *grid, struct job *job)
{
    const struct reason reason =
        job_must_abort(job) ? *BECAUSE(REASON_NONE) : why_held(segments, grid, job);

    if (reason.code != REASON_NONE)
        job->released = NEVER;
    if (job_must_abort(job))
        job_finish(grid, job, OUTCOME_ABORTED, &job->abort_reason);
    else if (reason.code == REASON_NONE)
        reception_accept(grid, job);
    else if (!job->announced || !job_has_reason(job, &reason))
        job_enter(grid, job, JOB_HELD, &reason);
}
