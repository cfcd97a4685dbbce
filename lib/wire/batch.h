/* batch.h - the requests and replies of Torque's batch protocol, versions 1 and 2.
 *
 * To send one, fill a struct with borrowed pointers (a NULL string is sent as empty), encode it,
 * and do not clear it. A decoded one owns all that it points to, and must be cleared. */
#ifndef PBSGRID_WIRE_BATCH_H
#define PBSGRID_WIRE_BATCH_H

#include "lib/base/attributes.h"
#include "lib/base/error.h"
#include "lib/wire/dis.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BATCH_VERSION 2
#define BATCH_SCRIPT_CHUNK 65536

/* What the decoders accept. */
#define BATCH_NAME_MAX 4096 /* bytes in an id, or a user's, attribute's or resource's name */
#define BATCH_STRING_MAX (16U << 20)  /* bytes in any other string */
#define BATCH_ATTRIBUTES_MAX 65536    /* entries in an attribute list, or strings in a request */
#define BATCH_OBJECTS_MAX 10000000    /* objects or ids in a reply */
#define BATCH_REQUEST_MAX (32U << 20) /* bytes in a whole request */

/* Each comment lists the members of struct batch_request that the body fills, in wire order.
 * "Manage" is command, object_type, id, attributes. */
enum batch_request_type {
    BATCH_CONNECT = 0,           /* nothing */
    BATCH_QUEUE_JOB = 1,         /* id, destination, attributes */
    BATCH_JOB_CREDENTIAL = 2,    /* number (its type), data */
    BATCH_JOB_SCRIPT = 3,        /* number (the sequence), file_kind, id, data */
    BATCH_READY_TO_COMMIT = 4,   /* id */
    BATCH_COMMIT = 5,            /* id */
    BATCH_DELETE_JOB = 6,        /* manage */
    BATCH_HOLD_JOB = 7,          /* manage */
    BATCH_LOCATE_JOB = 8,        /* id */
    BATCH_MANAGER = 9,           /* manage */
    BATCH_MESSAGE_JOB = 10,      /* id, number (the stream), text */
    BATCH_MODIFY_JOB = 11,       /* manage */
    BATCH_MOVE_JOB = 12,         /* id, destination */
    BATCH_RELEASE_JOB = 13,      /* manage */
    BATCH_RERUN_JOB = 14,        /* id */
    BATCH_RUN_JOB = 15,          /* id, destination (the hosts), number (0) */
    BATCH_SELECT_JOBS = 16,      /* attributes (the criteria) */
    BATCH_SHUTDOWN = 17,         /* number (the manner) */
    BATCH_SIGNAL_JOB = 18,       /* id, text (the signal) */
    BATCH_STATUS_JOB = 19,       /* id, wanted */
    BATCH_STATUS_QUEUE = 20,     /* id, wanted */
    BATCH_STATUS_SERVER = 21,    /* id, wanted */
    BATCH_ASYNC_RUN_JOB = 23,    /* as BATCH_RUN_JOB */
    BATCH_RESOURCE_QUERY = 24,   /* handle, resources */
    BATCH_RESOURCE_RESERVE = 25, /* handle, resources */
    BATCH_RESOURCE_RELEASE = 26, /* handle, resources */
    BATCH_CHECKPOINT_JOB = 27,   /* manage */
    BATCH_ASYNC_MODIFY_JOB = 28, /* manage */
    BATCH_QUEUE_JOB2 = 29,       /* as BATCH_QUEUE_JOB */
    BATCH_COMMIT2 = 30,          /* id */
    BATCH_JOB_SCRIPT2 = 31,      /* as BATCH_JOB_SCRIPT */
    BATCH_STAGE_IN = 48,         /* as BATCH_RUN_JOB */
    BATCH_AUTHENTICATE = 49,     /* number (the client's port) */
    BATCH_ORDER_JOB = 50,        /* id, text (the other id) */
    BATCH_SELECT_STATUS = 51,    /* attributes (the criteria) */
    BATCH_STATUS_NODE = 58,      /* id, wanted */
    BATCH_DISCONNECT = 59,       /* nothing, not even an extension; it has no reply */
    BATCH_ASYNC_SIGNAL_JOB = 60, /* as BATCH_SIGNAL_JOB */
    BATCH_ALT_AUTHENTICATE = 61, /* number (the client's port), data */
    BATCH_GPU_CONTROL = 62,      /* id (the node), text (the GPU), number (the mode), gpu_reset */
    BATCH_SELECT_STATUS_ATTRIBUTES = 64, /* attributes (the criteria), wanted */
    BATCH_MODIFY_NODE = 66,              /* manage */
    BATCH_CONTROL = 7000,                /* pbsgrid's own: text (a command word), attributes */
};

enum batch_command { BATCH_CREATE, BATCH_DELETE, BATCH_SET, BATCH_UNSET };

enum batch_object_type {
    BATCH_OBJECT_SERVER,
    BATCH_OBJECT_QUEUE,
    BATCH_OBJECT_JOB,
    BATCH_OBJECT_NODE
};

/* The values of struct attribute's op. */
enum batch_operator {
    BATCH_OP_SET,
    BATCH_OP_UNSET,
    BATCH_OP_INCR,
    BATCH_OP_DECR,
    BATCH_OP_EQ,
    BATCH_OP_NE,
    BATCH_OP_GE,
    BATCH_OP_GT,
    BATCH_OP_LE,
    BATCH_OP_LT,
    BATCH_OP_DEFAULT,
    BATCH_OP_MERGE,
    BATCH_OP_INCR_OLD,
};

struct batch_strings {
    const char **items;
    size_t count, capacity;
};

/* After decoding, the strings that the type has are never NULL, and hold no NUL, except data. */
struct batch_request {
    uint32_t version; /* 1 or 2 */
    uint32_t type;    /* enum batch_request_type */
    const char *user; /* as claimed: never a proof of identity */
    uint32_t command, object_type;
    const char *id, *destination, *text;
    uint32_t number, file_kind, gpu_reset[2];
    int32_t handle;
    struct dis_bytes data; /* when decoded, a NUL follows it */
    struct attribute_list attributes, wanted;
    struct batch_strings resources;
    const char *extension; /* NULL when there is none */
};

enum batch_reply_choice {
    BATCH_REPLY_NULL = 1,
    BATCH_REPLY_QUEUE = 2,           /* text (the job's id) */
    BATCH_REPLY_READY_TO_COMMIT = 3, /* text (the job's id) */
    BATCH_REPLY_COMMIT = 4,          /* text (the job's id) */
    BATCH_REPLY_SELECT = 5,          /* ids */
    BATCH_REPLY_STATUS = 6,          /* objects */
    BATCH_REPLY_TEXT = 7,            /* text (a message; errors use this) */
    BATCH_REPLY_LOCATE = 8,          /* text (a server's name) */
    BATCH_REPLY_RESOURCES = 9,       /* amounts */
};

struct batch_object {
    uint32_t type; /* enum batch_object_type */
    const char *name;
    struct attribute_list attributes;
};

struct batch_objects {
    struct batch_object *items;
    size_t count, capacity;
};

/* For n resources, count is 4n: n available, then n allocated, n reserved and n down. */
struct batch_amounts {
    uint32_t *items;
    size_t count, capacity;
};

struct batch_reply {
    uint32_t version; /* that of the request */
    int32_t code;     /* 0, or a PBSE_* number */
    int32_t auxiliary;
    uint32_t choice; /* enum batch_reply_choice */
    const char *text;
    struct batch_strings ids;
    struct batch_objects objects;
    struct batch_amounts amounts;
};

/* Both append to out and return 0, or -1 for an unknown type or choice, or when out has failed. */
int batch_request_encode(struct dis_buffer *out, const struct batch_request *request,
                         struct error *err);
int batch_reply_encode(struct dis_buffer *out, const struct batch_reply *reply, struct error *err);

/* How far a message has been decoded. Zero it, and the message, before the first bytes. */
struct batch_decoder {
    size_t used;  /* the bytes that the last call consumed */
    size_t total; /* those of this message so far; the other members are private */
    size_t step;
    uint32_t items_left, attributes_left;
    bool in_list, in_object, in_attributes;
};

/* Both consume decoder->used bytes of data. The caller drops those, whatever the result, so
 * nothing is decoded twice.
 *   DIS_OK: the message is whole, and the decoder is ready for another.
 *   DIS_NEED_MORE: call again, with the same message, when more bytes follow the unconsumed ones.
 *   DIS_MALFORMED: the stream is lost. err->pbs_code is PBSE_UNKREQ for an unknown request type,
 *     PBSE_SYSTEM when memory ran out, else PBSE_DISPROTO. The version is 0 if it was not read.
 * Clear the message in the end, whole or not. */
enum dis_status batch_request_decode(struct batch_decoder *decoder, const char *data, size_t length,
                                     struct batch_request *request, struct error *err);
enum dis_status batch_reply_decode(struct batch_decoder *decoder, const char *data, size_t length,
                                   struct batch_reply *reply, struct error *err);

/* Both free a decoded message and zero it. */
void batch_request_clear(struct batch_request *request);
void batch_reply_clear(struct batch_reply *reply);

/* Writes a successful status reply an object at a time, when their number is not known ahead.
 * Nothing else may write to out between begin and end. */
struct batch_status_writer {
    struct dis_buffer *out;
    size_t count_position;
    uint32_t count;
};

struct batch_status_writer batch_status_begin(struct dis_buffer *out, uint32_t version);
void batch_status_add(struct batch_status_writer *writer, enum batch_object_type type,
                      const char *name, const struct attribute_list *attributes);
/* Returns 0, or -1 when out has failed. */
int batch_status_end(struct batch_status_writer *writer, struct error *err);

/* In a refusal's text, Torque puts this between the code's standard words and the detail. */
#define BATCH_DETAIL_MARK " MSG="

/* The detail of such a text, or all of it if it has no mark. */
const char *batch_refusal_detail(const char *refusal);

#endif
