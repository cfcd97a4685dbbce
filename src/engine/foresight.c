#include "engine/foresight.h"

#include "engine/internal.h"
#include "grid/booking/timeline.h"
#include "grid/data/transfers.h"
#include "grid/policy/priority.h"
#include "grid/run/invoker.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/schedule/why_queued.h"
#include "grid/state/advances.h"
#include "grid/state/queue_lines.h"

/* ---- Assumptions ---- */

static void assume_walltime(struct grid *grid, struct job *job)
{
    const bool guessed = job->executed || job->runtime != job->walltime;

    job->executed = job->start_unconfirmed = false;
    job->runtime = job->walltime;
    if (job->state == JOB_RUNNING && (job->ending != OUTCOME_NONE || job->interrupted)) {
        invoker_end(grid, job, job->exit_status);
    } else if (job->state == JOB_RUNNING && job->suspended_at != NEVER) {
        invoker_suspend(grid, job, false);
    } else if (job->state == JOB_RUNNING && guessed) {
        invoker_set_timer(grid, job);
    }
    if (job->state <= JOB_RUNNING)
        job->exit_status = 0;
}

void engine_assume_walltimes(struct engine *engine)
{
    g_autoptr(GPtrArray) jobs = jobs_in_order(engine->grid);

    engine->walltimes_assumed = true;
    for (guint i = 0; i < jobs->len; i++)
        assume_walltime(engine->grid, jobs->pdata[i]);
    grid_tidy(engine->grid);
}

/* ---- Waiting ---- */

bool engine_queue_place(struct engine *engine, int64_t id, struct queue_place *place)
{
    struct grid *grid = engine->grid;
    struct job *job = job_find(grid, id);
    struct queue_cursor cursor = { 0 };

    *place = (struct queue_place){ .head = NONE, .cycle = NEVER };
    if (!job || job->waits_in != WAIT_RUN)
        return false;
    if (grid->poll > 0 || grid->hook.cycle > 0)
        place->cycle = run_queue_cycle_from(grid, grid->now + 1);
    place->allowed = queued_job_rule(grid, job).code == REASON_NONE;
    for (struct job *other;
         (other = queue_walk(grid, &grid->queues[job->wait_index], &cursor, &QUEUE_ANY)) != job;) {
        place->ahead++;
        if (place->head == NONE && queued_job_rule(grid, other).code == REASON_NONE)
            place->head = other->id;
    }
    return true;
}

bool engine_job_priority(struct engine *engine, int64_t id, struct job_priority *priority)
{
    struct grid *grid = engine->grid;
    const struct job *job = job_find(grid, id);

    if (!job || job->waits_in != WAIT_RUN || !grid->steward || !steward_ranks(grid->steward))
        return false;
    standing_at(grid->steward, &grid->steward->ledgers[job->wait_index], job);
    priority->parts =
        priority_at(grid, job, grid->poll ? run_queue_cycle_from(grid, grid->now + 1) : grid->now);
    priority->promised = job->booking == NODES_PROMISED ? job->nodes.start : NEVER;
    return true;
}

struct site_room engine_site_room(struct engine *engine, int64_t id, int32_t site)
{
    struct grid *grid = engine->grid;
    const struct job *job = job_find(grid, id);
    struct site_room room = { .first = NEVER };

    /* What is free at the site is of no use to a reservation's member. */
    if (!job->need->split && job->booking != NODES_FIRM && !advance_of(grid, job))
        room.first = queued_job_first_start(grid, job, site, NEVER);
    timeline_next_outage(grid, site, &room.outage_start, &room.outage_end);
    return room;
}

/* ---- Transfers ---- */

static void visit_flow(const struct grid *grid, const struct transfer *transfer, int32_t index,
                       flow_visitor *visit, void *context)
{
    const struct flow *flow = &transfer->movement.flows[index];
    g_autofree int32_t *route = flow_route(flow, grid->topology);
    const int64_t arrival = transfer_expected_arrival(grid, transfer);
    const struct flow_progress progress = {
        .transfer = transfer->id,
        .job = transfer->job,
        .kind = transfer->kind,
        .file = transfer->file->name,
        .route = route,
        .route_length = flow->hops.count + 1,
        .bytes = flow->bytes,
        .sent = transfer_bytes_sent(grid, transfer, index),
        .start = flow->stretches.count > 0 ? flow->stretches.items[0].start : arrival,
        .arrival = arrival,
    };

    visit(&progress, context);
}

static GList *awaited_by(const struct job *job)
{
    GList *transfers = NULL;

    for (int32_t i = 0; job && i < job->input_count; i++)
        if (job->inputs[i].transfer)
            transfers = g_list_prepend(transfers, job->inputs[i].transfer);
    for (int32_t i = 0; job && i < job->output_count; i++)
        if (job->outputs[i].transfer)
            transfers = g_list_prepend(transfers, job->outputs[i].transfer);
    return transfers;
}

static gint by_arrival(gconstpointer left, gconstpointer right, gpointer grid)
{
    const struct transfer *a = left;
    const struct transfer *b = right;
    const int64_t a_arrives = transfer_expected_arrival(grid, a);
    const int64_t b_arrives = transfer_expected_arrival(grid, b);

    if (a_arrives != b_arrives)
        return a_arrives > b_arrives ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

void engine_each_flow(const struct engine *engine, int64_t job, flow_visitor *visit, void *context)
{
    const struct grid *grid = engine->grid;
    g_autoptr(GList) transfers = g_list_sort_with_data(
        job == NONE ? transfers_in_order(grid) : awaited_by(job_find(grid, job)), by_arrival,
        engine->grid);

    for (const GList *link = transfers; link; link = link->next) {
        const struct transfer *transfer = link->data;

        for (int32_t i = 0; i < transfer->movement.flow_count; i++)
            visit_flow(grid, transfer, i, visit, context);
    }
}

bool engine_transfer_is_under_way(const struct engine *engine, int64_t transfer)
{
    return transfer_find(engine->grid, transfer) != NULL;
}
