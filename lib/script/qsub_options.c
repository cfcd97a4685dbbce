#include "lib/script/qsub_options.h"

#include "lib/base/units.h"
#include "lib/script/array_range.h"
#include "lib/script/depend.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JOB_NAME_MAX 256
#define EXIT_BAD_VARIABLE 3
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static bool overridden(const struct option_use *use, const struct attribute_list *list,
                       const char *name, const char *resource)
{
    const struct attribute *given = use->line ? attributes_find(list, name, resource) : NULL;

    return given && given->line == 0;
}

static int stamp(const struct option_use *use, struct attribute *entry)
{
    if (!entry)
        return error_set(use->err, ERR_SYSTEM, "out of memory");
    entry->line = use->line;
    if (++use->request->values_read > REQUEST_MAX_VALUES)
        return error_set(use->err, ERR_LIMIT, "a job may have at most %d options and values",
                         REQUEST_MAX_VALUES);
    return 0;
}

static int put(const struct option_use *use, struct attribute_list *list, const char *name,
               const char *resource, const char *value)
{
    if (overridden(use, list, name, resource))
        return 0;
    return stamp(use, attributes_set(list, name, resource, value));
}

static struct attribute_list *list_of(const struct option_use *use)
{
    return *use->option->name == '-' ? &use->request->settings : &use->request->attributes;
}

static int store(const struct option_use *use, const char *value)
{
    return put(use, list_of(use), use->option->name, NULL, value);
}

/* Turns the cause that is in err into a usage error. */
static int illegal(const struct option_use *use)
{
    snprintf(use->request->complaint, sizeof use->request->complaint, "[qsub: illegal -%c value]",
             use->option->letter);
    if (use->err) {
        use->err->code = ERR_USAGE;
        use->err->pbs_code = 0;
    }
    return error_prefix(use->err, "illegal -%c value: ", use->option->letter);
}

static int not_allowed(const struct option_use *use, const char *text, const char *what)
{
    error_set(use->err, ERR_USAGE, "\"%.200s\" is not %s: %s", text, what, use->option->detail);
    value_diagnose(text, use->err);
    return illegal(use);
}

/* The length of the item that text starts with, whose value begins at value. */
static size_t item_length(const char *text, const char *value, bool only_before_name)
{
    const char *at = value;
    const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    bool bracketed = false;

    for (at = close ? close : at; *at; at++) {
        if (*at == '[' || *at == ']')
            bracketed = *at == '[';
        else if (*at == '\\' && at[1] == ',')
            at++;
        else if (*at == ',' && !bracketed &&
                 (!only_before_name || at[1 + strspn(at + 1, NAME_CHARACTERS)] == '='))
            break;
    }
    return (size_t)(at - text);
}

static void unquote(char *value)
{
    size_t length = strlen(value);
    const char *from = value;

    if (length >= 2 && (*value == '"' || *value == '\'') && value[length - 1] == *value) {
        value[length - 1] = '\0';
        from++;
    }
    for (length = 0; *from; from++)
        if (*from != '\\' || from[1] != ',')
            value[length++] = *from;
    value[length] = '\0';
}

char *qsub_next_item(char **rest, bool only_before_name)
{
    if (!*rest)
        return NULL;

    char *const item = *rest + strspn(*rest, " ");
    char *value = item + strcspn(item, "=,");

    value += *value == '=';

    char *const end = item + item_length(item, value, only_before_name);

    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    unquote(value);
    return item;
}

static int read_text(const struct option_use *use, char *text)
{
    if (*text)
        return store(use, text);
    error_set(use->err, ERR_USAGE, "it is empty");
    return illegal(use);
}

static int read_prefix(const struct option_use *use, char *text)
{
    if (!use->line)
        return store(use, text);
    job_request_warn(use->request, use->line, "-C ignored: it counts only on the command line");
    return 0;
}

static int read_choice(const struct option_use *use, char *text)
{
    return word_listed(use->option->detail, text) ? store(use, text)
                                                  : not_allowed(use, text, "one of");
}

static int read_yes_no(const struct option_use *use, char *text)
{
    if (!word_listed(use->option->detail, text))
        return not_allowed(use, text, "one of");
    return store(use, *text == 'y' ? "TRUE" : "FALSE");
}

static int read_letters(const struct option_use *use, char *text)
{
    if (!*text || text[strspn(text, use->option->detail)])
        return not_allowed(use, text, "made of the letters");
    return store(use, text);
}

static int read_checkpoint(const struct option_use *use, char *text)
{
    if (read_text(use, text) < 0)
        return -1;
    for (char *item; (item = qsub_next_item(&text, false));) {
        const char *word = strsep(&item, "=");

        if (!word_listed(use->option->detail, word))
            return not_allowed(use, word, "one of");
    }
    return 0;
}

static int read_integer(const struct option_use *use, const char *text, int64_t min, int64_t max)
{
    int64_t number;

    if (parse_integer(text, min, max, &number, use->err) == 0)
        return store(use, text);
    value_diagnose(text, use->err);
    return illegal(use);
}

static int read_count(const struct option_use *use, char *text)
{
    return read_integer(use, text, use->option->letter == 'K', INT32_MAX);
}

static int read_priority(const struct option_use *use, char *text)
{
    return read_integer(use, text, -1024, 1023);
}

static int read_date(const struct option_use *use, char *text)
{
    time_t date;
    char seconds[32];

    if (parse_date(text, time(NULL), &date, use->err) < 0) {
        value_diagnose(text, use->err);
        return illegal(use);
    }
    snprintf(seconds, sizeof seconds, "%lld", date < 0 ? 0 : (long long)date);
    return store(use, seconds);
}

static int read_job_name(const struct option_use *use, char *text)
{
    bool printable = strlen(text) <= JOB_NAME_MAX;

    for (const char *c = text; *c; c++)
        printable = printable && (unsigned char)*c > ' ' && *c != 0x7f;
    if (printable)
        return read_text(use, text);
    error_set(use->err, ERR_USAGE, "a name has at most %d characters and no white space",
              JOB_NAME_MAX);
    return illegal(use);
}

static int read_array(const struct option_use *use, char *text)
{
    struct array_range range = { 0 };
    struct error cause;

    if (use->line && array_range_parse(&range, text, &cause) < 0) {
        const int32_t pbs_code = cause.pbs_code;

        value_diagnose(text, &cause);
        return error_set_pbs(use->err, pbs_code, "%s", cause.message);
    }
    array_range_clear(&range);
    /* An array of -J has PBS Pro's names, and may have a step on a strict system. */
    if (use->option->letter == 'J' && *text &&
        put(use, list_of(use), "array_indices_submitted", NULL, text) < 0)
        return -1;
    return read_text(use, text);
}

/* nodes, select and -L ask the same thing, so one on the command line beats all in the script. */
static bool rival_given(const struct option_use *use, const char *name)
{
    static const char *const rivals[] = { "nodes", "select", "-L" };

    for (size_t i = 0; word_listed("nodes select -L", name) && i < sizeof rivals / sizeof *rivals;
         i++) {
        if (*rivals[i] == '-' ? overridden(use, list_of(use), JOB_TASKS, NULL)
                              : overridden(use, list_of(use), RESOURCE_LIST, rivals[i])) {
            job_request_warn(use->request, use->line, "%s ignored: the command line gives %s", name,
                             rivals[i]);
            return true;
        }
    }
    return false;
}

/* Each -L adds a group. */
static int read_tasks(const struct option_use *use, char *text)
{
    const char *earlier = attributes_value(list_of(use), JOB_TASKS, NULL);
    struct attribute_list fields = { 0 };
    const char *rest = text;
    char *all;

    if (rival_given(use, "-L"))
        return 0;

    int result = tasks_read_group(&rest, &fields, use->err);

    attributes_clear(&fields);
    if (result == 0 && rest)
        result = error_set(use->err, ERR_USAGE, "give each group of tasks its own -L, without +");
    if (result < 0)
        return illegal(use);
    if (asprintf(&all, "%s%s%s", earlier ? earlier : "", earlier ? "+" : "", text) < 0)
        return error_set(use->err, ERR_SYSTEM, "out of memory");
    result = store(use, all);
    free(all);
    return result;
}

/* Torque reads a size with a leading 0 as octal. In decimal it never needs more room. */
static void convert_octal(char *size)
{
    char *unit;
    const unsigned long long number = strtoull(size, &unit, 8);
    char decimal[32];

    if (*size != '0' || (*unit && !isalpha((unsigned char)*unit)))
        return;

    const size_t length = (size_t)snprintf(decimal, sizeof decimal, "%llu", number);
    memmove(size + length, unit, strlen(unit) + 1);
    memcpy(size, decimal, length);
}

static int read_resource(const struct option_use *use, char *item)
{
    const char *name = strsep(&item, "=");

    if (!isalpha((unsigned char)*name) || name[strspn(name, NAME_CHARACTERS)]) {
        error_set(use->err, ERR_INVALID, "\"%.200s\" is not the name of a resource", name);
        return value_diagnose(name, use->err);
    }
    if (!item && resource_is_known(name))
        return error_set(use->err, ERR_INVALID, "%s has no value: write %s=VALUE, without spaces",
                         name, name);
    if (overridden(use, list_of(use), RESOURCE_LIST, name) || rival_given(use, name))
        return 0;
    if (item && use->line && resource_check(name, item, use->err) < 0)
        return -1;
    if (item && resource_is_size(name))
        convert_octal(item);
    /* As in Torque, a resource that is given again moves to the end. */
    attributes_remove(list_of(use), RESOURCE_LIST, name);
    return put(use, list_of(use), RESOURCE_LIST, name, item ? item : "true");
}

static int read_resources(const struct option_use *use, char *text)
{
    for (char *item; (item = qsub_next_item(&text, false));) {
        /* Torque takes ncpus=4:gpus=1 for two resources. */
        char *gpus = strncmp(item, "ncpus=", strlen("ncpus=")) == 0 ||
                             strncmp(item, "procs=", strlen("procs=")) == 0
                         ? strstr(item, ":gpus=")
                         : NULL;

        if (gpus)
            *gpus++ = '\0';
        if ((*item && read_resource(use, item) < 0) || (gpus && read_resource(use, gpus) < 0))
            return -1;
    }
    return 0;
}

static int read_variables(const struct option_use *use, char *text)
{
    for (char *item; (item = qsub_next_item(&text, false));) {
        if (*item == '=') {
            use->request->exit_status = EXIT_BAD_VARIABLE;
            return error_set(use->err, ERR_INVALID, "invalid -v syntax: \"%.200s\" has no name",
                             item);
        }

        const char *name = strsep(&item, "=");
        const char *value = item ? item : getenv(name);

        for (char *escape = item; escape && (escape = strstr(escape, "\\ "));)
            memmove(escape, escape + 1, strlen(escape));

        if (value && put(use, &use->request->variables, name, NULL, value) < 0)
            return -1;
    }
    return 0;
}

static int read_staged_files(const struct option_use *use, const char *name, char *text)
{
    struct staged_file file;

    for (char *entry; (entry = strsep(&text, ","));) {
        if (stamp(use, attributes_append(&use->request->attributes, name, NULL, entry)) < 0)
            return -1;
        if (staged_file_split(entry, &file, use->err) < 0) {
            error_prefix(use->err, "%s ", name);
            illegal(use);
            snprintf(use->request->complaint, sizeof use->request->complaint,
                     "[qsub: illegal -W value for %s]", name);
            return -1;
        }
    }
    return 0;
}

static int check_depend(const struct option_use *use, const char *text)
{
    struct depend_list list;

    if (depend_parse(&list, text, use->err) == 0) {
        depend_clear(&list);
        return 0;
    }
    if (!strchr(text, '@'))
        value_diagnose(text, use->err);
    illegal(use);
    snprintf(use->request->complaint, sizeof use->request->complaint,
             "[qsub: illegal -W dependency value: '%.200s']", text);
    return -1;
}

/* A mask with a leading 0 is octal, and travels in decimal. */
static int read_umask(const struct option_use *use, const char *text)
{
    char *end;
    const unsigned long mask = strtoul(text, &end, 0);
    char decimal[32];

    if (*end || mask > 0777) {
        error_set(use->err, ERR_USAGE, "umask \"%.200s\" is not a mask such as 022", text);
        return illegal(use);
    }
    snprintf(decimal, sizeof decimal, "%lu", mask);
    return put(use, &use->request->attributes, "umask", NULL, decimal);
}

static int read_attribute(const struct option_use *use, char *item)
{
    const char *name = strsep(&item, "=");

    if (!*name || !item || !*item) {
        error_set(use->err, ERR_USAGE, "\"%.200s\" has no value: write NAME=VALUE", name);
        return illegal(use);
    }
    if (word_listed("stagein stageout", name))
        return read_staged_files(use, name, item);
    if (overridden(use, &use->request->attributes, name, NULL))
        return 0;
    if (strcmp(name, "umask") == 0)
        return read_umask(use, item);
    if (strcmp(name, "depend") == 0 && check_depend(use, item) < 0)
        return -1;
    return put(use, &use->request->attributes, name, NULL, item);
}

static int read_attributes(const struct option_use *use, char *text)
{
    /* A scheduler's extension has a syntax of its own. */
    if (strncmp(text, "x=", 2) == 0)
        return read_attribute(use, text);
    for (char *item; (item = qsub_next_item(&text, true));)
        if (read_attribute(use, item) < 0)
            return -1;
    return 0;
}

/* -J, -P and -R have PBS Pro's meanings. */
static const struct qsub_option options[] = {
    { 'a', "Execution_Time", read_date, NULL },
    { 'A', "Account_Name", read_text, NULL },
    { 'b', SETTING_RETRY, read_count, NULL },
    { 'c', "Checkpoint", read_checkpoint,
      "n c s u w none shutdown periodic enabled interval depth dir" },
    { 'C', SETTING_PREFIX, read_prefix, NULL },
    { 'd', SETTING_START_DIR, read_text, NULL },
    { 'D', SETTING_ROOT_DIR, read_text, NULL },
    { 'e', "Error_Path", read_text, NULL },
    { 'E', "node_exclusive", NULL, "TRUE" },
    { 'f', "fault_tolerant", NULL, "TRUE" },
    { 'F', "job_arguments", read_text, NULL },
    { 'h', "Hold_Types", NULL, "u" },
    { 'i', "idle_slot_limit", read_count, NULL },
    { 'I', "interactive", NULL, "TRUE" },
    { 'j', "Join_Path", read_choice, "oe eo n" },
    { 'J', "job_array_request", read_array, NULL },
    { 'k', "Keep_Files", read_letters, "oedn" },
    { 'K', "user_kill_delay", read_count, NULL },
    { 'l', RESOURCE_LIST, read_resources, NULL },
    { 'L', JOB_TASKS, read_tasks, NULL },
    { 'm', "Mail_Points", read_letters, "abefjnp" },
    { 'M', "Mail_Users", read_text, NULL },
    { 'n', "node_exclusive", NULL, "TRUE" },
    { 'N', "Job_Name", read_job_name, NULL },
    { 'o', "Output_Path", read_text, NULL },
    { 'p', "Priority", read_priority, NULL },
    { 'P', "project", read_text, NULL },
    { 'q', SETTING_QUEUE, read_text, NULL },
    { 'r', "Rerunable", read_yes_no, "y n" },
    { 'R', "Remove_Files", read_letters, "oe" },
    { 'S', "Shell_Path_List", read_text, NULL },
    { 't', "job_array_request", read_array, NULL },
    { 'T', "jobtype", read_text, NULL },
    { 'u', "User_List", read_text, NULL },
    { 'v', "Variable_List", read_variables, NULL },
    { 'V', SETTING_EXPORT_ALL, NULL, "TRUE" },
    { 'w', "init_work_dir", read_text, NULL },
    { 'W', "", read_attributes, NULL },
    { 'x', "inter_cmd", NULL, "TRUE" },
    { 'X', "forward_x11", NULL, "TRUE" },
    { 'z', SETTING_QUIET, NULL, "TRUE" },
    { 0, NULL, NULL, NULL },
};

const struct qsub_option *qsub_option_find(char letter)
{
    for (const struct qsub_option *option = options; option->letter; option++)
        if (option->letter == letter)
            return option;
    return NULL;
}

int qsub_option_apply(const struct option_use *use, const char *argument)
{
    if (!argument)
        return store(use, use->option->detail);
    /* Unchecked, so that a command line can fill in what a template leaves open. */
    if (overridden(use, list_of(use), use->option->name, NULL))
        return 0;

    char *copy = strdup(argument);

    if (!copy)
        return error_set(use->err, ERR_SYSTEM, "out of memory");

    const int result = use->option->read(use, copy);

    free(copy);
    return result;
}
