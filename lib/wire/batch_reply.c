#include "lib/wire/batch_fields.h"

#include "lib/base/pbs_error.h"

#include <stdlib.h>
#include <string.h>

#define AT(member) offsetof(struct batch_reply, member)

static const struct field header[] = {
    { FIELD_PROTOCOL, 0 },           { FIELD_VERSION, AT(version) }, { FIELD_SIGNED, AT(code) },
    { FIELD_SIGNED, AT(auxiliary) }, { FIELD_UNSIGNED, AT(choice) },
};

static const struct field text = { FIELD_TEXT, AT(text) };
static const struct field ids = { FIELD_IDS, AT(ids) };
static const struct field objects = { FIELD_OBJECTS, AT(objects) };
static const struct field amounts = { FIELD_AMOUNTS, AT(amounts) };

static const struct field *const layouts[][2] = {
    [BATCH_REPLY_NULL] = { NULL },
    [BATCH_REPLY_QUEUE] = { &text },
    [BATCH_REPLY_READY_TO_COMMIT] = { &text },
    [BATCH_REPLY_COMMIT] = { &text },
    [BATCH_REPLY_SELECT] = { &ids },
    [BATCH_REPLY_STATUS] = { &objects },
    [BATCH_REPLY_TEXT] = { &text },
    [BATCH_REPLY_LOCATE] = { &text },
    [BATCH_REPLY_RESOURCES] = { &amounts },
};

static const struct field *const *body_of(uint32_t choice)
{
    return choice >= BATCH_REPLY_NULL && choice <= BATCH_REPLY_RESOURCES ? layouts[choice] : NULL;
}

static const struct message_format format = {
    .name = "reply",
    .size_max = SIZE_MAX,
    .header = header,
    .header_count = sizeof header / sizeof header[0],
    .selector_step = 4,
    .body = body_of,
    .unknown_code = PBSE_DISPROTO,
};

int batch_reply_encode(struct dis_buffer *out, const struct batch_reply *reply, struct error *err)
{
    return fields_encode(out, &format, reply, err);
}

enum dis_status batch_reply_decode(struct batch_decoder *decoder, const char *data, size_t length,
                                   struct batch_reply *reply, struct error *err)
{
    return fields_decode(decoder, &format, (struct dis_bytes){ data, length }, reply, err);
}

void batch_reply_clear(struct batch_reply *reply)
{
    free((void *)reply->text);
    fields_free_strings(&reply->ids);
    for (size_t i = 0; i < reply->objects.count; i++) {
        free((void *)reply->objects.items[i].name);
        attributes_clear(&reply->objects.items[i].attributes);
    }
    free(reply->objects.items);
    free(reply->amounts.items);
    *reply = (struct batch_reply){ 0 };
}

struct batch_status_writer batch_status_begin(struct dis_buffer *out, uint32_t version)
{
    const struct batch_reply reply = { .version = version, .choice = BATCH_REPLY_STATUS };

    fields_put_header(out, &format, &reply);
    return (struct batch_status_writer){ .out = out, .count_position = out->length };
}

void batch_status_add(struct batch_status_writer *writer, enum batch_object_type type,
                      const char *name, const struct attribute_list *attributes)
{
    fields_put_object(writer->out, &(struct batch_object){ type, name, *attributes });
    writer->count++;
}

/* The count goes before the objects, and its width is known only now: write it last, and rotate. */
int batch_status_end(struct batch_status_writer *writer, struct error *err)
{
    struct dis_buffer *out = writer->out;
    const size_t objects_end = out->length;

    dis_put_unsigned(out, writer->count);
    if (fields_check_buffer(out, err) < 0)
        return -1;

    char count[sizeof "210+4294967295"];
    const size_t width = out->length - objects_end;
    char *const start = out->data + writer->count_position;

    memcpy(count, out->data + objects_end, width);
    memmove(start + width, start, objects_end - writer->count_position);
    memcpy(start, count, width);
    return 0;
}

const char *batch_refusal_detail(const char *refusal)
{
    const char *mark = strstr(refusal, BATCH_DETAIL_MARK);

    return mark ? mark + strlen(BATCH_DETAIL_MARK) : refusal;
}
