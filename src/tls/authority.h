/* authority.h - a system certifies its own users, nodes and visiting servers. Each call that reads
 * or writes its records is made in the system's folder. */
#ifndef PBSGRID_AUTHORITY_H
#define PBSGRID_AUTHORITY_H

#include "live/gate_protocol.h"
#include "tls/credentials.h"

#include <stdbool.h>

/* Reads the system's credentials, which the first call makes. The caller clears them. */
int authority_open(struct credentials *system, struct error *err);

/* For any role but a user's. A usage error unless the name could be a host's. */
int authority_name(enum identity_role role, const char *name, struct identity *holder,
                   struct error *err);

/* Writes new credentials for the holder, valid for so many microseconds. */
int authority_issue(const struct credentials *system, const struct identity *holder,
                    int64_t lifetime, const char *path, struct error *err);
/* Withdraws all that the holder has. Returns their number, or -1. */
int authority_revoke(const struct identity *holder, struct error *err);

/* For credentials_context: refuses a certificate that has been withdrawn. */
int authority_check(int passed, X509_STORE_CTX *chain);
/* Whether one that was verified earlier has neither expired nor been withdrawn since. */
bool authority_still_honours(const X509 *certificate);
/* Whom a certificate names. Only a verified one proves it. */
bool authority_identify(const X509 *certificate, struct identity *holder);

#endif
