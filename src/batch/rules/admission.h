/* admission.h - what a job's attributes come to in a queue. Making an admission changes nothing. */
#ifndef PBSGRID_RULES_ADMISSION_H
#define PBSGRID_RULES_ADMISSION_H

#include "batch/jobs/batch.h"
#include "batch/request/submission.h"

#define ROUTE_HOPS_MAX 10

struct applicant {
    const struct attribute_list *attributes;
    int64_t uid, submit;
    int64_t count; /* how many members come together */
};

typedef struct admission {
    struct queue *queue;
    struct attribute_list attributes; /* with the queue's defaults */
    struct submission submission;     /* its spec lacks only id and held */
    bool scheduled;                   /* otherwise it has only attributes, and no submission */
    struct queue *entered[ROUTE_HOPS_MAX + 1];
    int32_t entered_count;
} admission_t;

struct applicant applicant_of(const struct live_job *job, const struct attribute_list *attributes,
                              int64_t count);

/* For a submission_context: the size of a file of this machine. */
int64_t real_file_size(const char *path, void *unused);

/* Each of these returns NULL, with Torque's number, if the job is refused. */

/* For a job that enters the queue. It checks all the queue's rules, and adds its defaults. */
admission_t *admission_enter(struct batch *batch, const struct applicant *applicant,
                             struct queue *queue, bool routed, struct error *err);
/* For a job that is in the queue, whose limits on resources count only with limited. */
admission_t *admission_in_place(struct batch *batch, const struct applicant *applicant,
                                struct queue *queue, bool limited, struct error *err);

/* For a change that is nothing to the scheduler. */
admission_t *admission_attributes_only(const struct attribute_list *attributes,
                                       struct queue *queue);

void admission_destroy(admission_t *admission); /* may be NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(admission_t, admission_destroy)

/* Gives the admission, whose attributes are packed, to a member that is not complete. */
void admission_apply(struct batch *batch, const admission_t *admission, GBytes *packed,
                     struct live_job *job);

#endif
