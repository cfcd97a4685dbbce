/* idle_spells.h - the long times in which a log shows no job on a node. */
#ifndef PBSGRID_WAITING_IDLE_SPELLS_H
#define PBSGRID_WAITING_IDLE_SPELLS_H

#include "workload/workload.h"

/* A host with no job for so long may have been out of service. */
#define ABSENCE DAY

struct idle_spell {
    int32_t node;
    int64_t start, end; /* within the log's first and last record */
};

typedef LIST_OF(struct idle_spell) idle_spell_list;

/* Those of ABSENCE or more, by node and then by time; none for a trace. The caller frees them. */
idle_spell_list idle_spells_find(const struct workload *workload, const struct topology *grid);

/* The node on which the job's recorded share ran, or NONE. */
int32_t recorded_node(const struct workload *workload, const struct topology *grid, int32_t row,
                      int32_t share);

#endif
