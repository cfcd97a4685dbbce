#include "workload/accounting/log_request.h"

#include "batch/attributes/attribute_list.h"
#include "batch/request/request.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <string.h>

#define FIELD(name) RESOURCE_LIST "." name

static const char shape_resources[] = "place gpus ngpus mem pmem mppmem mppdepth host feature arch "
                                      "opsys naccesspolicy tpn hostlist advres gres";
/* These only tell the job what to start, or repeat what others say. */
static const char idle_resources[] = "mpiprocs ompthreads mpphost mpparch mpplabels";

struct log_requests {
    struct names *names;
    const struct topology *grid; /* may be NULL; it says which resources are counted */
    GHashTable *by_text;
    struct topology
        *anywhere; /* one node that has room for any job, and a name that none asks for */
};

static void request_free(gpointer data)
{
    struct log_request *request = data;

    shape_clear(&request->shape);
    g_ptr_array_unref(request->unused);
    g_free(request);
}

struct log_requests *log_requests_create(struct names *names, const struct topology *grid)
{
    struct log_requests *requests = g_new(struct log_requests, 1);

    *requests = (struct log_requests){
        .names = names,
        .grid = grid,
        .by_text = g_hash_table_new_full(names_hash, g_str_equal, g_free, request_free),
        .anywhere = topology_create("anywhere"),
    };
    topology_add_site(requests->anywhere, ":", NULL);
    topology_add_node(
        requests->anywhere,
        &(struct node){ .name = ":", .cores = TOPOLOGY_MAX_CORES, .speed = FACTOR_ONE }, NULL);
    return requests;
}

void log_requests_destroy(struct log_requests *requests)
{
    g_hash_table_destroy(requests->by_text);
    topology_destroy(requests->anywhere);
    g_free(requests);
}

/* The name is the two texts together. */
static void set_aside(struct log_request *request, const char *prefix, const char *rest)
{
    char *name = g_strconcat(prefix, rest, NULL);

    if (g_ptr_array_find_with_equal_func(request->unused, name, g_str_equal, NULL))
        g_free(name);
    else
        g_ptr_array_add(request->unused, name);
}

static bool asks_nothing(const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);

    return !*value || word_listed("0 0b 0kb false none", lower);
}

/* Whether a grid file could list it among a node's properties. */
static bool is_word(const char *text)
{
    for (const char *p = text; *p; p++)
        if (!g_ascii_isgraph(*p) || *p == ',')
            return false;
    return *text != '\0';
}

static bool is_readable(const char *resource, const char *value)
{
    int64_t amount;

    if (word_listed("mem pmem mppmem", resource))
        return parse_size(value, &amount, NULL) == 0;
    if (strcmp(resource, "tpn") == 0)
        return g_regex_match_simple("^\\d{1,9}\\+?$", value, G_REGEX_RAW, 0);
    if (strcmp(resource, "naccesspolicy") == 0)
        return g_ascii_strcasecmp(value, "singlejob") == 0 ||
               g_ascii_strcasecmp(value, "shared") == 0;
    return true;
}

static bool is_counted(const struct log_requests *requests, const char *name)
{
    const struct submission_context context = { .topology = requests->grid };

    return requests->grid &&
           request_custom(&(struct request){ .context = &context }, name).server_counted;
}

/* Whether the grid counts all the generic resources of the list, or they are GPUs. */
static bool are_counted(const struct log_requests *requests, const char *list)
{
    g_auto(GStrv) items = g_strsplit_set(list, "%,", -1);

    for (char **item = items; *item; item++) {
        (*item)[strcspn(*item, "+:@")] = '\0';
        if (!word_listed(GENERIC_GPUS, *item) && !is_counted(requests, *item))
            return false;
    }
    return true;
}

static void take_resource(const struct log_requests *requests, struct log_request *request,
                          struct attribute_list *list, const char *name, const char *value)
{
    if (word_listed(SIZE_RESOURCES, name) || strcmp(name, "partition") == 0 ||
        is_counted(requests, name) ||
        (word_listed(shape_resources, name) && is_readable(name, value)))
        list_set(list, RESOURCE_LIST, name, value);
    else if (!word_listed(idle_resources, name) && !asks_nothing(value))
        set_aside(request, FIELD(""), name);
    if (strcmp(name, "gres") == 0 && !are_counted(requests, value))
        set_aside(request, FIELD(""), name);
    if (strcmp(name, "place") == 0 && strstr(value, "group="))
        set_aside(request, FIELD("place: "), "group");
    if (strcmp(name, "select") == 0 && strstr(value, "vmem="))
        set_aside(request, FIELD("select: "), "vmem");
}

/* -W x=NAME:VALUE;NAME:VALUE says what -l NAME=VALUE does. */
static void take_extensions(const struct log_requests *requests, struct log_request *request,
                            struct attribute_list *list, char *clauses)
{
    for (char *clause; (clause = strsep(&clauses, ";"));) {
        const char *value = extension_split(&clause);
        g_autofree char *name = g_ascii_strdown(clause, -1);

        if (*value && resource_is_moabs(name))
            take_resource(requests, request, list, name, value);
        else if (!asks_nothing(name))
            set_aside(request, "x", "");
    }
}

static void list_attributes(const struct log_requests *requests, struct log_request *request,
                            struct attribute_list *list, const char *text)
{
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;

    for (char *value; (value = strsep(&rest, "\n")) && *value;) {
        const char *name = strsep(&value, "=");

        if (*name == '.')
            take_resource(requests, request, list, name + 1, value);
        else if (word_listed("node_exclusive " JOB_TASKS, name))
            list_set(list, name, NULL, value);
        else if (strcmp(name, "x") == 0)
            take_extensions(requests, request, list, value);
        else if (!asks_nothing(value))
            set_aside(request, name, "");
    }
}

static const char *resource_value(const struct attribute_list *list, const char *resource)
{
    return attributes_value(list, RESOURCE_LIST, resource);
}

/* A server adds sizes to the one that was asked for: PBS Pro, which always has a place, turns any
 * into a select, and a Cray's counts the login node's core in nodes or ncpus. */
static const char *choose_size(const struct attribute_list *list)
{
    static const char *const sizes[] = { "mppwidth", "size", "nodes", "select", "procs", "ncpus" };

    if (attributes_find(list, JOB_TASKS, NULL))
        return ACCOUNTED_TASKS;
    if (resource_value(list, "select") && resource_value(list, "place") &&
        !resource_value(list, "mppwidth"))
        return "select";
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (resource_value(list, sizes[i]) && !asks_nothing(resource_value(list, sizes[i])))
            return sizes[i];
    return NULL;
}

/* Of the sizes only that one counts, or none if it is NULL. */
static bool read_shape(const struct log_requests *requests, const struct attribute_list *all,
                       const char *size, struct shape *shape)
{
    const struct submission_context context = { .topology = requests->anywhere,
                                                .described = requests->grid,
                                                .lenient = true,
                                                .skip_fit_check = true,
                                                .any_name = true };
    g_auto(attribute_list_t) list = { 0 };
    struct submission submission = { 0 };
    struct error ignored;

    for (size_t i = 0; i < all->count; i++) {
        const struct attribute *item = &all->items[i];

        if (strcmp(item->name, JOB_TASKS) == 0 && g_strcmp0(size, ACCOUNTED_TASKS) != 0)
            continue;
        if (!item->resource || !word_listed(SIZE_RESOURCES, item->resource) ||
            g_strcmp0(item->resource, size) == 0)
            list_add(&list, item->name, item->resource, item->value);
    }

    const bool read =
        request_read_shape(&(struct request){ &submission, &list, &context, &ignored }) == 0;

    if (read)
        shape_copy(shape, &submission.shape);
    submission_clear(&submission);
    return read;
}

const char *log_size_prefix(const struct log_request *request)
{
    return strcmp(request->size, ACCOUNTED_TASKS) == 0 ? "" : FIELD("");
}

/* What cannot be read is left out, the size first. */
static void read_what_can_be(const struct log_requests *requests, struct log_request *request,
                             struct attribute_list *list, int32_t cores)
{
    request->size = choose_size(list);
    if (cores == 0 && read_shape(requests, list, request->size, &request->shape))
        return;
    if (request->size && !read_shape(requests, list, request->size, &request->shape)) {
        set_aside(request, log_size_prefix(request), request->size);
        request->size = NULL;
    }
    shape_clear(&request->shape);

    g_autofree char *count = g_strdup_printf("%d", MAX(cores, 1));

    list_set(list, RESOURCE_LIST, "procs", count);
    if (read_shape(requests, list, "procs", &request->shape))
        return;
    set_aside(request, RESOURCE_LIST, "");
    shape_of_cores(&request->shape, MAX(cores, 1));
}

/* A site's own resource is a property unless it is an amount that the grid does not count. */
static void sift_properties(const struct log_requests *requests, struct log_request *request,
                            struct chunk *chunk)
{
    g_autofree char *properties = g_steal_pointer(&chunk->properties);
    char *rest = properties;

    /* A log does not show its hosts' speeds. */
    if (chunk->speed > 0)
        set_aside(request, "node resource ", "min_speed");
    chunk->speed = 0;
    for (char *word; (word = strsep(&rest, ":"));) {
        char *equals = strchr(word, '=');
        int64_t amount;
        const bool is_amount = equals && parse_size(equals + 1, &amount, NULL) == 0;

        if (!*word || (equals && asks_nothing(equals + 1)))
            continue;

        g_autofree char *name = g_strndup(word, strcspn(word, "="));
        const bool counted = is_amount && is_counted(requests, name);
        const bool usable = counted || (!is_amount && is_word(word));

        if (equals && !counted && (!usable || value_is_true(equals + 1)))
            *equals = '\0';
        if (usable)
            chunk_require(chunk, word);
        else
            set_aside(request, "node resource ", word);
    }
}

static void sift_tasks(struct log_request *request, const char *rest)
{
    g_auto(attribute_list_t) fields = { 0 };

    while (rest && tasks_read_group(&rest, &fields, NULL) == 0)
        for (size_t i = 0; i < fields.count; i++)
            if (word_listed("socket numanode swap disk gres reqattr mics", fields.items[i].name))
                set_aside(request, ACCOUNTED_TASKS ": ", fields.items[i].name);
}

/* Moab's may be ALL or a choice of several, and a user may run another request on after it. */
static void read_partition(const struct log_requests *requests, struct log_request *request,
                           const char *value)
{
    g_autofree char *name =
        g_strndup(value, strchr(value, '=') ? strcspn(value, ":") : strlen(value));
    g_autofree char *property = g_strconcat(PARTITION_PREFIX, name, NULL);

    request->partition = names_add(requests->names, name);
    if (g_ascii_strcasecmp(name, "all") == 0)
        return;
    if (!is_word(name) || strpbrk(name, ":|")) {
        set_aside(request, FIELD(""), "partition");
        return;
    }
    for (int32_t i = 0; i < request->shape.chunk_count; i++)
        chunk_require(&request->shape.chunks[i], property);
}

static bool has_word(const char *value, const char *wanted)
{
    g_auto(GStrv) words = g_strsplit_set(value ? value : "", ":+#", -1);

    for (char **word = words; *word; word++)
        if (g_ascii_strcasecmp(*word, wanted) == 0)
            return true;
    return false;
}

/* Any number of jobs may use a GPU in Torque's shared mode, so they need its host and hold none. */
static void share_gpus(struct log_request *request, const char *text)
{
    if (!strstr(text, "gpus=") ||
        !g_regex_match_simple("gpus=\\d+(:[^:+#\\n]*)*?:shared(?![^:+#\\n])", text, G_REGEX_RAW, 0))
        return;
    request->shares_gpus = true;
    for (int32_t i = 0; i < request->shape.chunk_count; i++) {
        struct chunk *chunk = &request->shape.chunks[i];
        g_autofree char *property = g_strdup_printf(SHARED_GPUS_PREFIX "%d", chunk->gpus);

        if (chunk->gpus > 0)
            chunk_require(chunk, property);
        chunk->gpus = 0;
    }
}

static struct log_request *read_request(const struct log_requests *requests, const char *text,
                                        int32_t cores)
{
    struct log_request *request = g_new(struct log_request, 1);
    g_auto(attribute_list_t) list = { 0 };

    *request =
        (struct log_request){ .partition = NONE, .unused = g_ptr_array_new_with_free_func(g_free) };
    list_attributes(requests, request, &list, text);
    sift_tasks(request, attributes_value(&list, JOB_TASKS, NULL));
    read_what_can_be(requests, request, &list, cores);
    for (int32_t i = 0; i < request->shape.chunk_count; i++)
        sift_properties(requests, request, &request->shape.chunks[i]);
    share_gpus(request, text);
    request->vnodes_alone = has_word(resource_value(&list, "place"), "excl");
    if (resource_value(&list, "partition"))
        read_partition(requests, request, resource_value(&list, "partition"));
    return request;
}

const struct log_request *log_requests_read(struct log_requests *requests, const char *text,
                                            int32_t cores)
{
    g_autofree char *sized = cores > 0 ? g_strdup_printf("%s%d", text, cores) : NULL;
    const char *key = sized ? sized : text;
    struct log_request *request = g_hash_table_lookup(requests->by_text, key);

    if (!request) {
        request = read_request(requests, text, cores);
        g_hash_table_insert(requests->by_text, g_strdup(key), request);
    }
    return request;
}
