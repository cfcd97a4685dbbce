#include "batch/attributes/custom_resources.h"

#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <string.h>

static const char *const type_names[] = {
    [CUSTOM_BOOLEAN] = "boolean", [CUSTOM_LONG] = "long",
    [CUSTOM_SIZE] = "size",       [CUSTOM_FLOAT] = "float",
    [CUSTOM_STRING] = "string",   [CUSTOM_STRING_ARRAY] = "string_array",
};

struct custom_resource custom_resource_find(const struct attribute_list *server, const char *name)
{
    const char *type = server ? attributes_value(server, RESOURCE_TYPE, name) : NULL;
    const char *given = type ? attributes_value(server, RESOURCE_FLAG, name) : NULL;
    const char *flags = given ? given : "";
    struct custom_resource resource = { .on_hosts = strchr(flags, 'h') != NULL,
                                        .node_counted = strpbrk(flags, "nf") != NULL,
                                        .server_counted = strpbrk(flags, "qnf") != NULL };

    for (enum custom_type i = CUSTOM_BOOLEAN; type && i <= CUSTOM_STRING_ARRAY; i++)
        if (strcmp(type, type_names[i]) == 0)
            resource.type = i;
    return resource;
}

bool custom_is_number(struct custom_resource resource)
{
    return resource.type >= CUSTOM_LONG && resource.type <= CUSTOM_FLOAT;
}

bool custom_amount(struct custom_resource resource, const char *value, int64_t *amount)
{
    switch (resource.type) {
    case CUSTOM_BOOLEAN:
        return parse_flag(value, amount, NULL) == 0;
    case CUSTOM_LONG:
        return parse_integer(value, 0, BYTES_MAX, amount, NULL) == 0;
    case CUSTOM_SIZE:
        return parse_size(value, amount, NULL) == 0;
    case CUSTOM_FLOAT:
        *amount = 0;
        return (*value == '0' && !value[strspn(value, "0.")]) ||
               parse_factor(value, amount, NULL) == 0;
    default:
        return false;
    }
}

struct unit_text custom_format(struct custom_resource resource, int64_t amount)
{
    struct unit_text shown;

    if (resource.type == CUSTOM_SIZE || resource.type == CUSTOM_FLOAT)
        return (resource.type == CUSTOM_SIZE ? format_size : format_seconds)(amount);
    *print_integer(shown.text, amount) = '\0';
    return shown;
}

int custom_check_value(const struct attribute_list *server, const char *name, const char *value,
                       struct error *err)
{
    const struct custom_resource resource = custom_resource_find(server, name);
    int64_t amount;

    if ((resource.type != CUSTOM_BOOLEAN && !custom_is_number(resource)) ||
        custom_amount(resource, value, &amount))
        return 0;
    return error_set_pbs(err, PBSE_BADATVAL, "%s=%.200s: it is a resource of the type %s", name,
                         value, type_names[resource.type]);
}

/* NULL if nothing is wrong. */
static const char *fault_of(const struct attribute_list *server, const char *name)
{
    const struct custom_resource resource = custom_resource_find(server, name);
    const char *flags = attributes_value(server, RESOURCE_FLAG, name);

    if (!resource_name_is_sound(name))
        return "a name is a letter, then up to 63 letters, digits, - and _";
    if (resource.type == CUSTOM_UNDECLARED)
        return "its type is boolean, long, size, float, string or string_array";
    if (flags && flags[strspn(flags, "fhimnqr")])
        return "its flags are among f, h, i, m, n, q and r";
    if (resource.node_counted && !resource.on_hosts)
        return "the flags n and f need h";
    if (resource.server_counted && !custom_is_number(resource))
        return "only a long, a size or a float can be consumed";
    return NULL;
}

int custom_check_declarations(const struct attribute_list *server, struct error *err)
{
    for (const struct attribute *item = server->items; item < server->items + server->count;
         item++) {
        const char *fault = word_listed(RESOURCE_TYPE " " RESOURCE_FLAG, item->name)
                                ? fault_of(server, item->resource)
                                : NULL;

        if (fault)
            return error_set_pbs(err, PBSE_BADATVAL, "resource %.100s: %s", item->resource, fault);
    }
    return 0;
}
