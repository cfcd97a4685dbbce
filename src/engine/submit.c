/* From a caller's spec to the grid's job. */
#include "engine/engine.h"

#include "engine/internal.h"
#include "grid/booking/catalogue.h"
#include "grid/data/checkpoint.h"
#include "grid/estimate/information.h"
#include "grid/policy/steward.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/state/queue_lines.h"
#include "grid/state/sites.h"

#include <inttypes.h>

static bool is_site(const struct grid *grid, int32_t site)
{
    return site >= NONE && site < grid->topology->site_count;
}

static int check_files(const struct grid *grid, const struct job_file *files, int32_t count,
                       int64_t least_size, struct error *err)
{
    for (int32_t i = 0; i < count; i++)
        if (files[i].size < least_size || files[i].size > BYTES_MAX ||
            !is_site(grid, files[i].site))
            return error_set(err, ERR_INVALID, "the file %s has a bad size or site", files[i].name);
    return 0;
}

static int check_spec(const struct grid *grid, const struct job_spec *spec, struct error *err)
{
    if (spec->walltime < spec->executed || spec->walltime > TIME_MAX || spec->runtime < 0 ||
        spec->deadline < 0)
        return error_set(err, ERR_INVALID, "the job has a bad walltime, run time or deadline");
    if ((spec->checkpoint_interval != 0 && spec->checkpoint_interval < SECOND) ||
        spec->checkpoint_size < 0 || spec->checkpoint_size > BYTES_MAX)
        return error_set(err, ERR_INVALID, "the job has a bad checkpoint interval or size");
    if (spec->segment != 0 && spec->segment == spec->after_segment)
        return error_set(err, ERR_INVALID, "the job waits for its own segment");
    if (!is_site(grid, spec->origin))
        return error_set(err, ERR_INVALID, "the job's origin is no site");
    if (check_files(grid, spec->inputs, spec->input_count, SIZE_UNKNOWN, err) < 0 ||
        check_files(grid, spec->outputs, spec->output_count, 0, err) < 0)
        return -1;
    return shape_check(spec->shape, err);
}

/* A file that comes with the job goes to its site or, if that has no room, to any other. */
static void bring_file(struct grid *grid, struct job *job, struct file *file,
                       const struct job_file *given)
{
    const int32_t site = given->site == NONE ? job->origin : given->site;
    int32_t storage = site == NONE ? NONE : space_find(grid, site, given->size);

    for (int32_t i = 0; i < grid->topology->site_count && storage == NONE; i++)
        storage = space_find(grid, i, given->size);
    if (storage == NONE)
        job->abort_reason = *BECAUSE(REASON_INPUT_WITHOUT_ROOM, .name = file->name);
    else
        replica_create(grid, file, storage, given->size, true, NULL);
}

/* A file that is named twice counts once. */
static struct file *first_mention(struct grid *grid, const char *name)
{
    struct file *file = catalogue_name(grid, name);

    if (file->mentioned == grid->turn)
        return NULL;
    file->mentioned = grid->turn;
    return file;
}

static void add_files(struct grid *grid, struct job *job, const struct job_spec *spec)
{
    job->inputs = g_new(struct job_input, (gsize)spec->input_count);
    job->outputs = g_new(struct job_output, (gsize)spec->output_count);
    grid->turn++;
    for (int32_t i = 0; i < spec->input_count; i++) {
        struct file *file = first_mention(grid, spec->inputs[i].name);

        if (!file)
            continue;
        job->inputs[job->input_count++] = (struct job_input){ .file = file, .read_from = NONE };
        if (!file_exists(file) && file->producers == 0 && spec->inputs[i].size != SIZE_UNKNOWN)
            bring_file(grid, job, file, &spec->inputs[i]);
    }
    grid->turn++;
    for (int32_t i = 0; i < spec->output_count; i++) {
        struct file *file = first_mention(grid, spec->outputs[i].name);

        if (!file)
            continue;
        job->outputs[job->output_count++] = (struct job_output){ .file = file,
                                                                 .size = spec->outputs[i].size,
                                                                 .site = spec->outputs[i].site };
        file->producers++;
    }
}

static void set_checkpoints(struct grid *grid, struct job *job, const struct job_spec *spec)
{
    if (spec->checkpoint_interval == 0 || spec->executed)
        return;

    g_autofree char *name = g_strdup_printf(CHECKPOINT_PREFIX "%" PRId64, job->id);

    job->checkpoints = g_new(struct checkpoints, 1);
    *job->checkpoints = (struct checkpoints){
        .interval = spec->checkpoint_interval,
        .image = { .file = catalogue_name(grid, name),
                   .size = spec->checkpoint_size,
                   .site = NONE },
    };
}

/* A queue with hosts of its own adds their property to every chunk. */
static const struct need *need_in_queue(const struct engine *engine, const struct job_spec *spec,
                                        const struct shape *asked)
{
    struct grid *grid = engine->grid;
    const char *property = spec->exempt || engine_rules(engine)->replace_queues
                               ? NULL
                               : topology_queue_property(grid->topology, spec->queue);

    if (!property)
        return steward_need(grid, asked);

    struct shape shape = { 0 };

    shape_copy(&shape, asked);
    for (int32_t i = 0; i < shape.chunk_count; i++) {
        g_autofree char *own = shape.chunks[i].properties;

        shape.chunks[i].properties =
            own ? g_strconcat(own, ":", property, NULL) : g_strdup(property);
    }

    const struct need *need = steward_need(grid, &shape);

    shape_clear(&shape);
    return need;
}

static int64_t runtime_of(const struct engine *engine, const struct job_spec *spec)
{
    return engine->walltimes_assumed ? spec->walltime : spec->runtime;
}

/* All that engine_alter may change. */
static void take_spec(struct engine *engine, struct job *job, const struct job_spec *spec)
{
    struct grid *grid = engine->grid;

    job->user = grid_keep(grid, spec->user);
    job->group = grid_keep(grid, spec->group);
    job->queue = grid_keep(grid, spec->queue);
    job->account = grid_keep(grid, spec->account);
    job->qos = grid_keep(grid, spec->qos);
    job->not_before = spec->not_before;
    job->deadline = spec->deadline;
    job->walltime = spec->walltime;
    job->runtime = runtime_of(engine, spec);
    job->exit_status = engine->walltimes_assumed ? 0 : spec->exit_status;
    job->priority = spec->priority;
    job->origin = spec->origin == NONE ? topology_default_origin(grid->topology) : spec->origin;
    job->held = spec->held;
    job->executed = spec->executed && !engine->walltimes_assumed;
    job->rerunnable = spec->rerunnable;
    job->unyielding = spec->unyielding;
    job->exempt = spec->exempt;
    job->need = need_in_queue(engine, spec, spec->shape);
    job->own_need = spec->fallback ? need_in_queue(engine, spec, spec->fallback) : NULL;
    add_files(grid, job, spec);
    set_checkpoints(grid, job, spec);
    information_size_scratch(grid, job);
    job_call_check(grid, job);
}

int engine_submit(struct engine *engine, const struct job_spec *spec, struct error *err)
{
    struct grid *grid = engine->grid;

    if (spec->id < 0 || spec->id > JOB_MAX_ID || job_find(grid, spec->id))
        return error_set(err, ERR_INVALID, "the job id %" PRId64 " is taken or too large",
                         spec->id);
    if (spec->submit < grid->now || spec->submit == NEVER)
        return error_set(err, ERR_INVALID, "the job is submitted in the past");
    if (check_spec(grid, spec, err) < 0)
        return -1;

    struct job *job = job_new(spec->id);

    job->serial = grid->next_serial++;
    job->submit = spec->submit;
    job->segment = spec->segment;
    job->after_segment = spec->after_segment;
    job_table_add(&grid->jobs, job);
    job_take_spare_lists(grid, job);
    segments_enter(engine->segments, job);
    standing_create(grid, job);
    take_spec(engine, job, spec);
    return 0;
}

static void replace_spec(struct engine *engine, struct job *job, const struct job_spec *spec)
{
    struct grid *grid = engine->grid;

    if (job->state != JOB_HELD)
        job_withdraw(grid, job);
    checkpoint_discard(grid, job);

    g_autofree struct job_output *outputs = job->outputs;
    const int32_t output_count = job->output_count;

    g_free(job->inputs);
    g_clear_pointer(&job->checkpoints, g_free);
    job->input_count = job->output_count = job->existing_inputs = 0;
    job->abort_reason = *BECAUSE(REASON_NONE);
    job->hook_data = NULL;
    take_spec(engine, job, spec);
    /* Last, so that a file which it still writes is never without a producer. */
    for (int32_t i = 0; i < output_count; i++)
        file_lose_producer(grid, outputs[i].file);
}

static const struct need *need_with_uses(struct grid *grid, const struct need *need,
                                         const char *uses)
{
    struct shape shape;

    shape_copy(&shape, &need->shape);
    g_free(shape.uses);
    shape.uses = g_strdup(uses);
    need = needs_intern(grid->needs, &shape);
    shape_clear(&shape);
    return need;
}

static void count_uses(const struct grid *grid, struct job *job, int32_t sign)
{
    if (grid->hook.count && job->state == JOB_RUNNING && !job_has_yielded(job))
        grid->hook.count(job, sign, grid->hook.context);
    if (grid->hook.hold && job->booking == NODES_FIRM)
        grid->hook.hold(job, job->nodes.start, job->nodes.end, sign, grid->hook.context);
}

/* Uses have no say in where a job fits, so its nodes, bookings and transfers stay. */
static void take_uses(struct grid *grid, struct job *job, const char *uses)
{
    const struct need **own = job->own_need ? &job->own_need : &job->need;
    const bool in_line = job->line != NULL;

    if (g_strcmp0((*own)->shape.uses, uses) == 0)
        return;
    count_uses(grid, job, -1);
    queue_lines_remove(job);
    *own = need_with_uses(grid, *own, uses);
    if (in_line)
        queue_lines_add(&grid->queues[job->wait_index], job);
    count_uses(grid, job, 1);
    grid_touch(grid, ROW_JOB, job->id);
}

void engine_set_uses(struct engine *engine, int64_t id, const char *uses)
{
    struct job *job = job_find(engine->grid, id);

    if (job)
        take_uses(engine->grid, job, uses);
}

int engine_alter(struct engine *engine, const struct job_spec *spec, struct error *err)
{
    struct job *job = engine_find(engine, spec->id, err);

    if (!job || check_spec(engine->grid, spec, err) < 0)
        return -1;
    if (job_is_waiting(job)) {
        replace_spec(engine, job, spec);
    } else if (job->state == JOB_RUNNING) {
        const int64_t resumed = job->checkpoints ? job->checkpoints->resumed : 0;

        job->walltime = MAX(spec->walltime - resumed, job->executed ? 1 : 0);
        job->runtime = MAX(runtime_of(engine, spec) - resumed, 0);
        job->rerunnable = spec->rerunnable;
        take_uses(engine->grid, job, spec->shape->uses);
        site_recount_outputs(engine->grid, job);
        invoker_retime(engine->grid, job);
    }
    grid_tidy(engine->grid);
    return 0;
}
