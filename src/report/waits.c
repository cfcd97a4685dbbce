/* The waits of a run: their distribution, and by queue, user and site. */
#include "report/chart.h"
#include "report/largest.h"
#include "report/sections.h"

#include "text/wording.h"

#include <math.h>

#define WAIT_CLASSES 9

static struct unit_text wait_text(double seconds)
{
    return measure_describe(MEASURE_MEAN_WAIT, seconds);
}

/* ---- The distribution ---- */

struct distribution {
    double jobs[WAIT_CLASSES], total;
};

static void count_wait(struct distribution *distribution, int64_t wait)
{
    static const int64_t bounds[WAIT_CLASSES - 1] = { SECOND, 10 * SECOND, MINUTE, 10 * MINUTE,
                                                      HOUR,   6 * HOUR,    DAY,    7 * DAY };
    int32_t index = 0;

    while (index < WAIT_CLASSES - 1 && wait >= bounds[index])
        index++;
    distribution->jobs[index]++;
    distribution->total++;
}

static double share_in(const struct distribution *distribution, int32_t index)
{
    return distribution->jobs[index] / fmax(distribution->total, 1);
}

static void draw_waits(xmlNodePtr section, const struct run_survey *survey)
{
    static const char *const labels[WAIT_CLASSES] = { "under 1s",  "1s to 10s", "10s to 1m",
                                                      "1m to 10m", "10m to 1h", "1h to 6h",
                                                      "6h to 1d",  "1d to 7d",  "7d or more" };
    struct distribution simulated = { 0 };
    struct distribution recorded = { 0 };
    double largest = 0;
    int32_t shown = 0;

    for (int32_t i = 0; i < survey->replay.jobs.count; i++) {
        const struct finished_job *job = &survey->replay.jobs.items[i];

        if (!survey_counts(survey, job))
            continue;
        count_wait(&simulated, job->queued);
        if (survey->recorded && job->recorded_wait != NEVER)
            count_wait(&recorded, job->recorded_wait);
    }
    for (int32_t i = 0; i < WAIT_CLASSES; i++) {
        largest = fmax(largest, fmax(share_in(&simulated, i), share_in(&recorded, i)));
        shown = simulated.jobs[i] + recorded.jobs[i] > 0 ? i + 1 : shown;
    }
    if (survey->recorded) {
        xmlNodePtr legend = chart_legend(section);

        chart_key(legend, "blue", "simulated");
        chart_key(legend, "amber", "recorded");
    }

    xmlNodePtr bars = page_add(section, "dl", "bars");

    for (int32_t i = 0; i < shown; i++) {
        const double shares[] = { share_in(&simulated, i), share_in(&recorded, i) };

        page_say(bars, "dt", NULL, "%s", labels[i]);

        xmlNodePtr pair = page_add(bars, "dd", NULL);

        page_bar(pair, "blue", shares[0] / largest, percent_of(shares[0]).text);
        if (survey->recorded)
            page_bar(pair, "amber", shares[1] / largest, percent_of(shares[1]).text);
    }
}

/* ---- By queue ---- */

static void list_queues(xmlNodePtr section, const struct run_survey *survey)
{
    json_t *queues = json_object_get(survey->summary, "queues");
    const int32_t count = (int32_t)json_object_size(queues);
    g_autofree double *scores = g_new0(double, (gsize)count);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *name;
    json_t *queue;

    if (count < 2 || !survey->recorded)
        return;
    json_object_foreach(queues, name, queue)
    {
        scores[names->len] = 1 + fmax(fmax(number_at(queue, "simulated", "mean", NULL), 0),
                                      number_at(queue, "recorded", "mean", NULL));
        g_ptr_array_add(names, (char *)name);
    }

    g_autoptr(GArray) order = largest_of(scores, count, G_MAXUINT);
    struct long_table table = { page_add(section, "div", "queues"),
                                (const char *[]){ "Queue", ">Jobs", ">Mean wait", ">Recorded",
                                                  ">Wait error", NULL },
                                .count = count };
    xmlNodePtr row;

    page_say(table.parent, "h3", NULL, "By queue, the longest mean wait first");
    for (guint i = 0; i < order->len && (row = page_row(&table)); i++) {
        name = names->pdata[g_array_index(order, int32_t, i)];
        queue = json_object_get(queues, name);

        const double error = number_at(queue, "wait_error", NULL);

        page_say(row, "td", NULL, "%.80s", *name ? name : "(none)");
        page_number(
            row, measure_describe(MEASURE_REJECTED, number_at(queue, "simulated", "jobs", NULL)));
        page_number(row, wait_text(number_at(queue, "simulated", "mean", NULL)));
        page_number(row, wait_text(number_at(queue, "recorded", "mean", NULL)));
        page_number(row, isnan(error) ? (struct unit_text){ "-" } : decimal("%.2f", error));
    }
}

/* ---- By user and site ---- */

struct wait_total {
    double jobs, seconds, longest;
};

struct user_total {
    const char *name;
    struct wait_total simulated, recorded;
};

static void add_wait(struct wait_total *total, int64_t wait)
{
    total->jobs++;
    total->seconds += (double)wait / (double)SECOND;
    total->longest = fmax(total->longest, (double)wait / (double)SECOND);
}

static void add_figures(xmlNodePtr row, const struct wait_total *total)
{
    page_number(row, wait_text(total->jobs > 0 ? total->seconds / total->jobs : NAN));
    page_number(row, wait_text(total->jobs > 0 ? total->longest : NAN));
}

static int by_total_wait(const void *a, const void *b)
{
    const struct user_total *x = a;
    const struct user_total *y = b;
    const double more = fmax(x->simulated.seconds, x->recorded.seconds) -
                        fmax(y->simulated.seconds, y->recorded.seconds);

    return (more < 0) - (more > 0);
}

static GArray *total_by_user(const struct run_survey *survey)
{
    GArray *users = g_array_new(FALSE, FALSE, sizeof(struct user_total));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);

    for (int32_t i = 0; i < survey->replay.jobs.count; i++) {
        const struct finished_job *job = &survey->replay.jobs.items[i];
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, job->user));

        if (!survey_counts(survey, job))
            continue;
        if (!number) {
            number = g_array_append_vals(users, &(struct user_total){ .name = job->user }, 1)->len;
            g_hash_table_insert(numbers, (char *)job->user, GUINT_TO_POINTER(number));
        }

        struct user_total *user = &g_array_index(users, struct user_total, number - 1);

        add_wait(&user->simulated, job->queued);
        if (survey->recorded && job->recorded_wait != NEVER)
            add_wait(&user->recorded, job->recorded_wait);
    }
    g_array_sort(users, by_total_wait);
    return users;
}

static void list_users(xmlNodePtr section, const struct run_survey *survey)
{
    g_autoptr(GArray) users = total_by_user(survey);

    if (users->len < 2)
        return;

    struct long_table table = { page_add(section, "div", "users"),
                                (const char *[]){ "User", ">Jobs", ">Mean wait", ">Longest",
                                                  survey->recorded ? ">Recorded mean" : NULL,
                                                  ">Recorded longest", NULL },
                                .count = users->len };
    xmlNodePtr row;

    page_say(table.parent, "h3", NULL, "By user, the most waiting first");
    for (guint i = 0; i < users->len && (row = page_row(&table)); i++) {
        const struct user_total *user = &g_array_index(users, struct user_total, i);

        page_say(row, "td", NULL, "%.80s", *user->name ? user->name : "(none)");
        page_number(row, count_of(llround(user->simulated.jobs)));
        add_figures(row, &user->simulated);
        if (survey->recorded)
            add_figures(row, &user->recorded);
    }
}

void section_waits(xmlNodePtr content, const struct run_survey *survey)
{
    if (survey->counted == 0)
        return;

    g_autofree char *note = g_strdup_printf(
        "The %s job%s that %sran, by %s.", count_of(survey->counted).text, plural(survey->counted),
        (double)survey->counted < number_at(survey->summary, "jobs", "completed", NULL)
            ? "became eligible within the window and "
            : "",
        survey->diverted ? "how long each was ready to start and waited. Time spent waiting for "
                           "other jobs, or in runs that were lost, is left out"
                         : "the time from eligibility to start");
    xmlNodePtr section = page_section(content, "waits", "Waits", note);

    draw_waits(section, survey);
    list_users(section, survey);
    list_queues(section, survey);
}

void section_sites(xmlNodePtr content, const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    const struct topology *grid = replay->grid;
    const double window = (double)(survey->span.end - survey->span.start) / (double)SECOND;
    g_autofree struct wait_total *totals = g_new0(struct wait_total, (gsize)grid->site_count);
    g_autofree double *scores = g_new(double, (gsize)grid->site_count);

    for (int32_t i = 0; i < replay->jobs.count; i++) {
        const struct finished_job *job = &replay->jobs.items[i];

        if (survey_counts(survey, job) && job->phase_count > 0) {
            const int32_t run = replay->phases.items[job->first_phase + job->phase_count - 1].run;

            add_wait(&totals[replay->runs.items[run].site], job->queued);
        }
    }
    for (int32_t i = 0; i < grid->site_count; i++)
        scores[i] = grid->sites[i].cores ? 1 + totals[i].seconds : 0;

    g_autoptr(GArray) sites = largest_of(scores, grid->site_count, G_MAXUINT);

    if (sites->len < 2)
        return;

    struct long_table table = {
        page_section(content, "sites", "Sites",
                     "The same jobs and waits as above, by the site of their last run. Those with "
                     "the most waiting are first."),
        (const char *[]){ "Site", ">Cores", ">In use", ">Jobs", ">Mean wait", ">Longest", NULL },
        .count = sites->len
    };
    xmlNodePtr row;

    for (guint i = 0; i < sites->len && (row = page_row(&table)); i++) {
        const int32_t site = g_array_index(sites, int32_t, i);

        page_say(row, "td", NULL, "%.80s", grid->sites[site].name);
        page_number(row, count_of(grid->sites[site].cores));
        page_number(row, percent_of(survey->site_use[site] / window / grid->sites[site].cores));
        page_number(row, count_of(llround(totals[site].jobs)));
        add_figures(row, &totals[site]);
    }
}
