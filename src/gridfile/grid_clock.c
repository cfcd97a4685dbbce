#include "gridfile/grid_clock.h"

#include "resource/overlaps.h"
#include "resource/spans.h"

/* No zone moves its clocks by less. A log's stamps may drift by less. */
#define LEAST_CHANGE (15 * MINUTE)
/* The years 2020 to 2100. They are fixed, so that a restart finds the same fair-share windows. */
#define ZONE_FROM (18262 * DAY)
#define ZONE_UNTIL (47482 * DAY)

static int64_t local_zero(const struct grid_clock *clock)
{
    return clock->zero + (clock->calendar ? calendar_offset(clock->calendar, clock->start) : 0);
}

int64_t grid_clock_week_offset(const struct grid_clock *clock)
{
    return -span_period_start(&(struct recurring_span){ .recurrence = RECUR_WEEKLY },
                              &(struct local_clock){ .zero = local_zero(clock) }, 0, 0);
}

int64_t grid_clock_day_offset(const struct grid_clock *clock)
{
    return (local_zero(clock) % DAY + DAY) % DAY;
}

/* When the clocks changed between two points: half-way, but not outside the times of the two. */
static int64_t time_of_change(struct calendar_point before, struct calendar_point after)
{
    const int64_t middle = before.local + (after.local - before.local) / SECOND / 2 * SECOND;

    return MAX(MIN(middle - before.offset, after.local - after.offset),
               before.local - before.offset + SECOND);
}

/* An offset counts if it holds for a day or to the end, for the points of a repeated hour mingle.
 */
struct local_clock grid_clock_local(const struct grid_clock *clock)
{
    const int32_t count = clock->calendar ? clock->calendar->points.count : 0;
    LIST_OF(struct clock_change) changes = { 0 };
    int64_t ahead = local_zero(clock);

    for (int32_t first = 1, past; first < count; first = past) {
        const struct calendar_point *points = clock->calendar->points.items;
        const struct clock_change change = {
            time_of_change(points[first - 1], points[first]) - clock->zero,
            clock->zero + points[first].offset,
        };

        for (past = first; past < count && points[past].offset == points[first].offset;)
            past++;
        if (change.time > clock->start - clock->zero && ABS(change.ahead - ahead) >= LEAST_CHANGE &&
            (changes.count == 0 || change.time >= changes.items[changes.count - 1].time + DAY) &&
            (past == count || points[past].local - points[first].local >= DAY)) {
            LIST_APPEND(changes, change);
            ahead = change.ahead;
        }
    }
    return (struct local_clock){ local_zero(clock), changes.items, changes.count };
}

struct local_clock grid_clock_own_zone(int64_t zero)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    struct calendar calendar = { 0 };

    calendar_follow_zone(&calendar, zone, 0, ZONE_FROM, ZONE_UNTIL);

    const struct local_clock clock =
        grid_clock_local(&(struct grid_clock){ .calendar = &calendar, .zero = zero });

    calendar_clear(&calendar);
    return clock;
}

/* It may be negative. */
static int64_t on_clock(const struct grid_clock *clock, int64_t time, bool dated, bool civil)
{
    if (civil && clock->calendar)
        time = calendar_time(clock->calendar, time);
    return (dated ? time : clock->start + time) - clock->zero;
}

static gint by_time(gconstpointer left, gconstpointer right)
{
    const struct condition_change *a = left;
    const struct condition_change *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

/* What lies before the clock's zero happens then, in its own order. */
static struct condition_change *move_changes(const struct grid_clock *clock,
                                             const struct topology *grid)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct condition_change));

    for (int32_t i = 0; i < grid->change_count; i++) {
        struct condition_change change = grid->changes[i];

        change.time = change.wording == WORDING_ABSENT
                          ? INT64_MIN
                          : on_clock(clock, change.time, change.dated, change.civil);
        change.dated = true;
        change.civil = false;
        g_array_append_val(changes, change);
    }
    g_array_sort(changes, by_time); /* stable */
    overlaps_settle((struct condition_change *)changes->data, grid->change_count, true);
    for (guint i = 0; i < changes->len; i++) {
        int64_t *time = &g_array_index(changes, struct condition_change, i).time;

        *time = MAX(*time, 0);
    }
    return (struct condition_change *)g_array_free(changes, FALSE);
}

static void move_outages(const struct grid_clock *clock, const struct topology *grid,
                         struct topology *view)
{
    view->outages = g_new(struct outage, (gsize)grid->outage_count);
    view->outage_count = 0;
    for (int32_t i = 0; i < grid->outage_count; i++) {
        struct outage outage = grid->outages[i];

        outage.start = MAX(on_clock(clock, outage.start, outage.dated, outage.civil), 0);
        outage.end = on_clock(clock, outage.end, outage.dated, outage.civil);
        outage.dated = true;
        outage.civil = false;
        if (outage.end > outage.start)
            view->outages[view->outage_count++] = outage;
    }
}

static struct site_policy *move_reservations(const struct grid_clock *clock,
                                             const struct site_policy *policy)
{
    struct site_policy *moved = site_policy_copy(policy);

    for (int32_t i = 0; moved && i < moved->reservations.count; i++) {
        struct recurring_span *when = &moved->reservations.items[i].when;

        if (when->recurrence != RECUR_ONCE)
            continue;
        when->start = on_clock(clock, when->start, when->dated, when->civil);
        when->end = on_clock(clock, when->end, when->dated, when->civil);
        when->dated = true;
        when->civil = false;
    }
    return moved;
}

static struct daily_rate *turn_day(const struct link *link, int64_t offset)
{
    struct daily_rate *turned = g_new(struct daily_rate, (gsize)link->daily_count);
    int32_t first = 0;

    while (first < link->daily_count && link->daily[first].time < offset)
        first++;
    for (int32_t i = 0; i < link->daily_count; i++) {
        turned[i] = link->daily[(first + i) % link->daily_count];
        turned[i].time = (turned[i].time - offset + DAY) % DAY;
    }
    return turned;
}

struct topology *grid_clock_apply(const struct grid_clock *clock, const struct topology *grid)
{
    struct topology *view = g_memdup2(grid, sizeof *grid);
    const int64_t offset = grid_clock_day_offset(clock);

    view->changes = move_changes(clock, grid);
    move_outages(clock, grid, view);
    view->rules.policy = move_reservations(clock, grid->rules.policy);
    view->rules.clock =
        clock->in_own_zone ? grid_clock_own_zone(clock->zero) : grid_clock_local(clock);
    view->rules.clock_moves_rates = !clock->in_own_zone;
    view->links = g_memdup2(grid->links, (gsize)grid->link_count * sizeof *grid->links);
    for (int32_t i = 0; i < grid->link_count; i++)
        view->links[i].daily = turn_day(&grid->links[i], offset);
    return view;
}

void grid_clock_release(struct topology *view)
{
    if (!view)
        return;
    for (int32_t i = 0; i < view->link_count; i++)
        g_free(view->links[i].daily);
    g_free(view->links);
    g_free(view->changes);
    g_free(view->outages);
    g_free(view->rules.clock.changes);
    site_policy_destroy(view->rules.policy);
    g_free(view);
}
