/* folder_watch.h - notices that a daemon's folder has been removed, moved or replaced. Nobody could
 * then reach the daemon to stop it. */
#ifndef PBSGRID_DAEMON_FOLDER_WATCH_H
#define PBSGRID_DAEMON_FOLDER_WATCH_H

#include <event2/event.h>
#include <stdbool.h>

struct folder_watch;

/* lock is the path of a file there that the daemon holds open. Within a second after that path has
 * ceased to lead to it, lost is called, once. NULL on failure. */
struct folder_watch *folder_watch_create(struct event_base *base, const char *lock,
                                         void (*lost)(void *context), void *context);
void folder_watch_destroy(struct folder_watch *watch); /* may be NULL */

/* Looks now. */
bool folder_watch_is_lost(const struct folder_watch *watch);

#endif
