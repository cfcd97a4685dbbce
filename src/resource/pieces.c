#include "resource/pieces.h"

#include "resource/amounts.h"

#include <stdlib.h>

/* The first try is nearly always the fitter's own order, so this is seldom approached. */
#define MOST_RETREATS 100000
#define MOST_RETRIED_SHARES 20000000

/* So many pieces of a part on a share, each by its index. */
struct move {
    int32_t part, share, count;
};

struct dealer {
    const struct need *need;
    const struct share *shares;
    int32_t share_count, consumable_count;
    struct share *left;
    int64_t *unconsumed; /* by share, and then by consumable */
    int32_t *wanted;     /* by part */
    LIST_OF(struct move) moves;
};

static int32_t pieces_within(const struct dealer *dealer, const struct part *part, int32_t share)
{
    const enum arrangement arrangement = dealer->need->shape.arrangement;
    const struct share *left = &dealer->left[share];
    int64_t count = left->slots / part->cores;

    if ((part->host != NONE && part->host != left->node) ||
        (part->allowed && !part->allowed[left->node]) ||
        (arrangement == ARRANGE_SCATTER && left->slots < dealer->shares[share].slots))
        return 0;
    if (arrangement != ARRANGE_FREE)
        count = MIN(count, 1);
    if (part->gpus)
        count = MIN(count, left->gpus / part->gpus);
    if (part->memory)
        count = MIN(count, left->memory / part->memory);
    for (int32_t i = 0; part->consumes && i < dealer->consumable_count; i++)
        if (part->consumes[i])
            count = MIN(count, dealer->unconsumed[share * dealer->consumable_count + i] /
                                   part->consumes[i]);
    return (int32_t)count;
}

/* A negative count gives back. */
static void take(struct dealer *dealer, struct move move, int32_t count)
{
    const struct part *part = &dealer->need->parts[move.part];
    struct share *left = &dealer->left[move.share];

    left->slots -= count * part->cores;
    left->gpus -= count * part->gpus;
    left->memory -= count * part->memory;
    for (int32_t i = 0; part->consumes && i < dealer->consumable_count; i++)
        dealer->unconsumed[move.share * dealer->consumable_count + i] -= count * part->consumes[i];
    dealer->wanted[move.part] -= count;
}

/* Each part takes all that it can, from that place on. False if one is left wanting. */
static bool advance(struct dealer *dealer, struct move from)
{
    for (struct move move = from; move.part < dealer->need->shape.chunk_count; move.part++) {
        for (; move.share < dealer->share_count && dealer->wanted[move.part] > 0; move.share++) {
            const int32_t room = pieces_within(dealer, &dealer->need->parts[move.part], move.share);

            move.count = MIN(room, dealer->wanted[move.part]);
            take(dealer, move, move.count);
            if (move.count > 0)
                LIST_APPEND(dealer->moves, move);
        }
        if (dealer->wanted[move.part] > 0)
            return false;
        move.share = 0;
    }
    return true;
}

static bool deal(struct dealer *dealer)
{
    int32_t retreats = MIN(MOST_RETREATS, MOST_RETRIED_SHARES / dealer->share_count);

    for (struct move from = { 0 }; !advance(dealer, from); from.share++) {
        if (dealer->moves.count == 0 || retreats-- == 0)
            return false;

        struct move *last = &dealer->moves.items[dealer->moves.count - 1];

        from = *last;
        take(dealer, from, -1);
        dealer->moves.count -= --last->count == 0;
    }
    return true;
}

static int by_chunk(const void *left, const void *right)
{
    const struct pieces *a = left;
    const struct pieces *b = right;

    return a->chunk != b->chunk ? a->chunk - b->chunk : a->node - b->node;
}

void pieces_deal(const struct topology *topology, const struct need *need,
                 const struct share *shares, int32_t share_count, pieces_list *list)
{
    const int32_t kinds = topology->consumable_count;
    g_autofree struct share *left = g_memdup2(shares, (gsize)share_count * sizeof *shares);
    g_autofree int64_t *unconsumed = g_new0(int64_t, (gsize)share_count * (gsize)kinds + 1);
    g_autofree int32_t *wanted = g_new0(int32_t, (gsize)need->shape.chunk_count + 1);
    struct dealer dealer = { need, shares, share_count, kinds, left, unconsumed, .wanted = wanted };

    for (int32_t i = 0; i < share_count * kinds; i++)
        unconsumed[i] = amounts_of(shares[i / kinds].consumed, topology->consumables[i % kinds]);
    for (int32_t i = 0; i < need->shape.chunk_count; i++)
        wanted[i] = need->parts[i].count;
    if (share_count == 0 || !deal(&dealer))
        dealer.moves.count = 0;
    for (int32_t i = 0; i < dealer.moves.count; i++) {
        const struct move move = dealer.moves.items[i];
        const struct pieces found = { (int32_t)(need->parts[move.part].chunk - need->shape.chunks),
                                      shares[move.share].node, move.count };

        LIST_APPEND(*list, found);
    }
    if (list->count > 0)
        qsort(list->items, (size_t)list->count, sizeof *list->items, by_chunk);
    LIST_FREE(dealer.moves);
}
