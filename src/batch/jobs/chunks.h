/* chunks.h - where the chunks of a job with a select lie, once it has run. */
#ifndef PBSGRID_JOBS_CHUNKS_H
#define PBSGRID_JOBS_CHUNKS_H

#include "base/array.h"
#include "batch/attributes/select_text.h"
#include "batch/jobs/jobs.h"

/* So many equal chunks on one host. */
struct placed_chunks {
    const char *host; /* interned */
    const struct select_chunk *chunk;
    int32_t count;
};

/* In the order of the select. Zero it to start. */
typedef struct chunk_layout {
    LIST_OF(struct placed_chunks) placed;
    GArray *chunks; /* private */
} chunk_layout_t;

/* For a job that has run. One without a select, or that qrun gave other cores than it asked for,
 * has a chunk for each host, with its cores there. */
void chunk_layout_of(const struct live_job *job, struct chunk_layout *layout);
void chunk_layout_clear(struct chunk_layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(chunk_layout_t, chunk_layout_clear)

/* Appends "(n1:ncpus=2)+(n2:ncpus=2)". */
void exec_vnode_write(GString *text, const struct live_job *job,
                      const struct attribute_list *server);

#endif
