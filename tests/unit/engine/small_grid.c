#include "tests/unit/engine/small_grid.h"

#include "gridfile/grid_file.h"
#include "tests/unit/runner.h"

static const char grid_text[] =
    "<grid name='g'><site name='a'><nodes count='1' cores='1'/></site>"
    "<site name='b'><storage name='disk'/></site><link from='a' to='b' rate='10b/s'/>"
    "<file name='f' size='100' at='disk'/></grid>";

static void take_record(const struct record *record, void *context)
{
    struct small_grid *grid = context;

    if (record->kind == RECORD_JOB) {
        grid->jobs[record->job->id] = *record->job;
    } else if (record->kind == RECORD_INTERRUPTION) {
        grid->interrupted = *record->job;
    } else if (record->kind == RECORD_CONDITION) {
        grid->condition = *record->condition;
        grid->conditions++;
    } else if (record->kind == RECORD_ORDER) {
        grid->orders[record->order->kind]++;
        if (record->order->kind == ORDER_COPY)
            grid->copy = record->order->transfer;
    }
}

void small_grid_open(struct small_grid *grid, const struct discipline *discipline)
{
    small_grid_open_on(grid, grid_text, discipline);
}

void small_grid_open_on(struct small_grid *grid, const char *text,
                        const struct discipline *discipline)
{
    struct error err = { 0 };

    *grid = (struct small_grid){ .topology = grid_file_parse(text, "grid", NULL, &err) };
    ck_assert_msg(grid->topology, "%s", err.message);
    engine_options_init(&grid->options);
    if (discipline)
        grid->options.discipline = discipline;
    grid->engine = engine_create(grid->topology, &grid->options, 0,
                                 (struct record_sink){ take_record, grid }, &err);
}

void small_grid_close(struct small_grid *grid)
{
    engine_destroy(grid->engine);
    topology_destroy(grid->topology);
}

struct saving {
    GArray *rows;
    GStringChunk *values;
    void (*edit)(GString *row);
};

static void save_row(const struct state_row *row, void *context)
{
    const struct saving *saving = context;
    g_autoptr(GString) value = g_string_new(row->value);
    struct state_row copy = *row;

    if (saving->edit && g_str_equal(row->kind, "job"))
        saving->edit(value);
    copy.value = g_string_chunk_insert(saving->values, value->str);
    g_array_append_val(saving->rows, copy);
}

void small_grid_restore(struct small_grid *grid, void (*edit)(GString *row))
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct state_row));
    g_autoptr(GStringChunk) values = g_string_chunk_new(1024);
    struct error err = { 0 };

    engine_run_until(grid->engine, engine_now(grid->engine));
    engine_export_all(grid->engine, save_row, &(struct saving){ rows, values, edit });
    engine_destroy(grid->engine);
    grid->engine = engine_restore(grid->topology, &grid->options, (void *)rows->data, rows->len,
                                  (struct record_sink){ take_record, grid }, &err);
    ck_assert_msg(grid->engine, "%s", err.message);
}

struct job_spec small_grid_job(int64_t id)
{
    static struct chunk core = { .count = 1, .cores = 1 };
    static const struct shape shape = { .chunks = &core, .chunk_count = 1 };
    struct job_spec spec = JOB_SPEC_INIT;

    spec.id = id;
    spec.shape = &shape;
    spec.walltime = spec.runtime = 100 * SECOND;
    return spec;
}

void small_grid_reads(struct job_spec *spec)
{
    static const struct job_file input = { "f", SIZE_UNKNOWN, NONE };

    spec->inputs = &input;
    spec->input_count = 1;
}

void small_grid_submit(struct small_grid *grid, struct job_spec spec)
{
    spec.submit = engine_now(grid->engine);
    ck_assert_int_eq(engine_submit(grid->engine, &spec, NULL), 0);
    engine_run_until(grid->engine, spec.submit);
}
