/* grid.h - the state that the services share, and how they set timers and speak. */
#ifndef PBSGRID_STATE_GRID_H
#define PBSGRID_STATE_GRID_H

#include "base/rng.h"
#include "contract/grid_options.h"
#include "contract/record.h"
#include "grid/state/job_queue.h"
#include "grid/state/policy_views.h"
#include "resource/fit.h"
#include "resource/routes.h"
#include "resource/slots.h"

__extension__ typedef __int128 work_t; /* core-microseconds */

/* The order of these is the order of events within one instant. */
enum event_kind {
    EVENT_RUN_END,      /* job */
    EVENT_CHECKPOINT,   /* job */
    EVENT_OVERRUN,      /* job: a real or suspended run has outlived its booking */
    EVENT_TRANSFER_END, /* transfer */
    EVENT_ALARM,        /* the driver's own number */
    EVENT_CHANGE,       /* the timeline has something due */
    EVENT_START,        /* job: its firm booking begins */
    EVENT_BOOK,         /* job: its plan reaches the reservation services */
    EVENT_RELEASED,     /* resource: its waiters get another try */
    EVENT_SPACE,        /* site: outputs that wait for its space get another try */
    EVENT_ARRIVE,       /* job: it may be free to go to the scheduler */
    EVENT_BATCH,        /* an offline scheduler's period ends */
    EVENT_OFFER,        /* sites that have room ask the workflow manager for work */
    EVENT_PASS,         /* run queue */
    EVENT_TOGETHER,     /* job: its parts at several sites are booked */
    EVENT_GIVE_UP,      /* job: its deadline is out of reach after this instant */
    EVENT_PUSH,         /* a replication period ends */
    EVENT_MIDNIGHT,     /* links' daily rates are booked a day further */
};

/* What is saved separately, so that saving costs in proportion to the change. */
enum row_kind { ROW_RULES, ROW_CONDITIONS, ROW_SITE, ROW_FILE, ROW_TRANSFER, ROW_JOB, ROW_KINDS };

struct policy_state {
    struct rng rng;
    GTree *counters; /* name -> int64_t */
};

/* Where a discipline runs: one for each site, or one for the whole grid. */
struct run_queue {
    struct job_queue jobs;
    int64_t timer;      /* of its next pass */
    int64_t ranked;     /* grid->charges when its jobs were last ranked */
    int32_t idle_cores; /* that no running job holds */
    bool released;      /* a booking ended since the last pass */
    bool vetoed;        /* the start hook held back one of its jobs in the last pass */
    bool broken;        /* a firm booking has taken what was promised */
};

/* Jobs that wait for one resource, or for one site's space. */
struct waiters {
    struct job_queue jobs;
    bool woken; /* an event for them is on its way */
};

struct site_agent {
    struct run_queue *queue;
    struct waiters for_space;
    int32_t busy_cores;
    int32_t bound_ahead;  /* jobs that have nodes here from some time to come */
    int64_t booked_cores; /* of jobs with firm bookings that have not started */
    int64_t queued_cores; /* of jobs without a deadline that wait here */
    work_t queued_work;
    int64_t used, used_since; /* core-milliseconds, counted up to that time */
};

/* The batch system's say in which jobs may start. Without rules its functions are NULL. */
struct start_hook {
    /* Why the job may not start now, or NULL. With only_stops, only what no run's end can change.
     */
    const char *(*veto)(struct job *job, bool only_stops, void *context);
    /* The part of that which binds booked and forced jobs too. */
    const char *(*machine_full)(const struct job *job, void *context);
    /* The job's run begins (1) or ends (-1). */
    void (*count)(struct job *job, int32_t sign, void *context);
    void *context;
    int64_t cycle;
    bool one_user_per_node, patient; /* as in struct run_rules */
};

struct grid {
    const struct topology *topology;
    struct grid_options options;
    struct record_sink sink;
    struct start_hook hook;
    int64_t now, began;
    int64_t turn;    /* counts events and questions: an estimate holds for one */
    int64_t charges; /* counts the times that ranks went out of date */
    int64_t next_serial, next_transfer;
    int64_t batch_timer, push_timer;
    struct event_queue events;
    struct event_queue chores; /* timers that are no progress by themselves */

    struct tables *firm;     /* running jobs, admitted jobs and transfers */
    struct tables *idle;     /* nothing booked, for what-if */
    struct tables *promised; /* nodes only: the firm bookings and a discipline's reservations */
    struct needs *needs;
    struct fitter *fitter;
    struct network *network;
    struct catalogue *catalogue;
    struct gis *gis;
    struct placement_view *view;

    struct timeline *timeline;
    uint8_t *conditions[ELEMENT_KINDS]; /* each element's own enum condition */
    int32_t impaired;                   /* how many are not up */
    int64_t era;                        /* counts the changes to them */

    GHashTable *jobs, *transfers; /* by id */
    GStringChunk *strings;
    struct site_agent *agents;
    struct run_queue *queues;
    struct waiters **waiters; /* by resource, made on first use */
    struct job_queue batch, stranded;
    struct waiters offered; /* by the workflow manager */
    bool starts_put_off;    /* booked jobs may be waiting for room on the machine */
    slot_list *slots;       /* by node */
    struct policy_state placement_state, order_state;
    struct error policy_fault; /* the first since the driver last asked */

    GHashTable *changed[ROW_KINDS]; /* sets of keys; NULL while nobody saves the state */
    LIST_OF(struct job *) retired;  /* done, and freed when the event at hand is over */

    /* Scratch space, good until the next call into another service. */
    claim_list claims;
    struct allocation found;
};

/* The catalogue starts empty. */
struct grid *grid_create(const struct topology *topology, const struct grid_options *options,
                         int64_t now, struct record_sink sink);
void grid_destroy(struct grid *grid);

/* Ends an event or an input. */
void grid_tidy(struct grid *grid);

#define ID_KEY(id) GSIZE_TO_POINTER((gsize)(id))

static inline void grid_touch(struct grid *grid, enum row_kind kind, int64_t key)
{
    if (grid->changed[kind])
        g_hash_table_add(grid->changed[kind], ID_KEY(key));
}

static inline void grid_post(struct grid *grid, enum event_kind kind, int64_t time, int64_t id)
{
    const bool chore = kind == EVENT_PUSH || kind == EVENT_CHANGE || kind == EVENT_MIDNIGHT;

    events_push(chore ? &grid->chores : &grid->events,
                (struct event){ .time = time, .turn = id, .id = id, .kind = (int32_t)kind });
}

static inline void grid_emit(const struct grid *grid, struct record record)
{
    record.time = grid->now;
    grid->sink.emit(&record, grid->sink.context);
}

/* The result lives as long as the grid. */
const char *grid_phrase(struct grid *grid, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A service, for the trace: CENTRAL(GSS), or AT(SSS, site). */
struct party {
    const char *service;
    int32_t site;
};

#define CENTRAL(service) ((struct party){ #service, NONE })
#define AT(service, site) ((struct party){ #service, (site) })

static inline void tell(const struct grid *grid, int64_t job, struct party sender,
                        struct party receiver, const char *message)
{
    if (grid->options.trace)
        grid_emit(grid, (struct record){ .kind = RECORD_MESSAGE,
                                         .message = &(struct message_record){
                                             sender.service, receiver.service, sender.site,
                                             receiver.site, job, message } });
}

/* Tells how a reservation went, and returns ok. */
static inline bool answer(const struct grid *grid, int64_t job, struct party sender,
                          struct party receiver, bool ok)
{
    tell(grid, job, sender, receiver, ok ? "RESERVATION_OK" : "RESERVATION_FAILED");
    return ok;
}

#endif
