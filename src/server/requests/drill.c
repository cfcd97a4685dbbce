/* drill.c - the commands with which a test makes things go wrong, and waits for jobs. */
#include "batch/rules/runs.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "server/requests/exchange.h"
#include "server/state/logs.h"

#include <inttypes.h>
#include <string.h>

static const char *argument(const struct exchange *exchange, const char *name)
{
    const char *value = attributes_value(&exchange->request->attributes, name, NULL);

    return value ? value : "";
}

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

int drill_jobs(struct exchange *exchange, struct error *err)
{
    const bool failing = strcmp(exchange->request->text, CONTROL_FAIL) == 0;
    const char *id = argument(exchange, CONTROL_JOB);
    int64_t status = 0;
    bool any = false;
    struct job_span span;

    if (find_jobs(exchange, id, &span, err) < 0 ||
        (failing &&
         parse_integer(argument(exchange, CONTROL_EXIT), 1, INT32_MAX, &status, err) < 0))
        return -1;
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
                                        .id = argument(exchange, CONTROL_NAME),
                                        .edit = &edit };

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

static int index_in(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

int drill_set(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct topology *topology = system->nodes->topology;
    const int32_t counts[] = { topology->site_count, topology->node_count, topology->storage_count,
                               topology->link_count };
    const char *kind = argument(exchange, CONTROL_KIND);
    const char *name = argument(exchange, CONTROL_NAME);
    const char *other = argument(exchange, CONTROL_OTHER_END);
    const char *state = argument(exchange, CONTROL_STATE);
    const int element = index_in(CONTROL_KINDS, kind);
    const int condition = index_in(CONTROL_CONDITIONS, state);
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

int drill_add(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct node_change change = { .store = system->store,
                                        .engine = system->batch->engine,
                                        .id = argument(exchange, CONTROL_NAME) };

    if (nodes_extend(system->nodes, &change, argument(exchange, CONTROL_GRID), err) < 0)
        return -1;
    log_event(system, LOG_ADMIN, "Svr", "PBS_Server", "%s added to the grid at request of %s",
              change.id, exchange->caller.address);
    batch_settle(system->batch);
    return 0;
}

/* ---- Waiting ---- */

/* A job that has passed through R or E has reached it, however briefly it stayed. */
static bool has_reached(const struct live_job *job, const char *states)
{
    const bool under_way = job->real ? job->real->use.session != 0 : live_job_has_run(job);

    if (job->letter == 'R')
        return strchr(states, 'R') && under_way;
    return strchr(states, job->letter) ||
           (job->state > JOB_RUNNING && under_way && strpbrk(states, "RE"));
}

/* Returns 1 once all have, 0 until then, and -1 if one never will. */
static int span_reached(const struct exchange *exchange, const struct job_span *span,
                        const char *states, struct error *err)
{
    if (span->whole_array && strcmp(states, "C") == 0)
        return family_is_complete(span->family);
    for (const struct live_job *job = span->first; job < span->first + span->count; job++) {
        if (has_reached(job, states))
            continue;
        if (job->state != JOB_DONE)
            return 0;
        return error_set(err, ERR_STATE, "job %s has ended, and is not in state %s",
                         batch_job_name(exchange->system->batch, job).text, states);
    }
    return 1;
}

static void tell_statuses(const struct system *system, const struct job_span *span,
                          struct attribute_list *result)
{
    for (const struct live_job *job = span->first; job < span->first + span->count; job++) {
        g_autofree char *status = g_strdup_printf(
            "%" PRId64, live_job_has_run(job) ? job->exit_status : (int64_t)EXIT_DELETED);

        list_add(result, batch_job_name(system->batch, job).text, NULL, status);
    }
}

static int wait_for_all(struct exchange *exchange, struct attribute_list *result)
{
    const struct jobs *jobs = exchange->system->batch->jobs;

    exchange->parked = census_unfinished(&jobs->census) > 0;
    if (exchange->parked || !*argument(exchange, CONTROL_EXIT))
        return 0;
    for (GTreeNode *node = g_tree_node_first(jobs->families); node; node = g_tree_node_next(node)) {
        const struct job_span span = family_span(g_tree_node_value(node));

        tell_statuses(exchange->system, &span, result);
    }
    return 0;
}

int drill_wait(struct exchange *exchange, struct attribute_list *result, struct error *err)
{
    const struct attribute_list *arguments = &exchange->request->attributes;
    const char *states = argument(exchange, CONTROL_STATE);
    const bool telling = *argument(exchange, CONTROL_EXIT);
    bool pending = false;

    if (!attributes_find(arguments, CONTROL_JOB, NULL))
        return wait_for_all(exchange, result);
    for (size_t i = 0; i < arguments->count; i++) {
        struct job_span span;

        if (strcmp(arguments->items[i].name, CONTROL_JOB) != 0)
            continue;
        if (find_jobs(exchange, arguments->items[i].value, &span, err) < 0) {
            /* One that was known when the wait began has ended, and then been forgotten. */
            if (exchange->resumed && !telling && strchr(states, 'C'))
                continue;
            return -1;
        }

        const int reached = span_reached(exchange, &span, states, err);
        if (reached < 0)
            return -1;
        pending |= reached == 0;
        if (telling && !pending)
            tell_statuses(exchange->system, &span, result);
    }
    exchange->parked = pending;
    return 0;
}
