/* rows.h - the saved form of each part of the state. Every function both saves and loads; loading
 * fills what is saved, and leaves what is derived to state.c. Field names are a stored format. */
#ifndef PBSGRID_SAVED_ROWS_H
#define PBSGRID_SAVED_ROWS_H

#include "base/archive.h"
#include "engine/internal.h"
#include "grid/data/transfers.h"
#include "grid/state/advances.h"

/* grid_rows.c */
void row_header(struct archive archive, struct grid *grid);
void row_rules(struct archive archive, struct engine *engine);
void row_conditions(struct archive archive, struct grid *grid);
void row_site(struct archive archive, struct grid *grid, int32_t site);

/* data_rows.c. Loading a file makes it and its replicas, and returns it. */
struct file *row_file(struct archive archive, struct grid *grid, struct file *file);
void row_transfer(struct archive archive, struct grid *grid, struct transfer *transfer);
void row_movement(struct archive archive, struct grid *grid, struct movement *movement);

/* job_rows.c. Files must be loaded before transfers, and both before jobs. */
void row_advance(struct archive archive, struct grid *grid, struct advance *advance);
void row_job(struct archive archive, struct grid *grid, struct job *job);

#endif
