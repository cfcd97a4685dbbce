/* search.h - keeps, of the rules that the log bears out, those that a replay shows to help. */
#ifndef PBSGRID_SEARCH_H
#define PBSGRID_SEARCH_H

#include "calibrate/trial.h"

struct errors {
    struct scores without, with; /* the fitted rules */
};

struct fit {
    rule_list rules;  /* in the order in which they were kept */
    GPtrArray *lists; /* that they point to */
    struct errors errors;
    int32_t replays;
};

/* Changes the evidence's simulated starts. No rule is on the subject of a barred one. Fails only if
 * the replay without rules does. The caller clears the fit in either case. */
int search_rules(struct evidence *evidence, const rule_list *barred, struct progress progress,
                 struct fit *fit, struct error *err);
void fit_clear(struct fit *fit);

#endif
