#include "resource/site_policy.h"

#include <string.h>

/* The default's name is NULL. */
static guint hash_name(gconstpointer name)
{
    return name ? g_str_hash(name) : 0;
}

static gboolean same_name(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(a, b) == 0;
}

struct site_policy *site_policy_create(void)
{
    struct site_policy *policy = g_new(struct site_policy, 1);

    *policy = (struct site_policy){
        .priority.weights = { [WEIGHT_SERVICE] = 1,
                              [WEIGHT_CREDENTIAL] = 1,
                              [WEIGHT_FAIR_SHARE] = 1,
                              [WEIGHT_RESOURCE] = 1,
                              [WEIGHT_QUEUE_TIME] = 1 },
        .fair_share = { .interval = 12 * HOUR, .depth = 8, .decay = 1 },
        .pass = { .poll = MINUTE, .reservation_depth = 1 },
        .strings = g_string_chunk_new(256),
    };
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        policy->places[kind] = g_hash_table_new(hash_name, same_name);
    return policy;
}

const char *site_policy_keep(struct site_policy *policy, const char *text)
{
    return text ? g_string_chunk_insert_const(policy->strings, text) : NULL;
}

static void add_credential(struct site_policy *policy, struct credential_policy credential)
{
    credential.name = site_policy_keep(policy, credential.name);
    credential.default_account = site_policy_keep(policy, credential.default_account);
    credential.default_qos = site_policy_keep(policy, credential.default_qos);
    LIST_APPEND(policy->credentials, credential);
    g_hash_table_insert(policy->places[credential.kind], (char *)credential.name,
                        GINT_TO_POINTER(policy->credentials.count));
}

static void copy_reservation(struct site_policy *copy, struct reservation reservation)
{
    reservation.name = site_policy_keep(copy, reservation.name);
    reservation.owner = site_policy_keep(copy, reservation.owner);
    reservation.hosts = site_policy_keep(copy, reservation.hosts);
    reservation.host_patterns = site_policy_keep(copy, reservation.host_patterns);
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        reservation.admits[kind] = site_policy_keep(copy, reservation.admits[kind]);
    LIST_APPEND(copy->reservations, reservation);
}

struct site_policy *site_policy_copy(const struct site_policy *policy)
{
    if (!policy)
        return NULL;

    struct site_policy *copy = site_policy_create();

    copy->priority = policy->priority;
    copy->fair_share = policy->fair_share;
    copy->pass = policy->pass;
    copy->preemption = policy->preemption;
    for (int32_t i = 0; i < policy->credentials.count; i++)
        add_credential(copy, policy->credentials.items[i]);
    for (int32_t i = 0; i < policy->reservations.count; i++)
        copy_reservation(copy, policy->reservations.items[i]);
    for (int32_t i = 0; i < policy->hours.count; i++) {
        struct start_hours hours = policy->hours.items[i];

        hours.queue = site_policy_keep(copy, hours.queue);
        LIST_APPEND(copy->hours, hours);
    }
    return copy;
}

void site_policy_destroy(struct site_policy *policy)
{
    if (!policy)
        return;
    LIST_FREE(policy->credentials);
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        g_hash_table_unref(policy->places[kind]);
    LIST_FREE(policy->reservations);
    LIST_FREE(policy->hours);
    g_string_chunk_free(policy->strings);
    g_free(policy);
}

static struct credential_policy *find(const struct site_policy *policy, enum credential_kind kind,
                                      const char *name)
{
    const int32_t place = GPOINTER_TO_INT(g_hash_table_lookup(policy->places[kind], name));

    return place > 0 ? &policy->credentials.items[place - 1] : NULL;
}

struct credential_policy *site_policy_credential(struct site_policy *policy,
                                                 enum credential_kind kind, const char *name)
{
    struct credential_policy *found = find(policy, kind, name);

    if (found)
        return found;
    add_credential(policy, (struct credential_policy){ .kind = kind, .name = name });
    return &policy->credentials.items[policy->credentials.count - 1];
}

struct credential_policy site_policy_resolve(const struct site_policy *policy,
                                             enum credential_kind kind, const char *name)
{
    const struct credential_policy *own = find(policy, kind, name);
    const struct credential_policy *usual = find(policy, kind, NULL);
    struct credential_policy result = own ? *own : (struct credential_policy){ .kind = kind };

    result.name = name;
    if (!usual)
        return result;
    /* As in Maui, no other QOS inherits the priority of the default one. */
    if (result.priority == 0 && (kind != CREDENTIAL_QOS || g_strcmp0(name, DEFAULT_QOS) == 0))
        result.priority = usual->priority;
    if (result.target <= 0) {
        result.target = usual->target;
        result.target_kind = usual->target_kind;
    }
    for (int32_t limit = 0; limit < MOST_KINDS; limit++)
        if (result.most[limit][LEVEL_HARD] == 0)
            memcpy(result.most[limit], usual->most[limit], sizeof result.most[limit]);
    result.wide_alone |= usual->wide_alone;
    result.preemptor |= usual->preemptor;
    result.preemptee |= usual->preemptee;
    return result;
}
