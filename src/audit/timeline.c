/* The timeline of grid.xml: when each thing is down, offline or in an outage, and what runs then.
 */
#include "audit/ledger.h"

#include <math.h>

/* What holds from time 0 holds before anything else that happens then. */
#define BEFORE_ALL (-1)

static int compare_changes(const void *a, const void *b)
{
    const struct condition_change *x = a;
    const struct condition_change *y = b;

    if (x->element != y->element)
        return COMPARE(x->element, y->element);
    return x->index != y->index ? COMPARE(x->index, y->index) : COMPARE(x->time, y->time);
}

static int compare_subjects(const struct spell *x, const struct spell *y)
{
    if (x->impairment != y->impairment)
        return COMPARE(x->impairment, y->impairment);
    return x->element != y->element ? COMPARE(x->element, y->element) : COMPARE(x->index, y->index);
}

static int compare_spells(const void *a, const void *b)
{
    const struct spell *x = a;
    const struct spell *y = b;
    const int order = compare_subjects(x, y);

    return order ? order : COMPARE(x->start, y->start);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void add_spells(const struct ledger *ledger, const struct condition_change *change,
                       int64_t end)
{
    struct spell spell = { IMPAIRED_OFFLINE, change->element, change->index,
                           change->time ? change->time : BEFORE_ALL, end };

    if (change->condition == CONDITION_UP || end == change->time)
        return;
    g_array_append_val(ledger->upsets, change->time);
    g_array_append_val(ledger->spells, spell);
    spell.impairment = IMPAIRED_DOWN;
    if (change->condition == CONDITION_DOWN)
        g_array_append_val(ledger->spells, spell);
}

static void merge_spells(GArray *spells)
{
    guint count = 0;

    g_array_sort(spells, compare_spells);
    for (guint i = 0; i < spells->len; i++) {
        const struct spell spell = g_array_index(spells, struct spell, i);
        struct spell *last = count ? &g_array_index(spells, struct spell, count - 1) : NULL;

        if (last && compare_subjects(last, &spell) == 0 && spell.start <= last->end)
            last->end = MAX(last->end, spell.end);
        else
            g_array_index(spells, struct spell, count++) = spell;
    }
    g_array_set_size(spells, count);
}

/* grid.xml has fitted dates as they were before --load. */
static void apply_load(const struct ledger *ledger)
{
    const json_t *start = json_object_get(json_object_get(ledger->summary, "window"), "start");
    int64_t load;

    if (parse_factor(ledger_option(ledger, "load"), &load, NULL) == 0)
        topology_move_fitted(
            ledger->grid,
            llround(CLAMP(json_number_value(start) * (double)SECOND, 0, (double)TIME_MAX)), load);
}

void timeline_read(const struct ledger *ledger)
{
    const struct topology *grid = ledger->grid;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct condition_change));

    apply_load(ledger);
    g_array_append_vals(changes, grid->changes, (guint)grid->change_count);
    g_array_sort(changes, compare_changes); /* stable, so the file's order decides an instant */
    for (guint i = 0; i < changes->len; i++) {
        const struct condition_change *change = &g_array_index(changes, struct condition_change, i);
        const bool is_last = i + 1 == changes->len || change[1].element != change->element ||
                             change[1].index != change->index;

        add_spells(ledger, change, is_last ? NEVER : change[1].time);
    }
    for (int32_t i = 0; i < grid->outage_count; i++) {
        const struct outage *outage = &grid->outages[i];
        const struct spell spell = { IMPAIRED_OUTAGE, outage->element, outage->index, outage->start,
                                     outage->end };

        g_array_append_val(ledger->spells, spell);
    }
    merge_spells(ledger->spells);
    g_array_sort(ledger->upsets, compare_times);
}

static int64_t change_member(const json_t *changes, size_t index, const char *name)
{
    const double value = json_number_value(json_object_get(json_array_get(changes, index), name));

    return llround(CLAMP(value * SECOND, -(double)TIME_MAX, (double)TIME_MAX));
}

int64_t timeline_by_wall_clock(const struct ledger *ledger, int64_t unchanged)
{
    const json_t *changes = json_object_get(ledger->summary, "clock_changes");
    int64_t time = unchanged;

    for (size_t i = 0; i < json_array_size(changes) && time >= change_member(changes, i, "time");
         i++)
        time =
            MAX(unchanged - change_member(changes, i, "ahead"), change_member(changes, i, "time"));
    return time;
}

bool timeline_upset(const struct ledger *ledger, int64_t first, int64_t last)
{
    const guint at = count_before(ledger->upsets, &first, compare_times);

    return at < ledger->upsets->len && g_array_index(ledger->upsets, int64_t, at) <= last;
}

/* When the first of the subject's own spells that overlaps the span does so, or NEVER. A span of
 * no length overlaps only a spell that surrounds it. */
static int64_t first_overlap(const struct ledger *ledger, struct spell span)
{
    const guint at = count_before(ledger->spells, &span, compare_spells);

    for (guint i = at - (at > 0); i <= at && i < ledger->spells->len; i++) {
        const struct spell *spell = &g_array_index(ledger->spells, struct spell, i);

        if (compare_subjects(spell, &span) == 0 && spell->start < span.end &&
            spell->end > span.start)
            return MAX(spell->start, span.start);
    }
    return NEVER;
}

static int64_t first_impaired(const struct ledger *ledger, struct spell span)
{
    const struct topology *grid = ledger->grid;

    if (span.index == NONE || ledger->spells->len == 0)
        return NEVER;

    int64_t first = first_overlap(ledger, span);
    int32_t sites[] = { NONE, NONE };

    if (span.element == ELEMENT_LINK) {
        sites[0] = grid->vertices[grid->links[span.index].from].site;
        sites[1] = grid->vertices[grid->links[span.index].to].site;
    } else {
        sites[0] = span.element == ELEMENT_NODE ? grid->nodes[span.index].site
                                                : grid->storage[span.index].site;
    }
    span.element = ELEMENT_SITE;
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        span.index = sites[i];

        const int64_t of_site = first_overlap(ledger, span);

        first = MIN(first, of_site);
    }
    return first;
}

int64_t timeline_down(const struct ledger *ledger, enum element element, int32_t index,
                      int64_t start, int64_t end)
{
    return first_impaired(ledger, (struct spell){ IMPAIRED_DOWN, element, index, start, end });
}

/* Returns whether the run may be on that node. */
static bool check_node(const struct ledger *ledger, const struct audited_job *run, int32_t node)
{
    const char *name = ledger->grid->nodes[node].name;
    const int64_t planned_end = run_planned_end(run);
    const int64_t down = timeline_down(ledger, ELEMENT_NODE, node, run->start, run->end);
    const int64_t outage =
        run->exempt || planned_end == run->start
            ? NEVER
            : first_impaired(ledger, (struct spell){ IMPAIRED_OUTAGE, ELEMENT_NODE, node,
                                                     run->start, planned_end });

    if (down != NEVER)
        ledger_fault(ledger, run->origin, "at %s job %s runs on node %s, which is down",
                     SECONDS(down), run->id, name);
    else if (!run->goes_on &&
             first_impaired(ledger, (struct spell){ IMPAIRED_OFFLINE, ELEMENT_NODE, node,
                                                    run->start, run->start + 1 }) != NEVER)
        ledger_fault(ledger, run->origin, "at %s job %s starts on node %s, which takes no work",
                     SECONDS(run->start), run->id, name);
    else if (outage != NEVER)
        ledger_fault(ledger, run->origin,
                     "job %s starts at %s, and would run into the outage of node %s at %s", run->id,
                     SECONDS(run->start), name, SECONDS(outage));
    else
        return true;
    return false;
}

/* A run needs its nodes, and the storage at its sites from which it reads. */
static bool loses_something(const struct ledger *ledger, const struct audited_job *run)
{
    for (struct node_cursor at = { 0 }; job_next_node(ledger, run, &at);)
        if (timeline_down(ledger, ELEMENT_NODE, at.node, run->end, run->end + 1) != NEVER)
            return true;
    for (guint i = 0; i < run->site_count && run->deadline != NEVER; i++) {
        const struct site *site =
            &ledger->grid->sites[g_array_index(ledger->sites, int32_t, run->first_site + i)];

        for (int32_t j = 0; j < site->storage.count; j++)
            if (timeline_down(ledger, ELEMENT_STORAGE, site->storage.items[j], run->end,
                              run->end + 1) != NEVER)
                return true;
    }
    return false;
}

void timeline_check(const struct ledger *ledger)
{
    for (int32_t i = 0; i < (int32_t)ledger->jobs->len; i++) {
        const struct audited_job *run = ledger_job(ledger, i);
        bool fine = ledger->spells->len > 0;

        for (struct node_cursor at = { 0 }; fine && job_next_node(ledger, run, &at);)
            fine = check_node(ledger, run, at.node);
        if (((run->interrupted && !run->preempted) || (run->cut && !run->in_parts)) &&
            !loses_something(ledger, run))
            ledger_fault(ledger, run->origin,
                         "the run of job %s is cut short at %s, when nothing that it needs fails",
                         run->id, SECONDS(run->end));
    }
}
