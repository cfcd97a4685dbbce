/* small_grid.h - an engine on one core at site a, whose file f takes 10 s to come from site b. */
#ifndef PBSGRID_ENGINE_SMALL_GRID_H
#define PBSGRID_ENGINE_SMALL_GRID_H

#include "engine/engine.h"

#define SMALL_GRID_JOBS 3

struct small_grid {
    struct topology *topology;
    struct grid_options options;
    struct engine *engine;

    /* What the records have said. */
    struct job_status jobs[SMALL_GRID_JOBS], interrupted;
    int32_t orders[ORDER_COPY + 1];
    int64_t copy; /* the transfer of the last ORDER_COPY */
    struct condition_record condition;
    int32_t conditions;
};

/* discipline may be NULL for the default. */
void small_grid_open(struct small_grid *grid, const struct discipline *discipline);
/* The same, on the grid of that text. */
void small_grid_open_on(struct small_grid *grid, const char *text,
                        const struct discipline *discipline);
void small_grid_close(struct small_grid *grid);

/* Replaces the engine by one made from its saved rows. edit may be NULL; it changes a job's row. */
void small_grid_restore(struct small_grid *grid, void (*edit)(GString *row));

/* Of one core for 100 s, with no deadline and no files. */
struct job_spec small_grid_job(int64_t id);
void small_grid_reads(struct job_spec *spec);

/* Submits the job now, and finishes the instant. */
void small_grid_submit(struct small_grid *grid, struct job_spec spec);

#endif
