#include "study/idle_grid.h"

#include "resource/fit.h"

struct idle_grid {
    const struct topology *grid;
    int64_t now;
    struct tables *tables;
    struct needs *needs;
    struct fitter *fitter;
    struct allocation found;
};

struct idle_grid *idle_grid_create(const struct topology *grid)
{
    struct idle_grid *idle = g_new0(struct idle_grid, 1);

    idle->grid = grid;
    idle->tables = tables_create(grid, &idle->now);
    idle->needs = needs_create(grid);
    idle->fitter = fitter_create(grid);
    return idle;
}

void idle_grid_destroy(struct idle_grid *idle)
{
    if (!idle)
        return;
    LIST_FREE(idle->found.shares);
    fitter_destroy(idle->fitter);
    needs_destroy(idle->needs);
    tables_destroy(idle->tables);
    g_free(idle);
}

bool idle_grid_holds(struct idle_grid *idle, const struct shape *shape)
{
    const struct need *need = needs_intern(idle->needs, shape);
    struct fit_query query = {
        .tables = idle->tables, .need = need, .deadline = NEVER, .by_count = need->fluid
    };

    for (; query.site < idle->grid->site_count; query.site++)
        if (fitter_find(idle->fitter, &query, &idle->found))
            return true;
    return false;
}
