/* generated_folder.h - writes a synthetic grid and job table as grid.xml and jobs.csv. */
#ifndef PBSGRID_RESULTS_GENERATED_FOLDER_H
#define PBSGRID_RESULTS_GENERATED_FOLDER_H

#include "study/synthetic.h"
#include "workload/workload.h"

/* Takes all the source's jobs, one at a time. It replaces only files that it wrote and that are
 * unchanged, and those only once the new ones are complete. comment goes at the top of grid.xml. */
int generated_folder_write(const char *path, const struct topology *grid, struct job_source *source,
                           const char *comment, struct error *err);

/* Fills a zeroed spec with what made a workload, given its inputs. ERR_USAGE unless that is one
 * unedited job table with the grid.xml that it was generated with beside it. */
int generated_recipe(const GPtrArray *inputs, struct synthetic *spec, struct error *err);

/* The jobs that the spec gives under that seed, read for a grid as workload_read does it. The
 * caller owns the result; NULL on failure. */
struct workload *generated_redraw(const struct synthetic *spec, int64_t seed,
                                  const struct topology *grid, struct error *err);

#endif
