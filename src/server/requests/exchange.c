#include "server/requests/exchange.h"

#include "lib/base/openpbs.h"
#include "live/control.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/refusals.h"

#include <stdlib.h>
#include <string.h>

const char *exchange_argument(const struct exchange *exchange, const char *name)
{
    const char *value = attributes_value(&exchange->request->attributes, name, NULL);

    return value ? value : "";
}

const char *extension_value(const struct exchange *exchange, const char *keyword)
{
    const char *extension = exchange->request->extension;

    return extension && g_str_has_prefix(extension, keyword) ? extension + strlen(keyword) : NULL;
}

const char *exchange_openpbs_view(const struct exchange *exchange)
{
    return system_is_openpbs(exchange->system) ? extension_value(exchange, OPENPBS_VIEW) : NULL;
}

int exchange_targets(struct targets *targets, const struct exchange *exchange, const char *id,
                     struct error *err)
{
    if (system_is_openpbs(exchange->system) && !extension_value(exchange, "delpurge=") &&
        openpbs_require_unfinished(exchange->system->batch, id, err) < 0)
        return -1;
    return targets_find(targets, exchange->system->batch, &exchange->caller, id,
                        extension_value(exchange, "array_range="), err);
}

void reply_json(struct batch_status_writer *writer, const char *name, json_t *json)
{
    g_auto(attribute_list_t) attributes = { 0 };
    char *text = json_dumps(json, JSON_COMPACT | STATUS_PRECISION);

    list_add(&attributes, CONTROL_JSON, NULL, text ? text : "");
    batch_status_add(writer, BATCH_OBJECT_JOB, name, &attributes);
    free(text);
    json_decref(json);
}
