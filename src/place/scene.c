#include "place/scene.h"

#include "base/events.h"
#include "batch/lifecycle/lifecycle.h"
#include "batch/queues/grid_queues.h"
#include "batch/rules/admission.h"
#include "batch/rules/arrays.h"
#include "gridfile/grid_clock.h"
#include "lib/script/job_values.h"
#include "replay/replay.h"

#include <grp.h>
#include <unistd.h>

/* As in a lenient system, a job for a queue that there is not goes to the first. */
static struct queue *queue_for(const struct batch *batch, const struct candidate *candidate)
{
    const char *name = attributes_value(&candidate->request.settings, SETTING_QUEUE, NULL);
    struct queue *queue = name ? config_find_queue(batch->config, name) : NULL;

    return queue ? queue : config_find_queue(batch->config, FIRST_QUEUE);
}

/* A script's times count from its submission, which is now. */
static struct job_spec spec_from_now(struct job_spec spec, int64_t now)
{
    spec.submit = now;
    spec.not_before = spec.not_before ? later_by(now, spec.not_before) : 0;
    spec.deadline = later_by(now, spec.deadline);
    return spec;
}

int scene_submit(struct submission *submission, const struct candidate *candidate,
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
    submission->spec.account =
        g_intern_string(attributes_value(&candidate->request.attributes, "Account_Name", NULL));
    submission->spec.qos =
        g_intern_string(attributes_value(&candidate->request.attributes, RESOURCE_LIST, "qos"));

    const struct family head = { .number = batch_take_number(batch),
                                 .slot_limit = range->limit,
                                 .attributes = packed_from_list(&candidate->request.attributes) };
    struct family *family = family_create(batch, head, range);

    for (int64_t i = 0; i < family->size; i++)
        member_enqueue(batch, &family->members[i], queue, 0);
    for (int64_t i = 0; i < family->size; i++)
        member_submit(batch, &family->members[i],
                      spec_from_now(submission->spec, batch_now(batch)));
    return 0;
}

int32_t scene_first_id(const struct scene *scene)
{
    return scene->load ? scene->load->workload->job_count : 0;
}

struct play {
    const struct scene *scene;
    const struct newcomer *newcomer;
    struct batch *batch;
    int status; /* of the arrival */
    struct error cause;
};

static int submit_ahead(struct play *play)
{
    const struct scene *scene = play->scene;

    play->batch->next_id = scene_first_id(scene) + (int64_t)play->newcomer->id_count;
    for (int32_t i = 0; i < scene->ahead_count; i++) {
        const struct candidate *ahead = &scene->ahead[i];
        struct submission submission = { 0 };
        const int status =
            scene_submit(&submission, ahead, &ahead->array, scene, play->batch, &play->cause);

        submission_clear(&submission);
        if (status < 0)
            return error_prefix(&play->cause, "--behind %s: ", ahead->script.label);
    }
    if (scene->ahead_count > 0)
        batch_settle(play->batch);
    play->batch->next_id = scene_first_id(scene);
    return 0;
}

static void arrive(struct engine *engine, void *context)
{
    struct play *play = context;

    batch_attach(play->batch, engine);
    if (submit_ahead(play) == 0)
        play->status = play->newcomer->arrive(play->batch, play->newcomer->context, &play->cause);
}

static void react(void *context)
{
    const struct play *play = context;
    const struct reaction *reaction = play->newcomer->reaction;

    if (play->batch->engine)
        arrays_fill_slots(play->batch);
    if (reaction && reaction->react)
        reaction->react(reaction->context);
}

static void ring(int64_t number, void *context)
{
    const struct reaction *reaction = ((const struct play *)context)->newcomer->reaction;

    if (reaction && reaction->ring)
        reaction->ring(number, reaction->context);
}

static int play_loaded(struct play *play, const struct grid_options *options, struct error *err)
{
    const struct study *load = play->scene->load;
    const struct replay replay = { load->workload, load->grid, options, load->window };
    const struct replay_guest guest = { arrive, react, ring, play };

    if (replay_check(&replay, err) < 0)
        return -1;

    const int status = replay_host(&replay, &guest, batch_sink(play->batch), err);

    play->batch->engine = NULL; /* it was the replay's */
    return status;
}

static int play_idle(struct play *play, const struct topology *view,
                     const struct grid_options *options, struct error *err)
{
    struct engine *engine = engine_create(view, options, 0, batch_sink(play->batch), err);

    if (!engine)
        return -1;
    arrive(engine, play);
    if (play->status < 0)
        return 0;
    if (play->newcomer->reaction)
        engine_set_reaction(engine, (struct reaction){ react, play, ring });
    engine_drain(engine);
    engine_abort_held(engine);
    return engine_take_policy_fault(engine, err);
}

int scene_play(const struct scene *scene, const struct grid_options *options,
               const struct newcomer *newcomer, struct error *err)
{
    const struct grid_clock clock = { .start = scene->epoch,
                                      .zero = scene->epoch,
                                      .in_own_zone = true };
    g_autoptr(grid_view_t) view = grid_clock_apply(&clock, scene->topology);
    struct batch *batch = batch_create(
        (struct batch_terms){ "place", "place", .lenient = true }, config_create(),
        (struct batch_observer){ .record = newcomer->record, .context = newcomer->context });
    struct play play = { .scene = scene, .newcomer = newcomer, .batch = batch, .status = -1 };

    config_fill(batch->config, batch->terms.name, false, 0);

    const int status =
        scene->load ? play_loaded(&play, options, err) : play_idle(&play, view, options, err);

    batch_destroy(batch);
    if (status == 0 && play.status < 0)
        *err = play.cause;
    return MIN(status, play.status);
}
