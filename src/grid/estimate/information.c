#include "grid/estimate/information.h"

#include "grid/booking/catalogue.h"
#include "grid/data/idle_way.h"
#include "grid/data/outputs.h"
#include "grid/data/routing.h"
#include "grid/estimate/output_space.h"
#include "grid/state/conditions.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"
#include "grid/state/policy_views.h"
#include "grid/state/sites.h"

/* The sites that could hold one need, as worked out in one era of the conditions. */
struct holders {
    int64_t era;
    struct index_list sites;
};

struct information {
    LIST_OF(struct holders) holders; /* by the need's index */
    LIST_OF(int32_t) able, roomy;
    int64_t *bytes; /* by resource; all zero between estimates */
    LIST_OF(int32_t) loaded;
    struct allocation found;
};

struct information *information_create(const struct grid *grid)
{
    struct information *information = g_new0(struct information, 1);

    information->bytes = g_new0(int64_t, (gsize)grid->idle->first_node);
    return information;
}

void information_destroy(struct information *information)
{
    for (int32_t i = 0; i < information->holders.count; i++)
        index_list_clear(&information->holders.items[i].sites);
    LIST_FREE(information->holders);
    LIST_FREE(information->able);
    LIST_FREE(information->roomy);
    LIST_FREE(information->loaded);
    LIST_FREE(information->found.shares);
    g_free(information->bytes);
    g_free(information);
}

static bool could_hold(struct grid *grid, const struct need *need, int32_t site, bool even_closed)
{
    const struct fit_query query = { .tables = grid->idle,
                                     .need = need,
                                     .site = site,
                                     .from = grid->now,
                                     .until = grid->now,
                                     .deadline = NEVER,
                                     .by_count = need->fluid,
                                     .even_closed = even_closed };

    return fitter_find(grid->fitter, &query, &grid->information->found);
}

static void find_holders(struct grid *grid, const struct need *need)
{
    struct information *information = grid->information;

    while (information->holders.count <= need->index)
        LIST_APPEND(information->holders, (struct holders){ 0 });

    struct holders *holders = &information->holders.items[need->index];

    index_list_clear(&holders->sites);
    for (int32_t site = 0; site < grid->topology->site_count; site++)
        if (could_hold(grid, need, site, false))
            index_list_add(&holders->sites, site);
    holders->era = grid->conditions->era;
}

struct index_list information_sites_for(struct grid *grid, const struct need *need)
{
    const struct information *information = grid->information;

    if (need->index >= information->holders.count ||
        information->holders.items[need->index].era != grid->conditions->era)
        find_holders(grid, need);
    return information->holders.items[need->index].sites;
}

bool information_could_ever_hold(struct grid *grid, const struct need *need)
{
    bool could = information_sites_for(grid, need).count > 0;

    for (int32_t site = 0; site < grid->topology->site_count && !conditions_all_up(grid) && !could;
         site++)
        could = could_hold(grid, need, site, true);
    return could;
}

void information_size_scratch(struct grid *grid, struct job *job)
{
    /* A checkpoint's image, the last input, is read into memory. */
    const int32_t inputs = job->input_count - (job->checkpoints && job->checkpoints->resumed > 0);
    int64_t bytes = 0;

    if (inputs + job->output_count == 0)
        return;
    for (int32_t i = 0; i < inputs; i++)
        bytes = later_by(bytes, MAX(job->inputs[i].file->size, 0));
    for (int32_t i = 0; i < job->output_count; i++)
        bytes = later_by(bytes, job->outputs[i].size);
    job->need = needs_with_scratch(grid->needs, job->need, bytes);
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
    for (int32_t i = 0; i < job->output_count && conditions_all_up(grid); i++)
        if (job->outputs[i].site != NONE &&
            !network_joins(grid->network, site, job->outputs[i].site))
            return job->outputs[i].file;
    return NULL;
}

struct index_list information_within_reach(struct grid *grid, const struct job *job,
                                           struct index_list sites)
{
    struct information *information = grid->information;

    if (job->input_count + job->output_count == 0 ||
        (conditions_all_up(grid) && network_is_connected(grid->network)))
        return sites;
    information->able.count = 0;
    for (int32_t i = 0; i < sites.count; i++)
        if (!cut_off_file(grid, job, sites.items[i]))
            LIST_APPEND(information->able, sites.items[i]);
    return index_list_of(information->able.items, information->able.count);
}

static struct index_list with_space(struct grid *grid, const struct job *job,
                                    struct index_list sites, bool after_others)
{
    struct information *information = grid->information;

    information->roomy.count = 0;
    for (int32_t i = 0; i < sites.count; i++)
        if (!output_without_space(grid, job, sites.items[i], after_others))
            LIST_APPEND(information->roomy, sites.items[i]);
    return index_list_of(information->roomy.items, information->roomy.count);
}

struct index_list information_able_sites(struct grid *grid, const struct job *job)
{
    if (job->asked_by != NONE)
        return index_list_of(&job->asked_by, 1);

    const struct index_list sites =
        information_within_reach(grid, job, information_sites_for(grid, job->need));

    if (sites.count < 2 || !outputs_follow_job(job))
        return sites;

    struct index_list roomy = with_space(grid, job, sites, true);

    if (roomy.count == 0)
        roomy = with_space(grid, job, sites, false);
    return roomy.count > 0 ? roomy : sites;
}

struct reason information_why_not(struct grid *grid, const struct job *job, int32_t site)
{
    const struct index_list sites = information_sites_for(grid, job->need);

    if (site == NONE ? sites.count == 0 : !index_list_has(&sites, site)) {
        if (site != NONE && could_hold(grid, job->need, site, true))
            return (struct reason){ .code = REASON_SITE_NODES_DOWN };

        g_autofree char *lack = need_explain(job->need, grid->topology, site);

        return (struct reason){ .code = site == NONE ? REASON_GRID_UNFIT : REASON_SITE_UNFIT,
                                .name = grid_keep(grid, lack) };
    }

    const struct file *file = cut_off_file(grid, job, site == NONE ? sites.items[0] : site);
    const struct file *unstored =
        file || site == NONE ? NULL : output_without_space(grid, job, site, true);

    if (unstored)
        return (struct reason){ .code = REASON_SITE_WITHOUT_SPACE, .name = unstored->name };
    return (struct reason){ .code = site == NONE ? REASON_GRID_CUT_OFF : REASON_SITE_CUT_OFF,
                            .name = file ? file->name : NULL };
}

static void load(struct grid *grid, int32_t resource, int64_t bytes)
{
    struct information *information = grid->information;

    if (bytes == 0 || grid->idle->profiles[resource].capacity == UNLIMITED)
        return;
    if (information->bytes[resource] == 0)
        LIST_APPEND(information->loaded, resource);
    information->bytes[resource] = later_by(information->bytes[resource], bytes);
}

/* How long the most loaded resource takes. It clears the loads. */
static int64_t unload(struct grid *grid)
{
    struct information *information = grid->information;
    int64_t longest = 0;

    while (information->loaded.count > 0) {
        const int32_t resource = information->loaded.items[--information->loaded.count];
        const int64_t time =
            scale_up(information->bytes[resource], SECOND, grid->idle->profiles[resource].capacity);

        longest = MAX(longest, time);
        information->bytes[resource] = 0;
    }
    return longest;
}

bool information_has_one_way(const struct grid *grid, const struct job *job)
{
    for (int32_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].file->replicas.count != 1)
            return false;
    return network_is_forest(grid->network);
}

struct data_estimate information_estimate_data(struct grid *grid, const struct job *job,
                                               int32_t site)
{
    const struct topology *topology = grid->topology;
    const bool in_place = grid->options.model->dissemination->destination == INPUTS_TO_SITE;
    struct data_estimate estimate = { .slowest_source = NONE, .slowest_hop = NONE };
    int64_t slowest = -1;
    int64_t latency = NEVER;

    for (int32_t i = 0; i < job->input_count; i++) {
        const int32_t *tree = network_idle_tree(grid->network, site);
        const struct file *file = job->inputs[i].file;
        const struct replica *here = file_replica_at(file, site);
        const bool local = here && !here->arriving;
        const struct idle_way way =
            local && in_place ? (struct idle_way){ 0 } : idle_way_quickest(grid, tree, file);

        if (!way.replica)
            continue;
        estimate.remote_bytes = later_by(estimate.remote_bytes, local ? 0 : file->size);
        load(grid, tables_storage(grid->idle, way.replica->storage), file->size);
        for (int32_t hop = tree[topology->sites[way.replica->site].vertex]; hop != NONE;
             hop = tree[topology_hop_end(topology, hop)])
            load(grid, tables_hop(grid->idle, hop), file->size);
        latency = MIN(latency, way.latency);

        const int64_t alone = idle_way_time(&way, file->size);

        if (alone > slowest) {
            slowest = alone;
            estimate.slowest_file = file;
            estimate.slowest_source = way.replica->storage;
            estimate.slowest_hop = way.narrowest;
        }
    }
    if (estimate.slowest_file) {
        const int64_t together = later_by(unload(grid), latency);

        estimate.transfer_time = MAX(slowest, together);
    }
    return estimate;
}

int64_t information_estimate_outputs(struct grid *grid, const struct job *job, int32_t site)
{
    const struct topology *topology = grid->topology;
    int64_t longest_latency = 0;

    for (int32_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];
        const int32_t target = output_target(grid, output, site);
        const int32_t storage = space_find(grid, target, output->size);
        const int32_t *tree = network_idle_tree(grid->network, target);
        int64_t latency = 0;

        if (storage != NONE)
            load(grid, tables_storage(grid->idle, storage), output->size);
        for (int32_t hop = tree[topology->sites[site].vertex]; hop >= 0;
             hop = tree[topology_hop_end(topology, hop)]) {
            load(grid, tables_hop(grid->idle, hop), output->size);
            latency = MIN(latency + topology->links[hop / 2].latency, TIME_MAX);
        }
        longest_latency = MAX(longest_latency, latency);
    }
    return later_by(unload(grid), longest_latency);
}

int64_t information_queue_delay(const struct grid *grid, const struct job *job, int32_t site)
{
    const struct site_agent *agent = &grid->agents[site];
    const int32_t cores = grid->topology->sites[site].cores;

    if (agent->queued_cores == 0 ||
        agent->queued_cores + job->need->cores <= cores - agent->busy_cores)
        return 0;
    return at_speed((int64_t)MIN(agent->queued_work / cores, TIME_MAX),
                    fitter_top_speed(grid->fitter, site));
}
