#include "cmd/pbsnodes/openpbs.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "cmd/pbsnodes/openpbs_summary.h"
#include "lib/base/openpbs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: pbsnodes [-S [-j] [-L]] [-F json | -F dsv [-D TEXT]] {-a | NODE...}\n"
    "       pbsnodes -l\n"
    "       pbsnodes [-o | -r | -c] [-C COMMENT] NODE...\n"
    "  -a      every node; -v and -H change nothing, for a host has one vnode\n"
    "  -S      a line for each; with -j, of its use; with -L, uncut\n"
    "  -l      the nodes that are down or offline\n"
    "  -o, -r  take offline, or bring back; -c also clears down\n"
    "  -C      set the comment\n"
    "  -q      print no errors\n"
    "  -s      the server\n";

struct pbsnodes {
    struct command command;
    struct node_view view;
    int action; /* the letter of a, l, o, r or c; C for a comment alone; 0 to show some nodes */
    bool summary;
    const char *server, *comment;
};

static bool changes_nodes(const struct pbsnodes *pbsnodes)
{
    return pbsnodes->action && strchr("orcC", pbsnodes->action);
}

static void read_option(struct pbsnodes *pbsnodes, int option)
{
    if (strchr("alorc", option) && pbsnodes->action)
        command_usage(&pbsnodes->command, NULL);
    if (strchr("alorc", option))
        pbsnodes->action = option;
    else if (option == 'C')
        pbsnodes->comment = optarg;
    else if (option == 'D')
        pbsnodes->view.delimiter = optarg;
    else if (option == 'F')
        pbsnodes->view.format = openpbs_format_read(&pbsnodes->command, optarg);
    else if (option == 's')
        pbsnodes->server = optarg;
    pbsnodes->command.quiet |= option == 'q';
    pbsnodes->summary |= option == 'S';
    pbsnodes->view.use |= option == 'j';
    pbsnodes->view.whole |= option == 'L';
}

static void read_options(struct pbsnodes *pbsnodes, int argc, char *argv[])
{
    for (int option; (option = command_next_option(&pbsnodes->command, argc, argv)) != -1;)
        read_option(pbsnodes, option);
    if (pbsnodes->comment && !pbsnodes->action)
        pbsnodes->action = 'C';

    const bool lists = pbsnodes->action == 'l';

    if ((pbsnodes->action != 'a' && lists != (optind == argc)) ||
        (pbsnodes->comment && !changes_nodes(pbsnodes)) ||
        (pbsnodes->summary && (lists || changes_nodes(pbsnodes))))
        command_usage(&pbsnodes->command, NULL);
}

static void print_if_marked(const struct batch_status *node)
{
    const char *states = status_value(node, ATTR_NODE_state, NULL);
    const char *comment = status_value(node, ATTR_comment, NULL);

    if (!list_has(states, ND_down) && !list_has(states, ND_offline))
        return;
    openpbs_cell(node->name, -20, CUT_NOTHING, " ");
    print_text("", states, " ");
    print_text("", comment ? comment : "", "\n");
}

static void print_lines(const struct batch_status *node)
{
    char date[DATE_SIZE];

    print_text("", node->name, "\n");
    for (const struct attrl *item = node->attribs; item; item = item->next) {
        print_attribute_name("     ", item, " = ");
        print_text("", status_dated_value(item, date), "\n");
    }
    putchar('\n');
}

static void print_delimited(const struct node_view *view, const struct batch_status *node)
{
    print_text("Name=", node->name, "");
    for (const struct attrl *item = node->attribs; item; item = item->next) {
        char *const value = need_memory(strdup(item->value));
        char *end = value;

        for (const char *at = item->value; *at; at++)
            if (*at != ' ' || strcmp(item->name, ATTR_NODE_jobs) != 0)
                *end++ = *at;
        *end = '\0';
        openpbs_dsv_field(view->delimiter, item, value);
        free(value);
    }
    putchar('\n');
}

/* What is assigned is left out where it is nothing. */
static void add_json(const struct node_view *view, const struct batch_status *node)
{
    json_t *members = json_group(view->nodes, node->name);

    for (const struct attrl *item = node->attribs; item; item = item->next) {
        if (strcmp(item->name, ATTR_NODE_jobs) == 0)
            json_put(members, item->name, openpbs_node_jobs(node));
        else if (strcmp(item->name, ATTR_rescassn) == 0 && *item->value == '0')
            json_group(members, item->name);
        else
            openpbs_json_add(members, item, item->value);
    }
}

static void show_node(struct pbsnodes *pbsnodes, const struct batch_status *node)
{
    if (pbsnodes->action == 'l')
        print_if_marked(node);
    else if (pbsnodes->summary)
        openpbs_summary_show(&pbsnodes->view, node);
    else if (pbsnodes->view.format == FORMAT_JSON)
        add_json(&pbsnodes->view, node);
    else if (pbsnodes->view.format == FORMAT_DSV)
        print_delimited(&pbsnodes->view, node);
    else
        print_lines(node);
}

/* An empty name is every node. */
static void show_nodes(struct pbsnodes *pbsnodes, char *name)
{
    struct command *command = &pbsnodes->command;
    struct batch_status *nodes = pbs_statnode(command->connection, name, NULL, OPENPBS_VIEW);

    if (pbs_errno != PBSE_NONE && !*name) {
        command_refused(command, NULL);
    } else if (pbs_errno != PBSE_NONE && pbsnodes->view.nodes) {
        json_put(json_group(pbsnodes->view.nodes, name), name, json_text(command_cause(command)));
    } else if (pbs_errno != PBSE_NONE) {
        command_say(command, "Node: %s,  Error: %s", name, command_cause(command));
        command_note_failure(command, pbs_errno);
    }
    for (const struct batch_status *node = nodes; node; node = node->next)
        show_node(pbsnodes, node);
    pbs_statfree(nodes);
}

static void change_node(struct pbsnodes *pbsnodes, char *name)
{
    struct command *command = &pbsnodes->command;
    const int action = pbsnodes->action;
    struct attropl state = { .name = ATTR_NODE_state,
                             .value = action == 'c' ? ND_offline "," ND_down : ND_offline,
                             .op = action == 'o' ? INCR : DECR };
    struct attropl comment = { .next = action == 'C' ? NULL : &state,
                               .name = ATTR_comment,
                               .value = (char *)pbsnodes->comment };

    if (!*name) {
        command_fail(command, 0, "the name of a node is empty");
    } else if (pbs_manager(command->connection, MGR_CMD_SET, MGR_OBJ_NODE, name,
                           pbsnodes->comment ? &comment : &state, NULL) != 0) {
        command_say(command, "Error marking node %s - %s", name, command_cause(command));
        command_note_failure(command, pbs_errno);
    }
}

int openpbs_pbsnodes(int argc, char *argv[])
{
    struct pbsnodes pbsnodes = {
        .command = { .name = "pbsnodes", .help = help, .refusal_status = 1 },
        .view.delimiter = "|",
        .server = ""
    };
    json_t *document = NULL;

    read_options(&pbsnodes, argc, argv);
    if (!command_connect(&pbsnodes.command, pbsnodes.server))
        return command_finish(&pbsnodes.command);

    const bool all = pbsnodes.action == 'a' || pbsnodes.action == 'l';

    if (pbsnodes.view.format == FORMAT_JSON && pbsnodes.action != 'l' &&
        !changes_nodes(&pbsnodes)) {
        document = openpbs_json_begin();
        pbsnodes.view.nodes = json_group(document, "nodes");
    }
    if (all)
        show_nodes(&pbsnodes, "");
    for (int i = optind; !all && i < argc; i++)
        (changes_nodes(&pbsnodes) ? change_node : show_nodes)(&pbsnodes, argv[i]);
    if (document)
        openpbs_json_end(document);
    return command_finish(&pbsnodes.command);
}
