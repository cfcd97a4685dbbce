/* wire.c - what arrives on a socket. */
#include "auth/auth_exchange.h"
#include "lib/wire/batch.h"
#include "lib/wire/task_protocol.h"
#include "tests/fuzz/targets.h"

#include <string.h>

static bool same_bytes(const struct dis_buffer *a, const struct dis_buffer *b)
{
    return a->length == b->length && (!a->length || memcmp(a->data, b->data, a->length) == 0);
}

/* Reads an unsigned number, a signed one and a string, and writes them again. */
static bool copy_values(struct dis_reader *in, struct dis_buffer *out)
{
    const uint32_t count = dis_get_unsigned(in, UINT32_MAX);
    const int32_t number = dis_get_signed(in);
    const struct dis_bytes text = dis_get_bytes(in, BATCH_STRING_MAX);

    g_assert(in->position <= in->length && (in->status != DIS_MALFORMED || in->problem));
    if (in->status != DIS_OK)
        return false;
    dis_put_unsigned(out, count);
    dis_put_signed(out, number);
    dis_put_bytes(out, text.data, text.length);
    return true;
}

/* What is written from the values read is read back as the same values. */
bool fuzz_dis(const char *data, size_t size)
{
    struct dis_reader in = { .data = data, .length = size };
    struct dis_buffer first = { 0 };
    struct dis_buffer second = { 0 };

    while (in.position < size && copy_values(&in, &first))
        continue;
    for (struct dis_reader again = { .data = first.data, .length = first.length };
         again.position < again.length && copy_values(&again, &second);)
        continue;
    g_assert(same_bytes(&first, &second));
    dis_buffer_clear(&first);
    dis_buffer_clear(&second);
    return in.status == DIS_OK;
}

/* Decodes a message that arrives step bytes at a time, and encodes it again if it is whole. */
static enum dis_status recode(bool is_reply, struct dis_bytes input, size_t step,
                              struct dis_buffer *out)
{
    struct batch_decoder decoder = { 0 };
    struct batch_request request = { 0 };
    struct batch_reply reply = { 0 };
    struct error err = { 0 };
    enum dis_status status = DIS_NEED_MORE;

    for (size_t used = 0, arrived = 0; status == DIS_NEED_MORE && arrived < input.length;) {
        const char *rest = input.data + used;

        arrived = MIN(arrived + step, input.length);
        status = is_reply ? batch_reply_decode(&decoder, rest, arrived - used, &reply, &err)
                          : batch_request_decode(&decoder, rest, arrived - used, &request, &err);
        used += decoder.used;
        g_assert(used <= arrived);
    }
    g_assert(status != DIS_MALFORMED || *err.message);
    if (status == DIS_OK && is_reply)
        batch_reply_encode(out, &reply, NULL);
    else if (status == DIS_OK)
        batch_request_encode(out, &request, NULL);
    batch_request_clear(&request);
    batch_reply_clear(&reply);
    return status;
}

/* A message is the same whether it arrives whole, a byte at a time, or from our own encoder. */
static bool check_message(bool is_reply, struct dis_bytes input)
{
    struct dis_buffer whole = { 0 };
    struct dis_buffer trickled = { 0 };
    struct dis_buffer again = { 0 };
    const enum dis_status status = recode(is_reply, input, input.length, &whole);
    const enum dis_status trickled_status = recode(is_reply, input, 1, &trickled);

    recode(is_reply, (struct dis_bytes){ whole.data, whole.length }, whole.length, &again);
    g_assert(status == trickled_status && (status == DIS_OK) == (whole.length > 0));
    g_assert(same_bytes(&whole, &trickled) && same_bytes(&whole, &again));
    dis_buffer_clear(&whole);
    dis_buffer_clear(&trickled);
    dis_buffer_clear(&again);
    return status == DIS_OK;
}

bool fuzz_messages(const char *data, size_t size)
{
    const bool is_request = check_message(false, (struct dis_bytes){ data, size });

    return check_message(true, (struct dis_bytes){ data, size }) || is_request;
}

/* The start of a sound question is never refused. */
bool fuzz_trqauthd(const char *data, size_t size)
{
    struct auth_question question;

    if (auth_question_decode((struct dis_bytes){ data, size }, &question) != DIS_OK)
        return false;
    g_assert(question.kind >= AUTH_VOUCH && question.kind <= AUTH_PING);
    g_assert(strlen(question.user) <= AUTH_STRING_MAX);
    for (size_t length = 0; length < size; length++)
        g_assert(auth_question_decode((struct dis_bytes){ data, length }, &question) !=
                 DIS_MALFORMED);
    return true;
}

/* Reads a request, or with a command the reply to that, and writes it again if it is whole. */
static enum dis_status recode_task(int32_t command, struct dis_reader *in, struct dis_buffer *out)
{
    if (command) {
        struct task_reply reply = task_reply_get_head(in);

        task_reply_get_body(in, command, &reply);
        if (in->status == DIS_OK)
            task_reply_put(out, command, &reply);
    } else {
        const struct task_request request = task_request_get(in);

        if (in->status == DIS_OK)
            task_request_put(out, &request);
    }
    return in->status;
}

/* A sound message is the same when it is written again, and a part of it asks for more. */
static bool check_task_message(int32_t command, const char *data, size_t size)
{
    struct dis_reader in = { .data = data, .length = size };
    struct dis_buffer first = { 0 };
    struct dis_buffer second = { 0 };

    if (recode_task(command, &in, &first) != DIS_OK)
        return false;
    for (size_t length = 0; length < in.position; length += 1 + length / 64)
        g_assert(recode_task(command, &(struct dis_reader){ .data = data, .length = length },
                             &second) == DIS_NEED_MORE);
    recode_task(command, &(struct dis_reader){ .data = first.data, .length = first.length },
                &second);
    g_assert(same_bytes(&first, &second));
    dis_buffer_clear(&first);
    dis_buffer_clear(&second);
    return true;
}

bool fuzz_tasks(const char *data, size_t size)
{
    bool accepted = check_task_message(0, data, size);

    for (int32_t command = TASK_INIT; command <= TASK_SUBSCRIBE; command++)
        accepted |= check_task_message(command, data, size);
    return accepted;
}
