/* rule.h - one thing that a site is estimated to have done. Names belong to the workload. */
#ifndef PBSGRID_RULE_H
#define PBSGRID_RULE_H

#include "base/array.h"
#include "workload/workload.h"

enum rule_kind {
    RULE_OUTAGE,   /* announced, so that the site drained */
    RULE_STOPPAGE, /* no job started, and those that ran went on */
    RULE_LIMIT,
    RULE_QUEUE_HOSTS,
    RULE_ONE_USER,
    RULE_CYCLE,
};

struct rule {
    enum rule_kind kind;
    int32_t site;           /* of an outage or a stoppage; NONE for all */
    int64_t start, end;     /* of the same */
    struct run_limit limit; /* its queue is also that of RULE_QUEUE_HOSTS */
    int64_t peak;           /* the most that the log shows under the limit, in its unit */
    int64_t cycle;
    /* Once it is kept, by how much it lowered the wait error; before, a guess in seconds. */
    double gain;
};

typedef LIST_OF(struct rule) rule_list;

/* As summary.json names it. */
const char *rule_kind_name(enum rule_kind kind);

/* Whatever their gains and the levels of their limits. */
bool rule_same_subject(const struct rule *a, const struct rule *b);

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

/* The node on which the job's recorded share ran, or NONE. */
int32_t recorded_node(const struct workload *workload, const struct topology *grid, int32_t row,
                      int32_t share);

#endif
