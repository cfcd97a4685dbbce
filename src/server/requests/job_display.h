/* job_display.h - a job's attributes as status replies give them. */
#ifndef PBSGRID_REQUESTS_JOB_DISPLAY_H
#define PBSGRID_REQUESTS_JOB_DISPLAY_H

#include "base/array.h"
#include "batch/attributes/packed.h"
#include "server/state/system.h"

/* The stored attributes that were last shown, which spares each column the unpacking. Zero it to
 * start, and free its entries. */
struct unpacked {
    GBytes *source;
    LIST_OF(struct packed_entry) entries;
    uint64_t name_bits; /* the attribute_bit of each */
};

struct job_display {
    struct unpacked *unpacked;
    const struct system *system;
    const struct family *family;
    const struct live_job *job; /* NULL for an array as a whole */
    enum rank rank;             /* of who asks */
    bool trusted;               /* who asks is the job's owner or an operator */
    struct attribute_list *out;
    struct survey *survey; /* only for the view of openpbs_display.h */
};

const struct queue *displayed_queue(const struct job_display *view);

static inline void display_add_date(const struct job_display *view, const char *name, int64_t time)
{
    if (time != NEVER)
        list_add_number(view->out, name, NULL, time / SECOND);
}

static inline GBytes *displayed_attributes(const struct job_display *view)
{
    return view->job ? view->job->attributes : view->family->attributes;
}

static inline bool displayed_has_run(const struct job_display *view)
{
    return view->job && live_job_has_run(view->job);
}

/* Adds to view->out the entries of the attribute called name, if the job has any. */
typedef void job_shower(const struct job_display *view, const char *name);

/* For one of job_attributes. */
job_shower *job_shower_for(const struct attribute_def *def);

#endif
