#include "resource/reserved_nodes.h"

/* PCRE bounds a pattern's size and depth, where regcomp would exhaust the memory or the stack. */
static GRegex *compile(const char *pattern, struct error *err)
{
    GRegex *compiled = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

    if (!compiled)
        error_set(err, ERR_INVALID, "\"%.60s\" is not a regular expression, or is too large",
                  pattern);
    return compiled;
}

int host_pattern_check(const char *pattern, struct error *err)
{
    g_autoptr(GRegex) compiled = compile(pattern, err);

    return compiled ? 0 : -1;
}

static int mark_matches(const struct topology *topology, const char *pattern, bool *held,
                        struct error *err)
{
    g_autoptr(GRegex) compiled = compile(pattern, err);

    if (!compiled)
        return -1;
    for (int32_t node = 0; node < topology->node_count; node++)
        held[node] = held[node] || g_regex_match(compiled, topology->nodes[node].name, 0, NULL);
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
