/* job_spec.h - a job as it is handed to the engine, which copies what it needs. */
#ifndef PBSGRID_CONTRACT_JOB_SPEC_H
#define PBSGRID_CONTRACT_JOB_SPEC_H

#include "resource/shape.h"
#include "resource/topology.h"

#define SIZE_UNKNOWN (-1)
#define JOB_MAX_ID INT32_MAX

/* With a job's id after it, the logical name of its checkpoint's image. */
#define CHECKPOINT_PREFIX ".checkpoint."

/* An input is read from wherever the catalogue has it. If it has no replica and no unfinished job
 * writes it, then with a size it appears at site (NONE: the origin), and with SIZE_UNKNOWN the job
 * waits for it.
 * An output has a size, and goes to site (NONE: where the job ran). */
struct job_file {
    const char *name;
    int64_t size;
    int32_t site;
};

/* Start from JOB_SPEC_INIT. Times are absolute, on the engine's clock. */
struct job_spec {
    int64_t id;                       /* the caller's choice: counted from 0, and never reused */
    const char *user, *group, *queue; /* may be NULL */
    const char *account, *qos;        /* that it asks for, or NULL */
    int64_t submit;      /* not in the past; jobs of one instant arrive in the order given */
    int64_t not_before;  /* held until then: qsub -a, a log's etime, or a recorded start */
    int64_t deadline;    /* NEVER for none */
    int64_t walltime;    /* what schedulers plan with, at speed 1 */
    int64_t runtime;     /* how long it really runs, at speed 1; past the walltime it is killed */
    int32_t exit_status; /* of a run that is not killed */
    int32_t priority;
    int32_t origin;  /* NONE for the first site with nodes */
    bool held;       /* until engine_release */
    bool unyielding; /* never preempted */
    bool rerunnable; /* requeued when a fault ends its run */
    bool exempt;     /* from the run rules, to which it still counts */
    bool executed;   /* a real process: the caller confirms its start, end and files */
    /* A simulated run saves an image of that size each interval (0: never), at another site if one
     * has room; after an interruption it resumes from the last that arrived. */
    int64_t checkpoint_interval, checkpoint_size;
    /* A workflow's segments, by any numbers above 0. A task of a segment waits until all that were
     * submitted for after_segment are done, and then for a site to ask for work. */
    int64_t segment, after_segment;
    const struct shape *shape;
    const struct shape *fallback; /* if not NULL, replaces shape once the job is scheduled anew */
    const struct job_file *inputs, *outputs;
    int32_t input_count, output_count;
};

#define JOB_SPEC_INIT ((struct job_spec){ .deadline = NEVER, .origin = NONE, .rerunnable = true })

#endif
