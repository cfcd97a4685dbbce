/* accounts.h - what a site's policy keeps: a ledger for each run queue, with an account for each
 * credential, and a standing for each job. The mechanisms of this folder work on them.
 */
#ifndef PBSGRID_POLICY_ACCOUNTS_H
#define PBSGRID_POLICY_ACCOUNTS_H

#include "grid/state/job.h"
#include "grid/state/run_queue.h"
#include "resource/credential_defaults.h"
#include "resource/hours.h"

typedef LIST_OF(struct job *) job_list;

/* Past use, in core-microseconds. */
struct usage {
    int64_t windows[FAIR_SHARE_MAX_DEPTH]; /* the newest first */
    int64_t charged_to;                    /* every tick up to this time is in them */
    int64_t rate;                          /* thousandths of a core, of the jobs that run */
};

struct known_gap {
    int64_t time, changes; /* the latter is the ledger's, and never 0 */
    double points;
};

struct account {
    struct credential_policy policy;
    bool limited;
    struct usage usage;
    int64_t held[MOST_KINDS]; /* towards its limits */
    struct known_gap gaps[2]; /* the last that were worked out, the newest first */
};

struct policy_ledger {
    const struct run_queue *queue;
    GHashTable *by_name[CREDENTIAL_KINDS]; /* the keys are the grid's own texts */
    GPtrArray *accounts;                   /* owns them */
    struct usage machine;
    job_list running;    /* in no order */
    int64_t changes;     /* counts those of the rates of use */
    int64_t counted_at;  /* when the accounts' held amounts were right, or NEVER */
    int64_t last_change; /* when anything but the calendar last brought a pass */
    int64_t due;         /* the time that the last pass asked for */
    int64_t last_poll;   /* of a discipline that polls */
    bool joined;         /* a job has come since then */

    /* Of the pass at hand. */
    bool passing;
    enum limit_level level; /* hard, outside a pass */
    int32_t starts;
    bool soft_refusal, any_allowed;
    int64_t wake; /* when a rule that refused a job may next relent */
};

struct policy_standing {
    /* Its wait for priority is its credit or, while that is 0, the time from since. */
    int64_t since, credit;
    bool restarts, earns; /* each poll sets since to its time; and then credit to the time since */
    bool surplus;         /* beyond a limit on waiting jobs */
    int32_t surplus_kind; /* the credential whose limit that is */
    int64_t rate;         /* what its run adds to usage */

    /* Derived from the rest, and never saved. */
    struct policy_ledger *ledger;
    const char *asked_account, *asked_qos; /* before the defaults */
    const char *credentials[CREDENTIAL_KINDS];
    struct account *accounts[CREDENTIAL_KINDS];
    int32_t run_index;
    int64_t run_rank;      /* of a running job, in the pass at hand */
    bool surveyed;         /* barred_by is known */
    const char *barred_by; /* a reservation that it can never get past, or NULL */
    struct hours_subject hours_asked;
    int64_t hours_open, hours_known_until; /* the answer to that, and how long it holds */
    int64_t nodes_enough, nodes_too_few;   /* as found on an empty grid; 0 until then */
    struct fit_terms terms;
    bool named[]; /* of terms */
};

/* The grid has one only if it has a policy, or a discipline that polls. */
struct steward {
    const struct site_policy *policy;
    struct site_policy *defaults; /* owned; it serves if the grid states none */
    struct reservations *reservations;
    struct credential_defaults *credential_defaults;
    GStringChunk *strings;         /* the grid's */
    struct policy_ledger *ledgers; /* by run queue */
    bool polls, restoring;
    bool order_prevails; /* over a priority that was only fitted */
    int64_t tick, phase; /* use is charged when the time plus phase is a multiple of tick */
    bool has_limit[MOST_KINDS], has_limits;
    int32_t widest_node;
    int64_t cores, memory;   /* of the nodes that state their memory */
    struct allocation found; /* scratch space */
};

/* Whether priority orders the queues, in place of the order policy. */
static inline bool steward_ranks(const struct steward *steward)
{
    return steward->polls || (steward->policy->priority.stated && !steward->order_prevails);
}

void policy_ledger_open(struct policy_ledger *ledger, const struct run_queue *queue);
void policy_ledger_close(struct policy_ledger *ledger);

/* name is one of the grid's own texts, or NULL. The account is made if need be. */
struct account *policy_ledger_account(const struct steward *steward, struct policy_ledger *ledger,
                                      enum credential_kind kind, const char *name);

/* Gives a job its standing, if the grid has a steward. */
void standing_create(const struct grid *grid, struct job *job);

/* The job's standing, with its credentials up to date; and with its accounts at that ledger. */
struct policy_standing *standing_of(const struct steward *steward, const struct job *job);
struct policy_standing *standing_at(const struct steward *steward, struct policy_ledger *ledger,
                                    const struct job *job);

/* For the job's fit queries. NULL if the policy has no say in where and when it fits. */
static inline const struct fit_terms *job_terms(const struct grid *grid, const struct job *job)
{
    const struct steward *steward = grid->steward;

    if (!job->standing || job->exempt || job->forced ||
        !(steward->reservations || steward->policy->hours.count || steward->has_limit[MOST_NODES]))
        return NULL;
    /* Limits bind only the jobs that a discipline starts. */
    if (job->waits_in != WAIT_RUN)
        job->standing->terms.most_nodes = 0;
    return &standing_of(steward, job)->terms;
}

#endif
