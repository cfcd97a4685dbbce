#include "server/openpbs/comments.h"

#include "batch/jobs/chunks.h"
#include "server/openpbs/node_use.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define NOT_NOW "Not Running: "
#define NOT_EVER "Can Never Run: "
#define TOO_LITTLE "Insufficient amount of resource: "

/* In the order in which OpenPBS's scheduler looks at them. */
static const char *const counted[] = { "ncpus", "mem", "ngpus" };
#define COUNTED G_N_ELEMENTS(counted)

/* Of a node; the last of a survey's is of all together. */
struct room {
    int64_t free[COUNTED], total[COUNTED];
};

void survey_clear(struct survey *survey)
{
    g_clear_pointer(&survey->rooms, g_array_unref);
}

const struct array_summary *survey_array(struct survey *survey, const struct family *family)
{
    if (survey->array.family != family)
        survey->array = array_summarise(family);
    return &survey->array;
}

static int64_t add_bounded(int64_t sum, int64_t more)
{
    return sum + MIN(more, BYTES_MAX - sum);
}

static void survey_rooms(struct survey *survey, const struct system *system)
{
    const struct topology *topology = system->nodes->topology;
    g_autoptr(GArray) uses = node_use_survey(system);
    struct room all = { 0 };

    survey->rooms = g_array_new(false, false, sizeof(struct room));
    for (int32_t i = 0; i < topology->node_count; i++) {
        const struct node *node = &topology->nodes[i];
        const struct node_use *use = &g_array_index(uses, struct node_use, i);
        const bool open =
            !use->exclusive && engine_node_condition(system->batch->engine, i) == CONDITION_UP;
        struct room room = { .total = { node->cores, MIN(node->memory, BYTES_MAX), node->gpus } };

        for (size_t j = 0; j < COUNTED; j++) {
            const int64_t taken = list_amount(&use->assigned, "resources_assigned", counted[j]);

            room.free[j] = open ? MAX(room.total[j] - taken, 0) : 0;
            all.free[j] = add_bounded(all.free[j], room.free[j]);
            all.total[j] = add_bounded(all.total[j], room.total[j]);
        }
        g_array_append_val(survey->rooms, room);
    }
    g_array_append_val(survey->rooms, all);
}

static struct unit_text format_amount(size_t resource, int64_t amount)
{
    struct unit_text text = { "0kb" };

    if (strcmp(counted[resource], "mem") != 0)
        g_snprintf(text.text, sizeof text.text, "%" PRId64, amount);
    else if (amount > 0)
        text = format_size(amount);
    return text;
}

static char *word_shortage(size_t resource, int64_t asked, const struct room *room, bool ever)
{
    const int64_t *available = ever ? room->total : room->free;

    return g_strdup_printf("%s" TOO_LITTLE "%s (R: %s A: %s T: %s)", ever ? NOT_EVER : NOT_NOW,
                           counted[resource], format_amount(resource, asked).text,
                           format_amount(resource, available[resource]).text,
                           format_amount(resource, room->total[resource]).text);
}

/* What all the nodes together lack, or else what the best node lacks for one chunk. */
static char *find_shortage(const GArray *rooms, const GArray *chunks, size_t resource, bool ever)
{
    const struct room *const first = (const struct room *)rooms->data;
    const struct room *const all = first + rooms->len - 1;
    const struct room *best = first;
    int64_t whole = 0;
    int64_t largest = 0;

    for (guint i = 0; i < chunks->len; i++) {
        const struct select_chunk *chunk = &g_array_index(chunks, struct select_chunk, i);
        const int64_t asked = list_amount(&chunk->fields, counted[resource], NULL);

        whole = add_bounded(whole, scale_down(asked, chunk->count, 1));
        largest = MAX(largest, asked);
    }
    if (whole > (ever ? all->total : all->free)[resource])
        return word_shortage(resource, whole, all, ever);
    for (const struct room *room = first; room < all; room++) {
        const int64_t has = (ever ? room->total : room->free)[resource];

        if (has >= largest)
            return NULL;
        best = has > (ever ? best->total : best->free)[resource] ? room : best;
    }
    return word_shortage(resource, largest, best, ever);
}

static char *explain_lack(const struct system *system, struct survey *survey,
                          const struct live_job *job, bool unfit)
{
    const char *select = select_of(job->attributes);
    g_autoptr(GArray) chunks = select_parse(select ? select : "1");
    char *text = NULL;

    if (!survey->rooms)
        survey_rooms(survey, system);
    for (size_t i = 0; !text && i < COUNTED; i++)
        text = find_shortage(survey->rooms, chunks, i, unfit);
    for (guint i = 0; !text && unfit && i < chunks->len; i++) {
        const char *host =
            attributes_value(&g_array_index(chunks, struct select_chunk, i).fields, "host", NULL);

        if (host && topology_find_node(system->nodes->topology, host) == NONE)
            text = g_strdup(NOT_EVER TOO_LITTLE "host ");
    }
    if (text)
        return text;
    return g_strdup(unfit ? NOT_EVER "Not enough total nodes available"
                          : NOT_NOW "Not enough free nodes available");
}

/* For a job that is Q. A cause that OpenPBS does not have keeps our words. */
static char *explain_wait(const struct system *system, struct survey *survey,
                          const struct live_job *job)
{
    struct job_status status;

    if (!list_flag(&system->batch->config->server, "scheduling") || job->holds & HOLD_ROUTE ||
        !engine_job_status(system->batch->engine, live_job_id(job), &status))
        return NULL;
    if (!list_flag(&job->queue->attributes, "started") ||
        status.reason_code == REASON_RESERVATION_AHEAD)
        return g_strdup(NOT_NOW "Queue not started.");
    switch (status.reason_code) {
    case REASON_SITE_UNFIT:
    case REASON_GRID_UNFIT:
        return explain_lack(system, survey, job, true);
    case REASON_NONE:
    case REASON_NODES:
    case REASON_NODES_AT_SITES:
    case REASON_NODES_DOWN:
        return explain_lack(system, survey, job, false);
    default:
        return g_strconcat(NOT_NOW, status.reason, NULL);
    }
}

static struct unit_text format_moment(int64_t time)
{
    struct tm local = { 0 };
    struct unit_text text;

    localtime_r(&(time_t){ time / SECOND }, &local);
    strftime(text.text, sizeof text.text, "%a %b %d at %H:%M", &local);
    return text;
}

static void add_ending(GString *text, const struct live_job *job)
{
    if (job->remarks.deleted_by)
        g_string_append_printf(text, " and terminated by %s", job->remarks.deleted_by);
    else if (job->state != JOB_DONE)
        return;
    else if (job->exit_status == EXIT_WALLTIME || job->exit_status == EXIT_CPUT)
        g_string_append_printf(text, " and exceeded resource %s",
                               job->exit_status == EXIT_CPUT ? "cput" : "walltime");
    else
        g_string_append(text, job->exit_status == 0 ? " and finished" : " and failed");
}

/* Of a job that has not run. */
static char *comment_before_run(const struct system *system, struct survey *survey,
                                const struct live_job *job)
{
    const char *own = packed_value(job->attributes, "comment", NULL);
    const char *last = job->remarks.comment ? job->remarks.comment : own;

    if (job->state == JOB_DONE && last && job->outcome == OUTCOME_DELETED)
        return g_strconcat(last, " and terminated", NULL);
    if (job->letter == 'Q')
        return explain_wait(system, survey, job);
    if (live_job_is_put_off(job))
        return g_strconcat(NOT_NOW, job->real->trouble, NULL);
    return g_strdup(last);
}

char *openpbs_comment(const struct system *system, struct survey *survey,
                      const struct live_job *job)
{
    if (!live_job_has_run(job) && job->index >= 0)
        return job->state == JOB_DONE ? g_strdup("Subjob finished")
                                      : openpbs_array_comment(system, survey, job->family);
    if (!live_job_has_run(job))
        return comment_before_run(system, survey, job);

    GString *text = g_string_new(job->remarks.comment);

    if (!job->remarks.comment) {
        g_string_printf(text, "Job run at %s on ", format_moment(job->start).text);
        exec_vnode_write(text, job, &system->batch->config->server);
    }
    add_ending(text, job);
    return g_string_free(text, false);
}

char *openpbs_array_comment(const struct system *system, struct survey *survey,
                            const struct family *family)
{
    const struct array_summary *array = survey_array(survey, family);
    const char *ending = "";

    if (array->start == NEVER)
        return array->waiting ? comment_before_run(system, survey, array->waiting) : NULL;
    if (family_is_complete(family))
        ending = array->last->outcome == OUTCOME_DELETED ? " and terminated"
                 : array->failed                         ? " and failed"
                                                         : " and finished";
    return g_strconcat("Job Array Began at ", format_moment(array->start).text, ending, NULL);
}
