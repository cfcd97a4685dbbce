#include "workload/swf/header.h"

#include <string.h>

#define BLANKS " \t"
#define YEAR (365 * DAY)

bool swf_header_recognises(const char *line)
{
    return strstr(line, "MaxProcs:") || strstr(line, "MaxNodes:") || strstr(line, "MaxJobs:") ||
           strstr(line, "Version:");
}

static char *cut_word(char **text)
{
    *text += *text ? strspn(*text, BLANKS) : 0;
    return *text && **text ? strsep(text, BLANKS) : NULL;
}

int swf_header_read(struct workload *workload, struct trace *trace, char *line, struct error *err)
{
    const char *key = g_strstrip(strsep(&line, ":"));
    const char *value = line ? cut_word(&line) : NULL;
    const char *title = line ? cut_word(&line) : NULL;
    int64_t number;

    if (!value)
        return 0;
    if (g_ascii_strcasecmp(key, "MaxProcs") == 0) {
        if (parse_integer(value, -1, TOPOLOGY_MAX_CORES, &number, err) < 0)
            return error_prefix(err, "MaxProcs ");
        workload->pool_cores = MAX(workload->pool_cores, (int32_t)number);
    } else if (g_ascii_strcasecmp(key, "MaxNodes") == 0) {
        if (parse_integer(value, 1, TOPOLOGY_MAX_CORES, &number, NULL) == 0)
            workload->pool_nodes = MAX(workload->pool_nodes, (int32_t)number);
    } else if (g_ascii_strcasecmp(key, "UnixStartTime") == 0) {
        parse_time(value, &trace->epoch, NULL);
    } else if (g_ascii_strcasecmp(key, "TimeZone") == 0) {
        if (parse_integer(value, -DAY / SECOND, DAY / SECOND, &number, NULL) == 0)
            trace->zone = number * SECOND;
    } else if (g_ascii_strcasecmp(key, "TimeZoneString") == 0) {
        g_strlcpy(trace->zone_name, value, sizeof trace->zone_name);
    } else if (g_ascii_strcasecmp(key, "Partition") == 0 && title) {
        const int32_t partition = names_add(workload->names, value);

        g_hash_table_insert(workload->partitions, GINT_TO_POINTER(partition),
                            GINT_TO_POINTER(names_add(workload->names, title)));
    }
    return 0;
}

/* ---- The clock ---- */

static void delay_trace(struct workload *workload, const struct trace *trace, int64_t delay)
{
    for (int32_t row = trace->jobs.first; row < trace->jobs.first + trace->jobs.count; row++) {
        struct workload_job *job = compact_edit(workload->jobs, row);
        struct recorded_run *run = compact_edit(workload->runs, row);

        job->submit += delay;
        run->eligible += delay;
        if (run->start != NEVER)
            run->start += delay;
    }
    for (int32_t i = 0; i < trace->skipped.count; i++)
        workload->skipped.items[trace->skipped.first + i].time += delay;
}

/* GLib would take a path too, and "localtime" is this machine's zone. */
static GTimeZone *find_zone(const char *name)
{
    if (!g_ascii_isupper(*name) || strchr(name, '.'))
        return NULL;
    return g_time_zone_new_identifier(name);
}

/* Up to a year after the last submission. */
static void follow_zone(struct workload *workload, GTimeZone *zone, int64_t epoch)
{
    int64_t last = 0;

    for (int32_t row = 0; row < workload->job_count; row++)
        last = MAX(last, workload_job(workload, row).submit);
    calendar_follow_zone(&workload->calendar, zone, epoch, 0, last + YEAR);
}

/* Some traces state their start, and yet count their times from 1970. */
static int64_t epoch_of(const struct workload *workload, const struct trace *trace)
{
    const bool absolute = trace->jobs.count > 0 && trace->epoch >= 20 * YEAR &&
                          workload_job(workload, trace->jobs.first).submit >= trace->epoch;

    return absolute ? 0 : trace->epoch;
}

void swf_set_clock(struct workload *workload, const struct trace *traces, guint count)
{
    const struct trace *earliest = traces;

    for (guint i = 1; i < count; i++)
        if (epoch_of(workload, &traces[i]) < epoch_of(workload, earliest))
            earliest = &traces[i];

    const int64_t epoch = epoch_of(workload, earliest);

    if (epoch == NEVER)
        return;
    workload->epoch = epoch;
    for (guint i = 0; i < count; i++)
        if (traces[i].epoch != NEVER && epoch_of(workload, &traces[i]) > epoch)
            delay_trace(workload, &traces[i], traces[i].epoch - epoch);

    g_autoptr(GTimeZone) zone = find_zone(earliest->zone_name);

    if (zone)
        follow_zone(workload, zone, epoch);
    else
        calendar_add(&workload->calendar, 0, epoch + earliest->zone);
    if (!zone && *earliest->zone_name)
        workload_warn(workload, "the time zone %s is not installed, so dates follow TimeZone",
                      earliest->zone_name);
}
