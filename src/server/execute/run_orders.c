#include "server/execute/run_orders.h"

#include "batch/jobs/chunks.h"
#include "daemon/daemon.h"
#include "engine/inquiry.h"
#include "lib/script/job_values.h"
#include "lib/script/script.h"
#include "mom/run.h"
#include "server/execute/held_output.h"
#include "server/execute/run_machines.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define USUAL_KILL_DELAY 2
#define OPENPBS_KILL_DELAY 10

static const char *stored(const struct live_job *job, const char *name, const char *resource)
{
    const char *value = packed_value(job->attributes, name, resource);

    return value ? value : "";
}

static int64_t number_or(const char *text, int64_t max, int64_t absent)
{
    int64_t number;

    return parse_integer(text, 0, max, &number, NULL) == 0 ? number : absent;
}

static int64_t limit_of(const struct live_job *job, const char *resource)
{
    int64_t limit;

    return parse_time(stored(job, RESOURCE_LIST, resource), &limit, NULL) == 0 ? limit : 0;
}

mom_steering run_steering(const struct system *system, const struct live_job *job)
{
    const bool openpbs = system->setup.dialect == DIALECT_OPENPBS;
    /* In OpenPBS, a limit of 0 is passed with the first whole second. */
    const int64_t least = openpbs && *stored(job, RESOURCE_LIST, "walltime") ? SECOND - 1 : 0;
    const int64_t usual = list_number(&system->batch->config->server, "kill_delay",
                                      openpbs ? OPENPBS_KILL_DELAY : USUAL_KILL_DELAY);
    const int64_t delay = number_or(stored(job, "user_kill_delay", NULL), INT32_MAX,
                                    list_number(&job->queue->attributes, "kill_delay", usual));
    const bool assumed = packed_value(job->attributes, JOB_ASSUMED_WALLTIME, NULL) != NULL;

    return (mom_steering){
        .ending = job->real->ending,
        .suspended = job->paused_since != NEVER,
        .walltime = assumed ? 0 : MAX(limit_of(job, "walltime"), least),
        .cput = limit_of(job, "cput"),
        .kill_delay =
            MIN(job->real->has_kill_delay ? job->real->kill_delay : delay, INT32_MAX) * SECOND
    };
}

static char *list_resources(const struct system *system, const struct live_job *job)
{
    GString *text = g_string_new(NULL);
    g_auto(attribute_list_t) all = { 0 };

    packed_to_list(job->attributes, &all);
    job_add_neednodes(&all);
    select_add_totals(&all, &system->batch->config->server);
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i].name, RESOURCE_LIST) == 0)
            g_string_append_printf(text, "%s%s=%s", text->len ? "," : "", all.items[i].resource,
                                   all.items[i].value);
    return g_string_free(text, false);
}

/* Of "PATH[@HOST],...": the one for the job's first host, else one for no host, else the first. */
static char *choose_shell(const struct live_job *job)
{
    g_auto(GStrv) entries = g_strsplit(stored(job, "Shell_Path_List", NULL), ",", -1);
    const char *chosen = entries[0] ? entries[0] : "";

    for (char **entry = entries; *entry; entry++) {
        char *host = *entry;
        const char *path = strsep(&host, "@");

        if (host && job->slot_count > 0 && strcmp(host, job->slots[0].host) == 0)
            return g_strdup(path);
        chosen = host ? chosen : path;
    }
    return g_strdup(chosen);
}

static mom_stream describe_stream(const struct batch *batch, const struct live_job *job,
                                  const char *name, char letter)
{
    g_autofree char *given = live_job_text(job, name);
    g_autofree char *base = g_path_get_basename(stored(job, "Job_Name", NULL));
    const char *host_end = given + strcspn(given, ":/");
    const char *keep_files = stored(job, "Keep_Files", NULL);
    const bool direct = strchr(keep_files, letter) && strchr(keep_files, 'd');
    const bool keep = strchr(keep_files, letter) && !direct;
    const bool pro_member = job->index >= 0 && *stored(job, JOB_PRO_ARRAY, NULL);
    const bool index_last = pro_member || !keep;
    g_autofree char *index = job->index >= 0
                                 ? g_strdup_printf("%c%" PRId64, pro_member ? '.' : '-', job->index)
                                 : g_strdup("");

    return (mom_stream){
        .path = g_strdup(*host_end == ':' ? host_end + 1 : given),
        .leaf =
            g_strdup_printf("%s%s.%c%" PRId64 "%s", base, index_last ? "" : index, letter,
                            batch_id_number(batch, job->family->number), index_last ? index : ""),
        .keep = keep,
        .direct = direct,
        .shared =
            pro_member && !strstr(stored(job, name, NULL), ARRAY_INDEX_MARK) && !strchr(given, '$'),
        .disposable = strchr(stored(job, "Remove_Files", NULL), letter) != NULL,
    };
}

/* A guest's paths are those of the machine where it was submitted. */
static void hold_streams(const struct batch *batch, const struct live_job *job, mom_job *described)
{
    const struct guest *guest = held_output_guest(batch, job);

    for (int i = 0; guest && i < STREAM_COUNT; i++) {
        mom_stream *stream = &described->streams[i];

        if (strcmp(stream->path, "/dev/null") == 0)
            continue;
        g_free(stream->path);
        stream->path = held_output_path(guest, job->index, i);
        stream->shared = false;
    }
}

static void list_staged(const struct live_job *job, const char *name, mom_staged **files,
                        u_int *count)
{
    g_autofree char *list = live_job_text(job, name);
    g_auto(GStrv) entries = g_strsplit(list ? list : "", ",", -1);
    struct staged_file file;

    *files = g_new(mom_staged, g_strv_length(entries));
    for (char **entry = entries; *entry; entry++)
        if (staged_file_split(*entry, &file, NULL) == 0)
            (*files)[(*count)++] = (mom_staged){ g_strdup(file.local), g_strdup(file.remote) };
}

static mom_part *part_at(mom_job *described, const char *site)
{
    for (u_int i = 0; i < described->parts.parts_len; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it thinks that realloc loses items */
        if (strcmp(described->parts.parts_val[i].site, site) == 0)
            return &described->parts.parts_val[i];
    described->parts.parts_val =
        g_renew(mom_part, described->parts.parts_val, described->parts.parts_len + 1);
    described->parts.parts_val[described->parts.parts_len++] = (mom_part){ .site = g_strdup(site) };
    return &described->parts.parts_val[described->parts.parts_len - 1];
}

static mom_host describe_host(const struct live_job *job, const char *name)
{
    LIST_OF(int) numbers = { 0 };

    for (int32_t i = 0; i < job->gpu_range_count; i++)
        for (int32_t j = 0; job->gpus[i].host == name && j < job->gpus[i].count; j++)
            LIST_APPEND(numbers, job->gpus[i].first + j);
    return (mom_host){ .name = g_strdup(name), .gpus = { (u_int)numbers.count, numbers.items } };
}

static void describe_asked_nodes(const struct live_job *job, mom_job *described)
{
    const char *nodes = stored(job, RESOURCE_LIST, "nodes");
    g_autofree char *parts = g_strndup(nodes, strcspn(nodes, "#"));
    struct shape shape;

    if (shape_parse_nodes(&shape, parts, NULL) < 0)
        return;
    for (int32_t i = 0; i < shape.chunk_count; i++)
        described->asked_nodes += shape.chunks[i].count;
    described->asked_ppn = shape.chunks[0].cores;
    shape_clear(&shape);
}

/* A job that only a scheduler has spread over several sites still runs its script once. */
static void list_parts(const struct batch *batch, const struct live_job *job, mom_job *described)
{
    const struct topology *topology = batch_topology(batch);
    const bool has_parts = grid_job_has_parts(engine_grid(batch->engine), live_job_id(job));

    for (int32_t i = 0; i < job->slot_count; i++) {
        const struct host_slots *range = &job->slots[i];
        const int32_t node = topology_find_node(topology, range->host);
        const int64_t site = node == NONE || !has_parts ? job->site : topology->nodes[node].site;
        mom_part *part = part_at(described, topology->sites[site].name);

        if (!part->hosts.hosts_val)
            part->hosts.hosts_val = g_new(mom_host, (gsize)(job->slot_count - i));
        if (i == 0 || strcmp(range->host, job->slots[i - 1].host) != 0)
            part->hosts.hosts_val[part->hosts.hosts_len++] = describe_host(job, range->host);
        part->hosts.hosts_val[part->hosts.hosts_len - 1].slots += range->count;
    }
}

/* PBS Pro's node file has a line for each of a chunk's mpiprocs, and Torque's for each core. */
static void list_lines(const struct chunk_layout *layout, bool by_chunks, mom_part *part)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    LIST_OF(mom_lines) lines = { 0 };

    for (u_int i = 0; i < part->hosts.hosts_len; i++) {
        const mom_host *host = &part->hosts.hosts_val[i];

        g_hash_table_insert(hosts, host->name, (void *)host);
        if (!by_chunks)
            LIST_APPEND(lines, ((mom_lines){ i, host->slots }));
    }
    for (int32_t i = 0; i < layout->placed.count; i++) {
        const struct placed_chunks *placed = &layout->placed.items[i];
        const mom_host *host = g_hash_table_lookup(hosts, placed->host);
        const int64_t count =
            (int64_t)placed->count * select_chunk_number(placed->chunk, "mpiprocs", 1);

        if (host && !part->threads)
            part->threads =
                MAX(select_chunk_number(placed->chunk, "ompthreads", placed->chunk->cores), 1);
        if (host && count > 0)
            LIST_APPEND(lines, ((mom_lines){ (u_int)(host - part->hosts.hosts_val), (int)count }));
    }
    if (lines.count == 0) /* the script itself is a task, and needs a place */
        LIST_APPEND(lines, ((mom_lines){ 0, 1 }));
    part->lines.lines_len = (u_int)lines.count;
    part->lines.lines_val = lines.items;
}

static void describe_chunks(const struct live_job *job, mom_job *described)
{
    const bool by_chunks = select_of(job->attributes) != NULL;
    g_auto(chunk_layout_t) layout = { 0 };

    if (by_chunks)
        chunk_layout_of(job, &layout);
    for (u_int i = 0; i < described->parts.parts_len; i++)
        list_lines(&layout, by_chunks, &described->parts.parts_val[i]);
    described->has_tmpdir = by_chunks;
}

static void list_machines(const struct system *system, const struct live_job *job, mom_start *start)
{
    g_autoptr(GPtrArray) machines = run_machines(system, job);
    LIST_OF(u_int) numbers = { 0 };

    for (u_int i = 0; i < start->job.parts.parts_len; i++) {
        const mom_part *part = &start->job.parts.parts_val[i];

        for (u_int j = 0; j < part->hosts.hosts_len; j++) {
            guint number = 0;

            g_ptr_array_find(machines, machine_of_host(system, part->hosts.hosts_val[j].name),
                             &number);
            LIST_APPEND(numbers, number);
        }
    }
    start->placing.hosts.hosts_len = (u_int)numbers.count;
    start->placing.hosts.hosts_val = numbers.items;
}

static int take_script(const struct store_row *row, void *context, struct error *err)
{
    mom_job *described = context;

    (void)err;
    described->script.script_val = g_memdup2(row->value, row->length + 1);
    /* Only our own qsub has done this already. */
    described->script.script_len =
        (u_int)script_normalise(described->script.script_val, row->length);
    return 0;
}

void run_describe_request(const struct system *system, const struct live_job *job,
                          mom_message *message)
{
    const char *join = stored(job, "Join_Path", NULL);
    mom_start *start = &message->body.mom_body_u.start;
    mom_job *described = &start->job;

    message->key = run_key(job);
    message->body.kind = MOM_START;
    *described = (mom_job){
        .id = g_strdup(batch_job_name(system->batch, job).text),
        .name = live_job_text(job, "Job_Name"),
        .user = g_strdup(stored(job, "euser", NULL)),
        .group = g_strdup(stored(job, "egroup", NULL)),
        .queue = g_strdup(job->queue->name),
        .account = g_strdup(stored(job, "Account_Name", NULL)),
        .resources = list_resources(system, job),
        .index = job->index,
        .arguments = g_strdup(stored(job, "job_arguments", NULL)),
        .shell = choose_shell(job),
        .variables = g_strdup(stored(job, "Variable_List", NULL)),
        .umask = (int)number_or(stored(job, "umask", NULL), ACCESSPERMS, -1),
        .join = strcmp(join, "oe") == 0   ? MOM_INTO_OUTPUT
                : strcmp(join, "eo") == 0 ? MOM_INTO_ERROR
                                          : MOM_APART,
        .streams = { describe_stream(system->batch, job, "Output_Path", 'o'),
                     describe_stream(system->batch, job, "Error_Path", 'e') },
        .continues_output = job->real && job->real->has_output,
        .type = g_strdup(stored(job, "jobtype", NULL)),
        .process_cput = limit_of(job, "pcput"),
        .nice = (int)number_or(stored(job, RESOURCE_LIST, "nice"), INT32_MAX, 0),
        .prologue = g_strdup(stored(job, RESOURCE_LIST, "prologue")),
        .epilogue = g_strdup(stored(job, RESOURCE_LIST, "epilogue")),
        .terminal = g_strdup(stored(job, "interactive", NULL)),
        .command =
            g_strdup(*stored(job, "interactive", NULL) ? stored(job, "inter_cmd", NULL) : ""),
        .work_folder = g_strdup(stored(job, "init_work_dir", NULL)),
        .sandboxed = g_ascii_strcasecmp(stored(job, "sandbox", NULL), "PRIVATE") == 0,
        .skips_profile = system->setup.skips_profile,
        .dialect = (int)system->setup.dialect,
        .usual_umask = daemon_inheritance().umask,
        .file_limit = daemon_inheritance().file_limit,
    };
    hold_streams(system->batch, job, described);
}

int run_describe(const struct system *system, const struct live_job *job, guint machine,
                 mom_message *message, struct error *err)
{
    mom_start *start = &message->body.mom_body_u.start;
    mom_job *described = &start->job;
    const struct guest *guest = held_output_guest(system->batch, job);

    run_describe_request(system, job, message);
    start->begun = job->real->use.session != 0;
    start->steering = run_steering(system, job);
    start->placing.machine = machine;
    /* The mother superior suspends and ends a sister's processes. */
    if (machine > 0)
        start->steering.ending = start->steering.suspended = false;
    list_staged(job, "stagein", &described->inputs.inputs_val, &described->inputs.inputs_len);
    list_staged(job, "stageout", &described->outputs.outputs_val, &described->outputs.outputs_len);
    parse_size(stored(job, RESOURCE_LIST, "file"), &described->file_size, NULL);
    describe_asked_nodes(job, described);
    list_parts(system->batch, job, described);
    describe_chunks(job, described);
    list_machines(system, job, start);
    if ((guest && !start->begun && held_output_prepare(guest, job->index, err) < 0) ||
        store_find(system->store, "script", job->family->number, take_script, described, err) < 0)
        return -1;
    if (!described->script.script_val)
        return error_set(err, ERR_STATE, "the store is damaged: %s has no script", described->id);
    return 0;
}
