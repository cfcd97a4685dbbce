#include "grid/state/job.h"

#include "grid/state/file.h"

#define MOST_SPARES 1024
#define MOST_SPARE_ITEMS 16 /* so that small jobs do not come to hold a wide one's room */

struct spare_lists {
    share_list shares;
    slot_list slots;
};

struct job *job_new(int64_t id)
{
    struct job *job = g_new(struct job, 1);

    *job = (struct job){ .id = id,
                         .site = NONE,
                         .asked_by = NONE,
                         .suspended_at = NEVER,
                         .released = NEVER,
                         .stage_in_start = NEVER,
                         .stage_in_end = NEVER,
                         .start = NEVER,
                         .limit = NEVER,
                         .end = NEVER,
                         .timer = NEVER };
    return job;
}

void job_free(struct job *job)
{
    booking_plan_free(job->plan);
    index_list_clear(&job->visited);
    LIST_FREE(job->nodes.shares);
    LIST_FREE(job->slots);
    g_free(job->standing);
    g_free(job->checkpoints);
    g_free(job->inputs);
    g_free(job->outputs);
    g_free(job);
}

void job_take_spare_lists(struct grid *grid, struct job *job)
{
    if (grid->spares.count == 0)
        return;

    const struct spare_lists *spare = &grid->spares.items[--grid->spares.count];

    job->nodes.shares = spare->shares;
    job->slots = spare->slots;
    job->nodes.shares.count = job->slots.count = 0;
}

static void leave_spare_lists(struct grid *grid, struct job *job)
{
    if (grid->spares.count == MOST_SPARES || job->slots.capacity == 0 ||
        MAX(job->nodes.shares.capacity, job->slots.capacity) > MOST_SPARE_ITEMS)
        return;
    LIST_APPEND(grid->spares, ((struct spare_lists){ job->nodes.shares, job->slots }));
    job->nodes.shares = (share_list){ 0 };
    job->slots = (slot_list){ 0 };
}

void grid_free_jobs(struct grid *grid)
{
    for (struct job *job = job_table_next(&grid->jobs, NULL), *next; job; job = next) {
        next = job_table_next(&grid->jobs, job);
        job_free(job);
    }
    for (int32_t i = 0; i < grid->spares.count; i++) {
        LIST_FREE(grid->spares.items[i].shares);
        LIST_FREE(grid->spares.items[i].slots);
    }
    job_table_clear(&grid->jobs);
    LIST_FREE(grid->spares);
    LIST_FREE(grid->retired);
}

struct booking_plan *job_begin_plan(struct grid *grid, struct job *job, int32_t site, int64_t from)
{
    if (!job->plan)
        job->plan = g_steal_pointer(&grid->spare_plan);
    return booking_plan_begin(&job->plan, job->input_count, site, from);
}

void job_drop_plan(struct grid *grid, struct job *job)
{
    if (!job->plan)
        return;
    booking_plan_free(grid->spare_plan);
    grid->spare_plan = g_steal_pointer(&job->plan);
    booking_plan_forget(grid->spare_plan);
}

static int64_t bytes_read(const struct job *job)
{
    int64_t bytes = 0;

    for (int32_t i = 0; job->state == JOB_DONE && job->run_count > 0 && i < job->input_count; i++)
        bytes = later_by(bytes, MAX(job->inputs[i].file->size, 0));
    return bytes;
}

void job_describe(const struct job *job, struct job_status *status)
{
    *status = (struct job_status){
        .id = job->id,
        .state = job->state,
        .outcome = job->outcome,
        .reason_code = job->reason.code,
        .reason = NULL,
        .site = job->site,
        .submit = job->submit,
        .deadline = job->deadline,
        .released = job->released,
        .stage_in_start = job->stage_in_start,
        .stage_in_end = job->stage_in_end,
        .start = job->start,
        .limit = job->limit,
        .end = job->end,
        .done = NEVER,
        .kept = 0,
        .exit_status = job->end == NEVER ? 0 : job->exit_status,
        .run_count = job->run_count,
        .input_bytes = bytes_read(job),
        .inputs = job->input_count,
        .hits = job->hits,
        .has_outputs = job->output_count > 0,
        .suspended = job->suspended_at != NEVER,
        .in_pieces = job->in_pieces,
        .displaced = job->displaced,
        .shares = job->nodes.shares.items,
        .need = job->start == NEVER || job->own_need ? NULL : job->need,
        .share_count = job->start == NEVER ? 0 : job->nodes.shares.count,
        .slots = job->slots.items,
        .slot_count = job->slots.count,
    };
}

void job_set_timer(struct grid *grid, struct job *job, enum event_kind kind, int64_t time)
{
    job->timer = time;
    job->timer_kind = time == NEVER ? EVENT_RUN_END : kind;
    grid_touch(grid, ROW_JOB, job->id);
    if (time != NEVER)
        agenda_push(kind == EVENT_OVERRUN ? &grid->housekeeping : &grid->events,
                    (struct event){ time, job->serial, job->id, (int32_t)kind });
}

void job_call_check(struct grid *grid, struct job *job)
{
    job_set_timer(grid, job, EVENT_ARRIVE, MAX(grid->now, job->submit));
}

bool job_has_reason(const struct job *job, const struct reason *reason)
{
    const struct reason *own = &job->reason;

    return own->code == reason->code && own->earlier == reason->earlier &&
           own->scope == reason->scope && own->number == reason->number &&
           g_strcmp0(own->name, reason->name) == 0 && g_strcmp0(own->place, reason->place) == 0;
}

void job_enter(struct grid *grid, struct job *job, enum job_state state,
               const struct reason *reason)
{
    struct job_status status;

    job->state = state;
    job_set_reason(job, reason);
    job->announced = true;
    grid_touch(grid, ROW_JOB, job->id);
    job_describe(job, &status);
    if (state == JOB_DONE)
        status.done = grid->now;
    grid->listener.report(RECORD_JOB, job, &status, grid->listener.context);
}

void job_retire(struct grid *grid, struct job *job)
{
    job_table_remove(&grid->jobs, job);
    LIST_APPEND(grid->retired, job);
}

void grid_tidy(struct grid *grid)
{
    int32_t resource;
    int64_t time;

    if (fair_share_settle(grid->fair_share, &resource, &time))
        grid_post(grid, EVENT_SHARE, time, resource);
    while (grid->retired.count > 0) {
        struct job *job = grid->retired.items[--grid->retired.count];

        leave_spare_lists(grid, job);
        job_free(job);
    }
    grid->turn++;
}

static gint by_serial(gconstpointer left, gconstpointer right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;

    return (a->serial > b->serial) - (a->serial < b->serial);
}

GPtrArray *jobs_in_order(const struct grid *grid)
{
    GPtrArray *jobs = g_ptr_array_sized_new((guint)grid->jobs.count);

    for (struct job *job = NULL; (job = job_table_next(&grid->jobs, job));)
        g_ptr_array_add(jobs, job);
    g_ptr_array_sort(jobs, by_serial);
    return jobs;
}
