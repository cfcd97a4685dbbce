#include "lib/wire/locate.h"

#include "lib/base/units.h"
#include "lib/wire/surroundings.h"
#include "lib/wire/trust.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* The first word of a file in the system's folder; empty if there is none to trust. */
static void read_word(const char *folder, const char *name, char word[SERVER_NAME_SIZE])
{
    char path[PATH_MAX + NAME_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    word[0] = '\0';

    FILE *file = trust_path(folder, name, TRUST_TO_READ, NULL) > 0 ? fopen(path, "re") : NULL;

    if (!file)
        return;
    if (!fgets(word, SERVER_NAME_SIZE, file))
        word[0] = '\0';
    fclose(file);
    /* Torque's form of server_name is a list of host[:port]. */
    word[strcspn(word, ":, \t\r\n")] = '\0';
}

enum dialect locate_dialect(const char *folder)
{
    enum dialect dialect = DIALECT_TORQUE;
    char word[SERVER_NAME_SIZE];

    read_word(folder, LOCATE_DIALECT_FILE, word);
    dialect_parse(word, &dialect, NULL);
    return dialect;
}

static int locate_below(const char *base, const char *rest, struct location *location,
                        struct error *err)
{
    const int length = snprintf(location->folder, sizeof location->folder, "%s%s", base, rest);

    if (length < 0 || (size_t)length + sizeof "/" LOCATE_SOCKET > sizeof location->folder)
        return error_set(err, ERR_LIMIT, "the path of the system's folder is too long: %s", base);
    location->port = 0;
    read_word(location->folder, LOCATE_NAME_FILE, location->name);
    return 0;
}

int locate_folder(const char *folder, struct location *location, struct error *err)
{
    if (!*folder)
        return error_set(err, ERR_USAGE, "the path of the system's folder is empty");
    return locate_below(folder, "", location, err);
}

static int locate_default(struct location *location, struct error *err)
{
    const char *state = variable("XDG_STATE_HOME");
    const char *home = variable("HOME");
    char surrounding[PATH_MAX];

    if (surrounding_system(surrounding))
        return locate_folder(surrounding, location, err);
    /* The XDG specification says to ignore a relative path. */
    if (state && state[0] == '/')
        return locate_below(state, "/pbsgrid", location, err);
    if (!home) {
        const struct passwd *account = getpwuid(geteuid());

        if (!account)
            return error_set(err, ERR_STATE, "there is no home folder; set PBSGRID_DIR");
        home = account->pw_dir;
    }
    return locate_below(home, "/.local/state/pbsgrid", location, err);
}

static bool is_path(const char *server)
{
    return strchr(server, '/') || strcmp(server, ".") == 0 || strcmp(server, "..") == 0;
}

bool locate_is_address(const char *server)
{
    return server && (is_path(server) || strchr(server, ':'));
}

/* No server listens beyond loopback, so a name is never looked up. */
static int locate_port(const char *server, struct location *location, struct error *err)
{
    const size_t length = strcspn(server, ":");
    char host[SERVER_NAME_SIZE];
    struct in_addr address;
    int64_t port;

    if (length >= sizeof host || parse_integer(server + length + 1, 1, UINT16_MAX, &port, NULL) < 0)
        return error_set(err, ERR_INVALID,
                         "cannot connect to server %s: write HOST:PORT, with a port from 1 to %d",
                         server, UINT16_MAX);
    snprintf(host, sizeof host, "%.*s", (int)length, server);
    if (inet_pton(AF_INET, host, &address) == 1 && address.s_addr != htonl(INADDR_LOOPBACK))
        return error_set(err, ERR_INVALID,
                         "cannot connect to server %s: a server listens on 127.0.0.1 alone",
                         server);
    if (locate_default(location, NULL) < 0)
        location->folder[0] = '\0';
    snprintf(location->name, sizeof location->name, "%s", length ? host : LOOPBACK_NAME);
    location->port = (uint16_t)port;
    return 0;
}

static int locate_address(const char *server, struct location *location, struct error *err)
{
    return (is_path(server) ? locate_folder : locate_port)(server, location, err);
}

int locate_system(const char *server, struct location *location, struct error *err)
{
    if (locate_is_address(server))
        return locate_address(server, location, err);

    const char *folder = variable("PBSGRID_DIR");

    if (folder)
        return locate_folder(folder, location, err);
    server = variable("PBS_DEFAULT");
    if (!server)
        server = variable("PBS_SERVER");
    if (locate_is_address(server))
        return locate_address(server, location, err);
    return locate_default(location, err);
}

static int bind_and_listen(int fd, const struct sockaddr_un *address)
{
    if (unlink(address->sun_path) < 0 && errno != ENOENT)
        return -1;
    if (bind(fd, (const struct sockaddr *)address, sizeof *address) < 0)
        return -1;
    return listen(fd, SOMAXCONN);
}

static int connect_again(int fd, const void *address, socklen_t size)
{
    int result;

    do
        result = connect(fd, address, size);
    while (result < 0 && errno == EINTR);
    return result < 0 && errno == EISCONN ? 0 : result;
}

static int connect_to(int fd, const struct sockaddr_un *address)
{
    return connect_again(fd, address, sizeof *address);
}

/* A path that does not fit goes through a descriptor of the folder, which the caller closes. Unlike
 * chdir, that is safe in a program with threads. */
static int make_address(const char *folder, const char *name, struct sockaddr_un *address,
                        int *folder_fd)
{
    const size_t size = sizeof address->sun_path;

    if ((size_t)snprintf(address->sun_path, size, "%s/%s", folder, name) < size)
        return 0;
    *folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*folder_fd < 0)
        return -1;
    snprintf(address->sun_path, size, "/proc/self/fd/%d/%s", *folder_fd, name);
    return 0;
}

static int open_socket(const char *folder, const char *name,
                       int (*attach)(int fd, const struct sockaddr_un *address), const char *action,
                       struct error *err)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int folder_fd = -1;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool attached = fd >= 0 && make_address(folder, name, &address, &folder_fd) == 0 &&
                          attach(fd, &address) == 0;
    const int cause = errno;

    if (folder_fd >= 0)
        close(folder_fd);
    if (attached)
        return fd;
    if (fd >= 0)
        close(fd);
    error_set(err, ERR_SYSTEM, "cannot %s %s/%s: %s", action, folder, name, strerror(cause));
    errno = cause;
    return -1;
}

int locate_listen(const char *folder, struct error *err)
{
    return locate_listen_at(folder, LOCATE_SOCKET, err);
}

int locate_connect(const char *folder, struct error *err)
{
    return locate_connect_at(folder, LOCATE_SOCKET, err);
}

int locate_listen_at(const char *folder, const char *name, struct error *err)
{
    return open_socket(folder, name, bind_and_listen, "listen on", err);
}

/* The files tell of a link to another system, and the kernel of who really listens. */
int locate_connect_at(const char *folder, const char *name, struct error *err)
{
    struct ucred peer;

    if (trust_path(folder, name, TRUST_TO_USE, err) < 0)
        return -1;

    const int fd = open_socket(folder, name, connect_to, "connect to", err);
    if (fd < 0 ||
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
         trust_user(peer.uid, folder, TRUST_TO_USE)))
        return fd;
    close(fd);
    error_set(err, ERR_STATE, "another user listens at %s/%s", folder, name);
    errno = EACCES;
    return -1;
}

void locate_mom(const char *system, const char *site, char folder[PATH_MAX])
{
    int length = snprintf(folder, PATH_MAX, "%s/" LOCATE_MOMS "/", system);

    /* No name may lead out of the folder. */
    for (; *site && length < PATH_MAX; site++)
        length += snprintf(folder + length, (size_t)(PATH_MAX - length),
                           strchr("/.%", *site) ? "%%%02X" : "%c", *site);
}

struct sockaddr_in loopback_address(uint16_t port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr = { htonl(INADDR_LOOPBACK) } };
}

int loopback_connect(uint16_t port, uint16_t *own_port)
{
    struct sockaddr_in address = loopback_address(port);
    socklen_t size = sizeof address;
    const int on = 1;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        connect_again(fd, &address, size) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *own_port = ntohs(address.sin_port);
        return fd;
    }

    const int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}
