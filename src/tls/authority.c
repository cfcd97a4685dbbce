#include "tls/authority.h"

#include "lib/base/units.h"
#include "live/folder.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define TLS_FOLDER FOLDER_PRIVATE "/tls"
#define SYSTEM_FILE TLS_FOLDER "/system.pem"
/* A certificate is honoured while TLS_FOLDER/UID/SERIAL exists. */
#define USER_FOLDER TLS_FOLDER "/%u"

#define SYSTEM_LIFETIME (36500 * DAY)
/* The other machine's clock may be behind. */
#define CLOCK_ALLOWANCE_DAYS 1

struct extension {
    int nid;
    const char *value;
};

static const struct extension system_extensions[] = {
    { NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
    { NID_key_usage, "critical,keyCertSign,digitalSignature" },
    { NID_subject_key_identifier, "hash" },
    { 0 },
};

static const struct extension user_extensions[] = {
    { NID_basic_constraints, "critical,CA:FALSE" },
    { NID_key_usage, "critical,digitalSignature" },
    { NID_ext_key_usage, "critical,clientAuth" },
    { NID_authority_key_identifier, "keyid" },
    { 0 },
};

static bool extend(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
    X509V3_CTX context = { 0 };
    bool added = true;

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; added && extensions->nid; extensions++) {
        X509_EXTENSION *made =
            X509V3_EXT_nconf_nid(NULL, &context, extensions->nid, extensions->value);

        added = made && X509_add_ext(certificate, made, -1);
        X509_EXTENSION_free(made);
    }
    return added;
}

static bool describe(X509 *certificate, const char *name, int64_t lifetime)
{
    uint64_t serial;

    return X509_set_version(certificate, X509_VERSION_3) &&
           RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -CLOCK_ALLOWANCE_DAYS, 0, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), (int)(lifetime / DAY),
                            lifetime % DAY / SECOND, NULL) &&
           X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
                                      MBSTRING_ASC, (const unsigned char *)name, -1, -1, 0);
}

/* Without a system, these become a system's own. */
static int make_credentials(struct credentials *made, const struct credentials *system,
                            const char *name, int64_t lifetime, struct error *err)
{
    const struct credentials *signer = system ? system : made;

    made->key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    made->own = X509_new();
    if (!made->key || !made->own || !describe(made->own, name, lifetime) ||
        !X509_set_pubkey(made->own, made->key) ||
        !X509_set_issuer_name(made->own, X509_get_subject_name(signer->own)) ||
        !extend(made->own, signer->own, system ? user_extensions : system_extensions) ||
        X509_sign(made->own, signer->key, EVP_sha256()) <= 0 || !X509_up_ref(signer->own))
        return openssl_failure("make a certificate", err);
    made->system = signer->own;
    return 0;
}

static int make_folder(const char *path, struct error *err)
{
    if (g_mkdir_with_parents(path, S_IRWXU) == 0)
        return 0;
    return error_set(err, ERR_SYSTEM, "cannot make %s: %s", path, g_strerror(errno));
}

/* Each system has its own name, so that another's certificate is called unknown, not forged. */
int authority_open(struct credentials *system, struct error *err)
{
    if (access(SYSTEM_FILE, F_OK) == 0 || errno != ENOENT)
        return credentials_read(SYSTEM_FILE, system, err);

    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_strconcat("pbsgrid ", unique, NULL);
    if (make_folder(TLS_FOLDER, err) < 0 ||
        make_credentials(system, NULL, name, SYSTEM_LIFETIME, err) < 0)
        return -1;
    return credentials_write(SYSTEM_FILE, system, err);
}

bool authority_user(const X509 *certificate, uid_t *uid)
{
    const X509_NAME *subject = certificate ? X509_get_subject_name(certificate) : NULL;
    char name[32];
    int64_t number;

    if (!subject || X509_NAME_get_text_by_NID(subject, NID_commonName, name, sizeof name) < 0 ||
        parse_integer(name, 0, UINT32_MAX - 1, &number, NULL) < 0)
        return false;
    *uid = (uid_t)number;
    return true;
}

/* NULL if it is no user's. */
static char *record_of(const X509 *certificate)
{
    uint64_t serial;
    uid_t uid;

    if (!authority_user(certificate, &uid) ||
        !ASN1_INTEGER_get_uint64(&serial, X509_get0_serialNumber(certificate)))
        return NULL;
    return g_strdup_printf(USER_FOLDER "/%016" G_GINT64_MODIFIER "X", uid, serial);
}

int authority_issue(const struct credentials *system, uid_t uid, int64_t lifetime, const char *path,
                    struct error *err)
{
    g_autofree char *name = g_strdup_printf("%u", uid);
    g_autofree char *folder = g_strdup_printf(USER_FOLDER, uid);
    g_auto(credentials_t) user = { 0 };
    g_autoptr(GError) failure = NULL;

    if (make_folder(folder, err) < 0 || make_credentials(&user, system, name, lifetime, err) < 0 ||
        credentials_write(path, &user, err) < 0)
        return -1;

    g_autofree char *record = record_of(user.own);
    if (g_file_set_contents(record, "", 0, &failure))
        return 0;
    unlink(path);
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

int authority_revoke(uid_t uid, struct error *err)
{
    g_autofree char *folder = g_strdup_printf(USER_FOLDER, uid);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) records = g_dir_open(folder, 0, &failure);
    int count = 0;

    if (!records)
        return failure->code == G_FILE_ERROR_NOENT
                   ? 0
                   : error_set(err, ERR_SYSTEM, "%s", failure->message);
    for (const char *serial; (serial = g_dir_read_name(records)); count++) {
        g_autofree char *record = g_build_filename(folder, serial, NULL);

        if (unlink(record) < 0)
            return error_set(err, ERR_SYSTEM, "cannot remove %s: %s", record, g_strerror(errno));
    }
    return count;
}

int authority_check(int passed, X509_STORE_CTX *chain)
{
    if (!passed || X509_STORE_CTX_get_error_depth(chain) > 0)
        return passed;

    g_autofree char *record = record_of(X509_STORE_CTX_get_current_cert(chain));
    if (record && access(record, F_OK) == 0)
        return 1;
    X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REVOKED);
    return 0;
}
