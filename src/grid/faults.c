#include "grid/faults.h"

#include "grid/booking/catalogue.h"
#include "grid/booking/timeline.h"
#include "grid/data/checkpoint.h"
#include "grid/data/transfers.h"
#include "grid/estimate/information.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/run/stage_out.h"
#include "grid/schedule/advance_booking.h"
#include "grid/schedule/stranded.h"
#include "grid/state/conditions.h"
#include "grid/state/wait_lists.h"

void faults_apply_conditions(struct grid *grid)
{
    const struct topology *topology = grid->topology;
    g_autofree bool *closed_links = g_new(bool, (gsize)topology->link_count);

    grid->turn++;
    for (int32_t i = 0; i < topology->node_count; i++)
        fitter_close_node(grid->fitter, i, condition_of(grid, ELEMENT_NODE, i) != CONDITION_UP);
    for (int32_t i = 0; i < topology->link_count; i++)
        closed_links[i] = condition_of(grid, ELEMENT_LINK, i) != CONDITION_UP;
    network_destroy(grid->network);
    grid->network = network_create(topology, routing_idle_metric(grid), closed_links);
    catalogue_apply_conditions(grid);
}

static bool is_down(const struct grid *grid, enum element element, int32_t index)
{
    return index != NONE && condition_of(grid, element, index) == CONDITION_DOWN;
}

static bool is_cut(const struct grid *grid, const struct transfer *transfer)
{
    if (!transfer)
        return false;

    const struct movement *movement = &transfer->movement;
    bool cut = is_down(grid, ELEMENT_STORAGE, movement->target) ||
               is_down(grid, ELEMENT_NODE, movement->node);

    for (int32_t i = 0; i < movement->flow_count; i++) {
        const struct flow *flow = &movement->flows[i];

        cut |= is_down(grid, ELEMENT_STORAGE, flow->source);
        for (int32_t j = 0; j < flow->hops.count; j++)
            cut |= is_down(grid, ELEMENT_LINK, flow->hops.items[j] / 2);
    }
    return cut;
}

/* The first of its nodes whose condition is that bad or worse, or NONE. */
static int32_t node_at_least(const struct grid *grid, const struct job *job, enum condition bad)
{
    for (int32_t i = 0; i < job->nodes.shares.count; i++)
        if (condition_of(grid, ELEMENT_NODE, job->nodes.shares.items[i].node) >= bad)
            return job->nodes.shares.items[i].node;
    return NONE;
}

/* The name of what its run needs and has lost, or NULL. */
static const char *loss_of_run(const struct grid *grid, const struct job *job)
{
    const struct topology *topology = grid->topology;
    const int32_t node = node_at_least(grid, job, CONDITION_DOWN);

    if (node != NONE)
        return is_down(grid, ELEMENT_SITE, topology->nodes[node].site)
                   ? topology->sites[topology->nodes[node].site].name
                   : topology->nodes[node].name;
    for (int32_t i = 0; i < job->input_count; i++)
        if (is_down(grid, ELEMENT_STORAGE, job->inputs[i].read_from))
            return topology->storage[job->inputs[i].read_from].name;
    return NULL;
}

static void review_run(struct grid *grid, struct job *job)
{
    const char *lost = loss_of_run(grid, job);

    if (job->checkpoints && is_cut(grid, job->checkpoints->image.transfer))
        checkpoint_cancel(grid, job);
    if (!lost || job->ending != OUTCOME_NONE)
        return;
    job->displaced = true;
    grid_touch(grid, ROW_JOB, job->id);
    if (job->rerunnable) {
        invoker_interrupt(grid, job, BECAUSE(REASON_WENT_DOWN, .name = lost));
    } else {
        job_set_reason(job, BECAUSE(REASON_WENT_DOWN_FOR_GOOD, .name = lost));
        invoker_stop(grid, job, OUTCOME_FAILED, EXIT_NODE_LOST);
    }
}

static bool has_lost_an_input(const struct grid *grid, const struct job *job)
{
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];

        if (is_cut(grid, input->transfer) ||
            (input->replica && input->replica->site == job->site &&
             is_down(grid, ELEMENT_STORAGE, input->replica->storage)))
            return true;
    }
    return false;
}

static bool has_lost_its_site(struct grid *grid, const struct job *job)
{
    if (job->waits_in == WAIT_MEMBER)
        return false;
    if (job->site == NONE)
        return information_able_sites(grid, job).count == 0;

    const struct index_list sites = information_sites_for(grid, job->need);

    return !index_list_has(&sites, job->site);
}

static void review_waiting(struct grid *grid, struct job *job)
{
    const bool has_only_hopes = job->waits_in == WAIT_RESOURCE || job->timer_kind == EVENT_BOOK;

    if (job->state == JOB_HELD || job->waits_in == WAIT_STRANDED)
        return;
    if (has_only_hopes)
        job_withdraw(grid, job);
    else if (has_lost_an_input(grid, job) || has_lost_its_site(grid, job) ||
             (job->booking == NODES_FIRM && node_at_least(grid, job, CONDITION_OFFLINE) != NONE))
        job_displace(grid, job);
}

static void cancel_cut_pushes(struct grid *grid)
{
    g_autoptr(GList) transfers = transfers_in_order(grid);

    for (const GList *link = transfers; link; link = link->next) {
        struct transfer *transfer = link->data;

        if (transfer->kind == TRANSFER_REPLICA && is_cut(grid, transfer))
            transfer_cancel(grid, transfer);
    }
}

void faults_review(struct grid *grid)
{
    g_autoptr(GPtrArray) jobs = jobs_in_order(grid);

    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = g_ptr_array_index(jobs, i);

        if (job->state == JOB_RUNNING)
            review_run(grid, job);
        else if (job_is_waiting(job))
            review_waiting(grid, job);
        for (int32_t j = 0; j < job->output_count && job->state == JOB_STAGING_OUT; j++)
            if (is_cut(grid, job->outputs[j].transfer))
                stage_out_redo(grid, job, &job->outputs[j]);
    }
    cancel_cut_pushes(grid);
    advances_review(grid);
    stranded_review(grid);
    wait_lists_wake_offers(grid);
    run_queues_break_promises(grid);
    for (int32_t site = 0; site < grid->topology->site_count; site++) {
        wait_lists_wake_space(grid, site);
        wait_lists_wake_booked(grid, site);
    }
}

void faults_follow_timeline(struct grid *grid)
{
    if (timeline_advance(grid)) {
        faults_apply_conditions(grid);
        faults_review(grid);
    }
    /* An outage may have ended. */
    for (int32_t site = 0; site < grid->topology->site_count; site++) {
        run_queue_note_release(grid, &grid->queues[site]);
        wait_lists_wake_booked(grid, site);
    }
    wait_lists_wake_offers(grid);
}
