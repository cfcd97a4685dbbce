/* reservation_request.h - the commands of BATCH_CONTROL for advance reservations, which Torque's
 * protocol lacks. Attributes have PBS Pro's names, and times are in seconds. */
#ifndef PBSGRID_WIRE_RESERVATION_REQUEST_H
#define PBSGRID_WIRE_RESERVATION_REQUEST_H

/* These two give one object, named by the id, whose RESV_STATE is RESV_CONFIRMED or RESV_DENIED. */
#define CONTROL_RESERVE "reserve"
#define CONTROL_ALTER_RESERVATION "alter reservation" /* a RESV_ID */
#define CONTROL_DELETE_RESERVATION "delete reservation"
/* Gives an object with RESV_NOW, and then the one of RESV_ID or, without that, all. */
#define CONTROL_RESERVATIONS "reservations"

#define RESV_ID "(id)"
#define RESV_NOW "(now)" /* on the system's clock */
#define RESV_NAME "Reserve_Name"
#define RESV_OWNER "Reserve_Owner"
#define RESV_STATE "reserve_state"
#define RESV_START "reserve_start"
#define RESV_END "reserve_end"
#define RESV_DURATION "reserve_duration"
#define RESV_RULE "reserve_rrule"
#define RESV_ZONE "reserve_timezone"
#define RESV_USERS "Authorized_Users"
#define RESV_GROUPS "Authorized_Groups"
#define RESV_HOSTS "Authorized_Hosts"
#define RESV_WAIT "interactive"

#define RESV_CONFIRMED "RESV_CONFIRMED"
#define RESV_DENIED "RESV_DENIED"
#define RESV_RUNNING "RESV_RUNNING"
#define RESV_DEGRADED "RESV_DEGRADED"

/* On a reservation's queue, the reservation's id. */
#define QUEUE_RESERVATION "reservation"

/* Clear of Torque's numbers, and with PBS Pro's exit statuses. */
enum { RESV_ERROR_UNKNOWN = 16108, RESV_ERROR_TIME = 16110 };

#endif
