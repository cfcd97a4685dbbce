/* resources.h - PBS Pro's object "resource". Torque's protocol has no such object, so each resource
 * is an entry in two of the server's attributes. */
#ifndef PBSGRID_QMGR_RESOURCES_H
#define PBSGRID_QMGR_RESOURCES_H

#include "cmd/common/command.h"
#include "cmd/qmgr/statement.h"

/* Whether it is one of those attributes, which the server's own listing leaves out. */
bool resources_own(const char *attribute);

/* Lists or prints the resource of that name, or with "" all. */
void resources_show(struct command *command, int verb, const char *name);

/* The same from a server's status, which may be NULL. Returns whether there was any. */
bool resources_display(const struct batch_status *server, int verb, const char *name);

/* Creates, deletes, sets or unsets it. */
void resources_change(struct command *command, const struct statement *statement, const char *name);

#endif
