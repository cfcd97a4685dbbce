#include "grid/state/advances.h"

void advance_free(struct advance *advance)
{
    for (int32_t i = 0; i < advance->occurrences.count; i++)
        LIST_FREE(advance->occurrences.items[i].shares);
    LIST_FREE(advance->occurrences);
    LIST_FREE(advance->runs);
    g_free(advance);
}

void advance_add(struct grid *grid, struct advance *advance)
{
    if (!grid->advances)
        grid->advances = g_ptr_array_new_with_free_func((GDestroyNotify)advance_free);
    g_ptr_array_add(grid->advances, advance);
    advance_changed(grid, advance);
}

void advance_remove(struct grid *grid, const struct advance *advance)
{
    grid_touch(grid, ROW_ADVANCE, advance->id);
    g_ptr_array_remove(grid->advances, (gpointer)advance);
    if (grid->advances->len == 0)
        g_clear_pointer(&grid->advances, g_ptr_array_unref);
}

struct advance *advance_find(const struct grid *grid, int64_t id)
{
    for (guint i = 0; grid->advances && i < grid->advances->len; i++)
        if (((const struct advance *)grid->advances->pdata[i])->id == id)
            return grid->advances->pdata[i];
    return NULL;
}

/* Both names are the grid's own texts. */
struct advance *advance_of_queue(const struct grid *grid, const char *queue)
{
    for (guint i = 0; grid->advances && i < grid->advances->len; i++)
        if (((const struct advance *)grid->advances->pdata[i])->queue == queue)
            return grid->advances->pdata[i];
    return NULL;
}

struct job *advance_run(const struct grid *grid, const struct advance *advance, int32_t index)
{
    struct job *job = job_find(grid, advance->runs.items[index]);

    return job && job->state == JOB_RUNNING && job->nodes.cover != COVER_NONE &&
                   job->queue == advance->queue
               ? job
               : NULL;
}

bool advance_is_in_use(const struct grid *grid, const struct advance *advance)
{
    for (int32_t i = 0; i < advance->runs.count; i++)
        if (advance_run(grid, advance, i))
            return true;
    return false;
}

int64_t advance_edge(const struct advance *advance)
{
    return advance->begun ? advance->occurrences.items[0].end : advance->occurrences.items[0].start;
}

int64_t advances_next_edge(const struct grid *grid)
{
    int64_t next = NEVER;

    for (guint i = 0; grid->advances && i < grid->advances->len; i++)
        next = MIN(next, advance_edge(grid->advances->pdata[i]));
    return next;
}

void advance_changed(struct grid *grid, const struct advance *advance)
{
    grid_touch(grid, ROW_ADVANCE, advance->id);
    grid_post(grid, EVENT_OCCURRENCE, advance_edge(advance), advance->id);
}
