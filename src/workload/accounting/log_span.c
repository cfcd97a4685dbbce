#include "workload/accounting/log_span.h"

#include "base/array.h"

#include <stdlib.h>

#define ZONE_STEP (15 * MINUTE)
#define MAX_ZONE (14 * HOUR)
#define MAX_WRITING_LAG (2 * MINUTE)

#define SHORT_LOG (7 * DAY)
/* A silence is a gap if it lasts a day, or this long and as long as GAP_RECORDS usually take. */
#define LEAST_GAP (3 * HOUR)
#define GAP_RECORDS 1000

static void learn_offset(struct log_span *span, int64_t stamp, int64_t time)
{
    const int64_t offset = stamp - time;
    const int64_t zone = (offset + DAY + ZONE_STEP / 2) / ZONE_STEP * ZONE_STEP - DAY;

    if (ABS(zone) <= MAX_ZONE && ABS(offset - zone) <= MAX_WRITING_LAG)
        calendar_add(&span->zoned, stamp, zone);
    else
        calendar_add(&span->odd, stamp, offset);
}

/* Within one second, the type and the job's number tell records apart well enough. */
static uint64_t hash_record(const struct accounting_record *record)
{
    uint32_t hash = (guchar)record->type;

    for (const char *p = record->id; *p && *p != '.'; p++)
        hash = hash * 33 + (guchar)*p;
    return (uint64_t)(record->stamp / SECOND) << 32 | hash;
}

void log_span_add(struct log_span *span, const struct accounting_record *record, int64_t time)
{
    const int64_t stamp = record->stamp;
    const struct log_stretch stretch = { stamp, stamp };

    LIST_APPEND(span->records, hash_record(record));
    if (time)
        learn_offset(span, stamp, time);
    if (span->stretches.count > 0) {
        struct log_stretch *last = &span->stretches.items[span->stretches.count - 1];

        if (stamp >= last->first && stamp - last->last < LEAST_GAP) {
            last->last = MAX(last->last, stamp);
            return;
        }
    }
    LIST_APPEND(span->stretches, stretch);
}

static int compare_stretches(const void *a, const void *b)
{
    const int64_t x = ((const struct log_stretch *)a)->first;
    const int64_t y = ((const struct log_stretch *)b)->first;

    return (x > y) - (x < y);
}

/* Leaves them in order and apart, and returns the time that they cover. */
static int64_t merge_stretches(struct log_span *span)
{
    struct log_stretch *kept = span->stretches.items;
    int64_t covered = 0;

    qsort(span->stretches.items, (size_t)span->stretches.count, sizeof *kept, compare_stretches);
    for (int32_t i = 1; i < span->stretches.count; i++) {
        if (span->stretches.items[i].first - kept->last < LEAST_GAP) {
            kept->last = MAX(kept->last, span->stretches.items[i].last);
        } else {
            covered += kept->last - kept->first;
            *++kept = span->stretches.items[i];
        }
    }
    span->stretches.count = (int32_t)(kept - span->stretches.items) + 1;
    return covered + kept->last - kept->first;
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Records nearly always come in the order of their stamps, so each has but a few to pass. */
static void sort_hashes(uint64_t *hashes, int32_t count)
{
    int64_t steps_left = 8 * (int64_t)count;

    for (int32_t i = 1; i < count && steps_left >= 0; i++) {
        const uint64_t hash = hashes[i];
        int32_t at = i;

        for (; at > 0 && hashes[at - 1] > hash; at--, steps_left--)
            hashes[at] = hashes[at - 1];
        hashes[at] = hash;
    }
    if (steps_left < 0)
        qsort(hashes, (size_t)count, sizeof *hashes, compare_hashes);
}

static int64_t count_distinct_records(struct log_span *span)
{
    uint64_t *hashes = span->records.items;
    int64_t count = 1;

    sort_hashes(hashes, span->records.count);
    for (int32_t i = 1; i < span->records.count; i++)
        count += hashes[i] != hashes[i - 1];
    return count;
}

static void note_silences(struct log_span *span, int64_t covered, struct workload *workload)
{
    const int64_t records = count_distinct_records(span);
    const int64_t unusual = MIN(DAY, scale_up(covered, GAP_RECORDS, records));
    int32_t count = 0;
    int64_t total = 0;
    int64_t longest = 0;
    int64_t longest_start = 0;

    for (int32_t i = 1; i < span->stretches.count; i++) {
        const int64_t silence = span->stretches.items[i].first - span->stretches.items[i - 1].last;
        const struct silence found = {
            calendar_time(&workload->calendar, span->stretches.items[i - 1].last),
            calendar_time(&workload->calendar, span->stretches.items[i].first),
            silence >= (records < GAP_RECORDS ? DAY : unusual)
        };

        LIST_APPEND(workload->silences, found);
        if (!found.gap)
            continue;
        count++;
        total += silence;
        if (silence > longest) {
            longest = silence;
            longest_start = found.start;
        }
    }
    if (count > 0)
        workload_warn(workload,
                      "the log has %d gap%s with no record, %s in all (the longest: %s from %s); "
                      "if records are missing, utilisation and waits are too low",
                      count, count == 1 ? "" : "s", describe_time(total).text,
                      describe_time(longest).text,
                      calendar_format(&workload->calendar, longest_start).text);
}

void log_span_finish(struct log_span *span, struct workload *workload)
{
    struct calendar *best = span->zoned.points.count ? &span->zoned : &span->odd;
    const int64_t covered = merge_stretches(span);
    const int64_t first = span->stretches.items[0].first;
    const int64_t last = span->stretches.items[span->stretches.count - 1].last;

    calendar_finish(best);
    workload->calendar = *best;
    *best = (struct calendar){ 0 };
    workload->start = CLAMP(calendar_time(&workload->calendar, first), 0, TIME_MAX);
    workload->end = CLAMP(calendar_time(&workload->calendar, last), workload->start, TIME_MAX);
    if (workload->end - workload->start < SHORT_LOG - DAY / 2)
        workload_warn(workload,
                      "the log is short (%s): jobs that ran right through it or were still queued "
                      "at its end are missing, and so are hosts that no job used",
                      describe_time(workload->end - workload->start).text);
    if (span->stretches.count > 1)
        note_silences(span, covered, workload);
}

void log_span_clear(struct log_span *span)
{
    LIST_FREE(span->stretches);
    LIST_FREE(span->records);
    calendar_clear(&span->zoned);
    calendar_clear(&span->odd);
    *span = (struct log_span){ 0 };
}
