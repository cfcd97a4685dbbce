/* replication.h - the replication services, DRS and each site's LDRS. */
#ifndef PBSGRID_DATA_REPLICATION_H
#define PBSGRID_DATA_REPLICATION_H

#include "grid/booking/catalogue.h"

/* Whether the site is to keep the file that it fetches, if it fits. */
bool drs_keeps(const struct grid *grid, const struct file *file, int32_t site);

void drs_count_read(struct grid *grid, struct file *file, int32_t reader, int32_t source);

/* Ends a replication period: pushes popular files, and starts the counts again. */
void drs_push(struct grid *grid);

#endif
