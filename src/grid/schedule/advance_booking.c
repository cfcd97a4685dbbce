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
                       struct time_span span, struct allocation *found)
{
    const struct reservations *stated = grid->steward ? grid->steward->reservations : NULL;
    g_autofree bool *named =
        stated ? g_new(bool, (gsize)grid->steward->policy->reservations.count) : NULL;
    const struct fit_terms terms = { stated, .applicant = { named, KNOWN_ALL, NEVER } };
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
        reservations_name(stated, (const char *[]){ advance->user, advance->group, NULL }, named);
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
        if (!find_nodes(grid, advance, site, spans[i], &advance->occurrences.items[i])) {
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
        fits = find_nodes(grid, advance, occurrence->site, span, &found);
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
