#include "server/routing/dialogue.h"

#include "batch/rules/departure.h"
#include "lib/base/pbs_error.h"
#include "server/routing/collection.h"
#include "server/routing/offer.h"
#include "server/state/logs.h"

#include <string.h>

#define POLL_INTERVAL (SECOND / 2)
/* How long a status waits for fresh news. */
#define STATUS_PATIENCE (5 * SECOND)
#define REPLY_PATIENCE MINUTE
#define SLOWEST_BYTES_PER_SECOND 32768
#define FIRST_REDIAL (SECOND / 8)
#define LONGEST_REDIAL (4 * SECOND)

enum topic {
    TOPIC_NONE,
    TOPIC_HELLO,
    TOPIC_OFFER,
    TOPIC_COMMIT,
    TOPIC_NEWS,
    TOPIC_OUTPUT,
    TOPIC_RELAY
};

/* Its times are monotonic. */
struct dialogue {
    struct system *system;
    struct partner *partner;
    const struct line_maker *maker;
    struct partner_line *line; /* NULL while there is none */
    bool greeted;
    enum topic topic; /* of the request that is unanswered */
    int64_t deadline;
    struct error fault; /* why that request could not be made, for the next turn to act on */
    int64_t redial_wait, next_dial, failed_at;
    GQueue errands;
    struct errand *errand; /* the one under way */
    struct offer *offer;   /* likewise */
    struct collections *collections;
    bool news_came_last, output_came_last; /* the second leaves news aside */
    /* A round of news is as many requests as its reports need. */
    GQueue unmentioned; /* the numbers of the families that this connection has yet to follow */
    bool more, round_is_whole;
    int64_t round_began, wanted_at, fresh_as_of;
    bool slow; /* it has kept a status waiting in vain, and has said nothing since */
};

struct dialogue *dialogue_create(struct system *system, struct partner *partner,
                                 const struct line_maker *maker)
{
    struct dialogue *dialogue = g_new(struct dialogue, 1);

    *dialogue = (struct dialogue){ .system = system,
                                   .partner = partner,
                                   .maker = maker,
                                   .collections = collections_create(system, partner) };
    system->batch->jobs->room_made = true;
    *maker->due = true;
    return dialogue;
}

/* ---- Errands ---- */

void dialogue_add_errand(struct dialogue *dialogue, struct errand *errand)
{
    g_queue_push_tail(&dialogue->errands, errand);
}

/* outcome is NULL for a success. */
static void end_errand(struct dialogue *dialogue, const struct error *outcome)
{
    struct errand *errand = g_steal_pointer(&dialogue->errand);

    if (!errand)
        return;
    errand->done = true;
    if (outcome)
        errand->outcome = *outcome;
    errand_drop(errand);
}

static void fail_errands(struct dialogue *dialogue, const struct error *cause)
{
    do
        end_errand(dialogue, cause);
    while ((dialogue->errand = g_queue_pop_head(&dialogue->errands)));
}

void dialogue_destroy(void *dialogue)
{
    struct dialogue *own = dialogue;
    struct error cause;

    error_set_pbs(&cause, PBSE_SYSTEM, "contact with the other server was broken off");
    fail_errands(own, &cause);
    partner_line_close(own->line);
    offer_destroy(own->offer);
    collections_destroy(own->collections);
    g_queue_clear_full(&own->unmentioned, g_free);
    g_free(own);
}

/* ---- The line ---- */

static void let_routing_choose(struct dialogue *dialogue)
{
    dialogue->partner->chosen = NONE;
    dialogue->system->batch->jobs->room_made = true;
}

static void set_trouble(struct dialogue *dialogue, const char *trouble)
{
    struct partner *partner = dialogue->partner;

    if (trouble && g_strcmp0(trouble, partner->trouble) != 0)
        log_event(dialogue->system, LOG_SYSTEM, "Svr", partner->name, "No contact: %s", trouble);
    if (!trouble != !partner->trouble)
        let_routing_choose(dialogue);
    g_free(partner->trouble);
    partner->trouble = g_strdup(trouble);
}

/* A line that had worked gets one more try before its partner counts as down. */
static void lose_line(struct dialogue *dialogue, const struct error *cause)
{
    /* Its disk may be full, and each try costs it a reload. */
    if (cause->pbs_code == PBSE_SYSTEM)
        dialogue->redial_wait = LONGEST_REDIAL;

    const bool down = !dialogue->greeted || dialogue->redial_wait > 0;
    const int64_t now = g_get_monotonic_time();
    struct error outcome;

    error_set_pbs(&outcome, PBSE_SERVER_NOT_FOUND, "server %s: %s%s", dialogue->partner->name,
                  cause->message,
                  dialogue->errand && dialogue->topic == TOPIC_COMMIT
                      ? "; the job stays in state T until that server says whether it has it"
                      : "");
    (down ? fail_errands : end_errand)(dialogue, &outcome);
    if (down) {
        set_trouble(dialogue, cause->message);
        dialogue->failed_at = now;
    }
    dialogue->next_dial = now + dialogue->redial_wait;
    dialogue->redial_wait = CLAMP(2 * dialogue->redial_wait, FIRST_REDIAL, LONGEST_REDIAL);
    g_clear_pointer(&dialogue->line, partner_line_close);
    g_clear_pointer(&dialogue->offer, offer_destroy);
    dialogue->greeted = dialogue->more = false;
    dialogue->topic = TOPIC_NONE;
}

/* ---- Hearing ---- */

static void list_unmentioned(G_GNUC_UNUSED void *token, void *data, void *numbers)
{
    const struct family *family = data;

    if (family->taken)
        g_queue_push_tail(numbers, g_memdup2(&family->number, sizeof family->number));
}

static int hear_hello(struct dialogue *dialogue, const struct handover_reply *reply,
                      struct error *err)
{
    struct partner *partner = dialogue->partner;

    if (strcmp(reply->text, partner->name) != 0)
        return error_set(err, ERR_STATE, "the server at %s is called %.256s", partner->address,
                         reply->text);
    dialogue->greeted = true;
    set_trouble(dialogue, NULL);
    g_queue_clear_full(&dialogue->unmentioned, g_free);
    g_hash_table_foreach(partner->away, list_unmentioned, &dialogue->unmentioned);
    departure_repeat_deletions(partner);
    return 0;
}

static void end_offer(struct dialogue *dialogue, const struct handover_reply *refusal)
{
    struct offer *offer = g_steal_pointer(&dialogue->offer);
    struct error outcome = { 0 };

    if (offer && offer->routed) {
        let_routing_choose(dialogue);
        if (refusal)
            offer_refused(offer, dialogue->system, dialogue->partner, refusal);
    } else if (offer && refusal) {
        error_set_pbs(&outcome, refusal->code ? refusal->code : PBSE_PROTOCOL, "%s@%s: %s",
                      offer->queue, dialogue->partner->name, refusal->text);
    }
    end_errand(dialogue, &outcome);
    offer_destroy(offer);
}

static void hear_offer(struct dialogue *dialogue, const struct handover_reply *reply)
{
    if (reply->verdict != HANDOVER_YES) {
        end_offer(dialogue, reply);
    } else if (!offer_accepted(dialogue->offer, dialogue->system, dialogue->partner)) {
        if (dialogue->errand)
            g_queue_push_head(&dialogue->errands, g_steal_pointer(&dialogue->errand));
        end_offer(dialogue, NULL);
    }
}

static void hear_commit(struct dialogue *dialogue, const struct handover_reply *reply)
{
    const bool taken = reply->verdict == HANDOVER_YES;

    /* It may have been purged. */
    if (dialogue->partner->undecided)
        offer_decided(dialogue->system, dialogue->partner, taken);
    end_offer(dialogue, taken ? NULL : reply);
}

static void hear_news(struct dialogue *dialogue, const struct handover_reply *reply)
{
    struct batch *batch = dialogue->system->batch;
    bool changed = false;
    bool room_made = false;

    for (guint i = 0; i < reply->reports->len; i++) {
        const struct report *report = &g_array_index(reply->reports, struct report, i);

        changed |= collections_take_report(dialogue->collections, report);
        room_made |= report->letter == 'C';
    }
    if (room_made)
        partner_resume(dialogue->partner, INT64_MAX);
    if (changed)
        batch_settle(batch);
    dialogue->more = reply->more;
    if (!reply->more && dialogue->round_is_whole)
        dialogue->fresh_as_of = dialogue->round_began;
}

static void hear_relayed(struct dialogue *dialogue, const struct batch_reply *message)
{
    struct error outcome = { 0 };

    if (message->code != PBSE_NONE)
        error_set_pbs(&outcome, message->code, "%s", message->text ? message->text : "");
    dialogue->errand->verbatim = true;
    end_errand(dialogue, &outcome);
}

static int hear_reply(struct dialogue *dialogue, const struct batch_reply *message,
                      struct error *err)
{
    const enum topic topic = dialogue->topic;
    g_auto(handover_reply_t) reply = { 0 };

    if (topic != TOPIC_RELAY && handover_reply_read(&reply, message, err) < 0)
        return -1;
    if (topic == TOPIC_NONE)
        return error_set(err, ERR_INVALID, "it speaks unasked");
    dialogue->topic = TOPIC_NONE;
    dialogue->slow = false;
    if (topic == TOPIC_HELLO)
        return hear_hello(dialogue, &reply, err);
    dialogue->redial_wait = 0;
    if (topic == TOPIC_OFFER)
        hear_offer(dialogue, &reply);
    else if (topic == TOPIC_COMMIT)
        hear_commit(dialogue, &reply);
    else if (topic == TOPIC_NEWS)
        hear_news(dialogue, &reply);
    else if (topic == TOPIC_OUTPUT)
        collections_hear(dialogue->collections, &reply);
    else
        hear_relayed(dialogue, message);
    return 0;
}

/* An offer that could not even be made. */
static void hear_own_refusal(struct dialogue *dialogue, const struct error *fault)
{
    const struct handover_reply refusal = {
        .verdict = fault->pbs_code == PBSE_BADSTATE    ? HANDOVER_ABSENT
                   : fault->pbs_code == PBSE_BADSCRIPT ? HANDOVER_NO
                                                       : HANDOVER_LATER,
        .text = fault->message,
    };

    end_errand(dialogue, fault);
    end_offer(dialogue, &refusal);
}

static int listen_to_line(struct dialogue *dialogue, struct error *err)
{
    struct batch_reply message;
    const int taken = partner_line_take(dialogue->line, &message, err);

    if (taken == 0 && dialogue->topic != TOPIC_NONE && g_get_monotonic_time() > dialogue->deadline)
        return error_set(err, ERR_SYSTEM, "it does not answer");
    if (taken <= 0)
        return taken;

    const int result = hear_reply(dialogue, &message, err);
    batch_reply_clear(&message);
    return result;
}

static bool has_business(const struct dialogue *dialogue)
{
    const struct partner *partner = dialogue->partner;

    return partner->chosen != NONE || g_hash_table_size(partner->away) > 0 ||
           (partner->trouble && dialogue->system->batch->jobs->unrouted > 0);
}

void dialogue_hear(struct dialogue *dialogue)
{
    struct batch *batch = dialogue->system->batch;
    const int64_t now = g_get_monotonic_time();
    struct error fault = dialogue->fault;

    dialogue->fault.code = ERR_NONE;
    if (fault.code != ERR_NONE && dialogue->line)
        hear_own_refusal(dialogue, &fault);
    else if (fault.code != ERR_NONE || (dialogue->line && listen_to_line(dialogue, &fault) < 0))
        lose_line(dialogue, &fault);
    /* Nobody will try it again until a job is meant for it, so that job must not pass it by. */
    if (!dialogue->line && !has_business(dialogue) && now >= dialogue->next_dial)
        set_trouble(dialogue, NULL);
    batch->jobs->room_made |= partner_resume(dialogue->partner, now);
    if (batch->jobs->room_made && batch->jobs->unrouted > 0)
        engine_run_until(batch->engine, batch_now(batch));
}

/* ---- Speaking ---- */

static void say(struct dialogue *dialogue, enum topic topic, const struct dis_buffer *request)
{
    dialogue->topic = topic;
    dialogue->news_came_last = topic == TOPIC_NEWS;
    if (topic != TOPIC_NEWS)
        dialogue->output_came_last = topic == TOPIC_OUTPUT;
    dialogue->deadline = g_get_monotonic_time() + REPLY_PATIENCE +
                         (int64_t)request->length / SLOWEST_BYTES_PER_SECOND * SECOND;
    partner_line_send(dialogue->line, request);
}

static void ask(struct dialogue *dialogue, enum topic topic, const struct handover_request *request)
{
    struct dis_buffer out = { 0 };

    handover_request_write(&out, request, NULL);
    say(dialogue, topic, &out);
    dis_buffer_clear(&out);
}

static void dial(struct dialogue *dialogue)
{
    dialogue->line = partner_line_open(dialogue->maker, dialogue->partner, &dialogue->fault);
    if (dialogue->line)
        ask(dialogue, TOPIC_HELLO,
            &(struct handover_request){ HANDOVER_HELLO, .server = dialogue->system->setup.name });
}

static void make_offer(struct dialogue *dialogue, int64_t number, const char *queue, bool routed)
{
    struct dis_buffer out = { 0 };

    dialogue->offer = offer_create(number, queue, routed);
    if (offer_write(dialogue->offer, dialogue->system, dialogue->partner, &out, &dialogue->fault) ==
        0)
        say(dialogue, TOPIC_OFFER, &out);
    dis_buffer_clear(&out);
}

static void list_mentions(struct dialogue *dialogue, GArray *mentions)
{
    const struct jobs *jobs = dialogue->system->batch->jobs;
    GQueue *deletions = &dialogue->partner->deletions;

    while (mentions->len < HANDOVER_MENTIONS_MAX && deletions->length > 0) {
        const struct live_job *job = jobs_by_id(jobs, GPOINTER_TO_INT(g_queue_pop_head(deletions)));

        if (job && job->state != JOB_DONE)
            g_array_append_vals(mentions, &(struct mention){ job->family->token, true, job->index },
                                1);
    }
    while (mentions->len < HANDOVER_MENTIONS_MAX && dialogue->unmentioned.length > 0) {
        g_autofree int64_t *number = g_queue_pop_head(&dialogue->unmentioned);
        const struct family *family = g_tree_lookup(jobs->families, number);

        if (family)
            g_array_append_vals(mentions, &(struct mention){ .token = family->token }, 1);
    }
}

static bool has_mentions(const struct dialogue *dialogue)
{
    return dialogue->unmentioned.length > 0 || dialogue->partner->deletions.length > 0;
}

static bool is_awaited(const struct dialogue *dialogue)
{
    return dialogue->wanted_at > MAX(dialogue->fresh_as_of, dialogue->failed_at);
}

static void ask_for_news(struct dialogue *dialogue)
{
    g_auto(handover_request_t)
        request = { HANDOVER_NEWS, .mentions = g_array_new(false, false, sizeof(struct mention)),
                    .usage = is_awaited(dialogue) };

    if (!dialogue->more) {
        list_mentions(dialogue, request.mentions);
        dialogue->round_began = g_get_monotonic_time();
        dialogue->round_is_whole = !has_mentions(dialogue);
    }
    ask(dialogue, TOPIC_NEWS, &request);
}

static bool news_is_due(const struct dialogue *dialogue, int64_t now)
{
    return dialogue->more || has_mentions(dialogue) ||
           (g_hash_table_size(dialogue->partner->away) > 0 &&
            (is_awaited(dialogue) || now >= dialogue->round_began + POLL_INTERVAL));
}

static void ask_for_output(struct dialogue *dialogue)
{
    const struct handover_request request = collections_request(dialogue->collections);

    ask(dialogue, TOPIC_OUTPUT, &request);
}

/* News, output and the rest take turns, so that none keeps another waiting. */
static void say_next(struct dialogue *dialogue, int64_t now)
{
    const struct partner *partner = dialogue->partner;
    const bool others = dialogue->errands.length > 0 || partner->chosen != NONE;
    const bool output = collections_are_due(dialogue->collections);

    if (partner->undecided) {
        ask(dialogue, TOPIC_COMMIT,
            &(struct handover_request){ HANDOVER_COMMIT, .token = partner->undecided->token });
    } else if (news_is_due(dialogue, now) && !((others || output) && dialogue->news_came_last)) {
        ask_for_news(dialogue);
    } else if (output && !(others && dialogue->output_came_last)) {
        ask_for_output(dialogue);
    } else if ((dialogue->errand = g_queue_pop_head(&dialogue->errands))) {
        if (dialogue->errand->queue)
            make_offer(dialogue, dialogue->errand->number, dialogue->errand->queue, false);
        else
            say(dialogue, TOPIC_RELAY, &dialogue->errand->request);
    } else if (partner->chosen != NONE) {
        make_offer(dialogue, partner->chosen, partner->chosen_queue, true);
    }
}

bool dialogue_speak(struct dialogue *dialogue)
{
    const struct partner *partner = dialogue->partner;
    const int64_t now = g_get_monotonic_time();

    if (!dialogue->line &&
        (dialogue->errands.length > 0 ||
         (has_business(dialogue) && (now >= dialogue->next_dial || is_awaited(dialogue)))))
        dial(dialogue);
    else if (dialogue->line && dialogue->topic == TOPIC_NONE)
        say_next(dialogue, now);
    *dialogue->maker->due |= dialogue->fault.code != ERR_NONE;
    return dialogue->topic != TOPIC_NONE || has_business(dialogue) || partner->trouble ||
           partner->pauses->len > 0;
}

bool dialogue_is_fresh(struct dialogue *dialogue, int64_t since)
{
    if (g_hash_table_size(dialogue->partner->away) == 0 ||
        MAX(dialogue->fresh_as_of, dialogue->failed_at) >= since)
        return true;
    dialogue->slow |= g_get_monotonic_time() - since > STATUS_PATIENCE;
    dialogue->wanted_at = MAX(dialogue->wanted_at, since);
    return dialogue->slow;
}
