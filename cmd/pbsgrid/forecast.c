/* forecast.c - when the jobs of a live system would start, with further scripts or other options.
 */
#include "batch/attributes/attribute_list.h"
#include "cmd/options/simulation.h"
#include "cmd/pbsgrid/live_answer.h"
#include "cmd/pbsgrid/live_scripts.h"
#include "cmd/pbsgrid/printing.h"
#include "cmd/pbsgrid/verbs.h"
#include "gridfile/grid_xml.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "live/control.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These have had their effect on the jobs that are there. */
#define FIXED_OPTIONS "dispatch seed"

/* ---- Asking ---- */

static json_t *fetch(const struct location *location, const struct attribute_list *options,
                     const struct attribute_list *scripts, struct error *err)
{
    g_auto(attribute_list_t) arguments = { 0 };

    list_copy(&arguments, options, NULL, NULL);
    list_copy(&arguments, scripts, NULL, NULL);

    json_t *jobs = live_ask(location, CONTROL_FORECAST, &arguments, err);

    if (!jobs) {
        err->code = err->pbs_code == PBSE_BADATVAL ? ERR_USAGE : err->code;
        return NULL;
    }

    json_t *forecast = json_incref(json_array_get(jobs, 0));

    json_array_remove(jobs, 0);
    json_object_set_new(forecast, "jobs", jobs);
    return forecast;
}

/* A job that came or went between the two forecasts gets nothing. */
static void add_starts_as_is(json_t *forecast, const json_t *as_is)
{
    const json_t *jobs = json_object_get(forecast, "jobs");
    const json_t *others = json_object_get(as_is, "jobs");
    json_auto_t *by_id = json_object();

    for (size_t i = 0; i < json_array_size(others); i++)
        json_object_set(by_id, text_of(json_array_get(others, i), "id"), json_array_get(others, i));
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        const json_t *other = json_object_get(by_id, text_of(job, "id"));

        if (other && has(other, "script") == has(job, "script"))
            json_object_set(job, "start_as_is", json_object_get(other, "start"));
    }
}

/* ---- Printing ---- */

static bool has_started(const json_t *job)
{
    return strchr("RSE", *text_of(job, "state")) != NULL;
}

/* On a running clock the two forecasts are made a moment apart, so less than a second is nothing.
 */
static struct unit_text describe_gain(double seconds)
{
    struct unit_text out = { "same" };

    if (fabs(seconds) >= 1)
        g_snprintf(out.text, sizeof out.text, "%s %s", duration_of(fabs(seconds)).text,
                   seconds > 0 ? "sooner" : "later");
    return out;
}

static struct unit_text describe_change(const json_t *job)
{
    if (!json_object_get(job, "start_as_is") || has_started(job))
        return (struct unit_text){ "" };
    if (!has(job, "start_as_is"))
        return (struct unit_text){ "else never" };
    return describe_gain(seconds_of(job, "start_as_is") - seconds_of(job, "start"));
}

static void add_job(struct text_table *table, const json_t *job, double now)
{
    const double wait = seconds_of(job, "start") - now;

    text_table_add(table, text_of(job, "id"));
    text_table_add(table, text_of(job, "name"));
    text_table_add(table, has(job, "script") ? "new" : text_of(job, "state"));
    text_table_add(table, text_of(job, "site"));
    if (!has(job, "start")) {
        g_autofree char *why =
            g_strconcat(text_of(job, "obstacle"),
                        has(job, "start_as_is") ? "; it starts as things are" : "", NULL);

        text_table_add(table, "never");
        text_table_end_row(table, why);
        return;
    }
    text_table_add(table, wait > 0 ? duration_of(wait).text : has_started(job) ? "-" : "now");
    text_table_add(table, date_of(job, "start").text);
    text_table_add(table, date_of(job, "end").text);
    text_table_add(table, describe_change(job).text);
}

static void print_jobs(const json_t *jobs, double now, bool compared)
{
    g_autoptr(text_table_t) table = text_table_create("");

    text_table_add_column(table, "Job", ALIGN_LEFT, 0);
    text_table_add_column(table, "Name", ALIGN_LEFT, 0);
    text_table_add_column(table, "State", ALIGN_LEFT, 0);
    text_table_add_column(table, "Site", ALIGN_LEFT, 0);
    text_table_add_column(table, "Starts in", ALIGN_RIGHT, 9);
    text_table_add_column(table, "Start", ALIGN_LEFT, 19);
    text_table_add_column(table, "End", ALIGN_LEFT, 19);
    text_table_add_column(table, compared ? "Change" : "", ALIGN_LEFT, 0);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        add_job(table, json_array_get(jobs, i), now);
    print_table(table);
}

static void print_totals(const json_t *jobs, double now)
{
    int64_t starting = 0;
    int64_t stuck = 0;
    int64_t compared = 0;
    double waits = 0;
    double gains = 0;
    double last = now;

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);

        last = MAX(last, seconds_of(job, "end"));
        stuck += !has(job, "start");
        if (!has(job, "start") || has_started(job))
            continue;
        starting++;
        waits += seconds_of(job, "start") - now;
        if (has(job, "start_as_is")) {
            compared++;
            gains += seconds_of(job, "start_as_is") - seconds_of(job, "start");
        }
    }

    g_autoptr(GString) text = g_string_new(NULL);

    if (starting > 0)
        add_line(text, "To start", "%s job%s, in %s on average", count_of(starting).text,
                 plural(starting), duration_of(waits / (double)starting).text);
    if (compared > 0)
        add_line(text, "Change", "mean start against the system's own options: %s",
                 describe_gain(gains / (double)compared).text);
    if (stuck > 0)
        add_line(text, "Never", "%s job%s", count_of(stuck).text, plural(stuck));
    if (last > now)
        add_line(text, "Last end", "in %s", duration_of(last - now).text);
    printf("%s%s", text->len ? "\n" : "", text->str);
}

static void print_forecast(const json_t *forecast, const struct attribute_list *given)
{
    const json_t *options = json_object_get(forecast, "options");
    const json_t *jobs = json_object_get(forecast, "jobs");
    const json_t *notes = json_object_get(forecast, "notes");

    printf("At %s, under model %s, %s discipline", date_of(forecast, "time").text,
           text_of(options, "model"), text_of(options, "discipline"));
    for (size_t i = 0; i < given->count; i++)
        if (given->items[i].resource && !word_listed("model discipline", given->items[i].resource))
            printf(", %s %s", given->items[i].resource, text_of(options, given->items[i].resource));
    puts(",\nif every job runs for its walltime and no other comes:\n");
    if (json_array_size(jobs) == 0) {
        puts("No job waits or runs.");
        return;
    }
    print_jobs(jobs, seconds_of(forecast, "time"), given->count > 0);
    print_totals(jobs, seconds_of(forecast, "time"));
    for (size_t i = 0; i < json_array_size(notes); i++)
        say("%-*s%s", LABEL_WIDTH, i ? "" : "Notes", json_string_value(json_array_get(notes, i)));
}

/* ---- The verb ---- */

/* Returns a place for each engine option's value. The server checks them, for only it knows its
 * plug-ins' policies. */
static GPtrArray *add_options(GOptionContext *context)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);

    while (engine_option_at(values->len))
        g_ptr_array_add(values, NULL);
    for (guint i = 0; i < values->len; i++) {
        const struct engine_option *option = engine_option_at(i);
        const GOptionEntry entries[] = {
            { option->name, 0, 0, G_OPTION_ARG_FILENAME, (void *)&values->pdata[i], option->help,
              option->placeholder },
            { 0 },
        };

        if (!word_listed(FIXED_OPTIONS, option->name))
            g_option_context_add_main_entries(context, entries, NULL);
    }
    return values;
}

/* The server goes by the last discipline that it is given. */
static int list_options(struct attribute_list *options, const char *maui, const GPtrArray *values,
                        struct error *err)
{
    struct maui_config *config = maui ? maui_config_read(maui, err) : NULL;

    if (maui && !config)
        return -1;
    if (config) {
        g_autofree char *policy = grid_xml_format_policy(config->policy);

        simulation_tell_of_maui(config, NULL);
        list_add(options, FORECAST_POLICY, NULL, policy);
        list_add(options, FORECAST_OPTION, "discipline", "maui");
        maui_config_unref(config);
    }
    for (guint i = 0; i < values->len; i++)
        if (values->pdata[i])
            list_add(options, FORECAST_OPTION, engine_option_at(i)->name, values->pdata[i]);
    return 0;
}

int verb_forecast(int argc, char **argv)
{
    gboolean as_json = false;
    g_autofree char *qsub = NULL;
    g_autofree char *maui = NULL;
    g_auto(GStrv) paths = NULL;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "print JSON", NULL },
        { "qsub", 0, 0, G_OPTION_ARG_FILENAME, (void *)&qsub,
          "qsub options, which beat the scripts' own", "'OPTIONS'" },
        { "maui", 0, 0, G_OPTION_ARG_FILENAME, (void *)&maui, MAUI_OPTION_HELP, "FILE" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&paths, NULL,
          "[SCRIPT...]" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GPtrArray) values = add_options(context);
    g_auto(attribute_list_t) options = { 0 };
    g_auto(attribute_list_t) scripts = { 0 };
    struct location location;
    struct error err = { 0 };

    g_option_context_set_summary(
        context, "Says when each job of a live system would start, and each script if it were\n"
                 "submitted now. A simulation option replaces the system's own; \"pbsgrid\n"
                 "policies\" lists the names. It works on a copy, and changes nothing.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, &err) < 0 ||
        live_add_scripts(&scripts, paths, qsub, &err) < 0 ||
        list_options(&options, maui, values, &err) < 0)
        return verb_fail(&err);

    json_auto_t *forecast = fetch(&location, &options, &scripts, &err);
    if (!forecast)
        return verb_fail(&err);
    if (options.count > 0) {
        json_auto_t *as_is = fetch(&location, &(struct attribute_list){ 0 }, &scripts, &err);

        if (!as_is)
            return verb_fail(&err);
        add_starts_as_is(forecast, as_is);
    }
    if (as_json)
        print_answer(forecast, JSON_INDENT(2));
    else
        print_forecast(forecast, &options);
    return EXIT_SUCCESS;
}
