/* wording.h - figures and paragraphs for people, whatever the locale. */
#ifndef PBSGRID_TEXT_WORDING_H
#define PBSGRID_TEXT_WORDING_H

#include "lib/base/units.h"

#include <glib.h>

#define LABEL_WIDTH 13

/* With commas between thousands. */
struct unit_text count_of(int64_t count);
struct unit_text decimal(const char *format, double value);
const char *plural(int64_t count);

/* Only none is "0.0%", and only all is "100.0%". */
struct unit_text percent_of(double share);
struct unit_text duration_of(double seconds);
struct unit_text size_of(double bytes);

/* ", replication pull, eviction lru", or "" if no copy is kept. The caller frees it. */
char *describe_replication(const char *replication, const char *eviction);

/* Valid UTF-8 with \xNN for each control character, so that it cannot steer a terminal. The caller
 * frees it. */
char *escape_controls(const char *text);

/* Writes a labelled paragraph. Names from a log must not reach a terminal as control codes. */
void add_line(GString *out, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
