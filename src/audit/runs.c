/* runs.csv: the runs that have no row of their own in jobs.csv, and how they fit their jobs. */
#include "audit/ledger.h"

enum { ID, START, END, CORES, KIND, EXCLUSIVE, USER, GROUP, QUEUE, EXEMPT, ACCOUNT, QOS };
enum run_kind {
    RUN_BACKGROUND,
    RUN_INTERRUPTED,
    RUN_REQUEUED,
    RUN_DELETED,
    RUN_PART,
    RUN_PREEMPTED
};

static bool job_has_part(const struct ledger *ledger, const struct audited_job *run)
{
    while (run && !run->part)
        run = runs_previous(ledger, run);
    return run != NULL;
}

/* Then a preempted run is a piece of one that a fault ended later. */
static bool by_suspension(const struct ledger *ledger)
{
    return ledger->grid->rules.policy && ledger->grid->rules.policy->preemption == PREEMPT_SUSPEND;
}

/* The rows of one job come in order. A fault may interrupt a run between two of its parts. */
static void follow_job(const struct ledger *ledger, struct audited_job *job,
                       struct audited_job *run)
{
    const struct audited_job *before = runs_previous(ledger, run);
    const bool within = job->in_parts && (run->part || run->start >= job->start);

    if (run->start < (before ? before->end : job->submit) || (!within && run->end > job->start))
        ledger_fault(ledger, run->origin,
                     "this run of job %s is before its submission, or overlaps another", job->id);
    run->goes_on = before && (run->part ? job_has_part(ledger, before)
                                        : before->preempted && by_suspension(ledger));
    run->exempt |= run->goes_on;
    if (!run->interrupted)
        return;
    if (run->preempted)
        job->replanned = run->end;
    run->deadline = job->deadline;
    run->earlier = job->earlier;
    job->earlier = (int32_t)ledger->jobs->len;
}

static void count_run(struct ledger *ledger, enum run_kind kind, const struct audited_job *run)
{
    struct totals *totals = &ledger->totals;
    const sum_t used = (sum_t)run->cores * (run->end - run->start);

    ledger->report->background += kind == RUN_BACKGROUND;
    totals->interruptions += kind == RUN_INTERRUPTED;
    totals->preempted_runs += kind == RUN_PREEMPTED;
    totals->requeued_runs += kind == RUN_REQUEUED;
    totals->deleted_in_queue += kind == RUN_DELETED;
    if (kind == RUN_PART)
        totals->used += used;
    else if (kind == RUN_PREEMPTED)
        totals->preempted_used += used;
    else
        *(kind == RUN_INTERRUPTED ? &totals->interrupted_used : &totals->background_used) += used;
    if (kind == RUN_DELETED && used > 0)
        ledger_fault(ledger, run->origin, "job %s is deleted in the queue, and yet runs", run->id);
}

static void keep_run(struct ledger *ledger, struct row *row, struct audited_job *run)
{
    struct audited_job *job = ledger_find(ledger, ledger->job_numbers, run->id);

    run->namesake = GPOINTER_TO_INT(g_hash_table_lookup(ledger->run_numbers, run->id)) - 1;
    if (run->part && !(job && job->in_parts))
        cell_refuse(row, ID, "has no row in jobs.csv that leaves its cores to parts");
    else if (job && !job->id_repeated)
        follow_job(ledger, job, run);
    g_array_append_val(ledger->jobs, *run);
    g_hash_table_insert(ledger->run_numbers, (char *)run->id, GUINT_TO_POINTER(ledger->jobs->len));
}

static void take_run(struct row *row, void *context)
{
    static const char *const kinds[] = { "background", "interrupted", "requeued", "deleted",
                                         "part",       "preempted",   NULL };
    struct ledger *ledger = context;
    const enum run_kind kind = (enum run_kind)cell_word(row, KIND, kinds);
    struct audited_job run = job_begin(ledger, row, ID);

    run.preempted = kind == RUN_PREEMPTED;
    run.interrupted = kind == RUN_INTERRUPTED || run.preempted;
    run.part = kind == RUN_PART;
    if (run.interrupted || run.part || cell_is_set(row, START)) {
        run.start = cell_time(row, START);
        run.end = cell_time(row, END);
        run.exclusive = cell_number(row, EXCLUSIVE) != 0;
        run.exempt = cell_number(row, EXEMPT) != 0;
        run.user = cell_name(ledger, row, USER);
        run.group = cell_name(ledger, row, GROUP);
        run.queue = cell_name(ledger, row, QUEUE);
        run.account = cell_name(ledger, row, ACCOUNT);
        run.qos = cell_name(ledger, row, QOS);
        run.speed = job_read_cores(ledger, row, CORES, &run);
        if (run.end < run.start)
            cell_refuse(row, END, "is before the start");
        keep_run(ledger, row, &run);
    }
    count_run(ledger, kind, &run);
}

/* The parts fill the job's row from its start to its end, begin with all its cores, and together
 * keep to its walltime. */
static void check_parts(const struct ledger *ledger, struct audited_job *job)
{
    const struct audited_job *first = job_first_part(ledger, job);
    int64_t end = 0;
    int64_t work = 0;

    for (struct audited_job *run = runs_last(ledger, job->id); run;
         run = runs_previous(ledger, run)) {
        if (!run->part)
            continue;
        end = MAX(end, run->end);
        work += scale_down(MAX(run->end - run->start - 1, 0), run->speed, FACTOR_ONE);
        run->cut = job->cut && run->end == job->end;
    }
    job->first_site = first->first_site;
    job->site_count = first->site_count;
    if (first == job || first->cores != job->cores)
        ledger_fault(ledger, job->origin, "job %s holds %" PRId64 " cores, and asked for %" PRId64,
                     job->id, first == job ? 0 : first->cores, job->cores);
    else if (first->start != job->start || end != job->end)
        ledger_fault(ledger, job->origin, "the parts of job %s last from %s to %s", job->id,
                     SECONDS(first->start), SECONDS(end));
    else if (work > job->allowed)
        ledger_fault(ledger, job->origin, "the parts of job %s run past its walltime of %s s",
                     job->id, SECONDS(job->allowed));
}

int runs_read(struct ledger *ledger, struct error *err)
{
    static const char *const columns[] = { "job_id", "start",     "end",     "allocated_resources",
                                           "kind",   "exclusive", "user",    "group",
                                           "queue",  "exempt",    "account", "qos",
                                           NULL };

    if (table_read_optional(ledger_path(ledger, "runs.csv"), columns, ACCOUNT, take_run, ledger,
                            err) < 0)
        return -1;
    for (int32_t job = 0; job < ledger->report->jobs; job++)
        if (ledger_job(ledger, job)->in_parts)
            check_parts(ledger, ledger_job(ledger, job));
    return 0;
}

static bool has_same_nodes(const struct ledger *ledger, const struct audited_job *before,
                           const struct audited_job *run)
{
    for (struct node_cursor at = { 0 }; job_next_node(ledger, run, &at);)
        if (!job_is_on(ledger, before, at.node))
            return false;
    return true;
}

/* The parts that a workload records go on by the record, and not by the policy. */
void runs_check_resumptions(const struct ledger *ledger)
{
    for (int32_t i = 0; by_suspension(ledger) && i < (int32_t)ledger->jobs->len; i++) {
        struct audited_job *run = ledger_job(ledger, i);
        const struct audited_job *job =
            run->goes_on ? ledger_find(ledger, ledger->job_numbers, run->id) : NULL;

        run->unsuspended = job && !job->exempt && !job->recorded_parts;
        if (run->unsuspended && !has_same_nodes(ledger, runs_previous(ledger, run), run))
            ledger_fault(ledger, run->origin, "job %s resumes at %s on other nodes than it had",
                         run->id, SECONDS(run->start));
    }
}
