/* profile.h - how much of one resource is free over time: a flat step function.
 * A span is [start, end). Only queries about times not yet forgotten mean anything. */
#ifndef PBSGRID_PROFILE_H
#define PBSGRID_PROFILE_H

#include "base/array.h"
#include "base/events.h"

#define PROFILE_LONG 256

/* free holds from time to the next step's. */
struct step {
    int64_t time, free;
};

/* Set capacity and zero the rest to start. An UNLIMITED profile ignores all changes. Neighbouring
 * steps differ, and a profile without steps is wholly free. */
struct profile {
    int64_t capacity;
    LIST_OF(struct step) steps; /* only the functions below may give it room */
    int64_t last_fall; /* no later step has less free than the one before, so searches stop there */
    int64_t most_taken; /* from the capacity: no step lacks more, though all may lack less */
    int32_t vacated;    /* so many places before the steps are theirs too, and empty */
    int32_t unmeasured; /* tells when most_taken is due to be measured again */
    int32_t hint; /* any index: where the next change is likely to begin, or the last one ended */
};

void profile_clear(struct profile *profile);

void profile_make_room(struct profile *profile); /* for three more steps at the end */

/* Puts back a step that was taken off the end. */
static inline void profile_append(struct profile *profile, struct step step)
{
    if (profile->steps.count == profile->steps.capacity)
        profile_make_room(profile);
    profile->steps.items[profile->steps.count++] = step;
    profile->most_taken = MAX(profile->most_taken, profile->capacity - step.free);
}

/* Of so many steps from low on, the last that begins by that time, or else low. This form of the
 * search compiles to no branch that could be mispredicted. */
static inline int32_t steps_bisect(const struct step *steps, int32_t low, int32_t span,
                                   int64_t time)
{
    for (; span > 1; span -= span >> 1) {
        const int32_t middle = low + (span >> 1);

        low = steps[middle].time <= time ? middle : low;
    }
    return low;
}

int32_t profile_search_long(const struct profile *profile, int64_t time); /* see the next */

/* The index of the step in force at time. The first step reaches back for ever. */
static inline int32_t profile_step_at(const struct profile *profile, int64_t time)
{
    /* Most questions are about the present, which is the first step. */
    if (profile->steps.count < 2 || profile->steps.items[1].time > time)
        return 0;
    return profile->steps.count < PROFILE_LONG
               ? steps_bisect(profile->steps.items, 0, profile->steps.count, time)
               : profile_search_long(profile, time);
}

/* The same, and quicker if the hint is right. */
static inline int32_t profile_step_by_hint(const struct profile *profile, int64_t time)
{
    const struct step *steps = profile->steps.items;
    const int32_t hint = profile->hint;

    return hint + 1 < profile->steps.count && steps[hint].time <= time &&
                   steps[hint + 1].time > time
               ? hint
               : profile_step_at(profile, time);
}

/* Changes what is free over the span. It may go below zero: callers that book check afterwards. */
void profile_add(struct profile *profile, int64_t start, int64_t end, int64_t change);

/* An amount that was taken over the span is taken so much earlier instead. */
void profile_bring_forward(struct profile *profile, int64_t start, int64_t end, int64_t by,
                           int64_t amount);

/* Drops the steps that end by now. */
void profile_forget(struct profile *profile, int64_t now);

/* The least that is free in the span; for an empty span, what is free at its start. */
static inline int64_t profile_min(const struct profile *profile, int64_t start, int64_t end)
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

/* A quick look at no step at all: true only if so much is free at all times. */
static inline bool profile_always_has(const struct profile *profile, int64_t amount)
{
    return amount <= profile->capacity - profile->most_taken;
}

/* The first time in the span at which less than amount is free, or else its end. */
int64_t profile_lasts(const struct profile *profile, int64_t start, int64_t end, int64_t amount);

/* A quick look at the first step alone: true only if less than amount is free at time. */
static inline bool profile_begins_short(const struct profile *profile, int64_t time, int64_t amount)
{
    const struct step *steps = profile->steps.items;

    return profile->steps.count > 1 && steps[0].free < amount && steps[1].time > time;
}

/* The first start >= from at which amount stays free for length, or NEVER. */
int64_t profile_earliest(const struct profile *profile, int64_t from, int64_t length,
                         int64_t amount);

/* What is free at time; *until is when that next changes, or NEVER. */
int64_t profile_at(const struct profile *profile, int64_t time, int64_t *until);

/* For a profile of bytes per second: the first time by which so many bytes could have passed at one
 * rate, from any start >= from, or NEVER. */
int64_t profile_passed_evenly(const struct profile *profile, int64_t from, int64_t bytes);

/* For a profile of bytes per second: when so many bytes would have passed, using all that is free
 * from the given time on. */
int64_t profile_passed(const struct profile *profile, int64_t from, int64_t bytes);

#endif
