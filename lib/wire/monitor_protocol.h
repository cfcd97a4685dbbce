/* monitor_protocol.h - the numbers of Torque's resource monitor protocol. A request is the
 * protocol, the version, the number of queries, the command and the queries. */
#ifndef PBSGRID_WIRE_MONITOR_PROTOCOL_H
#define PBSGRID_WIRE_MONITOR_PROTOCOL_H

#define MONITOR_PROTOCOL 1
#define MONITOR_VERSION 2
#define MONITOR_SUCCESS 100
#define MONITOR_FAILURE 999

enum monitor_command { MONITOR_CLOSE = 1, MONITOR_QUERY, MONITOR_CONFIGURE, MONITOR_SHUT_DOWN };

#define MONITOR_QUERY_MAX 1024 /* bytes */
#define MONITOR_UNKNOWN_NAME "? 15201"

#endif
