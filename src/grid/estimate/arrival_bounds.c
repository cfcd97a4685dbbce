#include "grid/estimate/arrival_bounds.h"

#include "grid/booking/catalogue.h"
#include "grid/data/transfers.h"

/* What joins a site to the rest. */
struct gateway {
    int64_t era;               /* of the grid, when the rest was worked out */
    int32_t hop;               /* into the site, if it has just one link; otherwise NONE */
    int64_t rate;              /* of all its links together */
    int64_t nearest, farthest; /* bounds on the latency from another site's storage */

    int64_t round; /* if it is the outlook's, the site has or awaits one of the job's inputs */
};

/* Most sites are alike, so the last answer is kept. */
struct last_answer {
    int64_t rate, time;
};

struct outlook {
    struct grid *grid;
    struct gateway *gateways;
    const struct job *job;
    int64_t round, from;
    bool paced;
    parcel_list all, some; /* the inputs; those that the site at hand lacks */
    LIST_OF(int64_t) sent; /* by input, when its sources could have sent it; empty until asked */
    int64_t all_bytes, all_sent;
    struct last_answer idle, span;
};

struct outlook *outlook_create(struct grid *grid)
{
    struct outlook *outlook = g_new0(struct outlook, 1);

    outlook->grid = grid;
    outlook->gateways = g_new0(struct gateway, (gsize)grid->topology->site_count);
    return outlook;
}

void outlook_destroy(struct outlook *outlook)
{
    LIST_FREE(outlook->all);
    LIST_FREE(outlook->some);
    LIST_FREE(outlook->sent);
    g_free(outlook->gateways);
    g_free(outlook);
}

static void measure_latencies(struct grid *grid, int32_t site, struct gateway *gateway)
{
    const struct topology *topology = grid->topology;
    const int32_t *tree = network_idle_tree(grid->network, site);

    gateway->nearest = TIME_MAX;
    gateway->farthest = 0;
    for (int32_t i = 0; i < topology->storage_count; i++) {
        int32_t hop = tree[topology->sites[topology->storage[i].site].vertex];
        int64_t latency = 0;

        if (hop < 0)
            continue;
        for (; hop != NONE; hop = tree[topology_hop_end(topology, hop)])
            latency = MIN(latency + topology->links[hop / 2].latency, TIME_MAX);
        gateway->nearest = MIN(gateway->nearest, latency);
        gateway->farthest = MAX(gateway->farthest, latency);
    }
    gateway->nearest = MIN(gateway->nearest, gateway->farthest);
}

static void survey(struct grid *grid, int32_t site, struct gateway *gateway)
{
    const struct topology *topology = grid->topology;
    const int32_t vertex = topology->sites[site].vertex;
    const struct index_list *links = &topology->vertices[vertex].links;

    *gateway = (struct gateway){ grid->era, NONE, links->count == 0, 0, TIME_MAX, gateway->round };
    for (int32_t i = 0; i < links->count; i++)
        gateway->rate = later_by(gateway->rate, topology->links[links->items[i]].rate);
    if (links->count == 1 && gateway->rate != UNLIMITED)
        gateway->hop = 2 * links->items[0] + (topology->links[links->items[0]].from == vertex);
    if (network_is_forest(grid->network))
        measure_latencies(grid, site, gateway);
}

static const struct gateway *gateway_of(struct outlook *outlook, int32_t site)
{
    struct gateway *gateway = &outlook->gateways[site];

    if (gateway->era != outlook->grid->era)
        survey(outlook->grid, site, gateway);
    return gateway;
}

void outlook_begin(struct outlook *outlook, const struct job *job, int64_t from)
{
    outlook->job = job;
    outlook->from = from;
    outlook->paced = job_has_deadline(job) && !outlook->grid->options.eager;
    outlook->round++;
    outlook->all.count = outlook->sent.count = 0;
    outlook->all_bytes = outlook->idle.rate = outlook->span.rate = 0;
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct file *file = job->inputs[i].file;

        LIST_APPEND(outlook->all, ((struct parcel){ MAX(file->size, 0), 0 }));
        outlook->all_bytes = later_by(outlook->all_bytes, MAX(file->size, 0));
        for (int32_t j = 0; j < file->replicas.count; j++)
            outlook->gateways[file->replicas.items[j]->site].round = outlook->round;
        for (int32_t j = 0; j < file->shared.count; j++)
            outlook->gateways[file->shared.items[j]->movement.to_site].round = outlook->round;
    }
}

static bool lacks(const struct file *file, int32_t site)
{
    return !file_replica_at(file, site) && !fts_find_shared(file, site);
}

int64_t outlook_idle(struct outlook *outlook, int32_t site)
{
    if (outlook->all_bytes == 0)
        return outlook->from;

    const struct gateway *gateway = gateway_of(outlook, site);
    int64_t bytes = 0;

    if (gateway->round != outlook->round) {
        if (outlook->idle.rate != gateway->rate)
            outlook->idle = (struct last_answer){ gateway->rate,
                                                  sending_time(outlook->all_bytes, gateway->rate) };
        return later_by(outlook->from, later_by(outlook->idle.time, gateway->nearest));
    }
    for (int32_t i = 0; i < outlook->all.count; i++)
        if (lacks(outlook->job->inputs[i].file, site))
            bytes = later_by(bytes, outlook->all.items[i].bytes);
    return later_by(outlook->from, sending_time(bytes, gateway->rate));
}

static int64_t span_at(struct outlook *outlook, const parcel_list *parcels, int64_t available)
{
    if (parcels != &outlook->all)
        return paced_span(parcels, available);
    if (outlook->span.rate != available)
        outlook->span = (struct last_answer){ available, paced_span(parcels, available) };
    return outlook->span.time;
}

/* When the parcels could have passed the hop. Paced flows may stop up to "spread" apart. */
static int64_t passed(struct outlook *outlook, int32_t hop, const parcel_list *parcels,
                      int64_t bytes, int64_t spread)
{
    const struct tables *firm = outlook->grid->firm;
    const struct profile *profile = &firm->profiles[tables_hop(firm, hop)];
    const int64_t from = outlook->from;

    if (bytes == 0 || !outlook->paced)
        return bytes == 0 ? from : profile_passed(profile, from, bytes);
    for (int64_t available = profile_min(profile, from, from); available > 0;) {
        const int64_t end = later_by(from, span_at(outlook, parcels, available));
        const int64_t least = profile_min(profile, from, end - spread);

        if (least == available)
            return end;
        available = least;
    }
    return NEVER;
}

static int64_t sent_by_best_source(struct outlook *outlook, int32_t input)
{
    const struct file *file = outlook->job->inputs[input].file;
    const parcel_list one = { &outlook->all.items[input], 1, 1 };
    int64_t soonest = NEVER;

    if (file->replicas.count != 1 &&
        (!file_exists(file) || outlook->grid->options.routing->extra_paths))
        return outlook->from;
    for (int32_t i = 0; i < file->replicas.count; i++) {
        const struct gateway *source = gateway_of(outlook, file->replicas.items[i]->site);
        const int64_t spread = outlook->grid->options.routing->extra_paths ? TIME_MAX : 0;
        const int64_t sent = source->hop == NONE
                                 ? outlook->from
                                 : passed(outlook, source->hop ^ 1, &one, one.items->bytes, spread);

        soonest = MIN(soonest, sent);
    }
    return soonest;
}

static void ask_sources(struct outlook *outlook)
{
    outlook->all_sent = outlook->from;
    for (int32_t i = 0; i < outlook->all.count; i++) {
        const int64_t sent = sent_by_best_source(outlook, i);

        LIST_APPEND(outlook->sent, sent);
        outlook->all_sent = MAX(outlook->all_sent, sent);
    }
}

int64_t outlook_booked(struct outlook *outlook, int32_t site)
{
    if (outlook->all_bytes == 0)
        return outlook->from;
    if (outlook->sent.count == 0)
        ask_sources(outlook);

    const struct gateway *gateway = gateway_of(outlook, site);
    const parcel_list *parcels = &outlook->all;
    int64_t sent = outlook->all_sent;
    int64_t bytes = outlook->all_bytes;

    if (gateway->round == outlook->round) {
        parcels = &outlook->some;
        sent = outlook->from;
        bytes = outlook->some.count = 0;
        for (int32_t i = 0; i < outlook->all.count; i++) {
            if (!lacks(outlook->job->inputs[i].file, site))
                continue;
            LIST_APPEND(outlook->some, outlook->all.items[i]);
            bytes = later_by(bytes, outlook->all.items[i].bytes);
            sent = MAX(sent, outlook->sent.items[i]);
        }
    }
    if (bytes == 0 || sent == NEVER)
        return sent;

    const int64_t received =
        gateway->hop == NONE
            ? later_by(outlook->from, sending_time(bytes, gateway->rate))
            : passed(outlook, gateway->hop, parcels, bytes, gateway->farthest - gateway->nearest);

    return later_by(MAX(sent, received), gateway->nearest);
}
