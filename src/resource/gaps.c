#include "resource/gaps.h"

#include <string.h>

void gaps_clear(struct gaps *gaps)
{
    LIST_FREE(gaps->bounds);
}

void gaps_begin(struct gaps *gaps, const struct profile *profile, int64_t now)
{
    gaps->profile = profile;
    gaps->now = now;
    gaps->bounds.count = 0;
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

/* Since when the amount has been free, at a time that ends or lies in that step. */
static int64_t free_since(const struct gaps *gaps, int32_t step, int64_t time, int64_t amount)
{
    for (; step >= 0 && gaps->profile->steps.items[step].free >= amount; step--)
        time = gaps->profile->steps.items[step].time;
    return MAX(time, gaps->now);
}

/* Takes into the bound the gaps that touch the span, and stops at the first that is as long as
 * wanted. Returns when that one begins, or NEVER. */
static int64_t survey(const struct gaps *gaps, struct gap_bound *bound, int64_t start, int64_t end,
                      int64_t wanted)
{
    const struct step *steps = gaps->profile->steps.items;
    const int32_t last = gaps->profile->steps.count - 1;

    for (int32_t i = profile_step_at(gaps->profile, start); i <= last && steps[i].time < end; i++) {
        if (steps[i].free < bound->amount)
            continue;

        const int64_t since = free_since(gaps, i, steps[i].time, bound->amount);

        while (i < last && steps[i + 1].free >= bound->amount && steps[i + 1].time < bound->until)
            i++;

        const int64_t length = MIN(i < last ? steps[i + 1].time : NEVER, bound->until) - since;

        bound->longest = MAX(bound->longest, length);
        if (length >= wanted)
            return since;
    }
    return NEVER;
}

void gaps_note(struct gaps *gaps, int64_t start, int64_t end, int64_t amount)
{
    int64_t least = UNLIMITED; /* that was free before, once it is asked for */

    for (int32_t i = 0; i < gaps->bounds.count; i++) {
        struct gap_bound *bound = &gaps->bounds.items[i];

        if (bound->until <= start)
            continue;
        if (least == UNLIMITED)
            least = profile_min(gaps->profile, start, end) - amount;
        if (bound->amount > least)
            survey(gaps, bound, start, MIN(end, bound->until), NEVER);
    }
}

int64_t gaps_earliest(struct gaps *gaps, int64_t start, int64_t length, int64_t amount)
{
    struct gap_bound *bound = bound_for(gaps, amount);
    const int64_t slid = free_since(gaps, profile_step_at(gaps->profile, start - 1), start, amount);
    const int64_t known = bound->until;

    if (slid > known) {
        bound->until = slid;
        survey(gaps, bound, known, slid, NEVER);
    }
    if (length > bound->longest)
        return slid;

    struct gap_bound exact = { amount, slid, 0 };
    const int64_t earlier = survey(gaps, &exact, gaps->now, slid, length);

    /* The long gap may have been filled since. */
    if (earlier == NEVER && slid == bound->until)
        *bound = exact;
    return MIN(earlier, slid);
}
