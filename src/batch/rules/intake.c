#include "batch/rules/intake.h"

#include "batch/attributes/task_text.h"
#include "batch/jobs/notes.h"
#include "batch/rules/privilege.h"
#include "lib/base/pbs_error.h"
#include "lib/base/variables.h"
#include "lib/script/job_values.h"
#include "lib/wire/batch.h"
#include "lib/wire/terminal.h"

#include <grp.h>
#include <inttypes.h>
#include <string.h>

/* Far above any real job's, and it bounds the searches among them. */
#define ATTRIBUTES_MAX 1000

static const char *value_of(const struct intake *job, const char *name)
{
    return attributes_value(job->attributes, name, NULL);
}

static const char *resource_of(const struct attribute *item)
{
    return item->resource && *item->resource ? item->resource : NULL;
}

static void note_ignored(const struct intake *job, const char *name, const char *value,
                         const char *why)
{
    notes_add(job->attributes, JOB_NOTES, "%s=%s ignored: %s", name, value, why);
}

static bool may_set(const struct caller *caller, const struct attribute_def *def,
                    const struct attribute *item)
{
    return caller->rank >= def->setter &&
           (caller->rank >= RANK_OPERATOR || g_strcmp0(item->resource, "neednodes") != 0);
}

static int take_value(const struct intake *job, const struct attribute_def *def,
                      const struct attribute *item, struct error *err)
{
    const char *resource = resource_of(item);
    g_autofree char *value = !resource && strcmp(def->name, JOB_TASKS) == 0
                                 ? tasks_spell(item->value)
                                 : attribute_normalise(def, resource, item->value, err);

    if (!value)
        return -1;
    if (def->inert_because && *value && !word_listed(def->idle_values, value) &&
        !(g_str_has_prefix(def->name, "Mail_") && batch_sends_mail(job->batch)))
        note_ignored(job, def->name, item->value, def->inert_because);
    /* A resource is checked as it was typed, and spelt anew by the plan. */
    list_set(job->attributes, def->name, resource, resource ? item->value : value);
    if (job->attributes->count > ATTRIBUTES_MAX)
        return error_set_pbs(err, PBSE_BADATLST, "a job has at most %d attributes", ATTRIBUTES_MAX);
    return 0;
}

/* NULL if Variable_List lacks it. */
static char *job_variable(const struct intake *job, const char *name)
{
    const char *next = value_of(job, "Variable_List");
    const size_t length = strlen(name);
    g_autofree char *entry = g_strdup(next);

    while (next && variable_read(&next, entry))
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return g_strdup(entry + length + 1);
    return NULL;
}

/* A path that is absent, or that ends in a slash, gets NAME.oNUMBER or NAME.eNUMBER. */
static void set_output_path(const struct intake *job, const char *name, char letter)
{
    const char *given = value_of(job, name);

    if (given && !g_str_has_suffix(given, "/"))
        return;

    g_autofree char *folder = job_variable(job, "PBS_O_WORKDIR");
    g_autofree char *base = g_path_get_basename(value_of(job, "Job_Name"));
    g_autoptr(GString) path = g_string_new(given);

    if (!given)
        g_string_append(g_string_append_c(g_string_append(path, value_of(job, "submit_host")), ':'),
                        folder ? folder : "");
    if (folder && !g_str_has_suffix(path->str, "/"))
        g_string_append_c(path, '/');

    char ending[sizeof ".o9223372036854775807"] = { '.', letter };

    *print_integer(ending + 2, job->number) = '\0';
    g_string_append(g_string_append(path, base), ending);
    if (value_of(job, JOB_PRO_ARRAY))
        g_string_append(path, "." ARRAY_INDEX_MARK);
    list_set(job->attributes, name, NULL, path->str);
}

static void set_defaults(const struct intake *job)
{
    g_autofree char *host = job_variable(job, "PBS_O_HOST");
    const char *const defaults[][2] = {
        { "Job_Name", "STDIN" },
        { "Checkpoint", "u" },
        { "Join_Path", "n" },
        { "Keep_Files", "n" },
        { "Mail_Points", "a" },
        { "Priority", "0" },
        { "Rerunable", "True" },
        { "request_version", "1" },
        { "submit_host", host && *host ? host : job->batch->terms.name },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        const char *given = value_of(job, defaults[i][0]);

        if (!given || !*given)
            list_set(job->attributes, defaults[i][0], NULL, defaults[i][1]);
    }
    if (value_of(job, JOB_TASKS))
        list_set(job->attributes, "request_version", NULL, "2");
    set_output_path(job, "Output_Path", 'o');
    set_output_path(job, "Error_Path", 'e');
}

/* The first name of "NAME[@HOST],...", or NULL. Names such as the submitter's own may hold an @. */
static char *first_name(const char *list, const char *own)
{
    char *name = list && *list ? g_strndup(list, strcspn(list, ",")) : NULL;
    char *at = name ? strrchr(name, '@') : NULL;

    if (at && g_strcmp0(strchr(own, '@'), at) != 0)
        *at = '\0';
    return name;
}

static int check_user_list(const struct intake *job, struct error *err)
{
    g_autofree char *wanted = first_name(value_of(job, "User_List"), value_of(job, "euser"));
    const char *user = value_of(job, "euser");

    if (!wanted || strcmp(wanted, user) == 0)
        return 0;
    if (!job->batch->terms.lenient)
        return error_set_pbs(err, PBSE_BADUSER, "ruserok failed validating %s/%s from %s", user,
                             wanted, value_of(job, "submit_host"));
    note_ignored(job, "User_List", wanted, "a job belongs to its submitter");
    return 0;
}

static int choose_group(const struct intake *job, struct error *err)
{
    g_autofree char *wanted = first_name(value_of(job, "group_list"), value_of(job, "egroup"));
    const char *user = value_of(job, "euser");

    if (!wanted || strcmp(wanted, value_of(job, "egroup")) == 0)
        return 0;
    if (privilege_of_any_group(job->batch, job->caller, user) ? getgrnam(wanted) != NULL
                                                              : user_belongs(user, wanted))
        list_set(job->attributes, "egroup", NULL, wanted);
    else if (job->batch->terms.lenient)
        note_ignored(job, "group_list", wanted, "its owner is in no such group");
    else
        return error_set_pbs(err, PBSE_BADGRP, "user %s is not in group %s", user, wanted);
    return 0;
}

/* ---- Submission ---- */

static int admit_attribute(const struct intake *job, const struct attribute *item,
                           struct error *err)
{
    /* Whether one of these is refused or noted is for submission_build to say. */
    const struct attribute_def unknown = { .name = item->name,
                                           .type = resource_of(item) ? TYPE_RESOURCES : TYPE_TEXT };
    const struct attribute_def *def = attribute_find(job_attributes, item->name);

    if (strcmp(item->name, "interactive") == 0 && !job->batch->terms.execute)
        return error_set_pbs(err, PBSE_NOSUP, "a simulated job cannot be interactive");
    if (strcmp(item->name, "interactive") == 0 && !g_str_has_prefix(item->value, TERMINAL_PREFIX))
        return error_set_pbs(err, PBSE_NOSUP, "an interactive job needs pbsgrid's own qsub");
    if (strcmp(item->name, JOB_DESTINATION) == 0)
        return 0;
    if (!g_ascii_isalpha(*item->name))
        return error_set_pbs(err, PBSE_NOATTR, "%s", item->name);
    if (def && !may_set(job->caller, def, item)) {
        note_ignored(job, item->name, item->value, "only the server or an operator sets it");
        return job->batch->terms.lenient ? 0 : error_set_pbs(err, PBSE_ATTRRO, "%s", item->name);
    }
    return take_value(job, def ? def : &unknown, item, err);
}

static void set_owner(const struct intake *job)
{
    const struct caller *caller = job->caller;
    g_autofree char *owner = g_strconcat(caller->name, "@", value_of(job, "submit_host"), NULL);

    list_set(job->attributes, "Job_Owner", NULL, owner);
    list_set(job->attributes, "euser", NULL, caller->name);
    list_set(job->attributes, "egroup", NULL, caller->group);
}

static struct queue *choose_queue(const struct intake *job, const char *destination,
                                  struct error *err)
{
    const struct config *config = job->batch->config;
    const char *usual = attributes_value(&config->server, "default_queue", NULL);
    struct destination parsed;

    if (destination_parse(destination, &parsed, NULL) < 0) {
        error_set_pbs(err, PBSE_UNKQUE, "requested queue not found");
        return NULL;
    }

    const char *asked = *parsed.queue ? parsed.queue : usual;
    struct queue *queue = asked ? config_find_queue(config, asked) : NULL;

    if (!queue && usual && job->batch->terms.lenient) {
        queue = config_find_queue(config, usual);
        notes_add(job->attributes, JOB_NOTES, "queue %s ignored: there is no such queue", asked);
    }
    if (!queue) {
        error_set_pbs(err, *parsed.queue ? PBSE_UNKQUE : PBSE_QUENODFLT,
                      "requested queue not found");
        return NULL;
    }

    const char *given = value_of(job, "Variable_List");
    g_autofree char *host = job_variable(job, "PBS_O_HOST");
    g_autoptr(GString) variables = g_string_new(NULL);

    g_string_printf(variables, "PBS_O_QUEUE=%s", asked);
    if (given && *given && job->batch->terms.dialect == DIALECT_OPENPBS)
        g_string_prepend(g_string_prepend_c(variables, ','), given);
    else if (given && *given)
        g_string_append_printf(variables, ",%s", given);
    if (!host)
        g_string_append_printf(variables, ",PBS_O_HOST=%s", job->batch->terms.name);
    list_set(job->attributes, "Variable_List", NULL, variables->str);
    if (strcmp(asked, queue->name) != 0)
        list_set(job->attributes, JOB_DESTINATION, NULL, asked);
    return queue;
}

struct queue *intake_submission(const struct intake *intake, const struct attribute_list *given,
                                const char *destination, struct error *err)
{
    if (privilege_to_submit(intake->batch, intake->caller, err) < 0)
        return NULL;
    for (size_t i = 0; i < given->count; i++)
        if (admit_attribute(intake, &given->items[i], err) < 0)
            return NULL;
    if (value_of(intake, "interactive"))
        list_set(intake->attributes, "Rerunable", NULL, "False");
    set_defaults(intake);
    set_owner(intake);
    if (strcmp(batch_new_suffix(intake->batch), intake->batch->terms.name) != 0)
        list_set(intake->attributes, JOB_SUFFIX, NULL, batch_new_suffix(intake->batch));
    if (check_user_list(intake, err) < 0 || choose_group(intake, err) < 0)
        return NULL;
    return choose_queue(intake, destination, err);
}

/* ---- Changes ---- */

static bool raises(const struct intake *job, const char *resource, const char *value)
{
    const char *before = attributes_value(job->attributes, RESOURCE_LIST, resource);
    int64_t old;
    int64_t asked = UNLIMITED;

    return before && resource_amount(resource, before, &old) &&
           (!*value || resource_amount(resource, value, &asked)) && asked > old;
}

static int check_change(const struct intake *job, const struct attribute_def *def,
                        const struct attribute *item, char state, struct error *err)
{
    const char *resource = resource_of(item);
    const bool runs = state == 'R' || state == 'S';

    if (!def)
        return error_set_pbs(err, PBSE_NOATTR, "%s", item->name);
    if (!may_set(job->caller, def, item) || (!runs && !strchr(def->when, state)))
        return error_set_pbs(err, PBSE_ATTRRO, "%s", def->name);
    if (runs && (!strchr(def->when, state) ||
                 (resource && !word_listed("walltime cput pcput neednodes", resource))))
        return error_set_pbs(err, PBSE_MODATRRUN, "%s%s%s", def->name, resource ? "." : "",
                             resource ? resource : "");
    if (runs && resource && job->batch->terms.dialect == DIALECT_OPENPBS &&
        raises(job, resource, item->value))
        return caller_require(job->caller, RANK_OPERATOR,
                              "only an operator may raise a running job's limit", err);
    return privilege_to_alter(job->batch, job->caller, value_of(job, "euser"), def->name, resource,
                              err);
}

static int admit_change(const struct intake *job, const struct attribute *item, char state,
                        struct error *err)
{
    const struct attribute_def *def = attribute_find(job_attributes, item->name);
    const char *resource = resource_of(item);

    if (check_change(job, def, item, state, err) < 0)
        return -1;
    if (g_strcmp0(resource, "walltime") == 0)
        attributes_remove(job->attributes, JOB_ASSUMED_WALLTIME, NULL);
    if (resource && word_listed("nodes select", resource))
        attributes_remove(job->attributes, RESOURCE_LIST, "nodect");
    if (strcmp(def->name, "Variable_List") == 0) {
        /* The later of two values counts, and the PBS_O_ variables must stay. */
        g_autofree char *both = g_strconcat(value_of(job, def->name), ",", item->value, NULL);

        if (*item->value)
            list_set(job->attributes, def->name, NULL, both);
        return 0;
    }
    if (*item->value && item->op != BATCH_OP_UNSET)
        return take_value(job, def, item, err);
    attributes_remove(job->attributes, def->name, resource);
    return 0;
}

int intake_changes(const struct intake *intake, const struct attribute_list *changes, char state,
                   struct error *err)
{
    for (size_t i = 0; i < changes->count; i++)
        if (admit_change(intake, &changes->items[i], state, err) < 0)
            return -1;
    set_defaults(intake);
    return check_user_list(intake, err) < 0 ? -1 : choose_group(intake, err);
}
