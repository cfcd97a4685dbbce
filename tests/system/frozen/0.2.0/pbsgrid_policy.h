/* pbsgrid_policy.h - the five kinds of scheduling policy, and the views that they decide from. The
 * built-in policies and plug-ins share it. Build a plug-in with
 *
 *     cc -shared -fPIC $(pbs-config --cflags) mine.c -o mine.so
 *
 * Times are microseconds on the simulated clock, sizes are bytes and rates are bytes a second. A
 * view, and any text from it, is borrowed for the call. Several simulations may call a policy at
 * once, and a live system restarts, so all that it remembers belongs in its policy_state. */
#ifndef PBSGRID_POLICY_INTERFACE_H
#define PBSGRID_POLICY_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A later version may add functions, and members at the end of the structures below. It changes and
 * removes nothing, and reads from a plug-in only the members that the plug-in's version had. */
#define PBSGRID_PLUGIN_VERSION 2

#define POLICY_SECOND INT64_C(1000000)
#define POLICY_NEVER INT64_MAX
#define POLICY_UNLIMITED INT64_MAX

/* The first member of anything that an option picks by name. */
struct choice {
    const char *name; /* up to 31 lower-case letters, digits and hyphens */
    const char *help; /* one line */
};

/* A policy's own random stream and counters, which are saved with the simulation. */
struct policy_state;

/* From 0 to below - 1, by the simulation's seed. */
int32_t policy_random(struct policy_state *state, int32_t below);
/* The counter of that name, which starts at 0. */
int64_t policy_counter(const struct policy_state *state, const char *name);
void policy_set_counter(struct policy_state *state, const char *name, int64_t value);
/* The simulated clock. It reads epoch time for a log, a dated table and a live system. */
int64_t policy_now(const struct policy_state *state);
/* What --param gives for that name; NULL, or usual, if it gives none. A value that is asked for as
 * a number and is none fails the run. */
const char *policy_parameter(const struct policy_state *state, const char *name);
double policy_number(const struct policy_state *state, const char *name, double usual);

struct job_view;

const char *job_view_user(const struct job_view *job);  /* "" if it has none */
const char *job_view_group(const struct job_view *job); /* "" if it has none */
const char *job_view_queue(const struct job_view *job); /* "" if it has none */
int64_t job_view_submit(const struct job_view *job);
int64_t job_view_deadline(const struct job_view *job); /* POLICY_NEVER if it has none */
int64_t job_view_walltime(const struct job_view *job);
int64_t job_view_cores(const struct job_view *job);
int32_t job_view_priority(const struct job_view *job);
int32_t job_view_origin(const struct job_view *job); /* the site that it was submitted at */

/* ---- Placement: which site gets a job ---- */

/* What the information, replica and reservation services say about one job. Sites are numbered
 * from 0 in the grid file's order; ask only about those that are offered. */
struct placement_view;

const struct job_view *placement_job(const struct placement_view *view);
struct policy_state *placement_state(struct placement_view *view);
int64_t placement_now(const struct placement_view *view);
const char *placement_site_name(const struct placement_view *view, int32_t site);
int64_t placement_site_cores(const struct placement_view *view, int32_t site);

/* From GIS. A load is in millionths of the site's cores; both count waiting jobs. Space that
 * the site's jobs will fill with their outputs is not free. */
int64_t placement_load(struct placement_view *view, int32_t site);
int64_t placement_average_load(struct placement_view *view, int32_t site);
int64_t placement_free_space(struct placement_view *view, int32_t site);
int64_t placement_idle_transfer_time(struct placement_view *view, int32_t site);

/* From RLS: how much of the job's input is there. */
int64_t placement_local_bytes(struct placement_view *view, int32_t site);

/* From RS: these read the booking tables. Without a deadline, "in time" means "at once". */
bool placement_cores_in_time(struct placement_view *view, int32_t site);
bool placement_all_in_time(struct placement_view *view, int32_t site);
int64_t placement_data_ready(struct placement_view *view, int32_t site);

/* From several. The finish of the run counts booked cores, queued work and the load on links and
 * storage. The best offer is in time for the deadline, then has the outputs stored soonest, then
 * comes first; it has GPU nodes that the job does not need only if the job would wait elsewhere.
 * Finding its site among sites (count > 0) costs far less than asking for every finish. */
int64_t placement_finish(struct placement_view *view, int32_t site);
int32_t placement_best_offer(struct placement_view *view, const int32_t *sites, int32_t count);

struct placement_policy {
    struct choice choice;
    /* Returns one of sites (count > 0), which ascend and could all run the job. */
    int32_t (*choose)(struct placement_view *view, const int32_t *sites, int32_t count);
};

/* ---- Queue order ---- */

struct order_policy {
    struct choice choice;
    /* The lowest goes first, and equals go in order of submission. NULL ranks all alike. */
    int64_t (*rank)(const struct job_view *job, const struct policy_state *state);
    /* If set, it hears of each run that ends, and waiting jobs are then ranked again. */
    void (*charge)(const struct job_view *job, int64_t ran, struct policy_state *state);
    /* If set, an offline batch goes by this instead: the rank of a job with that best finish,
     * asked anew after each job is scheduled. */
    int64_t (*rank_by_finish)(int64_t finish);
    /* Since version 2: rank reads the clock, so waiting jobs are ranked again at each pass. */
    bool ages;
};

/* ---- Source and route ---- */

/* One direction of a link, or a source's storage bandwidth. Rates may be POLICY_UNLIMITED. */
struct channel_view;

int64_t channel_view_rate(const struct channel_view *channel);
int64_t channel_view_left(const struct channel_view *channel); /* by bookings, for this transfer */

/* The way whose narrowest channel is widest wins, and among those the one of least cost. */
struct routing_policy {
    struct choice choice;
    int64_t (*width)(const struct channel_view *channel); /* at least 0; NULL: all are alike */
    int64_t (*cost)(int64_t latency);                     /* of a link, at least 1; NULL: 1 */
    int32_t extra_paths; /* how many further ways, up to 3, a file is split over by their widths */
};

/* ---- Replication ---- */

/* How much one site wants one file. */
struct demand_view;

/* Its remote reads in this period or, for a site that could relieve another where jobs queue for
 * the file, their reads. A read counts once its job has asked for the file, so keeps sees only the
 * earlier ones. All counts begin again at each multiple of --replication-period. */
int64_t demand_view_reads(const struct demand_view *demand);
/* Reads in this period by all sites, local ones too. With by_sites, of one site's copy. */
int64_t demand_view_all_reads(const struct demand_view *demand);
int64_t demand_view_threshold(const struct demand_view *demand); /* --replication-threshold */
int64_t demand_view_size(const struct demand_view *demand);
bool demand_view_central(const struct demand_view *demand); /* the model disseminates centrally */
const char *demand_view_file(const struct demand_view *demand); /* its logical name */
int32_t demand_view_site(const struct demand_view *demand);     /* which would get the copy */
/* The cost of the route: how long the file takes to that site over an idle network, from the copy
 * that routing prefers. POLICY_NEVER if no copy can be reached. */
int64_t demand_view_transfer_time(const struct demand_view *demand);
/* For parameters and the clock. */
const struct policy_state *demand_view_state(const struct demand_view *demand);

struct replication_policy {
    struct choice choice;
    /* Whether a site keeps a file that it fetches for a job. NULL: never. It is also asked about
     * plans that are then dropped. */
    bool (*keeps)(const struct demand_view *demand);
    /* Whether the file is sent there as a period ends. NULL: never. */
    bool (*pushes)(const struct demand_view *demand);
    /* The sites decide, not DRS: each counts reads of its own copies and sends those. */
    bool by_sites;
};

/* ---- Eviction ---- */

struct replica_view;

int64_t replica_view_size(const struct replica_view *replica);
int64_t replica_view_last_use(const struct replica_view *replica);
int64_t replica_view_uses(const struct replica_view *replica);
/* The least time to its deadline that any reader had; POLICY_NEVER if none had one. */
int64_t replica_view_slack(const struct replica_view *replica);
/* For parameters and the clock. */
const struct policy_state *replica_view_state(const struct replica_view *replica);

struct eviction_policy {
    struct choice choice;
    /* The replica of least worth goes first; among equals, the one unused for longest. */
    int64_t (*worth)(const struct replica_view *replica);
};

/* ---- A plug-in ---- */

/* A list is NULL, or made as in POLICY_LIST(placement, &first, &second). */
struct pbsgrid_plugin {
    int32_t version; /* PBSGRID_PLUGIN_VERSION */
    const struct placement_policy *const *placement;
    const struct order_policy *const *order;
    const struct routing_policy *const *routing;
    const struct replication_policy *const *replication;
    const struct eviction_policy *const *eviction;
};

#define POLICY_LIST(kind, ...) ((const struct kind##_policy *const[]){ __VA_ARGS__, NULL })

/* The one name that a plug-in defines. */
extern const struct pbsgrid_plugin pbsgrid_plugin __attribute__((visibility("default")));

#endif
