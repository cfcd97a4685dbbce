/* origins.h - --sites-from: which site each job comes from. */
#ifndef PBSGRID_ORIGINS_H
#define PBSGRID_ORIGINS_H

#include "workload/workload.h"

/* Finds the name of the site for each of the workload's traits, or NULL where the origin stays as
 * it is. key is the option's value, or NULL for the default. grid is NULL if it is to be inferred.
 * Gives *sites NULL if no origin changes; otherwise the caller owns it, and how has a sentence. */
int origins_choose(const struct workload *workload, const struct topology *grid, const char *key,
                   GPtrArray **sites, GString *how, struct error *err);

#endif
