#include "batch/attributes/select_text.h"

#include "batch/attributes/custom_resources.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <inttypes.h>
#include <string.h>

#define KILOBYTE 1024

static void clear_chunk(void *chunk)
{
    attributes_clear(&((struct select_chunk *)chunk)->fields);
}

int32_t select_chunk_number(const struct select_chunk *chunk, const char *name, int32_t absent)
{
    const char *text = attributes_value(&chunk->fields, name, NULL);
    int64_t number;

    return text && parse_integer(text, 0, INT32_MAX, &number, NULL) == 0 ? (int32_t)number : absent;
}

static struct select_chunk read_chunk(char *text)
{
    struct select_chunk chunk = { .count = 1 };
    const char *const first = text;
    int64_t count;

    for (char *value; (value = strsep(&text, ":"));) {
        const char *name = strsep(&value, "=");

        if (name == first && !value && parse_integer(name, 1, INT32_MAX, &count, NULL) == 0)
            chunk.count = (int32_t)count;
        else
            list_set(&chunk.fields, strcmp(name, "gpus") == 0 ? "ngpus" : name, NULL,
                     value ? value : "");
    }
    chunk.cores = select_chunk_number(&chunk, "ncpus", select_chunk_number(&chunk, "mpiprocs", 1));
    chunk.cores = MAX(chunk.cores, 1);
    if (!attributes_find(&chunk.fields, "ncpus", NULL))
        list_add_number(&chunk.fields, "ncpus", NULL, chunk.cores);
    return chunk;
}

GArray *select_parse(const char *text)
{
    GArray *chunks = g_array_new(false, false, sizeof(struct select_chunk));
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;

    g_array_set_clear_func(chunks, clear_chunk);
    for (char *part; (part = strsep(&rest, "+"));) {
        const struct select_chunk chunk = read_chunk(part);

        g_array_append_val(chunks, chunk);
    }
    return chunks;
}

const char *select_of(GBytes *attributes)
{
    const char *given = packed_value(attributes, RESOURCE_LIST, "select");

    if (!given || packed_value(attributes, RESOURCE_LIST, "nodes") ||
        packed_value(attributes, JOB_TASKS, NULL))
        return NULL;

    const char *full = packed_value(attributes, JOB_FULL_SELECT, NULL);
    return full ? full : given;
}

/* Its type is CUSTOM_UNDECLARED unless a chunk uses it up. */
static struct custom_resource consumable(const struct attribute_list *server, const char *name)
{
    if (word_listed("ncpus ngpus nmics", name))
        return (struct custom_resource){ .type = CUSTOM_LONG };
    if (word_listed("mem vmem", name))
        return (struct custom_resource){ .type = CUSTOM_SIZE };

    const struct custom_resource custom = custom_resource_find(server, name);
    return custom.server_counted ? custom : (struct custom_resource){ 0 };
}

void select_chunk_write_use(GString *text, const struct select_chunk *chunk,
                            const struct attribute_list *server)
{
    for (size_t i = 0; i < chunk->fields.count; i++) {
        const struct attribute *field = &chunk->fields.items[i];
        const struct custom_resource resource = consumable(server, field->name);
        int64_t amount;

        if (!custom_amount(resource, field->value, &amount))
            continue;
        if (resource.type == CUSTOM_SIZE)
            g_string_append_printf(text, ":%s=%" PRId64 "kb", field->name,
                                   scale_up(amount, 1, KILOBYTE));
        else
            g_string_append_printf(text, ":%s=%s", field->name, field->value);
    }
}

/* ---- Totals ---- */

static const char *const units[] = { "b", "kb", "mb", "gb", "tb", "pb" };

/* The unit that a size is written in, or the largest below that in which it is whole. */
static size_t unit_of(const char *text, int64_t bytes)
{
    const char letter = g_ascii_tolower(text[strspn(text, G_CSET_DIGITS ". ")]);
    size_t unit = G_N_ELEMENTS(units) - 1;

    while (unit > 0 && *units[unit] != letter)
        unit--;
    while (bytes % (INT64_C(1) << 10 * unit) != 0)
        unit--;
    return unit;
}

/* A sum of sizes is in the smallest of their units. */
static char *total_of(const GArray *chunks, const char *name, struct custom_resource resource)
{
    size_t unit = G_N_ELEMENTS(units) - 1;
    int64_t total = 0;
    int64_t amount;

    for (guint i = 0; i < chunks->len; i++) {
        const struct select_chunk *chunk = &g_array_index(chunks, struct select_chunk, i);
        const char *value = attributes_value(&chunk->fields, name, NULL);

        if (!value || !custom_amount(resource, value, &amount))
            continue;
        total += MIN(scale_down(amount, chunk->count, 1), BYTES_MAX - total);
        if (resource.type == CUSTOM_SIZE)
            unit = MIN(unit, unit_of(value, amount));
    }
    if (resource.type == CUSTOM_SIZE)
        return g_strdup_printf("%" PRId64 "%s", total >> 10 * unit, units[unit]);
    return g_strdup(custom_format(resource, total).text);
}

static void add_total(struct attribute_list *totals, const GArray *chunks, const char *name,
                      const struct attribute_list *server)
{
    const struct custom_resource resource =
        consumable(server, strcmp(name, "mpiprocs") == 0 ? "ncpus" : name);

    if (resource.type == CUSTOM_UNDECLARED || attributes_find(totals, name, NULL))
        return;

    g_autofree char *total = total_of(chunks, name, resource);
    list_add(totals, name, NULL, total);
}

void select_add_totals(struct attribute_list *job, const struct attribute_list *server)
{
    if (!attributes_find(job, RESOURCE_LIST, "select"))
        return;

    g_autoptr(GBytes) packed = packed_from_list(job);
    g_autoptr(GArray) chunks = select_of(packed) ? select_parse(select_of(packed)) : NULL;
    g_auto(attribute_list_t) totals = { 0 };

    for (guint i = 0; chunks && i < chunks->len; i++) {
        const struct attribute_list *fields = &g_array_index(chunks, struct select_chunk, i).fields;

        for (size_t j = 0; j < fields->count; j++)
            add_total(&totals, chunks, fields->items[j].name, server);
    }
    for (size_t i = 0; i < totals.count; i++)
        list_set(job, RESOURCE_LIST, totals.items[i].name, totals.items[i].value);
    if (chunks && !attributes_find(job, RESOURCE_LIST, "place"))
        list_add(job, RESOURCE_LIST, "place", "free");
}
