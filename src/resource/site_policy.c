#include "resource/site_policy.h"

#include <string.h>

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
    return policy;
}

const char *site_policy_keep(struct site_policy *policy, const char *text)
{
    return text ? g_string_chunk_insert_const(policy->strings, text) : NULL;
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
    for (int32_t i = 0; i < policy->credentials.count; i++) {
        struct credential_policy credential = policy->credentials.items[i];

        credential.name = site_policy_keep(copy, credential.name);
        LIST_APPEND(copy->credentials, credential);
    }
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
    LIST_FREE(policy->reservations);
    LIST_FREE(policy->hours);
    g_string_chunk_free(policy->strings);
    g_free(policy);
}

static struct credential_policy *find(const struct site_policy *policy, enum credential_kind kind,
                                      const char *name)
{
    for (int32_t i = 0; i < policy->credentials.count; i++) {
        struct credential_policy *credential = &policy->credentials.items[i];

        if (credential->kind == kind && g_strcmp0(credential->name, name) == 0)
            return credential;
    }
    return NULL;
}

struct credential_policy *site_policy_credential(struct site_policy *policy,
                                                 enum credential_kind kind, const char *name)
{
    struct credential_policy *found = find(policy, kind, name);

    if (found)
        return found;

    const struct credential_policy fresh = { .kind = kind, .name = site_policy_keep(policy, name) };

    LIST_APPEND(policy->credentials, fresh);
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
    if (result.priority == 0)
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
