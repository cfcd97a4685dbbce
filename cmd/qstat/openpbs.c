#include "cmd/qstat/openpbs.h"

#include "cmd/qstat/estimates.h"
#include "cmd/qstat/openpbs_formats.h"
#include "lib/base/openpbs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WIDE_TABLE "aGHiMnrsTu1" /* the options that choose it */

static const char help[] =
    "usage: qstat [OPTION]... [JOB[@SERVER] | QUEUE[@SERVER] | @SERVER]...\n"
    "       qstat {-Q | -q | -B} [OPTION]... [QUEUE | SERVER]...\n"
    "  -f          every attribute; -F json or -F dsv [-D TEXT] for programs\n"
    "  -a          the wide table, which -i -r -H -T -u -n -s -G and -M also choose\n"
    "  -n, -s      with each job's hosts, or its comment; -1 keeps them on its line\n"
    "  -w          wider columns, and no folding\n"
    "  -T          when each queued job is expected to start\n"
    "  -p          how much of each job is done\n"
    "  -x          with finished jobs\n"
    "  -i, -r, -H  only those that wait, that run, or that have finished\n"
    "  -u LIST     only those of these users\n"
    "  -J, -t      only arrays; with their members\n"
    "  -E          the ids in order\n"
    "  -Q, -q, -B  queues, their limits, or servers\n";

struct qstat {
    struct command command;
    struct openpbs_view view;
    openpbs_printer *print;
    const char *users;
    struct attrl *wanted;
};

static size_t count_given(const struct qstat *qstat, const char *letters)
{
    size_t count = 0;

    for (; *letters; letters++)
        count += qstat->view.given[(unsigned char)*letters];
    return count;
}

static void check_options(const struct qstat *qstat)
{
    const bool *given = qstat->view.given;
    const bool for_programs = qstat->view.format != FORMAT_TEXT;

    if (count_given(qstat, "QB") > 1 || count_given(qstat, "airqH") > 1 ||
        count_given(qstat, "GM") > 1 ||
        (count_given(qstat, "QB") && count_given(qstat, WIDE_TABLE "q")) ||
        (for_programs && (!given['f'] || count_given(qstat, WIDE_TABLE "qw"))) ||
        (given['q'] && given['f']) || (given['1'] && !count_given(qstat, "ns")))
        command_usage(&qstat->command, "conflicting options.");
    if (given['D'] && qstat->view.format != FORMAT_DSV)
        command_usage(&qstat->command, NULL);
}

static openpbs_printer *choose_printer(const struct qstat *qstat)
{
    const bool *given = qstat->view.given;

    if (given['q'])
        return openpbs_print_queue_limits;
    if (count_given(qstat, WIDE_TABLE) && !(given['f'] && given['w']))
        return openpbs_print_jobs_wide;
    if (given['f'])
        return openpbs_print_full;
    return given['Q']   ? openpbs_print_queues
           : given['B'] ? openpbs_print_servers
                        : openpbs_print_jobs;
}

static void read_options(struct qstat *qstat, int argc, char *argv[])
{
    struct openpbs_view *view = &qstat->view;

    for (int option; (option = command_next_option(&qstat->command, argc, argv)) != -1;) {
        view->given[option] = true;
        if (option == 'u')
            qstat->users = optarg;
        else if (option == 'F')
            view->format = openpbs_format_read(&qstat->command, optarg);
        else if (option == 'D')
            view->delimiter = optarg;
    }
    check_options(qstat);
    qstat->print = choose_printer(qstat);
    view->kind = view->given['B']           ? MGR_OBJ_SERVER
                 : count_given(qstat, "Qq") ? MGR_OBJ_QUEUE
                                            : MGR_OBJ_JOB;
}

/* A table needs few attributes, and a long list is much cheaper without the rest. */
static void list_wanted(const struct qstat *qstat, struct attribute_list *wanted)
{
    static const char *const names[][2] = {
        { "Job_Name", "" },           { "Job_Owner", "" },  { "resources_used", "" },
        { "job_state", "" },          { "queue", "" },      { "Resource_List", WIDE_TABLE "p" },
        { "session_id", WIDE_TABLE }, { "exec_host", "n" }, { "comment", "s" },
        { "array_state_count", "p" },
    };

    for (size_t i = 0; qstat->print != openpbs_print_full && i < sizeof names / sizeof *names; i++)
        if (!*names[i][1] || count_given(qstat, names[i][1]))
            need_memory(attributes_append(wanted, names[i][0], NULL, ""));
}

/* Prints and frees what a status call has just returned. Returns false if that failed. */
static bool show(struct qstat *qstat, struct batch_status *list)
{
    struct openpbs_view *view = &qstat->view;
    struct attrl heading[] = { { .next = &heading[1], .name = "comment" },
                               { .name = "max_job_sequence_id" } };

    if (pbs_errno != PBSE_NONE)
        return false;
    if (!list)
        return true;
    if (view->kind == MGR_OBJ_JOB && qstat->print != openpbs_print_full && !view->server)
        view->server = pbs_statserver(qstat->command.connection, heading, OPENPBS_VIEW);
    if (view->given['T'])
        view->estimates = estimates_fetch(&qstat->command);
    qstat->print(view, list);
    json_decref(view->estimates);
    view->header_printed = true;
    pbs_statfree(list);
    return true;
}

static char *extension_for(const struct qstat *qstat, bool selects)
{
    const bool *given = qstat->view.given;
    const char *members = selects ? OPENPBS_AS_MEMBERS : OPENPBS_WITH_MEMBERS;

    return format_text(OPENPBS_VIEW "%s%s%s", count_given(qstat, "xH") ? OPENPBS_FINISHED : "",
                       given['t'] ? members : "", selects && given['J'] ? OPENPBS_ARRAYS : "");
}

/* To ask for a history that is not kept is no failure. */
static void report(struct qstat *qstat, const char *object)
{
    if (pbs_errno == OPENPBS_NO_HISTORY)
        command_say(&qstat->command, "qstat: %s %s", command_cause(&qstat->command), object);
    else if (pbs_errno == OPENPBS_JOB_FINISHED)
        command_fail(&qstat->command, pbs_errno,
                     "%s %s, use -x or -H to obtain historical job information", object,
                     command_cause(&qstat->command));
    else
        command_refused(&qstat->command, object);
}

static void show_job(struct qstat *qstat, const char *operand)
{
    char id[JOB_ID_SIZE];
    const int connection = command_find_job(&qstat->command, operand, id);
    char *extension = extension_for(qstat, false);

    if (connection && !show(qstat, pbs_statjob(connection, id, qstat->wanted, extension)))
        report(qstat, id);
    free(extension);
}

static void add_criterion(struct attribute_list *criteria, const char *name, const char *value)
{
    if (value && *value)
        ((struct attribute *)need_memory(attributes_append(criteria, name, NULL, value)))->op = EQ;
}

static void show_jobs_at(struct qstat *qstat, int connection, const char *queue)
{
    const bool *given = qstat->view.given;
    struct attribute_list criteria = { 0 };

    add_criterion(&criteria, ATTR_u, qstat->users);
    add_criterion(&criteria, ATTR_state,
                  given['r']   ? "RS"
                  : given['i'] ? "EHQTW"
                  : given['H'] ? "FX"
                               : NULL);
    add_criterion(&criteria, ATTR_q, queue);

    struct attropl *linked = linked_attributes(&criteria);
    char *extension = extension_for(qstat, linked || given['J']);

    if (!show(qstat, pbs_selstatattr(connection, linked, qstat->wanted, extension))) {
        if (pbs_errno == PBSE_UNKQUE)
            command_fail(&qstat->command, pbs_errno, "Unknown queue destination %s", queue);
        else
            report(qstat, queue);
    }
    free(extension);
    free(linked);
    attributes_clear(&criteria);
}

static bool is_job_id(const char *operand)
{
    return isdigit((unsigned char)operand[strspn(operand, " \t\r\n")]);
}

static void show_operand(struct qstat *qstat, const char *operand)
{
    struct command *command = &qstat->command;
    struct destination destination;

    if (qstat->view.kind == MGR_OBJ_SERVER) {
        if (command_connect(command, operand + (*operand == '@')) &&
            !show(qstat, pbs_statserver(command->connection, NULL, OPENPBS_VIEW)))
            command_refused(command, operand);
    } else if (qstat->view.kind == MGR_OBJ_JOB && is_job_id(operand)) {
        show_job(qstat, operand);
    } else if (command_find_queue(command, operand, &destination)) {
        if (qstat->view.kind == MGR_OBJ_JOB)
            show_jobs_at(qstat, command->connection, destination.queue);
        else if (!show(qstat,
                       pbs_statque(command->connection, destination.queue, NULL, OPENPBS_VIEW)))
            command_refused(command, destination.queue);
    }
}

static int compare_ids(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* For -E. Returns false if there is an operand that it cannot take. */
static bool sort_ids(struct qstat *qstat, char **ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_job_id(ids[i])) {
            command_fail(&qstat->command, 0, "Express option can only be used with job ids");
            return false;
        }
    }
    qsort(ids, count, sizeof *ids, compare_ids);
    return true;
}

int openpbs_qstat(int argc, char *argv[])
{
    struct qstat qstat = { .command = { .name = "qstat", .help = help }, .view.delimiter = "|" };
    struct attribute_list wanted = { 0 };

    read_options(&qstat, argc, argv);
    if (qstat.view.given['E'] && qstat.view.kind == MGR_OBJ_JOB &&
        !sort_ids(&qstat, argv + optind, (size_t)(argc - optind)))
        return command_finish(&qstat.command);
    list_wanted(&qstat, &wanted);
    qstat.wanted = linked_attributes(&wanted);
    if (qstat.view.format == FORMAT_JSON)
        qstat.view.document = openpbs_json_begin();
    if (optind == argc)
        show_operand(&qstat, "");
    for (int i = optind; i < argc; i++)
        show_operand(&qstat, argv[i]);
    if (qstat.view.document)
        openpbs_json_end(qstat.view.document);
    pbs_statfree(qstat.view.server);
    free(qstat.wanted);
    attributes_clear(&wanted);
    return command_finish(&qstat.command);
}
