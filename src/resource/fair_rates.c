/* Max-min fair rates, by progressive filling: the resource that can give its flows the least fixes
 * their rate, and the others share what that leaves. Only lanes that are joined to a change through
 * common resources are looked at. */
#include "resource/fair_lanes.h"

struct alarm {
    struct channel *channel;
    int64_t time;
};

static void bring_forward(struct alarm *alarm, struct channel *channel, int64_t time)
{
    if (time < alarm->time)
        *alarm = (struct alarm){ channel, time };
}

/* Adds the channel to a list with room to spare, unless the round has come to it already. That
 * cannot be predicted, so there is no branch. */
static int32_t reach_channel(struct channel **list, int32_t count, struct channel *channel,
                             int64_t round)
{
    const bool is_new = channel->round != round;

    list[count] = channel;
    channel->round = round;
    return count + is_new;
}

/* Lists the channels that are joined to this one. In a busy network a few lanes lead to all. */
static void reach(struct fair_share *share, struct channel *first)
{
    LIST_RESERVE(share->reached_channels, share->made.count + 1);

    struct channel **reached = share->reached_channels.items;
    const int64_t round = share->round;
    int32_t count = reach_channel(reached, 0, first, round);

    for (int32_t i = 0; i < count && count < share->busy_channels; i++) {
        const struct channel *channel = reached[i];

        for (int32_t j = 0; j < channel->lanes.count; j++) {
            struct lane *lane = channel->lanes.items[j];

            if (lane->reached == round || lane->count == 0)
                continue;
            lane->reached = round;
            for (int32_t k = 0; k < lane->channels.count; k++)
                count = reach_channel(reached, count, lane->channels.items[k], round);
        }
    }
    share->reached_channels.count = count;
}

/* Rounded up, so that three flows of 100 s end at 300 s and not a tick later. */
static fine_t level_of(const struct channel *channel)
{
    return (MAX(channel->left, 0) + channel->unfixed - 1) / channel->unfixed;
}

/* The event queue serves as the heap: the lowest level first, and then the first resource. */
static void offer_level(struct fair_share *share, struct channel *channel)
{
    channel->level = level_of(channel);
    channel->stale = false;
    events_push(&share->levels, (struct event){ .time = (int64_t)(channel->level >> 30),
                                                .kind = (int32_t)(channel->level & 0x3fffffff),
                                                .turn = channel->resource });
}

/* Some flow must still lack its rate. Levels only rise, so one that is out of date can wait in the
 * heap until it comes first. */
static struct channel *tightest_channel(struct fair_share *share)
{
    for (;;) {
        struct channel *channel = share->channels[events_pop(&share->levels).turn];

        if (channel->unfixed > 0 && !channel->stale)
            return channel;
        if (channel->unfixed > 0)
            offer_level(share, channel);
    }
}

/* When the lane's first flow ends, if that is before "by"; otherwise any time from then on. */
static int64_t first_end(const struct lane *lane, int64_t by)
{
    const fine_t left = lane->first_mark - lane->served;
    const int64_t span = by - lane->since;

    if (left <= 0)
        return lane->since;
    /* Most lanes are ruled out without a division. The product fits for a span of days. */
    if (lane->rate == 0 || (span < 10 * DAY && left > lane->rate * span))
        return NEVER;
    return later_by(lane->since, (int64_t)MIN((left + lane->rate - 1) / lane->rate, NEVER));
}

/* Returns by how much the channels' counts of flows without a rate have fallen. */
static int64_t fix_rates(const struct fair_share *share, const struct channel *bottleneck,
                         struct alarm *alarm)
{
    const int64_t now = *share->tables->now;
    const fine_t rate = bottleneck->level;
    int64_t fixed = 0;

    for (int32_t i = 0; i < bottleneck->lanes.count; i++) {
        struct lane *lane = bottleneck->lanes.items[i];
        const int64_t count = lane->count;

        if (lane->fixed == share->round || count == 0)
            continue;
        lane->fixed = share->round;
        lane->served = lane_served(lane, now);
        lane->since = now;
        lane->bottleneck = bottleneck;
        lane->rate = rate;
        bring_forward(alarm, lane->channels.items[0], first_end(lane, alarm->time));

        const fine_t taken = rate * count;

        for (int32_t j = 0; j < lane->channels.count; j++) {
            struct channel *channel = lane->channels.items[j];

            channel->left -= taken;
            channel->unfixed -= count;
            channel->stale = true;
        }
        fixed += count * lane->rate_limits;
    }
    return fixed;
}

/* Readies the channel for the round, and brings the alarm forward to the next change of its
 * bookings. Flows that nothing slows are sent at once. */
static void open_channel(struct fair_share *share, struct channel *channel, struct alarm *alarm)
{
    const int64_t now = *share->tables->now;
    int64_t until;
    const int64_t unbooked = profile_at(&share->tables->profiles[channel->resource], now, &until);

    channel->left = MAX(unbooked, 0) * FINE_RATE;
    channel->unfixed = unbooked == UNLIMITED ? 0 : channel->active;
    channel->timer = NEVER;
    channel->changed = false;
    if (channel->active > 0)
        bring_forward(alarm, channel, until);
    if (channel->unfixed > 0)
        offer_level(share, channel);
    for (int32_t i = 0; unbooked == UNLIMITED && i < channel->lanes.count; i++)
        if (channel->lanes.items[i]->count > 0 && channel->lanes.items[i]->rate_limits == 0)
            bring_forward(alarm, channel, now);
}

static struct alarm share_out(struct fair_share *share, struct channel *changed)
{
    struct alarm alarm = { NULL, NEVER };
    int64_t unfixed = 0;

    share->round++;
    share->version++;
    share->levels.count = 0;
    reach(share, changed);
    for (int32_t i = 0; i < share->reached_channels.count; i++) {
        open_channel(share, share->reached_channels.items[i], &alarm);
        unfixed += share->reached_channels.items[i]->unfixed;
    }
    while (unfixed > 0)
        unfixed -= fix_rates(share, tightest_channel(share), &alarm);
    return alarm;
}

bool fair_share_settle(struct fair_share *share, int32_t *resource, int64_t *time)
{
    while (share->changed.count > 0) {
        struct channel *channel = share->changed.items[--share->changed.count];

        if (!channel->changed)
            continue;

        const struct alarm alarm = share_out(share, channel);

        if (alarm.channel) {
            *resource = alarm.channel->resource;
            *time = alarm.channel->timer = alarm.time;
            return true;
        }
    }
    return false;
}
