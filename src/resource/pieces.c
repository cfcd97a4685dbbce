#include "resource/pieces.h"

#include <stdlib.h>

static int32_t pieces_within(const struct need *need, const struct part *part,
                             const struct share *left, const struct share *whole)
{
    const enum arrangement arrangement = need->shape.arrangement;
    int64_t count = left->slots / part->cores;

    if ((part->host != NONE && part->host != left->node) ||
        (part->allowed && !part->allowed[left->node]) ||
        (arrangement == ARRANGE_SCATTER && left->slots < whole->slots))
        return 0;
    if (arrangement != ARRANGE_FREE)
        count = MIN(count, 1);
    if (part->gpus)
        count = MIN(count, left->gpus / part->gpus);
    if (part->memory)
        count = MIN(count, left->memory / part->memory);
    return (int32_t)count;
}

static int by_node(const void *a, const void *b)
{
    return (*(const struct share *const *)a)->node - (*(const struct share *const *)b)->node;
}

/* Shares are listed as the job first came to each node, and first fit goes by the nodes' order. */
static bool deal(const struct need *need, const struct share *shares, int32_t share_count,
                 bool first_fit, pieces_list *list)
{
    g_autofree struct share *left = g_memdup2(shares, (gsize)share_count * sizeof *shares);
    g_autofree struct share **order = g_new(struct share *, (gsize)share_count);

    for (int32_t i = 0; i < share_count; i++)
        order[i] = &left[i];
    if (first_fit)
        qsort((void *)order, (size_t)share_count, sizeof *order, by_node);
    list->count = 0;
    for (const struct part *part = need->parts; part < need->parts + need->shape.chunk_count;
         part++) {
        int32_t wanted = part->count;

        for (int32_t i = 0; i < share_count && wanted > 0; i++) {
            struct share *share = order[i];
            const int32_t room = pieces_within(need, part, share, &shares[share - left]);
            const struct pieces found = { (int32_t)(part->chunk - need->shape.chunks), share->node,
                                          MIN(room, wanted) };

            if (found.count > 0)
                LIST_APPEND(*list, found);
            share->slots -= found.count * part->cores;
            share->gpus -= found.count * part->gpus;
            share->memory -= found.count * part->memory;
            wanted -= found.count;
        }
        if (wanted > 0)
            return false;
    }
    return true;
}

static int by_chunk(const void *left, const void *right)
{
    const struct pieces *a = left;
    const struct pieces *b = right;

    return a->chunk != b->chunk ? a->chunk - b->chunk : a->node - b->node;
}

void pieces_deal(const struct need *need, const struct share *shares, int32_t share_count,
                 pieces_list *list)
{
    if (share_count > 0 && (deal(need, shares, share_count, false, list) ||
                            deal(need, shares, share_count, true, list)))
        qsort(list->items, (size_t)list->count, sizeof *list->items, by_chunk);
    else
        list->count = 0;
}
