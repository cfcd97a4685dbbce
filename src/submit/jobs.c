#include "src/submit/jobs.h"

#include "batch/attributes/attribute_list.h"
#include "batch/request/shape_text.h"
#include "lib/script/job_values.h"
#include "text/json_values.h"
#include "text/shell_text.h"
#include "text/wording.h"
#include "workload/rsl/rsl.h"
#include "workload/workflow/workflow.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The member of that name, which is made if need be, so that no empty list is sent. */
static json_t *list_in(json_t *job, const char *name)
{
    if (!json_object_get(job, name))
        json_object_set_new(job, name, json_array());
    return json_object_get(job, name);
}

/* Nothing for a NULL value. */
static void set(json_t *job, const char *name, const char *resource, const char *value)
{
    if (value)
        json_array_append_new(list_in(job, "set"),
                              json_pack("[ss?o]", name, resource, text_to_json(value)));
}

static void add_needs(json_t *job, const struct chunk *chunk)
{
    g_auto(GStrv) names = g_strsplit(chunk->properties ? chunk->properties : "", ":", -1);

    for (char **name = names; *name; name++)
        json_array_append_new(list_in(job, "needs"), text_to_json(*name));
    if (chunk->host)
        json_array_append_new(list_in(job, "needs"), text_to_json(chunk->host));
}

static void set_shape(json_t *job, const struct shape *shape)
{
    g_auto(attribute_list_t) resources = { 0 };

    shape_to_resources(shape, &resources);
    for (size_t i = 0; i < resources.count; i++)
        set(job, RESOURCE_LIST, resources.items[i].resource, resources.items[i].value);
    for (int32_t i = 0; i < shape->chunk_count; i++)
        add_needs(job, &shape->chunks[i]);
}

static void set_times(json_t *job, const struct workload *workload, int32_t row)
{
    const struct workload_job times = workload_job(workload, row);
    const int64_t deadline = workload->needs ? workload_needs(workload, row).deadline : NEVER;
    const int64_t delay = scale_up(times.submit - workload->start, 1, SECOND);
    const int64_t walltime = MAX(scale_up(times.walltime, 1, SECOND), 1) * SECOND;

    if (workload_cancel_time(workload, row) != NEVER)
        json_object_set_new(job, "cancel",
                            json_integer(workload_cancel_time(workload, row) - workload->start));
    if (times.runtime != walltime)
        set(job, RESOURCE_LIST, "runtime", format_seconds(times.runtime).text);
    set(job, RESOURCE_LIST, "walltime", format_clock(walltime).text);
    if (deadline != NEVER)
        set(job, RESOURCE_LIST, "deadline", format_seconds(deadline - workload->start).text);
    if (delay)
        json_object_set_new(job, "delay", json_integer(delay));
}

static void set_recovery(json_t *job, const struct job_needs *needs)
{
    set(job, "Rerunable", NULL, needs->runs_once ? "False" : NULL);
    if (!needs->checkpoint_interval)
        return;
    set(job, "checkpoint_interval", NULL, format_seconds(needs->checkpoint_interval).text);
    set(job, "checkpoint_size", NULL, format_size(needs->checkpoint_size).text);
}

static void add_files(json_t *job, const char *kind, const struct submitted_workflow *workflow,
                      struct slice files)
{
    const struct workload *workload = workflow->workload;

    for (int32_t i = files.first; i < files.first + files.count; i++) {
        const struct workload_file file = workload_file(workload, i);
        const char *name = names_text(workload->names, file.name);
        json_t *entry =
            json_pack("{so ss* sb}", "name", text_to_json(name), "site",
                      names_text(workload->names, file.site), "written", file.writer != NONE);
        struct stat real;

        if (file.writer != NONE && strcmp(kind, "inputs") == 0)
            json_object_set_new(entry, "writer", json_integer(workflow->places[file.writer]));
        if (file.size != SIZE_UNKNOWN)
            json_object_set_new(entry, "size", json_integer(file.size));
        else if (stat(name, &real) == 0)
            json_object_set_new(entry, "size", json_integer(real.st_size));
        json_array_append_new(list_in(job, kind), entry);
    }
}

static void set_script(json_t *job, const struct task *task)
{
    g_autoptr(GString) script = g_string_new(SHELL_PREAMBLE);

    if (task->program) {
        shell_append(script, "exec ", task->program);
        for (char **argument = task->arguments; argument && *argument; argument++)
            shell_append(script, " ", *argument);
        shell_append(script, " <", task->standard_input);
        shell_append(script, " >", task->standard_output);
        if (task->standard_error && g_strcmp0(task->standard_error, task->standard_output) == 0)
            g_string_append(script, " 2>&1");
        else
            shell_append(script, " 2>", task->standard_error);
        g_string_append_c(script, '\n');
    }
    json_object_set_new(job, "script", text_to_json(script->str));
}

static void set_names(json_t *job, const struct submitted_workflow *workflow, int32_t row,
                      const struct task *task)
{
    const char *id = workload_id(workflow->workload, row);
    const char *project = workflow->project ? workflow->project : task->project;
    g_autofree char *file = g_path_get_basename(workflow->path);
    g_autofree char *line = task->line ? g_strdup_printf(":%d", task->line) : g_strdup("");
    g_autofree char *where = g_strdup_printf("%s%s: task \"%s\": ", file, line, id);

    if (!project)
        project = task->workflow && task->workflow->name ? task->workflow->name : file;
    json_object_set_new(job, "where", text_to_json(where));
    set(job, "Job_Name", NULL, id);
    set(job, "project", NULL, project);
    set(job, "description", NULL, task->description);
}

static void set_standing(json_t *job, const struct workload *workload, int32_t row)
{
    const struct job_traits *traits = workload_traits(workload, row);
    const int32_t priority = CLAMP(traits->priority, -1024, 1023);
    g_autofree char *text = priority ? g_strdup_printf("%d", priority) : NULL;

    set(job, "Priority", NULL, text);
    set(job, "Account_Name", NULL, names_text(workload->names, traits->account));
    set(job, RESOURCE_LIST, "qos", names_text(workload->names, traits->qos));
    set(job, RESOURCE_LIST, "origin", names_text(workload->names, traits->origin));
    if (traits->queue != NONE)
        json_object_set_new(job, "queue", text_to_json(names_text(workload->names, traits->queue)));
    if (priority != traits->priority)
        json_array_append_new(list_in(job, "notes"),
                              json_string("a priority is cut to the range -1024 to 1023"));
    if (traits->user != NONE || traits->group != NONE)
        json_array_append_new(
            list_in(job, "notes"),
            json_string("user and group ignored: a job belongs to its submitter"));
}

json_t *submit_job_of_row(const struct submitted_workflow *workflow, int32_t row)
{
    static const struct task plain = { .walltime = 0 };
    const struct workload *workload = workflow->workload;
    const struct task *task = workload->tasks ? workload->tasks->pdata[row] : &plain;
    json_t *job = json_pack("{si si}", "segment", workflow->graph->segments[row], "arrival",
                            workflow->arrivals[row]);

    set_names(job, workflow, row, task);
    set_shape(job, workload_shape(workload, row));
    set_times(job, workload, row);
    set_standing(job, workload, row);
    set_script(job, task);
    if (task->walltime == NEVER)
        json_object_set_new(job, "estimate", json_true());
    if (workload->needs) {
        const struct job_needs needs = workload_needs(workload, row);

        for (int32_t i = 0; i < needs.after.count; i++)
            json_array_append_new(
                list_in(job, "after"),
                json_integer(
                    workflow->places[workload_link(workload, needs.after.first + i).parent]));
        set_recovery(job, &needs);
        add_files(job, "inputs", workflow, needs.inputs);
        add_files(job, "outputs", workflow, needs.outputs);
    }
    return job;
}

static void set_request(json_t *job, const struct job_request *request)
{
    const char *queue = attributes_value(&request->settings, SETTING_QUEUE, NULL);

    for (int outputs = 0; outputs < 2; outputs++) {
        const char *name = outputs ? "stageout" : "stagein";
        g_autoptr(GString) files = g_string_new(NULL);

        for (size_t i = 0; i < request->attributes.count; i++)
            if (strcmp(request->attributes.items[i].name, name) == 0)
                g_string_append_printf(files, ",%s", request->attributes.items[i].value);
        set(job, name, NULL, files->len ? files->str + 1 : NULL);
    }
    for (size_t i = 0; i < request->attributes.count; i++) {
        const struct attribute *item = &request->attributes.items[i];

        if (!word_listed("stagein stageout", item->name))
            set(job, item->name, item->resource, item->value);
    }
    for (size_t i = 0; i < request->warnings.count; i++) {
        g_autofree char *note = g_strdup_printf("line %d: %s", request->warnings.items[i].line,
                                                request->warnings.items[i].value);

        json_array_append_new(list_in(job, "notes"), text_to_json(note));
    }
    if (queue)
        json_object_set_new(job, "queue", text_to_json(queue));
}

json_t *submit_job_of_rsl(const struct script *file, const char *project, struct error *err)
{
    g_autoptr(GString) script = g_string_new(NULL);
    g_autofree char *where = g_strconcat(file->label, ": ", NULL);
    struct job_request request = { 0 };
    json_t *job = NULL;

    if (project)
        list_add(&request.attributes, "project", NULL, project);
    if (rsl_read(&request, file->text, script, err) == 0) {
        job =
            json_pack("{so so}", "where", text_to_json(where), "script", text_to_json(script->str));
        if (!attributes_find(&request.attributes, "Job_Name", NULL))
            set(job, "Job_Name", NULL, file->name);
        set_request(job, &request);
    } else {
        error_prefix(err, "%s:%d: ", file->label, request.error_line);
    }
    job_request_clear(&request);
    return job;
}
