#include "workload/job_links.h"

#include <stdlib.h>
#include <string.h>

#define CYCLE_NAMES 20

/* Shorter ids first, because numbered rows are then already in order. */
static int compare_ids(const char *a, const char *b)
{
    const size_t x = strlen(a);
    const size_t y = strlen(b);

    return x != y ? (x > y) - (x < y) : memcmp(a, b, x);
}

static int compare_rows(const void *a, const void *b, void *workload)
{
    return compare_ids(workload_id(workload, *(const int32_t *)a),
                       workload_id(workload, *(const int32_t *)b));
}

static int32_t find_row(const struct workload *workload, const int32_t *by_id, const char *id)
{
    for (int32_t low = 0, high = workload->job_count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        const int order = compare_ids(workload_id(workload, by_id[middle]), id);

        if (order == 0)
            return by_id[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NONE;
}

/* Data frames write 7.0 for 7 in a column that has empty cells. */
static int32_t find_parent(const struct workload *workload, const int32_t *by_id, const char *id)
{
    const int32_t row = find_row(workload, by_id, id);

    if (row != NONE)
        return row;

    g_autofree char *other =
        g_str_has_suffix(id, ".0") ? g_strndup(id, strlen(id) - 2) : g_strconcat(id, ".0", NULL);

    return find_row(workload, by_id, other);
}

static int resolve_ids(struct workload *workload, int32_t *row, struct error *err)
{
    g_autofree int32_t *by_id = g_new(int32_t, (gsize)workload->job_count);

    for (int32_t i = 0; i < workload->job_count; i++)
        by_id[i] = i;
    g_qsort_with_data(by_id, workload->job_count, sizeof *by_id, compare_rows, workload);
    for (int32_t i = 1; i < workload->job_count; i++) {
        *row = by_id[i];
        if (compare_rows(&by_id[i - 1], row, workload) == 0)
            return error_set(err, ERR_INVALID, "the id \"%s\" is that of an earlier row too",
                             workload_id(workload, *row));
    }
    for (*row = 0; workload->needs && *row < workload->job_count; ++*row) {
        const struct slice after = workload_needs(workload, *row).after;

        for (int32_t i = after.first; i < after.first + after.count; i++) {
            int32_t *parent = &workload->links.items[i].parent;
            const char *id = names_text(workload->names, *parent);

            *parent = find_parent(workload, by_id, id);
            if (*parent == NONE)
                return error_set(err, ERR_INVALID, "after: no row has the id \"%s\"%s", id,
                                 strpbrk(id, ",;") ? "; separate ids with spaces" : "");
        }
    }
    return 0;
}

/* An input that the grid has from the start waits for no row, and so has no writer. */
static int resolve_inputs(struct workload *workload, const struct topology *grid, int32_t *row,
                          struct error *err)
{
    /* By name: one more than the index of the first output that has it. */
    g_autofree int32_t *outputs = g_new0(int32_t, (gsize)names_count(workload->names));

    for (int32_t i = workload->files->count - 1; i >= 0; i--) {
        const struct workload_file file = workload_file(workload, i);

        if (file.writer != NONE)
            outputs[file.name] = i + 1;
    }
    for (*row = 0; *row < workload->job_count; ++*row) {
        const struct slice inputs = workload_needs(workload, *row).inputs;

        for (int32_t i = inputs.first; i < inputs.first + inputs.count; i++) {
            const int32_t input = workload_file(workload, i).name;
            const char *name = names_text(workload->names, input);

            if ((grid && topology_find_file(grid, name) != NONE) ||
                (workload->open_inputs && !outputs[input]))
                continue;
            if (!outputs[input])
                return error_set(err, ERR_INVALID, "inputs: no row writes \"%s\", and %s", name,
                                 grid ? "the grid has no such file"
                                      : "there is no --grid with a <file> of that name");

            const struct workload_file output = workload_file(workload, outputs[input] - 1);

            *(struct workload_file *)compact_edit(workload->files, i) = output;
        }
    }
    return 0;
}

int32_t job_links_next(const struct workload *workload, struct job_visit *visit)
{
    const struct job_needs needs = workload_needs(workload, visit->row);

    if (visit->next < needs.after.count)
        return workload_link(workload, needs.after.first + visit->next++).parent;
    while (visit->next < needs.after.count + needs.inputs.count) {
        const int32_t input = needs.inputs.first + visit->next++ - needs.after.count;

        if (workload_file(workload, input).writer != NONE)
            return workload_file(workload, input).writer;
    }
    return NONE;
}

static int refuse_cycle(const struct workload *workload, const struct job_visit *path,
                        int32_t depth, int32_t row, struct error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int32_t first = 0;

    while (path[first].row != row)
        first++;
    for (int32_t i = first; i < MIN(depth, first + CYCLE_NAMES); i++)
        g_string_append_printf(names, "%s -> ", workload_id(workload, path[i].row));
    return error_set(err, ERR_INVALID, "jobs wait for each other in a cycle: %s%s%s", names->str,
                     depth - first > CYCLE_NAMES ? "... -> " : "", workload_id(workload, row));
}

/* Depth first, on a stack of its own because a chain can be a million rows long. */
int job_links_sort(const struct workload *workload, int32_t *order, int32_t *row, struct error *err)
{
    enum { UNSEEN, ON_PATH, CLEARED };
    g_autofree uint8_t *marks = g_new0(uint8_t, (gsize)workload->job_count);
    g_autofree struct job_visit *path = g_new0(struct job_visit, (gsize)workload->job_count);

    for (int32_t root = 0; root < workload->job_count; root++) {
        int32_t depth = 0;

        if (marks[root] == UNSEEN)
            path[depth++] = (struct job_visit){ root, 0 };
        while (depth > 0) {
            struct job_visit *visit = &path[depth - 1];

            marks[visit->row] = ON_PATH;
            *row = workload->needs ? job_links_next(workload, visit) : NONE;
            if (*row == NONE && order)
                *order++ = visit->row;
            if (*row == NONE)
                marks[path[--depth].row] = CLEARED;
            else if (marks[*row] == ON_PATH)
                return refuse_cycle(workload, path, depth, *row, err);
            else if (marks[*row] == UNSEEN)
                path[depth++] = (struct job_visit){ *row, 0 };
        }
    }
    return 0;
}

int job_links_resolve(struct workload *workload, const struct topology *grid, int32_t *row,
                      struct error *err)
{
    if (resolve_ids(workload, row, err) < 0)
        return -1;
    if (!workload->needs)
        return 0;
    if (resolve_inputs(workload, grid, row, err) < 0)
        return -1;
    return job_links_sort(workload, NULL, row, err);
}
