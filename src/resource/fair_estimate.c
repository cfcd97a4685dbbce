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

/* A division of 64 bits by a constant is a multiplication, and one of 128 is a call. */
static inline int64_t whole(fine_t amount, int64_t unit)
{
    if (amount <= 0)
        return 0;
    if (amount <= UINT64_MAX)
        return (int64_t)MIN((uint64_t)amount / (uint64_t)unit, BYTES_MAX);
    return (int64_t)MIN(amount / unit, BYTES_MAX);
}

static int64_t whole_bytes(fine_t amount)
{
    return whole(amount / FINE_RATE, SECOND);
}

static void measure(const struct fair_share *share, struct lane *lane)
{
    if (lane->version == share->version)
        return;
    lane->version = share->version;
    lane->bytes_left =
        whole_bytes(lane->marks - lane_served(lane, *share->tables->now) * lane->count);
    lane->total_rate = whole(lane->rate * lane->count + FINE_RATE - 1, FINE_RATE);
}

/* The flow waits for a place, which a lane gives up when its first flow ends, and to its own queue
 * before any other. */
static struct rival rival_ahead(const struct fair_share *share, const struct lane *lane,
                                const struct fair_question *question)
{
    const fine_t first = lane->first_mark - lane_served(lane, *share->tables->now);
    const fine_t each = (fine_t)question->bytes + whole_bytes(first);
    const bool own = question->portion && question->portion->lane == lane;
    const fine_t queued = lane->queued_bytes - (own ? question->bytes : 0);

    return (struct rival){ whole(MIN(each * lane->count, lane->bytes_left) + queued, 1),
                           UNLIMITED };
}

static struct rival rival_beside(const struct channel *channel, const struct lane *lane,
                                 const struct fair_question *question, int64_t gone)
{
    const bool own = question->portion && question->portion->lane == lane;
    const int64_t left = lane->bytes_left - (own ? question->bytes : 0) - gone;
    const fine_t as_many = (fine_t)question->bytes * (lane->count - own);
    const bool held_elsewhere = lane->bottleneck && lane->bottleneck != channel;

    return (struct rival){ (int64_t)CLAMP(left, 0, as_many),
                           held_elsewhere ? lane->total_rate : UNLIMITED };
}

static void list_rivals(struct fair_share *share, const struct channel *channel,
                        const struct fair_question *question)
{
    const int64_t until_then = question->from - *share->tables->now;

    share->rivals.count = 0;
    LIST_RESERVE(share->rivals, channel->lanes.count);
    for (int32_t i = 0; i < channel->lanes.count; i++) {
        struct lane *lane = channel->lanes.items[i];

        measure(share, lane);

        const int64_t gone =
            until_then > 0 ? whole((fine_t)lane->total_rate * until_then, SECOND) : 0;
        struct rival rival;

        if (question->queues && lane->limits_count) {
            rival = rival_ahead(share, lane, question);
            rival.bytes -= gone;
        } else {
            rival = rival_beside(channel, lane, question, gone);
        }
        if (rival.bytes > 0)
            share->rivals.items[share->rivals.count++] = rival;
    }
}

/* What the rivals send in that time, which may be NEVER. */
static int64_t sent_within(const struct fair_share *share, int64_t span)
{
    int64_t bytes = 0;
    int64_t rate = 0;

    for (int32_t i = 0; i < share->rivals.count; i++) {
        const struct rival *rival = &share->rivals.items[i];

        if (rival->rate == UNLIMITED || (fine_t)rival->rate * span >= (fine_t)rival->bytes * SECOND)
            bytes = later_by(bytes, rival->bytes);
        else
            rate = later_by(rate, rival->rate);
    }
    return later_by(bytes, scale_down(rate, span, SECOND));
}

static int64_t work_out(struct fair_share *share, const struct channel *channel,
                        const struct fair_question *question)
{
    const struct profile *profile = &share->tables->profiles[channel->resource];
    const int64_t own = later_by(question->bytes, question->beside);
    int64_t passed = NEVER;
    int64_t others = NONE;

    list_rivals(share, channel, question);
    for (int32_t i = 0; i < REFINEMENTS; i++) {
        const int64_t sent = sent_within(share, passed - question->from);

        if (sent == others)
            break;
        others = sent;
        passed = profile_passed(profile, question->from, later_by(own, others));
    }
    return passed;
}

static bool is_same(const struct fair_question *a, const struct fair_question *b)
{
    return a->from == b->from && a->bytes == b->bytes && a->beside == b->beside &&
           a->queues == b->queues && a->portion == b->portion;
}

int64_t fair_share_passed(struct fair_share *share, int32_t resource,
                          const struct fair_question *question)
{
    struct channel *channel = share->channels[resource];

    if (!channel || channel->lanes.count == 0)
        return profile_passed(&share->tables->profiles[resource], question->from,
                              later_by(question->bytes, question->beside));
    share->version += share->version_time != *share->tables->now;
    share->version_time = *share->tables->now;
    for (int32_t i = 0; i < ANSWERS_KEPT; i++)
        if (channel->answers[i].version == share->version &&
            is_same(&channel->answers[i].question, question))
            return channel->answers[i].passed;

    struct answer *answer = &channel->answers[channel->next_answer];

    channel->next_answer = (channel->next_answer + 1) % ANSWERS_KEPT;
    *answer = (struct answer){ share->version, *question, work_out(share, channel, question) };
    return answer->passed;
}

int64_t fair_share_passed_after(struct fair_share *share, int32_t resource,
                                const struct fair_question *question, int64_t time)
{
    const struct channel *channel = share->channels[resource];
    const fine_t most =
        (fine_t)question->bytes * (1 + (channel ? channel->active : 0)) + question->beside;

    /* A wide link has many lanes, and seldom matters even if each flow sends as much. */
    if (!question->queues && most <= BYTES_MAX &&
        profile_passed(&share->tables->profiles[resource], question->from, (int64_t)most) <= time)
        return time;

    const int64_t passed = fair_share_passed(share, resource, question);

    return MAX(time, passed);
}
