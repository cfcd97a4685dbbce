/* attribute_table.h - the attributes of jobs, queues, the server and nodes. These tables decide
 * what a request may set, how the store and replies spell it, and the order of a reply; a test
 * holds docs/reference/attributes.md to them. */
#ifndef PBSGRID_ATTRIBUTES_ATTRIBUTE_TABLE_H
#define PBSGRID_ATTRIBUTES_ATTRIBUTE_TABLE_H

#include "batch/attributes/attribute_list.h"
#include "lib/base/error.h"

/* Not an attribute of a job, but qsub's -q and a criterion travel under this name. */
#define JOB_DESTINATION "destination"

#define ONLY_KEPT "it is only kept"

enum attribute_type {
    TYPE_TEXT,
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_COUNT,     /* an integer from 0 */
    TYPE_DATE,      /* epoch seconds */
    TYPE_DURATION,  /* HH:MM:SS */
    TYPE_LIST,      /* items, separated by commas */
    TYPE_RESOURCES, /* an entry for each resource */
};

/* Each has the rights of those before it. No caller is RANK_SERVER. */
enum rank { RANK_USER, RANK_OPERATOR, RANK_MANAGER, RANK_SERVER };

struct attribute_def {
    const char *name;
    enum attribute_type type;
    enum rank setter;
    /* For a job, the states in which it may be set, with T for submission. For a queue, the kinds
     * that have it: E and R. */
    const char *when;
    enum rank reader;
    bool quiet; /* it has no effect, but every site's set-up sets it, so only the log tells that */
    /* For one that is kept and shown but has no effect: why, and the values that ask nothing. */
    const char *inert_because, *idle_values;
};

/* Each ends with a NULL name. */
extern const struct attribute_def job_attributes[], queue_attributes[], server_attributes[],
    node_attributes[];

/* In any letter case. NULL if the table lacks it. */
const struct attribute_def *attribute_find(const struct attribute_def *table, const char *name);

/* The value as replies spell it; free it with g_free. NULL (PBSE_BADATVAL) if it is malformed. */
char *attribute_normalise(const struct attribute_def *def, const char *resource, const char *value,
                          struct error *err);

/* A resource's value as microseconds, bytes or a count. False for any other kind of value. */
bool resource_amount(const char *resource, const char *value, int64_t *amount);

/* Whether the server's extra_resc names it, or it is declared. server may be NULL. */
bool resource_is_extra(const struct attribute_list *server, const char *resource);

/* One statement of qmgr. */
struct attribute_edit {
    const struct attribute_def *table;
    const struct attribute_list *changes; /* each sets, adds or takes away, by its operator */
    bool unset;                           /* removes them instead */
    enum rank rank;
    const struct attribute_list *strict; /* the server's attributes, or NULL to take any resource */
};

/* Returns 0, or -1 with Torque's number and the list partly changed. */
int attributes_edit(struct attribute_list *list, const struct attribute_edit *edit,
                    struct error *err);

#endif
