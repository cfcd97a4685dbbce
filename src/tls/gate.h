/* gate.h - the server's end of TLS, as live/gate_protocol.h describes it. */
#ifndef PBSGRID_GATE_H
#define PBSGRID_GATE_H

#include "lib/base/error.h"

/* Returns when the server has gone. */
int gate_run(struct error *err);

#endif
