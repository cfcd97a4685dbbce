/* node_status.h - what those who write a node's status and those who read it must agree on. */
#ifndef PBSGRID_WIRE_NODE_STATUS_H
#define PBSGRID_WIRE_NODE_STATUS_H

#include <stdint.h>

/* The bytes that a node without a limit reports, for Maui takes no figure to mean 1 MB. It is 1 KiB
 * short of 1 TiB: no real or stated size, and small enough for Maui's sums of megabytes. */
#define STATUS_UNLIMITED_MEMORY ((INT64_C(1) << 40) - 1024)

/* The attribute that only a node has which is a machine of its own. */
#define NODE_JOINED "joined"
#define NODE_CONNECTED "connected" /* its value while the node's status is the machine's own */

#endif
