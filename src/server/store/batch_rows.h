/* batch_rows.h - a batch system in the store: all of it but its engine. */
#ifndef PBSGRID_STORE_BATCH_ROWS_H
#define PBSGRID_STORE_BATCH_ROWS_H

#include "batch/jobs/batch.h"
#include "server/store/store.h"

/* Writes what the notice says has changed, if the store keeps that. */
void batch_rows_take_notice(struct store *store, struct batch *batch, const struct notice *notice);

/* Writes the counters and the members that have changed. */
void batch_rows_save(struct store *store, struct batch *batch);

/* Fills a batch system that has an empty config and no engine yet. */
int batch_rows_load(struct store *store, struct batch *batch, const struct topology *topology,
                    struct error *err);

#endif
