#include "report/chart.h"
#include "report/sections.h"

#include "compare/measures.h"
#include "text/wording.h"

#include "report/largest.h"
#include <math.h>

#define SHOWN_ROWS 12
#define SHOWN_STORAGE 3
/* Below this fill, a chart of shares would be a line along its floor. */
#define ROOMY 0.1

static void section_over_time(xmlNodePtr content, const struct run_survey *survey)
{
    const struct unit_text step =
        describe_time((survey->span.end - survey->span.start) / CHART_POINTS);
    g_autofree char *busy =
        g_strdup_printf("The share of %s core%s in use. Each point is the mean over %s.",
                        count_of(survey->grid->cores).text, plural(survey->grid->cores), step.text);
    const struct curve queue[] = { { "simulated", "blue", &survey->waiting, 1 },
                                   { "recorded", "amber", &survey->recorded_waiting, 1 } };

    chart_curves(page_section(content, "utilisation", "Utilisation", busy), survey, SCALE_SHARE,
                 &(struct curve){ NULL, "blue", &survey->busy, MAX(survey->grid->cores, 1) }, 1);
    chart_curves(
        page_section(content, "queue", "Queue length",
                     "Jobs that were eligible and had not started; rejected jobs are left out."),
        survey, SCALE_COUNT, queue, survey->recorded ? 2 : 1);
}

/* ---- Waits ---- */

static double total_of(const int64_t *counts)
{
    double total = 0;

    for (int32_t i = 0; i < WAIT_CLASSES; i++)
        total += (double)counts[i];
    return MAX(total, 1);
}

static void draw_waits(xmlNodePtr section, const struct run_survey *survey)
{
    static const char *const labels[WAIT_CLASSES] = { "under 1s",  "1s to 10s", "10s to 1m",
                                                      "1m to 10m", "10m to 1h", "1h to 6h",
                                                      "6h to 1d",  "1d to 7d",  "7d or more" };
    const double simulated = total_of(survey->waits);
    const double recorded = total_of(survey->recorded_waits);
    double largest = 0;
    int32_t shown = 0;

    for (int32_t i = 0; i < WAIT_CLASSES; i++) {
        largest = fmax(largest, fmax((double)survey->waits[i] / simulated,
                                     (double)survey->recorded_waits[i] / recorded));
        shown = survey->waits[i] || survey->recorded_waits[i] ? i + 1 : shown;
    }
    if (survey->recorded) {
        xmlNodePtr legend = chart_legend(section);

        chart_key(legend, "blue", "simulated");
        chart_key(legend, "amber", "recorded");
    }

    xmlNodePtr bars = page_add(section, "dl", "bars");

    for (int32_t i = 0; i < shown; i++) {
        const double shares[] = { (double)survey->waits[i] / simulated,
                                  (double)survey->recorded_waits[i] / recorded };

        page_say(bars, "dt", NULL, "%s", labels[i]);

        xmlNodePtr pair = page_add(bars, "dd", NULL);

        page_bar(pair, "blue", shares[0] / largest, percent_of(shares[0]).text);
        if (survey->recorded)
            page_bar(pair, "amber", shares[1] / largest, percent_of(shares[1]).text);
    }
}

static void list_queues(xmlNodePtr section, const struct run_survey *survey)
{
    json_t *queues = json_object_get(survey->summary, "queues");
    const char *name;
    json_t *queue;
    int32_t shown = 0;

    if (json_object_size(queues) < 2 || !survey->recorded)
        return;

    xmlNodePtr table = page_table(section, (const char *[]){ "Queue", ">Jobs", ">Mean wait",
                                                             ">Recorded", ">Wait error", NULL });

    json_object_foreach(queues, name, queue)
    {
        if (shown++ == SHOWN_ROWS) {
            page_say(section, "p", "note", "summary.json has the other queues.");
            break;
        }

        xmlNodePtr row = page_add(table, "tr", NULL);
        const double error = number_at(queue, "wait_error", NULL);

        page_say(row, "td", NULL, "%s", *name ? name : "(none)");
        page_number(
            row, measure_describe(MEASURE_REJECTED, number_at(queue, "simulated", "jobs", NULL)));
        page_number(
            row, measure_describe(MEASURE_MEAN_WAIT, number_at(queue, "simulated", "mean", NULL)));
        page_number(
            row, measure_describe(MEASURE_MEAN_WAIT, number_at(queue, "recorded", "mean", NULL)));
        page_number(row, isnan(error) ? (struct unit_text){ "-" } : decimal("%.2f", error));
    }
}

static void section_waits(xmlNodePtr content, const struct run_survey *survey)
{
    if (isnan(number_at(survey->summary, "waits", "simulated", "jobs", NULL)))
        return;

    xmlNodePtr section = page_section(content, "waits", "Waits",
                                      "The share of jobs by the time from eligibility to start.");

    draw_waits(section, survey);
    list_queues(section, survey);
}

/* ---- Sites and storage ---- */

static void section_sites(xmlNodePtr content, const struct run_survey *survey)
{
    const struct topology *grid = survey->grid;
    g_autofree double *scores = g_new(double, (gsize)grid->site_count);
    int32_t computing = 0;

    for (int32_t i = 0; i < grid->site_count; i++) {
        scores[i] = grid->sites[i].cores ? 1 + survey->sites[i].waited : 0;
        computing += grid->sites[i].cores > 0;
    }
    if (computing < 2)
        return;

    g_autoptr(GArray) sites = largest_of(scores, grid->site_count, SHOWN_ROWS);
    g_autofree char *note =
        g_strdup_printf("%u of the %s sites that have cores, those with the most waiting first.",
                        sites->len, count_of(computing).text);
    xmlNodePtr table = page_table(
        page_section(content, "sites", "Sites",
                     computing > SHOWN_ROWS ? note : "Those with the most waiting first."),
        (const char *[]){ "Site", ">Cores", ">In use", ">Jobs", ">Mean wait", NULL });

    for (guint i = 0; i < sites->len; i++) {
        const int32_t index = g_array_index(sites, int32_t, i);
        const struct site_survey *site = &survey->sites[index];
        xmlNodePtr row = page_add(table, "tr", NULL);

        page_say(row, "td", NULL, "%s", grid->sites[index].name);
        page_number(row, count_of(grid->sites[index].cores));
        page_number(row, percent_of(resource_load(survey, &survey->resources[RESOURCE_CORES][index],
                                                  NULL)));
        page_number(row, count_of(site->jobs));
        page_number(row, measure_describe(MEASURE_MEAN_WAIT,
                                          site->jobs ? site->waited / (double)site->jobs : NAN));
    }
}

static void section_storage(xmlNodePtr content, const struct run_survey *survey)
{
    static const char *const styles[SHOWN_STORAGE] = { "blue", "amber", "green" };
    const struct topology *grid = survey->grid;
    g_autofree double *fills = g_new(double, (gsize)grid->storage_count);
    struct curve curves[SHOWN_STORAGE];

    if (!survey->held.bins)
        return;
    for (int32_t i = 0; i < grid->storage_count; i++)
        fills[i] = grid->storage[i].capacity == UNLIMITED
                       ? 0
                       : survey->spaces[i].peak / (double)MAX(grid->storage[i].capacity, 1);

    g_autoptr(GArray) fullest = largest_of(fills, grid->storage_count, SHOWN_STORAGE);

    if (fullest->len == 0 || fills[g_array_index(fullest, int32_t, 0)] < ROOMY) {
        chart_curves(
            page_section(
                content, "storage", "Storage",
                "All copies of files together. No storage element comes near its capacity."),
            survey, SCALE_BYTES, &(struct curve){ NULL, "blue", &survey->held, 1 }, 1);
        return;
    }
    for (guint i = 0; i < fullest->len; i++) {
        const int32_t index = g_array_index(fullest, int32_t, i);

        curves[i] =
            (struct curve){ grid->storage[index].name, styles[i], &survey->spaces[index].held,
                            (double)grid->storage[index].capacity };
    }

    g_autofree char *note = g_strdup_printf(
        "The space taken on the fullest storage. At its peak, %s held %s of %s.", curves[0].label,
        size_of(survey->spaces[g_array_index(fullest, int32_t, 0)].peak).text,
        size_of(curves[0].unit).text);

    chart_curves(page_section(content, "storage", "Storage", note), survey, SCALE_SHARE, curves,
                 (int32_t)fullest->len);
}

/* ---- The rest ---- */

static void section_rejections(xmlNodePtr content, json_t *summary)
{
    json_t *reasons = json_object_get(summary, "rejection_reasons");
    const char *reason;
    json_t *count;
    json_int_t largest = 1;
    json_int_t others = 0;
    int32_t shown = 0;

    if (json_object_size(reasons) == 0)
        return;

    xmlNodePtr section =
        page_section(content, "rejections", "Rejections", "Jobs that never ran, by reason.");
    xmlNodePtr bars = page_add(section, "dl", "bars reasons");

    json_object_foreach(reasons, reason, count)
    {
        const json_int_t jobs = CLAMP(json_integer_value(count), 0, INT32_MAX);

        largest = MAX(largest, jobs);
        if (shown++ >= SHOWN_ROWS) {
            others += jobs;
            continue;
        }
        page_say(bars, "dt", NULL, "%s", reason);
        page_bar(page_add(bars, "dd", NULL), "red", (double)jobs / (double)largest,
                 count_of(jobs).text);
    }
    if (others > 0)
        page_say(section, "p", "note", "%s more for other reasons, which jobs.csv gives.",
                 count_of(others).text);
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

char *run_page(const struct run_survey *survey)
{
    const struct topology *grid = survey->grid;
    const double jobs = number_at(survey->summary, "jobs", "submitted", NULL);
    g_autofree char *title = g_strdup_printf(
        "Replay of %s job%s", measure_describe(MEASURE_REJECTED, jobs).text, jobs == 1 ? "" : "s");
    g_autofree char *subtitle = g_strdup_printf(
        "Model %s, discipline %s · %s core%s at %s site%s (%s) · %s%s",
        text_at(survey->summary, "options", "model", NULL),
        text_at(survey->summary, "options", "discipline", NULL), count_of(grid->cores).text,
        plural(grid->cores), count_of(grid->site_count).text, plural(grid->site_count), grid->name,
        describe_time(survey->span.end - survey->span.start).text,
        survey->dated ? chart_date(survey->span.start, " from %-d %b %Y, %H:%M UTC").text : "");
    xmlNodePtr content = page_begin(title, subtitle);

    section_findings(content, survey);
    section_over_time(content, survey);
    section_waits(content, survey);
    section_gantt(content, survey);
    section_sites(content, survey);
    section_network(content, survey);
    section_storage(content, survey);
    section_rejections(content, survey->summary);
    section_basis(content, survey->summary);
    return page_end(content);
}
