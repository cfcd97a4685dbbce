/* Names what held jobs up: each wait is blamed on the fullest resource that the job needed then,
 * and the resource with the most blame is the bottleneck (docs/guides/report.md). */
#include "report/sections.h"

#include "text/wording.h"

#include <math.h>

/* With the cores this full, no faster link would help. */
#define CORES_FULL 0.9
/* Below this, a resource is not blamed. */
#define PRESSED 0.7
/* Above this share out of service, how much of the rest was in use says little. */
#define ALL_DOWN 0.9
/* A resource is singled out if it has this many times an even share of the blame. */
#define STANDS_OUT 2
#define SLIGHT_SLOWDOWN 1.1
#define NOTABLE 0.01

struct words {
    GString *verdict, *evidence;
};

struct blame {
    double waiting;   /* in seconds */
    struct usage sum; /* its usage then, times that */
};

struct inquiry {
    const struct run_survey *survey;
    struct blame *of_resource[RESOURCE_KINDS];
    struct blame of_kind[RESOURCE_KINDS], of_none;
    double waiting;
    bool partial; /* some waiting lies outside the window, or was for parents */
};

struct suspect {
    const struct resource *resource;
    struct usage usage;
};

/* The share of its capacity that a job could not have had. */
static double pressure(struct usage usage)
{
    return usage.down + (1 - usage.down) * (usage.offered > 0 ? usage.used / usage.offered : 1);
}

static void charge(struct blame *blame, double waiting, struct usage usage)
{
    blame->waiting += waiting;
    blame->sum.used += waiting * usage.used;
    blame->sum.offered += waiting * usage.offered;
    blame->sum.down += waiting * usage.down;
}

static void consider(const struct run_survey *survey, struct suspect *fullest,
                     enum resource_kind kind, int32_t index, struct period when)
{
    if (index == NONE)
        return;

    const struct resource *resource = &survey->resources[kind][index];
    const struct usage usage = resource_usage(survey, resource, when);

    if (pressure(usage) > pressure(fullest->usage))
        *fullest = (struct suspect){ resource, usage };
}

static void consider_transfer(const struct run_survey *survey, struct suspect *fullest,
                              const struct file_arrival *arrival, struct period when)
{
    for (int32_t i = 0; i < arrival->route->hops.count; i++)
        consider(survey, fullest, RESOURCE_LINK, arrival->route->hops.items[i], when);
    consider(survey, fullest, RESOURCE_STORAGE, arrival->source, when);
    consider(survey, fullest, RESOURCE_STORAGE, arrival->target, when);
    consider(survey, fullest, RESOURCE_PORT, arrival->node, when);
}

/* A job with a deadline also books the bandwidth with which it reads its inputs. */
static void consider_site(const struct run_survey *survey, struct suspect *fullest,
                          const struct finished_run *run, struct period when)
{
    const struct finished_job *job = &survey->replay.jobs.items[run->job];
    const struct index_list *storage = &survey->replay.grid->sites[run->site].storage;

    consider(survey, fullest, RESOURCE_MEMORY, job->needs_memory ? run->site : NONE, when);
    consider(survey, fullest, RESOURCE_GPUS, job->needs_gpus ? run->site : NONE, when);
    for (int32_t i = 0; job->deadline != NEVER && job->last_input != NONE && i < storage->count;
         i++)
        consider(survey, fullest, RESOURCE_STORAGE, storage->items[i], when);
}

static void accuse(struct inquiry *inquiry, struct suspect suspect, double waiting)
{
    const struct resource *resource = suspect.resource;

    charge(&inquiry->of_kind[resource->kind], waiting, suspect.usage);
    charge(&inquiry->of_resource[resource->kind][resource->index], waiting, suspect.usage);
}

static void examine_wait(struct inquiry *inquiry, const struct job_phase *phase)
{
    const struct run_survey *survey = inquiry->survey;
    const struct finished_run *run = &survey->replay.runs.items[phase->run];
    const struct period when = { MAX(phase->start, survey->span.start),
                                 MIN(phase->end, survey->span.end) };
    const double waiting = (double)(when.end - when.start) / (double)SECOND;
    const double too_few = (double)phase->no_room / (double)(phase->end - phase->start);
    const struct resource *site = &survey->resources[RESOURCE_CORES][run->site];
    const struct usage cores = resource_usage(survey, site, when);
    struct suspect fullest = { site, cores };

    inquiry->partial |= when.start != phase->start || when.end != phase->end;
    if (waiting <= 0)
        return;
    accuse(inquiry, fullest, too_few * waiting);
    if (phase->kind == PHASE_QUEUED)
        consider_site(survey, &fullest, run, when);
    else if (pressure(cores) < CORES_FULL)
        consider_transfer(survey, &fullest, &survey->replay.arrivals.items[phase->arrival], when);
    inquiry->waiting += waiting;
    if (pressure(fullest.usage) < PRESSED)
        charge(&inquiry->of_none, (1 - too_few) * waiting, cores);
    else
        accuse(inquiry, fullest, (1 - too_few) * waiting);
}

static const char *all_waiting(const struct inquiry *inquiry)
{
    return inquiry->partial ? "the time within the window that jobs were ready and waited"
                            : "all waiting";
}

static struct unit_text load_of(const struct blame *blame)
{
    return percent_of(blame->sum.offered > 0 ? blame->sum.used / blame->sum.offered : 0);
}

static void give_evidence(GString *evidence, const struct inquiry *inquiry,
                          const struct blame *blame, bool one)
{
    const double down = blame->sum.down / blame->waiting;
    const double slowed = 1 - down - blame->sum.offered / blame->waiting;

    g_string_append_printf(
        evidence, "%s %s %s while jobs waited for %s, and those waits are %s of %s.",
        one ? "It was" : "They were", down > ALL_DOWN ? percent_of(down).text : load_of(blame).text,
        down > ALL_DOWN ? "out of service" : "in use", one ? "it" : "them",
        percent_of(blame->waiting / inquiry->waiting).text, all_waiting(inquiry));
    if (down >= NOTABLE && down <= ALL_DOWN)
        g_string_append_printf(evidence,
                               " That is of what was in service: %s of the capacity was not.",
                               percent_of(down).text);
    if (slowed >= NOTABLE)
        g_string_append_printf(evidence,
                               " That is of the daily rate, which was %s of the full one.",
                               percent_of(1 - slowed).text);
}

static const char *const kind_names[RESOURCE_KINDS] = { "sites' cores",     "sites' memory",
                                                        "sites' GPUs",      "links",
                                                        "storage elements", "network ports" };

static void name_culprit(struct words words, const struct inquiry *inquiry, enum resource_kind kind)
{
    const struct run_survey *survey = inquiry->survey;
    const struct blame *blames = inquiry->of_resource[kind];
    const struct blame *all = &inquiry->of_kind[kind];
    int32_t top = 0;
    int32_t blamed = 0;

    for (int32_t i = 0; i < survey->resource_counts[kind]; i++) {
        top = blames[i].waiting > blames[top].waiting ? i : top;
        /* A link counts once, though both its directions may be blamed. */
        blamed +=
            blames[i].waiting > 0 && !(kind == RESOURCE_LINK && i % 2 && blames[i - 1].waiting > 0);
    }

    g_autofree char *name = resource_name(survey->replay.grid, &survey->resources[kind][top]);
    const bool alone = blamed == 1 || blames[top].waiting > all->waiting / 2;

    /* More of a resource is no remedy for that. */
    if (all->sum.down > all->waiting / 2)
        g_string_append_printf(
            words.verdict, "The bottleneck is downtime: jobs waited while %s%s %s out of service.",
            alone ? "" : "several ", alone ? name : kind_names[kind],
            alone && kind != RESOURCE_CORES && kind != RESOURCE_GPUS ? "was" : "were");
    else if (alone)
        g_string_append_printf(words.verdict, "The bottleneck is %s.", name);
    else if (blames[top].waiting > STANDS_OUT * all->waiting / blamed)
        g_string_append_printf(words.verdict, "The bottleneck is %d %s, above all %s.", blamed,
                               kind_names[kind], name);
    else if (kind == RESOURCE_CORES)
        g_string_append_printf(words.verdict, "The bottleneck is the cores of %d sites.", blamed);
    else
        g_string_append_printf(words.verdict, "The bottleneck is %d %s, such as %s.", blamed,
                               kind_names[kind], name);
    give_evidence(words.evidence, inquiry, alone ? &blames[top] : all,
                  alone && kind != RESOURCE_CORES && kind != RESOURCE_GPUS);
}

static void name_no_culprit(struct words words, const struct inquiry *inquiry,
                            enum resource_kind worst)
{
    const struct run_survey *survey = inquiry->survey;
    const double blamed = inquiry->of_kind[worst].waiting / inquiry->waiting;
    const char *cause =
        g_str_equal(text_at(survey->summary, "options", "discipline", NULL), "recorded")
            ? "The jobs were held until their recorded starts, so look to the site's own rules."
        : number_at(survey->summary, "wan_bytes", NULL) > 0
            ? "Look to the time that inputs take to arrive, to the jobs' shapes, and to the "
              "scheduler's rules."
            : "Look to the jobs' shapes, to nodes that drain for outages, and to the scheduler's "
              "rules.";

    g_string_append_printf(words.verdict,
                           "No bottleneck: jobs %swaited although no resource was full.",
                           blamed >= NOTABLE ? "mostly " : "");
    g_string_append_printf(words.evidence,
                           "For %s of %s, nothing that the job needed was near its limit, and its "
                           "site's cores were %s in use. ",
                           percent_of(inquiry->of_none.waiting / inquiry->waiting).text,
                           all_waiting(inquiry), load_of(&inquiry->of_none).text);
    if (blamed >= NOTABLE)
        g_string_append_printf(words.evidence, "Another %s was for %s. ", percent_of(blamed).text,
                               kind_names[worst]);
    g_string_append(words.evidence, cause);
}

static void blame_waits(struct words words, const struct run_survey *survey)
{
    struct inquiry inquiry = { .survey = survey, .partial = survey->diverted > 0 };
    enum resource_kind worst = RESOURCE_CORES;

    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        inquiry.of_resource[kind] = g_new0(struct blame, (gsize)survey->resource_counts[kind]);
    for (int32_t i = 0; i < survey->replay.phases.count; i++)
        if (phase_is_queueing(survey->replay.phases.items[i].kind))
            examine_wait(&inquiry, &survey->replay.phases.items[i]);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        worst = inquiry.of_kind[kind].waiting > inquiry.of_kind[worst].waiting ? kind : worst;
    if (inquiry.waiting == 0)
        g_string_append_printf(words.verdict, "No bottleneck: no job waited within the window.");
    else if (inquiry.of_none.waiting > inquiry.waiting - inquiry.of_none.waiting)
        name_no_culprit(words, &inquiry, worst);
    else
        name_culprit(words, &inquiry, worst);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        g_free(inquiry.of_resource[kind]);
}

/* A job without a deadline is rejected whatever the load. */
static bool was_turned_away(const struct finished_job *job)
{
    return job->fate == FATE_REJECTED && job->deadline != NEVER;
}

/* The mean pressure on it as the rejected jobs arrived. arrivals has their number in each bin. */
static double pressure_at_rejections(const struct run_survey *survey,
                                     const struct resource *resource, const int32_t *arrivals)
{
    const struct time_span *span = &survey->span;
    double sum = 0;
    double jobs = 0;

    for (int32_t bin = 0; bin < span->bins && (resource->used.bins || resource->down.bins); bin++) {
        if (arrivals[bin] == 0)
            continue;

        const int64_t time =
            span->start + scale_down(span->end - span->start, 2 * bin + 1, 2 * (int64_t)span->bins);

        jobs += arrivals[bin];
        sum += arrivals[bin] *
               pressure(resource_usage(survey, resource, (struct period){ time, time }));
    }
    return sum / fmax(jobs, 1);
}

/* A rejected job has no site, so the cores count as one. */
static void blame_rejections(struct words words, const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    g_autofree int32_t *arrivals = g_new0(int32_t, (gsize)survey->span.bins);
    const struct resource *fullest = NULL;
    double peak = 0;

    for (int32_t i = 0; i < replay->jobs.count; i++) {
        const double bin =
            span_share(&survey->span, replay->jobs.items[i].submit) * survey->span.bins;

        arrivals[MIN((int32_t)bin, survey->span.bins - 1)] +=
            was_turned_away(&replay->jobs.items[i]);
    }
    for (int32_t i = 0; i < replay->grid->site_count; i++)
        peak += pressure_at_rejections(survey, &survey->resources[RESOURCE_CORES][i], arrivals) *
                replay->grid->sites[i].cores / MAX(replay->grid->cores, 1);

    const bool cores_full = peak >= CORES_FULL;

    for (enum resource_kind kind = RESOURCE_MEMORY; kind < RESOURCE_KINDS && !cores_full; kind++) {
        for (int32_t i = 0; i < survey->resource_counts[kind]; i++) {
            const double load =
                pressure_at_rejections(survey, &survey->resources[kind][i], arrivals);

            fullest = load > peak ? &survey->resources[kind][i] : fullest;
            peak = MAX(peak, load);
        }
    }

    g_autofree char *name = fullest ? resource_name(replay->grid, fullest) : g_strdup("the cores");

    if (peak >= PRESSED)
        g_string_append_printf(words.verdict, "The bottleneck is %s.", name);
    else
        g_string_append_printf(words.verdict,
                               "No bottleneck: jobs were rejected although no resource was full.");
    g_string_append_printf(
        words.evidence, "As the rejected jobs arrived, the fullest resource, %s, was %s in use%s.",
        name, percent_of(MIN(peak, 1)).text, replay->downtimes.count ? " or out of service" : "");
}

void find_bottleneck(const struct run_survey *survey, GString *verdict, GString *evidence)
{
    const struct words words = { verdict, evidence };
    const json_t *summary = survey->summary;
    const double jobs = number_at(summary, "jobs", "submitted", NULL);
    double slowdown = 0;
    double turned_away = 0;

    for (int32_t i = 0; i < survey->replay.jobs.count; i++) {
        const struct finished_job *job = &survey->replay.jobs.items[i];

        turned_away += was_turned_away(job);
        if (survey_counts(survey, job))
            slowdown += 1 + (double)job->queued / (double)MAX(job->end - job->start, 10 * SECOND);
    }
    if (survey->mean_queued >= SLIGHT_WAIT ||
        (number_at(summary, "waits", "simulated", "p90", NULL) > 0 &&
         slowdown >= SLIGHT_SLOWDOWN * (double)survey->counted))
        blame_waits(words, survey);
    else if (turned_away > NOTABLE * jobs)
        blame_rejections(words, survey);
    else if ((double)survey->fates[FATE_LOST] > NOTABLE * jobs)
        g_string_append_printf(verdict, "Faults left %s of the jobs without a run.",
                               percent_of((double)survey->fates[FATE_LOST] / jobs).text);
    else if (survey->counted == 0)
        g_string_append(verdict, "No job both became eligible within the window and ran.");
    else
        g_string_append_printf(verdict, "No bottleneck: jobs hardly wait%s.",
                               survey->diverted ? " once they are ready" : "");
}
