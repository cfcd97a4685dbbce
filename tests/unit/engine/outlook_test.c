/* A fitter that remembers against one that is new for each question, as bookings come and move. */
#include "base/rng.h"
#include "gridfile/grid_file.h"
#include "resource/fit.h"
#include "tests/unit/runner.h"

#define BOOKINGS 40
#define GIB (INT64_C(1) << 30)

static const char grid_text[] = "<grid><site name='s'><nodes count='14' cores='2' memory='4gb'/>"
                                "<nodes name='m' count='10' cores='4' memory='6gb'/></site></grid>";

struct bench {
    struct rng rng;
    int64_t now;
    struct topology *topology;
    struct tables *tables;
    struct needs *needs;
    struct fitter *fitter;
    struct fit_query queries[BOOKINGS];
    struct allocation held[BOOKINGS], found;
    claim_list claims;
};

static int32_t below(struct bench *bench, int32_t bound)
{
    return (int32_t)rng_below(&bench->rng, bound);
}

static void change(struct bench *bench, int32_t index, bool take)
{
    bench->claims.count = 0;
    allocation_claims(&bench->held[index], bench->tables, &bench->claims);
    if (take)
        ck_assert_int_eq(tables_book(bench->tables, &bench->claims), NONE);
    else
        tables_release(bench->tables, &bench->claims);
}

static bool find(struct bench *bench, const struct fit_query *query)
{
    struct fitter *fresh = fitter_create(bench->topology);
    struct allocation wanted = { 0 };
    const bool fits = fitter_find(fresh, query, &wanted);

    ck_assert(fitter_find(bench->fitter, query, &bench->found) == fits);
    ck_assert(!fits || bench->found.start == wanted.start);
    LIST_FREE(wanted.shares);
    fitter_destroy(fresh);
    return fits;
}

static void book(struct bench *bench, int32_t index)
{
    struct chunk chunk = { .count = below(bench, 3) ? 1 : 6 + below(bench, 15),
                           .cores = 1 + below(bench, 2),
                           .memory = 2 * GIB * below(bench, 2) };
    const struct shape shape = { .chunks = &chunk,
                                 .chunk_count = 1,
                                 .arrangement = index % 2 ? ARRANGE_NODES : ARRANGE_FREE };

    bench->queries[index] = (struct fit_query){ .tables = bench->tables,
                                                .need = needs_intern(bench->needs, &shape),
                                                .walltime = 5 << below(bench, 3),
                                                .from = bench->now,
                                                .until = NEVER,
                                                .deadline = NEVER };
    ck_assert(find(bench, &bench->queries[index]));
    allocation_copy(&bench->held[index], &bench->found);
    change(bench, index, true);
}

/* Returns whether the quick test spared the search. */
static bool move_up(struct bench *bench, int32_t index)
{
    struct fit_query query = bench->queries[index];

    query.from = bench->now;
    query.until = bench->held[index].start - 1;

    const bool may = fitter_may_improve(bench->fitter, &query, &bench->held[index]);

    change(bench, index, false);
    if (find(bench, &query)) {
        ck_assert(may);
        allocation_copy(&bench->held[index], &bench->found);
    }
    change(bench, index, true);
    return !may;
}

START_TEST(what_it_remembers_changes_no_answer)
{
    struct bench *bench = g_new0(struct bench, 1);
    int32_t spared = 0;

    bench->rng = rng_stream(_i, "outlook");
    bench->topology = grid_file_parse(grid_text, "grid", NULL, NULL);
    bench->tables = tables_create(bench->topology, &bench->now);
    bench->needs = needs_create(bench->topology);
    bench->fitter = fitter_create(bench->topology);
    for (int32_t i = 0; i < BOOKINGS; i++)
        book(bench, i);
    for (int32_t round = 0; round < 60; round++) {
        const int32_t gone = below(bench, BOOKINGS);

        bench->now += below(bench, 2);
        change(bench, gone, false);
        for (int32_t i = 0; i < BOOKINGS; i++)
            if (i != gone && bench->held[i].start > bench->now)
                spared += move_up(bench, i);
        book(bench, gone);
    }
    ck_assert_int_gt(spared, 100);
    for (int32_t i = 0; i < BOOKINGS; i++)
        LIST_FREE(bench->held[i].shares);
    LIST_FREE(bench->found.shares);
    LIST_FREE(bench->claims);
    fitter_destroy(bench->fitter);
    needs_destroy(bench->needs);
    tables_destroy(bench->tables);
    topology_destroy(bench->topology);
    g_free(bench);
}
END_TEST

SUITE("outlook")
{
    tcase_add_loop_test(tc, what_it_remembers_changes_no_answer, 0, 4);
}
