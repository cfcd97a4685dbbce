#include "report/chart.h"
#include "report/sections.h"

#include "compare/findings.h"
#include "text/wording.h"

#include <math.h>

#define MAX_PLOTTED 200 /* of a case */
#define MAX_LEFT_OUT 30
#define MAX_PLOTTED_IN_ALL 600
#define COLUMNS 5

struct shown_comparison {
    json_t *summary, *ranking;
    json_t *cases; /* a label -> the first of its standings */
    enum measure_id measure;
};

/* One of the two plots: where in a standing its estimate is, and how that reads. */
struct plot {
    const char *group, *key;
    struct unit_text (*describe)(enum measure_id id, double value);
};

static const json_t *estimate_in(const json_t *standing, const struct plot *plot)
{
    const json_t *group = json_object_get(standing, plot->group);

    return plot->key ? json_object_get(group, plot->key) : group;
}

static double margin_of(const json_t *estimate)
{
    return fmax(number_at(estimate, "ci95", NULL), 0);
}

static const char *style_of(const json_t *standing)
{
    const char *verdict = text_at(standing, "verdict", NULL);

    if (g_str_equal(verdict, "best") || g_str_equal(verdict, "baseline") ||
        g_str_equal(verdict, "the same"))
        return "green";
    return g_str_equal(verdict, "within noise") ? "amber" : "blue";
}

static void draw_estimate(xmlNodePtr cell, const json_t *standing, const json_t *estimate,
                          double low, double high)
{
    const double mean = (number_at(estimate, "mean", NULL) - low) / (high - low);
    const double margin = margin_of(estimate) / (high - low);
    const double zero = -low / (high - low);
    xmlNodePtr svg = page_add(cell, "svg", style_of(standing));
    xmlNodePtr bar = page_add(svg, "rect", NULL);

    page_set_share(bar, "x", fmin(zero, mean));
    page_set_share(bar, "y", 0.15);
    page_set_share(bar, "width", fabs(mean - zero));
    page_set_share(bar, "height", 0.7);
    chart_line(svg, "zero", zero, 0, zero, 1);
    if (margin > 0) {
        chart_line(svg, "whisker", mean - margin, 0.5, mean + margin, 0.5);
        chart_line(svg, "whisker", mean - margin, 0.3, mean - margin, 0.7);
        chart_line(svg, "whisker", mean + margin, 0.3, mean + margin, 0.7);
    }
}

/* The scale includes 0, so that bars keep their proportions. */
static void draw_case(xmlNodePtr section, const json_t *standings, enum measure_id measure,
                      struct plot plot)
{
    xmlNodePtr rows = page_add(chart_figure(section, "ranked"), "div", "estimates");
    double low = 0;
    double high = 0;

    for (size_t i = 0; i < json_array_size(standings); i++) {
        const json_t *estimate = estimate_in(json_array_get(standings, i), &plot);

        low = fmin(low, number_at(estimate, "mean", NULL) - margin_of(estimate));
        high = fmax(high, number_at(estimate, "mean", NULL) + margin_of(estimate));
    }
    for (size_t i = 0; i < json_array_size(standings); i++) {
        const json_t *standing = json_array_get(standings, i);
        const json_t *estimate = estimate_in(standing, &plot);
        const double margin = margin_of(estimate);
        xmlNodePtr row = page_add(rows, "div", NULL);

        page_say(row, "span", NULL, "%.200s", text_at(standing, "combination", NULL));
        draw_estimate(row, standing, estimate, low, high > low ? high : 1);
        page_say(row, "b", NULL, "%s%s%s",
                 plot.describe(measure, number_at(estimate, "mean", NULL)).text,
                 margin > 0 ? " ± " : "",
                 margin > 0 ? measure_describe_gap(measure, margin).text : "");
    }
}

static void say_what_is_shown(xmlNodePtr section, const struct shown_comparison *comparison)
{
    const char *label;
    json_t *standings;
    size_t shown = 0;

    json_object_foreach(comparison->cases, label, standings) shown += json_array_size(standings);
    if (shown < json_array_size(comparison->ranking))
        page_say(section, "p", "note", "These are the first %s of %s%s. compare.csv has all.",
                 count_of((int64_t)shown).text,
                 count_of((int64_t)json_array_size(comparison->ranking)).text,
                 json_object_size(comparison->cases) > 1 ? ", taken from each case in turn" : "");
}

static void draw_plot(xmlNodePtr section, const struct shown_comparison *comparison,
                      struct plot plot)
{
    const char *label;
    json_t *standings;

    json_object_foreach(comparison->cases, label, standings)
    {
        if (json_object_size(comparison->cases) > 1)
            page_say(section, "h3", NULL, "%s", label);
        draw_case(section, standings, comparison->measure, plot);
    }
    say_what_is_shown(section, comparison);
}

static bool has_noisy_gap(const json_t *ranking)
{
    for (size_t i = 0; i < json_array_size(ranking); i++)
        if (number_at(json_array_get(ranking, i), "gap", "ci95", NULL) > 0)
            return true;
    return false;
}

static void section_plots(xmlNodePtr content, const struct shown_comparison *comparison)
{
    const struct measure *measure = &measures[comparison->measure];
    const bool based = *text_at(comparison->summary, "baseline", NULL);
    const bool noisy = has_noisy_gap(comparison->ranking);
    g_autofree char *heading = g_strdup_printf("Ranking by %s", measure->title);
    g_autofree char *note =
        g_strdup_printf("%s is better.%s", measure->more_is_better ? "More" : "Less",
                        ranking_has(comparison->ranking, comparison->measure, "ci95")
                            ? " Whiskers are 95% confidence intervals of the mean."
                            : "");
    xmlNodePtr section = page_section(content, "ranking", heading, note);
    xmlNodePtr legend = chart_legend(section);

    chart_key(legend, "green", based ? "baseline" : "first");
    if (noisy)
        chart_key(legend, "amber", "within noise of it");
    chart_key(legend, "blue", based ? "better or worse" : "behind");
    draw_plot(section, comparison, (struct plot){ "figures", measure->key, measure_describe });
    if (noisy)
        draw_plot(page_section(content, "gaps", based ? "Gap to the baseline" : "Gap to the first",
                               "Taken seed by seed, which cancels shared luck. A gap whose whisker "
                               "crosses the zero line is within noise."),
                  comparison, (struct plot){ "gap", NULL, measure_describe_gap });
}

static void list_measures(xmlNodePtr section, const struct shown_comparison *comparison,
                          const enum measure_id *ids, size_t count)
{
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    const char *label;
    json_t *standings;

    g_ptr_array_add(headings, g_strdup(">Rank"));
    g_ptr_array_add(headings, g_strdup("Combination"));
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(headings, g_strconcat(">", measures[ids[i]].title, NULL));
    g_ptr_array_add(headings, NULL);

    xmlNodePtr table = page_table(section, (const char *const *)headings->pdata);

    json_object_foreach(comparison->cases, label, standings)
    {
        for (size_t i = 0; i < json_array_size(standings); i++) {
            const json_t *standing = json_array_get(standings, i);
            xmlNodePtr row = page_add(table, "tr", NULL);

            page_number(row, decimal("%.0f", number_at(standing, "rank", NULL)));
            page_say(row, "td", "long", "%.200s", text_at(standing, "combination", NULL));
            for (size_t j = 0; j < count; j++)
                page_number(
                    row, measure_describe(ids[j], number_at(standing, "figures",
                                                            measures[ids[j]].key, "mean", NULL)));
        }
    }
}

/* In several tables, each of which fits a sheet of paper. */
static void section_measures(xmlNodePtr content, const struct shown_comparison *comparison)
{
    enum measure_id shown[MEASURE_COUNT];
    size_t count = 0;
    xmlNodePtr section = page_section(
        content, "measures", "All measures",
        "Means over the seeds. The mean wait is over all jobs that ran; that in the window leaves "
        "out those that a log shows waiting or running when it begins.");

    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        if (id == comparison->measure || ranking_has(comparison->ranking, id, "mean"))
            shown[count++] = id;
    for (size_t first = 0; first < count; first += COLUMNS)
        list_measures(section, comparison, shown + first, MIN(count - first, COLUMNS));
    say_what_is_shown(section, comparison);
}

static void section_findings_told(xmlNodePtr content, const json_t *findings)
{
    xmlNodePtr section = page_section(content, "findings", "Findings", NULL);
    xmlNodePtr list = NULL;

    for (size_t i = 0; i < json_array_size(findings); i++) {
        g_autoptr(GString) text = g_string_new(text_at(json_array_get(findings, i), NULL));

        g_string_replace(text, " +/- ", " ± ", 0);
        if (i == 0) {
            page_say(section, "p", "headline", "%s", text->str);
            list = page_add(section, "ul", NULL);
        } else {
            page_say(list, "li", g_str_has_prefix(text->str, FINDING_CAUTION) ? "caution" : NULL,
                     "%s", text->str);
        }
    }
}

static void section_caveats(xmlNodePtr content, json_t *summary)
{
    const json_t *left_out = json_object_get(summary, "left_out");
    xmlNodePtr section = page_section(content, "basis", "What was simulated", NULL);
    xmlNodePtr list = page_add(section, "ul", NULL);
    xmlNodePtr options = page_add(section, "p", "options");
    const char *name;
    json_t *value;

    page_items(list, "Warning: ", json_object_get(summary, "warnings"));
    page_items(list, "Assumed: ", json_object_get(summary, "invented"));
    for (size_t i = 0; i < MIN(json_array_size(left_out), MAX_LEFT_OUT); i++)
        page_say(list, "li", NULL, "Left out: %s, because %s",
                 text_at(json_array_get(left_out, i), "combination", NULL),
                 text_at(json_array_get(left_out, i), "reason", NULL));
    if (json_array_size(left_out) > MAX_LEFT_OUT)
        page_say(list, "li", NULL, "summary.json names the others that were left out.");
    page_say(options, "span", NULL, "The options of the first:");
    json_object_foreach(
        json_object_get(json_array_get(json_object_get(summary, "ranking"), 0), "options"), name,
        value) page_say(options, "code", NULL, "--%s %s", name, text_at(value, NULL));
}

/* The first release named no cases, but its loads must not crowd each other out either. */
static char *case_of(const json_t *standing)
{
    return json_object_get(standing, "case")
               ? g_strdup(text_at(standing, "case", NULL))
               : g_strconcat("load ", text_at(standing, "options", "load", NULL), NULL);
}

/* Every case gets the same share of the page. */
static json_t *divide_into_cases(const json_t *ranking)
{
    json_t *cases = json_object();

    for (size_t i = 0; i < json_array_size(ranking); i++) {
        g_autofree char *label = case_of(json_array_get(ranking, i));

        if (json_object_size(cases) < MAX_PLOTTED_IN_ALL)
            json_object_set_new(cases, label, json_array());
    }

    const size_t each = MIN(MAX_PLOTTED_IN_ALL / MAX(json_object_size(cases), 1), MAX_PLOTTED);

    for (size_t i = 0; i < json_array_size(ranking); i++) {
        g_autofree char *label = case_of(json_array_get(ranking, i));
        json_t *standings = json_object_get(cases, label);

        if (standings && json_array_size(standings) < each)
            json_array_append(standings, json_array_get(ranking, i));
    }
    return cases;
}

char *comparison_page(json_t *summary, const char *folder, struct error *err)
{
    json_t *ranking = json_object_get(summary, "ranking");
    json_auto_t *cases = divide_into_cases(ranking);
    struct shown_comparison comparison = { summary, ranking, cases, 0 };
    const int64_t count = (int64_t)json_array_size(ranking);
    const int64_t seeds = (int64_t)json_array_size(json_object_get(summary, "seeds"));

    if (count == 0 ||
        measure_find(text_at(summary, "ranked_by", NULL), &comparison.measure, NULL) < 0) {
        error_set(err, ERR_INVALID, "%s/summary.json has no ranking", folder);
        return NULL;
    }

    g_autofree char *input = input_names(summary);
    g_autofree char *subtitle =
        g_strdup_printf("%.200s%s%s combination%s · %s seed%s", input, *input ? " · " : "",
                        count_of(count).text, plural(count), count_of(seeds).text, plural(seeds));
    xmlNodePtr content = page_begin("Comparison", subtitle);

    section_findings_told(content, json_object_get(summary, "findings"));
    section_trends(content, ranking, comparison.measure);
    section_plots(content, &comparison);
    section_measures(content, &comparison);
    section_recorded_causes(content, summary);
    section_caveats(content, summary);
    return page_end(content);
}
