#include "results/result_rows.h"

#include "contract/job_spec.h"
#include "results/cells.h"

#include <stdlib.h>
#include <string.h>

static void add_job(GString *out, const struct replay *replay, int64_t job)
{
    cell_text(out, job == NONE ? NULL : workload_id(replay->workload, (int32_t)job));
}

char *result_image_name(const struct workload *workload, int32_t row)
{
    return g_strconcat(CHECKPOINT_PREFIX, workload_id(workload, row), NULL);
}

/* The engine names a checkpoint's image by the job's row. */
static void add_file(GString *out, const struct workload *workload, const char *name)
{
    int64_t row;
    const bool is_image = workload->needs && g_str_has_prefix(name, CHECKPOINT_PREFIX) &&
                          parse_integer(name + strlen(CHECKPOINT_PREFIX), 0,
                                        workload->job_count - 1, &row, NULL) == 0 &&
                          workload_needs(workload, (int32_t)row).checkpoint_interval > 0;
    g_autofree char *image = is_image ? result_image_name(workload, (int32_t)row) : NULL;

    cell_text(out, image ? image : name);
}

static void add_storage(GString *out, const struct topology *grid, int32_t storage)
{
    cell_text(out, storage == NONE ? NULL : grid->storage[storage].name);
}

static int compare_slots(const void *a, const void *b)
{
    const struct slot_range *x = a;
    const struct slot_range *y = b;

    return x->node != y->node ? x->node - y->node : x->first - y->first;
}

static bool are_sorted(const struct slot_range *slots, int32_t count)
{
    for (int32_t i = 1; i < count; i++)
        if (compare_slots(&slots[i - 1], &slots[i]) > 0)
            return false;
    return true;
}

static int32_t first_core(const struct topology *grid, const struct slot_range *range)
{
    return grid->nodes[range->node].first_core + range->first;
}

static void add_cores(GString *out, const struct topology *grid, const struct job_status *done)
{
    const struct slot_range *slots = done->slots;
    g_autofree struct slot_range *sorted = NULL;

    if (!are_sorted(slots, done->slot_count)) {
        slots = sorted = g_memdup2(slots, (size_t)done->slot_count * sizeof *slots);
        qsort(sorted, (size_t)done->slot_count, sizeof *slots, compare_slots);
    }
    for (int32_t i = 0; i < done->slot_count;) {
        const int32_t first = first_core(grid, &slots[i]);
        int32_t end = first;

        do
            end += slots[i++].count;
        while (i < done->slot_count && first_core(grid, &slots[i]) == end);
        if (end - first > 1)
            cell_integer_before(out, first, '-');
        cell_integer_before(out, end - 1, i < done->slot_count ? ' ' : ',');
    }
    if (done->slot_count == 0)
        cell_word(out, "");
}

static void add_sites(GString *out, const struct topology *grid, const struct job_status *done)
{
    struct index_list sites = { 0 };
    int32_t alike = 0;

    while (alike < done->share_count && grid->nodes[done->shares[alike].node].site == done->site)
        alike++;
    if (alike == done->share_count) {
        cell_text(out, status_has_run(done) ? grid->sites[done->site].name : NULL);
        return;
    }

    g_autoptr(GString) names = g_string_new(NULL);

    for (int32_t i = 0; i < done->share_count; i++) {
        const int32_t site = grid->nodes[done->shares[i].node].site;

        if (!index_list_has(&sites, site)) {
            g_string_append_printf(names, "%s%s", sites.count ? "+" : "", grid->sites[site].name);
            index_list_add(&sites, site);
        }
    }
    cell_text(out, names->str);
    index_list_clear(&sites);
}

static const char *final_state(const struct job_status *done)
{
    switch (done->outcome) {
    case OUTCOME_SUCCEEDED:
        return "COMPLETED_SUCCESSFULLY";
    case OUTCOME_KILLED:
        return "COMPLETED_WALLTIME_REACHED";
    case OUTCOME_DELETED:
        return "COMPLETED_KILLED";
    default:
        return "COMPLETED_FAILED";
    }
}

static void add_run(GString *out, const struct replay *replay, const struct job_status *done,
                    int64_t submit)
{
    const int64_t runtime = done->end - done->start;
    const int64_t turnaround = done->end - submit;

    cell_integer(out, done->outcome == OUTCOME_SUCCEEDED);
    cell_word(out, final_state(done));
    cell_time(out, done->start);
    cell_time(out, runtime);
    cell_time(out, done->end);
    cell_time(out, done->start - submit);
    cell_time(out, turnaround);
    cell_time(out, runtime > 0 ? scale_down(turnaround, FACTOR_ONE, runtime) : NEVER);
    add_cores(out, replay->grid, done);
}

static void add_reason(GString *out, const struct job_status *done)
{
    if (done->outcome == OUTCOME_FAILED && !done->reason)
        cell_integer(g_string_append(out, done->exit_status < 0 ? "exit status -" : "exit status "),
                     llabs(done->exit_status));
    else
        cell_text(out, done->outcome == OUTCOME_SUCCEEDED ? NULL : done->reason);
}

void result_row_job(GString *out, const struct replay *replay, const struct job_status *done)
{
    const struct workload *workload = replay->workload;
    const int32_t row = (int32_t)done->id;
    const struct workload_job job = workload_job(workload, row);

    cell_text(out, workload_id(workload, row));
    cell_word(out, workload_format_name(workload->format));
    cell_time(out, job.submit);
    cell_integer(out, shape_cores(workload_shape(workload, row)));
    cell_time(out, job.walltime);
    if (status_has_run(done))
        add_run(out, replay, done, job.submit);
    else
        g_string_append(out, done->outcome == OUTCOME_DELETED && !done->displaced
                                 ? "0,CANCELLED,,,,,,,,"
                                 : "0,REJECTED,,,,,,,,");
    cell_text(out, names_text(workload->names, workload_traits(workload, row)->user));
    add_sites(out, replay->grid, done);
    cell_time(out, done->deadline);
    cell_time(out, summary_recorded_wait(workload, row));
    add_reason(out, done);
    cell_time(out, done->released);
    cells_end_row(out);
}

void result_row_transfer(GString *out, const struct replay *replay,
                         const struct stretch_record *stretch)
{
    static const char *const kinds[] = { [TRANSFER_STAGE_IN] = "stagein",
                                         [TRANSFER_STAGE_OUT] = "stageout",
                                         [TRANSFER_REPLICA] = "replica",
                                         [TRANSFER_READ] = "read" };
    g_autoptr(GString) route = g_string_new(NULL);

    for (int32_t i = 0; i < stretch->route_length; i++)
        g_string_append(i > 0 ? g_string_append_c(route, ' ') : route,
                        replay->grid->vertices[stretch->route[i]].name);
    add_job(out, replay, stretch->job);
    cell_word(out, kinds[stretch->kind]);
    add_file(out, replay->workload, stretch->file);
    cell_text(out, route->str);
    cell_time(out, stretch->start);
    cell_time(out, stretch->end);
    cell_integer(out, stretch->bytes);
    cell_optional(out, stretch->transfer);
    add_storage(out, replay->grid, stretch->source);
    add_storage(out, replay->grid, stretch->target);
    cell_text(out, stretch->node == NONE ? NULL : replay->grid->nodes[stretch->node].name);
    cell_optional(out, stretch->rate);
    cell_integer(out, stretch->cancelled);
    cell_time(out, stretch->kind == TRANSFER_READ ? NEVER : stretch->asked);
    cells_end_row(out);
}

/* A job whose log shows another on its hosts may share them in the replay too. */
void result_row_run(GString *out, const struct replay *replay, const char *kind,
                    const struct job_status *run)
{
    const struct workload *workload = replay->workload;
    const int32_t row = (int32_t)run->id;
    const struct job_traits *traits = workload_traits(workload, row);

    add_job(out, replay, row);
    cell_word(out, kind);
    cell_time(out, run->start);
    cell_time(out, run->end);
    add_cores(out, replay->grid, run);
    cell_integer(out, replay_is_exclusive(replay, row));
    cell_text(out, names_text(workload->names, traits->user));
    cell_text(out, names_text(workload->names, traits->group));
    cell_text(out, names_text(workload->names, traits->queue));
    cell_integer(out, replay_is_exempt(replay, row));
    cell_text(out, names_text(workload->names, traits->account));
    cell_text(out, names_text(workload->names, traits->qos));
    cells_end_row(out);
}

void result_rows_shares(GString *out, const struct replay *replay, const struct job_status *done)
{
    for (int32_t i = 0; i < done->share_count; i++) {
        const struct share *share = &done->shares[i];

        if (share->memory == 0 && share->gpus == 0 && !share->consumed)
            continue;
        add_job(out, replay, done->id);
        cell_text(out, replay->grid->nodes[share->node].name);
        cell_time(out, done->start);
        cell_time(out, done->end);
        cell_integer(out, share->memory);
        cell_integer(out, share->gpus);
        cell_text(out, share->consumed);
        cells_end_row(out);
    }
}

void result_row_event(GString *out, const struct replay *replay, const struct record *record)
{
    static const char *const changes[] = {
        [REPLICA_BOOKED] = "booked", [REPLICA_ARRIVED] = "stored", [REPLICA_REMOVED] = "removed"
    };

    cell_time(out, record->time);
    if (record->kind == RECORD_JOB) {
        cell_word(out, record->job->state == JOB_BOOKED ? "admitted" : "displaced");
        add_job(out, replay, record->job->id);
        g_string_append(out, ",,,,,");
    } else {
        cell_word(out, changes[record->replica->change]);
        add_job(out, replay, NONE);
        add_file(out, replay->workload, record->replica->file);
        add_storage(out, replay->grid, record->replica->storage);
        cell_integer(out, record->replica->size);
        cell_integer(out, record->replica->master);
        cell_integer(out, record->replica->id);
    }
    cells_end_row(out);
}

static void add_party(GString *out, const struct topology *grid, const char *service, int32_t site)
{
    cell_word(out, service);
    cell_text(out, site == NONE ? NULL : grid->sites[site].name);
}

void result_row_message(GString *out, const struct replay *replay, const struct record *record)
{
    const struct message_record *message = record->message;

    cell_time(out, record->time);
    add_party(out, replay->grid, message->sender, message->sender_site);
    add_party(out, replay->grid, message->receiver, message->receiver_site);
    add_job(out, replay, message->job);
    cell_word(out, message->message);
    cells_end_row(out);
}
