/* root_hooks.h - the site's hooks that run as root beside another user's job, as in Torque.
 *
 * A shepherd has given root up, so a child of its warden runs them: the porter. It takes the job
 * from the warden, and from the shepherd only a hook's name, some numbers and the job's streams.
 * Nothing that the job was given reaches a hook's environment. */
#ifndef PBSGRID_MOM_ROOT_HOOKS_H
#define PBSGRID_MOM_ROOT_HOOKS_H

#include "mom/hook_start.h"
#include "mom/lodging.h"

/* Forks the porter of a run whose folder, which is root's, is that, and sets lodging->porter. The
 * result is its process id, 0 if the site has no such hook, or -1. */
pid_t root_hooks_open(struct lodging *lodging, const struct setting *setting,
                      const mom_message *start, const char *folder, struct error *err);

/* Waits for the porter, once the shepherd is gone. If that was killed, the site's epilogue still
 * runs, so that no user can keep it from clearing up. */
void root_hooks_close(struct lodging *lodging, pid_t porter, bool shepherd_killed);

#endif
