/* fit.h - finds nodes and an interval for a need at one site, by its choice of nodes.
 * Queries only read the tables. A run of no length still needs its cores free at its instant. */
#ifndef PBSGRID_FIT_H
#define PBSGRID_FIT_H

#include "resource/allocation.h"
#include "resource/fit_terms.h"
#include "resource/need.h"

/* How long so much work takes on nodes of that speed. */
static inline int64_t at_speed(int64_t time, int64_t speed)
{
    return speed == FACTOR_ONE ? time : MIN(scale_up(time, FACTOR_ONE, speed), TIME_MAX);
}

struct fit_query {
    const struct tables *tables;
    const struct need *need;
    int32_t site;
    int64_t walltime;    /* at speed 1 */
    int64_t from, until; /* the first and the last start of interest */
    int64_t deadline;    /* by which it must end, or NEVER */
    bool by_count;       /* for a fluid need: count cores, and leave the nodes open */
    bool even_closed;    /* as if every node were open */
    bool not_full;       /* only nodes that are not marked full */
    bool at_any_speed;   /* walltime is the span itself; the end that is found means nothing */
    uint64_t user;       /* unless 0, it shares a node only with this user; see fitter_user */
    const struct fit_terms *terms; /* may be NULL */
};

struct fitter;

struct fitter *fitter_create(const struct topology *topology);
/* Takes the place of each site's own choice of nodes, unless it is NULL. */
void fitter_set_choice(struct fitter *fitter, const struct node_choice *choice);
void fitter_destroy(struct fitter *fitter);

/* The earliest start, and among those the fastest nodes. False, with found undefined, for none. */
bool fitter_find(struct fitter *fitter, const struct fit_query *query, struct allocation *found);

/* A quick test for the query's job, which holds these nodes in the tables from after query->until.
 * False only if fitter_find would fail even with them given back. */
bool fitter_may_improve(struct fitter *fitter, const struct fit_query *query,
                        const struct allocation *held);

/* Whether the site's count of free cores alone answers the query. */
bool fitter_only_counts(const struct fitter *fitter, const struct fit_query *query);

/* No query finds a closed node. */
void fitter_close_node(struct fitter *fitter, int32_t node, bool closed);
/* Its machine can run no more scripts for now. */
void fitter_mark_full(struct fitter *fitter, int32_t node, bool full);
bool fitter_has_full_nodes(const struct fitter *fitter);
/* The number that stands for a user's name, which may be NULL. */
uint64_t fitter_user(const char *name);
/* A run of that user's comes to the node (1) or leaves it (-1). */
void fitter_count_user(struct fitter *fitter, int32_t node, uint64_t user, int32_t sign);
bool fitter_has_other_user(const struct fitter *fitter, int32_t node, uint64_t user);

/* Of the site's nodes. */
int64_t fitter_top_speed(const struct fitter *fitter, int32_t site);
bool fitter_one_speed(const struct fitter *fitter, int32_t site);

#endif
