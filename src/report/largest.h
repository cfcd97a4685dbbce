/* largest.h - chooses what a page shows, where there is too much to show all. */
#ifndef PBSGRID_REPORT_LARGEST_H
#define PBSGRID_REPORT_LARGEST_H

#include <glib.h>
#include <stdint.h>

/* The indexes of the wanted largest scores that are above 0, largest first. */
GArray *largest_of(const double *scores, int32_t count, guint wanted);

#endif
