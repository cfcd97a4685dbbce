#include "tests/unit/engine/random_grid.h"

#include "tests/unit/runner.h"

static const char *const site_names[] = { "a", "b", "c", "d", "e" };
static const char *const file_names[] = { "f0", "f1", "f2", "f3", "f4", "f5", "o0", "o1", "o2" };
static const char *const users[] = { "u1", "u2", "u3" };
static const char *const queues[] = { "short", "long" };

#define FIRST_FILES 6

static int32_t below(struct rng *rng, int64_t limit)
{
    return (int32_t)rng_below(rng, limit);
}

static int64_t amount(struct rng *rng, int64_t least, int64_t spread)
{
    return one_in(rng, 4) ? UNLIMITED : least + rng_below(rng, spread);
}

static void add_site(struct rng *rng, struct topology *topology, int32_t site)
{
    const bool mixed = one_in(rng, 4);

    for (int32_t i = site > 0 && one_in(rng, 5) ? 0 : 1 + below(rng, 3); i > 0; i--) {
        g_autofree char *name = g_strdup_printf("%s%d", site_names[site], i);
        struct node node = { .name = name, .site = site, .cores = 1 + below(rng, 4) };

        node.gpus = below(rng, 2);
        node.speed = mixed ? FACTOR_ONE / 2 * (1 + below(rng, 4)) : FACTOR_ONE;
        node.memory = amount(rng, 8, 16);
        node.rate = one_in(rng, 3) ? amount(rng, 20, 100) : UNLIMITED;
        ck_assert_int_ge(topology_add_node(topology, &node, NULL), 0);
    }
    for (int32_t i = site == 0 ? 1 : below(rng, 3); i > 0; i--) {
        g_autofree char *name = g_strdup_printf("%s-disk%d", site_names[site], i);
        struct storage storage = { name, site, site == 0 ? 20000 : amount(rng, 1000, 4000), 0 };

        storage.rate = amount(rng, 30, 200);
        ck_assert_int_ge(topology_add_storage(topology, &storage, NULL), 0);
    }
}

static void add_links(struct rng *rng, struct topology *topology, bool faults)
{
    const int32_t count = topology->vertex_count;

    for (int32_t i = 1; i < 2 * count; i++) {
        struct link link = { .from = i % count, .to = below(rng, MIN(i, count)) };

        link.rate = amount(rng, 10, 100);
        link.latency = one_in(rng, 3) ? rng_below(rng, 2 * SECOND) : 0;
        link.rate_back = one_in(rng, 4) ? amount(rng, 10, 100) : 0;
        link.active = one_in(rng, 3) ? 1 + rng_below(rng, 2) : 0;

        const int32_t index =
            one_in(rng, i < count ? 20 : 2) ? NONE : topology_add_link(topology, &link, NULL);

        for (int32_t j = 0; index >= 0 && faults && link.rate != UNLIMITED && j < 3; j++)
            topology_add_daily_rate(
                topology, index, (struct daily_rate){ 200 * SECOND * j, 1 + below(rng, link.rate) },
                NULL);
    }
}

static void add_timeline(struct rng *rng, struct topology *topology, int32_t spare_nodes)
{
    for (int32_t i = below(rng, 8); i > 0; i--) {
        struct condition_change change = { .element = (enum element)below(rng, ELEMENT_KINDS) };
        const int32_t first = change.element == ELEMENT_NODE ? spare_nodes : 0;
        const int32_t count = topology_element_count(topology, change.element) - first;

        change.time = below(rng, 600) * SECOND;
        change.condition = one_in(rng, 4) ? CONDITION_OFFLINE : CONDITION_DOWN;
        if (count == 0)
            continue;
        change.index = first + below(rng, count);
        topology_add_change(topology, change);
        change.time += below(rng, 300) * SECOND;
        change.condition = CONDITION_UP;
        if (!one_in(rng, 4))
            topology_add_change(topology, change);
    }
    for (int32_t i = below(rng, 3); i > 0; i--) {
        const int64_t start = below(rng, 600) * SECOND;

        topology_add_outage(topology, (struct outage){ .start = start,
                                                       .end = start + 100 * SECOND,
                                                       .element = ELEMENT_SITE,
                                                       .index = below(rng, topology->site_count) });
    }
}

static struct recurring_span random_span(struct rng *rng, bool once)
{
    const int64_t start = below(rng, 400) * SECOND;
    const struct recurring_span span = { once ? RECUR_ONCE : RECUR_DAILY, start,
                                         start + (1 + below(rng, 400)) * SECOND,
                                         .days = EVERY_DAY };

    return span;
}

static void random_credential(struct rng *rng, struct credential_policy *credential)
{
    static const int64_t scales[MOST_KINDS] = { 1, 2, 1, 200, 1 };

    credential->priority = below(rng, 20) - 5;
    credential->target = below(rng, 60);
    credential->target_kind = (enum target_kind)below(rng, 3);
    for (int32_t kind = 0; kind < MOST_KINDS; kind++) {
        if (!one_in(rng, 6))
            continue;
        credential->most[kind][LEVEL_SOFT] = scales[kind] * (1 + below(rng, 3));
        credential->most[kind][LEVEL_HARD] =
            credential->most[kind][LEVEL_SOFT] + scales[kind] * below(rng, 2);
    }
}

struct site_policy *random_policy(int64_t seed)
{
    struct rng *rng = &(struct rng){ 0 };
    struct site_policy *policy = site_policy_create();

    *rng = rng_stream(seed, "policy");
    policy->priority.stated = !one_in(rng, 3);
    policy->priority.negative = one_in(rng, 2);
    for (int32_t i = WEIGHT_QUEUE_TIME; i < WEIGHT_KINDS; i++)
        policy->priority.weights[i] =
            one_in(rng, 2) ? 0 : below(rng, i <= WEIGHT_EXPANSION ? 60 : 3);
    policy->fair_share =
        (struct fair_share_policy){ (enum usage_metric)below(rng, 3),
                                    (5 + below(rng, 100)) * SECOND, 1 + below(rng, 4), 0.5, false };
    policy->pass = (struct pass_policy){ .poll = (1 + below(rng, 7)) * SECOND };
    policy->pass.backfill = (enum backfill_policy)below(rng, 3);
    policy->pass.backfill_depth = below(rng, 3);
    policy->pass.reservation_depth = below(rng, 4);
    policy->pass.node_order = (enum node_order)below(rng, 3);
    policy->pass.whole_nodes = one_in(rng, 5);
    for (int32_t i = 0; i < COUNT(users); i++)
        random_credential(rng, site_policy_credential(policy, CREDENTIAL_USER, users[i]));
    random_credential(rng, site_policy_credential(policy, CREDENTIAL_QUEUE, queues[0]));
    for (int32_t i = below(rng, 3); i > 0; i--) {
        struct reservation held = { .name = users[i], .owner = users[i], .depth = 2 };

        held.host_patterns = one_in(rng, 2) ? "1$" : "^a";
        held.when = random_span(rng, one_in(rng, 2));
        held.when.recurrence = one_in(rng, 8) ? RECUR_ALWAYS : held.when.recurrence;
        held.max_overlap = one_in(rng, 2) ? 30 * SECOND : 0;
        LIST_APPEND(policy->reservations, held);
    }
    if (one_in(rng, 4))
        LIST_APPEND(policy->hours,
                    ((struct start_hours){ NULL, 70 * SECOND, 0, random_span(rng, false), false }));
    return policy;
}

struct topology *random_topology(int64_t seed, bool faults, int32_t spare_nodes)
{
    struct rng rng = rng_stream(seed, "topology");
    struct topology *topology = topology_create("random");
    const int32_t sites = 1 + below(&rng, COUNT(site_names));

    for (int32_t i = 0; i < sites; i++)
        topology_add_site(topology, site_names[i], NULL);
    for (int32_t i = 0; i < spare_nodes; i++) {
        g_autofree char *name = g_strdup_printf("spare%d", i);
        const struct node node = {
            .name = name, .cores = 2, .speed = FACTOR_ONE, .memory = UNLIMITED, .rate = UNLIMITED
        };

        topology_add_node(topology, &node, NULL);
    }
    for (int32_t i = 0; i < sites; i++) {
        int32_t partner = below(&rng, sites);

        add_site(&rng, topology, i);
        if (one_in(&rng, 3))
            topology_set_partners(topology, i, &partner, partner != i);
    }
    if (one_in(&rng, 2))
        topology_add_router(topology, "router", NULL);
    add_links(&rng, topology, faults);
    for (int32_t i = 0; i < FIRST_FILES; i++) {
        int32_t at[] = { below(&rng, topology->storage_count), 0 };
        struct initial_file file = { file_names[i], one_in(&rng, 10) ? 0 : below(&rng, 2000),
                                     index_list_of(at, 1) };

        file.storage.count += at[0] != 0 && one_in(&rng, 3);
        if (topology_add_file(topology, &file, NULL) < 0)
            topology_add_file(
                topology, &(struct initial_file){ file.name, file.size, index_list_of(at + 1, 1) },
                NULL);
    }
    if (faults)
        add_timeline(&rng, topology, spare_nodes);
    if (seed % 5 >= 3)
        topology->rules.policy = random_policy(seed);
    return topology;
}

void random_options(struct rng *rng, struct grid_options *options)
{
    do {
        const struct engine_option *option;

        engine_options_init(options);
        for (size_t i = 0; (option = engine_option_at(i)); i++) {
            int32_t count = 0;

            while (option->choices && option->choices[count])
                count++;
            if (count > 0)
                engine_options_set(options, option->name, option->choices[below(rng, count)]->name,
                                   NULL);
        }
        options->period = one_in(rng, 4) ? 20 * SECOND : 0;
        options->control_latency = one_in(rng, 3) ? 7 * SECOND : 0;
        options->replication_period = 100 * SECOND;
        options->replication_threshold = 1 + below(rng, 2);
    } while (engine_options_check(options, NULL) < 0);
}

void random_rules(struct rng *rng, struct engine *engine)
{
    struct run_limit limits[2];
    struct run_rules rules = { .limits = limits, .limit_count = below(rng, 3) };

    for (int32_t i = 0; i < rules.limit_count; i++) {
        limits[i] = (struct run_limit){ .queue = one_in(rng, 2) ? queues[i] : NULL };
        limits[i].scope = one_in(rng, 2) ? LIMIT_USER : LIMIT_ALL;
        limits[i].jobs = amount(rng, 0, 4);
        limits[i].cores = amount(rng, 3, 6);
    }
    rules.cycle = one_in(rng, 3) ? 15 * SECOND : 0;
    rules.one_user_per_node = one_in(rng, 3);
    rules.waits_for_nodes = one_in(rng, 3);
    engine_set_rules(engine, &rules);
}

static void random_shape(struct rng *rng, const struct topology *topology, struct shape *shape)
{
    if (one_in(rng, 2)) {
        shape_of_cores(shape, 1 + below(rng, 3));
        return;
    }
    shape->arrangement = (enum arrangement)below(rng, ARRANGE_PACK + 1);
    shape->exclusive = one_in(rng, 6);
    for (int32_t i = 1 + one_in(rng, 3); i > 0; i--) {
        struct chunk chunk = { .count = 1 + one_in(rng, 3) };

        chunk.cores = 1 + one_in(rng, 3);
        chunk.gpus = one_in(rng, 8);
        chunk.memory = one_in(rng, 3) ? below(rng, 8) : 0;
        if (one_in(rng, 2))
            chunk.properties = (char *)site_names[below(rng, topology->site_count)];
        shape_add(shape, &chunk);
    }
}

void random_job(struct rng *rng, const struct topology *topology, int64_t id, int64_t now,
                struct random_job *job)
{
    struct job_spec *spec = &job->spec;

    *job = (struct random_job){ .spec = JOB_SPEC_INIT };
    random_shape(rng, topology, &job->shape);
    spec->id = id;
    spec->submit = now;
    spec->shape = &job->shape;
    spec->user = users[below(rng, COUNT(users))];
    spec->queue = queues[below(rng, COUNT(queues))];
    spec->walltime = one_in(rng, 15) ? 0 : (1 + below(rng, 100)) * SECOND;
    spec->runtime = one_in(rng, 2) ? spec->walltime : below(rng, 110) * SECOND;
    spec->deadline = one_in(rng, 2) ? now + spec->walltime + below(rng, 300) * SECOND : NEVER;
    spec->exit_status = one_in(rng, 10);
    spec->priority = below(rng, 3);
    spec->origin = below(rng, topology->site_count);
    spec->rerunnable = !one_in(rng, 4);
    spec->checkpoint_interval = one_in(rng, 4) ? 15 * SECOND : 0;
    spec->checkpoint_size = below(rng, 300);
    spec->segment = one_in(rng, 5) ? 1 + id / 10 : 0;
    spec->after_segment = MAX(spec->segment - 1, 0);
    spec->inputs = job->inputs;
    spec->outputs = job->outputs;
    for (int32_t i = one_in(rng, 3) ? 0 : below(rng, RANDOM_MOST + 1); i > 0; i--) {
        const char *name = file_names[below(rng, one_in(rng, 4) ? COUNT(file_names) : FIRST_FILES)];

        job->inputs[spec->input_count++] =
            (struct job_file){ name, one_in(rng, 4) ? SIZE_UNKNOWN : 100, NONE };
    }
    for (int32_t i = one_in(rng, 4) ? 1 + below(rng, 2) : 0; i > 0; i--) {
        struct job_file *output = &job->outputs[spec->output_count++];

        output->name = file_names[COUNT(file_names) - 1 - below(rng, 4)];
        output->size = below(rng, 1500);
        output->site = below(rng, topology->site_count + 1) - 1;
    }
}
