/* submit.c - enters a workflow or a Globus job description into a live system. */
#include "batch/attributes/attribute_list.h"
#include "cmd/pbsgrid/live.h"
#include "cmd/pbsgrid/printing.h"
#include "cmd/pbsgrid/submit_jobs.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/workflow_request.h"
#include "workload/read/workload_read.h"
#include "workload/rsl/rsl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUBMIT_FORMAT 1
#define BUNDLE_BYTES (1 << 20)
/* Leaves room for the rest of the request. */
#define JOBS_MAX_BYTES (BATCH_REQUEST_MAX - (1 << 20))

/* It owns what it points to. */
struct command {
    char *project, *dispatch;
    gboolean json;
    struct location location;
    struct attribute_list arguments;
    GString *bundle; /* the jobs that are not yet among the arguments */
    size_t bytes;
    GPtrArray *tasks; /* the names of the jobs, in order; empty for RSL */
    GPtrArray *notes;
};

static void close_bundle(struct command *command)
{
    if (command->bundle->len)
        list_add(&command->arguments, SUBMIT_JOBS, NULL,
                 g_string_append_c(command->bundle, ']')->str);
    g_string_truncate(command->bundle, 0);
}

/* Takes the job. */
static int add_job(struct command *command, const char *path, json_t *job, struct error *err)
{
    g_autofree char *text = json_dumps(job, JSON_COMPACT);

    json_decref(job);
    command->bytes += strlen(text) + 1;
    if (command->bytes > JOBS_MAX_BYTES || strlen(text) > BATCH_STRING_MAX - 2 * BUNDLE_BYTES)
        return error_set(
            err, ERR_LIMIT,
            "%s: a submission is over the limit of %u MiB, or one of its jobs over %u MiB", path,
            JOBS_MAX_BYTES >> 20, (BATCH_STRING_MAX - 2 * BUNDLE_BYTES) >> 20);
    g_string_append(g_string_append_c(command->bundle, command->bundle->len ? ',' : '['), text);
    if (command->bundle->len > BUNDLE_BYTES)
        close_bundle(command);
    return 0;
}

static int add_workflow(struct command *command, const char *path, struct error *err)
{
    struct workload *workload = workload_read_workflow(path, NULL, true, err);

    if (!workload)
        return -1;

    g_autofree int32_t *places = g_new(int32_t, (gsize)workload->job_count);
    g_auto(task_graph_t) graph = { 0 };
    const struct submitted_workflow workflow = { path, command->project, workload, &graph, places };
    int status = 0;

    task_graph_build(&graph, workload);
    for (int32_t i = 0; i < workload->job_count && status == 0; i++) {
        places[graph.order[i]] = i;
        g_ptr_array_add(command->tasks, g_strdup(workload_id(workload, graph.order[i])));
        status = add_job(command, path, submit_job_of_row(&workflow, graph.order[i]), err);
    }
    for (guint i = 0; i < workload->warnings->len; i++)
        g_ptr_array_add(command->notes, g_strdup(workload->warnings->pdata[i]));
    workload_destroy(workload);
    return status;
}

static int add_rsl(struct command *command, const char *path, struct error *err)
{
    struct script file;
    int status = script_load(&file, path, err);

    if (status == 0 && !rsl_recognises(file.text))
        status = error_set(err, ERR_INVALID, "%s: %s", file.label,
                           workload_text_is_workflow(file.text)
                               ? "a workflow is submitted only from a file"
                               : "this is neither a workflow nor RSL; qsub takes scripts");

    json_t *job = status == 0 ? submit_job_of_rsl(&file, command->project, err) : NULL;

    script_clear(&file);
    return job ? add_job(command, path, job, err) : -1;
}

static void append_variable(GString *list, const char *name, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);

    g_string_replace(escaped, ",", "\\,", 0);
    if (value)
        g_string_append_printf(list, "%s%s=%s", list->len ? "," : "", name, escaped->str);
}

/* Programs are found as they would be here, so PATH goes along. */
static void add_common(struct command *command)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GString) variables = g_string_new(NULL);

    append_variable(variables, "PBS_O_HOME", g_getenv("HOME"));
    append_variable(variables, "PBS_O_LOGNAME", g_getenv("LOGNAME"));
    append_variable(variables, "PBS_O_PATH", g_getenv("PATH"));
    append_variable(variables, "PATH", g_getenv("PATH"));
    append_variable(variables, "PBS_O_WORKDIR", folder);
    append_variable(variables, "PBS_O_HOST", g_get_host_name());
    list_add(&command->arguments, "Variable_List", NULL, variables->str);
    list_add(&command->arguments, "init_work_dir", NULL, folder);
    list_add(&command->arguments, "Shell_Path_List", NULL, "/bin/sh");
    if (command->dispatch)
        list_add(&command->arguments, SUBMIT_DISPATCH, NULL, command->dispatch);
}

static void print_result(const struct command *command, char *const *ids)
{
    json_auto_t *jobs = json_array();
    json_auto_t *notes = json_array();

    for (guint i = 0; ids[i]; i++) {
        const char *task = i < command->tasks->len ? command->tasks->pdata[i] : NULL;

        if (command->json)
            json_array_append_new(
                jobs, json_pack("{so so}", "id", text_to_json(ids[i]), "task", text_to_json(task)));
        else
            say("%s", ids[i]);
    }
    for (guint i = 0; i < command->notes->len; i++) {
        g_autofree char *plain = g_strescape(command->notes->pdata[i], "\"");

        if (command->json)
            json_array_append_new(notes, text_to_json(command->notes->pdata[i]));
        else
            fprintf(stderr, "pbsgrid: note: %s\n", plain);
    }
    if (command->json)
        print_json(json_pack("{si sO sO}", "format", SUBMIT_FORMAT, "jobs", jobs, "notes", notes));
}

static int send_jobs(struct command *command, struct error *err)
{
    struct batch_reply reply = { 0 };
    int status;

    close_bundle(command);
    add_common(command);
    status = live_control(&command->location, CONTROL_SUBMIT, &command->arguments, &reply, err);

    const struct attribute_list *result =
        reply.objects.count ? &reply.objects.items[0].attributes : NULL;
    const char *ids = result ? attributes_value(result, SUBMIT_IDS, NULL) : NULL;

    if (status == 0 && !ids)
        status = error_set(err, ERR_SYSTEM, "the server did not give the jobs' ids");
    if (status == 0 && ids) {
        g_auto(GStrv) words = g_strsplit_set(ids, " ", -1);

        for (size_t i = 0; i < result->count; i++)
            if (strcmp(result->items[i].name, SUBMIT_NOTE) == 0)
                g_ptr_array_add(command->notes, g_strdup(result->items[i].value));
        print_result(command, words);
    }
    batch_reply_clear(&reply);
    return status;
}

static int run(struct command *command, int argc, char **argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "project", 0, 0, G_OPTION_ARG_FILENAME, &command->project,
          "the project of every job, for qselect -P", "NAME" },
        { "dispatch", 0, 0, G_OPTION_ARG_FILENAME, &command->dispatch,
          "ready or segments (default: the system's)", "NAME" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json, "print JSON, with each job's task",
          NULL },
        G_OPTION_ENTRY_NULL,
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
    if ((workload_file_is_workflow(argv[1]) ? add_workflow : add_rsl)(command, argv[1], err) < 0)
        return -1;
    return send_jobs(command, err);
}

int verb_submit(int argc, char **argv)
{
    g_autoptr(GString) bundle = g_string_new(NULL);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct command command = { .bundle = bundle, .tasks = tasks, .notes = notes };
    struct error err = { 0 };
    const int status = run(&command, argc, argv, &err);

    attributes_clear(&command.arguments);
    g_free(command.project);
    g_free(command.dispatch);
    return status < 0 ? verb_fail(&err) : EXIT_SUCCESS;
}
