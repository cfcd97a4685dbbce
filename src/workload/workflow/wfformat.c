/* wfformat.c - WfCommons's JSON. From version 1.5 a task is split between "specification" and
 * "execution"; before, one object had it all. */
#include "text/json_document.h"
#include "workload/workflow/workflow.h"

#include <jansson.h>
#include <string.h>

struct source {
    struct workflow *workflow;
    GHashTable *runs, *files; /* id -> its object */
    const char *key;          /* "id" or "name": the member that tells tasks apart */
    GHashTable *ids;          /* a task's id or name -> its key; NULL if several have that name */
    GHashTable *lines;        /* "id=ID" or "name=NAME" -> the first line that has it */
    struct error *err;
};

/* Jansson keeps no positions, so they are taken from the text. */
static GHashTable *find_lines(const char *text, size_t length)
{
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) regex =
        g_regex_new("\"(id|name)\"\\s*:\\s*\"([^\"]*)\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int32_t line = 1;
    int counted = 0;

    g_regex_match_full(regex, text, (gssize)length, 0, 0, &match, NULL);
    for (int start; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *member = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        g_autofree char *key = g_strconcat(member, "=", value, NULL);

        g_match_info_fetch_pos(match, 0, &start, NULL);
        for (; counted < start; counted++)
            line += text[counted] == '\n';
        if (!g_hash_table_contains(lines, key))
            g_hash_table_insert(lines, g_steal_pointer(&key), GINT_TO_POINTER(line));
    }
    return lines;
}

/* The first of two spellings that the object has; NULL also for null. */
static const json_t *member(const json_t *object, const char *name, const char *older)
{
    const json_t *value = json_object_get(object, name);

    if (!value && older)
        value = json_object_get(object, older);
    return json_is_null(value) ? NULL : value;
}

static const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

/* Rounds up, in units of 1/scale; leaves amount alone if the member is absent. */
static int read_amount(const struct source *source, const json_t *object, const char *name,
                       int64_t scale, int64_t most, int64_t *amount)
{
    const json_t *value = member(object, name, NULL);
    const double scaled = json_number_value(value) * (double)scale;

    if (!value)
        return 0;
    if (!json_is_number(value) || scaled < 0 || scaled > (double)most)
        return error_set(source->err, ERR_INVALID,
                         "%s must be a number from 0 to %" G_GINT64_FORMAT, name, most / scale);
    /* What a decimal fraction gains in binary is not to be rounded up. */
    *amount = json_is_integer(value) ? json_integer_value(value) * scale : (int64_t)(scaled + 0.99);
    return 0;
}

static int read_list(const struct source *source, const json_t *object, const char *name,
                     bool of_text, const json_t **list)
{
    *list = member(object, name, NULL);

    bool valid = !*list || json_is_array(*list);

    for (size_t i = 0; valid && of_text && i < json_array_size(*list); i++)
        valid = json_is_string(json_array_get(*list, i));
    return valid ? 0
                 : error_set(source->err, ERR_INVALID, "%s must be a list%s", name,
                             of_text ? " of strings" : "");
}

static int add_file(const struct source *source, struct task *task, bool output, const char *name,
                    const json_t *facts)
{
    struct task_file file = { .name = workflow_keep(source->workflow, name), .size = SIZE_UNKNOWN };

    if (member(facts, "size", NULL))
        workflow_remark(source->workflow, "a file's \"size\" is taken to be in bytes");
    if (read_amount(source, facts, "size", 1, BYTES_MAX, &file.size) < 0 ||
        read_amount(source, facts, "sizeInBytes", 1, BYTES_MAX, &file.size) < 0)
        return error_prefix(source->err, "file \"%s\": ", name ? name : "");
    task_add_file(task, output, file);
    return 0;
}

static int read_files(const struct source *source, struct task *task, const json_t *object)
{
    const json_t *list;

    for (int output = 0; output < 2; output++) {
        if (read_list(source, object, output ? "outputFiles" : "inputFiles", true, &list) < 0)
            return -1;
        for (size_t i = 0; i < json_array_size(list); i++) {
            const char *name = json_string_value(json_array_get(list, i));

            if (add_file(source, task, output, name, g_hash_table_lookup(source->files, name)) < 0)
                return -1;
        }
    }
    if (read_list(source, object, "files", false, &list) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *file = json_array_get(list, i);
        const bool output = g_strcmp0(text_of(file, "link"), "output") == 0;

        if (!output && g_strcmp0(text_of(file, "link"), "input") != 0)
            return error_set(source->err, ERR_INVALID, "a file's link must be input or output");

        const char *name = json_string_value(member(file, "name", "id"));
        const char *folder = text_of(file, "path");
        g_autofree char *path = name && folder ? g_build_filename(folder, name, NULL) : NULL;

        if (add_file(source, task, output, path ? path : name, file) < 0)
            return -1;
    }
    return 0;
}

/* kind is "parents" or "children". */
static int read_edges(const struct source *source, const struct task *task, const json_t *object,
                      const char *kind)
{
    const bool of_parents = strcmp(kind, "parents") == 0;
    const json_t *list;

    if (read_list(source, object, kind, true, &list) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *given = json_string_value(json_array_get(list, i));
        const char *other = g_hash_table_lookup(source->ids, given);

        if (!other && g_hash_table_contains(source->ids, given))
            return error_set(source->err, ERR_INVALID,
                             "%s: several tasks are named \"%s\"; give the id of one", kind, given);
        other = other ? other : given;
        workflow_add_edge(source->workflow, of_parents ? other : task->id,
                          of_parents ? task->id : other, task->line);
    }
    return 0;
}

static int read_run(const struct source *source, struct task *task, const json_t *run)
{
    const json_t *command = member(run, "command", NULL);
    const double priority = json_number_value(member(run, "priority", NULL));
    const json_t *arguments;

    if (read_amount(source, run, "runtime", SECOND, TIME_MAX, &task->runtime) < 0 ||
        read_amount(source, run, "runtimeInSeconds", SECOND, TIME_MAX, &task->runtime) < 0 ||
        read_amount(source, run, "cores", 1, SHAPE_MAX_CORES, &task->cores) < 0 ||
        read_amount(source, run, "coreCount", 1, SHAPE_MAX_CORES, &task->cores) < 0 ||
        read_amount(source, run, "memory", 1024, BYTES_MAX, &task->memory) < 0 ||
        read_amount(source, run, "memoryInBytes", 1, BYTES_MAX, &task->memory) < 0 ||
        read_list(source, command ? command : run, "arguments", true, &arguments) < 0)
        return -1;
    task->cores = MAX(task->cores, 1);
    task->priority = (int64_t)CLAMP(priority, INT32_MIN, INT32_MAX);
    task->program = workflow_keep(source->workflow, text_of(command, "program"));
    task->arguments = g_new0(char *, json_array_size(arguments) + 1);
    for (size_t i = 0; i < json_array_size(arguments); i++)
        task->arguments[i] = g_strdup(json_string_value(json_array_get(arguments, i)));
    return 0;
}

static const char *key_of(const json_t *task, const char *usual)
{
    return text_of(task, usual) ? usual : strcmp(usual, "id") == 0 ? "name" : "id";
}

static int read_task(const struct source *source, const json_t *object, bool split)
{
    const char *key = key_of(object, source->key);
    const char *id = text_of(object, key);
    g_autofree char *place = g_strconcat(key, "=", id, NULL);
    struct task *task = workflow_add_task(
        source->workflow, id, GPOINTER_TO_INT(g_hash_table_lookup(source->lines, place)));

    if (!task->id)
        return 0;
    task->name = workflow_keep(source->workflow, text_of(object, "name"));
    if (read_edges(source, task, object, "parents") == 0 &&
        read_edges(source, task, object, "children") == 0 &&
        read_files(source, task, object) == 0 &&
        read_run(source, task, split ? g_hash_table_lookup(source->runs, id) : object) == 0)
        return 0;
    error_prefix(source->err, "task \"%s\": ", id);
    return workflow_blame(source->workflow, task->line, source->err);
}

static GHashTable *by_id(const json_t *list)
{
    GHashTable *objects = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_of(json_array_get(list, i), "id"))
            g_hash_table_insert(objects, (char *)text_of(json_array_get(list, i), "id"),
                                json_array_get(list, i));
    return objects;
}

/* Before 1.5 an id is optional, and a task goes by its name unless another has it too. */
static const char *choose_key(const json_t *tasks, bool split)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; !split && i < json_array_size(tasks); i++) {
        const char *name = text_of(json_array_get(tasks, i), "name");

        if (name && !g_hash_table_add(names, (char *)name))
            return "id";
    }
    return split ? "id" : "name";
}

/* Edges are written with either member. The key wins where both would fit. */
static GHashTable *map_ids(const json_t *tasks, const char *key)
{
    GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);

    for (int by_key = 0; by_key < 2; by_key++) {
        for (size_t i = 0; i < json_array_size(tasks); i++) {
            const json_t *task = json_array_get(tasks, i);
            const char *id = text_of(task, key_of(task, key));
            const char *word = by_key ? id : text_of(task, strcmp(key, "id") == 0 ? "name" : "id");

            if (word)
                g_hash_table_insert(ids, (char *)word,
                                    by_key || !g_hash_table_contains(ids, word) ? (char *)id
                                                                                : NULL);
        }
    }
    return ids;
}

int wfformat_read(struct workflow *workflow, const char *text, size_t length, struct error *err)
{
    json_auto_t *root =
        json_document_read(text, length, JSON_REJECT_DUPLICATES, workflow->path, err);

    if (!root)
        return -1;

    const json_t *body = member(root, "workflow", NULL);
    const json_t *specification = member(body, "specification", NULL);
    const json_t *tasks = member(specification ? specification : body, "tasks", "jobs");
    g_autoptr(GHashTable) runs = by_id(member(member(body, "execution", NULL), "tasks", NULL));
    g_autoptr(GHashTable) files = by_id(member(specification, "files", NULL));
    g_autoptr(GHashTable) lines = find_lines(text, length);
    const char *key = choose_key(tasks, specification != NULL);
    g_autoptr(GHashTable) ids = map_ids(tasks, key);
    const struct source source = { workflow, runs, files, key, ids, lines, err };

    if (!json_is_array(tasks)) {
        error_set(err, ERR_INVALID, "there is no list workflow.specification.tasks");
        return workflow_blame(workflow, 1, err);
    }
    workflow->name = workflow_keep(workflow, text_of(root, "name"));
    for (size_t i = 0; i < json_array_size(tasks); i++)
        if (read_task(&source, json_array_get(tasks, i), specification != NULL) < 0)
            return -1;
    return 0;
}
