#include "lib/wire/terminal.h"

#include "lib/base/descriptors.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int kept_if(bool succeeded, int fd)
{
    const int cause = errno;

    if (!succeeded && fd >= 0)
        close(fd);
    errno = cause;
    return succeeded ? fd : -1;
}

static int attach(const char *name, bool listening)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const struct sockaddr *plain = (const struct sockaddr *)&address;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    if (fd < 0)
        return -1;
    return kept_if(listening ? bind(fd, plain, sizeof address) == 0 && listen(fd, 1) == 0
                             : connect(fd, plain, sizeof address) == 0,
                   fd);
}

static bool is_own(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    errno = EACCES;
    return peer.uid == geteuid();
}

int terminal_listen(char name[TERMINAL_NAME_SIZE])
{
    uint64_t number;

    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return -1;
    snprintf(name, TERMINAL_NAME_SIZE, TERMINAL_PREFIX "%016" PRIx64, number);
    return attach(name, true);
}

int terminal_give(int listener, int terminal)
{
    const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    return kept_if(is_own(fd) && send_with_descriptor(fd, "", 1, terminal), fd);
}

int terminal_take(const char *name, int *terminal)
{
    const int fd = attach(name, false);
    char byte;

    return kept_if(is_own(fd) && receive_with_descriptor(fd, &byte, 1, terminal, 0) == 1 &&
                       *terminal >= 0,
                   fd);
}
