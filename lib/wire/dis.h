/* dis.h - PBS's "data is strings" encoding of integers and strings, over memory. */
#ifndef PBSGRID_WIRE_DIS_H
#define PBSGRID_WIRE_DIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that grow at the end. Zero it to start. Once memory runs out, failed stays set and
 * further writes do nothing, so that one check at the end is enough. */
struct dis_buffer {
    char *data;
    size_t length, capacity;
    bool failed;
};

/* Room for count more bytes at data + length, or NULL. The caller adds what it used to length. */
char *dis_buffer_reserve(struct dis_buffer *buffer, size_t count);
void dis_buffer_append(struct dis_buffer *buffer, const void *bytes, size_t count);
/* Frees the bytes and leaves the buffer as new. */
void dis_buffer_clear(struct dis_buffer *buffer);

void dis_put_unsigned(struct dis_buffer *out, uint64_t value);
void dis_put_signed(struct dis_buffer *out, int64_t value);
void dis_put_bytes(struct dis_buffer *out, const char *bytes, size_t count);
void dis_put_string(struct dis_buffer *out, const char *text); /* NULL is sent as empty */

enum dis_status { DIS_OK, DIS_NEED_MORE, DIS_MALFORMED };

/* Reads bytes that may stop anywhere. The first failure stays in status, and later reads then
 * give zero or nothing, so that a run of reads needs one check. Reading never allocates. */
struct dis_reader {
    const char *data;
    size_t length, position;
    enum dis_status status;
    const char *problem; /* static text, when status is DIS_MALFORMED */
    uint32_t limit;      /* the one that was passed, if that is the problem */
};

/* Points into the reader's data; not terminated. */
struct dis_bytes {
    const char *data;
    size_t length;
};

/* A value or length above max is malformed as soon as it is seen. */
uint32_t dis_get_unsigned(struct dis_reader *in, uint32_t max);
int32_t dis_get_signed(struct dis_reader *in);
struct dis_bytes dis_get_bytes(struct dis_reader *in, uint32_t max);

/* Marks the input as malformed, unless it has already failed. */
void dis_reject(struct dis_reader *in, const char *problem);
void dis_reject_over(struct dis_reader *in, const char *problem, uint32_t limit);

#endif
