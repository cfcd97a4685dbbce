#include "server/requests/openpbs_display.h"

#include "lib/script/job_values.h"
#include "server/openpbs/comments.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define TEXT(name) \
    { \
        name, TYPE_TEXT, .setter = RANK_SERVER \
    }
#define NUMBER(name) \
    { \
        name, TYPE_INTEGER, .setter = RANK_SERVER \
    }
#define DATE(name) \
    { \
        name, TYPE_DATE, .setter = RANK_SERVER \
    }
#define FLAG(name) \
    { \
        name, TYPE_BOOLEAN, .setter = RANK_SERVER \
    }
#define RESOURCES(name) \
    { \
        name, TYPE_RESOURCES, .setter = RANK_SERVER \
    }

/* clang-format off */
const struct attribute_def openpbs_job_attributes[] = {
    TEXT("Job_Name"), TEXT("Job_Owner"), RESOURCES("resources_used"), TEXT("job_state"),
    TEXT("queue"), TEXT("server"), TEXT("Account_Name"), TEXT("Checkpoint"), DATE("ctime"),
    TEXT("depend"), TEXT("Error_Path"), TEXT("exec_host"), TEXT("exec_vnode"),
    DATE("Execution_Time"), TEXT("group_list"), TEXT("Hold_Types"), FLAG("interactive"),
    TEXT("Join_Path"), TEXT("Keep_Files"), TEXT("Mail_Points"), TEXT("Mail_Users"), DATE("mtime"),
    TEXT("Output_Path"), NUMBER("Priority"), DATE("qtime"), TEXT("Remove_Files"),
    FLAG("Rerunable"), RESOURCES(RESOURCE_LIST), DATE("stime"), DATE("obittime"),
    NUMBER("session_id"), TEXT("Shell_Path_List"), TEXT("sandbox"), TEXT("jobdir"),
    TEXT("stagein"), TEXT("stageout"), NUMBER("substate"), TEXT("User_List"),
    TEXT("Variable_List"), TEXT("comment"), DATE("etime"), NUMBER("umask"), FLAG("block"),
    NUMBER("run_count"), NUMBER("Stageout_status"), NUMBER("Exit_status"),
    TEXT("Submit_arguments"), TEXT("executable"), TEXT("argument_list"), FLAG("array"),
    TEXT("array_id"), NUMBER("array_index"), TEXT("array_state_count"),
    TEXT("array_indices_submitted"), TEXT("array_indices_remaining"), DATE("history_timestamp"),
    TEXT("project"), TEXT("Submit_Host"), NUMBER("max_run_subjobs"),
    { .name = NULL },
};
/* clang-format on */

bool openpbs_view_for(struct job_display *view, const char *name)
{
    if (!view->job || view->job->index < 0)
        return true;
    if (openpbs_has_run(view->job))
        return !word_listed("Checkpoint depend Hold_Types block Submit_arguments", name);
    if (!word_listed("job_state comment queue", name))
        view->job = NULL;
    return !g_str_has_prefix(name, "array") &&
           !word_listed("history_timestamp project Submit_Host max_run_subjobs", name);
}

static const char *stored(const struct job_display *view, const char *name)
{
    return packed_value(displayed_attributes(view), name, NULL);
}

static const struct array_summary *array_of(const struct job_display *view)
{
    return survey_array(view->survey, view->family);
}

static bool has_ended(const struct job_display *view)
{
    return displayed_has_run(view) && view->job->state > JOB_RUNNING;
}

static void add_text(const struct job_display *view, const char *name, const char *text)
{
    if (text && *text)
        list_add(view->out, name, NULL, text);
}

/* Takes the text, which may be NULL. */
static void add_own_text(const struct job_display *view, const char *name, char *text)
{
    add_text(view, name, text);
    g_free(text);
}

static void show_usage(const struct job_display *view, G_GNUC_UNUSED const char *name)
{
    if (displayed_has_run(view))
        openpbs_list_usage(view->system, view->job, view->out);
}

static void show_state(const struct job_display *view, const char *name)
{
    if (view->job)
        add_text(view, name, (char[]){ openpbs_state(view->job), '\0' });
    else
        add_text(view, name, (char[]){ openpbs_array_state(array_of(view)), '\0' });
}

static void show_depend(const struct job_display *view, const char *name)
{
    add_own_text(view, name, openpbs_depend(view->system->batch, view->family, view->job));
}

static void show_hosts(const struct job_display *view, const char *name)
{
    if (displayed_has_run(view))
        add_text(view, name, view->job->remarks.exec_host);
}

/* It is dropped once that time has let the job go. */
static void show_start_time(const struct job_display *view, const char *name)
{
    if ((view->job ? view->job : view->family->members)->eligible == NEVER)
        add_text(view, name, stored(view, name));
}

static void show_holds(const struct job_display *view, const char *name)
{
    const int64_t holds =
        (view->job ? view->job : &view->family->members[view->family->size - 1])->holds;
    g_autofree char *letters =
        g_strconcat(holds & HOLD_USER ? "u" : "", holds & HOLD_OTHER ? "o" : "",
                    holds & (HOLD_SYSTEM | HOLD_DEPEND) ? "s" : "", NULL);

    add_text(view, name, *letters ? letters : "n");
}

static void show_interactive(const struct job_display *view, const char *name)
{
    add_text(view, name, stored(view, name) ? "True" : NULL);
}

static void show_queued(const struct job_display *view, const char *name)
{
    display_add_date(view, name, (view->job ? view->job : view->family->members)->queued);
}

static void show_resources(const struct job_display *view, G_GNUC_UNUSED const char *name)
{
    openpbs_list_resources(view->system->batch, displayed_attributes(view), view->out);
}

static void show_started(const struct job_display *view, const char *name)
{
    display_add_date(view, name,
                     !view->job                ? array_of(view)->start
                     : displayed_has_run(view) ? view->job->start
                                               : NEVER);
}

static void show_ended(const struct job_display *view, const char *name)
{
    if (has_ended(view))
        display_add_date(view, name, view->job->end);
}

/* Only its mom knows the name of a private folder. */
static void show_folder(const struct job_display *view, const char *name)
{
    const char *sandbox = stored(view, "sandbox");

    if (!displayed_has_run(view) || (sandbox && g_ascii_strcasecmp(sandbox, "PRIVATE") == 0))
        return;
    if (view->system->setup.execute && view->family->uid == geteuid()) {
        add_text(view, name, g_get_home_dir());
        return;
    }

    const struct passwd *account = getpwuid((uid_t)view->family->uid);
    add_text(view, name, account ? account->pw_dir : NULL);
}

static void show_substate(const struct job_display *view, const char *name)
{
    list_add_number(view->out, name, NULL,
                    view->job ? openpbs_substate(view->job)
                              : openpbs_array_substate(array_of(view)));
}

/* An environment may hold secrets. */
static void show_variables(const struct job_display *view, const char *name)
{
    if (view->trusted)
        add_text(view, name, stored(view, name));
}

static void show_comment(const struct job_display *view, const char *name)
{
    add_own_text(view, name,
                 view->job ? openpbs_comment(view->system, view->survey, view->job)
                           : openpbs_array_comment(view->system, view->survey, view->family));
}

static void show_umask(const struct job_display *view, const char *name)
{
    if (stored(view, name))
        add_own_text(
            view, name,
            g_strdup_printf("%o", (unsigned)g_ascii_strtoull(stored(view, name), NULL, 10)));
}

static void show_run_count(const struct job_display *view, const char *name)
{
    if (view->job && view->job->run_count > 0)
        list_add_number(view->out, name, NULL, view->job->run_count);
}

static void show_delivery(const struct job_display *view, const char *name)
{
    if (displayed_has_run(view) && view->job->state == JOB_DONE)
        list_add_number(view->out, name, NULL, !(view->job->real && view->job->real->undelivered));
}

static void show_exit_status(const struct job_display *view, const char *name)
{
    if (has_ended(view))
        list_add_number(view->out, name, NULL, openpbs_exit_status(view->job));
    else if (!view->job && family_is_complete(view->family) && array_of(view)->start != NEVER)
        list_add_number(view->out, name, NULL, array_of(view)->failed);
}

static void show_arguments(const struct job_display *view, const char *name)
{
    g_auto(attribute_list_t) torques = { 0 };
    struct job_display aside = *view;

    aside.out = &torques;
    job_shower_for(attribute_find(job_attributes, "submit_args"))(&aside, "submit_args");
    add_text(view, name, attributes_value(&torques, "submit_args", NULL));
}

static void show_array(const struct job_display *view, const char *name)
{
    add_text(view, name, view->job ? NULL : "True");
}

static void show_array_id(const struct job_display *view, const char *name)
{
    if (view->job && view->job->index >= 0)
        add_text(view, name,
                 batch_name_of(view->system->batch, view->family->number, JOB_ID_WHOLE_ARRAY).text);
}

static void show_index(const struct job_display *view, const char *name)
{
    if (view->job && view->job->index >= 0)
        list_add_number(view->out, name, NULL, view->job->index);
}

/* Once the array has finished, only the members that never ran still count. */
static void show_member_states(const struct job_display *view, const char *name)
{
    if (view->job)
        return;

    const struct array_summary *array = array_of(view);
    add_own_text(view, name,
                 g_strdup_printf(
                     "Queued:%" PRId64 " Running:%" PRId64 " Exiting:%" PRId64 " Expired:%" PRId64,
                     array->queued, array->running, array->exiting,
                     family_is_complete(view->family) ? array->never_ran : array->ended));
}

static void show_indexes(const struct job_display *view, const char *name)
{
    if (!view->job)
        add_own_text(view, name, openpbs_indexes_submitted(view->family));
}

static void show_indexes_waiting(const struct job_display *view, const char *name)
{
    if (!view->job)
        add_own_text(view, name, openpbs_indexes_waiting(view->family));
}

static void show_finished(const struct job_display *view, const char *name)
{
    if (family_is_complete(view->family))
        display_add_date(view, name, view->job ? view->job->done : array_of(view)->last->done);
}

static void show_project(const struct job_display *view, const char *name)
{
    add_text(view, name, stored(view, name) ? stored(view, name) : OPENPBS_DEFAULT_PROJECT);
}

static void show_submit_host(const struct job_display *view, const char *name)
{
    add_text(view, name, stored(view, "submit_host"));
}

static void show_slot_limit(const struct job_display *view, const char *name)
{
    if (!view->job && view->family->slot_limit > 0)
        list_add_number(view->out, name, NULL, view->family->slot_limit);
}

job_shower *openpbs_shower_for(const struct attribute_def *def)
{
    static const struct {
        const char *name;
        job_shower *show;
    } own[] = {
        { "resources_used", show_usage },
        { "job_state", show_state },
        { "depend", show_depend },
        { "exec_host", show_hosts },
        { "Execution_Time", show_start_time },
        { "Hold_Types", show_holds },
        { "interactive", show_interactive },
        { "qtime", show_queued },
        { RESOURCE_LIST, show_resources },
        { "stime", show_started },
        { "obittime", show_ended },
        { "jobdir", show_folder },
        { "substate", show_substate },
        { "Variable_List", show_variables },
        { "comment", show_comment },
        { "umask", show_umask },
        { "run_count", show_run_count },
        { "Stageout_status", show_delivery },
        { "Exit_status", show_exit_status },
        { "Submit_arguments", show_arguments },
        { "array", show_array },
        { "array_id", show_array_id },
        { "array_index", show_index },
        { "array_state_count", show_member_states },
        { "array_indices_submitted", show_indexes },
        { "array_indices_remaining", show_indexes_waiting },
        { "history_timestamp", show_finished },
        { "project", show_project },
        { "Submit_Host", show_submit_host },
        { "max_run_subjobs", show_slot_limit },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (strcmp(def->name, own[i].name) == 0)
            return own[i].show;
    return job_shower_for(def);
}
