/* jobs.h - a batch system's jobs. One qsub makes a family: a single job, or the members of an
 * array. Each member is one job of the engine. Read the structures freely. */
#ifndef PBSGRID_JOBS_JOBS_H
#define PBSGRID_JOBS_JOBS_H

#include "batch/attributes/packed.h"
#include "batch/depend/dependency.h"
#include "batch/jobs/guests.h"
#include "batch/queues/config.h"
#include "contract/record.h"
#include "lib/base/job_id.h"
#include "text/accounting_log.h"

/* Stored beside a job's attributes, and not shown under these names. So is JOB_DESTINATION. */
#define JOB_VERBATIM "(verbatim)" /* its resources are the attributes that take no -INDEX */
#define JOB_ASSUMED_WALLTIME "(assumed walltime)" /* its hour is a default, and never kills */
#define JOB_SUFFIX "(suffix)" /* of its id, if that was not the server's name; may be empty */

#define JOB_PRO_ARRAY "array_indices_submitted" /* the array is one of -J */
#define ARRAY_INDEX_MARK "^array_index^"

/* The engine holds a job for as long as it has any of these. */
enum hold {
    HOLD_SYSTEM = 1 << 0,
    HOLD_OTHER = 1 << 1,
    HOLD_USER = 1 << 2,
    HOLD_SLOT_LIMIT = 1 << 3,
    HOLD_DEPEND = 1 << 4, /* shown as s */
    HOLD_ROUTE = 1 << 5,  /* it is in a routing queue; not shown */
    HOLD_AWAY = 1 << 6,   /* it has left for another server; not shown */
};
#define HOLD_LETTERS "soul" /* by bit */
#define HOLDS_BY_PEOPLE (HOLD_SYSTEM | HOLD_OTHER | HOLD_USER)

/* What is known of the last run of a job that is executed. */
struct real_run {
    struct measured_use use;        /* its session is 0 until the script has started */
    char *trouble;                  /* why it did not run, or not to its end; may be NULL */
    char *undelivered;              /* what could not be copied back; may be NULL */
    bool lacked_input, lost_output; /* a stage-in failed; a stage-out did */
    bool has_output;                /* a run that has ended, maybe an earlier one, has left some */
    bool has_kill_delay;            /* qdel gave it one, in seconds; not stored */
    int64_t kill_delay;
    bool ending; /* not stored, for the engine repeats the order */
};

void real_run_destroy(struct real_run *run); /* may be NULL */

/* What another server has last said of a job that has left for it. */
struct away {
    char letter; /* T until it has said anything */
    bool started;
    bool deleted;  /* here, and the other server is to follow suit */
    bool stranded; /* some of its output could not be brought back, as its reason says */
    GBytes *shown; /* packed, as a status gave it there; may be NULL */
};

void away_destroy(struct away *away); /* may be NULL */

/* What the OpenPBS dialect shows of a job's past. Each may be NULL. */
struct job_remarks {
    char *exec_host; /* with the numbers that its chunks had on their hosts */
    char *comment;   /* who held it, or why it waited when it was deleted */
    char *deleted_by;
};

/* The states that a job can leave and come back to. */
#define PASSING_STATES "QHWRS"

/* Stored numbers are all int64_t. Those that struct job_status also has mean the same here. */
struct live_job {
    struct family *family;
    GBytes *attributes; /* packed; its family's, unless it was changed apart */
    struct queue *queue;
    int64_t index; /* in its array, or JOB_ID_NO_INDEX */
    int64_t rank;  /* its place in the order of arrival, which qorder exchanges */
    int64_t holds;
    int64_t not_before; /* 0 without a start time */
    int64_t queued, eligible, modified;
    int64_t state, outcome, site, exit_status, run_count;
    int64_t stage_in_start, stage_in_end, start, limit, end, done;
    int64_t paused, paused_since; /* the time that this run was suspended; since is NEVER if not */
    int64_t stopped;              /* it was suspended by a signal, so SIGCONT resumes it */
    int64_t exclusive;            /* its run has its nodes to itself */
    int64_t really_done;          /* the real time at which it was found done */
    char *reason;                 /* why it did not succeed; may be NULL */
    struct host_slots *slots;     /* host names are interned */
    struct host_slots *gpus;      /* the numbers of its GPUs, in the same form */
    /* For a job of unlike chunks: count of them on the host, with first for the chunk's index. */
    struct host_slots *pieces;
    int32_t slot_count, gpu_range_count, piece_count;
    struct real_run *real; /* NULL unless it has been executed */
    struct away *away;     /* NULL unless it has left. Its letter here is then T, until it is C */
    int64_t revision;      /* that of jobs when it last changed; not stored */
    int64_t last_in[sizeof PASSING_STATES - 1]; /* likewise, when it last changed in each */
    struct job_remarks remarks;
    char letter;
    bool unsaved, attributes_unsaved;
    bool dependency_broken;  /* that is why it is being aborted */
    uint64_t refused_routes; /* by bit, the destinations that will never take it */
    int32_t hops;            /* that retries have taken it; a circle of queues ends here */
    GQueue watchers;         /* the dependencies that name it */
    /* Private: what the totals last heard of it. */
    struct counted {
        struct queue *queue;
        struct census_entry entry;
        struct milestones milestones;
        bool limited, unrouted, stuck, on_nodes, running;
    } counted;
    GList unrouted;
};

struct family {
    int64_t number;
    int64_t uid;
    int64_t submit;
    int64_t first_id, size;   /* the members' ids in the engine follow each other */
    int64_t slot_limit;       /* 0 for none */
    int64_t awaited;          /* what is left of depend=on:COUNT */
    GBytes *attributes;       /* packed */
    struct live_job *members; /* by ascending index */
    int64_t running, limited; /* how many members are R, S or E; await a slot */
    struct parent_totals totals;
    int64_t next_limited;          /* no member before this one awaits a slot */
    int64_t modified, really_done; /* the latest of its members' */
    struct queue *retired_in;      /* once all are done */
    GList retirement;
    GPtrArray *prerequisites; /* what it waits for, which it owns; may be NULL */
    struct dependant dependant;
    GQueue watchers; /* the dependencies that name the whole array */
    /* Once it has left: for which server, under which token, and whether that has taken it. */
    char *partner, *token;
    bool taken;
    /* These are not stored. */
    int64_t revision;     /* the latest of its members' */
    char *refusal;        /* the last that another server gave it; may be NULL */
    const char *obstacle; /* private to departure.c */
    int64_t obstacle_revision;
};

struct jobs {
    GTree *families;     /* by number */
    GHashTable *by_id;   /* members, by their id in the engine */
    GHashTable *by_host; /* interned name -> GQueue of the members that run there */
    GPtrArray *unsaved;  /* members */
    GQueue to_release;   /* families that may have a slot free */
    GQueue to_judge;     /* families with news of their prerequisites */
    struct guests *guests;
    int64_t revision; /* it grows with each change */
    struct census census;
    int64_t unrouted;
    int64_t suspended, stuck; /* how many are S; are so by live_job_is_stuck */
    bool room_made;           /* a queue may now take a job that waits to be routed */
    /* Since a driver last cleared these, a job has become Q in some queue; one has left its nodes.
     */
    bool one_queued, one_left;
};

/* Members that follow each other in one family. */
struct job_span {
    struct family *family;
    struct live_job *first;
    int64_t count;
    bool whole_array;
};

struct jobs *jobs_create(const char *server); /* it borrows the name */
void jobs_destroy(struct jobs *jobs);         /* may be NULL */

/* Copies the head's stored members and takes its attributes. The members start as held, with no
 * index; give each its queue and attributes, and then call jobs_changed. */
struct family *jobs_add(struct jobs *jobs, const struct family *head);
/* For a retired family with no member unsaved, and no dependency to or from it. */
void jobs_remove(struct jobs *jobs, struct family *family);

/* Takes the engine's word on a job. */
void jobs_update(struct jobs *jobs, struct live_job *job, const struct job_status *status,
                 const struct topology *topology, int64_t now);
/* Call after changing a member: it updates its letter and the totals, and marks it unsaved. */
void jobs_changed(struct jobs *jobs, struct live_job *job);

struct live_job *jobs_by_id(const struct jobs *jobs, int64_t id); /* or NULL */
/* Finds "12", "12[]" or "12[3]" with any suffix but a guest's; "12" also names the array 12[]. */
int jobs_find(const struct jobs *jobs, const char *name, struct job_span *span, struct error *err);
const GList *jobs_on_host(const struct jobs *jobs, const char *host);

struct live_job *family_member(const struct family *family, int64_t index); /* or NULL */
struct job_span family_span(struct family *family);
bool family_is_array(const struct family *family);
bool family_is_complete(const struct family *family);
/* Where an array as a whole is said to be. */
struct queue *family_queue(const struct family *family);

int64_t live_job_id(const struct live_job *job);
void live_job_set_attributes(struct live_job *job, GBytes *attributes);
/* Its state, wherever it is. */
char live_job_letter(const struct live_job *job);
/* The engine has had it in that state after that revision of its jobs, however briefly. */
bool live_job_was_in(const struct live_job *job, char letter, int64_t after);
/* It runs, or its last run was not taken back. */
bool live_job_has_run(const struct live_job *job);
int64_t live_job_used(const struct live_job *job, int64_t now); /* of its walltime */
/* Its last run could not start, for the cause in real->trouble, and it waits for another try. */
bool live_job_is_put_off(const struct live_job *job);
/* It is that, or somebody has held or suspended it. */
bool live_job_is_stuck(const struct live_job *job);
struct milestones live_job_milestones(const struct live_job *job);

/* How a job that is complete has ended. */
struct ending {
    bool started, succeeded;
    int32_t exit_status; /* EXIT_DELETED if it has no run */
    const char *failure; /* what went wrong that the status does not tell; may be NULL */
};

struct ending live_job_ending(const struct live_job *job);

/* A name, an output path or a list of staged files, with an array member's index in the place of
 * ARRAY_INDEX_MARK, or else after a name or path of Torque's arrays. Free it; NULL if absent. */
char *live_job_text(const struct live_job *job, const char *name);

/* Adds Resource_List.neednodes, which is nodes unless a scheduler has set it. */
void job_add_neednodes(struct attribute_list *attributes);

/* The letters of the holds that people set, as bits. -1 (PBSE_BADATVAL) for any other letter. */
int holds_parse(const char *text, int64_t *holds, struct error *err);

/* Orders pointers to int64_t, for a GTree. */
int compare_numbers(const void *a, const void *b, void *unused);

/* "12.server", "12[].server" or "12[3].server". */
void job_name_format(int64_t number, int64_t index, const char *server, char text[JOB_ID_SIZE]);

#endif
