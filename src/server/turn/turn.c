#include "server/turn/turn.h"

#include "batch/lifecycle/lifecycle.h"
#include "batch/queues/openpbs_config.h"
#include "batch/rules/administer.h"
#include "server/execute/real_runs.h"
#include "server/state/logs.h"
#include "server/state/nodes_file.h"
#include "server/store/batch_rows.h"
#include "server/store/migrations.h"
#include "server/store/rows.h"
#include "server/turn/observer.h"

#include <string.h>
#include <unistd.h>

static const struct row_field clock_fields[] = {
    ROW_FIELD(live_clock, rate),
    ROW_FIELD(live_clock, time),
    ROW_FIELD(live_clock, since),
    { 0 },
};

/* ---- Time ---- */

static void log_policy_fault(struct system *system)
{
    struct error fault;

    if (engine_take_policy_fault(system->batch->engine, &fault) < 0)
        log_event(system, LOG_SYSTEM, "Svr", "PBS_Server", "%s; the default decided instead",
                  fault.message);
}

static void run_to(struct system *system, int64_t time)
{
    engine_run_until(system->batch->engine, MAX(time, engine_now(system->batch->engine)));
    log_policy_fault(system);
}

void system_begin_turn(struct system *system, int64_t real)
{
    system->real = system->batch->real = real;
    if (system->copies->len > 0)
        batch_settle(system->batch);
    run_to(system, live_clock_read(&system->clock, real));
    batch_forget_completed(system->batch);
}

static void follow_engine(struct system *system)
{
    live_clock_set(&system->clock, engine_now(system->batch->engine), system->real);
    system->changed = true;
}

int system_advance(struct system *system, int64_t interval, struct error *err)
{
    const int64_t now = engine_now(system->batch->engine);

    if (interval > TIME_MAX - now)
        return error_set(err, ERR_LIMIT, "the clock cannot go past the year 2969");
    run_to(system, now + interval);
    follow_engine(system);
    return 0;
}

void system_drain(struct system *system)
{
    engine_drain(system->batch->engine);
    log_policy_fault(system);
    follow_engine(system);
}

int64_t system_wait(struct system *system, int64_t real)
{
    if (system->copies->len > 0)
        return 0;
    return live_clock_wait(&system->clock, engine_next_event(system->batch->engine), real);
}

/* ---- Saving ---- */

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
        engine_export(system->batch->engine, save_engine_row, system->store);
        batch_rows_save(system->store, system->batch);
        transfer_log_save(&system->transfers, system->store);
        live_clock_set(&system->clock, live_clock_read(&system->clock, system->real), system->real);
        row_put_fields(system->store, "clock", 0, clock_fields, &system->clock);
    }
    system->changed = false;
    journal_save(system->journal, system->store, false);
    if (store_commit(system->store, changed, err) < 0) {
        g_clear_pointer(&system->journal, journal_destroy);
        return -1;
    }
    feed_commit(&system->feed, system->real);
    journal_write(system->journal);
    nodes_file_write(system->nodes);
    return 0;
}

/* ---- Loading ---- */

static int load_setup(const struct store_row *row, void *setup, struct error *err)
{
    g_autoptr(GBytes) parameters = packed_from_bytes(row->value, row->length);

    return parameters && row->key == 0 ? setup_read(setup, parameters, err) : row_damaged(row, err);
}

static int load_clock(const struct store_row *row, void *clock, struct error *err)
{
    return row_read_fields(row, clock_fields, clock, err);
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

    struct engine *engine = engine_restore(system->nodes->topology, &system->setup.options,
                                           (const struct state_row *)rows->data, rows->len,
                                           batch_sink(system->batch), err);

    if (engine)
        batch_attach(system->batch, engine);
    return engine ? 0 : -1;
}

static void unload(struct system *system)
{
    g_clear_pointer(&system->visits, g_hash_table_destroy);
    g_clear_pointer(&system->batch, batch_destroy);
    g_clear_pointer(&system->nodes, nodes_destroy);
    g_clear_pointer(&system->journal, journal_destroy);
    transfer_log_clear(&system->transfers);
    feed_retract(&system->feed);
    g_ptr_array_set_size(system->outbox, 0);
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

static void create_batch(struct system *system)
{
    const struct setup *setup = &system->setup;
    const struct batch_terms terms = { setup->name,           setup->short_name,
                                       setup->lenient,        setup->execute,
                                       .grid_may_grow = true, .dialect = setup->dialect };

    system->batch = batch_create(terms, config_create(), system_observer(system));
    system->batch->real = system->real;
}

int system_reload(struct system *system, struct error *err)
{
    struct store *store = system->store;

    unload(system);
    if (store_each(store, STORE_SERVER, "clock", load_clock, &system->clock, err) < 0 ||
        transfer_log_load(&system->transfers, store, err) < 0 ||
        load_nodes_and_journal(system, err) < 0)
        return -1;
    live_clock_resume(&system->clock, system->real);
    create_batch(system);
    if (batch_rows_load(store, system->batch, system->nodes->topology, err) < 0)
        return -1;
    return load_engine(system, err);
}

/* Leaves rate alone if there is no such parameter. */
static int read_clock_rate(GBytes *parameters, int64_t *rate, struct error *err)
{
    const char *mode = packed_value(parameters, SETUP_CLOCK, NULL);

    return mode ? live_clock_parse(mode, rate, err) : 0;
}

static int grant_max_running(struct system *system, GBytes *parameters, struct error *err)
{
    const char *asked = packed_value(parameters, SETUP_MAX_RUNNING, NULL);
    int64_t scripts;

    if (!asked)
        return 0;
    if (!system->setup.execute)
        return error_set(err, ERR_USAGE,
                         "--max-running bounds real scripts, so it needs --execute");
    if (parse_integer(asked, 1, INT32_MAX, &scripts, err) < 0)
        return -1;
    administer_set_max_running(system->batch, scripts);
    batch_settle(system->batch);
    return 0;
}

int system_grant(struct system *system, GBytes *parameters, struct error *err)
{
    int64_t rate = system->clock.rate;

    if (setup_agrees(&system->setup, parameters, err) < 0 ||
        read_clock_rate(parameters, &rate, err) < 0 ||
        grant_max_running(system, parameters, err) < 0)
        return -1;
    if (rate != system->clock.rate) {
        live_clock_set_rate(&system->clock, rate, system->real);
        system->changed = true;
    }
    return 0;
}

static int make_new(struct system *system, GBytes *parameters, struct error *err)
{
    int64_t rate = CLOCK_REAL;

    if (setup_read(&system->setup, parameters, err) < 0 ||
        read_clock_rate(parameters, &rate, err) < 0 || load_nodes_and_journal(system, err) < 0)
        return -1;

    g_autoptr(GBytes) setup = setup_write(&system->setup);
    row_put_bytes(system->store, "setup", 0, setup);
    system->changed = true;
    system->clock = live_clock_start(rate, system->real);
    create_batch(system);

    struct batch *batch = system->batch;
    struct engine *engine = engine_create(system->nodes->topology, &system->setup.options,
                                          system->clock.time, batch_sink(batch), err);
    if (!engine)
        return -1;
    if (system->setup.dialect == DIALECT_OPENPBS)
        openpbs_config_fill(batch->config, system->setup.empty, system->clock.time);
    else
        config_fill(batch->config, system->setup.name, system->setup.empty, system->clock.time);
    for (guint i = 0; i < batch->config->queues->len; i++)
        batch_notify(batch, (struct notice){ NOTICE_QUEUE_CHANGED,
                                             .queue = batch->config->queues->pdata[i] });
    batch_attach(batch, engine);
    return grant_max_running(system, parameters, err);
}

static int load_or_make(struct system *system, GBytes *parameters, struct error *err)
{
    if (store_each(system->store, STORE_SERVER, "setup", load_setup, &system->setup, err) < 0)
        return -1;
    if (!system->setup.name)
        return make_new(system, parameters, err);
    return system_reload(system, err) < 0 ? -1 : system_grant(system, parameters, err);
}

/* Jobs first catch up with the clock on the nodes that they had. */
static int read_nodes_file(struct system *system, struct error *err)
{
    const struct node_change change = { .store = system->store,
                                        .engine = system->batch->engine,
                                        .server = &system->batch->config->server };

    run_to(system, live_clock_read(&system->clock, system->real));

    const int edited = nodes_file_read(system->nodes, &change, err);
    if (edited >= 0)
        nodes_honour_notes(system->nodes, &change);
    if (edited > 0)
        batch_settle(system->batch);
    return edited < 0 ? -1 : 0;
}

static void release(struct system *system)
{
    unload(system);
    feed_clear(&system->feed);
    setup_clear(&system->setup);
    store_close(system->store);
    g_ptr_array_unref(system->outbox);
    g_array_unref(system->copies);
    g_hash_table_destroy(system->loads);
    g_free(system);
}

struct system *system_open(const char *path, GBytes *parameters, struct error *err)
{
    struct system *system = g_new0(struct system, 1);

    system->real = g_get_real_time();
    system->outbox = g_ptr_array_new_with_free_func(outgoing_destroy);
    system->copies = g_array_new(false, false, sizeof(int64_t));
    system->loads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    system->store = store_open(path, store_migrations, err);
    if (system->store && load_or_make(system, parameters, err) == 0 &&
        read_nodes_file(system, err) == 0 && system_commit(system, err) == 0) {
        system->opened = batch_now(system->batch);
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
