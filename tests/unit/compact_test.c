#include "base/rng.h"
#include "lib/base/units.h"
#include "tests/unit/runner.h"
#include "workload/compact.h"

#include <glib.h>

#define RECORDS (COMPACT_PLAIN + 20500)

struct sample {
    int64_t time, any;
    int32_t rising, constant, small;
};

/* Each thousand records have another unit and spread. */
static struct sample draw(struct rng *rng, int32_t index)
{
    static const int64_t units[] = { SECOND, 1000, 1 };
    const int64_t extremes[] = { INT64_MIN, INT64_MAX, (int64_t)rng_next(rng) };

    return (struct sample){
        .time = (rng_below(rng, 100000) - 500) * units[index / 3000 % 3],
        .any = extremes[rng_below(rng, 3)] >> (index / 1000 * 7 % 64),
        .rising = index,
        .constant = -1,
        .small = (int32_t)rng_below(rng, 3) - 1,
    };
}

static void assert_same(const struct compact *compact, const struct sample *plain)
{
    for (int32_t i = 0; i < RECORDS; i++) {
        const struct sample got = COMPACT_GET(compact, struct sample, i);

        if (got.time != plain[i].time || got.any != plain[i].any || got.rising != plain[i].rising ||
            got.constant != plain[i].constant || got.small != plain[i].small)
            ck_abort_msg("record %d differs", i);
    }
}

START_TEST(agrees_with_a_plain_array)
{
    struct rng rng = rng_stream(1, "compact");
    g_autofree struct sample *plain = g_new0(struct sample, RECORDS);
    struct compact *compact = compact_create((struct compact_layout){ sizeof *plain, 2, 3 });

    for (int32_t i = 0; i < RECORDS; i++) {
        plain[i] = draw(&rng, i);
        compact_append(compact, &plain[i]);
    }
    assert_same(compact, plain);

    struct compact *copy = compact_copy(compact);

    for (int32_t i = COMPACT_PLAIN - 10; i < RECORDS; i++)
        ((struct sample *)compact_edit(compact, i))->time++;
    assert_same(copy, plain);
    for (int32_t i = COMPACT_PLAIN - 10; i < RECORDS; i++)
        plain[i].time++;
    for (int32_t round = 0; round < 5000; round++) {
        const int32_t i = RECORDS - 1 - (int32_t)rng_below(&rng, 21000);

        *(struct sample *)compact_edit(compact, i) = plain[i] = draw(&rng, i);
    }
    assert_same(compact, plain);
    compact_destroy(copy);
    compact_destroy(compact);
}
END_TEST

SUITE("compact")
{
    tcase_add_test(tc, agrees_with_a_plain_array);
}
