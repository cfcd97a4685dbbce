/* alarm.h - what a replay does to a row at a set time. */
#ifndef PBSGRID_REPLAY_ALARM_H
#define PBSGRID_REPLAY_ALARM_H

#include "engine/engine.h"

enum alarm { ALARM_CANCEL, ALARM_RELEASE, ALARM_RESUME, ALARM_RESERVE, ALARM_LEAVE, ALARM_KINDS };

static inline void alarm_set(struct engine *engine, int64_t time, enum alarm kind, int32_t row)
{
    engine_set_alarm(engine, time, (int64_t)row * ALARM_KINDS + kind);
}

static inline enum alarm alarm_kind(int64_t number)
{
    return (enum alarm)(number % ALARM_KINDS);
}

static inline int32_t alarm_row(int64_t number)
{
    return (int32_t)(number / ALARM_KINDS);
}

#endif
