#include "resource/gaps.h"

#include <string.h>

void gaps_clear(struct gaps *gaps)
{
    LIST_FREE(gaps->bounds);
    LIST_FREE(gaps->aside);
}

void gaps_begin(struct gaps *gaps, struct profile *profile, int64_t now)
{
    const int32_t kept = profile_step_at(profile, now) + 1;

    gaps->profile = profile;
    gaps->now = now;
    gaps->bounds.count = gaps->aside.count = gaps->returned = 0;
    for (int32_t i = kept; i < profile->steps.count; i++)
        LIST_APPEND(gaps->aside, profile->steps.items[i]);
    profile->steps.count -= gaps->aside.count;
}

static void return_steps(struct gaps *gaps, int64_t until)
{
    for (; gaps->returned < gaps->aside.count && gaps->aside.items[gaps->returned].time <= until;
         gaps->returned++)
        profile_append(gaps->profile, gaps->aside.items[gaps->returned]);
}

void gaps_end(struct gaps *gaps)
{
    return_steps(gaps, NEVER);
}

static struct gap_bound *bound_for(struct gaps *gaps, int64_t amount)
{
    int32_t place = 0;

    for (int32_t i = 0; i < gaps->bounds.count; i++)
        place += gaps->bounds.items[i].amount < amount;
    if (place == gaps->bounds.count || gaps->bounds.items[place].amount != amount) {
        LIST_RESERVE(gaps->bounds, gaps->bounds.count + 1);
        memmove(&gaps->bounds.items[place + 1], &gaps->bounds.items[place],
                (size_t)(gaps->bounds.count++ - place) * sizeof(struct gap_bound));
        gaps->bounds.items[place] = (struct gap_bound){ amount, gaps->now, 0 };
    }
    return &gaps->bounds.items[place];
}

/* Goes back from a gap's end, which lies in that step or ends it, and takes into the bound the gaps
 * that reach past start. Returns when the first begins that is as long as wanted, or NEVER. */
static int64_t survey(const struct gaps *gaps, struct gap_bound *bound, const struct step *step,
                      int64_t start, int64_t end, int64_t wanted)
{
    int64_t longest = bound->longest;
    int64_t first = NEVER;

    for (;; step--) {
        const int64_t time = MAX(step->time, gaps->now);

        end = step->free < bound->amount ? time : end;
        longest = MAX(longest, end - time);
        first = end - time >= wanted ? time : first;
        if (end <= start || time == gaps->now)
            break;
    }
    bound->longest = longest;
    return first;
}

/* The gaps that touch the span, of which that step is the last. */
static void survey_span(const struct gaps *gaps, struct gap_bound *bound, const struct step *step,
                        int64_t start)
{
    const struct step *last = &gaps->profile->steps.items[gaps->profile->steps.count - 1];

    while (step->time >= bound->until)
        step--;
    while (step < last && step->free >= bound->amount && step[1].time < bound->until)
        step++;
    survey(gaps, bound, step, start, MIN(step < last ? step[1].time : NEVER, bound->until), NEVER);
}

void gaps_note(struct gaps *gaps, int64_t start, int64_t end, int64_t amount)
{
    const struct step *last =
        &gaps->profile->steps.items[profile_step_by_hint(gaps->profile, end - 1)];
    int64_t least = last->free;
    int64_t most = last->free;

    for (const struct step *step = last; step->time > start;) {
        step--;
        least = MIN(least, step->free);
        most = MAX(most, step->free);
    }
    /* Only an amount that was not free before, and is now, has new gaps. */
    for (int32_t i = 0; i < gaps->bounds.count && gaps->bounds.items[i].amount <= most; i++) {
        struct gap_bound *bound = &gaps->bounds.items[i];

        if (bound->amount > least - amount && bound->until > start)
            survey_span(gaps, bound, last, start);
    }
}

int64_t gaps_earliest(struct gaps *gaps, int64_t start, int64_t length, int64_t amount)
{
    return_steps(gaps, start + length);

    struct gap_bound *bound = bound_for(gaps, amount);
    const struct step *step =
        &gaps->profile->steps.items[profile_step_at(gaps->profile, start - 1)];
    int64_t slid = start;

    for (; step->free >= amount; step--) {
        slid = step->time;
        if (slid <= gaps->now)
            return gaps->now;
    }
    gaps->profile->hint = (int32_t)(step - gaps->profile->steps.items) + 1;
    if (slid > bound->until) {
        survey(gaps, bound, step, bound->until, slid, NEVER);
        bound->until = slid;
    }
    if (length > bound->longest)
        return slid;

    struct gap_bound exact = { amount, slid, 0 };
    const int64_t earlier = survey(gaps, &exact, step, gaps->now, slid, length);

    /* The long gap may have been filled since. */
    if (slid == bound->until)
        *bound = exact;
    return MIN(earlier, slid);
}
