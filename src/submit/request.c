#include "submit/request.h"

#include "batch/attributes/attribute_list.h"
#include "live/control.h"
#include "live/workflow_request.h"
#include "submit/jobs.h"
#include "workload/read/workload_read.h"
#include "workload/rsl/rsl.h"

#include <string.h>

#define BUNDLE_BYTES (1 << 20)
/* Leaves room for the rest of the request. */
#define JOBS_MAX_BYTES (BATCH_REQUEST_MAX - (1 << 20))

static void close_bundle(struct submit_request *request)
{
    if (request->bundle->len)
        list_add(&request->arguments, SUBMIT_JOBS, NULL,
                 g_string_append_c(request->bundle, ']')->str);
    g_string_truncate(request->bundle, 0);
}

/* Takes the job. */
static int add_job(struct submit_request *request, const char *path, json_t *job, struct error *err)
{
    g_autofree char *text = json_dumps(job, JSON_COMPACT);

    json_decref(job);
    request->bytes += strlen(text) + 1;
    if (request->bytes > JOBS_MAX_BYTES || strlen(text) > BATCH_STRING_MAX - 2 * BUNDLE_BYTES)
        return error_set(
            err, ERR_LIMIT,
            "%s: a submission is over the limit of %u MiB, or one of its jobs over %u MiB", path,
            JOBS_MAX_BYTES >> 20, (BATCH_STRING_MAX - 2 * BUNDLE_BYTES) >> 20);
    g_string_append(g_string_append_c(request->bundle, request->bundle->len ? ',' : '['), text);
    if (request->bundle->len > BUNDLE_BYTES)
        close_bundle(request);
    return 0;
}

/* The rows in their own order, but each after its parents. The caller frees the result. */
static int32_t *parents_first(const struct task_graph *graph, int32_t rows)
{
    g_autofree int32_t *visited = g_new0(int32_t, (gsize)rows); /* parents; one more once listed */
    g_autofree int32_t *path = g_new(int32_t, (gsize)rows);
    int32_t *order = g_new0(int32_t, (gsize)rows);
    int32_t listed = 0;

    for (int32_t first = 0; first < rows; first++) {
        int32_t depth = 0;

        for (path[0] = first; depth >= 0;) {
            const int32_t row = path[depth];
            const struct slice parents = graph->parents_of[row];

            if (visited[row] < parents.count) {
                path[++depth] = graph->parents.items[parents.first + visited[row]++];
                continue;
            }
            if (visited[row] == parents.count) {
                order[listed++] = row;
                visited[row]++;
            }
            depth--;
        }
    }
    return order;
}

static int add_workflow(struct submit_request *request, const char *path, const char *project,
                        struct error *err)
{
    struct workload *workload = workload_read_workflow(path, NULL, true, err);

    if (!workload)
        return -1;

    g_autofree int32_t *places = g_new(int32_t, (gsize)workload->job_count);
    g_autofree int32_t *arrivals = g_new(int32_t, (gsize)workload->job_count);
    g_auto(task_graph_t) graph = { 0 };
    const struct submitted_workflow workflow = {
        path, project, workload, &graph, places, arrivals
    };
    int status = 0;

    task_graph_build(&graph, workload);

    g_autofree int32_t *order = parents_first(&graph, workload->job_count);

    for (int32_t i = 0; i < workload->job_count; i++)
        arrivals[workload_row_at(workload, i)] = i;
    for (int32_t i = 0; i < workload->job_count && status == 0; i++) {
        places[order[i]] = i;
        g_ptr_array_add(request->tasks, g_strdup(workload_id(workload, order[i])));
        status = add_job(request, path, submit_job_of_row(&workflow, order[i]), err);
    }
    for (guint i = 0; i < workload->warnings->len; i++)
        g_ptr_array_add(request->notes, g_strdup(workload->warnings->pdata[i]));
    workload_destroy(workload);
    return status;
}

static int add_rsl(struct submit_request *request, const char *path, const char *project,
                   struct error *err)
{
    struct script file;
    int status = script_load(&file, path, err);

    if (status == 0 && !rsl_recognises(file.text))
        status = error_set(err, ERR_INVALID, "%s: %s", file.label,
                           workload_text_is_workflow(file.text)
                               ? "a workflow is submitted only from a file"
                               : "this is neither a workflow nor RSL; qsub takes scripts");

    json_t *job = status == 0 ? submit_job_of_rsl(&file, project, err) : NULL;

    script_clear(&file);
    return job ? add_job(request, path, job, err) : -1;
}

static void append_variable(GString *list, const char *name, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);

    g_string_replace(escaped, ",", "\\,", 0);
    if (value)
        g_string_append_printf(list, "%s%s=%s", list->len ? "," : "", name, escaped->str);
}

/* Programs are found as they would be here, so PATH goes along. */
static void add_common(struct submit_request *request, const char *dispatch)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GString) variables = g_string_new(NULL);

    append_variable(variables, "PBS_O_HOME", g_getenv("HOME"));
    append_variable(variables, "PBS_O_LOGNAME", g_getenv("LOGNAME"));
    append_variable(variables, "PBS_O_PATH", g_getenv("PATH"));
    append_variable(variables, "PATH", g_getenv("PATH"));
    append_variable(variables, "PBS_O_WORKDIR", folder);
    append_variable(variables, "PBS_O_HOST", g_get_host_name());
    list_add(&request->arguments, "Variable_List", NULL, variables->str);
    list_add(&request->arguments, "init_work_dir", NULL, folder);
    list_add(&request->arguments, "Shell_Path_List", NULL, "/bin/sh");
    if (dispatch)
        list_add(&request->arguments, SUBMIT_DISPATCH, NULL, dispatch);
}

int submit_request_read(struct submit_request *request, const char *path, const char *project,
                        const char *dispatch, struct error *err)
{
    *request = (struct submit_request){ .bundle = g_string_new(NULL),
                                        .tasks = g_ptr_array_new_with_free_func(g_free),
                                        .notes = g_ptr_array_new_with_free_func(g_free) };

    const int status = workload_file_is_workflow(path) ? add_workflow(request, path, project, err)
                                                       : add_rsl(request, path, project, err);

    if (status < 0)
        return -1;
    close_bundle(request);
    add_common(request, dispatch);
    return 0;
}

int submit_request_send(struct submit_request *request, const struct location *location,
                        struct error *err)
{
    struct batch_reply reply = { 0 };
    int status = live_control(location, CONTROL_SUBMIT, &request->arguments, &reply, err);
    const struct attribute_list *result =
        reply.objects.count ? &reply.objects.items[0].attributes : NULL;
    const char *ids = result ? attributes_value(result, SUBMIT_IDS, NULL) : NULL;

    if (status == 0 && !ids)
        status = error_set(err, ERR_SYSTEM, "the server did not give the jobs' ids");
    if (status == 0 && ids) {
        request->ids = g_strsplit_set(ids, " ", -1);
        for (size_t i = 0; i < result->count; i++)
            if (strcmp(result->items[i].name, SUBMIT_NOTE) == 0)
                g_ptr_array_add(request->notes, g_strdup(result->items[i].value));
    }
    batch_reply_clear(&reply);
    return status;
}

void submit_request_clear(struct submit_request *request)
{
    attributes_clear(&request->arguments);
    g_string_free(request->bundle, true);
    g_ptr_array_unref(request->tasks);
    g_ptr_array_unref(request->notes);
    g_strfreev(request->ids);
}
