/* Names what held jobs up: each site's waiting is blamed on the resource that was fullest while its
 * jobs waited, and the resource with the most blame is the bottleneck (docs/report.md). */
#include "report/sections.h"

#include "text/wording.h"

/* With the cores this full, no faster link would help. */
#define CORES_FULL 0.9
/* Below this, a resource is not blamed. */
#define PRESSED 0.7
/* A link or storage element must carry this share of a site's inputs to be blamed for it. */
#define FEEDS 0.1
/* A resource is singled out if it has this many times an even share of the blame. */
#define STANDS_OUT 2
#define SLIGHT_SLOWDOWN 1.1
#define NOTABLE_REJECTIONS 0.01

struct words {
    GString *verdict, *evidence;
};

struct blame {
    double waiting; /* the mean number of jobs that waited because of it */
    double loaded;  /* its load then, times that */
};

struct inquiry {
    const struct run_survey *survey;
    struct blame *of_resource[RESOURCE_KINDS];
    struct blame of_kind[RESOURCE_KINDS], of_none;
    double waiting;
};

static char *name_of(const struct topology *grid, const struct resource *resource)
{
    if (resource->kind == RESOURCE_LINK)
        return g_strdup_printf("the link from %s to %s",
                               grid->vertices[topology_hop_start(grid, resource->index)].name,
                               grid->vertices[topology_hop_end(grid, resource->index)].name);
    if (resource->kind == RESOURCE_STORAGE)
        return g_strdup_printf("the bandwidth of %s", grid->storage[resource->index].name);
    if (grid->sites[resource->index].cores == grid->cores)
        return g_strdup("the cores");
    return g_strdup_printf("the cores of %s", grid->sites[resource->index].name);
}

static void charge(struct blame *blame, double waiting, double load)
{
    blame->waiting += waiting;
    blame->loaded += waiting * load;
}

static void examine_site(struct inquiry *inquiry, int32_t index)
{
    const struct run_survey *survey = inquiry->survey;
    const struct site_survey *site = &survey->sites[index];
    const double waiting = series_mean(&site->waiting, &survey->span);
    const struct resource *fullest = &survey->resources[RESOURCE_CORES][index];
    const double cores_load = resource_load(survey, fullest, &site->waiting);
    double peak = cores_load;

    if (site->feeds && cores_load < CORES_FULL) {
        GHashTableIter feeds;
        gpointer key;
        gpointer bytes;

        for (g_hash_table_iter_init(&feeds, site->feeds);
             g_hash_table_iter_next(&feeds, &key, &bytes);) {
            const struct resource *feed = key;
            const double load = *(double *)bytes < FEEDS * site->bytes_in
                                    ? 0
                                    : resource_load(survey, feed, &site->waiting);

            /* A tie must not depend on the table's order. */
            if (load > peak ||
                (load == peak && (feed->kind != fullest->kind ? feed->kind < fullest->kind
                                                              : feed->index < fullest->index))) {
                fullest = feed;
                peak = load;
            }
        }
    }
    inquiry->waiting += waiting;
    if (peak < PRESSED) {
        charge(&inquiry->of_none, waiting, cores_load);
        return;
    }
    charge(&inquiry->of_kind[fullest->kind], waiting, peak);
    charge(&inquiry->of_resource[fullest->kind][fullest->index], waiting, peak);
}

static void name_culprit(struct words words, const struct inquiry *inquiry, enum resource_kind kind)
{
    static const char *const kinds[] = { "sites' cores", "links", "storage elements" };
    const struct run_survey *survey = inquiry->survey;
    const struct blame *blames = inquiry->of_resource[kind];
    const struct blame *all = &inquiry->of_kind[kind];
    int32_t top = 0;
    int32_t blamed = 0;

    for (int32_t i = 0; i < survey->resource_counts[kind]; i++) {
        top = blames[i].waiting > blames[top].waiting ? i : top;
        blamed += blames[i].waiting > 0;
    }

    g_autofree char *name = name_of(survey->grid, &survey->resources[kind][top]);
    const bool alone = blames[top].waiting > all->waiting / 2;
    const struct blame *told = alone ? &blames[top] : all;

    if (alone)
        g_string_append_printf(words.verdict, "The bottleneck is %s.", name);
    else if (blames[top].waiting > STANDS_OUT * all->waiting / blamed)
        g_string_append_printf(words.verdict, "The bottleneck is %d %s, above all %s.", blamed,
                               kinds[kind], name);
    else if (kind == RESOURCE_CORES)
        g_string_append_printf(words.verdict, "The bottleneck is the cores of %d sites.", blamed);
    else
        g_string_append_printf(words.verdict, "The bottleneck is %d %s, such as %s.", blamed,
                               kinds[kind], name);
    g_string_append_printf(
        words.evidence,
        "%s %s in use while jobs waited for %s, and those waits are %s of all waiting.",
        alone && kind != RESOURCE_CORES ? "It was" : "They were",
        percent_of(MIN(told->loaded / told->waiting, 1)).text,
        alone && kind != RESOURCE_CORES ? "it" : "them",
        percent_of(told->waiting / inquiry->waiting).text);
}

static void name_no_culprit(struct words words, const struct inquiry *inquiry)
{
    const struct run_survey *survey = inquiry->survey;
    const char *cause =
        g_str_equal(text_at(survey->summary, "options", "discipline", NULL), "recorded")
            ? "The jobs were held until their recorded starts, so look to the site's own rules."
        : number_at(survey->summary, "wan_bytes", NULL) > 0
            ? "Look to the time that inputs take to arrive, to the jobs' shapes and dependencies, "
              "and to the scheduler's rules."
            : "Look to wide or whole-node jobs, dependencies, outages, and the scheduler's rules.";

    g_string_append_printf(words.verdict,
                           "No bottleneck: jobs waited although no resource was full.");
    g_string_append_printf(
        words.evidence,
        "For %s of the waiting, no link or storage was near its limit, and the site's cores "
        "were %s in use. %s",
        percent_of(inquiry->of_none.waiting / inquiry->waiting).text,
        percent_of(inquiry->of_none.loaded / inquiry->of_none.waiting).text, cause);
}

static void blame_waits(struct words words, const struct run_survey *survey)
{
    struct inquiry inquiry = { .survey = survey };
    enum resource_kind worst = RESOURCE_CORES;

    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        inquiry.of_resource[kind] = g_new0(struct blame, (gsize)survey->resource_counts[kind]);
    for (int32_t site = 0; site < survey->grid->site_count; site++)
        examine_site(&inquiry, site);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        worst = inquiry.of_kind[kind].waiting > inquiry.of_kind[worst].waiting ? kind : worst;
    if (inquiry.waiting == 0)
        g_string_append_printf(words.verdict, "No bottleneck: no job waited within the window.");
    else if (inquiry.of_none.waiting > inquiry.waiting - inquiry.of_none.waiting)
        name_no_culprit(words, &inquiry);
    else
        name_culprit(words, &inquiry, worst);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        g_free(inquiry.of_resource[kind]);
}

/* A rejected job has no site, so the cores count as one. */
static void blame_rejections(struct words words, const struct run_survey *survey)
{
    double peak = series_weighted(&survey->busy, &survey->rejections, &survey->span) /
                  MAX(survey->grid->cores, 1);
    const bool cores_full = peak >= CORES_FULL;
    const struct resource *fullest = NULL;

    for (enum resource_kind kind = RESOURCE_LINK; kind < RESOURCE_KINDS && !cores_full; kind++) {
        for (int32_t i = 0; i < survey->resource_counts[kind]; i++) {
            const double load =
                resource_load(survey, &survey->resources[kind][i], &survey->rejections);

            fullest = load > peak ? &survey->resources[kind][i] : fullest;
            peak = MAX(peak, load);
        }
    }

    g_autofree char *name = fullest ? name_of(survey->grid, fullest) : g_strdup("the cores");

    if (peak >= PRESSED)
        g_string_append_printf(words.verdict, "The bottleneck is %s.", name);
    else
        g_string_append_printf(words.verdict,
                               "No bottleneck: jobs were rejected although no resource was full.");
    g_string_append_printf(words.evidence,
                           "As the rejected jobs arrived, the fullest resource, %s, was %s in use.",
                           name, percent_of(MIN(peak, 1)).text);
}

void find_bottleneck(const struct run_survey *survey, GString *verdict, GString *evidence)
{
    const struct words words = { verdict, evidence };
    const json_t *summary = survey->summary;
    const double wait = number_at(summary, "waits", "simulated", "mean", NULL);
    const bool slowed = wait >= SLIGHT_WAIT ||
                        (number_at(summary, "waits", "simulated", "p90", NULL) > 0 &&
                         number_at(summary, "mean_bounded_slowdown", NULL) >= SLIGHT_SLOWDOWN);

    if (slowed)
        blame_waits(words, survey);
    else if (number_at(summary, "jobs", "rejected", NULL) >
             NOTABLE_REJECTIONS * number_at(summary, "jobs", "submitted", NULL))
        blame_rejections(words, survey);
    else
        g_string_append_printf(words.verdict, "No bottleneck: jobs hardly wait.");
}
