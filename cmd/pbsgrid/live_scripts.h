/* live_scripts.h - scripts that a live system is asked about, without their being submitted. */
#ifndef PBSGRID_PBSGRID_LIVE_SCRIPTS_H
#define PBSGRID_PBSGRID_LIVE_SCRIPTS_H

#include "batch/attributes/attribute_list.h"
#include "lib/base/error.h"

/* Adds a FORECAST_SCRIPT for each path. paths, and the options of --qsub, may be NULL. */
int live_add_scripts(struct attribute_list *arguments, char *const *paths, const char *qsub,
                     struct error *err);

#endif
