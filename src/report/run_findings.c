/* The top of a run's page: what happened, in words and numbers. */
#include "report/sections.h"

#include "finished/story.h"
#include "text/wording.h"

#include <math.h>

#define NEARLY_FULL 0.95
/* The share of the recorded waiting below which a replay does not explain it. */
#define EXPLAINED 0.25
#define SHOWN_HEAVIEST 3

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

/* A log also has jobs that waited or ran when it began, and the summary's waits leave those out. */
static double jobs_outside(const json_t *summary)
{
    return number_at(summary, "jobs", "completed", NULL) -
           fmax(number_at(summary, "waits", "simulated", "jobs", NULL), 0);
}

static void add_tiles(xmlNodePtr section, const struct run_survey *survey)
{
    const json_t *summary = survey->summary;
    xmlNodePtr tiles = page_add(section, "dl", "tiles");

    page_tile(tiles, "jobs run", count_at(summary, "completed").text);
    add_measure(tiles, summary, MEASURE_UTILIZATION, true);
    if (jobs_outside(summary) > 0)
        add_measure(tiles, summary, MEASURE_WINDOW_WAIT, true);
    add_measure(tiles, summary, MEASURE_MEAN_WAIT, true);
    if (survey->replay.edges.count > 0 && !survey->replay.has_record)
        add_measure(tiles, summary, MEASURE_MAKESPAN, true);
    add_measure(tiles, summary, MEASURE_DEADLINES, true);
    add_measure(tiles, summary, MEASURE_REJECTED, false);
    add_measure(tiles, summary, MEASURE_LOST, false);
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
    const double no_room = number_at(survey->summary, "recorded_waiting", "no_room", NULL);
    const bool unexplained =
        is_as_recorded(survey) && recorded >= SLIGHT_WAIT && simulated < EXPLAINED * recorded;
    g_autoptr(GString) verdict = g_string_new(NULL);
    g_autoptr(GString) evidence = g_string_new(NULL);

    find_bottleneck(survey, verdict, evidence);
    if (unexplained) {
        page_say(section, "p", "headline", "This replay does not explain the recorded waits.");
        page_say(section, "p", NULL,
                 "Within the window its waits add up to %s of the real ones. If its cores and "
                 "scheduler are the site's own, look to outages, run limits and other rules.",
                 percent_of(simulated / recorded).text);
        page_say(section, "p", NULL, "Within the simulation, %c%s %s",
                 g_ascii_tolower(*verdict->str), verdict->str + 1, evidence->str);
        return;
    }
    page_say(section, "p", "headline", "%s", verdict->str);
    page_say(section, "p", NULL, "%s", evidence->str);
    if (is_as_recorded(survey) && recorded >= SLIGHT_WAIT && no_room < EXPLAINED)
        page_say(
            section, "p", "caution",
            "That is the simulation. In the record, jobs did not fit for only %s of their wait.",
            percent_of(no_room).text);
}

static void say_spread(xmlNodePtr list, const struct run_survey *survey)
{
    const json_t *summary = survey->summary;
    const double counted = number_at(summary, "waits", "simulated", "jobs", NULL);
    int64_t longest = 0;

    for (int32_t i = 0; i < survey->replay.jobs.count; i++) {
        const struct finished_job *job = &survey->replay.jobs.items[i];

        longest = MAX(longest, fate_ran(job->fate) ? job->start - job->eligible : 0);
    }
    if (longest == 0)
        return;
    if (jobs_outside(summary) == 0) {
        page_say(
            list, "li", NULL,
            "Half of the jobs that ran started %s, and nine in ten %s. The longest wait was %s.",
            within(summary, "median").text, within(summary, "p90").text,
            describe_time(longest).text);
        return;
    }
    if (counted > 0)
        page_say(list, "li", NULL,
                 "%s of the jobs that ran became eligible within the window. Half of those started "
                 "%s, nine in ten %s, and all %s.",
                 measure_describe(MEASURE_REJECTED, counted).text, within(summary, "median").text,
                 within(summary, "p90").text, within(summary, "longest").text);
    page_say(list, "li", NULL,
             "%s became eligible outside the window. With those, the mean wait was %s and the "
             "longest wait was %s.",
             measure_describe(MEASURE_REJECTED, jobs_outside(summary)).text,
             duration_of(number_at(summary, "mean_wait", NULL)).text, describe_time(longest).text);
}

/* The results of an earlier release have no distance. */
static struct unit_text score_text(double score)
{
    return isnan(score) ? (struct unit_text){ "unknown" } : decimal("%.2f", score);
}

static void say_waits(xmlNodePtr list, const struct run_survey *survey)
{
    const json_t *summary = survey->summary;
    const double error = measure_read(MEASURE_WAIT_ERROR, summary);

    say_spread(list, survey);
    if (survey->diverted > 0)
        page_say(
            list, "li", NULL,
            "These waits last until a job's final start. For %s job%s they include waiting for "
            "other jobs, or runs that were lost. Without that the mean%s is %s.",
            count_of(survey->diverted).text, plural(survey->diverted),
            jobs_outside(summary) > 0 ? " in the window" : "",
            duration_of(survey->mean_queued).text);
    if (is_as_recorded(survey) && !isnan(error))
        page_say(list, "li", NULL,
                 "The recorded mean wait in the window is %s, against %s here. The wait error is "
                 "%s and the distance %s, where 0 is exact and predicting no wait scores 1.",
                 wait_at(summary, "recorded", "mean").text,
                 wait_at(summary, "simulated", "mean").text, score_text(error).text,
                 score_text(number_at(summary, "wait_distance", NULL)).text);
}

static void say_trust(xmlNodePtr list, const json_t *summary)
{
    const json_t *half = json_object_get(json_object_get(summary, "calibration"), "second_half");
    const char *caution = json_string_value(json_object_get(summary, "caution"));

    if (json_is_object(half))
        page_say(list, "li", NULL,
                 "The rules were fitted to this log. Fitted to its first half alone, they give the "
                 "second half a wait error of %s and a distance of %s.",
                 score_text(number_at(half, "wait_error", NULL)).text,
                 score_text(number_at(half, "wait_distance", NULL)).text);
    if (caution && *caution)
        page_say(list, "li", "caution", "%c%s", g_ascii_toupper(*caution), caution + 1);
}

static void say_heaviest(xmlNodePtr list, json_t *summary)
{
    /* The heaviest is first. */
    json_t *users = json_object_get(summary, "user_core_seconds");
    void *user = json_object_iter(users);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int32_t i = 0; user && i < SHOWN_HEAVIEST; i++, user = json_object_iter_next(users, user))
        g_string_append_printf(text, "%s%.80s (%s)", i ? ", " : "", json_object_iter_key(user),
                               percent_of(json_number_value(json_object_iter_value(user)) /
                                          number_at(summary, "core_seconds", NULL))
                                   .text);
    if (json_object_size(users) > 1)
        page_say(list, "li", NULL, "The heaviest users, by core-hours, are %s.", text->str);
}

static void say_outcomes(xmlNodePtr list, const struct run_survey *survey)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (enum fate fate = FATE_SUCCEEDED + 1; fate < FATE_BACKGROUND; fate++)
        if (survey->fates[fate] > 0)
            g_string_append_printf(text, ", %s %s", count_of(survey->fates[fate]).text,
                                   fate_names[fate].words);
    if (text->len > 0)
        page_say(list, "li", NULL, "Outcomes: %s succeeded%s.",
                 count_of(survey->fates[FATE_SUCCEEDED]).text, text->str);
}

static void say_lost_runs(xmlNodePtr list, const char *cause, double runs, double core_seconds)
{
    if (runs > 0)
        page_say(list, "li", NULL, "%s %s run%s, after %s core-hours, and sent the job%s back.",
                 cause, measure_describe(MEASURE_REJECTED, runs).text, runs == 1 ? "" : "s",
                 measure_describe(MEASURE_REJECTED, core_seconds / 3600).text,
                 runs == 1 ? "" : "s");
}

static void say_faults(xmlNodePtr list, const struct run_survey *survey)
{
    const json_t *summary = survey->summary;

    if (survey->closed.bins)
        page_say(
            list, "li", NULL,
            "Nodes that were down, offline or in an outage took %s of the window's core time.",
            percent_of(series_mean(&survey->closed, &survey->span) / survey->replay.grid->cores)
                .text);
    say_lost_runs(list, "Faults interrupted", number_at(summary, "faults", "interruptions", NULL),
                  number_at(summary, "faults", "interrupted_core_seconds", NULL));
    say_lost_runs(list, "Other jobs preempted",
                  number_at(summary, "preemption", "requeued_runs", NULL),
                  number_at(summary, "preemption", "requeued_core_seconds", NULL));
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

    for (int32_t i = 0; i < survey->replay.grid->storage_count; i++)
        full +=
            survey->spaces[i].peak > NEARLY_FULL * (double)survey->replay.grid->storage[i].capacity;
    if (full > 0)
        page_say(list, "li", NULL, "%d of %d storage element%s filled up, and %s cop%s removed.",
                 full, survey->replay.grid->storage_count,
                 plural(survey->replay.grid->storage_count), count_of(survey->removals).text,
                 survey->removals == 1 ? "y was" : "ies were");
}

void section_findings(xmlNodePtr content, const struct run_survey *survey)
{
    xmlNodePtr section = page_section(content, "findings", "Findings", NULL);

    add_headline(section, survey);
    add_tiles(section, survey);

    xmlNodePtr list = page_add(section, "ul", NULL);

    say_waits(list, survey);
    say_trust(list, survey->summary);
    say_heaviest(list, survey->summary);
    say_outcomes(list, survey);
    say_rejections(list, survey->summary);
    say_faults(list, survey);
    say_storage(list, survey);
    if (json_object_size(json_object_get(survey->summary, "synthetic")) > 0)
        page_say(list, "li", NULL, "Part of this replay is made up; the last section says what.");
    if (json_array_size(json_object_get(survey->summary, "warnings")) > 0)
        page_say(list, "li", "caution", "The replay gave warnings, which the last section lists.");
}
