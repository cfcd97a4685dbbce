/* qalter - changes the attributes of jobs. Most options are qsub's, and are read by its table. */
#include "cmd/common/holds.h"
#include "cmd/common/job_attributes.h"
#include "lib/script/openpbs_options.h"
#include "lib/script/qsub_options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: qalter [-a date_time] [-A account_string] [-c interval] [-e path]\n"
    "    [-h hold_list] [-j oe|eo|n] [-k keep] [-l resource_list] [-m mail_options]\n"
    "    [-M user_list] [-n] [-N jobname] [-o path] [-p priority] [-q] [-r y|n]\n"
    "    [-S path] [-t array_range] [-u user_list] [-v variable_list]\n"
    "    [-W additional_attributes] [-x exec_host] job_identifier...\n";

static const char help[] =
    "usage: qalter OPTION... JOB[@SERVER]...\n"
    "  -a -A -c -e -j -k -l -m -M -n -N -o -p -P -r -S -u -v -W  as for qsub\n"
    "  -h  set the holds: n, or any of u, o and s\n"
    "  -q  do not wait for the change\n"
    "  -t  only these elements of an array, as in 1,4-6; %N sets its slot limit\n"
    "  -x  set exec_host\n";

struct qalter {
    struct command command;
    struct job_request request;
    __typeof__(pbs_alterjob) *call;
    const char *range;
    char *extension;
    struct attrl *changes;
};

static void read_option(struct qalter *qalter, int option, const char *argument)
{
    struct error err;
    const bool openpbs = command_is_openpbs();
    const struct option_use use = { .request = &qalter->request,
                                    .option = (openpbs ? openpbs_option_find
                                                       : qsub_option_find)((char)option),
                                    .err = &err };

    if (option == 'h')
        check_holds(&qalter->command, argument);
    if (option == 'h' || option == 'x')
        need_memory(attributes_set(&qalter->request.attributes,
                                   option == 'h' ? ATTR_h : ATTR_exechost, NULL, argument));
    else if (option == 'q')
        qalter->call = pbs_alterjob_async;
    else if (option == 't')
        qalter->range = argument;
    else if ((openpbs ? openpbs_option_apply
                      : qsub_option_apply)(&use, use.option->read ? argument : NULL) < 0)
        command_usage(&qalter->command, "%s", openpbs ? qalter->request.complaint : err.message);
}

static void build_changes(struct qalter *qalter, struct attribute_list *sent)
{
    const struct job_request *request = &qalter->request;
    struct submit_origin origin;
    struct value variables;
    struct error err;

    if (origin_find(&origin, &err) < 0) {
        command_fail(&qalter->command, 0, "%s", err.message);
        exit(EXIT_FAILURE);
    }
    add_given_attributes(sent, &request->attributes, &origin);
    add_given_resources(sent, &request->attributes);
    value_open(&variables);
    for (size_t i = 0; i < request->variables.count; i++)
        value_add_variable(&variables, request->variables.items[i].name,
                           request->variables.items[i].value);
    value_close(&variables, sent, ATTR_v);
}

/* OpenPBS's -W max_run_subjobs=N is Torque's -t %N. */
static void take_slot_limit(struct qalter *qalter)
{
    const char *limit = attributes_value(&qalter->request.attributes, "max_run_subjobs", NULL);

    if (!limit || qalter->range)
        return;
    qalter->extension = format_text(ARRAY_RANGE "%%%s", limit);
    attributes_remove(&qalter->request.attributes, "max_run_subjobs", NULL);
}

static int alter(int connection, char *id, void *settings)
{
    const struct qalter *qalter = settings;

    return qalter->call(connection, id, qalter->changes, qalter->extension);
}

int main(int argc, char *argv[])
{
    struct qalter qalter = {
        .command = { .name = "qalter",
                     .options = ":a:A:c:e:h:j:k:l:m:M:nN:o:p:P:qr:S:t:u:v:W:x:",
                     .usage = usage,
                     .help = help },
        .call = pbs_alterjob,
    };
    struct attribute_list sent = { 0 };

    for (int option; (option = command_next_option(&qalter.command, argc, argv)) != -1;)
        read_option(&qalter, option, optarg);
    take_slot_limit(&qalter);
    build_changes(&qalter, &sent);
    if (qalter.range)
        qalter.extension = command_array_range(&qalter.command, qalter.range);
    qalter.changes = linked_attributes(&sent);

    const int status = command_for_each_job(&qalter.command, argc, argv, alter, &qalter);

    free(qalter.changes);
    free(qalter.extension);
    attributes_clear(&sent);
    job_request_clear(&qalter.request);
    return status;
}
