/* typography.h - characters that word processors and web pages put in place of plain ones. */
#ifndef PBSGRID_BASE_TYPOGRAPHY_H
#define PBSGRID_BASE_TYPOGRAPHY_H

#include "lib/base/error.h"

struct lookalike {
    const char *bytes; /* UTF-8 */
    const char *name;
    char plain; /* what was meant */
};

/* The look-alike that text starts with, or NULL. */
const struct lookalike *lookalike_at(const char *text);
/* The first one anywhere in text, or NULL. */
const struct lookalike *lookalike_in(const char *text);

/* Names it and the fix. Returns -1. */
int lookalike_refuse(const struct lookalike *found, struct error *err);

#endif
