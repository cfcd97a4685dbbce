/* Hosts that were out of service. Such a host runs nothing for a day or more, while jobs wait that
 * it could have taken and that have no room on the hosts in use. */
#include "calibrate/evidence.h"

#include "waiting/idle_spells.h"

/* Of all the waiting in a spell. The jobs behind such a job wait too, though they fit. */
#define SHARE_IN_NEED 0.3

/* What the samples of waiting before some time add up to. */
struct totals {
    double in_need, unexplained;
};

struct demand {
    const struct evidence *evidence;
    bool for_unused;       /* the samples know nothing of a node that no job used */
    struct totals *before; /* by sample */
};

/* The job, if it waited for hosts then, and the replay has yet to explain that. */
static const struct observation *in_need(const struct demand *demand, int32_t index)
{
    const struct wait_sample *sample = &demand->evidence->samples->list.items[index];
    const struct observation *job = evidence_job(demand->evidence, sample->row);
    const bool at_ceiling =
        sample->cause == CAUSE_USER_CEILING || sample->cause == CAUSE_QUEUE_CEILING;

    if (demand->for_unused ? sample->cause != CAUSE_NO_ROOM
                           : !sample->needs_idle_hosts || at_ceiling)
        return NULL;
    return job && job->scored && job->simulated <= sample->time ? job : NULL;
}

static struct demand add_up(const struct evidence *evidence, bool for_unused)
{
    const struct wait_samples *samples = evidence->samples;
    const struct demand demand = { evidence, for_unused,
                                   g_new0(struct totals, (gsize)samples->list.count + 1) };

    for (int32_t i = 0; i < samples->list.count; i++) {
        const struct observation *job = evidence_job(evidence, samples->list.items[i].row);

        demand.before[i + 1] = demand.before[i];
        if (in_need(&demand, i))
            demand.before[i + 1].in_need += samples->seconds;
        if (job && job->simulated <= samples->list.items[i].time)
            demand.before[i + 1].unexplained += samples->seconds;
    }
    return demand;
}

/* Going by the node on which the job ran in the end. */
static bool would_suit(const struct demand *demand, const struct observation *job, int32_t node)
{
    const struct node *nodes = demand->evidence->grid->nodes;

    if (job->node == NONE)
        return false;
    if (demand->for_unused)
        return nodes_are_alike(&nodes[node], &nodes[job->node]);
    return nodes[node].site == job->site && nodes[node].cores == nodes[job->node].cores &&
           nodes[node].gpus == nodes[job->node].gpus;
}

/* The waiting that the node's absence would explain, or 0 if the log does not bear it out. */
static double explained_by(const struct demand *demand, const struct idle_spell *spell)
{
    const struct evidence *evidence = demand->evidence;
    const int32_t first = evidence_first_sample(evidence, spell->start);
    const int32_t end = evidence_first_sample(evidence, spell->end);
    const double need = demand->before[end].in_need - demand->before[first].in_need;
    const double all = demand->before[end].unexplained - demand->before[first].unexplained;

    if (need < evidence->least_event_gain || need < SHARE_IN_NEED * all ||
        2 * evidence_missing(evidence, spell->start, spell->end) >= spell->end - spell->start)
        return 0;
    for (int32_t i = first; i < end; i++)
        if (in_need(demand, i) && would_suit(demand, in_need(demand, i), spell->node))
            return need;
    return 0;
}

void propose_absences(const struct evidence *evidence, rule_list *rules)
{
    const struct workload *workload = evidence->replay->workload;
    const struct window *window = &evidence->replay->window;
    const struct topology *grid = evidence->grid;
    idle_spell_list spells = idle_spells_find(workload, grid);
    const struct demand demands[] = { add_up(evidence, false), add_up(evidence, true) };
    g_autofree bool *has_change = g_new0(bool, (gsize)grid->node_count + 1);
    GArray *absences = g_array_new(FALSE, FALSE, sizeof(struct absence));
    struct rule rule = { .kind = RULE_ABSENT_HOSTS, .absences = absences };

    for (int32_t i = 0; i < grid->change_count; i++)
        if (grid->changes[i].element == ELEMENT_NODE)
            has_change[grid->changes[i].index] = true;
    for (int32_t i = 0; i < spells.count; i++) {
        struct idle_spell spell = spells.items[i];
        const bool unused = spell.start == workload->start && spell.end == workload->end;

        spell.start = MAX(spell.start, window->start);
        spell.end = MIN(spell.end, window->end);

        const double gain = spell.start < spell.end && !has_change[spell.node]
                                ? explained_by(&demands[unused], &spell)
                                : 0;
        const struct absence absence = { evidence->replay->grid->nodes[spell.node].name,
                                         spell.start, spell.end };

        if (gain > 0)
            g_array_append_val(absences, absence);
        rule.gain = MAX(rule.gain, gain);
    }
    g_ptr_array_add(evidence->lists, absences);
    if (absences->len > 0)
        LIST_APPEND(*rules, rule);
    g_free(demands[0].before);
    g_free(demands[1].before);
    LIST_FREE(spells);
}
