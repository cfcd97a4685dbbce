/* job_rows.h - jobs in the store. A family's script and attributes are written once for all its
 * members, and a member whenever it changes. */
#ifndef PBSGRID_STORE_JOB_ROWS_H
#define PBSGRID_STORE_JOB_ROWS_H

#include "batch/jobs/jobs.h"
#include "server/store/store.h"

void job_rows_add(struct store *store, const struct family *family, const GString *script);
void job_rows_save_family(struct store *store, const struct family *family);
void job_rows_remove(struct store *store, const struct family *family);

/* Writes the members that are unsaved. */
void job_rows_save(struct store *store, struct jobs *jobs);

/* Into jobs that are empty. */
int job_rows_load(struct store *store, struct jobs *jobs, const struct config *config,
                  const struct topology *topology, struct error *err);

#endif
