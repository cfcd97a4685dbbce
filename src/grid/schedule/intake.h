/* intake.h - takes jobs that are free to go, and hands them to the model's scheduler: at once, or
 * in a batch as each period ends. */
#ifndef PBSGRID_SCHEDULE_INTAKE_H
#define PBSGRID_SCHEDULE_INTAKE_H

#include "grid/state/job.h"

struct intake *intake_create(void);
void intake_destroy(struct intake *intake);

void intake_accept(struct grid *grid, struct job *job);

/* When the present period ends; NEVER while no job waits for that. */
int64_t intake_timer(const struct grid *grid);
void intake_set_timer(struct grid *grid, int64_t time);
void intake_end_period(struct grid *grid);

#endif
