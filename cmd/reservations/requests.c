#include "cmd/reservations/requests.h"

#include "cmd/common/job_attributes.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "lib/script/qsub_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void set_seconds(struct attribute_list *given, const char *name, int64_t seconds)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, seconds);
    need_memory(attributes_set(given, name, NULL, text));
}

static void add_resources(const struct command *command, struct attribute_list *given,
                          const char *argument)
{
    struct job_request request = { 0 };
    struct error err;
    const struct option_use use = { &request, qsub_option_find('l'), .err = &err };

    if (qsub_option_apply(&use, argument) < 0)
        command_usage(command, "%s", err.message);
    add_given_resources(given, &request.attributes);
    job_request_clear(&request);
}

void reservation_option(const struct command *command, struct attribute_list *given, int option,
                        const char *argument)
{
    static const char letters[] = "REIGNU";
    static const char *const names[] = { RESV_START,  RESV_END,  RESV_WAIT,
                                         RESV_GROUPS, RESV_NAME, RESV_USERS };
    struct error err;
    int64_t value;
    time_t date;

    if ((option == 'D' && parse_time(argument, &value, &err) < 0) ||
        (option == 'I' && parse_integer(argument, INT32_MIN, INT32_MAX, &value, &err) < 0) ||
        (strchr("RE", option) && parse_date(argument, time(NULL), &date, &err) < 0))
        command_usage(command, "illegal -%c value: %s", option, err.message);
    if (option == 'D')
        set_seconds(given, RESV_DURATION, value / SECOND);
    else if (option == 'l')
        add_resources(command, given, argument);
    else
        need_memory(
            attributes_set(given, names[strchr(letters, option) - letters], NULL, argument));
}

/* OpenPBS's words stand alone in its dialect, for tools compare them. */
static void report(struct command *command, const char *id, const struct error *err)
{
    const char *detail = batch_refusal_detail(err->message);
    const bool plain = command_dialect() == DIALECT_OPENPBS;

    if (err->pbs_code == RESV_ERROR_TIME)
        command_fail(command, err->pbs_code, "Bad time specification(s)%s%s", plain ? "" : ": ",
                     plain ? "" : detail);
    else if (err->pbs_code == RESV_ERROR_UNKNOWN && strcmp(command->name, "pbs_rstat") == 0)
        command_say(command, "pbs_rstat: Unknown Reservation Id");
    else if (err->pbs_code == RESV_ERROR_UNKNOWN)
        command_fail(command, err->pbs_code, "Unknown Reservation Id %s", detail);
    else
        command_fail(command, err->pbs_code, "%s%s%s", err->message, id ? " " : "", id ? id : "");
}

bool reservation_ask(struct command *command, const char *server, const char *request,
                     const char *id, struct attribute_list *given, struct batch_reply *reply)
{
    const char *at = id ? strchr(id, '@') : NULL;
    struct error err;

    if (!server && at)
        server = at + 1;
    if (id)
        need_memory(attributes_set(given, RESV_ID, NULL, id));

    struct client *client = client_connect(server && *server ? server : NULL, &err);
    const bool answered = client && client_control(client, request, given, reply, &err) == 0;

    if (!answered)
        report(command, client ? id : NULL, &err);
    client_disconnect(client);
    return answered;
}

/* A short form of the end means the next such time after the start. */
bool reservation_resolve_dates(struct command *command, const char *server,
                               struct attribute_list *given)
{
    static const char *const names[] = { RESV_START, RESV_END };
    struct attribute_list none = { 0 };
    struct batch_reply reply;
    struct error err;

    if (!reservation_ask(command, server, CONTROL_RESERVATIONS, NULL, &none, &reply))
        return false;

    time_t from =
        strtoll(attributes_value(&reply.objects.items[0].attributes, RESV_NOW, NULL), NULL, 10);

    batch_reply_clear(&reply);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = attributes_value(given, names[i], NULL);

        if (text && parse_date(text, from, &from, &err) < 0)
            command_usage(command, "%s", err.message);
        if (text)
            set_seconds(given, names[i], from);
    }
    return true;
}

bool reservation_is_confirmed(const struct batch_reply *reply)
{
    return strcmp(attributes_value(&reply->objects.items[0].attributes, RESV_STATE, NULL),
                  RESV_CONFIRMED) == 0;
}
