/* The rules of grid.xml: run limits, queues' hosts, the cycle, and one user to a node. */
#include "audit/ledger.h"

/* What runs under one limit, for one user or group or for all. */
struct usage {
    int64_t jobs, cores;
    sum_t amount;
};

/* The ledger keeps one copy of each name, so addresses tell names apart. */
struct watch {
    const struct ledger *ledger;
    GPtrArray *usages;   /* by limit: a table from a name to its struct usage */
    GHashTable *guests;  /* user -> a table from a node to the cores that the user holds there */
    int32_t *busy_cores; /* by node */
};

static void free_table(void *table)
{
    g_hash_table_destroy(table);
}

/* NULL if the limit does not concern the run. */
static struct usage *usage_of(const struct watch *watch, int32_t index,
                              const struct audited_job *run)
{
    const struct run_limit *limit = &watch->ledger->grid->rules.limits[index].limit;
    const char *name = limit->scope == LIMIT_USER    ? run->user
                       : limit->scope == LIMIT_GROUP ? run->group
                                                     : NULL;

    if ((limit->scope != LIMIT_ALL && !name) ||
        (limit->name && g_strcmp0(limit->name, name) != 0) ||
        (limit->queue && g_strcmp0(limit->queue, run->queue) != 0))
        return NULL;

    struct usage *usage = g_hash_table_lookup(watch->usages->pdata[index], name);

    if (!usage) {
        usage = g_new0(struct usage, 1);
        g_hash_table_insert(watch->usages->pdata[index], (char *)name, usage);
    }
    return usage;
}

/* How much the run's job asked for of mem, ngpus or a site's own resource. */
static int64_t amount_asked(const struct ledger *ledger, const struct audited_job *run,
                            const char *resource)
{
    const int32_t job = GPOINTER_TO_INT(g_hash_table_lookup(ledger->job_numbers, run->id)) - 1;
    const int32_t name = GPOINTER_TO_INT(g_hash_table_lookup(ledger->file_numbers, resource)) - 1;
    const struct audited_need *need =
        g_str_equal(resource, "mem")     ? needs_find(ledger, job, NEED_MEMORY, NONE)
        : g_str_equal(resource, "ngpus") ? needs_find(ledger, job, NEED_GPUS, NONE)
                                         : needs_find(ledger, job, NEED_USES, name);

    /* The folder has no request for a run of the record, nor for a later part of one. */
    if (!need || (run->goes_on && !run->unsuspended) ||
        (run != ledger_job(ledger, job) && !run->interrupted && !run->part))
        return 0;
    return MAX(need->amount, 0);
}

static void count_limits(const struct watch *watch, const struct audited_job *run, int32_t sign)
{
    const struct site_rules *rules = &watch->ledger->grid->rules;

    for (int32_t i = 0; i < rules->limit_count; i++) {
        const struct run_limit *limit = &rules->limits[i].limit;
        struct usage *usage = usage_of(watch, i, run);

        if (!usage)
            continue;
        usage->jobs += sign;
        usage->cores += sign * run->cores;

        const int64_t amount =
            limit->resource ? amount_asked(watch->ledger, run, limit->resource) : 0;

        usage->amount += (sum_t)sign * amount;
        if (sign > 0 && amount > 0 && usage->amount > limit->amount && run_is_bound(run))
            ledger_fault(watch->ledger, run->origin,
                         "at %s job %s makes %" PRIu64 " %s in use under a limit of %" PRId64,
                         SECONDS(run->start), run->id, (uint64_t)usage->amount, limit->resource,
                         limit->amount);

        const bool by_jobs = usage->jobs > limit->jobs;

        if (sign > 0 && (by_jobs || usage->cores > limit->cores) &&
            (run_is_bound(run) || (limit->jobs == 0 && !run->exempt)))
            ledger_fault(watch->ledger, run->origin,
                         "at %s job %s makes %" PRId64 " running %s under a limit of %" PRId64,
                         SECONDS(run->start), run->id, by_jobs ? usage->jobs : usage->cores,
                         by_jobs ? "jobs" : "cores", by_jobs ? limit->jobs : limit->cores);
    }
}

static void count_guests(const struct watch *watch, const struct audited_job *run, int32_t sign)
{
    const struct ledger *ledger = watch->ledger;
    GHashTable *held = g_hash_table_lookup(watch->guests, run->user);
    int32_t shared = NONE;

    if (!held) {
        held = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(watch->guests, (char *)run->user, held);
    }
    for (struct node_cursor at = { 0 }; job_next_node(ledger, run, &at);) {
        const int32_t own = GPOINTER_TO_INT(g_hash_table_lookup(held, GINT_TO_POINTER(at.node)));

        if (own != watch->busy_cores[at.node])
            shared = at.node;
        g_hash_table_insert(held, GINT_TO_POINTER(at.node), GINT_TO_POINTER(own + sign * at.cores));
        watch->busy_cores[at.node] += sign * at.cores;
    }
    if (sign > 0 && shared != NONE && run_is_bound(run))
        ledger_fault(ledger, run->origin,
                     "at %s job %s starts on node %s, where another user's job runs",
                     SECONDS(run->start), run->id, ledger->grid->nodes[shared].name);
}

static void take_turn(const void *context, const struct turn *turn)
{
    const struct watch *watch = context;
    const struct audited_job *run = ledger_job(watch->ledger, turn->job);

    count_limits(watch, run, turn->begins ? 1 : -1);
    if (watch->ledger->grid->rules.one_user_per_node)
        count_guests(watch, run, turn->begins ? 1 : -1);
}

/* The folder does not order the starts of one instant, so those that are not bound come last. */
void turns_sweep(const struct ledger *ledger, const GArray *turns, turn_taker *take,
                 const void *context)
{
    for (guint first = 0, past = 0; first < turns->len; first = past) {
        const struct turn *all = &g_array_index(turns, struct turn, 0);

        for (; past < turns->len && all[past].time == all[first].time; past++)
            if (!all[past].begins || run_is_limited(ledger_job(ledger, all[past].job)))
                take(context, &all[past]);
        for (guint i = first; i < past; i++)
            if (all[i].begins && !run_is_limited(ledger_job(ledger, all[i].job)))
                take(context, &all[i]);
    }
}

static void check_start(const struct ledger *ledger, const struct audited_job *run)
{
    const struct topology *grid = ledger->grid;
    const char *property = run->exempt ? NULL : topology_queue_property(grid, run->queue);

    if (grid->rules.cycle > 0 && run_is_bound(run) && run->start % grid->rules.cycle != 0)
        ledger_fault(ledger, run->origin,
                     "job %s starts at %s, between two of the scheduler's cycles", run->id,
                     SECONDS(run->start));
    for (struct node_cursor at = { 0 }; property && job_next_node(ledger, run, &at);) {
        if (!topology_node_has(grid, at.node, property)) {
            ledger_fault(ledger, run->origin,
                         "job %s runs on node %s, which is no host of queue %s", run->id,
                         grid->nodes[at.node].name, run->queue);
            return;
        }
    }
}

void rules_check(const struct ledger *ledger, const GArray *turns)
{
    const struct topology *grid = ledger->grid;

    if (!topology_has_rules(grid))
        return;

    g_autoptr(GPtrArray) usages = g_ptr_array_new_with_free_func(free_table);
    g_autoptr(GHashTable) guests = g_hash_table_new_full(NULL, NULL, NULL, free_table);
    g_autofree int32_t *busy_cores = g_new0(int32_t, (gsize)grid->node_count);

    for (int32_t i = 0; i < grid->rules.limit_count; i++)
        g_ptr_array_add(usages, g_hash_table_new_full(NULL, NULL, NULL, g_free));
    for (int32_t i = 0; i < (int32_t)ledger->jobs->len; i++)
        check_start(ledger, ledger_job(ledger, i));
    turns_sweep(ledger, turns, take_turn, &(struct watch){ ledger, usages, guests, busy_cores });
}
