/* jobs.csv, runs.csv and events.csv: the jobs, their runs, and how they ended. */
#include "finished/steps.h"

#include "text/json_values.h"

#include <stdlib.h>

/* Both tables begin with the first five. */
enum {
    ID,
    START,
    END,
    CORES,
    USER,
    STATE,
    SUBMIT,
    ASKED,
    WALLTIME,
    DEADLINE,
    RECORDED,
    REASON,
    WAIT
};
enum { KIND = USER + 1, EXCLUSIVE, QUEUE };
enum { EVENT_JOB, EVENT_NAME, EVENT_TIME };

struct job_reading {
    struct finished_replay *replay;
    bool has_eligible;
    int64_t interruptions, background;
};

static int32_t node_with_core(const struct topology *grid, int32_t core)
{
    int32_t low = 0;

    for (int32_t high = grid->node_count; high - low > 1;) {
        const int32_t middle = low + (high - low) / 2;

        *(grid->nodes[middle].first_core <= core ? &low : &high) = middle;
    }
    return low;
}

bool finished_next_node(const struct finished_replay *replay, const struct finished_run *run,
                        struct node_walk *walk)
{
    for (walk->cores = 0; walk->block < run->block_count;) {
        const struct core_block block = replay->blocks.items[run->first_block + walk->block];
        const int32_t core = MAX(walk->core, block.first);
        const int32_t index = node_with_core(replay->grid, core);
        const struct node *node = &replay->grid->nodes[index];

        if (walk->cores > 0 && index != walk->node)
            break;
        walk->node = index;
        walk->core = MIN(block.first + block.count, node->first_core + node->cores);
        walk->cores += walk->core - core;
        walk->block += walk->core == block.first + block.count;
    }
    return walk->cores > 0;
}

/* A run in parts has no cores in jobs.csv, and so no run there. */
static void add_run(struct finished_replay *replay, struct row *row, struct finished_run run)
{
    struct finished_job *job = &replay->jobs.items[run.job];
    long least = 0;

    run.start = cell_time(row, START);
    run.end = MAX(cell_time(row, END), run.start);
    run.first_block = replay->blocks.count;
    for (const char *text = row->cells[CORES]; *text; text += *text == ' ') {
        char *rest;
        const long first = strtol(text, &rest, 10);
        const long last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;

        if (rest == text || first < least || last < first || last >= replay->grid->cores) {
            cell_refuse(row, CORES, "is not a list of the grid's cores");
            return;
        }
        LIST_APPEND(replay->blocks,
                    ((struct core_block){ (int32_t)first, (int32_t)(last - first + 1) }));
        run.block_count++;
        job->cores += job->fate == FATE_BACKGROUND ? (int32_t)(last - first + 1) : 0;
        least = last + 1;
        text = rest;
    }
    if (run.block_count == 0)
        return;
    run.site =
        replay->grid
            ->nodes[node_with_core(replay->grid, replay->blocks.items[run.first_block].first)]
            .site;
    run.after = NONE;
    run.next = job->last_run;
    job->last_run = replay->runs.count;
    LIST_APPEND(replay->runs, run);
}

static int64_t time_or_never(struct row *row, int32_t column)
{
    return cell_is_set(row, column) ? cell_signed_time(row, column) : NEVER;
}

static struct finished_job *add_job(struct finished_replay *replay, struct row *row, enum fate fate)
{
    const int64_t start = cell_is_set(row, START) ? cell_time(row, START) : NEVER;
    const int64_t end = start == NEVER ? NEVER : cell_time(row, END);
    const struct finished_job job = {
        .id = g_string_chunk_insert(replay->strings, row->cells[ID]),
        .user = finished_text_in(replay, row, USER),
        .queue = "",
        .reason = "",
        .submit = NEVER,
        .eligible = start,
        .deadline = NEVER,
        .walltime = NEVER,
        .recorded_wait = NEVER,
        .start = start,
        .end = end,
        .stored = end,
        .parent = NONE,
        .last_run = NONE,
        .last_input = NONE,
        .last_arrival = NONE,
        .fate = fate,
    };

    LIST_APPEND(replay->jobs, job);
    if (fate < FATE_BACKGROUND)
        g_hash_table_insert(replay->numbers, (char *)job.id, GINT_TO_POINTER(replay->jobs.count));
    return &replay->jobs.items[replay->jobs.count - 1];
}

static void take_job(struct row *row, void *context)
{
    static const char *const states[] = { "COMPLETED_SUCCESSFULLY",
                                          "COMPLETED_FAILED",
                                          "COMPLETED_WALLTIME_REACHED",
                                          "COMPLETED_KILLED",
                                          "CANCELLED",
                                          "REJECTED",
                                          NULL };
    static const enum fate fates[] = { FATE_SUCCEEDED, FATE_FAILED,    FATE_WALLTIME,
                                       FATE_KILLED,    FATE_CANCELLED, FATE_REJECTED };
    const struct job_reading *reading = context;
    struct finished_replay *replay = reading->replay;
    struct finished_job *job = add_job(replay, row, fates[cell_word(row, STATE, states)]);
    const int64_t cores = cell_number(row, ASKED);

    job->submit = job->eligible = cell_time(row, SUBMIT);
    job->cores = (int32_t)MIN(cores, INT32_MAX);
    job->walltime = time_or_never(row, WALLTIME);
    job->deadline = time_or_never(row, DEADLINE);
    job->recorded_wait = time_or_never(row, RECORDED);
    job->reason = finished_text_in(replay, row, REASON);
    if (!fate_ran(job->fate))
        return;

    const int64_t start = cell_time(row, START);

    /* In format 1 waiting_time counts from eligibility. */
    job->eligible =
        reading->has_eligible ? cell_time(row, WAIT) : start - cell_signed_time(row, WAIT);
    add_run(replay, row, (struct finished_run){ .job = replay->jobs.count - 1, .kind = PHASE_RUN });
}

static void take_run(struct row *row, void *context)
{
    enum { BACKGROUND, DELETED, PART, INTERRUPTED, PREEMPTED, REQUEUED };
    static const char *const words[] = { "background", "deleted",  "part", "interrupted",
                                         "preempted",  "requeued", NULL };
    static const enum phase_kind kinds[] = { PHASE_RUN,         PHASE_RUN,       PHASE_RUN,
                                             PHASE_INTERRUPTED, PHASE_PREEMPTED, PHASE_REQUEUED };
    struct job_reading *reading = context;
    struct finished_replay *replay = reading->replay;
    const int32_t kind = cell_word(row, KIND, words);
    int32_t job = kind <= DELETED ? NONE : finished_job_in(replay, row, ID);

    reading->interruptions += kind == INTERRUPTED;
    reading->background += kind == BACKGROUND;
    if (job == NONE) {
        job = replay->jobs.count;
        add_job(replay, row, kind == DELETED ? FATE_DELETED : FATE_BACKGROUND);
    }
    replay->jobs.items[job].queue = finished_text_in(replay, row, QUEUE);
    if (kind != DELETED && cell_is_set(row, START))
        add_run(replay, row,
                (struct finished_run){
                    .job = job, .kind = kinds[kind], .exclusive = cell_number(row, EXCLUSIVE) });
}

static void take_event(struct row *row, void *context)
{
    const struct finished_replay *replay = context;
    const int32_t index = g_str_equal(row->cells[EVENT_NAME], "displaced")
                              ? finished_job_in(replay, row, EVENT_JOB)
                              : NONE;

    if (index == NONE)
        return;

    struct finished_job *job = &replay->jobs.items[index];

    if (job->fate == FATE_REJECTED)
        job->fate = FATE_LOST;
    else if (job->fate == FATE_FAILED && cell_time(row, EVENT_TIME) == job->end)
        job->fate = FATE_CUT;
}

static int check_count(const struct finished_replay *replay, const char *table, const char *what,
                       int64_t found, double stated, struct error *err)
{
    if ((double)found == stated)
        return 0;
    return error_set(err, ERR_INVALID,
                     "%s/%s is cut off or edited: it has %lld %s, and summary.json counts %.0f",
                     replay->folder, table, (long long)found, what, stated);
}

int finished_read_jobs(struct finished_replay *replay, struct error *err)
{
    const json_t *summary = replay->summary;
    struct job_reading reading = { replay, number_at(summary, "format", NULL) > 1, 0, 0 };
    const char *const job_columns[] = { "job_id",
                                        "starting_time",
                                        "finish_time",
                                        "allocated_resources",
                                        "user",
                                        "final_state",
                                        "submission_time",
                                        "requested_number_of_resources",
                                        "requested_time",
                                        "deadline",
                                        "recorded_wait",
                                        "reason",
                                        reading.has_eligible ? "eligible_time" : "waiting_time",
                                        NULL };
    static const char *const run_columns[] = {
        "job_id", "start", "end", "allocated_resources", "user", "kind", "exclusive", "queue", NULL
    };
    static const char *const event_columns[] = { "job_id", "event", "time", NULL };

    if (finished_table(replay, "jobs.csv", job_columns, take_job, &reading, err) < 0 ||
        check_count(replay, "jobs.csv", "jobs", replay->jobs.count,
                    number_at(summary, "jobs", "submitted", NULL), err) < 0 ||
        finished_table(replay, "runs.csv", run_columns, take_run, &reading, err) < 0 ||
        check_count(replay, "runs.csv", "interrupted runs", reading.interruptions,
                    number_at(summary, "faults", "interruptions", NULL), err) < 0 ||
        check_count(replay, "runs.csv", "background jobs", reading.background,
                    number_at(summary, "jobs", "background", NULL), err) < 0)
        return -1;
    return finished_table(replay, "events.csv", event_columns, take_event, replay, err);
}
