#include "batch/attributes/attribute_list.h"
#include "cmd/common/printable.h"
#include "cmd/options/live.h"
#include "cmd/pbsgrid/live_answer.h"
#include "cmd/pbsgrid/printing.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/control.h"
#include "live/folder.h"
#include "text/json_values.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WATCH_MILLISECONDS 500
#define CLEAR_SCREEN "\033[H\033[2J"

static void print_heading(const json_t *status)
{
    const json_t *clock = json_object_get(status, "clock");
    const json_t *options = json_object_get(status, "options");
    const json_t *jobs = json_object_get(status, "jobs");
    const char *mode = text_of(clock, "mode");
    const char *sharing =
        json_is_true(json_object_get(status, "shared")) ? ", shared with other users" : "";

    printf("Server  %s, process %lld, %s %s\n", text_of(status, "name"), number_of(status, "pid"),
           json_is_true(json_object_get(status, "remote")) ? "reached through" : "in",
           text_of(status, "dir"));
    if (number_of(status, "port"))
        printf("TCP     " LOOPBACK_NAME ":%lld%s\n", number_of(status, "port"), sharing);
    if (json_is_string(json_object_get(status, "tls")))
        printf("TLS     %s%s\n", text_of(status, "tls"), sharing);
    printf("Clock   %s (%s%s)\n", date_of(clock, "time").text, mode,
           g_ascii_isdigit(*mode) ? " times real" : "");
    printf("Grid    %s, model %s, %s discipline, %s%s\n", text_of(status, "grid"),
           text_of(options, "model"), text_of(options, "discipline"), text_of(status, "rules"),
           json_is_true(json_object_get(status, "execute")) ? ", scripts are executed" : "");
    printf("Jobs    %lld queued, %lld held, %lld waiting, %lld running, %lld exiting, "
           "%lld complete\n",
           number_of(jobs, "Q"), number_of(jobs, "H"), number_of(jobs, "W"), number_of(jobs, "R"),
           number_of(jobs, "E"), number_of(jobs, "C"));
}

static void print_sites(const json_t *sites)
{
    g_autoptr(text_table_t) table = text_table_create("");

    text_table_add_column(table, "Site", ALIGN_LEFT, 0);
    text_table_add_column(table, "Nodes", ALIGN_RIGHT, 7);
    text_table_add_column(table, "Cores", ALIGN_RIGHT, 9);
    text_table_add_column(table, "Busy", ALIGN_RIGHT, 9);
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);

        text_table_add(table, text_of(site, "name"));
        text_table_add_number(table, number_of(site, "nodes"));
        text_table_add_number(table, number_of(site, "cores"));
        text_table_add_number(table, number_of(site, "busy_cores"));
    }
    putchar('\n');
    print_table(table);
}

static void print_queues(const json_t *queues)
{
    g_autoptr(text_table_t) table = text_table_create("");

    text_table_add_column(table, "Queue", ALIGN_LEFT, 0);
    text_table_add_column(table, "Queued", ALIGN_RIGHT, 7);
    text_table_add_column(table, "Held", ALIGN_RIGHT, 7);
    text_table_add_column(table, "Waiting", ALIGN_RIGHT, 7);
    text_table_add_column(table, "Running", ALIGN_RIGHT, 7);
    text_table_add_column(table, "Exiting", ALIGN_RIGHT, 7);
    text_table_add_column(table, "", ALIGN_LEFT, 0);
    for (size_t i = 0; i < json_array_size(queues); i++) {
        const json_t *queue = json_array_get(queues, i);
        const json_t *jobs = json_object_get(queue, "jobs");
        g_autofree char *state =
            g_strconcat(json_is_true(json_object_get(queue, "enabled")) ? "" : "disabled  ",
                        json_is_true(json_object_get(queue, "started")) ? "" : "stopped", NULL);

        text_table_add(table, text_of(queue, "name"));
        text_table_add_number(table, number_of(jobs, "Q"));
        text_table_add_number(table, number_of(jobs, "H"));
        text_table_add_number(table, number_of(jobs, "W"));
        text_table_add_number(table, number_of(jobs, "R"));
        text_table_add_number(table, number_of(jobs, "E"));
        text_table_add(table, state);
    }
    putchar('\n');
    print_table(table);
}

static void print_transfers(const json_t *transfers, bool under_way)
{
    g_autoptr(text_table_t) table = text_table_create("");

    text_table_add_column(table, "Job", ALIGN_LEFT, 0);
    text_table_add_column(table, "Kind", ALIGN_LEFT, 8);
    text_table_add_column(table, "File", ALIGN_LEFT, 0);
    text_table_add_column(table, "Size", ALIGN_RIGHT, 9);
    text_table_add_column(table, under_way ? "Arrives" : "Start", ALIGN_LEFT, 0);
    text_table_add_column(table, under_way ? "Sent" : "Took", ALIGN_RIGHT, 8);
    text_table_add_column(table, "Route", ALIGN_LEFT, 0);
    for (size_t i = 0; i < json_array_size(transfers); i++) {
        const json_t *transfer = json_array_get(transfers, i);
        const double took = seconds_of(transfer, "end") - seconds_of(transfer, "start");
        g_autofree char *route = joined_of(transfer, "route", " > ");

        text_table_add(table, text_of(transfer, "job"));
        text_table_add(table, text_of(transfer, "kind"));
        text_table_add(table, text_of(transfer, "file"));
        text_table_add(table, describe_size(number_of(transfer, "bytes")).text);
        text_table_add(table, date_of(transfer, under_way ? "end" : "start").text);
        text_table_add(table, (under_way ? share_sent(transfer) : duration_of(took)).text);
        text_table_add(table, route);
    }
    printf("\n%s between sites\n", under_way ? "Transfers under way" : "Recent transfers");
    print_table(table);
}

static void print_status(const json_t *status)
{
    const json_t *moving = json_object_get(status, "moving");
    const json_t *moved = json_object_get(status, "transfers");
    const json_int_t more = number_of(status, "moving_count") - (json_int_t)json_array_size(moving);

    print_heading(status);
    print_sites(json_object_get(status, "sites"));
    print_queues(json_object_get(status, "queues"));
    if (json_array_size(moving) > 0)
        print_transfers(moving, true);
    if (more > 0)
        printf("and %lld more\n", more);
    if (json_array_size(moved) > 0)
        print_transfers(moved, false);
    else if (json_array_size(moving) == 0)
        puts("\nNo file has moved between sites yet.");
}

/* A system that was reached by its port does not show its folder. */
static void add_location(json_t *status, const struct location *location, bool up)
{
    const bool local = folder_confirm(location, NULL) == 0;
    const struct access access =
        local ? folder_access(location->folder) : (struct access){ .port = location->port };

    json_object_set_new(status, "dir", local ? text_to_json(location->folder) : json_null());
    if (!up)
        return;
    json_object_set_new(status, "port", access.port ? json_integer(access.port) : json_null());
    json_object_set_new(status, "shared",
                        local && !access.proxy ? json_boolean(access.shared) : json_null());
    json_object_set_new(status, "tls", *access.tls ? json_string(access.tls) : json_null());
    json_object_set_new(status, "remote", json_boolean(access.proxy));
}

/* NULL on failure; but for JSON a system that is down has a status too. */
static json_t *fetch_status(const struct location *location, bool as_json, struct error *err)
{
    json_auto_t *answer = live_ask(location, CONTROL_STATUS, NULL, err);

    if (!answer && (!as_json || err->pbs_code != ECONNREFUSED))
        return NULL;

    json_t *status = answer ? json_incref(json_array_get(answer, 0))
                            : json_pack("{si sb}", "format", STATUS_FORMAT, "up", false);

    add_location(status, location, answer != NULL);
    return status;
}

static bool is_up(const json_t *status)
{
    return json_is_true(json_object_get(status, "up"));
}

static int show(const struct location *location, bool as_json)
{
    struct error err;
    json_auto_t *status = fetch_status(location, as_json, &err);

    if (!status)
        return verb_fail(&err);
    if (as_json)
        print_answer(status, JSON_INDENT(2));
    else
        print_status(status);
    return is_up(status) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The status without the reading of a clock that runs by itself. */
static json_t *news_of(const json_t *status)
{
    json_t *news = json_deep_copy(status);
    json_t *clock = json_object_get(news, "clock");

    if (strcmp(text_of(clock, "mode"), "manual") != 0)
        json_object_del(clock, "time");
    return news;
}

static int watch(const struct location *location, bool as_json)
{
    const bool redraw = !as_json && isatty(STDOUT_FILENO);
    json_auto_t *shown = NULL;
    struct error err;

    do {
        json_auto_t *status = fetch_status(location, as_json, &err);

        /* A server that stops in the middle of a request is found down by the next. */
        if (!status)
            status = fetch_status(location, as_json, &err);
        if (!status)
            return verb_fail(&err);

        json_t *news = redraw ? json_incref(status) : news_of(status);
        const bool changed = !json_equal(news, shown);

        if (changed && as_json) {
            print_answer(status, JSON_COMPACT);
        } else if (changed) {
            fputs(redraw ? CLEAR_SCREEN : shown ? "\n" : "", stdout);
            print_status(status);
        }
        json_decref(shown);
        shown = news;
        if (fflush(stdout) != 0 || !is_up(status))
            return EXIT_FAILURE;
        /* Asking for no event, it hears only that nobody reads any more. */
    } while (poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, WATCH_MILLISECONDS) <= 0);
    return EXIT_SUCCESS;
}

static void print_change(const json_t *record, bool as_json)
{
    if (as_json) {
        print_answer(record, JSON_COMPACT);
        return;
    }

    char *name = printable(text_of(record, "name"));

    printf("%s  %s %s %s\n", date_of(record, "time").text, text_of(record, "kind"), name,
           text_of(record, "state"));
    free(name);
}

/* The feed starts before the status is taken, so that no change falls between them. */
static int follow(const struct location *location, bool as_json)
{
    struct error err;
    json_auto_t *answer = live_ask(location, CONTROL_FOLLOW, NULL, &err);
    json_auto_t *status = answer ? fetch_status(location, false, &err) : NULL;

    if (!status)
        return verb_fail(&err);
    if (as_json)
        print_answer(status, JSON_COMPACT);
    else
        print_status(status);
    while (answer && fflush(stdout) == 0) {
        g_auto(attribute_list_t) arguments = { 0 };

        list_add_number(&arguments, CONTROL_FROM, NULL,
                        number_of(json_array_get(answer, 0), CONTROL_FROM));
        json_decref(answer);
        answer = live_ask(location, CONTROL_FOLLOW, &arguments, &err);
        for (size_t i = 1; i < json_array_size(answer); i++)
            print_change(json_array_get(answer, i), as_json);
    }
    return answer ? EXIT_FAILURE : verb_fail(&err);
}

int verb_status(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    gboolean as_json = false;
    gboolean watching = false;
    gboolean following = false;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "print JSON", NULL },
        { "watch", 0, 0, G_OPTION_ARG_NONE, &watching,
          "print it again whenever it changes, until the system goes down", NULL },
        { "follow", 0, 0, G_OPTION_ARG_NONE, &following,
          "then print a line for each change of a job, a file or the grid", NULL },
        { 0 },
    };
    struct location location;
    struct error err;

    g_option_context_set_summary(context, "Describes a live system; exits 1 if it is down.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, &err) < 0 ||
        live_no_operands(argc, argv, &err) < 0)
        return verb_fail(&err);
    if (watching && following) {
        error_set(&err, ERR_USAGE, "give either --watch or --follow");
        return verb_fail(&err);
    }
    return (watching ? watch : following ? follow : show)(&location, as_json);
}
