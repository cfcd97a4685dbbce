/* xml_document.h - XML from users: no network, no entities, and errors with their line. */
#ifndef PBSGRID_TEXT_XML_DOCUMENT_H
#define PBSGRID_TEXT_XML_DOCUMENT_H

#include "lib/base/error.h"

#include <libxml/tree.h>
#include <stdio.h>

#define XML_DOCUMENT_MAX_BYTES (INT64_C(256) << 20)

/* The caller frees the result with xmlFreeDoc. NULL on failure, with "LABEL:LINE: cause". */
xmlDoc *xml_document_read(FILE *stream, const char *label, struct error *err);

/* Checks against the text of a schema. To have an element's attributes listed in a message, the
 * schema gives it a type of its own name. */
int xml_document_validate(xmlDoc *document, const char *schema_text, const char *label,
                          struct error *err);

/* The line on which an element starts. */
int32_t xml_line(const xmlNode *element);

/* An attribute's value without surrounding white space, to be freed with g_free; or NULL. */
char *xml_attribute(const xmlNode *element, const char *name);

#endif
