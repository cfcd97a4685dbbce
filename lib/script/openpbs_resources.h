/* openpbs_resources.h - the resources that every OpenPBS has, and the values that it takes. */
#ifndef PBSGRID_SCRIPT_OPENPBS_RESOURCES_H
#define PBSGRID_SCRIPT_OPENPBS_RESOURCES_H

#include "lib/base/error.h"

#include <stdbool.h>

/* True for OpenPBS's own, and ours. */
bool openpbs_resource_is_known(const char *name);

/* Whether it is one of those that a chunk states. */
bool openpbs_resource_is_of_chunk(const char *name);

/* Refuses a malformed time, size or count, also within select=. An unknown resource passes. The
 * message is the name by which OpenPBS blames it, such as select.ncpus. */
int openpbs_resource_check(const char *name, const char *value, struct error *err);

#endif
