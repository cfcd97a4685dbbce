/* import.h - makes a grid from what a cluster or OptorSim has already written
 * (docs/reference/grid-file.md). */
#ifndef PBSGRID_IMPORT_IMPORT_H
#define PBSGRID_IMPORT_IMPORT_H

#include "resource/topology.h"

struct import;

struct import *import_create(void);
void import_destroy(struct import *import); /* may be NULL */

/* Reads a file, a folder or "-"; the content tells the format. The nodes that it describes belong
 * to site, which is NULL for the default one. */
int import_read(struct import *import, const char *path, const char *site, struct error *err);

/* Once, after the last file. The caller owns the result; NULL on failure. */
struct topology *import_finish(struct import *import, struct error *err);

/* Whether the files describe kinds of job. */
bool import_has_jobs(const struct import *import);
/* Draws jobs of those kinds for the finished grid. The caller frees the text; NULL on failure. */
char *import_job_table(struct import *import, const struct topology *grid, int64_t seed,
                       struct error *err);

/* Sentences on what was left out or assumed. They last as long as the import. */
const GPtrArray *import_notes(const struct import *import);

#endif
