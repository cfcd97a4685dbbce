/* future.h - the future of a system, found by letting it run. Only for a forked copy. */
#ifndef PBSGRID_REQUESTS_FUTURE_H
#define PBSGRID_REQUESTS_FUTURE_H

#include "server/requests/exchange.h"

#include <jansson.h>

/* Call before the drain, and before jobs are added. */
void future_begin(struct system *system);

/* Submits the FORECAST_SCRIPT at that index of the request's arguments. NULL if it is refused. Call
 * batch_settle next. */
struct family *future_submit(const struct exchange *exchange, size_t index, struct error *err);

/* What a job is and where it stands, as "pbsgrid forecast --json" prints it. */
json_t *future_describe_job(const struct system *system, const struct live_job *job);
/* After the drain: adds what became of it. */
void future_add_fate(const struct system *system, const struct live_job *job, json_t *json);

int64_t future_cores(const struct live_job *job); /* of its latest run */

/* Null until it has ended, here or at another server. */
json_t *future_exit_status(const struct live_job *job);

#endif
