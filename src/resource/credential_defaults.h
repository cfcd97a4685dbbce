/* credential_defaults.h - which account and QOS a job has under a site's policy. */
#ifndef PBSGRID_CREDENTIAL_DEFAULTS_H
#define PBSGRID_CREDENTIAL_DEFAULTS_H

#include "resource/site_policy.h"

struct credential_defaults;

/* The policy must outlive it. */
struct credential_defaults *credential_defaults_create(const struct site_policy *policy);
void credential_defaults_destroy(struct credential_defaults *defaults);

/* names is by kind, with NULL where the job has none. An account or a QOS becomes one of the
 * policy's own texts where a default applies, and NULL if the policy says nothing of that kind. */
void credential_defaults_apply(const struct credential_defaults *defaults, const char **names);

#endif
