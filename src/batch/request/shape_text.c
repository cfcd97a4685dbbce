#include "batch/request/shape_text.h"

#include "batch/attributes/attribute_list.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <glib.h>

static void append_node(GString *text, const struct chunk *chunk)
{
    if (chunk->host)
        g_string_append(text, chunk->host);
    else
        g_string_append_printf(text, "%d", chunk->count);
    g_string_append_printf(text, ":ppn=%d", chunk->cores);
    if (chunk->gpus)
        g_string_append_printf(text, ":gpus=%d", chunk->gpus);
}

static void append_selection(GString *text, const struct chunk *chunk)
{
    g_string_append_printf(text, "%d:ncpus=%d", chunk->count, chunk->cores);
    if (chunk->gpus)
        g_string_append_printf(text, ":ngpus=%d", chunk->gpus);
    if (chunk->memory)
        g_string_append_printf(text, ":mem=%s", format_size(chunk->memory).text);
    if (chunk->speed)
        g_string_append_printf(text, ":min_speed=%s", format_seconds(chunk->speed).text);
    if (chunk->host)
        g_string_append_printf(text, ":host=%s", chunk->host);
}

static void add_place(const struct shape *shape, struct attribute_list *list)
{
    const char *arrangement = shape->arrangement == ARRANGE_SCATTER ? "scatter"
                              : shape->arrangement == ARRANGE_PACK  ? "pack"
                                                                    : "free";
    g_autofree char *place = g_strconcat(arrangement, shape->exclusive ? ":excl" : "", NULL);

    if (shape->arrangement == ARRANGE_NODES && shape->exclusive)
        list_add(list, RESOURCE_LIST, "naccesspolicy", "singlejob");
    else if (shape->exclusive || shape->arrangement > ARRANGE_NODES)
        list_add(list, RESOURCE_LIST, "place", place);
}

void shape_to_resources(const struct shape *shape, struct attribute_list *list)
{
    const bool nodes = shape->arrangement == ARRANGE_NODES;
    g_autoptr(GString) text = g_string_new(NULL);
    const int64_t memory = shape_use(shape, "mem");

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        (nodes ? append_node : append_selection)(g_string_append(text, i ? "+" : ""), chunk);
        if (chunk->properties)
            g_string_append_printf(text, ":%s", chunk->properties);
    }
    list_add(list, RESOURCE_LIST, nodes ? "nodes" : "select", text->str);
    if (nodes && memory)
        list_add(list, RESOURCE_LIST, "mem", format_size(memory).text);
    add_place(shape, list);
}
