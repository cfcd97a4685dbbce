/* Whether a job's cores lie where it asked for them: at which sites, on which nodes, on how many.
 */
#include "audit/ledger.h"

#include <string.h>

static bool lists(const char *words, const char *word)
{
    const size_t length = strlen(word);

    for (const char *at = words; at && length > 0 && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

/* The amounts are checked by themselves. */
static bool is_consumable(const struct topology *grid, const char *property)
{
    const size_t length = strcspn(property, "=");

    for (int32_t i = 0; i < grid->consumable_count && property[length]; i++)
        if (strncmp(grid->consumables[i], property, length) == 0 && !grid->consumables[i][length])
            return true;
    return false;
}

static bool has_all(const struct topology *grid, const struct node *node, char *const *properties)
{
    for (char *const *wanted = properties; *wanted; wanted++)
        if (!lists(node->properties, *wanted) && strcmp(node->name, *wanted) != 0 &&
            strcmp(grid->sites[node->site].name, *wanted) != 0 &&
            g_strcmp0(node->arch, *wanted) != 0 && g_strcmp0(node->os, *wanted) != 0 &&
            !is_consumable(grid, *wanted))
            return false;
    return true;
}

/* How many of the run's cores are on nodes that meet the need. */
static int64_t cores_that_meet(const struct ledger *ledger, const struct audited_job *run,
                               const struct audited_need *need)
{
    g_auto(GStrv) properties = need->kind == NEED_PROPERTIES
                                   ? g_strsplit(ledger_file_name(ledger, need->subject), ":", -1)
                                   : NULL;
    int64_t cores = 0;

    for (struct node_cursor at = { 0 }; job_next_node(ledger, run, &at);) {
        const struct node *node = &ledger->grid->nodes[at.node];

        if (properties ? has_all(ledger->grid, node, properties)
                       : need->subject == (need->kind == NEED_PART ? node->site : at.node))
            cores += at.cores;
    }
    return cores;
}

/* Maui takes nodes=N at one core each as N cores anywhere. */
static bool asks_only_for_cores(const struct ledger *ledger, const struct audited_job *job,
                                const struct audited_need *need)
{
    const struct site_policy *policy = ledger->grid->rules.policy;

    return need->kind == NEED_NODES && need->amount == job->cores &&
           g_str_equal(ledger_option(ledger, "discipline"), "maui") &&
           !(policy && policy->pass.exact_nodes);
}

static void check_spread(const struct ledger *ledger, const struct audited_job *job,
                         const struct audited_need *need)
{
    const struct audited_job *run = job_first_part(ledger, job);
    int32_t last = NONE;
    int32_t nodes = 0;

    for (struct node_cursor at = { 0 }; job_next_node(ledger, run, &at); last = at.node)
        nodes += at.node != last;
    if (need->kind == NEED_PACK ? nodes > 1
                                : nodes < need->amount && !asks_only_for_cores(ledger, job, need))
        ledger_fault(ledger, job->origin, "job %s runs on %d node%s, and asked for %" PRId64,
                     job->id, nodes, nodes == 1 ? "" : "s",
                     need->kind == NEED_PACK ? 1 : need->amount);
}

void layout_check(const struct ledger *ledger, const struct audited_need *first,
                  const struct audited_need *end)
{
    const struct audited_job *job = ledger_job(ledger, first->job);
    sum_t wanted = 0;

    if (first->kind == NEED_NODES || first->kind == NEED_PACK) {
        check_spread(ledger, job, first);
        return;
    }
    for (const struct audited_need *need = first; need < end; need++)
        wanted += need->amount;

    const struct audited_job *run = job_first_part(ledger, job);

    for (int32_t at = job->earlier; cores_that_meet(ledger, run, first) >= wanted;
         at = run->earlier) {
        if (at == NONE || ledger_job(ledger, at)->cores != job->cores)
            return;
        run = ledger_job(ledger, at);
    }
    job = run->interrupted ? run : job;
    /* A run has one start, so parts that are all in it start together. */
    if (first->kind == NEED_PART)
        ledger_fault(ledger, job->origin, "job %s starts at %s without all of its part at %s",
                     job->id, SECONDS(job->start), ledger->grid->sites[first->site].name);
    else if (first->kind == NEED_HOST)
        ledger_fault(ledger, job->origin, "job %s runs without the cores that it asked of node %s",
                     job->id, ledger->grid->nodes[first->subject].name);
    else
        ledger_fault(ledger, job->origin, "job %s runs on a node that lacks %s", job->id,
                     ledger_file_name(ledger, first->subject));
}
