/* A run takes scratch space for all its inputs and outputs, on each of its nodes. */
#include "audit/ledger.h"

/* By file, or NEVER. One that is written again counts with its smallest size, for the folder does
 * not say which a job was given room for. The caller frees them. */
static int64_t *least_sizes(const struct ledger *ledger)
{
    int64_t *sizes = g_new0(int64_t, ledger->file_names->len + 1);

    for (guint i = 0; i < ledger->file_names->len; i++)
        sizes[i] = NEVER;
    for (guint i = 0; i < ledger->copies->len; i++) {
        const struct copy *copy = &g_array_index(ledger->copies, struct copy, i);

        sizes[copy->file] = MIN(sizes[copy->file], copy->size);
    }
    return sizes;
}

static void load_nodes(const struct ledger *ledger, const struct audited_job *run, int64_t bytes)
{
    int32_t last = NONE;

    for (struct node_cursor cursor = { 0 }; job_next_node(ledger, run, &cursor); last = cursor.node)
        if (cursor.node != last)
            loads_add(ledger, LOAD_SCRATCH, cursor.node, run->start, run->end, bytes, run->origin);
}

void scratch_check(const struct ledger *ledger)
{
    g_autofree int64_t *sizes = least_sizes(ledger);
    g_autofree int64_t *bytes = g_new0(int64_t, ledger->jobs->len + 1);

    for (guint i = 0; i < ledger->needs->len; i++) {
        const struct audited_need *need = &g_array_index(ledger->needs, struct audited_need, i);

        if ((need->kind != NEED_INPUT && need->kind != NEED_OUTPUT) ||
            needs_find(ledger, need->job, need->kind, need->subject) != need)
            continue;

        const int64_t size = need->kind == NEED_OUTPUT ? need->amount : sizes[need->subject];

        if (size > 0 && size != NEVER)
            bytes[need->job] = (int64_t)MIN((sum_t)bytes[need->job] + size, INT64_MAX);
    }
    for (int32_t i = 0; i < ledger->report->jobs; i++) {
        for (int32_t at = i; at != NONE && bytes[i] > 0; at = ledger_job(ledger, at)->earlier) {
            const struct audited_job *run = ledger_job(ledger, at);

            if (run->start != NEVER && !run->in_parts)
                load_nodes(ledger, run, bytes[i]);
        }
    }
}
