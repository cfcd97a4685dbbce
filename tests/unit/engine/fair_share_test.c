/* Rates that are mended change by change, against a filling from nothing. */
#include "base/rng.h"
#include "gridfile/grid_file.h"
#include "resource/fair_lanes.h"
#include "tests/unit/runner.h"

#define LINKS 7
#define HOPS (2 * LINKS)
#define FLOWS 60

struct flow {
    struct portion portion;
    bool passes[HOPS];
    fine_t rate;
    int32_t bottleneck; /* a hop */
};

struct network {
    int64_t now;
    struct tables *tables;
    struct fair_share *share;
    struct flow flows[FLOWS];
    int32_t timer_resource;
};

/* Like rates make ties, and there rounding decides. */
static struct topology *star(struct rng *rng)
{
    static const int rates[] = { 1, 100, 100, 100, 100, 200, 300, 1000 };
    g_autoptr(GString) text = g_string_new("<grid><router name='hub'/>");

    for (int i = 0; i < LINKS; i++)
        g_string_append_printf(text,
                               "<site name='s%d'><nodes cores='1'/></site>"
                               "<link from='s%d' to='hub' rate='%db/s'/>",
                               i, i, rates[rng_below(rng, COUNT(rates))]);
    return grid_file_parse(g_string_append(text, "</grid>")->str, "star", NULL, NULL);
}

static bool is_unfixed_on(const struct flow *flow, int32_t hop)
{
    return flow->portion.lane && flow->passes[hop] && flow->bottleneck == NONE;
}

/* FINE_MAX if all the hop's flows have their rates. */
static fine_t level_on(const struct network *net, int32_t hop)
{
    const struct profile *profile = &net->tables->profiles[tables_hop(net->tables, hop)];
    fine_t left = profile_min(profile, net->now, net->now) * FINE_RATE;
    int64_t unfixed = 0;

    for (const struct flow *flow = net->flows; flow < net->flows + FLOWS; flow++) {
        if (is_unfixed_on(flow, hop))
            unfixed++;
        else if (flow->portion.lane && flow->passes[hop])
            left -= flow->rate;
    }
    return unfixed > 0 ? (MAX(left, 0) + unfixed - 1) / unfixed : FINE_MAX;
}

static void fill(struct network *net)
{
    fine_t levels[HOPS] = { 0 };

    for (int32_t i = 0; i < FLOWS; i++)
        net->flows[i].bottleneck = NONE;
    for (;;) {
        int32_t hop = 0;

        for (int32_t i = 1; i < HOPS; i++)
            hop = levels[i] < levels[hop] ? i : hop;
        if (levels[hop] == FINE_MAX)
            return;

        const fine_t level = level_on(net, hop);

        for (struct flow *flow = net->flows; flow < net->flows + FLOWS; flow++)
            if (level <= levels[hop] && is_unfixed_on(flow, hop)) {
                flow->rate = level;
                flow->bottleneck = hop;
            }
        levels[hop] = level <= levels[hop] ? FINE_MAX : level;
    }
}

static void join_or_leave(struct network *net, struct rng *rng)
{
    struct flow *flow = &net->flows[rng_below(rng, FLOWS)];
    int32_t route[HOPS];
    int32_t count = 0;

    if (flow->portion.lane) {
        fair_share_leave(net->share, &flow->portion);
        return;
    }
    *flow =
        (struct flow){ .portion = { .key = flow - net->flows, .bytes = 1 + rng_below(rng, 5000) } };
    for (int64_t i = rng_below(rng, 3); i >= 0; i--)
        flow->passes[rng_below(rng, HOPS)] = true;
    for (int32_t hop = 0; hop < HOPS; hop++)
        if (flow->passes[hop])
            route[count++] = tables_hop(net->tables, hop);
    fair_share_join(net->share, &flow->portion, index_list_of(route, count));
}

static void book(struct network *net, struct rng *rng)
{
    const int32_t resource = tables_hop(net->tables, (int32_t)rng_below(rng, HOPS));
    const int64_t start = net->now + rng_below(rng, 3) * SECOND;

    profile_add(&net->tables->profiles[resource], start, start + 20 * SECOND,
                -50 * (1 + rng_below(rng, 2)));
    fair_share_note(net->share, resource);
}

/* Returns when the timer next rings after this instant. */
static int64_t finish_instant(struct network *net)
{
    for (int64_t time;;) {
        fair_share_settle(net->share, &net->timer_resource, &time);
        time = fair_share_timer(net->share, net->timer_resource);
        if (time != net->now)
            return time;
        while (fair_share_take_sent(net->share, net->timer_resource))
            continue;
    }
}

/* The timer must come no later than any flow's end. */
static bool agrees(const struct network *net, const struct flow *flow, int64_t timer)
{
    const struct lane *lane = flow->portion.lane;

    return lane->rate == flow->rate &&
           lane->bottleneck->resource == tables_hop(net->tables, flow->bottleneck) &&
           timer != NEVER && timer > net->now && lane_served(lane, timer - 1) < flow->portion.mark;
}

START_TEST(rates_are_those_of_a_fresh_filling)
{
    struct rng rng = rng_stream(_i, "flows");
    struct topology *topology = star(&rng);
    struct network net = { .tables = tables_create(topology, &net.now) };

    net.share = fair_share_create(net.tables);
    for (int step = 0; step < 200; step++) {
        for (int64_t changes = rng_below(&rng, 3); changes > 0; changes--)
            (rng_below(&rng, 10) > 0 ? join_or_leave : book)(&net, &rng);

        const int64_t timer = finish_instant(&net);

        fill(&net);
        for (int32_t i = 0; i < FLOWS; i++)
            if (net.flows[i].portion.lane && !agrees(&net, &net.flows[i], timer))
                ck_abort_msg("flow %d differs at step %d", i, step);
        if (timer != NEVER && rng_below(&rng, 2 + _i % 8) == 0)
            net.now = timer;
    }
    fair_share_destroy(net.share);
    tables_destroy(net.tables);
    topology_destroy(topology);
}
END_TEST

SUITE("fair_share")
{
    tcase_add_loop_test(tc, rates_are_those_of_a_fresh_filling, 0, 16);
}
