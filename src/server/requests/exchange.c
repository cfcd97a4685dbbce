#include "server/requests/exchange.h"

#include <string.h>

const char *extension_value(const struct exchange *exchange, const char *keyword)
{
    const char *extension = exchange->request->extension;

    return extension && g_str_has_prefix(extension, keyword) ? extension + strlen(keyword) : NULL;
}

int exchange_targets(struct targets *targets, const struct exchange *exchange, const char *id,
                     struct error *err)
{
    return targets_find(targets, exchange->system->batch, &exchange->caller, id,
                        extension_value(exchange, "array_range="), err);
}
