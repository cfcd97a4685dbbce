/* plain_text.h - tells text from what else users may give in its place. */
#ifndef PBSGRID_BASE_PLAIN_TEXT_H
#define PBSGRID_BASE_PLAIN_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* It follows "it is". */
#define NOT_TEXT \
    "not plain text: unpack an archive or a compressed file, and save a document or UTF-16 as " \
    "UTF-8 text"

/* False if the first line has a NUL near its start, as the header of an archive has. NULs before
 * that line or after it do not count, for a crash leaves such runs in a log. */
bool begins_as_text(const char *head, size_t length);

#endif
