#include "lib/script/depend.h"

#include "lib/base/pbs_error.h"
#include "lib/base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct depend_term kinds[] = {
    { "after", RELATION_AFTER, DEPEND_STARTED, false, 0, NULL },
    { "afterok", RELATION_AFTER, DEPEND_OK, false, 0, NULL },
    { "afternotok", RELATION_AFTER, DEPEND_NOT_OK, false, 0, NULL },
    { "afterany", RELATION_AFTER, DEPEND_ANY, false, 0, NULL },
    { "afterstartarray", RELATION_AFTER, DEPEND_STARTED, true, 0, NULL },
    { "afterokarray", RELATION_AFTER, DEPEND_OK, true, 0, NULL },
    { "afternotokarray", RELATION_AFTER, DEPEND_NOT_OK, true, 0, NULL },
    { "afteranyarray", RELATION_AFTER, DEPEND_ANY, true, 0, NULL },
    { "before", RELATION_BEFORE, DEPEND_STARTED, false, 0, NULL },
    { "beforeok", RELATION_BEFORE, DEPEND_OK, false, 0, NULL },
    { "beforenotok", RELATION_BEFORE, DEPEND_NOT_OK, false, 0, NULL },
    { "beforeany", RELATION_BEFORE, DEPEND_ANY, false, 0, NULL },
    { "beforestartarray", RELATION_BEFORE, DEPEND_STARTED, true, 0, NULL },
    { "beforeokarray", RELATION_BEFORE, DEPEND_OK, true, 0, NULL },
    { "beforenotokarray", RELATION_BEFORE, DEPEND_NOT_OK, true, 0, NULL },
    { "beforeanyarray", RELATION_BEFORE, DEPEND_ANY, true, 0, NULL },
    { "on", RELATION_ON, DEPEND_ANY, false, 0, NULL },
    { NULL, RELATION_ON, DEPEND_ANY, false, 0, NULL },
};

static int read_count(const char *text, struct depend_term *term, struct error *err)
{
    int64_t count;

    if (parse_integer(text, 1, INT32_MAX, &count, err) < 0)
        return error_prefix(err, "the count ");
    term->count = (int32_t)count;
    return 0;
}

/* Cuts "[COUNT]" out of "12[][COUNT].server" or "12[].server[COUNT]". */
static int cut_member_count(char *id, struct depend_term *term, struct error *err)
{
    char *brackets = strstr(id, "[]");
    char *open = brackets ? strchr(brackets + 2, '[') : NULL;
    char *close = open ? strchr(open, ']') : NULL;

    if (!close)
        return 0;
    *close = '\0';
    if (read_count(open + 1, term, err) < 0)
        return -1;
    memmove(open, close + 1, strlen(close + 1) + 1);
    return 0;
}

static int add_term(struct depend_list *list, struct depend_term term, char *word,
                    struct error *err)
{
    if (term.relation == RELATION_ON) {
        if (read_count(word, &term, err) < 0)
            return -1;
    } else {
        word[strcspn(word, "@")] = '\0';
        if (!isdigit((unsigned char)*word))
            return error_set(err, ERR_INVALID, "\"%s\" is not a job id", word);
        if (cut_member_count(word, &term, err) < 0)
            return -1;
        term.job = strdup(word);
        if (!term.job)
            return error_set(err, ERR_SYSTEM, "out of memory");
    }
    list->terms[list->count++] = term;
    return 0;
}

static int read_group(struct depend_list *list, char *group, struct error *err)
{
    const char *name = strsep(&group, ":");
    const struct depend_term *kind = kinds;

    while (kind->name && strcmp(kind->name, name) != 0)
        kind++;
    if (!kind->name)
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not a kind of dependency, such as afterok or afterany", name);

    const size_t before = list->count;

    /* Empty ids are passed over: shell loops that build "afterok:1:2:" leave them. */
    for (char *word; (word = strsep(&group, ":"));)
        if (*word && add_term(list, *kind, word, err) < 0)
            return -1;
    return list->count > before ? 0 : error_set(err, ERR_INVALID, "%s names no job", name);
}

static int read_groups(struct depend_list *list, char *text, struct error *err)
{
    size_t most = 1;

    for (const char *c = text; *c; c++)
        most += *c == ':';
    list->terms = calloc(most, sizeof *list->terms);
    if (!list->terms)
        return error_set(err, ERR_SYSTEM, "out of memory");
    for (char *group; (group = strsep(&text, ","));)
        if (read_group(list, group, err) < 0)
            return -1;
    return 0;
}

int depend_parse(struct depend_list *list, const char *text, struct error *err)
{
    char *copy = strdup(text);

    *list = (struct depend_list){ 0 };

    const int result =
        copy ? read_groups(list, copy, err) : error_set(err, ERR_SYSTEM, "out of memory");

    free(copy);
    if (result == 0)
        return 0;
    depend_clear(list);
    if (err)
        err->pbs_code = PBSE_BADDEPEND;
    return error_prefix(err, "depend=%.200s: ", text);
}

void depend_clear(struct depend_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->terms[i].job);
    free(list->terms);
    *list = (struct depend_list){ 0 };
}
