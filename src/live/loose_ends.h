/* loose_ends.h - what a stopped system's folder tells that the author of a test could miss. Each
 * function adds a few lines to notes, or none. They read files, and so know of every server that
 * has run there, however it ended. */
#ifndef PBSGRID_LIVE_LOOSE_ENDS_H
#define PBSGRID_LIVE_LOOSE_ENDS_H

#include <glib.h>

/* The jobs that had neither ended nor been deleted. */
void loose_ends_of_jobs(const char *folder, GPtrArray *notes);
/* The commands that were refused. */
void loose_ends_of_commands(const char *folder, GPtrArray *notes);

#endif
