/* Which flows each lane has, and the queue for links that limit how many are active. */
#include "resource/fair_lanes.h"

struct fair_share *fair_share_create(const struct tables *tables)
{
    struct fair_share *share = g_new0(struct fair_share, 1);

    share->tables = tables;
    share->version = 1;
    share->alarm = NO_KEY;
    share->channels = g_new0(struct channel *, (gsize)tables->count);
    share->clocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return share;
}

static void lane_free(struct lane *lane)
{
    g_tree_destroy(lane->sending);
    g_tree_destroy(lane->queued);
    LIST_FREE(lane->channels);
    g_free(lane);
}

void fair_share_destroy(struct fair_share *share)
{
    for (int32_t i = 0; i < share->lanes.count; i++)
        lane_free(share->lanes.items[i]);
    for (int32_t i = 0; i < share->made.count; i++) {
        LIST_FREE(share->made.items[i]->lanes);
        g_free(share->made.items[i]);
    }
    g_hash_table_destroy(share->clocks);
    LIST_FREE(share->made);
    LIST_FREE(share->lanes);
    LIST_FREE(share->changed);
    LIST_FREE(share->opened);
    tournament_clear(&share->dues);
    tournament_clear(&share->turns);
    LIST_FREE(share->rivals);
    g_free(share->channels);
    g_free(share);
}

/* ---- Channels ---- */

static int64_t places_on(const struct tables *tables, int32_t resource)
{
    if (resource < tables->first_link || resource >= tables->first_node)
        return UNLIMITED;

    const int64_t active = tables->topology->links[(resource - tables->first_link) / 2].active;

    return active > 0 ? active : UNLIMITED;
}

bool fair_share_limits_rate(const struct fair_share *share, int32_t resource)
{
    return share->tables->profiles[resource].capacity != UNLIMITED;
}

bool fair_share_limits_count(const struct fair_share *share, int32_t resource)
{
    return places_on(share->tables, resource) != UNLIMITED;
}

static struct channel *channel_of(struct fair_share *share, int32_t resource)
{
    if (!share->channels[resource]) {
        struct channel *channel = g_new(struct channel, 1);

        *channel = (struct channel){ .resource = resource,
                                     .index = (uint32_t)share->made.count,
                                     .places = places_on(share->tables, resource) };
        share->channels[resource] = channel;
        LIST_APPEND(share->made, channel);
        LIST_RESERVE(share->changed, share->made.count + 1);
    }
    return share->channels[resource];
}

static void note_opening(struct fair_share *share, struct channel *channel)
{
    if (channel->places == UNLIMITED || channel->opened)
        return;
    channel->opened = true;
    LIST_APPEND(share->opened, channel);
}

void fair_share_note(struct fair_share *share, int32_t resource)
{
    share->version++;
    if (share->channels[resource] && share->channels[resource]->active > 0)
        note_change(share, share->channels[resource]);
}

/* ---- Lanes ---- */

static gint by_key(const struct portion *a, const struct portion *b)
{
    return (a->key > b->key) - (a->key < b->key);
}

static gint by_mark(gconstpointer left, gconstpointer right)
{
    const struct portion *a = left;
    const struct portion *b = right;

    return a->mark != b->mark ? (a->mark > b->mark) - (a->mark < b->mark) : by_key(a, b);
}

static gint by_rank(gconstpointer left, gconstpointer right)
{
    const struct portion *a = left;
    const struct portion *b = right;

    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : by_key(a, b);
}

static struct portion *first_of(GTree *portions)
{
    GTreeNode *node = g_tree_node_first(portions);

    return node ? g_tree_node_key(node) : NULL;
}

static bool takes_route(const struct lane *lane, struct index_list route)
{
    if (lane->channels.count != route.count)
        return false;
    for (int32_t i = 0; i < route.count; i++)
        if (lane->channels.items[i]->resource != route.items[i])
            return false;
    return true;
}

static struct lane *lane_of(struct fair_share *share, struct index_list route)
{
    const struct channel *first = channel_of(share, route.items[0]);

    for (int32_t i = 0; i < first->lanes.count; i++)
        if (takes_route(first->lanes.items[i], route))
            return first->lanes.items[i];

    struct lane *lane = g_new(struct lane, 1);

    *lane = (struct lane){ .index = share->lanes.count,
                           .sending = g_tree_new(by_mark),
                           .queued = g_tree_new(by_rank),
                           .since = *share->tables->now };
    LIST_APPEND(share->lanes, lane);
    LIST_RESERVE(lane->channels, route.count);

    int64_t width = UNLIMITED;

    for (int32_t i = 0; i < route.count; i++)
        width = MIN(width, share->tables->profiles[route.items[i]].capacity);
    for (int32_t i = 0; i < route.count; i++) {
        struct channel *channel = channel_of(share, route.items[i]);

        LIST_APPEND(lane->channels, channel);
        LIST_APPEND(channel->lanes, lane);
        channel->fastest = MAX(channel->fastest, width);
        lane->rate_limits += fair_share_limits_rate(share, channel->resource);
        lane->limits_count |= channel->places != UNLIMITED;
    }
    return lane;
}

static void lane_remove(struct fair_share *share, struct lane *lane)
{
    struct lane *last = share->lanes.items[--share->lanes.count];

    last->index = lane->index;
    share->lanes.items[lane->index] = last;
    for (int32_t i = 0; i < lane->channels.count; i++)
        LIST_REMOVE(lane->channels.items[i]->lanes, lane);
    lane_free(lane);
}

/* ---- Flows ---- */

/* The portion has just entered (1) or left (-1) those that its lane sends. */
static void count_sending(struct fair_share *share, const struct portion *portion, int32_t sign)
{
    struct lane *lane = portion->lane;

    lane_release(share, lane);
    lane->count += sign;
    lane->marks += sign * portion->mark;
    if (lane->count > 0) {
        lane->first_mark = first_of(lane->sending)->mark;
    } else {
        lane->rate = lane->served = 0;
        lane->bottleneck = NULL;
    }
    for (int32_t i = 0; i < lane->channels.count; i++) {
        struct channel *channel = lane->channels.items[i];

        channel->active += sign;
        channel->unfixed += sign;
        if (sign < 0)
            note_opening(share, channel);
    }
}

static void enter(struct fair_share *share, struct portion *portion)
{
    struct lane *lane = portion->lane;

    share->version++;
    g_tree_insert(portion->sending ? lane->sending : lane->queued, portion, NULL);
    if (portion->sending) {
        count_sending(share, portion, 1);
        return;
    }
    lane->queued_bytes += portion->bytes;
    for (int32_t i = 0; i < lane->channels.count; i++)
        note_opening(share, lane->channels.items[i]);
}

static void begin_sending(struct fair_share *share, struct portion *portion)
{
    const struct lane *lane = portion->lane;

    portion->sending = true;
    portion->mark = lane_served(lane, *share->tables->now) +
                    (lane->rate_limits > 0 ? portion->bytes * FINE_BYTE : 0);
    enter(share, portion);
}

static void unqueue(struct portion *portion)
{
    g_tree_remove(portion->lane->queued, portion);
    portion->lane->queued_bytes -= portion->bytes;
}

void fair_share_join(struct fair_share *share, struct portion *portion, struct index_list route)
{
    portion->lane = lane_of(share, route);
    portion->sending = false;
    if (portion->lane->limits_count)
        enter(share, portion);
    else
        begin_sending(share, portion);
}

void fair_share_leave(struct fair_share *share, struct portion *portion)
{
    struct lane *lane = portion->lane;

    if (portion->sending) {
        g_tree_remove(lane->sending, portion);
        count_sending(share, portion, -1);
    } else {
        unqueue(portion);
    }
    portion->lane = NULL;
    share->version++;
    if (lane->count == 0 && g_tree_nnodes(lane->queued) == 0)
        lane_remove(share, lane);
}

struct portion *fair_share_take_sent(struct fair_share *share, int32_t resource)
{
    struct channel *channel = share->channels[resource];

    share->alarm = NO_KEY;
    note_change(share, channel);
    for (int32_t i = 0; i < channel->lanes.count; i++) {
        const struct lane *lane = channel->lanes.items[i];

        if (lane->count > 0 && lane->first_mark <= lane_served(lane, *share->tables->now)) {
            struct portion *portion = first_of(lane->sending);

            fair_share_leave(share, portion);
            return portion;
        }
    }
    return NULL;
}

int64_t fair_share_bytes_left(const struct fair_share *share, const struct portion *portion)
{
    if (!portion->sending)
        return portion->bytes;

    const fine_t left = portion->mark - lane_served(portion->lane, *share->tables->now);

    return (int64_t)CLAMP((left + FINE_BYTE - 1) / FINE_BYTE, 0, portion->bytes);
}

/* ---- The queue ---- */

static bool has_places(const struct lane *lane)
{
    for (int32_t i = 0; i < lane->channels.count; i++)
        if (lane->channels.items[i]->active >= lane->channels.items[i]->places)
            return false;
    return true;
}

bool fair_share_may_admit(const struct fair_share *share)
{
    return share->opened.count > 0;
}

struct portion *fair_share_admit(struct fair_share *share)
{
    struct portion *best = NULL;

    for (int32_t i = 0; i < share->opened.count; i++) {
        const struct channel *channel = share->opened.items[i];

        for (int32_t j = 0; j < channel->lanes.count && channel->active < channel->places; j++) {
            struct portion *first = first_of(channel->lanes.items[j]->queued);

            if (first && (!best || by_rank(first, best) < 0) && has_places(first->lane))
                best = first;
        }
    }
    if (best) {
        unqueue(best);
        begin_sending(share, best);
        return best;
    }
    while (share->opened.count > 0)
        share->opened.items[--share->opened.count]->opened = false;
    return NULL;
}

/* ---- Saving ---- */

int32_t fair_share_lane_count(const struct fair_share *share)
{
    return share->lanes.count;
}

struct lane_clock fair_share_clock(const struct fair_share *share, int32_t lane)
{
    const struct portion *first = first_of(share->lanes.items[lane]->sending);

    return (struct lane_clock){ first ? first->key : NONE,
                                lane_served(share->lanes.items[lane], *share->tables->now) };
}

void fair_share_restore_clock(struct fair_share *share, struct lane_clock clock)
{
    if (clock.key != NONE)
        g_hash_table_insert(share->clocks, GSIZE_TO_POINTER((gsize)clock.key),
                            g_memdup2(&clock.served, sizeof clock.served));
}

void fair_share_restore(struct fair_share *share, struct portion *portion, struct index_list route)
{
    const void *key = GSIZE_TO_POINTER((gsize)portion->key);
    const fine_t *served = g_hash_table_lookup(share->clocks, key);

    portion->lane = lane_of(share, route);
    if (served)
        portion->lane->served = *served;
    g_hash_table_remove(share->clocks, key);
    enter(share, portion);
}
