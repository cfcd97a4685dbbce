#include "calibrate/trial.h"

struct scores scores_of(const struct summary *summary)
{
    return (struct scores){ summary->wait_error, summary->wait_distance, summary->mean_wait_ratio,
                            summary->p90_wait_ratio, summary->recorded.mean };
}

static void note_start(const struct record *record, void *context)
{
    struct rule_trial *trial = context;

    if (record->kind != RECORD_JOB || record->job->state != JOB_DONE)
        return;
    trial->starts[record->job->id] = record->job->run_count > 0 ? record->job->start : NEVER;
    trial->unrun += record->job->run_count == 0 &&
                    workload_traits(trial->workload, (int32_t)record->job->id)->background !=
                        BACKGROUND_DELETED;
}

int rule_trial_run(struct rule_trial *trial, const struct replay *replay, const rule_list *rules,
                   struct error *err)
{
    struct replay ruled = *replay;
    struct summary summary;

    *trial = (struct rule_trial){ .grid = rules_apply(rules, replay->workload, replay->grid),
                                  .starts = g_new(int64_t, (gsize)replay->workload->job_count),
                                  .workload = replay->workload };
    /* A later part of a run has no record of its own. */
    for (int32_t row = 0; row < replay->workload->job_count; row++)
        trial->starts[row] = NEVER;
    ruled.grid = trial->grid;
    if (replay_run(&ruled, (struct record_sink){ note_start, trial }, (struct progress){ 0 },
                   &summary, err) < 0)
        return -1;
    trial->scores = scores_of(&summary);
    summary_clear(&summary);
    return 0;
}

void rule_trial_clear(struct rule_trial *trial)
{
    topology_destroy(trial->grid);
    g_free(trial->starts);
}
