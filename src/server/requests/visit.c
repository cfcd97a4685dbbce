#include "server/requests/visit.h"

#include "batch/rules/arrival.h"
#include "batch/rules/runs.h"
#include "lib/base/pbs_error.h"
#include "server/execute/held_output.h"
#include "server/requests/away_display.h"
#include "server/requests/following.h"

#include <string.h>

/* A reply ends once it has passed this. */
#define PAGE_BYTES (1U << 20)

struct followed {
    char *token;
    const struct guest *guest; /* NULL if the token is unknown */
    int64_t told;              /* all up to this revision has been reported */
    /* While it is being reported: */
    int64_t next, revision;
    bool last_time;
};

struct visit {
    int64_t session;
    struct arrival *arrival; /* on offer, or NULL */
    GHashTable *followed;    /* by token */
    GQueue round;            /* those that this round of news has yet to report */
    bool usage;              /* it is for running jobs too */
};

static void destroy_followed(void *followed)
{
    g_free(((struct followed *)followed)->token);
    g_free(followed);
}

static void destroy_visit(void *data)
{
    struct visit *visit = data;

    arrival_destroy(visit->arrival);
    g_hash_table_destroy(visit->followed);
    g_queue_clear(&visit->round);
    g_free(visit);
}

static int answer_with(struct exchange *exchange, struct handover_reply reply, struct error *err)
{
    struct batch_status_writer writer = handover_reply_begin(exchange->out, &reply);

    return batch_status_end(&writer, err);
}

/* ---- Sessions ---- */

static int answer_hello(struct exchange *exchange, const struct handover_request *request,
                        struct error *err)
{
    struct system *system = exchange->system;
    struct peer *peer = exchange->peer;

    if (!handover_names(peer->server, request->server))
        return error_set_pbs(err, PBSE_BADCRED, "the certificate is for server %s, not for %.256s",
                             peer->server, request->server);

    struct visit *visit = g_new(struct visit, 1);
    *visit = (struct visit){
        .session = peer->session = ++system->sessions,
        .followed = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy_followed),
    };
    if (!system->visits)
        system->visits = g_hash_table_new_full(NULL, NULL, NULL, destroy_visit);
    g_hash_table_insert(system->visits, (char *)peer->server, visit);
    return answer_with(exchange, (struct handover_reply){ .text = system->setup.name }, err);
}

static struct visit *find_visit(const struct exchange *exchange, struct error *err)
{
    GHashTable *visits = exchange->system->visits;
    struct visit *visit = visits ? g_hash_table_lookup(visits, exchange->peer->server) : NULL;

    if (visit && visit->session == exchange->peer->session)
        return visit;
    error_set_pbs(err, PBSE_PROTOCOL, "this connection is not the latest session of server %s",
                  exchange->peer->server);
    return NULL;
}

static int identify_owner(struct exchange *exchange, const struct family *family, struct error *err)
{
    return arrival_caller(&exchange->caller, exchange->system->batch, exchange->peer->server,
                          packed_value(family->attributes, "euser", NULL), err);
}

int visitor_identify(struct exchange *exchange, struct error *err)
{
    const struct jobs *jobs = exchange->system->batch->jobs;
    struct job_span span;

    if (!following_relays(exchange->request))
        return error_set_pbs(err, PBSE_PERM, "a server's certificate is only for routing jobs");
    if (!find_visit(exchange, err) || jobs_find(jobs, exchange->request->id, &span, err) < 0)
        return -1;

    const struct guest *guest = guests_by_number(jobs->guests, span.family->number);
    if (!guest || strcmp(guest->sender, exchange->peer->server) != 0)
        return error_set_pbs(err, PBSE_UNKJOBID, "%s", "");
    return identify_owner(exchange, span.family, err);
}

/* ---- The hand-over ---- */

static const struct guest *follow(const struct exchange *exchange, struct visit *visit,
                                  const char *token)
{
    struct followed *followed = g_hash_table_lookup(visit->followed, token);

    if (!followed) {
        followed = g_new(struct followed, 1);
        *followed =
            (struct followed){ .token = g_strdup(token),
                               .guest = guests_by_token(exchange->system->batch->jobs->guests,
                                                        exchange->peer->server, token) };
        g_hash_table_insert(visit->followed, followed->token, followed);
    }
    return followed->guest;
}

static int refuse(struct exchange *exchange, const struct error *cause, struct error *err)
{
    const int32_t code = cause->pbs_code ? cause->pbs_code : PBSE_IVALREQ;
    g_autofree char *text = g_strdup(*cause->message ? cause->message : pbs_error_text(code));

    return answer_with(
        exchange,
        (struct handover_reply){ queue_refusal_passes(cause) ? HANDOVER_LATER : HANDOVER_NO, code,
                                 .text = g_strchomp(text) },
        err);
}

static int answer_offer(struct exchange *exchange, struct visit *visit,
                        const struct handover_request *request, struct error *err)
{
    const struct peer *peer = exchange->peer;
    struct error cause = { 0 };

    arrival_destroy(visit->arrival);
    visit->arrival =
        arrival_create(exchange->system->batch, peer->server, peer->shared, request, &cause);
    return visit->arrival ? answer_with(exchange, (struct handover_reply){ HANDOVER_YES }, err)
                          : refuse(exchange, &cause, err);
}

static int answer_commit(struct exchange *exchange, struct visit *visit, const char *token,
                         struct error *err)
{
    struct batch *batch = exchange->system->batch;
    struct arrival *arrival = g_steal_pointer(&visit->arrival);
    const struct guest *guest = guests_by_token(batch->jobs->guests, exchange->peer->server, token);
    const bool on_offer = !guest && arrival && strcmp(arrival->guest.token, token) == 0;
    struct error cause = { 0 };

    if (on_offer)
        guest = arrival_commit(batch, arrival, &cause);
    arrival_destroy(arrival);
    if (!guest && on_offer)
        return refuse(exchange, &cause, err);
    if (guest)
        follow(exchange, visit, token);
    return answer_with(exchange,
                       (struct handover_reply){ .verdict = guest ? HANDOVER_YES : HANDOVER_ABSENT },
                       err);
}

/* ---- News ---- */

static struct family *family_of(const struct batch *batch, const struct guest *guest)
{
    return guest ? g_tree_lookup(batch->jobs->families, &guest->number) : NULL;
}

/* A job can be deleted also when its owner is no longer let in. */
static void take_mentions(struct exchange *exchange, struct visit *visit, const GArray *mentions)
{
    struct batch *batch = exchange->system->batch;
    bool deleted = false;

    for (guint i = 0; i < mentions->len; i++) {
        const struct mention *mention = &g_array_index(mentions, struct mention, i);
        const struct family *family = family_of(batch, follow(exchange, visit, mention->token));
        struct live_job *job =
            family && mention->deletion ? family_member(family, mention->index) : NULL;

        if (!job || job->state == JOB_DONE)
            continue;

        g_autofree char *by = g_strconcat(packed_value(family->attributes, "euser", NULL), "@",
                                          exchange->peer->server, NULL);

        run_delete(batch, job, by);
        deleted = true;
    }
    if (deleted)
        batch_settle(batch);
}

static void begin_round(const struct batch *batch, struct visit *visit, bool usage)
{
    GHashTableIter all;

    visit->usage = usage;
    g_hash_table_iter_init(&all, visit->followed);
    for (void *data; g_hash_table_iter_next(&all, NULL, &data);) {
        struct followed *followed = data;
        const struct family *family = family_of(batch, followed->guest);

        if (family && family->revision <= followed->told && !(usage && family->running > 0))
            continue;
        followed->next = 0;
        followed->revision = batch->jobs->revision;
        followed->last_time = !family || family_is_complete(family);
        g_queue_push_tail(&visit->round, followed);
    }
}

struct page {
    GArray *reports;
    size_t bytes;
    struct followed *followed;
    int64_t position; /* among its forgotten members */
};

static bool is_full(const struct page *page)
{
    return page->bytes >= PAGE_BYTES;
}

static void add_report(struct page *page, int64_t index, char letter, const struct ending *ending,
                       GBytes *shown)
{
    const struct guest *guest = page->followed->guest;
    const bool holds = letter == 'C' && guest && guest->keeper;
    const struct report report = { g_strdup(page->followed->token),
                                   index,
                                   letter,
                                   ending->started,
                                   ending->succeeded,
                                   ending->exit_status,
                                   ending->failure,
                                   shown,
                                   holds ? held_output_list(guest, index) : 0 };

    page->bytes += sizeof report + (shown ? g_bytes_get_size(shown) : 0) +
                   (ending->failure ? strlen(ending->failure) : 0);
    g_array_append_val(page->reports, report);
}

static void clear_report(void *data)
{
    struct report *report = data;

    g_free((char *)report->token);
    g_bytes_unref(report->shown);
}

static void report_forgotten(int64_t number, int64_t index, const struct ending *ending,
                             void *context)
{
    struct page *page = context;

    (void)number;
    if (page->position++ < page->followed->next || is_full(page))
        return;
    add_report(page, index, 'C', ending, NULL);
    page->followed->next++;
}

/* Returns whether it has come to the end of them. */
static bool report_members(const struct system *system, struct page *page, bool usage)
{
    struct followed *followed = page->followed;
    const struct family *family = family_of(system->batch, followed->guest);

    page->position = 0;
    if (!followed->guest)
        add_report(page, JOB_ID_NO_INDEX, REPORT_UNKNOWN, &(struct ending){ 0 }, NULL);
    else if (!family)
        history_visit_family(system->batch->history, followed->guest->number, report_forgotten,
                             page);
    if (!family)
        return followed->next >= page->position;
    for (; followed->next < family->size && !is_full(page); followed->next++) {
        const struct live_job *job = &family->members[followed->next];

        if (job->revision <= followed->told && !(usage && job->counted.running))
            continue;

        const struct ending ending = live_job_ending(job);
        add_report(page, job->index, live_job_letter(job), &ending, away_describe(system, job));
    }
    return followed->next == family->size;
}

static int answer_news(struct exchange *exchange, struct visit *visit,
                       const struct handover_request *request, struct error *err)
{
    g_autoptr(GArray) reports = g_array_new(false, false, sizeof(struct report));
    struct page page = { .reports = reports };

    g_array_set_clear_func(reports, clear_report);
    take_mentions(exchange, visit, request->mentions);
    if (visit->round.length == 0)
        begin_round(exchange->system->batch, visit, request->usage);
    while (!is_full(&page) && (page.followed = g_queue_peek_head(&visit->round)) &&
           report_members(exchange->system, &page, visit->usage)) {
        g_queue_pop_head(&visit->round);
        page.followed->told = page.followed->revision;
        if (page.followed->last_time)
            g_hash_table_remove(visit->followed, page.followed->token);
    }

    struct batch_status_writer writer = handover_reply_begin(
        exchange->out, &(struct handover_reply){ HANDOVER_YES, .more = visit->round.length > 0 });

    for (guint i = 0; i < reports->len; i++)
        handover_reply_add(&writer, &g_array_index(reports, struct report, i));
    return batch_status_end(&writer, err);
}

/* ---- Output ---- */

static int answer_fetch(struct exchange *exchange, const struct handover_request *request,
                        struct error *err)
{
    const struct guest *guest = guests_by_token(exchange->system->batch->jobs->guests,
                                                exchange->peer->server, request->token);
    const int stream = (int)request->stream;
    g_auto(handover_reply_t) reply = { HANDOVER_YES };
    struct error cause = { 0 };

    if (!guest || !guest->keeper)
        return answer_with(exchange, (struct handover_reply){ .verdict = HANDOVER_ABSENT }, err);
    if (request->verb == HANDOVER_RELEASE) {
        held_output_release(guest, request->index, stream);
        return answer_with(exchange, reply, err);
    }

    g_autofree char *path = held_output_path(guest, request->index, stream);
    g_autofree char *place = g_strconcat(g_get_host_name(), ":", path, NULL);

    reply.text = place;
    reply.piece =
        held_output_read(guest, request->index, stream, request->offset, &reply.more, &cause);
    return reply.piece ? answer_with(exchange, reply, err) : refuse(exchange, &cause, err);
}

int answer_visitor(struct exchange *exchange, struct error *err)
{
    g_auto(handover_request_t) request = { 0 };

    g_strlcpy(exchange->caller.address, exchange->peer->server, sizeof exchange->caller.address);
    if (handover_request_read(&request, exchange->request, err) < 0)
        return -1;
    if (request.verb == HANDOVER_HELLO)
        return answer_hello(exchange, &request, err);

    struct visit *visit = find_visit(exchange, err);
    if (!visit)
        return -1;
    if (request.verb == HANDOVER_OFFER)
        return answer_offer(exchange, visit, &request, err);
    if (request.verb == HANDOVER_COMMIT)
        return answer_commit(exchange, visit, request.token, err);
    if (request.verb == HANDOVER_NEWS)
        return answer_news(exchange, visit, &request, err);
    return answer_fetch(exchange, &request, err);
}
