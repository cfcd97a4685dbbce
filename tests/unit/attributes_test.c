/* A pooled list of attributes against a plain one. */
#include "base/rng.h"
#include "lib/base/attributes.h"
#include "tests/unit/runner.h"

#include <glib.h>

START_TEST(pooling_changes_nothing)
{
    static const char *const names[] = { "", "a", "Job_Name", "Job_Owner", "Resource_List" };
    static const char *const resources[] = { NULL, NULL, "", "nodes", "nodect", "a" };
    struct attribute_list lists[] = { { .pooled = false }, { .pooled = true } };
    struct rng rng = rng_stream(_i, "attributes");

    for (int step = 0; step < 300; step++) {
        const char *name = names[rng_below(&rng, COUNT(names))];
        const char *resource = resources[rng_below(&rng, COUNT(resources))];
        const int64_t action = rng_below(&rng, 3);
        g_autofree char *value =
            g_strnfill((gsize)rng_below(&rng, step % 9 ? 40 : 3000), (char)('a' + step % 26));

        ck_assert_pstr_eq(attributes_value(&lists[1], name, resource),
                          attributes_value(&lists[0], name, resource));
        for (int i = 0; i < COUNT(lists); i++)
            if (action == 0)
                attributes_remove(&lists[i], name, resource);
            else
                (action == 1 ? attributes_set : attributes_append)(&lists[i], name, resource,
                                                                   value);
    }
    ck_assert_uint_eq(lists[1].count, lists[0].count);
    for (size_t i = 0; i < lists[0].count; i++)
        ck_assert_str_eq(lists[1].items[i].value, lists[0].items[i].value);
    attributes_clear(&lists[0]);
    attributes_clear(&lists[1]);
}
END_TEST

SUITE("attributes")
{
    tcase_add_loop_test(tc, pooling_changes_nothing, 0, 3);
}
