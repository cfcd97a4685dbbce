/* host.h - what the dumps say of one node, for this folder's own files. */
#ifndef PBSGRID_IMPORT_HOST_H
#define PBSGRID_IMPORT_HOST_H

#include "import/inventory.h"

#define UNKNOWN (-1)

/* The sources of a node's number of cores, the most trusted first. */
enum core_source { CORES_STATED, CORES_DETECTED, CORES_USED, CORE_SOURCES };

struct host {
    char *name, *arch, *os;
    int64_t cores[CORE_SOURCES], gpus, memory; /* each may be UNKNOWN */
    int64_t busy;                              /* slots of running jobs */
    GPtrArray *properties;
    GPtrArray *unused; /* the names of attributes that bear on scheduling, and that a node lacks */
    GHashTable *amounts; /* a site's own resource -> int64_t, how much it has; or NULL */
    GPtrArray *assigned; /* the names of those that it shows to be used up by jobs */
    bool unavailable;

    /* What a log shows, as for CORES_USED; 0 and NULL for nothing. */
    int64_t used_memory, used_gpus;
    char *used_properties;

    char *machine; /* of a PBS Pro vnode: its resources_available.host */
    bool summed;   /* its amounts are those of all its vnodes, as without pbsnodes -v */

    int64_t boards;                 /* Torque's num_node_boards, or UNKNOWN */
    char *board_cores, *board_gpus; /* lists as in "6,8,12", or NULL */
};

/* The prefix of a PBS Pro node's resources. */
#define RESOURCE_PREFIX "resources_available."

/* Its amount of that resource, which begins as 0. */
static inline int64_t *host_amount(struct host *host, const char *resource)
{
    if (!host->amounts)
        host->amounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!g_hash_table_contains(host->amounts, resource))
        g_hash_table_insert(host->amounts, g_strdup(resource), g_new0(int64_t, 1));
    return g_hash_table_lookup(host->amounts, resource);
}

struct inventory {
    GPtrArray *hosts;
    GHashTable *by_name;
};

#endif
