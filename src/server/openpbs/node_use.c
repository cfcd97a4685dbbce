#include "server/openpbs/node_use.h"

#include "batch/jobs/chunks.h"

#include <inttypes.h>
#include <string.h>

#define KILOBYTE 1024

int64_t list_amount(const struct attribute_list *list, const char *name, const char *resource)
{
    const char *text = attributes_value(list, name, resource);
    int64_t amount;

    return text && parse_size(text, &amount, NULL) == 0 ? amount : 0;
}

void list_add_amount(struct attribute_list *list, const char *name, const char *resource,
                     const char *value, int64_t times)
{
    const bool is_size = value[strspn(value, G_CSET_DIGITS ".")];
    int64_t sum = list_amount(list, name, resource);
    int64_t amount;

    if (parse_size(value, &amount, NULL) < 0)
        return;
    sum += MIN(scale_down(amount, times, 1), BYTES_MAX - sum);

    g_autofree char *text = g_strdup_printf(
        "%" PRId64 "%s", is_size ? scale_up(sum, 1, KILOBYTE) : sum, is_size ? "kb" : "");
    list_set(list, name, resource, text);
}

static void add_placed(struct attribute_list *list, const char *name, const struct system *system,
                       const struct placed_chunks *placed)
{
    g_autoptr(GString) use = g_string_new(NULL);

    select_chunk_write_use(use, placed->chunk, &system->batch->config->server);

    char *rest = use->str;
    for (char *value; (value = strsep(&rest, ":"));) {
        const char *resource = strsep(&value, "=");

        if (value)
            list_add_amount(list, name, resource, value, placed->count);
    }
}

void list_add_chunks(struct attribute_list *list, const char *name, const struct system *system,
                     const struct live_job *job)
{
    g_auto(chunk_layout_t) layout = { 0 };

    chunk_layout_of(job, &layout);
    for (int32_t i = 0; i < layout.placed.count; i++)
        add_placed(list, name, system, &layout.placed.items[i]);
}

static void count_job(GArray *uses, const struct system *system, const struct live_job *job)
{
    g_auto(chunk_layout_t) layout = { 0 };

    chunk_layout_of(job, &layout);
    for (int32_t i = 0; i < layout.placed.count; i++) {
        const int32_t node =
            topology_find_node(system->nodes->topology, layout.placed.items[i].host);

        if (node == NONE)
            continue;

        struct node_use *use = &g_array_index(uses, struct node_use, node);
        add_placed(&use->assigned, "resources_assigned", system, &layout.placed.items[i]);
        use->exclusive |= job->exclusive != 0;
    }
}

static void clear_use(void *use)
{
    attributes_clear(&((struct node_use *)use)->assigned);
}

GArray *node_use_survey(const struct system *system)
{
    const struct topology *topology = system->nodes->topology;
    GArray *uses = g_array_new(false, true, sizeof(struct node_use));

    g_array_set_clear_func(uses, clear_use);
    g_array_set_size(uses, (guint)topology->node_count);
    for (int32_t i = 0; i < topology->node_count; i++) {
        const char *host = topology->nodes[i].name;

        for (const GList *link = jobs_on_host(system->batch->jobs, host); link; link = link->next) {
            const struct live_job *job = link->data;

            /* Each job once: at its first host. */
            if (strcmp(job->slots[0].host, host) == 0)
                count_job(uses, system, job);
        }
    }
    return uses;
}
