#include "server/execute/run_machines.h"

const char *machine_of_host(const struct system *system, const char *host)
{
    return nodes_reach(system->nodes, host) == REACH_NOT_JOINED ? NULL : g_intern_string(host);
}

GPtrArray *run_machines(const struct system *system, const struct live_job *job)
{
    GPtrArray *machines = g_ptr_array_new();

    for (int32_t i = 0; i < job->slot_count; i++) {
        const char *machine = machine_of_host(system, job->slots[i].host);

        if (!g_ptr_array_find(machines, machine, NULL))
            g_ptr_array_add(machines, (void *)machine);
    }
    if (machines->len == 0)
        g_ptr_array_add(machines, NULL);
    return machines;
}

struct mom_address run_mom(const struct live_job *job, const GPtrArray *machines, guint number)
{
    return (struct mom_address){ machines->pdata[number], (int32_t)job->site };
}

int32_t run_machine_number(const struct live_job *job, const GPtrArray *machines,
                           struct mom_address mom)
{
    guint number;

    if ((!mom.node && mom.site != job->site) ||
        !g_ptr_array_find((GPtrArray *)machines, mom.node, &number))
        return NONE;
    return (int32_t)number;
}

mom_key run_key(const struct live_job *job)
{
    return (mom_key){ live_job_id(job), (int)job->run_count };
}

struct live_job *run_find(const struct system *system, mom_key key)
{
    struct live_job *job = jobs_by_id(system->batch->jobs, key.job);

    return job && job->real && job->state == JOB_RUNNING && job->run_count == key.run ? job : NULL;
}

static void add_run(GArray *keys, const struct live_job *job)
{
    const mom_key key = run_key(job);

    g_array_append_val(keys, key);
}

/* A job that was suspended to make way holds no slots, but its processes are still there. */
static bool has_yielded(const struct live_job *job, const char *node)
{
    for (int32_t i = 0; job->state == JOB_RUNNING && job->limit == NEVER && i < job->slot_count;
         i++)
        if (job->slots[i].host == node)
            return true;
    return false;
}

GArray *runs_on_node(const struct system *system, const char *node)
{
    const struct jobs *jobs = system->batch->jobs;
    GArray *keys = g_array_new(false, false, sizeof(mom_key));
    GHashTableIter iter;
    void *job;

    for (const GList *link = jobs_on_host(jobs, node); link; link = link->next)
        add_run(keys, link->data);
    g_hash_table_iter_init(&iter, jobs->by_id);
    while (jobs->suspended > 0 && g_hash_table_iter_next(&iter, NULL, &job))
        if (has_yielded(job, node))
            add_run(keys, job);
    return keys;
}
