/* audit.h - checks a result folder against itself (docs/reference/results.md). Nothing in this
 * folder uses the scheduler's code, or the writer's, so that a mistake there cannot hide itself. */
#ifndef PBSGRID_AUDIT_H
#define PBSGRID_AUDIT_H

#include "lib/base/error.h"

#include <glib.h>

#define AUDIT_MAX_LISTED 100

struct audit_report {
    GPtrArray *listed; /* the first faults, as "FILE:LINE: cause" */
    int64_t faults;
    int64_t jobs, background, transfers, reads, copies;
};

/* Fails for a folder that cannot be read; faults are no failure. The caller clears the report in
 * either case. */
int audit_folder(const char *path, struct audit_report *report, struct error *err);
void audit_report_clear(struct audit_report *report);

#endif
