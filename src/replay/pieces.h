/* pieces.h - the pieces of runs that preemption has suspended. They are kept until the run's end,
 * which shows whether they were parts of the job's run or work that is lost. */
#ifndef PBSGRID_REPLAY_PIECES_H
#define PBSGRID_REPLAY_PIECES_H

#include "contract/record.h"

struct pieces;

/* out gets each record, with a run's pieces just before the record that ends it: as RECORD_PART,
 * after which the job's last record has no nodes, or as preempted RECORD_INTERRUPTION. */
struct pieces *pieces_create(struct record_sink out);
void pieces_destroy(struct pieces *pieces); /* may be NULL */

void pieces_take(struct pieces *pieces, const struct record *record);

#endif
