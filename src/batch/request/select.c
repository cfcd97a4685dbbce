/* PBS Pro's -l select= and -l place=. */
#include "batch/request/request.h"

#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

/* It bounds the node file. */
#define MPIPROCS_PER_CORE 1024

struct selection {
    struct request *request;
    const struct attribute *select;
    struct chunk *chunk;
    int32_t ncpus, mpiprocs; /* NONE when not given */
};

static int read_number(struct selection *selection, const char *name, const char *text, int32_t min,
                       int32_t *number)
{
    struct request *request = selection->request;
    int64_t value;

    if (parse_integer(text, min, SHAPE_MAX_CORES, &value, request->err) < 0) {
        error_prefix(request->err, "select=%.200s: %s ", selection->select->value, name);
        return request_blame(request, selection->select, PBSE_BADATVAL);
    }
    *number = (int32_t)value;
    return 0;
}

static int read_field(struct selection *selection, char *field)
{
    struct request *request = selection->request;
    const char *name = strsep(&field, "=");

    if (!*name) {
        error_set(request->err, ERR_INVALID, "select=%.200s: a colon or plus has nothing beside it",
                  selection->select->value);
        return request_blame(request, selection->select, PBSE_BADATVAL);
    }
    if (field && strcmp(name, "ncpus") == 0)
        return read_number(selection, name, field, 0, &selection->ncpus);
    if (field && strcmp(name, "mpiprocs") == 0)
        return read_number(selection, name, field, 0, &selection->mpiprocs);
    if (field && word_listed("ngpus gpus", name))
        return read_number(selection, name, field, 0, &selection->chunk->gpus);
    if (field && strcmp(name, "mem") == 0)
        return parse_size(field, &selection->chunk->memory, request->err);
    if (field && strcmp(name, "min_speed") == 0)
        return parse_factor(field, &selection->chunk->speed, request->err) < 0
                   ? request_blame(request, selection->select, PBSE_BADATVAL)
                   : 0;
    if (field && strcmp(name, "part") == 0)
        return 0; /* for request_seat_parts */
    if (field && word_listed("host vnode", name))
        return request_pin(request, selection->chunk, field)
                   ? 0
                   : request_lacks(request, selection->select, "host", field);
    if (field && strcmp(name, "ompthreads") == 0)
        return 0; /* for the job's environment */
    if (field && strcmp(name, "vmem") == 0)
        return 0; /* for request_add_virtual_memory */
    return request_ask_of_chunk(request, selection->select, selection->chunk, name, field);
}

static int read_chunk(struct request *request, const struct attribute *select, char *text)
{
    struct shape *shape = &request->submission->shape;

    shape_add(shape, &(struct chunk){ .count = 1, .cores = 1 });

    struct chunk *chunk = &shape->chunks[shape->chunk_count - 1];
    struct selection selection = { request, select, chunk, NONE, NONE };
    const size_t first = strcspn(text, ":");

    if (first && !memchr(text, '=', first) &&
        read_number(&selection, "the chunk count", strsep(&text, ":"), 1, &chunk->count) < 0)
        return -1;
    for (char *field; (field = strsep(&text, ":"));)
        if (read_field(&selection, field) < 0)
            return -1;
    chunk->cores = MAX(1, selection.ncpus == NONE ? selection.mpiprocs : selection.ncpus);
    if (selection.mpiprocs > (int64_t)chunk->cores * MPIPROCS_PER_CORE) {
        error_set(request->err, ERR_LIMIT, "mpiprocs=%d: a chunk may have at most %d for each core",
                  selection.mpiprocs, MPIPROCS_PER_CORE);
        return request_blame(request, select, PBSE_BADATVAL);
    }
    return 0;
}

int request_read_select(struct request *request, const struct attribute *select)
{
    struct shape *shape = &request->submission->shape;

    request->submission->select = request_complete_select(request, select->value);

    g_autofree char *text = g_strdup(request->submission->select);
    char *rest = text;
    int64_t cores = 0;

    shape->arrangement = ARRANGE_FREE;
    for (char *part; (part = strsep(&rest, "+"));) {
        if (read_chunk(request, select, part) < 0)
            return -1;

        const struct chunk *added = &shape->chunks[shape->chunk_count - 1];

        cores += (int64_t)added->count * added->cores;
        if (request_check_cores(request, select, cores) < 0)
            return -1;
    }
    return 0;
}

int request_read_place(struct request *request)
{
    const struct attribute *place = request_resource(request, "place");
    struct shape *shape = &request->submission->shape;
    g_autofree char *text = place ? g_ascii_strdown(place->value, -1) : NULL;
    char *rest = text;

    for (const char *word; place && (word = strsep(&rest, ":"));) {
        if (strcmp(word, "free") == 0) {
            shape->arrangement = ARRANGE_FREE;
        } else if (strcmp(word, "pack") == 0) {
            shape->arrangement = ARRANGE_PACK;
        } else if (word_listed("scatter vscatter", word)) {
            shape->arrangement = ARRANGE_SCATTER;
        } else if (word_listed("excl exclhost", word)) {
            shape->exclusive = true;
        } else if (g_str_has_prefix(word, "group=")) {
            request_ignore(request, place, "place=%s ignored: a job stays within one site", word);
        } else if (strcmp(word, "shared") == 0) {
            shape->shared = true;
        } else {
            error_set(request->err, ERR_INVALID,
                      "place: \"%s\" is not free, pack, scatter, excl, exclhost or shared", word);
            return request_blame(request, place, PBSE_BADATVAL);
        }
    }
    return 0;
}
