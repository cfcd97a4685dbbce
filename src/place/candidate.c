#include "place/candidate.h"

#include "lib/script/directives.h"
#include "workload/read/workload_read.h"
#include "workload/rsl/rsl.h"

static int read_text(struct candidate *candidate, struct error *err)
{
    const char *text = candidate->script.text;

    if (rsl_recognises(text))
        return rsl_read(&candidate->request, text, NULL, err);
    if (workload_text_is_workflow(text))
        return error_set(err, ERR_INVALID,
                         "this is a workflow, which is placed only from a file and by itself");
    return directives_read(&candidate->request, text, err);
}

char **candidate_split_options(const char *text, struct error *err)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) failure = NULL;
    struct job_request request = { 0 };

    if (!text || !*text)
        return g_new0(char *, 1);

    int result = g_shell_parse_argv(text, NULL, &words, &failure)
                     ? job_request_read(&request, words, g_strv_length(words), 0, err)
                     : error_set(err, ERR_USAGE, "%s", failure->message);

    if (result == 0 && request.script)
        result = error_set(err, ERR_USAGE, "\"%s\" belongs to no option", request.script);
    job_request_clear(&request);
    if (result == 0)
        return g_steal_pointer(&words);
    err->code = ERR_USAGE;
    error_prefix(err, "--qsub: ");
    return NULL;
}

void candidate_read(struct candidate *candidate, const char *path, char *const *options)
{
    struct job_request *request = &candidate->request;
    struct error *err = &candidate->refusal.cause;

    *candidate = (struct candidate){ 0 };
    if (script_load(&candidate->script, path, err) < 0 ||
        job_request_read(request, options, g_strv_length((char **)options), 0, err) < 0 ||
        read_text(candidate, err) < 0) {
        candidate->refusal.refused = true;
        candidate->refusal.line = request->error_line;
        return;
    }

    const struct attribute *array =
        attributes_find(&request->attributes, "job_array_request", NULL);

    if (array && array_range_parse(&candidate->array, array->value, err) < 0) {
        candidate->refusal.refused = true;
        candidate->refusal.line = array->line;
    }
}

const char *candidate_name(const struct candidate *candidate)
{
    const char *name = attributes_value(&candidate->request.attributes, "Job_Name", NULL);

    return name ? name : candidate->script.name;
}

void candidate_clear(struct candidate *candidate)
{
    script_clear(&candidate->script);
    job_request_clear(&candidate->request);
    array_range_clear(&candidate->array);
}
