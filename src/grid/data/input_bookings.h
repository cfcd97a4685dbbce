/* input_bookings.h - what a job holds for its inputs: pins, bandwidth and transfers. Each request
 * is all or nothing. After a failure the caller cancels the job's other bookings. */
#ifndef PBSGRID_DATA_INPUT_BOOKINGS_H
#define PBSGRID_DATA_INPUT_BOOKINGS_H

#include "grid/state/job.h"

struct input_bookings *input_bookings_create(void);
void input_bookings_destroy(struct input_bookings *bookings);

/* Pins the plan's local files, and books the bandwidth for reading during the run. */
bool inputs_book_reads(struct grid *grid, struct job *job, const struct booking_plan *plan);

/* Books the sources, routes and space of the plan's transfers. On success the caller must start
 * them at once, through inputs_start_transfers. */
bool inputs_book_transfers(struct grid *grid, struct job *job, const struct booking_plan *plan);
void inputs_start_transfers(struct grid *grid, struct job *job, struct booking_plan *plan);

/* Takes again what a job that was saved had. */
void inputs_resume(struct grid *grid, struct job *job);
/* Gives back the job's reads, pins and transfers. */
void inputs_release(struct grid *grid, struct job *job);

#endif
