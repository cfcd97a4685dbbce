/* dialect.h - which PBS a live system speaks as. A dialect is wording and syntax at the edge: the
 * commands, what a job sees, and the logs. The rules below are the same. */
#ifndef PBSGRID_DIALECT_H
#define PBSGRID_DIALECT_H

#include "lib/base/error.h"

enum dialect { DIALECT_TORQUE, DIALECT_OPENPBS };

/* The release whose forms that dialect has. */
#define OPENPBS_VERSION "23.06.06"

const char *dialect_name(enum dialect dialect);

/* Returns 0, or -1 (ERR_USAGE) with *dialect unchanged. */
int dialect_parse(const char *name, enum dialect *dialect, struct error *err);

#endif
