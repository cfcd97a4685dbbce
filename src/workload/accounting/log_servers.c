#include "workload/accounting/log_servers.h"

#include <stdlib.h>
#include <string.h>

/* Two servers' clocks may differ by this much. */
#define CLOCK_SKEW MINUTE

struct tenancy {
    int64_t start, end;
    int32_t host, slot, server;
};

typedef LIST_OF(struct tenancy) tenancy_list;

/* A cluster is named by the first of its servers. */
struct server {
    struct index_list hosts;
    struct index_list rivals; /* servers that gave out one of its slots at the same time */
    int32_t cluster;
    int32_t cluster_hosts; /* how many its cluster has, if it is the first */
};

struct survey {
    struct workload *workload;
    struct server *servers;      /* by name */
    struct index_list order;     /* those that have hosts, by name */
    struct index_list *users;    /* by host: its servers */
    struct index_list *clusters; /* by host: those of the servers so far, in that order */
};

static struct host_share *shares_of(const struct workload *workload, int32_t row, int32_t *count)
{
    const struct slice hosts = workload_run(workload, row).hosts;

    *count = workload_traits(workload, row)->server == NONE ? 0 : hosts.count;
    return *count > 0 ? &workload->shares.items[hosts.first] : NULL;
}

static void add_once(struct index_list *list, int32_t item)
{
    if (!index_list_has(list, item))
        index_list_add(list, item);
}

/* Returns whether any host has several. */
static bool find_users(struct survey *survey)
{
    const struct workload *workload = survey->workload;
    bool any = false;

    for (int32_t row = 0, count; row < workload->job_count; row++) {
        const struct host_share *shares = shares_of(workload, row, &count);
        const int32_t server = workload_traits(workload, row)->server;

        for (int32_t i = 0; i < count; i++) {
            struct index_list *users = &survey->users[shares[i].host];

            if (index_list_has(users, server))
                continue;
            if (survey->servers[server].hosts.count == 0)
                index_list_add(&survey->order, server);
            index_list_add(&survey->servers[server].hosts, shares[i].host);
            index_list_add(users, server);
            any = any || users->count > 1;
        }
    }
    return any;
}

static int compare_tenancies(const void *left, const void *right)
{
    const struct tenancy *a = left;
    const struct tenancy *b = right;

    if (a->host != b->host)
        return a->host - b->host;
    return a->slot != b->slot ? a->slot - b->slot : (a->start > b->start) - (a->start < b->start);
}

/* A share keeps only its highest slot. If it has as many cores, it has the lowest too. */
static void list_tenancies(const struct survey *survey, tenancy_list *list)
{
    const struct workload *workload = survey->workload;

    for (int32_t row = 0, count; row < workload->job_count; row++) {
        const struct host_share *shares = shares_of(workload, row, &count);
        const struct job_traits *traits = workload_traits(workload, row);
        const int64_t start = workload_run(workload, row).start;

        for (int32_t i = 0; i < count && !traits->background; i++) {
            struct tenancy tenancy = { start, start + workload_job(workload, row).runtime,
                                       shares[i].host, shares[i].top_slot, traits->server };

            if (survey->users[tenancy.host].count < 2)
                continue;
            LIST_APPEND(*list, tenancy);
            tenancy.slot = 0;
            if (shares[i].top_slot > 0 && shares[i].cores == shares[i].top_slot + 1)
                LIST_APPEND(*list, tenancy);
        }
    }
    if (list->count > 1)
        qsort(list->items, (size_t)list->count, sizeof *list->items, compare_tenancies);
}

static void find_rivals(const struct survey *survey)
{
    tenancy_list list = { 0 };
    const struct tenancy *holder = NULL; /* of those so far on the slot, the last to end */

    list_tenancies(survey, &list);
    for (int32_t i = 0; i < list.count; i++) {
        const struct tenancy *next = &list.items[i];

        if (holder && (holder->host != next->host || holder->slot != next->slot))
            holder = NULL;
        if (holder && holder->server != next->server &&
            next->start + CLOCK_SKEW < MIN(holder->end, next->end)) {
            add_once(&survey->servers[holder->server].rivals, next->server);
            add_once(&survey->servers[next->server].rivals, holder->server);
        }
        if (!holder || next->end > holder->end)
            holder = next;
    }
    LIST_FREE(list);
}

static int compare_servers(const void *left, const void *right, void *names)
{
    return names_compare(names_text(names, *(const int32_t *)left),
                         names_text(names, *(const int32_t *)right));
}

static bool adds_domain(const char *name, const char *longer)
{
    return g_str_has_prefix(longer, name) && longer[strlen(name)] == '.';
}

/* Whether the server is another name of the cluster, with which it has so many hosts in common. */
static bool belongs(const struct survey *survey, int32_t number, int32_t cluster, int32_t common)
{
    const struct names *names = survey->workload->names;
    const struct server *server = &survey->servers[number];

    for (int32_t i = 0; i < server->rivals.count; i++)
        if (survey->servers[server->rivals.items[i]].cluster == cluster)
            return false;
    return 2 * common > MIN(server->hosts.count, survey->servers[cluster].cluster_hosts) ||
           adds_domain(names_text(names, cluster), names_text(names, number));
}

/* Of the clusters so far, the one with which it has most in common; or else its own. */
static int32_t choose_cluster(const struct survey *survey, int32_t number)
{
    const struct index_list *hosts = &survey->servers[number].hosts;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    int32_t chosen = number;
    int32_t most = 0;

    for (int32_t i = 0; i < hosts->count; i++) {
        const struct index_list *clusters = &survey->clusters[hosts->items[i]];

        for (int32_t j = 0; j < clusters->count; j++) {
            gpointer key = GINT_TO_POINTER(clusters->items[j]);
            const int32_t common = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + 1;

            g_hash_table_insert(counts, key, GINT_TO_POINTER(common));
            if (common > most && belongs(survey, number, clusters->items[j], common)) {
                most = common;
                chosen = clusters->items[j];
            }
        }
    }
    return chosen;
}

static void form_clusters(const struct survey *survey)
{
    if (survey->order.count > 1)
        qsort_r(survey->order.items, (size_t)survey->order.count, sizeof *survey->order.items,
                compare_servers, survey->workload->names);
    for (int32_t i = 0; i < survey->order.count; i++)
        survey->servers[survey->order.items[i]].cluster = NONE;
    for (int32_t i = 0; i < survey->order.count; i++) {
        struct server *server = &survey->servers[survey->order.items[i]];

        server->cluster = choose_cluster(survey, survey->order.items[i]);
        for (int32_t j = 0; j < server->hosts.count; j++) {
            struct index_list *clusters = &survey->clusters[server->hosts.items[j]];

            survey->servers[server->cluster].cluster_hosts +=
                !index_list_has(clusters, server->cluster);
            add_once(clusters, server->cluster);
        }
    }
}

/* The runs of a job may share their shares, which then have a new host already. */
static void rename_hosts(const struct survey *survey, int32_t host_count)
{
    struct workload *workload = survey->workload;

    for (int32_t row = 0, count; row < workload->job_count; row++) {
        struct host_share *shares = shares_of(workload, row, &count);

        for (int32_t i = 0; i < count; i++) {
            const int32_t cluster = survey->servers[workload_traits(workload, row)->server].cluster;

            if (shares[i].host >= host_count ||
                survey->clusters[shares[i].host].items[0] == cluster)
                continue;

            g_autofree char *name = g_strconcat(names_text(workload->hosts, shares[i].host), ".",
                                                names_text(workload->names, cluster), NULL);

            shares[i].host = names_add(workload->hosts, g_strdelimit(name, " \t", '_'));
        }
    }
}

void log_servers_separate(struct workload *workload)
{
    const int32_t host_count = names_count(workload->hosts);
    g_autofree struct server *servers =
        g_new0(struct server, (gsize)names_count(workload->names) + 1);
    g_autofree struct index_list *lists = g_new0(struct index_list, 2 * (gsize)host_count + 1);
    struct survey survey = {
        .workload = workload, .servers = servers, .users = lists, .clusters = lists + host_count
    };

    if (find_users(&survey)) {
        find_rivals(&survey);
        form_clusters(&survey);
        rename_hosts(&survey, host_count);
    }
    for (int32_t i = 0; i < survey.order.count; i++) {
        index_list_clear(&servers[survey.order.items[i]].hosts);
        index_list_clear(&servers[survey.order.items[i]].rivals);
    }
    for (int32_t i = 0; i < 2 * host_count; i++)
        index_list_clear(&lists[i]);
    index_list_clear(&survey.order);
}
