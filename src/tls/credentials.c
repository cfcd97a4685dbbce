#include "tls/credentials.h"

#include <errno.h>
#include <sys/stat.h>

int openssl_failure(const char *action, struct error *err)
{
    const char *cause = ERR_reason_error_string(ERR_peek_last_error());

    error_set(err, ERR_SYSTEM, "cannot %s: %s", action, cause ? cause : "OpenSSL gives no cause");
    ERR_clear_error();
    return -1;
}

void credentials_clear(struct credentials *credentials)
{
    g_clear_pointer(&credentials->key, EVP_PKEY_free);
    g_clear_pointer(&credentials->own, X509_free);
    g_clear_pointer(&credentials->system, X509_free);
}

static int read_parts(FILE *file, const char *path, struct credentials *credentials,
                      struct error *err)
{
    char no_password[] = ""; /* without one, OpenSSL would ask the terminal */
    struct stat status;

    credentials->key = PEM_read_PrivateKey(file, NULL, NULL, no_password);
    credentials->own = PEM_read_X509(file, NULL, NULL, no_password);
    credentials->system = PEM_read_X509(file, NULL, NULL, no_password);

    const bool whole = credentials->key && credentials->own && credentials->system &&
                       X509_check_private_key(credentials->own, credentials->key) == 1;
    ERR_clear_error();
    if (!whole)
        return error_set(err, ERR_INVALID,
                         "%s is damaged, or was not made by \"pbsgrid certify\": it should hold a "
                         "key, its certificate and the system's",
                         path);
    if (fstat(fileno(file), &status) < 0 || status.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(err, ERR_INVALID, "%s holds a key, and others may use it; chmod 600 it",
                         path);
    return 0;
}

int credentials_read(const char *path, struct credentials *credentials, struct error *err)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return error_set(err, ERR_SYSTEM, "cannot read %s: %s", path, g_strerror(errno));

    const int result = read_parts(file, path, credentials, err);
    fclose(file);
    return result;
}

int credentials_write(const char *path, const struct credentials *credentials, struct error *err)
{
    BIO *memory = BIO_new(BIO_s_secmem());
    g_autoptr(GError) failure = NULL;
    char *text = NULL;
    int result = 0;

    if (memory && PEM_write_bio_PrivateKey(memory, credentials->key, NULL, NULL, 0, NULL, NULL) &&
        PEM_write_bio_X509(memory, credentials->own) &&
        PEM_write_bio_X509(memory, credentials->system)) {
        const long length = BIO_get_mem_data(memory, &text);

        if (!g_file_set_contents_full(path, text, length,
                                      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                      S_IRUSR | S_IWUSR, &failure))
            result = error_set(err, ERR_SYSTEM, "%s", failure->message);
    } else {
        result = openssl_failure("write a certificate", err);
    }
    BIO_free(memory);
    return result;
}

/* A resumed session would skip the checks of a certificate, so there are none. No host name is
 * checked: the system certifies others as clients alone, so only it can be the server. */
SSL_CTX *credentials_context(const struct credentials *credentials, SSL_verify_cb check,
                             struct error *err)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_method());

    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_num_tickets(context, 0) ||
        SSL_CTX_use_certificate(context, credentials->own) != 1 ||
        SSL_CTX_use_PrivateKey(context, credentials->key) != 1 ||
        !X509_STORE_add_cert(SSL_CTX_get_cert_store(context), credentials->system)) {
        openssl_failure("set up TLS", err);
        return NULL;
    }
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, check);
    SSL_CTX_set_verify_depth(context, 0);
    /* A client trusts one certificate, which never expires, so its own clock has no say. */
    if (!check)
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_NO_CHECK_TIME);
    return g_steal_pointer(&context);
}
