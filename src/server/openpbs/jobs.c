#include "server/openpbs/jobs.h"

#include "batch/attributes/select_text.h"
#include "batch/request/implied_select.h"
#include "batch/rules/prerequisites.h"
#include "lib/script/job_values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define OPENPBS_EXIT_CPUT (-28)
#define OPENPBS_EXIT_WALLTIME (-29)

enum substate {
    SUBSTATE_QUEUED = 10,
    SUBSTATE_STAGING_IN = 11,
    SUBSTATE_HELD = 20,
    SUBSTATE_DEPENDS = 22,
    SUBSTATE_WAITING = 30,
    SUBSTATE_RUNNING = 42,
    SUBSTATE_SUSPENDED = 43,
    SUBSTATE_STAGING_OUT = 51,
    SUBSTATE_BEGUN = 70,
    SUBSTATE_TERMINATED = 91,
    SUBSTATE_FINISHED = 92,
    SUBSTATE_FAILED = 93,
};

/* These hold also for a job at another server. */
static bool waits(const struct live_job *job)
{
    return strchr("TQHW", live_job_letter(job)) != NULL;
}

bool openpbs_has_run(const struct live_job *job)
{
    return job->away ? job->away->started && !waits(job) : live_job_has_run(job);
}

static bool is_held(const struct live_job *job)
{
    if (!job->away || !job->away->shown)
        return job->holds & (HOLDS_BY_PEOPLE | HOLD_DEPEND);

    const char *holds = packed_value(job->away->shown, "Hold_Types", NULL);
    return holds && strpbrk(holds, "sou");
}

struct array_summary array_summarise(const struct family *family)
{
    struct array_summary array = { .family = family, .start = NEVER };

    for (const struct live_job *job = family->members; job < family->members + family->size;
         job++) {
        if (job->run_count > 0)
            array.start = MIN(array.start, job->start);
        if (job->away && job->away->started)
            array.start = MIN(array.start, job->modified);
        if (waits(job) && !array.waiting)
            array.waiting = job;
        array.queued += waits(job);
        array.running += strchr("RS", live_job_letter(job)) != NULL;
        array.exiting += live_job_letter(job) == 'E';
        if (job->state != JOB_DONE)
            continue;
        array.ended++;
        array.never_ran += !openpbs_has_run(job);
        array.failed |= job->outcome != OUTCOME_SUCCEEDED;
        if (!array.last || job->done >= array.last->done)
            array.last = job;
    }
    return array;
}

/* A member that waits is Q whatever keeps it back: its array shows that. */
char openpbs_state(const struct live_job *job)
{
    if (job->state == JOB_DONE)
        return family_is_complete(job->family) ? 'F' : 'X';
    if (job->index >= 0 && waits(job))
        return 'Q';
    return live_job_letter(job);
}

char openpbs_array_state(const struct array_summary *array)
{
    const struct live_job *next = array->waiting;

    if (family_is_complete(array->family))
        return 'F';
    if (next && is_held(next))
        return 'H';
    if (array->start != NEVER)
        return 'B';
    return next && live_job_letter(next) == 'W' ? 'W' : 'Q';
}

static int32_t substate_while(char state, const struct live_job *job)
{
    switch (state) {
    case 'H':
        return job->holds & HOLD_DEPEND ? SUBSTATE_DEPENDS : SUBSTATE_HELD;
    case 'W':
        return SUBSTATE_WAITING;
    case 'B':
        return SUBSTATE_BEGUN;
    case 'R':
        return SUBSTATE_RUNNING;
    case 'S':
        return SUBSTATE_SUSPENDED;
    case 'E':
        return SUBSTATE_STAGING_OUT;
    default:
        return job && job->state == JOB_STAGING_IN ? SUBSTATE_STAGING_IN : SUBSTATE_QUEUED;
    }
}

/* A job that was given up before it ran counts as finished, and not as failed. */
int32_t openpbs_substate(const struct live_job *job)
{
    if (job->state != JOB_DONE)
        return substate_while(job->letter, job);
    if (job->outcome == OUTCOME_DELETED)
        return SUBSTATE_TERMINATED;
    return openpbs_has_run(job) && job->exit_status != 0 ? SUBSTATE_FAILED : SUBSTATE_FINISHED;
}

int32_t openpbs_array_substate(const struct array_summary *array)
{
    const char state = openpbs_array_state(array);

    if (state != 'F')
        return substate_while(state, array->waiting);
    if (array->last->outcome == OUTCOME_DELETED)
        return SUBSTATE_TERMINATED;
    return array->failed && array->start != NEVER ? SUBSTATE_FAILED : SUBSTATE_FINISHED;
}

int32_t openpbs_status_for(int32_t torques_status)
{
    if (torques_status == EXIT_WALLTIME)
        return OPENPBS_EXIT_WALLTIME;
    return torques_status == EXIT_CPUT ? OPENPBS_EXIT_CPUT : torques_status;
}

int32_t openpbs_exit_status(const struct live_job *job)
{
    return openpbs_status_for((int32_t)job->exit_status);
}

char *openpbs_indexes_waiting(const struct family *family)
{
    const struct live_job *const members = family->members;
    const int64_t step = family->size > 1 ? members[1].index - members[0].index : 1;
    GString *text = g_string_new(NULL);

    for (int64_t first = 0, last; first < family->size; first = last + 1) {
        last = first;
        if (!waits(&members[first]))
            continue;
        while (last + 1 < family->size && waits(&members[last + 1]) &&
               members[last + 1].index - members[last].index == step)
            last++;
        g_string_append_printf(text, "%s%" PRId64, text->len ? "," : "", members[first].index);
        if (last > first)
            g_string_append_printf(text, "%c%" PRId64, last > first + 1 ? '-' : ',',
                                   members[last].index);
        if (last > first + 1 && step > 1)
            g_string_append_printf(text, ":%" PRId64, step);
    }
    return g_string_free(text->len ? text : g_string_append_c(text, '-'), false);
}

char *openpbs_indexes_submitted(const struct family *family)
{
    const char *range = packed_value(family->attributes, "job_array_request", NULL);

    return range ? g_strndup(range, strcspn(range, "%")) : g_strdup("");
}

/* ---- Dependencies ---- */

#define KINDS (DEPEND_ANY + 1)

/* The ids of each kind on one side, and the order in which the kinds first came. */
struct terms {
    GString *ids[KINDS];
    enum depend_kind order[KINDS];
    size_t count;
};

static void add_term(struct terms *terms, const struct batch *batch, enum depend_kind kind,
                     int64_t number, int64_t index)
{
    if (!terms->ids[kind]) {
        terms->ids[kind] = g_string_new(NULL);
        terms->order[terms->count++] = kind;
    }
    g_string_append_printf(terms->ids[kind], ":%s@%s", batch_name_of(batch, number, index).text,
                           batch->terms.name);
}

static void write_terms(GString *text, const char *relation, struct terms *terms)
{
    static const char *const kinds[] = {
        [DEPEND_STARTED] = "", [DEPEND_OK] = "ok", [DEPEND_NOT_OK] = "notok", [DEPEND_ANY] = "any"
    };

    for (size_t i = 0; i < terms->count; i++) {
        g_autoptr(GString) ids = terms->ids[terms->order[i]];

        g_string_append_printf(text, "%s%s%s%s", text->len ? "," : "", relation,
                               kinds[terms->order[i]], ids->str);
    }
}

char *openpbs_depend(const struct batch *batch, const struct family *family,
                     const struct live_job *job)
{
    GString *text = g_string_new(NULL);
    struct terms after = { 0 };
    struct terms before = { 0 };

    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];

        if (item->dependency.verdict != VERDICT_MET)
            add_term(&after, batch, item->dependency.kind, item->parent, item->index);
    }
    for (const GList *link = job ? job->watchers.head : family->watchers.head; link;
         link = link->next) {
        const struct prerequisite *item = link->data;

        if (item->dependency.kind != DEPEND_STARTED || item->dependency.verdict != VERDICT_MET)
            add_term(&before, batch, item->dependency.kind, item->child->number,
                     family_is_array(item->child) ? JOB_ID_WHOLE_ARRAY : JOB_ID_NO_INDEX);
    }
    write_terms(text, "after", &after);
    write_terms(text, "before", &before);
    if (family->awaited > 0)
        g_string_append_printf(text, "%son:%" PRId64, text->len ? "," : "", family->awaited);
    return g_string_free(text, false);
}

/* ---- Resources ---- */

static int compare_resources(const void *a, const void *b)
{
    return g_ascii_strcasecmp(((const struct attribute *)a)->resource,
                              ((const struct attribute *)b)->resource);
}

void openpbs_sort_resources(struct attribute_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_resources);
}

void openpbs_list_resources(const struct batch *batch, GBytes *attributes,
                            struct attribute_list *out)
{
    g_auto(attribute_list_t) all = { 0 };
    g_auto(attribute_list_t) resources = { 0 };

    for (struct packed_entry entry = { 0 }; packed_next(attributes, &entry);)
        if (*entry.name == '(' || strcmp(entry.name, RESOURCE_LIST) == 0)
            list_add(&all, entry.name, entry.resource, entry.value);
    select_add_totals(&all, &batch->config->server);
    list_copy(&resources, &all, RESOURCE_LIST, NULL);
    attributes_remove(&resources, RESOURCE_LIST, "neednodes");
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i].name, JOB_WIDE) == 0)
            list_set(&resources, RESOURCE_LIST, all.items[i].resource, all.items[i].value);
    openpbs_sort_resources(&resources);
    list_copy(out, &resources, NULL, NULL);
}

void openpbs_list_usage(const struct system *system, const struct live_job *job,
                        struct attribute_list *out)
{
    static const char name[] = "resources_used";
    const struct measured_use use =
        accounted_use(&(struct accounted_run){ .used = live_job_used(job, batch_now(system->batch)),
                                               .measured = job->real ? &job->real->use : NULL,
                                               .slots = job->slots,
                                               .slot_count = job->slot_count });
    int64_t cores = 0;
    char size[32];

    for (int32_t i = 0; i < job->slot_count; i++)
        cores += job->slots[i].count;
    list_add_number(out, name, "cpupercent",
                    use.walltime >= SECOND ? scale_down(use.cput, 100, use.walltime) : 0);
    list_add(out, name, "cput", format_clock(use.cput).text);
    g_snprintf(size, sizeof size, "%" PRId64 "kb", use.mem / 1024);
    list_add(out, name, "mem", size);
    list_add_number(out, name, "ncpus", cores);
    g_snprintf(size, sizeof size, "%" PRId64 "kb", use.vmem / 1024);
    list_add(out, name, "vmem", size);
    list_add(out, name, "walltime", format_clock(use.walltime).text);
}
