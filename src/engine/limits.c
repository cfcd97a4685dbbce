#include "engine/limits.h"

#include "engine/scripts.h"

#include <string.h>

/* What runs under one limit, for one user or group or for all. */
struct tally {
    const struct run_limit *limit;
    int64_t jobs, cores, amount;
    struct reason too_many_jobs, too_many_cores, too_wide, used_up;
};

struct limits {
    struct run_rules rules;
    const struct site_rules *of_grid;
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

struct limits *limits_create(const struct run_rules *rules, struct grid *grid)
{
    struct limits *limits = g_new(struct limits, 1);
    struct run_limit *copies = g_new(struct run_limit, (gsize)rules->limit_count);

    *limits = (struct limits){
        .rules = *rules,
        .of_grid = &grid->topology->rules,
        .scripts = scripts_create(grid, rules),
        .strings = g_string_chunk_new(256),
        .too_many_scripts = { .code = REASON_SCRIPT_LIMIT, .number = rules->scripts },
        .tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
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

static const struct reason *veto(struct job *job, bool only_stops, void *context)
{
    const GPtrArray *tallies = tallies_of(context, job);

    for (guint i = 0; i < tallies->len; i++) {
        struct tally *tally = g_ptr_array_index(tallies, i);

        if ((only_stops ? 0 : tally->jobs) >= tally->limit->jobs)
            return &tally->too_many_jobs;
        if (!only_stops && tally->cores + job->need->cores > tally->limit->cores)
            return job->need->cores > tally->limit->cores ? &tally->too_wide
                                                          : &tally->too_many_cores;

        const int64_t amount = only_stops ? 0 : amount_of(job, tally->limit);
        if (amount > 0 && amount > tally->limit->amount - tally->amount)
            return &tally->used_up;
    }
    return only_stops ? NULL : machine_full(job, context);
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
                                .context = limits,
                                .cycle = rules->cycle ? rules->cycle : limits->of_grid->cycle,
                                .one_user_per_node =
                                    rules->one_user_per_node || limits->of_grid->one_user_per_node,
                                .waits_for_nodes = rules->waits_for_nodes };
}
