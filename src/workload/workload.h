/* workload.h - the jobs to replay, in memory. Once read it does not change, so that any number of
 * replays can share it. A job is named by its row. Names are numbers in workload.names, or NONE. */
#ifndef PBSGRID_WORKLOAD_WORKLOAD_H
#define PBSGRID_WORKLOAD_WORKLOAD_H

#include "base/array.h"
#include "lib/script/depend.h"
#include "resource/shape.h"
#include "resource/topology.h"
#include "text/calendar.h"
#include "workload/compact.h"
#include "workload/names.h"

#define WORKLOAD_MAX_JOBS 100000000

enum workload_format { WORKLOAD_LOG, WORKLOAD_SWF, WORKLOAD_TABLE, WORKLOAD_WORKFLOW };

/* Why a row is only load, and no job of the results. */
enum background {
    BACKGROUND_NONE,
    BACKGROUND_UNENDED,  /* a log's job that starts and has no E record */
    BACKGROUND_REQUEUED, /* an earlier run of a log's job */
    BACKGROUND_PART,     /* the rest of a run, after a suspension or a release of nodes */
    /* It was deleted before it started: it has a cancel, no recorded start, and a run time of 0. */
    BACKGROUND_DELETED,
};

/* What many jobs have in common, kept once. */
struct job_traits {
    int32_t user, group, queue, account, qos, server, partition, origin; /* names */
    int32_t shape; /* index into workload.shapes; its chunks have the memory and GPUs */
    int32_t exit_status, priority;
    enum background background;
};

#define JOB_TRAITS_INIT \
    ((struct job_traits){ .user = NONE, \
                          .group = NONE, \
                          .queue = NONE, \
                          .account = NONE, \
                          .qos = NONE, \
                          .server = NONE, \
                          .partition = NONE, \
                          .origin = NONE })

/* The workload keeps the records below compact: their members are int64_t, and then int32_t. */
struct workload_job {
    int64_t submit, runtime, walltime;
    uint32_t id;    /* where its text begins in workload.ids */
    int32_t traits; /* index into workload.traits */
};

/* Consecutive items of one of the workload's arrays. */
struct slice {
    int32_t first, count;
};

/* What a log or a trace says became of a job. */
struct recorded_run {
    int64_t eligible;
    int64_t start;      /* NEVER when it is not known */
    struct slice hosts; /* of workload.shares */
    int32_t crowded;    /* it asked for whole hosts, and yet the log shows another job on one */
    int32_t continued;  /* the next row is the next part of this run */
    int32_t end_stated; /* a record of a requeued run gives its end */
};

/* What a log's job had of one host. */
struct host_share {
    int64_t memory;
    int32_t host; /* a number in workload.hosts */
    int32_t cores, gpus;
    int32_t top_slot, top_gpu; /* the highest numbers of those; top_gpu is NONE if it has none */
    int32_t properties;        /* a name: those that it asked for, as a chunk lists them */
    uint32_t vnodes;           /* a bit for each numbered vnode that it was on, modulo 32 */
    bool vnodes_alone;         /* it asked to have those to itself, and not the whole host */
};

#define HOST_SHARE_INIT ((struct host_share){ .top_gpu = NONE, .properties = NONE })

/* With a partition's name after it, the property that the partition's jobs ask for. */
#define PARTITION_PREFIX "partition="
/* With a number after it, what a job asks for that shares so many of a host's GPUs with others. */
#define SHARED_GPUS_PREFIX "shared-gpus-"

/* The least that a host must have had for what the log shows on it. */
struct logged_host {
    int64_t memory;
    int64_t job_memory;     /* the most that one job had of it */
    int64_t awaited_memory; /* the same, of the jobs that waited for a run there to end */
    int32_t cores, gpus;
    struct index_list properties; /* names, one property each */
};

/* One occurrence of an advance reservation, for as long as it was held. */
struct logged_reservation {
    int64_t start, end;
    int64_t imposed;    /* of maintenance, when it was confirmed; otherwise 0 */
    struct slice hosts; /* of workload.shares */
    int32_t queue;      /* a name */
    bool exclusive;
    bool overrun; /* its end is that of a run that was killed at the stated one */
};

/* The job waits until the parent has done what kind asks, and then for the delay. */
struct workload_link {
    int64_t delay;
    int32_t parent; /* a row */
    enum depend_kind kind;
    /* 0, or one more than an index into workload.arrays. The job then waits for all those members,
     * of which parent was the last in the record. */
    int32_t array;
};

/* What few jobs of a log or a trace ask for, or none. Start from JOB_NEEDS_INIT. */
struct job_needs {
    int64_t deadline;            /* absolute, or NEVER */
    int64_t cancel;              /* so long after its submission it is deleted, or NEVER */
    int64_t checkpoint_interval; /* 0 for none */
    int64_t checkpoint_size;
    struct slice inputs, outputs; /* of workload.files */
    struct slice after;           /* of workload.links */
    int32_t runs_once;            /* it is not rerunnable */
};

#define JOB_NEEDS_INIT ((struct job_needs){ .deadline = NEVER, .cancel = NEVER })

/* An input that a row writes has that row's size and site. */
struct workload_file {
    int64_t size;
    int32_t name, site; /* names */
    int32_t writer;     /* the row whose output it is, or NONE */
};

/* A job's record that gives no run. */
struct skipped_record {
    int64_t time;
    const char *reason; /* static */
};

/* Three hours or more without a record. */
struct silence {
    int64_t start, end;
    bool gap; /* so long for this log that records may be missing */
};

/* Read the members freely; only the readers change them. */
struct workload {
    enum workload_format format;
    int32_t job_count;
    struct compact *jobs;
    struct compact *runs;  /* by row; NULL unless it is a log or a trace */
    struct compact *needs; /* by row; NULL when no row has any */
    int32_t *order;        /* the rows by time of submission; NULL when they are in that order */

    GPtrArray *inputs; /* the paths of the files that were read */
    GString *ids;
    struct names *names, *hosts;
    GPtrArray *traits, *shapes;
    GHashTable *trait_numbers, *shape_numbers;
    LIST_OF(struct host_share) shares;
    struct compact *files;
    LIST_OF(struct workload_link) links;
    LIST_OF(struct slice) arrays; /* of links, one to each member, which many jobs may share */
    LIST_OF(struct skipped_record) skipped;
    bool has_parts; /* some run is continued */

    int64_t start, end; /* a log's first and last record; otherwise the first and last submission */
    bool retimed;       /* the arrivals, and with them the starts, are no longer those recorded */
    int64_t load;       /* the factor by which a study has divided their gaps, or 0 */
    LIST_OF(struct silence) silences; /* of a log, in order */
    struct calendar calendar;
    struct logged_host *logged_hosts; /* by host; NULL unless it is a log */
    LIST_OF(struct logged_reservation) reservations;
    int32_t *reserved_in;   /* by row: one of those, or NONE; NULL if the log names none */
    int32_t pool_cores;     /* an SWF header's MaxProcs, or 0 */
    int32_t pool_nodes;     /* its MaxNodes, or 0 */
    int64_t epoch;          /* its UnixStartTime, or 0 */
    GHashTable *partitions; /* a partition's name -> the title that an SWF header gives it */
    GPtrArray *warnings;    /* of text */
    GPtrArray *unread;      /* those of the warnings that tell of input that was not read */
    GTree *unused;          /* a field's name -> how many jobs or records have it, as a pointer */

    GPtrArray *workflows, *tasks; /* the latter by row; NULL unless read from workflows' files */
    bool open_inputs; /* an input that nothing here provides is left for a live system to find */
};

struct workload *workload_create(void);
void workload_destroy(struct workload *workload); /* may be NULL */

/* "accounting", "swf", "table" or "workflow". */
const char *workload_format_name(enum workload_format format);

static inline struct workload_job workload_job(const struct workload *workload, int32_t row)
{
    return COMPACT_GET(workload->jobs, struct workload_job, row);
}

static inline struct recorded_run workload_run(const struct workload *workload, int32_t row)
{
    return COMPACT_GET(workload->runs, struct recorded_run, row);
}

static inline struct job_needs workload_needs(const struct workload *workload, int32_t row)
{
    return COMPACT_GET(workload->needs, struct job_needs, row);
}

static inline struct workload_file workload_file(const struct workload *workload, int32_t index)
{
    return COMPACT_GET(workload->files, struct workload_file, index);
}

static inline struct workload_link workload_link(const struct workload *workload, int32_t index)
{
    return workload->links.items[index];
}

static inline const char *workload_id(const struct workload *workload, int32_t row)
{
    return workload->ids->str + workload_job(workload, row).id;
}

static inline const struct job_traits *workload_traits(const struct workload *workload, int32_t row)
{
    return g_ptr_array_index(workload->traits, workload_job(workload, row).traits);
}

static inline const struct shape *workload_shape(const struct workload *workload, int32_t row)
{
    return g_ptr_array_index(workload->shapes, workload_traits(workload, row)->shape);
}

/* The rows in order of arrival. */
static inline int32_t workload_row_at(const struct workload *workload, int32_t position)
{
    return workload->order ? workload->order[position] : position;
}

/* When the job's wait begins. */
static inline int64_t workload_eligible(const struct workload *workload, int32_t row)
{
    return workload->runs ? workload_run(workload, row).eligible
                          : workload_job(workload, row).submit;
}

static inline bool workload_is_reserved(const struct workload *workload, int32_t row)
{
    return workload->reserved_in && workload->reserved_in[row] != NONE;
}

/* How many GPUs a host needs for that property; 0 if it is not one of shared GPUs. */
int32_t workload_shared_gpus(const char *property);

/* When the job is deleted, or NEVER. */
int64_t workload_cancel_time(const struct workload *workload, int32_t row);

/* The row of the last part of the run that this row begins or continues. */
int32_t workload_last_part(const struct workload *workload, int32_t row);

/* When the record shows the link to be met, its delay included. NEVER if it has no start for the
 * parent, or shows that the link is broken. */
int64_t workload_link_met(const struct workload *workload, struct workload_link link);

/* ---- For the readers ---- */

/* Each returns the index of the workload's own copy. */
int32_t workload_add_shape(struct workload *workload, const struct shape *shape);
int32_t workload_add_cores(struct workload *workload, int32_t cores);
int32_t workload_add_traits(struct workload *workload, const struct job_traits *traits);

/* For a view that replaces these members. The caller owns the copy. */
GTree *workload_copy_unused(const struct workload *workload);
void workload_free_shape(gpointer shape);

/* Needs for each row so far, with nothing in them. The caller owns the result. */
struct compact *workload_empty_needs(const struct workload *workload);

/* Appends a row, whose id it sets. run is NULL for a workload that has none, and needs for
 * a row that has none. Fails only past a limit. */
int workload_add_job(struct workload *workload, const char *id, struct workload_job job,
                     const struct recorded_run *run, const struct job_needs *needs,
                     struct error *err);
/* Adds a link to the needs, whose links must be the last that were added. */
void workload_add_link(struct workload *workload, struct job_needs *needs,
                       struct workload_link link);
/* The row's needs, until the next edit. */
struct job_needs *workload_edit_needs(struct workload *workload, int32_t row);
/* Counts what bears on scheduling and is not used, for the output to list. name is copied. */
void workload_count_unused(struct workload *workload, const char *name, int64_t count);
void workload_skip(struct workload *workload, int64_t time, const char *reason);
void workload_warn(struct workload *workload, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Marks the last warning as one about input that was not read. */
void workload_mark_unread(struct workload *workload);

/* Sets the order, and for all but a log the start and the end. */
void workload_finish(struct workload *workload);

#endif
