/* fields.h - the fields of one line of an SWF trace. */
#ifndef PBSGRID_SWF_FIELDS_H
#define PBSGRID_SWF_FIELDS_H

#include "lib/base/units.h"

#include <stdbool.h>

/* Counted from 0; the format counts from 1. */
enum field {
    FIELD_ID = 0,
    FIELD_SUBMIT = 1,
    FIELD_WAIT = 2,
    FIELD_RUNTIME = 3,
    FIELD_PROCESSORS = 4,
    FIELD_ASKED_PROCESSORS = 7,
    FIELD_ASKED_TIME = 8,
    FIELD_ASKED_MEMORY = 9,
    FIELD_STATUS = 10,
    FIELD_USER = 11,
    FIELD_GROUP = 12,
    FIELD_QUEUE = 14,
    FIELD_PARTITION = 15,
    FIELD_PRECEDING = 16,
    FIELD_THINK_TIME = 17,
    FIELD_COUNT = 18,
    /* The traces of the simulator Alea add these. */
    FIELD_HOSTS = FIELD_COUNT,
    FIELD_QUEUE_NAME,
    FIELD_NODES,
    FIELD_MAX = 2 * FIELD_COUNT - 1,
};

struct fields {
    char *words[FIELD_MAX];
    int32_t count;
};

/* Cuts the line up in place: at blanks, and at commas or semicolons if one ends its first word. */
void fields_split(struct fields *fields, char *line);

/* Whether the line begins with the standard's 18 numbers. */
bool fields_are_job(const char *line);

/* Whether all words from first to below end look like numbers. */
bool fields_are_numbers(const struct fields *fields, int32_t first, int32_t end);

/* In millionths, as times are. A negative number means "not known", and gives -1. */
int fields_fraction(const struct fields *fields, enum field field, int64_t *value,
                    struct error *err);

/* The same, and quick for a whole number. */
static inline int fields_number(const struct fields *fields, enum field field, int64_t *value,
                                struct error *err)
{
    const char *word = fields->words[field];
    const char *end = word;
    uint64_t number = 0;

    if (word[0] == '-' && word[1] == '1' && !word[2]) {
        *value = -1;
        return 0;
    }
    for (unsigned digit; (digit = (unsigned)*end - '0') < 10; end++)
        number = number * 10 + digit;
    if (*end || end - word > 10)
        return fields_fraction(fields, field, value, err);
    *value = (int64_t)number * SECOND;
    return 0;
}

static inline bool fields_are_aleas(const struct fields *fields)
{
    return fields->count > FIELD_HOSTS && *fields->words[FIELD_HOSTS] == '{';
}

#endif
