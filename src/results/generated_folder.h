/* generated_folder.h - writes a synthetic grid and job table as grid.xml and jobs.csv. */
#ifndef PBSGRID_RESULTS_GENERATED_FOLDER_H
#define PBSGRID_RESULTS_GENERATED_FOLDER_H

#include "study/synthetic.h"

/* Takes all the source's jobs, one at a time. It replaces only files that it wrote and that are
 * unchanged, and those only once the new ones are complete. comment goes at the top of grid.xml. */
int generated_folder_write(const char *path, const struct topology *grid, struct job_source *source,
                           const char *comment, struct error *err);

#endif
