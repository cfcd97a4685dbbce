#include "live/mom_stop.h"

#include "lib/wire/dis.h"
#include "lib/wire/locate.h"
#include "lib/wire/monitor_protocol.h"
#include "lib/wire/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* Its socket listens from before it starts, so this also reaches a mom that has no lock yet.
 * Returns the connection, or -1. */
static int order_shutdown(const char *folder)
{
    static const uint32_t request[] = { MONITOR_PROTOCOL, MONITOR_VERSION, 0, MONITOR_SHUT_DOWN };
    const int fd = locate_connect_at(folder, LOCATE_MONITOR, NULL);
    struct dis_buffer out = { 0 };

    if (fd < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(request); i++)
        dis_put_unsigned(&out, request[i]);
    send(fd, out.data, out.length, MSG_NOSIGNAL);
    dis_buffer_clear(&out);
    return fd;
}

static void await_answer(int fd)
{
    char reply[16];

    if (fd < 0)
        return;
    while (TEMP_FAILURE_RETRY(read(fd, reply, sizeof reply)) > 0)
        continue;
    close(fd);
}

/* The last shepherd to exit lets go of the lock. */
static void await_exit(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, LOCATE_MOM_LOCK, NULL);
    const int fd = trust_path(folder, LOCATE_MOM_LOCK, TRUST_TO_USE, NULL) > 0
                       ? open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)
                       : -1;

    if (fd < 0)
        return;
    if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0)
        TEMP_FAILURE_RETRY(ftruncate(fd, 0));
    close(fd);
}

static GPtrArray *list_moms(const char *system)
{
    g_autofree char *parent = g_build_filename(system, LOCATE_MOMS, NULL);
    g_autoptr(GDir) sites = g_dir_open(parent, 0, NULL);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; sites && (name = g_dir_read_name(sites));) {
        g_autofree char *within = g_build_filename(LOCATE_MOMS, name, NULL);

        if (trust_path(system, within, TRUST_TO_USE, NULL) > 0)
            g_ptr_array_add(folders, g_build_filename(system, within, NULL));
    }
    return folders;
}

/* All are told before any is awaited, so that their jobs' kill delays run side by side. */
void moms_stop(const char *system)
{
    g_autoptr(GPtrArray) folders = list_moms(system);
    g_autofree int *connections = g_new(int, folders->len);
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    for (guint i = 0; i < folders->len; i++)
        connections[i] = order_shutdown(folders->pdata[i]);
    for (guint i = 0; i < folders->len; i++) {
        await_answer(connections[i]);
        await_exit(folders->pdata[i]);
    }
}
