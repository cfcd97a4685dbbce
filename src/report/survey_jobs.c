/* The jobs' part of a survey: busy cores, and those that wait. */
#include "report/survey.h"

bool survey_counts(const struct run_survey *survey, const struct finished_job *job)
{
    return fate_ran(job->fate) && job->eligible >= survey->replay.window.start &&
           job->eligible <= survey->replay.window.end;
}

static void take_run(struct run_survey *survey, const struct finished_run *run)
{
    const struct finished_replay *replay = &survey->replay;
    const int64_t within = MIN(run->end, survey->span.end) - MAX(run->start, survey->span.start);

    for (struct node_walk walk = { 0 }; within > 0 && finished_next_node(replay, run, &walk);)
        survey->site_use[replay->grid->nodes[walk.node].site] +=
            walk.cores * (double)within / (double)SECOND;
    for (int32_t i = 0; i < run->block_count; i++) {
        const struct core_block block = replay->blocks.items[run->first_block + i];
        const int32_t end = block.first + block.count;

        series_add(&survey->busy, &survey->span, run->start, run->end, block.count);
        for (int32_t row = block.first / survey->row_cores; row * survey->row_cores < end; row++)
            series_add(&survey->rows[row], &survey->row_span, run->start, run->end,
                       MIN(end, (row + 1) * survey->row_cores) -
                           MAX(block.first, row * survey->row_cores));
    }
}

static void take_room(struct run_survey *survey, struct resource *cores)
{
    const GArray *steps = survey->replay.room[cores->index];

    for (guint i = 0; i + 1 < steps->len; i++) {
        const struct room_step *step = &g_array_index(steps, struct room_step, i);

        series_add(&cores->used, &survey->span, step->time, step[1].time, step->used);
        if (step->closed == 0)
            continue;
        series_add(&survey->closed, &survey->span, step->time, step[1].time, step->closed);
        series_add(&cores->down, &survey->span, step->time, step[1].time,
                   step->closed / (double)cores->capacity);
    }
}

static void take_job(struct run_survey *survey, const struct finished_job *job)
{
    survey->fates[job->fate]++;
    for (int32_t i = 0; i < job->phase_count; i++) {
        const struct job_phase *phase = &survey->replay.phases.items[job->first_phase + i];

        if (phase_is_queueing(phase->kind) || phase->kind == PHASE_PARENT)
            series_add(phase->kind == PHASE_PARENT ? &survey->dependent : &survey->waiting,
                       &survey->span, phase->start, phase->end, 1);
    }
    if (survey->recorded && fate_ran(job->fate) && job->recorded_wait != NEVER)
        series_add(&survey->recorded_waiting, &survey->span, job->eligible,
                   job->eligible + job->recorded_wait, 1);
    if (survey_counts(survey, job)) {
        survey->counted++;
        survey->diverted += job->queued != job->start - job->eligible;
        survey->mean_queued += (double)job->queued / (double)SECOND;
    }
}

void survey_take_jobs(struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;

    for (int32_t i = 0; i < replay->runs.count; i++)
        take_run(survey, &replay->runs.items[i]);
    for (int32_t i = 0; i < replay->grid->site_count; i++)
        take_room(survey, &survey->resources[RESOURCE_CORES][i]);
    for (int32_t i = 0; i < replay->jobs.count; i++)
        take_job(survey, &replay->jobs.items[i]);
    survey->mean_queued /= (double)MAX(survey->counted, 1);
}
