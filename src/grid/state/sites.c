#include "grid/state/sites.h"

#include "grid/state/model.h"

struct site_agent *site_agents_create(struct grid *grid)
{
    const struct topology *topology = grid->topology;
    struct site_agent *agents = g_new0(struct site_agent, (gsize)topology->site_count);

    for (int32_t i = 0; i < topology->site_count; i++) {
        agents[i].queue = &grid->queues[model_has_one_queue(grid->options.model) ? 0 : i];
        agents[i].queue->idle_cores += topology->sites[i].cores;
        agents[i].used_since = grid->now;
    }
    return agents;
}

static void add_outputs(struct grid *grid, struct job *job, int32_t sign)
{
    struct site_agent *agent = &grid->agents[job->owing.site];
    const bool has_storage = grid->topology->sites[job->owing.site].storage.count > 0;
    int64_t sent = 0;

    for (int32_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];

        if (output->site == job->owing.site || (output->site == NONE && has_storage))
            agent->kept_bytes += (work_t)sign * output->size;
        else
            sent = later_by(sent, output->size);
    }
    if (sign > 0)
        job->owing.rate = scale_up(sent, SECOND, MAX(job->walltime, SECOND));
    agent->sent_bytes += (work_t)sign * sent;
    agent->sent_rate += (work_t)sign * job->owing.rate;
}

/* A job may be counted as booked or running before it ceases to count as waiting. */
static void count_outputs(struct grid *grid, struct job *job, int32_t site, int32_t sign)
{
    if (job->output_count == 0)
        return;
    if (job->owing.counts == 0)
        job->owing.site = site;
    job->owing.counts += sign;
    if (job->owing.counts == (sign > 0))
        add_outputs(grid, job, sign);
}

void site_recount_outputs(struct grid *grid, struct job *job)
{
    if (job->owing.counts == 0)
        return;
    add_outputs(grid, job, -1);
    add_outputs(grid, job, 1);
}

static void add_work(struct grid *grid, struct job *job, int32_t sign)
{
    struct site_agent *agent = &grid->agents[job->site];

    agent->queued_cores += sign * job->need->cores;
    agent->queued_work += (work_t)sign * job->need->cores * job->walltime;
    count_outputs(grid, job, job->site, sign);
}

void site_count_queued(struct grid *grid, struct job *job)
{
    job->counted = job->site != NONE;
    if (job->counted)
        add_work(grid, job, 1);
}

void site_uncount_queued(struct grid *grid, struct job *job)
{
    if (job->counted)
        add_work(grid, job, -1);
    job->counted = false;
}

void sites_count_ahead(struct grid *grid, struct job *job, int32_t sign)
{
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        struct site_agent *agent = &grid->agents[part.site];

        agent->bound_ahead += job->nodes.shares.count > 0 ? sign : 0;
        agent->booked_cores += job->booking == NODES_FIRM ? sign * part.cores : 0;
        if (job->booking == NODES_FIRM)
            agent->booked_work += (work_t)sign * part.cores * job->walltime;
    }
    if (job->booking == NODES_FIRM)
        count_outputs(grid, job, job->nodes.site, sign);
}

void sites_count_busy(struct grid *grid, struct job *job, int32_t sign)
{
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        grid->agents[part.site].busy_cores += sign * (int32_t)part.cores;
        grid->agents[part.site].queue->idle_cores -= sign * (int32_t)part.cores;
    }
    count_outputs(grid, job, job->nodes.site, sign);
}

void sites_count_use(struct grid *grid, const struct job *job)
{
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        struct site_agent *agent = &grid->agents[part.site];

        agent->used = later_by(agent->used,
                               scale_down(agent->busy_cores, grid->now - agent->used_since, 1000));
        agent->used_since = grid->now;
        grid_touch(grid, ROW_SITE, part.site);
    }
}
