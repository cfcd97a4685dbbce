/* control.c - what pbsgrid's own verbs ask of a running server. */
#include "live/control.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/block_request.h"
#include "lib/wire/qsub_settings.h"
#include "lib/wire/reservation_request.h"
#include "live/disruption.h"
#include "live/workflow_request.h"
#include "server/requests/disrupt.h"
#include "server/requests/exchange.h"
#include "server/requests/overview.h"
#include "server/turn/turn.h"

#include <string.h>

static int answer_status(struct exchange *exchange, struct error *err)
{
    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    reply_json(&writer, exchange->system->setup.name, overview_of(exchange->system));
    return batch_status_end(&writer, err);
}

static int answer_up(struct exchange *exchange, struct error *err)
{
    g_autoptr(GBytes) parameters = packed_from_list(&exchange->request->attributes);

    return system_grant(exchange->system, parameters, err);
}

static int answer_advance(struct exchange *exchange, struct error *err)
{
    int64_t interval;

    if (parse_time(exchange_argument(exchange, CONTROL_TIME), &interval, err) < 0)
        return -1;
    return system_advance(exchange->system, interval, err);
}

static int answer_drain(struct exchange *exchange, struct error *err)
{
    (void)err;
    system_drain(exchange->system);
    return 0;
}

static const struct control_command {
    const char *name;
    request_handler *answer;
    enum rank rank;
    bool in_copy; /* it takes long, or changes the system only to find its answer */
} commands[] = {
    { CONTROL_UP, answer_up, RANK_MANAGER, false },
    { CONTROL_STATUS, answer_status, RANK_MANAGER, false },
    { CONTROL_ADVANCE, answer_advance, RANK_MANAGER, false },
    { CONTROL_DRAIN, answer_drain, RANK_MANAGER, false },
    { CONTROL_WAIT, answer_wait, RANK_MANAGER, false },
    { CONTROL_FOLLOW, answer_follow, RANK_MANAGER, false },
    { CONTROL_FAIL, answer_fail_or_requeue, RANK_MANAGER, false },
    { CONTROL_REQUEUE, answer_fail_or_requeue, RANK_MANAGER, false },
    { CONTROL_DISRUPT, answer_disrupt, RANK_MANAGER, false },
    { CONTROL_SET, answer_set, RANK_MANAGER, false },
    { CONTROL_ADD, answer_add, RANK_MANAGER, false },
    { CONTROL_PARTNER, answer_partner, RANK_MANAGER, false },
    { CONTROL_SUBMIT, answer_workflow, RANK_USER, false },
    { BLOCK_COMMAND, answer_block, RANK_USER, false },
    { CONTROL_RESERVE, answer_reserve, RANK_USER, false },
    { CONTROL_ALTER_RESERVATION, answer_alter_reservation, RANK_USER, false },
    { CONTROL_DELETE_RESERVATION, answer_delete_reservation, RANK_USER, false },
    { CONTROL_RESERVATIONS, answer_reservations, RANK_USER, false },
    { CONTROL_VIEW, answer_view, RANK_USER, false },
    { CONTROL_OUTPUT, answer_output, RANK_USER, false },
    { CONTROL_EXPLAIN, answer_explain, RANK_USER, true },
    { CONTROL_FORECAST, answer_forecast, RANK_USER, true },
    { FILTER_COMMAND, answer_filter, RANK_USER, true },
};

static int obey(const struct control_command *command, struct exchange *exchange, struct error *err)
{
    if (caller_require(&exchange->caller, command->rank, "only a manager may do this", err) < 0)
        return -1;
    exchange->needs_copy = command->in_copy && !exchange->in_copy;
    if (exchange->needs_copy)
        return 0;
    if (command->answer(exchange, err) < 0)
        return -1;
    if (exchange->out->length > 0)
        return 0;

    struct batch_status_writer nothing =
        batch_status_begin(exchange->out, exchange->request->version);

    return batch_status_end(&nothing, err);
}

int answer_control(struct exchange *exchange, struct error *err)
{
    const char *name = exchange->request->text;

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return obey(&commands[i], exchange, err);
    return error_set_pbs(err, PBSE_NOSUP, "there is no command \"%s\"", name);
}
