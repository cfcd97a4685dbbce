/* needs.csv and shares.csv: what each job asked for besides cores, and whether it had it. */
#include "audit/ledger.h"

#include <string.h>

static int compare_needs(const void *a, const void *b)
{
    const struct audited_need *x = a;
    const struct audited_need *y = b;

    if (x->job != y->job)
        return COMPARE(x->job, y->job);
    return x->kind != y->kind ? COMPARE(x->kind, y->kind) : COMPARE(x->subject, y->subject);
}

struct audited_need *needs_find(const struct ledger *ledger, int32_t job, enum need_kind kind,
                                int32_t subject)
{
    const struct audited_need key = { .job = job, .kind = kind, .subject = subject };
    const guint at = count_before(ledger->needs, &key, compare_needs);

    if (at == ledger->needs->len)
        return NULL;

    struct audited_need *need = &g_array_index(ledger->needs, struct audited_need, at);

    return compare_needs(need, &key) == 0 ? need : NULL;
}

enum { NEED_JOB, NEED_KIND, NEED_NAME, NEED_AMOUNT, NEED_SITE };

static void take_subject(const struct ledger *ledger, struct row *row, struct audited_need *need)
{
    struct audited_job *job = ledger_job(ledger, need->job);

    job->exclusive |= need->kind == NEED_EXCLUSIVE;
    job->exempt |= need->kind == NEED_EXEMPT;
    job->recorded_parts |= need->kind == NEED_PAUSES;
    if (need->kind == NEED_GROUP || need->kind == NEED_QUEUE)
        *(need->kind == NEED_GROUP ? &job->group : &job->queue) = cell_name(ledger, row, NEED_NAME);
    else if (need->kind == NEED_ACCOUNT || need->kind == NEED_QOS)
        *(need->kind == NEED_QOS ? &job->qos : &job->account) = cell_name(ledger, row, NEED_NAME);
    else if (need->kind == NEED_PART)
        need->subject = need->site;
    else if (need->kind <= NEED_AFTER_START)
        need->subject = cell_job(ledger, row, NEED_NAME);
    else if (need->kind == NEED_HOST)
        need->subject = ledger_job(ledger, need->job)->start == NEVER
                            ? NONE
                            : cell_in_grid(ledger, row, NEED_NAME, topology_find_node);
    else if (need->kind < NEED_MEMORY || need->kind >= NEED_ARRAY)
        need->subject = ledger_file(ledger, row->cells[NEED_NAME]);
    if (need->kind == NEED_CHECKPOINT) {
        job->resumes = job->earlier != NONE;
        g_hash_table_add(ledger->images, GINT_TO_POINTER(need->subject));
    }
}

static void take_need(struct row *row, void *context)
{
    static const char *const kinds[] = {
        "after",  "afternotok", "afterany",  "afterstart", "input", "output",     "checkpoint",
        "group",  "queue",      "account",   "qos",        "host",  "properties", "uses",
        "memory", "gpus",       "exclusive", "exempt",     "part",  "nodes",      "pack",
        "cancel", "pauses",     "array",     "member",     NULL
    };
    const struct ledger *ledger = context;
    struct audited_need need = {
        .origin = row->origin,
        .job = cell_job(ledger, row, NEED_JOB),
        .kind = (enum need_kind)cell_word(row, NEED_KIND, kinds),
        .subject = NONE,
        .site = cell_in_grid(ledger, row, NEED_SITE, topology_find_site),
        .amount = NONE,
    };
    const bool timed = need.kind <= NEED_AFTER_START || need.kind == NEED_CANCEL;

    if (cell_is_set(row, NEED_AMOUNT))
        need.amount = (timed ? cell_time : cell_number)(row, NEED_AMOUNT);
    if (need.job == NONE)
        cell_refuse(row, NEED_JOB, "is missing");
    else if ((need.kind < NEED_MEMORY || need.kind >= NEED_ARRAY) && !cell_is_set(row, NEED_NAME))
        cell_refuse(row, NEED_NAME, "is missing");
    else if (need.kind == NEED_PART && need.site == NONE)
        cell_refuse(row, NEED_SITE, "is missing");
    else
        take_subject(ledger, row, &need);
    if (need.job != NONE && need.kind == NEED_CANCEL)
        ledger_job(ledger, need.job)->cancellable = true;
    g_array_append_val(ledger->needs, need);
}

static bool is_run(const struct ledger *ledger, const struct audited_job *run, int32_t node,
                   int64_t start, int64_t end)
{
    return run->start == start && run->end == end && job_is_on(ledger, run, node);
}

enum { JOB, NODE, START, END, MEMORY, GPUS, CONSUMED };

static void take_share(struct row *row, void *context)
{
    const struct ledger *ledger = context;
    const struct audited_job *run = runs_last(ledger, row->cells[JOB]);
    const bool only_load = run && !g_hash_table_contains(ledger->job_numbers, run->id);
    const int32_t number = only_load ? NONE : cell_job(ledger, row, JOB);
    const int32_t node = cell_in_grid(ledger, row, NODE, topology_find_node);
    const int64_t start = cell_time(row, START);
    const int64_t end = cell_time(row, END);
    const int64_t amounts[] = { cell_number(row, MEMORY), cell_number(row, GPUS) };

    if ((number == NONE && !run) || node == NONE)
        cell_refuse(row, node == NONE ? NODE : JOB, "is missing");
    if (row->refused)
        return;

    const bool as_asked =
        number != NONE &&
        is_run(ledger, job_first_part(ledger, ledger_job(ledger, number)), node, start, end);

    while (run && !is_run(ledger, run, node, start, end))
        run = runs_previous(ledger, run);
    if (!as_asked && !run)
        ledger_fault(ledger, row->origin, "job %s does not run on node %s from %s to %s",
                     row->cells[JOB], row->cells[NODE], SECONDS(start), SECONDS(end));
    for (int32_t i = 0; i < 2; i++) {
        struct audited_need *need = needs_find(ledger, number, i ? NEED_GPUS : NEED_MEMORY, NONE);

        loads_add(ledger, i ? LOAD_GPUS : LOAD_MEMORY, node, start, end, amounts[i], row->origin);
        if (need && as_asked)
            need->given += amounts[i];
    }
    for (int32_t i = 0; i < ledger->grid->consumable_count; i++) {
        const char *name = ledger->grid->consumables[i];
        const int64_t amount = listed_amount(row->cells[CONSUMED], name);
        struct audited_need *need =
            needs_find(ledger, number, NEED_USES, ledger_file(ledger, name));

        loads_add(ledger, LOAD_CONSUMABLE, node * ledger->grid->consumable_count + i, start, end,
                  amount, row->origin);
        if (need && as_asked)
            need->given += amount;
    }
}

int needs_read(struct ledger *ledger, struct error *err)
{
    static const char *const need_columns[] = { "job_id", "need", "name", "amount", "site", NULL };
    static const char *const share_columns[] = { "job_id", "node", "start",    "end",
                                                 "memory", "gpus", "consumed", NULL };

    if (table_read(ledger_path(ledger, "needs.csv"), need_columns, take_need, ledger, err) < 0)
        return -1;
    g_array_sort(ledger->needs, compare_needs);
    return table_read_optional(ledger_path(ledger, "shares.csv"), share_columns, CONSUMED,
                               take_share, ledger, err);
}

static int compare_deliveries(const void *a, const void *b)
{
    const struct delivery *x = a;
    const struct delivery *y = b;

    if (x->file != y->file)
        return COMPARE(x->file, y->file);
    return x->site != y->site ? COMPARE(x->site, y->site) : COMPARE(x->time, y->time);
}

/* Jobs without a deadline share a transfer that is in flight while they wait. */
static bool came_meanwhile(const struct ledger *ledger, const struct audited_job *job, int32_t file,
                           int32_t site)
{
    const struct delivery first = { file, site,
                                    job->replanned == NEVER ? job->submit : job->replanned };
    const struct delivery past = { file, site, job->start + 1 };

    return count_before(ledger->deliveries, &first, compare_deliveries) <
           count_before(ledger->deliveries, &past, compare_deliveries);
}

static bool lies_at(const struct ledger *ledger, const struct audited_job *job, int32_t file,
                    int32_t site)
{
    const struct index_list *storage = &ledger->grid->sites[site].storage;

    for (int32_t i = 0; i < storage->count; i++)
        if (copies_find(ledger, file, storage->items[i], job->start, job->end, NONE) &&
            timeline_down(ledger, ELEMENT_STORAGE, storage->items[i], job->start, job->start + 1) ==
                NEVER)
            return true;
    return false;
}

/* A job with a deadline books its own transfer, or its reading if its run has any length. */
static bool had_input(const struct ledger *ledger, const struct audited_need *need)
{
    const struct audited_job *job = ledger_job(ledger, need->job);
    const bool untimed = job->deadline == NEVER;
    bool had = need->given > 0;

    for (guint i = 0; i < job->site_count && !had; i++) {
        const int32_t site = g_array_index(ledger->sites, int32_t, job->first_site + i);

        had = (untimed && came_meanwhile(ledger, job, need->subject, site)) ||
              ((untimed || job->end == job->start) && lies_at(ledger, job, need->subject, site));
    }
    return had;
}

/* When the job first started; an interrupted run counts. */
static int64_t first_start(const struct ledger *ledger, const struct audited_job *job)
{
    while (job->earlier != NONE)
        job = ledger_job(ledger, job->earlier);
    return job->start;
}

/* The folder does not say when a job that never ran was turned away. */
static void check_parent(const struct ledger *ledger, const struct audited_need *need)
{
    const struct audited_job *job = ledger_job(ledger, need->job);
    const struct audited_job *parent = ledger_job(ledger, need->subject);
    const bool by_start = need->kind == NEED_AFTER_START;
    const int64_t met = by_start ? first_start(ledger, parent) : parent->end;

    if (need->kind == NEED_AFTER && !parent->run_succeeded)
        ledger_fault(ledger, job->origin, "job %s runs, though its parent %s did not succeed",
                     job->id, parent->id);
    else if (need->kind == NEED_AFTER_NOT_OK && parent->succeeded)
        ledger_fault(ledger, job->origin, "job %s runs, though its parent %s did not fail", job->id,
                     parent->id);
    else if (by_start && met == NEVER)
        ledger_fault(ledger, job->origin, "job %s runs, though its parent %s never starts", job->id,
                     parent->id);
    else if (met != NEVER && met > job->start)
        ledger_fault(ledger, job->origin, "job %s starts at %s, before its parent %s %s at %s",
                     job->id, SECONDS(job->start), parent->id, by_start ? "starts" : "ends",
                     SECONDS(met));
    else if (met != NEVER && job->start - met < need->amount)
        ledger_fault(ledger, job->origin, "job %s starts at %s, within %s s of its parent %s",
                     job->id, SECONDS(job->start), SECONDS(need->amount), parent->id);
}

/* The members of an array that decide whether a job may start. Each is a job, or NONE. */
struct array_bounds {
    int32_t last_start, last_end, failed, succeeded;
};

static int64_t known_end(const struct ledger *ledger, int32_t job)
{
    return job == NONE || ledger_job(ledger, job)->end == NEVER ? INT64_MIN
                                                                : ledger_job(ledger, job)->end;
}

/* By the number of an array's name. The caller frees it. */
static struct array_bounds *bound_arrays(const struct ledger *ledger)
{
    const gsize count = ledger->file_names->len + 1;
    struct array_bounds *all = memset(g_new(struct array_bounds, count), NONE, count * sizeof *all);

    for (guint i = 0; i < ledger->needs->len; i++) {
        const struct audited_need *need = &g_array_index(ledger->needs, struct audited_need, i);

        if (need->kind != NEED_MEMBER)
            continue;

        const struct audited_job *member = ledger_job(ledger, need->job);
        struct array_bounds *bounds = &all[need->subject];

        if (bounds->last_start == NONE ||
            first_start(ledger, member) >
                first_start(ledger, ledger_job(ledger, bounds->last_start)))
            bounds->last_start = need->job;
        if (known_end(ledger, need->job) >= known_end(ledger, bounds->last_end))
            bounds->last_end = need->job;
        if (!member->run_succeeded)
            bounds->failed = need->job;
        if (member->succeeded)
            bounds->succeeded = need->job;
    }
    return all;
}

/* An array's name is what is asked of its members, a colon and a number. */
static void check_array(const struct ledger *ledger, const struct audited_need *need,
                        struct array_bounds bounds)
{
    const char *name = ledger_file_name(ledger, need->subject);
    struct audited_need parent = { .kind = NEED_AFTER_ANY, .subject = NONE };

    if (g_str_has_prefix(name, "afterstart:"))
        parent = (struct audited_need){ .kind = NEED_AFTER_START, .subject = bounds.last_start };
    else if (g_str_has_prefix(name, "after:"))
        parent = (struct audited_need){ .kind = NEED_AFTER, .subject = bounds.failed };
    else if (g_str_has_prefix(name, "afternotok:"))
        parent = (struct audited_need){ .kind = NEED_AFTER_NOT_OK, .subject = bounds.succeeded };
    parent.job = need->job;
    parent.subject = parent.subject == NONE ? bounds.last_end : parent.subject;
    if (parent.subject != NONE)
        check_parent(ledger, &parent);
}

static void check_cancel(const struct ledger *ledger, int32_t number)
{
    const struct audited_job *job = ledger_job(ledger, number);
    const struct audited_need *need = needs_find(ledger, number, NEED_CANCEL, NONE);

    if (job->cancelled && !need)
        ledger_fault(ledger, job->origin, "job %s is cancelled without its owner's asking",
                     job->id);
    else if (need && job->start != NEVER && job->end > need->amount)
        ledger_fault(ledger, job->origin, "job %s runs until %s, and is cancelled at %s", job->id,
                     SECONDS(job->end), SECONDS(need->amount));
}

/* Those from need to end have one kind and subject. What is named twice counts once. */
static void check_need(const struct ledger *ledger, const struct audited_need *need,
                       const struct audited_need *end)
{
    const struct audited_job *job = ledger_job(ledger, need->job);

    if (need->kind <= NEED_AFTER_START)
        check_parent(ledger, need);
    else if (need->kind == NEED_PART || need->kind == NEED_HOST || need->kind == NEED_PROPERTIES ||
             need->kind == NEED_NODES || need->kind == NEED_PACK)
        layout_check(ledger, need, end);
    else if (need->kind == NEED_INPUT && !had_input(ledger, need))
        ledger_fault(ledger, job->origin, "job %s starts at %s without its input %s", job->id,
                     SECONDS(job->start), ledger_file_name(ledger, need->subject));
    else if (need->kind == NEED_OUTPUT && job->succeeded && need->given == 0)
        ledger_fault(ledger, job->origin, "job %s succeeds, though its output %s is never stored",
                     job->id, ledger_file_name(ledger, need->subject));
    else if ((need->kind == NEED_MEMORY || need->kind == NEED_GPUS) && need->given < need->amount)
        ledger_fault(ledger, need->origin, "job %s holds %" PRId64 " %s, and asked for %" PRId64,
                     job->id, (int64_t)need->given,
                     need->kind == NEED_GPUS ? "GPUs" : "bytes of memory", need->amount);
    else if (need->kind == NEED_USES && need->given < need->amount &&
             topology_find_consumable(ledger->grid, ledger_file_name(ledger, need->subject)) !=
                 NONE)
        ledger_fault(ledger, need->origin, "job %s holds %" PRId64 " %s, and asked for %" PRId64,
                     job->id, (int64_t)need->given, ledger_file_name(ledger, need->subject),
                     need->amount);
}

void needs_check(const struct ledger *ledger)
{
    g_autofree struct array_bounds *arrays = bound_arrays(ledger);

    g_array_sort(ledger->deliveries, compare_deliveries);
    for (guint first = 0, past = 0; first < ledger->needs->len; first = past) {
        const struct audited_need *all = &g_array_index(ledger->needs, struct audited_need, 0);

        while (past < ledger->needs->len && compare_needs(&all[first], &all[past]) == 0)
            past++;
        if (ledger_job(ledger, all[first].job)->start == NEVER)
            continue;
        if (all[first].kind == NEED_ARRAY)
            check_array(ledger, &all[first], arrays[all[first].subject]);
        else
            check_need(ledger, &all[first], &all[past]);
    }
    for (int32_t job = 0; job < ledger->report->jobs; job++)
        check_cancel(ledger, job);
}
