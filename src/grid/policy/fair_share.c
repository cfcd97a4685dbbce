#include "grid/policy/fair_share.h"

#include <string.h>

#define PER_CORE 1000

static int64_t tick_by(const struct steward *steward, int64_t time)
{
    return floor_divide(time + steward->phase, steward->tick) * steward->tick - steward->phase;
}

/* A tick charges for the time since the one before, to the window in which that one lay. */
static int64_t window_of(const struct grid *grid, int64_t tick)
{
    return floor_divide(tick - grid->steward->tick + grid->topology->rules.clock.zero,
                        grid->steward->policy->fair_share.interval);
}

int64_t fair_share_window_end(const struct grid *grid, int64_t tick)
{
    const struct steward *steward = grid->steward;
    const int64_t boundary = (window_of(grid, tick) + 1) * steward->policy->fair_share.interval -
                             grid->topology->rules.clock.zero;

    if (steward->policy->fair_share.metric == USAGE_NONE)
        return NEVER;
    return tick_by(steward, boundary - 1) + steward->tick;
}

static void open_windows(struct usage *usage, int32_t depth, int64_t count)
{
    const size_t opened = (size_t)MIN(count, depth);

    memmove(usage->windows + opened, usage->windows, ((size_t)depth - opened) * sizeof(int64_t));
    memset(usage->windows, 0, opened * sizeof(int64_t));
}

static void charge(const struct grid *grid, struct usage *usage, int64_t time)
{
    const struct steward *steward = grid->steward;
    const struct fair_share_policy *policy = &steward->policy->fair_share;
    const int64_t last = tick_by(steward, time);
    /* What lies before this has left the windows by then. */
    const int64_t memory = scale_up(policy->interval, policy->depth + 1, 1);
    int64_t done = tick_by(steward, usage->charged_to);

    if (last - done - steward->tick > memory) {
        open_windows(usage, policy->depth, policy->depth);
        done = tick_by(steward, last - memory - steward->tick);
    }
    while (done < last) {
        const int64_t next = done + steward->tick;
        const int64_t until = MIN(last, fair_share_window_end(grid, next));

        open_windows(usage, policy->depth, window_of(grid, next) - window_of(grid, done));
        usage->windows[0] =
            later_by(usage->windows[0], scale_down(usage->rate, until - done, PER_CORE));
        done = until;
    }
    usage->charged_to = MAX(usage->charged_to, last);
}

static int64_t rate_of(const struct steward *steward, const struct job *job)
{
    const int64_t cores = job->nodes.cores * PER_CORE;
    const struct shape *shape = &job->need->shape;
    int64_t memory = 0;

    if (steward->policy->fair_share.metric != USAGE_EQUIVALENT || steward->memory == 0)
        return cores;
    for (int32_t i = 0; i < shape->chunk_count; i++)
        memory = later_by(memory, scale_up(shape->chunks[i].count, shape->chunks[i].memory, 1));
    return MAX(cores, scale_down(MIN(memory, steward->memory), steward->cores * PER_CORE,
                                 steward->memory));
}

void fair_share_count(const struct grid *grid, const struct job *job, int32_t sign)
{
    struct policy_standing *standing = job->standing;
    /* A restored run has its rate, and is owed for since its accounts were saved. */
    const bool restored = sign > 0 && standing->rate > 0;

    if (grid->steward->policy->fair_share.metric == USAGE_NONE)
        return;
    if (sign > 0 && !restored)
        standing->rate = rate_of(grid->steward, job);
    for (int32_t kind = 0; kind <= CREDENTIAL_KINDS; kind++) {
        struct usage *usage =
            kind < CREDENTIAL_KINDS ? &standing->accounts[kind]->usage : &standing->ledger->machine;

        /* A tick in this instant charges neither a run that begins nor one that ends. */
        if (!restored)
            charge(grid, usage, sign > 0 ? grid->now : grid->now - 1);
        usage->rate += sign * standing->rate;
    }
    if (sign < 0)
        standing->rate = 0;
    standing->ledger->changes++;
}

static double used_by(const struct grid *grid, struct usage usage, int64_t time)
{
    const struct fair_share_policy *policy = &grid->steward->policy->fair_share;
    double sum = 0;
    double weight = 1;

    charge(grid, &usage, time);
    for (int32_t i = 0; i < policy->depth; i++) {
        sum += (double)usage.windows[i] / (double)SECOND * weight;
        weight *= policy->decay;
    }
    return sum;
}

double fair_share_gap(const struct grid *grid, const struct policy_ledger *ledger,
                      struct account *account, int64_t time)
{
    const struct credential_policy *policy = &account->policy;

    if (policy->target <= 0 || grid->steward->policy->fair_share.metric == USAGE_NONE)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(account->gaps); i++)
        if (account->gaps[i].time == time && account->gaps[i].changes == ledger->changes)
            return account->gaps[i].points;

    const double all = used_by(grid, ledger->machine, time);
    double gap = all > 0 ? policy->target - used_by(grid, account->usage, time) / all * 100 : 0;

    if (policy->target_kind == (gap < 0 ? TARGET_FLOOR : TARGET_CEILING))
        gap = 0;
    account->gaps[1] = account->gaps[0];
    account->gaps[0] = (struct known_gap){ time, ledger->changes, gap };
    return gap;
}

static int32_t windows_in_use(const struct usage *usage)
{
    int32_t count = FAIR_SHARE_MAX_DEPTH;

    while (count > 0 && usage->windows[count - 1] == 0)
        count--;
    return count;
}

static void archive_usage(struct archive archive, struct usage *usage)
{
    const int32_t count = archive_list(archive, "windows", windows_in_use(usage));

    archive_number(archive, "charged_to", &usage->charged_to, 0);
    if (count > FAIR_SHARE_MAX_DEPTH || usage->charged_to < -TIME_MAX ||
        usage->charged_to > 2 * TIME_MAX)
        archive_fail(archive, "windows");
    for (int32_t i = 0; i < MIN(count, FAIR_SHARE_MAX_DEPTH); i++)
        archive_number(archive_item(archive, "windows", i), "used", &usage->windows[i], 0);
}

static void archive_account(struct archive archive, struct grid *grid, struct policy_ledger *ledger,
                            struct account *account)
{
    static const char *const kinds[] = { "user", "group", "queue", "account", "qos", NULL };
    const char *name = account ? account->policy.name : NULL;
    const enum credential_kind kind = (enum credential_kind)archive_word(
        archive, "kind", account ? (int32_t)account->policy.kind : 0, kinds);

    archive_text(archive, "name", &name, grid->strings);
    if (!account)
        account = policy_ledger_account(grid->steward, ledger, kind, grid_keep(grid, name));
    archive_usage(archive, &account->usage);
}

static gint by_credential(gconstpointer left, gconstpointer right)
{
    const struct credential_policy *a = &(*(struct account *const *)left)->policy;
    const struct credential_policy *b = &(*(struct account *const *)right)->policy;

    return a->kind != b->kind ? (int)a->kind - (int)b->kind : g_strcmp0(a->name, b->name);
}

void fair_share_archive(struct archive archive, struct grid *grid, struct policy_ledger *ledger)
{
    archive_usage(archive, &ledger->machine);
    if (archive.loading) {
        const int32_t count = archive_list(archive, "accounts", 0);

        for (int32_t i = 0; i < count; i++)
            archive_account(archive_item(archive, "accounts", i), grid, ledger, NULL);
        return;
    }
    g_ptr_array_sort(ledger->accounts, by_credential);
    for (guint i = 0; i < ledger->accounts->len; i++) {
        struct account *account = ledger->accounts->pdata[i];

        if (account->usage.charged_to != 0 || windows_in_use(&account->usage) > 0)
            archive_account(archive_append(archive, "accounts"), grid, ledger, account);
    }
}
