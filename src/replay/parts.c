#include "replay/parts.h"

/* A job between its first part's end and its last's. */
struct life {
    struct job_status whole;
    struct shape nodes; /* where its next part would go on; empty if it cannot */
};

struct parts {
    struct engine *engine;
    const struct workload *workload;
    const struct topology *grid;
    struct record_sink joined;
    GHashTable *lives; /* the row of the next part -> struct life */
};

static void life_free(gpointer data)
{
    struct life *life = data;

    shape_clear(&life->nodes);
    g_free(life);
}

struct parts *parts_create(struct engine *engine, const struct workload *workload,
                           const struct topology *grid, struct record_sink joined)
{
    struct parts *parts = g_new(struct parts, 1);

    *parts = (struct parts){ engine, workload, grid, joined,
                             g_hash_table_new_full(NULL, NULL, NULL, life_free) };
    return parts;
}

void parts_destroy(struct parts *parts)
{
    if (!parts)
        return;
    g_hash_table_destroy(parts->lives);
    g_free(parts);
}

static void emit(const struct parts *parts, enum record_kind kind, int64_t time,
                 const struct job_status *job)
{
    parts->joined.emit(&(struct record){ .kind = kind, .time = time, .job = job },
                       parts->joined.context);
}

/* The first of the nodes that a part had, as far as the next needs them. */
static void keep_nodes(const struct parts *parts, const struct job_status *part, struct shape *kept)
{
    const struct shape *next = workload_shape(parts->workload, (int32_t)part->id + 1);
    int64_t left = shape_cores(next);

    shape_clear(kept);
    for (int32_t i = 0; i < part->share_count && left > 0; i++) {
        const struct share *share = &part->shares[i];
        const int32_t cores = (int32_t)MIN(share->slots, left);

        shape_add(kept, &(struct chunk){ .count = 1,
                                         .cores = cores,
                                         .gpus = share->gpus,
                                         .memory = scale_down(share->memory, cores, share->slots),
                                         .host = (char *)parts->grid->nodes[share->node].name });
        left -= cores;
    }
    kept->exclusive = next->exclusive;
    if (left > 0)
        shape_clear(kept);
}

static void await_next(const struct parts *parts, struct life *life, const struct job_status *part)
{
    const struct workload *workload = parts->workload;
    const int32_t row = (int32_t)part->id;
    const int64_t pause = workload_run(workload, row + 1).start -
                          workload_run(workload, row).start - workload_job(workload, row).runtime;

    keep_nodes(parts, part, &life->nodes);
    g_hash_table_insert(parts->lives, GINT_TO_POINTER(row + 1), life);
    alarm_set(parts->engine, part->end + MAX(pause, 0), ALARM_RESUME, row + 1);
}

/* The job ends with this part, whether or not it is the last. */
static void finish(const struct parts *parts, struct job_status whole, const struct record *last)
{
    const struct job_status *part = last->job;
    const int32_t last_row = workload_last_part(parts->workload, (int32_t)part->id);

    whole.outcome =
        status_has_run(part) || !status_has_run(&whole) ? part->outcome : OUTCOME_FAILED;
    whole.end = status_has_run(part) ? part->end : whole.end;
    whole.reason = part->reason;
    whole.exit_status = part->exit_status;
    whole.done = part->done;
    whole.share_count = whole.slot_count = 0;
    for (int32_t row = (int32_t)part->id + 1; row <= last_row; row++)
        alarm_set(parts->engine, last->time, ALARM_CANCEL, row);
    emit(parts, RECORD_JOB, last->time, &whole);
}

static void end_part(const struct parts *parts, struct life *life, const struct record *record)
{
    struct job_status part = *record->job;

    part.id = life->whole.id;
    if (status_has_run(&part)) {
        emit(parts, RECORD_PART, record->time, &part);
        life->whole.end = part.end;
    }
    if (part.outcome == OUTCOME_SUCCEEDED &&
        workload_run(parts->workload, (int32_t)record->job->id).continued) {
        await_next(parts, life, record->job);
        return;
    }
    finish(parts, life->whole, record);
    life_free(life);
}

static void resume(const struct parts *parts, const struct record *record)
{
    const struct life *life = g_hash_table_lookup(parts->lives, GINT_TO_POINTER(record->job->id));
    struct job_status part = *record->job;

    if (!life)
        return;
    part.id = life->whole.id;
    emit(parts, RECORD_RESUMPTION, record->time, &part);
}

void parts_take(struct parts *parts, const struct record *record)
{
    const int32_t row = record->kind == RECORD_JOB ? (int32_t)record->job->id : NONE;
    const bool done = row != NONE && record->job->state == JOB_DONE;
    gpointer life;

    if (row != NONE && workload_traits(parts->workload, row)->background == BACKGROUND_PART) {
        if (done && g_hash_table_steal_extended(parts->lives, GINT_TO_POINTER(row), NULL, &life))
            end_part(parts, life, record);
        else if (record->job->state == JOB_RUNNING)
            resume(parts, record);
    } else if (done && workload_run(parts->workload, row).continued) {
        end_part(parts, g_memdup2(&(struct life){ .whole = *record->job }, sizeof(struct life)),
                 record);
    } else {
        parts->joined.emit(record, parts->joined.context);
    }
}

void parts_resume(struct parts *parts, int32_t row)
{
    const struct life *life = g_hash_table_lookup(parts->lives, GINT_TO_POINTER(row));

    if (life && life->nodes.chunk_count > 0 &&
        engine_run_job(parts->engine, row, &life->nodes, NULL) == 0)
        return;
    if (engine_run_job(parts->engine, row, NULL, NULL) < 0)
        engine_release(parts->engine, row, NULL);
}
