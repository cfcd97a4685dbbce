#include "resource/profile.h"

#include <string.h>

#define STEPS_MEASURED_A_CALL 8
#define FEW_STEPS 32
#define MOST_ADDED 4 /* steps, by two changes */

/* Has the list begin so many places later, and moves no step. */
static void shift_beginning(struct profile *profile, int32_t by)
{
    profile->steps.items += by;
    profile->steps.capacity -= by;
    profile->vacated += by;
}

void profile_clear(struct profile *profile)
{
    if (profile->vacated > 0)
        shift_beginning(profile, -profile->vacated);
    LIST_FREE(profile->steps);
    profile->most_taken = 0;
}

/* It cuts the steps in four at each turn, so that three loads wait for memory together. */
int32_t profile_search_long(const struct profile *profile, int64_t time)
{
    const struct step *low = profile->steps.items;
    size_t span = (size_t)profile->steps.count;

    for (size_t quarter; (quarter = span >> 2) >= 4; span -= 3 * quarter) {
        const size_t passed = (size_t)(low[quarter].time <= time) +
                              (low[2 * quarter].time <= time) + (low[3 * quarter].time <= time);

        low += passed * quarter;
    }
    return steps_bisect(profile->steps.items, (int32_t)(low - profile->steps.items), (int32_t)span,
                        time);
}

static int64_t step_end(const struct profile *profile, int32_t index)
{
    return index + 1 < profile->steps.count ? profile->steps.items[index + 1].time : NEVER;
}

static void move_steps(struct step *first, int32_t count, int32_t by)
{
    if (by != 0 && count > 0)
        memmove(first + by, first, (size_t)count * sizeof *first);
}

/* It leaves room before the steps too, for most changes are nearer to the present. */
void profile_make_room(struct profile *profile)
{
    const int32_t count = profile->steps.count;
    const int32_t ahead = count / 2;
    const int32_t vacated = profile->vacated;

    if (vacated > 0)
        shift_beginning(profile, -vacated);
    LIST_RESERVE(profile->steps, 2 * count + 3);
    move_steps(profile->steps.items + vacated, count, ahead - vacated);
    shift_beginning(profile, ahead);
}

/* Each end of the span adds a step (1), removes one (-1) or does neither. By the sum, either the
 * later steps move or, if that is much less work, the earlier ones. */
void profile_add(struct profile *profile, int64_t start, int64_t end, int64_t change)
{
    if (start >= end || change == 0 || profile->capacity == UNLIMITED)
        return;
    if (profile->steps.capacity < profile->steps.count + 3)
        profile_make_room(profile);
    if (profile->steps.count == 0)
        profile->steps.items[profile->steps.count++] = (struct step){ 0, profile->capacity };
    if (end <= profile->steps.items[0].time)
        return;

    struct step *const steps = profile->steps.items;
    struct step *const stop = steps + profile->steps.count;
    struct step *const first = steps + profile_step_by_hint(profile, start);
    struct step *after = first;
    const bool splits = first->time < start;
    const int64_t before = splits ? first->free : first > steps ? first[-1].free : INT64_MIN;

    int64_t least = profile->capacity - profile->most_taken;

    for (; after < stop && after->time < end; after++) {
        after->free += change;
        least = MIN(least, after->free);
    }

    const int32_t head = splits - (before == first->free);
    const bool ends_within = after == stop || after->time > end;
    const int64_t behind = ends_within ? after[-1].free - change : after->free;
    const int32_t tail = ends_within - (behind == after[-1].free);

    if (first->free < before)
        profile->last_fall = MAX(profile->last_fall, start);
    if (behind < after[-1].free)
        profile->last_fall = MAX(profile->last_fall, end);

    struct step *const inner = first + (head < 0);
    struct step *const rest = after + (tail < 0);
    const int32_t growth = head + tail;
    const int32_t between = (int32_t)(after - inner);
    /* How far the steps before the span move. */
    const int32_t by =
        stop - rest > rest - steps + FEW_STEPS && growth <= profile->vacated ? -growth : 0;

    /* What moves back goes first, from the front; then what moves on, from the end. */
    if (by < 0)
        move_steps(steps, (int32_t)(first - steps) + splits, by);
    if (by + head < 0)
        move_steps(inner, between, by + head);
    move_steps(rest, (int32_t)(stop - rest), by + growth);
    if (by + head > 0)
        move_steps(inner, between, by + head);
    if (by > 0)
        move_steps(steps, (int32_t)(first - steps) + splits, by);
    if (splits) {
        first[by].free = before;
        first[by + 1].time = start;
    }
    if (ends_within)
        after[by + head] = (struct step){ end, behind };
    shift_beginning(profile, by);
    profile->steps.count += growth;
    profile->hint = MAX((int32_t)(after - steps) + head - 1, 0);
    profile->most_taken =
        profile->capacity - (profile->steps.count == 1 ? profile->steps.items->free : least);
}

/* What one end of the move adds in steps, the other mostly removes. So the later steps are hidden
 * meanwhile, and then move once if at all. */
void profile_bring_forward(struct profile *profile, int64_t start, int64_t end, int64_t by,
                           int64_t amount)
{
    if (profile->steps.capacity < profile->steps.count + MOST_ADDED)
        profile_make_room(profile);

    const int32_t last = profile_step_at(profile, end - 1);
    const int32_t later = profile->steps.count - last - 3;
    const int32_t hidden = later >= 2 * MOST_ADDED ? later : 0;
    struct step *const tail = profile->steps.items + profile->steps.count - hidden;
    struct step overrun[MOST_ADDED];

    if (hidden > 0)
        memcpy(overrun, tail, sizeof overrun);
    profile->steps.count -= hidden;

    const int32_t shown = profile->steps.count;

    profile_add(profile, start - by, MIN(end - by, start), -amount);
    profile->hint = CLAMP(last + profile->steps.count - shown, 0, profile->steps.count - 1);
    while (profile->hint > 0 && profile->steps.items[profile->hint].time > MAX(end - by, start))
        profile->hint--;
    profile_add(profile, MAX(end - by, start), end, amount);
    if (hidden == 0)
        return;

    struct step *const place = profile->steps.items + profile->steps.count;

    move_steps(tail + MOST_ADDED, hidden - MOST_ADDED, (int32_t)(place - tail));
    memcpy(place, overrun, sizeof overrun);
    profile->steps.count += hidden;
}

/* So seldom that it costs a few steps a call. */
static void measure_most_taken(struct profile *profile)
{
    int64_t least = profile->capacity;

    profile->unmeasured += STEPS_MEASURED_A_CALL;
    if (profile->unmeasured < profile->steps.count)
        return;
    for (int32_t i = 0; i < profile->steps.count; i++)
        least = MIN(least, profile->steps.items[i].free);
    profile->most_taken = profile->capacity - least;
    profile->unmeasured = 0;
}

void profile_forget(struct profile *profile, int64_t now)
{
    if (profile->steps.count == 0)
        return;

    const int32_t present = profile_step_at(profile, now);

    profile->steps.count -= present;
    shift_beginning(profile, present);
    /* So that a booking from now on need not split the step. */
    profile->steps.items[0].time = now;
    measure_most_taken(profile);
}

int64_t profile_lasts(const struct profile *profile, int64_t start, int64_t end, int64_t amount)
{
    const struct step *steps = profile->steps.items;
    const int64_t last = MIN(end - 1, MAX(start, profile->last_fall));

    if (profile_always_has(profile, amount))
        return end;
    for (int32_t i = profile_step_at(profile, start);
         i < profile->steps.count && steps[i].time <= last; i++)
        if (steps[i].free < amount)
            return MAX(steps[i].time, start);
    return amount > profile->capacity ? start : end;
}

int64_t profile_earliest(const struct profile *profile, int64_t from, int64_t length,
                         int64_t amount)
{
    if (amount > profile->capacity)
        return NEVER;
    if (profile_always_has(profile, amount))
        return from;

    const struct step *step = &profile->steps.items[profile_step_at(profile, from)];
    const struct step *last = &profile->steps.items[profile->steps.count - 1];

    for (int64_t start = from;; start = step->time) {
        /* The steps that begin by then decide. */
        const int64_t decided = MIN(later_by(start, length) - 1, profile->last_fall);

        for (; step->free >= amount; step++)
            if (step == last || step[1].time > decided)
                return start;
        while (step < last && step->free < amount)
            step++;
        if (step->free < amount)
            return NEVER;
    }
}

int64_t profile_at(const struct profile *profile, int64_t time, int64_t *until)
{
    const int32_t index = profile_step_at(profile, time);

    *until = step_end(profile, index);
    return profile->steps.count ? profile->steps.items[index].free : profile->capacity;
}

int64_t profile_passed(const struct profile *profile, int64_t from, int64_t bytes)
{
    if (profile->capacity == UNLIMITED)
        return from;

    int64_t time = from;

    for (int32_t i = profile_step_at(profile, from); i < profile->steps.count - 1; i++) {
        const int64_t rate = MAX(profile->steps.items[i].free, 0);
        const int64_t room = scale_down(rate, step_end(profile, i) - time, SECOND);

        if (room >= bytes && rate > 0)
            return time + scale_up(bytes, SECOND, rate);
        bytes -= room;
        time = step_end(profile, i);
    }
    return later_by(time, scale_up(bytes, SECOND, profile->capacity));
}

/* A rate that has been free since some time. */
struct opening {
    int64_t since, rate;
    int64_t soonest; /* that the bytes pass at this rate or a lower one, if those last */
};

int64_t profile_passed_evenly(const struct profile *profile, int64_t from, int64_t bytes)
{
    if (profile->steps.count == 0)
        return profile_passed(profile, from, bytes);

    LIST_OF(struct opening) open = { 0 }; /* by rising rates */

    LIST_RESERVE(open, FEW_STEPS);
    LIST_APPEND(open, ((struct opening){ from, INT64_MIN, NEVER }));
    for (int32_t i = profile_step_at(profile, from); i < profile->steps.count; i++) {
        const struct step step = profile->steps.items[i];
        struct opening next = { MAX(step.time, from), step.free, NEVER };

        if (open.items[open.count - 1].soonest <= step.time)
            break;
        while (open.items[open.count - 1].rate >= step.free)
            next.since = open.items[--open.count].since;
        if (step.free > 0) {
            const int64_t end = later_by(next.since, scale_up(bytes, SECOND, step.free));

            next.soonest = MIN(end, open.items[open.count - 1].soonest);
            LIST_APPEND(open, next);
        }
    }

    const int64_t soonest = open.items[open.count - 1].soonest;

    LIST_FREE(open);
    return soonest;
}
