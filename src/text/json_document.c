#include "text/json_document.h"

json_t *json_document_read(const char *text, size_t length, size_t flags, const char *label,
                           struct error *err)
{
    json_error_t failure;
    json_t *document = json_loadb(text, length, flags, &failure);

    if (document)
        return document;
    if (json_error_code(&failure) == json_error_stack_overflow)
        error_set(err, ERR_LIMIT, "it is nested past the limit of %d deep", JSON_PARSER_MAX_DEPTH);
    else
        error_set(err, ERR_INVALID, "this is not valid JSON: %s", failure.text);
    error_prefix(err, "%s:%d: ", label, failure.line > 1 ? failure.line : 1);
    return NULL;
}
