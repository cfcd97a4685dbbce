#include "gridfile/grid_reader.h"

#include <string.h>

bool grid_is_named(const xmlNode *element, const char *name)
{
    return strcmp((const char *)element->name, name) == 0;
}

bool grid_has(const xmlNode *element, const char *attribute)
{
    return xmlHasProp(element, (const xmlChar *)attribute) != NULL;
}

int grid_read_value(struct grid_reader *reader, const xmlNode *element, const char *name,
                    value_parser *parse, int64_t *value)
{
    g_autofree char *text = xml_attribute(element, name);

    if (!text || (*value == UNLIMITED && g_ascii_strcasecmp(text, "unlimited") == 0))
        return 0;
    return parse(text, value, reader->err) < 0 ? error_prefix(reader->err, "%s: ", name) : 0;
}

static int32_t look_up(struct grid_reader *reader, name_finder *find, const char *kind,
                       const char *attribute, const char *name)
{
    const int32_t index = find(reader->topology, name);

    if (index == NONE)
        error_set(reader->err, ERR_INVALID, "%s: there is no %s named \"%s\"", attribute, kind,
                  name);
    return index;
}

int32_t grid_read_reference(struct grid_reader *reader, const xmlNode *element,
                            const char *attribute, name_finder *find, const char *kind)
{
    g_autofree char *name = xml_attribute(element, attribute);

    return look_up(reader, find, kind, attribute, name);
}

int grid_read_references(struct grid_reader *reader, const xmlNode *element, const char *attribute,
                         name_finder *find, const char *kind, struct index_list *list)
{
    g_autofree char *text = xml_attribute(element, attribute);

    for (char *rest = text, *word; (word = strsep(&rest, WHITE_SPACE));) {
        const char *separators =
            strchr(word, ',') && find(reader->topology, word) == NONE ? "," : "";

        for (const char *name; (name = strsep(&word, separators));) {
            if (!*name)
                continue;

            const int32_t index = look_up(reader, find, kind, attribute, name);

            if (index == NONE)
                return -1;
            index_list_add(list, index);
        }
    }
    return 0;
}

int32_t grid_read_site_of(struct grid_reader *reader, const xmlNode *element)
{
    const bool inside = grid_is_named(element->parent, "site");
    const bool names_one = grid_has(element, "site");

    if (inside == names_one)
        return error_set(reader->err, ERR_INVALID,
                         "<%s> must either be inside a <site> or have the attribute \"site\"",
                         element->name);
    return grid_read_reference(reader, inside ? element->parent : element, inside ? "name" : "site",
                               topology_find_site, "site");
}

int grid_read_fitted(struct grid_reader *reader, const xmlNode *element, bool *fitted)
{
    int64_t flag = 0;
    const int status = grid_read_value(reader, element, "fitted", parse_flag, &flag);

    *fitted = flag;
    return status;
}
