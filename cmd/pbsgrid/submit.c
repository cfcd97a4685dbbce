/* submit.c - enters a workflow or a Globus job description into a live system. */
#include "cmd/options/live.h"
#include "cmd/pbsgrid/printing.h"
#include "cmd/pbsgrid/verbs.h"
#include "src/submit/request.h"

#include <stdio.h>
#include <stdlib.h>

#define SUBMIT_FORMAT 1

/* It owns what it points to. */
struct submit_arguments {
    char *project, *dispatch;
    gboolean json;
    struct location location;
};

static void print_result(const struct submit_request *request, bool json)
{
    json_auto_t *jobs = json_array();
    json_auto_t *notes = json_array();

    for (guint i = 0; request->ids[i]; i++) {
        const char *task = i < request->tasks->len ? request->tasks->pdata[i] : NULL;

        if (json)
            json_array_append_new(jobs, json_pack("{so so}", "id", text_to_json(request->ids[i]),
                                                  "task", text_to_json(task)));
        else
            say("%s", request->ids[i]);
    }
    for (guint i = 0; i < request->notes->len; i++) {
        g_autofree char *plain = g_strescape(request->notes->pdata[i], "\"");

        if (json)
            json_array_append_new(notes, text_to_json(request->notes->pdata[i]));
        else
            fprintf(stderr, "pbsgrid: note: %s\n", plain);
    }
    if (json)
        print_json(json_pack("{si sO sO}", "format", SUBMIT_FORMAT, "jobs", jobs, "notes", notes));
}

static int submit(const struct submit_arguments *command, const char *path, struct error *err)
{
    struct submit_request request;
    int status = submit_request_read(&request, path, command->project, command->dispatch, err);

    if (status == 0)
        status = submit_request_send(&request, &command->location, err);
    if (status == 0)
        print_result(&request, command->json);
    submit_request_clear(&request);
    return status;
}

static int run(struct submit_arguments *command, int argc, char **argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "project", 0, 0, G_OPTION_ARG_FILENAME, &command->project,
          "the project of every job, for qselect -P", "NAME" },
        { "dispatch", 0, 0, G_OPTION_ARG_FILENAME, &command->dispatch,
          "ready or segments (default: the system's)", "NAME" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json, "print JSON, with each job's task",
          NULL },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new("WORKFLOW | RSL");
    struct grid_options trial;

    g_option_context_set_summary(
        context,
        "Enters all the tasks of a workflow into a live system, or none of them; or the job\n"
        "that a Globus RSL file describes. Prints the jobs' ids.");
    if (live_parse_verb(context, entries, &argc, &argv, &command->location, err) < 0)
        return -1;
    if (argc != 2)
        return error_set(err, ERR_USAGE, "submit takes one workflow or RSL file");
    if (command->dispatch && engine_options_set(&trial, "dispatch", command->dispatch, err) < 0)
        return -1;
    return submit(command, argv[1], err);
}

int verb_submit(int argc, char **argv)
{
    struct submit_arguments command = { 0 };
    struct error err = { 0 };
    const int status = run(&command, argc, argv, &err);

    g_free(command.project);
    g_free(command.dispatch);
    return status < 0 ? verb_fail(&err) : EXIT_SUCCESS;
}
