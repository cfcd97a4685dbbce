/* requests.h - what pbs_rsub, pbs_ralter, pbs_rdel and pbs_rstat share. */
#ifndef PBSGRID_RESERVATIONS_REQUESTS_H
#define PBSGRID_RESERVATIONS_REQUESTS_H

#include "cmd/common/command.h"
#include "lib/wire/client.h"
#include "lib/wire/reservation_request.h"

/* The letters that reservation_option takes, and their help. */
#define RESERVATION_OPTIONS "D:E:G:I:l:N:R:U:"
#define RESERVATION_HELP \
    "  -R  when it starts, as [[[[CC]YY]MM]DD]hhmm[.SS] on the system's clock\n" \
    "  -E  when it ends, in the same form\n" \
    "  -D  how long it lasts, as [[HH:]MM:]SS\n" \
    "  -l  select= and place=, or a size as for qsub\n" \
    "  -N  its name\n" \
    "  -U  the users who may submit to it, beside its owner\n" \
    "  -G  the groups whose members may\n" \
    "  -I  print whether it is CONFIRMED or DENIED; the answer needs none of those SECONDS\n"

/* Notes one of those options, or exits for a bad value. */
void reservation_option(const struct command *command, struct attribute_list *given, int option,
                        const char *argument);

/* Turns the dates of -R and -E into seconds, by the server's clock. False after a reported failure.
 */
bool reservation_resolve_dates(struct command *command, const char *server,
                               struct attribute_list *given);

/* Sends a request to server or, if that is NULL, to the one that the id names after an @. id may be
 * NULL. False after a reported failure; otherwise the caller clears the reply. */
bool reservation_ask(struct command *command, const char *server, const char *request,
                     const char *id, struct attribute_list *given, struct batch_reply *reply);

/* Of a reply to CONTROL_RESERVE or CONTROL_ALTER_RESERVATION. */
bool reservation_is_confirmed(const struct batch_reply *reply);

#endif
