#include "daemon/folder_watch.h"

#include <errno.h>
#include <glib.h>
#include <sys/stat.h>

struct folder_watch {
    char *path; /* absolute */
    struct stat original;
    struct event *timer;
    void (*lost)(void *context);
    void *context;
};

/* Another error, as from a file server that is away, may pass. */
bool folder_watch_is_lost(const struct folder_watch *watch)
{
    struct stat now;

    if (stat(watch->path, &now) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return now.st_dev != watch->original.st_dev || now.st_ino != watch->original.st_ino;
}

static void look(evutil_socket_t fd, short what, void *context)
{
    const struct folder_watch *watch = context;

    (void)fd;
    (void)what;
    if (!folder_watch_is_lost(watch))
        return;
    event_del(watch->timer);
    watch->lost(watch->context);
}

struct folder_watch *folder_watch_create(struct event_base *base, const char *lock,
                                         void (*lost)(void *context), void *context)
{
    struct folder_watch *watch = g_new(struct folder_watch, 1);

    *watch = (struct folder_watch){ .path = g_canonicalize_filename(lock, NULL),
                                    .timer = event_new(base, -1, EV_PERSIST, look, watch),
                                    .lost = lost,
                                    .context = context };
    if (watch->timer && stat(lock, &watch->original) == 0 &&
        event_add(watch->timer, &(struct timeval){ .tv_usec = G_USEC_PER_SEC / 2 }) == 0)
        return watch;
    folder_watch_destroy(watch);
    return NULL;
}

void folder_watch_destroy(struct folder_watch *watch)
{
    if (!watch)
        return;
    g_clear_pointer(&watch->timer, event_free);
    g_free(watch->path);
    g_free(watch);
}
