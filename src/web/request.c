#include "web/request.h"

#include "lib/base/units.h"
#include "place/candidate.h"
#include "text/json_values.h"

#include <string.h>

#define API "/api/"
#define BEARER "Bearer "

enum operand { OPERAND_NONE, OPERAND_JOB, OPERAND_TIME, OPERAND_OPTIONS, OPERAND_QUOTED_OPTIONS };

static const struct {
    const char *name, *command;
    enum operand operand;
} actions[] = {
    [WEB_VIEW] = { "view", NULL, OPERAND_NONE },
    [WEB_CHANGES] = { "changes", NULL, OPERAND_NONE },
    [WEB_OUTPUT] = { "output", NULL, OPERAND_NONE },
    [WEB_EXPLAIN] = { "explain", "pbsgrid explain", OPERAND_JOB },
    [WEB_PREVIEW] = { "preview", "pbsgrid explain --script=-", OPERAND_QUOTED_OPTIONS },
    [WEB_SUBMIT] = { "submit", "qsub", OPERAND_OPTIONS },
    [WEB_HOLD] = { "hold", "qhold", OPERAND_JOB },
    [WEB_RELEASE] = { "release", "qrls", OPERAND_JOB },
    [WEB_DELETE] = { "delete", "qdel", OPERAND_JOB },
    [WEB_ADVANCE] = { "advance", "pbsgrid clock advance", OPERAND_TIME },
    [WEB_DRAIN] = { "drain", "pbsgrid clock drain", OPERAND_NONE },
};

/* ---- Who may ask ---- */

/* Any other name may be a stranger's that was made to resolve to this machine. */
static bool is_own_host(const struct web_door *door, const char *host)
{
    const size_t length = strcspn(host, ":");
    g_autofree char *name = g_ascii_strdown(host, (gssize)length);
    g_autofree char *port = g_strdup_printf(":%u", door->port);

    return (g_str_equal(name, "127.0.0.1") || g_str_equal(name, "localhost")) &&
           g_str_equal(host[length] ? host + length : ":80", port);
}

static bool is_own_origin(const struct web_message *message)
{
    return !message->origin || (g_str_has_prefix(message->origin, "http://") &&
                                g_str_equal(message->origin + strlen("http://"), message->host));
}

/* It takes as long wherever they differ. */
static bool is_token(const struct web_door *door, const char *given)
{
    volatile unsigned difference = 0;

    if (!given || strlen(given) != WEB_TOKEN_LENGTH)
        return false;
    for (size_t i = 0; i < WEB_TOKEN_LENGTH; i++)
        difference |= (unsigned char)given[i] ^ (unsigned char)door->token[i];
    return difference == 0;
}

static bool has_token(const struct web_door *door, const struct web_message *message)
{
    const char *query = strchr(message->target, '?');
    g_autoptr(GHashTable) parameters =
        query ? g_uri_parse_params(query + 1, -1, "&", G_URI_PARAMS_NONE, NULL) : NULL;

    if (message->authorization && g_str_has_prefix(message->authorization, BEARER))
        return is_token(door, message->authorization + strlen(BEARER));
    return parameters && is_token(door, g_hash_table_lookup(parameters, "token"));
}

/* ---- What is asked ---- */

static int read_arguments(struct web_request *request, const struct web_message *message,
                          struct error *err)
{
    const char *key;
    json_t *value;

    request->arguments =
        message->length ? json_loadb(message->body, message->length, 0, NULL) : json_object();
    if (!json_is_object(request->arguments))
        return error_set(err, ERR_INVALID, "the body is not a JSON object");
    json_object_foreach(request->arguments, key, value)
    {
        if (!json_is_string(value))
            return error_set(err, ERR_INVALID, "\"%s\" is not a string", key);
    }
    return 0;
}

/* A command must take it for no option, and for no job of another server. */
static int add_job(GStrvBuilder *words, const char *id, struct error *err)
{
    if (!g_ascii_isdigit(*id) ||
        id[strspn(id, G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z "._-[]")] != '\0')
        return error_set(err, ERR_INVALID, "\"%s\" is no job's id", id);
    g_strv_builder_add(words, id);
    return 0;
}

static int add_operands(GStrvBuilder *words, enum operand operand, const json_t *arguments,
                        struct error *err)
{
    const char *time = text_at(arguments, "time", NULL);
    g_autofree char *options = g_strstrip(g_strdup(text_at(arguments, "options", NULL)));
    int64_t interval;

    if (operand == OPERAND_NONE)
        return 0;
    if (operand == OPERAND_JOB)
        return add_job(words, text_at(arguments, "job", NULL), err);
    if (operand == OPERAND_TIME) {
        g_strv_builder_add(words, time);
        return parse_time(time, &interval, err);
    }

    g_auto(GStrv) split = candidate_split_options(options, err);
    g_autofree char *quoted = g_strconcat("--qsub=", options, NULL);

    if (operand == OPERAND_QUOTED_OPTIONS)
        g_strv_builder_add(words, quoted);
    for (char **word = split; operand == OPERAND_OPTIONS && word && *word; word++)
        g_strv_builder_add(words, *word);
    return split ? 0 : -1;
}

static int make_command(struct web_request *request, struct error *err)
{
    if (!actions[request->action].command)
        return 0;

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) fixed = g_strsplit(actions[request->action].command, " ", -1);

    for (char **word = fixed; *word; word++)
        g_strv_builder_add(words, *word);
    if (add_operands(words, actions[request->action].operand, request->arguments, err) < 0)
        return -1;
    request->command = g_strv_builder_end(words);
    return 0;
}

static bool find_action(const char *path, enum web_action *action)
{
    for (*action = WEB_VIEW; *action < G_N_ELEMENTS(actions); ++*action)
        if (g_str_has_prefix(path, API) && g_str_equal(path + strlen(API), actions[*action].name))
            return true;
    *action = WEB_PAGE;
    return g_str_equal(path, "/");
}

static enum web_status refuse(enum web_status status, const char *cause, struct error *err)
{
    error_set(err, ERR_INVALID, "%s", cause);
    return status;
}

enum web_status web_request_read(struct web_request *request, const struct web_door *door,
                                 const struct web_message *message, struct error *err)
{
    g_autofree char *path = g_strndup(message->target, strcspn(message->target, "?"));

    *request = (struct web_request){ 0 };
    if (!message->host || !is_own_host(door, message->host) || *path != '/')
        return refuse(WEB_FORBIDDEN, "the request is for another host", err);
    if (!is_own_origin(message))
        return refuse(WEB_FORBIDDEN, "the request comes from another site", err);
    if (!has_token(door, message))
        return refuse(WEB_FORBIDDEN,
                      "the token is missing or wrong; open the address that pbsgrid web printed",
                      err);
    if (!find_action(path, &request->action))
        return refuse(WEB_NOT_FOUND, "there is no such page", err);
    if (!g_str_equal(message->method, request->action == WEB_PAGE ? "GET" : "POST"))
        return refuse(WEB_BAD_METHOD, "the page takes GET, and " API " takes POST", err);
    return read_arguments(request, message, err) < 0 || make_command(request, err) < 0
               ? WEB_BAD_REQUEST
               : WEB_OK;
}

void web_request_clear(struct web_request *request)
{
    json_decref(request->arguments);
    g_strfreev(request->command);
}
