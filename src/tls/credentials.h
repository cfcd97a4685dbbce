/* credentials.h - the one PEM file that each end of a connection needs: its key, its certificate,
 * and its system's certificate, in that order. For the system the last two are the same. */
#ifndef PBSGRID_CREDENTIALS_H
#define PBSGRID_CREDENTIALS_H

#include "lib/base/error.h"
#include "tls/openssl.h"

#include <glib.h>
#include <stdbool.h>

typedef struct credentials {
    EVP_PKEY *key;
    X509 *own, *system;
} credentials_t;

void credentials_clear(struct credentials *credentials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(credentials_t, credentials_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

/* Refuses a file that others may read. The caller clears the result, also after a failure. */
int credentials_read(const char *path, struct credentials *credentials, struct error *err);
/* The file is whole or absent, and only its owner may read it. */
int credentials_write(const char *path, const struct credentials *credentials, struct error *err);

/* For TLS 1.3 with a peer that the system's certificate, and no other, vouches for. check may be
 * NULL, or refuse more. NULL on failure. */
SSL_CTX *credentials_context(const struct credentials *credentials, SSL_verify_cb check,
                             struct error *err);

/* Sets "cannot ACTION: CAUSE" from OpenSSL's queue of errors, which it empties. Returns -1. */
int openssl_failure(const char *action, struct error *err);

#endif
