#include "tls/authority.h"

#include "lib/base/units.h"
#include "live/folder.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TLS_FOLDER FOLDER_PRIVATE "/tls"
#define SYSTEM_FILE TLS_FOLDER "/system.pem"
#define NAME_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

#define SYSTEM_LIFETIME (36500 * DAY)
/* The other machine's clock may be behind. */
#define CLOCK_ALLOWANCE_DAYS 1

/* A subject's organisational unit, and the folder of such records. A user's has none. */
static const char *const units[] = {
    [IDENTITY_USER] = "", [IDENTITY_NODE] = "nodes", [IDENTITY_SERVER] = "servers"
};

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

static const struct extension client_extensions[] = {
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

static bool add_to_subject(X509 *certificate, int nid, const char *text)
{
    return !*text ||
           X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), nid, MBSTRING_ASC,
                                      (const unsigned char *)text, -1, -1, 0);
}

static bool describe(X509 *certificate, const char *unit, const char *name, int64_t lifetime)
{
    uint64_t serial;

    return X509_set_version(certificate, X509_VERSION_3) &&
           RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -CLOCK_ALLOWANCE_DAYS, 0, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), (int)(lifetime / DAY),
                            lifetime % DAY / SECOND, NULL) &&
           add_to_subject(certificate, NID_organizationalUnitName, unit) &&
           add_to_subject(certificate, NID_commonName, name);
}

/* Without a system, these become a system's own. */
static int make_credentials(struct credentials *made, const struct credentials *system,
                            const char *unit, const char *name, int64_t lifetime, struct error *err)
{
    const struct credentials *signer = system ? system : made;

    made->key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    made->own = X509_new();
    if (!made->key || !made->own || !describe(made->own, unit, name, lifetime) ||
        !X509_set_pubkey(made->own, made->key) ||
        !X509_set_issuer_name(made->own, X509_get_subject_name(signer->own)) ||
        !extend(made->own, signer->own, system ? client_extensions : system_extensions) ||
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
        make_credentials(system, NULL, "", name, SYSTEM_LIFETIME, err) < 0)
        return -1;
    return credentials_write(SYSTEM_FILE, system, err);
}

int authority_name(enum identity_role role, const char *name, struct identity *holder,
                   struct error *err)
{
    *holder = (struct identity){ .role = role, .uid = (uid_t)-1 };
    if (!g_ascii_isalnum(*name) || name[strspn(name, NAME_BYTES)] ||
        g_strlcpy(holder->name, name, sizeof holder->name) > IDENTITY_NAME_MAX)
        return error_set(
            err, ERR_USAGE,
            "\"%s\" is no name for a host: it has up to %d letters, digits, - _ and ., "
            "and begins with a letter or a digit",
            name, IDENTITY_NAME_MAX);
    return 0;
}

bool authority_identify(const X509 *certificate, struct identity *holder)
{
    const X509_NAME *subject = certificate ? X509_get_subject_name(certificate) : NULL;
    char unit[IDENTITY_NAME_MAX + 1] = "";
    char name[IDENTITY_NAME_MAX + 1];
    int64_t number;

    if (!subject || X509_NAME_get_text_by_NID(subject, NID_commonName, name, sizeof name) < 0)
        return false;
    X509_NAME_get_text_by_NID(subject, NID_organizationalUnitName, unit, sizeof unit);
    for (size_t role = IDENTITY_USER + 1; role < G_N_ELEMENTS(units); role++)
        if (strcmp(unit, units[role]) == 0)
            return authority_name((enum identity_role)role, name, holder, NULL) == 0;
    if (*unit || parse_integer(name, 0, UINT32_MAX - 1, &number, NULL) < 0)
        return false;
    *holder = (struct identity){ IDENTITY_USER, (uid_t)number, "" };
    return true;
}

static char *common_name(const struct identity *holder)
{
    return holder->role == IDENTITY_USER ? g_strdup_printf("%u", holder->uid)
                                         : g_strdup(holder->name);
}

static char *folder_of(const struct identity *holder)
{
    g_autofree char *name = common_name(holder);

    return g_build_filename(TLS_FOLDER, units[holder->role], name, NULL);
}

/* A certificate is honoured while this file exists. NULL if it names nobody. */
static char *record_of(const X509 *certificate)
{
    struct identity holder;
    uint64_t serial;

    if (!authority_identify(certificate, &holder) ||
        !ASN1_INTEGER_get_uint64(&serial, X509_get0_serialNumber(certificate)))
        return NULL;

    g_autofree char *folder = folder_of(&holder);
    return g_strdup_printf("%s/%016" G_GINT64_MODIFIER "X", folder, serial);
}

int authority_issue(const struct credentials *system, const struct identity *holder,
                    int64_t lifetime, const char *path, struct error *err)
{
    g_autofree char *name = common_name(holder);
    g_autofree char *folder = folder_of(holder);
    g_auto(credentials_t) made = { 0 };
    g_autoptr(GError) failure = NULL;

    if (make_folder(folder, err) < 0 ||
        make_credentials(&made, system, units[holder->role], name, lifetime, err) < 0 ||
        credentials_write(path, &made, err) < 0)
        return -1;

    g_autofree char *record = record_of(made.own);
    if (g_file_set_contents(record, "", 0, &failure))
        return 0;
    unlink(path);
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

int authority_revoke(const struct identity *holder, struct error *err)
{
    g_autofree char *folder = folder_of(holder);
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

static bool is_on_record(const X509 *certificate)
{
    g_autofree char *record = record_of(certificate);

    return record && access(record, F_OK) == 0;
}

int authority_check(int passed, X509_STORE_CTX *chain)
{
    if (!passed || X509_STORE_CTX_get_error_depth(chain) > 0)
        return passed;
    if (is_on_record(X509_STORE_CTX_get_current_cert(chain)))
        return 1;
    X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REVOKED);
    return 0;
}

bool authority_still_honours(const X509 *certificate)
{
    return is_on_record(certificate) && X509_cmp_current_time(X509_get0_notAfter(certificate)) > 0;
}
