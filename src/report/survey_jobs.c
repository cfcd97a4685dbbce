/* jobs.csv and runs.csv: busy cores, waits, and the Gantt chart. */
#include "report/survey.h"

#include "audit/table.h"

#include <stdlib.h>

/* runs.csv has the first four. */
enum { JOB, START, END, CORES, SUBMIT, WAIT, RECORDED_WAIT, ELIGIBLE };

const int64_t wait_bounds[WAIT_CLASSES] = { SECOND,   10 * SECOND, MINUTE,  10 * MINUTE, HOUR,
                                            6 * HOUR, DAY,         7 * DAY, NEVER };

static int compare_core_to_band(const void *core, const void *pointer)
{
    const struct band *band = pointer;

    return (*(const int32_t *)core >= band->first + band->count) -
           (*(const int32_t *)core < band->first);
}

static const struct band *band_of(const struct run_survey *survey, int32_t core)
{
    return bsearch(&core, survey->bands.items, (size_t)survey->bands.count,
                   sizeof *survey->bands.items, compare_core_to_band);
}

static void add_box(struct run_survey *survey, const char *job, struct gantt_box box)
{
    const int32_t end = box.first_core + box.cores;
    const struct band *last = band_of(survey, end - 1);

    series_add(&survey->busy, &survey->span, box.start, box.end, box.cores);
    for (const struct band *band = band_of(survey, box.first_core); band <= last; band++)
        series_add(&survey->resources[RESOURCE_CORES][band->site].used, &survey->span, box.start,
                   box.end, MIN(end, band->first + band->count) - MAX(box.first_core, band->first));
    for (int32_t row = box.first_core / survey->row_cores; row * survey->row_cores < end; row++)
        series_add(&survey->rows[row], &survey->row_span, box.start, box.end,
                   MIN(end, (row + 1) * survey->row_cores) -
                       MAX(box.first_core, row * survey->row_cores));
    if (box.end <= survey->span.start || box.start >= survey->span.end)
        return;
    survey->too_many_boxes = survey->boxes->len == GANTT_MAX_BOXES;
    if (!survey->too_many_boxes) {
        box.job = g_utf8_make_valid(job, (gssize)strnlen(job, 80));
        g_array_append_val(survey->boxes, box);
    }
}

/* Returns the site of its first core, or NONE. */
static int32_t add_run(struct run_survey *survey, struct row *row, int64_t wait)
{
    struct gantt_box box = { .start = cell_time(row, START),
                             .end = cell_time(row, END),
                             .wait = wait };
    int32_t site = NONE;

    for (const char *text = row->cells[CORES]; *text && !row->refused; text += *text == ' ') {
        char *rest;
        const long first = strtol(text, &rest, 10);
        const long last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;

        if (rest == text || first < 0 || last < first || last >= survey->grid->cores) {
            cell_refuse(row, CORES, "is not a list of the grid's cores");
            break;
        }
        box.first_core = (int32_t)first;
        box.cores = (int32_t)(last - first + 1);
        add_box(survey, row->cells[JOB], box);
        if (site == NONE)
            site = band_of(survey, box.first_core)->site;
        text = rest;
    }
    return site;
}

static void count_wait(int64_t *counts, int64_t wait)
{
    int32_t index = 0;

    while (index < WAIT_CLASSES - 1 && wait >= wait_bounds[index])
        index++;
    counts[index]++;
}

static void add_rejection(struct run_survey *survey, int64_t time)
{
    const struct time_span *span = &survey->span;
    const int64_t width = MAX((span->end - span->start) / span->bins, 1);

    time = CLAMP(time, span->start, span->end - width);
    series_add(&survey->rejections, span, time, time + width, 1);
}

static void take_job(struct row *row, void *context)
{
    struct run_survey *survey = context;

    if (!cell_is_set(row, START)) {
        add_rejection(survey, cell_time(row, SUBMIT));
        return;
    }

    const int64_t start = cell_time(row, START);
    const int64_t eligible =
        row->columns[ELIGIBLE] ? cell_time(row, ELIGIBLE) : start - cell_signed_time(row, WAIT);
    const int64_t wait = MAX(start - eligible, 0);
    /* As in the summary. */
    const bool counts = eligible >= survey->span.start && eligible <= survey->span.end;
    const int32_t site = add_run(survey, row, wait);

    series_add(&survey->waiting, &survey->span, eligible, start, 1);
    if (counts)
        count_wait(survey->waits, wait);
    if (site != NONE) {
        survey->sites[site].jobs++;
        survey->sites[site].waited += (double)wait / (double)SECOND;
        series_add(&survey->sites[site].waiting, &survey->span, eligible, start, 1);
    }
    if (survey->recorded && cell_is_set(row, RECORDED_WAIT)) {
        const int64_t recorded = cell_signed_time(row, RECORDED_WAIT);

        series_add(&survey->recorded_waiting, &survey->span, eligible, eligible + recorded, 1);
        if (counts)
            count_wait(survey->recorded_waits, recorded);
    }
}

static void take_other_run(struct row *row, void *survey)
{
    if (cell_is_set(row, START))
        add_run(survey, row, NONE);
}

int survey_read_jobs(struct run_survey *survey, const char *folder, struct error *err)
{
    /* In format 1 waiting_time counts from eligibility. */
    const bool has_eligible = json_integer_value(json_object_get(survey->summary, "format")) > 1;
    const char *const job_columns[] = { "job_id",
                                        "starting_time",
                                        "finish_time",
                                        "allocated_resources",
                                        "submission_time",
                                        "waiting_time",
                                        "recorded_wait",
                                        has_eligible ? "eligible_time" : NULL,
                                        NULL };
    static const char *const run_columns[] = { "job_id", "start", "end", "allocated_resources",
                                               NULL };
    g_autofree char *jobs = g_build_filename(folder, "jobs.csv", NULL);
    g_autofree char *runs = g_build_filename(folder, "runs.csv", NULL);

    if (table_read(jobs, job_columns, take_job, survey, err) < 0)
        return -1;
    return table_read(runs, run_columns, take_other_run, survey, err);
}
