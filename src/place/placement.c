#include "place/placement.h"

#include "batch/lifecycle/lifecycle.h"
#include "batch/queues/grid_queues.h"
#include "batch/rules/admission.h"
#include "batch/rules/arrays.h"
#include "gridfile/grid_clock.h"
#include "lib/script/job_values.h"

#include <grp.h>
#include <string.h>
#include <unistd.h>

/* Takes the text. */
static void add_note(struct placement *placement, int32_t line, bool ignored, char *text)
{
    const struct submission_note note = { .line = line, .ignored = ignored, .text = text };
    int32_t place = placement->notes.count;

    LIST_APPEND(placement->notes, note);
    for (; place > 0 && placement->notes.items[place - 1].line > line; place--)
        placement->notes.items[place] = placement->notes.items[place - 1];
    placement->notes.items[place] = note;
}

static bool has_queue(const struct topology *topology, const char *queue)
{
    g_autoptr(GPtrArray) names = grid_queue_names(&topology->rules);

    return g_ptr_array_find_with_equal_func(names, queue, g_str_equal, NULL);
}

static void gather_notes(struct placement *placement, const struct job_request *request)
{
    const struct submission *submission = &placement->submission;
    const struct attribute *queue = attributes_find(&request->settings, SETTING_QUEUE, NULL);
    const struct attribute *depend = attributes_find(&request->attributes, "depend", NULL);
    const struct attribute *hold = attributes_find(&request->attributes, "Hold_Types", NULL);
    const struct attribute *start = attributes_find(&request->attributes, "Execution_Time", NULL);

    for (size_t i = 0; i < request->warnings.count; i++)
        add_note(placement, request->warnings.items[i].line, true,
                 g_strdup(request->warnings.items[i].value));
    for (int32_t i = 0; i < submission->notes.count; i++)
        add_note(placement, submission->notes.items[i].line, submission->notes.items[i].ignored,
                 g_strdup(submission->notes.items[i].text));
    if (placement->refusal.refused)
        return;
    if (queue && !has_queue(placement->topology, queue->value))
        add_note(placement, queue->line, true,
                 g_strdup_printf("queue %s ignored: the job may go to any site", queue->value));
    if (depend)
        add_note(placement, depend->line, true,
                 g_strdup_printf("depend=%s ignored: no other job exists here", depend->value));
    if (hold && submission->spec.held)
        add_note(placement, hold->line, true, g_strdup("hold ignored: placed as if released"));
    if (start && submission->spec.not_before == 0)
        add_note(placement, start->line, true, g_strdup("start time ignored: it has passed"));
    if (submission->default_walltime)
        add_note(placement, 0, false,
                 g_strdup_printf("no walltime is given, so it is %s",
                                 format_clock(DEFAULT_WALLTIME).text));
}

static void record_job(struct placement *placement, const struct job_status *job)
{
    if (job->id == 0 && job->state == JOB_RUNNING) {
        g_free(placement->shares);
        placement->share_count = job->share_count;
        placement->shares = g_memdup2(job->shares, (gsize)job->share_count * sizeof *job->shares);
    }
    if (job->state != JOB_DONE || job->id >= PLACE_MAX_MEMBERS)
        return;
    if (status_has_run(job)) {
        placement->members_run++;
        placement->members_at[job->site]++;
        placement->last_done = MAX(placement->last_done, job->done);
    }
    if (job->id != 0)
        return;
    placement->outcome = job->outcome;
    placement->reason = g_strdup(job->reason);
    placement->site = status_has_run(job) ? job->site : NONE;
    placement->start = job->start;
    placement->end = job->end;
    placement->done = job->done;
}

static void record_stretch(struct placement *placement, const struct stretch_record *stretch)
{
    if (stretch->job != 0 || stretch->kind == TRANSFER_READ || stretch->route_length < 2)
        return;
    /* A transfer's stretches are reported together. */
    if (!placement->transfers.count ||
        placement->transfers.items[placement->transfers.count - 1].id != stretch->transfer) {
        const struct placed_transfer transfer = { .id = stretch->transfer,
                                                  .kind = stretch->kind,
                                                  .file = g_strdup(stretch->file),
                                                  .from = stretch->route[0],
                                                  .to = stretch->route[stretch->route_length - 1],
                                                  .start = stretch->start };

        LIST_APPEND(placement->transfers, transfer);
    }

    struct placed_transfer *transfer = &placement->transfers.items[placement->transfers.count - 1];

    transfer->bytes += stretch->bytes;
    transfer->start = MIN(transfer->start, stretch->start);
    transfer->end = MAX(transfer->end, stretch->end);
}

static void record(const struct record *record, void *placement)
{
    if (record->kind == RECORD_JOB)
        record_job(placement, record->job);
    else if (record->kind == RECORD_STRETCH)
        record_stretch(placement, record->stretch);
}

static void assess(struct placement *placement, struct engine *engine)
{
    const int32_t sites = placement->topology->site_count;

    placement->verdicts = g_new0(struct site_verdict, (gsize)sites);
    placement->slowest_files = g_new0(char *, (gsize)sites);
    engine_assess(engine, 0, placement->verdicts);
    /* The engine's names go when it does. */
    for (int32_t i = 0; i < sites; i++)
        placement->slowest_files[i] =
            g_strdup(g_steal_pointer(&placement->verdicts[i].slowest_file));
}

static int refuse_unrun(struct placement *placement, const struct candidate *candidate)
{
    const struct attribute_list *attributes = &candidate->request.attributes;
    const struct attribute *cause = attributes_find(attributes, RESOURCE_LIST, "deadline");

    if (!cause)
        cause = attributes_find(attributes, "stagein", NULL);
    placement->refusal.line = cause ? cause->line : 0;
    return error_set(&placement->refusal.cause, ERR_LIMIT, "it would never start: %s",
                     placement->reason ? placement->reason : "no site can take it and its files");
}

/* As in a lenient system, a job for a queue that there is not goes to the first. */
static struct queue *queue_for(const struct batch *batch, const struct candidate *candidate)
{
    const char *name = attributes_value(&candidate->request.settings, SETTING_QUEUE, NULL);
    struct queue *queue = name ? config_find_queue(batch->config, name) : NULL;

    return queue ? queue : config_find_queue(batch->config, FIRST_QUEUE);
}

/* Submits the job, or the members of the range, without its holds. */
static int submit(struct submission *submission, const struct candidate *candidate,
                  const struct array_range *range, const struct scene *scene, struct batch *batch,
                  struct error *err)
{
    struct queue *queue = queue_for(batch, candidate);
    const struct submission_context context = { .topology = scene->topology,
                                                .grid = engine_grid(batch->engine),
                                                .epoch = scene->epoch,
                                                .lenient = true,
                                                .queue_property = queue_property(queue),
                                                .file_size = real_file_size };
    const struct group *group = getgrgid(getgid());

    if (submission_build(submission, &candidate->request.attributes, &context, err) < 0)
        return -1;
    submission->spec.user = g_get_user_name();
    submission->spec.group = group ? g_intern_string(group->gr_name) : NULL;
    submission->spec.queue = g_intern_string(queue->name);

    const struct family head = { .number = batch_take_number(batch),
                                 .slot_limit = range->limit,
                                 .attributes = packed_from_list(&candidate->request.attributes) };
    struct family *family = family_create(batch, head, range);

    for (int64_t i = 0; i < family->size; i++)
        member_enqueue(batch, &family->members[i], queue, 0);
    for (int64_t i = 0; i < family->size; i++)
        member_submit(batch, &family->members[i], submission->spec);
    return 0;
}

/* The lower ids are left for the candidate. */
static int submit_ahead(const struct scene *scene, struct batch *batch, struct error *err)
{
    batch->next_id = PLACE_MAX_MEMBERS;
    for (int32_t i = 0; i < scene->ahead_count; i++) {
        const struct candidate *ahead = &scene->ahead[i];
        struct submission submission = { 0 };
        const int status = submit(&submission, ahead, &ahead->array, scene, batch, err);

        submission_clear(&submission);
        if (status < 0)
            return error_prefix(err, "--behind %s: ", ahead->script.label);
    }
    if (scene->ahead_count > 0)
        batch_settle(batch);
    batch->next_id = 0;
    return 0;
}

static int simulate(struct placement *placement, const struct candidate *candidate,
                    const struct scene *scene, struct batch *batch)
{
    struct error *err = &placement->refusal.cause;
    struct array_range range = candidate->array;

    if (range.count > PLACE_MAX_MEMBERS)
        range.count = 1;
    if (submit_ahead(scene, batch, err) < 0)
        return -1;
    if (submit(&placement->submission, candidate, &range, scene, batch, err) < 0) {
        placement->refusal.line = placement->submission.error_line;
        return -1;
    }
    placement->members_tried = MAX(range.count, 1);
    assess(placement, batch->engine);
    engine_drain(batch->engine);
    engine_abort_held(batch->engine);
    if (engine_take_policy_fault(batch->engine, err) < 0)
        return -1;
    return placement->site == NONE ? refuse_unrun(placement, candidate) : 0;
}

/* On a batch system of its own, such as "pbsgrid up" would make. */
static int evaluate(struct placement *placement, const struct candidate *candidate,
                    const struct scene *scene)
{
    const struct grid_clock clock = { .start = scene->epoch, .zero = scene->epoch };
    g_autoptr(grid_view_t) view = grid_clock_apply(&clock, scene->topology);
    struct batch *batch =
        batch_create((struct batch_terms){ "place", "place", .lenient = true }, config_create(),
                     (struct batch_observer){ .record = record, .context = placement });
    struct engine *engine =
        engine_create(view, &placement->options, 0, batch_sink(batch), &placement->refusal.cause);
    int status = -1;

    placement->members_at = g_new0(int32_t, (gsize)scene->topology->site_count);
    if (engine) {
        config_fill(batch->config, batch->terms.name, false, 0);
        batch_attach(batch, engine);
        status = simulate(placement, candidate, scene, batch);
    }
    batch_destroy(batch);
    return status;
}

void placement_evaluate(struct placement *placement, const struct candidate *candidate,
                        const struct scene *scene, const struct grid_options *options)
{
    const struct topology *topology = scene->topology;

    *placement = (struct placement){
        .topology = topology, .options = *options, .refusal = candidate->refusal, .site = NONE
    };
    if (engine_options_check(options, &placement->refusal.cause) < 0) {
        placement->ruled_out = placement->refusal.refused = true;
        placement->refusal.line = 0;
        return;
    }
    if (!placement->refusal.refused)
        placement->refusal.refused = evaluate(placement, candidate, scene) < 0;
    gather_notes(placement, &candidate->request);
}

int32_t placement_cores_at(const struct placement *placement, int32_t site)
{
    int32_t cores = 0;

    for (int32_t i = 0; i < placement->share_count; i++)
        if (placement->topology->nodes[placement->shares[i].node].site == site)
            cores += placement->shares[i].cores;
    return cores;
}

char *placement_sites(const struct placement *placement)
{
    const struct topology *topology = placement->topology;
    GString *names = g_string_new(topology->sites[placement->site].name);

    for (int32_t i = 1; i < placement->share_count; i++) {
        const int32_t site = topology->nodes[placement->shares[i].node].site;

        if (site != topology->nodes[placement->shares[i - 1].node].site)
            g_string_append_printf(names, "+%s", topology->sites[site].name);
    }
    return g_string_free(names, false);
}

void placement_clear(struct placement *placement)
{
    submission_clear(&placement->submission);
    for (int32_t i = 0; i < placement->notes.count; i++)
        g_free(placement->notes.items[i].text);
    for (int32_t i = 0; i < placement->transfers.count; i++)
        g_free(placement->transfers.items[i].file);
    for (int32_t i = 0; placement->slowest_files && i < placement->topology->site_count; i++)
        g_free(placement->slowest_files[i]);
    LIST_FREE(placement->notes);
    LIST_FREE(placement->transfers);
    g_free(placement->slowest_files);
    g_free(placement->verdicts);
    g_free(placement->reason);
    g_free(placement->shares);
    g_free(placement->members_at);
}
