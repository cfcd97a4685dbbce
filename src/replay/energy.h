/* energy.h - what a grid's nodes draw during a replay's window. A node draws its idle power, and
 * for each core in use an equal part of the rest of its busy power. One that is down draws none. */
#ifndef PBSGRID_REPLAY_ENERGY_H
#define PBSGRID_REPLAY_ENERGY_H

#include "contract/record.h"
#include "resource/topology.h"

/* The joules that a run adds to its nodes' idle draw in that much time. */
double energy_of_run(const struct topology *grid, const struct job_status *run, int64_t time);

/* The joules that the nodes draw while idle. The grid's changes must be on the same clock. */
double energy_idle(const struct topology *grid, int64_t start, int64_t end);

/* How many nodes state their power. */
int32_t energy_metered_nodes(const struct topology *grid);

#endif
