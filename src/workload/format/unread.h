/* unread.h - counts and locates the lines that a reader leaves out. */
#ifndef PBSGRID_FORMAT_UNREAD_H
#define PBSGRID_FORMAT_UNREAD_H

#include "text/lines.h"
#include "workload/workload.h"

#include <limits.h>

struct unread_tally {
    int64_t count;
    char first[NAME_MAX + 32]; /* as "FILE:LINE" */
};

/* Zero it to start. */
struct unread {
    struct unread_tally stray, cut;
};

/* Counts the line last returned. */
void unread_add(struct unread_tally *tally, const struct lines *lines);

/* wanted is what a line should have been, as in "accounting record". */
void unread_warn(const struct unread *unread, const char *wanted, struct workload *workload);

#endif
