/* Model IV. There is no grid scheduler. A job arrives at its origin, which acts as a site does in
 * Model I, and forwards to a partner what it cannot book. A job never waits for another try, and
 * never visits a site twice. */
#include "grid/estimate/information.h"
#include "grid/estimate/placement_view.h"
#include "grid/estimate/plan_search.h"
#include "grid/schedule/site_scheduler.h"
#include "grid/state/model.h"

enum mark { ABLE = 1, VISITED = 2, PARTNER = 4 };

static void mark_sites(uint8_t *marks, struct index_list sites, uint8_t mark)
{
    for (int32_t i = 0; i < sites.count; i++)
        marks[sites.items[i]] |= mark;
}

/* Returns true if every site is a partner, so that there is no more to mark. */
static bool mark_partners(const struct topology *topology, uint8_t *marks, int32_t site)
{
    if (topology->sites[site].partners_listed) {
        mark_sites(marks, topology->sites[site].partners, PARTNER);
        return false;
    }
    for (int32_t i = 0; i < topology->site_count; i++)
        marks[i] |= PARTNER;
    return true;
}

/* The placement policy's choice among the unvisited partners that could run it, or NONE. */
static int32_t choose_able(struct grid *grid, const struct job *job, const uint8_t *marks)
{
    struct index_list sites = { .items = g_new(int32_t, (gsize)grid->topology->site_count) };

    for (int32_t i = 0; i < grid->topology->site_count; i++)
        if (marks[i] == (PARTNER | ABLE))
            sites.items[sites.count++] = i;

    const int32_t site =
        sites.count ? placement_choose(grid, job, AT(SJDM, job->site), sites) : NONE;

    g_free(sites.items);
    return site;
}

/* A partner of this site; with widely, failing that, one of any visited site, and last one that
 * cannot run the job but has partners of its own. */
static int32_t next_partner(struct grid *grid, const struct job *job, bool widely)
{
    const struct topology *topology = grid->topology;
    g_autofree uint8_t *marks = g_new0(uint8_t, (gsize)topology->site_count);

    mark_sites(marks, gis_able_sites(grid, job), ABLE);
    mark_sites(marks, job->visited, VISITED);

    bool all = mark_partners(topology, marks, job->site);
    int32_t site = choose_able(grid, job, marks);

    if (site != NONE || !widely || all)
        return site;
    for (int32_t i = 0; i < job->visited.count && !all; i++)
        all = mark_partners(topology, marks, job->visited.items[i]);
    site = choose_able(grid, job, marks);
    for (int32_t i = 0; i < topology->site_count && site == NONE && !all; i++)
        if (marks[i] == PARTNER)
            site = i;
    return site;
}

static void arrive_at(struct grid *grid, struct job *job, int32_t site)
{
    if (job->site != NONE) {
        tell(grid, job->id, AT(SSS, job->site), AT(SJDM, job->site), "FORWARD");
        tell(grid, job->id, AT(SJDM, job->site), AT(SJSS, site), "SUBMIT");
    }
    job->site = site;
    index_list_add(&job->visited, site);
    tell(grid, job->id, AT(SJSS, site), AT(SSS, site), "SCHEDULE");
}

/* A visit that is bound to fail leaves no mark but in the trace, provided that it takes no time,
 * opens no way to further partners, and does not sway the choice among the others. */
static void pass_over_hopeless(struct grid *grid, struct job *job)
{
    const struct grid_options *options = &grid->options;
    struct placement_view *view = placement_view_of(grid, job);

    if (options->trace || options->control_latency > 0 || job->visited.count > 1 ||
        options->placement->choose != placement_best_offer || !job_has_deadline(job))
        return;
    for (int32_t i = 0; i < grid->topology->site_count; i++)
        if (grid->topology->sites[i].partners_listed)
            return;

    const struct index_list able = gis_able_sites(grid, job);

    for (int32_t i = 0; i < able.count; i++)
        if (!placement_has_hope(view, able.items[i], true))
            index_list_add(&job->visited, able.items[i]);
}

static bool forward(struct grid *grid, struct job *job)
{
    pass_over_hopeless(grid, job);

    const int32_t partner = next_partner(grid, job, true);

    if (partner == NONE) {
        job_reject(grid, job,
                   job_has_deadline(job)
                       ? "neither its origin nor any partner could book it by its deadline"
                       : "neither its origin nor any partner can run it");
        return false;
    }
    arrive_at(grid, job, partner);
    return true;
}

static bool can_run_here(struct grid *grid, const struct job *job)
{
    const struct index_list able = gis_able_sites(grid, job);

    return index_list_has(&able, job->site);
}

static void queue_without_deadline(struct grid *grid, struct job *job)
{
    if (can_run_here(grid, job)) {
        const int32_t partner = next_partner(grid, job, false);
        struct placement_view *view = placement_view_of(grid, job);

        if (partner != NONE &&
            placement_offer(view, partner).finish < placement_offer(view, job->site).finish)
            arrive_at(grid, job, partner);
    }
    while (!can_run_here(grid, job))
        if (!forward(grid, job))
            return;
    index_list_clear(&job->visited);
    sss_queue(grid, job);
}

static bool propose_here(struct grid *grid, struct job *job)
{
    return can_run_here(grid, job) && plan_proposal(grid, job, job->site);
}

/* Goes on from site to site until the job is booked, rejected, or waiting for a booking's answer.
 * It is a loop, for a job may visit thousands. */
static void seek(struct grid *grid, struct job *job, bool planned)
{
    for (;;) {
        if (planned && job->plan->from > grid->now) {
            plan_submit(grid, job);
            return;
        }
        if (planned && sss_book(grid, job))
            return;
        if (planned && !grid->options.drop && plan_earliest(grid, job, job->site, NULL))
            continue;
        if (!forward(grid, job))
            return;
        planned = propose_here(grid, job);
    }
}

static void schedule(struct grid *grid, struct job *job)
{
    /* A job may have its site already: the one that asked for it, or that of its first part. */
    const int32_t bound = job->need->split ? job->need->split[0].site : job->asked_by;

    arrive_at(grid, job, job->origin);
    if (bound != NONE && bound != job->origin)
        arrive_at(grid, job, bound);
    if (job_has_deadline(job))
        seek(grid, job, propose_here(grid, job));
    else
        queue_without_deadline(grid, job);
}

static void book(struct grid *grid, struct job *job)
{
    seek(grid, job, true);
}

const struct model model_distributed = {
    .choice = { "4", "distributed: each site books for itself, or forwards to a partner" },
    .numeral = "IV",
    .distributed = true,
    .schedule = schedule,
    .book = book,
};
