/* pbs_rsub - asks for an advance reservation. */
#include "cmd/common/job_attributes.h"
#include "cmd/reservations/requests.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
    "usage: pbs_rsub [-R start] [-E end] [-D duration] [-r rule] [-l resource_list] [-N name]\n"
    "    [-U users] [-G groups] [-H hosts] [-I seconds] [-q @server]\n";

static const char help[] =
    "usage: pbs_rsub OPTION...\n"
    "Reserves cores for the jobs of a new queue, and prints the reservation's id. It needs two of\n"
    "-R, -E and -D. Its size is one core unless -l says otherwise.\n" RESERVATION_HELP
    "  -H  the hosts from which they may\n"
    "  -r  a rule by which it recurs, such as FREQ=DAILY;COUNT=5, in the zone PBS_TZID\n"
    "  -q  @SERVER\n";

struct pbs_rsub {
    struct command command;
    struct attribute_list given;
    const char *server;
};

static void read_option(struct pbs_rsub *rsub, int option, const char *argument)
{
    if (option == 'q') {
        if (*argument != '@')
            command_usage(&rsub->command, "illegal -q value: give @SERVER");
        rsub->server = argument + 1;
    } else if (option == 'r' || option == 'H') {
        need_memory(
            attributes_set(&rsub->given, option == 'r' ? RESV_RULE : RESV_HOSTS, NULL, argument));
    } else {
        reservation_option(&rsub->command, &rsub->given, option, argument);
    }
}

/* The server knows the others. */
static void add_variables(struct attribute_list *given)
{
    struct value variables;

    value_open(&variables);
    if (getenv("MAIL"))
        value_add_variable(&variables, "PBS_O_MAIL", getenv("MAIL"));
    value_close(&variables, given, ATTR_v);
}

/* The times of a standing reservation are those of its zone. */
static void use_zone(struct attribute_list *given)
{
    const char *zone = getenv("PBS_TZID");

    if (!zone || !attributes_find(given, RESV_RULE, NULL))
        return;
    need_memory(attributes_set(given, RESV_ZONE, NULL, zone));
    setenv("TZ", zone, true);
    tzset();
}

static void submit(struct pbs_rsub *rsub)
{
    struct batch_reply reply;

    if (!reservation_ask(&rsub->command, rsub->server, CONTROL_RESERVE, NULL, &rsub->given, &reply))
        return;

    const char *verdict = reservation_is_confirmed(&reply) ? "CONFIRMED" : "DENIED";
    const bool waits = attributes_find(&rsub->given, RESV_WAIT, NULL) != NULL;

    printf("%s %s\n", reply.objects.items[0].name, waits ? verdict : "UNCONFIRMED");
    if (!waits && !reservation_is_confirmed(&reply))
        command_say(&rsub->command, "pbs_rsub: %s is denied: no site has room for it",
                    reply.objects.items[0].name);
    batch_reply_clear(&reply);
}

int main(int argc, char *argv[])
{
    struct pbs_rsub rsub = { .command = { .name = "pbs_rsub",
                                          .options = ":" RESERVATION_OPTIONS "H:q:r:",
                                          .usage = usage,
                                          .help = help } };

    for (int option; (option = command_next_option(&rsub.command, argc, argv)) != -1;)
        read_option(&rsub, option, optarg);
    if (optind < argc)
        command_usage(&rsub.command, NULL);
    use_zone(&rsub.given);
    add_variables(&rsub.given);
    if (reservation_resolve_dates(&rsub.command, rsub.server, &rsub.given))
        submit(&rsub);
    attributes_clear(&rsub.given);
    return command_finish(&rsub.command);
}
