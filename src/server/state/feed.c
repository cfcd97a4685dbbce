#include "server/state/feed.h"

#include "live/control.h"

static void record_clear(void *record)
{
    g_free(((struct feed_record *)record)->name);
}

int64_t feed_follow(struct feed *feed)
{
    if (!feed->records) {
        feed->records = g_array_new(false, false, sizeof(struct feed_record));
        feed->letters = g_hash_table_new(NULL, NULL);
        g_array_set_clear_func(feed->records, record_clear);
    }
    return feed->first + feed->records->len;
}

const struct feed_record *feed_at(const struct feed *feed, int64_t number)
{
    return &g_array_index(feed->records, struct feed_record, number - feed->first);
}

/* Takes the name. */
static void add(struct feed *feed, const struct batch *batch, const char *kind, char *name,
                const char *state)
{
    struct feed_record record = { batch_now(batch), batch->real, kind, .name = name };

    g_strlcpy(record.state, state, sizeof record.state);
    g_array_append_val(feed->records, record);
}

/* Several of the engine's states have one letter. */
static void take_job(struct feed *feed, const struct batch *batch, int64_t id)
{
    struct live_job *job = jobs_by_id(batch->jobs, id);

    if (!job || GPOINTER_TO_INT(g_hash_table_lookup(feed->letters, job)) == job->letter)
        return;
    if (job->state == JOB_DONE)
        g_hash_table_remove(feed->letters, job);
    else
        g_hash_table_insert(feed->letters, job, GINT_TO_POINTER(job->letter));
    add(feed, batch, "job", g_strdup(batch_job_name(batch, job).text),
        (const char[]){ job->letter, '\0' });
}

static void take_replica(struct feed *feed, const struct batch *batch,
                         const struct replica_record *replica)
{
    static const char *const changes[] = {
        [REPLICA_BOOKED] = "booked", [REPLICA_ARRIVED] = "arrived", [REPLICA_REMOVED] = "removed"
    };
    const char *storage = batch_topology(batch)->storage[replica->storage].name;

    add(feed, batch, "file", g_strconcat(storage, ":", replica->file, NULL),
        changes[replica->change]);
}

static char *element_name(const struct topology *topology, const struct condition_record *change)
{
    if (change->element == ELEMENT_SITE)
        return g_strdup(topology->sites[change->index].name);
    if (change->element == ELEMENT_NODE)
        return g_strdup(topology->nodes[change->index].name);
    if (change->element == ELEMENT_STORAGE)
        return g_strdup(topology->storage[change->index].name);

    const struct link *link = &topology->links[change->index];

    return g_strconcat(topology->vertices[link->from].name, " ", topology->vertices[link->to].name,
                       NULL);
}

void feed_take(struct feed *feed, const struct batch *batch, const struct record *record)
{
    if (!feed->records)
        return;
    if (record->kind == RECORD_JOB)
        take_job(feed, batch, record->job->id);
    else if (record->kind == RECORD_REPLICA)
        take_replica(feed, batch, record->replica);
    else if (record->kind == RECORD_CONDITION)
        add(feed, batch, CONTROL_KINDS[record->condition->element],
            element_name(batch_topology(batch), record->condition),
            CONTROL_CONDITIONS[record->condition->condition]);
}

/* Dropping moves the rest, so it waits until half of them are old. */
void feed_commit(struct feed *feed, int64_t real)
{
    if (!feed->records)
        return;

    const guint half = feed->records->len / 2;

    if (half > 0 && feed_at(feed, feed->first + half)->real + FEED_KEEP < real) {
        g_array_remove_range(feed->records, 0, half);
        feed->first += half;
    }
    feed->committed = feed_follow(feed);
}

void feed_retract(struct feed *feed)
{
    if (!feed->records)
        return;
    g_array_set_size(feed->records, (guint)(feed->committed - feed->first));
    g_hash_table_remove_all(feed->letters);
}

void feed_clear(struct feed *feed)
{
    g_clear_pointer(&feed->records, g_array_unref);
    g_clear_pointer(&feed->letters, g_hash_table_destroy);
}
