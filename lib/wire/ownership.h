/* ownership.h - whether a hook, a filter or a file of settings can hold only what a trusted user
 * wrote. */
#ifndef PBSGRID_WIRE_OWNERSHIP_H
#define PBSGRID_WIRE_OWNERSHIP_H

#include "lib/wire/trust.h"

/* Fails for a file that belongs to a user whom trust_user refuses for that system's folder, or that
 * others can write or replace in its own. A link must pass, and so must what it leads to. */
int ownership_check(const char *path, const char *system, enum trust purpose, struct error *err);

/* The same for a program, which must be executable, and this user's or root's. */
int ownership_check_program(const char *path, struct error *err);

#endif
