/* recorded_room.h - what the recorded runs leave free of each node, and whether a job fits there.
 */
#ifndef PBSGRID_WAITING_RECORDED_ROOM_H
#define PBSGRID_WAITING_RECORDED_ROOM_H

#include "study/study.h"

/* What a test of fit counts besides cores. Each includes those before it. */
enum fit_depth { FIT_CORES, FIT_MEMORY, FIT_GPUS, FIT_IN_SERVICE, FIT_IN_USE };

struct recorded_room;

/* The study, which is borrowed, must be the plain one on the inferred grid. */
struct recorded_room *recorded_room_create(const struct study *study);
void recorded_room_destroy(struct recorded_room *room);

/* The site of the server that had the row. */
int32_t recorded_room_site(const struct recorded_room *room, int32_t row);

/* sign is 1 as the row's run starts, and -1 as it ends. cores are those of its shape. */
void recorded_room_use(struct recorded_room *room, int32_t row, int64_t cores, int32_t sign);

/* The time matters only for FIT_IN_SERVICE, which leaves out hosts that joined late or left early,
 * and for FIT_IN_USE, which leaves out all in an idle spell. For the latter it must never go back.
 */
bool recorded_room_fits(struct recorded_room *room, int32_t row, enum fit_depth depth,
                        int64_t time);

#endif
