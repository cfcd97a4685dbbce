#include "gridfile/grid_clock.h"

#include "resource/spans.h"

static int64_t local_zero(const struct grid_clock *clock)
{
    return clock->zero + (clock->calendar ? calendar_offset(clock->calendar, clock->start) : 0);
}

int64_t grid_clock_week_offset(const struct grid_clock *clock)
{
    return -span_period_start(&(struct recurring_span){ .recurrence = RECUR_WEEKLY },
                              local_zero(clock), 0, 0);
}

int64_t grid_clock_day_offset(const struct grid_clock *clock)
{
    return (local_zero(clock) % DAY + DAY) % DAY;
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
    view->rules.local_zero = local_zero(clock);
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
    site_policy_destroy(view->rules.policy);
    g_free(view);
}
