#include "lib/script/openpbs_options.h"

#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/depend.h"
#include "lib/script/job_values.h"
#include "lib/script/openpbs_resources.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-_+."
#define JOB_NAME_MAX 236
#define ARRAY "job_array_request"
#define SLOT_LIMIT "max_run_subjobs"

static const char letters[] = "aAcCefhIjJklmMNopPqrRSuvVWXz";

/* What -W may set: OpenPBS's, and then ours. */
static const char settable[] =
    "block create_resv_from_job depend group_list max_run_subjobs release_nodes_on_stageout "
    "run_count sandbox stagein stageout tolerate_node_failures umask Account_Name Checkpoint "
    "Error_Path Execution_Time Hold_Types Job_Name Join_Path Keep_Files Mail_Points Mail_Users "
    "Output_Path Priority Remove_Files Rerunable Shell_Path_List User_List comment project "
    "checkpoint_interval checkpoint_size file_sizes";

__attribute__((format(printf, 2, 3))) static int complain(struct job_request *request,
                                                          const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(request->complaint, sizeof request->complaint, format, args);
    va_end(args);
    return -1;
}

static int illegal(struct job_request *request, char letter, const char *cause, struct error *err)
{
    error_set(err, ERR_USAGE, "illegal -%c value: %s", letter, cause);
    return complain(request, "illegal -%c value", letter);
}

/* What the command line gives stands against a directive. */
static int put_resource(const struct option_use *use, const char *name, const char *value)
{
    struct attribute_list *list = &use->request->attributes;
    struct attribute *entry = attributes_find(list, RESOURCE_LIST, name);

    if (entry && use->line && !entry->line)
        return 0;
    if (++use->request->values_read > REQUEST_MAX_VALUES)
        return error_set(use->err, ERR_LIMIT, "a job may have at most %d options and values",
                         REQUEST_MAX_VALUES);
    entry = attributes_set(list, RESOURCE_LIST, name, value);
    if (!entry)
        return error_set(use->err, ERR_SYSTEM, "out of memory");
    entry->line = use->line;
    return 0;
}

/* The values are judged at the end, and the names by the server. */
static int read_resources(const struct option_use *use, char *text)
{
    for (char *item; (item = qsub_next_item(&text, false));) {
        const char *name = strsep(&item, "=");

        if (!*name || name[strspn(name, NAME_CHARACTERS)])
            return error_set(use->err, ERR_USAGE, "\"%.200s\" is not the name of a resource", name);
        if (put_resource(use, name, item ? item : "") < 0)
            return -1;
    }
    return 0;
}

static int read_checkpoint(const struct option_use *use, char *text)
{
    const bool timed = strchr("cw", *text) && *text && text[1] == '=' && text[2] &&
                       !text[2 + strspn(text + 2, DIGITS)];

    if (!timed && !word_listed("n s c w", text))
        return error_set(use->err, ERR_USAGE, "write n, s, c, w, c=MINUTES or w=MINUTES");
    return qsub_option_apply(
        &(struct option_use){ use->request, qsub_option_find('c'), use->line, use->err }, text);
}

const struct qsub_option *openpbs_option_find(char letter)
{
    /* -f keeps qsub in the foreground, which ours never leaves. */
    static const struct qsub_option own[] = {
        { 'c', "Checkpoint", read_checkpoint, NULL },
        { 'f', "-f", NULL, "TRUE" },
        { 'l', RESOURCE_LIST, read_resources, NULL },
    };

    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (own[i].letter == letter)
            return &own[i];
    return strchr(letters, letter) ? qsub_option_find(letter) : NULL;
}

/* FIRST-LAST[:STEP][%LIMIT], where FIRST is below LAST. */
static bool is_range(const char *text)
{
    long long numbers[2];
    char *end;

    for (size_t i = 0; i < 2; i++, text = end + (i == 1)) {
        numbers[i] = strtoll(text, &end, 10);
        if (!strspn(text, DIGITS) || (i == 0 && *end != '-'))
            return false;
    }
    for (const char *mark = ":%"; *mark; mark++) {
        if (*text != *mark)
            continue;
        if (!strspn(text + 1, DIGITS) || strtoll(text + 1, &end, 10) < 1)
            return false;
        text = end;
    }
    return !*text && numbers[0] < numbers[1];
}

/* Why OpenPBS refuses a value that Torque takes, or NULL. */
static const char *flaw_of(char letter, const char *value)
{
    switch (letter) {
    case 'J':
        return is_range(value) ? NULL : "write FIRST-LAST[:STEP][%LIMIT], with FIRST below LAST";
    case 'm':
        return strcmp(value, "n") == 0 || (!value[strspn(value, "abej")] && strpbrk(value, "abe"))
                   ? NULL
                   : "write n, or any of a, b and e, to which j may be added";
    case 'N':
        return strlen(value) <= JOB_NAME_MAX && !value[strspn(value, NAME_CHARACTERS)]
                   ? NULL
                   : "a name has at most 236 letters, digits and - _ + .";
    default:
        return NULL;
    }
}

static int check_variables(const struct option_use *use, const char *list)
{
    char *const copy = strdup(list);
    char *rest = copy;
    int result = copy ? 0 : error_set(use->err, ERR_SYSTEM, "out of memory");

    for (const char *item; result == 0 && (item = qsub_next_item(&rest, false));) {
        if (*item && !strchr(item, '=') && !getenv(item)) {
            error_set(use->err, ERR_INVALID, "-v %.200s: there is no such variable", item);
            result = complain(use->request, "cannot send environment with the job");
        }
    }
    free(copy);
    return result;
}

static int check_depend(const struct option_use *use)
{
    const char *text = attributes_value(&use->request->attributes, "depend", NULL);
    struct depend_list list;
    bool for_arrays = false;

    if (!text || depend_parse(&list, text, NULL) < 0)
        return 0;
    for (size_t i = 0; i < list.count; i++)
        for_arrays |= list.terms[i].array;
    depend_clear(&list);
    return for_arrays
               ? illegal(use->request, 'W', "an array takes the kinds that any job does", use->err)
               : 0;
}

static int check_attributes(const struct option_use *use, const char *list)
{
    char *const copy = strdup(list);
    char *rest = copy;
    int result = copy ? 0 : error_set(use->err, ERR_SYSTEM, "out of memory");

    for (char *item; result == 0 && (item = qsub_next_item(&rest, true));) {
        const char *name = strsep(&item, "=");

        if (!word_listed(settable, name)) {
            error_set_pbs(use->err, PBSE_NOATTR, "-W %.200s: OpenPBS has no such attribute", name);
            result = complain(use->request, "%s", openpbs_error_text(PBSE_NOATTR));
        }
    }
    free(copy);
    return result < 0 ? -1 : check_depend(use);
}

int openpbs_option_apply(const struct option_use *use, const char *argument)
{
    const char letter = use->option->letter;
    const char *flaw = argument ? flaw_of(letter, argument) : NULL;
    const struct attribute *given =
        attributes_find(&use->request->attributes, use->option->name, NULL);

    if (flaw && !(use->line && given && !given->line))
        return illegal(use->request, letter, flaw, use->err);
    if (argument && letter == 'v' && check_variables(use, argument) < 0)
        return -1;
    if (qsub_option_apply(use, argument) == 0)
        return argument && letter == 'W' ? check_attributes(use, argument) : 0;
    if (use->err && use->err->code != ERR_SYSTEM) {
        use->err->code = ERR_USAGE;
        use->err->pbs_code = 0;
    }
    return complain(use->request, "illegal -%c value", letter);
}

static int refuse_together(struct job_request *request, const char *words, struct error *err)
{
    error_set(err, ERR_USAGE, "%s", words + (*words == ' '));
    return complain(request, "%s", words);
}

/* The server takes the limit as a part of the range. */
static int join_limit(struct job_request *request, const char *range, const char *limit,
                      struct error *err)
{
    char both[128];

    if ((size_t)snprintf(both, sizeof both, "%s%%%s", range, limit) >= sizeof both ||
        !is_range(both))
        return illegal(request, 'W', SLOT_LIMIT " is a number from 1", err);
    attributes_remove(&request->attributes, SLOT_LIMIT, NULL);
    return attributes_set(&request->attributes, ARRAY, NULL, both)
               ? 0
               : error_set(err, ERR_SYSTEM, "out of memory");
}

static int check_array(struct job_request *request, struct error *err)
{
    const struct attribute_list *given = &request->attributes;
    const char *range = attributes_value(given, ARRAY, NULL);
    const char *rerunnable = attributes_value(given, "Rerunable", NULL);

    const char *limit = attributes_value(given, SLOT_LIMIT, NULL);

    if (!range && limit) {
        error_set_pbs(err, OPENPBS_NOT_AN_ARRAY, SLOT_LIMIT " needs -J");
        return complain(request, "%s", openpbs_error_text(OPENPBS_NOT_AN_ARRAY));
    }
    if (!range)
        return 0;
    if (rerunnable && strcmp(rerunnable, "FALSE") == 0)
        return refuse_together(request, " cannot submit non-rerunable Array Job", err);
    if (attributes_find(given, "interactive", NULL))
        return refuse_together(request,
                               "interactive and array job submission cannot be used together", err);
    if (strchr(range, '%') && limit)
        return refuse_together(request, "multiple " SLOT_LIMIT " values found", err);
    return limit ? join_limit(request, range, limit, err) : 0;
}

int openpbs_options_finish(struct job_request *request, struct error *err)
{
    for (size_t i = 0; i < request->attributes.count; i++) {
        const struct attribute *item = &request->attributes.items[i];
        struct error blame;

        if (!item->resource || openpbs_resource_check(item->resource, item->value, &blame) == 0)
            continue;
        error_set_pbs(err, blame.pbs_code, "OpenPBS does not take %s=%.200s", item->resource,
                      item->value);
        return complain(request, "%s %.200s", openpbs_error_text(blame.pbs_code), blame.message);
    }
    return check_array(request, err);
}
