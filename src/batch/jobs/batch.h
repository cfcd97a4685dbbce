/* batch.h - the state of a PBS batch system over an engine: its queues, its jobs and what became of
 * those that it has forgotten. It has no store, log or socket. A driver that wants those listens to
 * its notices. */
#ifndef PBSGRID_JOBS_BATCH_H
#define PBSGRID_JOBS_BATCH_H

#include "batch/jobs/history.h"
#include "engine/engine.h"
#include "lib/base/dialect.h"

enum notice_kind {
    /* What a store must keep. Members that have changed are in jobs->unsaved. */
    NOTICE_SETTLED, /* a request has given the engine inputs */
    NOTICE_NUMBER_TAKEN,
    NOTICE_SERVER_CHANGED,
    NOTICE_PARTNERS_CHANGED,
    NOTICE_QUEUE_CHANGED,        /* queue */
    NOTICE_QUEUE_REMOVED,        /* queue */
    NOTICE_FAMILY_ADDED,         /* family, script */
    NOTICE_FAMILY_CHANGED,       /* family */
    NOTICE_FAMILY_FORGOTTEN,     /* family, which the history now has */
    NOTICE_PREREQUISITE_CHANGED, /* prerequisite */
    NOTICE_PREREQUISITE_DROPPED, /* prerequisite */
    /* What happens to a job. */
    NOTICE_ENQUEUED,         /* queue */
    NOTICE_SUBMITTED,        /* by */
    NOTICE_MODIFIED,         /* by */
    NOTICE_MOVED,            /* by, queue */
    NOTICE_PREREQUISITE_MET, /* prerequisite */
    NOTICE_DELETED,          /* by */
    NOTICE_STARTED,          /* by, or NULL for the scheduler */
    NOTICE_RUN_CHANGED,      /* its limits, or whether it is suspended */
    NOTICE_SIGNALLED,        /* by, signal_name */
    NOTICE_SIGNAL_DUE,       /* signal, which its real processes must get */
    NOTICE_REQUEUED,         /* by, or NULL for a fault */
    NOTICE_FINISHED,
    /* What happens to an advance reservation. */
    NOTICE_RESERVATION, /* reservation */
};

/* It is borrowed for the call. */
struct notice {
    enum notice_kind kind;
    struct live_job *job;
    const struct family *family;
    const struct queue *queue;
    const struct prerequisite *prerequisite;
    const GString *script;
    const char *by; /* who asked for it */
    const char *signal_name;
    int signal;
    struct reservation_record {
        char type; /* as in PBS Pro's accounting log */
        const char *id;
        const struct attribute_list *fields;
    } reservation;
};

/* Any function may be NULL. Only react may call the engine. */
struct batch_observer {
    void (*notice)(const struct notice *notice, void *context);
    void (*record)(const struct record *record, void *context); /* after the batch system has it */
    bool (*react)(void *context); /* as struct reaction; returns whether it did anything */
    void *context;
};

/* What is fixed when a batch system is made. The names are borrowed. */
struct batch_terms {
    const char *name, *short_name; /* of the server: whole, and up to its first dot */
    bool lenient, execute;
    bool grid_may_grow; /* so a job that no node could run waits, and is not rejected */
    enum dialect dialect;
};

struct batch {
    struct batch_terms terms;
    struct batch_observer observer;
    struct engine *engine;
    struct config *config;
    struct jobs *jobs;
    struct history *history;
    GTree *node_accounts; /* by name, whose jobs alone a node takes; both are interned */
    int64_t next_number;  /* of a family */
    int64_t next_id;      /* of a job in the engine */
    int64_t next_prerequisite;
    int64_t reservation_due; /* no reservation begins or ends before this */
    int64_t real;            /* the real time, which the driver keeps up */
    /* While a request starts or requeues a job: which, and who sent it. */
    struct requested {
        const struct live_job *job;
        const char *by;
    } requested;
};

void batch_notify(const struct batch *batch, struct notice notice);

int64_t batch_now(const struct batch *batch);
const struct topology *batch_topology(const struct batch *batch);

/* Lets the engine act on the inputs that it has just been given. */
void batch_settle(struct batch *batch);

/* Gives a job these holds, and holds or releases it in the engine to match. */
void batch_set_holds(struct batch *batch, struct live_job *job, int64_t holds);

/* A job number that is never given again. */
int64_t batch_take_number(struct batch *batch);

bool batch_sends_mail(const struct batch *batch);

/* What follows the number in the id of a job that is submitted now, and in that family's. A job
 * keeps its id when the settings change. */
const char *batch_new_suffix(const struct batch *batch);
const char *batch_suffix_of(const struct batch *batch, const struct family *family);

/* The number in a family's id, which is another for a guest. */
int64_t batch_id_number(const struct batch *batch, int64_t number);

struct job_name {
    char text[JOB_ID_SIZE];
};

/* index may also be JOB_ID_NO_INDEX or JOB_ID_WHOLE_ARRAY. */
struct job_name batch_name_of(const struct batch *batch, int64_t number, int64_t index);
struct job_name batch_job_name(const struct batch *batch, const struct live_job *job);

#endif
