#include "workload/accounting/retries.h"

#include <string.h>

#define START_KEY " start="
#define START_DIGITS 10

void retries_clear(struct retries *retries)
{
    for (int32_t i = 0; i < RETRIES_KEPT; i++)
        if (retries->attempts[i].message)
            g_string_free(g_steal_pointer(&retries->attempts[i].message), TRUE);
}

/* 0 unless it has the usual width. */
static int64_t read_start(const char *digits)
{
    int64_t seconds = 0;

    for (int32_t i = 0; i < START_DIGITS; i++) {
        if (!g_ascii_isdigit(digits[i]))
            return 0;
        seconds = seconds * 10 + (digits[i] - '0');
    }
    return seconds * SECOND;
}

/* The start in a message that is otherwise the attempt's, or 0. */
static int64_t repeated_start(const struct attempt *attempt, const char *message)
{
    const size_t at = attempt->start_at;

    if (at == 0 || strncmp(message, attempt->message->str, at) != 0)
        return 0;

    const int64_t start = read_start(message + at);
    const size_t rest = at + START_DIGITS;

    return start && strcmp(message + rest, attempt->message->str + rest) == 0 ? start : 0;
}

bool retries_recall(struct retries *retries, int32_t id, const char *message, struct note *note)
{
    struct attempt *attempt = &retries->attempts[id % RETRIES_KEPT];
    const int64_t start = attempt->note.id == id ? repeated_start(attempt, message) : 0;

    if (start > attempt->note.start) {
        *note = attempt->note;
        note->start = start;
        return true;
    }
    attempt->message =
        attempt->message ? g_string_assign(attempt->message, message) : g_string_new(message);
    attempt->start_at = 0;
    return false;
}

void retries_keep(struct retries *retries, const struct note *note)
{
    struct attempt *attempt = &retries->attempts[note->id % RETRIES_KEPT];
    const char *key = strstr(attempt->message->str, START_KEY);

    attempt->note = *note;
    /* An eligibility at the start may have been cut to it, and would differ for a later start. */
    if (key && !note->fault && note->eligible < note->start &&
        read_start(key + strlen(START_KEY)) == note->start)
        attempt->start_at = (size_t)(key - attempt->message->str) + strlen(START_KEY);
}
