#include "live/plain_cluster.h"

#include "lib/wire/locate.h"

#include <netinet/in.h>
#include <string.h>

#define MOST_NODES 10000
#define MOST_CORES 10000

struct node_name {
    char text[sizeof "0x7f000001"];
};

/* Only localhost is a word that every machine resolves. getaddrinfo reads the others as addresses,
 * and asks neither /etc/hosts nor a server. They have no dot, for tools cut a host's name at the
 * first, and they cannot be taken for the count of -l nodes=. */
static struct node_name name_of(int32_t index)
{
    struct node_name name = { LOOPBACK_NAME };

    if (index > 0)
        g_snprintf(name.text, sizeof name.text, "%#x", INADDR_LOOPBACK + (uint32_t)index);
    return name;
}

int plain_cluster_parse(const char *text, struct plain_cluster *cluster, struct error *err)
{
    g_auto(GStrv) numbers = g_strsplit_set(text, "xX", -1);
    int64_t count;
    int64_t cores;

    if (g_strv_length(numbers) != 2 || parse_integer(numbers[0], 1, MOST_NODES, &count, NULL) < 0 ||
        parse_integer(numbers[1], 1, MOST_CORES, &cores, NULL) < 0)
        return error_set(err, ERR_USAGE,
                         "--nodes takes up to %d nodes and up to %d cores of each, as in 2x4, not "
                         "\"%s\"",
                         MOST_NODES, MOST_CORES, text);
    *cluster = (struct plain_cluster){ (int32_t)count, (int32_t)cores };
    return 0;
}

struct topology *plain_cluster_grid(const char *text, struct error *err)
{
    struct plain_cluster cluster = { 0 };

    if (plain_cluster_parse(text, &cluster, err) < 0)
        return NULL;

    struct topology *grid = topology_create("cluster");
    const int32_t site = topology_add_site(grid, "cluster", NULL);
    const struct storage disk = {
        .name = "cluster-disk", .site = site, .capacity = UNLIMITED, .rate = UNLIMITED
    };

    topology_add_storage(grid, &disk, NULL);
    for (int32_t i = 0; i < cluster.count; i++) {
        const struct node_name name = name_of(i);
        const struct node node = { .name = name.text,
                                   .site = site,
                                   .cores = cluster.cores,
                                   .speed = FACTOR_ONE,
                                   .memory = UNLIMITED,
                                   .rate = UNLIMITED };

        topology_add_node(grid, &node, NULL);
    }
    return grid;
}

bool plain_cluster_is(struct plain_cluster cluster, const struct topology *grid)
{
    for (int32_t i = 0; i < grid->node_count; i++)
        if (grid->nodes[i].cores != cluster.cores ||
            strcmp(grid->nodes[i].name, name_of(i).text) != 0)
            return false;
    return grid->node_count == cluster.count;
}
