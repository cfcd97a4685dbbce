#include "resource/shape.h"

#include "lib/base/units.h"
#include "resource/amounts.h"

#include <glib.h>
#include <string.h>

void shape_add(struct shape *shape, const struct chunk *chunk)
{
    struct chunk copy = *chunk;

    copy.host = g_strdup(chunk->host);
    copy.properties = g_strdup(chunk->properties);
    if (shape->chunk_count >= shape->chunk_capacity) {
        shape->chunk_capacity = MAX(2 * shape->chunk_count, 1);
        shape->chunks = g_renew(struct chunk, shape->chunks, (gsize)shape->chunk_capacity);
    }
    shape->chunks[shape->chunk_count++] = copy;
}

void shape_copy(struct shape *shape, const struct shape *from)
{
    *shape = (struct shape){ .arrangement = from->arrangement,
                             .exclusive = from->exclusive,
                             .shared = from->shared,
                             .uses = g_strdup(from->uses) };
    for (int32_t i = 0; i < from->chunk_count; i++)
        shape_add(shape, &from->chunks[i]);
}

void shape_of_cores(struct shape *shape, int32_t cores)
{
    *shape = (struct shape){ .arrangement = ARRANGE_FREE };
    shape_add(shape, &(struct chunk){ .count = cores, .cores = 1 });
}

static int parse_count(const char *what, const char *text, int64_t min, int32_t *count,
                       struct error *err)
{
    int64_t value;

    if (parse_integer(text, min, SHAPE_MAX_CORES, &value, err) < 0)
        return error_prefix(err, "%s ", what);
    *count = (int32_t)value;
    return 0;
}

static int parse_field(const char *field, struct chunk *chunk, GString *properties,
                       struct error *err)
{
    if (g_str_has_prefix(field, "ppn="))
        return parse_count("ppn", field + strlen("ppn="), 1, &chunk->cores, err);
    if (g_str_has_prefix(field, "gpus="))
        return parse_count("gpus", field + strlen("gpus="), 0, &chunk->gpus, err);
    if (!*field)
        return error_set(err, ERR_INVALID, "a colon has nothing after it");
    g_string_append_printf(properties, "%s%s", properties->len ? ":" : "", field);
    return 0;
}

static int parse_part(struct shape *shape, const char *part, struct error *err)
{
    g_auto(GStrv) fields = g_strsplit(part, ":", -1);
    g_autoptr(GString) properties = g_string_new(NULL);
    struct chunk chunk = { .count = 1, .cores = 1 };
    char **field = fields;

    if (!*field || !**field)
        return error_set(err, ERR_INVALID, "a part has no count or host name");
    if (!(*field)[strspn(*field, "0123456789.-")]) {
        if (parse_count("the node count", *field++, 1, &chunk.count, err) < 0)
            return -1;
    } else if (!strchr(*field, '=')) {
        chunk.host = *field++;
    }
    for (; *field; field++)
        if (parse_field(*field, &chunk, properties, err) < 0)
            return -1;
    chunk.properties = properties->len ? properties->str : NULL;
    shape_add(shape, &chunk);
    return 0;
}

static int parse_parts(struct shape *shape, const char *text, struct error *err)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", -1);
    int64_t cores = 0;

    if (!*parts)
        return error_set(err, ERR_INVALID, "it is empty");
    for (char **part = parts; *part; part++) {
        if (parse_part(shape, *part, err) < 0)
            return -1;

        const struct chunk *added = &shape->chunks[shape->chunk_count - 1];

        cores += (int64_t)added->count * added->cores;
        if (cores > SHAPE_MAX_CORES)
            return error_set(err, ERR_LIMIT, "a job may have at most %d cores", SHAPE_MAX_CORES);
    }
    return 0;
}

int shape_parse_nodes(struct shape *shape, const char *text, struct error *err)
{
    *shape = (struct shape){ .arrangement = ARRANGE_NODES };
    if (parse_parts(shape, text, err) == 0)
        return 0;
    shape_clear(shape);
    return error_prefix(err, "nodes=%s: ", text);
}

void shape_spread_memory(struct shape *shape, int64_t bytes)
{
    const int64_t cores = shape_cores(shape);

    /* Down, so that a job that asks for exactly a node's memory fits it. */
    for (int32_t i = 0; i < shape->chunk_count; i++)
        shape->chunks[i].memory = scale_down(bytes, shape->chunks[i].cores, cores);
}

int64_t shape_pieces(const struct shape *shape)
{
    int64_t pieces = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++)
        pieces += shape->chunks[i].count;
    return pieces;
}

int64_t shape_use(const struct shape *shape, const char *resource)
{
    int64_t total = amounts_of(shape->uses, resource);

    if (strcmp(resource, "nodect") == 0)
        return shape_pieces(shape);
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        const int64_t each = strcmp(resource, "mem") == 0 ? chunk->memory
                             : strcmp(resource, "ngpus") == 0
                                 ? chunk->gpus
                                 : amounts_of(chunk->properties, resource);

        total += MIN(scale_down(each, chunk->count, 1), BYTES_MAX - total);
    }
    return total;
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    if (a->chunk_count != b->chunk_count || a->arrangement != b->arrangement ||
        a->exclusive != b->exclusive || a->shared != b->shared || !same_text(a->uses, b->uses))
        return false;
    for (int32_t i = 0; i < a->chunk_count; i++) {
        const struct chunk *x = &a->chunks[i];
        const struct chunk *y = &b->chunks[i];

        if (x->count != y->count || x->cores != y->cores || x->gpus != y->gpus ||
            x->per_node != y->per_node || x->memory != y->memory || x->speed != y->speed ||
            x->scratch != y->scratch || !same_text(x->host, y->host) ||
            !same_text(x->properties, y->properties))
            return false;
    }
    return true;
}

uint32_t shape_hash(const struct shape *shape)
{
    uint32_t hash = shape->uses ? g_str_hash(shape->uses) : 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        hash = hash * 1021 + (uint32_t)chunk->count;
        hash = hash * 1021 + (uint32_t)chunk->cores;
        hash = hash * 1021 + (uint32_t)(chunk->memory ^ chunk->memory >> 29);
        hash = hash * 1021 + (uint32_t)(chunk->scratch ^ chunk->scratch >> 29);
        hash = hash * 1021 + (chunk->host ? g_str_hash(chunk->host) : 0);
        hash = hash * 1021 + (chunk->properties ? g_str_hash(chunk->properties) : 0);
    }
    return hash;
}

void shape_clear(struct shape *shape)
{
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        g_free(shape->chunks[i].host);
        g_free(shape->chunks[i].properties);
    }
    g_free(shape->chunks);
    g_free(shape->uses);
    *shape = (struct shape){ 0 };
}
