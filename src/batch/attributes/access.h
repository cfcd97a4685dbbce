/* access.h - PBS's access lists: entries of [+|-]NAME[@HOST], of which the first that matches
 * decides. A bare + or - decides for everyone else, who are otherwise refused. NAME may
 * hold an @ itself, as names from a directory service do; an entry that is such a name in full
 * has no HOST. */
#ifndef PBSGRID_ATTRIBUTES_ACCESS_H
#define PBSGRID_ATTRIBUTES_ACCESS_H

#include "batch/attributes/attribute_list.h"

struct person {
    const char *user;
    const char *group;        /* may be NULL where no list of groups is asked */
    const char *const *hosts; /* the names of the machine that they are on; ends with NULL */
    bool (*belongs)(const char *user, const char *group); /* as group; may be NULL */
};

enum access_kind { ACCESS_USER, ACCESS_HOST, ACCESS_GROUP, ACCESS_ANY_GROUP };

/* Whether the list in the attribute called name lets the person in. */
bool access_allows(const struct attribute_list *attributes, const char *name, enum access_kind kind,
                   const struct person *person);

#endif
