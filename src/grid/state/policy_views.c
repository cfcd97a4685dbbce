#include "grid/state/policy_views.h"

#include "grid/state/file.h"
#include "grid/state/job.h"

const char *job_view_user(const struct job_view *job)
{
    return job->job->user ? job->job->user : "";
}

const char *job_view_queue(const struct job_view *job)
{
    return job->job->queue ? job->job->queue : "";
}

int64_t job_view_submit(const struct job_view *job)
{
    return job->job->submit;
}

int64_t job_view_deadline(const struct job_view *job)
{
    return job->job->deadline;
}

int64_t job_view_walltime(const struct job_view *job)
{
    return job->job->walltime;
}

int64_t job_view_cores(const struct job_view *job)
{
    return job->job->need->cores;
}

int32_t job_view_priority(const struct job_view *job)
{
    return job->job->priority;
}

int32_t job_view_origin(const struct job_view *job)
{
    return job->job->origin;
}

int64_t channel_view_rate(const struct channel_view *channel)
{
    return channel->rate;
}

int64_t channel_view_left(const struct channel_view *channel)
{
    return channel->left;
}

int64_t demand_view_reads(const struct demand_view *demand)
{
    return demand->reads;
}

int64_t demand_view_all_reads(const struct demand_view *demand)
{
    return demand->all_reads;
}

int64_t demand_view_threshold(const struct demand_view *demand)
{
    return demand->threshold;
}

int64_t demand_view_size(const struct demand_view *demand)
{
    return demand->size;
}

bool demand_view_central(const struct demand_view *demand)
{
    return demand->central;
}

int64_t replica_view_last_use(const struct replica_view *replica)
{
    return replica->last_use;
}

int64_t replica_view_uses(const struct replica_view *replica)
{
    return replica->uses;
}

int64_t replica_view_slack(const struct replica_view *replica)
{
    return replica->slack;
}

int64_t replica_view_size(const struct replica_view *replica)
{
    return ((const struct replica *)((const char *)replica - offsetof(struct replica, use)))->size;
}
