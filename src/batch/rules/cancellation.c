#include "batch/rules/cancellation.h"

#include "batch/attributes/attribute_list.h"
#include "batch/rules/runs.h"

/* Stored beside a job's attributes, in seconds. */
#define JOB_CANCEL_TIME "(cancel time)"

void cancellation_plan(struct attribute_list *attributes, int64_t time)
{
    list_set(attributes, JOB_CANCEL_TIME, NULL, format_seconds(time).text);
}

void cancellation_arm(const struct batch *batch, const struct family *family)
{
    const char *text = packed_value(family->attributes, JOB_CANCEL_TIME, NULL);
    int64_t time;

    if (!text || parse_time(text, &time, NULL) < 0)
        return;
    for (int64_t i = 0; i < family->size; i++)
        if (family->members[i].state != JOB_DONE)
            engine_set_alarm(batch->engine, time, live_job_id(&family->members[i]));
}

static gboolean arm_family(G_GNUC_UNUSED gpointer number, gpointer family, gpointer batch)
{
    cancellation_arm(batch, family);
    return FALSE;
}

void cancellation_arm_all(const struct batch *batch)
{
    g_tree_foreach(batch->jobs->families, arm_family, (gpointer)batch);
}

/* The job may have ended meanwhile, and even been forgotten. */
void cancellation_ring(int64_t id, void *context)
{
    struct batch *batch = context;
    struct live_job *job = jobs_by_id(batch->jobs, id);

    if (job && job->state != JOB_DONE)
        run_delete(batch, job, packed_value(job->attributes, "Job_Owner", NULL));
}
