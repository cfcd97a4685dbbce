/* cases.h - which variants can be set against each other, and against which baseline. Options that
 * change the jobs themselves, such as --load, make cases, and are no choices to be ranked. */
#ifndef PBSGRID_COMPARE_CASES_H
#define PBSGRID_COMPARE_CASES_H

#include "compare/variants.h"

bool axis_makes_cases(const struct axis *axis);

/* Gives each allowed variant its case. baseline is the text of --baseline, or NULL. */
int cases_assign(struct variants *variants, const char *baseline, struct error *err);

/* The site as it is: the first baseline, or else the first variant. */
const struct variant *cases_today(const struct variants *variants);

#endif
