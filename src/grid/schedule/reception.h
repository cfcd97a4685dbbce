/* reception.h - takes jobs that are free to go, and hands them to the model's scheduler: at once,
 * or in a batch as each period ends. */
#ifndef PBSGRID_SCHEDULE_RECEPTION_H
#define PBSGRID_SCHEDULE_RECEPTION_H

#include "grid/state/job.h"

struct reception *reception_create(void);
void reception_destroy(struct reception *reception);

void reception_accept(struct grid *grid, struct job *job);

/* When the present period ends; NEVER while no job waits for that. */
int64_t reception_timer(const struct grid *grid);
void reception_set_timer(struct grid *grid, int64_t time);
void reception_end_period(struct grid *grid);

#endif
