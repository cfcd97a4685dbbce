#include "grid/estimate/output_times.h"

#include "grid/booking/catalogue.h"
#include "grid/data/outputs.h"
#include "grid/data/rates.h"
#include "grid/data/transfers.h"
#include "grid/estimate/information.h"
#include "grid/state/sites.h"

/* Scratch space. */
struct output_times {
    struct trial_booking trial;
    struct movement movement;
};

struct output_times *output_times_create(void)
{
    return g_new0(struct output_times, 1);
}

void output_times_destroy(struct output_times *times)
{
    LIST_FREE(times->trial.claims);
    movement_clear(&times->movement);
    g_free(times);
}

/* What the site's other jobs would send by that time, each at an even pace over its walltime. */
static int64_t sent_by_others(const struct grid *grid, int32_t site, int64_t time)
{
    const struct site_agent *agent = &grid->agents[site];
    const int64_t rate = (int64_t)MIN(agent->sent_rate, BYTES_MAX);

    return (int64_t)MIN(MIN(agent->sent_bytes, BYTES_MAX),
                        (work_t)rate * (time - grid->now) / SECOND);
}

/* When they would arrive if they left now, behind what is under way and so many other bytes. */
static int64_t arrival_behind(struct output_times *times, struct grid *grid, const struct job *job,
                              int32_t site, int64_t others)
{
    const struct movement_request request = {
        .tables = grid->firm, .from_site = site, .from = grid->now, .due = NEVER
    };
    struct movement *movement = &times->movement;
    int64_t last = grid->now;

    trial_begin(&times->trial, grid, grid->firm);
    for (int32_t i = 0; i < job->output_count; i++) {
        movement->to_site = output_target(grid, &job->outputs[i], site);
        movement->size = job->outputs[i].size;
        movement->target = space_find(grid, movement->to_site, movement->size);
        movement->node = NONE;
        if (movement->to_site != site) {
            movement->size = MIN(movement->size + others, BYTES_MAX);
            others = 0;
        }

        const int64_t arrival =
            transfer_estimate(grid, CLASS_BEST_EFFORT, &request, movement, &times->trial);

        /* A route that is down may be back by then. */
        if (arrival != NEVER)
            last = MAX(last, arrival);
    }
    trial_end(&times->trial);
    return last;
}

static int64_t time_at_port(const struct grid *grid, const struct job *job,
                            const struct allocation *nodes)
{
    const int32_t node = nodes->shares.count > 0
                             ? nodes->shares.items[0].node
                             : grid->topology->sites[nodes->site].nodes.items[0];
    int64_t bytes = 0;

    for (int32_t i = 0; i < job->output_count; i++)
        bytes = later_by(bytes, job->outputs[i].size);
    return sending_time(bytes, grid->topology->nodes[node].rate);
}

int64_t output_times_stored(struct output_times *times, struct grid *grid, const struct job *job,
                            const struct allocation *nodes, int64_t finish)
{
    if (job->output_count == 0 || finish == NEVER)
        return finish;

    const int64_t on_the_way = information_estimate_outputs(grid, job, nodes->site);
    const int64_t at_port = time_at_port(grid, job, nodes);
    const int64_t idle = later_by(finish, MAX(on_the_way, at_port));
    const int64_t loaded =
        arrival_behind(times, grid, job, nodes->site, sent_by_others(grid, nodes->site, finish));

    return MAX(idle, loaded);
}
