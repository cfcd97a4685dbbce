#include "batch/jobs/hosts.h"

#include "batch/attributes/select_text.h"
#include "resource/pieces.h"

static void take_slots(struct live_job *job, const struct job_status *status,
                       const struct topology *topology)
{
    job->slots = g_renew(struct host_slots, job->slots, (gsize)status->slot_count);
    job->slot_count = status->slot_count;
    for (int32_t i = 0; i < status->slot_count; i++) {
        const struct slot_range *range = &status->slots[i];

        job->slots[i] = (struct host_slots){ g_intern_string(topology->nodes[range->node].name),
                                             range->first, range->count, 0 };
    }
    job->exclusive = false;
    for (int32_t i = 0; i < status->share_count; i++)
        job->exclusive |= status->shares[i].cores > status->shares[i].slots;
    for (int32_t i = 0; i < status->share_count; i++) {
        for (int32_t j = 0; status->shares[i].gpus > 0 && j < status->slot_count; j++) {
            if (status->slots[j].node == status->shares[i].node) {
                job->slots[j].gpus += status->shares[i].gpus;
                break;
            }
        }
    }
}

static void put_hosts_in_order_of_pieces(struct live_job *job)
{
    g_autofree struct host_slots *ranges = job->slots;
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    int32_t count = 0;

    job->slots = g_new(struct host_slots, (gsize)job->slot_count);
    for (int32_t i = job->slot_count; i-- > 0;)
        g_hash_table_insert(firsts, (void *)ranges[i].host, &ranges[i]);
    for (int32_t i = 0; i < job->piece_count; i++) {
        const char *host = job->pieces[i].host;

        for (const struct host_slots *range = g_hash_table_lookup(firsts, host);
             range && range < ranges + job->slot_count && range->host == host; range++)
            job->slots[count++] = *range;
        g_hash_table_remove(firsts, host);
    }
    job->slot_count = count;
}

/* The engine places the hardest chunk first, and in PBS Pro the script runs on the first. */
static void take_pieces(struct live_job *job, const struct job_status *status,
                        const struct topology *topology)
{
    pieces_list dealt = { 0 };

    if (status->need && status->need->shape.chunk_count > 1 && select_of(job->attributes))
        pieces_deal(topology, status->need, status->shares, status->share_count, &dealt);
    job->pieces = g_renew(struct host_slots, job->pieces, (gsize)dealt.count);
    job->piece_count = dealt.count;
    for (int32_t i = 0; i < dealt.count; i++)
        job->pieces[i] =
            (struct host_slots){ g_intern_string(topology->nodes[dealt.items[i].node].name),
                                 dealt.items[i].chunk, dealt.items[i].count, 0 };
    if (dealt.count > 0)
        put_hosts_in_order_of_pieces(job);
    LIST_FREE(dealt);
}

void live_job_take_hosts(struct live_job *job, const struct job_status *status,
                         const struct topology *topology)
{
    take_slots(job, status, topology);
    take_pieces(job, status, topology);
}
