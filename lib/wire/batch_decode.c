/* Decoding goes in small units: a scalar field, a count, an attribute, the head of an object. A
 * unit is copied and consumed only when all of it has arrived, so retrying one costs a few
 * integers, and memory follows the bytes received, never a count that the peer claims. */
#include "lib/wire/batch_fields.h"

#include "lib/base/pbs_error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char no_memory[] = "out of memory";

struct decoding {
    struct batch_decoder *state;
    struct dis_reader in;
    size_t size_max;
};

/* Consumes the unit just read, if it is whole and sound. */
static bool accept_unit(struct decoding *d)
{
    if (d->state->total + d->in.position > d->size_max)
        dis_reject_over(&d->in, "it is too large", (uint32_t)d->size_max);
    if (d->in.status != DIS_OK)
        return false;
    d->state->used = d->in.position;
    return true;
}

static void explain_problem(const struct decoding *d, const char *name, struct error *err)
{
    char limit[32] = "";

    if (d->in.limit)
        snprintf(limit, sizeof limit, "; the limit is %" PRIu32, d->in.limit);
    error_set_pbs(err, d->in.problem == no_memory ? PBSE_SYSTEM : PBSE_DISPROTO,
                  "cannot decode the %s after byte %zu: %s%s", name, d->state->total, d->in.problem,
                  limit);
}

static char *copy_bytes(struct decoding *d, struct dis_bytes bytes)
{
    char *copy = malloc(bytes.length + 1);

    if (!copy) {
        dis_reject(&d->in, no_memory);
        return NULL;
    }
    memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = '\0';
    return copy;
}

static char *copy_text(struct decoding *d, struct dis_bytes bytes)
{
    if (memchr(bytes.data, '\0', bytes.length))
        dis_reject(&d->in, "a string holds a NUL byte");
    return copy_bytes(d, bytes);
}

/* The array with room for one more item, or NULL with the old one untouched. */
static void *grow(struct decoding *d, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;

    const size_t wanted = count ? 2 * count : 8;
    void *grown = reallocarray(items, wanted, size);

    if (grown)
        *capacity = wanted;
    else
        dis_reject(&d->in, no_memory);
    return grown;
}

static void get_attribute(struct decoding *d, struct attribute_list *list)
{
    /* The size is only a hint, and Torque's own qstat gets it wrong. */
    dis_get_unsigned(&d->in, UINT32_MAX);

    const struct dis_bytes name = dis_get_bytes(&d->in, BATCH_NAME_MAX);
    const bool has_resource = dis_get_unsigned(&d->in, 1);
    const struct dis_bytes resource =
        has_resource ? dis_get_bytes(&d->in, BATCH_NAME_MAX) : (struct dis_bytes){ "", 0 };
    const struct dis_bytes value = dis_get_bytes(&d->in, BATCH_STRING_MAX);
    const uint32_t op = dis_get_unsigned(&d->in, UINT32_MAX);

    if (!accept_unit(d))
        return;

    struct attribute *items = grow(d, list->items, list->count, &list->capacity, sizeof *items);

    if (!items)
        return;
    list->items = items;
    items[list->count++] = (struct attribute){
        .name = copy_text(d, name),
        .resource = has_resource ? copy_text(d, resource) : NULL,
        .value = copy_text(d, value),
        .op = op,
    };
    d->state->attributes_left--;
}

static void get_attributes(struct decoding *d, struct attribute_list *list)
{
    struct batch_decoder *state = d->state;

    if (!state->in_attributes) {
        state->attributes_left = dis_get_unsigned(&d->in, BATCH_ATTRIBUTES_MAX);
        if (!accept_unit(d))
            return;
    }
    while (state->attributes_left > 0 && d->in.status == DIS_OK)
        get_attribute(d, list);
    state->in_attributes = state->attributes_left > 0;
}

static void get_string_item(struct decoding *d, void *member)
{
    struct batch_strings *list = member;
    const struct dis_bytes text = dis_get_bytes(&d->in, BATCH_NAME_MAX);

    if (!accept_unit(d))
        return;

    const char **items = grow(d, list->items, list->count, &list->capacity, sizeof *items);

    if (!items)
        return;
    list->items = items;
    items[list->count++] = copy_text(d, text);
}

static void get_amount_item(struct decoding *d, void *member)
{
    struct batch_amounts *list = member;
    const uint32_t amount = dis_get_unsigned(&d->in, UINT32_MAX);

    if (!accept_unit(d))
        return;

    uint32_t *items = grow(d, list->items, list->count, &list->capacity, sizeof *items);

    if (!items)
        return;
    list->items = items;
    items[list->count++] = amount;
}

static void get_object_item(struct decoding *d, void *member)
{
    struct batch_objects *list = member;

    if (!d->state->in_object) {
        const uint32_t type = dis_get_unsigned(&d->in, UINT32_MAX);
        const struct dis_bytes name = dis_get_bytes(&d->in, BATCH_NAME_MAX);

        if (!accept_unit(d))
            return;

        struct batch_object *items =
            grow(d, list->items, list->count, &list->capacity, sizeof *items);

        if (!items)
            return;
        list->items = items;
        items[list->count++] = (struct batch_object){ .type = type, .name = copy_text(d, name) };
    }
    get_attributes(d, &list->items[list->count - 1].attributes);
    d->state->in_object = d->in.status != DIS_OK;
}

/* A count of at most max, then that many groups of items. */
static void get_list(struct decoding *d, void *member, uint32_t max, uint32_t group_size,
                     void (*get_item)(struct decoding *d, void *member))
{
    struct batch_decoder *state = d->state;

    if (!state->in_list) {
        state->items_left = dis_get_unsigned(&d->in, max) * group_size;
        if (!accept_unit(d))
            return;
    }
    while (state->items_left > 0 && d->in.status == DIS_OK) {
        get_item(d, member);
        if (d->in.status == DIS_OK)
            state->items_left--;
    }
    state->in_list = state->items_left > 0;
}

static void get_text(struct decoding *d, const char **member, uint32_t max)
{
    const struct dis_bytes text = dis_get_bytes(&d->in, max);

    if (accept_unit(d))
        *member = copy_text(d, text);
}

static void get_data(struct decoding *d, struct dis_bytes *member)
{
    const struct dis_bytes data = dis_get_bytes(&d->in, BATCH_STRING_MAX);

    if (accept_unit(d))
        *member = (struct dis_bytes){ copy_bytes(d, data), data.length };
}

static void get_version(struct decoding *d, uint32_t *member)
{
    const uint32_t version = dis_get_unsigned(&d->in, UINT32_MAX);

    if (version >= 1 && version <= BATCH_VERSION)
        *member = version;
    else
        dis_reject(&d->in, "the protocol's version is neither 1 nor 2");
}

static void get_field(struct decoding *d, const struct field *field, void *message)
{
    void *member = (char *)message + field->offset;

    switch (field->kind) {
    case FIELD_PROTOCOL:
        if (dis_get_unsigned(&d->in, UINT32_MAX) != BATCH_PROTOCOL)
            dis_reject(&d->in, "this is not the batch protocol");
        break;
    case FIELD_VERSION:
        get_version(d, member);
        break;
    case FIELD_UNSIGNED:
        *(uint32_t *)member = dis_get_unsigned(&d->in, UINT32_MAX);
        break;
    case FIELD_SIGNED:
        *(int32_t *)member = dis_get_signed(&d->in);
        break;
    case FIELD_NAME:
        get_text(d, member, BATCH_NAME_MAX);
        break;
    case FIELD_TEXT:
        get_text(d, member, BATCH_STRING_MAX);
        break;
    case FIELD_EXTENSION:
        if (dis_get_unsigned(&d->in, 1))
            get_text(d, member, BATCH_STRING_MAX);
        break;
    case FIELD_DATA:
        get_data(d, member);
        break;
    case FIELD_DATA_LENGTH:
        dis_get_unsigned(&d->in, BATCH_STRING_MAX);
        break;
    case FIELD_ATTRIBUTES:
        get_attributes(d, member);
        break;
    case FIELD_RESOURCES:
        get_list(d, member, BATCH_ATTRIBUTES_MAX, 1, get_string_item);
        break;
    case FIELD_IDS:
        get_list(d, member, BATCH_OBJECTS_MAX, 1, get_string_item);
        break;
    case FIELD_OBJECTS:
        get_list(d, member, BATCH_OBJECTS_MAX, 1, get_object_item);
        break;
    case FIELD_AMOUNTS:
        get_list(d, member, BATCH_ATTRIBUTES_MAX, AMOUNTS_PER_RESOURCE, get_amount_item);
        break;
    }
    if (accept_unit(d))
        d->state->step++;
}

enum dis_status fields_decode(struct batch_decoder *decoder, const struct message_format *format,
                              struct dis_bytes input, void *message, struct error *err)
{
    struct decoding d = { .state = decoder,
                          .in = { .data = input.data, .length = input.length },
                          .size_max = format->size_max };

    decoder->used = 0;
    while (d.in.status == DIS_OK && decoder->step < format->header_count)
        get_field(&d, &format->header[decoder->step], message);
    if (d.in.status == DIS_OK) {
        const struct field *const *body = fields_body(format, message, err);

        if (!body)
            return DIS_MALFORMED;
        while (d.in.status == DIS_OK && body[decoder->step - format->header_count])
            get_field(&d, body[decoder->step - format->header_count], message);
    }
    decoder->total += decoder->used;
    if (d.in.status == DIS_OK)
        *decoder = (struct batch_decoder){ .used = decoder->used };
    else if (d.in.status == DIS_MALFORMED)
        explain_problem(&d, format->name, err);
    return d.in.status;
}

void fields_free_strings(struct batch_strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free((void *)list->items[i]);
    free((void *)list->items);
}
