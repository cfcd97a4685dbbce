#include "resource/credential_defaults.h"

struct credential_defaults {
    GHashTable *named[CREDENTIAL_KINDS]; /* a name -> its credential_policy */
    const struct credential_policy *usual[CREDENTIAL_KINDS];
    GHashTable *known_qos; /* each that the policy names anywhere */
    bool matters[CREDENTIAL_KINDS];
};

static void know_qos(struct credential_defaults *defaults, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);

    for (char **name = names; *name; name++)
        g_hash_table_add(defaults->known_qos, g_strdup(*name));
}

struct credential_defaults *credential_defaults_create(const struct site_policy *policy)
{
    struct credential_defaults *defaults = g_new0(struct credential_defaults, 1);

    defaults->known_qos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        defaults->named[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    for (int32_t i = 0; i < policy->credentials.count; i++) {
        struct credential_policy *credential = &policy->credentials.items[i];

        defaults->matters[credential->kind] = true;
        if (credential->name)
            g_hash_table_insert(defaults->named[credential->kind], (char *)credential->name,
                                credential);
        else
            defaults->usual[credential->kind] = credential;
        know_qos(defaults, credential->kind == CREDENTIAL_QOS ? credential->name : NULL);
        know_qos(defaults, credential->default_qos);
    }
    for (int32_t i = 0; i < policy->reservations.count; i++) {
        const char *const *admits = policy->reservations.items[i].admits;

        for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
            defaults->matters[kind] |= admits[kind] != NULL;
        know_qos(defaults, admits[CREDENTIAL_QOS]);
    }
    return defaults;
}

void credential_defaults_destroy(struct credential_defaults *defaults)
{
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        g_hash_table_destroy(defaults->named[kind]);
    g_hash_table_destroy(defaults->known_qos);
    g_free(defaults);
}

static const struct credential_policy *own_of(const struct credential_defaults *defaults,
                                              const char *const *names, enum credential_kind kind)
{
    return names[kind] ? g_hash_table_lookup(defaults->named[kind], names[kind]) : NULL;
}

/* The orders of these two searches are Maui's. */
static const char *default_account(const struct credential_defaults *defaults,
                                   const char *const *names)
{
    const struct credential_policy *const sources[] = {
        own_of(defaults, names, CREDENTIAL_USER),
        own_of(defaults, names, CREDENTIAL_GROUP),
        defaults->usual[CREDENTIAL_USER],
        defaults->usual[CREDENTIAL_GROUP],
    };

    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (sources[i] && sources[i]->default_account)
            return sources[i]->default_account;
    return NULL;
}

static const char *default_qos(const struct credential_defaults *defaults, const char *const *names)
{
    static const enum credential_kind kinds[] = { CREDENTIAL_USER, CREDENTIAL_GROUP,
                                                  CREDENTIAL_ACCOUNT, CREDENTIAL_QUEUE };

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const struct credential_policy *own = own_of(defaults, names, kinds[i]);
        const struct credential_policy *usual = names[kinds[i]] ? defaults->usual[kinds[i]] : NULL;

        if (own && own->default_qos)
            return own->default_qos;
        if (usual && usual->default_qos)
            return usual->default_qos;
    }
    return DEFAULT_QOS;
}

void credential_defaults_apply(const struct credential_defaults *defaults, const char **names)
{
    const char *asked = names[CREDENTIAL_QOS];

    if (!defaults->matters[CREDENTIAL_ACCOUNT])
        names[CREDENTIAL_ACCOUNT] = NULL;
    else if (!names[CREDENTIAL_ACCOUNT])
        names[CREDENTIAL_ACCOUNT] = default_account(defaults, names);
    if (!defaults->matters[CREDENTIAL_QOS])
        names[CREDENTIAL_QOS] = NULL;
    else if (!asked || !g_hash_table_contains(defaults->known_qos, asked))
        names[CREDENTIAL_QOS] = default_qos(defaults, names);
}
