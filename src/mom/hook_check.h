/* hook_check.h - whether a prologue or epilogue can hold only what this user, or root, wrote. */
#ifndef PBSGRID_MOM_HOOK_CHECK_H
#define PBSGRID_MOM_HOOK_CHECK_H

#include "lib/base/error.h"

/* Fails for a file that is not executable, that belongs to another user, or that others can write
 * or replace in its folder. A link must pass, and so must what it leads to. */
int hook_check(const char *path, struct error *err);

#endif
