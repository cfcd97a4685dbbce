/* connection.h - one client's socket. It reads a request, waits for its answer, and reads no more
 * until that has been sent, so a client that never reads holds one reply at most. Only the requests
 * of those whom the system admits become ready. */
#ifndef PBSGRID_NET_CONNECTION_H
#define PBSGRID_NET_CONNECTION_H

#include "daemon/listener.h"
#include "server/requests/requests.h"

#include <netinet/in.h>

struct connections {
    struct event_base *base;
    bool shared; /* other users than the owner and root are admitted */
    GQueue all;
    GQueue ready;     /* those with a whole request; none closes before it is answered */
    GQueue parked;    /* those whose request waits for something to happen */
    int64_t round;    /* of answers */
    int32_t expected; /* how many of those answered in this round have yet to ask again or go */
};

struct connection {
    struct connections *owner;
    GList *place; /* in owner->all */
    struct bufferevent *stream;
    struct peer peer;
    struct sockaddr_in address; /* the client's; zero on the Unix socket */
    bool vouched;               /* by an AuthenUser request; the Unix socket needs none */
    struct batch_decoder decoder;
    struct batch_request request;
    struct dis_buffer reply;
    int64_t round;  /* in which it is expected, or 0 */
    bool hang_up;   /* once the reply is sent */
    bool answering; /* from a whole request until its reply has left */
    bool parked;
};

/* Its context is the struct connections. */
accept_handler connection_open;
/* Takes a non-blocking socket whose user has shown a certificate. */
void connection_adopt(struct connections *owner, int fd, uid_t uid);
/* The same for a server that has. */
void connection_adopt_server(struct connections *owner, int fd, const char *name);

/* Sends the replies of all that are ready, as a new round. Some may close, or be ready again. */
void connections_respond(struct connections *owner);

/* For one that has left the ready queue unanswered. It closes if its client goes or says more. */
void connection_park(struct connection *connection);
/* Makes it ready again. */
void connection_unpark(struct connection *connection);

/* Gives what is unsent one chance to leave. */
void connections_close_all(struct connections *owner);

#endif
