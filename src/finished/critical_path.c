#include "finished/critical_path.h"

struct chain {
    int64_t length;  /* of the longest that leads up to the job */
    int32_t before;  /* the job before it there, plus 1 */
    int32_t pending; /* parents that are not yet measured */
    int32_t edge;    /* the first that leaves it, plus 1 */
};

int64_t finished_critical_path(const struct finished_replay *replay, struct index_list *path)
{
    const struct job_edge *edges = replay->edges.items;
    g_autofree struct chain *chains = g_new0(struct chain, (gsize)replay->jobs.count);
    g_autofree int32_t *next_edge = g_new(int32_t, (gsize)replay->edges.count);
    struct index_list open = { 0 };
    int64_t longest = -1;
    int32_t last = NONE;

    for (int32_t i = 0; i < replay->edges.count; i++) {
        chains[edges[i].child].pending++;
        next_edge[i] = chains[edges[i].parent].edge;
        chains[edges[i].parent].edge = i + 1;
    }
    for (int32_t i = 0; i < replay->jobs.count; i++)
        if (chains[i].pending == 0)
            index_list_add(&open, i);
    for (int32_t i = 0; i < open.count; i++) {
        const int32_t index = open.items[i];
        const struct finished_job *job = &replay->jobs.items[index];
        const int64_t length = chains[index].length + (job->end - job->start);

        if (fate_ran(job->fate) && length >= longest) {
            longest = length;
            last = index;
        }
        for (int32_t edge = chains[index].edge; edge; edge = next_edge[edge - 1]) {
            struct chain *child = &chains[edges[edge - 1].child];

            if (!child->before || length > child->length) {
                child->length = length;
                child->before = index + 1;
            }
            if (--child->pending == 0)
                index_list_add(&open, edges[edge - 1].child);
        }
    }
    for (int32_t job = last; job != NONE; job = chains[job].before - 1)
        index_list_add(path, job);
    index_list_clear(&open);
    return MAX(longest, 0);
}
