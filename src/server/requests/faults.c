/* faults.c - the commands with which a test makes things go wrong. */
#include "base/words.h"
#include "batch/rules/runs.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "server/requests/exchange.h"
#include "server/state/logs.h"

#include <string.h>

static int find_jobs(const struct exchange *exchange, const char *id, struct job_span *span,
                     struct error *err)
{
    if (jobs_find(exchange->system->batch->jobs, id, span, NULL) == 0)
        return 0;
    return error_set(err, ERR_STATE, "there is no job %s", id);
}

/* ---- Jobs ---- */

static bool fail_job(struct exchange *exchange, struct live_job *job, int32_t status)
{
    struct system *system = exchange->system;

    if (job->state > JOB_RUNNING)
        return false;
    log_job(system, LOG_JOB, job, "Job failed at request of %s", exchange->caller.address);
    if (job->state == JOB_RUNNING)
        return engine_end_run(system->batch->engine, live_job_id(job), status, NULL) == 0;
    return engine_abort(system->batch->engine, live_job_id(job), "failed on request", NULL) == 0;
}

int answer_fail_or_requeue(struct exchange *exchange, struct error *err)
{
    const bool failing = strcmp(exchange->request->text, CONTROL_FAIL) == 0;
    const char *id = exchange_argument(exchange, CONTROL_JOB);
    int64_t status = 0;
    bool any = false;
    struct job_span span;

    if (find_jobs(exchange, id, &span, err) < 0 ||
        (failing &&
         parse_integer(exchange_argument(exchange, CONTROL_EXIT), 1, INT32_MAX, &status, err) < 0))
        return -1;
    if (span.family->partner && !family_is_complete(span.family))
        return error_set(err, ERR_STATE, "job %s is at server %s", id, span.family->partner);
    for (struct live_job *job = span.first; job < span.first + span.count; job++)
        any |= failing ? fail_job(exchange, job, (int32_t)status)
                       : job->state == JOB_RUNNING && run_requeue(exchange->system->batch, job,
                                                                  &exchange->caller, NULL) == 0;
    if (!any)
        return error_set(err, ERR_STATE, "job %s %s", id, failing ? "has ended" : "is not running");
    batch_settle(exchange->system->batch);
    return 0;
}

/* ---- The grid ---- */

/* As pbsnodes does, so that it shows the state and can clear it. */
static int set_node(struct exchange *exchange, const char *state, struct error *err)
{
    struct system *system = exchange->system;
    g_auto(attribute_list_t) changes = { 0 };
    const struct attribute_edit edit = { node_attributes, &changes, .rank = RANK_MANAGER };
    const struct node_change change = { .store = system->store,
                                        .engine = system->batch->engine,
                                        .id = exchange_argument(exchange, CONTROL_NAME),
                                        .edit = &edit,
                                        .server = &system->batch->config->server };

    list_add(&changes, "state", NULL, strcmp(state, "up") == 0 ? "free" : state);
    return nodes_edit(system->nodes, &change, err);
}

static bool is_named(const struct topology *topology, enum element element, int32_t index,
                     const char *name, const char *other)
{
    if (element == ELEMENT_SITE)
        return strcmp(topology->sites[index].name, name) == 0;
    if (element == ELEMENT_STORAGE)
        return strcmp(topology->storage[index].name, name) == 0;
    if (element == ELEMENT_NODE)
        return strcmp(topology->nodes[index].name, name) == 0;

    const char *from = topology->vertices[topology->links[index].from].name;
    const char *to = topology->vertices[topology->links[index].to].name;
    return (strcmp(from, name) == 0 && strcmp(to, other) == 0) ||
           (strcmp(to, name) == 0 && strcmp(from, other) == 0);
}

int answer_set(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct topology *topology = system->nodes->topology;
    const int32_t counts[] = { topology->site_count, topology->node_count, topology->storage_count,
                               topology->link_count };
    const char *kind = exchange_argument(exchange, CONTROL_KIND);
    const char *name = exchange_argument(exchange, CONTROL_NAME);
    const char *other = exchange_argument(exchange, CONTROL_OTHER_END);
    const char *state = exchange_argument(exchange, CONTROL_STATE);
    const int element = word_index(CONTROL_KINDS, kind);
    const int condition = word_index(CONTROL_CONDITIONS, state);
    bool found = false;

    if (element < 0 || condition < 0)
        return error_set(err, ERR_INVALID, "a %s cannot be set %s", kind, state);
    for (int32_t i = 0; i < counts[element]; i++) {
        if (!is_named(topology, (enum element)element, i, name, other))
            continue;
        found = true;
        if (element != ELEMENT_NODE)
            engine_set_condition(system->batch->engine, (enum element)element, i,
                                 (enum condition)condition);
    }
    if (!found)
        return error_set(err, ERR_STATE, "the grid has no %s %s%s%s%s", kind,
                         *other ? "between " : "", name, *other ? " and " : "", other);
    if (element == ELEMENT_NODE && set_node(exchange, state, err) < 0)
        return -1;
    log_event(system, LOG_ADMIN, "Svr", "PBS_Server", "%s %s%s%s set %s at request of %s", kind,
              name, *other ? " " : "", other, state, exchange->caller.address);
    batch_settle(system->batch);
    return 0;
}

int answer_add(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct node_change change = { .store = system->store,
                                        .engine = system->batch->engine,
                                        .id = exchange_argument(exchange, CONTROL_NAME) };

    if (nodes_extend(system->nodes, &change, exchange_argument(exchange, CONTROL_GRID), err) < 0)
        return -1;
    log_event(system, LOG_ADMIN, "Svr", "PBS_Server", "%s added to the grid at request of %s",
              change.id, exchange->caller.address);
    batch_settle(system->batch);
    return 0;
}
