#include "cmd/common/command.h"

#include "cmd/common/examples.h"
#include "cmd/common/openpbs.h"
#include "cmd/common/printable.h"
#include "lib/base/openpbs.h"
#include "lib/wire/locate.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_STATUSES 256
#define RETRY_SECONDS 5

enum { OPTION_HELP = UCHAR_MAX + 1, OPTION_VERSION };

enum dialect command_dialect(void)
{
    static enum dialect dialect;
    static bool known;
    struct location location;

    if (known)
        return dialect;
    known = true;
    if (locate_system(NULL, &location, NULL) == 0 && !location.port && *location.name)
        dialect = locate_dialect(location.folder);
    else if (getenv(LOCATE_DIALECT_VARIABLE))
        dialect_parse(getenv(LOCATE_DIALECT_VARIABLE), &dialect, NULL);
    return dialect;
}

bool command_is_openpbs(void)
{
    return command_dialect() == DIALECT_OPENPBS;
}

const char *command_server_name(void)
{
    static struct location location;
    const char *stated = getenv("PBS_SERVER");

    if (locate_system(NULL, &location, NULL) == 0 && *location.name)
        return location.name;
    return stated && *stated ? stated : pbs_default();
}

/* NULL where the command is as in Torque. */
static const struct openpbs_command *openpbs_form(const struct command *command)
{
    return command_is_openpbs() ? openpbs_command_find(command->name) : NULL;
}

/* name may be NULL. */
__attribute__((format(printf, 2, 0))) static void complain(const char *name, const char *format,
                                                           va_list args)
{
    char message[4096];

    vsnprintf(message, sizeof message, format, args);

    char *safe = printable(message);

    fflush(stdout);
    fprintf(stderr, "%s%s%s\n", name ? name : "", name ? ": " : "", safe);
    free(safe);
}

void command_usage(const struct command *command, const char *format, ...)
{
    if (format) {
        va_list args;

        va_start(args, format);
        complain(command->name, format, args);
        va_end(args);
    }

    const struct openpbs_command *form = openpbs_form(command);

    fputs(form ? form->usage : command->usage, stderr);
    exit(form ? form->usage_status : EXIT_USAGE);
}

static _Noreturn void refuse_option(const struct command *command, const char *word)
{
    if (optopt == 0 || optopt >= OPTION_HELP)
        command_usage(command, "unrecognized option '%s'", word);
    if (openpbs_form(command) || !command->unsupported || !strchr(command->unsupported, optopt))
        command_usage(command, "invalid option -- '%c'", optopt);
    fprintf(stderr, "%s: option -%c is not supported\n%s", command->name, optopt, command->help);
    exit(EXIT_USAGE);
}

/* Scripts compare the first line with Torque's releases. */
static void print_version(const struct command *command)
{
    if (command_is_openpbs()) {
        puts("pbs_version = " OPENPBS_VERSION);
        return;
    }
    fputs("Version: " TORQUE_VERSION "\nCommit: " PACKAGE_NAME "-" PACKAGE_VERSION "\n",
          command->version_on_stdout ? stdout : stderr);
}

static void print_help(const struct command *command)
{
    const struct openpbs_command *form = openpbs_form(command);

    /* A command with options of its own for both dialects has Torque's in its help. */
    printf("%s\n%s\n", form && (command->options || command->usage) ? form->usage : command->help,
           command_example(command->name));
}

bool command_describe(const struct command *command, int argc, char *argv[])
{
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        print_help(command);
    else if (argc == 2 && (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "--about") == 0))
        print_version(command);
    else
        return false;
    return true;
}

int command_next_option(const struct command *command, int argc, char *argv[])
{
    static const struct option long_options[] = {
        { "help", no_argument, NULL, OPTION_HELP },
        { "version", no_argument, NULL, OPTION_VERSION },
        { "about", no_argument, NULL, OPTION_VERSION },
        { 0 },
    };
    const struct openpbs_command *form = openpbs_form(command);
    const int option =
        getopt_long(argc, argv, form ? form->options : command->options, long_options, NULL);

    switch (option) {
    case OPTION_HELP:
        print_help(command);
        exit(EXIT_SUCCESS);
    case OPTION_VERSION:
        print_version(command);
        exit(EXIT_SUCCESS);
    case ':':
        command_usage(command, "option requires an argument -- '%c'", optopt);
    case '?':
        refuse_option(command, argv[optind - 1]);
    default:
        return option;
    }
}

void command_say(const struct command *command, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!command->quiet)
        complain(NULL, format, args);
    va_end(args);
}

void command_note_failure(struct command *command, int32_t pbs_code)
{
    if (command_is_openpbs()) {
        const int status = openpbs_error_number(pbs_code) % EXIT_STATUSES;

        /* Of OpenPBS's commands, only pbsnodes does not exit with the server's number. */
        command->status = status > 0 && command->refusal_status != 1 ? status : EXIT_FAILURE;
        return;
    }

    const int usual = pbs_code % EXIT_STATUSES > 0 ? pbs_code % EXIT_STATUSES : EXIT_FAILURE;
    const int own = command->connection ? command->refusal_status : command->outage_status;

    /* Tools take an unknown id's status to mean that jobs ended, so it never hides another. */
    if (pbs_code != PBSE_UNKJOBID || command->status == 0)
        command->status = pbs_code && own ? own : usual;
}

void command_fail(struct command *command, int32_t pbs_code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!command->quiet)
        complain(command->name, format, args);
    va_end(args);
    command_note_failure(command, pbs_code);
}

const char *command_cause(const struct command *command)
{
    const char *text = pbs_geterrmsg(command->connection);

    if (command_is_openpbs())
        return text && pbs_errno != PBSE_UNKJOBID && pbs_errno != PBSE_EOF
                   ? text
                   : openpbs_error_text(pbs_errno);
    return text && pbs_errno != PBSE_UNKJOBID ? text : pbs_strerror(pbs_errno);
}

void command_refused(struct command *command, const char *object)
{
    if (pbs_errno == OPENPBS_JOB_FINISHED)
        object = NULL;
    command_fail(command, pbs_errno, "%s%s%s", command_cause(command), object ? " " : "",
                 object ? object : "");
}

static void disconnect(struct command *command)
{
    if (command->connection)
        pbs_disconnect(command->connection);
    command->connection = 0;
}

static void report_openpbs_outage(struct command *command, int handle)
{
    char *text = need_memory(openpbs_outage_text(
        command->name, *command->server ? command->server : command_server_name()));

    command_say(command, "%s",
                -handle == ECONNREFUSED ? "Connection refused" : pbs_geterrmsg(handle));
    command_say(command, "%s", text);
    command->status = openpbs_outage_status(command->name);
    free(text);
}

static bool is_called(const char *server, const char *name)
{
    const size_t length = strlen(name);

    return strncmp(server, name, length) == 0 &&
           (!server[length] || length == strcspn(server, "."));
}

/* Any other name stands for the local system. */
static bool is_partner(const char *server)
{
    struct location location;
    char path[PATH_MAX + sizeof LOCATE_PARTNERS];
    bool found = false;

    if (!*server || locate_is_address(server) || locate_system(NULL, &location, NULL) < 0 ||
        is_called(location.name, server))
        return false;
    snprintf(path, sizeof path, "%s/" LOCATE_PARTNERS, location.folder);

    DIR *marks = opendir(path);

    if (!marks)
        return false;
    for (const struct dirent *mark; !found && (mark = readdir(marks));)
        found = is_called(mark->d_name, server);
    closedir(marks);
    return found;
}

int command_connect(struct command *command, const char *server)
{
    if (command->tried && strcmp(command->server, server) == 0)
        return command->connection;
    disconnect(command);
    command->tried = true;
    snprintf(command->server, sizeof command->server, "%s", server);
    if (!command->reaches_partners && is_partner(server)) {
        command_fail(command, 0,
                     "%s is another server; give the command there, or name a job that was routed "
                     "there by its id alone",
                     server);
        return 0;
    }

    int handle = pbs_connect(command->server);

    for (int64_t left = command->patience; handle < 0 && left > 0; left -= RETRY_SECONDS) {
        sleep(left < RETRY_SECONDS ? (unsigned)left : RETRY_SECONDS);
        handle = pbs_connect(command->server);
    }
    if (handle < 0 && command_is_openpbs())
        report_openpbs_outage(command, handle);
    else if (handle < 0)
        command_fail(command, -handle, "%s", pbs_geterrmsg(handle));
    else
        command->connection = handle;
    return command->connection;
}

int command_find_job(struct command *command, const char *operand, char id[JOB_ID_SIZE])
{
    struct job_id job;
    struct error err;

    if (job_id_parse(operand, &job, &err) < 0) {
        command_fail(command, 0, "%s", err.message);
        return 0;
    }

    const int connection = command_connect(command, job.server);

    job_id_format(&job, pbs_server, id);
    return connection;
}

int command_find_queue(struct command *command, const char *operand,
                       struct destination *destination)
{
    struct error err;

    if (destination_parse(operand, destination, &err) == 0)
        return command_connect(command, destination->server);
    command_fail(command, 0, "%s", err.message);
    return 0;
}

int command_for_each_job(struct command *command, int argc, char *argv[], job_action *act,
                         void *settings)
{
    if (optind >= argc)
        command_usage(command, NULL);
    for (int i = optind; i < argc; i++) {
        char id[JOB_ID_SIZE];
        const int connection = command_find_job(command, argv[i], id);

        if (connection && act(connection, id, settings) != 0)
            command_refused(command, id);
    }
    return command_finish(command);
}

int command_finish(struct command *command)
{
    disconnect(command);
    if (fflush(stdout) != 0 || ferror(stdout))
        command_fail(command, 0, "cannot write the output: %s", strerror(errno));
    return command->status;
}

void *need_memory(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

char *format_text(const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);
    return need_memory(text);
}

/* Without a range, the request would act on the whole array. */
char *command_array_range(const struct command *command, const char *range)
{
    if (!*range)
        command_usage(command, "option -t: the range is empty");
    return format_text(ARRAY_RANGE "%s", range);
}

void *linked_attributes(const struct attribute_list *list)
{
    struct attrl *linked = list->count ? need_memory(calloc(list->count, sizeof *linked)) : NULL;

    for (size_t i = 0; i < list->count; i++) {
        const struct attribute *item = &list->items[i];

        linked[i] = (struct attrl){ .next = i + 1 < list->count ? &linked[i + 1] : NULL,
                                    .name = item->name,
                                    .resource = item->resource,
                                    .value = item->value,
                                    .op = item->op };
    }
    return linked;
}
