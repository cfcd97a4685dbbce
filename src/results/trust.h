/* trust.h - how far a replay can be believed, and what was fitted to make it so. */
#ifndef PBSGRID_RESULTS_TRUST_H
#define PBSGRID_RESULTS_TRUST_H

#include "results/replay_report.h"

#include <jansson.h>

/* Why the waits are not to be trusted, and what to try, to be freed with g_free; otherwise NULL. */
char *trust_advice(const struct replay_report *report);

/* What to bear in mind about the grid's fitted rules; NULL if it has none. */
const char *trust_fitted_note(const struct topology *grid);

/* The table's line on the check of a calibration, which may be NULL. */
void trust_add_second_half(GString *out, const struct calibration *calibration);

/* The table's lines on fitted rules, if there are any or a calibration looked for them. */
void trust_add_fitted(GString *out, const struct replay_report *report);

/* The same for summary.json: a new object, or null without a calibration. */
json_t *trust_calibration_json(const struct calibration *calibration);

#endif
