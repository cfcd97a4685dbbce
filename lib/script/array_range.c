#include "lib/script/array_range.h"

#include "lib/base/pbs_error.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

struct index_span {
    int32_t first, last, step;
};

static bool skip(const char **cursor, char sign)
{
    const bool found = **cursor == sign;

    *cursor += found;
    return found;
}

static int read_number(const char **cursor, int32_t *number, struct error *err)
{
    char *end;

    if (!isdigit((unsigned char)**cursor))
        return error_set(err, ERR_INVALID,
                         "a number is missing; write it as in 1-10 or 1,3,5-9%%2");

    const long long value = strtoll(*cursor, &end, 10);

    if (value > ARRAY_MAX_INDEX)
        return error_set(err, ERR_INVALID, "a number may be at most %d", ARRAY_MAX_INDEX);
    *number = (int32_t)value;
    *cursor = end;
    return 0;
}

static int read_span(const char **cursor, struct index_span *span, struct error *err)
{
    *span = (struct index_span){ .step = 1 };
    if (read_number(cursor, &span->first, err) < 0)
        return -1;
    span->last = span->first;
    if (!skip(cursor, '-'))
        return 0;
    if (read_number(cursor, &span->last, err) < 0 ||
        (skip(cursor, ':') && read_number(cursor, &span->step, err) < 0))
        return -1;
    if (span->last < span->first)
        return error_set(err, ERR_INVALID, "%d-%d runs backwards", span->first, span->last);
    return span->step ? 0 : error_set(err, ERR_INVALID, "a step must be at least 1");
}

static int add_span(struct array_range *range, struct index_span span, struct error *err)
{
    const int32_t count = (span.last - span.first) / span.step + 1;

    if (count > ARRAY_MAX_MEMBERS - range->count)
        return error_set(err, ERR_LIMIT, "an array may have at most %d members", ARRAY_MAX_MEMBERS);

    int32_t *indexes =
        reallocarray(range->indexes, (size_t)range->count + (size_t)count, sizeof *indexes);

    if (!indexes)
        return error_set(err, ERR_SYSTEM, "out of memory");
    range->indexes = indexes;
    for (int32_t i = 0; i < count; i++)
        indexes[range->count++] = span.first + i * span.step;
    return 0;
}

static int compare_indexes(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void merge_overlaps(struct array_range *range)
{
    int32_t kept = 1;

    if (range->count < 2)
        return;
    qsort(range->indexes, (size_t)range->count, sizeof *range->indexes, compare_indexes);
    for (int32_t i = 1; i < range->count; i++)
        if (range->indexes[i] != range->indexes[kept - 1])
            range->indexes[kept++] = range->indexes[i];
    range->count = kept;
}

static int read_range(struct array_range *range, const char *cursor, struct error *err)
{
    struct index_span span;

    do {
        if (read_span(&cursor, &span, err) < 0 || add_span(range, span, err) < 0)
            return -1;
    } while (skip(&cursor, ','));
    if (skip(&cursor, '%') && read_number(&cursor, &range->limit, err) < 0)
        return -1;
    if (*cursor)
        return error_set(err, ERR_INVALID, "\"%.80s\" is not part of a range", cursor);
    merge_overlaps(range);
    return 0;
}

int array_range_parse(struct array_range *range, const char *text, struct error *err)
{
    *range = (struct array_range){ 0 };
    if (read_range(range, text, err) == 0)
        return 0;
    array_range_clear(range);
    if (err)
        err->pbs_code = PBSE_BAD_ARRAY_REQ;
    return error_prefix(err, "array %.200s: ", text);
}

void array_range_clear(struct array_range *range)
{
    free(range->indexes);
    *range = (struct array_range){ 0 };
}
