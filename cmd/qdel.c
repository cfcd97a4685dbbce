/* qdel - deletes jobs. */
#include "cmd/common/command.h"
#include "lib/base/openpbs.h"
#include "lib/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] = "usage: qdel [{ -a | -c | -p | -t | -W delay | -m message}] "
                            "[-b retry_seconds] [<JOBID>[<JOBID>]|'all'|'ALL']...\n"
                            "       -a -c, -m, -p, -t, and -W are mutually exclusive\n";

static const char help[] =
    "usage: qdel [-b SECONDS] [-a | -m MESSAGE | -p | -t RANGE | -W SECONDS] "
    "{JOB | all}[@SERVER]...\n"
    "       qdel [-b SECONDS] -c\n"
    "  -a  do not wait for the job to end\n"
    "  -b  keep trying to reach the server for this long\n"
    "  -c  forget the jobs that have completed\n"
    "  -m  give a reason\n"
    "  -p  purge: drop the job without asking its nodes\n"
    "  -t  delete only these elements of an array, as in 1,4-6\n"
    "  -W  the time between SIGTERM and SIGKILL; with \"force\", none\n"
    "  -x  forget the job too, even if it has completed\n";

/* Apart from -b there is one option at most, which travels as the request's extension. */
struct qdel {
    struct command command;
    int option;
    char *extension;
    bool forgets; /* -x, which goes with any of them */
};

static void check_message(const struct command *command, const char *message)
{
    static const char *const orders[] = { DELDELAY, DELPURGE, DELASYNC, PURGECOMP, ARRAY_RANGE };

    for (size_t i = 0; i < sizeof orders / sizeof orders[0]; i++)
        if (strstr(message, orders[i]))
            command_usage(command, "the server would take '%s' in a message for an option",
                          orders[i]);
}

static int64_t read_seconds(const struct command *command, int option, const char *text)
{
    int64_t seconds;
    struct error err;

    if (parse_integer(text, 0, INT32_MAX, &seconds, &err) < 0)
        command_usage(command, "option -%c: %s", option, err.message);
    return seconds;
}

static char *extension_for(const struct command *command, int option, const char *argument)
{
    switch (option) {
    case 'a':
        return format_text(DELASYNC);
    case 'c':
        return format_text(PURGECOMP "%lld", (long long)time(NULL));
    case 'm':
        check_message(command, argument);
        return format_text("%s", argument);
    case 'p':
        return format_text(DELPURGE "1");
    case 't':
        return command_array_range(command, argument);
    case 'W':
        if (strcmp(argument, "force") == 0)
            return format_text(DELDELAY "0");
        if (command_is_openpbs())
            command_usage(command, "illegal -W value");
        return format_text(DELDELAY "%lld", (long long)read_seconds(command, option, argument));
    default:
        return NULL;
    }
}

static void read_options(struct qdel *qdel, int argc, char *argv[])
{
    const char *argument = "";

    for (int option; (option = command_next_option(&qdel->command, argc, argv)) != -1;) {
        if (option == 'b') {
            qdel->command.patience = read_seconds(&qdel->command, option, optarg);
            continue;
        }
        qdel->forgets |= option == 'x';
        if (option == 'W' && strstr(optarg, "suppress_email=") == optarg)
            command_say(&qdel->command, "qdel: suppress_email is ignored");
        if (option == 'x' || (option == 'W' && strstr(optarg, "suppress_email=") == optarg))
            continue;
        if (qdel->option)
            command_usage(&qdel->command, NULL);
        qdel->option = option;
        argument = optarg;
    }
    if (qdel->option == 'c' && optind < argc)
        command_usage(&qdel->command, "option -c is for all completed jobs, and takes no id");
    if (qdel->option != 'c' && optind == argc)
        command_usage(&qdel->command, NULL);
    qdel->extension = extension_for(&qdel->command, qdel->option, argument);
}

static void delete_job(struct qdel *qdel, int connection, char *id, const char *operand)
{
    if (!connection)
        return;

    const bool deleted = pbs_deljob(connection, id, qdel->extension) == 0;
    const bool forgetting = qdel->forgets && (deleted || pbs_errno == PBSE_BADSTATE ||
                                              pbs_errno == OPENPBS_JOB_FINISHED);

    if (forgetting ? pbs_deljob(connection, id, DELPURGE "1") == 0 || deleted : deleted)
        return;
    if (command_is_openpbs())
        command_fail(&qdel->command, pbs_errno, "%s %s", command_cause(&qdel->command), id);
    else if (pbs_errno == PBSE_UNKJOBID && *operand)
        command_fail(&qdel->command, pbs_errno, "nonexistent job id: %.*s",
                     (int)strcspn(operand, "\r\n"), operand);
    else
        command_refused(&qdel->command, id);
}

/* PBS Pro's 8[3-4] is "-t 3-4 8[]". Returns whether the operand is of that form. */
static bool delete_range(struct qdel *qdel, const char *operand)
{
    struct command *command = &qdel->command;
    const char *open = strchr(operand, '[');
    const size_t length = open ? strspn(open + 1, "0123456789-:,") : 0;
    char id[JOB_ID_SIZE];

    if (!open || qdel->option == 't' || open[1 + length] != ']' ||
        strspn(open + 1, "0123456789") == length)
        return false;

    char *array = format_text("%.*s[%s", (int)(open - operand), operand, open + 1 + length);
    char *range = format_text(ARRAY_RANGE "%.*s", (int)length, open + 1);
    const int connection = command_find_job(command, array, id);

    if (connection && pbs_deljob(connection, id, range) != 0)
        command_refused(command, operand);
    free(range);
    free(array);
    return true;
}

static void delete_operand(struct qdel *qdel, const char *operand)
{
    struct destination word;
    char id[JOB_ID_SIZE];
    const bool all = !command_is_openpbs() && destination_parse(operand, &word, NULL) == 0 &&
                     (strcmp(word.queue, "all") == 0 || strcmp(word.queue, "ALL") == 0);

    if (delete_range(qdel, operand))
        return;
    if (!all)
        delete_job(qdel, command_find_job(&qdel->command, operand, id), id, operand);
    else if (qdel->option == 't')
        command_fail(&qdel->command, 0, "option -t needs the id of an array, not '%s'", operand);
    else
        delete_job(qdel, command_connect(&qdel->command, word.server), "all", operand);
}

int main(int argc, char *argv[])
{
    struct qdel qdel = {
        .command = { .name = "qdel", .options = ":ab:cm:pt:W:x", .usage = usage, .help = help }
    };

    read_options(&qdel, argc, argv);
    if (qdel.option == 'c')
        delete_job(&qdel, command_connect(&qdel.command, ""), "", "");
    for (int i = optind; i < argc; i++)
        delete_operand(&qdel, argv[i]);
    free(qdel.extension);
    return command_finish(&qdel.command);
}
