/* plan.h - what a job's attributes come to in a queue. Making a plan changes nothing. */
#ifndef PBSGRID_SERVER_PLAN_H
#define PBSGRID_SERVER_PLAN_H

#include "batch/request/submission.h"
#include "server/system.h"

#define ROUTE_HOPS_MAX 10

struct applicant {
    const struct attribute_list *attributes;
    int64_t uid, submit;
    int64_t count; /* how many members come together */
};

typedef struct job_plan {
    struct queue *queue;
    struct attribute_list attributes; /* with the queue's defaults */
    struct submission submission;     /* its spec lacks only id and held */
    bool scheduled;                   /* otherwise it has only attributes, and no submission */
    struct queue *entered[ROUTE_HOPS_MAX + 1];
    int32_t entered_count;
} plan_t;

struct applicant applicant_of(const struct live_job *job, const struct attribute_list *attributes,
                              int64_t count);

/* Each of these returns NULL, with Torque's number, if the job is refused. */

/* For a job that enters the queue. It checks all the queue's rules, and adds its defaults. */
plan_t *plan_entry(struct system *system, const struct applicant *applicant, struct queue *queue,
                   bool routed, struct error *err);
/* For a job that is in the queue, whose limits on resources count only with limited. */
plan_t *plan_in_place(struct system *system, const struct applicant *applicant, struct queue *queue,
                      bool limited, struct error *err);

/* For a change that is nothing to the scheduler. */
plan_t *plan_attributes_only(const struct attribute_list *attributes, struct queue *queue);

void plan_destroy(plan_t *plan); /* may be NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_t, plan_destroy)

/* Gives the plan, whose attributes are packed, to a member that is not complete. */
void plan_apply(struct system *system, const plan_t *plan, GBytes *packed, struct live_job *job);

#endif
