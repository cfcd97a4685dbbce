/* auth_service.h - trqauthd's work: it tells Torque 6's commands where the server is, and tells
 * the server whose a connection is. It needs no privilege, for the server asks the kernel too. */
#ifndef PBSGRID_AUTH_AUTH_SERVICE_H
#define PBSGRID_AUTH_AUTH_SERVICE_H

#include "lib/wire/locate.h"

/* Takes the socket, which listens at path, and answers until SIGTERM, SIGINT or a stop question;
 * then removes path. active is the system for commands that name none. Those two signals may be
 * blocked on entry. Returns 0 or -1. */
int auth_service_run(int fd, const char *path, const struct location *active, struct error *err);

#endif
