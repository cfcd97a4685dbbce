#include "resource/profile.h"

#include <string.h>

void profile_clear(struct profile *profile)
{
    LIST_FREE(profile->steps);
}

/* The step in force at time. The first step reaches back for ever. */
static int32_t step_at(const struct profile *profile, int64_t time)
{
    const struct step *steps = profile->steps.items;
    int32_t low = 0;

    /* Most questions are about the present, which is the first step. */
    if (profile->steps.count < 2 || steps[1].time > time)
        return 0;
    /* This form of the search compiles to no branch that could be mispredicted. */
    for (int32_t span = profile->steps.count; span > 1; span -= span >> 1) {
        const int32_t middle = low + (span >> 1);

        low = steps[middle].time <= time ? middle : low;
    }
    return low;
}

static int64_t step_end(const struct profile *profile, int32_t index)
{
    return index + 1 < profile->steps.count ? profile->steps.items[index + 1].time : NEVER;
}

/* Returns the step that begins at time, making one if there is none. There must be room. */
static int32_t split(struct profile *profile, int64_t time)
{
    struct step *steps = profile->steps.items;
    int32_t index = step_at(profile, time);

    if (steps[index].time >= time)
        return index;
    index++;
    memmove(&steps[index + 1], &steps[index],
            (size_t)(profile->steps.count++ - index) * sizeof *steps);
    steps[index] = (struct step){ time, steps[index - 1].free };
    return index;
}

static void remove_steps(struct profile *profile, int32_t first, int32_t count)
{
    struct step *steps = profile->steps.items;

    profile->steps.count -= count;
    memmove(&steps[first], &steps[first + count],
            (size_t)(profile->steps.count - first) * sizeof *steps);
}

/* For a step whose difference from the one before has changed. */
static void settle_edge(struct profile *profile, int32_t index)
{
    const struct step *step = &profile->steps.items[index];

    if (index > 0 && step->free == step[-1].free)
        remove_steps(profile, index, 1);
    else if (index > 0 && step->free < step[-1].free)
        profile->last_fall = MAX(profile->last_fall, step->time);
}

void profile_add(struct profile *profile, int64_t start, int64_t end, int64_t change)
{
    if (start >= end || change == 0 || profile->capacity == UNLIMITED)
        return;
    LIST_RESERVE(profile->steps, profile->steps.count + 3);
    if (profile->steps.count == 0)
        profile->steps.items[profile->steps.count++] = (struct step){ 0, profile->capacity };

    const int32_t first = split(profile, start);
    const int32_t after = split(profile, end);

    for (int32_t i = first; i < after; i++)
        profile->steps.items[i].free += change;
    settle_edge(profile, after);
    settle_edge(profile, first);
}

void profile_forget(struct profile *profile, int64_t now)
{
    if (profile->steps.count == 0)
        return;

    const int32_t present = step_at(profile, now);

    if (present > 0)
        remove_steps(profile, 0, present);
    /* So that a booking from now on need not split the step. */
    profile->steps.items[0].time = now;
}

int64_t profile_min(const struct profile *profile, int64_t start, int64_t end)
{
    if (profile->steps.count == 0)
        return profile->capacity;

    const struct step *steps = profile->steps.items;
    int32_t i = step_at(profile, start);
    int64_t least = steps[i].free;
    const int64_t last = MIN(end - 1, profile->last_fall);

    for (i++; i < profile->steps.count && steps[i].time <= last; i++)
        least = MIN(least, steps[i].free);
    return least;
}

int64_t profile_earliest(const struct profile *profile, int64_t from, int64_t length,
                         int64_t amount)
{
    if (amount > profile->capacity)
        return NEVER;
    if (profile->steps.count == 0)
        return from;

    const struct step *step = &profile->steps.items[step_at(profile, from)];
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
    const int32_t index = step_at(profile, time);

    *until = step_end(profile, index);
    return profile->steps.count ? profile->steps.items[index].free : profile->capacity;
}

int64_t profile_passed(const struct profile *profile, int64_t from, int64_t bytes)
{
    if (profile->capacity == UNLIMITED)
        return from;

    int64_t time = from;

    for (int32_t i = step_at(profile, from); i < profile->steps.count - 1; i++) {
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

    for (int32_t i = step_at(profile, from); i <= profile->steps.count; i++) {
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
