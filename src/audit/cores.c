/* No core is held by two runs at once. A sweep through time keeps the ranges in use in a tree. */
#include "audit/ledger.h"

struct tenancy {
    struct core_range cores;
    const struct audited_job *job;
};

static int compare_turns(const void *a, const void *b)
{
    const struct turn *x = a;
    const struct turn *y = b;

    if (x->time != y->time)
        return COMPARE(x->time, y->time);
    return x->begins != y->begins ? x->begins - y->begins : COMPARE(x->job, y->job);
}

/* Ranges that overlap count as equal. Those in the tree never do. */
static int compare_tenancies(const void *a, const void *b, void *unused)
{
    const struct tenancy *x = a;
    const struct tenancy *y = b;

    (void)unused;
    return (x->cores.first > y->cores.last) - (x->cores.last < y->cores.first);
}

/* An exclusive job holds all the cores of its nodes. */
static struct tenancy tenancy_of(const struct ledger *ledger, const struct audited_job *job,
                                 guint index)
{
    const struct topology *grid = ledger->grid;
    struct core_range cores =
        g_array_index(ledger->ranges, struct core_range, job->first_range + index);

    if (job->exclusive) {
        const struct node *last = &grid->nodes[node_of_core(grid, cores.last)];

        cores.first = grid->nodes[node_of_core(grid, cores.first)].first_core;
        cores.last = last->first_core + last->cores - 1;
    }
    return (struct tenancy){ cores, job };
}

static void report_clash(const struct ledger *ledger, const struct tenancy *comer,
                         const struct tenancy *holder)
{
    const int32_t core = MAX(comer->cores.first, holder->cores.first);
    const char *node = ledger->grid->nodes[node_of_core(ledger->grid, core)].name;
    const struct audited_job *job = comer->job;
    const struct audited_job *other = holder->job;

    if (job->exclusive || other->exclusive)
        ledger_fault(ledger, job->origin,
                     "at %s job %s shares node %s with job %s (%s:%" PRId64
                     "), though one of them asked for it alone",
                     SECONDS(job->start), job->id, node, other->id, other->origin.path,
                     other->origin.line);
    else
        ledger_fault(ledger, job->origin,
                     "at %s job %s takes core %d of node %s, which job %s (%s:%" PRId64
                     ") holds until %s",
                     SECONDS(job->start), job->id, core, node, other->id, other->origin.path,
                     other->origin.line, SECONDS(other->end));
}

static void move_in(const struct ledger *ledger, GTree *held, const struct audited_job *job)
{
    int32_t last = NONE;

    for (guint i = 0; i < job->range_count; i++) {
        struct tenancy wanted = tenancy_of(ledger, job, i);

        /* Two ranges of an exclusive job may widen to the same node. */
        wanted.cores.first = MAX(wanted.cores.first, last + 1);
        last = wanted.cores.last;
        if (wanted.cores.first > last)
            continue;

        const struct tenancy *holder = g_tree_lookup(held, &wanted);

        if (holder) {
            report_clash(ledger, &wanted, holder);
            return;
        }

        struct tenancy *kept = g_memdup2(&wanted, sizeof wanted);

        g_tree_insert(held, kept, kept);
    }
}

static void move_out(const struct ledger *ledger, GTree *held, const struct audited_job *job)
{
    for (guint i = 0; i < job->range_count; i++) {
        struct tenancy tenancy = tenancy_of(ledger, job, i);

        tenancy.cores.first = tenancy.cores.last;

        const struct tenancy *holder = g_tree_lookup(held, &tenancy);

        if (holder && holder->job == job)
            g_tree_remove(held, &tenancy);
    }
}

GArray *turns_list(const struct ledger *ledger)
{
    GArray *turns = g_array_new(FALSE, FALSE, sizeof(struct turn));

    for (int32_t i = 0; i < (int32_t)ledger->jobs->len; i++) {
        const struct audited_job *job = ledger_job(ledger, i);
        const struct turn both[] = { { job->start, i, true }, { job->end, i, false } };

        if (job->end > job->start && !job->in_parts)
            g_array_append_vals(turns, both, 2);
    }
    g_array_sort(turns, compare_turns);
    return turns;
}

void cores_check(const struct ledger *ledger, const GArray *turns)
{
    g_autoptr(GTree) held = g_tree_new_full(compare_tenancies, NULL, g_free, NULL);

    for (guint i = 0; i < turns->len; i++) {
        const struct turn *turn = &g_array_index(turns, struct turn, i);

        (turn->begins ? move_in : move_out)(ledger, held, ledger_job(ledger, turn->job));
    }
}
