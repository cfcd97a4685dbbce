/* submission.h - turns a job's attributes into what the engine needs. Queues, arrays and
 * dependencies are the caller's: see lib/script/array_range.h and lib/script/depend.h. */
#ifndef PBSGRID_REQUEST_SUBMISSION_H
#define PBSGRID_REQUEST_SUBMISSION_H

#include "base/array.h"
#include "contract/job_spec.h"
#include "lib/base/attributes.h"

#define DEFAULT_WALLTIME HOUR
/* Of a staged file that is neither in the catalogue nor on disk. */
#define DEFAULT_FILE_SIZE (INT64_C(100) << 20)
/* In file_sizes, for an input that the job waits for until another has written it. */
#define SIZE_AWAITED "awaited"

struct grid;

struct submission_context {
    const struct topology *topology;
    struct grid *grid; /* only asked questions */
    int64_t now;       /* the submission time, on the engine's clock */
    int64_t epoch;     /* the calendar time, in microseconds, when that clock reads 0 */
    bool lenient;      /* ignore, with a note, what only another cluster has */
    bool openpbs;  /* batch/request/implied_select.h has judged its resources; walltime=0 kills */
    bool any_name; /* take a name that the topology lacks for a property, as a log's job needs */
    bool skip_fit_check;                 /* do not ask whether any node could run it */
    const struct attribute_list *server; /* its attributes; may be NULL */
    const struct attribute_list *queue;  /* likewise, with its name */
    const char *queue_name;
    /* If not NULL, it has the consumables and limits in the place of topology. */
    const struct topology *described;
    int64_t expected_nodes;     /* a job may ask for so many, though the grid has fewer as yet */
    const char *queue_property; /* what its queue asks of every node; may be NULL */
    const char *const *closed_nodes; /* would not take its owner's jobs; may be NULL */
    bool executed;                   /* the script is really run */
    /* The size of the real file at path, or SIZE_UNKNOWN. May be NULL. A relative path has already
     * been joined to the attribute init_work_dir, if the job has one. */
    int64_t (*file_size)(const char *path, void *data);
    void *data;
};

struct submission_note {
    int32_t line; /* of the script, else 0 */
    bool ignored; /* a request was set aside; otherwise the note tells what was assumed */
    char *text;   /* a clause, such as "property dc2 ignored: no node has it" */
};

/* Owns all that spec points to, and must not be moved while spec is in use. The caller sets the
 * spec's id, user, queue, executed and after. */
struct submission {
    struct job_spec spec;
    struct shape shape;
    char *select; /* with default_chunk added, if that decides its cores; else NULL */
    LIST_OF(struct job_file) inputs, outputs;
    int32_t gpu_flags;     /* the mode of its GPUs, as Torque numbers it */
    bool default_walltime; /* the job gave none */
    LIST_OF(struct submission_note) notes;
    int32_t error_line; /* after a failure: the script line at fault, else 0 */
};

/* Returns 0, or -1 with Torque's number in err->pbs_code and the cause alone in the message: 15002
 * for an unknown attribute, 15016 for a bad value, 15037 for an unknown resource, 15038 for a
 * request that no site can ever hold, 15131 for a malformed node request. Either way the caller
 * clears the submission afterwards. */
int submission_build(struct submission *submission, const struct attribute_list *attributes,
                     const struct submission_context *context, struct error *err);

void submission_clear(struct submission *submission);

#endif
