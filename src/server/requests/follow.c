/* follow.c - answers CONTROL_FOLLOW from the feed. A reply leaves only once its turn is committed,
 * so it may hold that turn's records. */
#include "live/control.h"
#include "server/requests/exchange.h"
#include "text/json_values.h"

#include <inttypes.h>

#define RECORDS_IN_A_REPLY 1000

static json_t *describe(const struct feed *feed, int64_t number)
{
    const struct feed_record *record = feed_at(feed, number);

    return json_pack("{sI so ss so ss}", "number", (json_int_t)number, "time",
                     seconds_to_json(record->time), "kind", record->kind, "name",
                     text_to_json(record->name), "state", record->state);
}

int answer_follow(struct exchange *exchange, struct error *err)
{
    struct feed *feed = &exchange->system->feed;
    const char *asked = exchange_argument(exchange, CONTROL_FROM);
    const int64_t end = feed_follow(feed);
    int64_t from = end;

    if (*asked && parse_integer(asked, 0, end, &from, err) < 0)
        return -1;
    if (from < feed->first)
        return error_set(err, ERR_LIMIT, "%" PRId64 " changes went unread for over a minute",
                         feed->first - from);
    exchange->parked = *asked && from == end;

    const int64_t next = MIN(end, from + RECORDS_IN_A_REPLY);
    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    reply_json(&writer, CONTROL_FROM, json_pack("{sI}", CONTROL_FROM, (json_int_t)next));
    for (int64_t number = from; number < next; number++)
        reply_json(&writer, "record", describe(feed, number));
    return batch_status_end(&writer, err);
}
