/* hook_copies.h - the site's hooks, copied by root to where a job's owner can read them. They are
 * examined in their own place, and one that is refused leaves an empty file and the reason. So does
 * one that runs as root, as all do but those with ".user" in their names. */
#ifndef PBSGRID_MOM_HOOK_COPIES_H
#define PBSGRID_MOM_HOOK_COPIES_H

#include "mom/lodging.h"

#define HOOKS_CONFIG "config"

/* Sets lodging->hooks, also on failure. */
int hook_copies_make(struct lodging *lodging, const struct setting *setting, struct error *err);
void hook_copies_remove(struct lodging *lodging);

/* Where a shepherd finds the hooks and their config. The caller frees it. */
char *hooks_folder(const struct setting *setting);

bool hook_copies_need_root(const struct lodging *lodging);
/* The path of the hook of root's for which the copy of that name stands, or NULL. */
const char *hook_copies_original(const struct lodging *lodging, const char *name);

/* Fails if path stands for a file that was refused. */
int hook_copy_check(const struct setting *setting, const char *path, struct error *err);

#endif
