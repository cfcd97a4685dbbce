/* gate_protocol.h - between a server and its gate, the "pbs_tls gate" that ends TLS for it.
 *
 * The gate starts in the system's folder. On a SOCK_SEQPACKET channel it first sends a struct
 * error, whose code is ERR_NONE if it is ready. Then for each client with a good certificate it
 * sends a uid_t, along with a socket that carries that client's plain bytes. It exits when the
 * server's end of the channel shuts. */
#ifndef PBSGRID_LIVE_GATE_PROTOCOL_H
#define PBSGRID_LIVE_GATE_PROTOCOL_H

#define TLS_PROGRAM "pbs_tls"
#define GATE_VERB "gate"
#define GATE_CHANNEL_FD 3
#define GATE_LISTENER_FD 4

#endif
