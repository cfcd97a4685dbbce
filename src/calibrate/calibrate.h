/* calibrate.h - fits what a site did to the starts that its log records
 * (docs/guides/calibration.md). It is the step after study_create, and changes nothing that it is
 * given:
 *
 *     calibration = calibration_create(workload, grid, settings, progress, err);
 *     replay.grid = fitted = calibration_apply(calibration, study->grid);
 */
#ifndef PBSGRID_CALIBRATE_H
#define PBSGRID_CALIBRATE_H

#include "calibrate/search.h"
#include "study/study.h"

struct calibration {
    struct study *study; /* what was fitted to: the workload without --load, --slack and --data */
    struct fit fit;
    /* The check: rules fitted to the jobs before split, tried on those after it. With too few
     * jobs for that, split is NEVER. */
    int64_t split;
    struct errors second_half;
    rule_list harmful; /* of those rules, the ones that made it worse; neither fit has their like */
};

/* Takes what study_create takes, which must outlive the result. NULL on failure: ERR_USAGE where
 * nothing is recorded that could be fitted to. It uses a second thread while it runs. */
struct calibration *calibration_create(const struct workload *workload, const struct topology *grid,
                                       const struct settings *settings, struct progress progress,
                                       struct error *err);
void calibration_destroy(struct calibration *calibration); /* may be NULL */

/* A copy of the grid with the fitted rules, which the caller owns. The grid must have the sites and
 * nodes that were fitted to, as that of any study with the same grid file and --sites-from has. */
struct topology *calibration_apply(const struct calibration *calibration,
                                   const struct topology *grid);

/* One of its rules in words, to be freed with g_free. */
char *calibration_describe(const struct calibration *calibration, const struct rule *rule);

#endif
