/* Bounds on when a need could start, so that a search need not try every change of the bookings. */
#include "base/select.h"
#include "resource/consumables.h"
#include "resource/fit_search.h"

/* Each of the node's resources pushes the time on, until all agree. */
static int64_t pieces_earliest(const struct search *search, const struct part *part, int32_t node,
                               int64_t from, int64_t pieces)
{
    const struct profile *profiles = profiles_of(search, node);
    const int64_t length = search->length;
    const int64_t cores =
        must_be_empty(search, node) ? profiles[NODE_CORES].capacity : pieces * part->cores;

    for (int64_t time = from;;) {
        const int64_t asked = time = profile_earliest(&profiles[NODE_CORES], time, length, cores);

        /* All else is held only with cores, so a node that is wholly free has all of it. */
        if (cores == profiles[NODE_CORES].capacity)
            return time;
        if (part->memory)
            time = profile_earliest(&profiles[NODE_MEMORY], time, length,
                                    scale_up(pieces, part->memory, 1));
        if (part->gpus)
            time = profile_earliest(&profiles[NODE_GPUS], time, length, pieces * part->gpus);
        if (part->consumes)
            time = consumables_earliest(search->query->tables, part, node, time, length);
        if (scratch_wanted(search) > 0)
            time = profile_earliest(scratch_of(search, node), time, length, scratch_wanted(search));
        if (time == asked || time == NEVER)
            return search->query->terms && time != NEVER ? barred_until(search, node, time) : time;
    }
}

int64_t search_piece_earliest(const struct search *search, const struct part *part, int32_t node,
                              int64_t from)
{
    return pieces_earliest(search, part, node, from, 1);
}

/* The first candidate from that index on that is worth a look for a start by that time, or their
 * count. */
static inline int32_t next_with_chance(const struct search *search, const struct part *part,
                                       const struct index_list *nodes, int32_t index, int64_t until)
{
    for (;; index++) {
        if (search->outlook)
            index = outlook_skip_busy(search->outlook, index, until);
        if (index == nodes->count || suits(search, part, nodes->items[index]))
            return index;
    }
}

/* A time before which too few nodes can hold the part's pieces. Any time after until stands for all
 * of them. */
static int64_t part_earliest(const struct search *search, const struct part *part, int64_t from,
                             int64_t until)
{
    const struct index_list nodes = candidates(search, part);
    number_list *times = &search->fitter->times;
    int32_t widest = part->cores;

    times->count = 0;
    for (int32_t i = 0; (i = next_with_chance(search, part, &nodes, i, until)) < nodes.count; i++) {
        const int64_t known = search->outlook ? search->outlook->times.items[i] : from;

        LIST_APPEND(*times, known > from
                                ? known
                                : search_piece_earliest(search, part, nodes.items[i], from));
        widest = MAX(widest, search->fitter->topology->nodes[nodes.items[i]].cores);
    }

    const int64_t wanted = nodes_wanted(part, widest);

    return times->count < wanted ? NEVER
                                 : nth_smallest(times->items, times->count, (int32_t)wanted - 1);
}

/* The same for pieces that may share nodes, by the time of each node's first, second and so on. It
 * is dearer, and closer. */
static int64_t shared_part_earliest(const struct search *search, const struct part *part,
                                    int64_t from, int64_t until)
{
    const struct index_list nodes = candidates(search, part);
    number_list *times = &search->fitter->times;

    times->count = 0;
    for (int32_t i = 0; (i = next_with_chance(search, part, &nodes, i, until)) < nodes.count; i++) {
        const int32_t node = nodes.items[i];
        const int32_t most = MIN(search->fitter->topology->nodes[node].cores / part->cores,
                                 part->per_node ? part->per_node : part->count);
        int64_t time = search->outlook ? MAX(from, search->outlook->times.items[i]) : from;

        for (int32_t pieces = 1; pieces <= most && time <= until; pieces++) {
            time = pieces_earliest(search, part, node, time, pieces);
            LIST_APPEND(*times, time);
        }
    }
    return times->count < part->count ? NEVER
                                      : nth_smallest(times->items, times->count, part->count - 1);
}

bool search_part_has_chance(const struct search *search, const struct part *part, int64_t from,
                            int64_t until)
{
    const bool may_share = search->query->need->shape.arrangement == ARRANGE_FREE;

    while (from <= until) {
        const int64_t next = may_share ? shared_part_earliest(search, part, from, until)
                                       : part_earliest(search, part, from, until);

        if (next == from)
            return true;
        from = next;
    }
    return false;
}

/* The next time at which any of the site's bookings begins or ends. */
static int64_t next_change(const struct search *search, int64_t time)
{
    const struct index_list *nodes = &search->fitter->topology->sites[search->query->site].nodes;
    int64_t next;

    profile_at(pool_of(search), time, &next);
    if (search->query->terms && search->query->terms->reservations)
        next = MIN(next, reservations_next_edge(search->query->terms->reservations, time));
    for (int32_t i = 0; i < nodes->count; i++) {
        int64_t until;

        for (int32_t part = NODE_CORES; part <= NODE_GPUS; part++) {
            profile_at(&profiles_of(search, nodes->items[i])[part], time, &until);
            next = MIN(next, until);
        }
        if (search->fitter->topology->consumable_count > 0)
            next = MIN(next, consumables_next_change(search->query->tables, nodes->items[i], time));
        if (scratch_wanted(search) > 0) {
            profile_at(scratch_of(search, nodes->items[i]), time, &until);
            next = MIN(next, until);
        }
    }
    return next;
}

int64_t search_next_chance(const struct search *search, int64_t failed, int64_t until)
{
    const struct need *need = search->query->need;
    int64_t time = failed;

    for (int32_t i = 0; i < need->shape.chunk_count && time != NEVER; i++)
        time = part_earliest(search, &need->parts[i], time, until);
    for (int32_t i = 0; i < need->shape.chunk_count && time == failed; i++)
        if (need->shape.arrangement == ARRANGE_FREE && need->parts[i].count > 1)
            time = shared_part_earliest(search, &need->parts[i], time, until);
    return time > failed ? time : next_change(search, failed);
}
