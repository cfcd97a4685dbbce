#include "batch/rules/prerequisites.h"

#include "batch/jobs/notes.h"
#include "lib/base/pbs_error.h"

#include <inttypes.h>
#include <string.h>

/* A term, and the jobs that it names. */
struct named {
    struct depend_term term; /* without its job */
    struct job_span span;    /* empty if they are forgotten */
    int64_t number, index;
    struct parent_totals totals;
    bool lost; /* there is no such job, and so the term is broken */
};

struct resolved_depend {
    GArray *named;
    int64_t awaited;
};

/* The jobs that it names; none once they are forgotten. */
static struct job_span parent_of(const struct jobs *jobs, const struct prerequisite *item)
{
    struct family *family = g_tree_lookup(jobs->families, &item->parent);

    if (!family)
        return (struct job_span){ 0 };
    if (item->index < 0)
        return family_span(family);
    return (struct job_span){ family, family_member(family, item->index), 1, false };
}

static struct parent_totals totals_of(struct job_span span)
{
    return span.whole_array ? span.family->totals
                            : parent_totals_of(live_job_milestones(span.first));
}

static struct named name_span(struct job_span span, struct depend_term term)
{
    term.job = NULL;
    return (struct named){ term,
                           span,
                           span.family->number,
                           span.whole_array ? JOB_ID_WHOLE_ARRAY : span.first->index,
                           totals_of(span),
                           false };
}

/* ---- Resolving ---- */

struct resolver {
    const struct batch *batch;
    const struct caller *caller;
    struct attribute_list *notes;
    struct resolved_depend *resolved;
};

static bool makes_other_wait(const struct depend_term *term)
{
    return term->relation == RELATION_BEFORE && !term->array;
}

static void count_forgotten(int64_t number, int64_t index, const struct ending *ending,
                            void *context)
{
    struct named *named = context;

    named->number = number;
    if (named->index == JOB_ID_NO_INDEX && index != JOB_ID_NO_INDEX)
        named->index = JOB_ID_WHOLE_ARRAY;
    parent_totals_count(&named->totals,
                        (struct milestones){ ending->started, true, ending->succeeded }, 1);
}

static bool find_named(const struct batch *batch, const struct depend_term *term,
                       struct named *named)
{
    struct job_span span;
    struct job_id id;

    if (jobs_find(batch->jobs, term->job, &span, NULL) == 0) {
        *named = name_span(span, *term);
        return true;
    }
    if (job_id_parse(term->job, &id, NULL) < 0)
        return false;
    *named = (struct named){ .term = *term, .index = id.index };
    named->term.job = NULL;
    /* OpenPBS takes a job that waits for one which it does not know, and then gives it up. */
    if (batch->terms.dialect == DIALECT_OPENPBS && !batch->terms.lenient) {
        named->number = id.number;
        named->lost = term->relation == RELATION_AFTER;
        return named->lost;
    }
    return history_visit(batch->history, term->job, count_forgotten, named);
}

/* How many more jobs may make that family wait for them. */
static int64_t places_left(const struct resolved_depend *resolved, const struct family *family)
{
    int64_t left = family ? family->awaited : 0;

    for (guint i = 0; i < resolved->named->len; i++) {
        const struct named *named = &g_array_index(resolved->named, struct named, i);

        left -= makes_other_wait(&named->term) && named->span.family == family;
    }
    return left;
}

static int ignore_or_refuse(const struct resolver *resolver, const struct depend_term *term,
                            bool found, struct error *err)
{
    const char *flaw = found ? "it has no depend=on:COUNT left" : "there is no such job";

    if (resolver->batch->terms.lenient) {
        notes_add(resolver->notes, JOB_NOTES, "dependency %s:%s ignored: %s", term->name, term->job,
                  flaw);
        return 0;
    }
    return found ? error_set_pbs(err, PBSE_BADDEPEND, "%s: %s", term->job, flaw)
                 : error_set_pbs(err, PBSE_BADDEPEND, "%s", "");
}

static int resolve_term(const struct resolver *resolver, const struct depend_term *term,
                        struct error *err)
{
    struct named named;

    if (term->relation == RELATION_ON) {
        resolver->resolved->awaited += term->count;
        return 0;
    }
    if (!find_named(resolver->batch, term, &named))
        return ignore_or_refuse(resolver, term, false, err);
    if (term->count > named.totals.jobs)
        return error_set_pbs(err, PBSE_BADDEPEND, "%s has only %" PRId64 " members", term->job,
                             named.totals.jobs);
    if (makes_other_wait(term) && named.span.family &&
        caller_require_job(resolver->caller, named.span.family, err) < 0)
        return -1;
    if (makes_other_wait(term) && places_left(resolver->resolved, named.span.family) <= 0)
        return ignore_or_refuse(resolver, term, true, err);
    g_array_append_val(resolver->resolved->named, named);
    return 0;
}

/* Whether the family, or a job that is to wait for it, is among those that it would wait for. */
static bool closes_circle(const struct jobs *jobs, const struct resolved_depend *resolved,
                          const struct family *family)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();

    if (family)
        g_hash_table_add(waiting, (void *)family);
    for (guint i = 0; i < resolved->named->len; i++) {
        const struct named *named = &g_array_index(resolved->named, struct named, i);

        if (makes_other_wait(&named->term) && named->span.family == family)
            return true;
        if (makes_other_wait(&named->term))
            g_hash_table_add(waiting, named->span.family);
        else if (named->term.relation == RELATION_AFTER && named->span.family)
            g_ptr_array_add(awaited, named->span.family);
    }
    while (g_hash_table_size(waiting) > 0 && awaited->len > 0) {
        struct family *next = g_ptr_array_steal_index(awaited, awaited->len - 1);

        if (g_hash_table_contains(waiting, next))
            return true;
        if (!g_hash_table_add(seen, next) || !next->prerequisites)
            continue;
        for (guint i = 0; i < next->prerequisites->len; i++) {
            const struct prerequisite *item = next->prerequisites->pdata[i];

            if (item->dependency.verdict == VERDICT_OPEN && !item->dependency.until)
                g_ptr_array_add(awaited, parent_of(jobs, item).family);
        }
    }
    return false;
}

void resolved_depend_destroy(resolved_depend_t *resolved)
{
    if (resolved)
        g_array_unref(resolved->named);
    g_free(resolved);
}

resolved_depend_t *depend_resolve(const struct batch *batch, const char *depend,
                                  const struct family *family, const struct caller *caller,
                                  struct attribute_list *notes, struct error *err)
{
    struct depend_list list = { 0 };
    g_autoptr(resolved_depend_t) resolved = g_new0(struct resolved_depend, 1);
    const struct resolver resolver = { batch, caller, notes, resolved };

    resolved->named = g_array_new(false, false, sizeof(struct named));

    int result = depend && *depend ? depend_parse(&list, depend, err) : 0;
    for (size_t i = 0; result == 0 && i < list.count; i++)
        result = resolve_term(&resolver, &list.terms[i], err);
    depend_clear(&list);
    if (result == 0 && closes_circle(batch->jobs, resolved, family))
        result = error_set_pbs(err, PBSE_BADDEPEND, "the jobs would wait for each other");
    return result < 0 ? NULL : g_steal_pointer(&resolved);
}

/* ---- Acting on verdicts ---- */

static void notify(const struct batch *batch, enum notice_kind kind,
                   const struct prerequisite *item)
{
    batch_notify(batch, (struct notice){ kind, item->child->members, .prerequisite = item });
}

void prerequisites_learn(struct batch *batch, struct live_job *job)
{
    const struct parent_totals own = parent_totals_of(live_job_milestones(job));
    GQueue decided = G_QUEUE_INIT;

    dependencies_review(&job->watchers, &own, &decided);
    dependencies_review(&job->family->watchers, &job->family->totals, &decided);
    for (const struct prerequisite *item; (item = g_queue_pop_head(&decided));) {
        const bool broken = item->dependency.verdict == VERDICT_BROKEN;

        notify(batch, NOTICE_PREREQUISITE_CHANGED, item);
        if (!broken && !item->dependency.until && !family_is_array(item->child))
            notify(batch, NOTICE_PREREQUISITE_MET, item);
        if (broken || (!item->dependency.until && item->child->dependant.unmet == 0))
            g_queue_push_tail(&batch->jobs->to_judge, item->child);
    }
}

static void abort_members(struct batch *batch, const struct prerequisite *broken)
{
    const struct family *family = broken->child;
    g_autofree char *reason =
        g_strconcat("Job deleted as result of dependency on job ",
                    batch_name_of(batch, broken->parent, broken->index).text, NULL);

    for (struct live_job *job = family->members; job < family->members + family->size; job++) {
        /* A manager may have lifted the hold. */
        if (job->state >= JOB_RUNNING ||
            (broken->dependency.until ? job->run_count > 0 : !(job->holds & HOLD_DEPEND)))
            continue;
        job->dependency_broken = true;
        engine_abort(batch->engine, live_job_id(job), reason, NULL);
    }
}

static bool is_free(const struct family *family)
{
    return family->dependant.unmet + family->awaited == 0;
}

static void enforce(struct batch *batch, struct family *family)
{
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];

        if (item->dependency.verdict == VERDICT_BROKEN && !family_is_complete(family))
            abort_members(batch, item);
    }
    for (int64_t i = 0; is_free(family) && i < family->size; i++) {
        struct live_job *job = &family->members[i];

        if (job->state != JOB_DONE && job->holds & HOLD_DEPEND)
            batch_set_holds(batch, job, job->holds & ~HOLD_DEPEND);
    }
}

bool prerequisites_enforce(struct batch *batch)
{
    const bool news = batch->jobs->to_judge.length > 0;

    for (struct family *family; (family = g_queue_pop_head(&batch->jobs->to_judge));)
        enforce(batch, family);
    return news;
}

/* ---- Making and forgetting ---- */

static struct prerequisite *attach(const struct prerequisite *model, struct job_span parent)
{
    struct prerequisite *item = g_memdup2(model, sizeof *model);
    struct family *child = item->child;
    GQueue *watchers = NULL;

    if (parent.first)
        watchers = parent.whole_array ? &parent.family->watchers : &parent.first->watchers;
    dependency_attach(&item->dependency, &child->dependant, watchers);
    if (!child->prerequisites)
        child->prerequisites = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(child->prerequisites, item);
    return item;
}

static void add(struct batch *batch, struct family *child, const struct named *parent)
{
    const struct depend_term *term = &parent->term;
    struct prerequisite item = {
        .dependency = { .kind = term->kind,
                        .needed = makes_other_wait(term) ? 0 : term->count,
                        .until = term->relation == RELATION_BEFORE && term->array },
        .key = batch->next_prerequisite++,
        .child = child,
        .parent = parent->number,
        .index = parent->index,
        .array = term->array,
    };

    item.dependency.verdict =
        parent->lost ? VERDICT_BROKEN : dependency_judge(&item.dependency, &parent->totals);
    notify(batch, NOTICE_PREREQUISITE_CHANGED, attach(&item, parent->span));
    if (g_queue_peek_tail(&batch->jobs->to_judge) != child)
        g_queue_push_tail(&batch->jobs->to_judge, child);
}

static void drop_own(struct batch *batch, struct family *family)
{
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        struct prerequisite *item = family->prerequisites->pdata[i];

        dependency_detach(&item->dependency);
        notify(batch, NOTICE_PREREQUISITE_DROPPED, item);
    }
    g_clear_pointer(&family->prerequisites, g_ptr_array_unref);
}

/* The family has yet to be counted, so its totals are those of jobs that have done nothing. */
static void make_wait(struct batch *batch, struct family *family, const struct named *other)
{
    struct named parent = name_span(family_span(family), other->term);

    parent.totals.jobs = family->size;
    add(batch, other->span.family, &parent);
    other->span.family->awaited--;
    batch_notify(batch, (struct notice){ NOTICE_FAMILY_CHANGED, .family = other->span.family });
}

bool prerequisites_set(struct batch *batch, struct family *family,
                       const resolved_depend_t *resolved)
{
    bool broken = false;

    drop_own(batch, family);
    family->awaited = resolved->awaited;
    for (guint i = 0; i < resolved->named->len; i++) {
        const struct named *named = &g_array_index(resolved->named, struct named, i);

        if (makes_other_wait(&named->term))
            make_wait(batch, family, named);
        else
            add(batch, family, named);
    }
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];

        broken |= item->dependency.verdict == VERDICT_BROKEN;
    }
    return broken || !is_free(family);
}

void prerequisites_add_after(struct batch *batch, struct live_job *child, struct live_job *parent,
                             enum depend_kind kind)
{
    const struct named named =
        name_span(family_span(parent->family),
                  (struct depend_term){ .relation = RELATION_AFTER, .kind = kind });

    add(batch, child->family, &named);
    batch_set_holds(batch, child, child->holds | HOLD_DEPEND);
}

void prerequisites_forget(struct batch *batch, struct family *family)
{
    drop_own(batch, family);
    dependencies_orphan(&family->watchers);
    for (int64_t i = 0; i < family->size; i++)
        dependencies_orphan(&family->members[i].watchers);
}

bool prerequisite_restore(const struct jobs *jobs, const struct prerequisite *saved)
{
    const struct job_span parent = parent_of(jobs, saved);

    if (saved->dependency.verdict == VERDICT_OPEN && !parent.first)
        return false;
    attach(saved, parent);
    return true;
}

/* ---- Showing ---- */

/* Ids of one kind that follow each other share the kind's name. */
static void append_term(GString *text, GString *last, const char *relation, enum depend_kind kind,
                        bool array, const char *id)
{
    static const char *const kinds[] = {
        [DEPEND_STARTED] = "", [DEPEND_OK] = "ok", [DEPEND_NOT_OK] = "notok", [DEPEND_ANY] = "any"
    };
    g_autofree char *name =
        g_strconcat(relation, array && kind == DEPEND_STARTED ? "start" : kinds[kind],
                    array ? "array" : "", NULL);

    if (strcmp(last->str, name) != 0)
        g_string_append_printf(text, "%s%s", text->len ? "," : "", name);
    g_string_assign(last, name);
    g_string_append_printf(text, ":%s", id);
}

/* "3[].server" becomes "3[][2].server". */
static struct job_name with_count(const char *array, int32_t count)
{
    const char *suffix = strchr(array, ']') + 1;
    struct job_name id;

    g_snprintf(id.text, sizeof id.text, "%.*s[%" PRId32 "]%s", (int)(suffix - array), array, count,
               suffix);
    return id;
}

void prerequisites_describe(const struct batch *batch, const struct family *family,
                            const struct live_job *job, GString *text)
{
    g_autoptr(GString) last = g_string_new(NULL);

    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];
        const struct dependency *own = &item->dependency;

        if (own->verdict == VERDICT_MET)
            continue;

        struct job_name id = batch_name_of(batch, item->parent, item->index);
        if (own->needed && item->index == JOB_ID_WHOLE_ARRAY)
            id = with_count(id.text, own->needed);
        append_term(text, last, own->until ? "before" : "after", own->kind, item->array, id.text);
    }
    for (const GList *link = job ? job->watchers.head : NULL; link; link = link->next) {
        const struct prerequisite *item = link->data;
        const struct dependency *other = &item->dependency;
        const int64_t index = family_is_array(item->child) ? JOB_ID_WHOLE_ARRAY : JOB_ID_NO_INDEX;

        if (!other->until && (other->kind != DEPEND_STARTED || other->verdict != VERDICT_MET))
            append_term(text, last, "before", other->kind, false,
                        batch_name_of(batch, item->child->number, index).text);
    }
    if (family->awaited > 0)
        g_string_append_printf(text, "%son:%" PRId64, text->len ? "," : "", family->awaited);
}
