/* trial.h - one replay under some rules, and how near it comes to the record. */
#ifndef PBSGRID_CALIBRATE_TRIAL_H
#define PBSGRID_CALIBRATE_TRIAL_H

#include "calibrate/evidence.h"

/* As in a summary. */
struct scores {
    double error, distance, mean_ratio, p90_ratio;
    double recorded_mean; /* seconds */
};

struct scores scores_of(const struct summary *summary);

struct rule_trial {
    struct topology *grid;
    int64_t *starts; /* by row; NEVER for a job that did not run */
    const struct workload *workload;
    int32_t unrun; /* but for the jobs that never ran in the record either */
    struct scores scores;
};

/* The caller clears the trial, also after a failure. */
int rule_trial_run(struct rule_trial *trial, const struct replay *replay, const rule_list *rules,
                   struct error *err);
void rule_trial_clear(struct rule_trial *trial);

#endif
