#include "text/accounting_log.h"

#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* Readers split at these, and some take a quote to open a value with spaces. */
#define SEPARATORS " ;\"'"

typedef struct tm *time_splitter(const time_t *seconds, struct tm *fields);

static struct unit_text format_time(int64_t time, time_splitter *split, bool as_name)
{
    const time_t seconds = time / SECOND;
    struct tm fields = { 0 };
    struct unit_text text;

    split(&seconds, &fields);
    strftime(text.text, sizeof text.text, as_name ? "%Y%m%d" : "%m/%d/%Y %H:%M:%S", &fields);
    return text;
}

struct unit_text log_file_name(int64_t time)
{
    return format_time(time, localtime_r, true);
}

struct unit_text log_date(int64_t time)
{
    return format_time(time, localtime_r, false);
}

struct unit_text log_file_name_at_site(int64_t local)
{
    return format_time(local, gmtime_r, true);
}

struct unit_text log_date_at_site(int64_t local)
{
    return format_time(local, gmtime_r, false);
}

/* The length of the character at text, or 0 if it is not UTF-8, or is a control or a line's end. */
static size_t plain_length(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return 1;

    const gunichar point = g_utf8_get_char_validated(text, -1);
    const GUnicodeType type = g_unichar_validate(point) ? g_unichar_type(point) : G_UNICODE_CONTROL;
    if (type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
        type == G_UNICODE_PARAGRAPH_SEPARATOR)
        return 0;
    return (size_t)g_unichar_to_utf8(point, NULL);
}

void log_append_escaped(GString *log, const char *text, const char *special)
{
    for (const char *next_special = text + strcspn(text, special); *text;) {
        const char *end = text;

        for (size_t length; end < next_special && (length = plain_length(end));)
            end += length;
        g_string_append_len(log, text, end - text);
        if (!*end)
            return;
        g_string_append_printf(log, "%%%02X", (guchar)*end);
        text = end + 1;
        if (end == next_special)
            next_special = text + strcspn(text, special);
    }
}

static void append_integer(GString *text, const char *before, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];

    g_string_append_len(g_string_append(text, before), digits,
                        print_integer(digits, value) - digits);
}

static void write_each(GString *text, const struct host_slots *slots, int32_t count,
                       const char *suffix)
{
    for (int32_t i = 0; i < count; i++) {
        for (int32_t slot = 0; slot < slots[i].count; slot++) {
            g_string_append(text, i || slot ? "+" : "");
            log_append_escaped(text, slots[i].host, SEPARATORS);
            append_integer(g_string_append(text, suffix), "/", slots[i].first + slot);
        }
    }
}

static void write_slots(GString *text, const struct host_slots *slots, int32_t count)
{
    write_each(text, slots, count, "");
}

void exec_gpus_write(GString *text, const struct host_slots *gpus, int32_t count)
{
    write_each(text, gpus, count, "-gpu");
}

static void write_ranges(GString *text, const struct host_slots *slots, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        const bool same_host = i > 0 && strcmp(slots[i].host, slots[i - 1].host) == 0;

        if (!same_host)
            log_append_escaped(g_string_append(text, i ? "+" : ""), slots[i].host, SEPARATORS);
        append_integer(text, same_host ? "," : "/", slots[i].first);
        if (slots[i].count > 1)
            append_integer(text, "-", slots[i].first + slots[i].count - 1);
    }
}

void exec_host_write(GString *text, const struct host_slots *slots, int32_t count, bool in_ranges)
{
    (in_ranges ? write_ranges : write_slots)(text, slots, count);
}

static int64_t host_slots_total(const struct host_slots *slots, int32_t count)
{
    int64_t total = 0;

    for (int32_t i = 0; i < count; i++)
        total += slots[i].count;
    return total;
}

static void write_lead(GString *log, const char *date, char type, const char *id)
{
    const char kind[] = { ';', type, ';', '\0' };

    g_string_append(log, date);
    g_string_append(log, kind);
    log_append_escaped(log, id, SEPARATORS);
    g_string_append_c(log, ';');
}

static void write_pair(GString *log, const char *key, const char *value, const char *after)
{
    if (!value)
        return;
    log_append_escaped(log, key, SEPARATORS "=");
    g_string_append_c(log, '=');
    log_append_escaped(log, value, SEPARATORS);
    g_string_append(log, after);
}

void accounting_write_event(GString *log, const char *date, char type, const char *id,
                            const char *key, const char *value)
{
    write_lead(log, date, type, id);
    if (key)
        write_pair(log, key, value, "");
    g_string_append_c(log, '\n');
}

void accounting_write_fields(GString *log, const char *date, char type, const char *id,
                             const struct attribute_list *fields)
{
    write_lead(log, date, type, id);
    for (size_t i = 0; i < fields->count; i++) {
        const struct attribute *item = &fields->items[i];
        g_autofree char *key = g_strjoin(".", item->name, item->resource, NULL);

        write_pair(log, key, item->value, i + 1 < fields->count || item->resource ? " " : "");
    }
    g_string_append_c(log, '\n');
}

static void write_common(GString *log, const struct accounted_run *run)
{
    write_pair(log, "user", run->user, " ");
    write_pair(log, "group", run->group, " ");
    write_pair(log, "account", run->account, " ");
    write_pair(log, "jobname", run->name, " ");
    write_pair(log, "queue", run->queue, " ");
    append_integer(log, "ctime=", run->created / SECOND);
    append_integer(log, " qtime=", run->queued / SECOND);
    append_integer(log, " etime=", run->eligible / SECOND);
    append_integer(log, " start_count=", run->run_count);
    append_integer(log, " start=", run->start / SECOND);
    g_string_append_c(log, ' ');
    write_pair(log, "owner", run->owner, " ");
    if (run->priority)
        g_string_append_printf(log, "Priority=%" PRId32 " ", run->priority);
    if (run->rank)
        g_string_append_printf(log, "queue_rank=%" PRId32 " ", run->rank);
    if (run->slot_count > 0) {
        exec_host_write(g_string_append(log, "exec_host="), run->slots, run->slot_count,
                        run->in_ranges);
        g_string_append_c(log, ' ');
    }
    if (run->gpu_range_count > 0) {
        exec_gpus_write(g_string_append(log, "exec_gpus="), run->gpus, run->gpu_range_count);
        g_string_append_c(log, ' ');
    }
    for (size_t i = 0; i < run->attributes->count; i++) {
        const struct attribute *item = &run->attributes->items[i];

        if (item->resource && strcmp(item->name, RESOURCE_LIST) == 0) {
            g_string_append(log, RESOURCE_LIST ".");
            write_pair(log, item->resource, item->value, " ");
        }
    }

    const char *tasks = attributes_value(run->attributes, JOB_TASKS, NULL);

    if (tasks) {
        log_append_escaped(g_string_append(log, ACCOUNTED_TASKS "=-L "), tasks, SEPARATORS);
        g_string_append_c(log, ' ');
    }
}

void accounting_write_start(GString *log, const char *date, const struct accounted_run *run)
{
    write_lead(log, date, 'S', run->id);
    write_common(log, run);
    g_string_append_c(log, '\n');
}

struct measured_use accounted_use(const struct accounted_run *run)
{
    const int64_t slots = host_slots_total(run->slots, run->slot_count);

    if (run->measured)
        return *run->measured;
    return (struct measured_use){ .walltime = run->used, .cput = scale_down(run->used, slots, 1) };
}

void accounting_write_usage(GString *log, const struct accounted_run *run)
{
    const struct measured_use use = accounted_use(run);

    g_string_append_printf(log,
                           "Exit_status=%" PRId32 " resources_used.cput=%" PRId64
                           " resources_used.energy_used=0 resources_used.mem=%" PRId64
                           "kb resources_used.vmem=%" PRId64 "kb resources_used.walltime=%s",
                           run->exit_status, use.cput / SECOND, use.mem / 1024, use.vmem / 1024,
                           format_clock(use.walltime).text);
}

void accounting_write_end(GString *log, const char *date, const struct accounted_run *run)
{
    int32_t hosts = 0;

    for (int32_t i = 0; i < run->slot_count; i++)
        hosts += i == 0 || strcmp(run->slots[i].host, run->slots[i - 1].host) != 0;
    write_lead(log, date, 'E', run->id);
    write_common(log, run);
    g_string_append_printf(log,
                           "session=%" PRId64 " total_execution_slots=%" PRId64
                           " unique_node_count=%" PRId32 " end=%" PRId64 " ",
                           accounted_use(run).session,
                           host_slots_total(run->slots, run->slot_count), hosts, run->end / SECOND);
    accounting_write_usage(log, run);
    g_string_append_c(log, '\n');
}
