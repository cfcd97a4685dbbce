#include "src/place/placement.h"

#include "gridfile/grid_clock.h"
#include "lib/script/job_values.h"
#include "replay/dependants.h"

#include <grp.h>
#include <string.h>
#include <sys/stat.h>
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

static bool has_rules(const struct topology *topology, const char *queue)
{
    for (int32_t i = 0; i < topology->rules.limit_count; i++)
        if (g_strcmp0(topology->rules.limits[i].limit.queue, queue) == 0)
            return true;
    return topology_queue_property(topology, queue) != NULL;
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
    if (queue && !has_rules(placement->topology, queue->value))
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
    dependants_learn(placement->slots, job);
    if (job->id == 0 && job->state == JOB_RUNNING) {
        g_free(placement->shares);
        placement->share_count = job->share_count;
        placement->shares = g_memdup2(job->shares, (gsize)job->share_count * sizeof *job->shares);
    }
    if (job->state != JOB_DONE || job->id >= PLACE_MAX_MEMBERS)
        return;
    placement->members_ended++;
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

static int64_t real_file_size(const char *path, void *unused)
{
    struct stat status;

    (void)unused;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : SIZE_UNKNOWN;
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

/* Each member is submitted when the slot limit lets it go. */
static int run_members(struct placement *placement, struct engine *engine, int32_t limit,
                       struct error *err)
{
    struct job_spec spec = placement->submission.spec;

    spec.held = false;
    for (spec.id = 0; spec.id < placement->members_tried; spec.id++) {
        while (limit && spec.id - placement->members_ended >= limit) {
            const int64_t next = engine_next_event(engine);

            if (next == NEVER)
                engine_abort_held(engine);
            if (next == NEVER && spec.id - placement->members_ended >= limit)
                return 0;
            if (next != NEVER)
                engine_run_until(engine, next);
        }
        spec.submit = engine_now(engine);
        if (engine_submit(engine, &spec, err) < 0)
            return -1;
        if (spec.id == 0)
            assess(placement, engine);
    }
    engine_drain(engine);
    engine_abort_held(engine);
    return 0;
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

static int build(struct submission *submission, const struct candidate *candidate,
                 const struct scene *scene, struct engine *engine, struct error *err)
{
    const struct submission_context context = { .topology = scene->topology,
                                                .grid = engine_grid(engine),
                                                .epoch = scene->epoch,
                                                .lenient = true,
                                                .file_size = real_file_size };

    const int status = submission_build(submission, &candidate->request.attributes, &context, err);
    const struct group *group = getgrgid(getgid());

    submission->spec.user = g_get_user_name();
    submission->spec.group = group ? g_intern_string(group->gr_name) : NULL;
    submission->spec.queue = attributes_value(&candidate->request.settings, SETTING_QUEUE, NULL);
    return status;
}

/* Under a slot limit, each member follows the one that many before it. */
static int submit_ahead(const struct candidate *candidate, const struct scene *scene,
                        struct engine *engine, struct dependants *slots, int64_t *next_id,
                        struct error *err)
{
    const int32_t limit = candidate->array.limit;
    struct submission submission = { 0 };
    int status = build(&submission, candidate, scene, engine, err);

    for (int32_t i = 0; i < MAX(candidate->array.count, 1) && status == 0; i++) {
        const struct workload_link slot = { 0, (int32_t)(*next_id - limit), DEPEND_ANY };
        struct job_spec spec = submission.spec;

        spec.id = (*next_id)++;
        spec.submit = 0;
        spec.held = false;
        status = dependants_submit(slots, &spec, &slot, limit && i >= limit, err);
    }
    submission_clear(&submission);
    return status < 0 ? error_prefix(err, "--behind %s: ", candidate->script.label) : 0;
}

static int simulate(struct placement *placement, const struct candidate *candidate,
                    const struct scene *scene, struct engine *engine)
{
    struct error *err = &placement->refusal.cause;
    const struct array_range *array = &candidate->array;
    int64_t next_id = PLACE_MAX_MEMBERS; /* the lower ids are the candidate's */

    placement->slots =
        dependants_create(engine, PLACE_MAX_MEMBERS + scene->ahead_count * ARRAY_MAX_MEMBERS);
    for (int32_t i = 0; i < scene->ahead_count; i++)
        if (submit_ahead(&scene->ahead[i], scene, engine, placement->slots, &next_id, err) < 0)
            return -1;
    if (scene->ahead_count > 0)
        engine_run_until(engine, 0);
    if (build(&placement->submission, candidate, scene, engine, err) < 0) {
        placement->refusal.line = placement->submission.error_line;
        return -1;
    }
    placement->members_tried = array->count && array->count <= PLACE_MAX_MEMBERS ? array->count : 1;
    if (run_members(placement, engine, array->limit, err) < 0 ||
        engine_take_policy_fault(engine, err) < 0)
        return -1;
    return placement->site == NONE ? refuse_unrun(placement, candidate) : 0;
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
    if (!placement->refusal.refused) {
        const struct grid_clock clock = { .start = scene->epoch, .zero = scene->epoch };
        g_autoptr(grid_view_t) view = grid_clock_apply(&clock, topology);
        struct engine *engine = engine_create(
            view, options, 0, (struct record_sink){ record, placement }, &placement->refusal.cause);

        placement->members_at = g_new0(int32_t, (gsize)topology->site_count);
        placement->refusal.refused = !engine || simulate(placement, candidate, scene, engine) < 0;
        engine_destroy(engine);
        dependants_destroy(placement->slots);
    }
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
