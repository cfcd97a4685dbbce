/* Outages and stoppages. Both show as a time in which jobs wait and almost none starts, and then as
 * a release that no job's end explains. So each is found from its end. */
#include "calibrate/evidence.h"

#define SHORTEST (15 * MINUTE)
/* A release is judged by what starts and ends within this time of it. */
#define RELEASE (15 * MINUTE)
#define LEAST_RELEASED 3
/* Administrators run test jobs: at most so many for each job held, and of the usual starts. */
#define STRAYS_PER_HELD 0.25
#define STRAYS_OF_USUAL 0.2
/* Of the usual load. */
#define IDLE 0.05
#define ENDS_TRIED 64

/* The jobs of one site, or of all (NONE), in the order of their recorded starts. */
struct site_log {
    const struct evidence *evidence;
    int32_t site;
    const struct observation **jobs;
    int32_t job_count;
    double usual_cores, usual_starts; /* in use, and in a microsecond */
    bool several_users;
};

static void read_site(struct site_log *log)
{
    const struct evidence *evidence = log->evidence;
    const struct window *window = &evidence->replay->window;
    double work = 0;
    int32_t starts = 0;
    int64_t last = window->start;

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];
        const int64_t start = MAX(job->start, window->start);
        const int64_t end = MIN(job->start + job->runtime, window->end);

        if (log->site != NONE && job->site != log->site)
            continue;
        log->jobs[log->job_count++] = job;
        log->several_users |= job->user != log->jobs[0]->user;
        if (end < start)
            continue;
        starts += job->start == start;
        work += (double)job->cores * (double)(end - start);
        last = MAX(last, end);
    }

    const int64_t covered = last - window->start - evidence_missing(evidence, window->start, last);

    log->usual_cores = work / (double)MAX(covered, 1);
    log->usual_starts = starts / (double)MAX(covered, 1);
}

/* ---- Where a stoppage may end ---- */

/* Takes the times of the highest values, no two of them within a release of each other. */
static void take_best(moment_list *scored, moment_list *ends)
{
    for (int32_t taken = 0; taken < ENDS_TRIED; taken++) {
        struct moment best = { 0 };

        for (int32_t i = 0; i < scored->count; i++)
            if (scored->items[i].value > best.value)
                best = scored->items[i];
        if (best.value <= 0)
            break;
        LIST_APPEND(*ends, best);
        for (int32_t i = 0; i < scored->count; i++)
            if (ABS(scored->items[i].time - best.time) < RELEASE)
                scored->items[i].value = 0;
    }
    LIST_FREE(*scored);
}

/* The starts that begin the release of most unexplained wait: of all, and of those after a lull. */
static void find_ends(const struct site_log *log, moment_list *ends)
{
    const struct observation *const *jobs = log->jobs;
    moment_list all = { 0 };
    moment_list after_lull = { 0 };
    double released = 0;
    int32_t next = 0;

    for (int32_t i = 0; i < log->job_count; i++) {
        const int64_t start = jobs[i]->start;

        for (; next < log->job_count && jobs[next]->start < start + RELEASE; next++)
            released += unexplained_wait(jobs[next]);
        if (start <= log->evidence->replay->window.end && start - jobs[i]->eligible >= SHORTEST)
            LIST_APPEND(all, ((struct moment){ start, released }));
        if (start <= log->evidence->replay->window.end && i > 0 &&
            start - jobs[i - 1]->start >= SHORTEST)
            LIST_APPEND(after_lull, ((struct moment){ start, released }));
        released -= unexplained_wait(jobs[i]);
    }
    take_best(&all, ends);
    take_best(&after_lull, ends);
    moments_sort(ends);
}

/* ---- What the log shows before such an end ---- */

struct turnover {
    int64_t jobs, cores;
};

/* Since when there have been only stray starts. earlier counts the starts before the end. */
static int64_t lull_since(const struct site_log *log, int64_t end, int32_t earlier, int32_t held)
{
    int64_t since = end;

    for (int32_t strays = 0; strays <= MIN(earlier, STRAYS_PER_HELD * held); strays++) {
        const int64_t time = strays < earlier ? log->jobs[earlier - 1 - strays]->start + SECOND
                                              : log->evidence->replay->window.start;

        if (strays <= STRAYS_OF_USUAL * log->usual_starts * (double)(end - time))
            since = time;
    }
    return since;
}

/* Since when jobs have waited with almost none starting, or NEVER if that is no release. */
static int64_t quiet_since(const struct site_log *log, int64_t end)
{
    struct turnover released = { 0 };
    struct turnover freed = { 0 };
    const struct observation *first_held = NULL;
    bool several_users = false;
    int64_t waiting_since = end;
    int32_t held = 0;
    int32_t earlier = 0;

    for (int32_t i = 0; i < log->job_count; i++) {
        const struct observation *job = log->jobs[i];

        if (job->start < end) {
            earlier++;
            if (ABS(job->start + job->runtime - end) < RELEASE)
                freed = (struct turnover){ freed.jobs + 1, freed.cores + job->cores };
        } else if (job->eligible < end) {
            held++;
            waiting_since = MIN(waiting_since, job->eligible);
            if (job->start >= end + RELEASE)
                continue;
            released = (struct turnover){ released.jobs + 1, released.cores + job->cores };
            first_held = first_held ? first_held : job;
            several_users |= job->user != first_held->user;
        }
    }
    if (held < LEAST_JOBS || released.jobs < MAX(LEAST_RELEASED, 2 * freed.jobs) ||
        released.cores < 2 * freed.cores || several_users != log->several_users)
        return NEVER;

    const int64_t lull = lull_since(log, end, earlier, held);

    return MAX(MAX(waiting_since, log->evidence->replay->window.start), lull);
}

/* Since when almost nothing has run of what started before the quiet time. */
static int64_t idle_since(const struct site_log *log, int64_t quiet)
{
    moment_list ends = { 0 };
    double cores = 0;

    for (int32_t i = 0; i < log->job_count && log->jobs[i]->start < quiet; i++) {
        const struct observation *job = log->jobs[i];

        if (!job->background && job->start + job->runtime > quiet)
            LIST_APPEND(ends, ((struct moment){ job->start + job->runtime, (double)job->cores }));
    }
    moments_sort(&ends);
    for (; ends.count > 0; ends.count--) {
        cores += ends.items[ends.count - 1].value;
        if (cores > IDLE * log->usual_cores)
            break;
    }

    const int64_t since = ends.count > 0 ? ends.items[ends.count - 1].time : quiet;

    LIST_FREE(ends);
    return since;
}

/* ---- The best start for such an end ---- */

/* The rule holds a job back if it starts no later than the job's moment. */
static void list_moments(const struct site_log *log, const struct rule *rule, int64_t earliest,
                         moment_list *moments)
{
    for (int32_t i = 0; i < log->job_count; i++) {
        const struct observation *job = log->jobs[i];

        if (!job->scored || job->simulated >= rule->end)
            continue;

        const int64_t time =
            job->simulated + (rule->kind == RULE_OUTAGE ? job->walltime - SECOND : 0);

        if (time >= earliest)
            LIST_APPEND(*moments, ((struct moment){ MIN(time, rule->end - SHORTEST),
                                                    gain_if_started(job, rule->end) }));
    }
    moments_sort(moments);
}

static bool is_witnessed(const struct site_log *log, int64_t start, int64_t end)
{
    return 2 * evidence_missing(log->evidence, start, end) < end - start;
}

/* A queue whose head does not fit stands still too, and is then released all at once. */
static bool lacked_room(const struct site_log *log, int64_t start, int64_t end)
{
    const struct evidence *evidence = log->evidence;
    const int32_t past = evidence_first_sample(evidence, end);
    int32_t margin = 0;

    for (int32_t i = evidence_first_sample(evidence, start); i < past; i++) {
        const struct wait_sample *sample = &evidence->samples->list.items[i];
        const struct observation *job = evidence_job(evidence, sample->row);

        if (job && (log->site == NONE || log->site == job->site))
            margin += had_room(sample) ? -1 : 1;
    }
    return margin > 0;
}

static void propose_interval(const struct site_log *log, struct rule rule, int64_t earliest,
                             rule_list *rules)
{
    moment_list moments = { 0 };
    double gain = 0;
    int32_t helped = 0;

    if (earliest > rule.end - SHORTEST || !is_witnessed(log, earliest, rule.end))
        return;
    list_moments(log, &rule, earliest, &moments);
    for (int32_t i = moments.count - 1; i >= 0; i--) {
        const int64_t latest = moments.items[i].time;
        const int64_t soonest = i > 0 ? moments.items[i - 1].time + SECOND : earliest;
        /* All between them holds the same jobs. */
        const int64_t start = latest - (latest - soonest) / 2 / SECOND * SECOND;

        gain += moments.items[i].value;
        helped += moments.items[i].value > 0;
        if (soonest <= latest && helped >= LEAST_JOBS && gain > rule.gain &&
            is_witnessed(log, start, rule.end)) {
            rule.start = start;
            rule.gain = gain;
        }
    }
    if (rule.gain >= log->evidence->least_event_gain)
        LIST_APPEND(*rules, rule);
    LIST_FREE(moments);
}

/* The return from a stoppage would undo a change that the user has stated for the site. */
static bool has_stated_change(const struct topology *grid, int32_t site)
{
    for (int32_t i = 0; i < grid->change_count; i++)
        if (grid->changes[i].element == ELEMENT_SITE && !grid->changes[i].fitted &&
            (site == NONE || site == grid->changes[i].index))
            return true;
    return false;
}

void propose_stoppages(const struct evidence *evidence, rule_list *rules)
{
    const int32_t sites = evidence->grid->site_count > 1 ? evidence->grid->site_count : 0;
    g_autofree const struct observation **jobs =
        g_new(const struct observation *, (gsize)evidence->jobs.count + 1);

    for (int32_t site = NONE; site < sites; site++) {
        struct site_log log = { .evidence = evidence, .site = site, .jobs = jobs };
        moment_list ends = { 0 };

        read_site(&log);
        find_ends(&log, &ends);
        for (int32_t i = 0; i < ends.count; i++) {
            struct rule rule = { .kind = RULE_STOPPAGE, .site = site, .end = ends.items[i].time };
            const int64_t quiet = quiet_since(&log, rule.end);

            if (quiet == NEVER || lacked_room(&log, quiet, rule.end))
                continue;
            if (!has_stated_change(evidence->grid, site))
                propose_interval(&log, rule, quiet, rules);
            rule.kind = RULE_OUTAGE;
            propose_interval(&log, rule, idle_since(&log, quiet), rules);
        }
        LIST_FREE(ends);
    }
}
