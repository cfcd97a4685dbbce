/* calendar.h - relates a workload's clock to the wall clock of the site that recorded it.
 * A "local" time counts from 1970 as though that wall clock showed UTC. The offset between the two
 * is learnt from the workload, and never from the zone of this machine. */
#ifndef PBSGRID_TEXT_CALENDAR_H
#define PBSGRID_TEXT_CALENDAR_H

#include "lib/base/units.h"

#include "base/array.h"
#include <stdbool.h>

struct calendar_point {
    int64_t local, offset; /* local - offset is the workload's time */
};

/* Zero it to start. With no points the offset is 0. */
struct calendar {
    LIST_OF(struct calendar_point) points;
};

/* Notes the offset in force at a local time. Call calendar_finish after the last. */
void calendar_add(struct calendar *calendar, int64_t local, int64_t offset);
/* The same for all of the zone's offsets between two times of a clock that reads 0 at epoch. */
void calendar_follow_zone(struct calendar *calendar, GTimeZone *zone, int64_t epoch, int64_t from,
                          int64_t until);
void calendar_finish(struct calendar *calendar);
void calendar_clear(struct calendar *calendar);

/* All use the offset of the nearest point. */
int64_t calendar_offset(const struct calendar *calendar, int64_t time);
int64_t calendar_time(const struct calendar *calendar, int64_t local);
struct unit_text calendar_format(const struct calendar *calendar, int64_t time);

struct civil_time {
    int32_t year, month, day, hour, minute, second;
};

/* False for a day or a time of day that does not exist. */
bool calendar_local(const struct civil_time *civil, int64_t *local);
/* 2016-06-10, with or without a time of day after a T or a space. */
bool calendar_parse(const char *text, int64_t *local);

#endif
