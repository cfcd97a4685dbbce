#include "server/prerequisites.h"

#include "lib/base/pbs_error.h"
#include "lib/script/depend.h"
#include "server/logs.h"
#include "server/store/job_rows.h"
#include "server/store/rows.h"

#include <inttypes.h>
#include <string.h>

#define NOTES_MAX_LENGTH 8192

enum verdict { OPEN, MET, BROKEN };

struct prerequisite {
    int64_t key;
    int64_t child;         /* a family's number */
    int64_t parent, index; /* a job id, which may be that of a whole array */
    int64_t event;         /* enum depend_kind */
    int64_t count;         /* of the array's members; 0 for all */
    int64_t array;         /* it was spelt as one of the kinds for arrays */
    int64_t until;         /* the child does not wait for this, but must start before it */
    int64_t verdict;
    struct family *family; /* the child */
    GQueue *watchers;      /* the parent's dependents; NULL once the parent is forgotten */
    GList link;
};

static const char *const event_names[] = { "started", "ok", "not-ok", "ended", NULL };
static const char *const verdict_names[] = { "open", "met", "broken", NULL };

static const struct row_field fields[] = {
    ROW_FIELD(prerequisite, child),
    ROW_FIELD(prerequisite, parent),
    ROW_FIELD(prerequisite, index),
    ROW_WORD(prerequisite, event, event_names),
    ROW_FIELD(prerequisite, count),
    ROW_FIELD(prerequisite, array),
    ROW_FIELD(prerequisite, until),
    ROW_WORD(prerequisite, verdict, verdict_names),
    { 0 },
};

struct tie {
    struct job_span other;
    struct depend_term term; /* without its job */
};

struct ties {
    GArray *all; /* struct tie */
    int64_t awaited;
};

static struct job_span parent_of(const struct jobs *jobs, const struct prerequisite *item)
{
    struct family *family = g_tree_lookup(jobs->families, &item->parent);

    if (!family)
        return (struct job_span){ 0 };
    if (item->index < 0)
        return family_span(family);
    return (struct job_span){ family, family_member(family, item->index), 1, false };
}

/* ---- Resolving ---- */

struct resolver {
    const struct system *system;
    const struct caller *caller;
    GString *notes;
    struct ties *ties;
};

static void note_ignored(GString *notes, const struct depend_term *term, const char *why)
{
    if (notes->len >= NOTES_MAX_LENGTH)
        return;
    g_string_append_printf(notes, "; dependency %s:%s ignored: %s", term->name, term->job, why);
    if (notes->len >= NOTES_MAX_LENGTH)
        g_string_append(notes, "; further notes are left out");
}

static bool makes_other_wait(const struct depend_term *term)
{
    return term->relation == RELATION_BEFORE && !term->array;
}

static int64_t named_already(const struct ties *ties, const struct family *family)
{
    int64_t count = 0;

    for (guint i = 0; i < ties->all->len; i++) {
        const struct tie *tie = &g_array_index(ties->all, struct tie, i);

        count += makes_other_wait(&tie->term) && tie->other.family == family;
    }
    return count;
}

static int resolve_term(const struct resolver *resolver, const struct depend_term *term,
                        struct error *err)
{
    struct tie tie = { .term = *term };
    const char *flaw = NULL;

    if (term->relation == RELATION_ON) {
        resolver->ties->awaited += term->count;
        return 0;
    }
    if (jobs_find(resolver->system->jobs, term->job, &tie.other, NULL) < 0)
        flaw = "there is no such job";
    else if (term->count > tie.other.count)
        return error_set_pbs(err, PBSE_BADDEPEND, "%s has only %" PRId64 " members", term->job,
                             tie.other.count);
    else if (makes_other_wait(term) &&
             caller_require_job(resolver->caller, tie.other.family, err) < 0)
        return -1;
    else if (makes_other_wait(term) &&
             tie.other.family->awaited <= named_already(resolver->ties, tie.other.family))
        flaw = "it has no depend=on:COUNT left";
    if (flaw && !resolver->system->setup.lenient)
        return tie.other.first ? error_set_pbs(err, PBSE_BADDEPEND, "%s: %s", term->job, flaw)
                               : error_set_pbs(err, PBSE_BADDEPEND, "%s", "");
    tie.term.job = NULL;
    if (flaw)
        note_ignored(resolver->notes, term, flaw);
    else
        g_array_append_val(resolver->ties->all, tie);
    return 0;
}

/* Whether the family, or a job that is to wait for it, is among those that it would wait for. */
static bool closes_circle(const struct jobs *jobs, const struct ties *ties,
                          const struct family *family)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();

    if (family)
        g_hash_table_add(waiting, (void *)family);
    for (guint i = 0; i < ties->all->len; i++) {
        const struct tie *tie = &g_array_index(ties->all, struct tie, i);

        if (makes_other_wait(&tie->term) && tie->other.family == family)
            return true;
        if (makes_other_wait(&tie->term))
            g_hash_table_add(waiting, tie->other.family);
        else if (tie->term.relation == RELATION_AFTER)
            g_ptr_array_add(awaited, tie->other.family);
    }
    while (g_hash_table_size(waiting) > 0 && awaited->len > 0) {
        struct family *next = g_ptr_array_steal_index(awaited, awaited->len - 1);

        if (g_hash_table_contains(waiting, next))
            return true;
        if (!g_hash_table_add(seen, next) || !next->prerequisites)
            continue;
        for (guint i = 0; i < next->prerequisites->len; i++) {
            const struct prerequisite *item = next->prerequisites->pdata[i];

            if (item->verdict == OPEN && !item->until)
                g_ptr_array_add(awaited, parent_of(jobs, item).family);
        }
    }
    return false;
}

void ties_destroy(struct ties *ties)
{
    if (ties)
        g_array_unref(ties->all);
    g_free(ties);
}

struct ties *ties_resolve(const struct system *system, const char *depend,
                          const struct family *family, const struct caller *caller, GString *notes,
                          struct error *err)
{
    struct depend_list list = { 0 };
    g_autoptr(ties_t) ties = g_new0(struct ties, 1);
    const struct resolver resolver = { system, caller, notes, ties };

    ties->all = g_array_new(false, false, sizeof(struct tie));

    int result = depend && *depend ? depend_parse(&list, depend, err) : 0;
    for (size_t i = 0; result == 0 && i < list.count; i++)
        result = resolve_term(&resolver, &list.terms[i], err);
    depend_clear(&list);
    if (result == 0 && closes_circle(system->jobs, ties, family))
        result = error_set_pbs(err, PBSE_BADDEPEND, "the jobs would wait for each other");
    return result < 0 ? NULL : g_steal_pointer(&ties);
}

/* ---- Judging ---- */

static enum verdict judge(const struct prerequisite *item, struct job_span parent)
{
    const struct family *all = parent.family;
    const struct live_job *one = parent.whole_array ? NULL : parent.first;
    const int64_t done = one ? one->state == JOB_DONE : all->done;
    const int64_t started = one ? one->run_count > 0 : all->started;
    const int64_t succeeded = one ? done && one->outcome == OUTCOME_SUCCEEDED : all->succeeded;
    const int64_t skipped = one ? done && !started : all->skipped;
    /* For each event, how many have done so, and how many never will. */
    const int64_t tallies[][2] = {
        [DEPEND_STARTED] = { started, skipped },
        [DEPEND_OK] = { succeeded, done - succeeded },
        [DEPEND_NOT_OK] = { done - succeeded, succeeded },
        [DEPEND_ANY] = { done, 0 },
    };
    const int64_t needed = item->count ? item->count : parent.count;

    if (tallies[item->event][0] >= needed)
        return item->until ? BROKEN : MET;
    if (parent.count - tallies[item->event][1] < needed)
        return item->until ? MET : BROKEN;
    return OPEN;
}

static void save(struct system *system, const struct prerequisite *item)
{
    row_put_fields(system->store, "prerequisite", item->key, fields, item);
}

static bool holds_back(const struct prerequisite *item)
{
    return !item->until && item->verdict != MET;
}

static struct job_name parent_name(const struct system *system, const struct prerequisite *item)
{
    struct job_name name;

    job_name_format(item->parent, item->index, system->setup.name, name.text);
    return name;
}

static void review(struct system *system, const GQueue *dependents, struct job_span parent)
{
    for (const GList *link = dependents->head; link; link = link->next) {
        struct prerequisite *item = link->data;
        struct family *child = item->family;

        if (item->verdict != OPEN || judge(item, parent) == OPEN)
            continue;
        item->verdict = judge(item, parent);
        save(system, item);
        if (item->verdict == MET && !item->until) {
            child->open--;
            if (!family_is_array(child))
                log_job(system, LOG_JOB, child->members, "Dependency on job %s released.",
                        parent_name(system, item).text);
        }
        if (item->verdict == BROKEN || (!item->until && child->open == 0))
            g_queue_push_tail(&system->jobs->to_judge, child);
    }
}

void prerequisites_learn(struct system *system, struct live_job *job)
{
    review(system, &job->dependents, (struct job_span){ job->family, job, 1, false });
    review(system, &job->family->dependents, family_span(job->family));
}

static void abort_members(struct system *system, const struct prerequisite *broken)
{
    const struct family *family = broken->family;
    g_autofree char *reason = g_strconcat("Job deleted as result of dependency on job ",
                                          parent_name(system, broken).text, NULL);

    for (int64_t i = 0; i < family->size; i++) {
        const struct live_job *job = &family->members[i];

        /* A manager may have lifted the hold. */
        if (job->state < JOB_RUNNING &&
            (broken->until ? job->run_count == 0 : (job->holds & HOLD_DEPEND) != 0))
            engine_abort(system->engine, live_job_id(job), reason, NULL);
    }
}

static void enforce(struct system *system, struct family *family)
{
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];

        if (item->verdict == BROKEN && family->done < family->size)
            abort_members(system, item);
    }
    for (int64_t i = 0; family->open + family->awaited == 0 && i < family->size; i++) {
        struct live_job *job = &family->members[i];

        if (job->state != JOB_DONE && job->holds & HOLD_DEPEND)
            system_set_holds(system, job, job->holds & ~HOLD_DEPEND);
    }
}

bool prerequisites_enforce(struct system *system)
{
    const bool news = system->jobs->to_judge.length > 0;

    for (struct family *family; (family = g_queue_pop_head(&system->jobs->to_judge));)
        enforce(system, family);
    return news;
}

/* ---- Making and forgetting ---- */

static void attach(struct prerequisite *item, struct family *child, struct job_span parent)
{
    item->family = child;
    item->link.data = item;
    if (parent.first) {
        item->watchers =
            parent.whole_array ? &parent.family->dependents : &parent.first->dependents;
        g_queue_push_tail_link(item->watchers, &item->link);
    }
    if (!child->prerequisites)
        child->prerequisites = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(child->prerequisites, item);
    child->open += holds_back(item);
}

static void add(struct system *system, struct family *child, struct job_span parent,
                const struct depend_term *term)
{
    struct prerequisite *item = g_new(struct prerequisite, 1);

    *item = (struct prerequisite){
        .key = system->next_prerequisite++,
        .child = child->number,
        .parent = parent.family->number,
        .index = parent.whole_array ? JOB_ID_WHOLE_ARRAY : parent.first->index,
        .event = term->kind,
        .count = makes_other_wait(term) ? 0 : term->count,
        .array = term->array,
        .until = term->relation == RELATION_BEFORE && term->array,
    };
    item->verdict = judge(item, parent);
    attach(item, child, parent);
    save(system, item);
    if (g_queue_peek_tail(&system->jobs->to_judge) != child)
        g_queue_push_tail(&system->jobs->to_judge, child);
}

static void drop_own(struct system *system, struct family *family)
{
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        struct prerequisite *item = family->prerequisites->pdata[i];

        if (item->watchers)
            g_queue_unlink(item->watchers, &item->link);
        store_delete(system->store, STORE_SERVER, "prerequisite", item->key);
    }
    g_clear_pointer(&family->prerequisites, g_ptr_array_unref);
    family->open = 0;
}

bool prerequisites_set(struct system *system, struct family *family, const struct ties *ties)
{
    bool doomed = false;

    drop_own(system, family);
    family->awaited = ties->awaited;
    for (guint i = 0; i < ties->all->len; i++) {
        const struct tie *tie = &g_array_index(ties->all, struct tie, i);

        if (!makes_other_wait(&tie->term)) {
            add(system, family, tie->other, &tie->term);
            continue;
        }
        add(system, tie->other.family, family_span(family), &tie->term);
        tie->other.family->awaited--;
        job_rows_save_family(system->store, tie->other.family);
    }
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++)
        doomed |= ((const struct prerequisite *)family->prerequisites->pdata[i])->verdict == BROKEN;
    return doomed || family->open + family->awaited > 0;
}

static void orphan(GQueue *dependents)
{
    for (const GList *link; (link = g_queue_pop_head_link(dependents));)
        ((struct prerequisite *)link->data)->watchers = NULL;
}

void prerequisites_forget(struct system *system, struct family *family)
{
    drop_own(system, family);
    orphan(&family->dependents);
    for (int64_t i = 0; i < family->size; i++)
        orphan(&family->members[i].dependents);
}

static int load_one(const struct store_row *row, void *context, struct error *err)
{
    const struct jobs *jobs = context;
    struct prerequisite item = { .key = row->key };

    if (row_read_fields(row, fields, &item, err) < 0)
        return -1;

    struct family *child = g_tree_lookup(jobs->families, &item.child);
    const struct job_span parent = parent_of(jobs, &item);
    if (!child || (item.verdict == OPEN && !parent.first))
        return row_damaged(row, err);
    attach(g_memdup2(&item, sizeof item), child, parent);
    return 0;
}

int prerequisites_load(struct system *system, struct error *err)
{
    return store_each(system->store, STORE_SERVER, "prerequisite", load_one, system->jobs, err);
}

/* ---- Showing ---- */

/* Ids of one kind that follow each other share the kind's name. */
static void append_term(GString *text, GString *kind, const char *relation, int64_t event,
                        bool array, const char *id)
{
    static const char *const events[] = {
        [DEPEND_STARTED] = "", [DEPEND_OK] = "ok", [DEPEND_NOT_OK] = "notok", [DEPEND_ANY] = "any"
    };
    g_autofree char *name =
        g_strconcat(relation, array && event == DEPEND_STARTED ? "start" : events[event],
                    array ? "array" : "", NULL);

    if (strcmp(kind->str, name) != 0)
        g_string_append_printf(text, "%s%s", text->len ? "," : "", name);
    g_string_assign(kind, name);
    g_string_append_printf(text, ":%s", id);
}

void prerequisites_describe(const struct system *system, const struct family *family,
                            const struct live_job *job, GString *text)
{
    g_autoptr(GString) kind = g_string_new(NULL);
    struct job_name id;

    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];

        if (item->verdict == MET)
            continue;
        id = parent_name(system, item);
        if (item->count && item->index == JOB_ID_WHOLE_ARRAY)
            g_snprintf(id.text, sizeof id.text, "%" PRId64 "[][%" PRId64 "].%s", item->parent,
                       item->count, system->setup.name);
        append_term(text, kind, item->until ? "before" : "after", item->event, item->array,
                    id.text);
    }
    for (const GList *link = job ? job->dependents.head : NULL; link; link = link->next) {
        const struct prerequisite *item = link->data;

        if (item->until || (item->event == DEPEND_STARTED && item->verdict == MET))
            continue;
        job_name_format(item->child,
                        family_is_array(item->family) ? JOB_ID_WHOLE_ARRAY : JOB_ID_NO_INDEX,
                        system->setup.name, id.text);
        append_term(text, kind, "before", item->event, false, id.text);
    }
    if (family->awaited > 0)
        g_string_append_printf(text, "%son:%" PRId64, text->len ? "," : "", family->awaited);
}
