#include "grid/estimate/arrival_bounds.h"

#include "grid/booking/catalogue.h"
#include "grid/data/rates.h"
#include "grid/data/transfers.h"
#include "grid/state/conditions.h"
#include "grid/state/policy_views.h"

/* What joins a site to the rest. */
struct gateway {
    int64_t era;               /* of the grid, when the rest was worked out */
    int32_t hop;               /* into the site, if it has just one link; otherwise NONE */
    int64_t rate;              /* of all its links together */
    int64_t nearest, farthest; /* bounds on the latency from another site's storage */
};

/* The best that any gateway has. */
struct best_gateway {
    int64_t era;
    int64_t hop_rate, other_rate; /* of those with a hop, and of the rest; 0 if there is none */
    int64_t nearest;
    int64_t spread; /* the most by which the latencies to one site differ */
};

/* Most sites are alike, so the last answer is kept. */
struct last_answer {
    int64_t rate, time;
};

struct arrival_bounds {
    struct grid *grid;
    struct gateway *gateways;
    struct best_gateway best;
    const struct job *job;
    int64_t from;
    bool *near_data;         /* by site: it has or awaits one of the job's inputs */
    LIST_OF(int32_t) marked; /* those sites */
    enum sending sending;
    parcel_list all, some; /* the inputs; those that the site at hand lacks */
    LIST_OF(int64_t) sent; /* by input, when its sources could have sent it; empty until asked */
    int64_t all_bytes, all_sent;
    int64_t plain;                     /* NONE until asked */
    struct last_answer idle, spans[2]; /* the latter for a link with bookings, and for a free one */
};

struct arrival_bounds *arrival_bounds_create(struct grid *grid)
{
    struct arrival_bounds *bounds = g_new0(struct arrival_bounds, 1);

    bounds->grid = grid;
    bounds->gateways = g_new0(struct gateway, (gsize)grid->topology->site_count);
    bounds->near_data = g_new0(bool, (gsize)grid->topology->site_count);
    return bounds;
}

void arrival_bounds_destroy(struct arrival_bounds *bounds)
{
    LIST_FREE(bounds->all);
    LIST_FREE(bounds->some);
    LIST_FREE(bounds->sent);
    LIST_FREE(bounds->marked);
    g_free(bounds->near_data);
    g_free(bounds->gateways);
    g_free(bounds);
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

    *gateway = (struct gateway){ grid->conditions->era, NONE, links->count == 0, 0, TIME_MAX };
    for (int32_t i = 0; i < links->count; i++) {
        const int32_t hop = 2 * links->items[i] + (topology->links[links->items[i]].from == vertex);

        gateway->rate = later_by(gateway->rate, topology_hop_rate(topology, hop));
        if (links->count == 1 && gateway->rate != UNLIMITED &&
            topology_hop_rate(topology, hop ^ 1) != UNLIMITED)
            gateway->hop = hop;
    }
    if (network_is_forest(grid->network))
        measure_latencies(grid, site, gateway);
}

static inline const struct gateway *gateway_of(struct arrival_bounds *bounds, int32_t site)
{
    struct gateway *gateway = &bounds->gateways[site];

    if (gateway->era != bounds->grid->conditions->era)
        survey(bounds->grid, site, gateway);
    return gateway;
}

static void mark_near_data(struct arrival_bounds *bounds, int32_t site)
{
    bounds->near_data[site] = true;
    LIST_APPEND(bounds->marked, site);
}

void arrival_bounds_begin(struct arrival_bounds *bounds, const struct job *job, int64_t from,
                          enum sending sending)
{
    bounds->job = job;
    bounds->from = from;
    bounds->sending = sending;
    bounds->plain = NONE;
    while (bounds->marked.count > 0)
        bounds->near_data[bounds->marked.items[--bounds->marked.count]] = false;
    bounds->all.count = bounds->sent.count = 0;
    bounds->all_bytes = bounds->idle.rate = bounds->spans[0].rate = bounds->spans[1].rate = 0;
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct file *file = job->inputs[i].file;

        LIST_APPEND(bounds->all, ((struct parcel){ MAX(file->size, 0), 0 }));
        bounds->all_bytes = later_by(bounds->all_bytes, MAX(file->size, 0));
        for (int32_t j = 0; j < file->replicas.count; j++)
            mark_near_data(bounds, file->replicas.items[j]->site);
        for (int32_t j = 0; j < file->shared.count; j++)
            mark_near_data(bounds, file->shared.items[j]->movement.to_site);
    }
}

static bool lacks(const struct grid *grid, const struct file *file, int32_t site)
{
    return !file_replica_at(file, site) && !transfer_find_shared(grid, file, site);
}

int64_t arrival_bound_idle(struct arrival_bounds *bounds, int32_t site)
{
    if (bounds->all_bytes == 0)
        return bounds->from;

    const struct gateway *gateway = gateway_of(bounds, site);
    int64_t bytes = 0;

    if (!bounds->near_data[site]) {
        if (bounds->idle.rate != gateway->rate)
            bounds->idle = (struct last_answer){ gateway->rate,
                                                 sending_time(bounds->all_bytes, gateway->rate) };
        return later_by(bounds->from, later_by(bounds->idle.time, gateway->nearest));
    }
    for (int32_t i = 0; i < bounds->all.count; i++)
        if (lacks(bounds->grid, bounds->job->inputs[i].file, site))
            bytes = later_by(bytes, bounds->all.items[i].bytes);
    return later_by(bounds->from, sending_time(bytes, gateway->rate));
}

static int64_t span_at(struct arrival_bounds *bounds, const parcel_list *parcels, int64_t available,
                       int64_t capacity)
{
    struct last_answer *last = &bounds->spans[available == capacity];

    if (parcels != &bounds->all)
        return paced_span(parcels, available);
    if (last->rate != available)
        *last = (struct last_answer){ available, paced_span(parcels, available) };
    return last->time;
}

/* When the parcels could have passed the resource. Paced flows last until at least "lasting", and
 * may stop up to "spread" apart. */
static int64_t passed(struct arrival_bounds *bounds, int32_t resource, const parcel_list *parcels,
                      int64_t bytes, int64_t lasting, int64_t spread)
{
    const struct profile *profile = &bounds->grid->firm->profiles[resource];
    const int64_t from = bounds->from;

    if (bytes == 0 || bounds->sending != SENT_PACED)
        return bytes == 0 ? from : profile_passed(profile, from, bytes);
    for (int64_t available = profile_min(profile, from, lasting); available > 0;) {
        const int64_t end = later_by(from, span_at(bounds, parcels, available, profile->capacity));
        const int64_t least = profile_min(profile, from, end - spread);

        if (least >= available)
            return end;
        available = least;
    }
    return NEVER;
}

/* When the input could have left through one of its source's resources; no sooner than "lasting".
 */
static int64_t sent_over(struct arrival_bounds *bounds, int32_t resource, int32_t input,
                         int64_t lasting)
{
    const struct profile *profile = &bounds->grid->firm->profiles[resource];
    const parcel_list one = { &bounds->all.items[input], 1, 1 };
    const int64_t bytes = one.items->bytes;
    const bool splits = bounds->grid->options.routing->extra_paths > 0;

    if (bounds->sending == SENT_PACED_LATER && bytes > 0 && !splits)
        return profile_passed_evenly(profile, bounds->from, bytes);
    if (profile->capacity == UNLIMITED ||
        (lasting > bounds->from &&
         profile_always_has(profile, scale_up(bytes, SECOND, lasting - bounds->from))))
        return lasting;

    const int64_t sent = passed(bounds, resource, &one, bytes, lasting, splits ? TIME_MAX : 0);

    return MAX(sent, lasting);
}

static int64_t sent_by_best_source(struct arrival_bounds *bounds, int32_t input, int64_t lasting,
                                   bool from_storage)
{
    const struct tables *firm = bounds->grid->firm;
    const struct file *file = bounds->job->inputs[input].file;
    int64_t soonest = NEVER;

    if (file->replicas.count != 1 &&
        (!file_exists(file) || bounds->grid->options.routing->extra_paths))
        return lasting;
    for (int32_t i = 0; i < file->replicas.count; i++) {
        const struct replica *replica = file->replicas.items[i];
        const int32_t hop = gateway_of(bounds, replica->site)->hop;
        const int64_t left =
            hop == NONE ? lasting : sent_over(bounds, tables_hop(firm, hop ^ 1), input, lasting);
        const int64_t read =
            from_storage ? sent_over(bounds, tables_storage(firm, replica->storage), input, lasting)
                         : lasting;

        soonest = MIN(soonest, MAX(left, read));
    }
    return soonest;
}

static void ask_sources(struct arrival_bounds *bounds)
{
    bounds->all_sent = bounds->from;
    for (int32_t i = 0; i < bounds->all.count; i++) {
        const int64_t sent = sent_by_best_source(bounds, i, bounds->from, false);

        LIST_APPEND(bounds->sent, sent);
        bounds->all_sent = MAX(bounds->all_sent, sent);
    }
}

int64_t arrival_bound_booked(struct arrival_bounds *bounds, int32_t site)
{
    if (bounds->all_bytes == 0)
        return bounds->from;
    if (bounds->sent.count == 0)
        ask_sources(bounds);

    const struct gateway *gateway = gateway_of(bounds, site);
    const parcel_list *parcels = &bounds->all;
    int64_t sent = bounds->all_sent;
    int64_t bytes = bounds->all_bytes;

    if (bounds->near_data[site]) {
        parcels = &bounds->some;
        sent = bounds->from;
        bytes = bounds->some.count = 0;
        for (int32_t i = 0; i < bounds->all.count; i++) {
            if (!lacks(bounds->grid, bounds->job->inputs[i].file, site))
                continue;
            LIST_APPEND(bounds->some, bounds->all.items[i]);
            bytes = later_by(bytes, bounds->all.items[i].bytes);
            sent = MAX(sent, bounds->sent.items[i]);
        }
    }
    if (bytes == 0 || sent == NEVER)
        return sent;

    const int64_t received =
        gateway->hop == NONE ? later_by(bounds->from, sending_time(bytes, gateway->rate))
                             : passed(bounds, tables_hop(bounds->grid->firm, gateway->hop), parcels,
                                      bytes, bounds->from, gateway->farthest - gateway->nearest);

    return later_by(MAX(sent, received), gateway->nearest);
}

bool arrival_bounds_are_plain(const struct arrival_bounds *bounds, int32_t site)
{
    return !bounds->near_data[site];
}

int32_t arrival_bounds_not_plain(const struct arrival_bounds *bounds, const int32_t *sites,
                                 int32_t count, int32_t *places)
{
    const bool *near_data = bounds->near_data;
    int32_t found = 0;

    if (bounds->marked.count == 0)
        return 0;
    for (int32_t i = 0; i < count; i++) {
        places[found] = i;
        found += near_data[sites[i]];
    }
    return found;
}

static const struct best_gateway *best_gateway(struct arrival_bounds *bounds)
{
    const struct grid *grid = bounds->grid;
    struct best_gateway *best = &bounds->best;

    if (best->era == grid->conditions->era)
        return best;
    *best = (struct best_gateway){ .era = grid->conditions->era, .nearest = TIME_MAX };
    for (int32_t site = 0; site < grid->topology->site_count; site++) {
        const struct gateway *gateway = gateway_of(bounds, site);
        int64_t *rate = gateway->hop == NONE ? &best->other_rate : &best->hop_rate;

        *rate = MAX(*rate, gateway->rate);
        best->nearest = MIN(best->nearest, gateway->nearest);
        best->spread = MAX(best->spread, gateway->farthest - gateway->nearest);
    }
    return best;
}

/* How long the quickest of all gateways takes over all the inputs. */
static int64_t least_receiving_time(struct arrival_bounds *bounds, const struct best_gateway *best)
{
    if (bounds->sending != SENT_PACED || best->hop_rate <= best->other_rate)
        return sending_time(bounds->all_bytes, MAX(best->hop_rate, best->other_rate));

    const int64_t paced = span_at(bounds, &bounds->all, best->hop_rate, best->hop_rate);

    return MIN(paced, sending_time(bounds->all_bytes, best->other_rate));
}

static int64_t work_out_plain(struct arrival_bounds *bounds)
{
    const struct best_gateway *best = best_gateway(bounds);
    const int64_t received = later_by(bounds->from, least_receiving_time(bounds, best));

    if (bounds->sent.count == 0)
        ask_sources(bounds);

    int64_t end = MAX(bounds->all_sent, received);

    /* A paced file is on its way for as long as the slowest, so its source must last that long. */
    for (int32_t i = 0; i < bounds->all.count && bounds->sending == SENT_PACED && end != NEVER;
         i++) {
        const int64_t sent =
            sent_by_best_source(bounds, i, MAX(end - best->spread, bounds->from), true);

        end = MAX(end, sent);
    }
    return later_by(end, best->nearest);
}

int64_t arrival_bound_plain(struct arrival_bounds *bounds)
{
    if (bounds->plain == NONE)
        bounds->plain = bounds->all_bytes == 0 ? bounds->from : work_out_plain(bounds);
    return bounds->plain;
}
