#include "batch/request/submission.h"

#include "batch/attributes/attribute_table.h"
#include "batch/request/request.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

static const char unsupported_attributes[] =
    "create_resv_from_job release_nodes_on_stageout run_count tolerate_node_failures "
    "forward_x11 idle_slot_limit inter_cmd interactive job_id proxy_user";
static const char effective_resources[] =
    "arch deadline feature gpus host mem mppdepth mpplabels mppmem mppnppn mppwidth "
    "ncpus neednodes ngpus nodect nodes "
    "opsys origin place pmem procs pvmem runtime select size vmem walltime";
static const char executed_resources[] = "cput epilogue file nice pcput prologue";
static const char executed_attributes[] = "inter_cmd interactive";

static bool policy_reads(const struct request *request, const char *resource)
{
    const struct site_policy *policy = request->context->topology->rules.policy;
    bool found = false;

    if (!policy || strcmp(resource, "qos") != 0)
        return false;
    for (int32_t i = 0; i < policy->credentials.count && !found; i++)
        found = policy->credentials.items[i].kind == CREDENTIAL_QOS;
    for (int32_t i = 0; i < policy->reservations.count && !found; i++)
        found = policy->reservations.items[i].admits[CREDENTIAL_QOS];
    return found;
}

static int check_resource(struct request *request, const struct attribute *item)
{
    const bool lenient = request->context->lenient;
    const char *name = item->resource ? item->resource : "";
    const bool known = resource_is_known(name) || request->context->openpbs;

    if (!known && !lenient && !resource_is_extra(request->context->server, name)) {
        error_set(request->err, ERR_INVALID, RESOURCE_LIST ".%s", name);
        return request_blame(request, item, PBSE_UNKRESC);
    }
    if (resource_check(name, item->value, request->err) < 0 ||
        (!lenient && resource_check_strictly(name, item->value, request->err) < 0))
        return request_blame(request, item, request->err->pbs_code);
    if (request->context->executed && strcmp(name, "runtime") == 0)
        request_ignore(request, item, "runtime=%s ignored: the script is really run", item->value);
    if (!word_listed(effective_resources, name) && !resource_is_moabs(name) &&
        !policy_reads(request, name) && request_custom(request, name).type == CUSTOM_UNDECLARED &&
        !(request->context->executed && word_listed(executed_resources, name)))
        request_ignore(request, item, "%s=%s ignored: %s", name, item->value,
                       known ? "it does not affect placement" : "this grid has no such resource");
    return 0;
}

static int check_attribute(struct request *request, const struct attribute *item)
{
    if (strcmp(item->name, RESOURCE_LIST) == 0)
        return check_resource(request, item);

    const struct attribute_def *known = attribute_find(job_attributes, item->name);

    if (strcmp(item->name, JOB_DESTINATION) == 0 || (known && known->setter != RANK_SERVER) ||
        (request->context->executed && word_listed(executed_attributes, item->name)))
        return 0;
    if (!request->context->lenient && !word_listed(unsupported_attributes, item->name)) {
        error_set(request->err, ERR_INVALID, "detected presence of an unknown attribute: %s",
                  item->name);
        return request_blame(request, item, PBSE_NOATTR);
    }
    request_ignore(request, item, "%s=%s ignored: it is not supported", item->name, item->value);
    return 0;
}

/* Leaves value alone if the job lacks the attribute. */
static int read_integer(struct request *request, const char *name, int64_t min, int64_t max,
                        int64_t *value)
{
    const struct attribute *given = attributes_find(request->attributes, name, NULL);

    if (!given || parse_integer(given->value, min, max, value, request->err) == 0)
        return 0;
    error_prefix(request->err, "%s: ", name);
    return request_blame(request, given, PBSE_BADATVAL);
}

static int read_times(struct request *request)
{
    struct submission *submission = request->submission;
    struct job_spec *spec = &submission->spec;
    int64_t start = 0;

    if (read_integer(request, "Execution_Time", 0, TIME_MAX / SECOND, &start) < 0)
        return -1;
    spec->submit = request->context->now;
    spec->not_before = MAX(0, start * SECOND - request->context->epoch);
    spec->walltime = request_time(request, "walltime");
    submission->default_walltime = spec->walltime == 0;
    if (submission->default_walltime)
        spec->walltime = DEFAULT_WALLTIME;

    const struct attribute *walltime = request_resource(request, "walltime");
    const bool at_once = walltime && submission->default_walltime && request->context->openpbs;

    if (walltime && submission->default_walltime && !at_once)
        request_ignore(request, walltime, "walltime=%s ignored: it sets no limit", walltime->value);
    spec->runtime =
        request_resource(request, "runtime") ? request_time(request, "runtime") : spec->walltime;
    if (at_once)
        spec->walltime = SECOND;
    if (request_resource(request, "deadline"))
        spec->deadline = spec->submit + request_time(request, "deadline");
    return 0;
}

static int read_standing(struct request *request)
{
    struct job_spec *spec = &request->submission->spec;
    const struct attribute *holds = attributes_find(request->attributes, "Hold_Types", NULL);
    const char *rerunnable = attributes_value(request->attributes, "Rerunable", NULL);
    int64_t priority = 0;

    if (read_integer(request, "Priority", -1024, 1023, &priority) < 0)
        return -1;
    spec->priority = (int32_t)priority;
    if (holds && holds->value[strspn(holds->value, "uosn")]) {
        error_set(request->err, ERR_INVALID, "Hold_Types: \"%s\" is not made of u, o, s or n",
                  holds->value);
        return request_blame(request, holds, PBSE_BADATVAL);
    }
    spec->held = holds && strpbrk(holds->value, "uos");
    spec->rerunnable = !rerunnable || value_is_true(rerunnable);
    return 0;
}

static int read_origin(struct request *request)
{
    const struct attribute *origin = request_resource(request, "origin");
    struct job_spec *spec = &request->submission->spec;

    if (!origin)
        return 0;
    spec->origin = topology_find_site(request->context->topology, origin->value);
    if (spec->origin != NONE)
        return 0;
    if (request->context->lenient)
        return request_lacks(request, origin, "origin site", origin->value);
    error_set(request->err, ERR_INVALID, "origin: this grid has no site %s", origin->value);
    return request_blame(request, origin, PBSE_BADATVAL);
}

int submission_build(struct submission *submission, const struct attribute_list *attributes,
                     const struct submission_context *context, struct error *err)
{
    struct error unwanted;
    struct request request = { submission, attributes, context, err ? err : &unwanted };

    *submission = (struct submission){ .spec = JOB_SPEC_INIT };
    submission->spec.shape = &submission->shape;
    for (size_t i = 0; i < attributes->count; i++)
        if (check_attribute(&request, &attributes->items[i]) < 0)
            return -1;
    if (read_times(&request) < 0 || read_standing(&request) < 0 || read_origin(&request) < 0 ||
        request_read_shape(&request) < 0 || request_read_checkpoint(&request) < 0)
        return -1;
    return request_read_staging(&request);
}

static void free_files(struct job_file *files, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        g_free((char *)files[i].name);
    g_free(files);
}

void submission_clear(struct submission *submission)
{
    shape_clear(&submission->shape);
    g_free(submission->select);
    free_files(submission->inputs.items, submission->inputs.count);
    free_files(submission->outputs.items, submission->outputs.count);
    for (int32_t i = 0; i < submission->notes.count; i++)
        g_free(submission->notes.items[i].text);
    LIST_FREE(submission->notes);
    *submission = (struct submission){ 0 };
}
