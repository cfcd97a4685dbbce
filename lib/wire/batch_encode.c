#include "lib/wire/batch_fields.h"

#include "lib/base/pbs_error.h"

#include <string.h>

static void put_attribute(struct dis_buffer *out, const struct attribute *item)
{
    const size_t name = strlen(item->name);
    const size_t value = item->value ? strlen(item->value) : 0;

    dis_put_unsigned(out, name + 1 + (item->resource ? strlen(item->resource) + 1 : 0) + value + 1);
    dis_put_bytes(out, item->name, name);
    dis_put_unsigned(out, item->resource != NULL);
    if (item->resource)
        dis_put_string(out, item->resource);
    dis_put_bytes(out, item->value, value);
    dis_put_unsigned(out, item->op);
}

static void put_attributes(struct dis_buffer *out, const struct attribute_list *list)
{
    dis_put_unsigned(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        put_attribute(out, &list->items[i]);
}

static void put_strings(struct dis_buffer *out, const struct batch_strings *list)
{
    dis_put_unsigned(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        dis_put_string(out, list->items[i]);
}

void fields_put_object(struct dis_buffer *out, const struct batch_object *object)
{
    dis_put_unsigned(out, object->type);
    dis_put_string(out, object->name);
    put_attributes(out, &object->attributes);
}

static void put_objects(struct dis_buffer *out, const struct batch_objects *list)
{
    dis_put_unsigned(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        fields_put_object(out, &list->items[i]);
}

static void put_amounts(struct dis_buffer *out, const struct batch_amounts *list)
{
    const size_t resources = list->count / AMOUNTS_PER_RESOURCE;

    dis_put_unsigned(out, resources);
    for (size_t i = 0; i < resources * AMOUNTS_PER_RESOURCE; i++)
        dis_put_unsigned(out, list->items[i]);
}

static void put_extension(struct dis_buffer *out, const char *text)
{
    const bool present = text && *text;

    dis_put_unsigned(out, present);
    if (present)
        dis_put_string(out, text);
}

static void put_field(struct dis_buffer *out, const struct field *field, const void *message)
{
    const void *member = (const char *)message + field->offset;
    const struct dis_bytes *bytes = member;

    switch (field->kind) {
    case FIELD_PROTOCOL:
        dis_put_unsigned(out, BATCH_PROTOCOL);
        break;
    case FIELD_VERSION:
    case FIELD_UNSIGNED:
        dis_put_unsigned(out, *(const uint32_t *)member);
        break;
    case FIELD_SIGNED:
        dis_put_signed(out, *(const int32_t *)member);
        break;
    case FIELD_NAME:
    case FIELD_TEXT:
        dis_put_string(out, *(const char *const *)member);
        break;
    case FIELD_EXTENSION:
        put_extension(out, *(const char *const *)member);
        break;
    case FIELD_DATA:
        dis_put_bytes(out, bytes->data, bytes->length);
        break;
    case FIELD_DATA_LENGTH:
        dis_put_unsigned(out, bytes->length);
        break;
    case FIELD_ATTRIBUTES:
        put_attributes(out, member);
        break;
    case FIELD_RESOURCES:
    case FIELD_IDS:
        put_strings(out, member);
        break;
    case FIELD_OBJECTS:
        put_objects(out, member);
        break;
    case FIELD_AMOUNTS:
        put_amounts(out, member);
        break;
    }
}

void fields_put_header(struct dis_buffer *out, const struct message_format *format,
                       const void *message)
{
    for (size_t i = 0; i < format->header_count; i++)
        put_field(out, &format->header[i], message);
}

int fields_check_buffer(const struct dis_buffer *out, struct error *err)
{
    return out->failed ? error_set_pbs(err, PBSE_SYSTEM, "out of memory") : 0;
}

const struct field *const *fields_body(const struct message_format *format, const void *message,
                                       struct error *err)
{
    const void *member = (const char *)message + format->header[format->selector_step].offset;
    const uint32_t selector = *(const uint32_t *)member;
    const struct field *const *body = format->body(selector);

    if (!body)
        error_set_pbs(err, format->unknown_code, "Unknown %s of type %u", format->name, selector);
    return body;
}

int fields_encode(struct dis_buffer *out, const struct message_format *format, const void *message,
                  struct error *err)
{
    const struct field *const *body = fields_body(format, message, err);

    if (!body)
        return -1;
    fields_put_header(out, format, message);
    for (; *body; body++)
        put_field(out, *body, message);
    return fields_check_buffer(out, err);
}
