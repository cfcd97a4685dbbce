#include "study/stray_names.h"

#include "lib/base/suggestion.h"

#define MOST_SHOWN 10

struct survey {
    struct names *known[CREDENTIAL_KINDS]; /* the jobs' own, and then the strays too */
    int32_t own_count[CREDENTIAL_KINDS];
    GString *list;
    int32_t strays;
};

static void check(struct survey *survey, enum credential_kind kind, const char *name)
{
    static const char *const kinds[CREDENTIAL_KINDS] = { "user", "group", "queue", "account",
                                                         "QOS" };
    struct suggestion suggestion = { .typed = name };

    if (!name || names_find(survey->known[kind], name) != NONE)
        return;
    names_add(survey->known[kind], name);
    if (++survey->strays > MOST_SHOWN)
        return;
    for (int32_t i = 0; i < survey->own_count[kind]; i++)
        suggestion_offer(&suggestion, names_text(survey->known[kind], i));
    g_string_append_printf(survey->list, "%s%s \"%s\"%s", survey->strays > 1 ? ", " : "",
                           kinds[kind], name, suggestion_hint(&suggestion));
}

static void check_rules(struct survey *survey, const struct site_rules *rules)
{
    const struct site_policy *policy = rules->policy;

    for (int32_t i = 0; i < rules->limit_count; i++) {
        const struct run_limit *limit = &rules->limits[i].limit;

        if (rules->limits[i].fitted)
            continue;
        check(survey, limit->scope == LIMIT_USER ? CREDENTIAL_USER : CREDENTIAL_GROUP, limit->name);
        check(survey, CREDENTIAL_QUEUE, limit->queue);
    }
    for (int32_t i = 0; i < rules->queue_count; i++)
        if (!rules->queues[i].fitted)
            check(survey, CREDENTIAL_QUEUE, rules->queues[i].queue);
    for (int32_t i = 0; policy && i < policy->credentials.count; i++)
        if (!policy->credentials.items[i].fitted)
            check(survey, policy->credentials.items[i].kind, policy->credentials.items[i].name);
    for (int32_t i = 0; policy && i < policy->hours.count; i++)
        if (!policy->hours.items[i].fitted)
            check(survey, CREDENTIAL_QUEUE, policy->hours.items[i].queue);
}

/* Jobs have these without asking. */
static void add_defaults(struct names *known, enum credential_kind kind,
                         const struct site_policy *policy)
{
    for (int32_t i = 0; policy && i < policy->credentials.count; i++) {
        if (kind == CREDENTIAL_ACCOUNT)
            names_add(known, policy->credentials.items[i].default_account);
        if (kind == CREDENTIAL_QOS)
            names_add(known, policy->credentials.items[i].default_qos);
    }
}

char *stray_names_warning(const struct topology *grid, const struct workload *workload,
                          const char *owner)
{
    if (workload->job_count == 0 || !topology_has_rules(grid))
        return NULL;

    g_autoptr(GString) list = g_string_new(NULL);
    struct survey survey = { .list = list };

    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        survey.known[kind] = names_create();
        for (guint i = 0; i < workload->traits->len; i++) {
            const struct job_traits *traits = workload->traits->pdata[i];
            const int32_t names[CREDENTIAL_KINDS] = { traits->user, traits->group, traits->queue,
                                                      traits->account, traits->qos };

            names_add(survey.known[kind], names_text(workload->names, names[kind]));
        }
        add_defaults(survey.known[kind], (enum credential_kind)kind, grid->rules.policy);
        survey.own_count[kind] = names_count(survey.known[kind]);
    }
    check_rules(&survey, &grid->rules);
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        names_destroy(survey.known[kind]);
    if (survey.strays > MOST_SHOWN)
        g_string_append_printf(list, " and %d more", survey.strays - MOST_SHOWN);
    if (survey.strays == 0)
        return NULL;
    return g_strdup_printf("%s has rules for names that no job has, so they do nothing: %s", owner,
                           list->str);
}
