/* wait.c - answers CONTROL_WAIT: when the jobs have got there, or with why they will not. */
#include "batch/rules/prerequisites.h"
#include "live/control.h"
#include "server/openpbs/jobs.h"
#include "server/requests/exchange.h"
#include "server/requests/standing.h"

#include <string.h>

#define OBSTACLES_MAX 10
#define FAILURES_MAX 20
/* Scripts that have all run this long may be waiting for jobs that they keep from starting. */
#define LONG_RUN (3 * SECOND)

/* What one id of the request names. */
struct awaited {
    struct job_span span; /* empty if they are forgotten */
    const char *id;
};

typedef struct wait {
    struct exchange *exchange;
    const struct batch *batch;
    const char *states;
    int64_t since;   /* the revision of the jobs when the wait began */
    GArray *awaited; /* empty for all jobs */
    struct batch_status_writer writer;
    struct attribute_list statuses, failures, obstacles;
    bool standstill;
    GHashTable *starved; /* the families that lack an input, or depend on one that does */
    GTreeNode *next;     /* the first family that has not been told of */
} wait_t;

static void wait_clear(struct wait *wait)
{
    g_array_unref(wait->awaited);
    g_clear_pointer(&wait->starved, g_hash_table_destroy);
    attributes_clear(&wait->statuses);
    attributes_clear(&wait->failures);
    attributes_clear(&wait->obstacles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wait_t, wait_clear)

/* ---- Whether they have got there ---- */

/* With --execute, R means that the script has started. */
static bool is_or_was_running(const struct live_job *job)
{
    const bool ran_here = job->real ? job->real->use.session != 0 : live_job_has_run(job);

    return job->away ? job->away->started : ran_here;
}

/* Any stay during the wait counts. So do R and E, and the Q of a requeue, if they are past: a
 * caller cannot begin to wait before they may be over. */
static bool has_been_in(const struct wait *wait, const struct live_job *job, char state)
{
    const bool passed = live_job_was_in(job, state, wait->since);
    const bool now = live_job_letter(job) == state;
    const bool ran = is_or_was_running(job);

    switch (state) {
    case 'R':
        return (ran && (now || passed || job->state > JOB_RUNNING)) ||
               (passed && !wait->exchange->system->setup.execute);
    case 'E':
        return now || (ran && job->state > JOB_RUNNING);
    case 'Q':
        return now || passed || (job->run_count > 1 && job->state >= JOB_RUNNING);
    default:
        return now || passed;
    }
}

static bool has_reached(const struct wait *wait, const struct live_job *job)
{
    for (const char *state = wait->states; *state; state++)
        if (has_been_in(wait, job, *state))
            return true;
    return false;
}

/* OpenPBS's B. */
static bool has_begun(const struct wait *wait, const struct job_span *span)
{
    for (int64_t i = 0; i < span->count; i++)
        if (has_been_in(wait, &span->first[i], 'R'))
            return true;
    return false;
}

static int never_will(const char *id, const char *states, struct error *err)
{
    return error_set(err, ERR_STATE, "job %s has ended, and is not in state %s", id, states);
}

/* Returns 1 once all have, 0 until then, and -1 if one never will. */
static int span_reached(const struct wait *wait, const struct job_span *span, struct error *err)
{
    if (span->whole_array && strcmp(wait->states, "C") == 0)
        return family_is_complete(span->family);

    const bool any_will_do = strchr(wait->states, 'B') != NULL;

    if (any_will_do && has_begun(wait, span))
        return 1;
    for (const struct live_job *job = span->first; job < span->first + span->count; job++) {
        if (has_reached(wait, job))
            continue;
        if (job->state != JOB_DONE ||
            (any_will_do && span->whole_array && !family_is_complete(span->family)))
            return 0;
        return never_will(batch_job_name(wait->batch, job).text, wait->states, err);
    }
    return 1;
}

struct starts {
    bool any, all;
};

static void note_start(int64_t number, int64_t index, const struct ending *ending, void *context)
{
    struct starts *starts = context;

    (void)number;
    (void)index;
    starts->any |= ending->started;
    starts->all &= ending->started;
}

/* Returns as span_reached does. */
static int add_awaited(struct wait *wait, const char *id, struct error *err)
{
    struct awaited awaited = { .id = id };
    struct starts starts = { .all = true };

    if (jobs_find(wait->batch->jobs, id, &awaited.span, NULL) < 0 &&
        !history_visit(wait->batch->history, id, note_start, &starts))
        return error_set(err, ERR_STATE, "there is no job %s", id);
    g_array_append_val(wait->awaited, awaited);
    if (awaited.span.first)
        return span_reached(wait, &awaited.span, err);

    const char *reached = starts.all ? "BREC" : starts.any ? "BC" : "C";

    return strpbrk(wait->states, reached) ? 1 : never_will(id, wait->states, err);
}

static int all_reached(struct wait *wait, struct error *err)
{
    const struct attribute_list *arguments = &wait->exchange->request->attributes;
    int all = 1;

    for (size_t i = 0; i < arguments->count; i++) {
        const struct attribute *item = &arguments->items[i];
        const int reached =
            strcmp(item->name, CONTROL_JOB) == 0 ? add_awaited(wait, item->value, err) : 1;

        if (reached < 0)
            return -1;
        all &= reached;
    }
    return wait->awaited->len > 0 ? all : census_unfinished(&wait->batch->jobs->census) == 0;
}

/* ---- Why they have not ---- */

typedef bool job_test(struct wait *wait, const struct live_job *job);

static bool any_in_span(struct wait *wait, struct job_span span, job_test *test)
{
    if (span.whole_array && family_is_complete(span.family))
        return false;
    for (int64_t i = 0; i < span.count; i++)
        if (!has_reached(wait, &span.first[i]) && test(wait, &span.first[i]))
            return true;
    return false;
}

static bool any_in_system(struct wait *wait, job_test *test)
{
    for (GTreeNode *node = g_tree_node_first(wait->batch->jobs->families); node;
         node = g_tree_node_next(node))
        if (any_in_span(wait, family_span(g_tree_node_value(node)), test))
            return true;
    return false;
}

/* Whether the test holds for any job that is still awaited. */
static bool any_pending(struct wait *wait, job_test *test)
{
    for (guint i = 0; i < wait->awaited->len; i++)
        if (any_in_span(wait, g_array_index(wait->awaited, struct awaited, i).span, test))
            return true;
    return wait->awaited->len == 0 && any_in_system(wait, test);
}

static size_t obstacles_told(const struct wait *wait, const char *text)
{
    const struct attribute_list *arguments = &wait->exchange->request->attributes;
    size_t count = 0;

    for (size_t i = 0; i < arguments->count; i++)
        count += strcmp(arguments->items[i].name, CONTROL_OBSTACLE) == 0 &&
                 (!text || strcmp(arguments->items[i].value, text) == 0);
    return count;
}

static void add_obstacle(struct wait *wait, const char *text)
{
    if (!obstacles_told(wait, text))
        list_add(&wait->obstacles, CONTROL_OBSTACLE, NULL, text);
}

/* Returns whether that is enough of them. */
static bool note_obstacle(struct wait *wait, const struct live_job *job)
{
    if (!wait->standstill && !live_job_is_stuck(job))
        return false;

    g_autofree char *standing = job_standing(wait->exchange->system, job);
    const char *why = live_job_is_put_off(job) ? job->real->trouble
                      : job->letter == 'S'     ? "it is suspended"
                                               : standing;
    g_autofree char *text =
        g_strdup_printf("job %s cannot go on for now: %s", batch_job_name(wait->batch, job).text,
                        why ? why : "it has not started");

    add_obstacle(wait, text);
    return wait->obstacles.count + obstacles_told(wait, NULL) >= OBSTACLES_MAX;
}

static bool has_just_started(struct wait *wait, const struct live_job *job)
{
    (void)wait;
    return job->letter == 'R' && job->real && job->real->use.walltime < LONG_RUN;
}

static bool waits_for_a_script(struct wait *wait, const struct live_job *job)
{
    struct job_status status;

    return job->letter == 'Q' &&
           engine_job_status(wait->batch->engine, live_job_id(job), &status) &&
           status.reason_code == REASON_SCRIPT_LIMIT;
}

/* What a script waits for cannot be seen from here. */
static void note_script_limit(struct wait *wait)
{
    static const char text[] =
        "jobs wait in Q because as many scripts run as --max-running allows; if those wait for "
        "jobs that they submitted, raise it with \"pbsgrid up --max-running N\"";

    if (census_in_state(&wait->batch->jobs->census, 'Q') > 0 && !obstacles_told(wait, text) &&
        !any_in_system(wait, has_just_started) && any_in_system(wait, waits_for_a_script))
        add_obstacle(wait, text);
}

static void find_obstacles(struct wait *wait)
{
    const struct system *system = wait->exchange->system;
    const struct jobs *jobs = wait->batch->jobs;
    const bool scripts_run =
        system->setup.execute && census_in_state(&jobs->census, 'R') > jobs->suspended;

    if (obstacles_told(wait, NULL) >= OBSTACLES_MAX)
        return;

    const int64_t next =
        scripts_run ? batch_now(wait->batch) : engine_next_progress(wait->batch->engine);

    wait->standstill = next == NEVER && !partners_at_work(wait->batch->config->partners);
    if (wait->standstill || jobs->stuck > 0)
        any_pending(wait, note_obstacle);
    if (scripts_run)
        note_script_limit(wait);
    if (!scripts_run && next != NEVER && system->clock.rate == CLOCK_MANUAL &&
        census_unfinished(&jobs->census) > jobs->stuck)
        add_obstacle(wait, "the clock is manual: nothing happens until \"pbsgrid clock\" moves it");
}

/* ---- A stage-in that failed ---- */

static bool lacks_input(const struct live_job *job)
{
    return live_job_is_put_off(job) && job->real->lacked_input;
}

static void add_dependants(GQueue *families, const GQueue *watchers)
{
    for (const GList *link = watchers->head; link; link = link->next) {
        const struct prerequisite *item = link->data;

        if (item->dependency.verdict == VERDICT_OPEN && !item->dependency.until)
            g_queue_push_tail(families, item->child);
    }
}

static bool mark_starved(struct wait *wait, const struct live_job *job)
{
    GQueue families = G_QUEUE_INIT;

    if (!lacks_input(job))
        return false;
    add_dependants(&families, &job->watchers);
    if (g_hash_table_add(wait->starved, job->family))
        add_dependants(&families, &job->family->watchers);
    for (struct family *family; (family = g_queue_pop_head(&families));) {
        if (!g_hash_table_add(wait->starved, family))
            continue;
        add_dependants(&families, &family->watchers);
        for (int64_t i = 0; i < family->size; i++)
            add_dependants(&families, &family->members[i].watchers);
    }
    return false;
}

static bool is_starved(struct wait *wait, const struct live_job *job)
{
    return lacks_input(job) || (job->holds & (HOLD_DEPEND | HOLD_SLOT_LIMIT) &&
                                g_hash_table_contains(wait->starved, job->family));
}

static bool is_under_way(struct wait *wait, const struct live_job *job)
{
    (void)wait;
    return job->state != JOB_HELD && job->letter != 'S';
}

/* It would be tried again only after half an hour, so it counts as a failure once the other jobs
 * have done what they can. */
static bool stage_in_has_failed(struct wait *wait)
{
    if (wait->batch->jobs->stuck == 0 || any_pending(wait, is_under_way))
        return false;
    wait->starved = g_hash_table_new(NULL, NULL);
    any_in_system(wait, mark_starved);
    return any_pending(wait, is_starved);
}

/* ---- How they ended ---- */

static void flush(struct wait *wait, const char *name, struct attribute_list *list)
{
    if (list->count > 0)
        batch_status_add(&wait->writer, BATCH_OBJECT_SERVER, name, list);
    attributes_clear(list);
}

static void tell_failure(struct wait *wait, const char *id, const char *failure)
{
    if (failure && wait->failures.count < FAILURES_MAX)
        list_add(&wait->failures, id, NULL, failure);
}

static void tell_ending(int64_t number, int64_t index, const struct ending *ending, void *context)
{
    struct wait *wait = context;
    const struct job_name name = batch_name_of(wait->batch, number, index);

    list_add_number(&wait->statuses, name.text, NULL,
                    system_is_openpbs(wait->exchange->system)
                        ? openpbs_status_for(ending->exit_status)
                        : ending->exit_status);
    tell_failure(wait, name.text, ending->failure);
    if (wait->statuses.count == BATCH_ATTRIBUTES_MAX)
        flush(wait, CONTROL_EXIT, &wait->statuses);
}

static void tell_span(struct wait *wait, struct job_span span)
{
    for (int64_t i = 0; i < span.count; i++) {
        const struct live_job *job = &span.first[i];
        const struct ending ending = live_job_ending(job);

        if (job->state == JOB_DONE)
            tell_ending(job->family->number, job->index, &ending, wait);
    }
}

static void tell_families_before(struct wait *wait, int64_t number)
{
    for (; wait->next; wait->next = g_tree_node_next(wait->next)) {
        struct family *family = g_tree_node_value(wait->next);

        if (family->number >= number)
            return;
        tell_span(wait, family_span(family));
    }
}

static void tell_in_order(int64_t number, int64_t index, const struct ending *ending, void *wait)
{
    tell_families_before(wait, number);
    tell_ending(number, index, ending, wait);
}

static bool tell_lack(struct wait *wait, const struct live_job *job)
{
    if (lacks_input(job))
        tell_failure(wait, batch_job_name(wait->batch, job).text, job->real->trouble);
    return false;
}

static void tell_endings(struct wait *wait, bool starved)
{
    if (starved)
        any_in_system(wait, tell_lack);
    for (guint i = 0; i < wait->awaited->len; i++) {
        const struct awaited *awaited = &g_array_index(wait->awaited, struct awaited, i);

        if (awaited->span.first)
            tell_span(wait, awaited->span);
        else
            history_visit(wait->batch->history, awaited->id, tell_ending, wait);
    }
    if (wait->awaited->len == 0) {
        wait->next = g_tree_node_first(wait->batch->jobs->families);
        history_visit(wait->batch->history, NULL, tell_in_order, wait);
        tell_families_before(wait, INT64_MAX);
    }
    flush(wait, CONTROL_EXIT, &wait->statuses);
    flush(wait, CONTROL_FAILURE, &wait->failures);
}

int answer_wait(struct exchange *exchange, struct error *err)
{
    const bool telling = *exchange_argument(exchange, CONTROL_EXIT);
    g_auto(wait_t) wait = { .exchange = exchange,
                            .batch = exchange->system->batch,
                            .states = exchange_argument(exchange, CONTROL_STATE),
                            .awaited = g_array_new(false, false, sizeof(struct awaited)) };
    const bool begins = parse_integer(exchange_argument(exchange, CONTROL_FROM), 0, INT64_MAX,
                                      &wait.since, NULL) < 0;

    if (begins)
        wait.since = wait.batch->jobs->revision;

    const int reached = all_reached(&wait, err);

    if (reached < 0)
        return -1;

    const bool starved = !reached && telling && stage_in_has_failed(&wait);

    if (!reached && !starved) {
        find_obstacles(&wait);
        if (begins && strcmp(wait.states, "C") != 0)
            list_add_number(&wait.obstacles, CONTROL_FROM, NULL, wait.since);
        exchange->parked = wait.obstacles.count == 0;
    }
    wait.writer = batch_status_begin(exchange->out, exchange->request->version);
    flush(&wait, CONTROL_OBSTACLE, &wait.obstacles);
    if (telling && (reached || starved))
        tell_endings(&wait, starved);
    return batch_status_end(&wait.writer, err);
}
