#include "server/requests/standing.h"

#include "batch/rules/departure.h"
#include "batch/rules/routing.h"

static const char *explain_hold(const struct live_job *job)
{
    if (job->holds & HOLDS_BY_PEOPLE)
        return "it is held";
    if (job->holds & HOLD_DEPEND)
        return "it waits for the jobs that it depends on";
    if (job->holds & HOLD_SLOT_LIMIT)
        return "its array's slot limit is reached";
    if (job->holds & HOLD_ROUTE)
        return "it waits to be routed";
    return job->letter == 'W' ? "its start time has not come" : NULL;
}

static const char *explain_standstill(const struct system *system, const struct live_job *job)
{
    if (!list_flag(&system->batch->config->server, "scheduling"))
        return "scheduling is off";
    return list_flag(&job->queue->attributes, "started") ? NULL : "its queue is stopped";
}

static const char *explain_wait(const struct system *system, const struct live_job *job)
{
    static const char *const usual[] = {
        [JOB_HELD] = "it waits for an input",
        [JOB_STAGING_IN] = "its inputs are on their way",
        [JOB_QUEUED] = "it waits for cores",
        [JOB_BOOKED] = "its booked start has not come",
    };
    const char *reason =
        job->state == JOB_HELD ? explain_hold(job) : explain_standstill(system, job);
    struct job_status status;

    if (!reason && engine_job_status(system->batch->engine, live_job_id(job), &status))
        reason = status.reason;
    return reason ? reason : usual[job->state];
}

static char *explain_end(const struct live_job *job)
{
    if (job->outcome == OUTCOME_DELETED)
        return g_strjoin(": ", "deleted", job->reason, NULL);
    if (job->outcome == OUTCOME_KILLED)
        return g_strdup("killed at its walltime");
    if (job->outcome == OUTCOME_REJECTED && job->reason)
        return g_strconcat("rejected: ", job->reason, NULL);
    if (job->outcome == OUTCOME_ABORTED && job->reason)
        return g_strconcat("aborted: ", job->reason, NULL);
    return g_strdup(job->reason);
}

static char *explain_absence(const struct batch *batch, const struct live_job *job)
{
    const struct family *family = job->family;
    const struct partner *partner = departure_partner(batch, family);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s server %s", family->taken ? "handed to" : "on its way to",
                    family->partner);
    if (job->state == JOB_DONE && (job->away->letter != 'C' || job->away->stranded) && job->reason)
        g_string_append_printf(text, ": %s", job->reason);
    if (job->state != JOB_DONE && partner->trouble)
        g_string_append_printf(text, ", with which there is no contact: %s", partner->trouble);
    if (job->state != JOB_DONE && job->away->deleted)
        g_string_append(text, "; it is to be deleted");
    return g_string_free(text, false);
}

char *job_standing(const struct system *system, const struct live_job *job)
{
    g_autofree char *hindrance =
        job->counted.unrouted ? routing_hindrance(system->batch, job) : NULL;

    if (hindrance)
        return g_strconcat("it waits to be routed to ", hindrance, NULL);
    if (job->away)
        return explain_absence(system->batch, job);
    if (job->state == JOB_DONE)
        return explain_end(job);
    if (job->state == JOB_STAGING_OUT)
        return g_strdup("its outputs are on their way");
    return job->state < JOB_RUNNING ? g_strdup(explain_wait(system, job)) : NULL;
}
