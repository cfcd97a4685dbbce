/* names.h - keeps each name once, and numbers the names in order of first use. */
#ifndef PBSGRID_WORKLOAD_NAMES_H
#define PBSGRID_WORKLOAD_NAMES_H

#include <glib.h>
#include <stdint.h>

struct names;

struct names *names_create(void);
void names_destroy(struct names *names); /* may be NULL */

/* NONE for a name that was not added, or NULL. */
int32_t names_find(const struct names *names, const char *name);

/* The name's number; NONE for NULL or "". One that is not UTF-8 is escaped, so that two stay two.
 */
int32_t names_add(struct names *names, const char *name);
/* NULL for NONE. */
const char *names_text(const struct names *names, int32_t number);
int32_t names_count(const struct names *names);

/* As strcmp, but node9 comes before node10. It is 0 only for equal text. */
int names_compare(const char *a, const char *b);

/* As g_str_hash, but by eight bytes at a time, for a log's ids and requests are long. */
guint names_hash(gconstpointer text);

#endif
