/* The availability structure against a model that keeps one number for each tick. */
#include "base/rng.h"
#include "resource/gaps.h"
#include "resource/tables.h"
#include "tests/unit/runner.h"

#include <string.h>

#define TICKS 120

struct model {
    int64_t capacity;
    int64_t free[TICKS]; /* afterwards all is free */
};

static int64_t model_at(const struct model *model, int64_t time)
{
    return time < TICKS ? model->free[time] : model->capacity;
}

static int64_t model_min(const struct model *model, int64_t start, int64_t end)
{
    int64_t least = model_at(model, start);

    for (int64_t time = start; time < end; time++)
        least = MIN(least, model_at(model, time));
    return least;
}

static int64_t model_earliest(const struct model *model, int64_t from, int64_t length,
                              int64_t amount)
{
    if (amount > model->capacity)
        return NEVER;
    while (model_min(model, from, from + length) < amount)
        from++;
    return from;
}

static void check_agreement(const struct profile *profile, const struct model *model, int64_t now,
                            struct rng *rng)
{
    for (int64_t time = now; time <= TICKS; time++) {
        int64_t until;
        int64_t change = time;
        const int64_t length = 1 + rng_below(rng, 30);
        const int64_t amount = 1 + rng_below(rng, model->capacity + 1);

        while (change <= TICKS && model_at(model, change) == model_at(model, time))
            change++;
        ck_assert(profile_at(profile, time, &until) == model_at(model, time) &&
                  until == (change > TICKS ? NEVER : change) &&
                  profile_min(profile, time, time + length) ==
                      model_min(model, time, time + length) &&
                  (profile_lasts(profile, time, time + length, amount) == time + length) ==
                      (model_min(model, time, time + length) >= amount) &&
                  profile_earliest(profile, time, length, amount) ==
                      model_earliest(model, time, length, amount) &&
                  (!profile_always_has(profile, amount) || model_at(model, time) >= amount));
    }
}

START_TEST(agrees_with_brute_force)
{
    struct rng rng = rng_stream(_i, "profile");
    struct model model = { .capacity = 1 + rng_below(&rng, 12) };
    struct profile profile = { .capacity = model.capacity };
    LIST_OF(struct claim) taken = { 0 };

    for (int32_t time = 0; time < TICKS; time++)
        model.free[time] = model.capacity;
    for (int64_t now = 0; now < TICKS - 1; now += rng_below(&rng, 5)) {
        struct claim booking = { .start = now + rng_below(&rng, TICKS - now),
                                 .amount = -1 - rng_below(&rng, model.capacity) };

        booking.end = booking.start + rng_below(&rng, MIN(TICKS - booking.start, 40) + 1);
        if (taken.count > 0 && rng_below(&rng, 3) == 0) {
            const int64_t chosen = rng_below(&rng, taken.count);

            booking = taken.items[chosen];
            booking.start = MAX(booking.start, now);
            booking.amount = -booking.amount;
            taken.items[chosen] = taken.items[--taken.count];
        } else {
            LIST_APPEND(taken, booking);
        }
        profile_forget(&profile, now);
        profile_add(&profile, booking.start, booking.end, booking.amount);
        for (int64_t time = booking.start; time < booking.end; time++)
            model.free[time] += booking.amount;
        check_agreement(&profile, &model, now, &rng);
    }
    LIST_FREE(taken);
    profile_clear(&profile);
}
END_TEST

/* With a step at nearly every tick, a change near the present moves the steps before it. */
START_TEST(many_steps_agree_with_brute_force)
{
    struct rng rng = rng_stream(_i, "steps");
    struct model model = { .capacity = 12 };
    struct profile profile = { .capacity = model.capacity };

    for (int32_t time = 0; time < TICKS; time++) {
        model.free[time] = 5 + rng_below(&rng, 3);
        profile_add(&profile, time, time + 1, model.free[time] - model.capacity);
    }
    for (int64_t now = 0; now < TICKS / 2; now += rng_below(&rng, 4) == 0) {
        const int64_t start = now + rng_below(&rng, 8);
        const int64_t end = start + 1 + rng_below(&rng, 4);
        const int64_t change = model_min(&model, start, end) < 6 ? 1 : -1;

        profile_forget(&profile, now);
        profile_add(&profile, start, end, change);
        for (int64_t time = start; time < end; time++)
            model.free[time] += change;
        for (int64_t time = now, until; time <= TICKS; time++)
            if (profile_at(&profile, time, &until) != model_at(&model, time) ||
                (until != NEVER && model_at(&model, until) == model_at(&model, time)))
                ck_abort_msg("wrong at %d", (int)time);
    }
    profile_clear(&profile);
}
END_TEST

START_TEST(bringing_forward_is_two_changes)
{
    struct rng rng = rng_stream(_i, "forward");
    struct profile moved = { .capacity = 1000 };
    struct profile wanted = moved;

    for (int32_t round = 0; round < 300; round++) {
        const int64_t start = 1 + rng_below(&rng, TICKS);
        const int64_t end = start + 1 + rng_below(&rng, 12);
        const int64_t by = 1 + rng_below(&rng, MIN(start, 15));
        const int64_t amount = 1 + rng_below(&rng, 2);

        profile_add(&moved, start, end, -amount);
        profile_bring_forward(&moved, start, end, by, amount);
        profile_add(&wanted, start - by, end - by, -amount);
        ck_assert_int_eq(moved.steps.count, wanted.steps.count);
        ck_assert(memcmp(moved.steps.items, wanted.steps.items,
                         (size_t)moved.steps.count * sizeof(struct step)) == 0);
    }
    profile_clear(&moved);
    profile_clear(&wanted);
}
END_TEST

START_TEST(even_passing_agrees_with_brute_force)
{
    struct rng rng = rng_stream(_i, "even");
    struct model model = { .capacity = 6 };
    struct profile profile = { .capacity = model.capacity };
    const int64_t from = rng_below(&rng, TICKS);
    const int64_t bytes = 1 + rng_below(&rng, 30);
    int64_t first = NEVER;

    for (int32_t time = 0; time < TICKS; time++) {
        model.free[time] = rng_below(&rng, model.capacity + 1);
        profile_add(&profile, time * SECOND, (time + 1) * SECOND,
                    model.free[time] - model.capacity);
    }
    for (int64_t rate = 1; rate <= model.capacity; rate++)
        first = MIN(first, model_earliest(&model, from, scale_up(bytes, 1, rate), rate) * SECOND +
                               scale_up(bytes, SECOND, rate));
    ck_assert_int_eq(profile_passed_evenly(&profile, from * SECOND, bytes), first);
    profile_clear(&profile);
}
END_TEST

START_TEST(gaps_agree_with_a_search)
{
    struct rng rng = rng_stream(_i, "gaps");
    struct profile profile = { .capacity = 8 };
    struct gaps gaps = { 0 };
    struct claim booked[60];

    for (int32_t i = 0; i < (int32_t)COUNT(booked); i++) {
        const int64_t length = 1 + rng_below(&rng, 40);
        const int64_t amount = 1 + rng_below(&rng, 8);
        const int64_t start = profile_earliest(&profile, rng_below(&rng, 600), length, amount);

        booked[i] = (struct claim){ 0, start, start + length, amount };
        profile_add(&profile, start, start + length, -amount);
    }
    for (int64_t now = 0; now < 20; now += 5) {
        gaps_begin(&gaps, &profile, now);
        for (struct claim *old = booked; old < booked + COUNT(booked); old++) {
            if (old->start <= now)
                continue;

            const int64_t length = old->end - old->start;
            const int64_t start = gaps_earliest(&gaps, old->start, length, old->amount);

            profile_add(&profile, old->start, old->end, old->amount);
            ck_assert_int_eq(start, profile_earliest(&profile, now, length, old->amount));
            profile_add(&profile, start, start + length, -old->amount);
            gaps_note(&gaps, MAX(start + length, old->start), old->end, old->amount);
            *old = (struct claim){ 0, start, start + length, old->amount };
        }
        gaps_end(&gaps);
    }
    for (struct claim *old = booked; old < booked + COUNT(booked); old++)
        profile_add(&profile, old->start, old->end, old->amount);
    ck_assert_int_eq(profile.steps.count, 1);
    gaps_clear(&gaps);
    profile_clear(&profile);
}
END_TEST

static const struct {
    const char *why;
    int64_t bytes, seconds;
} passing[] = {
    { "within the first stretch", 500, 5 },
    { "exactly fills it", 1000, 10 },
    { "waits out the full link", 1040, 21 },
    { "goes on at the whole rate", 1600, 32 },
};

START_TEST(bytes_pass_at_what_is_free)
{
    struct profile profile = { .capacity = 100 };

    profile_add(&profile, 10 * SECOND, 20 * SECOND, -100);
    profile_add(&profile, 20 * SECOND, 30 * SECOND, -60);
    ck_assert_msg(profile_passed(&profile, 0, passing[_i].bytes) == passing[_i].seconds * SECOND,
                  "%s", passing[_i].why);
    profile_clear(&profile);
}
END_TEST

SUITE("profile")
{
    tcase_add_loop_test(tc, agrees_with_brute_force, 0, 40);
    tcase_add_loop_test(tc, many_steps_agree_with_brute_force, 0, 10);
    tcase_add_loop_test(tc, bringing_forward_is_two_changes, 0, 4);
    tcase_add_loop_test(tc, even_passing_agrees_with_brute_force, 0, 20);
    tcase_add_loop_test(tc, gaps_agree_with_a_search, 0, 40);
    tcase_add_loop_test(tc, bytes_pass_at_what_is_free, 0, COUNT(passing));
}
