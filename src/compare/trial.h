/* trial.h - one replay that leaves only its summary, for those who make many of one workload. */
#ifndef PBSGRID_COMPARE_TRIAL_H
#define PBSGRID_COMPARE_TRIAL_H

#include "calibrate/calibrate.h"

#include <jansson.h>

/* All is borrowed, and none is changed. */
struct trial {
    const struct workload *workload;
    const struct topology *grid; /* NULL to infer it */
    const struct settings *settings;
    const struct calibration *calibration; /* may be NULL; of a grid with the same sites */
};

/* Returns the text of summary.json, which the caller frees, or NULL. */
char *trial_run(const struct trial *trial, struct progress progress, struct error *err);

/* What a summary says was inferred, synthetic or fitted, as an object of sentences. The caller owns
 * the result. */
json_t *trial_notes(const json_t *summary);

#endif
