/* ledger.h - what the audit has read of a folder, and the steps that fill and check it. Each step
 * needs those above it. */
#ifndef PBSGRID_AUDIT_LEDGER_H
#define PBSGRID_AUDIT_LEDGER_H

#include "audit/audit.h"
#include "audit/table.h"
#include "resource/topology.h"

#include <inttypes.h>
#include <jansson.h>

__extension__ typedef __int128 sum_t;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SECONDS(time) (format_seconds(time).text)

/* A job with its last run, or a run of runs.csv. */
struct audited_job {
    struct origin origin;
    const char *id;
    const char *user, *group, *queue, *account, *qos; /* NULL for none */
    int64_t submit, deadline;
    int64_t start, end; /* NEVER if it did not run */
    int64_t walltime;   /* as it asked; 0 for a run of runs.csv */
    int64_t allowed;    /* its walltime, at the speed of its slowest node */
    int64_t speed;      /* of that node, for a run of runs.csv */
    int64_t cores;
    int64_t displaced; /* when a fault last took something from it, or NEVER */
    int64_t replanned; /* the same, or when it was last preempted and requeued if that is later */
    int32_t earlier;   /* its latest interrupted run before this one, or NONE */
    int32_t namesake;  /* the run of runs.csv with its id that is listed before it, or NONE */
    int64_t admitted;  /* the line of events.csv with an admission that still stands, or 0 */
    guint first_range, range_count;
    guint first_site, site_count;
    bool succeeded;
    bool run_succeeded; /* whatever became of its outputs */
    bool exclusive;
    bool exempt;         /* from rules and outages */
    bool interrupted;    /* the job was requeued after this run */
    bool preempted;      /* and that was for another job, not for a fault */
    bool cut;            /* a fault ended this run, and the job with it */
    bool resumes;        /* from a checkpoint, and so with less walltime than it asked for */
    bool in_parts;       /* its cores are those of the parts that runs.csv lists */
    bool recorded_parts; /* and those are the parts that the workload records */
    bool goes_on;        /* it continues the run of the row before it */
    bool unsuspended;    /* and that was suspended for another job, so the policy binds this one */
    bool part;           /* it is one of those */
    bool cancelled;      /* before or during its run */
    bool cancellable;    /* its owner deletes it at some time */
    bool id_repeated;
};

/* Jobs that are booked ahead count towards the rules, and are not held to them. */
static inline bool run_is_bound(const struct audited_job *run)
{
    return !run->exempt && run->deadline == NEVER && run->site_count == 1;
}

/* The policy's limits also hold a run that resumes. */
static inline bool run_is_limited(const struct audited_job *run)
{
    return run_is_bound(run) || run->unsuspended;
}

/* When its walltime is up, as far as the folder shows. */
static inline int64_t run_planned_end(const struct audited_job *run)
{
    return MAX(run->end, run->start + (run->resumes ? 0 : MIN(run->allowed, TIME_MAX)));
}

/* Grid-wide core numbers, both included. */
struct core_range {
    int32_t first, last;
};

/* Those before NEED_MEMORY have a name. */
enum need_kind {
    NEED_AFTER,
    NEED_AFTER_NOT_OK,
    NEED_AFTER_ANY,
    NEED_AFTER_START,
    NEED_INPUT,
    NEED_OUTPUT,
    NEED_CHECKPOINT,
    NEED_GROUP,
    NEED_QUEUE,
    NEED_ACCOUNT,
    NEED_QOS,
    NEED_HOST,
    NEED_PROPERTIES,
    NEED_USES,
    NEED_MEMORY,
    NEED_GPUS,
    NEED_EXCLUSIVE,
    NEED_EXEMPT,
    NEED_PART,
    NEED_NODES,
    NEED_PACK,
    NEED_CANCEL,
    NEED_PAUSES,
    NEED_ARRAY,
    NEED_MEMBER
};

struct audited_need {
    struct origin origin;
    int32_t job;
    enum need_kind kind;
    int32_t subject; /* the parent, file, host, properties, array or a part's site; or NONE */
    int32_t site;    /* of an output, or NONE */
    int64_t amount;  /* or NONE */
    sum_t given;     /* the memory or GPUs that it held; the transfers and reads of its file */
    sum_t ahead;     /* of an input that is read, the bytes that came before the start */
};

/* A file on one storage element. Times that never came are NEVER. */
struct copy {
    struct origin origin;
    int32_t file, storage;
    int64_t number; /* NONE for a copy of grid.xml */
    int64_t size, booked, stored, removed;
    int64_t held_until; /* the last removal among this and earlier copies in the same place */
    bool master;
    bool explained; /* by the grid file, a transfer, or a job that brings it */
};

/* A file has come to a site. */
struct delivery {
    int32_t file, site;
    int64_t time;
};

enum load_kind {
    LOAD_MEMORY,
    LOAD_GPUS,
    LOAD_SCRATCH,
    LOAD_CONSUMABLE, /* its index counts through the grid's consumables for each node */
    LOAD_PORT,
    LOAD_HOP,
    LOAD_STORAGE,
    LOAD_KINDS
};

/* One resource. The index may be NONE. */
struct load {
    enum load_kind kind;
    int32_t index;
};

/* What summary.json should say. */
struct totals {
    int64_t completed, succeeded, killed, with_deadline, met_deadline;
    int64_t cancelled, deleted_in_queue, requeued_runs;
    int64_t lost, cut, missed_through_fault, interruptions, preempted_runs;
    int64_t first_submit, last_end;
    sum_t used, background_used, interrupted_used, preempted_used, waited, wan_bytes;
};

struct ledger {
    const char *folder;
    struct audit_report *report;
    struct topology *grid;
    GStringChunk *strings;
    GArray *jobs; /* those of jobs.csv, then the runs of runs.csv */
    GArray *ranges, *sites, *needs, *copies, *deliveries;
    GPtrArray *file_names;
    GHashTable *job_numbers, *file_numbers; /* text -> its index plus 1 */
    GHashTable *run_numbers;                /* an id -> its last run of runs.csv, plus 1 */
    GHashTable *loads[LOAD_KINDS];          /* a resource's index -> GArray of its changes */
    struct sharing *sharing;
    GHashTable *images; /* the files that are checkpoints */
    GArray *spells;     /* sorted, and merged where they overlap */
    GArray *upsets;     /* of int64_t, sorted: when something goes down or offline */
    char *summary_text;
    json_t *summary;
    struct totals totals;
};

/* ---- ledger.c ---- */

void ledger_init(struct ledger *ledger, const char *folder, struct audit_report *report);
void ledger_clear(struct ledger *ledger);

void ledger_fault(const struct ledger *ledger, struct origin origin, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The path of one of the folder's files. The ledger owns it. */
const char *ledger_path(const struct ledger *ledger, const char *name);

static inline struct audited_job *ledger_job(const struct ledger *ledger, int32_t job)
{
    return &g_array_index(ledger->jobs, struct audited_job, job);
}

/* What a table of the ledger has for that id, or NULL. */
struct audited_job *ledger_find(const struct ledger *ledger, GHashTable *numbers, const char *id);
/* The last run of runs.csv that has the id, and the one before a run; or NULL. */
struct audited_job *runs_last(const struct ledger *ledger, const char *id);
struct audited_job *runs_previous(const struct ledger *ledger, const struct audited_job *run);
/* The run that has the job's request: its first part, or else the job itself. */
const struct audited_job *job_first_part(const struct ledger *ledger,
                                         const struct audited_job *job);

/* As summary.json states it, or "". */
static inline const char *ledger_option(const struct ledger *ledger, const char *name)
{
    const char *value =
        json_string_value(json_object_get(json_object_get(ledger->summary, "options"), name));

    return value ? value : "";
}

/* Files, arrays and lists of properties are numbered as they are first named. */
int32_t ledger_file(const struct ledger *ledger, const char *name);

static inline const char *ledger_file_name(const struct ledger *ledger, int32_t file)
{
    return g_ptr_array_index(ledger->file_names, file);
}

/* Each is NONE for an empty cell, and refuses the row for a name that it does not know. */
int32_t cell_job(const struct ledger *ledger, struct row *row, int32_t column);
int32_t cell_in_grid(const struct ledger *ledger, struct row *row, int32_t column,
                     int32_t (*find)(const struct topology *, const char *));

/* The ledger's one copy of the text, or NULL for an empty cell. */
const char *cell_name(const struct ledger *ledger, const struct row *row, int32_t column);

/* How many items of a sorted array come before key. */
guint count_before(GArray *sorted, const void *key, GCompareFunc compare);

/* ---- The steps ---- */

int totals_read(struct ledger *ledger, struct error *err);

/* Over [start, end) an element is down, or at least offline, or in an outage. */
enum impairment { IMPAIRED_DOWN, IMPAIRED_OFFLINE, IMPAIRED_OUTAGE };

struct spell {
    enum impairment impairment;
    enum element element;
    int32_t index;
    int64_t start, end;
};

void timeline_read(const struct ledger *ledger);
/* When, within [start, end), a node, storage element or link is first down, by itself or with its
 * site; or NEVER. index may be NONE. */
int64_t timeline_down(const struct ledger *ledger, enum element element, int32_t index,
                      int64_t start, int64_t end);
/* Whether anything goes down or offline from first to last, both included. */
bool timeline_upset(const struct ledger *ledger, int64_t first, int64_t last);

int jobs_read(struct ledger *ledger, struct error *err);
bool job_is_at(const struct ledger *ledger, const struct audited_job *job, int32_t site);
bool job_is_on(const struct ledger *ledger, const struct audited_job *job, int32_t node);
/* The job's run, last or interrupted, that is under way on that node from start to end; or NULL. */
const struct audited_job *job_run_at(const struct ledger *ledger, const struct audited_job *job,
                                     int32_t node, int64_t start, int64_t end);
/* Steps through the nodes of a run: start from a zeroed cursor. */
struct node_cursor {
    guint range;
    int32_t next_core;
    int32_t node, cores; /* the present node, and how many of its cores this step covers */
};
bool job_next_node(const struct ledger *ledger, const struct audited_job *job,
                   struct node_cursor *cursor);
int32_t node_of_core(const struct topology *grid, int32_t core);

int runs_read(struct ledger *ledger, struct error *err);
void runs_check_resumptions(const struct ledger *ledger); /* after the needs are read */
/* Sets the job's cores and sites from that cell, and returns the speed of its slowest node. */
int64_t job_read_cores(const struct ledger *ledger, struct row *row, int32_t column,
                       struct audited_job *job);
struct audited_job job_begin(const struct ledger *ledger, const struct row *row, int32_t id_column);

/* For a job's needs from first to end, which are of one kind and subject and concern its nodes. */
void layout_check(const struct ledger *ledger, const struct audited_need *first,
                  const struct audited_need *end);

int needs_read(struct ledger *ledger, struct error *err);
struct audited_need *needs_find(const struct ledger *ledger, int32_t job, enum need_kind kind,
                                int32_t subject); /* or NULL */

/* What a list such as "fpga=2 ssd=1tb" gives for the name, or 0. The list may be NULL. */
int64_t listed_amount(const char *list, const char *name);

int copies_read(struct ledger *ledger, struct error *err);
/* A copy that could be read from start to end, of that size unless it is NONE; or NULL. */
const struct copy *copies_find(const struct ledger *ledger, int32_t file, int32_t storage,
                               int64_t start, int64_t end, int64_t size);
/* Explains a copy of that size, booked by wanted.booked and stored no sooner than wanted.stored. */
bool copies_explain(const struct ledger *ledger, struct copy wanted);

int transfers_read(struct ledger *ledger, struct error *err);

void copies_check(const struct ledger *ledger);
void needs_check(const struct ledger *ledger);
void scratch_check(const struct ledger *ledger);
/* When the wall clock first shows what it would show at that time, were it never changed. */
int64_t timeline_by_wall_clock(const struct ledger *ledger, int64_t unchanged);
void timeline_check(const struct ledger *ledger);

/* A run's beginning or end. */
struct turn {
    int64_t time;
    int32_t job;
    bool begins;
};

/* Of the runs that have a length, in order; within an instant the ends come first. */
GArray *turns_list(const struct ledger *ledger);
void cores_check(const struct ledger *ledger, const GArray *turns);
void rules_check(const struct ledger *ledger, const GArray *turns);

typedef void turn_taker(const void *context, const struct turn *turn);
void turns_sweep(const struct ledger *ledger, const GArray *turns, turn_taker *take,
                 const void *context);
/* Gives the runs the accounts and QOS that they have under the policy. Before its checks. */
void policy_apply_defaults(const struct ledger *ledger);
void policy_limits_check(const struct ledger *ledger, const GArray *turns);
void policy_times_check(const struct ledger *ledger);

/* Returns whether the resource has a limit. */
bool loads_add(const struct ledger *ledger, enum load_kind kind, int32_t index, int64_t start,
               int64_t end, int64_t amount, struct origin origin);
bool loads_are_limited(const struct ledger *ledger, struct load load);
void loads_check(const struct ledger *ledger);
/* What the booked rows leave of a limited resource at that time; *until is when that may change. */
int64_t loads_left(const struct ledger *ledger, struct load load, int64_t time, int64_t *until);

struct sharing *sharing_create(void);
void sharing_destroy(struct sharing *sharing);
/* A row without a rate. loads lists, as struct load, what it passes. asked may be NEVER. */
void sharing_add(const struct ledger *ledger, const GArray *loads, int64_t asked, int64_t start,
                 int64_t end, int64_t bytes, struct origin origin);
void sharing_check(const struct ledger *ledger);

void totals_check(const struct ledger *ledger);

#endif
