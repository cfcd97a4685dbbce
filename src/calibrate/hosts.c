/* Rules on which hosts a job may use: a queue's own, and one user per node. */
#include "calibrate/evidence.h"

#include "base/events.h"
#include "waiting/idle_spells.h"

/* With fewer runs a host, or more hosts still turning up, those never used may be chance. */
#define LEAST_VISITS 3
#define MOST_LATE 0.05
#define MOST_HOSTS 0.9
/* So many of the hosts that look empty may be down. */
#define SHARE_DOWN 0.1
/* An end can be recorded a little after the host went to the next job. */
#define HANDOVER MINUTE
#define MOST_MIXED 0.01

/* Which of a queue's nodes the record has in use, as time goes by. */
struct occupancy {
    const struct evidence *evidence;
    const bool *own;         /* by node */
    int64_t *busy_until;     /* likewise */
    struct event_queue ends; /* one for each busy node, which is the id */
    int32_t next_job;
};

static void occupy_until(struct occupancy *use, int64_t time)
{
    const struct evidence *evidence = use->evidence;
    const struct workload *workload = evidence->replay->workload;

    for (;
         use->next_job < evidence->jobs.count && evidence->jobs.items[use->next_job].start <= time;
         use->next_job++) {
        const struct observation *job = &evidence->jobs.items[use->next_job];
        const int64_t end = job->start + job->runtime;

        for (int32_t i = 0; end > time && i < workload_run(workload, job->row).hosts.count; i++) {
            const int32_t node = recorded_node(workload, evidence->grid, job->row, i);

            if (node == NONE || !use->own[node])
                continue;
            if (use->busy_until[node] == 0)
                events_push(&use->ends, (struct event){ .time = end, .id = node });
            use->busy_until[node] = MAX(use->busy_until[node], end);
        }
    }
    while (use->ends.count > 0 && events_first(&use->ends)->time <= time) {
        struct event end = events_pop(&use->ends);

        end.time = use->busy_until[end.id];
        if (end.time > time)
            events_push(&use->ends, end);
        else
            use->busy_until[end.id] = 0;
    }
}

/* The queue's unexplained waiting, in seconds, while too few of those nodes were empty. */
static double waited_for_nodes(const struct evidence *evidence, int32_t queue,
                               const struct queue_nodes *nodes)
{
    const struct wait_samples *samples = evidence->samples;
    g_autofree int64_t *busy_until = g_new0(int64_t, (gsize)evidence->grid->node_count + 1);
    struct occupancy use = { .evidence = evidence, .own = nodes->used, .busy_until = busy_until };
    double waited = 0;

    for (int32_t i = 0; i < samples->list.count; i++) {
        const struct wait_sample *sample = &samples->list.items[i];
        const struct observation *job = evidence_job(evidence, sample->row);

        if (!job || job->queue != queue || job->simulated > sample->time)
            continue;
        occupy_until(&use, sample->time);
        if (nodes->count - (int32_t)use.ends.count <
            workload_run(evidence->replay->workload, job->row).hosts.count +
                SHARE_DOWN * nodes->count)
            waited += samples->seconds;
    }
    events_clear(&use.ends);
    return waited;
}

void propose_queue_hosts(const struct evidence *evidence, rule_list *rules)
{
    const struct workload *workload = evidence->replay->workload;
    const int32_t name_count = names_count(workload->names);
    g_autofree double *unexplained = g_new0(double, (gsize)name_count + 1);
    g_autofree int32_t *late = g_new0(int32_t, (gsize)name_count + 1);

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];

        if (job->queue != NONE && job->scored && job->simulated < job->start) {
            unexplained[job->queue] += gain_if_started(job, job->start);
            late[job->queue]++;
        }
    }
    for (int32_t name = 0; name < name_count; name++) {
        const char *queue = names_text(workload->names, name);

        if (late[name] < LEAST_JOBS || unexplained[name] < evidence->least_gain ||
            topology_queue_property(evidence->replay->grid, queue))
            continue;

        const struct queue_nodes nodes = queue_nodes_find(queue, workload, evidence->grid);

        const bool settled = nodes.complete && nodes.count > 0 &&
                             nodes.late_count <= MOST_LATE * nodes.count &&
                             nodes.count <= MOST_HOSTS * evidence->grid->node_count &&
                             nodes.visits >= (int64_t)LEAST_VISITS * nodes.count;
        const struct rule rule = { .kind = RULE_QUEUE_HOSTS,
                                   .limit.queue = queue,
                                   .gain = settled ? waited_for_nodes(evidence, name, &nodes) : 0 };

        if (rule.gain >= evidence->least_gain)
            LIST_APPEND(*rules, rule);
        g_free(nodes.used);
    }
}

/* Of the jobs so far on a host, the one that ends last. */
struct tenant {
    int32_t user;
    int64_t end;
};

/* No cheap guess tells what it gains, so the log alone proposes it. */
void propose_one_user(const struct evidence *evidence, rule_list *rules)
{
    const struct workload *workload = evidence->replay->workload;

    if (evidence->grid->rules.one_user_per_node)
        return;

    g_autofree struct tenant *tenants =
        g_new0(struct tenant, (gsize)names_count(workload->hosts) + 1);
    int32_t partial = 0; /* shares that leave room for another user */
    int32_t handed_over = 0;
    int32_t mixed = 0;

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];
        const struct slice hosts = workload_run(workload, job->row).hosts;

        for (int32_t j = 0; j < hosts.count && !job->background; j++) {
            const struct host_share *share = &workload->shares.items[hosts.first + j];
            const int32_t node = recorded_node(workload, evidence->grid, job->row, j);
            struct tenant *tenant = &tenants[share->host];

            partial += node != NONE && share->cores < evidence->grid->nodes[node].cores;
            if (tenant->end > 0 && tenant->user != job->user) {
                handed_over++;
                mixed += job->start + HANDOVER < tenant->end;
            }
            if (job->start + job->runtime > tenant->end)
                *tenant = (struct tenant){ job->user, job->start + job->runtime };
        }
    }
    if (partial >= LEAST_JOBS && handed_over > 0 && mixed <= MOST_MIXED * partial)
        LIST_APPEND(*rules, ((struct rule){ .kind = RULE_ONE_USER }));
}
