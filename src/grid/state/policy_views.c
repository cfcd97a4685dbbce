#include "grid/state/policy_views.h"

#include "grid/state/file.h"
#include "grid/state/job.h"

const char *job_view_user(const struct job_view *job)
{
    return job->job->user ? job->job->user : "";
}

const char *job_view_group(const struct job_view *job)
{
    return job->job->group ? job->job->group : "";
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
    return demand->grid->options.replication_threshold;
}

int64_t demand_view_size(const struct demand_view *demand)
{
    return demand->file->size;
}

bool demand_view_central(const struct demand_view *demand)
{
    return demand->central;
}

const char *demand_view_file(const struct demand_view *demand)
{
    return demand->file->name;
}

int32_t demand_view_site(const struct demand_view *demand)
{
    return demand->site;
}

const struct policy_state *demand_view_state(const struct demand_view *demand)
{
    return demand->grid->data_policies;
}

int64_t replica_view_last_use(const struct replica_view *replica)
{
    return replica->replica->use.last_use;
}

int64_t replica_view_uses(const struct replica_view *replica)
{
    return replica->replica->use.uses;
}

int64_t replica_view_slack(const struct replica_view *replica)
{
    return replica->replica->use.slack;
}

int64_t replica_view_size(const struct replica_view *replica)
{
    return replica->replica->size;
}

const struct policy_state *replica_view_state(const struct replica_view *replica)
{
    return replica->state;
}
