#include "tests/fuzz/targets.h"

#include "web/request.h"

#include <string.h>

#define TOKEN "0123456789abcdef0123456789abcdef"

enum { METHOD, TARGET, HOST, ORIGIN, AUTHORIZATION, BODY, PARTS };

static const char *header(const char *line)
{
    return *line ? line : NULL;
}

static void check_accepted(const struct web_message *message, const struct web_request *request)
{
    g_autofree char *target = g_uri_unescape_string(strchrnul(message->target, '?'), NULL);

    g_assert(g_strcmp0(message->authorization, "Bearer " TOKEN) == 0 || !target ||
             strstr(target, TOKEN));
    g_assert(message->host);
    g_assert(g_str_equal(message->host, "127.0.0.1:8080") ||
             g_ascii_strcasecmp(message->host, "localhost:8080") == 0);
    g_assert(!message->origin || g_str_has_suffix(message->origin, message->host));
    g_assert((request->command != NULL) == (request->action >= WEB_EXPLAIN));
    if (request->action >= WEB_HOLD && request->action <= WEB_DELETE)
        g_assert(g_strv_length(request->command) == 2 && *request->command[1] != '-' &&
                 !strpbrk(request->command[1], "@/:"));
}

bool fuzz_web(const char *data, size_t size)
{
    static const struct web_door door = { 8080, TOKEN };
    g_autofree char *text = g_strndup(size ? data : "", size);
    g_auto(GStrv) parts = g_strsplit(text, "\n", PARTS);

    if (g_strv_length(parts) < PARTS)
        return false;

    const size_t head = strlen(text) - strlen(parts[BODY]);
    const struct web_message message = { parts[METHOD],
                                         parts[TARGET],
                                         header(parts[HOST]),
                                         header(parts[ORIGIN]),
                                         header(parts[AUTHORIZATION]),
                                         data + head,
                                         size - head };
    g_auto(web_request_t) request = { 0 };
    struct error err = { 0 };

    if (web_request_read(&request, &door, &message, &err) != WEB_OK) {
        g_assert(*err.message);
        return false;
    }
    check_accepted(&message, &request);
    return true;
}
