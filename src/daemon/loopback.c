#include "daemon/loopback.h"

#include "lib/wire/locate.h"

#include <errno.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <unistd.h>

static int bind_port(int fd, uint16_t *port, struct error *err)
{
    struct sockaddr_in address = loopback_address(*port);
    socklen_t size = sizeof address;
    const int on = 1;

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(fd, (const struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return error_set(err, ERR_SYSTEM, "cannot listen on port %u: %s; --port 0 picks a free one",
                         *port, g_strerror(errno));
    if (!loopback_is_visible(&address))
        return error_set(err, ERR_SYSTEM,
                         "--port needs the kernel to say whose a connection is, and it does not "
                         "answer sock_diag requests (the tcp_diag module)");
    *port = ntohs(address.sin_port);
    return 0;
}

int loopback_listen(uint16_t *port, struct error *err)
{
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (bind_port(fd, port, err) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

bool local_peer(int fd, struct ucred *identity)
{
    socklen_t size = sizeof *identity;

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, identity, &size) == 0;
}
