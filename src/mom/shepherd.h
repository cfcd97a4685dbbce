/* shepherd.h - the process that sees one run through, from stage-in to the delivery of its output.
 * It adopts all that the job starts, and ends that as qdel would if its mom goes. */
#ifndef PBSGRID_MOM_SHEPHERD_H
#define PBSGRID_MOM_SHEPHERD_H

#include "mom/run.h"

/* For a new child of the mom. It leaves its MOM_END in the folder and on the channel, and exits. */
G_NORETURN void shepherd_run(const struct setting *setting, const mom_message *start,
                             const char *folder, int channel, int hatch);

#define SHEPHERD_KILLED "its shepherd was killed"

/* For a run whose shepherd has gone without clearing up. The caller owns the end's texts. */
mom_end shepherd_salvage(const struct setting *setting, const char *id, const char *folder,
                         const char *trouble);

#endif
