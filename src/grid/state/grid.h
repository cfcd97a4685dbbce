/* grid.h - the clock, the timers and the jobs, which all services share, and a pointer to what each
 * service keeps for itself. grid/wiring.h makes one. */
#ifndef PBSGRID_STATE_GRID_H
#define PBSGRID_STATE_GRID_H

#include "base/agenda.h"
#include "contract/grid_options.h"
#include "contract/record.h"
#include "grid/state/job_table.h"
#include "resource/fair_share.h"
#include "resource/fit.h"
#include "resource/routes.h"

#include <string.h>

#define LATELY_KEPT 509

struct job;

/* The order of these is the order of events within one instant. */
enum event_kind {
    EVENT_RUN_END,        /* job */
    EVENT_CHECKPOINT,     /* job */
    EVENT_OVERRUN,        /* job: a real or suspended run has outlived its booking */
    EVENT_OCCURRENCE,     /* advance reservation: one of its occurrences begins or ends */
    EVENT_SHARE,          /* resource: a shared flow on it is sent, or a booking begins or ends */
    EVENT_TRANSFER_END,   /* transfer */
    EVENT_CHANGE,         /* the timeline has something due */
    EVENT_ALARM,          /* the driver's own number */
    EVENT_START,          /* job: its firm booking begins */
    EVENT_BOOK,           /* job: its plan reaches the reservation services */
    EVENT_RELEASED,       /* resource: its waiters get another try */
    EVENT_MOVE_UP,        /* WAIT_START list: its jobs may be able to start at once */
    EVENT_SPACE,          /* site: outputs that wait for its space get another try */
    EVENT_ARRIVE,         /* job: it may be free to go to the scheduler */
    EVENT_BATCH,          /* an offline scheduler's period ends */
    EVENT_OFFER,          /* sites that have room ask the workflow manager for work */
    EVENT_MEMBERS,        /* the members of advance reservations get another try */
    EVENT_PASS,           /* run queue */
    EVENT_TOGETHER,       /* job: its parts at several sites are booked */
    EVENT_GIVE_UP,        /* job: its deadline is out of reach after this instant */
    EVENT_PUSH,           /* a replication period ends */
    EVENT_TRANSFER_QUEUE, /* shared transfers that wait for a place on a link may begin */
    EVENT_MIDNIGHT,       /* links' daily rates are booked a day further */
};

/* What is saved separately, so that saving costs in proportion to the change. */
enum row_kind {
    ROW_RULES,
    ROW_CONDITIONS,
    ROW_SITE,
    ROW_FILE,
    ROW_TRANSFER,
    ROW_ADVANCE,
    ROW_JOB,
    ROW_KINDS
};

/* The batch system's say in which jobs may start. Without rules its functions are NULL. */
struct start_hook {
    /* Why the job may not start now, or NULL. With only_stops, only what no run's end can change.
     */
    const struct reason *(*veto)(struct job *job, bool only_stops, void *context);
    /* The part of that which binds booked and forced jobs too. */
    const struct reason *(*machine_full)(const struct job *job, void *context);
    const struct reason *too_many_scripts; /* why a job passes over the nodes that are full */
    /* The job's run begins (1) or ends (-1). */
    void (*count)(struct job *job, int32_t sign, void *context);
    /* Its firm booking gains (1) or loses (-1) that span. */
    void (*hold)(struct job *job, int64_t start, int64_t end, int32_t sign, void *context);
    /* The first start, from that time on, at which the limits leave it room for so long among the
     * firm bookings; or NEVER. */
    int64_t (*first_room)(struct job *job, int64_t from, int64_t length, void *context);
    /* Whether jobs have been booked ahead, so that a veto may depend on the walltime. A restart
     * forgets it, so it may only save work. */
    bool (*looks_ahead)(const void *context);
    void *context;
    int64_t cycle;
    bool one_user_per_node, waits_for_nodes; /* as in struct run_rules */
};

/* Where records go. One about a job comes with the job, and its reason is yet to be worded. */
struct grid_listener {
    void (*emit)(const struct record *record, void *context);
    void (*report)(enum record_kind kind, const struct job *job, struct job_status *status,
                   void *context);
    void *context;
};

struct grid {
    const struct topology *topology;
    struct grid_options options;
    struct grid_listener listener;
    struct start_hook hook;

    int64_t now, began;
    int64_t poll, poll_phase; /* unless 0, passes come when the time plus the phase is a multiple */
    int64_t turn;             /* counts events and questions: an estimate holds for one */
    struct agenda events;
    struct agenda housekeeping; /* timers that are no progress by themselves */

    struct job_table jobs;
    int64_t next_serial;
    LIST_OF(struct job *) retired;      /* done, and freed when the event at hand is over */
    LIST_OF(struct spare_lists) spares; /* see job_take_spare_lists */
    struct booking_plan *spare_plan;    /* that a job had, for the next to use; or NULL */
    GStringChunk *strings;
    const char *lately_kept[LATELY_KEPT]; /* of those, by the address that they were copied from */
    const char **waiting_words; /* by resource, the words of REASON_RESOURCE; made on first use */
    GHashTable *changed[ROW_KINDS]; /* sets of keys; NULL while nobody saves the state */

    /* For every service to read. Only grid/booking can change the tables. */
    const struct tables *firm;     /* running jobs, admitted jobs and transfers */
    const struct tables *idle;     /* nothing booked, for what-if */
    const struct tables *promised; /* nodes only: the firm bookings and a discipline's promises */
    const int64_t *releases; /* by resource: above 0, and it rises with each gain of bandwidth */
    struct fair_share *fair_share; /* the shared transfers, in what the firm tables leave */
    struct needs *needs;
    struct fitter *fitter;
    struct network *network;
    struct conditions *conditions;
    struct site_agent *agents; /* by site */
    struct run_queue *queues;  /* by site; a model with one queue uses the first */
    struct catalogue *catalogue;
    struct policy_state *data_policies; /* what replication and eviction read; never saved */
    GPtrArray *advances;                /* struct advance, by id; NULL while there are none */

    /* Each is private to the service of that name. */
    struct wait_lists *wait_lists;
    struct books *books;
    struct timeline *timeline;
    struct transfers *transfers;
    struct replication *replication;
    struct input_planner *input_planner;
    struct input_bookings *input_bookings;
    struct information *information;
    struct offers *offers;
    struct placement_view *placement_view;
    struct invoker *invoker;
    struct reception *reception;
    struct steward *steward; /* NULL without a site policy */
    void *discipline;
};

#define ID_KEY(id) GSIZE_TO_POINTER((gsize)(id))

/* Notes that the row has to be saved again. */
static inline void grid_touch(struct grid *grid, enum row_kind kind, int64_t key)
{
    if (grid->changed[kind])
        g_hash_table_add(grid->changed[kind], ID_KEY(key));
}

static inline void grid_post(struct grid *grid, enum event_kind kind, int64_t time, int64_t id)
{
    const bool housekeeping = kind == EVENT_PUSH || kind == EVENT_CHANGE ||
                              kind == EVENT_MIDNIGHT || kind == EVENT_OCCURRENCE;

    agenda_push(housekeeping ? &grid->housekeeping : &grid->events,
                (struct event){ .time = time, .turn = id, .id = id, .kind = (int32_t)kind });
}

static inline void grid_emit(const struct grid *grid, struct record record)
{
    record.time = grid->now;
    grid->listener.emit(&record, grid->listener.context);
}

/* The grid's one copy of the text, which lives as long as it does. NULL gives NULL. */
static inline const char *grid_keep(struct grid *grid, const char *text)
{
    if (!text)
        return NULL;

    const char **kept = &grid->lately_kept[(uintptr_t)text % LATELY_KEPT];

    if (!*kept || strcmp(*kept, text) != 0)
        *kept = g_string_chunk_insert_const(grid->strings, text);
    return *kept;
}

#endif
