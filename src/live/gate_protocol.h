/* gate_protocol.h - between a server and its gate, the "pbs_tls gate" that ends TLS for it.
 *
 * The gate starts in the system's folder. On a SOCK_SEQPACKET channel it first sends a struct
 * error, whose code is ERR_NONE if it is ready. Then for each client with a good certificate it
 * sends a struct gate_news, along with a socket that carries that client's plain bytes. One without
 * a socket tells of refusals. It exits when the server's end of the channel shuts. */
#ifndef PBSGRID_LIVE_GATE_PROTOCOL_H
#define PBSGRID_LIVE_GATE_PROTOCOL_H

#include <sys/types.h>

#define TLS_PROGRAM "pbs_tls"
#define GATE_VERB "gate"
#define GATE_CHANNEL_FD 3
#define GATE_LISTENER_FD 4

/* The other way: "pbs_tls dial NAME HOST:PORT", also in the system's folder, carries this socket's
 * bytes to the partner of that name. If it cannot, it answers with an error, as a server would. */
#define DIAL_VERB "dial"
#define DIAL_FD 3

/* X.509 allows a common name no more, and Linux a host name. */
#define IDENTITY_NAME_MAX 64

enum identity_role { IDENTITY_USER, IDENTITY_NODE, IDENTITY_SERVER };

/* Whom a certificate names. */
struct identity {
    enum identity_role role;
    uid_t uid;                        /* a user's */
    char name[IDENTITY_NAME_MAX + 1]; /* any other's */
};

struct gate_news {
    struct identity who;
    char refusal[200]; /* a line for the server's log, or empty */
};

#endif
