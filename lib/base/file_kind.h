/* file_kind.h - names what was given in place of text. */
#ifndef PBSGRID_BASE_FILE_KIND_H
#define PBSGRID_BASE_FILE_KIND_H

#include <stddef.h>

/* For the start of an archive, a compressed file or a document: what it is and what to do, as in
 * "a zip archive: unpack it". Otherwise NULL. */
const char *file_kind(const char *head, size_t length);

#endif
