#include "batch/queues/queue_rules.h"

#include "batch/attributes/attribute_table.h"
#include "batch/attributes/custom_resources.h"
#include "batch/queues/task_limits.h"
#include "engine/run_rules.h"
#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <string.h>

/* ---- Definitions ---- */

int queue_check_name(const char *name, struct error *err)
{
    if (strlen(name) > QUEUE_NAME_MAX)
        return error_set_pbs(err, PBSE_QUENBIG, "%s", "");
    if (!g_ascii_isalpha(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")])
        return error_set_pbs(err, PBSE_IVALREQ,
                             "a queue's name is a letter, then letters, digits, - _ and .");
    return 0;
}

bool queue_routes(const struct attribute_list *attributes)
{
    return g_strcmp0(attributes_value(attributes, "queue_type", NULL), "Route") == 0;
}

static int spell_type(struct attribute_list *attributes, struct error *err)
{
    static const char *const types[] = { "Execution", "Route" };
    const char *given = attributes_value(attributes, "queue_type", NULL);

    for (size_t i = 0; given && i < G_N_ELEMENTS(types); i++) {
        if (g_ascii_strncasecmp(given, types[i], strlen(given)) == 0) {
            list_set(attributes, "queue_type", NULL, types[i]);
            return 0;
        }
    }
    return given ? error_set_pbs(err, PBSE_BADATVAL, "queue_type") : 0;
}

int queue_check_attributes(struct attribute_list *attributes, struct error *err)
{
    if (spell_type(attributes, err) < 0 || task_limits_check_values(attributes, err) < 0)
        return -1;

    const char *type = attributes_value(attributes, "queue_type", NULL);
    g_auto(GStrv) destinations = list_items(attributes, "route_destinations");
    g_auto(GStrv) disallowed = list_items(attributes, "disallowed_types");

    for (size_t i = 0; type && i < attributes->count; i++)
        if (!strchr(attribute_find(queue_attributes, attributes->items[i].name)->when, *type))
            return error_set_pbs(err, PBSE_ATTRTYPE, "%s", attributes->items[i].name);
    for (char **word = disallowed; *word; word++)
        if (!word_listed("batch interactive rerunable nonrerunable fault_tolerant "
                         "fault_intolerant job_array",
                         *word))
            return error_set_pbs(err, PBSE_BADDISALLOWTYPE, "%s", *word);
    if (g_strv_length(destinations) > ROUTE_DESTINATIONS_MAX)
        return error_set_pbs(err, PBSE_BADATLST, "a queue has at most %d destinations",
                             ROUTE_DESTINATIONS_MAX);
    if (list_flag(attributes, "enabled") && (!type || (queue_routes(attributes) && !*destinations)))
        return error_set_pbs(err, PBSE_QUENOEN, "%s", "");
    return 0;
}

/* ---- Admission ---- */

static bool passes(const struct attribute_list *attributes, const char *limit, int64_t count)
{
    return count > list_number(attributes, limit, UNLIMITED);
}

static int32_t lack_of_room(const struct queue_view *queue, int64_t count)
{
    if (!list_flag(queue->attributes, "enabled"))
        return PBSE_QUNOENB;
    if (passes(queue->attributes, "max_queuable", queue->jobs + count))
        return PBSE_MAXQUED;
    if (passes(queue->attributes, "max_user_queuable", queue->own_jobs + count))
        return PBSE_MAXUSERQUED;
    return PBSE_NONE;
}

bool queue_has_room(const struct queue_view *queue, int64_t count)
{
    return lack_of_room(queue, count) == PBSE_NONE;
}

bool queue_refusal_passes(const struct error *err)
{
    return err->pbs_code == PBSE_QUNOENB || err->pbs_code == PBSE_MAXQUED ||
           err->pbs_code == PBSE_MAXUSERQUED;
}

static int32_t disallowed_type(const struct attribute_list *queue, const struct attribute_list *job)
{
    const bool rerunnable = list_flag(job, "Rerunable");
    const bool interactive = attributes_find(job, "interactive", NULL) != NULL;
    const struct {
        const char *word;
        int32_t code;
    } types[] = {
        { interactive ? "interactive" : "batch", interactive ? PBSE_NOINTERACTIVE : PBSE_NOBATCH },
        { rerunnable ? "rerunable" : "nonrerunable",
          rerunnable ? PBSE_NORERUNABLE : PBSE_NONONRERUNABLE },
        { list_flag(job, "fault_tolerant") ? "fault_tolerant" : "fault_intolerant", PBSE_JOBTYPE },
        { attributes_find(job, "job_array_request", NULL) ? "job_array" : "", PBSE_NOJOBARRAYS },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (list_has_item(queue, "disallowed_types", types[i].word))
            return types[i].code;
    return PBSE_NONE;
}

static bool either_sets(const struct queue_view *queue, const char *flag)
{
    return list_flag(queue->attributes, flag) || list_flag(queue->server, flag);
}

static int32_t barred_by_lists(const struct queue_view *view, const struct person *person)
{
    const struct attribute_list *queue = view->attributes;
    const bool by_user = list_flag(queue, "acl_user_enable");
    const bool by_group = list_flag(queue, "acl_group_enable");
    const bool user = by_user && access_allows(queue, "acl_users", ACCESS_USER, person);
    const enum access_kind groups =
        either_sets(view, "acl_group_sloppy") ? ACCESS_ANY_GROUP : ACCESS_GROUP;
    const bool group = by_group && access_allows(queue, "acl_groups", groups, person);

    if (list_flag(queue, "acl_host_enable") &&
        !access_allows(queue, "acl_hosts", ACCESS_HOST, person))
        return PBSE_BADHOST;
    if (either_sets(view, "acl_logic_or") && (user || group))
        return PBSE_NONE;
    return user == by_user && group == by_group ? PBSE_NONE : PBSE_PERM;
}

static const char *refusal_words(int32_t code)
{
    switch (code) {
    case PBSE_QUNOENB:
        return "queue is disabled";
    case PBSE_MAXQUED:
        return "total number of jobs in queue exceeds the queue limit";
    case PBSE_MAXUSERQUED:
        return "total number of current user's jobs exceeds the queue limit";
    case PBSE_QACESS:
        return "queue accepts only routed jobs, no direct submission";
    case PBSE_PERM:
    case PBSE_BADHOST:
        return "the queue's access lists refuse it";
    case PBSE_BAD_ARRAY_REQ:
        return "the array is larger than max_array_size";
    default:
        return "disallowed_types refuses it";
    }
}

int queue_admit(const struct queue_view *queue, const struct entrant *entrant, struct error *err)
{
    int32_t code = lack_of_room(queue, entrant->count);

    if (!code && !entrant->routed && list_flag(queue->attributes, "from_route_only"))
        code = PBSE_QACESS;
    if (!code)
        code = disallowed_type(queue->attributes, entrant->attributes);
    if (!code)
        code = barred_by_lists(queue, &entrant->person);
    if (!code && entrant->count > 1 && passes(queue->attributes, "max_array_size", entrant->count))
        code = PBSE_BAD_ARRAY_REQ;
    if (!code)
        return 0;
    return error_set_pbs(err, code, "%s: user %s, queue %s", refusal_words(code), entrant->owner,
                         queue->name);
}

/* ---- Resources ---- */

static bool is_size(const char *resource)
{
    return word_listed(SIZE_RESOURCES, resource);
}

static bool states_size(const struct attribute_list *job)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->items[i].resource && is_size(job->items[i].resource) && *job->items[i].value)
            return true;
    return attributes_find(job, JOB_TASKS, NULL) != NULL;
}

/* A default of nodes=1 must not override a job's select=4. */
static void add_defaults_from(const struct attribute_list *source, struct attribute_list *job)
{
    const bool sized = states_size(job);

    for (size_t i = 0; i < source->count; i++) {
        const struct attribute *item = &source->items[i];

        /* neednodes is the queue's own, and does not go with a job that leaves it. */
        if (item->resource && strcmp(item->name, "resources_default") == 0 &&
            !(sized && is_size(item->resource)) && strcmp(item->resource, "neednodes") != 0 &&
            !attributes_find(job, RESOURCE_LIST, item->resource))
            list_add(job, RESOURCE_LIST, item->resource, item->value);
    }
}

static void add_features(const struct attribute_list *queue, struct attribute_list *job)
{
    g_auto(GStrv) required = list_items(queue, "features_required");

    for (char **name = required; *name; name++) {
        const char *own = attributes_value(job, RESOURCE_LIST, "feature");
        g_auto(GStrv) present = g_strsplit(own ? own : "", ",", -1);
        g_autofree char *all = own ? g_strconcat(own, ",", *name, NULL) : g_strdup(*name);

        if (!g_strv_contains((const char *const *)present, *name))
            list_set(job, RESOURCE_LIST, "feature", all);
    }
}

void queue_add_defaults(const struct queue_view *queue, struct attribute_list *job)
{
    add_defaults_from(queue->attributes, job);
    if (!queue_routes(queue->attributes))
        add_defaults_from(queue->server, job);
    add_features(queue->attributes, job);
    task_limits_add_defaults(queue->attributes, job);
}

/* What a shape comes to, for the resources that a job can ask for in several ways. */
static bool shape_amount(const struct shape *shape, const char *resource, int64_t *amount)
{
    const bool gpus = word_listed("gpus ngpus", resource);

    if (word_listed("ncpus procct procs", resource)) {
        *amount = shape_cores(shape);
        return true;
    }
    *amount = shape_use(shape, gpus ? "ngpus" : "mem");
    return gpus || (strcmp(resource, "mem") == 0 && *amount > 0);
}

/* procs=8 is eight pieces, which may well lie on one node. */
static bool least_nodes(const struct attribute_list *job, const struct shape *shape,
                        int64_t *amount)
{
    const char *counted = attributes_value(job, RESOURCE_LIST, "nodect");

    if (counted)
        return resource_amount("nodect", counted, amount);
    *amount = 0;
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        if (shape->arrangement == ARRANGE_SCATTER)
            *amount += chunk->count;
        else if (chunk->per_node)
            *amount = MAX(*amount, scale_up(chunk->count, 1, chunk->per_node));
    }
    return *amount > 0;
}

static bool job_amount(const struct attribute_list *job, const struct shape *shape,
                       const char *resource, int64_t *amount)
{
    const char *given = attributes_value(job, RESOURCE_LIST, resource);

    if (given && strcmp(resource, "mem") == 0)
        return resource_amount(resource, given, amount);
    /* What it books for its virtual memory is no request for memory. */
    if (strcmp(resource, "mem") == 0 && !attributes_find(job, RESOURCE_LIST, "pmem") &&
        (attributes_find(job, RESOURCE_LIST, "vmem") ||
         attributes_find(job, RESOURCE_LIST, "pvmem")))
        return false;
    if (word_listed("nodes nodect", resource))
        return least_nodes(job, shape, amount);
    return shape_amount(shape, resource, amount) ||
           (given && resource_amount(resource, given, amount));
}

static bool breaks(const struct attribute *limit, const struct attribute_list *job,
                   const struct shape *shape)
{
    /* A limit on nodes, such as 4:ppn=8, bounds their number. */
    g_autofree char *value =
        g_strndup(limit->value, strcspn(limit->value, strcmp(limit->resource, "nodes") ? "" : ":"));
    int64_t bound;
    int64_t amount;

    if (!resource_amount(limit->resource, value, &bound) ||
        !job_amount(job, shape, limit->resource, &amount))
        return false;
    return strcmp(limit->name, "resources_max") == 0 ? amount > bound : amount < bound;
}

int queue_check_resources(const struct queue_view *queue, const struct attribute_list *job,
                          const struct shape *shape, struct error *err)
{
    const struct attribute_list *const sources[] = { queue->attributes, queue->server };

    for (size_t source = 0; source < G_N_ELEMENTS(sources); source++) {
        for (size_t i = 0; i < sources[source]->count; i++) {
            const struct attribute *limit = &sources[source]->items[i];

            if (!limit->resource || !word_listed("resources_max resources_min", limit->name) ||
                (source > 0 && (queue_routes(queue->attributes) ||
                                attributes_find(queue->attributes, limit->name, limit->resource))))
                continue;
            if (breaks(limit, job, shape))
                return error_set_pbs(err, PBSE_EXCQRESC, "cannot satisfy %s %s %s requirement",
                                     source ? "server" : "queue",
                                     limit->name + strlen("resources_"), limit->resource);
        }
    }
    return task_limits_check_job(queue->attributes, job, err);
}

/* ---- Run limits ---- */

static bool is_cores(const char *resource)
{
    return word_listed("ncpus procct", resource);
}

/* The server's resources_available.nodect is the number of nodes that it expects. */
bool queue_counts(const struct attribute_list *server, const char *attribute, const char *resource)
{
    if (strcmp(resource, "nodect") == 0)
        return strcmp(attribute, "max_run_res") == 0;
    return is_cores(resource) || word_listed("ngpus mem " LIMITED_RESOURCES, resource) ||
           (!word_listed(BUILT_IN_RESOURCES, resource) &&
            custom_resource_find(server, resource).server_counted);
}

/* resource is NULL for a count of jobs. */
static bool read_bound(const struct attribute_list *server, const char *resource, const char *text,
                       int64_t *amount)
{
    if (!resource || is_cores(resource) || word_listed("ngpus nodect", resource))
        return custom_amount((struct custom_resource){ .type = CUSTOM_LONG }, text, amount);
    if (word_listed("mem " LIMITED_RESOURCES, resource))
        return resource_amount(resource, text, amount) && *amount >= 0;
    return custom_amount(custom_resource_find(server, resource), text, amount);
}

/* Reads one of PBS Pro's limits: [o:PBS_ALL=8], [u:PBS_GENERIC=2] or [g:physics=4]. */
static bool read_entity_limit(const char *text, const struct attribute_list *server,
                              const char *resource, struct run_limit *limit, int64_t *amount)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*\\[\\s*([" LIMIT_SCOPE_LETTERS "])\\s*:(.*)=(.*)\\]\\s*$", text, G_REGEX_RAW, 0);

    if (g_strv_length(parts) != 5)
        return false;
    limit->scope = (enum limit_scope)strcspn(LIMIT_SCOPE_LETTERS, parts[1]);
    if (!word_listed("PBS_ALL PBS_GENERIC", g_strstrip(parts[2])))
        limit->name = g_intern_string(parts[2]);
    return read_bound(server, resource, g_strstrip(parts[3]), amount);
}

/* Makes the limit one on that resource, or with NULL on jobs, and gives the place of its bound. */
static int64_t *bound_of(struct run_limit *limit, const char *resource)
{
    if (!resource || is_cores(resource))
        return resource ? &limit->cores : &limit->jobs;
    limit->resource = g_intern_string(resource);
    return &limit->amount;
}

static int add_entity_limits(const char *queue, const struct attribute *item,
                             const struct attribute_list *server, GArray *limits, struct error *err)
{
    g_auto(GStrv) texts = g_strsplit(item->value, ",", -1);

    for (char **text = texts; *text; text++) {
        struct run_limit limit = { .queue = queue, .jobs = UNLIMITED, .cores = UNLIMITED };

        if (!read_entity_limit(*text, server, item->resource, &limit,
                               bound_of(&limit, item->resource)))
            return error_set_pbs(err, PBSE_BADATVAL,
                                 "%s: %s is not like [u:PBS_GENERIC=2], with o, u or g", item->name,
                                 *text);
        g_array_append_val(limits, limit);
    }
    return 0;
}

static void add_limit(GArray *limits, const char *queue, enum limit_scope scope, int64_t jobs,
                      int64_t cores)
{
    const struct run_limit limit = { .queue = queue, .scope = scope, .jobs = jobs, .cores = cores };

    g_array_append_val(limits, limit);
}

const char *queue_limit_name(enum limit_scope scope)
{
    static const char *const names[] = {
        [LIMIT_ALL] = "max_running", [LIMIT_USER] = "max_user_run", [LIMIT_GROUP] = "max_group_run"
    };

    return names[scope];
}

int queue_run_limits(const char *name, const struct attribute_list *attributes,
                     const struct attribute_list *server, GArray *limits, struct error *err)
{
    if (!list_flag(attributes, name ? "started" : "scheduling"))
        add_limit(limits, name, LIMIT_ALL, 0, UNLIMITED);
    /* Sites that run Maui write 0 for no limit, and qstat shows no limit as 0. */
    for (enum limit_scope scope = LIMIT_ALL; scope <= LIMIT_GROUP; scope++)
        if (list_number(attributes, queue_limit_name(scope), 0) > 0)
            add_limit(limits, name, scope, list_number(attributes, queue_limit_name(scope), 0),
                      UNLIMITED);
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *item = &attributes->items[i];

        if (!word_listed("max_run max_run_res resources_available", item->name) ||
            (item->resource && !queue_counts(server, item->name, item->resource)))
            continue;

        struct run_limit limit = { .queue = name, .jobs = UNLIMITED, .cores = UNLIMITED };

        if (*item->name == 'm' && add_entity_limits(name, item, server, limits, err) < 0)
            return -1;
        if (*item->name == 'r' &&
            read_bound(server, item->resource, item->value, bound_of(&limit, item->resource)))
            g_array_append_val(limits, limit);
    }
    return 0;
}
