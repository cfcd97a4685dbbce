#include "lib/wire/peers.h"

#include <limits.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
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

bool loopback_is_visible(const struct sockaddr_in *address)
{
    struct inet_diag_msg found;

    return describe_socket(address, &(struct sockaddr_in){ 0 }, &found);
}

bool server_is_trusted(uid_t owner)
{
    if (owner == 0 || owner == geteuid())
        return true;
    for (const char *rest = getenv(PEERS_OWNER_VARIABLE); rest && *rest;
         rest += strspn(rest, ", ")) {
        const size_t length = strcspn(rest, ", ");
        char name[LOGIN_NAME_MAX];

        snprintf(name, sizeof name, "%.*s", (int)length, rest);
        if (user_has_name(owner, name))
            return true;
        rest += length;
    }
    return false;
}

bool user_has_name(uid_t uid, const char *name)
{
    struct passwd account, *found = NULL;
    char strings[4096];
    char number[sizeof "4294967295"];

    getpwnam_r(name, &account, strings, sizeof strings, &found);
    snprintf(number, sizeof number, "%u", uid);
    return (found && found->pw_uid == uid) || strcmp(name, number) == 0;
}
