#include "server/system.h"

#include "server/execute/real_runs.h"
#include "server/logs.h"
#include "server/nodes_file.h"
#include "server/prerequisites.h"
#include "server/routing.h"
#include "server/runs.h"
#include "server/store/job_rows.h"
#include "server/store/rows.h"

#include "server/store/migrations.h"
#include <string.h>
#include <unistd.h>

static const struct row_field clock_fields[] = {
    ROW_FIELD(live_clock, rate),
    ROW_FIELD(live_clock, time),
    ROW_FIELD(live_clock, since),
    { 0 },
};

static const struct row_field counter_fields[] = {
    ROW_FIELD(system, next_number),
    ROW_FIELD(system, next_id),
    ROW_FIELD(system, next_prerequisite),
    { 0 },
};

struct job_name system_job_name(const struct system *system, const struct live_job *job)
{
    struct job_name name;

    job_name_format(job->family->number, job->index, system->setup.name, name.text);
    return name;
}

static void log_stretch(struct system *system, const struct stretch_record *stretch)
{
    const struct live_job *job = jobs_by_id(system->jobs, stretch->job);

    if (job)
        transfer_log_add(&system->transfers, stretch, system_job_name(system, job).text,
                         system->nodes->topology);
    else
        transfer_log_add(&system->transfers, stretch, NULL, system->nodes->topology);
}

static void take_record(const struct record *record, void *context)
{
    struct system *system = context;

    system->changed = true;
    if (record->kind == RECORD_JOB)
        run_take_status(system, record->job);
    else if (record->kind == RECORD_STRETCH)
        log_stretch(system, record->stretch);
    else if (record->kind == RECORD_ORDER)
        real_run_take_order(system, record->order);
}

void system_set_holds(struct system *system, struct live_job *job, int64_t holds)
{
    const bool was_held = job->holds != 0;

    job->holds = holds;
    job->modified = engine_now(system->engine);
    if (holds && job->state < JOB_RUNNING)
        job->eligible = NEVER;
    jobs_changed(system->jobs, job);
    if (was_held != (holds != 0))
        (holds ? engine_hold : engine_release)(system->engine, live_job_id(job), NULL);
}

void system_reconfigure(struct system *system)
{
    g_autoptr(GArray) limits = config_run_limits(system->config);
    const struct run_rules rules = { .limits = (const struct run_limit *)limits->data,
                                     .limit_count = (int32_t)limits->len,
                                     .patient = true };

    engine_set_rules(system->engine, &rules);
    routing_start_over(system);
}

/* ---- Time ---- */

/* What follows from the jobs that have started and ended. */
static void react(void *context)
{
    struct system *system = context;

    for (bool more = true; more;) {
        more = prerequisites_enforce(system);
        for (struct live_job *job; (job = jobs_next_for_slot(system->jobs));)
            system_set_holds(system, job, job->holds & ~HOLD_SLOT_LIMIT);
        more |= real_runs_confirm_copies(system);
        more |= routing_retry(system);
    }
}

static void log_policy_fault(struct system *system)
{
    struct error fault;

    if (engine_take_policy_fault(system->engine, &fault) < 0)
        log_event(system, LOG_SYSTEM, "Svr", "PBS_Server", "%s; earliest decided instead",
                  fault.message);
}

static void run_to(struct system *system, int64_t time)
{
    engine_run_until(system->engine, MAX(time, engine_now(system->engine)));
    log_policy_fault(system);
}

void system_settle(struct system *system)
{
    run_to(system, engine_now(system->engine));
    system->changed = true;
}

void system_reject(struct system *system, struct live_job *job, const char *reason)
{
    const struct job_status status = { .id = live_job_id(job),
                                       .state = JOB_DONE,
                                       .outcome = OUTCOME_REJECTED,
                                       .reason = reason,
                                       .site = NONE,
                                       .stage_in_start = NEVER,
                                       .stage_in_end = NEVER,
                                       .limit = NEVER,
                                       .end = NEVER,
                                       .done = engine_now(system->engine) };

    run_take_status(system, &status);
}

void system_forget(struct system *system, struct family *family)
{
    job_rows_save(system->store, system->jobs);
    job_rows_remove(system->store, family);
    prerequisites_forget(system, family);
    jobs_remove(system->jobs, family);
    system->changed = true;
}

/* The time must have passed on both clocks, lest a jump hide a job before anyone has seen it. */
static void forget_completed(struct system *system, struct queue *queue)
{
    for (struct family *oldest; (oldest = g_queue_peek_head(&queue->retired));) {
        const int64_t keep = config_keep_completed(system->config, queue);

        if (oldest->modified + keep > engine_now(system->engine) ||
            oldest->really_done + keep > system->real)
            return;
        system_forget(system, oldest);
    }
}

void system_begin_turn(struct system *system, int64_t real)
{
    system->real = real;
    if (system->copies->len > 0)
        system_settle(system);
    run_to(system, live_clock_read(&system->clock, real));
    for (guint i = 0; i < system->config->queues->len; i++)
        forget_completed(system, system->config->queues->pdata[i]);
}

static void follow_engine(struct system *system)
{
    live_clock_set(&system->clock, engine_now(system->engine), system->real);
    system->changed = true;
}

int system_advance(struct system *system, int64_t interval, struct error *err)
{
    const int64_t now = engine_now(system->engine);

    if (interval > TIME_MAX - now)
        return error_set(err, ERR_LIMIT, "the clock cannot go past the year 2969");
    run_to(system, now + interval);
    follow_engine(system);
    return 0;
}

void system_drain(struct system *system)
{
    engine_drain(system->engine);
    log_policy_fault(system);
    follow_engine(system);
}

void system_drain_for(struct system *system, const struct live_job *job)
{
    for (int64_t next;
         job->state != JOB_DONE && (next = engine_next_progress(system->engine)) != NEVER;)
        run_to(system, next);
    follow_engine(system);
}

int64_t system_wait(struct system *system, int64_t real)
{
    if (system->copies->len > 0)
        return 0;
    return live_clock_wait(&system->clock, engine_next_event(system->engine), real);
}

/* ---- Saving ---- */

static void save_counters(struct system *system)
{
    row_put_fields(system->store, "counters", 0, counter_fields, system);
}

/* This alone needs no sync: the number is not yet a job's, and a loss of power also ends the
 * client that holds it. So one qsub costs one sync. */
int64_t system_take_number(struct system *system)
{
    system->next_number++;
    save_counters(system);
    return system->next_number - 1;
}

static void save_engine_row(const struct state_row *row, void *store)
{
    if (row->value)
        store_put(store, STORE_ENGINE,
                  &(struct store_row){ row->kind, row->key, row->value, strlen(row->value) });
    else
        store_delete(store, STORE_ENGINE, row->kind, row->key);
}

/* Time that passed with no record is not written: the engine would pass it again the same way. */
int system_commit(struct system *system, struct error *err)
{
    const bool changed = system->changed;

    if (changed) {
        engine_export(system->engine, save_engine_row, system->store);
        job_rows_save(system->store, system->jobs);
        transfer_log_save(&system->transfers, system->store);
        save_counters(system);
        live_clock_set(&system->clock, live_clock_read(&system->clock, system->real), system->real);
        row_put_fields(system->store, "clock", 0, clock_fields, &system->clock);
    }
    system->changed = false;
    journal_save(system->journal, system->store, false);
    if (store_commit(system->store, changed, err) < 0) {
        g_clear_pointer(&system->journal, journal_destroy);
        return -1;
    }
    journal_write(system->journal);
    nodes_file_write(system->nodes);
    return 0;
}

/* ---- Loading ---- */

static int load_setup(const struct store_row *row, void *setup, struct error *err)
{
    g_autoptr(GBytes) wishes = packed_from_bytes(row->value, row->length);

    return wishes && row->key == 0 ? setup_read(setup, wishes, err) : row_damaged(row, err);
}

static int load_clock(const struct store_row *row, void *clock, struct error *err)
{
    return row_read_fields(row, clock_fields, clock, err);
}

static int load_counters(const struct store_row *row, void *system, struct error *err)
{
    return row_read_fields(row, counter_fields, system, err);
}

struct engine_rows {
    GArray *rows;
    GStringChunk *text;
};

static int collect_engine_row(const struct store_row *row, void *context, struct error *err)
{
    const struct engine_rows *all = context;
    const struct state_row copy = { g_intern_string(row->kind), row->key,
                                    g_string_chunk_insert(all->text, row->value) };

    (void)err;
    /* Format 3 had these, and never read them. */
    if (strcmp(row->kind, "outcomes") != 0)
        g_array_append_val(all->rows, copy);
    return 0;
}

static int load_engine(struct system *system, struct error *err)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct state_row));
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 16);
    struct engine_rows all = { rows, text };

    if (store_each(system->store, STORE_ENGINE, NULL, collect_engine_row, &all, err) < 0)
        return -1;
    system->engine = engine_restore(system->nodes->topology, &system->setup.options,
                                    (const struct state_row *)rows->data, rows->len,
                                    (struct record_sink){ take_record, system }, err);
    if (!system->engine)
        return -1;
    engine_set_reaction(system->engine, (struct reaction){ react, system, NULL });
    return 0;
}

static void unload(struct system *system)
{
    g_clear_pointer(&system->engine, engine_destroy);
    g_clear_pointer(&system->jobs, jobs_destroy);
    g_clear_pointer(&system->config, config_destroy);
    g_clear_pointer(&system->nodes, nodes_destroy);
    g_clear_pointer(&system->journal, journal_destroy);
    transfer_log_clear(&system->transfers);
    g_ptr_array_set_size(system->errands, 0);
    g_array_set_size(system->copies, 0);
    system->changed = false;
}

/* Of these a new system has no rows. */
static int load_nodes_and_journal(struct system *system, struct error *err)
{
    system->nodes = nodes_load(system->store, system->setup.topology, err);
    system->journal = system->nodes ? journal_load(system->store, err) : NULL;
    return system->journal ? 0 : -1;
}

int system_reload(struct system *system, struct error *err)
{
    struct store *store = system->store;

    unload(system);
    if (store_each(store, STORE_SERVER, "clock", load_clock, &system->clock, err) < 0 ||
        store_each(store, STORE_SERVER, "counters", load_counters, system, err) < 0 ||
        transfer_log_load(&system->transfers, store, err) < 0 ||
        load_nodes_and_journal(system, err) < 0)
        return -1;
    live_clock_resume(&system->clock, system->real);
    system->config = config_load(store, err);
    if (system->config)
        system->jobs = job_rows_load(store, system->config, system->nodes->topology, err);
    if (!system->jobs || prerequisites_load(system, err) < 0)
        return -1;
    return load_engine(system, err);
}

/* Leaves rate alone if there is no such wish. */
static int read_wished_rate(GBytes *wishes, int64_t *rate, struct error *err)
{
    const char *mode = packed_value(wishes, WISH_CLOCK, NULL);

    return mode ? live_clock_parse(mode, rate, err) : 0;
}

int system_grant(struct system *system, GBytes *wishes, struct error *err)
{
    int64_t rate = system->clock.rate;

    if (setup_agrees(&system->setup, wishes, err) < 0 || read_wished_rate(wishes, &rate, err) < 0)
        return -1;
    if (rate != system->clock.rate) {
        live_clock_set_rate(&system->clock, rate, system->real);
        system->changed = true;
    }
    return 0;
}

static int make_new(struct system *system, GBytes *wishes, struct error *err)
{
    int64_t rate = CLOCK_REAL;

    if (setup_read(&system->setup, wishes, err) < 0 || read_wished_rate(wishes, &rate, err) < 0 ||
        load_nodes_and_journal(system, err) < 0)
        return -1;

    g_autoptr(GBytes) setup = setup_write(&system->setup);
    row_put_bytes(system->store, "setup", 0, setup);
    system->changed = true;
    system->clock = live_clock_start(rate, system->real);
    system->config =
        config_create(system->store, system->setup.name, system->setup.empty, system->clock.time);
    system->jobs = jobs_create();
    system->engine =
        engine_create(system->nodes->topology, &system->setup.options, system->clock.time,
                      (struct record_sink){ take_record, system }, err);
    if (!system->engine)
        return -1;
    engine_set_reaction(system->engine, (struct reaction){ react, system, NULL });
    system_reconfigure(system);
    return 0;
}

static int load_or_make(struct system *system, GBytes *wishes, struct error *err)
{
    if (store_each(system->store, STORE_SERVER, "setup", load_setup, &system->setup, err) < 0)
        return -1;
    if (!system->setup.name)
        return make_new(system, wishes, err);
    return system_reload(system, err) < 0 ? -1 : system_grant(system, wishes, err);
}

/* Jobs first catch up with the clock on the nodes that they had. */
static int read_nodes_file(struct system *system, struct error *err)
{
    const struct node_change change = { .store = system->store, .engine = system->engine };

    run_to(system, live_clock_read(&system->clock, system->real));

    const int edited = nodes_file_read(system->nodes, &change, err);
    if (edited > 0)
        system_settle(system);
    return edited < 0 ? -1 : 0;
}

static void release(struct system *system)
{
    unload(system);
    setup_clear(&system->setup);
    store_close(system->store);
    g_ptr_array_unref(system->errands);
    g_array_unref(system->copies);
    g_free(system);
}

struct system *system_open(const char *path, GBytes *wishes, struct error *err)
{
    struct system *system = g_new0(struct system, 1);

    system->real = g_get_real_time();
    system->errands = g_ptr_array_new_with_free_func(errand_destroy);
    system->copies = g_array_new(false, false, sizeof(int64_t));
    system->store = store_open(path, store_migrations, err);
    if (system->store && load_or_make(system, wishes, err) == 0 &&
        read_nodes_file(system, err) == 0 && system_commit(system, err) == 0) {
        log_event(system, LOG_SYSTEM, "Svr", "PBS_Server", "Server Ready, pid = %d", getpid());
        return system;
    }
    release(system);
    return NULL;
}

void system_close(struct system *system)
{
    if (!system)
        return;
    /* Logs may be moved away while the system is down, and must not be completed then. */
    if (system->journal) {
        journal_save(system->journal, system->store, true);
        store_commit(system->store, false, NULL);
    }
    release(system);
}
