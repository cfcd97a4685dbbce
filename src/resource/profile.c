#include "resource/profile.h"

#include <string.h>

void profile_clear(struct profile *profile)
{
    LIST_FREE(profile->steps);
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

/* Each end of the span adds a step (1), removes one (-1) or does neither. The later steps move only
 * once, by the sum. */
void profile_add(struct profile *profile, int64_t start, int64_t end, int64_t change)
{
    if (start >= end || change == 0 || profile->capacity == UNLIMITED)
        return;
    LIST_RESERVE(profile->steps, profile->steps.count + 3);
    if (profile->steps.count == 0)
        profile->steps.items[profile->steps.count++] = (struct step){ 0, profile->capacity };
    if (end <= profile->steps.items[0].time)
        return;

    struct step *const steps = profile->steps.items;
    struct step *const stop = steps + profile->steps.count;
    struct step *const first = steps + profile_step_at(profile, start);
    struct step *after = first;
    const bool splits = first->time < start;
    const int64_t before = splits ? first->free : first > steps ? first[-1].free : INT64_MIN;

    for (; after < stop && after->time < end; after++)
        after->free += change;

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

    if (head <= 0)
        move_steps(inner, (int32_t)(after - inner), head);
    move_steps(rest, (int32_t)(stop - rest), head + tail);
    if (splits) {
        move_steps(inner, (int32_t)(after - inner), head);
        first[0].free = before;
        first[1].time = start;
    }
    if (ends_within)
        after[head] = (struct step){ end, behind };
    profile->steps.count += head + tail;
}

void profile_forget(struct profile *profile, int64_t now)
{
    if (profile->steps.count == 0)
        return;

    const int32_t present = profile_step_at(profile, now);

    profile->steps.count -= present;
    move_steps(&profile->steps.items[present], profile->steps.count, -present);
    /* So that a booking from now on need not split the step. */
    profile->steps.items[0].time = now;
}

int64_t profile_min(const struct profile *profile, int64_t start, int64_t end)
{
    if (profile->steps.count == 0)
        return profile->capacity;

    const struct step *steps = profile->steps.items;
    int32_t i = profile_step_at(profile, start);
    int64_t least = steps[i].free;
    const int64_t last = MIN(end - 1, profile->last_fall);

    for (i++; i < profile->steps.count && steps[i].time <= last; i++)
        least = MIN(least, steps[i].free);
    return least;
}

int64_t profile_lasts(const struct profile *profile, int64_t start, int64_t end, int64_t amount)
{
    const struct step *steps = profile->steps.items;
    const int64_t last = MIN(end - 1, MAX(start, profile->last_fall));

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
    if (profile->steps.count == 0)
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

int64_t profile_passed_evenly(const struct profile *profile, int64_t from, int64_t bytes)
{
    if (profile->steps.count == 0)
        return profile_passed(profile, from, bytes);

    /* Rising rates, each with the time since which it has been free. */
    g_autofree struct step *open = g_new(struct step, (gsize)profile->steps.count);
    int32_t count = 0;
    int64_t first = NEVER;

    for (int32_t i = profile_step_at(profile, from); i <= profile->steps.count; i++) {
        const struct step step =
            i < profile->steps.count ? profile->steps.items[i] : (struct step){ NEVER, 0 };
        int64_t since = MAX(step.time, from);

        for (; count > 0 && open[count - 1].free >= step.free; count--) {
            since = open[count - 1].time;

            const int64_t end = later_by(since, scale_up(bytes, SECOND, open[count - 1].free));

            if (end <= step.time)
                first = MIN(first, end);
        }
        if (step.free > 0)
            open[count++] = (struct step){ since, step.free };
    }
    return first;
}
