/* Random grids, jobs, policies, faults and operators. Each case runs twice: once straight through,
 * and once with the engine thrown away and restored from its exported rows again and again. */
#include "engine/internal.h"

#include "grid/booking/catalogue.h"
#include "grid/data/transfers.h"
#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/estimate/plan_search.h"
#include "grid/state/sites.h"
#include "tests/unit/engine/random_grid.h"
#include "tests/unit/runner.h"

#include <inttypes.h>
#include <stdlib.h>

#define JOBS 40
#define CASES_EACH 25

/* An assertion of check's costs a system call even when it holds. */
#define MUST(condition) \
    do { \
        if (!(condition)) \
            ck_abort_msg("seed %" PRId64 ": %s", trial->seed, #condition); \
    } while (0)

struct trial {
    int64_t seed;
    bool faults, meddling, restoring;
    struct rng rng;
    struct topology *topology;
    struct grid_options options;
    struct engine *engine;
    GString *log;
    GHashTable *rows; /* "KIND KEY" -> value */
    int32_t submitted, spare_nodes;
    int32_t ends[JOBS], run_counts[JOBS];
    int64_t open_copies[64 * JOBS];
    int32_t copy_count;
};

static void log_job(struct trial *trial, const struct record *record)
{
    const struct job_status *job = record->job;

    g_string_append_printf(
        trial->log, " job %" PRId64 " state %d outcome %d site %d start %" PRId64 " %s", job->id,
        job->state, job->outcome, job->site, job->start, job->reason ? job->reason : "");
    for (int32_t i = 0; i < job->slot_count; i++)
        g_string_append_printf(trial->log, " %s/%d",
                               trial->topology->nodes[job->slots[i].node].name,
                               job->slots[i].first);
    MUST((job->reason_code == REASON_NONE) == (job->reason == NULL));
    trial->run_counts[job->id] = job->run_count;
    trial->ends[job->id] += job->state == JOB_DONE;
    MUST(job->end == NEVER || job->end <= job->deadline || trial->meddling);
    MUST(!job->displaced || trial->faults || trial->meddling);
}

static void take_record(const struct record *record, void *context)
{
    struct trial *trial = context;

    /* A restored engine repeats its open orders. */
    if (record->kind == RECORD_ORDER) {
        bool known = record->order->kind != ORDER_COPY;

        for (int32_t i = 0; i < trial->copy_count; i++)
            known |= trial->open_copies[i] == record->order->transfer;
        if (!known)
            trial->open_copies[trial->copy_count++] = record->order->transfer;
        return;
    }
    g_string_append_printf(trial->log, "\n%" PRId64 " %d", record->time, record->kind);
    if (record->kind == RECORD_JOB || record->kind == RECORD_INTERRUPTION)
        log_job(trial, record);
    else if (record->kind == RECORD_STRETCH)
        g_string_append_printf(trial->log, " %s %" PRId64 " %" PRId64 " %" PRId64,
                               record->stretch->file, record->stretch->start, record->stretch->end,
                               record->stretch->bytes);
    else if (record->kind == RECORD_CONDITION)
        g_string_append_printf(trial->log, " %d %d", record->condition->element,
                               record->condition->condition);
    else
        g_string_append_printf(trial->log, " %s %d %d", record->replica->file,
                               record->replica->change, record->replica->storage);
    MUST(trial->log->len < 10000000);
}

static void store_row(const struct state_row *row, void *context)
{
    char *name = g_strdup_printf("%s %" PRId64, row->kind, row->key);

    if (row->value) {
        g_hash_table_replace(context, name, g_strdup(row->value));
    } else {
        g_hash_table_remove(context, name);
        g_free(name);
    }
}

struct comparison {
    struct trial *trial;
    GArray *rows;
};

static void compare_row(const struct state_row *row, void *context)
{
    const struct comparison *comparison = context;
    g_autofree char *name = g_strdup_printf("%s %" PRId64, row->kind, row->key);
    const struct state_row stored = { row->kind, row->key,
                                      g_hash_table_lookup(comparison->trial->rows, name) };

    if (g_strcmp0(stored.value, row->value) != 0)
        ck_abort_msg("seed %" PRId64 ": %s is stored as %s, not %s", comparison->trial->seed, name,
                     stored.value, row->value);
    g_array_append_val(comparison->rows, stored);
}

static void save_and_restore(struct trial *trial)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct state_row));
    struct error err = { 0 };

    engine_export(trial->engine, store_row, trial->rows);
    engine_export_all(trial->engine, compare_row, &(struct comparison){ trial, rows });
    MUST(rows->len == g_hash_table_size(trial->rows));
    engine_destroy(trial->engine);
    trial->engine = engine_restore(trial->topology, &trial->options, (void *)rows->data, rows->len,
                                   (struct record_sink){ take_record, trial }, &err);
    if (!trial->engine)
        ck_abort_msg("seed %" PRId64 ": %s", trial->seed, err.message);
}

static void check_tables(const struct trial *trial)
{
    const struct grid *grid = trial->engine->grid;

    /* Only a run that is held on past its booking may reach into an outage. */
    for (int32_t i = 0; i < grid->firm->count; i++)
        MUST(profile_min(&grid->firm->profiles[i], grid->now, NEVER) >= 0 ||
             (trial->meddling && trial->topology->outage_count > 0 &&
              (i < grid->firm->first_storage || i >= grid->firm->first_node)));
    for (int32_t i = 0; i < trial->topology->storage_count; i++)
        MUST(grid->catalogue->spaces[i].used <= trial->topology->storage[i].capacity);
}

static bool same_future(const struct profile *a, const struct profile *b, int64_t time)
{
    int64_t until;
    int64_t other_until;

    for (; time != NEVER; time = until)
        if (profile_at(a, time, &until) != profile_at(b, time, &other_until) ||
            until != other_until)
            return false;
    return true;
}

static void check_nothing_is_left(const struct trial *trial)
{
    const struct grid *grid = trial->engine->grid;

    MUST(grid->jobs.count == 0 && !transfers_in_order(grid));
    for (int32_t i = 0; i < trial->submitted; i++)
        MUST(trial->ends[i] == 1);
    for (int32_t i = 0; i < grid->firm->count; i++) {
        MUST(same_future(&grid->firm->profiles[i], &grid->idle->profiles[i], grid->now));
        MUST(!grid->promised || profile_min(&grid->promised->profiles[i], grid->now, NEVER) ==
                                    grid->promised->profiles[i].capacity);
    }
    for (int32_t i = 0; i < trial->topology->site_count; i++) {
        const struct site_agent *agent = &grid->agents[i];

        MUST(!agent->busy_cores && !agent->bound_ahead && !agent->booked_cores &&
             !agent->queued_cores && !agent->queued_work);
        MUST(!agent->kept_bytes && !agent->sent_bytes && !agent->sent_rate);
        MUST(!agent->booked_work && !agent->retrying);
    }
    for (int32_t i = 0; i < grid->catalogue->files.count; i++) {
        const struct file *file = grid->catalogue->files.items[i];

        MUST(file->producers == 0 && file->writers == 0);
        MUST(!g_str_has_prefix(file->name, CHECKPOINT_PREFIX) || file->replicas.count == 0);
        for (int32_t j = 0; j < file->replicas.count; j++)
            MUST(!file->replicas.items[j]->pins && !file->replicas.items[j]->arriving &&
                 !file->replicas.items[j]->stale);
    }
}

/* The quick bounds must never rule out what planning in full would have found. */
static void check_shortcuts(const struct trial *trial, struct job *job)
{
    struct grid *grid = trial->engine->grid;
    const struct index_list sites = information_able_sites(grid, job);
    struct offers *offers = offers_for(grid, job);

    for (int32_t i = 0; i < job->input_count; i++)
        if (!file_exists(job->inputs[i].file))
            return;
    for (int32_t i = 0; i < sites.count; i++) {
        const struct offer best = offer_at(offers, offers_best(offers, sites.items, sites.count));
        const struct offer other = offer_at(offers, sites.items[i]);

        MUST(best.in_time > other.in_time ||
             (best.in_time == other.in_time && (best.stored <= other.stored || other.takes_gpus)));
        MUST(!job_has_deadline(job) || offers_have_hope(offers, sites.items[i], true) ||
             !plan_earliest(grid, job, sites.items[i], NULL));
    }
    g_clear_pointer(&job->plan, booking_plan_free);
    grid_tidy(grid);
}

static void give_job(struct trial *trial, int64_t id,
                     int (*give)(struct engine *, const struct job_spec *, struct error *))
{
    struct random_job job;

    random_job(&trial->rng, trial->topology, id, engine_now(trial->engine), &job);
    job.spec.executed = trial->meddling && job.spec.walltime > 0 && one_in(&trial->rng, 5);
    MUST(give(trial->engine, &job.spec, NULL) == 0 || give == engine_alter);
    shape_clear(&job.shape);
    if (give == engine_submit)
        check_shortcuts(trial, job_find(trial->engine->grid, id));
}

static void reshape(struct trial *trial)
{
    struct topology *topology = random_topology(trial->seed, trial->faults, !trial->spare_nodes);

    if (engine_reshape(trial->engine, topology, NULL) < 0) {
        topology_destroy(topology);
        return;
    }
    topology_destroy(trial->topology);
    trial->topology = topology;
    trial->spare_nodes = !trial->spare_nodes;
}

static void meddle(struct trial *trial)
{
    struct engine *engine = trial->engine;
    const int64_t age = rng_below(&trial->rng, 8);
    const int64_t id = MAX(trial->submitted - 1 - age, 0);
    const int64_t action = rng_below(&trial->rng, 16);

    if (action == 0)
        engine_delete(engine, id, NULL);
    else if (action <= 2)
        (action == 1 ? engine_hold : engine_release)(engine, id, NULL);
    else if (action == 3)
        engine_swap(engine, id, rng_below(&trial->rng, trial->submitted), NULL);
    else if (action == 4)
        engine_run_job(engine, id, NULL, NULL);
    else if (action == 5)
        engine_requeue(engine, id, NULL);
    else if (action == 6)
        engine_end_run(engine, id, 3, NULL);
    else if (action <= 8)
        engine_suspend(engine, id, action == 7, NULL);
    else if (action == 9)
        engine_abort(engine, id, "no longer wanted", NULL);
    else if (action == 10)
        give_job(trial, id, engine_alter);
    else if (action == 11)
        random_rules(&trial->rng, engine);
    else if (action == 12)
        reshape(trial);
    else if (action == 13)
        engine_confirm_start(engine, id, trial->run_counts[id]);
    else if (action == 14)
        engine_confirm_end(engine, id, trial->run_counts[id], 0);
    else if (trial->copy_count > 0)
        engine_confirm_arrival(engine, trial->open_copies[--trial->copy_count]);
}

/* Ends what only an answer or an operator can. */
static void wind_up(struct trial *trial)
{
    for (size_t logged = 0; logged != trial->log->len || trial->copy_count > 0;) {
        logged = trial->log->len;
        while (trial->copy_count > 0)
            engine_confirm_arrival(trial->engine, trial->open_copies[--trial->copy_count]);
        for (int32_t id = 0; id < trial->submitted; id++) {
            engine_suspend(trial->engine, id, false, NULL);
            engine_confirm_end(trial->engine, id, trial->run_counts[id], 0);
        }
        engine_drain(trial->engine);
    }
    engine_abort_held(trial->engine);
    engine_run_until(trial->engine, engine_now(trial->engine) + DAY);
    engine_drain(trial->engine);
}

/* The caller frees the log. */
static char *run_trial(int64_t seed, bool restoring)
{
    struct trial *trial = &(struct trial){
        .seed = seed, .faults = seed % 2, .meddling = seed % 4 > 1, .rng = rng_stream(seed, "trial")
    };

    trial->log = g_string_new(NULL);
    trial->rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    trial->topology = random_topology(seed, trial->faults, 0);
    random_options(&trial->rng, &trial->options);
    trial->engine = engine_create(trial->topology, &trial->options, 0,
                                  (struct record_sink){ take_record, trial }, NULL);
    while (trial->submitted < JOBS) {
        give_job(trial, trial->submitted++, engine_submit);
        for (int32_t i = 0; i < 3 && trial->meddling; i++) {
            engine_run_until(trial->engine, engine_now(trial->engine));
            meddle(trial);
        }
        if (one_in(&trial->rng, 4))
            continue;
        engine_run_until(trial->engine,
                         engine_now(trial->engine) + rng_below(&trial->rng, 30) * SECOND);
        check_tables(trial);
        if (restoring && trial->submitted % 3 == seed % 3)
            save_and_restore(trial);
        else if (restoring)
            engine_export(trial->engine, store_row, trial->rows);
    }
    wind_up(trial);
    check_nothing_is_left(trial);
    engine_destroy(trial->engine);
    topology_destroy(trial->topology);
    g_hash_table_destroy(trial->rows);
    return g_string_free(trial->log, FALSE);
}

START_TEST(nothing_is_overbooked_lost_or_changed_by_a_restore)
{
    for (int64_t seed = _i * CASES_EACH; seed < (_i + 1) * CASES_EACH; seed++) {
        g_autofree char *straight = run_trial(seed, false);
        g_autofree char *restored = run_trial(seed, true);
        size_t same = 0;

        while (straight[same] && straight[same] == restored[same])
            same++;

        const size_t shown = same - MIN(same, 300);

        ck_assert_msg(straight[same] == restored[same],
                      "seed %" PRId64 ":\n%.500s\nbut after restores:\n%.500s", seed,
                      straight + shown, restored + shown);
    }
}
END_TEST

SUITE("engine properties")
{
    /* PBSGRID_ROUNDS=1000 looks further than the usual run. */
    const char *rounds = getenv("PBSGRID_ROUNDS");

    tcase_add_loop_test(tc, nothing_is_overbooked_lost_or_changed_by_a_restore, 0,
                        rounds ? (int)g_ascii_strtoll(rounds, NULL, 10) : 20);
}
