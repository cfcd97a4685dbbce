#include "batch/handover/messages.h"

#include "base/words.h"
#include "lib/base/job_id.h"
#include "lib/base/pbs_error.h"
#include "lib/base/units.h"

#include <string.h>

#define VERSION_TEXT "1"
#define NAME_MAX_BYTES 250
/* A script may hold NULs, which a value may not, so it travels in pieces of base 64. */
#define SCRIPT_PIECE (3U << 18)
/* The entries after this one are a job's attributes, whatever their names. */
#define JOB_MARK "attributes"

static const char *const verbs[] = { [HANDOVER_HELLO] = "hello",
                                     [HANDOVER_OFFER] = "offer",
                                     [HANDOVER_COMMIT] = "commit",
                                     [HANDOVER_NEWS] = "news",
                                     [HANDOVER_OUTPUT] = "output",
                                     [HANDOVER_RELEASE] = "release",
                                     NULL };
static const char *const verdicts[] = { [HANDOVER_YES] = "yes",
                                        [HANDOVER_NO] = "no",
                                        [HANDOVER_LATER] = "later",
                                        [HANDOVER_ABSENT] = "absent",
                                        NULL };

bool handover_is_name(const char *name)
{
    return g_ascii_isalnum(*name) && strlen(name) <= NAME_MAX_BYTES &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")];
}

bool handover_names(const char *name, const char *server)
{
    return strcmp(name, server) == 0 ||
           (strlen(name) == strcspn(server, ".") && g_str_has_prefix(server, name));
}

void handover_request_clear(struct handover_request *request)
{
    attributes_clear(&request->job);
    if (request->script)
        g_string_free(g_steal_pointer(&request->script), true);
    g_clear_pointer(&request->mentions, g_array_unref);
}

void handover_reply_clear(struct handover_reply *reply)
{
    g_clear_pointer(&reply->reports, g_array_unref);
    g_clear_pointer(&reply->piece, g_bytes_unref);
}

/* ---- Writing ---- */

static void add_text(struct attribute_list *list, const char *name, const char *text)
{
    if (text && *text)
        list_add(list, name, NULL, text);
}

static void add_flag(struct attribute_list *list, const char *name, bool flag)
{
    add_text(list, name, flag ? "True" : NULL);
}

static void add_bytes(struct attribute_list *list, const char *name, const void *bytes,
                      size_t count)
{
    g_autofree char *text = g_base64_encode(bytes, count);

    add_text(list, name, text);
}

static bool is_about_output(enum handover_verb verb)
{
    return verb == HANDOVER_OUTPUT || verb == HANDOVER_RELEASE;
}

static void add_script(struct attribute_list *list, const GString *script)
{
    for (size_t at = 0; script && at < script->len; at += SCRIPT_PIECE)
        add_bytes(list, "script", script->str + at, MIN(SCRIPT_PIECE, script->len - at));
}

int handover_request_write(struct dis_buffer *out, const struct handover_request *request,
                           struct error *err)
{
    g_auto(attribute_list_t) list = { 0 };

    add_text(&list, "version", request->verb == HANDOVER_HELLO ? VERSION_TEXT : NULL);
    add_text(&list, "server", request->server);
    add_text(&list, "token", request->token);
    add_text(&list, "id", request->id);
    add_text(&list, "owner", request->owner);
    add_text(&list, "queue", request->queue);
    add_text(&list, "route", request->route);
    add_flag(&list, "routed", request->routed);
    add_flag(&list, "usage", request->usage);
    add_flag(&list, "wants output", request->wants_output);
    if (is_about_output(request->verb)) {
        list_add_number(&list, "index", NULL, request->index);
        list_add_number(&list, "stream", NULL, request->stream);
        list_add_number(&list, "offset", NULL, request->offset);
    }
    add_script(&list, request->script);
    for (guint i = 0; request->mentions && i < request->mentions->len; i++) {
        const struct mention *mention = &g_array_index(request->mentions, struct mention, i);

        list_add_number(&list, mention->deletion ? "delete" : "follow", mention->token,
                        mention->index);
    }
    list_add(&list, JOB_MARK, NULL, "");
    list_copy(&list, &request->job, NULL, NULL);

    const struct batch_request message = { .version = BATCH_VERSION,
                                           .type = BATCH_CONTROL,
                                           .text = verbs[request->verb],
                                           .attributes = list };
    bool fits = list.count <= BATCH_ATTRIBUTES_MAX;

    for (size_t i = 0; i < list.count; i++)
        fits &= strlen(list.items[i].value) <= BATCH_STRING_MAX;
    if (batch_request_encode(out, &message, err) < 0)
        return -1;
    if (fits && out->length <= BATCH_REQUEST_MAX)
        return 0;
    return error_set_pbs(err, PBSE_BADSCRIPT, "it is too large to be sent");
}

struct batch_status_writer handover_reply_begin(struct dis_buffer *out,
                                                const struct handover_reply *reply)
{
    struct batch_status_writer writer = batch_status_begin(out, BATCH_VERSION);
    g_auto(attribute_list_t) list = { 0 };

    list_add_number(&list, "code", NULL, reply->code);
    add_text(&list, "text", reply->text);
    add_flag(&list, "more", reply->more);
    if (reply->piece)
        add_bytes(&list, "piece", g_bytes_get_data(reply->piece, NULL),
                  g_bytes_get_size(reply->piece));
    batch_status_add(&writer, BATCH_OBJECT_SERVER, verdicts[reply->verdict], &list);
    return writer;
}

void handover_reply_add(struct batch_status_writer *writer, const struct report *report)
{
    g_auto(attribute_list_t) list = { 0 };

    list_add_number(&list, "index", NULL, report->index);
    list_add(&list, "state", NULL, (const char[]){ report->letter, '\0' });
    list_add_number(&list, "exit", NULL, report->exit_status);
    add_flag(&list, "started", report->started);
    add_flag(&list, "succeeded", report->succeeded);
    add_text(&list, "failure", report->failure);
    if (report->streams)
        list_add_number(&list, "streams", NULL, report->streams);
    list_add(&list, JOB_MARK, NULL, "");
    if (report->shown)
        packed_to_list(report->shown, &list);
    batch_status_add(writer, BATCH_OBJECT_JOB, report->token, &list);
}

/* ---- Reading ---- */

static int malformed(const char *part, struct error *err)
{
    return error_set_pbs(err, PBSE_PROTOCOL, "a message between servers has a malformed %s", part);
}

/* Both parts borrow the entries. */
struct halves {
    struct attribute_list head, job;
};

static struct halves split(const struct attribute_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, JOB_MARK) == 0)
            return (
                struct halves){ { .items = list->items, .count = i },
                                { .items = list->items + i + 1, .count = list->count - i - 1 } };
    return (struct halves){ .head = *list };
}

static const char *text_of(const struct attribute_list *list, const char *name)
{
    const char *text = attributes_value(list, name, NULL);

    return text ? text : "";
}

static int read_index(const char *text, int64_t *index, struct error *err)
{
    return parse_integer(text, JOB_ID_NO_INDEX, INT32_MAX, index, NULL) < 0
               ? malformed("index", err)
               : 0;
}

static int read_position(struct handover_request *request, const struct attribute_list *head,
                         struct error *err)
{
    if (parse_integer(text_of(head, "stream"), 0, 1, &request->stream, NULL) < 0 ||
        parse_integer(text_of(head, "offset"), 0, INT64_MAX / 2, &request->offset, NULL) < 0)
        return malformed("position", err);
    return read_index(text_of(head, "index"), &request->index, err);
}

static int read_repeated(struct handover_request *request, const struct attribute *item,
                         struct error *err)
{
    struct mention mention = { item->resource, .deletion = strcmp(item->name, "delete") == 0 };

    if (strcmp(item->name, "script") == 0) {
        gsize length;
        g_autofree guchar *piece = g_base64_decode(item->value, &length);

        g_string_append_len(request->script, (const char *)piece, (gssize)length);
    }
    if (!mention.deletion && strcmp(item->name, "follow") != 0)
        return 0;
    if (!mention.token || !g_uuid_string_is_valid(mention.token))
        return malformed("token", err);
    if (read_index(item->value, &mention.index, err) < 0)
        return -1;
    g_array_append_val(request->mentions, mention);
    return 0;
}

int handover_request_read(struct handover_request *request, const struct batch_request *message,
                          struct error *err)
{
    const int verb = message->type == BATCH_CONTROL ? word_index(verbs, message->text) : -1;
    const struct halves parts = split(&message->attributes);

    *request = (struct handover_request){
        .verb = (enum handover_verb)MAX(verb, 0),
        .server = text_of(&parts.head, "server"),
        .token = text_of(&parts.head, "token"),
        .id = text_of(&parts.head, "id"),
        .owner = text_of(&parts.head, "owner"),
        .queue = text_of(&parts.head, "queue"),
        .route = text_of(&parts.head, "route"),
        .routed = list_flag(&parts.head, "routed"),
        .wants_output = list_flag(&parts.head, "wants output"),
        .usage = list_flag(&parts.head, "usage"),
        .script = g_string_new(NULL),
        .mentions = g_array_new(false, false, sizeof(struct mention)),
    };
    if (verb < 0)
        return error_set_pbs(err, PBSE_PERM, "a server's certificate is only for routing jobs");
    if (verb == HANDOVER_HELLO && strcmp(text_of(&parts.head, "version"), VERSION_TEXT) != 0)
        return error_set_pbs(err, PBSE_PROTOCOL, "it routes by version " VERSION_TEXT ", not %.20s",
                             text_of(&parts.head, "version"));
    if (verb != HANDOVER_HELLO && verb != HANDOVER_NEWS && !g_uuid_string_is_valid(request->token))
        return malformed("token", err);
    if (is_about_output(request->verb) && read_position(request, &parts.head, err) < 0)
        return -1;
    for (size_t i = 0; i < parts.head.count; i++)
        if (read_repeated(request, &parts.head.items[i], err) < 0)
            return -1;
    list_copy(&request->job, &parts.job, NULL, NULL);
    return 0;
}

static int read_report(GArray *reports, const struct batch_object *object, struct error *err)
{
    const struct halves parts = split(&object->attributes);
    const char *state = text_of(&parts.head, "state");
    struct report report = { object->name,
                             .letter = *state,
                             .started = list_flag(&parts.head, "started"),
                             .succeeded = list_flag(&parts.head, "succeeded"),
                             .failure = text_of(&parts.head, "failure"),
                             .streams = list_number(&parts.head, "streams", 0) };
    int64_t status;

    if (strlen(state) != 1 || (!strchr("TQHWRSEC", *state) && *state != REPORT_UNKNOWN))
        return malformed("state", err);
    if (parse_integer(text_of(&parts.head, "exit"), INT32_MIN, INT32_MAX, &status, NULL) < 0)
        return malformed("exit status", err);
    if (read_index(text_of(&parts.head, "index"), &report.index, err) < 0)
        return -1;
    report.exit_status = (int32_t)status;
    report.shown = parts.job.count > 0 ? packed_from_list(&parts.job) : NULL;
    g_array_append_val(reports, report);
    return 0;
}

static void clear_report(void *report)
{
    g_bytes_unref(((struct report *)report)->shown);
}

int handover_reply_read(struct handover_reply *reply, const struct batch_reply *message,
                        struct error *err)
{
    const struct batch_object *objects = message->objects.items;
    const int verdict = message->objects.count > 0 ? word_index(verdicts, objects->name) : -1;
    int64_t code;

    *reply = (struct handover_reply){ .reports = g_array_new(false, false, sizeof(struct report)) };
    g_array_set_clear_func(reply->reports, clear_report);
    if (message->code != PBSE_NONE)
        return error_set_pbs(err, message->code, "%s",
                             message->text && *message->text ? batch_refusal_detail(message->text)
                                                             : pbs_error_text(message->code));
    if (verdict < 0 ||
        parse_integer(text_of(&objects->attributes, "code"), 0, INT32_MAX, &code, NULL) < 0)
        return malformed("verdict", err);
    reply->verdict = (enum handover_verdict)verdict;
    reply->code = (int32_t)code;
    reply->text = text_of(&objects->attributes, "text");
    reply->more = list_flag(&objects->attributes, "more");

    gsize length;
    guchar *piece = g_base64_decode(text_of(&objects->attributes, "piece"), &length);

    reply->piece = g_bytes_new_take(piece, length);
    for (size_t i = 1; i < message->objects.count; i++)
        if (read_report(reply->reports, &objects[i], err) < 0)
            return -1;
    return 0;
}
