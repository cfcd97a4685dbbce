/* estimates.h - qstat -T: when the server expects the waiting jobs to start. */
#ifndef PBSGRID_QSTAT_ESTIMATES_H
#define PBSGRID_QSTAT_ESTIMATES_H

#include "cmd/common/command.h"
#include "lib/base/units.h"

#include <time.h>

struct json_t;

/* Asks the command's server for a forecast. The caller frees the result with json_decref. It is
 * empty after a failure, which is reported. */
struct json_t *estimates_fetch(struct command *command);

/* In epoch seconds: the system's time, and a job's start or -1. */
time_t estimates_now(const struct json_t *estimates);
time_t estimated_start(const struct json_t *estimates, const char *id);

/* As one word, such as 14:30 or Jan03, kept in shown; an array's is that of its next member. NULL
 * for a job that does not wait, or will not start. */
const char *estimate_for(const struct json_t *estimates, const char *id, struct unit_text *shown);

#endif
