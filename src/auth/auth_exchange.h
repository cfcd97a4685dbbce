/* auth_exchange.h - what Torque 6's commands and trqauthd say to each other. It is not DIS: a
 * number is decimal, a string is its length and then its bytes, and each of those ends in '|'. */
#ifndef PBSGRID_AUTH_AUTH_EXCHANGE_H
#define PBSGRID_AUTH_AUTH_EXCHANGE_H

#include "lib/wire/dis.h"

#define AUTH_STRING_MAX 1024

enum auth_kind {
    AUTH_VOUCH = 1,         /* host, server port, method, user, pid, client port */
    AUTH_ACTIVE_SERVER = 2, /* this and the rest are answered with a host and a port */
    AUTH_CHECK_SERVER = 3,
    AUTH_STOP = 4, /* user, pid */
    AUTH_PING = 5,
};

struct auth_question {
    uint32_t kind; /* enum auth_kind */
    char user[AUTH_STRING_MAX + 1];
    uint32_t pid;
    uint16_t server_port, client_port;
};

/* Reads from the start of the bytes each time; a whole question is a few kilobytes at most. */
enum dis_status auth_question_decode(struct dis_bytes bytes, struct auth_question *question);

#endif
