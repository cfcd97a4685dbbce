#include "daemon/loopback.h"

#include "lib/wire/locate.h"

#include <errno.h>
#include <glib.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

/* Asks sock_diag(7) for one socket, which unlike /proc/net/tcp costs the same however many there
 * are. Without a connection between the two addresses, it gives a socket that listens at from. */
static bool describe_socket(const struct sockaddr_in *from, const struct sockaddr_in *to,
                            struct inet_diag_msg *description)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        .header = { .nlmsg_len = sizeof question,
                    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                    .nlmsg_flags = NLM_F_REQUEST },
        .body = { .sdiag_family = AF_INET,
                  .sdiag_protocol = IPPROTO_TCP,
                  .idiag_states = UINT32_MAX,
                  .id = { .idiag_sport = from->sin_port,
                          .idiag_dport = to->sin_port,
                          .idiag_src = { from->sin_addr.s_addr },
                          .idiag_dst = { to->sin_addr.s_addr },
                          .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = { 0 };
    const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

    if (fd < 0)
        return false;

    const bool answered = send(fd, &question, sizeof question, 0) == sizeof question &&
                          recv(fd, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer;
    close(fd);
    *description = answer.body;
    return answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

bool loopback_owner(const struct sockaddr_in *from, const struct sockaddr_in *to, uid_t *uid)
{
    struct inet_diag_msg found;

    /* A socket that has been closed lingers with no inode, and is then said to be root's. */
    if (!describe_socket(from, to, &found) || found.idiag_state == TCP_LISTEN || !found.idiag_inode)
        return false;
    *uid = found.idiag_uid;
    return true;
}

bool loopback_peer(int fd, struct sockaddr_in *address, uid_t *uid)
{
    struct sockaddr_in own = { 0 };
    socklen_t size = sizeof own;

    /* The last call fails if the connection was reset meanwhile, when someone else's socket could
     * have taken its addresses. */
    return getsockname(fd, (struct sockaddr *)&own, &size) == 0 &&
           getpeername(fd, (struct sockaddr *)address, &size) == 0 &&
           loopback_owner(address, &own, uid) &&
           getpeername(fd, (struct sockaddr *)address, &size) == 0;
}

static int bind_port(int fd, uint16_t *port, struct error *err)
{
    struct sockaddr_in address = loopback_address(*port);
    socklen_t size = sizeof address;
    struct inet_diag_msg itself;
    const int on = 1;

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(fd, (const struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return error_set(err, ERR_SYSTEM, "cannot listen on port %u: %s; --port 0 picks a free one",
                         *port, g_strerror(errno));
    if (!describe_socket(&address, &(struct sockaddr_in){ 0 }, &itself))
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

bool user_has_name(uid_t uid, const char *name)
{
    const struct passwd *account = getpwnam(name);
    g_autofree char *number = g_strdup_printf("%u", uid);

    return (account && account->pw_uid == uid) || strcmp(name, number) == 0;
}
