/* report.h - one self-contained page for a replay's or a comparison's folder
 * (docs/guides/report.md). */
#ifndef PBSGRID_REPORT_H
#define PBSGRID_REPORT_H

#include "lib/base/error.h"

/* Returns the page's path, to be freed with g_free, or NULL. */
char *report_write(const char *folder, struct error *err);

#endif
