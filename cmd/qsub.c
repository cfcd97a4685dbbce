/* qsub - submits a script. On success it prints the job's id and nothing else, for tools take all
 * that it writes, even to stderr, as the id. */
#include "cmd/common/command.h"
#include "cmd/common/job_attributes.h"
#include "cmd/qsub/blocking.h"
#include "cmd/qsub/interactive.h"
#include "cmd/qsub/openpbs.h"
#include "cmd/qsub/program.h"
#include "cmd/qsub/server_defaults.h"
#include "cmd/qsub/site_config.h"
#include "lib/base/units.h"
#include "lib/script/directives.h"
#include "lib/script/job_values.h"
#include "lib/script/openpbs_options.h"
#include "lib/script/script.h"
#include "lib/torque/submit.h"
#include "lib/wire/locate.h"
#include "lib/wire/qsub_settings.h"
#include "lib/wire/refusals.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: qsub [-a date_time] [-A account_string] [-b secs]\n"
    "    [-c [ none | { enabled | periodic | shutdown |\n"
    "    depth=<int> | dir=<path> | interval=<minutes>}... ]\n"
    "    [-C directive_prefix] [-d path] [-D path]\n"
    "    [-e path] [-h] [-I] [-j oe|eo|n] [-k {oe}] [-K <kill delay seconds>] \n"
    "    [-l resource_list] [-m n|{abe}] [-M user_list] [-N jobname] [-o path] \n"
    "    [-p priority] [-P project] [-J range] [-q queue] [-r y|n] \n"
    "    [-S path] [-t number_to_submit] [-T type]  [-u user_list] [-w] path\n"
    "    [-W additional_attributes] [-v variable_list] [-V ] [-x] [-X] [-z] [script]\n\n";

static const char help[] =
    "usage: qsub [OPTION]... [SCRIPT | -- PROGRAM [ARGUMENT]...]\n"
    "Submits the script, or standard input, and prints the job's id. Options may also be #PBS "
    "lines.\n"
    "  -l NAME=VALUE  resources: nodes, select, walltime, mem; also runtime, deadline, origin\n"
    "  -L tasks=N:... a group of tasks, with lprocs, memory, gpus, place or maxtpn for each\n"
    "  -W NAME=VALUE  depend, stagein, stageout, umask, or another attribute\n"
    "  -W block=true  wait for the job, and exit with its status\n"
    "  -q QUEUE       the queue\n"
    "  -t, -J RANGE   an array, as in 1-10 or 1,3,5-9%4\n"
    "  -a DATE        the earliest start, as [[[[CC]YY]MM]DD]hhmm[.SS]\n"
    "  -h             hold it\n"
    "  -p N           its priority, from -1024 to 1023\n"
    "  -n             share its nodes with no other job\n"
    "  -N, -A, -P     its name, account and project\n"
    "  -v A=1,B       pass these variables; -V passes all\n"
    "  -o, -e PATH    where its output and errors go; -j oe joins them, and -k keeps them\n"
    "  -R oe          remove them if it succeeds\n"
    "  -d, -w DIR     where it starts, and its PBS_O_WORKDIR\n"
    "  -S SHELL       what runs it; -F gives the script arguments\n"
    "  -r y|n         whether it may be run again\n"
    "  -c interval=N  a checkpoint every N minutes\n"
    "  -m, -M         when mail is sent, and to whom\n"
    "  -K SECONDS     the time between SIGTERM and SIGKILL\n"
    "  -T NAME        run the site's prologue.NAME and epilogue.NAME\n"
    "  -I             an interactive job; with -x, SCRIPT is its command\n"
    "  -b SECONDS     keep trying to reach the server for this long\n"
    "  -C PREFIX      another prefix for directives\n"
    "  -z             print no id\n";

static const char *const defaults[][2] = {
    { "Checkpoint", "u" },   { "Hold_Types", "n" },         { "Join_Path", "n" },
    { "Keep_Files", "n" },   { "Mail_Points", "a" },        { "Priority", "0" },
    { "Rerunable", "TRUE" }, { "fault_tolerant", "FALSE" }, { "job_radix", "0" },
};

static const char *const copied_variables[] = { "PBS_O_HOME", "PBS_O_LOGNAME", "PBS_O_PATH",
                                                "PBS_O_MAIL", "PBS_O_SHELL",   "PBS_O_TZ",
                                                "PBS_O_LANG" };

struct qsub {
    struct command command;
    char **arguments;
    struct job_request request;
    struct script script;
    struct attribute_list config; /* torque.cfg */
    bool config_is_servers;       /* it has come from the server, which then runs the filter */
    struct attribute_list sent;
    struct submit_origin origin;
    int listener; /* of an interactive job; else 0 */
};

static const char *setting(const struct qsub *qsub, const char *name)
{
    return attributes_value(&qsub->request.settings, name, NULL);
}

static const char *configured(const struct qsub *qsub, const char *name)
{
    const char *value = attributes_value(&qsub->config, name, NULL);

    return value && *value ? value : NULL;
}

/* Makes the entry of that name, if there is one, the absolute path of a folder that exists. */
static int resolve_folder(struct qsub *qsub, struct attribute_list *list, const char *name,
                          struct error *err)
{
    const struct attribute *given = attributes_find(list, name, NULL);
    struct value value;

    if (!given)
        return 0;
    if (!is_folder(given->value) && !site_config_is(&qsub->config, "VALIDATEPATH", false)) {
        qsub->request.error_line = given->line;
        return error_set(err, ERR_INVALID, "cannot chdir to '%s': there is no such directory",
                         given->value);
    }
    value_open(&value);
    value_add_absolute(&value, &qsub->origin, given->value);
    value_close(&value, list, name);
    return 0;
}

static void write_environment(const struct qsub *qsub, struct value *list)
{
    for (char **entry = environ; *entry; entry++) {
        char *name = strndup(*entry, strcspn(*entry, "="));

        need_memory(name);
        /* Inside a job, PBS_O_ variables describe that job's submission and not this one. */
        if (strncmp(name, "PBS_O_", strlen("PBS_O_")) != 0 &&
            !attributes_find(&qsub->request.variables, name, NULL))
            value_add_variable(list, name, getenv(name));
        free(name);
    }
}

static void add_torques_origin(const struct qsub *qsub, struct value *list)
{
    value_add_variable(list, "PBS_O_INITDIR", setting(qsub, SETTING_START_DIR));
    value_add_variable(list, "PBS_O_ROOTDIR", setting(qsub, SETTING_ROOT_DIR));
    value_add_variable(list, "PBS_O_WORKDIR", attributes_value(&qsub->sent, "init_work_dir", NULL));
    value_add_variable(list, "PBS_O_HOST", qsub->origin.host);
    value_add_variable(list, "PBS_O_SERVER", *pbs_server ? pbs_server : qsub->origin.host);
    if (configured(qsub, "QSUBSENDUID"))
        fprintf(list->stream, ",PBS_O_UID=%u", getuid());
}

static void add_variables(struct qsub *qsub)
{
    const bool openpbs = command_is_openpbs();
    const struct attribute_list *variables = &qsub->request.variables;
    struct value list;

    value_open(&list);
    if (openpbs)
        openpbs_add_origin(&list, &qsub->origin);
    for (size_t i = 0; !openpbs && i < sizeof copied_variables / sizeof *copied_variables; i++)
        value_add_variable(&list, copied_variables[i],
                           getenv(copied_variables[i] + strlen("PBS_O_")));
    for (size_t i = 0; i < variables->count; i++)
        value_add_variable(&list, variables->items[i].name, variables->items[i].value);
    if (!openpbs)
        add_torques_origin(qsub, &list);
    if (setting(qsub, SETTING_EXPORT_ALL))
        write_environment(qsub, &list);
    value_close(&list, &qsub->sent, "Variable_List");
}

static void add_arguments(struct qsub *qsub)
{
    struct value line;

    value_open(&line);
    for (char **word = qsub->arguments; *word; word++) {
        value_separate(&line, ' ');
        fputs(*word, line.stream);
    }
    value_close(&line, &qsub->sent, "submit_args");
}

static void add_default(struct qsub *qsub, const char *name, const char *value)
{
    if (!attributes_find(&qsub->request.attributes, name, NULL))
        need_memory(attributes_set(&qsub->sent, name, NULL, value));
}

/* The stream that is joined to the other shows the path that was given for that one. */
static void add_joined_path(struct qsub *qsub)
{
    const char *join = attributes_value(&qsub->sent, ATTR_j, NULL);
    const bool to_output = strcmp(join, "oe") == 0;
    const char *path = attributes_value(&qsub->sent, to_output ? ATTR_o : ATTR_e, NULL);

    if (path && (to_output || strcmp(join, "eo") == 0))
        add_default(qsub, to_output ? ATTR_e : ATTR_o, path);
}

static void add_site_defaults(struct qsub *qsub)
{
    const struct group *group = configured(qsub, "QSUBSENDGROUPLIST") ? getgrgid(getgid()) : NULL;

    if (configured(qsub, "DEFAULTCKPT"))
        add_default(qsub, "Checkpoint", configured(qsub, "DEFAULTCKPT"));
    if (site_config_is(&qsub->config, "RERUNNABLEBYDEFAULT", false))
        add_default(qsub, "Rerunable", "FALSE");
    if (site_config_is(&qsub->config, "FAULT_TOLERANT_BY_DEFAULT", true))
        add_default(qsub, "fault_tolerant", "TRUE");
    if (group)
        add_default(qsub, "group_list", group->gr_name);
}

/* In Torque's order. */
static void build_attributes(struct qsub *qsub)
{
    const char *start_folder = setting(qsub, SETTING_START_DIR);

    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++)
        add_default(qsub, defaults[i][0], defaults[i][1]);
    add_site_defaults(qsub);
    add_arguments(qsub);
    add_default(qsub, "Job_Name", qsub->script.name);
    add_given_attributes(&qsub->sent, &qsub->request.attributes, &qsub->origin);
    if (!command_is_openpbs())
        add_joined_path(qsub);
    add_default(qsub, "init_work_dir", start_folder ? start_folder : qsub->origin.folder);
    need_memory(attributes_set(&qsub->sent, "submit_host", NULL, qsub->origin.host));
    add_given_resources(&qsub->sent, &qsub->request.attributes);
    add_variables(qsub);
}

static bool has_attribute(const struct qsub *qsub, const char *name)
{
    return attributes_find(&qsub->request.attributes, name, NULL) != NULL;
}

/* An interactive job's script only gives directives, and standard input is the user's. */
static int load_script(struct qsub *qsub, struct error *err)
{
    const bool is_program = program_is_given(&qsub->request);
    const char *path = qsub->request.script;

    if (is_program && has_attribute(qsub, "interactive"))
        return error_set(err, ERR_INVALID, "give an interactive job its command with -x");
    if (is_program) {
        program_prepare(&qsub->request, &qsub->script);
        return 0;
    }
    if (!has_attribute(qsub, "interactive") || (path && !has_attribute(qsub, "inter_cmd")))
        return command_is_openpbs() ? openpbs_load_script(&qsub->request, &qsub->script, err)
                                    : script_load(&qsub->script, path, err);
    qsub->script = (struct script){ need_memory(strdup("\n")), 1, "STDIN", "STDIN" };
    return 0;
}

/* What follows the @ of -q, else the site's SERVERHOST, else the local system. */
static const char *server_of(const struct qsub *qsub, const struct job_request *request)
{
    const char *destination = attributes_value(&request->settings, SETTING_QUEUE, NULL);
    const char *at = destination ? strchr(destination, '@') : NULL;
    const char *usual = configured(qsub, "SERVERHOST");

    return at ? at + 1 : usual ? usual : "";
}

static bool connect_for(struct qsub *qsub, const struct job_request *request)
{
    const char *asked = attributes_value(&request->settings, SETTING_RETRY, NULL);
    const char *patience = asked ? asked : configured(qsub, "CLIENTRETRY");

    if (patience)
        parse_integer(patience, 0, INT32_MAX, &qsub->command.patience, NULL);
    return command_connect(&qsub->command, server_of(qsub, request)) != 0;
}

/* The directives may say which server to ask, and for how long. They are read again afterwards, and
 * any fault in them is told then. So is a server that cannot be reached. */
static int fetch_config(struct qsub *qsub, size_t argument_count, struct error *err)
{
    struct job_request early = { .takes_program = true, .dialect = qsub->request.dialect };
    struct error ignored;

    if (qsub->config.count > 0 || !server_may_have_defaults(server_of(qsub, &qsub->request)))
        return 0;
    if (job_request_read(&early, qsub->arguments, argument_count, 0, &ignored) == 0)
        directives_read(&early, qsub->script.text, &ignored);
    qsub->config_is_servers = connect_for(qsub, &early);
    job_request_clear(&early);
    return qsub->config_is_servers ? site_config_fetch(&qsub->config, &qsub->command, err) : 0;
}

static int filter_script(struct qsub *qsub, struct error *err)
{
    const char *program = configured(qsub, QSUB_FILTER);

    if (!program)
        return 0;
    /* A filter must have something to pass on, and an interactive job may have no script. */
    if (qsub->script.length == 1 && *qsub->script.text == '\n') {
        free(qsub->script.text);
        qsub->script.text = format_text("#!/bin/sh\n");
        qsub->script.length = strlen(qsub->script.text);
    }

    char **words = qsub->arguments - 1;
    if ((qsub->config_is_servers
             ? submit_filter_ask(qsub->command.server, program, words, &qsub->script, err)
             : submit_filter_apply(program, words, &qsub->script, err)) == 0)
        return 0;
    qsub->request.exit_status = EXIT_FILTERED;
    return -1;
}

static void name_host(struct qsub *qsub)
{
    const char *host = configured(qsub, "QSUBHOST");
    const char *suffix = configured(qsub, "HOST_NAME_SUFFIX");
    char *name = format_text("%s%s", host ? host : qsub->origin.host, suffix ? suffix : "");

    snprintf(qsub->origin.host, sizeof qsub->origin.host, "%s", name);
    free(name);
}

static int prepare(struct qsub *qsub, size_t argument_count, struct error *err)
{
    struct job_request *request = &qsub->request;

    request->takes_program = true;
    request->dialect = command_dialect();
    if (job_request_read(request, qsub->arguments, argument_count, 0, err) < 0 ||
        site_config_read(&qsub->config, server_of(qsub, request), err) < 0 ||
        load_script(qsub, err) < 0 || fetch_config(qsub, argument_count, err) < 0 ||
        filter_script(qsub, err) < 0 || directives_read(request, qsub->script.text, err) < 0)
        return -1;
    if (command_is_openpbs() && openpbs_options_finish(request, err) < 0)
        return -1;
    qsub->listener = has_attribute(qsub, "interactive") ? interactive_prepare(request, err) : 0;
    if (qsub->listener < 0)
        return -1;
    if (origin_find(&qsub->origin, err) < 0 ||
        resolve_folder(qsub, &request->settings, SETTING_START_DIR, err) < 0 ||
        resolve_folder(qsub, &request->settings, SETTING_ROOT_DIR, err) < 0)
        return -1;
    name_host(qsub);
    return resolve_folder(qsub, &request->attributes, "init_work_dir", err);
}

static int report_own_error(const struct qsub *qsub, const struct error *err)
{
    const struct job_request *request = &qsub->request;
    struct location location;

    if (locate_system(NULL, &location, NULL) == 0)
        refusal_note(location.folder, "qsub", err->message);
    if (command_is_openpbs())
        return openpbs_report(&qsub->command, request, &qsub->script, err);
    if (request->error_line)
        fprintf(stderr, "qsub: %s:%d: %s\n", qsub->script.label, request->error_line, err->message);
    else if (*request->complaint)
        fprintf(stderr, "%s\n", request->complaint);
    else
        fprintf(stderr, "qsub: %s\n", err->message);
    if (err->code == ERR_USAGE && !request->error_line)
        fprintf(stderr, "\n%s", usage);
    if (err->code == ERR_USAGE)
        return EXIT_USAGE;
    if (err->pbs_code)
        return err->pbs_code % 256;
    return request->exit_status ? request->exit_status : EXIT_FAILURE;
}

static bool blocks(const struct qsub *qsub)
{
    const char *value = attributes_value(&qsub->sent, "block", NULL);
    int64_t flag;

    return value && !qsub->listener && parse_flag(value, &flag, NULL) == 0 && flag;
}

static void submit(struct qsub *qsub)
{
    struct command *command = &qsub->command;
    const char *pause = configured(qsub, "QSUBSLEEP");
    struct error err = { 0 };
    int64_t seconds;

    if (pause && parse_integer(pause, 0, INT32_MAX, &seconds, NULL) == 0)
        sleep((unsigned)seconds);
    if (!connect_for(qsub, &qsub->request))
        return;
    if (server_defaults_apply(command, &qsub->request, &err) < 0) {
        command_fail(command, err.pbs_code, "%s", err.message);
        return;
    }
    build_attributes(qsub);
    if (blocks(qsub))
        blocking_prepare();

    struct attropl *attributes = linked_attributes(&qsub->sent);
    char *id = submit_script_text(command->connection, attributes, qsub->script.text,
                                  qsub->script.length, setting(qsub, SETTING_QUEUE));

    if (!id && command_is_openpbs()) {
        command_refused(command, NULL);
    } else if (!id) {
        command_fail(command, pbs_errno, "submit error (%s)", command_cause(command));
    } else if (qsub->listener) {
        interactive_attend(command, qsub->listener, id);
    } else if (!setting(qsub, SETTING_QUIET) && (puts(id) < 0 || fflush(stdout) != 0)) {
        command_fail(command, 0, "submitted %s, but cannot print that: %s", id, strerror(errno));
        clearerr(stdout);
    }
    if (id && command->status == 0 && blocks(qsub))
        blocking_attend(command, id);
    free(attributes);
    free(id);
}

int main(int argc, char **argv)
{
    struct qsub qsub = {
        .command = { .name = "qsub", .usage = usage, .help = help, .reaches_partners = true },
        .arguments = argv + 1
    };
    struct error err = { 0 };

    if (command_describe(&qsub.command, argc, argv))
        return command_finish(&qsub.command);
    if (prepare(&qsub, (size_t)argc - 1, &err) < 0)
        qsub.command.status = report_own_error(&qsub, &err);
    else
        submit(&qsub);
    attributes_clear(&qsub.config);
    attributes_clear(&qsub.sent);
    job_request_clear(&qsub.request);
    script_clear(&qsub.script);
    return command_finish(&qsub.command);
}
