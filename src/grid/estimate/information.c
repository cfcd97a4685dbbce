#include "grid/estimate/information.h"

#include "grid/booking/catalogue.h"
#include "grid/state/model.h"

struct gis {
    LIST_OF(int32_t) able;
    int64_t *bytes; /* by resource; all zero between estimates */
    LIST_OF(int32_t) loaded;
    struct allocation found;
};

struct gis *gis_create(const struct grid *grid)
{
    struct gis *gis = g_new0(struct gis, 1);

    gis->bytes = g_new0(int64_t, (gsize)grid->idle->first_node);
    return gis;
}

void gis_destroy(struct gis *gis)
{
    LIST_FREE(gis->able);
    LIST_FREE(gis->loaded);
    LIST_FREE(gis->found.shares);
    g_free(gis->bytes);
    g_free(gis);
}

static bool holds(struct grid *grid, const struct need *need, int32_t site, bool even_closed)
{
    const struct fit_query query = { .tables = grid->idle,
                                     .need = need,
                                     .site = site,
                                     .from = grid->now,
                                     .until = grid->now,
                                     .deadline = NEVER,
                                     .by_count = need->fluid,
                                     .even_closed = even_closed };

    return fitter_find(grid->fitter, &query, &grid->gis->found);
}

struct index_list gis_sites_for(struct grid *grid, struct need *need)
{
    if (need->sites_era == grid->era)
        return need->sites;
    index_list_clear(&need->sites);
    for (int32_t site = 0; site < grid->topology->site_count; site++)
        if (holds(grid, need, site, false))
            index_list_add(&need->sites, site);
    need->sites_era = grid->era;
    return need->sites;
}

bool gis_could_ever_hold(struct grid *grid, struct need *need)
{
    bool could = gis_sites_for(grid, need).count > 0;

    for (int32_t site = 0; site < grid->topology->site_count && grid->impaired && !could; site++)
        could = holds(grid, need, site, true);
    return could;
}

static bool is_within_reach(const struct grid *grid, const struct file *file, int32_t site)
{
    for (int32_t i = 0; i < file->replicas.count; i++)
        if (replica_is_readable(file->replicas.items[i]) &&
            network_joins(grid->network, file->replicas.items[i]->site, site))
            return true;
    return !file_exists(file);
}

/* The first of the job's files that no route joins to the site, or NULL. */
static const struct file *cut_off_file(const struct grid *grid, const struct job *job, int32_t site)
{
    for (int32_t i = 0; i < job->input_count; i++)
        if (!is_within_reach(grid, job->inputs[i].file, site))
            return job->inputs[i].file;
    /* During a fault an output waits for its route, and the run need not. */
    for (int32_t i = 0; i < job->output_count && grid->impaired == 0; i++)
        if (job->outputs[i].site != NONE &&
            !network_joins(grid->network, site, job->outputs[i].site))
            return job->outputs[i].file;
    return NULL;
}

struct index_list gis_able_sites(struct grid *grid, const struct job *job)
{
    const struct index_list sites = gis_sites_for(grid, job->need);
    struct gis *gis = grid->gis;

    if (job->asked_by != NONE)
        return index_list_of(&job->asked_by, 1);
    if ((network_is_connected(grid->network) && grid->impaired == 0) ||
        job->input_count + job->output_count == 0)
        return sites;
    gis->able.count = 0;
    for (int32_t i = 0; i < sites.count; i++)
        if (!cut_off_file(grid, job, sites.items[i]))
            LIST_APPEND(gis->able, sites.items[i]);
    return index_list_of(gis->able.items, gis->able.count);
}

const char *gis_why_not(struct grid *grid, const struct job *job, int32_t site)
{
    const struct index_list sites = gis_sites_for(grid, job->need);

    if (site == NONE ? sites.count == 0 : !index_list_has(&sites, site)) {
        if (site != NONE && holds(grid, job->need, site, true))
            return "the nodes that it needs are down or offline";

        g_autofree char *cause = need_explain(job->need, grid->topology, site);

        return grid_phrase(grid, "%s%s", site == NONE ? "no site can run it: " : "", cause);
    }

    const struct file *file = cut_off_file(grid, job, site == NONE ? sites.items[0] : site);

    return grid_phrase(grid, "%sthere is no route for %s",
                       site == NONE ? "no site can run it: " : "", file ? file->name : "its files");
}

/* One replica's way to the site on the idle grid. */
struct way {
    const struct replica *replica;
    int64_t rate, latency;
    int32_t hops, narrowest;
};

static struct way follow(const struct topology *topology, const int32_t *tree,
                         const struct replica *replica)
{
    struct way way = { replica, topology->storage[replica->storage].rate, 0, 0, NONE };

    for (int32_t hop = tree[topology->sites[replica->site].vertex]; hop != NONE;
         hop = tree[topology_hop_end(topology, hop)]) {
        const struct link *link = &topology->links[hop / 2];

        if (link->rate < way.rate) {
            way.rate = link->rate;
            way.narrowest = hop / 2;
        }
        way.latency = MIN(way.latency + link->latency, TIME_MAX);
        way.hops++;
    }
    return way;
}

/* The replica is NULL when none can be reached. */
static struct way quickest_way(const struct grid *grid, const int32_t *tree,
                               const struct file *file)
{
    const struct topology *topology = grid->topology;
    const bool by_width = grid->options.routing->width != NULL;
    struct way best = { 0 };

    for (int32_t i = 0; i < file->replicas.count; i++) {
        const struct replica *replica = file->replicas.items[i];

        if (!replica_is_readable(replica) ||
            tree[topology->sites[replica->site].vertex] == NO_ROUTE)
            continue;

        const struct way way = follow(topology, tree, replica);

        if (!best.replica ||
            (by_width && way.rate != best.rate ? way.rate > best.rate : way.hops < best.hops))
            best = way;
    }
    return best;
}

static void load(struct grid *grid, int32_t resource, int64_t bytes)
{
    struct gis *gis = grid->gis;

    if (bytes == 0 || grid->idle->profiles[resource].capacity == UNLIMITED)
        return;
    if (gis->bytes[resource] == 0)
        LIST_APPEND(gis->loaded, resource);
    gis->bytes[resource] = later_by(gis->bytes[resource], bytes);
}

/* How long the most loaded resource takes. It clears the loads. */
static int64_t unload(struct grid *grid)
{
    struct gis *gis = grid->gis;
    int64_t longest = 0;

    while (gis->loaded.count > 0) {
        const int32_t resource = gis->loaded.items[--gis->loaded.count];
        const int64_t time =
            scale_up(gis->bytes[resource], SECOND, grid->idle->profiles[resource].capacity);

        longest = MAX(longest, time);
        gis->bytes[resource] = 0;
    }
    return longest;
}

static int64_t estimate_reads(struct grid *grid, const struct job *job, int32_t site)
{
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct replica *here = file_replica_at(job->inputs[i].file, site);

        if (here && !here->arriving)
            load(grid, tables_storage(grid->idle, here->storage), here->size);
    }
    return unload(grid);
}

struct data_estimate gis_estimate_data(struct grid *grid, const struct job *job, int32_t site)
{
    const struct topology *topology = grid->topology;
    const bool central = grid->options.model->central;
    struct data_estimate estimate = { .exact = true, .slowest_source = NONE, .slowest_link = NONE };
    int64_t slowest = -1;
    int64_t latency = NEVER;

    for (int32_t i = 0; i < job->input_count; i++) {
        const int32_t *tree = network_idle_tree(grid->network, site);
        const struct file *file = job->inputs[i].file;
        const struct replica *here = file_replica_at(file, site);
        const bool local = here && !here->arriving;
        const struct way way =
            local && !central ? (struct way){ 0 } : quickest_way(grid, tree, file);

        estimate.exact &= file->replicas.count == 1 && network_is_forest(grid->network);
        if (!way.replica)
            continue;
        estimate.remote_bytes = later_by(estimate.remote_bytes, local ? 0 : file->size);
        load(grid, tables_storage(grid->idle, way.replica->storage), file->size);
        for (int32_t hop = tree[topology->sites[way.replica->site].vertex]; hop != NONE;
             hop = tree[topology_hop_end(topology, hop)])
            load(grid, tables_hop(grid->idle, hop), file->size);
        latency = MIN(latency, way.latency);

        const int64_t alone = later_by(
            way.latency, way.rate == UNLIMITED ? 0 : scale_up(file->size, SECOND, way.rate));

        if (alone > slowest) {
            slowest = alone;
            estimate.slowest_file = file;
            estimate.slowest_source = way.replica->storage;
            estimate.slowest_link = way.narrowest;
        }
    }
    if (estimate.slowest_file) {
        const int64_t together = later_by(unload(grid), latency);

        estimate.transfer_time = MAX(slowest, together);
    }
    if (!central && job_has_deadline(job))
        estimate.read_time = estimate_reads(grid, job, site);
    return estimate;
}

int64_t gis_queue_delay(const struct grid *grid, const struct job *job, int32_t site)
{
    const struct site_agent *agent = &grid->agents[site];
    const int32_t cores = grid->topology->sites[site].cores;

    if (agent->queued_cores == 0 ||
        agent->queued_cores + job->need->cores <= cores - agent->busy_cores)
        return 0;
    return at_speed((int64_t)MIN(agent->queued_work / cores, TIME_MAX),
                    fitter_top_speed(grid->fitter, site));
}
