/* pbs_ralter - changes an advance reservation. */
#include "cmd/reservations/requests.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: pbs_ralter [-R start] [-E end] [-D duration] [-N name] [-U users] [-G groups]\n"
    "    [-l resource_list] [-I seconds] reservation_identifier\n";

static const char help[] =
    "usage: pbs_ralter OPTION... RESERVATION[@SERVER]\n"
    "Changes a reservation. New times are for its present or next occurrence.\n" RESERVATION_HELP;

static void alter(struct command *command, const char *id, struct attribute_list *given)
{
    const char *at = strchr(id, '@');
    struct batch_reply reply;

    if (!reservation_resolve_dates(command, at ? at + 1 : NULL, given) ||
        !reservation_ask(command, NULL, CONTROL_ALTER_RESERVATION, id, given, &reply))
        return;

    const char *verdict = reservation_is_confirmed(&reply) ? "CONFIRMED" : "DENIED";
    const bool waits = attributes_find(given, RESV_WAIT, NULL) != NULL;

    printf("pbs_ralter: %s %s\n", reply.objects.items[0].name, waits ? verdict : "ALTER REQUESTED");
    if (!waits && !reservation_is_confirmed(&reply))
        command_say(command, "pbs_ralter: the change is denied: there is no room for it");
    batch_reply_clear(&reply);
}

int main(int argc, char *argv[])
{
    struct command command = {
        .name = "pbs_ralter", .options = ":" RESERVATION_OPTIONS, .usage = usage, .help = help
    };
    struct attribute_list given = { 0 };

    for (int option; (option = command_next_option(&command, argc, argv)) != -1;)
        reservation_option(&command, &given, option, optarg);
    if (argc - optind != 1)
        command_usage(&command, NULL);
    alter(&command, argv[optind], &given);
    attributes_clear(&given);
    return command_finish(&command);
}
