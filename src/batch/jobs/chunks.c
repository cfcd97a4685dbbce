#include "batch/jobs/chunks.h"

/* Moves *index past the ranges of one host, and gives their cores. */
static int32_t cores_of_host(const struct live_job *job, int32_t *index)
{
    const char *host = job->slots[*index].host;
    int32_t cores = 0;

    for (; *index < job->slot_count && job->slots[*index].host == host; ++*index)
        cores += job->slots[*index].count;
    return cores;
}

static void place(struct chunk_layout *layout, const char *host, guint chunk, int32_t count)
{
    const struct placed_chunks placed = {
        host, &g_array_index(layout->chunks, struct select_chunk, chunk), count
    };

    LIST_APPEND(layout->placed, placed);
}

static bool follow_pieces(const struct live_job *job, struct chunk_layout *layout)
{
    int64_t cores = 0;

    layout->placed.count = 0;
    for (int32_t i = 0; i < job->piece_count; i++) {
        if ((guint)job->pieces[i].first >= layout->chunks->len)
            return false;
        place(layout, job->pieces[i].host, (guint)job->pieces[i].first, job->pieces[i].count);
        cores += (int64_t)job->pieces[i].count * layout->placed.items[i].chunk->cores;
    }
    for (int32_t i = 0; i < job->slot_count; i++)
        cores -= job->slots[i].count;
    return cores == 0;
}

static bool fill_in_order(const struct live_job *job, struct chunk_layout *layout)
{
    const char *host = NULL;
    int32_t next = 0;
    int32_t room = 0;

    layout->placed.count = 0;
    for (guint i = 0; i < layout->chunks->len; i++) {
        const struct select_chunk *chunk = &g_array_index(layout->chunks, struct select_chunk, i);

        for (int32_t left = chunk->count; left > 0;) {
            if (room == 0 && next < job->slot_count) {
                host = job->slots[next].host;
                room = cores_of_host(job, &next);
            }

            const int32_t count = MIN(left, room / chunk->cores);
            if (count == 0)
                return false;
            place(layout, host, i, count);
            room -= count * chunk->cores;
            left -= count;
        }
    }
    return room == 0 && next == job->slot_count;
}

static void take_hosts_as_chunks(const struct live_job *job, struct chunk_layout *layout)
{
    g_autoptr(GString) select = g_string_new(NULL);

    for (int32_t next = 0; next < job->slot_count;)
        g_string_append_printf(select, "%sncpus=%d", select->len ? "+" : "",
                               cores_of_host(job, &next));
    chunk_layout_clear(layout);
    layout->chunks = select_parse(select->str);
    fill_in_order(job, layout);
}

void chunk_layout_of(const struct live_job *job, struct chunk_layout *layout)
{
    const char *select = select_of(job->attributes);

    layout->chunks = select ? select_parse(select) : NULL;
    if (!select || !(follow_pieces(job, layout) || fill_in_order(job, layout)))
        take_hosts_as_chunks(job, layout);
}

void chunk_layout_clear(struct chunk_layout *layout)
{
    g_clear_pointer(&layout->chunks, g_array_unref);
    LIST_FREE(layout->placed);
    *layout = (struct chunk_layout){ 0 };
}

void exec_vnode_write(GString *text, const struct live_job *job,
                      const struct attribute_list *server)
{
    struct chunk_layout layout = { 0 };
    g_autoptr(GString) use = g_string_new(NULL);

    chunk_layout_of(job, &layout);
    for (int32_t i = 0; i < layout.placed.count; i++) {
        const struct placed_chunks *placed = &layout.placed.items[i];

        select_chunk_write_use(g_string_truncate(use, 0), placed->chunk, server);
        for (int32_t j = 0; j < placed->count; j++)
            g_string_append_printf(text, "%s(%s%s)", i + j > 0 ? "+" : "", placed->host, use->str);
    }
    chunk_layout_clear(&layout);
}
