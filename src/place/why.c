#include "place/why.h"

#include "engine/options.h"

#include <string.h>

static int32_t origin_of(const struct placement *placement)
{
    const int32_t origin = placement->submission.spec.origin;

    return origin == NONE ? topology_default_origin(placement->topology) : origin;
}

static bool has_deadline(const struct placement *placement)
{
    return placement->submission.spec.deadline != NEVER;
}

/* Such a job waits at the centre, and no placement policy is asked. */
static bool takes_first_room(const struct placement *placement)
{
    return engine_model_traits(placement->options.model).one_queue && !has_deadline(placement) &&
           placement->submission.spec.input_count == 0;
}

static struct option_text policy_of(const struct placement *placement)
{
    return engine_options_get(&placement->options, "placement");
}

static bool goes_by_finish(const struct placement *placement)
{
    return strcmp(policy_of(placement).text, "earliest") == 0;
}

static void explain_cores(GString *text, const struct site_verdict *verdict)
{
    if (verdict->cores_free > 0 && verdict->cores_free != NEVER)
        g_string_append_printf(text, "; its cores are busy until %s",
                               describe_time(verdict->cores_free).text);
    if (verdict->queued_work > 0)
        g_string_append_printf(text, "; %s of work is queued there",
                               describe_time(verdict->queued_work).text);
}

static void explain_data(GString *text, const struct placement *placement, int32_t site)
{
    const struct topology *topology = placement->topology;
    const struct site_verdict *verdict = &placement->verdicts[site];
    const char *file = placement->slowest_files[site];

    if (!placement->submission.spec.input_count || verdict->data_ready == NEVER)
        return;
    if (!verdict->remote_bytes) {
        g_string_append(text, "; its inputs are there");
        if (file && verdict->data_ready > 0)
            g_string_append_printf(text, ", and reach the node after %s",
                                   describe_time(verdict->data_ready).text);
        return;
    }
    g_string_append_printf(text, "; %s of input arrives after %s",
                           describe_size(verdict->remote_bytes).text,
                           describe_time(verdict->data_ready).text);
    if (file && verdict->slowest_link != NONE) {
        const struct link *link = &topology->links[verdict->slowest_link];

        g_string_append_printf(text, " (%s over %s-%s at %s)", file,
                               topology->vertices[link->from].name,
                               topology->vertices[link->to].name, format_rate(link->rate).text);
    } else if (file && topology->storage[verdict->slowest_source].rate != UNLIMITED) {
        const struct storage *source = &topology->storage[verdict->slowest_source];

        g_string_append_printf(text, " (%s from %s at %s)", file, source->name,
                               format_rate(source->rate).text);
    }
}

static void explain_forwarding(GString *text, const struct placement *placement)
{
    const int32_t origin = origin_of(placement);

    if (placement->site != origin)
        g_string_append_printf(text, "the job is forwarded from its origin, %s",
                               placement->topology->sites[origin].name);
    else if (has_deadline(placement))
        g_string_append(text, "it is the origin, and meets the deadline");
    else
        g_string_append(text, "it is the origin, and the partner that it asks is no sooner");
}

static void explain_win(GString *text, const struct placement *placement)
{
    const struct site_verdict *won = &placement->verdicts[placement->site];
    int32_t rivals = 0;
    int64_t best_rival = NEVER;

    for (int32_t i = 0; i < placement->topology->site_count; i++) {
        if (i != placement->site && placement->verdicts[i].able) {
            rivals++;
            best_rival = MIN(best_rival, placement->verdicts[i].finish);
        }
    }
    g_string_append(text, "is chosen: ");
    if (!rivals)
        g_string_append(text, "no other site can run it");
    else if (engine_model_traits(placement->options.model).forwards)
        explain_forwarding(text, placement);
    else if (takes_first_room(placement))
        g_string_append(text, "it is the first site with room");
    else if (!goes_by_finish(placement))
        g_string_append_printf(text, "the %s policy picks it", policy_of(placement).text);
    else if (best_rival < won->finish)
        g_string_append(text, "the sooner sites cannot book it");
    else
        g_string_append(text, best_rival == won->finish ? "no site ends it sooner"
                                                        : "the job ends soonest there");
}

/* For a site that would end the job no later than the winner. */
static void explain_passing_over(GString *text, const struct placement *placement, int32_t site)
{
    const struct site_verdict *verdict = &placement->verdicts[site];
    const struct site_verdict *won = &placement->verdicts[placement->site];
    const int32_t origin = origin_of(placement);
    const struct site *home = &placement->topology->sites[origin];
    const bool distributed = engine_model_traits(placement->options.model).forwards;
    const bool tied = verdict->finish == won->finish;

    if (distributed && site != origin && home->partners_listed &&
        !index_list_has(&home->partners, site))
        g_string_append_printf(text, "is no partner of %s", home->name);
    else if (distributed && placement->site == origin && (tied || has_deadline(placement)))
        g_string_append(text, "the job stays at its origin");
    else if (takes_first_room(placement))
        g_string_append(text, "the job takes the first site with room");
    else if (!goes_by_finish(placement) && !(distributed && site == origin))
        g_string_append_printf(text, "the %s policy passes it over", policy_of(placement).text);
    else if (tied && verdict->idle_cores < won->idle_cores)
        g_string_append_printf(text, "has fewer cores free (%d against %d)", verdict->idle_cores,
                               won->idle_cores);
    else if (tied && site > placement->site && !(distributed && site == origin))
        g_string_append(text, "comes later in the grid file");
    else
        g_string_append(text, "cannot book it by the deadline");
}

static void explain_loss(GString *text, const struct placement *placement, int32_t site)
{
    const int64_t finish = placement->verdicts[site].finish;
    const int64_t deadline = placement->submission.spec.deadline;

    if (finish == NEVER) {
        g_string_append(text, deadline == NEVER ? "would never end it"
                                                : "cannot book it by the deadline");
        return;
    }
    if (finish > deadline) {
        g_string_append_printf(text, "would miss the deadline by %s",
                               describe_time(finish - deadline).text);
        return;
    }
    if (placement->site == NONE) {
        g_string_append_printf(text, "could end it after %s", describe_time(finish).text);
        return;
    }

    const int64_t won = placement->verdicts[placement->site].finish;

    if (finish > won) {
        g_string_append_printf(text, "would end %s later", describe_time(finish - won).text);
        return;
    }
    if (finish == won)
        g_string_append(text, "would end as soon, but ");
    else
        g_string_append_printf(text, "would end %s sooner, but ", describe_time(won - finish).text);
    explain_passing_over(text, placement, site);
}

char *placement_explain_site(const struct placement *placement, int32_t site)
{
    const struct site_verdict *verdict = &placement->verdicts[site];
    const int32_t cores = placement_cores_at(placement, site);

    if (placement->share_count > 0 &&
        placement_cores_at(placement, placement->site) < shape_cores(&placement->submission.shape))
        return cores ? g_strdup_printf("holds %d of its cores: all parts start together", cores)
                     : g_strdup("has no part of it");
    if (!verdict->able)
        return g_strconcat("cannot run it: ", verdict->why_not, NULL);

    GString *text = g_string_new(NULL);

    if (site == placement->site)
        explain_win(text, placement);
    else
        explain_loss(text, placement, site);
    explain_cores(text, verdict);
    if (verdict->speed != FACTOR_ONE ||
        (placement->site != NONE && verdict->speed != placement->verdicts[placement->site].speed))
        g_string_append_printf(text, "; node speed %s", format_seconds(verdict->speed).text);
    explain_data(text, placement, site);
    return g_string_free(text, false);
}
