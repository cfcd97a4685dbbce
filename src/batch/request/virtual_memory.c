/* vmem and pvmem. Nodes have no swap, so a job that states no other memory is booked with that.
 * A log's job is not, for its hosts may have had swap, and the log does not show how much. */
#include "batch/request/request.h"

#include "engine/inquiry.h"
#include "resource/amounts.h"

#include <string.h>

static void book(const struct request *request, struct shape *shape)
{
    const char *select = request->submission->select;
    g_auto(GStrv) texts = g_strsplit(select ? select : "", "+", -1);
    const int32_t count = (int32_t)g_strv_length(texts);

    if (request_resource(request, "vmem") && amounts_of(select, "vmem") == 0)
        shape_spread_memory(shape, request_size(request, "vmem"));
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        struct chunk *chunk = &shape->chunks[i];
        const int64_t least = scale_down(request_size(request, "pvmem"), chunk->cores, 1);

        chunk->memory = MAX(chunk->memory, MIN(least, BYTES_MAX));
        if (count == shape->chunk_count)
            chunk->memory = MAX(chunk->memory, amounts_of(texts[i], "vmem"));
    }
}

void request_add_virtual_memory(struct request *request)
{
    struct shape *shape = &request->submission->shape;
    const struct attribute *total = request_resource(request, "vmem");
    const struct attribute *given = total ? total : request_resource(request, "pvmem");
    struct shape booked;

    if ((!given &&
         !(request->submission->select && strstr(request->submission->select, "vmem="))) ||
        shape_use(shape, "mem") > 0 || request->context->any_name)
        return;
    shape_copy(&booked, shape);
    book(request, &booked);
    if (request->context->skip_fit_check ||
        grid_check_shape(request->context->grid, &booked, NULL) == 0) {
        shape_clear(shape);
        *shape = booked;
        return;
    }
    /* A real node might make up the rest with swap. */
    shape_clear(&booked);
    request_ignore(request, given ? given : request_resource(request, "select"),
                   "virtual memory ignored: no suitable node has so much memory");
}
