/* qselect - prints the ids of the jobs that meet all the criteria. */
#include "cmd/common/holds.h"
#include "cmd/common/printable.h"
#include "lib/base/openpbs.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define INDENT "                          "
#define COMPARISON_LENGTH (sizeof ".eq." - 1)

/* clang-format off */
static const char usage[] = "usage: qselect "
    INDENT "[-a [op]date_time] [-A account_string] [-e] [-c [op]interval] \n"
    INDENT "[-h hold_list] [-l resource_list] [-N name] [-p [op]priority] \n"
    INDENT "[-q destination] [-r y|n] [-s states] [-u user_name]\n";
/* clang-format on */

static const char help[] =
    "usage: qselect [CRITERION]...\n"
    "  -a [OP]DATE  -A ACCOUNT  -c [OP]CHECKPOINT  -h HOLDS  -N NAME  -p [OP]PRIORITY  -r y|n\n"
    "  -e                      only jobs in execution queues\n"
    "  -H                      only completed jobs, which -x includes, as always\n"
    "  -J                      only arrays, or with -T only their members\n"
    "  -l NAME.OP.VALUE,...    resources, as in walltime.gt.1:00:00\n"
    "  -P PROJECT              jobs of that project, such as a workflow's\n"
    "  -q [QUEUE][@SERVER]     jobs there\n"
    "  -s STATES               any of these letters\n"
    "  -t LETTER[OP]DATE       by a time: c submitted, q queued, g eligible, s started, e ended,\n"
    "                          m modified, or a as -a\n"
    "  -T                      the members of arrays, as always\n"
    "  -u USER,...             any of these owners\n"
    "OP is .eq. (the default), .ne., .ge., .gt., .le. or .lt.\n";

struct qselect {
    struct command command;
    struct attribute_list criteria;
    struct destination destination;
    char *extension;
    bool arrays_only, members, finished;
};

/* The comparison that text starts with, or SET if it has none. */
static enum batch_op comparison_at(const char *text)
{
    static const char *const words[] = {
        [EQ] = ".eq.", [NE] = ".ne.", [GE] = ".ge.", [GT] = ".gt.", [LE] = ".le.", [LT] = ".lt."
    };

    for (enum batch_op op = EQ; op <= LT; op++)
        if (strncasecmp(text, words[op], COMPARISON_LENGTH) == 0)
            return op;
    return SET;
}

static bool add(struct qselect *qselect, const char *name, const char *resource, enum batch_op op,
                const char *value)
{
    struct attribute *criterion =
        need_memory(attributes_append(&qselect->criteria, name, resource, value));

    criterion->op = op;
    return *value;
}

static bool add_resource(struct qselect *qselect, char *item)
{
    char *dot = strchr(item, '.');

    while (dot && comparison_at(dot) == SET)
        dot = strchr(dot + 1, '.');
    if (!dot || dot == item)
        return false;

    const enum batch_op op = comparison_at(dot);

    *dot = '\0';
    return add(qselect, ATTR_l, item, op, dot + COMPARISON_LENGTH);
}

static void add_resources(struct qselect *qselect, const char *list)
{
    char *const copy = need_memory(strdup(list));
    char *rest = copy;
    bool sound = true;

    for (char *item; sound && (item = strsep(&rest, ","));)
        sound = add_resource(qselect, item + strspn(item, " "));
    free(copy);
    if (sound)
        return;
    command_say(&qselect->command, "qselect: illegal -l value");
    command_say(&qselect->command, "resource_list: %s", list);
    command_usage(&qselect->command, NULL);
}

/* For the options whose value may follow a comparison. */
static bool add_compared(struct qselect *qselect, int option, const char *text)
{
    static const char letters[] = "acegmqs";
    static const char *const times[] = { ATTR_a,     ATTR_ctime, ATTR_comp_time, ATTR_etime,
                                         ATTR_mtime, ATTR_qtime, ATTR_start_time };
    static const char *const openpbs_times[] = { ATTR_a,     ATTR_ctime, ATTR_etime, NULL,
                                                 ATTR_mtime, ATTR_qtime, "stime" };
    const char *letter = option != 't' ? letters : *text ? strchr(letters, *text++) : NULL;
    const bool given = comparison_at(text) != SET;
    const enum batch_op op = given ? comparison_at(text) : EQ;
    const char *value = given ? text + COMPARISON_LENGTH : text;
    char seconds[32];
    int64_t priority;
    time_t date;

    if (option == 'c')
        return add(qselect, ATTR_c, NULL, op, value);
    if (option == 'p')
        return parse_integer(value, -1024, 1023, &priority, NULL) == 0 &&
               add(qselect, ATTR_p, NULL, op, value);
    if (!letter || parse_date(value, time(NULL), &date, NULL) < 0)
        return false;
    snprintf(seconds, sizeof seconds, "%lld", (long long)date);

    const char *name = (command_is_openpbs() ? openpbs_times : times)[letter - letters];
    return name && add(qselect, name, NULL, op, seconds);
}

/* Returns whether the value is legal. */
static bool read_option(struct qselect *qselect, int option, const char *text)
{
    switch (option) {
    case 'A':
        return add(qselect, ATTR_A, NULL, EQ, text);
    case 'e':
        qselect->extension = EXECQUEONLY;
        return true;
    case 'h':
        check_holds(&qselect->command, text);
        return add(qselect, ATTR_h, NULL, EQ, text);
    case 'H':
        qselect->finished = true;
        return add(qselect, ATTR_state, NULL, EQ, command_is_openpbs() ? "F" : "C");
    case 'J':
        qselect->arrays_only = true;
        return true;
    case 'T':
        qselect->members = true;
        return true;
    case 'x':
        qselect->finished = true;
        return true;
    case 'l':
        add_resources(qselect, text);
        return true;
    case 'N':
        return add(qselect, ATTR_N, NULL, EQ, text);
    case 'P':
        return add(qselect, "project", NULL, EQ, text);
    case 'q':
        return *text && destination_parse(text, &qselect->destination, NULL) == 0;
    case 'r':
        return word_listed("y n", text) && add(qselect, ATTR_r, NULL, EQ, text);
    case 's':
        return !text[strspn(text, command_is_openpbs() ? "BEFHMQRSTUWX" : "CEHQRSTW")] &&
               add(qselect, ATTR_state, NULL, EQ, text);
    case 'u':
        return add(qselect, ATTR_u, NULL, EQ, text);
    default:
        return add_compared(qselect, option, text);
    }
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void print_arrays(char **ids)
{
    size_t count = 0;

    while (ids[count])
        count++;
    qsort((void *)ids, count, sizeof *ids, by_number);
    for (size_t i = 0; i < count; i++) {
        const size_t length = strcspn(ids[i], "[") + 1;
        const char *rest = strchr(ids[i], ']');

        if (rest && (i == 0 || strncmp(ids[i - 1], ids[i], length) != 0)) {
            char *array = format_text("%.*s%s", (int)length, ids[i], rest);

            print_text("", array, "\n");
            free(array);
        }
    }
}

static void print_selection(struct qselect *qselect, int connection)
{
    struct attropl *criteria = linked_attributes(&qselect->criteria);
    char *view = format_text(OPENPBS_VIEW "%s%s%s", qselect->finished ? OPENPBS_FINISHED : "",
                             qselect->members ? OPENPBS_AS_MEMBERS : "",
                             qselect->arrays_only ? OPENPBS_ARRAYS : "");
    char **ids =
        pbs_selectjob(connection, criteria, command_is_openpbs() ? view : qselect->extension);

    free(view);
    if (!ids && pbs_errno == OPENPBS_NO_HISTORY)
        command_say(&qselect->command, "qselect: %s", command_cause(&qselect->command));
    else if (!ids)
        command_refused(&qselect->command, NULL);
    else if (qselect->arrays_only && !qselect->members)
        print_arrays(ids);
    else
        for (char **id = ids; *id; id++)
            if (!qselect->arrays_only || strchr(*id, '['))
                print_text("", *id, "\n");
    free(ids);
    free(criteria);
}

int main(int argc, char *argv[])
{
    struct qselect qselect = { .command = { .name = "qselect",
                                            .options = ":a:A:c:eh:HJl:N:p:P:q:r:s:t:Tu:x",
                                            .usage = usage,
                                            .help = help } };

    for (int option; (option = command_next_option(&qselect.command, argc, argv)) != -1;)
        if (!read_option(&qselect, option, optarg))
            command_usage(&qselect.command, "illegal -%c value", option);
    if (optind < argc)
        command_usage(&qselect.command, NULL);
    if (qselect.destination.queue[0])
        add(&qselect, ATTR_q, NULL, EQ, qselect.destination.queue);
    if (command_connect(&qselect.command, qselect.destination.server))
        print_selection(&qselect, qselect.command.connection);
    attributes_clear(&qselect.criteria);
    return command_finish(&qselect.command);
}
