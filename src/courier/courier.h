/* courier.h - a run's hands on the server's machine, while the run is on a joined node.
 *
 * It reads that job's inputs and writes its outputs, at the paths which the server's own
 * description of the job gives. The node names only an entry of those lists. It works only as the
 * job's owner. */
#ifndef PBSGRID_COURIER_COURIER_H
#define PBSGRID_COURIER_COURIER_H

#include "lib/base/error.h"

#define COURIER_OPTION "--courier"
/* A SOCK_SEQPACKET socket, on which the server passes each of the shepherd's connections. A new one
 * replaces the last. The server closes it when it gives the run up. */
#define COURIER_OFFICE_FD 3

/* Call it in the system's folder, with the run's MOM_START on standard input. It returns when the
 * shepherd is done or the office closes, and leaves nothing half delivered. */
int courier_serve(struct error *err);

#endif
