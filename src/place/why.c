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

static struct option_text policy_of(const struct placement *placement)
{
    return engine_options_get(&placement->options, "placement");
}

static bool goes_by_finish(const struct placement *placement)
{
    return strcmp(policy_of(placement).text, "earliest") == 0;
}

static void explain_cores(GString *text, const struct placement *placement,
                          const struct site_verdict *verdict)
{
    const struct site_policy *policy = placement->topology->rules.policy;
    const bool timed = policy && policy->hours.count + policy->reservations.count > 0;

    if (verdict->cores_free > 0 && verdict->cores_free != NEVER)
        g_string_append_printf(text, "; its cores are busy%s until %s",
                               timed ? " or closed to the job" : "",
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
    if (file && verdict->slowest_hop != NONE) {
        const struct link *link = &topology->links[verdict->slowest_hop / 2];

        g_string_append_printf(text, " (%s over %s-%s at %s)", file,
                               topology->vertices[link->from].name,
                               topology->vertices[link->to].name,
                               format_rate(topology_hop_rate(topology, verdict->slowest_hop)).text);
    } else if (file && topology->storage[verdict->slowest_source].rate != UNLIMITED) {
        const struct storage *source = &topology->storage[verdict->slowest_source];

        g_string_append_printf(text, " (%s from %s at %s)", file, source->name,
                               format_rate(source->rate).text);
    }
}

static void explain_outputs(GString *text, const struct site_verdict *verdict)
{
    if (verdict->stored != NEVER && verdict->stored - verdict->finish >= SECOND)
        g_string_append_printf(text, "; its outputs take %s more",
                               describe_time(verdict->stored - verdict->finish).text);
}

static void explain_forwarding(GString *text, const struct placement *placement, bool spared_gpus)
{
    const int32_t origin = origin_of(placement);

    if (placement->site != origin)
        g_string_append_printf(text, "the job is forwarded from its origin, %s",
                               placement->topology->sites[origin].name);
    else if (has_deadline(placement))
        g_string_append(text, "it is the origin, and meets the deadline");
    else
        g_string_append(text, spared_gpus
                                  ? "it is the origin, and the job needs no GPU"
                                  : "it is the origin, and the partner that it asks is no sooner");
}

/* Whether the site lost because the job, which needs no GPU, would have had its GPU nodes. */
static bool is_spared(const struct placement *placement, int32_t site)
{
    return goes_by_finish(placement) && placement->verdicts[site].takes_gpus &&
           !placement->verdicts[placement->site].takes_gpus;
}

static bool lacks_room_in_turn(const struct placement *placement, int32_t site)
{
    const struct site_verdict *verdict = &placement->verdicts[site];

    /* With room, a sooner site would have won. */
    return placement_waits_centrally(placement) &&
           (verdict->cores_free > placement->start ||
            (goes_by_finish(placement) && !is_spared(placement, site) &&
             verdict->stored < placement->verdicts[placement->site].stored));
}

static void explain_win(GString *text, const struct placement *placement)
{
    const struct site_verdict *won = &placement->verdicts[placement->site];
    int32_t rivals = 0;
    int32_t with_room = 0;
    int64_t best_rival = NEVER;
    bool spared_gpus = false;

    for (int32_t i = 0; i < placement->topology->site_count; i++) {
        const struct site_verdict *rival = &placement->verdicts[i];

        if (i == placement->site || !rival->able)
            continue;
        rivals++;
        with_room += !lacks_room_in_turn(placement, i);
        if (is_spared(placement, i))
            spared_gpus |= rival->stored < won->stored;
        else if (rival->in_time)
            best_rival = MIN(best_rival, rival->stored);
    }
    g_string_append(text, "is chosen: ");
    if (!rivals)
        g_string_append(text, "no other site can run it");
    else if (engine_model_traits(placement->options.model).forwards)
        explain_forwarding(text, placement, spared_gpus && best_rival >= won->stored);
    else if (!with_room || (placement_waits_centrally(placement) && goes_by_finish(placement) &&
                            best_rival < won->stored))
        g_string_append(text, "it is the first site with room");
    else if (!goes_by_finish(placement))
        g_string_append_printf(text, "the %s policy picks it", policy_of(placement).text);
    else if (best_rival < won->stored && best_rival >= placement->expected)
        g_string_append_printf(text, "it looked soonest, at %s",
                               describe_time(placement->expected).text);
    else if (best_rival < won->stored)
        g_string_append(text, "the sooner sites cannot book it");
    else if (spared_gpus)
        g_string_append(text, "no site ends it sooner, except on GPU nodes");
    else
        g_string_append(text, best_rival == won->stored ? "no site ends it sooner"
                                                        : "the job ends soonest there");
}

/* For a site that would end the job no later than the winner. */
static void explain_passing_over(GString *text, const struct placement *placement, int32_t site)
{
    const int32_t origin = origin_of(placement);
    const struct site *home = &placement->topology->sites[origin];
    const bool distributed = engine_model_traits(placement->options.model).forwards;
    const bool tied =
        placement->verdicts[site].stored == placement->verdicts[placement->site].stored;

    if (distributed && site != origin && home->partners_listed &&
        !index_list_has(&home->partners, site))
        g_string_append_printf(text, "is no partner of %s", home->name);
    else if (distributed && placement->site == origin && (tied || has_deadline(placement)))
        g_string_append(text, "the job stays at its origin");
    else if (lacks_room_in_turn(placement, site))
        g_string_append(text, "has no room when the job's turn comes");
    else if (is_spared(placement, site))
        g_string_append(text, "its GPU nodes are left for jobs that need them");
    else if (!goes_by_finish(placement) && !(distributed && site == origin))
        g_string_append_printf(text, "the %s policy passes it over", policy_of(placement).text);
    else if (tied && site > placement->site && !(distributed && site == origin))
        g_string_append(text, "comes later in the grid file");
    else if (placement->verdicts[site].stored >= placement->expected)
        g_string_append_printf(text, "%s looked no later when the choice was made",
                               placement->topology->sites[placement->site].name);
    else if (has_deadline(placement))
        g_string_append(text, "cannot book it by the deadline");
    else
        g_string_append(text, "the scheduler does not offer it the job");
}

static void explain_loss(GString *text, const struct placement *placement, int32_t site)
{
    const int64_t finish = placement->verdicts[site].finish;
    const int64_t stored = placement->verdicts[site].stored;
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
    if (!placement->verdicts[site].in_time) {
        g_string_append(text, "cannot book it by the deadline");
        return;
    }
    if (placement->site == NONE) {
        g_string_append_printf(text, "could end it after %s", describe_time(finish).text);
        return;
    }

    const int64_t won = placement->verdicts[placement->site].stored;
    const char *end = placement->submission.spec.output_count ? "be done" : "end";

    if (stored > won) {
        g_string_append_printf(text, "would %s %s later", end, describe_time(stored - won).text);
        return;
    }
    if (stored == won)
        g_string_append_printf(text, "would %s as soon, but ", end);
    else
        g_string_append_printf(text, "would %s %s sooner, but ", end,
                               describe_time(won - stored).text);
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
    explain_cores(text, placement, verdict);
    if (verdict->finish != NEVER &&
        (verdict->speed != FACTOR_ONE ||
         (placement->site != NONE && verdict->speed != placement->verdicts[placement->site].speed)))
        g_string_append_printf(text, "; node speed %s", format_seconds(verdict->speed).text);
    explain_data(text, placement, site);
    explain_outputs(text, verdict);
    return g_string_free(text, false);
}
