/* How the jobs ended, what was out of service, and the chain of jobs that took longest. */
#include "report/largest.h"
#include "report/sections.h"

#include "finished/critical_path.h"
#include "finished/story.h"
#include "text/wording.h"

#include <math.h>

#define SHOWN_REASONS 12

static void list_reasons(xmlNodePtr section, const char *id, const char *heading, json_t *reasons)
{
    const char *reason;
    json_t *count;
    json_int_t largest = 1;
    json_int_t others = 0;
    int32_t shown = 0;

    if (json_object_size(reasons) == 0)
        return;

    xmlNodePtr part = page_add(section, "div", NULL);

    page_set(part, "id", "%s", id);
    page_say(part, "h3", NULL, "%s", heading);

    xmlNodePtr bars = page_add(part, "dl", "bars reasons");

    json_object_foreach(reasons, reason, count)
    {
        const json_int_t jobs = CLAMP(json_integer_value(count), 0, INT32_MAX);

        largest = MAX(largest, jobs);
        if (shown++ >= SHOWN_REASONS) {
            others += jobs;
            continue;
        }
        page_say(bars, "dt", NULL, "%s", reason);
        page_bar(page_add(bars, "dd", NULL), "red", (double)jobs / (double)largest,
                 count_of(jobs).text);
    }
    if (others > 0)
        page_say(part, "p", "note", "%s more for other reasons, which jobs.csv gives.",
                 count_of(others).text);
}

void section_outcomes(xmlNodePtr content, const struct run_survey *survey)
{
    const double jobs = number_at(survey->summary, "jobs", "submitted", NULL);

    if ((double)survey->fates[FATE_SUCCEEDED] == jobs)
        return;

    xmlNodePtr section =
        page_section(content, "outcomes", "Outcomes", "How many jobs ended each way.");
    xmlNodePtr bars = page_add(section, "dl", "bars reasons fates");

    for (enum fate fate = 0; fate < FATE_BACKGROUND; fate++) {
        if (survey->fates[fate] == 0)
            continue;
        page_say(bars, "dt", NULL, "%s", fate_names[fate].words);
        page_bar(page_add(bars, "dd", NULL), fate == FATE_SUCCEEDED ? "green" : "red",
                 (double)survey->fates[fate] / jobs, count_of(survey->fates[fate]).text);
    }
    list_reasons(section, "rejections", "Why jobs were rejected",
                 json_object_get(survey->summary, "rejection_reasons"));
    list_reasons(section, "losses", "Why jobs were lost",
                 json_object_get(json_object_get(survey->summary, "faults"), "loss_reasons"));
}

/* ---- Downtime ---- */

/* Nodes that close together make one row. */
struct downtime_row {
    const struct downtime *first;
    int32_t count;
};

static void name_subject(xmlNodePtr row, const struct topology *grid, struct downtime_row what)
{
    const int32_t index = what.first->index;

    if (what.count > 1)
        page_say(row, "td", NULL, "%s nodes, from %.80s", count_of(what.count).text,
                 grid->nodes[index].name);
    else if (what.first->element == ELEMENT_NODE)
        page_say(row, "td", NULL, "node %.80s", grid->nodes[index].name);
    else if (what.first->element == ELEMENT_SITE)
        page_say(row, "td", NULL, "site %.80s", grid->sites[index].name);
    else if (what.first->element == ELEMENT_STORAGE)
        page_say(row, "td", NULL, "storage %.80s", grid->storage[index].name);
    else
        page_say(row, "td", NULL, "link %.80s – %.80s",
                 grid->vertices[grid->links[index].from].name,
                 grid->vertices[grid->links[index].to].name);
}

static bool go_together(const struct downtime *a, const struct downtime *b)
{
    return a->element == ELEMENT_NODE && b->element == ELEMENT_NODE && a->kind == b->kind &&
           a->when.start == b->when.start && a->when.end == b->when.end;
}

static struct period within_window(const struct run_survey *survey, struct period when)
{
    return (struct period){ MAX(when.start, survey->span.start), MIN(when.end, survey->span.end) };
}

void section_downtime(xmlNodePtr content, const struct run_survey *survey)
{
    static const char *const kinds[] = { "down", "offline", "in an outage" };
    const struct finished_replay *replay = &survey->replay;
    g_autofree struct downtime_row *rows =
        g_new(struct downtime_row, (gsize)replay->downtimes.count);
    g_autofree double *scores = g_new0(double, (gsize)replay->downtimes.count);
    int32_t count = 0;

    for (int32_t i = 0; i < replay->downtimes.count; i++) {
        const struct downtime *downtime = &replay->downtimes.items[i];
        const struct period when = within_window(survey, downtime->when);

        if (when.end < when.start || downtime->when.end == survey->span.start)
            continue;
        if (count == 0 || !go_together(rows[count - 1].first, downtime))
            rows[count++] = (struct downtime_row){ downtime, 0 };
        rows[count - 1].count++;
        scores[count - 1] += (double)(when.end - when.start + 1) *
                             (downtime->element == ELEMENT_SITE
                                  ? MAX(replay->grid->sites[downtime->index].nodes.count, 1)
                                  : 1);
    }
    if (count == 0)
        return;

    g_autoptr(GArray) order = largest_of(scores, count, G_MAXUINT);
    struct long_table table = {
        page_section(content, "downtime", "Outages and failures",
                     "What took no work within the window, the largest loss first."),
        (const char *[]){ "What", "Was", "From", "Until", ">Within the window", NULL },
        .count = count
    };
    xmlNodePtr row;

    for (guint i = 0; i < order->len && (row = page_row(&table)); i++) {
        const struct downtime_row what = rows[g_array_index(order, int32_t, i)];
        const struct period when = within_window(survey, what.first->when);

        name_subject(row, replay->grid, what);
        page_say(row, "td", NULL, "%s", kinds[what.first->kind]);
        page_say(row, "td", NULL, "%s",
                 what.first->when.start < when.start ? "before the window"
                                                     : story_time(replay, when.start).text);
        page_say(row, "td", NULL, "%s",
                 what.first->when.end == NEVER ? "the end"
                                               : story_time(replay, what.first->when.end).text);
        page_number(row, describe_time(when.end - when.start));
    }
}

/* ---- The critical path ---- */

void section_critical_path(xmlNodePtr content, const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    const double makespan = number_at(survey->summary, "makespan", NULL);
    struct index_list path = { 0 };

    if (replay->edges.count == 0 || replay->has_record)
        return;

    const int64_t length = finished_critical_path(replay, &path);
    g_autofree char *note = g_strdup_printf(
        "The makespan, from the first submission to the last finish, is %s. The critical path, the "
        "longest chain of runs in which each needs the one before, has %s job%s that ran for %s. "
        "With these run times no schedule is shorter.",
        duration_of(makespan).text, count_of(path.count).text, plural(path.count),
        describe_time(length).text);
    struct long_table table = { page_section(content, "path", "Critical path", note),
                                (const char *[]){ "Job", ">Waited when ready", ">Started", ">Ran",
                                                  NULL },
                                .count = path.count };
    xmlNodePtr row;

    for (int32_t i = path.count - 1; i >= 0 && (row = page_row(&table)); i--) {
        const struct finished_job *job = &replay->jobs.items[path.items[i]];

        page_job(row, job->id);
        page_number(row, describe_time(job->queued));
        page_number(row, story_time(replay, job->start));
        page_number(row, describe_time(job->end - job->start));
    }
    index_list_clear(&path);
}
