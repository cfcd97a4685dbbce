/* explain.c - why a job of a live system is where it is. */
#include "batch/attributes/attribute_list.h"
#include "cmd/pbsgrid/explain_finished.h"
#include "cmd/pbsgrid/live_answer.h"
#include "cmd/pbsgrid/live_scripts.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/control.h"
#include "text/wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOSTS_SHOWN 4

/* "in 5m 00s", "now" or "2h 00m ago". */
static struct unit_text when(const json_t *job, const json_t *object, const char *key)
{
    const double gap = seconds_of(object, key) - seconds_of(job, "time");
    struct unit_text out = { "now" };

    if (gap > 0)
        g_snprintf(out.text, sizeof out.text, "in %s", duration_of(gap).text);
    else if (gap < 0)
        g_snprintf(out.text, sizeof out.text, "%s ago", duration_of(-gap).text);
    return out;
}

static char state_of(const json_t *job)
{
    return *text_of(job, "state");
}

static bool waits(const json_t *job)
{
    return strchr("QHW", state_of(job)) != NULL;
}

static void add_identity(GString *out, const json_t *job)
{
    const json_t *array = json_object_get(job, "array");
    g_autoptr(GString) request = g_string_new(NULL);
    const char *name;
    const json_t *value;

    add_line(out, "Job", "%s (%s) of %s, in queue %s; submitted %s", text_of(job, "id"),
             text_of(job, "name"), text_of(job, "user"), text_of(job, "queue"),
             when(job, job, "submitted").text);
    if (has(job, "array"))
        add_line(out, "Array", "of its %lld members, %lld run and %lld are complete",
                 number_of(array, "members"), number_of(array, "running"),
                 number_of(array, "complete"));
    json_object_foreach(json_object_get(job, "request"), name, value) g_string_append_printf(
        request, "%s%s=%s", request->len ? ", " : "", name, json_string_value(value));
    add_line(out, "Asks for", "%s", request->str);
}

static const char *state_in_words(const json_t *job)
{
    switch (state_of(job)) {
    case 'Q':
        return "queued";
    case 'H':
        return "held";
    case 'W':
        return "waiting";
    case 'R':
        return "running";
    case 'S':
        return "suspended";
    case 'E':
        return "exiting";
    case 'T':
        return "not here";
    default:
        return "complete";
    }
}

static void add_state(GString *out, const json_t *job)
{
    g_autoptr(GString) text = g_string_new(state_in_words(job));
    g_autofree char *holds = joined_of(job, "holds", ", ");

    if (has(job, "exit_status"))
        g_string_append_printf(text, ", with exit status %lld", number_of(job, "exit_status"));
    if (has(job, "reason"))
        g_string_append_printf(text, ": %s", text_of(job, "reason"));
    add_line(out, "State", "%s", text->str);
    if (*holds)
        add_line(out, "Holds", "%s; see qrls", holds);
    if (has(job, "depend"))
        add_line(out, "Depends on", "%s", text_of(job, "depend"));
    if (has(job, "not_before"))
        add_line(out, "Start time", "%s, %s", date_of(job, "not_before").text,
                 when(job, job, "not_before").text);
}

static bool is_chosen(const json_t *site)
{
    return json_is_true(json_object_get(site, "chosen"));
}

/* The job's own site, or NULL while any may take it. */
static const json_t *site_of(const json_t *job)
{
    const json_t *sites = json_object_get(job, "sites");

    for (size_t i = 0; i < json_array_size(sites); i++)
        if (is_chosen(json_array_get(sites, i)))
            return json_array_get(sites, i);
    return NULL;
}

/* At that site or, for NULL, at any. */
static bool has_room_now(const json_t *job, const json_t *at)
{
    const json_t *sites = json_object_get(job, "sites");

    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);

        if ((!at || site == at) && has(site, "room") &&
            seconds_of(site, "room") <= seconds_of(job, "time"))
            return true;
    }
    return false;
}

static void add_place(GString *out, const json_t *job)
{
    const json_t *place = json_object_get(job, "place");
    const json_int_t ahead = number_of(place, "ahead");
    const char *discipline = text_of(json_object_get(job, "options"), "discipline");

    if (!has(job, "place"))
        return;

    g_autoptr(GString) text = g_string_new("it is first");

    if (ahead > 0)
        g_string_printf(text, "%s job%s ahead of it", count_of(ahead).text,
                        ahead == 1 ? " is" : "s are");
    if (has(place, "head"))
        g_string_append_printf(text, ", led by %s", text_of(place, "head"));
    add_line(out, "In line", "%s", text->str);
    if (has(place, "cycle"))
        add_line(out, "", "the scheduler's next cycle is %s", when(job, place, "cycle").text);
    if (!has(place, "head") || !has_room_now(job, site_of(job)) ||
        (has(job, "start") && seconds_of(job, "start") <= seconds_of(place, "cycle")) ||
        !json_is_true(json_object_get(place, "allowed")))
        return;
    if (strcmp(discipline, "fcfs") == 0)
        add_line(out, "", "it would fit now, but under fcfs no job goes before its turn");
    else
        add_line(out, "", "it would fit now, but by its walltime it could delay %s",
                 strcmp(discipline, "easy") == 0 ? "the first in line" : "a job ahead of it");
}

/* Adding 0 keeps "-0.0" out. */
static double points_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key)) + 0.0;
}

static void add_priority(GString *out, const json_t *job)
{
    const json_t *priority = json_object_get(job, "priority");
    const json_t *shares = json_object_get(priority, "shares");

    if (!has(job, "priority"))
        return;
    add_line(out, "Priority", "%lld: service %.1f, credential %.1f, fair share %.1f, resource %.1f",
             number_of(priority, "total"), points_of(priority, "service"),
             points_of(priority, "credential"), points_of(priority, "fair_share"),
             points_of(priority, "resource"));
    if (points_of(shares, "user") != 0 || points_of(shares, "group") != 0 ||
        points_of(shares, "queue") != 0)
        add_line(out, "", "of the fair share, its user gives %.1f, its group %.1f, its queue %.1f",
                 points_of(shares, "user"), points_of(shares, "group"), points_of(shares, "queue"));
    if (points_of(shares, "account") != 0 || points_of(shares, "qos") != 0)
        add_line(out, "", "of the fair share, its account gives %.1f, its QOS %.1f",
                 points_of(shares, "account"), points_of(shares, "qos"));
    if (has(priority, "reserved_start"))
        add_line(out, "", "nodes are reserved for it to start %s",
                 when(job, priority, "reserved_start").text);
}

static void add_transfers(GString *out, const json_t *job)
{
    const json_t *moving = json_object_get(job, "moving");

    for (size_t i = 0; i < json_array_size(moving); i++) {
        const json_t *transfer = json_array_get(moving, i);
        g_autofree char *route = joined_of(transfer, "route", " > ");

        add_line(out, i ? "" : "Transfers", "%s (%s), %s: %s sent, arrives %s",
                 text_of(transfer, "file"), describe_size(number_of(transfer, "bytes")).text, route,
                 share_sent(transfer).text, when(job, transfer, "end").text);
    }
}

static void describe_offer(GString *text, const json_t *job, const json_t *site)
{
    const json_t *outage = json_object_get(site, "outage");

    g_string_append_printf(text, "%lld of %lld cores busy", number_of(site, "busy_cores"),
                           number_of(site, "cores"));
    if (has(site, "room"))
        g_string_append_printf(text, "; room for it %s", when(job, site, "room").text);
    if (has(site, "finish"))
        g_string_append_printf(
            text, "; would be done %s%s", when(job, site, "finish").text,
            json_is_true(json_object_get(site, "takes_gpus")) ? ", but on GPU nodes" : "");
    if (number_of(site, "remote_bytes") > 0 && !is_chosen(site))
        g_string_append_printf(text, "; %s of its input is elsewhere",
                               describe_size(number_of(site, "remote_bytes")).text);
    if (has(site, "outage") &&
        seconds_of(outage, "start") < MAX(seconds_of(site, "room"), seconds_of(job, "start")))
        g_string_append_printf(text, "; an outage from %s to %s", date_of(outage, "start").text,
                               date_of(outage, "end").text);
}

static void add_sites(GString *out, const json_t *job)
{
    const json_t *sites = json_object_get(job, "sites");

    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);
        g_autoptr(GString) text = g_string_new(text_of(site, "name"));

        g_string_append(text, is_chosen(site) ? " (its site)" : "");
        if (has(site, "why_not"))
            g_string_append_printf(text, " cannot run it: %s", text_of(site, "why_not"));
        else
            describe_offer(g_string_append(text, ": "), job, site);
        add_line(out, i ? "" : "Sites", "%s", text->str);
    }
    if (has(site_of(job), "finish") && json_array_size(sites) > 1)
        add_line(out, "", "the placement policy \"%s\" chooses among them, under model %s",
                 text_of(json_object_get(job, "options"), "placement"),
                 text_of(json_object_get(job, "options"), "model"));
    if (has(site_of(job), "room") && !has_room_now(job, site_of(job)) && has_room_now(job, NULL))
        add_line(out, "", "it keeps the site that it was given, though another has room now");
}

static void add_run(GString *out, const json_t *job)
{
    const json_t *hosts = json_object_get(job, "hosts");
    const double wait = seconds_of(job, "start") - seconds_of(job, "submitted");
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < MIN(json_array_size(hosts), HOSTS_SHOWN); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               json_string_value(json_array_get(hosts, i)));
    if (json_array_size(hosts) > HOSTS_SHOWN)
        g_string_append_printf(names, " and %zu more", json_array_size(hosts) - HOSTS_SHOWN);
    if (waits(job))
        add_line(out, "Forecast", "starts %s, at %s, if every job runs for its walltime",
                 when(job, job, "start").text, date_of(job, "start").text);
    else
        add_line(out, "Started", "%s, at %s, after a wait of %s", when(job, job, "start").text,
                 date_of(job, "start").text, duration_of(wait).text);
    add_line(out, "", "on %lld core%s at %s: %s", number_of(job, "cores"),
             plural(number_of(job, "cores")), text_of(job, "site"), names->str);
    if (!waits(job))
        add_line(out, has(job, "exit_status") ? "Ended" : "Ends", "%s, at %s%s",
                 when(job, job, "end").text, date_of(job, "end").text,
                 has(job, "exit_status") ? ""
                 : state_of(job) == 'S' && !has(job, "reason")
                     ? ", if it is resumed now and runs for its walltime"
                     : ", if it runs for its walltime");
}

static void add_blockers(GString *out, const json_t *job)
{
    const json_t *blockers = json_object_get(job, "blockers");
    const size_t listed = json_array_size(blockers);
    const json_int_t more = number_of(job, "blocker_count") - (json_int_t)listed;

    for (size_t i = 0; i < listed; i++) {
        const json_t *other = json_array_get(blockers, i);
        const bool running = seconds_of(other, "start") <= seconds_of(job, "time");

        add_line(out, i ? "" : "Behind", "%s (%s) of %s: %lld core%s, %s%s, ends %s",
                 text_of(other, "id"), text_of(other, "name"), text_of(other, "user"),
                 number_of(other, "cores"), plural(number_of(other, "cores")),
                 running ? "running" : "starts ", running ? "" : when(job, other, "start").text,
                 when(job, other, "end").text);
    }
    if (more > 0)
        add_line(out, listed ? "" : "Behind", "%s%s other job%s", listed ? "and " : "",
                 count_of(more).text, plural(more));
}

static void print_explanation(const json_t *job)
{
    g_autoptr(GString) out = g_string_new(NULL);

    add_identity(out, job);
    add_state(out, job);
    add_place(out, job);
    add_priority(out, job);
    add_transfers(out, job);
    add_sites(out, job);
    if (has(job, "start"))
        add_run(out, job);
    else if (waits(job))
        add_line(out, "Forecast", "it never starts as things are: %s", text_of(job, "obstacle"));
    add_blockers(out, job);
    fputs(out->str, stdout);
}

int verb_explain(int argc, char **argv)
{
    gboolean as_json = false;
    g_autofree char *script = NULL;
    g_autofree char *qsub = NULL;
    g_auto(GStrv) ids = NULL;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "print JSON", NULL },
        { "script", 0, 0, G_OPTION_ARG_FILENAME, (void *)&script,
          "in place of a job, explain this script as if it were submitted now", "FILE" },
        { "qsub", 0, 0, G_OPTION_ARG_FILENAME, (void *)&qsub,
          "qsub options, which beat the script's own", "'OPTIONS'" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&ids, NULL,
          "[RESULT] JOB" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(attribute_list_t) arguments = { 0 };
    struct location location;
    struct error err = { 0 };

    g_option_context_set_summary(
        context, "Says why a job of a live system is where it is, and when "
                 "it would start.\nWith the RESULT folder of a replay, says what the job "
                 "waited for and where it ran.\nIt changes nothing.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, &err) < 0)
        return verb_fail(&err);
    if (!script && ids && g_strv_length(ids) == 2 && g_file_test(ids[0], G_FILE_TEST_IS_DIR))
        return explain_finished(ids[0], ids[1], as_json, &err) < 0 ? verb_fail(&err) : EXIT_SUCCESS;
    if ((ids ? g_strv_length(ids) : 0) != (script ? 0 : 1)) {
        error_set(&err, ERR_USAGE,
                  "explain needs one job id, or a result folder and one; \"pbsgrid forecast\" "
                  "lists all jobs");
        return verb_fail(&err);
    }
    if (live_add_scripts(&arguments, script ? (char *[]){ script, NULL } : NULL, qsub, &err) < 0)
        return verb_fail(&err);
    if (ids)
        list_add(&arguments, CONTROL_JOB, NULL, ids[0]);

    json_auto_t *answer = live_ask(&location, CONTROL_EXPLAIN, &arguments, &err);
    if (!answer)
        return verb_fail(&err);
    if (script && !as_json)
        puts("If it were submitted now:");
    if (as_json)
        print_answer(json_array_get(answer, 0), JSON_INDENT(2));
    else
        print_explanation(json_array_get(answer, 0));
    return EXIT_SUCCESS;
}
