/* -W stagein=, -W stageout= and -W sandbox=. */
#include "batch/request/request.h"

#include "base/array.h"
#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

static int64_t real_size(const struct request *request, const char *name)
{
    const struct submission_context *context = request->context;
    const char *folder = attributes_value(request->attributes, "init_work_dir", NULL);

    if (!context->file_size)
        return SIZE_UNKNOWN;

    g_autofree char *path =
        folder && *name != '/' ? g_build_filename(folder, name, NULL) : g_strdup(name);

    return context->file_size(path, context->data);
}

/* Fills the table from file_sizes=NAME:SIZE,... */
static int read_sizes(struct request *request, GHashTable *sizes)
{
    const struct attribute *given = attributes_find(request->attributes, "file_sizes", NULL);
    g_autofree char *text = given ? g_strdup(given->value) : NULL;
    char *rest = text;
    int64_t size;

    for (char *entry; (entry = strsep(&rest, ","));) {
        const char *colon = strrchr(entry, ':');

        if (colon && strcmp(colon + 1, SIZE_AWAITED) == 0) {
            size = SIZE_UNKNOWN;
        } else if (!colon || parse_size(colon + 1, &size, NULL) < 0) {
            error_set(request->err, ERR_INVALID, "file_sizes: \"%.200s\" is not NAME:SIZE", entry);
            return request_blame(request, given, PBSE_BADATVAL);
        }
        g_hash_table_insert(sizes, g_strndup(entry, (gsize)(colon - entry)),
                            g_memdup2(&size, sizeof size));
    }
    return 0;
}

static int64_t find_size(struct request *request, const struct attribute *list, const char *name,
                         GHashTable *sizes)
{
    const int64_t *stated = g_hash_table_lookup(sizes, name);

    if (stated && (*stated != SIZE_UNKNOWN || strcmp(list->name, "stagein") == 0))
        return *stated;

    int64_t size = grid_file_size(request->context->grid, name);

    if (size == SIZE_UNKNOWN)
        size = real_size(request, name);
    if (size != SIZE_UNKNOWN)
        return size;
    request_assume(request, list,
                   "%s is taken to be %s: it is neither in the catalogue nor on disk", name,
                   describe_size(DEFAULT_FILE_SIZE).text);
    return DEFAULT_FILE_SIZE;
}

static void add_file(struct request *request, const struct attribute *list,
                     const struct staged_file *staged, GHashTable *sizes)
{
    struct submission *submission = request->submission;
    const struct topology *topology = request->context->topology;
    struct job_file file = { .name = g_strdup(staged->remote),
                             .size = find_size(request, list, staged->remote, sizes),
                             .site = topology_find_site(topology, staged->host) };

    if (strcmp(list->name, "stagein") == 0) {
        LIST_APPEND(submission->inputs, file);
        return;
    }
    /* To the engine no site means the one where the job ran, which the host "." asks for. */
    if (file.site == NONE && strcmp(staged->host, ".") != 0)
        file.site = submission->spec.origin == NONE ? topology_default_origin(topology)
                                                    : submission->spec.origin;
    LIST_APPEND(submission->outputs, file);
}

static int read_list(struct request *request, const struct attribute *list, GHashTable *seen,
                     GHashTable *sizes)
{
    g_autofree char *text = g_strdup(list->value);
    char *rest = text;
    struct staged_file staged;

    for (char *entry; (entry = strsep(&rest, ","));) {
        if (staged_file_split(entry, &staged, request->err) < 0) {
            error_prefix(request->err, "%s ", list->name);
            return request_blame(request, list, PBSE_BADATVAL);
        }
        if (g_hash_table_add(seen, g_strconcat(list->name, " ", staged.remote, NULL)))
            add_file(request, list, &staged, sizes);
    }
    return 0;
}

static int check_sandbox(struct request *request)
{
    const struct attribute *given = attributes_find(request->attributes, "sandbox", NULL);
    g_autofree char *kind = given ? g_ascii_strup(given->value, -1) : NULL;

    if (!kind || word_listed("HOME PRIVATE", kind))
        return 0;
    if (strcmp(kind, "O_WORKDIR") == 0) {
        request_assume(request, given, "sandbox=O_WORKDIR is taken to be HOME; -d sets the folder");
        return 0;
    }
    error_set(request->err, ERR_INVALID, "sandbox: \"%.200s\" is not HOME or PRIVATE",
              given->value);
    return request_blame(request, given, PBSE_BADATVAL);
}

int request_read_staging(struct request *request)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct submission *submission = request->submission;

    if (check_sandbox(request) < 0 || read_sizes(request, sizes) < 0)
        return -1;
    for (size_t i = 0; i < request->attributes->count; i++) {
        const struct attribute *item = &request->attributes->items[i];

        if ((strcmp(item->name, "stagein") == 0 || strcmp(item->name, "stageout") == 0) &&
            read_list(request, item, seen, sizes) < 0)
            return -1;
    }
    submission->spec.inputs = submission->inputs.items;
    submission->spec.input_count = submission->inputs.count;
    submission->spec.outputs = submission->outputs.items;
    submission->spec.output_count = submission->outputs.count;
    return 0;
}
