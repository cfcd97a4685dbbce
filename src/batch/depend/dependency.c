#include "batch/depend/dependency.h"

void parent_totals_count(struct parent_totals *totals, struct milestones job, int64_t count)
{
    totals->jobs += count;
    totals->started += count * job.started;
    totals->complete += count * job.complete;
    totals->succeeded += count * job.succeeded;
    totals->skipped += count * (job.complete && !job.started);
}

struct parent_totals parent_totals_of(struct milestones job)
{
    struct parent_totals totals = { 0 };

    parent_totals_count(&totals, job, 1);
    return totals;
}

enum depend_verdict dependency_judge(const struct dependency *dependency,
                                     const struct parent_totals *parent)
{
    const int64_t failed = parent->complete - parent->succeeded;
    const struct {
        int64_t have, never_will;
    } by_kind[] = {
        [DEPEND_STARTED] = { parent->started, parent->skipped },
        [DEPEND_OK] = { parent->succeeded, failed },
        [DEPEND_NOT_OK] = { failed, parent->succeeded },
        [DEPEND_ANY] = { parent->complete, 0 },
    };
    const int64_t needed = dependency->needed ? dependency->needed : parent->jobs;

    if (by_kind[dependency->kind].have >= needed)
        return dependency->until ? VERDICT_BROKEN : VERDICT_MET;
    if (parent->jobs - by_kind[dependency->kind].never_will < needed)
        return dependency->until ? VERDICT_MET : VERDICT_BROKEN;
    return VERDICT_OPEN;
}

static bool holds_back(const struct dependency *dependency)
{
    return !dependency->until && dependency->verdict != VERDICT_MET;
}

void dependency_attach(struct dependency *dependency, struct dependant *dependant, GQueue *watchers)
{
    dependency->dependant = dependant;
    dependency->watchers = watchers;
    dependency->link = (GList){ .data = dependency };
    dependant->unmet += holds_back(dependency);
    if (watchers)
        g_queue_push_tail_link(watchers, &dependency->link);
}

void dependency_detach(struct dependency *dependency)
{
    dependency->dependant->unmet -= holds_back(dependency);
    if (dependency->watchers)
        g_queue_unlink(g_steal_pointer(&dependency->watchers), &dependency->link);
}

void dependencies_review(const GQueue *watchers, const struct parent_totals *parent,
                         GQueue *decided)
{
    for (const GList *link = watchers->head; link; link = link->next) {
        struct dependency *dependency = link->data;

        if (dependency->verdict != VERDICT_OPEN)
            continue;
        dependency->verdict = dependency_judge(dependency, parent);
        if (dependency->verdict == VERDICT_OPEN)
            continue;
        dependency->dependant->unmet -= !dependency->until && dependency->verdict == VERDICT_MET;
        g_queue_push_tail(decided, dependency);
    }
}

void dependencies_orphan(GQueue *watchers)
{
    for (const GList *link; (link = g_queue_pop_head_link(watchers));)
        ((struct dependency *)link->data)->watchers = NULL;
}
