#include "workload/workflow/rows.h"

#include "base/array.h"
#include "batch/request/submission.h"
#include "workload/job_links.h"

#include <string.h>

/* What all the tasks of a workflow together say of one file. */
struct known_file {
    int32_t writer; /* the first, or NONE */
    int32_t listed; /* the last list of files to have it */
    const char *site;
    int64_t size;
    bool catalogued;
    bool declared, read; /* by any task: other than as a stream; as an input */
};

/* Counts the cases of one kind, for one warning. */
struct tally {
    int32_t count;
    const char *first;
};

struct conversion {
    struct workload *workload;
    const struct topology *grid;
    struct workflow *workflow;
    const char *prefix; /* of its ids and written files */
    int32_t first_row;
    GHashTable *rows;  /* id -> 1 + its task's index */
    GHashTable *files; /* name -> struct known_file */
    struct index_list *parents;
    int32_t *last_child; /* by task: 1 + the last to take it as a parent */
    int32_t lists;
    struct tally untimed, unsized, rewritten;
    struct error *err;
};

static struct task *task_at(const struct conversion *conversion, int32_t index)
{
    return conversion->workflow->tasks->pdata[index];
}

static void count(struct tally *tally, const char *name)
{
    if (tally->count++ == 0)
        tally->first = name;
}

static int learn_files(struct conversion *conversion, int32_t index, bool outputs)
{
    const struct task *task = task_at(conversion, index);
    const struct task_file *files = outputs ? task->outputs.items : task->inputs.items;

    for (int32_t i = 0; i < (outputs ? task->outputs.count : task->inputs.count); i++) {
        if (!files[i].name)
            return error_set(conversion->err, ERR_INVALID, "a file of \"%s\" has no name",
                             task->id);

        struct known_file *known = g_hash_table_lookup(conversion->files, files[i].name);

        if (!known) {
            known = g_new(struct known_file, 1);
            *known = (struct known_file){ .writer = NONE, .size = SIZE_UNKNOWN };
            g_hash_table_insert(conversion->files, (char *)files[i].name, known);
        }

        const bool first_writer = outputs && known->writer == NONE;

        if (outputs && !first_writer && known->writer != index)
            count(&conversion->rewritten, files[i].name);
        if (files[i].size != SIZE_UNKNOWN && (first_writer || known->size == SIZE_UNKNOWN))
            known->size = files[i].size;
        if (first_writer || (known->writer == NONE && !known->site))
            known->site = files[i].site;
        if (first_writer)
            known->writer = index;
        known->catalogued = known->catalogued || files[i].catalogued;
        known->declared = known->declared || !files[i].implied;
        known->read = known->read || !outputs;
    }
    return 0;
}

static int learn_task(struct conversion *conversion, int32_t index)
{
    const struct task *task = task_at(conversion, index);

    if (!task->id)
        return error_set(conversion->err, ERR_INVALID, "task number %d has no id", index + 1);
    if (!g_hash_table_insert(conversion->rows, (char *)task->id, GINT_TO_POINTER(index + 1)))
        return error_set(conversion->err, ERR_INVALID, "two tasks are called \"%s\"", task->id);
    return 0;
}

/* In the order of the file, but parents first, so that a file's first writer is the first to run.
 */
static int learn_all_files(struct conversion *conversion)
{
    const int32_t tasks = (int32_t)conversion->workflow->tasks->len;
    g_autofree int32_t *steps = g_new0(int32_t, (gsize)tasks); /* 1 + the parents that were seen */
    g_autofree int32_t *stack = g_new(int32_t, (gsize)tasks);

    for (int32_t first = 0; first < tasks; first++) {
        int32_t depth = steps[first] == 0;

        stack[0] = first;
        steps[first] += depth;
        while (depth > 0) {
            const int32_t index = stack[depth - 1];
            const struct index_list *parents = &conversion->parents[index];

            if (steps[index] <= parents->count) {
                const int32_t parent = parents->items[steps[index]++ - 1];

                if (steps[parent] == 0) {
                    steps[parent] = 1;
                    stack[depth++] = parent;
                }
                continue;
            }
            depth--;
            if (learn_files(conversion, index, false) < 0 ||
                learn_files(conversion, index, true) < 0)
                return workflow_blame(conversion->workflow, task_at(conversion, index)->line,
                                      conversion->err);
        }
    }
    return 0;
}

static int learn_edge(const struct conversion *conversion, const struct task_edge *edge)
{
    const int32_t parent = GPOINTER_TO_INT(g_hash_table_lookup(conversion->rows, edge->parent)) - 1;
    const int32_t child = GPOINTER_TO_INT(g_hash_table_lookup(conversion->rows, edge->child)) - 1;

    if (parent == NONE || child == NONE)
        return error_set(conversion->err, ERR_INVALID,
                         "\"%s\" is to follow \"%s\", but there is no task \"%s\"", edge->child,
                         edge->parent, parent == NONE ? edge->parent : edge->child);
    index_list_add(&conversion->parents[child], parent);
    return 0;
}

static int add_site(const struct conversion *conversion, const char *name, int32_t *site)
{
    if (name && (conversion->grid ? topology_find_site(conversion->grid, name) == NONE
                                  : strchr(name, ' ') != NULL))
        return error_set(conversion->err, ERR_INVALID, "the grid has no site \"%s\"", name);
    *site = names_add(conversion->workload->names, name);
    return 0;
}

static void add_parent(const struct conversion *conversion, int32_t child, int32_t parent)
{
    struct workload *workload = conversion->workload;

    if (conversion->last_child[parent] != child + 1)
        LIST_APPEND(workload->links,
                    ((struct workload_link){ 0, conversion->first_row + parent, DEPEND_OK, 0 }));
    conversion->last_child[parent] = child + 1;
}

static int64_t size_or_default(struct conversion *conversion, struct known_file *known,
                               const char *name)
{
    if (known->size == SIZE_UNKNOWN) {
        known->size = DEFAULT_FILE_SIZE;
        count(&conversion->unsized, name);
    }
    return known->size;
}

static bool grid_has(const struct conversion *conversion, const char *name)
{
    return conversion->grid && topology_find_file(conversion->grid, name) != NONE;
}

static bool is_left_out(const struct conversion *conversion, const struct task_file *file,
                        const struct known_file *known)
{
    if (!known->declared && (known->writer == NONE || !known->read))
        return true;
    return file->optional && known->writer == NONE && known->size == SIZE_UNKNOWN &&
           !known->catalogued && !grid_has(conversion, file->name);
}

/* A task that is the first to write a file which it also reads finds it there at the start. */
static int describe_input(struct conversion *conversion, int32_t index, const char *name,
                          struct known_file *known, struct workload_file *file)
{
    const struct topology *grid = conversion->grid;

    if (known->writer != NONE && known->writer != index) {
        file->writer = conversion->first_row + known->writer;
        add_parent(conversion, index, known->writer);
    } else if (grid_has(conversion, names_text(conversion->workload->names, file->name))) {
        return 0;
    } else if (known->size == SIZE_UNKNOWN && !known->catalogued) {
        if (conversion->workload->open_inputs)
            return 0;
        if (grid || !conversion->workflow->has_catalogue)
            return error_set(conversion->err, ERR_INVALID,
                             "the input \"%s\" has no size, no task writes it, and %s", name,
                             grid ? "the grid has no replica of it"
                                  : "there is no --grid with a replica of it");
    }
    file->size = size_or_default(conversion, known, name);
    return add_site(conversion, known->site, &file->site);
}

static int add_files(struct conversion *conversion, int32_t index, bool outputs,
                     struct slice *slice)
{
    struct workload *workload = conversion->workload;
    const struct task *task = task_at(conversion, index);

    slice->first = workload->files->count;
    conversion->lists++;
    for (int32_t i = 0; i < (outputs ? task->outputs.count : task->inputs.count); i++) {
        const struct task_file *given = outputs ? &task->outputs.items[i] : &task->inputs.items[i];
        struct known_file *known = g_hash_table_lookup(conversion->files, given->name);
        g_autofree char *name =
            g_strconcat(known->writer == NONE ? "" : conversion->prefix, given->name, NULL);
        struct workload_file file = { SIZE_UNKNOWN, names_add(workload->names, name), NONE, NONE };

        if (known->listed == conversion->lists || is_left_out(conversion, given, known))
            continue;
        known->listed = conversion->lists;
        if (outputs) {
            file.writer = workload->job_count;
            file.size = given->size == SIZE_UNKNOWN
                            ? size_or_default(conversion, known, given->name)
                            : given->size;
        }
        if ((outputs ? add_site(conversion, given->site, &file.site)
                     : describe_input(conversion, index, given->name, known, &file)) < 0)
            return -1;
        compact_append(workload->files, &file);
        slice->count++;
    }
    return 0;
}

/* Nodes have no swap, so virtual memory is booked as memory. */
static int add_shape(const struct conversion *conversion, const struct task *task, int32_t *shape)
{
    const char *const wanted[] = { task->arch, task->os, task->file_system };
    g_autoptr(GString) properties = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        if (wanted[i] && strpbrk(wanted[i], " :+,"))
            return error_set(conversion->err, ERR_INVALID, "the requirement \"%s\" is not one word",
                             wanted[i]);
        if (wanted[i])
            g_string_append_printf(properties, "%s%s", properties->len ? ":" : "", wanted[i]);
    }

    struct chunk chunk = { .count = 1,
                           .cores = (int32_t)task->cores,
                           .gpus = (int32_t)task->gpus,
                           .memory = MAX(task->memory, task->virtual_memory),
                           .properties = properties->len ? properties->str : NULL,
                           .speed = task->speed };

    *shape = workload_add_shape(conversion->workload,
                                &(struct shape){ .chunks = &chunk, .chunk_count = 1 });
    return 0;
}

static int add_row(struct conversion *conversion, int32_t index)
{
    struct workload *workload = conversion->workload;
    struct task *task = task_at(conversion, index);
    const int64_t either = task->runtime == NEVER ? task->walltime : task->runtime;
    struct workload_job job = { .runtime = either == NEVER ? DEFAULT_WALLTIME : either };
    struct job_traits traits = JOB_TRAITS_INIT;
    struct job_needs needs = JOB_NEEDS_INIT;
    g_autofree char *id = g_strconcat(conversion->prefix, task->id, NULL);

    needs.after.first = workload->links.count;
    if (either == NEVER)
        count(&conversion->untimed, task->id);
    job.walltime = task->walltime == NEVER ? job.runtime : task->walltime;
    for (int32_t i = 0; i < conversion->parents[index].count; i++)
        add_parent(conversion, index, conversion->parents[index].items[i]);
    if (add_files(conversion, index, false, &needs.inputs) < 0 ||
        add_files(conversion, index, true, &needs.outputs) < 0 ||
        add_shape(conversion, task, &traits.shape) < 0 ||
        add_site(conversion, task->origin, &traits.origin) < 0)
        return error_prefix(conversion->err, "task \"%s\": ", task->id);
    needs.after.count = workload->links.count - needs.after.first;
    traits.priority = (int32_t)task->priority;
    job.traits = workload_add_traits(workload, &traits);
    g_ptr_array_add(workload->tasks, task);
    return workload_add_job(workload, id, job, NULL, &needs, conversion->err);
}

static void warn(const struct conversion *conversion)
{
    struct workflow *workflow = conversion->workflow;
    g_autofree char *file = g_path_get_basename(workflow->path);

    if (conversion->untimed.count)
        workflow_remark(workflow, "tasks without a run time are taken to run for %s (%d, first %s)",
                        describe_time(DEFAULT_WALLTIME).text, conversion->untimed.count,
                        conversion->untimed.first);
    if (conversion->unsized.count)
        workflow_remark(workflow, "files without a size are taken to be %s (%d, first %s)",
                        describe_size(DEFAULT_FILE_SIZE).text, conversion->unsized.count,
                        conversion->unsized.first);
    if (conversion->rewritten.count)
        workflow_remark(workflow,
                        "several tasks write %s; a file's readers wait for the first of "
                        "them, and for their own parents",
                        conversion->rewritten.first);
    for (guint i = 0; i < workflow->remarks->len; i++)
        workload_warn(conversion->workload, "%s: %s", file, (char *)workflow->remarks->pdata[i]);
}

static int convert(struct conversion *conversion)
{
    const struct workflow *workflow = conversion->workflow;
    const int32_t tasks = (int32_t)workflow->tasks->len;

    if (tasks == 0) {
        error_set(conversion->err, ERR_INVALID, "the workflow has no tasks");
        return workflow_blame(workflow, 0, conversion->err);
    }
    for (int32_t i = 0; i < tasks; i++)
        if (learn_task(conversion, i) < 0)
            return workflow_blame(workflow, task_at(conversion, i)->line, conversion->err);
    for (guint i = 0; i < workflow->edges->len; i++) {
        const struct task_edge *edge = &g_array_index(workflow->edges, struct task_edge, i);

        if (learn_edge(conversion, edge) < 0)
            return workflow_blame(workflow, edge->line, conversion->err);
    }
    if (learn_all_files(conversion) < 0)
        return -1;
    for (int32_t i = 0; i < tasks; i++)
        if (add_row(conversion, i) < 0)
            return workflow_blame(workflow, task_at(conversion, i)->line, conversion->err);
    warn(conversion);
    return 0;
}

static int add_workflow(struct workload *workload, const struct topology *grid,
                        struct workflow *workflow, struct error *err)
{
    const guint tasks = workflow->tasks->len;
    g_autofree char *prefix =
        workload->workflows->len > 1 ? g_strdup_printf("%d/", workflow->number + 1) : g_strdup("");
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autofree struct index_list *parents = g_new0(struct index_list, tasks);
    g_autofree int32_t *last_child = g_new0(int32_t, tasks);
    struct conversion conversion = { .workload = workload,
                                     .grid = grid,
                                     .workflow = workflow,
                                     .prefix = prefix,
                                     .first_row = workload->job_count,
                                     .rows = rows,
                                     .files = files,
                                     .parents = parents,
                                     .last_child = last_child,
                                     .err = err };

    if (*prefix)
        workflow_remark(workflow, "its ids and the files that it writes begin with %s", prefix);

    const int status = convert(&conversion);

    for (guint i = 0; i < tasks; i++)
        index_list_clear(&parents[i]);
    return status;
}

int workflow_rows_add(struct workload *workload, const struct topology *grid, struct error *err)
{
    int32_t row;

    workload->tasks = g_ptr_array_new();
    for (guint i = 0; i < workload->workflows->len; i++)
        if (add_workflow(workload, grid, workload->workflows->pdata[i], err) < 0)
            return -1;
    if (job_links_sort(workload, NULL, &row, err) == 0)
        return 0;

    const struct task *task = workload->tasks->pdata[row];

    return workflow_blame(task->workflow, task->line, err);
}
