/* batch_fields.h - encodes and decodes a message from a description of its fields. Private to the
 * batch_*.c files. */
#ifndef PBSGRID_WIRE_BATCH_FIELDS_H
#define PBSGRID_WIRE_BATCH_FIELDS_H

#include "lib/wire/batch.h"

/* How a field travels, and the type of the member that holds it. */
enum field_kind {
    FIELD_PROTOCOL,    /* none: the constant that marks the batch protocol */
    FIELD_VERSION,     /* uint32_t */
    FIELD_UNSIGNED,    /* uint32_t */
    FIELD_SIGNED,      /* int32_t */
    FIELD_NAME,        /* const char *, up to BATCH_NAME_MAX */
    FIELD_TEXT,        /* const char * */
    FIELD_EXTENSION,   /* const char *, behind a flag */
    FIELD_DATA,        /* struct dis_bytes */
    FIELD_DATA_LENGTH, /* struct dis_bytes: its length, said once more */
    FIELD_ATTRIBUTES,  /* struct attribute_list */
    FIELD_RESOURCES,   /* struct batch_strings, up to BATCH_ATTRIBUTES_MAX */
    FIELD_IDS,         /* struct batch_strings, up to BATCH_OBJECTS_MAX */
    FIELD_OBJECTS,     /* struct batch_objects */
    FIELD_AMOUNTS,     /* struct batch_amounts */
};

struct field {
    enum field_kind kind;
    size_t offset;
};

struct message_format {
    const char *name;
    size_t size_max;
    /* The field at selector_step is the number that selects the body. */
    const struct field *header;
    size_t header_count, selector_step;
    /* The fields after the header, ending in NULL; or NULL for an unknown selector. */
    const struct field *const *(*body)(uint32_t selector);
    int32_t unknown_code; /* the PBSE_* number for that */
};

int fields_encode(struct dis_buffer *out, const struct message_format *format, const void *message,
                  struct error *err);
enum dis_status fields_decode(struct batch_decoder *decoder, const struct message_format *format,
                              struct dis_bytes input, void *message, struct error *err);

/* Parts of the above, for writing a reply in pieces. */
void fields_put_header(struct dis_buffer *out, const struct message_format *format,
                       const void *message);
void fields_put_object(struct dis_buffer *out, const struct batch_object *object);
int fields_check_buffer(const struct dis_buffer *out, struct error *err);

/* NULL, with the reason in err, if the message's header selects no body. */
const struct field *const *fields_body(const struct message_format *format, const void *message,
                                       struct error *err);

void fields_free_strings(struct batch_strings *list);

#define BATCH_PROTOCOL 2
#define AMOUNTS_PER_RESOURCE 4

#endif
