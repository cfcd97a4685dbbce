#include "live/mom_stop.h"

#include "lib/wire/dis.h"
#include "lib/wire/locate.h"
#include "lib/wire/monitor_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

/* Its socket listens from before it starts, so this also reaches a mom that has no lock yet. */
static void shut_down(const char *folder)
{
    static const uint32_t request[] = { MONITOR_PROTOCOL, MONITOR_VERSION, 0, MONITOR_SHUT_DOWN };
    const int fd = locate_connect_at(folder, LOCATE_MONITOR, NULL);
    struct dis_buffer out = { 0 };
    char reply[16];

    if (fd < 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(request); i++)
        dis_put_unsigned(&out, request[i]);
    if (send(fd, out.data, out.length, MSG_NOSIGNAL) > 0)
        while (TEMP_FAILURE_RETRY(read(fd, reply, sizeof reply)) > 0)
            continue;
    dis_buffer_clear(&out);
    close(fd);
}

/* The last shepherd to exit lets go of the lock. */
static void await_exit(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, LOCATE_MOM_LOCK, NULL);
    const int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0)
        TEMP_FAILURE_RETRY(ftruncate(fd, 0));
    close(fd);
}

void moms_stop(const char *system)
{
    g_autofree char *parent = g_build_filename(system, LOCATE_MOMS, NULL);
    g_autoptr(GDir) sites = g_dir_open(parent, 0, NULL);

    for (const char *name; sites && (name = g_dir_read_name(sites));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);

        shut_down(folder);
        await_exit(folder);
    }
}
