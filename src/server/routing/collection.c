#include "server/routing/collection.h"

#include "batch/rules/account.h"
#include "batch/rules/departure.h"
#include "lib/base/descriptors.h"
#include "mom/environment.h"
#include "mom/streams.h"
#include "mom/undelivered.h"
#include "server/execute/held_output.h"
#include "server/execute/run_orders.h"
#include "server/state/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ALL_STREAMS ((1 << STREAM_COUNT) - 1)

struct collection {
    int64_t job;
    struct report end; /* it owns the token and what is shown; its streams are those still due */
    GString *failures;
    bool stranded;
    char *paths[STREAM_COUNT]; /* each is NULL until its first piece has come */
    /* Of the first stream that is due: */
    int64_t offset;
    bool arrived;
};

struct collections {
    struct system *system;
    struct partner *partner;
    GQueue queue;
    GHashTable *jobs; /* the ids of those in the queue */
};

bool collection_is_possible(const struct batch *batch, const struct family *family)
{
    return geteuid() == 0 || family->uid == geteuid() || held_output_guest(batch, family->members);
}

struct collections *collections_create(struct system *system, struct partner *partner)
{
    struct collections *collections = g_new(struct collections, 1);

    *collections = (struct collections){ system, partner, G_QUEUE_INIT,
                                         g_hash_table_new(g_int64_hash, g_int64_equal) };
    return collections;
}

static void destroy_collection(void *data)
{
    struct collection *collection = data;

    g_free((char *)collection->end.token);
    g_bytes_unref(collection->end.shown);
    g_string_free(collection->failures, true);
    for (int i = 0; i < STREAM_COUNT; i++)
        g_free(collection->paths[i]);
    g_free(collection);
}

void collections_destroy(struct collections *collections)
{
    g_hash_table_destroy(collections->jobs);
    g_queue_clear_full(&collections->queue, destroy_collection);
    g_free(collections);
}

/* ---- Ends ---- */

static bool show_as_exiting(const struct collections *collections, struct report report)
{
    g_auto(attribute_list_t) list = { 0 };

    if (report.shown)
        packed_to_list(report.shown, &list);
    list_set(&list, "job_state", NULL, "E");

    g_autoptr(GBytes) shown = packed_from_list(&list);
    report.letter = 'E';
    report.shown = shown;
    return departure_take_report(collections->system->batch, collections->partner, &report);
}

bool collections_take_report(struct collections *collections, const struct report *report)
{
    struct batch *batch = collections->system->batch;
    const struct live_job *job = departure_reported(collections->partner, report);
    const int64_t id = job ? live_job_id(job) : NONE;

    if (g_hash_table_contains(collections->jobs, &id))
        return false;
    if (!job || report->letter != 'C' || !(report->streams & ALL_STREAMS) ||
        !collection_is_possible(batch, job->family))
        return departure_take_report(batch, collections->partner, report);

    struct collection *collection = g_new(struct collection, 1);

    *collection = (struct collection){ id, *report, .failures = g_string_new(report->failure) };
    collection->end.token = g_strdup(report->token);
    collection->end.shown = report->shown ? g_bytes_ref(report->shown) : NULL;
    collection->end.streams &= ALL_STREAMS;
    g_queue_push_tail(&collections->queue, collection);
    g_hash_table_add(collections->jobs, &collection->job);
    return show_as_exiting(collections, *report);
}

static void end_first(struct collections *collections, struct live_job *job)
{
    struct collection *collection = g_queue_pop_head(&collections->queue);
    struct batch *batch = collections->system->batch;

    collection->end.failure = collection->failures->str;
    if (job) {
        job->away->stranded = collection->stranded;
        departure_take_report(batch, collections->partner, &collection->end);
        batch_settle(batch);
    }
    g_hash_table_remove(collections->jobs, &collection->job);
    destroy_collection(collection);
}

/* ---- Pieces ---- */

static int stream_of(const struct collection *collection)
{
    return collection->end.streams & 1 << STREAM_OUTPUT ? STREAM_OUTPUT : STREAM_ERROR;
}

bool collections_are_due(const struct collections *collections)
{
    return collections->queue.length > 0;
}

struct handover_request collections_request(const struct collections *collections)
{
    const struct collection *collection = collections->queue.head->data;

    return (
        struct handover_request){ collection->arrived ? HANDOVER_RELEASE : HANDOVER_OUTPUT,
                                  .token = collection->end.token, .index = collection->end.index,
                                  .stream = stream_of(collection), .offset = collection->offset };
}

struct writing {
    struct collection *collection;
    struct run run;
    GBytes *piece;
    int cause; /* an errno */
};

/* With one path for both streams, the error must not wipe out the output. */
static bool is_added_to(const struct run *run, int stream, const char *path)
{
    const mom_job *job = run->job;
    const bool follows =
        stream == STREAM_ERROR && job->join == MOM_APART && !job->streams[STREAM_OUTPUT].keep;
    g_autofree char *other = follows ? streams_destination(run, STREAM_OUTPUT) : NULL;

    return job->streams[stream].shared || g_strcmp0(other, path) == 0;
}

/* It never waits for a reader, for it is the server that writes. */
static void write_piece(void *context)
{
    struct writing *writing = context;
    char **paths = writing->collection->paths;
    const int stream = stream_of(writing->collection);
    const bool first = !paths[stream];

    if (first)
        paths[stream] = streams_destination(&writing->run, stream);

    const bool replaces = first && !is_added_to(&writing->run, stream, paths[stream]);
    const mode_t before = umask(0);
    const int fd = open(paths[stream],
                        O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
                            (replaces ? O_TRUNC : 0),
                        streams_mode(writing->run.job));

    umask(before);
    if (fd < 0 ||
        !write_fully(fd, g_bytes_get_data(writing->piece, NULL), g_bytes_get_size(writing->piece)))
        writing->cause = errno;
    if (fd >= 0 && close(fd) < 0)
        writing->cause = errno;
}

/* Returns 0 or an errno. */
static int write_as_owner(const struct system *system, const struct live_job *job,
                          struct collection *collection, GBytes *piece)
{
    g_auto(mom_message) start = { 0 };
    const mom_job *described = &start.body.mom_body_u.start.job;
    const struct guest *guest = held_output_guest(system->batch, job);
    g_autofree char *folder = g_get_current_dir();
    g_auto(account_t) owner = { 0 };

    run_describe_request(system, job, &start);
    if (account_is_other(described->user))
        account_find(&owner, described->user, NULL, NULL);

    const struct setting setting = { .system = folder,
                                     .home = owner.home ? owner.home : (char *)g_get_home_dir() };
    struct writing writing = {
        collection,
        { .setting = &setting, .job = described, .folder = folder, .cookie = (char[]){ "" } },
        .piece = piece
    };
    g_auto(GStrv) environment = environment_anywhere(&writing.run);

    writing.run.environment = environment;
    if (guest && held_output_prepare(guest, job->index, NULL) < 0)
        return EIO;
    return account_act(described->user, described->group, write_piece, &writing) ? writing.cause
                                                                                 : EPERM;
}

/* The stream stays at the partner. */
static void strand(const struct collections *collections, const struct live_job *job,
                   const struct handover_reply *reply, int cause)
{
    struct collection *collection = collections->queue.head->data;
    const int stream = stream_of(collection);
    g_autofree char *text =
        cause ? g_strdup_printf("Unable to copy its file %s to %s: %s; " UNDELIVERED_KEPT "%s",
                                streams_suffix(stream),
                                collection->paths[stream] ? collection->paths[stream] : "its place",
                                g_strerror(cause), reply->text)
              : g_strdup_printf("Unable to fetch its file %s: %s", streams_suffix(stream),
                                reply->text);

    log_job(collections->system, LOG_JOB, job, "%s", text);
    g_string_append_printf(collection->failures, "%s%s", collection->failures->len ? "; " : "",
                           text);
    collection->stranded = true;
}

/* Returns whether there is more to ask about that stream. */
static bool take_piece(const struct collections *collections, const struct live_job *job,
                       const struct handover_reply *reply)
{
    struct collection *collection = collections->queue.head->data;
    const bool came = reply->verdict == HANDOVER_YES;
    const int cause = came ? write_as_owner(collections->system, job, collection, reply->piece) : 0;

    if (!came || cause) {
        strand(collections, job, reply, cause);
        return false;
    }
    collection->offset += (int64_t)g_bytes_get_size(reply->piece);
    collection->arrived = !reply->more;
    return true;
}

void collections_hear(struct collections *collections, const struct handover_reply *reply)
{
    struct collection *collection = collections->queue.head->data;
    /* It may have been purged. */
    struct live_job *job = departure_reported(collections->partner, &collection->end);

    if (job && !collection->arrived && take_piece(collections, job, reply))
        return;
    collection->end.streams &= ~(1 << stream_of(collection));
    collection->offset = 0;
    collection->arrived = false;
    if (!job || !collection->end.streams)
        end_first(collections, job);
}
