/* logs.h - what the server writes in its accounting log and its own. */
#ifndef PBSGRID_STATE_LOGS_H
#define PBSGRID_STATE_LOGS_H

#include "server/state/system.h"

/* Torque's bits of log_events. */
enum log_event {
    LOG_SYSTEM = 0x2,
    LOG_ADMIN = 0x4,
    LOG_JOB = 0x8,
    LOG_JOB_USAGE = 0x10,
    LOG_SECURITY = 0x20,
    LOG_DEBUG = 0x80,
    LOG_DEBUG2 = 0x100,
};

/* kind is Svr, Que, node, Job or Req. */
void log_event(struct system *system, enum log_event event, const char *kind, const char *object,
               const char *format, ...) G_GNUC_PRINTF(5, 6);
void log_job(struct system *system, enum log_event event, const struct live_job *job,
             const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Writes the accounting record of what has happened to a job, and the server log's line. */
void log_notice(struct system *system, const struct notice *notice);

#endif
