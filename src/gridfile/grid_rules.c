/* The elements that state a grid's rules. */
#include "gridfile/grid_reader.h"
#include "lib/script/job_values.h"

#include <string.h>

static int parse_most(const char *text, int64_t *most, struct error *err)
{
    return parse_integer(text, 0, TOPOLOGY_MAX_CORES, most, err);
}

static int parse_scope(const char *text, int64_t *scope, struct error *err)
{
    if (g_ascii_strcasecmp(text, "user") == 0)
        *scope = LIMIT_USER;
    else if (g_ascii_strcasecmp(text, "group") == 0)
        *scope = LIMIT_GROUP;
    else
        return error_set(err, ERR_INVALID, "\"%s\" is neither user nor group", text);
    return 0;
}

int grid_read_limit(struct grid_reader *reader, const xmlNode *element)
{
    g_autofree char *queue = xml_attribute(element, "queue");
    g_autofree char *user = xml_attribute(element, "user");
    g_autofree char *group = xml_attribute(element, "group");
    g_autofree char *resource = xml_attribute(element, "resource");
    struct site_limit stated = { .limit = { .queue = queue,
                                            .resource = resource,
                                            .name = user ? user : group,
                                            .jobs = UNLIMITED,
                                            .cores = UNLIMITED } };
    int64_t scope = user ? LIMIT_USER : group ? LIMIT_GROUP : LIMIT_ALL;

    if (grid_has(element, "per") + (user != NULL) + (group != NULL) > 1)
        return error_set(reader->err, ERR_INVALID, "<limit> takes only one of per, user and group");
    if (!grid_has(element, "jobs") && !grid_has(element, "cores") && !resource)
        return error_set(reader->err, ERR_INVALID, "<limit> needs jobs or cores, or a resource");
    if (grid_has(element, "amount") != (resource != NULL))
        return error_set(reader->err, ERR_INVALID, "<limit> takes resource and amount together");
    if (resource && !word_listed("mem ngpus", resource) &&
        (!resource_name_is_sound(resource) || word_listed(BUILT_IN_RESOURCES, resource)))
        return error_set(reader->err, ERR_INVALID,
                         "resource: \"%s\" is not mem, ngpus or a site's own resource", resource);
    if (grid_read_value(reader, element, "per", parse_scope, &scope) < 0 ||
        grid_read_value(reader, element, "jobs", parse_most, &stated.limit.jobs) < 0 ||
        grid_read_value(reader, element, "cores", parse_most, &stated.limit.cores) < 0 ||
        grid_read_value(reader, element, "amount", parse_size, &stated.limit.amount) < 0 ||
        grid_read_fitted(reader, element, &stated.fitted) < 0)
        return -1;
    stated.limit.scope = (enum limit_scope)scope;
    /* A limit that says "unlimited" for both holds nothing back. */
    if (stated.limit.jobs != UNLIMITED || stated.limit.cores != UNLIMITED || resource)
        topology_add_limit(reader->topology, stated);
    return 0;
}

int grid_read_queue(struct grid_reader *reader, const xmlNode *element)
{
    g_autofree char *name = xml_attribute(element, "name");
    g_autofree char *property = xml_attribute(element, "property");
    struct queue_hosts hosts = { .queue = name, .property = property };

    if (strchr(property, ':') || !topology_any_node_has(reader->topology, property))
        return error_set(reader->err, ERR_INVALID,
                         "property: \"%s\" must be one word, without a colon, that a node has",
                         property);
    if (grid_read_fitted(reader, element, &hosts.fitted) < 0)
        return -1;
    return topology_add_queue_hosts(reader->topology, hosts, reader->err);
}

int grid_read_cycle(struct grid_reader *reader, const xmlNode *element)
{
    struct site_rules *rules = &reader->topology->rules;

    if (rules->cycle)
        return error_set(reader->err, ERR_INVALID, "the grid has a <cycle> already");
    if (grid_read_value(reader, element, "every", parse_time, &rules->cycle) < 0)
        return -1;
    return grid_read_fitted(reader, element, &rules->cycle_fitted);
}

int grid_read_one_user(struct grid_reader *reader, const xmlNode *element)
{
    reader->topology->rules.one_user_per_node = true;
    return grid_read_fitted(reader, element, &reader->topology->rules.one_user_fitted);
}
