/* privilege.h - whose jobs a system with --execute runs, and what it keeps from its operators and
 * managers: all by which they could choose what another user runs, reads or writes. On a system
 * that only simulates, each of these passes. They return 0, or -1 with Torque's number. */
#ifndef PBSGRID_RULES_PRIVILEGE_H
#define PBSGRID_RULES_PRIVILEGE_H

#include "batch/rules/caller.h"

int privilege_to_submit(const struct batch *batch, const struct caller *caller, struct error *err);

/* For an attribute of a job of that user. name is spelt as in the table; resource may be NULL. */
int privilege_to_alter(const struct batch *batch, const struct caller *caller, const char *user,
                       const char *name, const char *resource, struct error *err);

/* Whether the caller may give a job of that user a group that the user is not in. */
bool privilege_of_any_group(const struct batch *batch, const struct caller *caller,
                            const char *user);

/* For changes to the server, a queue or a node. */
int privilege_to_set(const struct batch *batch, const struct caller *caller,
                     const struct attribute_list *changes, struct error *err);

#endif
