/* json_document.h - JSON from users. */
#ifndef PBSGRID_TEXT_JSON_DOCUMENT_H
#define PBSGRID_TEXT_JSON_DOCUMENT_H

#include "lib/base/error.h"

#include <jansson.h>

/* The caller owns the result. NULL on failure, with "LABEL:LINE: cause". */
json_t *json_document_read(const char *text, size_t length, size_t flags, const char *label,
                           struct error *err);

#endif
