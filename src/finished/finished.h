/* finished.h - a replay's result folder, read back: its jobs, what each waited for, and what was
 * out of service. Times are microseconds on the workload's clock, and NEVER where there is none. */
#ifndef PBSGRID_FINISHED_H
#define PBSGRID_FINISHED_H

#include "audit/table.h"
#include "base/array.h"
#include "resource/topology.h"

#include <jansson.h>

/* Up to FATE_KILLED the job ran to an end. The last two have no row in jobs.csv. */
enum fate {
    FATE_SUCCEEDED,
    FATE_FAILED,
    FATE_WALLTIME,
    FATE_CUT,
    FATE_KILLED,
    FATE_CANCELLED,
    FATE_REJECTED,
    FATE_LOST,
    FATE_BACKGROUND,
    FATE_DELETED,
    FATES,
};

/* From PHASE_EARLY to PHASE_QUEUED the job is ready to start, and waits. From PHASE_RUN on it
 * holds cores. */
enum phase_kind {
    PHASE_HELD,
    PHASE_PARENT,
    PHASE_EARLY, /* before the window */
    PHASE_UNSENT,
    PHASE_INPUT,
    PHASE_QUEUED,
    PHASE_SUSPENDED,
    PHASE_RUN,
    PHASE_INTERRUPTED,
    PHASE_PREEMPTED,
    PHASE_REQUEUED,
    PHASE_KINDS,
};

/* A job's phases follow each other without a gap. */
struct job_phase {
    int64_t start, end;
    int64_t no_room; /* of PHASE_QUEUED: how long its site had fewer free cores than it needs */
    enum phase_kind kind;
    int32_t run;     /* the run that it is, or leads to */
    int32_t arrival; /* of PHASE_UNSENT and PHASE_INPUT */
};

struct finished_job {
    const char *id, *user, *queue, *reason; /* "" for none */
    int64_t submit, eligible, deadline, walltime, recorded_wait;
    int64_t start, end; /* of its last run */
    int64_t stored;     /* when its outputs had arrived too */
    int64_t ready;      /* when it was eligible, and its parents had ended */
    int64_t queued;     /* how long it was ready to start, and waited */
    int32_t cores;
    int32_t parent;                   /* the last to let it go, or NONE */
    int32_t last_run;                 /* the head of a list, or NONE */
    int32_t last_input, last_arrival; /* likewise */
    int32_t first_phase, phase_count;
    enum fate fate;
    bool exclusive, needs_memory, needs_gpus;
};

/* Grid-wide core numbers. */
struct core_block {
    int32_t first, count;
};

struct finished_run {
    int64_t start, end;
    int32_t job;
    int32_t next; /* of its job's runs, or NONE */
    int32_t first_block, block_count;
    int32_t site;  /* of its first core */
    int32_t after; /* the run that last left its nodes before it, or NONE */
    enum phase_kind kind;
    bool exclusive;
};

struct finished_route {
    struct index_list hops;
    int32_t site; /* where it ends */
    int64_t latency;
};

struct finished_input {
    const char *file;
    int32_t next; /* of its job's inputs, or NONE */
};

/* A file has come to a site. */
struct file_arrival {
    const char *file;
    const struct finished_route *route;
    int64_t sent, time;
    int32_t source, target, node; /* each may be NONE */
    int32_t next;                 /* of those that the same job asked for, or NONE */
};

/* The child cannot start before the parent has ended. */
struct job_edge {
    int32_t parent, child;
};

struct period {
    int64_t start, end;
};

enum downtime_kind { DOWNTIME_DOWN, DOWNTIME_OFFLINE, DOWNTIME_OUTAGE };

struct downtime {
    struct period when;
    enum downtime_kind kind;
    enum element element;
    int32_t index;
};

/* Holds until the next. Cores of nodes that take no work are closed, and not used. A job that has
 * its nodes to itself uses all their cores. */
struct room_step {
    int64_t time;
    int32_t used, closed;
};

struct finished_replay {
    const char *folder; /* borrowed, as is the summary */
    json_t *summary;
    struct topology *grid;
    struct period window;
    bool dated; /* the clock tells its dates */
    struct local_clock clock;
    bool has_record; /* the workload is a log or a trace, whose eligibility allows for parents */
    LIST_OF(struct finished_job) jobs; /* those of jobs.csv come first */
    LIST_OF(struct finished_run) runs;
    LIST_OF(struct core_block) blocks;
    LIST_OF(struct job_phase) phases;
    LIST_OF(struct finished_input) inputs;
    LIST_OF(struct file_arrival) arrivals;
    LIST_OF(struct job_edge) edges;
    LIST_OF(struct downtime) downtimes;  /* as grid.xml states them */
    GHashTable *closures[ELEMENT_KINDS]; /* see finished_closures */
    GArray **room;                       /* of struct room_step, for each site */
    GStringChunk *strings;
    GHashTable *numbers; /* a job's id -> its index plus 1 */
    GHashTable *routes;  /* text -> struct finished_route */
};

/* The summary.json of a replay or a comparison, which the caller owns; NULL on failure. */
json_t *finished_summary(const char *folder, struct error *err);

/* Refuses a folder whose tables are cut off. Clear the replay whether or not this fails. */
int finished_read(struct finished_replay *replay, const char *folder, json_t *summary,
                  struct error *err);
void finished_clear(struct finished_replay *replay);

/* As table_read, for one of the folder's tables. */
int finished_table(const struct finished_replay *replay, const char *name,
                   const char *const *columns, void (*take)(struct row *row, void *context),
                   void *context, struct error *err);

/* Each refuses the row for what the grid lacks. An empty cell is NONE. */
const struct finished_route *finished_route_in(const struct finished_replay *replay,
                                               struct row *row, int32_t column);
int32_t finished_name_in(const struct finished_replay *replay, struct row *row, int32_t column,
                         int32_t (*find)(const struct topology *, const char *));

/* When a node, storage element or link takes no work, by itself or with its site: periods in
 * order, which do not touch. NULL if it always does. */
const GArray *finished_closures(const struct finished_replay *replay, enum element element,
                                int32_t index);

/* Steps through the nodes of a run, each once. Start from a zeroed walk. */
struct node_walk {
    int32_t block, core;
    int32_t node, cores; /* the present node, and how many of its cores the run holds */
};
bool finished_next_node(const struct finished_replay *replay, const struct finished_run *run,
                        struct node_walk *walk);

static inline bool fate_ran(enum fate fate)
{
    return fate <= FATE_KILLED;
}

static inline bool phase_is_queueing(enum phase_kind kind)
{
    return kind >= PHASE_EARLY && kind <= PHASE_QUEUED;
}

#endif
