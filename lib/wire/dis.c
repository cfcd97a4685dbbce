#include "lib/wire/dis.h"

#include <stdlib.h>
#include <string.h>

/* Every integer that is read fits 32 bits. */
#define DIGITS_MAX 10
/* Ten digits need two counts. A redundant count of 1 is legal, but not without end. */
#define COUNTS_MAX 4
/* Room for any that is written. */
#define INTEGER_SIZE 32

char *dis_buffer_reserve(struct dis_buffer *buffer, size_t count)
{
    if (buffer->failed)
        return NULL;
    if (!buffer->data || count > buffer->capacity - buffer->length) {
        const size_t capacity = 2 * buffer->length + count + 256;
        char *data = count < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;

        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->length;
}

void dis_buffer_append(struct dis_buffer *buffer, const void *bytes, size_t count)
{
    char *room = count ? dis_buffer_reserve(buffer, count) : NULL;

    if (!room)
        return;
    memcpy(room, bytes, count);
    buffer->length += count;
}

void dis_buffer_clear(struct dis_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct dis_buffer){ 0 };
}

/* With no call where there is room. */
static inline char *room_for(struct dis_buffer *out, size_t count)
{
    return count < out->capacity - out->length && !out->failed ? out->data + out->length
                                                               : dis_buffer_reserve(out, count);
}

/* Writes backwards from *start, and returns the number of digits. */
static size_t prepend_digits(char **start, uint64_t value)
{
    size_t count = 0;

    do {
        *--*start = (char)('0' + value % 10);
        value /= 10;
        count++;
    } while (value);
    return count;
}

static char *print_long_integer(char *at, char sign, uint64_t magnitude)
{
    char text[INTEGER_SIZE];
    char *const end = text + sizeof text;
    char *start = end;
    size_t digits = prepend_digits(&start, magnitude);

    *--start = sign;
    while (digits > 1)
        digits = prepend_digits(&start, digits);
    return mempcpy(at, start, (size_t)(end - start));
}

/* Most numbers of a message are flags and short lengths. */
static inline char *print_dis_integer(char *at, char sign, uint64_t magnitude)
{
    if (magnitude >= 100)
        return print_long_integer(at, sign, magnitude);
    if (magnitude >= 10)
        *at++ = '2';
    *at++ = sign;
    if (magnitude >= 10)
        *at++ = (char)('0' + magnitude / 10);
    *at++ = (char)('0' + magnitude % 10);
    return at;
}

static inline void put_integer(struct dis_buffer *out, char sign, uint64_t magnitude)
{
    char *room = room_for(out, INTEGER_SIZE);

    if (room)
        out->length = (size_t)(print_dis_integer(room, sign, magnitude) - out->data);
}

void dis_put_unsigned(struct dis_buffer *out, uint64_t value)
{
    put_integer(out, '+', value);
}

void dis_put_signed(struct dis_buffer *out, int64_t value)
{
    put_integer(out, value < 0 ? '-' : '+', value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void dis_put_bytes(struct dis_buffer *out, const char *bytes, size_t count)
{
    put_integer(out, '+', count);

    char *room = count ? room_for(out, count) : NULL;

    if (!room)
        return;
    out->length += count;
    memcpy(room, bytes, count);
}

void dis_put_string(struct dis_buffer *out, const char *text)
{
    dis_put_bytes(out, text, text ? strlen(text) : 0);
}

void dis_reject(struct dis_reader *in, const char *problem)
{
    if (in->status != DIS_OK)
        return;
    in->status = DIS_MALFORMED;
    in->problem = problem;
}

void dis_reject_over(struct dis_reader *in, const char *problem, uint32_t limit)
{
    if (in->status == DIS_OK)
        in->limit = limit;
    dis_reject(in, problem);
}

static bool has_bytes(struct dis_reader *in, size_t count)
{
    if (in->status == DIS_OK && count > in->length - in->position)
        in->status = DIS_NEED_MORE;
    return in->status == DIS_OK;
}

static int64_t get_digits(struct dis_reader *in, int64_t count)
{
    int64_t value = 0;

    for (; count > 0 && has_bytes(in, 1); count--) {
        const char digit = in->data[in->position++];

        if (digit < '0' || digit > '9')
            dis_reject(in, "a digit was expected");
        value = value * 10 + (digit - '0');
    }
    return value;
}

static int64_t get_integer(struct dis_reader *in)
{
    int64_t digits = 1;

    for (int counts = 0; has_bytes(in, 1); counts++) {
        const char next = in->data[in->position];

        if (next == '+' || next == '-') {
            in->position++;
            return (next == '-' ? -1 : 1) * get_digits(in, digits);
        }
        if (next == '0' || counts == COUNTS_MAX || digits > 2)
            dis_reject(in, "a sign was expected");
        digits = get_digits(in, digits);
        if (digits > DIGITS_MAX)
            dis_reject(in, "a number has too many digits");
    }
    return 0;
}

static int64_t get_within(struct dis_reader *in, int64_t min, int64_t max)
{
    const int64_t value = get_integer(in);

    if (value < min)
        dis_reject(in, "a number, count or length is out of range");
    if (value > max)
        dis_reject_over(in, "a number, count or length is out of range", (uint32_t)max);
    return in->status == DIS_OK ? value : 0;
}

/* Flags and short lengths need none of the above. */
static inline uint32_t get_unsigned(struct dis_reader *in, uint32_t max)
{
    if (in->status != DIS_OK || in->length - in->position < sizeof "2+99" - 1)
        return (uint32_t)get_within(in, 0, max);

    const char *at = in->data + in->position;
    const bool two_digits = at[0] == '2';
    const uint32_t tens = two_digits ? (uint32_t)(at[2] - '0') : 0;
    const uint32_t ones = (uint32_t)(at[two_digits ? 3 : 1] - '0');

    if (at[two_digits] != '+' || tens > 9 || ones > 9 || 10 * tens + ones > max)
        return (uint32_t)get_within(in, 0, max);
    in->position += two_digits ? 4 : 2;
    return 10 * tens + ones;
}

uint32_t dis_get_unsigned(struct dis_reader *in, uint32_t max)
{
    return get_unsigned(in, max);
}

int32_t dis_get_signed(struct dis_reader *in)
{
    return (int32_t)get_within(in, INT32_MIN, INT32_MAX);
}

struct dis_bytes dis_get_bytes(struct dis_reader *in, uint32_t max)
{
    const size_t length = get_unsigned(in, max);

    if (!has_bytes(in, length))
        return (struct dis_bytes){ "", 0 };
    in->position += length;
    return (struct dis_bytes){ in->data + in->position - length, length };
}
