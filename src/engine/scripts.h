/* scripts.h - counts the scripts that run on each machine: a joined node, or the server's own,
 * which has all the other nodes. A job's scripts run on the machine of its first node. */
#ifndef PBSGRID_ENGINE_SCRIPTS_H
#define PBSGRID_ENGINE_SCRIPTS_H

#include "engine/run_rules.h"
#include "grid/state/job.h"

struct scripts;

/* No run is counted yet. It borrows the grid, and has its disciplines pass over a full machine. */
struct scripts *scripts_create(struct grid *grid, const struct run_rules *rules);
void scripts_destroy(struct scripts *scripts);

/* A run with that many scripts begins, or with a negative count ends. */
void scripts_count(struct scripts *scripts, const struct job *job, int64_t count);

/* Whether there is no room for so many on the nodes that the job has booked, or with none anywhere.
 * A job with more scripts than the limit runs alone. */
bool scripts_lack_room(const struct scripts *scripts, const struct job *job, int64_t count);

#endif
