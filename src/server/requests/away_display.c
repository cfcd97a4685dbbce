#include "server/requests/away_display.h"

#include "batch/rules/departure.h"
#include "lib/script/job_values.h"
#include "server/openpbs/comments.h"
#include "server/requests/openpbs_display.h"
#include "server/requests/standing.h"

#include <string.h>

/* The first server knows these best, and who may see them. */
#define NOT_REPORTED \
    "Job_Owner euser egroup ctime depend Variable_List submit_args hashname queue_rank " \
    "job_array_id job_array_request"
/* An array as a whole has these from its last member. */
#define OF_ARRAYS "queue server Hold_Types Priority Account_Name " RESOURCE_LIST
/* A server that speaks as OpenPBS reports these in its form too, with the mark before the name. */
#define OPENPBS_FORMS "exec_host resources_used Exit_status " RESOURCE_LIST
#define OPENPBS_MARK "openpbs:"

static bool show_reported(const struct job_display *view, GBytes *shown, const char *mark,
                          const char *name)
{
    bool found = false;

    for (struct packed_entry entry = { 0 }; shown && packed_next(shown, &entry);) {
        if (g_str_has_prefix(entry.name, mark) &&
            g_ascii_strcasecmp(entry.name + strlen(mark), name) == 0) {
            list_add(view->out, name, entry.resource, entry.value);
            found = true;
        }
    }
    return found;
}

static void show_comment(const struct job_display *view, const struct live_job *job,
                         const char *name)
{
    const char *theirs = job->away->shown ? packed_value(job->away->shown, name, NULL) : NULL;
    const bool current = theirs && (job->state != JOB_DONE || job->away->letter == 'C');
    g_autofree char *standing = job_standing(view->system, job);
    g_autofree char *text = current ? g_strconcat(theirs, "; ", standing, NULL) : NULL;

    list_add(view->out, name, NULL, current ? text : standing);
}

bool away_show(const struct job_display *view, const char *name)
{
    const struct family *family = view->family;
    const struct live_job *job = view->job ? view->job : &family->members[family->size - 1];
    const bool done = job->state == JOB_DONE;

    if (!job->away || word_listed(NOT_REPORTED, name) ||
        (!view->job && !word_listed(OF_ARRAYS, name)) ||
        (view->survey && strcmp(name, "job_state") == 0) ||
        (done && word_listed("job_state substate Walltime", name)))
        return false;
    if (strcmp(name, "comment") == 0)
        show_comment(view, job, name);
    else if (done && job->away->letter != 'C' && g_ascii_strcasecmp(name, "exit_status") == 0)
        list_add_number(view->out, name, NULL, job->exit_status);
    else
        return (view->survey && show_reported(view, job->away->shown, OPENPBS_MARK, name)) ||
               show_reported(view, job->away->shown, "", name);
    return true;
}

static void add_openpbs_forms(struct job_display view)
{
    struct attribute_list *out = view.out;
    g_auto(attribute_list_t) forms = { 0 };
    g_auto(survey_t) survey = { 0 };

    view.out = &forms;
    view.survey = &survey;
    for (const struct attribute_def *def = openpbs_job_attributes; def->name; def++)
        if (word_listed(OPENPBS_FORMS, def->name) && !away_show(&view, def->name))
            openpbs_shower_for(def)(&view, def->name);
    for (size_t i = 0; i < forms.count; i++) {
        g_autofree char *name = g_strconcat(OPENPBS_MARK, forms.items[i].name, NULL);

        list_add(out, name, forms.items[i].resource, forms.items[i].value);
    }
}

GBytes *away_describe(const struct system *system, const struct live_job *job)
{
    g_auto(attribute_list_t) list = { 0 };
    struct unpacked unpacked = { 0 };
    const struct job_display view = { .unpacked = &unpacked,
                                      .system = system,
                                      .family = job->family,
                                      .job = job,
                                      .rank = RANK_USER,
                                      .out = &list };

    for (const struct attribute_def *def = job_attributes; def->name; def++)
        if (!word_listed(NOT_REPORTED, def->name) && !away_show(&view, def->name))
            job_shower_for(def)(&view, def->name);
    if (system_is_openpbs(system))
        add_openpbs_forms(view);
    LIST_FREE(unpacked.entries);
    return packed_from_list(&list);
}
