#include "server/requests/job_display.h"

#include "batch/attributes/task_text.h"
#include "batch/jobs/chunks.h"
#include "batch/jobs/notes.h"
#include "batch/rules/prerequisites.h"
#include "lib/script/job_values.h"
#include "server/execute/held_output.h"
#include "server/requests/standing.h"

#include <inttypes.h>
#include <string.h>

G_GNUC_PRINTF(3, 4)
static void add_formatted(const struct job_display *view, const char *name, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    list_add(view->out, name, NULL, text);
}

static const struct unpacked *unpack(const struct job_display *view)
{
    struct unpacked *unpacked = view->unpacked;

    if (unpacked->source == displayed_attributes(view))
        return unpacked;
    unpacked->source = displayed_attributes(view);
    unpacked->entries.count = 0;
    unpacked->name_bits = 0;
    for (struct packed_entry entry = { 0 }; packed_next(unpacked->source, &entry);) {
        LIST_APPEND(unpacked->entries, entry);
        unpacked->name_bits |= attribute_bit(entry.name);
    }
    return unpacked;
}

static bool has_name(const struct packed_entry *entry, const char *name)
{
    return *entry->name == *name && strcmp(entry->name, name) == 0;
}

static const char *stored(const struct job_display *view, const char *name)
{
    const struct unpacked *all = unpack(view);

    for (int32_t i = 0; i < all->entries.count; i++)
        if (has_name(&all->entries.items[i], name) && !all->entries.items[i].resource)
            return all->entries.items[i].value;
    return NULL;
}

static bool is_member(const struct job_display *view)
{
    return view->job && view->job->index >= 0;
}

const struct queue *displayed_queue(const struct job_display *view)
{
    return view->job ? view->job->queue : family_queue(view->family);
}

static void show_stored(const struct job_display *view, const char *name)
{
    const struct unpacked *all = unpack(view);

    if (!(all->name_bits & attribute_bit(name)))
        return;
    for (int32_t i = 0; i < all->entries.count; i++)
        if (has_name(&all->entries.items[i], name))
            list_add(view->out, name, all->entries.items[i].resource, all->entries.items[i].value);
}

static void show_member_text(const struct job_display *view, const char *name)
{
    g_autofree char *text = view->job ? live_job_text(view->job, name) : NULL;

    if (text)
        list_add(view->out, name, NULL, text);
    else
        show_stored(view, name);
}

static void show_resources(const struct job_display *view, const char *name)
{
    g_auto(attribute_list_t) all = { .pooled = true };
    struct job_display aside = *view;

    aside.out = &all;
    show_stored(&aside, name);
    if (attributes_find(&all, name, "select") && select_of(displayed_attributes(view))) {
        show_stored(&aside, JOB_FULL_SELECT);
        select_add_totals(&all, &view->system->batch->config->server);
    }
    if (view->rank >= RANK_OPERATOR)
        job_add_neednodes(&all);
    else
        attributes_remove(&all, name, "neednodes");
    list_copy(view->out, &all, name, NULL);
}

static void show_queue(const struct job_display *view, const char *name)
{
    list_add(view->out, name, NULL, displayed_queue(view)->name);
}

static void show_queue_type(const struct job_display *view, const char *name)
{
    list_add(view->out, name, NULL, queue_routes(&displayed_queue(view)->attributes) ? "R" : "E");
}

static void show_id(const struct job_display *view, const char *name)
{
    if (view->job)
        list_add(view->out, name, NULL, batch_job_name(view->system->batch, view->job).text);
}

static void show_rank(const struct job_display *view, const char *name)
{
    if (view->job)
        list_add_number(view->out, name, NULL, view->job->rank);
}

static void show_depend(const struct job_display *view, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);

    prerequisites_describe(view->system->batch, view->family, view->job, text);
    if (text->len > 0)
        list_add(view->out, name, NULL, text->str);
}

static bool was_given_up(const struct live_job *job)
{
    return job->outcome == OUTCOME_ABORTED || job->outcome == OUTCOME_REJECTED;
}

static int substate_of(const struct live_job *job)
{
    switch (job->letter) {
    case 'H':
        return job->holds & HOLD_DEPEND ? 22 : 20;
    case 'W':
        return job->real && job->real->lacked_input ? 37 : 30;
    case 'R':
        return 42;
    case 'S':
        return 43;
    case 'E':
        return 52;
    case 'C':
        return was_given_up(job) ? 55 : 59;
    default:
        return job->state == JOB_STAGING_IN ? 11 : 10;
    }
}

static void show_substate(const struct job_display *view, const char *name)
{
    if (view->job)
        list_add_number(view->out, name, NULL, substate_of(view->job));
}

static void show_for_array(const struct job_display *view, const char *name)
{
    if (!view->job)
        show_stored(view, name);
}

/* An environment may hold secrets. */
static void show_variables(const struct job_display *view, const char *name)
{
    if (!view->trusted)
        return;
    if (is_member(view))
        add_formatted(view, name, "PBS_ARRAYID=%" PRId64 ",%s", view->job->index,
                      stored(view, name));
    else
        show_stored(view, name);
}

/* Whether a word could be -v, alone or among other letters. */
static bool passes_values(const char *arguments)
{
    for (const char *word = arguments; word; word = strchr(word, ' ')) {
        word += *word == ' ';
        if (*word == '-' && memchr(word, 'v', strspn(word, G_CSET_a_2_z G_CSET_A_2_Z "-")))
            return true;
    }
    return strcasestr(arguments, "Variable_List") != NULL;
}

/* The words are joined without quotes, so nothing shows where a value of -v ends. */
static void show_arguments(const struct job_display *view, const char *name)
{
    const char *arguments = stored(view, name);

    if (arguments && (view->trusted || !passes_values(arguments)))
        show_stored(view, name);
}

static void show_server(const struct job_display *view, const char *name)
{
    list_add(view->out, name, NULL, view->system->setup.name);
}

static void show_state(const struct job_display *view, const char *name)
{
    const struct family *family = view->family;

    if (view->job)
        list_add(view->out, name, NULL, (char[]){ view->job->letter, '\0' });
    else if (family_is_complete(family))
        list_add(view->out, name, NULL, "C");
    else
        list_add(view->out, name, NULL, family->running ? "R" : "Q");
}

static void show_holds(const struct job_display *view, const char *name)
{
    const struct live_job *job = view->job;
    char letters[sizeof HOLD_LETTERS] = "n";
    size_t count = 0;

    /* An array as a whole shows those of the member that would run last. */
    int64_t holds = (job ? job : &view->family->members[view->family->size - 1])->holds;
    holds = (job ? holds : holds & ~HOLD_SLOT_LIMIT) | (holds & HOLD_DEPEND ? HOLD_SYSTEM : 0);
    for (int bit = 0; HOLD_LETTERS[bit]; bit++)
        if (holds & 1 << bit)
            letters[count++] = HOLD_LETTERS[bit];
    list_add(view->out, name, NULL, letters);
}

/* Its paths name the host of its qsub, and its owner reads this there. */
static void tell_guests_files(const struct job_display *view, GString *comment)
{
    const bool held = held_output_guest(view->system->batch, view->job) != NULL;

    if (!held || stored(view, "stagein") || stored(view, "stageout"))
        g_string_append_printf(comment, "; its %s on %s, the machine of server %s",
                               held ? "staged files are" : "output is written", g_get_host_name(),
                               view->system->setup.name);
}

static void show_comment(const struct job_display *view, const char *name)
{
    g_autoptr(GPtrArray) notes = notes_of(displayed_attributes(view));
    g_autoptr(GString) comment =
        g_string_new(view->system->setup.execute ? "Not simulated: scripts run on this machine"
                                                 : "Simulated: the script is not run");
    const struct live_job *job = view->job;
    const char *own = stored(view, name);
    g_autofree char *standing = job ? job_standing(view->system, job) : NULL;

    if (own)
        g_string_prepend(g_string_prepend(comment, "; "), own);
    if (standing)
        g_string_append_printf(comment, "; %s%s", job->state < JOB_RUNNING ? "not running: " : "",
                               standing);
    if (job && job->real && stored(view, JOB_ROUTE))
        tell_guests_files(view, comment);
    if (job && job->real && job->real->trouble)
        g_string_append_printf(comment, "; %s", job->real->trouble);
    if (job && job->real && job->real->undelivered) {
        g_auto(GStrv) lines = g_strsplit(job->real->undelivered, "\n", -1);

        for (char **line = lines; *line; line++)
            g_string_append_printf(comment, "; %s", *line);
    }
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(comment, "; %s", (const char *)notes->pdata[i]);
    list_add(view->out, name, NULL, comment->str);
}

static void show_array_index(const struct job_display *view, const char *name)
{
    if (is_member(view))
        list_add_number(view->out, name, NULL, view->job->index);
}

static void show_exit_status(const struct job_display *view, const char *name)
{
    const struct live_job *job = view->job;

    const bool cancelled = job && job->outcome == OUTCOME_DELETED && job->exit_status != 0 &&
                           job->exit_status == list_number(&view->system->batch->config->server,
                                                           "exit_code_canceled_job", 0);

    if ((displayed_has_run(view) && job->state > JOB_RUNNING) || cancelled)
        list_add_number(view->out, name, NULL, job->exit_status);
    else if (job && was_given_up(job))
        list_add_number(view->out, name, NULL, EXIT_DELETED);
}

static void show_submitted(const struct job_display *view, const char *name)
{
    display_add_date(view, name, view->family->submit);
}

static void show_queued(const struct job_display *view, const char *name)
{
    if (view->job)
        display_add_date(view, name, view->job->queued);
}

static void show_modified(const struct job_display *view, const char *name)
{
    display_add_date(view, name, view->job ? view->job->modified : view->family->modified);
}

static void show_eligible(const struct job_display *view, const char *name)
{
    display_add_date(view, name, (view->job ? view->job : view->family->members)->eligible);
}

static void show_started(const struct job_display *view, const char *name)
{
    if (view->job)
        display_add_date(view, name, view->job->start);
}

static void show_completed(const struct job_display *view, const char *name)
{
    if (displayed_has_run(view) && view->job->state == JOB_DONE)
        display_add_date(view, name, view->job->done);
}

static bool has_several_sites(const struct job_display *view)
{
    return view->system->nodes->topology->site_count > 1;
}

static void show_site(const struct job_display *view, const char *name)
{
    const struct live_job *job = view->job;

    if (job && job->site != NONE && job->outcome != OUTCOME_REJECTED && has_several_sites(view))
        list_add(view->out, name, NULL, view->system->nodes->topology->sites[job->site].name);
}

static void show_hosts(const struct job_display *view, const char *name)
{
    if (!displayed_has_run(view))
        return;

    g_autoptr(GString) hosts = g_string_new(NULL);
    exec_host_write(hosts, view->job->slots, view->job->slot_count,
                    system_shows_ranges(view->system));
    list_add(view->out, name, NULL, hosts->str);
}

static void show_chunks(const struct job_display *view, const char *name)
{
    if (!displayed_has_run(view) || !select_of(view->job->attributes))
        return;

    g_autoptr(GString) chunks = g_string_new(NULL);
    exec_vnode_write(chunks, view->job, &view->system->batch->config->server);
    list_add(view->out, name, NULL, chunks->str);
}

static void show_start_of_chunks(const struct job_display *view, const char *name)
{
    if (select_of(displayed_attributes(view)))
        show_started(view, name);
}

static void show_gpus(const struct job_display *view, const char *name)
{
    if (!displayed_has_run(view) || view->job->gpu_range_count == 0)
        return;

    g_autoptr(GString) gpus = g_string_new(NULL);
    exec_gpus_write(gpus, view->job->gpus, view->job->gpu_range_count);
    list_add(view->out, name, NULL, gpus->str);
}

static void show_tasks(const struct job_display *view, const char *name)
{
    tasks_show(stored(view, name), view->out);
}

static void show_stage_in_time(const struct job_display *view, const char *name)
{
    const struct live_job *job = view->job;

    if (!job || (job->state == JOB_DONE && !displayed_has_run(view)))
        return;
    /* Rounded up, so that only a job that waited for nothing shows none. */
    if (job->stage_in_start != NEVER && job->stage_in_end != NEVER)
        list_add(view->out, name, NULL,
                 format_clock(job->stage_in_end - job->stage_in_start + SECOND - 1).text);
    else if (displayed_has_run(view) && has_several_sites(view))
        list_add(view->out, name, NULL, format_clock(0).text);
}

/* A simulated job keeps all its cores busy, and no memory is measured. */
static void show_usage(const struct job_display *view, const char *name)
{
    const struct live_job *job = view->job;

    if (!displayed_has_run(view))
        return;

    const struct measured_use use = accounted_use(&(struct accounted_run){
        .used = live_job_used(job, engine_now(view->system->batch->engine)),
        .measured = job->real ? &job->real->use : NULL,
        .slots = job->slots,
        .slot_count = job->slot_count });
    char size[32];

    list_add(view->out, name, "cput", format_clock(use.cput).text);
    list_add(view->out, name, "energy_used", "0");
    stpcpy(print_integer(size, use.mem / 1024), "kb");
    list_add(view->out, name, "mem", size);
    stpcpy(print_integer(size, use.vmem / 1024), "kb");
    list_add(view->out, name, "vmem", size);
    list_add(view->out, name, "walltime", format_clock(use.walltime).text);
}

static void show_session(const struct job_display *view, const char *name)
{
    if (displayed_has_run(view) && view->job->real && view->job->real->use.session)
        list_add_number(view->out, name, NULL, view->job->real->use.session);
}

static void show_hint(const struct job_display *view, const char *name)
{
    if (view->job && view->job->real && view->job->real->undelivered)
        list_add(view->out, name, NULL,
                 "Unable to copy files back - please see the mother superior's log for exact "
                 "details.");
    else
        show_stored(view, name);
}

/* Torque's qstat takes this from the walltime to get the time used. The job's real limit would not
 * do, for a node's speed scales it. */
static void show_remaining(const struct job_display *view, const char *name)
{
    if (!view->job || view->job->letter != 'R')
        return;

    const char *asked = packed_value(view->job->attributes, RESOURCE_LIST, "walltime");
    const int64_t now = engine_now(view->system->batch->engine);
    int64_t walltime;
    const int64_t left = asked && parse_time(asked, &walltime, NULL) == 0
                             ? walltime / SECOND - live_job_used(view->job, now) / SECOND
                             : (view->job->limit - now) / SECOND;

    list_add_number(view->out, name, "Remaining", left);
}

static void show_run_count(const struct job_display *view, const char *name)
{
    if (view->job && view->job->run_count > 0)
        list_add_number(view->out, name, NULL, view->job->run_count);
}

static void show_total_runtime(const struct job_display *view, const char *name)
{
    if (!displayed_has_run(view) || view->job->state != JOB_DONE)
        return;

    const int64_t total = view->job->done - view->job->start;
    add_formatted(view, name, "%" PRId64 ".%06" PRId64, total / SECOND, total % SECOND);
}

job_shower *job_shower_for(const struct attribute_def *def)
{
    static const struct {
        const char *name;
        job_shower *show;
    } worked_out[] = {
        { "Job_Name", show_member_text },
        { "resources_used", show_usage },
        { "job_state", show_state },
        { "queue", show_queue },
        { "server", show_server },
        { "ctime", show_submitted },
        { "depend", show_depend },
        { "Error_Path", show_member_text },
        { "exec_host", show_hosts },
        { "exec_gpus", show_gpus },
        { "exec_vnode", show_chunks },
        { "stime", show_start_of_chunks },
        { JOB_TASKS, show_tasks },
        { "Hold_Types", show_holds },
        { "mtime", show_modified },
        { "Output_Path", show_member_text },
        { "qtime", show_queued },
        { RESOURCE_LIST, show_resources },
        { "substate", show_substate },
        { "Variable_List", show_variables },
        { "submit_args", show_arguments },
        { "hashname", show_id },
        { "queue_rank", show_rank },
        { "queue_type", show_queue_type },
        { "comment", show_comment },
        { "etime", show_eligible },
        { "exit_status", show_exit_status },
        { "job_array_id", show_array_index },
        { "job_array_request", show_for_array },
        { "start_time", show_started },
        { "Walltime", show_remaining },
        { "start_count", show_run_count },
        { "comp_time", show_completed },
        { "total_runtime", show_total_runtime },
        { "site", show_site },
        { "stagein_time", show_stage_in_time },
        { "session_id", show_session },
        { "sched_hint", show_hint },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(worked_out); i++)
        if (strcmp(def->name, worked_out[i].name) == 0)
            return worked_out[i].show;
    return show_stored;
}
