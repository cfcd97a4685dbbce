#include "workload/swf/request.h"

#include "batch/request/request.h"

#include <math.h>
#include <string.h>

/* In bytes, of which a unit has so many; 0 if it is not known. */
static int64_t read_memory(struct workload *workload, const char *word, double unit)
{
    char *end;
    const double bytes = g_ascii_strtod(word, &end) * unit;

    if (!*end && bytes <= (double)BYTES_MAX)
        return bytes > 0 ? llround(bytes) : 0;
    workload_count_unused(workload, "requested memory (field 10) that is not a size", 1);
    return 0;
}

/* A node's name is a property too. `pbsgrid import` gives nodes no domain. */
static bool read_property(char *word, struct chunk *chunk)
{
    char *name = word + (g_str_has_prefix(word, "host=") ? strlen("host=") : 0);

    if (!g_ascii_isalpha(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")])
        return false;
    if (strchr(name, '.') != strrchr(name, '.'))
        *strchr(name, '.') = '\0';
    chunk_require(chunk, name);
    return true;
}

/* "2:ppn=8:brno#excl". Its memory is field 10 again. Returns false if it says more than is used. */
static bool read_piece(const char *text, struct shape *shape)
{
    g_auto(GStrv) words = g_strsplit_set(text, ":#", -1);
    bool used = true;

    shape_add(shape, &(struct chunk){ .count = 1, .cores = 1 });

    struct chunk *chunk = &shape->chunks[shape->chunk_count - 1];

    for (char **word = words; *word; word++) {
        const bool of_cores = g_str_has_prefix(*word, "ppn=");
        int64_t number;

        if ((of_cores || word == words) && parse_integer(*word + (of_cores ? strlen("ppn=") : 0), 1,
                                                         INT16_MAX, &number, NULL) == 0)
            *(of_cores ? &chunk->cores : &chunk->count) = (int32_t)number;
        else if (strcmp(*word, "excl") == 0)
            shape->exclusive = true;
        else if (!of_cores && !g_str_has_prefix(*word, "mem=") && strcmp(*word, "shared") != 0)
            used = read_property(*word, chunk) && used;
    }
    return used;
}

/* Alea's memory is in bytes for each node. The pieces may share a node, so that they fit a pool. */
static int32_t add_aleas(struct workload *workload, const struct fields *fields, int32_t cores)
{
    const int64_t memory = read_memory(workload, fields->words[FIELD_ASKED_MEMORY], 1);
    g_auto(GStrv) pieces =
        g_strsplit(fields->count > FIELD_NODES ? fields->words[FIELD_NODES] : "", "+", -1);
    struct shape shape = { .arrangement = ARRANGE_FREE };
    bool plain = true;

    for (char **piece = pieces; *piece; piece++) {
        plain = read_piece(*piece, &shape) && plain;
        shape.chunks[shape.chunk_count - 1].memory = memory;
    }
    workload_count_unused(workload, "excluded nodes and other resources (field 21)", !plain);
    if (shape_cores(&shape) != cores) {
        workload_count_unused(workload, "nodes (field 21) that differ from the processors",
                              *pieces != NULL);
        shape_clear(&shape);
        shape_of_cores(&shape, cores);
        shape_spread_memory(&shape, memory);
    }

    const int32_t number = workload_add_shape(workload, &shape);

    shape_clear(&shape);
    return number;
}

int32_t swf_request_shape(struct workload *workload, const struct fields *fields, int32_t cores)
{
    if (fields_are_aleas(fields))
        return add_aleas(workload, fields, cores);

    const char *memory = fields->words[FIELD_ASKED_MEMORY];
    struct chunk chunk = { .count = cores,
                           .cores = 1,
                           .memory = *memory == '-' ? 0 : read_memory(workload, memory, 1024) };

    chunk.memory = MIN(chunk.memory, BYTES_MAX / cores);
    return workload_add_shape(workload, &(struct shape){ .chunks = &chunk, .chunk_count = 1 });
}
