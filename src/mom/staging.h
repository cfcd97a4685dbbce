/* staging.h - the real copies behind -W stagein and -W stageout. The engine has timed the one, and
 * will time the other. No file is overwritten, and none is removed that was there before. */
#ifndef PBSGRID_MOM_STAGING_H
#define PBSGRID_MOM_STAGING_H

#include "lib/base/error.h"
#include "mom/run.h"

struct staging;

struct staging *staging_create(struct run *run);

/* Waits for runs that stage the same paths, makes the private folder if one is called for, and
 * copies the inputs. It stops at the first failure, and does nothing for a run that is stopped. */
int stage_in(struct staging *staging, struct error *err);

/* Appends a line to failures for each file that fails, and returns whether all have left. */
bool stage_out(struct staging *staging, GString *failures);

/* Clears away, and frees staging. If the outputs have not all left, what the job has made is kept,
 * and failures says where. A job that has failed is told where it ran. */
void staging_finish(struct staging *staging, bool failed, GString *failures);

/* The same for a run whose shepherd was killed. */
void staging_salvage(const struct setting *setting, const char *id, const char *run_folder,
                     GString *failures);

#endif
