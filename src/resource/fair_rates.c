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

static void reach_channel(struct fair_share *share, struct channel *channel)
{
    if (channel->round == share->round)
        return;
    channel->round = share->round;
    channel->changed = false;
    LIST_APPEND(share->reached_channels, channel);
}

static void reach_lane(struct fair_share *share, struct lane *lane)
{
    if (lane->round == share->round || lane->count == 0)
        return;
    lane->round = share->round;
    lane->served = lane_served(lane, *share->tables->now);
    lane->since = *share->tables->now;
    lane->bottleneck = NULL;
    LIST_APPEND(share->reached_lanes, lane);
    for (int32_t i = 0; i < lane->channels.count; i++)
        reach_channel(share, lane->channels.items[i]);
}

/* Lists all that is joined to the channel. The alarm is for the next change of their bookings. */
static struct alarm reach(struct fair_share *share, struct channel *first)
{
    const struct tables *tables = share->tables;
    struct alarm alarm = { NULL, NEVER };

    share->round++;
    share->version++;
    share->reached_channels.count = share->reached_lanes.count = 0;
    reach_channel(share, first);
    for (int32_t i = 0; i < share->reached_channels.count; i++) {
        struct channel *channel = share->reached_channels.items[i];
        int64_t until;
        const int64_t unbooked =
            profile_at(&tables->profiles[channel->resource], *tables->now, &until);

        channel->left = MAX(unbooked, 0) * FINE_RATE;
        channel->unfixed = unbooked == UNLIMITED ? 0 : channel->active;
        channel->timer = NEVER;
        if (channel->active > 0)
            bring_forward(&alarm, channel, until);
        for (int32_t j = 0; j < channel->lanes.count; j++)
            reach_lane(share, channel->lanes.items[j]);
    }
    return alarm;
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
    events_push(&share->levels, (struct event){ .time = (int64_t)(channel->level >> 30),
                                                .kind = (int32_t)(channel->level & 0x3fffffff),
                                                .turn = channel->resource });
}

/* NULL when all flows have their rates. Levels only rise, so one that is out of date can wait in
 * the heap until it comes first. */
static struct channel *tightest_channel(struct fair_share *share)
{
    while (events_first(&share->levels)) {
        struct channel *channel = share->channels[events_pop(&share->levels).turn];

        if (channel->unfixed > 0 && channel->level >= 0)
            return channel;
        if (channel->unfixed > 0)
            offer_level(share, channel);
    }
    return NULL;
}

static void fix_rates(const struct channel *bottleneck)
{
    const fine_t rate = bottleneck->level;

    for (int32_t i = 0; i < bottleneck->lanes.count; i++) {
        struct lane *lane = bottleneck->lanes.items[i];

        if (lane->bottleneck || lane->count == 0)
            continue;
        lane->bottleneck = bottleneck;
        lane->rate = rate;
        for (int32_t j = 0; j < lane->channels.count; j++) {
            struct channel *channel = lane->channels.items[j];

            channel->left -= rate * lane->count;
            channel->unfixed -= lane->count;
            channel->level = -1;
        }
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

static struct alarm share_out(struct fair_share *share, struct channel *changed)
{
    struct alarm alarm = reach(share, changed);

    for (int32_t i = 0; i < share->reached_channels.count; i++)
        if (share->reached_channels.items[i]->unfixed > 0)
            offer_level(share, share->reached_channels.items[i]);
    for (const struct channel *tightest; (tightest = tightest_channel(share));)
        fix_rates(tightest);
    for (int32_t i = 0; i < share->reached_lanes.count; i++) {
        const struct lane *lane = share->reached_lanes.items[i];

        bring_forward(&alarm, lane->channels.items[0], first_end(lane, alarm.time));
    }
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
