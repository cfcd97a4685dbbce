#include "place/placement.h"

#include "base/events.h"
#include "batch/queues/grid_queues.h"
#include "engine/options.h"
#include "lib/script/job_values.h"

#include <string.h>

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

static int64_t since_submission(const struct placement *placement, int64_t time)
{
    return time == NEVER ? NEVER : time - placement->zero;
}

static void record_job(struct placement *placement, const struct job_status *job)
{
    const int64_t member = job->id - placement->first_id;

    if (member == 0 && job->state == JOB_RUNNING) {
        g_free(placement->shares);
        placement->share_count = job->share_count;
        placement->shares = g_memdup2(job->shares, (gsize)job->share_count * sizeof *job->shares);
    }
    if (job->state != JOB_DONE || member < 0 || member >= PLACE_MAX_MEMBERS)
        return;
    if (status_has_run(job)) {
        placement->members_run++;
        placement->members_at[job->site]++;
        placement->last_done = MAX(placement->last_done, since_submission(placement, job->done));
    }
    if (member != 0)
        return;
    placement->outcome = job->outcome;
    placement->reason = g_strdup(job->reason);
    placement->site = status_has_run(job) ? job->site : NONE;
    placement->staged = since_submission(placement, job->stage_in_end);
    placement->start = since_submission(placement, job->start);
    placement->limit = since_submission(placement, job->limit);
    placement->end = since_submission(placement, job->end);
    placement->done = since_submission(placement, job->done);
}

static void record_stretch(struct placement *placement, const struct stretch_record *stretch)
{
    if (stretch->job != placement->first_id || stretch->kind == TRANSFER_READ ||
        stretch->route_length < 2)
        return;
    /* A transfer's stretches are reported together. */
    if (!placement->transfers.count ||
        placement->transfers.items[placement->transfers.count - 1].id != stretch->transfer) {
        const struct placed_transfer transfer = { .id = stretch->transfer,
                                                  .kind = stretch->kind,
                                                  .file = g_strdup(stretch->file),
                                                  .from = stretch->route[0],
                                                  .to = stretch->route[stretch->route_length - 1],
                                                  .start = NEVER };

        LIST_APPEND(placement->transfers, transfer);
    }

    struct placed_transfer *transfer = &placement->transfers.items[placement->transfers.count - 1];

    transfer->bytes += stretch->bytes;
    transfer->start = MIN(transfer->start, since_submission(placement, stretch->start));
    transfer->end = MAX(transfer->end, since_submission(placement, stretch->end));
}

static void assess(struct placement *placement, struct engine *engine)
{
    const int32_t sites = placement->topology->site_count;

    placement->verdicts = g_new0(struct site_verdict, (gsize)sites);
    placement->slowest_files = g_new0(char *, (gsize)sites);
    engine_assess(engine, placement->first_id, placement->verdicts);
    for (int32_t i = 0; i < sites; i++) {
        struct site_verdict *verdict = &placement->verdicts[i];

        /* The engine's names go when it does. */
        placement->slowest_files[i] = g_strdup(g_steal_pointer(&verdict->slowest_file));
        verdict->cores_free = since_submission(placement, verdict->cores_free);
        verdict->data_ready = since_submission(placement, verdict->data_ready);
        verdict->start = since_submission(placement, verdict->start);
        verdict->finish = since_submission(placement, verdict->finish);
        verdict->stored = since_submission(placement, verdict->stored);
    }
}

bool placement_waits_centrally(const struct placement *placement)
{
    const struct job_spec *spec = &placement->submission.spec;

    return engine_model_traits(placement->options.model).one_queue && spec->deadline == NEVER &&
           spec->input_count == 0;
}

/* An estimate does not see the central queue, and no site had room before the job's turn. */
static void defer_to_turn(struct placement *placement)
{
    for (int32_t i = 0; i < placement->topology->site_count; i++) {
        struct site_verdict *verdict = &placement->verdicts[i];

        if (!verdict->able || verdict->start >= placement->start)
            continue;
        verdict->finish = later_by(verdict->finish, placement->start - verdict->start);
        verdict->stored = later_by(verdict->stored, placement->start - verdict->start);
        verdict->start = placement->start;
    }
}

/* At the site that it got, the run is known, and no estimate may gainsay it. */
static void correct_verdict(struct placement *placement)
{
    struct site_verdict *verdict = &placement->verdicts[placement->site];
    /* The sites are compared by walltime, and so a shorter run counts for that long. */
    const int64_t spare = placement->limit - placement->end;

    placement->expected = verdict->stored;
    verdict->start = placement->start;
    verdict->finish = placement->limit;
    verdict->stored = later_by(placement->done, spare);
    verdict->cores_free = MIN(verdict->cores_free, placement->start);
    if (placement->staged != NEVER)
        verdict->data_ready = placement->staged;
    /* It went past the jobs that are queued there. */
    if (placement->start <= MAX(verdict->cores_free, verdict->data_ready))
        verdict->queued_work = 0;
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

struct visit {
    struct placement *placement;
    const struct candidate *candidate;
    const struct scene *scene;
};

static void take_record(const struct record *record, void *context)
{
    struct placement *placement = ((const struct visit *)context)->placement;

    if (record->kind == RECORD_JOB)
        record_job(placement, record->job);
    else if (record->kind == RECORD_STRETCH)
        record_stretch(placement, record->stretch);
}

static int arrive(struct batch *batch, void *context, struct error *err)
{
    const struct visit *visit = context;
    struct placement *placement = visit->placement;
    struct array_range range = visit->candidate->array;

    if (range.count > PLACE_MAX_MEMBERS)
        range.count = 1;
    placement->zero = batch_now(batch);
    if (scene_submit(&placement->submission, visit->candidate, &range, visit->scene, batch, err) <
        0) {
        placement->refusal.line = placement->submission.error_line;
        return -1;
    }
    placement->members_tried = MAX(range.count, 1);
    assess(placement, batch->engine);
    return 0;
}

static int evaluate(struct placement *placement, const struct candidate *candidate,
                    const struct scene *scene)
{
    struct visit visit = { placement, candidate, scene };
    const struct newcomer newcomer = { PLACE_MAX_MEMBERS, arrive, take_record, &visit, NULL };

    placement->members_at = g_new0(int32_t, (gsize)scene->topology->site_count);
    placement->first_id = scene_first_id(scene);
    if (scene_play(scene, &placement->options, &newcomer, &placement->refusal.cause) < 0)
        return -1;
    if (placement->site == NONE)
        return refuse_unrun(placement, candidate);
    if (placement_waits_centrally(placement))
        defer_to_turn(placement);
    correct_verdict(placement);
    return 0;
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
