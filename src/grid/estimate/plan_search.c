#include "grid/estimate/plan_search.h"

#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

#include <string.h>

struct plan *plan_begin(struct plan **plan, const struct job *job, int32_t site, int64_t from)
{
    if (!*plan)
        *plan = g_new0(struct plan, 1);

    struct plan *p = *plan;

    if (p->capacity < job->input_count) {
        p->fetches = g_renew(struct fetch, p->fetches, (gsize)job->input_count);
        memset(p->fetches + p->capacity, 0,
               (size_t)(job->input_count - p->capacity) * sizeof *p->fetches);
        p->capacity = job->input_count;
    }
    p->fetch_count = job->input_count;
    p->from = from;
    p->nodes.site = site;
    p->nodes.shares.count = 0;
    return p;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    for (int32_t i = 0; i < plan->capacity; i++)
        movement_clear(&plan->fetches[i].movement);
    LIST_FREE(plan->nodes.shares);
    g_free(plan->fetches);
    g_free(plan);
}

bool plan_search(struct grid *grid, const struct job *job, const struct tables *node_tables,
                 struct tables *data_tables, struct plan *plan, int32_t *resource)
{
    const int32_t site = plan->nodes.site;
    const int64_t last =
        job->deadline - at_speed(job->walltime, fitter_top_speed(grid->fitter, site));
    struct fit_query query = { .tables = node_tables,
                               .need = job->need,
                               .site = site,
                               .walltime = job->walltime,
                               .from = plan->from,
                               .until = NEVER,
                               .deadline = job->deadline };

    /* Nodes and data each push the start on, until they agree. */
    while (fitter_find(grid->fitter, &query, &plan->nodes)) {
        const struct obstacle obstacle = dms_plan(grid, data_tables, job, plan);

        if (obstacle.not_before <= plan->nodes.start)
            return true;
        if (obstacle.not_before > last) {
            *resource = obstacle.resource;
            return false;
        }
        query.from = obstacle.not_before;
    }
    *resource = site;
    return false;
}

static struct plan *begin_for(struct grid *grid, struct job *job, int32_t site)
{
    return plan_begin(&job->plan, job, site, later_by(grid->now, grid->options.control_latency));
}

bool plan_proposal(struct grid *grid, struct job *job, int32_t site)
{
    struct plan *plan = begin_for(grid, job, site);
    int32_t resource;

    if (!plan_search(grid, job, grid->firm, grid->idle, plan, &resource))
        return false;
    dms_plan(grid, grid->firm, job, plan);
    return true;
}

bool plan_earliest(struct grid *grid, struct job *job, int32_t site, struct refusal *refusal)
{
    struct plan *plan = begin_for(grid, job, site);
    int32_t resource;
    int32_t unused;

    if (plan_search(grid, job, grid->firm, grid->firm, plan, &resource))
        return true;
    if (!refusal || resource == NONE || refusal->resource != NONE ||
        !plan_search(grid, job, grid->idle, grid->idle, plan, &unused))
        return false;
    /* Even on an idle grid it would be too late after that. */
    *refusal = (struct refusal){ resource, grid->now + (job->deadline - plan->nodes.end) };
    return false;
}

void plan_submit(struct grid *grid, struct job *job)
{
    if (job->plan->from == grid->now) {
        grid->options.model->book(grid, job);
        return;
    }
    job_set_timer(grid, job, EVENT_BOOK, job->plan->from);
    job_enter(grid, job, JOB_QUEUED, "its booking is on its way");
}

void plan_failed(struct grid *grid, struct job *job, const char *reason)
{
    if (grid->options.drop)
        job_reject(grid, job, reason);
    else
        grid->options.model->retry(grid, job);
}

static const char *about_resource(struct grid *grid, const char *words, int32_t resource)
{
    g_autofree char *name = tables_describe(grid->firm, resource);

    return grid_phrase(grid, "%s %s", words, name);
}

void plan_wait(struct grid *grid, struct job *job, struct refusal refusal)
{
    g_clear_pointer(&job->plan, plan_free);
    if (refusal.resource == NONE) {
        job_reject(grid, job, "deadline out of reach, even if nothing else were booked");
        return;
    }
    line_join(grid, job, LINE_RESOURCE, refusal.resource, line_rank(grid, job));
    job_set_timer(grid, job, EVENT_GIVE_UP, refusal.give_up);
    job_enter(grid, job, JOB_QUEUED, about_resource(grid, "waiting for", refusal.resource));
}

void plan_give_up(struct grid *grid, struct job *job)
{
    if (job->line == LINE_STRANDED)
        job_reject(grid, job, grid_phrase(grid, "deadline out of reach: %s", job->reason));
    else
        job_reject(
            grid, job,
            about_resource(grid, "deadline out of reach after waiting for", job->line_index));
}
