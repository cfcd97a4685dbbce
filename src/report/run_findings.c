/* The top of a run's page: what happened, in words and numbers. */
#include "report/sections.h"

#include "compare/measures.h"
#include "text/wording.h"

#include <math.h>

#define NEARLY_FULL 0.95
/* The share of the recorded waiting below which a replay does not explain it. */
#define EXPLAINED 0.25

static struct unit_text count_at(const json_t *summary, const char *key)
{
    return measure_describe(MEASURE_REJECTED, number_at(summary, "jobs", key, NULL));
}

static struct unit_text wait_at(const json_t *summary, const char *kind, const char *key)
{
    return measure_describe(MEASURE_MEAN_WAIT, number_at(summary, "waits", kind, key, NULL));
}

static struct unit_text within(const json_t *summary, const char *key)
{
    struct unit_text out = { "at once" };

    if (number_at(summary, "waits", "simulated", key, NULL) > 0)
        g_snprintf(out.text, sizeof out.text, "within %s", wait_at(summary, "simulated", key).text);
    return out;
}

static void add_measure(xmlNodePtr tiles, const json_t *summary, enum measure_id id, bool even_zero)
{
    const double value = measure_read(id, summary);

    if (value > 0 || (even_zero && value == 0))
        page_tile(tiles, measures[id].title, measure_describe(id, value).text);
}

static void add_tiles(xmlNodePtr section, const json_t *summary)
{
    xmlNodePtr tiles = page_add(section, "dl", "tiles");

    page_tile(tiles, "jobs run", count_at(summary, "completed").text);
    add_measure(tiles, summary, MEASURE_UTILIZATION, true);
    page_tile(tiles, "mean wait", wait_at(summary, "simulated", "mean").text);
    add_measure(tiles, summary, MEASURE_DEADLINES, true);
    add_measure(tiles, summary, MEASURE_REJECTED, false);
    add_measure(tiles, summary, MEASURE_WAN_BYTES, false);
}

/* With made-up deadlines or inputs, the waits are not meant to be those recorded. */
static bool is_as_recorded(const struct run_survey *survey)
{
    return survey->recorded && json_object_size(json_object_get(survey->summary, "synthetic")) == 0;
}

/* Where the simulation misses most of a site's waiting, its own bottleneck is a small matter. */
static void add_headline(xmlNodePtr section, const struct run_survey *survey)
{
    const double recorded = number_at(survey->summary, "waits", "recorded", "mean", NULL);
    const double simulated = number_at(survey->summary, "waits", "simulated", "mean", NULL);
    const bool unexplained =
        is_as_recorded(survey) && recorded >= SLIGHT_WAIT && simulated < EXPLAINED * recorded;
    g_autoptr(GString) verdict = g_string_new(NULL);
    g_autoptr(GString) evidence = g_string_new(NULL);

    find_bottleneck(survey, verdict, evidence);
    if (unexplained) {
        page_say(section, "p", "headline", "This replay does not explain the recorded waits.");
        page_say(section, "p", NULL,
                 "Its cores and scheduler account for %s of the real waiting. If they are the "
                 "site's own, look to outages, run limits and other rules for the real bottleneck.",
                 percent_of(simulated / recorded).text);
        page_say(section, "p", NULL, "Within the simulation, %c%s %s",
                 g_ascii_tolower(*verdict->str), verdict->str + 1, evidence->str);
    } else {
        page_say(section, "p", "headline", "%s", verdict->str);
        page_say(section, "p", NULL, "%s", evidence->str);
    }
}

static void say_waits(xmlNodePtr list, const struct run_survey *survey)
{
    const json_t *summary = survey->summary;
    const double error = measure_read(MEASURE_WAIT_ERROR, summary);

    if (number_at(summary, "waits", "simulated", "longest", NULL) > 0)
        page_say(list, "li", NULL,
                 "Half of the jobs started %s, and nine in ten %s. The longest wait was %s.",
                 within(summary, "median").text, within(summary, "p90").text,
                 wait_at(summary, "simulated", "longest").text);
    if (!is_as_recorded(survey) || isnan(error))
        return;
    page_say(list, "li", error >= POOR_WAIT_ERROR ? "caution" : NULL,
             "%sThe recorded mean wait is %s, against %s here. The wait error is %s, where 0 is "
             "exact and predicting no wait scores 1.",
             error >= POOR_WAIT_ERROR ? "These waits are not the real site's. " : "",
             wait_at(summary, "recorded", "mean").text, wait_at(summary, "simulated", "mean").text,
             decimal("%.2f", error).text);
}

static void say_rejections(xmlNodePtr list, json_t *summary)
{
    /* The most frequent is first. */
    void *first = json_object_iter(json_object_get(summary, "rejection_reasons"));

    if (first)
        page_say(list, "li", NULL,
                 "%s of the jobs were rejected. The commonest reason (%s of %s): %s.",
                 percent_of(number_at(summary, "jobs", "rejected", NULL) /
                            number_at(summary, "jobs", "submitted", NULL))
                     .text,
                 count_of(json_integer_value(json_object_iter_value(first))).text,
                 count_at(summary, "rejected").text, json_object_iter_key(first));
}

static void say_storage(xmlNodePtr list, const struct run_survey *survey)
{
    int32_t full = 0;

    for (int32_t i = 0; i < survey->grid->storage_count; i++)
        full += survey->spaces[i].peak > NEARLY_FULL * (double)survey->grid->storage[i].capacity;
    if (full > 0)
        page_say(list, "li", NULL, "%d of %d storage element%s filled up, and %s cop%s removed.",
                 full, survey->grid->storage_count, plural(survey->grid->storage_count),
                 count_of(survey->removals).text, survey->removals == 1 ? "y was" : "ies were");
}

void section_findings(xmlNodePtr content, const struct run_survey *survey)
{
    xmlNodePtr section = page_section(content, "findings", "Findings", NULL);

    add_headline(section, survey);
    add_tiles(section, survey->summary);

    xmlNodePtr list = page_add(section, "ul", NULL);

    say_waits(list, survey);
    say_rejections(list, survey->summary);
    say_storage(list, survey);
    if (json_object_size(json_object_get(survey->summary, "synthetic")) > 0)
        page_say(list, "li", NULL, "Part of this replay is made up; the last section says what.");
    if (json_array_size(json_object_get(survey->summary, "warnings")) > 0)
        page_say(list, "li", "caution", "The replay gave warnings, which the last section lists.");
}
