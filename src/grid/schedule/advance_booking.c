#include "grid/schedule/advance_booking.h"

#include "grid/booking/nodes.h"
#include "grid/policy/accounts.h"
#include "grid/run/invoker.h"
#include "grid/state/conditions.h"
#include "grid/state/wait_lists.h"

#include <string.h>

/* ---- Booking ---- */

/* The site's own reservations bind it as they would a job of its owner's. */
static bool find_nodes(struct grid *grid, const struct advance *advance, int32_t site,
                       struct time_span span, const bool *among, struct allocation *found)
{
    const struct reservations *stated = grid->steward ? grid->steward->reservations : NULL;
    g_autofree bool *named =
        stated ? g_new(bool, (gsize)grid->steward->policy->reservations.count) : NULL;
    const struct fit_terms terms = { stated, .applicant = { named, KNOWN_ALL, NEVER },
                                     .among = among };
    const struct fit_query query = { .tables = grid->firm,
                                     .need = advance->need,
                                     .site = site,
                                     .walltime = span.end - span.start,
                                     .from = span.start,
                                     .until = span.start,
                                     .deadline = NEVER,
                                     .at_any_speed = true,
                                     .terms = &terms };

    if (stated)
        reservations_name(stated, (const char *[CREDENTIAL_KINDS]){ advance->user, advance->group },
                          named);
    if (!fitter_find(grid->fitter, &query, found))
        return false;
    found->end = span.end;
    return true;
}

static void drop_occurrences(struct advance *advance)
{
    while (advance->occurrences.count > 0) {
        advance->occurrences.count--;
        LIST_FREE(advance->occurrences.items[advance->occurrences.count].shares);
    }
}

/* The spans do not overlap, so each can be found as if the others were not booked. */
static bool find_all(struct grid *grid, struct advance *advance, int32_t site,
                     const struct time_span *spans, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        LIST_APPEND(advance->occurrences, (struct allocation){ 0 });
        if (!find_nodes(grid, advance, site, spans[i], NULL, &advance->occurrences.items[i])) {
            drop_occurrences(advance);
            return false;
        }
    }
    return true;
}

bool advance_book(struct grid *grid, struct advance *advance, const struct time_span *spans,
                  int32_t count)
{
    for (int32_t site = 0; site < grid->topology->site_count; site++) {
        if (!find_all(grid, advance, site, spans, count))
            continue;
        for (int32_t i = 0; i < count; i++)
            nodes_reserve(grid, &advance->occurrences.items[i]);
        advance_add(grid, advance);
        return true;
    }
    return false;
}

/* Leaves it as it was if there is no room. */
static bool rebook(struct grid *grid, struct advance *advance, struct allocation *occurrence,
                   struct time_span span)
{
    struct allocation found = { 0 };
    bool fits;

    nodes_unreserve(grid, occurrence);
    if (advance->begun && occurrence == advance->occurrences.items) {
        allocation_copy(&found, occurrence);
        found.start = occurrence->end;
        found.end = span.end;
        fits = span.end <= occurrence->end || nodes_are_free(grid, &found);
        found.start = occurrence->start;
    } else {
        fits = find_nodes(grid, advance, occurrence->site, span, NULL, &found);
    }
    if (fits)
        allocation_copy(occurrence, &found);
    nodes_reserve(grid, occurrence);
    LIST_FREE(found.shares);
    advance_changed(grid, advance);
    return fits;
}

bool advance_move(struct grid *grid, struct advance *advance, struct time_span span)
{
    struct allocation *occurrences = advance->occurrences.items;

    return (advance->occurrences.count == 1 || span.end <= occurrences[1].start) &&
           rebook(grid, advance, &occurrences[0], span);
}

/* ---- Another size ---- */

/* By node, what its runs have. The caller frees it. */
static struct share *measure_use(const struct grid *grid, const struct advance *advance)
{
    struct share *used = g_new0(struct share, (gsize)grid->topology->node_count);

    for (int32_t i = 0; i < advance->runs.count; i++) {
        const struct job *job = advance_run(grid, advance, i);

        for (int32_t j = 0; job && j < job->nodes.shares.count; j++) {
            const struct share *share = &job->nodes.shares.items[j];

            used[share->node].cores += share->cores;
            used[share->node].gpus += share->gpus;
            used[share->node].memory += job->nodes.cover == COVER_ALL ? share->memory : 0;
        }
    }
    return used;
}

static bool holds(const struct grid *grid, const struct allocation *found, const struct share *used)
{
    int32_t missing = 0;

    for (int32_t node = 0; node < grid->topology->node_count; node++)
        missing += used[node].cores > 0;
    for (int32_t i = 0; i < found->shares.count; i++) {
        const struct share *share = &found->shares.items[i];
        const struct share *use = &used[share->node];

        missing -= use->cores > 0 && use->cores <= share->cores && use->gpus <= share->gpus &&
                   use->memory <= share->memory;
    }
    return missing == 0;
}

/* For an occurrence under way: tries the nodes that its jobs use, then all its own, and then any.
 */
static bool find_around_runs(struct grid *grid, const struct advance *advance,
                             const struct allocation *old, int64_t end, struct allocation *found)
{
    g_autofree struct share *used = measure_use(grid, advance);
    g_autofree bool *among = g_new0(bool, (gsize)grid->topology->node_count);

    for (int attempt = 0; attempt < 3; attempt++) {
        for (int32_t i = 0; i < old->shares.count; i++)
            among[old->shares.items[i].node] =
                attempt > 0 || used[old->shares.items[i].node].cores > 0;
        if (find_nodes(grid, advance, old->site, (struct time_span){ grid->now, end },
                       attempt < 2 ? among : NULL, found) &&
            holds(grid, found, used)) {
            found->start = old->start;
            return true;
        }
    }
    return false;
}

bool advance_resize(struct grid *grid, struct advance *advance, const struct need *need,
                    struct time_span span)
{
    struct allocation *old = advance->occurrences.items;
    const int32_t count = advance->occurrences.count;
    struct advance resized = *advance;
    bool fits = count == 1 || span.end <= old[1].start;

    resized.need = need;
    memset(&resized.occurrences, 0, sizeof resized.occurrences);
    for (int32_t i = 0; i < count; i++)
        nodes_unreserve(grid, &old[i]);
    for (int32_t i = 0; fits && i < count; i++) {
        LIST_APPEND(resized.occurrences, (struct allocation){ 0 });

        struct allocation *found = &resized.occurrences.items[i];
        fits = i == 0 && advance->begun
                   ? find_around_runs(grid, &resized, old, span.end, found)
                   : find_nodes(grid, &resized, old[i].site,
                                i == 0 ? span : (struct time_span){ old[i].start, old[i].end },
                                NULL, found);
    }
    for (int32_t i = 0; i < count; i++) {
        if (fits)
            allocation_copy(&old[i], &resized.occurrences.items[i]);
        nodes_reserve(grid, &old[i]);
    }
    advance->need = fits ? need : advance->need;
    drop_occurrences(&resized);
    LIST_FREE(resized.occurrences);
    advance_changed(grid, advance);
    wait_lists_wake_members(grid);
    return fits;
}

/* ---- Nodes that fail ---- */

bool occurrence_is_impaired(const struct grid *grid, const struct allocation *occurrence)
{
    for (int32_t i = 0; i < occurrence->shares.count; i++)
        if (condition_of(grid, ELEMENT_NODE, occurrence->shares.items[i].node) != CONDITION_UP)
            return true;
    return false;
}

void advances_review(struct grid *grid)
{
    for (guint i = 0; grid->advances && i < grid->advances->len; i++) {
        struct advance *advance = grid->advances->pdata[i];

        for (int32_t j = advance->begun; j < advance->occurrences.count; j++) {
            struct allocation *occurrence = &advance->occurrences.items[j];

            if (occurrence_is_impaired(grid, occurrence))
                rebook(grid, advance, occurrence,
                       (struct time_span){ occurrence->start, occurrence->end });
        }
    }
}

/* ---- Its life ---- */

/* A real process holds its cores until it has gone, and from now on by a booking of its own. */
static void end_runs(struct grid *grid, struct advance *advance)
{
    for (int32_t i = 0; i < advance->runs.count; i++) {
        struct job *job = advance_run(grid, advance, i);

        if (!job)
            continue;
        if (job->executed) {
            nodes_uncover(grid, job);
            invoker_overrun(grid, job);
        }
        if (job->ending == OUTCOME_NONE)
            job_set_reason(job, BECAUSE(REASON_RESERVATION_ENDED));
        invoker_stop(grid, job, OUTCOME_DELETED, EXIT_DELETED);
    }
    advance->runs.count = 0;
}

static void end_occurrence(struct grid *grid, struct advance *advance)
{
    struct allocation *occurrences = advance->occurrences.items;

    nodes_unreserve(grid, &occurrences[0]);
    end_runs(grid, advance);
    LIST_FREE(occurrences[0].shares);
    advance->occurrences.count--;
    memmove(occurrences, occurrences + 1, (size_t)advance->occurrences.count * sizeof *occurrences);
    advance->begun = false;
}

void advance_cancel(struct grid *grid, struct advance *advance)
{
    while (advance->occurrences.count > 0)
        end_occurrence(grid, advance);
    advance_remove(grid, advance);
}

void advance_pass_edge(struct grid *grid, struct advance *advance)
{
    if (advance->begun && advance->occurrences.count == 1) {
        advance_cancel(grid, advance);
        return;
    }
    if (advance->begun)
        end_occurrence(grid, advance);
    else
        advance->begun = true;
    advance_changed(grid, advance);
    wait_lists_wake_members(grid);
}
