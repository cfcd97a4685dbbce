#include "replay/dependants.h"

#include "base/events.h"

struct awaited {
    struct dependency dependency;
    struct workload_link link;
};

struct parent_times {
    int64_t started, complete;
};

/* A row that was held when it was submitted. */
struct held_row {
    struct dependant dependant; /* first, so that it leads here */
    int32_t row, count;
    int64_t free_at; /* by the links whose parents had done their part by then */
    bool aborted;
    struct awaited awaited[];
};

/* To those that wait for it, an array is one parent, numbered after the rows. */
struct awaited_array {
    enum depend_kind kind;
    int32_t unmet; /* members */
};

struct dependants {
    struct engine *engine;
    int32_t rows, first_id;
    struct milestones *milestones; /* by parent */
    struct parent_times *times;    /* by parent */
    struct awaited_array *arrays;  /* from 1 */
    GHashTable *memberships;       /* row -> GArray of its arrays' numbers */
    GHashTable *held;              /* row -> struct held_row */
    GHashTable *watchers;          /* parent -> GQueue, until it is complete */
    GQueue decided;
    GQueue finished; /* struct held_row, which decided may still point into */
};

static const char *broken_reason(enum depend_kind kind)
{
    if (kind == DEPEND_STARTED)
        return "a job that it depends on never started";
    return kind == DEPEND_OK ? "a job that it depends on did not succeed"
                             : "a job whose failure it depends on succeeded";
}

static int32_t parent_of(const struct dependants *dependants, struct workload_link link)
{
    return link.array ? dependants->rows + link.array - 1 : link.parent;
}

int64_t dependants_met(const struct dependants *dependants, struct workload_link link)
{
    const struct parent_times *times = &dependants->times[parent_of(dependants, link)];

    return later_by(link.kind == DEPEND_STARTED ? times->started : times->complete, link.delay);
}

static void release(const struct dependants *dependants, const struct held_row *held)
{
    int64_t time = held->free_at;

    for (int32_t i = 0; i < held->count; i++)
        time = MAX(time, dependants_met(dependants, held->awaited[i].link));
    if (time > engine_now(dependants->engine))
        alarm_set(dependants->engine, time, ALARM_RELEASE, dependants->first_id + held->row);
    else
        engine_release(dependants->engine, dependants->first_id + held->row, NULL);
}

static void enforce(const struct dependants *dependants, const struct dependency *decided)
{
    struct held_row *held = (struct held_row *)decided->dependant;

    if (held->aborted)
        return;
    held->aborted = decided->verdict == VERDICT_BROKEN;
    if (held->aborted)
        engine_abort(dependants->engine, dependants->first_id + held->row,
                     broken_reason(decided->kind), NULL);
    else if (held->dependant.unmet == 0)
        release(dependants, held);
}

void dependants_react(void *context)
{
    struct dependants *dependants = context;

    for (const struct dependency *decided; (decided = g_queue_pop_head(&dependants->decided));)
        enforce(dependants, decided);
    g_queue_clear_full(&dependants->finished, g_free);
}

struct dependants *dependants_create(struct engine *engine, const struct workload *workload,
                                     int32_t first_id)
{
    const gsize parents = (gsize)workload->job_count + (gsize)workload->arrays.count;
    struct dependants *dependants = g_new(struct dependants, 1);

    *dependants = (struct dependants){
        .engine = engine,
        .rows = workload->job_count,
        .first_id = first_id,
        .milestones = g_new0(struct milestones, parents),
        .times = g_new0(struct parent_times, parents),
        .arrays = g_new0(struct awaited_array, (gsize)workload->arrays.count + 1),
        .memberships = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .held = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .watchers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    engine_set_reaction(engine, (struct reaction){ dependants_react, dependants, NULL });
    return dependants;
}

void dependants_destroy(struct dependants *dependants)
{
    if (!dependants)
        return;
    g_queue_clear(&dependants->decided);
    g_queue_clear_full(&dependants->finished, g_free);
    g_hash_table_destroy(dependants->watchers);
    g_hash_table_destroy(dependants->held);
    g_hash_table_destroy(dependants->memberships);
    g_free(dependants->arrays);
    g_free(dependants->times);
    g_free(dependants->milestones);
    g_free(dependants);
}

void dependants_enrol(struct dependants *dependants, int32_t array, struct workload_link member)
{
    GArray *arrays = g_hash_table_lookup(dependants->memberships, GINT_TO_POINTER(member.parent));

    if (!arrays) {
        arrays = g_array_new(FALSE, FALSE, sizeof array);
        g_hash_table_insert(dependants->memberships, GINT_TO_POINTER(member.parent), arrays);
    }
    g_array_append_val(arrays, array);
    dependants->arrays[array].kind = member.kind;
    dependants->arrays[array].unmet++;
}

static enum depend_verdict judge(enum depend_kind kind, struct milestones parent)
{
    const struct parent_totals totals = parent_totals_of(parent);

    return dependency_judge(&(struct dependency){ .kind = kind }, &totals);
}

static GQueue *watchers_of(const struct dependants *dependants, int64_t parent)
{
    GQueue *watchers = g_hash_table_lookup(dependants->watchers, GINT_TO_POINTER(parent));

    if (!watchers) {
        watchers = g_new0(GQueue, 1);
        g_hash_table_insert(dependants->watchers, GINT_TO_POINTER(parent), watchers);
    }
    return watchers;
}

/* Keeps the dependency unless it is met already. */
static void add(struct dependants *dependants, struct held_row *held, struct workload_link after)
{
    const int32_t parent = parent_of(dependants, after);
    struct dependency *dependency = &held->awaited[held->count].dependency;

    held->awaited[held->count] = (struct awaited){ { .kind = after.kind }, after };
    dependency->verdict = judge(after.kind, dependants->milestones[parent]);
    if (dependency->verdict == VERDICT_MET) {
        held->free_at = MAX(held->free_at, dependants_met(dependants, after));
        return;
    }
    held->count++;
    dependency_attach(dependency, &held->dependant,
                      dependency->verdict == VERDICT_OPEN ? watchers_of(dependants, parent) : NULL);
    if (dependency->verdict == VERDICT_BROKEN)
        g_queue_push_tail(&dependants->decided, dependency);
}

int dependants_submit(struct dependants *dependants, const struct job_spec *spec,
                      const struct workload_link *after, int32_t count, struct error *err)
{
    g_autofree struct held_row *held =
        g_malloc(sizeof *held + (gsize)count * sizeof *held->awaited);
    struct job_spec entered = *spec;

    *held = (struct held_row){ .row = (int32_t)spec->id };
    for (int32_t i = 0; i < count; i++)
        add(dependants, held, after[i]);
    entered.id += dependants->first_id;
    entered.not_before = MAX(spec->not_before, held->free_at);
    entered.held = spec->held || held->count > 0;
    if (held->count > 0)
        g_hash_table_insert(dependants->held, GINT_TO_POINTER(spec->id), g_steal_pointer(&held));
    if (engine_submit(dependants->engine, &entered, err) < 0)
        return -1;
    dependants_react(dependants);
    return 0;
}

static void retire(struct dependants *dependants, int64_t row)
{
    struct held_row *held = g_hash_table_lookup(dependants->held, GINT_TO_POINTER(row));

    if (!held)
        return;
    for (int32_t i = 0; i < held->count; i++)
        dependency_detach(&held->awaited[i].dependency);
    g_hash_table_steal(dependants->held, GINT_TO_POINTER(row));
    g_queue_push_tail(&dependants->finished, held);
}

static void advance(struct dependants *dependants, int64_t parent, struct milestones reached)
{
    const struct parent_totals totals = parent_totals_of(reached);
    GQueue *watchers = g_hash_table_lookup(dependants->watchers, GINT_TO_POINTER(parent));

    if (!dependants->milestones[parent].started)
        dependants->times[parent].started = engine_now(dependants->engine);
    dependants->times[parent].complete = engine_now(dependants->engine);
    dependants->milestones[parent] = reached;
    if (watchers)
        dependencies_review(watchers, &totals, &dependants->decided);
    if (watchers && reached.complete) {
        dependencies_orphan(watchers);
        g_hash_table_remove(dependants->watchers, GINT_TO_POINTER(parent));
    }
}

/* An array stands still until the member that decides it, the last to meet it or the first to break
 * it, and then takes that one's milestones. So its watchers are reviewed once. */
static void advance_arrays(struct dependants *dependants, int64_t row, struct milestones before)
{
    const GArray *arrays = g_hash_table_lookup(dependants->memberships, GINT_TO_POINTER(row));
    const struct milestones reached = dependants->milestones[row];

    for (guint i = 0; arrays && i < arrays->len; i++) {
        const int32_t number = g_array_index(arrays, int32_t, i);
        struct awaited_array *array = &dependants->arrays[number];
        const enum depend_verdict verdict = judge(array->kind, reached);

        if (array->unmet == 0 || verdict == VERDICT_OPEN ||
            judge(array->kind, before) != VERDICT_OPEN)
            continue;
        array->unmet = verdict == VERDICT_MET ? array->unmet - 1 : 0;
        if (array->unmet == 0)
            advance(dependants, parent_of(dependants, (struct workload_link){ .array = number }),
                    (struct milestones){ reached.started, true, reached.succeeded });
    }
}

void dependants_learn(struct dependants *dependants, const struct job_status *job)
{
    const struct milestones before = dependants->milestones[job->id];
    const bool complete = job->state == JOB_DONE;

    if (!complete && before.started == (job->run_count > 0))
        return;
    advance(dependants, job->id,
            (struct milestones){ job->run_count > 0, complete,
                                 complete && job->outcome == OUTCOME_SUCCEEDED });
    advance_arrays(dependants, job->id, before);
    if (complete)
        retire(dependants, job->id);
}
