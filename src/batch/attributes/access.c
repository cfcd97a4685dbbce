#include "batch/attributes/access.h"

#include <fnmatch.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>

static bool matches_host(const char *pattern, const struct person *person)
{
    for (const char *const *host = person->hosts; *host; host++)
        if (fnmatch(pattern, *host, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool matches_name(const char *name, enum access_kind kind, const struct person *person)
{
    if (strcmp(name, "*") == 0)
        return true;
    if (kind == ACCESS_USER)
        return strcmp(name, person->user) == 0;
    return g_strcmp0(name, person->group) == 0 ||
           (kind == ACCESS_ANY_GROUP && person->belongs && person->belongs(person->user, name));
}

static bool matches(char *entry, enum access_kind kind, const struct person *person)
{
    char *at = strrchr(entry, '@');

    if (kind == ACCESS_HOST)
        return matches_host(entry, person);
    if (matches_name(entry, kind, person))
        return true;
    if (!at)
        return false;
    *at = '\0';
    if (!matches_host(at + 1, person) || !matches_name(entry, kind, person))
        return false;
    *at = '@';
    return kind == ACCESS_USER ? !getpwnam(entry) : !getgrnam(entry);
}

bool access_allows(const struct attribute_list *attributes, const char *name, enum access_kind kind,
                   const struct person *person)
{
    g_auto(GStrv) entries = list_items(attributes, name);
    bool others = false;

    for (char **entry = entries; *entry; entry++) {
        const bool allows = **entry != '-';
        char *text = *entry + (**entry == '-' || **entry == '+');

        if (!*text)
            others = allows;
        else if (matches(text, kind, person))
            return allows;
    }
    return others;
}
