/* custom_resources.h - the resources that a site declares with qmgr's "create resource". Each is
 * an entry of the server's RESOURCE_TYPE, and perhaps of its RESOURCE_FLAG. */
#ifndef PBSGRID_ATTRIBUTES_CUSTOM_RESOURCES_H
#define PBSGRID_ATTRIBUTES_CUSTOM_RESOURCES_H

#include "batch/attributes/attribute_list.h"
#include "lib/base/units.h"

#define RESOURCE_TYPE "resource_type"
#define RESOURCE_FLAG "resource_flag"

enum custom_type {
    CUSTOM_UNDECLARED,
    CUSTOM_BOOLEAN,
    CUSTOM_LONG,
    CUSTOM_SIZE,
    CUSTOM_FLOAT,
    CUSTOM_STRING,
    CUSTOM_STRING_ARRAY,
};

struct custom_resource {
    enum custom_type type;
    bool on_hosts;       /* h: chunks ask for it */
    bool node_counted;   /* n or f: a node's amount is used up */
    bool server_counted; /* q, n or f: so is that of a queue or of the server */
};

/* server may be NULL. */
struct custom_resource custom_resource_find(const struct attribute_list *server, const char *name);

bool custom_is_number(struct custom_resource resource);

/* A number as it is, a size in bytes, a float in millionths, and a boolean as 0 or 1. False for a
 * malformed or negative value, and for a string. */
bool custom_amount(struct custom_resource resource, const char *value, int64_t *amount);

struct unit_text custom_format(struct custom_resource resource, int64_t amount);

/* These return 0, or -1 with Torque's number. Any value will do for an undeclared resource. */
int custom_check_value(const struct attribute_list *server, const char *name, const char *value,
                       struct error *err);
int custom_check_declarations(const struct attribute_list *server, struct error *err);

#endif
