/* overview.h - a live system as "pbsgrid status --json" prints it. */
#ifndef PBSGRID_REQUESTS_OVERVIEW_H
#define PBSGRID_REQUESTS_OVERVIEW_H

#include "server/state/system.h"

#include <jansson.h>

json_t *overview_of(const struct system *system);

#endif
