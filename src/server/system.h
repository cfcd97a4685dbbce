/* system.h - the state of a live system: the engine, the jobs and the clock, over the store.
 *
 * A turn is system_begin_turn, any number of changes, and system_commit. Nothing that a turn did
 * may be told to anyone before its commit has succeeded. */
#ifndef PBSGRID_SYSTEM_H
#define PBSGRID_SYSTEM_H

#include "engine/engine.h"
#include "live/live_clock.h"
#include "live/setup.h"
#include "server/jobs.h"
#include "server/nodes.h"
#include "server/store/journal.h"
#include "server/transfer_log.h"

/* Pointers into the engine and the jobs do not outlast a turn. */
struct system {
    struct store *store;
    struct setup setup;
    struct live_clock clock;
    struct engine *engine;
    struct config *config;
    struct nodes *nodes;
    struct jobs *jobs;
    struct journal *journal;
    struct transfer_log transfers;
    GPtrArray *errands;  /* struct errand: what is to be done once this turn is committed */
    GArray *copies;      /* the ids of the transfers whose orders are unanswered */
    int64_t next_number; /* of a family */
    int64_t next_id;     /* of a job in the engine */
    int64_t next_prerequisite;
    /* While a request starts or requeues a job: which, and who sent it. */
    struct requested {
        const struct live_job *job;
        const char *by;
    } requested;
    int64_t real; /* the real time at the start of this turn */
    bool changed; /* this turn needs a durable commit */
};

/* Loads the system in that store, or makes one as the packed wishes say. NULL on failure. */
struct system *system_open(const char *path, GBytes *wishes, struct error *err);
void system_close(struct system *system); /* may be NULL */

/* Sets the clock's mode, and refuses any other wish that is not already met. */
int system_grant(struct system *system, GBytes *wishes, struct error *err);

/* Brings the engine up to the clock, and forgets jobs that completed long enough ago. */
void system_begin_turn(struct system *system, int64_t real);

/* After a failure, only system_reload and system_close may be called. */
int system_commit(struct system *system, struct error *err);
/* Goes back to the last commit. */
int system_reload(struct system *system, struct error *err);

/* Lets the engine act on the inputs that it has just been given. */
void system_settle(struct system *system);

/* Gives a job these holds, and holds or releases it in the engine to match. */
void system_set_holds(struct system *system, struct live_job *job, int64_t holds);

/* Call after changing the server's or a queue's attributes. */
void system_reconfigure(struct system *system);

struct job_name {
    char text[JOB_ID_SIZE];
};

struct job_name system_job_name(const struct system *system, const struct live_job *job);

/* Ends a job that the engine would not take. */
void system_reject(struct system *system, struct live_job *job, const char *reason);

/* Drops a family that has retired. */
void system_forget(struct system *system, struct family *family);

int system_advance(struct system *system, int64_t interval, struct error *err);
void system_drain(struct system *system);
/* The same, but no further than until that job is complete. */
void system_drain_for(struct system *system, const struct live_job *job);

/* The real time left until a job or transfer can progress, or NEVER. */
int64_t system_wait(struct system *system, int64_t real);

/* A job number that is never given again. */
int64_t system_take_number(struct system *system);

#endif
