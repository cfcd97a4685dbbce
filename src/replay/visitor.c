/* A workload that visits another's engine. */
#include "replay/playback.h"

struct replay_visitor {
    struct playback play;
    struct task_graph graph;
};

struct replay_visitor *replay_visitor_create(const struct replay *replay, struct engine *engine,
                                             int32_t first_id)
{
    const struct workload *workload = replay->workload;
    struct replay_visitor *visitor = g_new0(struct replay_visitor, 1);

    g_assert(!workload->runs);
    visitor->play =
        (struct playback){ .replay = replay,
                           .workload = workload,
                           .engine = engine,
                           .visiting = true,
                           .first_id = first_id,
                           .shift = engine_now(engine) - workload->start,
                           .files = g_array_sized_new(FALSE, FALSE, sizeof(struct job_file), 1),
                           .parents = g_array_new(FALSE, FALSE, sizeof(struct workload_link)),
                           .dependants = dependants_create(engine, workload, first_id) };
    playback_enrol_arrays(&visitor->play);
    if (replay->options->segments) {
        task_graph_build(&visitor->graph, workload);
        visitor->play.graph = &visitor->graph;
    }
    return visitor;
}

void replay_visitor_destroy(struct replay_visitor *visitor)
{
    if (!visitor)
        return;
    dependants_destroy(visitor->play.dependants);
    g_array_unref(visitor->play.files);
    g_array_unref(visitor->play.parents);
    task_graph_clear(&visitor->graph);
    g_free(visitor);
}

int replay_visitor_submit(struct replay_visitor *visitor, struct error *err)
{
    struct playback *play = &visitor->play;

    for (int32_t i = 0; i < play->workload->job_count; i++)
        if (playback_submit(play, play->engine, workload_row_at(play->workload, i), err) < 0)
            return -1;
    return 0;
}

void replay_visitor_learn(struct replay_visitor *visitor, const struct job_status *job)
{
    dependants_learn(visitor->play.dependants, job);
}

struct reaction replay_visitor_reaction(struct replay_visitor *visitor)
{
    return playback_reaction(&visitor->play);
}
