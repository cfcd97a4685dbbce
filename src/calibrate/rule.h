/* rule.h - one thing that a site is estimated to have done. Names belong to the workload, and those
 * of hosts to the grid that was fitted to. */
#ifndef PBSGRID_RULE_H
#define PBSGRID_RULE_H

#include "base/array.h"
#include "workload/workload.h"

enum rule_kind {
    RULE_OUTAGE,   /* announced, so that the site drained */
    RULE_STOPPAGE, /* no job started, and those that ran went on */
    RULE_ABSENT_HOSTS,
    RULE_LIMIT,
    RULE_SOFT_LIMIT, /* jobs past it go last */
    RULE_ORDER,
    RULE_HOURS,
    RULE_QUEUE_HOSTS,
    RULE_ONE_USER,
    RULE_CYCLE,
};

struct absence {
    const char *host;
    int64_t start, end;
};

#define RANKED_QUEUES 8

/* A priority, in minutes of waiting. */
struct queue_order {
    const char *queues[RANKED_QUEUES]; /* the highest first */
    int64_t leads[RANKED_QUEUES];      /* any other queue has 0 */
    int32_t queue_count;
    double share_weight; /* for each per cent of all use; 0 without fair share */
    enum credential_kind sharers;
    int32_t sharer_count;
    int64_t half_life;
};

/* Jobs by their places in the order of arrival. */
struct turns {
    int32_t first, end;
    bool fitted_to_rest; /* so that the rule must do the other jobs no harm */
};

#define ALL_TURNS ((struct turns){ .end = INT32_MAX })

struct rule {
    enum rule_kind kind;
    int32_t site;           /* of an outage or a stoppage; NONE for all */
    int64_t start, end;     /* of the same */
    const GArray *absences; /* of struct absence; the fit owns it */
    struct run_limit limit; /* its queue is also that of RULE_QUEUE_HOSTS */
    int64_t peak;           /* the most that the log shows under the limit, in its unit */
    bool wide_alone;        /* a job wider than the limit runs by itself */
    struct queue_order order;
    struct start_hours hours;
    bool open_at_weekends; /* besides those hours */
    int64_t cycle;
    /* The jobs whose waits it was not fitted to, and which it must help. Without any, it need only
     * help the jobs as a whole. */
    struct turns unseen;
    /* Once it is kept, by how much it lowered the wait error; before, a guess in seconds. */
    double gain;
};

typedef LIST_OF(struct rule) rule_list;

static inline bool rule_is_interval(const struct rule *rule)
{
    return rule->kind == RULE_OUTAGE || rule->kind == RULE_STOPPAGE;
}

/* As summary.json names it. */
const char *rule_kind_name(enum rule_kind kind);

/* Whatever their gains, levels, weights and times of day. */
bool rule_same_subject(const struct rule *a, const struct rule *b);
bool rules_have_subject(const rule_list *rules, const struct rule *rule);

/* In words, to be freed with g_free. */
char *rule_describe(const struct rule *rule, const struct workload *workload,
                    const struct topology *grid);

/* A copy of the grid that has the rules too, marked as fitted. The caller owns it. */
struct topology *rules_apply(const rule_list *rules, const struct workload *workload,
                             const struct topology *grid);

/* The nodes on which a queue's jobs ran. */
struct queue_nodes {
    bool *used; /* by node; free it with g_free */
    int32_t count;
    int64_t visits;
    int32_t late_count; /* of those that only the later half of the visits came to */
    bool complete;      /* the grid has all those hosts */
};

struct queue_nodes queue_nodes_find(const char *queue, const struct workload *workload,
                                    const struct topology *grid);

#endif
