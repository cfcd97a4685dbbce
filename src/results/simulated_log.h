/* simulated_log.h - turns a replay's records into those of a Torque accounting log. */
#ifndef PBSGRID_RESULTS_SIMULATED_LOG_H
#define PBSGRID_RESULTS_SIMULATED_LOG_H

#include "replay/replay.h"

struct simulated_log;

/* The replay is borrowed. */
struct simulated_log *simulated_log_create(const struct replay *replay);
void simulated_log_destroy(struct simulated_log *log); /* may be NULL */

/* The lines that the log has for the record, which may be none. They last until the next call. */
const char *simulated_log_lines(struct simulated_log *log, const struct record *record);

/* The name of the file that has that time's lines. */
struct unit_text simulated_log_day(const struct simulated_log *log, int64_t time);

#endif
