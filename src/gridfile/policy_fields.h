/* policy_fields.h - the members of a site's policy as text. One table names each both as an
 * attribute of the grid file and as maui.cfg does. */
#ifndef PBSGRID_GRIDFILE_POLICY_FIELDS_H
#define PBSGRID_GRIDFILE_POLICY_FIELDS_H

#include "resource/site_policy.h"

enum field_type {
    FIELD_WEIGHT,   /* double */
    FIELD_FRACTION, /* double, from 0 to 1 */
    FIELD_FLAG,
    FIELD_WORD, /* an enum */
    FIELD_TIME,
    FIELD_COUNT, /* int32_t */
    FIELD_NUMBER,
    FIELD_LEVELS, /* soft and hard */
    FIELD_TARGET, /* of a struct credential_policy, with its kind */
    FIELD_DAYS,
    FIELD_TEXT,
    FIELD_NAMES,
};

struct field {
    const char *name;
    const char *maui; /* NULL where maui.cfg has no such thing, or says it in another way */
    enum field_type type;
    size_t offset;
    int64_t min, max;               /* of a time, a count or a number */
    const char *words, *maui_words; /* in the enum's order, parted by spaces */
};

/* Each ends with a field that has no name. The first four lie in a struct site_policy. */
extern const struct field priority_fields[], fair_share_fields[], scheduler_fields[],
    preemption_fields[];
extern const struct field credential_fields[], reservation_fields[], hours_fields[];
extern const struct field days_field; /* of a struct recurring_span */

/* Sets the member of object. Texts are kept in policy. */
int field_parse(const struct field *field, const char *text, void *object,
                struct site_policy *policy, struct error *err);
/* What field_parse reads back. The caller frees it. */
char *field_format(const struct field *field, const void *object);

/* The place of a word, in any letter case, among words that are parted by spaces; or -1. */
int32_t word_place(const char *words, const char *word);
/* The same, but with a message that lists them. */
int32_t word_choose(const char *words, const char *word, struct error *err);
char *word_at(const char *words, int32_t place); /* the caller frees it */

#endif
