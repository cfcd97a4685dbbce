#include "engine/limits.h"

#include "engine/scripts.h"
#include "resource/fit.h"

#include <string.h>

enum measure_kind { BY_JOBS, BY_CORES, BY_AMOUNT, MEASURE_KINDS };

/* What runs under one limit, for one user or group or for all. */
struct tally {
    const struct run_limit *limit;
    int64_t jobs, cores, amount;
    struct reason too_many_jobs, too_many_cores, too_wide, used_up;
    struct profile left[MEASURE_KINDS]; /* by the firm bookings; only once the limits are timed */
};

struct limits {
    struct run_rules rules;
    const struct site_rules *of_grid;
    struct grid *grid;
    /* Counts of runs are enough until a job is booked ahead. The first question after that fills
     * the tallies' profiles. */
    bool looks_ahead, timed;
    int64_t slowest; /* of all nodes' speeds, once timed */
    GStringChunk *strings;
    struct scripts *scripts;
    struct reason too_many_scripts;
    GHashTable *tallies; /* "LIMIT SUBJECT" -> struct tally */
    GHashTable *classes; /* queue, user and group -> GPtrArray of the tallies that they count to */
};

static const char *keep(struct limits *limits, const char *text)
{
    return text ? g_string_chunk_insert_const(limits->strings, text) : NULL;
}

static void tally_free(gpointer pointer)
{
    struct tally *tally = pointer;

    for (int32_t kind = 0; kind < MEASURE_KINDS; kind++)
        profile_clear(&tally->left[kind]);
    g_free(tally);
}

struct limits *limits_create(const struct run_rules *rules, struct grid *grid)
{
    struct limits *limits = g_new(struct limits, 1);
    struct run_limit *copies = g_new(struct run_limit, (gsize)rules->limit_count);

    *limits = (struct limits){
        .rules = *rules,
        .of_grid = &grid->topology->rules,
        .grid = grid,
        .scripts = scripts_create(grid, rules),
        .strings = g_string_chunk_new(256),
        .too_many_scripts = { .code = REASON_SCRIPT_LIMIT, .number = rules->scripts },
        .tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tally_free),
        .classes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)g_ptr_array_unref),
    };
    for (int32_t i = 0; i < rules->limit_count; i++) {
        copies[i] = rules->limits[i];
        copies[i].queue = keep(limits, copies[i].queue);
        copies[i].name = keep(limits, copies[i].name);
        copies[i].resource = keep(limits, copies[i].resource);
    }
    limits->rules.limits = copies;
    limits->rules.joined_nodes = keep(limits, rules->joined_nodes);
    return limits;
}

void limits_destroy(struct limits *limits)
{
    scripts_destroy(limits->scripts);
    g_hash_table_destroy(limits->classes);
    g_hash_table_destroy(limits->tallies);
    g_string_chunk_free(limits->strings);
    g_free((struct run_limit *)limits->rules.limits);
    g_free(limits);
}

const struct run_rules *limits_rules(const struct limits *limits)
{
    return &limits->rules;
}

/* Its reasons have the job's own texts, which last as long as the grid. */
static struct tally *tally_new(const struct run_limit *limit, const struct job *job,
                               const char *subject)
{
    struct tally *tally = g_new0(struct tally, 1);
    const struct reason reason = { .scope = limit->scope,
                                   .name = subject,
                                   .place = limit->queue ? job->queue : NULL };

    tally->limit = limit;
    tally->left[BY_JOBS].capacity = limit->jobs;
    tally->left[BY_CORES].capacity = limit->cores;
    tally->left[BY_AMOUNT].capacity = limit->resource ? limit->amount : UNLIMITED;
    tally->too_many_jobs = tally->too_many_cores = tally->too_wide = reason;
    tally->too_many_jobs.code = REASON_JOB_LIMIT;
    if (limit->scope == LIMIT_ALL && limit->jobs == 0)
        tally->too_many_jobs.code = limit->queue ? REASON_QUEUE_STOPPED : REASON_SCHEDULING_OFF;
    tally->too_many_cores.code = REASON_CORE_LIMIT;
    tally->too_wide.code = REASON_CORE_LIMIT_TOO_LOW;
    tally->too_many_jobs.number = limit->jobs;
    tally->too_many_cores.number = tally->too_wide.number = limit->cores;
    if (limit->resource) {
        g_autofree char *what =
            g_strconcat(limit->resource, subject ? " for " : NULL, subject, NULL);

        tally->used_up = (struct reason){ .code = REASON_RESOURCE_LIMIT,
                                          .name = g_intern_string(what),
                                          .place = reason.place };
    }
    return tally;
}

static int64_t amount_of(const struct job *job, const struct run_limit *limit)
{
    return limit->resource ? shape_use(&job_own_need(job)->shape, limit->resource) : 0;
}

static int32_t limit_count(const struct limits *limits)
{
    return limits->rules.limit_count +
           (limits->rules.replace_queues ? 0 : limits->of_grid->limit_count);
}

/* NULL if the limit does not concern the job. */
static struct tally *tally_for(struct limits *limits, int32_t index, const struct job *job)
{
    const int32_t own = limits->rules.limit_count;
    const struct run_limit *limit =
        index < own ? &limits->rules.limits[index] : &limits->of_grid->limits[index - own].limit;
    const char *const subjects[] = { "", job->user, job->group };
    const char *subject = subjects[limit->scope];

    if (!subject || (limit->queue && g_strcmp0(limit->queue, job->queue) != 0) ||
        (limit->name && strcmp(limit->name, subject) != 0))
        return NULL;

    g_autofree char *key = g_strdup_printf("%d %s", index, subject);
    struct tally *tally = g_hash_table_lookup(limits->tallies, key);

    if (!tally) {
        tally = tally_new(limit, job, limit->scope == LIMIT_ALL ? NULL : subject);
        g_hash_table_insert(limits->tallies, g_steal_pointer(&key), tally);
    }
    return tally;
}

static const GPtrArray *tallies_of(struct limits *limits, struct job *job)
{
    if (job->hook_data)
        return job->hook_data;

    /* The grid keeps one copy of each name, so addresses tell them apart. */
    g_autofree char *key = g_strdup_printf("%p %p %p", (const void *)job->queue,
                                           (const void *)job->user, (const void *)job->group);
    GPtrArray *tallies = g_hash_table_lookup(limits->classes, key);

    if (!tallies) {
        tallies = g_ptr_array_new();
        for (int32_t i = 0; i < limit_count(limits); i++) {
            struct tally *tally = tally_for(limits, i, job);

            if (tally)
                g_ptr_array_add(tallies, tally);
        }
        g_hash_table_insert(limits->classes, g_steal_pointer(&key), tallies);
    }
    job->hook_data = tallies;
    return tallies;
}

static int64_t scripts_of(const struct job *job)
{
    return MAX(job_own_need(job)->split_count, 1);
}

static const struct reason *machine_full(const struct job *job, void *context)
{
    const struct limits *limits = context;
    const bool full = scripts_lack_room(limits->scripts, job, scripts_of(job));

    return full ? &limits->too_many_scripts : NULL;
}

void limits_expect_bookings(struct limits *limits)
{
    limits->looks_ahead = true;
}

static bool looks_ahead(const void *context)
{
    return ((const struct limits *)context)->looks_ahead;
}

static int64_t taken_by(const struct job *job, const struct tally *tally, int32_t kind)
{
    return kind == BY_JOBS ? 1 : kind == BY_CORES ? job->need->cores : amount_of(job, tally->limit);
}

static void add_span(struct limits *limits, struct job *job, int64_t start, int64_t end,
                     int32_t sign)
{
    start = MAX(start, limits->grid->now);
    if (!limits->timed || end <= start)
        return;

    const GPtrArray *tallies = tallies_of(limits, job);

    for (guint i = 0; i < tallies->len; i++) {
        struct tally *tally = g_ptr_array_index(tallies, i);

        for (int32_t kind = 0; kind < MEASURE_KINDS; kind++) {
            profile_forget(&tally->left[kind], limits->grid->now);
            profile_add(&tally->left[kind], start, end, -sign * taken_by(job, tally, kind));
        }
    }
}

static void begin_timing(struct limits *limits)
{
    const struct topology *topology = limits->grid->topology;
    g_autoptr(GPtrArray) jobs = jobs_in_order(limits->grid);

    limits->timed = true;
    limits->slowest = topology->node_count ? topology->nodes[0].speed : FACTOR_ONE;
    for (int32_t i = 0; i < topology->node_count; i++)
        limits->slowest = MIN(limits->slowest, topology->nodes[i].speed);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];

        if (job->booking == NODES_FIRM)
            add_span(limits, job, job->nodes.start, job->nodes.end, 1);
    }
}

static void hold(struct job *job, int64_t start, int64_t end, int32_t sign, void *context)
{
    struct limits *limits = context;

    limits->looks_ahead |= job_is_booked_ahead(job);
    /* The span may be lifted only for a trial, while the job still shows it. */
    if (sign < 0 && limits->looks_ahead && !limits->timed)
        begin_timing(limits);
    add_span(limits, job, start, end, sign);
}

/* Each limit pushes the start on, until all agree. */
static int64_t first_room(struct job *job, int64_t from, int64_t length, void *context)
{
    struct limits *limits = context;
    const GPtrArray *tallies = tallies_of(limits, job);

    if (!limits->timed)
        begin_timing(limits);
    for (int64_t asked = NONE; asked != from && from != NEVER;) {
        asked = from;
        for (guint i = 0; i < tallies->len; i++) {
            const struct tally *tally = g_ptr_array_index(tallies, i);

            for (int32_t kind = 0; kind < MEASURE_KINDS && from != NEVER; kind++)
                if (tally->left[kind].capacity != UNLIMITED && taken_by(job, tally, kind) > 0)
                    from = profile_earliest(&tally->left[kind], from, MAX(length, 1),
                                            taken_by(job, tally, kind));
        }
    }
    return from;
}

/* The limit that a run from now would pass, if only later, beside jobs that are booked ahead. */
static const struct reason *veto_by_bookings(struct limits *limits, struct job *job)
{
    const GPtrArray *tallies = tallies_of(limits, job);

    if (!limits->timed)
        begin_timing(limits);

    const int64_t now = limits->grid->now;
    const int64_t end = later_by(now, at_speed(job->walltime, limits->slowest));

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = g_ptr_array_index(tallies, i);
        const struct reason *const reasons[] = { &tally->too_many_jobs, &tally->too_many_cores,
                                                 &tally->used_up };

        for (int32_t kind = 0; kind < MEASURE_KINDS; kind++) {
            const int64_t taken = taken_by(job, tally, kind);

            if (taken > 0 && profile_min(&tally->left[kind], now, end) < taken)
                return reasons[kind];
        }
    }
    return NULL;
}

static const struct reason *veto(struct job *job, bool only_stops, void *context)
{
    const GPtrArray *tallies = tallies_of(context, job);

    for (guint i = 0; i < tallies->len; i++) {
        struct tally *tally = g_ptr_array_index(tallies, i);

        if ((only_stops ? 0 : tally->jobs) >= tally->limit->jobs)
            return &tally->too_many_jobs;
        /* No start could be booked for it. */
        if (job_is_booked_ahead(job) && job->need->cores > tally->limit->cores)
            return &tally->too_wide;
        if (job_is_booked_ahead(job) && tally->limit->resource &&
            amount_of(job, tally->limit) > tally->limit->amount)
            return &tally->used_up;
        if (!only_stops && tally->cores + job->need->cores > tally->limit->cores)
            return job->need->cores > tally->limit->cores ? &tally->too_wide
                                                          : &tally->too_many_cores;

        const int64_t amount = only_stops ? 0 : amount_of(job, tally->limit);
        if (amount > 0 && amount > tally->limit->amount - tally->amount)
            return &tally->used_up;
    }
    if (only_stops)
        return NULL;

    const struct reason *later =
        looks_ahead(context) && job->booking != NODES_FIRM ? veto_by_bookings(context, job) : NULL;

    return later ? later : machine_full(job, context);
}

static void count(struct job *job, int32_t sign, void *context)
{
    struct limits *limits = context;
    const GPtrArray *tallies = tallies_of(limits, job);

    scripts_count(limits->scripts, job, sign * scripts_of(job));
    for (guint i = 0; i < tallies->len; i++) {
        struct tally *tally = g_ptr_array_index(tallies, i);

        tally->jobs += sign;
        tally->cores += sign * job->need->cores;
        tally->amount += sign * amount_of(job, tally->limit);
    }
}

struct start_hook limits_hook(struct limits *limits)
{
    const struct run_rules *rules = &limits->rules;
    const bool any = limit_count(limits) > 0 || rules->scripts > 0;

    return (struct start_hook){ .veto = any ? veto : NULL,
                                .machine_full = rules->scripts > 0 ? machine_full : NULL,
                                .too_many_scripts = &limits->too_many_scripts,
                                .count = any ? count : NULL,
                                .hold = limit_count(limits) > 0 ? hold : NULL,
                                .first_room = limit_count(limits) > 0 ? first_room : NULL,
                                .looks_ahead = any ? looks_ahead : NULL,
                                .context = limits,
                                .cycle = rules->cycle ? rules->cycle : limits->of_grid->cycle,
                                .one_user_per_node =
                                    rules->one_user_per_node || limits->of_grid->one_user_per_node,
                                .waits_for_nodes = rules->waits_for_nodes };
}
