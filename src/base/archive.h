/* archive.h - a stored row, or an object in one, that is being written or read. One function
 * describes a structure for both directions, so that saving and loading cannot drift apart. A field
 * that has its usual value is left out, and one that is absent gets it: that is also how a later
 * release adds fields. */
#ifndef PBSGRID_BASE_ARCHIVE_H
#define PBSGRID_BASE_ARCHIVE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct archive {
    struct row_codec *codec; /* private */
    int32_t object;          /* private */
    bool loading;
    const char **fault; /* gets the name of the first field that cannot be read */
} archive_t;

/* An empty row to save into, and a row to load from. Text that is no row has a fault, and no
 * fields. Clear what these two return, and no other archive. */
struct archive archive_create(void);
struct archive archive_parse(const char *text, size_t length);
void archive_clear(struct archive *archive);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(archive_t, archive_clear)

/* The text of what was saved, which is JSON in ASCII. The caller frees it. */
char *archive_format(struct archive archive);

void archive_number(struct archive archive, const char *name, int64_t *value, int64_t usual);
void archive_int32(struct archive archive, const char *name, int32_t *value, int32_t usual);
void archive_flag(struct archive archive, const char *name, bool *value);

/* An index from first to below limit; first is the usual value. */
void archive_index(struct archive archive, const char *name, int32_t *value, int32_t first,
                   int32_t limit);

/* An enumeration, by the name of its value. Returns the value; names ends in NULL. */
int32_t archive_word(struct archive archive, const char *name, int32_t value,
                     const char *const *names);

/* Any bytes but NUL. Loaded text is kept in strings. */
void archive_text(struct archive archive, const char *name, const char **value,
                  GStringChunk *strings);

/* The same, but loading gives the text to the caller. */
void archive_own_text(struct archive archive, const char *name, char **value);

/* Returns how many items the list has: count when saving. Each is reached with archive_item. */
int32_t archive_list(struct archive archive, const char *name, int32_t count);
struct archive archive_item(struct archive archive, const char *name, int32_t index);
/* For saving a list whose length is not known ahead: adds an item, and returns it. */
struct archive archive_append(struct archive archive, const char *name);

void archive_fail(struct archive archive, const char *name);

#endif
