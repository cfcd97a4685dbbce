#include "results/result_rows.h"

#include "contract/job_spec.h"
#include "resource/amounts.h"

#include <stdlib.h>
#include <string.h>

#define SHORT_TEXT 12

/* Rows are a quarter of a short replay's work, so cells are printed in place: between begin_cell,
 * which makes room for so many bytes and a separator, and end_cell. */
static inline char *begin_cell(GString *out, size_t most)
{
    const size_t length = out->len;

    if (length + most + 1 >= out->allocated_len)
        g_string_set_size(out, length + most + 1);
    return out->str + length;
}

static inline void end_cell(GString *out, char *end, char separator)
{
    *end++ = separator;
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

/* Each add_ function ends its cell with a comma. */

static inline void add_word(GString *out, const char *word)
{
    const size_t length = strlen(word);

    end_cell(out, mempcpy(begin_cell(out, length), word, length), ',');
}

static bool looks_like_formula(const char *text)
{
    while (*text == '\'')
        text++;
    return *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == '\t' ||
           *text == '\r';
}

/* A leading apostrophe keeps a spreadsheet from running the text as a formula. Such text gets one
 * more if it has some already, so that a reader can always take one off. */
static void add_guarded(GString *out, const char *text)
{
    const size_t plain = strcspn(text, ",\"\r\n");
    const bool quoted = text[plain];

    if (quoted)
        g_string_append_c(out, '"');
    if (looks_like_formula(text))
        g_string_append_c(out, '\'');
    if (!quoted) {
        end_cell(out, mempcpy(begin_cell(out, plain), text, plain), ',');
        return;
    }
    for (const char *p = text; *p; p++)
        g_string_append_len(out, *p == '"' ? "\"\"" : p, *p == '"' ? 2 : 1);
    add_word(out, "\"");
}

/* Most texts are a few letters and digits, which are copied as they are checked. */
static void add_text(GString *out, const char *text)
{
    char *cell = begin_cell(out, SHORT_TEXT);
    size_t length = 0;

    for (; text && length < SHORT_TEXT && (guchar)text[length] > ','; length++)
        cell[length] = text[length];
    if (!text || (!text[length] && !looks_like_formula(text))) {
        end_cell(out, cell + length, ',');
        return;
    }
    out->len = (gsize)(cell - out->str);
    add_guarded(out, text);
}

void result_cell_text(GString *out, const char *text)
{
    add_text(out, text);
}

static void add_time(GString *out, int64_t time)
{
    char *cell = begin_cell(out, sizeof(struct unit_text));

    end_cell(out, time == NEVER ? cell : print_seconds(cell, time), ',');
}

static void put_integer(GString *out, int64_t value, char separator)
{
    end_cell(out, print_whole(begin_cell(out, sizeof(struct unit_text)), (uint64_t)value),
             separator);
}

static void add_integer(GString *out, int64_t value)
{
    put_integer(out, value, ',');
}

static void add_optional(GString *out, int64_t value)
{
    if (value == NONE)
        add_word(out, "");
    else
        add_integer(out, value);
}

static void add_job(GString *out, const struct replay *replay, int64_t job)
{
    add_text(out, job == NONE ? NULL : workload_id(replay->workload, (int32_t)job));
}

static char *image_name(const struct workload *workload, int32_t row)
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
    g_autofree char *image = is_image ? image_name(workload, (int32_t)row) : NULL;

    add_text(out, image ? image : name);
}

static void add_storage(GString *out, const struct topology *grid, int32_t storage)
{
    add_text(out, storage == NONE ? NULL : grid->storage[storage].name);
}

static void end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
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
            put_integer(out, first, '-');
        put_integer(out, end - 1, i < done->slot_count ? ' ' : ',');
    }
    if (done->slot_count == 0)
        add_word(out, "");
}

static void add_sites(GString *out, const struct topology *grid, const struct job_status *done)
{
    struct index_list sites = { 0 };
    int32_t alike = 0;

    while (alike < done->share_count && grid->nodes[done->shares[alike].node].site == done->site)
        alike++;
    if (alike == done->share_count) {
        add_text(out, status_has_run(done) ? grid->sites[done->site].name : NULL);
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
    add_text(out, names->str);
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

    add_integer(out, done->outcome == OUTCOME_SUCCEEDED);
    add_word(out, final_state(done));
    add_time(out, done->start);
    add_time(out, runtime);
    add_time(out, done->end);
    add_time(out, done->start - submit);
    add_time(out, turnaround);
    add_time(out, runtime > 0 ? scale_down(turnaround, FACTOR_ONE, runtime) : NEVER);
    add_cores(out, replay->grid, done);
}

static void add_reason(GString *out, const struct job_status *done)
{
    if (done->outcome == OUTCOME_FAILED && !done->reason)
        add_integer(g_string_append(out, done->exit_status < 0 ? "exit status -" : "exit status "),
                    llabs(done->exit_status));
    else
        add_text(out, done->outcome == OUTCOME_SUCCEEDED ? NULL : done->reason);
}

void result_row_job(GString *out, const struct replay *replay, const struct job_status *done)
{
    const struct workload *workload = replay->workload;
    const int32_t row = (int32_t)done->id;
    const struct workload_job job = workload_job(workload, row);

    add_text(out, workload_id(workload, row));
    add_word(out, workload_format_name(workload->format));
    add_time(out, job.submit);
    add_integer(out, shape_cores(workload_shape(workload, row)));
    add_time(out, job.walltime);
    if (status_has_run(done))
        add_run(out, replay, done, job.submit);
    else
        g_string_append(out, done->outcome == OUTCOME_DELETED && !done->displaced
                                 ? "0,CANCELLED,,,,,,,,"
                                 : "0,REJECTED,,,,,,,,");
    add_text(out, names_text(workload->names, workload_traits(workload, row)->user));
    add_sites(out, replay->grid, done);
    add_time(out, done->deadline);
    add_time(out, summary_recorded_wait(workload, row));
    add_reason(out, done);
    add_time(out, done->released);
    end_row(out);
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
    add_word(out, kinds[stretch->kind]);
    add_file(out, replay->workload, stretch->file);
    add_text(out, route->str);
    add_time(out, stretch->start);
    add_time(out, stretch->end);
    add_integer(out, stretch->bytes);
    add_optional(out, stretch->transfer);
    add_storage(out, replay->grid, stretch->source);
    add_storage(out, replay->grid, stretch->target);
    add_text(out, stretch->node == NONE ? NULL : replay->grid->nodes[stretch->node].name);
    add_optional(out, stretch->rate);
    add_integer(out, stretch->cancelled);
    add_time(out, stretch->kind == TRANSFER_READ ? NEVER : stretch->asked);
    end_row(out);
}

/* A job whose log shows another on its hosts may share them in the replay too. */
void result_row_run(GString *out, const struct replay *replay, const char *kind,
                    const struct job_status *run)
{
    const struct workload *workload = replay->workload;
    const int32_t row = (int32_t)run->id;
    const struct job_traits *traits = workload_traits(workload, row);

    add_job(out, replay, row);
    add_word(out, kind);
    add_time(out, run->start);
    add_time(out, run->end);
    add_cores(out, replay->grid, run);
    add_integer(out, replay_is_exclusive(replay, row));
    add_text(out, names_text(workload->names, traits->user));
    add_text(out, names_text(workload->names, traits->group));
    add_text(out, names_text(workload->names, traits->queue));
    add_integer(out, replay_is_exempt(replay, row));
    add_text(out, names_text(workload->names, traits->account));
    add_text(out, names_text(workload->names, traits->qos));
    end_row(out);
}

struct need_row {
    const char *need, *name;
    int64_t amount;
    const char *site;
};

static void add_need(GString *out, const struct replay *replay, int32_t row, struct need_row need)
{
    add_job(out, replay, row);
    add_word(out, need.need);
    add_text(out, need.name);
    add_optional(out, need.amount);
    add_text(out, need.site);
    end_row(out);
}

/* A need whose amount is a time, or NEVER for none. */
static void add_timed_need(GString *out, const struct replay *replay, int32_t row,
                           struct need_row need)
{
    add_job(out, replay, row);
    add_word(out, need.need);
    add_text(out, need.name);
    add_time(out, need.amount);
    add_text(out, NULL);
    end_row(out);
}

static const char *const link_kinds[] = { [DEPEND_STARTED] = "afterstart",
                                          [DEPEND_OK] = "after",
                                          [DEPEND_NOT_OK] = "afternotok",
                                          [DEPEND_ANY] = "afterany" };

/* need is "array" for a job that waits for the array, and "member" for one that is in it. */
static void add_array(GString *out, const struct replay *replay, int32_t row, const char *need,
                      struct workload_link link)
{
    g_autofree char *name = g_strdup_printf("%s:%d", link_kinds[link.kind], link.array);

    add_need(out, replay, row, (struct need_row){ need, name, NONE, NULL });
}

void result_rows_members(GString *out, const struct replay *replay, int32_t array)
{
    const struct workload *workload = replay->workload;
    const struct slice members = workload->arrays.items[array];

    for (int32_t i = members.first; i < members.first + members.count; i++) {
        struct workload_link link = workload_link(workload, i);

        link.array = array + 1;
        if (window_has_job(&replay->window, workload, link.parent))
            add_array(out, replay, link.parent, "member", link);
    }
}

static void add_parent(GString *out, const struct replay *replay, int32_t row,
                       struct workload_link link)
{
    const struct workload *workload = replay->workload;

    if (!replay_keeps_link(replay, row, link) || workload_traits(workload, link.parent)->background)
        return;
    if (link.array)
        add_array(out, replay, row, "array", link);
    else
        add_timed_need(out, replay, row,
                       (struct need_row){ link_kinds[link.kind], workload_id(workload, link.parent),
                                          link.delay ? link.delay : NEVER, NULL });
}

/* An input has a size only if it comes with the job. */
static int64_t size_brought(const struct replay *replay, const struct workload_file *input)
{
    const struct workload *workload = replay->workload;

    if (input->size == SIZE_UNKNOWN ||
        (input->writer != NONE && window_has_job(&replay->window, workload, input->writer)) ||
        topology_find_file(replay->grid, names_text(workload->names, input->name)) != NONE)
        return NONE;
    return input->size;
}

static void add_links(GString *out, const struct replay *replay, int32_t row)
{
    const struct workload *workload = replay->workload;
    const struct job_needs needs = workload_needs(workload, row);

    for (int32_t i = 0; i < needs.after.count; i++)
        add_parent(out, replay, row, workload_link(workload, needs.after.first + i));
    if (needs.cancel != NEVER)
        add_timed_need(
            out, replay, row,
            (struct need_row){ "cancel", NULL, workload_cancel_time(workload, row), NULL });
    for (int32_t i = 0; i < needs.inputs.count; i++) {
        const struct workload_file file = workload_file(workload, needs.inputs.first + i);

        add_need(out, replay, row,
                 (struct need_row){ "input", names_text(workload->names, file.name),
                                    size_brought(replay, &file), NULL });
    }
    for (int32_t i = 0; i < needs.outputs.count; i++) {
        const struct workload_file file = workload_file(workload, needs.outputs.first + i);

        add_need(out, replay, row,
                 (struct need_row){ "output", names_text(workload->names, file.name), file.size,
                                    names_text(workload->names, file.site) });
    }
    if (needs.checkpoint_interval > 0) {
        g_autofree char *image = image_name(workload, row);

        add_need(out, replay, row,
                 (struct need_row){ "checkpoint", image, needs.checkpoint_size, NULL });
    }
}

/* The first site among the chunk's properties, or NONE. */
static int32_t site_named(const struct topology *grid, const struct chunk *chunk)
{
    if (!chunk->properties)
        return NONE;

    g_autofree char *words = g_strdup(chunk->properties);
    int32_t site = NONE;

    for (char *rest = words; rest && site == NONE;)
        site = topology_find_site(grid, strsep(&rest, ":"));
    return site;
}

static void add_parts(GString *out, const struct replay *replay, int32_t row)
{
    const struct shape *shape = workload_shape(replay->workload, row);

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        const int32_t site = site_named(replay->grid, chunk);

        if (site != NONE)
            add_need(out, replay, row,
                     (struct need_row){ "part", NULL, (int64_t)chunk->count * chunk->cores,
                                        replay->grid->sites[site].name });
    }
}

/* What its nodes must have, and over how many of them it must lie. */
static void add_layout(GString *out, const struct replay *replay, int32_t row)
{
    const struct shape *shape = workload_shape(replay->workload, row);
    int64_t nodes = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        const int64_t cores = (int64_t)chunk->count * chunk->cores;

        if (chunk->host)
            add_need(out, replay, row, (struct need_row){ "host", chunk->host, cores, NULL });
        if (chunk->properties && topology_find_site(replay->grid, chunk->properties) == NONE)
            add_need(out, replay, row,
                     (struct need_row){ "properties", chunk->properties, cores, NULL });
        if (shape->arrangement == ARRANGE_SCATTER)
            nodes += chunk->count;
        else if (shape->arrangement == ARRANGE_NODES)
            nodes = MAX(nodes, chunk->count);
    }
    if (nodes > 1)
        add_need(out, replay, row, (struct need_row){ "nodes", NULL, nodes, NULL });
    if (shape->arrangement == ARRANGE_PACK)
        add_need(out, replay, row, (struct need_row){ "pack", NULL, NONE, NULL });
}

/* What the grid's rules go by, besides the user. */
static void add_standing(GString *out, const struct replay *replay, int32_t row)
{
    const struct job_traits *traits = workload_traits(replay->workload, row);
    const struct names *names = replay->workload->names;

    if (traits->group != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "group", names_text(names, traits->group), NONE, NULL });
    if (traits->queue != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "queue", names_text(names, traits->queue), NONE, NULL });
    if (traits->account != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "account", names_text(names, traits->account), NONE, NULL });
    if (traits->qos != NONE)
        add_need(out, replay, row,
                 (struct need_row){ "qos", names_text(names, traits->qos), NONE, NULL });
    if (replay_is_exempt(replay, row))
        add_need(out, replay, row, (struct need_row){ "exempt", NULL, NONE, NULL });
    if (workload_last_part(replay->workload, row) != row)
        add_need(out, replay, row, (struct need_row){ "pauses", NULL, NONE, NULL });
}

static int64_t add_product(int64_t sum, int64_t each, int32_t count)
{
    return each == 0 ? sum : sum + MIN(scale_down(each, count, 1), INT64_MAX - sum);
}

static void add_use(GString *out, const struct replay *replay, int32_t row, const char *resource)
{
    const int64_t amount = shape_use(workload_shape(replay->workload, row), resource);

    if (amount > 0)
        add_need(out, replay, row, (struct need_row){ "uses", resource, amount, NULL });
}

/* Of the nodes' consumables, and of a site's own resources that only limits count. */
static void add_uses(GString *out, const struct replay *replay, int32_t row)
{
    const char *uses = workload_shape(replay->workload, row)->uses;

    for (int32_t i = 0; i < replay->grid->consumable_count; i++)
        add_use(out, replay, row, replay->grid->consumables[i]);
    for (struct amount amount = { 0 }; uses && amounts_next(uses, &amount);) {
        g_autofree char *resource = g_strndup(amount.name, amount.name_length);

        if (topology_find_consumable(replay->grid, resource) == NONE)
            add_use(out, replay, row, resource);
    }
}

void result_rows_needs(GString *out, const struct replay *replay, int32_t row)
{
    const struct shape *shape = workload_shape(replay->workload, row);
    int64_t memory = 0;
    int64_t gpus = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        memory = add_product(memory, shape->chunks[i].memory, shape->chunks[i].count);
        gpus = add_product(gpus, shape->chunks[i].gpus, shape->chunks[i].count);
    }
    if (replay->workload->needs)
        add_links(out, replay, row);
    if (memory > 0)
        add_need(out, replay, row, (struct need_row){ "memory", NULL, memory, NULL });
    if (gpus > 0)
        add_need(out, replay, row, (struct need_row){ "gpus", NULL, gpus, NULL });
    if (replay_is_exclusive(replay, row))
        add_need(out, replay, row, (struct need_row){ "exclusive", NULL, NONE, NULL });
    add_uses(out, replay, row);
    add_parts(out, replay, row);
    add_layout(out, replay, row);
    if (topology_has_rules(replay->grid))
        add_standing(out, replay, row);
}

void result_rows_shares(GString *out, const struct replay *replay, const struct job_status *done)
{
    for (int32_t i = 0; i < done->share_count; i++) {
        const struct share *share = &done->shares[i];

        if (share->memory == 0 && share->gpus == 0 && !share->consumed)
            continue;
        add_job(out, replay, done->id);
        add_text(out, replay->grid->nodes[share->node].name);
        add_time(out, done->start);
        add_time(out, done->end);
        add_integer(out, share->memory);
        add_integer(out, share->gpus);
        add_text(out, share->consumed);
        end_row(out);
    }
}

void result_row_event(GString *out, const struct replay *replay, const struct record *record)
{
    static const char *const changes[] = {
        [REPLICA_BOOKED] = "booked", [REPLICA_ARRIVED] = "stored", [REPLICA_REMOVED] = "removed"
    };

    add_time(out, record->time);
    if (record->kind == RECORD_JOB) {
        add_word(out, record->job->state == JOB_BOOKED ? "admitted" : "displaced");
        add_job(out, replay, record->job->id);
        g_string_append(out, ",,,,,");
    } else {
        add_word(out, changes[record->replica->change]);
        add_job(out, replay, NONE);
        add_file(out, replay->workload, record->replica->file);
        add_storage(out, replay->grid, record->replica->storage);
        add_integer(out, record->replica->size);
        add_integer(out, record->replica->master);
        add_integer(out, record->replica->id);
    }
    end_row(out);
}

static void add_party(GString *out, const struct topology *grid, const char *service, int32_t site)
{
    add_word(out, service);
    add_text(out, site == NONE ? NULL : grid->sites[site].name);
}

void result_row_message(GString *out, const struct replay *replay, const struct record *record)
{
    const struct message_record *message = record->message;

    add_time(out, record->time);
    add_party(out, replay->grid, message->sender, message->sender_site);
    add_party(out, replay->grid, message->receiver, message->receiver_site);
    add_job(out, replay, message->job);
    add_word(out, message->message);
    end_row(out);
}
