#include "report/chart.h"
#include "report/sections.h"

#include "finished/story.h"
#include "text/wording.h"

static void section_over_time(xmlNodePtr content, const struct run_survey *survey)
{
    const int32_t cores = survey->replay.grid->cores;
    g_autofree char *busy =
        g_strdup_printf("The share of %s core%s in use.", count_of(cores).text, plural(cores));

    chart_curves(page_section(content, "utilisation", "Utilisation", busy), survey,
                 (struct chart){
                     .title = "Utilisation",
                     .scale = SCALE_SHARE,
                     .curves = { { "in use", "blue", &survey->busy, MAX(cores, 1) },
                                 { "out of service", "red", &survey->closed, MAX(cores, 1) } } });
    chart_curves(
        page_section(
            content, "queue", "Queue length",
            "Jobs that were ready to start and waited. Those that never ran are left out."),
        survey,
        (struct chart){ .title = "Queue length",
                        .scale = SCALE_COUNT,
                        .curves = { { survey->recorded ? "simulated" : "ready and waiting", "blue",
                                      &survey->waiting, 1 },
                                    { "recorded", "amber", &survey->recorded_waiting, 1 },
                                    { "not in the queue: waiting for other jobs", "grey",
                                      &survey->dependent, 1 } } });
}

static void section_basis(xmlNodePtr content, json_t *summary)
{
    xmlNodePtr section = page_section(content, "basis", "What was simulated", NULL);
    xmlNodePtr list = page_add(section, "ul", NULL);
    xmlNodePtr options = page_add(section, "p", "options");
    const double skipped = number_at(summary, "jobs", "skipped", NULL);
    const double background = number_at(summary, "jobs", "background", NULL);
    const char *name;
    json_t *value;

    page_items(list, "Warning: ", json_object_get(summary, "warnings"));
    page_items(list, "", json_object_get(summary, "inferred"));
    page_items(list, "Synthetic ", json_object_get(summary, "synthetic"));
    if (skipped > 0)
        page_say(list, "li", NULL, "Records skipped, as they give no run: %s",
                 measure_describe(MEASURE_REJECTED, skipped).text);
    if (background > 0)
        page_say(list, "li", NULL, "Jobs with no end in the log, which count only as load: %s",
                 measure_describe(MEASURE_REJECTED, background).text);
    json_object_foreach(json_object_get(summary, "options"), name, value)
        page_say(options, "code", NULL, "--%s %s", name, text_at(value, NULL));
}

static char *subtitle_of(const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    const struct topology *grid = replay->grid;
    const char *grid_file = text_at(survey->summary, "inputs", "grid", NULL);
    g_autofree char *input = input_names(survey->summary);
    g_autofree char *copies =
        describe_replication(text_at(survey->summary, "options", "replication", NULL),
                             text_at(survey->summary, "options", "eviction", NULL));

    return g_strdup_printf(
        "%.200s%sModel %s, discipline %s%s · %s core%s at %s site%s (%.100s) · %s from %s%s", input,
        *input ? " · " : "", text_at(survey->summary, "options", "model", NULL),
        text_at(survey->summary, "options", "discipline", NULL), copies, count_of(grid->cores).text,
        plural(grid->cores), count_of(grid->site_count).text, plural(grid->site_count),
        *grid_file ? grid_file : grid->name,
        describe_time(replay->window.end - replay->window.start).text,
        story_time(replay, replay->window.start).text,
        replay->dated ? ", by the site's own clock" : "");
}

char *run_page(const struct run_survey *survey)
{
    const double jobs = number_at(survey->summary, "jobs", "submitted", NULL);
    g_autofree char *title = g_strdup_printf(
        "Replay of %s job%s", measure_describe(MEASURE_REJECTED, jobs).text, jobs == 1 ? "" : "s");
    g_autofree char *subtitle = subtitle_of(survey);
    xmlNodePtr content = page_begin(title, subtitle);

    section_findings(content, survey);
    section_recorded_causes(content, survey->summary);
    section_over_time(content, survey);
    section_gantt(content, survey);
    section_jobs(content, survey);
    section_critical_path(content, survey);
    section_waits(content, survey);
    section_sites(content, survey);
    section_outcomes(content, survey);
    section_downtime(content, survey);
    section_network(content, survey);
    section_storage(content, survey);
    section_basis(content, survey->summary);
    add_job_data(content, survey);
    return page_end(content);
}
