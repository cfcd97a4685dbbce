/* routing.c - what one server says to another, read and then acted on by a batch system. */
#include "batch/lifecycle/lifecycle.h"
#include "batch/rules/arrival.h"
#include "batch/rules/departure.h"
#include "live/plain_cluster.h"
#include "tests/fuzz/targets.h"

#include <string.h>

#define TOKEN "00000000-0000-4000-8000-000000000000"
#define NO_ACCOUNT "54321"

struct scene {
    struct topology *topology;
    struct grid_options options;
    struct batch *batch;
};

static void scene_open(struct scene *scene, bool execute)
{
    const struct batch_terms terms = { "here", "here", true, execute, .grid_may_grow = true };
    struct config *config = config_create();

    scene->topology = plain_cluster_grid("2x2", NULL);
    engine_options_init(&scene->options);
    config_fill(config, terms.name, false, 0);
    list_add(&config->server, "max_job_array_size", NULL, "100");
    g_ptr_array_add(config->partners, partner_create("there", "there:1"));
    scene->batch = batch_create(terms, config, (struct batch_observer){ 0 });
    batch_attach(scene->batch, engine_create(scene->topology, &scene->options, 0,
                                             batch_sink(scene->batch), NULL));
}

static void scene_close(struct scene *scene)
{
    batch_destroy(scene->batch);
    topology_destroy(scene->topology);
}

/* NULL if it is refused. */
static struct family *take(struct batch *batch, const struct handover_request *offer)
{
    struct error err = { 0 };
    struct arrival *arrival = arrival_create(batch, "sender", true, offer, &err);
    struct job_span span = { 0 };

    g_assert(arrival || err.pbs_code || *err.message);
    if (arrival) {
        const struct guest *guest = arrival_commit(batch, arrival, &err);

        g_assert(guest && guest == guests_by_token(batch->jobs->guests, "sender", offer->token));
        g_assert(jobs_find(batch->jobs, offer->id, &span, NULL) == 0);
        g_assert(span.family->number == guest->number);
        g_assert(!batch->terms.execute || span.family->uid != 0);
        g_assert(!arrival_create(batch, "sender", true, offer, &err));
    }
    arrival_destroy(arrival);
    return span.family;
}

static void try_offer(const struct handover_request *offer, bool execute)
{
    struct scene scene;

    scene_open(&scene, execute);
    take(scene.batch, offer);
    scene_close(&scene);
}

/* On a held array that has left. */
static void try_reports(const GArray *reports)
{
    g_auto(handover_request_t) offer = { HANDOVER_OFFER,
                                         .token = TOKEN,
                                         .id = "1.first",
                                         .queue = "",
                                         .owner = NO_ACCOUNT,
                                         .route = "first",
                                         .script = g_string_new(NULL) };
    struct scene scene;

    list_add(&offer.job, "job_array_request", NULL, "0-3%2");
    list_add(&offer.job, "Hold_Types", NULL, "u");
    scene_open(&scene, false);

    struct partner *partner = scene.batch->config->partners->pdata[0];
    struct family *family = take(scene.batch, &offer);

    g_assert(family && !departure_obstacle(family));
    departure_begin(scene.batch, family, partner, TOKEN);
    departure_decide(scene.batch, partner, true);
    for (guint i = 0; i < reports->len; i++) {
        departure_take_report(scene.batch, partner, &g_array_index(reports, struct report, i));
        batch_settle(scene.batch);
        g_assert(family_is_complete(family) == (g_hash_table_size(partner->away) == 0));
        g_assert(engine_busy_cores(scene.batch->engine, 0) == 0);
    }
    scene_close(&scene);
}

/* Both write again what they read, and act on it if asked to. */

static bool recode_request(struct dis_bytes in, struct dis_buffer *out, bool act)
{
    struct batch_request message = { 0 };
    struct error err = { 0 };
    g_auto(handover_request_t) request = { 0 };
    const bool sound = batch_request_decode(&(struct batch_decoder){ 0 }, in.data, in.length,
                                            &message, &err) == DIS_OK &&
                       handover_request_read(&request, &message, &err) == 0;

    if (sound)
        handover_request_write(out, &request, NULL);
    for (int execute = 0; sound && act && request.verb == HANDOVER_OFFER && execute < 2; execute++)
        try_offer(&request, execute);
    batch_request_clear(&message);
    return sound;
}

static bool recode_reply(struct dis_bytes in, struct dis_buffer *out, bool act)
{
    struct batch_reply message = { 0 };
    struct error err = { 0 };
    g_auto(handover_reply_t) reply = { 0 };
    const bool sound = batch_reply_decode(&(struct batch_decoder){ 0 }, in.data, in.length,
                                          &message, &err) == DIS_OK &&
                       handover_reply_read(&reply, &message, &err) == 0;

    if (sound) {
        struct batch_status_writer writer = handover_reply_begin(out, &reply);

        for (guint i = 0; i < reply.reports->len; i++)
            handover_reply_add(&writer, &g_array_index(reply.reports, struct report, i));
        batch_status_end(&writer, NULL);
    }
    if (sound && act && reply.reports->len > 0)
        try_reports(reply.reports);
    batch_reply_clear(&message);
    return sound;
}

static bool check(bool (*recode)(struct dis_bytes, struct dis_buffer *, bool), struct dis_bytes in)
{
    struct dis_buffer first = { 0 };
    struct dis_buffer second = { 0 };
    const bool sound = recode(in, &first, true);

    if (sound) {
        g_assert(recode((struct dis_bytes){ first.data, first.length }, &second, false));
        g_assert(first.length == second.length && !memcmp(first.data, second.data, first.length));
    }
    dis_buffer_clear(&first);
    dis_buffer_clear(&second);
    return sound;
}

bool fuzz_routing(const char *data, size_t size)
{
    const bool is_request = check(recode_request, (struct dis_bytes){ data, size });

    return check(recode_reply, (struct dis_bytes){ data, size }) || is_request;
}
