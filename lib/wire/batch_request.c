#include "lib/wire/batch_fields.h"

#include "lib/base/pbs_error.h"

#include <stdlib.h>

#define AT(member) offsetof(struct batch_request, member)

static const struct field header[] = {
    { FIELD_PROTOCOL, 0 },
    { FIELD_VERSION, AT(version) },
    { FIELD_UNSIGNED, AT(type) },
    { FIELD_NAME, AT(user) },
};

static const struct field command = { FIELD_UNSIGNED, AT(command) };
static const struct field object_type = { FIELD_UNSIGNED, AT(object_type) };
static const struct field id = { FIELD_NAME, AT(id) };
static const struct field destination = { FIELD_TEXT, AT(destination) };
static const struct field text = { FIELD_TEXT, AT(text) };
static const struct field number = { FIELD_UNSIGNED, AT(number) };
static const struct field file_kind = { FIELD_UNSIGNED, AT(file_kind) };
static const struct field reset_permanent = { FIELD_UNSIGNED, AT(gpu_reset[0]) };
static const struct field reset_volatile = { FIELD_UNSIGNED, AT(gpu_reset[1]) };
static const struct field handle = { FIELD_SIGNED, AT(handle) };
static const struct field data_length = { FIELD_DATA_LENGTH, AT(data) };
static const struct field content = { FIELD_DATA, AT(data) };
static const struct field attributes = { FIELD_ATTRIBUTES, AT(attributes) };
static const struct field wanted = { FIELD_ATTRIBUTES, AT(wanted) };
static const struct field resources = { FIELD_RESOURCES, AT(resources) };
static const struct field extension = { FIELD_EXTENSION, AT(extension) };

#define MANAGE &command, &object_type, &id, &attributes
#define SCRIPT &number, &file_kind, &data_length, &id, &content

static const struct {
    enum batch_request_type type;
    const struct field *body[7]; /* one more than the longest, for the final NULL */
} layouts[] = {
    { BATCH_CONNECT, { &extension } },
    { BATCH_QUEUE_JOB, { &id, &destination, &attributes, &extension } },
    { BATCH_JOB_CREDENTIAL, { &number, &content, &extension } },
    { BATCH_JOB_SCRIPT, { SCRIPT, &extension } },
    { BATCH_READY_TO_COMMIT, { &id, &extension } },
    { BATCH_COMMIT, { &id, &extension } },
    { BATCH_DELETE_JOB, { MANAGE, &extension } },
    { BATCH_HOLD_JOB, { MANAGE, &extension } },
    { BATCH_LOCATE_JOB, { &id, &extension } },
    { BATCH_MANAGER, { MANAGE, &extension } },
    { BATCH_MESSAGE_JOB, { &id, &number, &text, &extension } },
    { BATCH_MODIFY_JOB, { MANAGE, &extension } },
    { BATCH_MOVE_JOB, { &id, &destination, &extension } },
    { BATCH_RELEASE_JOB, { MANAGE, &extension } },
    { BATCH_RERUN_JOB, { &id, &extension } },
    { BATCH_RUN_JOB, { &id, &destination, &number, &extension } },
    { BATCH_SELECT_JOBS, { &attributes, &extension } },
    { BATCH_SHUTDOWN, { &number, &extension } },
    { BATCH_SIGNAL_JOB, { &id, &text, &extension } },
    { BATCH_STATUS_JOB, { &id, &wanted, &extension } },
    { BATCH_STATUS_QUEUE, { &id, &wanted, &extension } },
    { BATCH_STATUS_SERVER, { &id, &wanted, &extension } },
    { BATCH_ASYNC_RUN_JOB, { &id, &destination, &number, &extension } },
    { BATCH_RESOURCE_QUERY, { &handle, &resources, &extension } },
    { BATCH_RESOURCE_RESERVE, { &handle, &resources, &extension } },
    { BATCH_RESOURCE_RELEASE, { &handle, &resources, &extension } },
    { BATCH_CHECKPOINT_JOB, { MANAGE, &extension } },
    { BATCH_ASYNC_MODIFY_JOB, { MANAGE, &extension } },
    { BATCH_QUEUE_JOB2, { &id, &destination, &attributes, &extension } },
    { BATCH_COMMIT2, { &id, &extension } },
    { BATCH_JOB_SCRIPT2, { SCRIPT, &extension } },
    { BATCH_STAGE_IN, { &id, &destination, &number, &extension } },
    { BATCH_AUTHENTICATE, { &number, &extension } },
    { BATCH_ORDER_JOB, { &id, &text, &extension } },
    { BATCH_SELECT_STATUS, { &attributes, &extension } },
    { BATCH_STATUS_NODE, { &id, &wanted, &extension } },
    { BATCH_DISCONNECT, { NULL } },
    { BATCH_ASYNC_SIGNAL_JOB, { &id, &text, &extension } },
    { BATCH_ALT_AUTHENTICATE, { &number, &content, &extension } },
    { BATCH_GPU_CONTROL, { &id, &text, &number, &reset_permanent, &reset_volatile, &extension } },
    { BATCH_SELECT_STATUS_ATTRIBUTES, { &attributes, &wanted, &extension } },
    { BATCH_MODIFY_NODE, { MANAGE, &extension } },
    { BATCH_CONTROL, { &text, &attributes, &extension } },
};

static const struct field *const *body_of(uint32_t type)
{
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        if (layouts[i].type == type)
            return layouts[i].body;
    return NULL;
}

static const struct message_format format = {
    .name = "request",
    .size_max = BATCH_REQUEST_MAX,
    .header = header,
    .header_count = sizeof header / sizeof header[0],
    .selector_step = 2,
    .body = body_of,
    .unknown_code = PBSE_UNKREQ,
};

int batch_request_encode(struct dis_buffer *out, const struct batch_request *request,
                         struct error *err)
{
    return fields_encode(out, &format, request, err);
}

enum dis_status batch_request_decode(struct batch_decoder *decoder, const char *data, size_t length,
                                     struct batch_request *request, struct error *err)
{
    return fields_decode(decoder, &format, (struct dis_bytes){ data, length }, request, err);
}

void batch_request_clear(struct batch_request *request)
{
    free((void *)request->user);
    free((void *)request->id);
    free((void *)request->destination);
    free((void *)request->text);
    free((void *)request->data.data);
    free((void *)request->extension);
    attributes_clear(&request->attributes);
    attributes_clear(&request->wanted);
    fields_free_strings(&request->resources);
    *request = (struct batch_request){ 0 };
}
