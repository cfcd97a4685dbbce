/* lines.h - the lines of a plain or gzipped file, without a copy for each. */
#ifndef PBSGRID_TEXT_LINES_H
#define PBSGRID_TEXT_LINES_H

#include "lib/base/error.h"
#include "text/progress.h"

#include <stdbool.h>
#include <stddef.h>

#define LINES_MAX_LENGTH (64 << 20)

struct lines;

/* "-" is standard input. A byte-order mark is dropped. NULL on failure. */
struct lines *lines_open(const char *path, struct progress progress, struct error *err);
void lines_close(struct lines *lines); /* may be NULL */

/* At least the file's first 256 KiB, followed by a NUL. Only before lines_next. */
const char *lines_head(const struct lines *lines, size_t *length);

/* Returns 1 and the next line without its end, 0 after the last, or -1. The caller may write to
 * the line, which lasts until the next call. */
int lines_next(struct lines *lines, char **line, struct error *err);
/* Whether that line ended at a NUL byte. The text after it is then the next, under one number. */
bool lines_cut(const struct lines *lines);
/* Whether it ended so, or with the file: it may then be incomplete. */
bool lines_unterminated(const struct lines *lines);

/* Before lines_next: keeps in *crc the CRC-32 of all that has been read. */
void lines_keep_checksum(struct lines *lines, unsigned long *crc);

const char *lines_name(const struct lines *lines);
int64_t lines_number(const struct lines *lines); /* of the line last returned */

/* Puts "FILE:LINE: " before err's message, and returns -1. */
int lines_blame(const struct lines *lines, struct error *err);

#endif
