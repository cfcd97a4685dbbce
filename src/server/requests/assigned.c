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

int64_t assigned_slots(const struct batch *batch, const struct node *node)
{
    const char *host = g_intern_string(node->name);
    int64_t taken = 0;

    for (const GList *link = jobs_on_host(batch->jobs, host); link; link = link->next) {
        const struct live_job *job = link->data;

        for (int32_t i = 0; i < job->slot_count; i++)
            if (job->slots[i].host == host)
                taken += job->exclusive ? node->cores : job->slots[i].count;
    }
    return MIN(taken, node->cores);
}
