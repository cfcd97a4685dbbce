#include "server/requests/assigned.h"

#include "batch/attributes/custom_resources.h"
#include "engine/inquiry.h"
#include "lib/script/job_values.h"
#include "resource/amounts.h"

#include <string.h>

static void add_assigned(const struct batch *batch, const char *name, int64_t amount,
                         struct attribute_list *out)
{
    const struct custom_resource resource = custom_resource_find(&batch->config->server, name);

    list_add(out, "resources_assigned", name, custom_format(resource, amount).text);
}

void assigned_on_node(const struct batch *batch, int32_t node, struct attribute_list *out)
{
    const char *offered = batch_topology(batch)->nodes[node].consumables;

    for (struct amount amount = { 0 }; amounts_next(offered, &amount);) {
        g_autofree char *name = g_strndup(amount.name, amount.name_length);

        add_assigned(batch, name, grid_consumed_on(engine_grid(batch->engine), node, name), out);
    }
}

void assigned_in_queue(const struct batch *batch, const struct queue *queue,
                       struct attribute_list *out)
{
    const struct attribute_list *own = queue ? &queue->attributes : &batch->config->server;

    for (const struct attribute *item = own->items; item < own->items + own->count; item++)
        if (strcmp(item->name, "resources_available") == 0 &&
            !word_listed(BUILT_IN_RESOURCES, item->resource) &&
            custom_resource_find(&batch->config->server, item->resource).server_counted)
            add_assigned(batch, item->resource,
                         grid_used_in(engine_grid(batch->engine), queue ? queue->name : NULL,
                                      item->resource),
                         out);
}
