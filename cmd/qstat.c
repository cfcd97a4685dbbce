/* qstat - shows the status of jobs, queues and servers. */
#include "cmd/common/command.h"
#include "cmd/common/status.h"
#include "cmd/qstat/estimates.h"
#include "cmd/qstat/formats.h"
#include "cmd/qstat/openpbs.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define USAGE_LINE(text) "                          qstat " text "\n"

/* clang-format off */
static const char usage[] = "usage: \n"
    USAGE_LINE("[-f [-1]] [-W site_specific] [-x] [ job_identifier... | destination... ]")
    USAGE_LINE("[-a|-i|-r|-e] [-u user] [-n [-1]] [-s] [-t] [-G|-M] [-R] "
               "[job_id... | destination...]")
    USAGE_LINE("-Q [-f [-1]] [-W site_specific] [ destination... ]")
    USAGE_LINE("-q [-G|-M] [ destination... ]")
    USAGE_LINE("-B [-f [-1]] [-W site_specific] [ server_name... ]")
    USAGE_LINE("-t");
/* clang-format on */

static const char help[] =
    "usage: qstat [OPTION]... [JOB[@SERVER] | QUEUE[@SERVER] | @SERVER]...\n"
    "       qstat {-Q | -q} [OPTION]... [QUEUE[@SERVER] | @SERVER]...\n"
    "       qstat -B [OPTION]... [SERVER]...\n"
    "Formats:\n"
    "  -f       every attribute; -1 does not fold long lines\n"
    "  -x       every attribute, as XML\n"
    "  -F json  every attribute, as PBS Pro's JSON\n"
    "  -F dsv   every attribute, on one line, joined by a bar or by the text of -D\n"
    "  -w       whole names in tables, and with -f no folding\n"
    "  -a       the wide table, which -i -r -u -n -s -R -G and -M also choose\n"
    "  -n       with each job's hosts; -1 keeps them on its line\n"
    "  -s       with each job's comment\n"
    "  -T       with each waiting job's expected start, in place of the time used\n"
    "  -R       with disk reservations\n"
    "  -G, -M   with sizes in gigabytes, or in megawords\n"
    "  -Q, -q   queues: their jobs by state, or their limits\n"
    "  -B       servers\n"
    "Jobs:\n"
    "  -i, -r   only those that wait, or that run\n"
    "  -u LIST  only those of these users\n"
    "  -c       not the completed ones\n"
    "  -H       only the completed ones, in the wide table\n"
    "  -J       only arrays, or with -t only their elements\n"
    "  -E       in the order of their numbers, even if the ids are given in another\n"
    "  -e       only those in execution queues, with the elements of arrays\n"
    "  -t       the elements of arrays\n"
    "  -C       let the server shorten the status of jobs that have not changed\n"
    "  -l       whole ids, as always\n"
    "  -W TEXT  ignored\n";

struct qstat {
    struct command command;
    bool given[UCHAR_MAX + 1]; /* by the option's letter */
    char *users;
    const char *document, *delimiter; /* of -F and -D */
    const struct format *format;
    struct view view;
    struct attrl *wanted;
    char extension[64];
    bool server_known; /* view.server is that of the present connection */
    char known_server[PATH_MAX];
};

static size_t count_given(const struct qstat *qstat, const char *letters)
{
    size_t count = 0;

    for (; *letters; letters++)
        count += qstat->given[(unsigned char)*letters];
    return count;
}

static void check_options(const struct qstat *qstat)
{
    static const char *const exclusive[] = { "QqB", "irH", "GM" };
    const bool whole = count_given(qstat, "fxF");
    bool conflict = (count_given(qstat, "QqB") && count_given(qstat, "airunsRHJT")) ||
                    (count_given(qstat, "QB") && count_given(qstat, "GM")) ||
                    (qstat->given['q'] && whole);

    for (size_t i = 0; i < sizeof exclusive / sizeof exclusive[0]; i++)
        conflict |= count_given(qstat, exclusive[i]) > 1;
    if (conflict)
        command_usage(&qstat->command, "conflicting options.");
    if (qstat->given['1'] && !whole && !qstat->given['n'])
        command_usage(&qstat->command, "option -1 needs -f or -n");
}

static const struct format *choose_format(const struct qstat *qstat)
{
    const bool *given = qstat->given;

    /* Beside -F, -x is PBS Pro's and asks for finished jobs, which are always shown. */
    if (given['F'] && strcasecmp(qstat->document, "dsv") == 0)
        return &format_dsv;
    if (given['F'])
        return given['Q'] || given['B'] ? &format_json : &format_json_jobs;
    if (given['x'] || given['f'])
        return given['x'] ? &format_xml : &format_full;
    if (given['Q'] || given['q'])
        return given['Q'] ? &format_queues : &format_queue_limits;
    if (given['B'])
        return &format_servers;
    return count_given(qstat, "airunsRGMHT") ? &format_jobs_wide : &format_jobs;
}

static void read_options(struct qstat *qstat, int argc, char *argv[])
{
    const bool *given = qstat->given;

    for (int option; (option = command_next_option(&qstat->command, argc, argv)) != -1;) {
        qstat->given[option] = true;
        if (option == 'u')
            qstat->users = optarg;
        else if (option == 'F')
            qstat->document = optarg;
        else if (option == 'D')
            qstat->delimiter = optarg;
        else if (option == 'W')
            command_say(&qstat->command, "qstat: option -W is ignored");
    }
    if (qstat->document && strcasecmp(qstat->document, "dsv") != 0 &&
        strcasecmp(qstat->document, "json") != 0)
        command_usage(&qstat->command, "option -F: the formats are json and dsv, not '%s'",
                      qstat->document);
    check_options(qstat);
    qstat->format = choose_format(qstat);
    qstat->view = (struct view){
        .kind = given['B']                 ? MGR_OBJ_SERVER
                : given['Q'] || given['q'] ? MGR_OBJ_QUEUE
                                           : MGR_OBJ_JOB,
        .one_line = given['1'] || (given['w'] && given['f']),
        .whole_names = given['w'],
        .delimiter = qstat->delimiter ? qstat->delimiter : "|",
        .hosts = given['n'],
        .comments = given['s'],
        .disks = given['R'],
        .size_unit = given['G']   ? SIZES_IN_GIGABYTES
                     : given['M'] ? SIZES_IN_MEGAWORDS
                                  : SIZES_AS_GIVEN,
    };
    snprintf(qstat->extension, sizeof qstat->extension, "%s%s",
             given['e'] || getenv("PBS_QSTAT_EXECONLY") ? EXECQUEONLY
             : given['t']                               ? ""
                                                        : "summarize_arrays",
             given['C'] ? "C" : "");
}

static void list_wanted(const struct qstat *qstat, struct attribute_list *wanted)
{
    if (!qstat->format->wanted)
        return;

    char *const names =
        format_text("%s%s%s", qstat->format->wanted, qstat->view.hosts ? " " ATTR_exechost : "",
                    qstat->view.comments ? " " ATTR_comment : "");
    char *rest = names;

    for (const char *name; (name = strsep(&rest, " "));)
        need_memory(attributes_append(wanted, name, NULL, ""));
    free(names);
}

/* Each server gets its own heading. A server that will not describe itself still has a name. */
static void ask_for_heading(struct qstat *qstat)
{
    if (!qstat->format->headed_by_server ||
        (qstat->server_known && strcmp(qstat->known_server, qstat->command.server) == 0))
        return;
    pbs_statfree(qstat->view.server);
    qstat->view.server = pbs_statserver(qstat->command.connection, NULL, NULL);
    json_decref(qstat->view.estimates);
    qstat->view.estimates = qstat->given['T'] ? estimates_fetch(&qstat->command) : NULL;
    qstat->view.header_printed = false;
    qstat->server_known = true;
    memcpy(qstat->known_server, qstat->command.server, sizeof qstat->known_server);
}

static bool is_left_out(const struct qstat *qstat, const struct batch_status *object)
{
    const bool complete = list_has(status_value(object, ATTR_state, NULL), "C");

    return qstat->given[complete ? 'c' : 'H'] || (qstat->given['J'] && !strchr(object->name, '['));
}

/* Freeing a long list takes nearly half as long as printing it, so the last is left to the exit.
 * Its head is freed, for a leak checker would not look into that. */
static void discard(struct batch_status *list)
{
    static struct batch_status *left;

    if (!list)
        return;
    pbs_statfree(left);
    left = list->next;
    list->next = NULL;
    pbs_statfree(list);
}

/* Prints and takes what a status call has just returned. Returns false if that failed. */
static bool show(struct qstat *qstat, struct batch_status *list)
{
    const struct format *format = qstat->format;

    if (pbs_errno != PBSE_NONE)
        return false;
    if (format->begin)
        format->begin(&qstat->view, qstat->command.connection);
    for (const struct batch_status *object = list; object; object = object->next) {
        if (is_left_out(qstat, object))
            continue;
        if (format->header && !qstat->view.header_printed)
            fputs(format->header, stdout);
        format->print(&qstat->view, object);
        qstat->view.header_printed = true;
    }
    discard(list);
    return true;
}

static void show_job(struct qstat *qstat, const char *operand)
{
    char id[JOB_ID_SIZE];
    const int connection = command_find_job(&qstat->command, operand, id);

    if (!connection)
        return;
    ask_for_heading(qstat);
    if (show(qstat, pbs_statjob(connection, id, qstat->wanted, qstat->extension)))
        return;

    const bool unknown = pbs_errno == PBSE_UNKJOBID;

    command_refused(&qstat->command, id);
    /* PBS Pro's tools parse the output whatever the exit status. */
    if (unknown && qstat->format == &format_json_jobs)
        format_json_jobs.begin(&qstat->view, connection);
}

static struct attropl *add_criterion(struct attropl *criterion, struct attropl *next, char *name,
                                     char *value)
{
    *criterion = (struct attropl){ .next = next, .name = name, .value = value, .op = EQ };
    return value ? criterion : next;
}

static void show_jobs_at(struct qstat *qstat, int connection, char *queue)
{
    char *states = qstat->given['r'] ? "RS" : qstat->given['i'] ? "EHQTW" : NULL;
    struct attropl of_users, in_states, in_queue;
    struct attropl *criteria = add_criterion(&of_users, NULL, ATTR_u, qstat->users);

    criteria = add_criterion(&in_states, criteria, ATTR_state, states);
    criteria = add_criterion(&in_queue, criteria, ATTR_q, *queue ? queue : NULL);
    ask_for_heading(qstat);
    if (show(qstat, criteria
                        ? pbs_selstatattr(connection, criteria, qstat->wanted, qstat->extension)
                        : pbs_statjob(connection, NULL, qstat->wanted, qstat->extension)))
        return;
    if (pbs_errno == PBSE_UNKQUE)
        command_fail(&qstat->command, pbs_errno, "Unknown queue destination %s", queue);
    else
        command_refused(&qstat->command, *queue ? queue : NULL);
}

static void show_destination(struct qstat *qstat, const char *operand)
{
    struct destination destination;
    const int connection = command_find_queue(&qstat->command, operand, &destination);

    if (!connection)
        return;
    if (qstat->view.kind == MGR_OBJ_JOB)
        show_jobs_at(qstat, connection, destination.queue);
    else if (!show(qstat, pbs_statque(connection, destination.queue, NULL, NULL)))
        command_refused(&qstat->command, "");
}

static void show_server(struct qstat *qstat, const char *operand)
{
    const int connection = command_connect(&qstat->command, operand + (*operand == '@'));

    if (connection && !show(qstat, pbs_statserver(connection, NULL, NULL)))
        command_refused(&qstat->command, NULL);
}

static void show_operand(struct qstat *qstat, const char *operand)
{
    const char first = operand[strspn(operand, " \t\r\n")];

    if (qstat->view.kind == MGR_OBJ_SERVER)
        show_server(qstat, operand);
    else if (qstat->view.kind == MGR_OBJ_JOB && isdigit((unsigned char)first))
        show_job(qstat, operand);
    else
        show_destination(qstat, operand);
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

int main(int argc, char *argv[])
{
    struct qstat qstat = { .command = { .name = "qstat",
                                        .options = ":1aBcCD:eEfF:GHiJlMnqQrRstTu:wW:x",
                                        .unsupported = "p",
                                        .usage = usage,
                                        .help = help,
                                        .version_on_stdout = true } };
    struct attribute_list wanted = { 0 };

    if (command_is_openpbs())
        return openpbs_qstat(argc, argv);
    read_options(&qstat, argc, argv);
    list_wanted(&qstat, &wanted);
    qstat.wanted = linked_attributes(&wanted);
    if (qstat.given['E'])
        qsort((void *)(argv + optind), (size_t)(argc - optind), sizeof *argv, by_number);
    if (optind == argc)
        show_operand(&qstat, "");
    for (int i = optind; i < argc; i++)
        show_operand(&qstat, argv[i]);
    if (qstat.format->end)
        qstat.format->end(&qstat.view);
    pbs_statfree(qstat.view.server);
    json_decref(qstat.view.estimates);
    free(qstat.wanted);
    attributes_clear(&wanted);
    return command_finish(&qstat.command);
}
