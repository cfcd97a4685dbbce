/* record.h - what the engine tells its driver. A record, and all that it points to, is borrowed for
 * the call. Sites, nodes, storage and vertices are indexes into the topology. */
#ifndef PBSGRID_CONTRACT_RECORD_H
#define PBSGRID_CONTRACT_RECORD_H

#include "contract/reason.h"
#include "resource/share.h"
#include "resource/topology.h"

/* Torque's exit statuses for a run that the system ended. */
#define EXIT_WALLTIME (-11)
#define EXIT_CPUT (-12) /* only a real run can pass that limit */
#define EXIT_DELETED 271
#define EXIT_NODE_LOST (-4)

enum job_state {
    JOB_HELD,       /* by a hold, its start time, a dependency, or an input yet to be written */
    JOB_STAGING_IN, /* has a site and no deadline; its inputs are on their way */
    JOB_QUEUED,     /* waits for the discipline, the scheduler's period, or another try */
    JOB_BOOKED,     /* has a deadline, and was admitted with firm bookings */
    JOB_RUNNING,
    JOB_STAGING_OUT, /* its cores are free; its outputs are on their way */
    JOB_DONE,
};

enum job_outcome {
    OUTCOME_NONE,      /* not decided yet */
    OUTCOME_SUCCEEDED, /* ran, with exit status 0 */
    OUTCOME_FAILED,    /* ran, with another exit status, or an output could not be stored */
    OUTCOME_KILLED,    /* ran into its walltime */
    OUTCOME_DELETED,   /* on request; it ran if it has a start */
    OUTCOME_REJECTED,  /* never ran: no site could run it, or not by its deadline */
    OUTCOME_ABORTED,   /* never ran: a dependency or an input can no longer come */
};

/* A time that has not come, or does not apply, is NEVER. */
struct need;

struct job_status {
    int64_t id;
    enum job_state state;
    enum job_outcome outcome;
    enum reason_code reason_code; /* why it waits or did not succeed */
    const char *reason;           /* the same in words, for people only; NULL for REASON_NONE */
    int32_t site;                 /* NONE until it has one; the first, if co-allocated */
    int64_t submit, deadline;
    int64_t released;       /* when it left JOB_HELD */
    int64_t stage_in_start; /* when its inputs were booked */
    int64_t stage_in_end;   /* when the last of them arrived, or is expected to */
    int64_t start;          /* of a JOB_BOOKED job, the booked start */
    int64_t limit;          /* when its walltime is up; NEVER while it has yielded its nodes */
    int64_t end;            /* of the run */
    int64_t done;           /* after stage-out, or when it was turned away */
    int64_t kept;           /* of an interrupted run, the time that its last checkpoint saves */
    int32_t exit_status;    /* once it has an end */
    int32_t run_count;      /* 0 if it never started */
    int64_t input_bytes;    /* that it read; 0 until it is done, and if it never ran */
    int32_t inputs, hits;   /* how many it has; how many its site had when it asked for them */
    bool has_outputs;
    bool suspended;
    bool in_pieces;             /* preemption has suspended this run, now or earlier */
    bool displaced;             /* a fault, or something late, took away its booking or its run */
    const struct need *need;    /* that the shares meet; NULL if they were chosen for it */
    const struct share *shares; /* once booked or started; the script runs on the first */
    const struct slot_range *slots; /* once started */
    int32_t share_count, slot_count;
};

/* A job whose every run was interrupted has none that counts. */
static inline bool status_has_run(const struct job_status *job)
{
    return job->end != NEVER;
}

/* Its run ended with what it ran on, and it is not rerunnable. */
static inline bool status_was_cut(const struct job_status *job)
{
    return job->displaced && job->exit_status == EXIT_NODE_LOST;
}

enum transfer_kind {
    TRANSFER_STAGE_IN,
    TRANSFER_STAGE_OUT,
    TRANSFER_REPLICA, /* pushed, for no job */
    TRANSFER_READ,    /* a running job's reading of a local file */
};

/* In place of a rate: the bytes moved at whatever their fair share was. */
#define RATE_SHARED NONE

/* Bytes sent over [start, end), at a constant rate or at RATE_SHARED; they arrive the route's
 * latency later. It is reported when its transfer ends or is cancelled. */
struct stretch_record {
    int64_t transfer; /* NONE for a read */
    int64_t job;      /* that asked first; NONE for a push */
    enum transfer_kind kind;
    const char *file;
    const int32_t *route; /* vertices from source to target; just one within a site */
    int32_t route_length;
    int32_t source, target; /* storage elements; NONE where that end is the job's node */
    int32_t node;           /* whose port it passes, or NONE */
    int64_t start, end, rate, bytes;
    int64_t asked;  /* when its transfer was asked for; undefined for a read */
    bool cancelled; /* its transfer never arrives */
};

enum replica_change {
    REPLICA_BOOKED,  /* takes space from now */
    REPLICA_ARRIVED, /* can be read from now */
    REPLICA_REMOVED, /* evicted, overwritten, or its transfer cancelled */
};

/* The topology's own files are there from the start, and get no record for that. */
struct replica_record {
    enum replica_change change;
    const char *file;
    int32_t storage;
    int64_t size;
    bool master;
    int64_t id; /* tells it from the file's other replicas */
    bool evicted;
};

/* Only for executed jobs. Repeating an order, or its confirmation, is harmless. */
enum order_kind {
    ORDER_START, /* answer with engine_confirm_start */
    ORDER_END,   /* answer with engine_confirm_end */
    ORDER_COPY,  /* answer with engine_confirm_arrival */
};

struct order_record {
    enum order_kind kind;
    int64_t job;
    int32_t run_count;
    int64_t transfer; /* of ORDER_COPY */
    const char *file; /* of ORDER_COPY */
};

/* One service's message to another; only with the trace option. */
struct message_record {
    const char *sender, *receiver;      /* abbreviations, such as "GSS" */
    int32_t sender_site, receiver_site; /* NONE for a grid-wide service */
    int64_t job;                        /* NONE when it concerns no job */
    const char *message;                /* such as "RESERVATION_OK" */
};

/* An element's own condition has changed. What a site takes with it gets no record of its own, and
 * everything is up until a record says otherwise. The records of what follows from it come after.
 */
struct condition_record {
    enum element element;
    int32_t index;
    enum condition condition;
};

enum record_kind {
    RECORD_JOB,          /* a job changed state; after JOB_DONE the engine forgets it */
    RECORD_INTERRUPTION, /* a run was cut short, and its job (in job) will be scheduled anew */
    RECORD_PART,         /* a part of a run (in job); see replay/parts.h and replay/pieces.h */
    RECORD_RESUMPTION,   /* job: a replay's later part of a run starts */
    RECORD_STRETCH,
    RECORD_REPLICA,
    RECORD_ORDER,
    RECORD_MESSAGE,
    RECORD_CONDITION,
};

struct record {
    enum record_kind kind;
    int64_t time;
    union {
        const struct job_status *job;
        const struct stretch_record *stretch;
        const struct replica_record *replica;
        const struct order_record *order;
        const struct message_record *message;
        const struct condition_record *condition;
    };
};

/* emit must not call the engine. */
struct record_sink {
    void (*emit)(const struct record *record, void *context);
    void *context;
};

/* A driver's turn to answer records with inputs, such as releasing the jobs that depend on one that
 * has ended. It comes before the first event of an engine_run_until and after each, so those inputs
 * count in the same scheduling pass. It must not move the clock. */
struct reaction {
    void (*react)(void *context);
    void *context;
    void (*ring)(int64_t number, void *context); /* may be NULL if no alarm is set */
};

#endif
