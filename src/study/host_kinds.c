#include "study/host_kinds.h"

#include <stdlib.h>
#include <string.h>

/* A kind has the memory that one in so many of its hosts showed, and at least so many hosts. */
#define WITNESS_ONE_IN 4
#define LEAST_WITNESSES 3
/* A thing is scarce if one host has it, or at most one in so many. */
#define SCARCE_ONE_IN 10

static int largest_first(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a;
    const int64_t y = *(const int64_t *)b;

    return (x < y) - (x > y);
}

/* Hosts of a kind have the same cores and GPUs, and names that differ only in the last number
 * before any domain. */
static char *kind_of(const struct workload *workload, int32_t host)
{
    const char *name = names_text(workload->hosts, host);
    const struct logged_host *logged = &workload->logged_hosts[host];
    size_t end = strcspn(name, ".");

    while (end > 0 && !g_ascii_isdigit(name[end - 1]))
        end--;

    size_t start = end;

    while (start > 0 && g_ascii_isdigit(name[start - 1]))
        start--;
    return g_strdup_printf("%.*s %s %d %d", (int)start, name, name + end, logged->cores,
                           logged->gpus);
}

/* Hosts on which no job asked for memory are no evidence either way. If a job waited for one host
 * of the kind, and none ever for another that is not shown to have its memory, that one lacks it.
 */
static void share_memory(const struct workload *workload, const struct index_list *kind,
                         int64_t *memory)
{
    g_autofree int64_t *shown = g_new(int64_t, (gsize)kind->count);
    int64_t awaited = 0;
    int32_t count = 0;

    for (int32_t i = 0; i < kind->count; i++) {
        const struct logged_host *host = &workload->logged_hosts[kind->items[i]];

        awaited = MAX(awaited, host->awaited_memory);
        if (host->memory > 0)
            shown[count++] = host->memory;
    }

    const int32_t witnesses = MAX(LEAST_WITNESSES, (count + WITNESS_ONE_IN - 1) / WITNESS_ONE_IN);

    if (count < witnesses)
        return;
    qsort(shown, (size_t)count, sizeof *shown, largest_first);
    for (int32_t i = 0; i < kind->count; i++)
        if (memory[kind->items[i]] >= awaited ||
            workload->logged_hosts[kind->items[i]].awaited_memory > 0)
            memory[kind->items[i]] = MAX(memory[kind->items[i]], shown[witnesses - 1]);
}

int64_t *host_kinds_memory(const struct workload *workload)
{
    const int32_t count = names_count(workload->hosts);
    int64_t *memory = g_new(int64_t, (gsize)count + 1);
    g_autofree struct index_list *kinds = g_new0(struct index_list, (gsize)count + 1);
    struct names *keys = names_create();
    int64_t least = UNLIMITED;

    for (int32_t host = 0; host < count; host++) {
        g_autofree char *key = kind_of(workload, host);

        index_list_add(&kinds[names_add(keys, key)], host);
        memory[host] = workload->logged_hosts[host].memory;
        least = memory[host] > 0 ? MIN(least, memory[host]) : least;
    }
    for (int32_t host = 0; host < count; host++)
        memory[host] = MAX(memory[host], least);
    for (int32_t kind = 0; kind < names_count(keys); kind++) {
        share_memory(workload, &kinds[kind], memory);
        index_list_clear(&kinds[kind]);
    }
    names_destroy(keys);
    return memory;
}

static int32_t count_at_least(const int64_t *descending, int32_t count, int64_t amount)
{
    int32_t low = 0;

    while (low < count) {
        const int32_t middle = low + (count - low) / 2;

        if (descending[middle] >= amount)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void mark_named(const struct workload *workload, int32_t *peers)
{
    for (guint i = 0; i < workload->shapes->len; i++) {
        const struct shape *shape = workload->shapes->pdata[i];

        for (int32_t j = 0; j < shape->chunk_count; j++) {
            const int32_t host = names_find(workload->hosts, shape->chunks[j].host);

            if (host != NONE)
                peers[host] = 1;
        }
    }
}

int32_t *host_kinds_peers(const struct workload *workload, const int64_t *memory)
{
    const int32_t count = names_count(workload->hosts);
    const struct logged_host *hosts = workload->logged_hosts;
    int32_t *peers = g_new(int32_t, (gsize)count + 1);
    g_autofree int32_t *having = g_new0(int32_t, (gsize)names_count(workload->names) + 1);
    g_autofree int64_t *sizes = g_new(int64_t, (gsize)count + 1);

    for (int32_t host = 0; host < count; host++) {
        sizes[host] = memory[host];
        for (int32_t i = 0; i < hosts[host].properties.count; i++)
            having[hosts[host].properties.items[i]]++;
    }
    qsort(sizes, (size_t)count, sizeof *sizes, largest_first);
    for (int32_t host = 0; host < count; host++) {
        int32_t fewest = count_at_least(sizes, count, hosts[host].job_memory);

        for (int32_t i = 0; i < hosts[host].properties.count; i++)
            fewest = MIN(fewest, having[hosts[host].properties.items[i]]);
        peers[host] = fewest <= MAX(1, count / SCARCE_ONE_IN) ? fewest : count;
    }
    mark_named(workload, peers);
    return peers;
}
