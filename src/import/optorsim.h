/* optorsim.h - a grid and its jobs in the configuration files of the OptorSim simulator. formats.h
 * has the readers. */
#ifndef PBSGRID_IMPORT_OPTORSIM_H
#define PBSGRID_IMPORT_OPTORSIM_H

#include "resource/topology.h"

struct optorsim;

struct optorsim *optorsim_create(void);
void optorsim_destroy(struct optorsim *optorsim); /* may be NULL */

/* Fills an empty grid with what has been read, and appends to notes. */
int optorsim_build(const struct optorsim *optorsim, struct topology *grid, GPtrArray *notes,
                   struct error *err);

#define OPTORSIM_TABLE_HEADER "id,submit,runtime,nodes,queue,inputs\n"

/* A job table for the grid that was built. The caller frees it; NULL on failure. */
char *optorsim_job_table(const struct optorsim *optorsim, const struct topology *grid, int64_t seed,
                         GPtrArray *notes, struct error *err);
bool optorsim_has_jobs(const struct optorsim *optorsim);

#endif
