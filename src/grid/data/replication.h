/* replication.h - which fetched files a site keeps, and which popular ones are pushed to it. */
#ifndef PBSGRID_DATA_REPLICATION_H
#define PBSGRID_DATA_REPLICATION_H

#include "grid/state/file.h"
#include "grid/state/grid.h"

struct replication *replication_create(void);
void replication_destroy(struct replication *replication);

/* Whether the site is to keep the file that it fetches, if it fits. */
bool replication_keeps(const struct grid *grid, const struct file *file, int32_t site);

/* reader and source are sites, and the same for a local read. */
void replication_count_read(struct grid *grid, struct file *file, int32_t reader, int32_t source);
/* Takes up the reads of a file that was saved. */
void replication_resume(struct grid *grid, struct file *file);

/* When the present period ends; NEVER while no read has been counted. */
int64_t replication_timer(const struct grid *grid);
void replication_set_timer(struct grid *grid, int64_t time);

/* Ends a period: pushes popular files, and starts the counts again. */
void replication_push(struct grid *grid);

#endif
