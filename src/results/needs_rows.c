/* The rows of needs.csv: what each job asked for, against which the audit checks its run. */
#include "contract/job_spec.h"
#include "resource/amounts.h"
#include "results/cells.h"
#include "results/result_rows.h"

#include <string.h>

struct need_row {
    const char *need, *name;
    int64_t amount;
    const char *site;
};

static void add_need(GString *out, const struct replay *replay, int32_t row, struct need_row need)
{
    cell_text(out, workload_id(replay->workload, row));
    cell_word(out, need.need);
    cell_text(out, need.name);
    cell_optional(out, need.amount);
    cell_text(out, need.site);
    cells_end_row(out);
}

/* A need whose amount is a time, or NEVER for none. */
static void add_timed_need(GString *out, const struct replay *replay, int32_t row,
                           struct need_row need)
{
    cell_text(out, workload_id(replay->workload, row));
    cell_word(out, need.need);
    cell_text(out, need.name);
    cell_time(out, need.amount);
    cell_text(out, NULL);
    cells_end_row(out);
}

static const char *const link_kinds[] = { [DEPEND_STARTED] = "afterstart",
                                          [DEPEND_OK] = "after",
                                          [DEPEND_NOT_OK] = "afternotok",
                                          [DEPEND_ANY] = "afterany" };

/* need is "array" for a job that waits for the array, and "member" for one that is in it. */
static void add_array(GString *out, const struct replay *replay, int32_t row, const char *need,
                      struct workload_link link)
{
    g_autofree char *name = g_strdup_printf("%s:%d", link_kinds[link.kind], link.array);

    add_need(out, replay, row, (struct need_row){ need, name, NONE, NULL });
}

void result_rows_members(GString *out, const struct replay *replay, int32_t array)
{
    const struct workload *workload = replay->workload;
    const struct slice members = workload->arrays.items[array];

    for (int32_t i = members.first; i < members.first + members.count; i++) {
        struct workload_link link = workload_link(workload, i);

        link.array = array + 1;
        if (window_has_job(&replay->window, workload, link.parent))
            add_array(out, replay, link.parent, "member", link);
    }
}

static void add_parent(GString *out, const struct replay *replay, int32_t row,
                       struct workload_link link)
{
    const struct workload *workload = replay->workload;

    if (!replay_keeps_link(replay, row, link) || workload_traits(workload, link.parent)->background)
        return;
    if (link.array)
        add_array(out, replay, row, "array", link);
    else
        add_timed_need(out, replay, row,
                       (struct need_row){ link_kinds[link.kind], workload_id(workload, link.parent),
                                          link.delay ? link.delay : NEVER, NULL });
}

/* An input has a size only if it comes with the job. */
static int64_t size_brought(const struct replay *replay, const struct workload_file *input)
{
    const struct workload *workload = replay->workload;

    if (input->size == SIZE_UNKNOWN ||
        (input->writer != NONE && window_has_job(&replay->window, workload, input->writer)) ||
        topology_find_file(replay->grid, names_text(workload->names, input->name)) != NONE)
        return NONE;
    return input->size;
}

static void add_links(GString *out, const struct replay *replay, int32_t row)
{
    const struct workload *workload = replay->workload;
    const struct job_needs needs = workload_needs(workload, row);

    for (int32_t i = 0; i < needs.after.count; i++)
        add_parent(out, replay, row, workload_link(workload, needs.after.first + i));
    if (needs.cancel != NEVER)
        add_timed_need(
            out, replay, row,
            (struct need_row){ "cancel", NULL, workload_cancel_time(workload, row), NULL });
    for (int32_t i = 0; i < needs.inputs.count; i++) {
        const struct workload_file file = workload_file(workload, needs.inputs.first + i);

        add_need(out, replay, row,
                 (struct need_row){ "input", names_text(workload->names, file.name),
                                    size_brought(replay, &file), NULL });
    }
    for (int32_t i = 0; i < needs.outputs.count; i++) {
        const struct workload_file file = workload_file(workload, needs.outputs.first + i);

        add_need(out, replay, row,
                 (struct need_row){ "output", names_text(workload->names, file.name), file.size,
                                    names_text(workload->names, file.site) });
    }
    if (needs.checkpoint_interval > 0) {
        g_autofree char *image = result_image_name(workload, row);

        add_need(out, replay, row,
                 (struct need_row){ "checkpoint", image, needs.checkpoint_size, NULL });
    }
}

/* The first site among the chunk's properties, or NONE. */
static int32_t site_named(const struct topology *grid, const struct chunk *chunk)
{
    if (!chunk->properties)
        return NONE;

    g_autofree char *words = g_strdup(chunk->properties);
    int32_t site = NONE;

    for (char *rest = words; rest && site == NONE;)
        site = topology_find_site(grid, strsep(&rest, ":"));
    return site;
}

static void add_parts(GString *out, const struct replay *replay, int32_t row)
{
    const struct shape *shape = workload_shape(replay->workload, row);

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        const int32_t site = site_named(replay->grid, chunk);

        if (site != NONE)
            add_need(out, replay, row,
                     (struct need_row){ "part", NULL, (int64_t)chunk->count * chunk->cores,
                                        replay->grid->sites[site].name });
    }
}

/* What its nodes must have, and over how many of them it must lie. */
static void add_layout(GString *out, const struct replay *replay, int32_t row)
{
    const struct shape *shape = workload_shape(replay->workload, row);
    int64_t nodes = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        const int64_t cores = (int64_t)chunk->count * chunk->cores;

        if (chunk->host)
            add_need(out, replay, row, (struct need_row){ "host", chunk->host, cores, NULL });
        if (chunk->properties && topology_find_site(replay->grid, chunk->properties) == NONE)
            add_need(out, replay, row,
                     (struct need_row){ "properties", chunk->properties, cores, NULL });
        if (shape->arrangement == ARRANGE_SCATTER)
            nodes += chunk->count;
        else if (shape->arrangement == ARRANGE_NODES)
            nodes = MAX(nodes, chunk->count);
    }
    if (nodes > 1)
        add_need(out, replay, row, (struct need_row){ "nodes", NULL, nodes, NULL });
    if (shape->arrangement == ARRANGE_PACK)
        add_need(out, replay, row, (struct need_row){ "pack", NULL, NONE, NULL });
}

/* What the grid's rules go by, besides the user. */
static void add_standing(GString *out, const struct replay *replay, int32_t row)
{
    const struct job_traits *traits = workload_traits(replay->workload, row);
    const struct names *names = replay->workload->names;

    if (traits->group != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "group", names_text(names, traits->group), NONE, NULL });
    if (traits->queue != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "queue", names_text(names, traits->queue), NONE, NULL });
    if (traits->account != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "account", names_text(names, traits->account), NONE, NULL });
    if (traits->qos != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "qos", names_text(names, traits->qos), NONE, NULL });
    if (replay_is_exempt(replay, row))
        add_need(out, replay, row, (struct need_row){ "exempt", NULL, NONE, NULL });
    if (workload_last_part(replay->workload, row) != row)
        add_need(out, replay, row, (struct need_row){ "pauses", NULL, NONE, NULL });
}

static int64_t add_product(int64_t sum, int64_t each, int32_t count)
{
    return each == 0 ? sum : sum + MIN(scale_down(each, count, 1), INT64_MAX - sum);
}

static void add_use(GString *out, const struct replay *replay, int32_t row, const char *resource)
{
    const int64_t amount = shape_use(workload_shape(replay->workload, row), resource);

    if (amount > 0)
        add_need(out, replay, row, (struct need_row){ "uses", resource, amount, NULL });
}

/* Of the nodes' consumables, and of a site's own resources that only limits count. */
static void add_uses(GString *out, const struct replay *replay, int32_t row)
{
    const char *uses = workload_shape(replay->workload, row)->uses;

    for (int32_t i = 0; i < replay->grid->consumable_count; i++)
        add_use(out, replay, row, replay->grid->consumables[i]);
    for (struct amount amount = { 0 }; uses && amounts_next(uses, &amount);) {
        g_autofree char *resource = g_strndup(amount.name, amount.name_length);

        if (topology_find_consumable(replay->grid, resource) == NONE)
            add_use(out, replay, row, resource);
    }
}

void result_rows_needs(GString *out, const struct replay *replay, int32_t row)
{
    const struct shape *shape = workload_shape(replay->workload, row);
    int64_t memory = 0;
    int64_t gpus = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        memory = add_product(memory, shape->chunks[i].memory, shape->chunks[i].count);
        gpus = add_product(gpus, shape->chunks[i].gpus, shape->chunks[i].count);
    }
    if (replay->workload->needs)
        add_links(out, replay, row);
    if (memory > 0)
        add_need(out, replay, row, (struct need_row){ "memory", NULL, memory, NULL });
    if (gpus > 0)
        add_need(out, replay, row, (struct need_row){ "gpus", NULL, gpus, NULL });
    if (replay_is_exclusive(replay, row))
        add_need(out, replay, row, (struct need_row){ "exclusive", NULL, NONE, NULL });
    add_uses(out, replay, row);
    add_parts(out, replay, row);
    add_layout(out, replay, row);
    if (topology_has_rules(replay->grid))
        add_standing(out, replay, row);
}
