#include "workload/accounting/log_servers.h"

#include <stdlib.h>

/* Two servers' clocks may differ by this much. */
#define CLOCK_SKEW MINUTE
#define SEVERAL (-2)

struct tenancy {
    int64_t start, end;
    int32_t host, slot, server;
};

typedef LIST_OF(struct tenancy) tenancy_list;

static struct host_share *shares_of(const struct workload *workload, int32_t row, int32_t *count)
{
    const struct slice hosts = workload_run(workload, row).hosts;

    *count = workload_traits(workload, row)->server == NONE ? 0 : hosts.count;
    return *count > 0 ? &workload->shares.items[hosts.first] : NULL;
}

/* Sets each host's one server, or SEVERAL. Returns whether any has several. */
static bool find_users(const struct workload *workload, int32_t *users)
{
    bool any = false;

    for (int32_t host = 0; host < names_count(workload->hosts); host++)
        users[host] = NONE;
    for (int32_t row = 0, count; row < workload->job_count; row++) {
        const struct host_share *shares = shares_of(workload, row, &count);
        const int32_t server = workload_traits(workload, row)->server;

        for (int32_t i = 0; i < count; i++) {
            int32_t *user = &users[shares[i].host];

            *user = *user == NONE || *user == server ? server : SEVERAL;
            any = any || *user == SEVERAL;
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

static void list_tenancies(const struct workload *workload, const int32_t *users,
                           tenancy_list *list)
{
    for (int32_t row = 0, count; row < workload->job_count; row++) {
        const struct host_share *shares = shares_of(workload, row, &count);
        const struct job_traits *traits = workload_traits(workload, row);
        const int64_t start = workload_run(workload, row).start;

        for (int32_t i = 0; i < count && !traits->background; i++)
            if (users[shares[i].host] == SEVERAL)
                LIST_APPEND(*list, ((struct tenancy){
                                       start, start + workload_job(workload, row).runtime,
                                       shares[i].host, shares[i].top_slot, traits->server }));
    }
    if (list->count > 1)
        qsort(list->items, (size_t)list->count, sizeof *list->items, compare_tenancies);
}

/* Marks, by name, each server that clashes with one whose name comes sooner. */
static void find_apart(const struct workload *workload, const int32_t *users, bool *apart)
{
    tenancy_list list = { 0 };
    const struct tenancy *holder = NULL; /* of those so far on the slot, the last to end */

    list_tenancies(workload, users, &list);
    for (int32_t i = 0; i < list.count; i++) {
        const struct tenancy *next = &list.items[i];

        if (holder && (holder->host != next->host || holder->slot != next->slot))
            holder = NULL;
        if (holder && holder->server != next->server &&
            next->start + CLOCK_SKEW < MIN(holder->end, next->end))
            apart[names_compare(names_text(workload->names, holder->server),
                                names_text(workload->names, next->server)) < 0
                      ? next->server
                      : holder->server] = true;
        if (!holder || next->end > holder->end)
            holder = next;
    }
    LIST_FREE(list);
}

void log_servers_separate(struct workload *workload)
{
    const int32_t host_count = names_count(workload->hosts);
    g_autofree int32_t *users = g_new(int32_t, (gsize)host_count + 1);

    if (!find_users(workload, users))
        return;

    g_autofree bool *apart = g_new0(bool, (gsize)names_count(workload->names) + 1);

    find_apart(workload, users, apart);
    for (int32_t row = 0, count; row < workload->job_count; row++) {
        struct host_share *shares = shares_of(workload, row, &count);
        const int32_t server = workload_traits(workload, row)->server;

        for (int32_t i = 0; i < count && apart[server]; i++) {
            if (shares[i].host >= host_count || users[shares[i].host] != SEVERAL)
                continue;

            g_autofree char *name = g_strconcat(names_text(workload->hosts, shares[i].host), ".",
                                                names_text(workload->names, server), NULL);

            shares[i].host = names_add(workload->hosts, g_strdelimit(name, " \t", '_'));
        }
    }
}
