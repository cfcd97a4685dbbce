#include "resource/reserved_nodes.h"

#include <regex.h>

static int mark_matches(const struct topology *topology, const char *pattern, bool *held,
                        struct error *err)
{
    regex_t compiled;

    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        return error_set(err, ERR_INVALID, "\"%s\" is not a regular expression", pattern);
    for (int32_t node = 0; node < topology->node_count; node++)
        held[node] |= regexec(&compiled, topology->nodes[node].name, 0, NULL, 0) == 0;
    regfree(&compiled);
    return 0;
}

int reserved_nodes(const struct topology *topology, const struct reservation *reservation,
                   struct index_list *nodes, struct error *err)
{
    g_auto(GStrv) hosts = g_strsplit(reservation->hosts ? reservation->hosts : "", ",", -1);
    g_auto(GStrv) patterns =
        g_strsplit(reservation->host_patterns ? reservation->host_patterns : "", ",", -1);
    g_autofree bool *held = g_new0(bool, (gsize)topology->node_count + 1);

    for (char **pattern = patterns; *pattern; pattern++)
        if (**pattern && mark_matches(topology, *pattern, held, err) < 0)
            return -1;
    for (int32_t node = 0; node < topology->node_count; node++) {
        for (char **host = hosts; *host && !held[node]; host++)
            held[node] = topology_node_has(topology, node, *host);
        if (held[node])
            index_list_add(nodes, node);
    }
    return 0;
}
