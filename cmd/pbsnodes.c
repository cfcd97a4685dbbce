/* pbsnodes - shows nodes, and takes them out of service and back. */
#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "cmd/common/xml_output.h"
#include "cmd/pbsnodes/openpbs.h"
#include "cmd/pbsnodes/summary.h"
#include "lib/script/job_values.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_WIDTH = 20, STATE_WIDTH = 26 };

static const char usage[] =
    "usage:\tpbsnodes [-{c|l|o|r}] [-s server] [-n] [-N \"note\"] [-A \"append note\"] [-q] node "
    "...\n"
    "\tpbsnodes [-{a|x}] [-s server] [-q] [node]\n";

static const char help[] =
    "usage: pbsnodes [-a | -x | [-S [-j]] [-F json]] [NODE | :PROPERTY]...\n"
    "       pbsnodes -l [-n] [STATE] [NODE | :PROPERTY]...\n"
    "       pbsnodes [-o | -c | -r] [-N NOTE | -A NOTE] {NODE | :PROPERTY}...\n"
    "  -a       every attribute (the default); -v is the same\n"
    "  -x       as XML\n"
    "  -F json  as PBS Pro's JSON\n"
    "  -S       a summary of each node; with -j, of its use\n"
    "  -l       the nodes that are down, offline or unknown; or in STATE, or all, up or active\n"
    "  -n       with their notes\n"
    "  -o, -c   take offline, or clear that\n"
    "  -r       the same as -c here: the node is free at once\n"
    "  -N, -A   set the note (\"\" or n removes it), or add to it\n"
    "  -q       print no errors\n"
    "  -s       the server\n";

static const char filters[] = "all up active free offline down reserve job-exclusive job-sharing "
                              "busy time-shared state-unknown unknown";

struct pbsnodes {
    struct command command;
    int action; /* the letter of a, x, l, o, c or r; N for a note alone */
    bool notes, summary, use, json, append;
    char *note;
    const char *server, *filter;
    json_t *suspended_jobs, *objects;
    bool row_printed;
};

static bool changes_nodes(const struct pbsnodes *pbsnodes)
{
    return strchr("ocrN", pbsnodes->action);
}

static void read_option(struct pbsnodes *pbsnodes, int option)
{
    if (strchr("xlocr", option) && pbsnodes->action != 'a' && pbsnodes->action != option)
        command_usage(&pbsnodes->command, "options -%c and -%c conflict", pbsnodes->action, option);
    if (strchr("xlocr", option))
        pbsnodes->action = option;
    if (option == 'N' || option == 'A') {
        pbsnodes->append = option == 'A';
        pbsnodes->note = option == 'N' && strcmp(optarg, "n") == 0 ? "" : optarg;
    }
    if (option == 'F')
        json_output_check_format(&pbsnodes->command, optarg);
    if (option == 's')
        pbsnodes->server = optarg;
    pbsnodes->command.quiet |= option == 'q';
    pbsnodes->notes |= option == 'n';
    pbsnodes->json |= option == 'F';
    pbsnodes->summary |= option == 'S' || option == 'j';
    pbsnodes->use |= option == 'j';
}

static void read_options(struct pbsnodes *pbsnodes, int argc, char *argv[])
{
    const struct command *command = &pbsnodes->command;

    for (int option; (option = command_next_option(command, argc, argv)) != -1;)
        read_option(pbsnodes, option);
    if (pbsnodes->note && pbsnodes->action == 'a')
        pbsnodes->action = 'N';
    if (pbsnodes->note && !changes_nodes(pbsnodes))
        command_usage(command, "a note cannot be set with -%c", pbsnodes->action);
    if (pbsnodes->notes && pbsnodes->action != 'l')
        command_usage(command, "option -n needs -l");
    if ((pbsnodes->json || pbsnodes->summary) && pbsnodes->action != 'a')
        command_usage(command, "options -F, -S and -j go only with -a");
    if (changes_nodes(pbsnodes) && optind == argc)
        command_usage(command, "name the nodes to change");
    if (pbsnodes->action == 'l' && optind < argc && word_listed(filters, argv[optind]))
        pbsnodes->filter = argv[optind++];
}

static bool passes(const char *filter, const char *states)
{
    const bool out = list_has(states, ND_down) || list_has(states, ND_offline) ||
                     list_has(states, ND_state_unknown);

    if (!filter)
        return out;
    if (strcmp(filter, "up") == 0)
        return !out;
    if (strcmp(filter, "active") == 0)
        return list_has(states, ND_job_exclusive) || list_has(states, ND_job_sharing) ||
               list_has(states, ND_busy);
    return strcmp(filter, "all") == 0 ||
           list_has(states, strcmp(filter, "unknown") == 0 ? ND_state_unknown : filter);
}

static void print_state(const struct pbsnodes *pbsnodes, const struct batch_status *node)
{
    const char *states = status_value(node, ATTR_NODE_state, NULL);
    const char *note = pbsnodes->notes ? status_value(node, ATTR_NODE_note, NULL) : NULL;

    if (!passes(pbsnodes->filter, states))
        return;
    print_cell(node->name, NAME_WIDTH, FIT_WHOLE, " ");
    print_cell(states, note ? STATE_WIDTH : 0, FIT_WHOLE, note ? " " : "");
    print_text("", note ? note : "", "\n");
}

static void print_attributes(const struct batch_status *node)
{
    print_text("", node->name, "\n");
    for (const struct attrl *item = node->attribs; item; item = item->next) {
        print_attribute_name("     ", item, " = ");
        print_text("", item->value, "\n");
    }
    putchar('\n');
}

static void show_node(struct pbsnodes *pbsnodes, const struct batch_status *node)
{
    json_t *summary = pbsnodes->summary ? summary_of_node(node, pbsnodes->suspended_jobs) : NULL;

    if (pbsnodes->action == 'l')
        print_state(pbsnodes, node);
    else if (pbsnodes->action == 'x')
        xml_output_object(node, "Node", "name");
    else if (pbsnodes->json)
        json_put(pbsnodes->objects, node->name,
                 summary ? json_incref(summary) : summary_with_attributes(node));
    else if (summary)
        summary_print(node->name, summary, !pbsnodes->row_printed);
    else
        print_attributes(node);
    pbsnodes->row_printed = true;
    json_decref(summary);
}

static void change_node(struct pbsnodes *pbsnodes, char *name)
{
    const int action = pbsnodes->action;
    struct attropl down = { .name = ATTR_NODE_state, .value = ND_down, .op = INCR };
    struct attropl state = { .next = action == 'r' ? &down : NULL,
                             .name = ATTR_NODE_state,
                             .value = ND_offline,
                             .op = action == 'o' ? INCR : DECR };
    struct attropl note = { .next = action == 'N' ? NULL : &state,
                            .name = ATTR_NODE_note,
                            .value = pbsnodes->note,
                            .op = pbsnodes->append ? INCR : SET };

    if (pbs_manager(pbsnodes->command.connection, MGR_CMD_SET, MGR_OBJ_NODE, name,
                    pbsnodes->note ? &note : &state, NULL) == 0)
        return;
    /* Torque's words, also when there is no note. */
    command_say(&pbsnodes->command, "Error setting note attribute for %s - %s", name,
                command_cause(&pbsnodes->command));
    command_note_failure(&pbsnodes->command, pbs_errno);
}

/* An empty operand is every node. */
static void handle_operand(struct pbsnodes *pbsnodes, char *operand)
{
    const int connection = pbsnodes->command.connection;

    if (changes_nodes(pbsnodes) && !*operand) {
        command_fail(&pbsnodes->command, 0, "the name of a node is empty");
        return;
    }
    if (changes_nodes(pbsnodes) && *operand != ':') {
        change_node(pbsnodes, operand);
        return;
    }

    struct batch_status *nodes = pbs_statnode(connection, operand, NULL, NULL);

    if (pbs_errno != PBSE_NONE)
        command_refused(&pbsnodes->command, NULL);
    else if (pbsnodes->action == 'x')
        xml_output_begin(false);
    else if (pbsnodes->json)
        pbsnodes->objects = json_output_begin(connection, "nodes");
    for (const struct batch_status *node = nodes; node; node = node->next) {
        if (changes_nodes(pbsnodes))
            change_node(pbsnodes, node->name);
        else
            show_node(pbsnodes, node);
    }
    pbs_statfree(nodes);
}

static bool prepare(struct pbsnodes *pbsnodes)
{
    const int connection = command_connect(&pbsnodes->command, pbsnodes->server);

    if (!connection || !pbsnodes->use)
        return connection;
    pbsnodes->suspended_jobs = summary_suspended_jobs(connection);
    if (!pbsnodes->suspended_jobs)
        command_refused(&pbsnodes->command, NULL);
    return pbsnodes->suspended_jobs;
}

int main(int argc, char *argv[])
{
    struct pbsnodes pbsnodes = { .command = { .name = "pbsnodes",
                                              .options = ":aA:cF:jlnN:oqrs:Svx",
                                              .unsupported = "dmp",
                                              .usage = usage,
                                              .help = help,
                                              .refusal_status = 1 },
                                 .action = 'a',
                                 .server = "" };

    if (command_is_openpbs())
        return openpbs_pbsnodes(argc, argv);
    read_options(&pbsnodes, argc, argv);
    if (prepare(&pbsnodes)) {
        if (optind == argc)
            handle_operand(&pbsnodes, "");
        for (int i = optind; i < argc; i++)
            handle_operand(&pbsnodes, argv[i]);
    }
    xml_output_end();
    json_output_end();
    json_decref(pbsnodes.suspended_jobs);
    return command_finish(&pbsnodes.command);
}
