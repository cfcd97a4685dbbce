#include "batch/jobs/jobs.h"

#include "batch/jobs/hosts.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "resource/pieces.h"

#include <string.h>

static void destroy_family(void *data)
{
    struct family *family = data;

    for (int64_t i = 0; i < family->size; i++) {
        g_free(family->members[i].reason);
        g_free(family->members[i].remarks.exec_host);
        g_free(family->members[i].remarks.comment);
        g_free(family->members[i].remarks.deleted_by);
        g_free(family->members[i].slots);
        g_free(family->members[i].gpus);
        g_free(family->members[i].pieces);
        real_run_destroy(family->members[i].real);
        away_destroy(family->members[i].away);
        g_bytes_unref(family->members[i].attributes);
    }
    g_free(family->members);
    g_free(family->partner);
    g_free(family->token);
    g_free(family->refusal);
    g_bytes_unref(family->attributes);
    g_clear_pointer(&family->prerequisites, g_ptr_array_unref);
    g_free(family);
}

struct jobs *jobs_create(const char *server)
{
    struct jobs *jobs = g_new0(struct jobs, 1);

    jobs->families = g_tree_new_full(compare_numbers, NULL, NULL, destroy_family);
    jobs->by_id = g_hash_table_new(NULL, NULL);
    jobs->by_host = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    jobs->unsaved = g_ptr_array_new();
    jobs->guests = guests_create(server);
    return jobs;
}

void jobs_destroy(struct jobs *jobs)
{
    if (!jobs)
        return;
    g_tree_destroy(jobs->families);
    g_hash_table_destroy(jobs->by_id);
    g_hash_table_destroy(jobs->by_host);
    g_ptr_array_unref(jobs->unsaved);
    guests_destroy(jobs->guests);
    g_queue_clear(&jobs->to_release);
    g_queue_clear(&jobs->to_judge);
    census_clear(&jobs->census);
    g_free(jobs);
}

struct family *jobs_add(struct jobs *jobs, const struct family *head)
{
    struct family *family = g_memdup2(head, sizeof *head);

    family->retirement.data = family;
    family->members = g_new(struct live_job, (gsize)family->size);
    for (int64_t i = 0; i < family->size; i++) {
        family->members[i] = (struct live_job){
            .family = family,
            .index = JOB_ID_NO_INDEX,
            .rank = family->first_id + i + 1,
            .queued = family->submit,
            .eligible = NEVER,
            .modified = family->submit,
            .state = JOB_HELD,
            .site = NONE,
            .stage_in_start = NEVER,
            .stage_in_end = NEVER,
            .start = NEVER,
            .limit = NEVER,
            .end = NEVER,
            .done = NEVER,
            .paused_since = NEVER,
            .unrouted.data = &family->members[i],
        };
        g_hash_table_insert(jobs->by_id, GINT_TO_POINTER(family->first_id + i),
                            &family->members[i]);
    }
    g_tree_insert(jobs->families, &family->number, family);
    return family;
}

/* ---- Totals ---- */

static void count_member(struct jobs *jobs, const struct live_job *job, int64_t change)
{
    const struct counted *counted = &job->counted;
    struct family *family = job->family;

    if (!counted->queue)
        return;
    census_count(&jobs->census, &counted->entry, change);
    census_count(&counted->queue->census, &counted->entry, change);
    jobs->unrouted += change * counted->unrouted;
    jobs->suspended += change * (counted->entry.letter == 'S');
    jobs->stuck += change * counted->stuck;
    family->running += change * counted->running;
    family->limited += change * counted->limited;
    parent_totals_count(&family->totals, counted->milestones, change);
}

void jobs_remove(struct jobs *jobs, struct family *family)
{
    g_queue_unlink(&family->retired_in->retired, &family->retirement);
    g_queue_remove_all(&jobs->to_release, family);
    g_queue_remove_all(&jobs->to_judge, family);
    for (int64_t i = 0; i < family->size; i++) {
        count_member(jobs, &family->members[i], -1);
        g_hash_table_remove(jobs->by_id, GINT_TO_POINTER(family->first_id + i));
    }
    g_tree_remove(jobs->families, &family->number);
}

static void place_on_nodes(struct jobs *jobs, struct live_job *job, bool on_nodes)
{
    if (job->counted.on_nodes == on_nodes)
        return;
    job->counted.on_nodes = on_nodes;
    for (int32_t i = 0; i < job->slot_count; i++) {
        const char *host = job->slots[i].host;
        GQueue *running = g_hash_table_lookup(jobs->by_host, host);

        if (!running)
            g_hash_table_insert(jobs->by_host, (char *)host, running = g_queue_new());
        if (!on_nodes)
            g_queue_remove(running, job);
        else if (g_queue_peek_tail(running) != job)
            g_queue_push_tail(running, job);
    }
}

const GList *jobs_on_host(const struct jobs *jobs, const char *host)
{
    const GQueue *running = g_hash_table_lookup(jobs->by_host, g_intern_string(host));

    return running ? running->head : NULL;
}

static char letter_of(const struct live_job *job)
{
    switch (job->state) {
    case JOB_HELD:
        if (job->away)
            return 'T';
        if (job->holds)
            return job->holds == HOLD_ROUTE ? 'Q' : 'H';
        return job->not_before > job->modified ? 'W' : 'H';
    case JOB_RUNNING:
        return job->paused_since == NEVER ? 'R' : 'S';
    case JOB_STAGING_OUT:
        return 'E';
    case JOB_DONE:
        return 'C';
    default:
        return 'Q';
    }
}

static struct counted counted_of(const struct live_job *job)
{
    const bool done = job->state == JOB_DONE;
    struct counted counted = { .queue = job->queue,
                               .entry = { .letter = job->letter, .uid = job->family->uid },
                               .milestones = live_job_milestones(job),
                               .stuck = live_job_is_stuck(job),
                               .limited = !done && job->holds & HOLD_SLOT_LIMIT,
                               .unrouted = !done && job->holds & HOLD_ROUTE && !job->away,
                               .running = strchr("RSE", live_job_letter(job)) != NULL,
                               .on_nodes = job->counted.on_nodes };

    if (job->state == JOB_RUNNING) {
        const char *memory = packed_value(job->attributes, RESOURCE_LIST, "mem");
        const char *nodes = packed_value(job->attributes, RESOURCE_LIST, "nodect");

        if (memory && parse_size(memory, &counted.entry.kibibytes, NULL) == 0)
            counted.entry.kibibytes = MIN(counted.entry.kibibytes >> 10, INT64_C(1) << 40);
        if (nodes)
            parse_integer(nodes, 0, INT32_MAX, &counted.entry.nodes, NULL);
    }
    return counted;
}

void jobs_changed(struct jobs *jobs, struct live_job *job)
{
    struct family *family = job->family;
    const struct counted old = job->counted;
    const bool moved = old.queue != job->queue;

    count_member(jobs, job, -1);
    job->letter = letter_of(job);
    job->counted = counted_of(job);
    count_member(jobs, job, 1);
    place_on_nodes(jobs, job, job->state == JOB_RUNNING && job->limit != NEVER);
    if (old.unrouted && (moved || !job->counted.unrouted))
        g_queue_unlink(&old.queue->unrouted, &job->unrouted);
    if (job->counted.unrouted && (moved || !old.unrouted))
        g_queue_push_tail_link(&job->queue->unrouted, &job->unrouted);
    job->revision = family->revision = ++jobs->revision;
    family->modified = MAX(family->modified, job->modified);
    family->really_done = MAX(family->really_done, job->really_done);
    if (!job->unsaved)
        g_ptr_array_add(jobs->unsaved, job);
    job->unsaved = true;

    const bool finished = job->letter == 'C' && old.entry.letter != 'C';
    jobs->one_queued |= job->letter == 'Q' && (old.entry.letter != 'Q' || moved);
    jobs->one_left |= old.on_nodes && !job->counted.on_nodes;
    jobs->room_made |= finished || (moved && old.queue) || job->counted.unrouted;
    if (finished && family_is_complete(family)) {
        family->retired_in = family_queue(family);
        g_queue_push_tail_link(&family->retired_in->retired, &family->retirement);
    } else if (finished && family->limited > 0 && g_queue_peek_tail(&jobs->to_release) != family) {
        g_queue_push_tail(&jobs->to_release, family);
    }
}

/* ---- The engine's word ---- */

/* The lowest number, from that one on, of a GPU of the host that no running job has. */
static int32_t free_gpu(const struct jobs *jobs, const char *host, int32_t number)
{
    for (const GList *link = jobs_on_host(jobs, host); link;) {
        const struct live_job *other = link->data;

        link = link->next;
        for (int32_t i = 0; i < other->gpu_range_count; i++) {
            const struct host_slots *range = &other->gpus[i];

            if (range->host == host && number >= range->first &&
                number < range->first + range->count) {
                number = range->first + range->count;
                link = jobs_on_host(jobs, host);
            }
        }
    }
    return number;
}

/* The engine only counts GPUs, so they get their numbers here. */
static void number_gpus(const struct jobs *jobs, struct live_job *job)
{
    LIST_OF(struct host_slots) ranges = { 0 };

    for (int32_t i = 0; i < job->slot_count; i++) {
        const char *host = job->slots[i].host;

        for (int32_t taken = 0, next = 0; taken < job->slots[i].gpus; taken++) {
            const int32_t number = free_gpu(jobs, host, next);

            if (taken > 0 && number == next)
                ranges.items[ranges.count - 1].count++;
            else
                LIST_APPEND(ranges, ((struct host_slots){ host, number, 1, 0 }));
            next = number + 1;
        }
    }
    g_free(job->gpus);
    job->gpus = ranges.items;
    job->gpu_range_count = ranges.count;
}

static void take_suspension(struct live_job *job, bool suspended, int64_t now)
{
    if (job->paused_since != NEVER)
        job->paused += now - job->paused_since;
    job->paused_since = suspended ? now : NEVER;
    job->stopped = job->stopped && suspended;
}

void jobs_update(struct jobs *jobs, struct live_job *job, const struct job_status *status,
                 const struct topology *topology, int64_t now)
{
    take_suspension(job, status->state == JOB_RUNNING && status->suspended, now);
    /* A job that yielded its nodes may come back to other cores of them. */
    if (status->run_count > job->run_count || (status->in_pieces && status->state == JOB_RUNNING)) {
        place_on_nodes(jobs, job, false);
        live_job_take_hosts(job, status, topology);
        if (status->run_count > job->run_count)
            number_gpus(jobs, job);
    }
    if (status->run_count > job->run_count)
        job->paused = 0;
    job->state = status->state;
    job->outcome = status->outcome;
    job->site = status->site;
    job->exit_status = status->exit_status;
    job->run_count = status->run_count;
    job->stage_in_start = status->stage_in_start;
    job->stage_in_end = status->stage_in_end;
    job->limit = status->limit;
    job->end = status->end;
    job->done = status->done;
    job->modified = now;
    if (live_job_has_run(job))
        job->start = status->start;
    if (job->eligible == NEVER && job->state != JOB_HELD && job->state != JOB_DONE)
        job->eligible = now;
    if (job->state == JOB_DONE) {
        g_free(job->reason);
        job->reason = g_strdup(status->reason);
        job->holds &= ~(HOLD_SLOT_LIMIT | HOLD_ROUTE);
    }
    jobs_changed(jobs, job);
    for (size_t i = 0; i < G_N_ELEMENTS(job->last_in); i++)
        if (PASSING_STATES[i] == job->letter)
            job->last_in[i] = job->revision;
}

/* ---- Finding ---- */

struct live_job *jobs_by_id(const struct jobs *jobs, int64_t id)
{
    return g_hash_table_lookup(jobs->by_id, GINT_TO_POINTER(id));
}

int jobs_find(const struct jobs *jobs, const char *name, struct job_span *span, struct error *err)
{
    struct job_id id;
    struct family *family =
        guests_read_id(jobs->guests, name, &id) ? g_tree_lookup(jobs->families, &id.number) : NULL;

    *span = (struct job_span){ 0 };
    if (family && id.index >= 0)
        *span = (struct job_span){ family, family_member(family, id.index), 1, false };
    else if (family && (id.index == JOB_ID_NO_INDEX || family_is_array(family)))
        *span = family_span(family);
    if (span->first)
        return 0;
    error_set_pbs(err, PBSE_UNKJOBID, "%s", "");
    return -1;
}
