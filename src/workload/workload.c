#include "workload/workload.h"

#include "base/array.h"
#include "base/events.h"

#include <string.h>

static guint hash_traits(gconstpointer key)
{
    const struct job_traits *traits = key;

    /* A sum of products, which the processor works out side by side. */
    return (guint)traits->user * 0x9e3779b1U + (guint)traits->shape * 0x85ebca6bU +
           (guint)traits->queue * 0xc2b2ae35U + (guint)traits->server * 0x27d4eb2fU +
           (guint)traits->partition * 0x165667b1U + (guint)traits->origin * 1000003U +
           (guint)traits->exit_status * 8191U + (guint)traits->group * 0x2545f491U +
           (guint)traits->priority * 131U + (guint)traits->account * 0x61c88647U +
           (guint)traits->qos * 524287U;
}

static gboolean equal_traits(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct job_traits)) == 0;
}

static guint hash_shape(gconstpointer shape)
{
    return shape_hash(shape);
}

static gboolean equal_shapes(gconstpointer a, gconstpointer b)
{
    return shape_equal(a, b);
}

void workload_free_shape(gpointer shape)
{
    shape_clear(shape);
    g_free(shape);
}

static int compare_text(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return strcmp(a, b);
}

GTree *workload_copy_unused(const struct workload *workload)
{
    GTree *copy = g_tree_new_full(compare_text, NULL, g_free, NULL);

    for (GTreeNode *node = g_tree_node_first(workload->unused); node; node = g_tree_node_next(node))
        g_tree_insert(copy, g_strdup(g_tree_node_key(node)), g_tree_node_value(node));
    return copy;
}

struct workload *workload_create(void)
{
    struct workload *workload = g_new(struct workload, 1);

    *workload = (struct workload){
        .jobs = compact_create((struct compact_layout){ sizeof(struct workload_job), 3, 2 }),
        .files = compact_create((struct compact_layout){ sizeof(struct workload_file), 1, 3 }),
        .inputs = g_ptr_array_new_with_free_func(g_free),
        .unused = g_tree_new_full(compare_text, NULL, g_free, NULL),
        .ids = g_string_new(NULL),
        .names = names_create(),
        .hosts = names_create(),
        .traits = g_ptr_array_new_with_free_func(g_free),
        .shapes = g_ptr_array_new_with_free_func(workload_free_shape),
        .trait_numbers = g_hash_table_new(hash_traits, equal_traits),
        .shape_numbers = g_hash_table_new(hash_shape, equal_shapes),
        .partitions = g_hash_table_new(NULL, NULL),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .unread = g_ptr_array_new(),
    };
    return workload;
}

void workload_destroy(struct workload *workload)
{
    if (!workload)
        return;
    compact_destroy(workload->jobs);
    compact_destroy(workload->runs);
    compact_destroy(workload->needs);
    g_free(workload->order);
    g_ptr_array_unref(workload->inputs);
    LIST_FREE(workload->silences);
    g_string_free(workload->ids, TRUE);
    for (int32_t i = 0; workload->logged_hosts && i < names_count(workload->hosts); i++)
        index_list_clear(&workload->logged_hosts[i].properties);
    g_free(workload->logged_hosts);
    names_destroy(workload->names);
    names_destroy(workload->hosts);
    g_hash_table_destroy(workload->trait_numbers);
    g_hash_table_destroy(workload->shape_numbers);
    g_ptr_array_unref(workload->traits);
    g_ptr_array_unref(workload->shapes);
    LIST_FREE(workload->shares);
    LIST_FREE(workload->reservations);
    g_free(workload->reserved_in);
    compact_destroy(workload->files);
    LIST_FREE(workload->links);
    LIST_FREE(workload->arrays);
    g_tree_destroy(workload->unused);
    LIST_FREE(workload->skipped);
    calendar_clear(&workload->calendar);
    g_hash_table_destroy(workload->partitions);
    g_ptr_array_unref(workload->warnings);
    g_ptr_array_unref(workload->unread);
    g_clear_pointer(&workload->workflows, g_ptr_array_unref);
    g_clear_pointer(&workload->tasks, g_ptr_array_unref);
    g_free(workload);
}

const char *workload_format_name(enum workload_format format)
{
    static const char *const names[] = {
        [WORKLOAD_LOG] = "accounting",
        [WORKLOAD_SWF] = "swf",
        [WORKLOAD_TABLE] = "table",
        [WORKLOAD_WORKFLOW] = "workflow",
    };

    return names[format];
}

int32_t workload_shared_gpus(const char *property)
{
    int64_t gpus;

    return g_str_has_prefix(property, SHARED_GPUS_PREFIX) &&
                   parse_integer(property + strlen(SHARED_GPUS_PREFIX), 1, INT32_MAX, &gpus,
                                 NULL) == 0
               ? (int32_t)gpus
               : 0;
}

int64_t workload_cancel_time(const struct workload *workload, int32_t row)
{
    if (!workload->needs)
        return NEVER;
    return later_by(workload_job(workload, row).submit, workload_needs(workload, row).cancel);
}

int32_t workload_last_part(const struct workload *workload, int32_t row)
{
    while (workload->has_parts && workload_run(workload, row).continued)
        row++;
    return row;
}

int64_t workload_link_met(const struct workload *workload, struct workload_link link)
{
    const int32_t last = workload_last_part(workload, link.parent);
    const bool succeeded = workload_traits(workload, last)->exit_status == 0;

    if (!workload->runs || link.kind == (succeeded ? DEPEND_NOT_OK : DEPEND_OK))
        return NEVER;
    if (link.kind == DEPEND_STARTED)
        return later_by(workload_run(workload, link.parent).start, link.delay);
    return later_by(workload_run(workload, last).start,
                    workload_job(workload, last).runtime + link.delay);
}

static int32_t find_number(GHashTable *numbers, const void *item)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, item)) - 1;
}

static int32_t add_numbered(GPtrArray *items, GHashTable *numbers, void *item)
{
    g_ptr_array_add(items, item);
    g_hash_table_insert(numbers, item, GUINT_TO_POINTER(items->len));
    return (int32_t)items->len - 1;
}

int32_t workload_add_shape(struct workload *workload, const struct shape *shape)
{
    const int32_t known = find_number(workload->shape_numbers, shape);

    if (known != NONE)
        return known;

    struct shape *copy = g_new(struct shape, 1);

    shape_copy(copy, shape);
    return add_numbered(workload->shapes, workload->shape_numbers, copy);
}

int32_t workload_add_cores(struct workload *workload, int32_t cores)
{
    struct chunk chunk = { .count = cores, .cores = 1 };

    return workload_add_shape(workload, &(struct shape){ .chunks = &chunk, .chunk_count = 1 });
}

int32_t workload_add_traits(struct workload *workload, const struct job_traits *traits)
{
    const int32_t known = find_number(workload->trait_numbers, traits);

    if (known != NONE)
        return known;
    return add_numbered(workload->traits, workload->trait_numbers,
                        g_memdup2(traits, sizeof *traits));
}

static void append_id(GString *ids, const char *id)
{
    g_autofree char *mended = g_utf8_validate(id, -1, NULL) ? NULL : g_strescape(id, NULL);
    const char *text = mended ? mended : id;

    g_string_append_len(ids, text, (gssize)strlen(text) + 1);
}

struct compact *workload_empty_needs(const struct workload *workload)
{
    const struct job_needs none = JOB_NEEDS_INIT;
    struct compact *needs = compact_create((struct compact_layout){ sizeof none, 4, 7 });

    while (needs->count < workload->job_count)
        compact_append(needs, &none);
    return needs;
}

int workload_add_job(struct workload *workload, const char *id, struct workload_job job,
                     const struct recorded_run *run, const struct job_needs *needs,
                     struct error *err)
{
    if (workload->job_count == WORKLOAD_MAX_JOBS || workload->ids->len > UINT32_MAX)
        return error_set(err, ERR_LIMIT, "a workload may have at most %d jobs and 4 GiB of job ids",
                         WORKLOAD_MAX_JOBS);
    job.id = (uint32_t)workload->ids->len;
    append_id(workload->ids, id);
    if (run && !workload->runs)
        workload->runs = compact_create((struct compact_layout){ sizeof *run, 2, 5 });
    if (run)
        compact_append(workload->runs, run);
    if (needs && !workload->needs)
        workload->needs = workload_empty_needs(workload);
    if (workload->needs)
        compact_append(workload->needs, needs ? needs : &JOB_NEEDS_INIT);
    compact_append(workload->jobs, &job);
    workload->job_count++;
    return 0;
}

void workload_add_link(struct workload *workload, struct job_needs *needs,
                       struct workload_link link)
{
    if (needs->after.count++ == 0)
        needs->after.first = workload->links.count;
    LIST_APPEND(workload->links, link);
}

struct job_needs *workload_edit_needs(struct workload *workload, int32_t row)
{
    if (!workload->needs)
        workload->needs = workload_empty_needs(workload);
    return compact_edit(workload->needs, row);
}

void workload_count_unused(struct workload *workload, const char *name, int64_t count)
{
    if (count == 0)
        return;

    char *key = g_utf8_make_valid(name, -1);
    const gsize total = GPOINTER_TO_SIZE(g_tree_lookup(workload->unused, key)) + (gsize)count;

    g_tree_insert(workload->unused, key, GSIZE_TO_POINTER(total));
}

void workload_skip(struct workload *workload, int64_t time, const char *reason)
{
    const struct skipped_record record = { time, reason };

    LIST_APPEND(workload->skipped, record);
}

void workload_warn(struct workload *workload, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_ptr_array_add(workload->warnings, g_utf8_make_valid(text, -1));
}

void workload_mark_unread(struct workload *workload)
{
    g_ptr_array_add(workload->unread, workload->warnings->pdata[workload->warnings->len - 1]);
}

static int compare_arrivals(const void *a, const void *b, void *workload)
{
    const int32_t x = *(const int32_t *)a;
    const int32_t y = *(const int32_t *)b;
    const int64_t sooner = workload_job(workload, y).submit - workload_job(workload, x).submit;

    return sooner != 0 ? (sooner < 0) - (sooner > 0) : x - y;
}

void workload_finish(struct workload *workload)
{
    int64_t first = NEVER;
    int64_t last = 0;
    bool ordered = true;

    for (int32_t row = 0; row < workload->job_count; row++) {
        const int64_t submit = workload_job(workload, row).submit;

        ordered = ordered && submit >= last;
        first = MIN(first, submit);
        last = MAX(last, submit);
    }
    if (workload->format != WORKLOAD_LOG) {
        workload->start = MIN(first, last);
        workload->end = last;
    }
    if (ordered)
        return;
    workload->order = g_new(int32_t, (gsize)workload->job_count);
    for (int32_t row = 0; row < workload->job_count; row++)
        workload->order[row] = row;
    g_qsort_with_data(workload->order, workload->job_count, sizeof(int32_t), compare_arrivals,
                      workload);
}
