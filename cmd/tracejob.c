/* tracejob - prints what the logs in a system's folder say about jobs. It needs no server. */
#include "cmd/common/command.h"
#include "cmd/common/printable.h"
#include "lib/base/units.h"
#include "live/folder.h"
#include "live/job_history.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USAGE \
    "usage: tracejob [-a|s|l|m|q|v|z] [-c count] [-w size] [-p path] [-n days] " \
    "[-f filter_type] <JOBID>...\n"
#define MESSAGE_COLUMN 26
#define NARROWEST_MESSAGE 20
#define DEFAULT_EXCESSIVE 15

static const char help[] =
    USAGE "  -a, -s, -l, -m  leave out the accounting, server, scheduler or mom logs\n"
          "  -n days   how many days of logs to read (default 1)\n"
          "  -p path   the folder that holds the logs (default: the live system's)\n"
          "  -f type   hide a kind of event: error, system, admin, job, job_usage, security,\n"
          "            sched, debug, debug2, or a mask in hexadecimal; may be repeated\n"
          "  -z        hide messages that a job has more often than -c count (default 15)\n"
          "  -w size   fold at this column (default: the terminal's width; 0 never folds)\n"
          "  -q, -v    say nothing about the logs; or also name their damaged lines\n";

/* In the order of their bits. */
static const char *const event_names[] = { "error",    "system", "admin", "job",   "job_usage",
                                           "security", "sched",  "debug", "debug2" };

static const char source_letters[LOG_KINDS] = {
    [LOG_SERVER] = 'S', [LOG_SCHEDULER] = 'L', [LOG_MOM] = 'M', [LOG_ACCOUNTING] = 'A'
};

struct tracer {
    struct command command;
    struct history_search search;
    const char *folder; /* of -p */
    int32_t width, excessive;
    bool quiet, hide_excessive;
};

static int32_t read_count(const struct command *command, int option, int64_t min)
{
    struct error err;
    int64_t count;

    if (parse_integer(optarg, min, INT32_MAX, &count, &err) < 0)
        command_usage(command, "-%c: %s", option, err.message);
    return (int32_t)count;
}

static uint32_t read_filter(const struct command *command)
{
    char *end;
    const uint64_t mask = g_ascii_strtoull(optarg, &end, 16);

    for (size_t bit = 0; bit < G_N_ELEMENTS(event_names); bit++)
        if (g_ascii_strcasecmp(optarg, event_names[bit]) == 0)
            return 1U << bit;
    if (!g_ascii_isdigit(*optarg) || *end || mask > UINT32_MAX)
        command_usage(command, "-f: \"%s\" is no kind of event; --help lists them", optarg);
    return (uint32_t)mask;
}

static void read_option(struct tracer *tracer, int option)
{
    const char *source = memchr(source_letters, g_ascii_toupper((char)option), LOG_KINDS);

    if (source) {
        tracer->search.skipped[source - source_letters] = true;
    } else if (option == 'q' || option == 'v') {
        tracer->quiet = option == 'q';
        tracer->search.thorough = option == 'v';
    } else if (option == 'z') {
        tracer->hide_excessive = !tracer->hide_excessive;
    } else if (option == 'c') {
        tracer->excessive = read_count(&tracer->command, option, 1);
    } else if (option == 'w') {
        tracer->width = read_count(&tracer->command, option, 0);
    } else if (option == 'n') {
        tracer->search.days = read_count(&tracer->command, option, 1);
    } else if (option == 'f') {
        tracer->search.hidden_events |= read_filter(&tracer->command);
    } else {
        tracer->folder = optarg;
    }
}

static void complain(const char *message, void *context)
{
    const struct tracer *tracer = context;
    char *safe = printable(message);

    if (!tracer->quiet)
        fprintf(stderr, "%s\n", safe);
    free(safe);
}

/* Folds between words, so a long word sticks out. */
static void print_message(const char *text, int column, int32_t width)
{
    while (width > 0) {
        const size_t room = (size_t)MAX(width - column, NARROWEST_MESSAGE);
        const char *cut = strnlen(text, room + 1) > room ? memrchr(text, ' ', room + 1) : NULL;

        if (!cut && strnlen(text, room + 1) > room)
            cut = strchr(text, ' ');
        if (!cut || !cut[1])
            break;
        printf("%.*s\n%*s", (int)(cut - text), text, MESSAGE_COLUMN, "");
        text = cut + 1;
        column = MESSAGE_COLUMN;
    }
    puts(text);
}

static void print_job(const struct tracer *tracer, const struct history_line *lines, guint count)
{
    g_autoptr(GHashTable) repeats = g_hash_table_new(g_str_hash, g_str_equal);
    char *job = printable(lines->job);

    printf("\nJob: %s\n\n", job);
    free(job);
    for (guint i = 0; tracer->hide_excessive && i < count; i++)
        g_hash_table_insert(
            repeats, lines[i].message,
            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(repeats, lines[i].message)) + 1));
    for (guint i = 0; i < count; i++) {
        if (GPOINTER_TO_INT(g_hash_table_lookup(repeats, lines[i].message)) > tracer->excessive)
            continue;

        char *date = printable(lines[i].date);
        char *message = printable(lines[i].message);

        if (command_is_openpbs())
            date[strcspn(date, ".")] = '\0';
        print_message(message, printf("%-20s %c    ", date, source_letters[lines[i].kind]),
                      tracer->width);
        free(date);
        free(message);
    }
}

static int find_folder(const struct tracer *tracer, const struct job_id *job,
                       struct location *location, struct error *err)
{
    if ((tracer->folder ? locate_folder(tracer->folder, location, err)
                        : locate_system(job->server, location, err)) < 0)
        return -1;
    if (folder_live_access(location->folder).proxy)
        return error_set(err, ERR_STATE,
                         "%s leads to another machine's system, whose logs are there",
                         location->folder);
    return folder_confirm(location, err);
}

static void trace(struct tracer *tracer, const char *operand)
{
    struct history_search search = tracer->search;
    struct location location;
    struct job_id job;
    struct error err;
    const bool reservation = *operand && strchr("RS", *operand) && g_ascii_isdigit(operand[1]);
    const char *letter = !reservation ? "" : *operand == 'R' ? "R" : "S";

    if (job_id_parse(operand + reservation, &job, &err) < 0 ||
        find_folder(tracer, &job, &location, &err) < 0) {
        command_fail(&tracer->command, 0, "%s", err.message);
        return;
    }
    search.folder = location.folder;

    g_autoptr(GArray) history = job_history(&search, letter, &job);
    const struct history_line *lines = (const void *)history->data;
    for (guint first = 0, end = 0; first < history->len; first = end) {
        while (end < history->len && g_str_equal(lines[end].job, lines[first].job))
            end++;
        print_job(tracer, lines + first, end - first);
    }
}

int main(int argc, char *argv[])
{
    struct tracer tracer = {
        .command = { .name = "tracejob",
                     .options = ":aslmqvzc:w:p:n:f:",
                     .unsupported = "",
                     .usage = USAGE,
                     .help = help },
        .search = { .days = 1, .complain = complain, .context = &tracer },
        .excessive = DEFAULT_EXCESSIVE,
        .quiet = command_is_openpbs(),
    };
    struct winsize terminal;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0)
        tracer.width = terminal.ws_col;
    for (int option; (option = command_next_option(&tracer.command, argc, argv)) != -1;)
        read_option(&tracer, option);
    if (optind == argc)
        command_usage(&tracer.command, NULL);
    for (int i = optind; i < argc; i++)
        trace(&tracer, argv[i]);
    return command_finish(&tracer.command);
}
