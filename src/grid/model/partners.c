#include "grid/model/partners.h"

#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/estimate/placement_view.h"

enum standing { SITE_UNKNOWN, SITE_PARTNER, SITE_VISITED };

struct partner_search {
    struct grid *grid;
    const struct job *job;
    uint8_t *standing; /* by site */
    bool everywhere;   /* a site lists no partners, so every site is one */
};

static struct partner_search begin_search(struct grid *grid, const struct job *job)
{
    const struct partner_search search = { grid, job,
                                           g_new0(uint8_t, (gsize)grid->topology->site_count),
                                           false };

    for (int32_t i = 0; i < job->visited.count; i++)
        search.standing[job->visited.items[i]] = SITE_VISITED;
    return search;
}

static void add_partners_of(struct partner_search *search, int32_t index)
{
    const struct site *site = &search->grid->topology->sites[index];

    search->everywhere |= !site->partners_listed;
    for (int32_t i = 0; i < site->partners.count; i++)
        if (search->standing[site->partners.items[i]] == SITE_UNKNOWN)
            search->standing[site->partners.items[i]] = SITE_PARTNER;
}

static bool is_open(const struct partner_search *search, int32_t site)
{
    return search->everywhere ? search->standing[site] != SITE_VISITED
                              : search->standing[site] == SITE_PARTNER;
}

static int32_t choose_able(const struct partner_search *search)
{
    const struct job *job = search->job;
    const struct index_list able = information_able_sites(search->grid, job);
    g_autofree int32_t *sites = g_new(int32_t, (gsize)able.count);
    int32_t count = 0;

    for (int32_t i = 0; i < able.count; i++)
        if (is_open(search, able.items[i]))
            sites[count++] = able.items[i];
    if (count == 0)
        return NONE;
    return placement_choose(search->grid, job, AT(SITE_DISPATCHER, job->site),
                            index_list_of(sites, count));
}

/* Where every site is a partner already, a visit opens no way to any other. */
static int32_t first_to_pass_it_on(const struct partner_search *search)
{
    for (int32_t site = 0; site < search->grid->topology->site_count && !search->everywhere; site++)
        if (is_open(search, site))
            return site;
    return NONE;
}

int32_t partners_choose_near(struct grid *grid, const struct job *job)
{
    struct partner_search search = begin_search(grid, job);

    add_partners_of(&search, job->site);

    const int32_t site = choose_able(&search);

    g_free(search.standing);
    return site;
}

/* A visit that is bound to fail shows only in the trace, provided that it takes no time, opens no
 * way to further partners, and does not sway the choice among the others. */
static bool failed_visits_leave_no_mark(const struct grid *grid)
{
    if (grid->options.trace || grid->options.control_latency > 0 ||
        !placement_takes_best_offer(grid))
        return false;
    for (int32_t i = 0; i < grid->topology->site_count; i++)
        if (grid->topology->sites[i].partners_listed)
            return false;
    return true;
}

/* Under retry a site may book transfers that begin later, so a full link rules nothing out. */
static bool has_hope(const struct grid *grid, struct offers *offers, int32_t site)
{
    return grid->options.drop ? offers_have_hope(offers, site, true)
                              : offers_have_later_hope(offers, site);
}

/* Without this, a job that no site can book would be planned in full at every one of them. */
static void pass_over_hopeless(struct grid *grid, struct job *job)
{
    struct offers *offers = offers_for(grid, job);
    const struct index_list able = information_able_sites(grid, job);

    for (int32_t i = 0; i < able.count; i++)
        if (!has_hope(grid, offers, able.items[i]))
            index_list_add(&job->visited, able.items[i]);
}

int32_t partners_choose_any(struct grid *grid, struct job *job)
{
    if (job->visited.count == 1 && job_has_deadline(job) && failed_visits_leave_no_mark(grid))
        pass_over_hopeless(grid, job);

    struct partner_search search = begin_search(grid, job);

    add_partners_of(&search, job->site);

    int32_t site = choose_able(&search);

    if (site == NONE && !search.everywhere) {
        for (int32_t i = 0; i < job->visited.count; i++)
            add_partners_of(&search, job->visited.items[i]);
        site = choose_able(&search);
    }
    if (site == NONE)
        site = first_to_pass_it_on(&search);
    g_free(search.standing);
    return site;
}
