#include "server/requests/disrupt.h"

#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "live/disruption.h"
#include "server/openpbs/jobs.h"

#include <string.h>

/* One of DISRUPT_KINDS, or NULL. A submission counts once, by its first request. */
static const char *kind_of(uint32_t type)
{
    static const char *const kinds[] = {
        [BATCH_QUEUE_JOB] = "submit",        [BATCH_QUEUE_JOB2] = "submit",
        [BATCH_STATUS_JOB] = "status",       [BATCH_SELECT_JOBS] = "status",
        [BATCH_SELECT_STATUS] = "status",    [BATCH_SELECT_STATUS_ATTRIBUTES] = "status",
        [BATCH_DELETE_JOB] = "delete",       [BATCH_HOLD_JOB] = "hold",
        [BATCH_RELEASE_JOB] = "release",     [BATCH_MODIFY_JOB] = "alter",
        [BATCH_ASYNC_MODIFY_JOB] = "alter",  [BATCH_SIGNAL_JOB] = "signal",
        [BATCH_ASYNC_SIGNAL_JOB] = "signal", [BATCH_RERUN_JOB] = "rerun",
        [BATCH_STATUS_QUEUE] = "queue",      [BATCH_STATUS_SERVER] = "server",
        [BATCH_STATUS_NODE] = "node",        [BATCH_MANAGER] = "manage",
        [BATCH_MODIFY_NODE] = "manage",
    };

    return type < G_N_ELEMENTS(kinds) ? kinds[type] : NULL;
}

static int32_t code_for(const struct system *system, int32_t number)
{
    if (number == 0)
        return PBSE_SYSTEM;
    return system_is_openpbs(system) ? openpbs_error_code(number) : number;
}

int answer_disrupt(struct exchange *exchange, struct error *err)
{
    struct disruptions *all = &exchange->system->disruptions;
    const char *kind = exchange_argument(exchange, DISRUPT_KIND);
    const char *manner = exchange_argument(exchange, DISRUPT_MANNER);
    int64_t times;
    int64_t code;

    if (!*kind) {
        *all = (struct disruptions){ .clearings = all->clearings + 1 };
        return 0;
    }
    if (!word_listed(DISRUPT_KINDS, kind))
        return error_set(err, ERR_USAGE, "there is no kind of request \"%.100s\"", kind);
    if (parse_integer(exchange_argument(exchange, DISRUPT_TIMES), 1, INT32_MAX, &times, err) < 0 ||
        parse_integer(exchange_argument(exchange, DISRUPT_ERROR), 0, INT16_MAX, &code, err) < 0)
        return -1;
    if (all->count == DISRUPTIONS_MAX)
        return error_set(err, ERR_LIMIT, "at most %d disruptions may be pending", DISRUPTIONS_MAX);
    all->pending[all->count++] = (struct disruption){
        .kind = g_intern_string(kind),
        .manner = strcmp(manner, MANNER_HANG) == 0         ? DISRUPTION_HANG
                  : strcmp(manner, MANNER_LOSE_REPLY) == 0 ? DISRUPTION_LOSE_REPLY
                                                           : DISRUPTION_REFUSE,
        .times = (int32_t)times,
        .error = code_for(exchange->system, (int32_t)code),
    };
    return 0;
}

static bool take_next(struct disruptions *all, const char *kind, struct disruption *taken)
{
    for (int32_t i = 0; kind && i < all->count; i++) {
        if (strcmp(all->pending[i].kind, kind) != 0)
            continue;
        *taken = all->pending[i];
        if (--all->pending[i].times == 0)
            memmove(&all->pending[i], &all->pending[i + 1],
                    (size_t)(--all->count - i) * sizeof *all->pending);
        return true;
    }
    return false;
}

int disrupt_request(struct exchange *exchange, struct error *err)
{
    struct disruptions *all = &exchange->system->disruptions;
    struct peer *peer = exchange->peer;
    struct disruption taken;

    /* One that waits for a partner has been let through already. */
    if (peer->errand || peer->asked_at)
        return 0;
    if (!peer->hangs_until && take_next(all, kind_of(exchange->request->type), &taken)) {
        if (taken.manner == DISRUPTION_REFUSE)
            return error_set_pbs(err, taken.error, "%s", "");
        peer->loses_reply = taken.manner == DISRUPTION_LOSE_REPLY;
        peer->hangs_until = peer->loses_reply ? 0 : all->clearings + 1;
    }
    if (peer->hangs_until <= all->clearings)
        peer->hangs_until = 0;
    exchange->parked = peer->hangs_until > 0;
    return exchange->parked;
}

/* A submission loses its last reply, so that the job is there and its id unknown. */
void disrupt_reply(struct exchange *exchange)
{
    if (!exchange->peer->loses_reply || exchange->peer->draft || exchange->parked)
        return;
    dis_buffer_clear(exchange->out);
    exchange->hang_up = true;
}
