/* forecast.h - the future of a system, found by letting it run. Only for a forked copy. */
#ifndef PBSGRID_REQUESTS_FORECAST_H
#define PBSGRID_REQUESTS_FORECAST_H

#include "server/requests/exchange.h"

#include <jansson.h>

/* Call before the drain, and before jobs are added. */
void forecast_begin(struct system *system);

/* What a job is and where it stands, as "pbsgrid forecast --json" prints it. */
json_t *forecast_describe_job(const struct system *system, const struct live_job *job);
/* After the drain: adds what became of it. */
void forecast_add_fate(const struct system *system, const struct live_job *job, json_t *json);

int64_t forecast_cores(const struct live_job *job); /* of its latest run */

#endif
