/* settle.h - puts what has come from a node in its place. */
#ifndef PBSGRID_COURIER_SETTLE_H
#define PBSGRID_COURIER_SETTLE_H

#include "lib/base/error.h"

#include <glib.h>
#include <stdbool.h>

/* Moves a file to exactly that path, or merges a folder with what is there. A file in the way gets
 * a numbered name, and displaced a line; one with the same content stays, and sets *was_there. The
 * path may be a link, but none below it is followed, for a node may have put it there. */
int settle(const char *from, const char *to, GString *displaced, bool *was_there,
           struct error *err);

#endif
