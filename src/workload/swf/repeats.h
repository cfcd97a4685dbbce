/* repeats.h - tells apart the jobs of traces that have one id. */
#ifndef PBSGRID_SWF_REPEATS_H
#define PBSGRID_SWF_REPEATS_H

#include "workload/workload.h"

/* Names the second job of an id ID#2, and so on. Each job must still be one row. */
void repeats_rename(struct workload *workload);

#endif
