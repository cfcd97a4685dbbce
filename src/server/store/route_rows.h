/* route_rows.h - what routing between servers keeps in the store. */
#ifndef PBSGRID_STORE_ROUTE_ROWS_H
#define PBSGRID_STORE_ROUTE_ROWS_H

#include "base/archive.h"
#include "batch/jobs/batch.h"
#include "server/store/store.h"

void route_rows_take_notice(struct store *store, const struct batch *batch,
                            const struct notice *notice);

/* Once the batch system has its jobs. */
int route_rows_load(struct store *store, struct batch *batch, struct error *err);

/* For the rows of a family and of a job. */
void archive_departure(struct archive archive, struct family *family);
void archive_away(struct archive archive, struct live_job *job);

#endif
