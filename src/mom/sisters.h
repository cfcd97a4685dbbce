/* sisters.h - the steps that a mother superior has its sisters take, and a sister's run, which is
 * those steps. For a run without a team, the first three do nothing. */
#ifndef PBSGRID_MOM_SISTERS_H
#define PBSGRID_MOM_SISTERS_H

#include "lib/base/error.h"
#include "mom/run.h"

/* Each waits for all the sisters, however long one is cut off, unless the run is to end. */

/* They run their prologues. Returns the status of one that failed, with the cause in err, or 0. */
int32_t sisters_begin(struct run *run, struct error *err);
/* They end what the script has left running, and send the last of its output. */
void sisters_clear(struct run *run);
/* They run their epilogues. err is set if one was refused. */
void sisters_finish(struct run *run, int32_t status, struct error *err);

/* Returns when the server has dismissed it or its mom has gone: true if that was after the last
 * step. */
bool sister_serve(struct run *run);

#endif
