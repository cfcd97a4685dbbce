/* explain_finished.h - "pbsgrid explain" for a job of a result folder. */
#ifndef PBSGRID_PBSGRID_EXPLAIN_FINISHED_H
#define PBSGRID_PBSGRID_EXPLAIN_FINISHED_H

#include "lib/base/error.h"

#include <stdbool.h>

/* Prints every job that has the id, or else the id before a server's name. */
int explain_finished(const char *folder, const char *id, bool as_json, struct error *err);

#endif
