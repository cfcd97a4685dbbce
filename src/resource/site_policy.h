/* site_policy.h - a scheduler's policy, as a grid file or a maui.cfg states it. It is plain data,
 * which hangs in a topology's rules and holds at each run queue. Durations are in the engine's
 * units. Priority, fair share, limits, hours and reservations bind under any discipline; the pass
 * is for the discipline "maui". "fitted" marks what was estimated from a log. */
#ifndef PBSGRID_SITE_POLICY_H
#define PBSGRID_SITE_POLICY_H

#include "base/array.h"
#include "lib/base/units.h"

#include <stdbool.h>
#include <stdint.h>

enum credential_kind {
    CREDENTIAL_USER,
    CREDENTIAL_GROUP,
    CREDENTIAL_QUEUE,
    CREDENTIAL_ACCOUNT,
    CREDENTIAL_QOS,
    CREDENTIAL_KINDS
};

/* The QOS of a job that has no other. */
#define DEFAULT_QOS "DEFAULT"

/* Each of the first four multiplies the sum of the factors that are listed under it. */
enum priority_weight {
    WEIGHT_SERVICE,
    WEIGHT_CREDENTIAL,
    WEIGHT_FAIR_SHARE,
    WEIGHT_RESOURCE,

    WEIGHT_QUEUE_TIME, /* service: for each minute */
    WEIGHT_EXPANSION,
    WEIGHT_USER, /* credential; in the order of enum credential_kind */
    WEIGHT_GROUP,
    WEIGHT_QUEUE,
    WEIGHT_ACCOUNT,
    WEIGHT_QOS,
    WEIGHT_USER_SHARE, /* fair share, for each point below the target; in that order too */
    WEIGHT_GROUP_SHARE,
    WEIGHT_QUEUE_SHARE,
    WEIGHT_ACCOUNT_SHARE,
    WEIGHT_QOS_SHARE,
    WEIGHT_NODES, /* resource */
    WEIGHT_CORES,
    WEIGHT_WALLTIME, /* for each second */
    WEIGHT_KINDS
};

struct priority_policy {
    bool stated; /* it takes the place of --order; the discipline "maui" uses it in any case */
    double weights[WEIGHT_KINDS];
    bool negative; /* otherwise a total below 1 is raised to 1 */
    bool fitted;   /* then it yields to any --order but fifo */
};

enum usage_metric {
    USAGE_NONE,       /* fair share is off */
    USAGE_CORES,      /* core-seconds */
    USAGE_EQUIVALENT, /* the same, but a job's part of all memory counts if that is greater */
};

#define FAIR_SHARE_MAX_DEPTH 24

struct fair_share_policy {
    enum usage_metric metric;
    int64_t interval; /* a window's length; above 0 */
    int32_t depth;    /* how many windows count: 1 to FAIR_SHARE_MAX_DEPTH */
    double decay;
    bool fitted;
};

enum target_kind {
    TARGET_EXACT,
    TARGET_FLOOR,   /* "30+": use above it costs nothing */
    TARGET_CEILING, /* "30-": use below it gains nothing */
};

enum limit_kind {
    MOST_JOBS,
    MOST_CORES,
    MOST_NODES,
    MOST_CORE_SECONDS, /* that running jobs may yet use; in plain core-seconds */
    MOST_WAITING,      /* jobs that are considered, and gain priority */
    MOST_KINDS
};

enum limit_level { LEVEL_SOFT, LEVEL_HARD, LEVELS };

/* What is stated for one credential. A number that is 0 is not stated, and is then taken
 * from the default of that kind. */
struct credential_policy {
    enum credential_kind kind;
    const char *name; /* NULL for the default */
    int64_t priority;
    double target; /* per cent of all usage */
    enum target_kind target_kind;
    int64_t most[MOST_KINDS][LEVELS];          /* state both levels or neither */
    const char *default_account, *default_qos; /* for its jobs that ask for none; or NULL */
    bool preemptor, preemptee;                 /* of the jobs of a queue or a QOS */
    bool wide_alone; /* a job wider than the limit on cores may run by itself */
    bool from_maui;  /* so another maui.cfg replaces it */
    bool fitted;
};

#define EVERY_DAY 0x7f

enum recurrence { RECUR_DAILY, RECUR_WEEKLY, RECUR_ALWAYS, RECUR_ONCE };

/* Spans of local time. One whose end is not after its start runs into the next day or week. */
struct recurring_span {
    enum recurrence recurrence;
    int64_t start, end; /* after midnight; after Sunday's; unused; or times as an outage's */
    uint32_t days;      /* on which a daily one begins: bit 0 is Sunday */
    bool dated, civil;  /* of RECUR_ONCE, as in struct outage */
};

/* Whole nodes, kept for the jobs that it admits. Lists are separated by commas, or NULL. */
struct reservation {
    const char *name;
    const char *owner;         /* a user, who is admitted; or NULL */
    const char *hosts;         /* nodes, sites or properties */
    const char *host_patterns; /* extended regular expressions, for any part of a node's name */
    struct recurring_span when;
    int32_t depth;                        /* periods that the discipline "maui" knows; above 0 */
    const char *admits[CREDENTIAL_KINDS]; /* names */
    int64_t max_overlap;                  /* admits any job that overlaps it no more; 0 for none */
    bool from_maui;
};

/* The jobs that it is for start only within its span. Rules that are for the same jobs (all three
 * selectors are equal) add their spans up; otherwise each binds by itself. */
struct start_hours {
    const char *queue;          /* NULL for any */
    int64_t longer_than;        /* walltime; 0 for any */
    int64_t wider_than;         /* cores; 0 for any */
    struct recurring_span when; /* daily or weekly */
    bool fitted;
};

enum backfill_policy { BACKFILL_FIRST_FIT, BACKFILL_BEST_FIT, BACKFILL_NONE };
enum backfill_metric { BACKFILL_CORES, BACKFILL_SECONDS, BACKFILL_CORE_SECONDS };
enum node_order { NODES_LAST_AVAILABLE, NODES_FIRST_AVAILABLE, NODES_LEAST_MEMORY };

struct pass_policy {
    int64_t poll; /* above 0 */
    enum backfill_policy backfill;
    enum backfill_metric metric;
    int32_t backfill_depth; /* 0 for no limit */
    int32_t reservation_depth;
    enum node_order node_order;
    bool exact_nodes; /* nodes=N takes N different nodes, also at one core each */
    bool whole_nodes; /* a job shares its nodes with no other */
};

enum preemption { PREEMPT_REQUEUE, PREEMPT_SUSPEND };

/* Set members and append to lists directly. Every text must come from site_policy_keep. */
struct site_policy {
    struct priority_policy priority;
    struct fair_share_policy fair_share;
    struct pass_policy pass;
    enum preemption preemption;
    LIST_OF(struct credential_policy) credentials; /* through site_policy_credential */
    GHashTable *places[CREDENTIAL_KINDS];          /* a name -> 1 + its place among those */
    LIST_OF(struct reservation) reservations;
    LIST_OF(struct start_hours) hours;
    GStringChunk *strings;
};

/* With the defaults, which are Maui's. */
struct site_policy *site_policy_create(void);
struct site_policy *site_policy_copy(const struct site_policy *policy); /* NULL gives NULL */
void site_policy_destroy(struct site_policy *policy);                   /* may be NULL */

const char *site_policy_keep(struct site_policy *policy, const char *text); /* NULL gives NULL */

/* The entry for that name (NULL: the default), made if need be. Good until the next call. */
struct credential_policy *site_policy_credential(struct site_policy *policy,
                                                 enum credential_kind kind, const char *name);

/* What holds for that name, with the default's numbers filled in. */
struct credential_policy site_policy_resolve(const struct site_policy *policy,
                                             enum credential_kind kind, const char *name);

#endif
