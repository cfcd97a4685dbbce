/* Max-min fair rates, by progressive filling: a level rises, and a channel that it fills takes its
 * turn, and fixes the rate of those of its lanes that have none. The others share what that leaves.
 *
 * The filling is kept from one change to the next. A change releases the lanes whose rates depend
 * on it, and only those are filled again, around the rest. The result is to the last bit what a
 * filling from nothing gives, so a restart changes no rate. */
#include "resource/fair_lanes.h"

/* Channels are ordered by a level or a time, and then by their resources. */
static wide_key key_of(const struct channel *channel, fine_t value)
{
    return (wide_key)value << 32 | (uint32_t)channel->resource;
}

static fine_t value_in(wide_key key)
{
    return (fine_t)(key >> 32);
}

static struct channel *channel_in(const struct fair_share *share, wide_key key)
{
    return share->channels[(uint32_t)key];
}

static void set_due(struct fair_share *share, const struct channel *channel, int64_t time)
{
    tournament_set(&share->dues, channel->index, time == NEVER ? NO_KEY : key_of(channel, time));
}

/* Takes the rate of so many flows from the lane's channels; a negative number gives it back. */
static inline void charge(const struct lane *lane, int64_t flows)
{
    const fine_t taken = lane->rate * flows;
    const int64_t shortfall = (int64_t)(value_in(lane->turn) - lane->rate) * flows;

    for (int32_t i = 0, count = lane->channels.count; i < count; i++) {
        struct channel *channel = lane->channels.items[i];

        channel->left -= taken;
        channel->shortfall += shortfall;
        channel->unfixed -= flows;
        channel->stale = true;
    }
}

/* ---- Releasing ---- */

void lane_release(struct fair_share *share, struct lane *lane)
{
    if (lane->turn != UNFIXED)
        charge(lane, -lane->count);
    lane->turn = UNFIXED;
    for (int32_t i = 0; i < lane->channels.count; i++)
        note_change(share, lane->channels.items[i]);
}

static void release_own_lanes(struct fair_share *share, struct channel *channel)
{
    for (int32_t i = 0; i < channel->lanes.count; i++) {
        struct lane *lane = channel->lanes.items[i];

        if (lane->bottleneck == channel && lane->turn != UNFIXED)
            lane_release(share, lane);
    }
    channel->is_bottleneck = false;
    set_due(share, channel, channel->until);
}

/* Rounded up, so that three flows of 100 s end at 300 s and not a tick later. */
static fine_t level_of(fine_t left, int64_t flows)
{
    return left > 0 && flows > 0 ? (left + flows - 1) / flows : 0;
}

/* Enters the channel for a turn that is still to come, and is not later than its true one; unless
 * its flows cannot fill it. */
static void offer(struct fair_share *share, struct channel *channel)
{
    const fine_t left = channel->left - channel->shortfall;
    wide_key turn = NO_KEY;

    if (channel->unbooked != UNLIMITED && left <= channel->fastest * FINE_RATE * channel->unfixed) {
        const fine_t level = level_of(left, channel->unfixed);
        const fine_t present = value_in(share->turn);

        turn = key_of(channel,
                      level > present ? level : present + (key_of(channel, present) < share->turn));
    }
    channel->stale = false;
    tournament_set(&share->turns, channel->index, turn);
}

/* Releasing a lane changes its other channels, whose turns came later, and so on. */
static void release_changed(struct fair_share *share)
{
    for (int32_t i = 0; i < share->changed.count; i++)
        if (share->changed.items[i]->is_bottleneck)
            release_own_lanes(share, share->changed.items[i]);
    while (share->changed.count > 0) {
        struct channel *channel = share->changed.items[--share->changed.count];

        channel->changed = false;
        offer(share, channel);
    }
}

/* ---- Filling ---- */

static int64_t time_to_send(fine_t amount, fine_t rate)
{
    if (amount <= 0)
        return 0;
    return rate == 0 ? NEVER : (int64_t)MIN((amount + rate - 1) / rate, NEVER);
}

static void fix_rates(struct fair_share *share, struct channel *channel, fine_t rate)
{
    const int64_t now = *share->tables->now;
    fine_t least_to_send = FINE_MAX;

    for (int32_t i = 0; i < channel->lanes.count; i++) {
        struct lane *lane = channel->lanes.items[i];

        if (lane->turn != UNFIXED || lane->count == 0)
            continue;
        lane->served = lane_served(lane, now);
        lane->since = now;
        lane->rate = rate;
        lane->bottleneck = channel;
        lane->turn = share->turn;
        charge(lane, lane->count);
        least_to_send = MIN(least_to_send, lane->first_mark - lane->served);
    }

    const int64_t first_end = later_by(now, time_to_send(least_to_send, rate));

    channel->is_bottleneck = true;
    set_due(share, channel, MIN(first_end, channel->until));
}

/* The last turn in which one of the channel's lanes was fixed. */
static wide_key last_turn(const struct channel *channel)
{
    wide_key last = UNFIXED;

    for (int32_t i = 0; i < channel->lanes.count; i++)
        last = MAX(last, channel->lanes.items[i]->turn);
    return last;
}

static void take_turn(struct fair_share *share, struct channel *channel)
{
    const wide_key last = last_turn(channel);

    /* That lane is faster than the level, and the channel may no longer afford it. */
    if (last > share->turn) {
        note_change(share, channel_in(share, last));
        release_changed(share);
        return;
    }

    const fine_t level = level_of(channel->left, channel->unfixed);
    const bool too_soon = level > value_in(share->turn);

    if (!too_soon && channel->unfixed > 0)
        fix_rates(share, channel, level);
    tournament_set(&share->turns, channel->index, too_soon ? key_of(channel, level) : NO_KEY);
}

/* ---- A round ---- */

/* Flows that nothing slows are sent at once. */
static bool has_free_flows(const struct channel *channel)
{
    for (int32_t i = 0; channel->unbooked == UNLIMITED && i < channel->lanes.count; i++)
        if (channel->lanes.items[i]->count > 0 && channel->lanes.items[i]->rate_limits == 0)
            return true;
    return false;
}

static void read_bookings(struct fair_share *share, struct channel *channel)
{
    const int64_t now = *share->tables->now;
    int64_t until;
    const int64_t unbooked = profile_at(&share->tables->profiles[channel->resource], now, &until);

    channel->left += (MAX(unbooked, 0) - channel->unbooked) * FINE_RATE;
    channel->unbooked = MAX(unbooked, 0);
    channel->until = channel->active > 0 ? until : NEVER;
    if (!channel->is_bottleneck)
        set_due(share, channel, has_free_flows(channel) ? now : channel->until);
}

static void share_out(struct fair_share *share)
{
    share->version++;
    share->turn = UNFIXED;
    for (int32_t i = 0; i < share->changed.count; i++)
        read_bookings(share, share->changed.items[i]);
    release_changed(share);
    while ((share->turn = tournament_lowest(&share->turns)) != NO_KEY) {
        struct channel *channel = channel_in(share, share->turn);

        if (channel->stale)
            offer(share, channel);
        else
            take_turn(share, channel);
    }
}

bool fair_share_settle(struct fair_share *share, int32_t *resource, int64_t *time)
{
    if (share->changed.count == 0)
        return false;
    share_out(share);

    const wide_key due = tournament_lowest(&share->dues);

    if (due == share->alarm)
        return false;
    share->alarm = due;
    *resource = (int32_t)(uint32_t)due;
    *time = (int64_t)value_in(due);
    return due != NO_KEY;
}

int64_t fair_share_timer(const struct fair_share *share, int32_t resource)
{
    return share->alarm != NO_KEY && channel_in(share, share->alarm)->resource == resource
               ? (int64_t)value_in(share->alarm)
               : NEVER;
}
