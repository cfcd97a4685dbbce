/* jobs.csv: each row by itself. */
#include "audit/ledger.h"

#include <stdlib.h>
#include <string.h>

enum {
    ID,
    START,
    END,
    CORES,
    WORKLOAD,
    SUBMIT,
    REQUESTED,
    WALLTIME,
    SUCCESS,
    STATE,
    EXECUTION,
    WAIT,
    TURNAROUND,
    SITE,
    DEADLINE,
    REASON,
    USER,
    ELIGIBLE
};

int32_t node_of_core(const struct topology *grid, int32_t core)
{
    int32_t low = 0;

    for (int32_t high = grid->node_count - 1; low < high;) {
        const int32_t middle = high - (high - low) / 2;

        if (grid->nodes[middle].first_core <= core)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

bool job_is_at(const struct ledger *ledger, const struct audited_job *job, int32_t site)
{
    for (guint i = 0; i < job->site_count; i++)
        if (g_array_index(ledger->sites, int32_t, job->first_site + i) == site)
            return true;
    return false;
}

static int compare_overlapping(const void *a, const void *b)
{
    const struct core_range *x = a;
    const struct core_range *y = b;

    return (x->first > y->last) - (x->last < y->first);
}

bool job_is_on(const struct ledger *ledger, const struct audited_job *job, int32_t node)
{
    job = job_first_part(ledger, job);
    const struct node *host = &ledger->grid->nodes[node];
    const struct core_range cores = { host->first_core, host->first_core + host->cores - 1 };

    return job->range_count > 0 &&
           bsearch(&cores, &g_array_index(ledger->ranges, struct core_range, job->first_range),
                   job->range_count, sizeof cores, compare_overlapping);
}

const struct audited_job *job_run_at(const struct ledger *ledger, const struct audited_job *job,
                                     int32_t node, int64_t start, int64_t end)
{
    while (job && !(job->start <= start && end <= job->end && job_is_on(ledger, job, node)))
        job = job->earlier == NONE ? NULL : ledger_job(ledger, job->earlier);
    return job;
}

bool job_next_node(const struct ledger *ledger, const struct audited_job *job,
                   struct node_cursor *cursor)
{
    if (cursor->range == job->range_count)
        return false;

    const struct core_range range =
        g_array_index(ledger->ranges, struct core_range, job->first_range + cursor->range);
    const int32_t first = MAX(cursor->next_core, range.first);

    cursor->node = node_of_core(ledger->grid, first);

    const struct node *node = &ledger->grid->nodes[cursor->node];

    cursor->next_core = MIN(node->first_core + node->cores, range.last + 1);
    cursor->cores = cursor->next_core - first;
    cursor->range += cursor->next_core > range.last;
    return true;
}

static int32_t read_core(const char **text, int32_t cores)
{
    char *end = NULL;
    const gint64 core = g_ascii_isdigit(**text) ? g_ascii_strtoll(*text, &end, 10) : cores;

    if (core >= cores)
        return NONE;
    *text = end;
    return (int32_t)core;
}

/* Returns how many cores they are. */
static int64_t read_ranges(const struct ledger *ledger, struct row *row, int32_t column,
                           struct audited_job *job)
{
    int64_t count = 0;
    int32_t previous = NONE;

    job->first_range = ledger->ranges->len;
    for (const char *text = row->cells[column]; *text; text += *text == ' ') {
        struct core_range range;

        range.first = range.last = read_core(&text, ledger->grid->cores);
        if (*text == '-') {
            text++;
            range.last = read_core(&text, ledger->grid->cores);
        }
        if (range.first <= previous || range.last < range.first) {
            cell_refuse(row, column, "is not a rising list of the grid's cores");
            break;
        }
        g_array_append_val(ledger->ranges, range);
        job->range_count++;
        count += range.last - range.first + 1;
        previous = range.last;
    }
    return count;
}

/* Notes the sites of its nodes, and returns the speed of the slowest. */
static int64_t survey_nodes(const struct ledger *ledger, struct audited_job *job)
{
    const struct topology *grid = ledger->grid;
    int64_t speed = INT64_MAX;

    job->first_site = ledger->sites->len;
    for (struct node_cursor at = { 0 }; job_next_node(ledger, job, &at);) {
        speed = MIN(speed, grid->nodes[at.node].speed);
        if (!job_is_at(ledger, job, grid->nodes[at.node].site)) {
            g_array_append_val(ledger->sites, grid->nodes[at.node].site);
            job->site_count++;
        }
    }
    return job->range_count ? speed : FACTOR_ONE;
}

int64_t job_read_cores(const struct ledger *ledger, struct row *row, int32_t column,
                       struct audited_job *job)
{
    job->cores = read_ranges(ledger, row, column, job);
    return survey_nodes(ledger, job);
}

static bool names_its_sites(const struct ledger *ledger, const struct audited_job *job,
                            const char *cell)
{
    if (job->site_count == 1)
        return job_is_at(ledger, job, topology_find_site(ledger->grid, cell));

    g_auto(GStrv) names = g_strsplit(cell, "+", -1);

    for (guint i = 0; names[i]; i++)
        if (!job_is_at(ledger, job, topology_find_site(ledger->grid, names[i])))
            return false;
    return g_strv_length(names) == job->site_count;
}

static void check_times(struct ledger *ledger, struct row *row, const struct audited_job *job)
{
    const int64_t stated_wait = cell_signed_time(row, WAIT);
    /* In format 1 a log's waiting_time counts from eligibility. */
    const bool from_eligible =
        !row->columns[ELIGIBLE] && strcmp(row->cells[WORKLOAD], "accounting") == 0;
    const int64_t wait =
        row->columns[ELIGIBLE] ? job->start - cell_time(row, ELIGIBLE) : stated_wait;

    if (job->start < job->submit)
        ledger_fault(ledger, job->origin, "job %s starts at %s, before its submission at %s",
                     job->id, SECONDS(job->start), SECONDS(job->submit));
    else if (wait < 0)
        ledger_fault(ledger, job->origin, "job %s starts at %s, before it is eligible at %s",
                     job->id, SECONDS(job->start), SECONDS(job->start - wait));
    if (cell_time(row, EXECUTION) != job->end - job->start ||
        cell_signed_time(row, TURNAROUND) != job->end - job->submit ||
        (!from_eligible && stated_wait != job->start - job->submit))
        ledger_fault(ledger, job->origin, "the times of job %s do not add up", job->id);
    if (!job->in_parts && job->end - job->start > job->allowed)
        ledger_fault(ledger, job->origin,
                     "job %s runs for %s s, past its walltime of %s s on these nodes", job->id,
                     SECONDS(job->end - job->start), SECONDS(job->allowed));
    if (job->end > job->deadline)
        ledger_fault(ledger, job->origin, "job %s ends at %s, after its deadline at %s", job->id,
                     SECONDS(job->end), SECONDS(job->deadline));
    ledger->totals.waited += wait;
}

static void read_run(struct ledger *ledger, struct row *row, struct audited_job *job)
{
    struct totals *totals = &ledger->totals;
    const int64_t requested = cell_number(row, REQUESTED);
    const int64_t speed = job_read_cores(ledger, row, CORES, job);
    const int64_t cores = job->cores;

    job->in_parts = cores == 0;
    job->cut = !job->succeeded && g_str_has_suffix(row->cells[REASON], "is not rerunnable");
    job->start = cell_time(row, START);
    job->end = cell_time(row, END);
    job->walltime = cell_time(row, WALLTIME);
    job->allowed = scale_up(job->walltime, FACTOR_ONE, speed);
    if (row->refused)
        return;
    check_times(ledger, row, job);
    job->cores = job->in_parts ? requested : cores;
    if (job->cores != requested)
        ledger_fault(ledger, job->origin, "job %s holds %" PRId64 " cores, and asked for %" PRId64,
                     job->id, cores, requested);
    if (!job->in_parts && !names_its_sites(ledger, job, row->cells[SITE]))
        ledger_fault(ledger, job->origin, "the cores of job %s are not those of the site \"%s\"",
                     job->id, row->cells[SITE]);
    totals->completed++;
    totals->succeeded += job->succeeded;
    totals->killed += strcmp(row->cells[STATE], "COMPLETED_WALLTIME_REACHED") == 0;
    totals->met_deadline +=
        job->deadline != NEVER && job->end <= job->deadline && !job->cut && !job->cancelled;
    totals->cut += job->cut;
    totals->last_end = MAX(totals->last_end, job->end);
    totals->used += (sum_t)cores * (job->end - job->start);
}

struct audited_job job_begin(const struct ledger *ledger, const struct row *row, int32_t id_column)
{
    return (struct audited_job){ .origin = row->origin,
                                 .id =
                                     g_string_chunk_insert(ledger->strings, row->cells[id_column]),
                                 .deadline = NEVER,
                                 .displaced = NEVER,
                                 .replanned = NEVER,
                                 .earlier = NONE,
                                 .namesake = NONE,
                                 .start = NEVER,
                                 .end = NEVER };
}

/* Only traces may repeat an id, for each numbers its own jobs. */
static void enter_id(const struct ledger *ledger, const struct row *row, const char *id)
{
    const int32_t earlier = GPOINTER_TO_INT(g_hash_table_lookup(ledger->job_numbers, id)) - 1;

    if (earlier == NONE)
        g_hash_table_insert(ledger->job_numbers, (char *)id, GUINT_TO_POINTER(ledger->jobs->len));
    else if (strcmp(row->cells[WORKLOAD], "swf") == 0)
        ledger_job(ledger, earlier)->id_repeated = true;
    else
        ledger_fault(ledger, row->origin, "job %s already has a row, on line %" PRId64, id,
                     ledger_job(ledger, earlier)->origin.line);
}

static void take_job(struct row *row, void *context)
{
    struct ledger *ledger = context;
    struct audited_job job = job_begin(ledger, row, ID);
    const char *state = row->cells[STATE];

    job.user = cell_name(ledger, row, USER);
    job.submit = cell_time(row, SUBMIT);
    job.deadline = cell_is_set(row, DEADLINE) ? cell_time(row, DEADLINE) : NEVER;
    job.succeeded = strcmp(state, "COMPLETED_SUCCESSFULLY") == 0;
    job.run_succeeded = job.succeeded || g_str_has_prefix(row->cells[REASON], "stage-out failed");
    job.cancelled = strcmp(state, "CANCELLED") == 0 || strcmp(state, "COMPLETED_KILLED") == 0;
    if (g_str_has_prefix(state, "COMPLETED_"))
        read_run(ledger, row, &job);
    else if (strcmp(state, "REJECTED") != 0 && !job.cancelled)
        cell_refuse(row, STATE, "is not known");
    else if (cell_is_set(row, START) || cell_is_set(row, END) || cell_is_set(row, CORES))
        ledger_fault(ledger, job.origin, "job %s is rejected, and yet has a run", job.id);
    if (cell_number(row, SUCCESS) != job.succeeded)
        ledger_fault(ledger, job.origin, "the success of job %s contradicts its final state",
                     job.id);
    g_array_append_val(ledger->jobs, job);
    enter_id(ledger, row, job.id);
    ledger->report->jobs++;
    ledger->totals.cancelled += job.cancelled && job.start == NEVER;
    ledger->totals.with_deadline += job.deadline != NEVER;
    ledger->totals.first_submit = MIN(ledger->totals.first_submit, job.submit);
}

int jobs_read(struct ledger *ledger, struct error *err)
{
    const bool has_eligible = json_integer_value(json_object_get(ledger->summary, "format")) > 1;
    const char *const job_columns[] = {
        [ID] = "job_id",
        [START] = "starting_time",
        [END] = "finish_time",
        [CORES] = "allocated_resources",
        [WORKLOAD] = "workload_name",
        [SUBMIT] = "submission_time",
        [REQUESTED] = "requested_number_of_resources",
        [WALLTIME] = "requested_time",
        [SUCCESS] = "success",
        [STATE] = "final_state",
        [EXECUTION] = "execution_time",
        [WAIT] = "waiting_time",
        [TURNAROUND] = "turnaround_time",
        [SITE] = "site",
        [DEADLINE] = "deadline",
        [REASON] = "reason",
        [USER] = "user",
        [ELIGIBLE] = has_eligible ? "eligible_time" : NULL,
        NULL,
    };

    return table_read(ledger_path(ledger, "jobs.csv"), job_columns, take_job, ledger, err);
}
