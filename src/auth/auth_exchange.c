#include "auth/auth_exchange.h"

#include <string.h>

#define DIGITS_MAX 10
#define METHOD_IFF 1

static uint32_t get_number(struct dis_reader *in, uint32_t max)
{
    uint64_t value = 0;

    for (size_t digits = 0; in->status == DIS_OK; digits++) {
        if (in->position == in->length) {
            in->status = DIS_NEED_MORE;
            break;
        }

        const char next = in->data[in->position++];
        if (next == '|' && digits > 0 && value <= max)
            return (uint32_t)value;
        if (next < '0' || next > '9' || digits == DIGITS_MAX)
            in->status = DIS_MALFORMED;
        else
            value = value * 10 + (uint64_t)(next - '0');
    }
    return 0;
}

static void get_string(struct dis_reader *in, char text[AUTH_STRING_MAX + 1])
{
    const uint32_t length = get_number(in, AUTH_STRING_MAX);
    const char *start = in->data + in->position;

    if (in->status != DIS_OK)
        return;
    if (in->length - in->position <= length) {
        in->status = DIS_NEED_MORE;
    } else if (start[length] != '|' || memchr(start, '\0', length)) {
        in->status = DIS_MALFORMED;
    } else {
        memcpy(text, start, length);
        text[length] = '\0';
        in->position += length + 1;
    }
}

enum dis_status auth_question_decode(struct dis_bytes bytes, struct auth_question *question)
{
    struct dis_reader in = { .data = bytes.data, .length = bytes.length };
    char host[AUTH_STRING_MAX + 1]; /* unused, for the server can only be on this machine */

    *question = (struct auth_question){ .kind = get_number(&in, AUTH_PING) };
    if (question->kind < AUTH_VOUCH)
        dis_reject(&in, "no such question");
    if (question->kind == AUTH_VOUCH) {
        get_string(&in, host);
        question->server_port = (uint16_t)get_number(&in, UINT16_MAX);
        get_number(&in, METHOD_IFF);
    }
    if (question->kind == AUTH_VOUCH || question->kind == AUTH_STOP) {
        get_string(&in, question->user);
        question->pid = get_number(&in, INT32_MAX);
    }
    if (question->kind == AUTH_VOUCH)
        question->client_port = (uint16_t)get_number(&in, UINT16_MAX);
    return in.status;
}
