/* policy_set.h - the built-in policies, and those that a driver has loaded beside them. */
#ifndef PBSGRID_POLICY_SET_H
#define PBSGRID_POLICY_SET_H

#include "lib/base/error.h"
#include "lib/include/pbsgrid_policy.h"

struct policy_set;

struct policy_set *policy_set_create(void);
void policy_set_destroy(struct policy_set *set); /* may be NULL */

/* Checks a plug-in's policies and borrows them. After a failure the set is fit only to destroy. */
int policy_set_add(struct policy_set *set, const struct pbsgrid_plugin *plugin, struct error *err);

/* Whether plug-ins can add to that table of choices. */
bool policy_set_extends(const struct choice *const *built_in);

/* The table, followed by what has been added to it. set may be NULL. Valid until the next add. */
const struct choice *const *policy_set_choices(const struct policy_set *set,
                                               const struct choice *const *built_in);

#endif
