#include "workload/table/job_row.h"

#include "base/array.h"
#include "contract/job_spec.h"

#include <string.h>

#define MAX_PRIORITY 1000000000
#define WHITE_SPACE " \t\r\n"

const char *const column_names[COLUMN_COUNT] = {
    [COLUMN_ID] = "id",
    [COLUMN_SUBMIT] = "submit",
    [COLUMN_RUNTIME] = "runtime",
    [COLUMN_WALLTIME] = "walltime",
    [COLUMN_CORES] = "cores",
    [COLUMN_NODES] = "nodes",
    [COLUMN_MEM] = "mem",
    [COLUMN_ORIGIN] = "origin",
    [COLUMN_USER] = "user",
    [COLUMN_GROUP] = "group",
    [COLUMN_QUEUE] = "queue",
    [COLUMN_ACCOUNT] = "account",
    [COLUMN_QOS] = "qos",
    [COLUMN_PRIORITY] = "priority",
    [COLUMN_DEADLINE] = "deadline",
    [COLUMN_INPUTS] = "inputs",
    [COLUMN_OUTPUTS] = "outputs",
    [COLUMN_AFTER] = "after",
    [COLUMN_CHECKPOINT] = "checkpoint",
    [COLUMN_CHECKPOINT_SIZE] = "checkpoint_size",
    [COLUMN_RERUNNABLE] = "rerunnable",
    [COLUMN_CANCEL] = "cancel",
};

typedef int quantity_parser(const char *text, int64_t *value, struct error *err);

/* An empty cell leaves the value alone. */
static int read_cell(char *const *cells, enum column column, quantity_parser *parse, int64_t *value,
                     struct error *err)
{
    if (cells[column] && parse(cells[column], value, err) < 0)
        return error_prefix(err, "%s: ", column_names[column]);
    return 0;
}

/* Data frames write 4.0 in a column that has empty cells. 4.000 could be four thousand. */
static int parse_whole(const char *text, int64_t min, int64_t max, int64_t *value,
                       struct error *err)
{
    const char *point = strchrnul(text, '.');

    if (strcmp(point, ".0") != 0 && strcmp(point, ".00") != 0)
        return parse_integer(text, min, max, value, err);

    g_autofree char *whole = g_strndup(text, (gsize)(point - text));

    return parse_integer(whole, min, max, value, err);
}

static int parse_cores(const char *text, int64_t *cores, struct error *err)
{
    return parse_whole(text, 1, SHAPE_MAX_CORES, cores, err);
}

static int parse_priority(const char *text, int64_t *priority, struct error *err)
{
    return parse_whole(text, -MAX_PRIORITY, MAX_PRIORITY, priority, err);
}

static int read_shape(struct workload *workload, char *const *cells, int32_t *number,
                      struct error *err)
{
    struct shape shape;
    int64_t cores = 1;
    int64_t memory = 0;

    if (cells[COLUMN_CORES] && cells[COLUMN_NODES])
        return error_set(err, ERR_INVALID, "the row has both cores and nodes; leave one empty");
    if (read_cell(cells, COLUMN_CORES, parse_cores, &cores, err) < 0)
        return -1;
    if (read_cell(cells, COLUMN_MEM, parse_size, &memory, err) < 0)
        return -1;
    if (!cells[COLUMN_NODES] && memory == 0) {
        *number = workload_add_cores(workload, (int32_t)cores);
        return 0;
    }
    if (!cells[COLUMN_NODES])
        shape_of_cores(&shape, (int32_t)cores);
    else if (shape_parse_nodes(&shape, cells[COLUMN_NODES], err) < 0)
        return -1;
    shape_spread_memory(&shape, memory);
    *number = workload_add_shape(workload, &shape);
    shape_clear(&shape);
    return 0;
}

static int read_site(struct workload *workload, const struct topology *grid, const char *name,
                     int32_t *site, struct error *err)
{
    if (name && grid && topology_find_site(grid, name) == NONE)
        return error_set(err, ERR_INVALID, "the grid has no site \"%s\"", name);
    if (name && (!*name || strpbrk(name, WHITE_SPACE)))
        return error_set(err, ERR_INVALID, "the site name \"%s\" is empty or has a space", name);
    *site = names_add(workload->names, name);
    return 0;
}

static char *next_word(char **text)
{
    char *word;

    do
        word = strsep(text, WHITE_SPACE);
    while (word && !*word);
    return word;
}

static int read_output(struct workload *workload, const struct topology *grid, char *word,
                       struct workload_file *file, struct error *err)
{
    char *size = strrchr(word, ':');

    if (!size || size == word)
        return error_set(err, ERR_INVALID, "\"%s\" is not NAME:SIZE or NAME:SIZE@SITE", word);
    *size++ = '\0';
    if (g_str_has_prefix(word, CHECKPOINT_PREFIX))
        return error_set(err, ERR_INVALID,
                         "names that begin with " CHECKPOINT_PREFIX " are kept for images");

    char *site = size;

    strsep(&site, "@");
    file->name = names_add(workload->names, word);
    if (parse_size(size, &file->size, err) < 0)
        return -1;
    return read_site(workload, grid, site, &file->site, err);
}

static int read_needs(struct workload *workload, const struct topology *grid, char *const *cells,
                      struct job_needs *needs, struct error *err)
{
    char *inputs = cells[COLUMN_INPUTS];
    char *outputs = cells[COLUMN_OUTPUTS];
    char *after = cells[COLUMN_AFTER];

    needs->inputs.first = workload->files->count;
    for (char *word; (word = next_word(&inputs)); needs->inputs.count++) {
        const struct workload_file file = { SIZE_UNKNOWN, names_add(workload->names, word), NONE,
                                            NONE };

        compact_append(workload->files, &file);
    }
    needs->outputs.first = workload->files->count;
    for (char *word; (word = next_word(&outputs)); needs->outputs.count++) {
        struct workload_file file = { .writer = workload->job_count };

        if (read_output(workload, grid, word, &file, err) < 0)
            return error_prefix(err, "outputs: ");
        compact_append(workload->files, &file);
    }
    for (char *word; (word = next_word(&after));)
        workload_add_link(
            workload, needs,
            (struct workload_link){ 0, names_add(workload->names, word), DEPEND_OK, 0 });
    return 0;
}

/* An image is as large as the job's memory unless the row says otherwise. */
static int read_recovery(char *const *cells, struct job_needs *needs, struct error *err)
{
    int64_t rerunnable = 1;

    if (read_cell(cells, COLUMN_CHECKPOINT, parse_time, &needs->checkpoint_interval, err) < 0 ||
        read_cell(cells, COLUMN_MEM, parse_size, &needs->checkpoint_size, err) < 0 ||
        read_cell(cells, COLUMN_CHECKPOINT_SIZE, parse_size, &needs->checkpoint_size, err) < 0 ||
        read_cell(cells, COLUMN_RERUNNABLE, parse_flag, &rerunnable, err) < 0)
        return -1;
    if (needs->checkpoint_interval > 0 && needs->checkpoint_interval < SECOND)
        return error_set(err, ERR_INVALID, "checkpoint: the interval must be at least a second");
    needs->runs_once = !rerunnable;
    return 0;
}

/* A table keeps no needs until a row has some. */
static bool keep_needs(const struct workload *workload, char *const *cells)
{
    bool wanted = workload->needs;

    for (int32_t column = COLUMN_DEADLINE; column < COLUMN_COUNT; column++)
        wanted = wanted || cells[column];
    return wanted;
}

int job_row_add(struct workload *workload, const struct topology *grid, char *const *cells,
                struct error *err)
{
    struct workload_job job = { .walltime = NEVER };
    struct job_traits traits = JOB_TRAITS_INIT;
    struct job_needs needs = JOB_NEEDS_INIT;
    int64_t priority = 0;

    for (int32_t column = 0; column <= COLUMN_RUNTIME; column++)
        if (!cells[column])
            return error_set(err, ERR_INVALID, "the row has no %s", column_names[column]);
    if (read_cell(cells, COLUMN_SUBMIT, parse_time, &job.submit, err) < 0 ||
        read_cell(cells, COLUMN_RUNTIME, parse_time, &job.runtime, err) < 0 ||
        read_cell(cells, COLUMN_WALLTIME, parse_time, &job.walltime, err) < 0 ||
        read_cell(cells, COLUMN_DEADLINE, parse_time, &needs.deadline, err) < 0 ||
        read_cell(cells, COLUMN_CANCEL, parse_time, &needs.cancel, err) < 0 ||
        read_cell(cells, COLUMN_PRIORITY, parse_priority, &priority, err) < 0 ||
        read_shape(workload, cells, &traits.shape, err) < 0 ||
        read_recovery(cells, &needs, err) < 0 || read_needs(workload, grid, cells, &needs, err) < 0)
        return -1;
    if (read_site(workload, grid, cells[COLUMN_ORIGIN], &traits.origin, err) < 0)
        return error_prefix(err, "origin: ");
    if (job.walltime == NEVER)
        job.walltime = job.runtime;
    if (needs.deadline != NEVER)
        needs.deadline += job.submit;
    traits.user = names_add(workload->names, cells[COLUMN_USER]);
    traits.group = names_add(workload->names, cells[COLUMN_GROUP]);
    traits.priority = (int32_t)priority;
    traits.queue = names_add(workload->names, cells[COLUMN_QUEUE]);
    traits.account = names_add(workload->names, cells[COLUMN_ACCOUNT]);
    traits.qos = names_add(workload->names, cells[COLUMN_QOS]);
    job.traits = workload_add_traits(workload, &traits);
    return workload_add_job(workload, cells[COLUMN_ID], job, NULL,
                            keep_needs(workload, cells) ? &needs : NULL, err);
}
