/* why.h - why a site won or lost, by the rule of the model that chose. */
#ifndef PBSGRID_PLACE_WHY_H
#define PBSGRID_PLACE_WHY_H

#include "place/placement.h"

/* A clause, which the caller frees. */
char *placement_explain_site(const struct placement *placement, int32_t site);

#endif
