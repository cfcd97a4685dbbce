/* When a flow would end beside those that are there. While it sends its bytes, each other flow on a
 * resource sends as many, or all that it has left, or what its own bottleneck lets it. */
#include "resource/fair_lanes.h"

/* Each brings the estimate down towards what the rivals' own bottlenecks allow. */
#define REFINEMENTS 4

bool fair_share_is_full(const struct fair_share *share, int32_t resource)
{
    const struct channel *channel = share->channels[resource];

    if (!channel || channel->places == UNLIMITED)
        return false;

    int64_t wanted = channel->active;

    for (int32_t i = 0; i < channel->lanes.count; i++)
        wanted += g_tree_nnodes(channel->lanes.items[i]->queued);
    return wanted >= channel->places;
}

static int64_t whole(fine_t amount, fine_t unit)
{
    return amount <= 0 ? 0 : (int64_t)MIN(amount / unit, BYTES_MAX);
}

static struct rival rival_of(const struct fair_share *share, const struct channel *channel,
                             const struct lane *lane, const struct fair_question *question)
{
    const int64_t now = *share->tables->now;
    const struct portion *own =
        question->portion && question->portion->lane == lane ? question->portion : NULL;
    const bool among = own && own->sending;
    const int64_t count = lane->count - among;
    const fine_t served = lane_served(lane, now);
    const int64_t rate = whole(lane->rate * count + FINE_RATE - 1, FINE_RATE);
    const bool ahead = question->queues && lane->limits_count;
    const int64_t each =
        later_by(question->bytes, ahead ? whole(lane->first_mark - served, FINE_BYTE) : 0);
    const int64_t left = whole(lane->marks - (among ? own->mark : 0) - served * count, FINE_BYTE);
    const int64_t queued = ahead ? whole(lane->queued_bytes - (own ? own->bytes : 0), 1) : 0;
    const int64_t gone = question->from > now ? scale_down(rate, question->from - now, SECOND) : 0;
    const int64_t bytes = MIN(left + queued - gone, whole((fine_t)each * count + queued, 1));
    const bool held_elsewhere = !ahead && lane->bottleneck && lane->bottleneck != channel;

    return (struct rival){ MAX(bytes, 0), held_elsewhere ? rate : UNLIMITED };
}

/* What the rivals send in that time, which may be NEVER. */
static int64_t sent_within(const struct fair_share *share, int64_t span)
{
    int64_t sent = 0;

    for (int32_t i = 0; i < share->rivals.count; i++) {
        const struct rival *rival = &share->rivals.items[i];
        const bool all =
            rival->rate == UNLIMITED || (fine_t)rival->rate * span >= (fine_t)rival->bytes * SECOND;

        sent = later_by(sent, all ? rival->bytes : scale_down(rival->rate, span, SECOND));
    }
    return sent;
}

int64_t fair_share_passed(struct fair_share *share, int32_t resource,
                          const struct fair_question *question)
{
    const struct profile *profile = &share->tables->profiles[resource];
    const struct channel *channel = share->channels[resource];
    const int64_t own = later_by(question->bytes, question->beside);
    int64_t passed = NEVER;
    int64_t others = NONE;

    share->rivals.count = 0;
    for (int32_t i = 0; channel && i < channel->lanes.count; i++)
        LIST_APPEND(share->rivals, rival_of(share, channel, channel->lanes.items[i], question));
    for (int32_t i = 0; i < REFINEMENTS; i++) {
        const int64_t sent = sent_within(share, passed - question->from);

        if (sent == others)
            break;
        others = sent;
        passed = profile_passed(profile, question->from, later_by(own, others));
    }
    return passed;
}
