#include "grid/data/input_plan.h"

#include "grid/booking/bandwidth.h"
#include "grid/booking/catalogue.h"
#include "grid/data/local_reads.h"
#include "grid/data/rates.h"
#include "grid/data/replication.h"
#include "grid/data/transfers.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

/* Scratch space. */
struct input_planner {
    struct trial_booking trial;
    struct index_list lacking;
    parcel_list parcels;
};

struct input_planner *input_planner_create(void)
{
    return g_new0(struct input_planner, 1);
}

void input_planner_destroy(struct input_planner *planner)
{
    LIST_FREE(planner->trial.claims);
    index_list_clear(&planner->lacking);
    LIST_FREE(planner->parcels);
    g_free(planner);
}

struct planning {
    struct grid *grid;
    const struct tables *tables;
    const struct job *job;
    struct booking_plan *plan;
    int64_t start; /* NEVER for as soon as can be */
    enum input_destination destination;
    bool books; /* its transfers would be booked, and not shared */
};

static void raise_obstacle(struct obstacle *obstacle, int64_t not_before, int32_t resource)
{
    if (not_before > obstacle->not_before)
        *obstacle = (struct obstacle){ not_before, resource };
}

/* The site's own copy, if the job can read it there: it has arrived, or is sure to by the start. */
static const struct replica *copy_to_read(const struct planning *p, const struct file *file)
{
    const struct replica *here =
        p->destination == INPUTS_TO_SITE ? file_replica_at(file, p->plan->nodes.site) : NULL;

    if (!here || !here->arriving)
        return here;
    return p->start != NEVER && transfer_promised_arrival(p->grid, here->arriving) <= p->start
               ? here
               : NULL;
}

static void move_whole(const struct planning *p, const struct file *file, struct fetch *fetch)
{
    fetch->kind = FETCH_MOVE;
    fetch->movement.to_site = p->plan->nodes.site;
    fetch->movement.size = file->size;
    fetch->movement.target = NONE;
    fetch->movement.node = p->start != NEVER && p->destination == INPUTS_TO_NODE
                               ? p->plan->nodes.shares.items[0].node
                               : NONE;
}

static void classify(const struct planning *p, const struct file *file, struct fetch *fetch)
{
    const int32_t site = p->plan->nodes.site;
    const bool timed = p->start != NEVER;
    const struct replica *here = copy_to_read(p, file);
    const struct transfer *shared = p->books ? NULL : transfer_find_shared(p->grid, file, site);

    fetch->arrival = p->plan->from;
    fetch->read_from = NONE;
    fetch->read_rate = 0;
    fetch->id = NONE;
    fetch->movement.flow_count = 0;
    /* Without a deadline nothing is booked for the run, so a copy is read before it. */
    if (here && (p->books || p->grid->topology->storage[here->storage].rate == UNLIMITED)) {
        fetch->kind = FETCH_LOCAL;
        fetch->id = here->id;
        fetch->read_from = timed ? here->storage : NONE;
        if (here->arriving)
            fetch->arrival =
                MAX(fetch->arrival, transfer_promised_arrival(p->grid, here->arriving));
    } else if (shared && (!here || shared->movement.flows[0].replica == here->id)) {
        const int64_t expected = transfer_expected_arrival(p->grid, shared);

        fetch->kind = FETCH_SHARED;
        fetch->id = shared->id;
        fetch->arrival = MAX(fetch->arrival, expected);
    } else {
        move_whole(p, file, fetch);
        fetch->id = here ? here->id : NONE;
    }
}

/* The storage's room, less what eviction would only gain by removing this job's own inputs. */
static int64_t room_for_job(const struct planning *p, int32_t storage)
{
    int64_t room = space_room(p->grid, storage);

    for (int32_t i = 0; i < p->job->input_count && room != UNLIMITED; i++) {
        const struct file *file = p->job->inputs[i].file;

        for (int32_t j = 0; j < file->replicas.count; j++) {
            const struct replica *replica = file->replicas.items[j];

            if (replica->storage == storage && replica_is_evictable(replica))
                room -= replica->size;
        }
    }
    return room;
}

static void choose_kept(const struct planning *p)
{
    const int32_t site = p->plan->nodes.site;
    const struct index_list *storage = &p->grid->topology->sites[site].storage;

    for (int32_t s = 0; s < storage->count && p->grid->options.replication->keeps; s++) {
        int64_t room = room_for_job(p, storage->items[s]);

        for (int32_t i = 0; i < p->job->input_count; i++) {
            const struct file *file = p->job->inputs[i].file;
            struct fetch *fetch = &p->plan->fetches[i];

            if (fetch->kind != FETCH_MOVE || fetch->movement.target != NONE || file->size > room ||
                file_replica_at(file, site) || !replication_keeps(p->grid, file, site))
                continue;
            fetch->movement.target = storage->items[s];
            room -= room == UNLIMITED ? 0 : file->size;
            if (p->start != NEVER && p->destination == INPUTS_TO_SITE)
                fetch->read_from = storage->items[s];
        }
    }
}

/* What the run is too short to read of a local file comes before it. A file that is on its way to
 * be kept needs no more: the job takes that part as it arrives. */
static void read_ahead(const struct planning *p)
{
    local_reads_set_rates(p->grid, p->job, p->plan);
    for (int32_t i = 0; i < p->plan->fetch_count; i++) {
        const struct file *file = p->job->inputs[i].file;
        struct fetch *fetch = &p->plan->fetches[i];
        const int64_t rest = local_reads_rest(p->grid, p->job, p->plan, i);

        if (fetch->kind != FETCH_LOCAL || rest == 0)
            continue;
        move_whole(p, file, fetch);
        if (file_replica(file, fetch->id)->arriving) {
            /* That copy cannot be read yet. */
            fetch->id = fetch->read_from = NONE;
            fetch->read_rate = 0;
        } else {
            fetch->movement.size = rest;
            fetch->movement.node = p->plan->nodes.shares.items[0].node;
        }
    }
}

static bool passes(const struct planning *p, const struct movement *movement,
                   const struct flow *flow, int32_t resource)
{
    for (int32_t i = 0; i < flow_resource_count(flow); i++)
        if (flow_resource(p->tables, movement, flow, i) == resource)
            return true;
    return false;
}

/* A later start lowers the rates, and can only lower what is available: so none before this one
 * can do, on these routes. */
static int64_t paced_start(const struct planning *p, int32_t resource)
{
    parcel_list *parcels = &p->grid->input_planner->parcels;
    int64_t latency = NEVER;

    parcels->count = 0;
    for (int32_t i = 0; i < p->plan->fetch_count; i++) {
        const struct movement *movement = &p->plan->fetches[i].movement;

        for (int32_t j = 0; j < movement->flow_count; j++) {
            const struct flow *flow = &movement->flows[j];

            if (flow->bytes > 0 && passes(p, movement, flow, resource)) {
                LIST_APPEND(*parcels, ((struct parcel){ flow->bytes, flow->latency }));
                latency = MIN(latency, flow->latency);
            }
        }
    }

    const int64_t available =
        profile_min(&p->tables->profiles[resource], p->plan->from, p->start - latency);
    const int64_t span = available > 0 ? paced_span(parcels, available) : NEVER;

    return MAX(later_by(p->plan->from, span), p->start + 1);
}

static int64_t reading_start(const struct planning *p, const claim_list *claims, int32_t resource)
{
    int64_t rate = 0;

    for (int32_t i = 0; i < claims->count; i++)
        if (claims->items[i].resource == resource)
            rate = later_by(rate, claims->items[i].amount);
    return profile_earliest(&p->tables->profiles[resource], p->start, p->plan->nodes.end - p->start,
                            rate);
}

/* Gives the claims back, and finds how far the overbooked among them push the start. */
static void settle(const struct planning *p, struct trial_booking *trial, bool reading,
                   struct obstacle *obstacle)
{
    const claim_list *claims = &trial->claims;
    struct index_list *lacking = &p->grid->input_planner->lacking;

    trial_find_overbooked(trial, p->grid, lacking);
    trial_end(trial);
    for (int32_t i = 0; i < lacking->count; i++) {
        const int32_t resource = lacking->items[i];

        raise_obstacle(obstacle,
                       reading ? reading_start(p, claims, resource) : paced_start(p, resource),
                       resource);
    }
}

/* The resource that by itself holds the movement up longest, or NONE if all are unlimited. */
static int32_t bottleneck(const struct planning *p, const struct movement *movement, bool paced)
{
    struct obstacle slowest = { p->plan->from, NONE };

    for (int32_t i = 0; i < movement->flow_count; i++) {
        const struct flow *flow = &movement->flows[i];

        for (int32_t j = 0; j < flow_resource_count(flow); j++) {
            const int32_t resource = flow_resource(p->tables, movement, flow, j);

            if (resource == NONE || p->tables->profiles[resource].capacity == UNLIMITED)
                continue;

            const struct profile *profile = &p->tables->profiles[resource];
            const int64_t left = profile_min(profile, p->plan->from, p->plan->from);

            raise_obstacle(&slowest,
                           paced ? NEVER - left
                                 : profile_passed(profile, p->plan->from, flow->bytes),
                           resource);
        }
    }
    return slowest.resource;
}

static void plan_movements(const struct planning *p, struct obstacle *obstacle)
{
    const bool paced = p->start != NEVER && !p->grid->options.eager;
    struct movement_request request = { .tables = p->tables,
                                        .from_site = NONE,
                                        .from = p->plan->from,
                                        .due = paced ? p->start : NEVER };
    struct trial_booking *trial = &p->grid->input_planner->trial;
    const enum transfer_class traffic = p->books ? CLASS_DEADLINE : CLASS_BEST_EFFORT;
    const struct fetch *latest = NULL;

    trial_begin(trial, p->grid, p->tables);
    for (int32_t i = 0; i < p->plan->fetch_count; i++) {
        struct fetch *fetch = &p->plan->fetches[i];

        request.file = p->job->inputs[i].file;
        if (fetch->kind == FETCH_MOVE) {
            request.source = fetch->id == NONE ? NULL : file_replica(request.file, fetch->id);
            fetch->arrival = transfer_estimate(p->grid, traffic, &request, &fetch->movement, trial);
        }
        if (!latest || fetch->arrival > latest->arrival)
            latest = fetch;
    }
    settle(p, trial, false, obstacle);
    if (latest && latest->arrival > obstacle->not_before)
        *obstacle =
            (struct obstacle){ latest->arrival, latest->arrival > p->start
                                                    ? bottleneck(p, &latest->movement, paced)
                                                    : NONE };
}

static void plan_reads(const struct planning *p, struct obstacle *obstacle)
{
    const struct allocation *nodes = &p->plan->nodes;
    struct trial_booking *trial = &p->grid->input_planner->trial;

    trial_begin(trial, p->grid, p->tables);
    for (int32_t i = 0; i < p->plan->fetch_count; i++) {
        const struct fetch *fetch = &p->plan->fetches[i];

        reading_claims(p->tables, nodes, nodes->end, fetch->read_from, fetch->read_rate,
                       &trial->claims);
    }
    if (trial->claims.count > 0)
        settle(p, trial, true, obstacle);
}

static struct obstacle plan_inputs(struct grid *grid, const struct tables *tables,
                                   const struct job *job, struct booking_plan *plan, int64_t start,
                                   bool check_reads)
{
    const struct planning p = { grid,
                                tables,
                                job,
                                plan,
                                start,
                                grid->options.model->dissemination->destination,
                                start != NEVER || job_has_deadline(job) };
    const bool reads = start != NEVER && p.destination == INPUTS_TO_SITE;
    struct obstacle obstacle = { plan->from, NONE };

    if (job->input_count == 0)
        return obstacle;
    for (int32_t i = 0; i < job->input_count; i++)
        classify(&p, job->inputs[i].file, &plan->fetches[i]);
    choose_kept(&p);
    if (reads)
        read_ahead(&p);
    plan_movements(&p, &obstacle);
    if (reads && check_reads)
        plan_reads(&p, &obstacle);
    return obstacle;
}

struct obstacle input_plan_for_start(struct grid *grid, const struct tables *tables,
                                     const struct job *job, struct booking_plan *plan)
{
    return plan_inputs(grid, tables, job, plan, plan->nodes.start, true);
}

struct obstacle input_plan_transfers_for_start(struct grid *grid, const struct tables *tables,
                                               const struct job *job, struct booking_plan *plan)
{
    return plan_inputs(grid, tables, job, plan, plan->nodes.start, false);
}

int64_t input_plan_soonest(struct grid *grid, const struct job *job, struct booking_plan *plan)
{
    return plan_inputs(grid, grid->firm, job, plan, NEVER, false).not_before;
}
