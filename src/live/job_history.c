#include "live/job_history.h"

#include "lib/wire/trust.h"
#include "text/calendar.h"
#include "text/lines.h"
#include "workload/names.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define DAY_DIGITS 8

static const char *const log_folders[LOG_KINDS] = { [LOG_SERVER] = "server_logs",
                                                    [LOG_SCHEDULER] = "sched_logs",
                                                    [LOG_MOM] = "mom_logs",
                                                    [LOG_ACCOUNTING] = "server_priv/accounting" };

/* Complaints come in Torque's order. */
static const enum log_kind reading_order[] = { LOG_ACCOUNTING, LOG_SERVER, LOG_MOM, LOG_SCHEDULER };

struct reading {
    const struct history_search *search;
    char *id; /* without a suffix */
    bool with_members;
    GArray *found;
};

/* ---- Days, as GDate's Julian numbers ---- */

static int32_t digits_at(const char *text, int count)
{
    int32_t number = 0;

    for (int i = 0; i < count; i++)
        number = number * 10 + (text[i] - '0');
    return number;
}

/* 0 for a name that is not YYYYMMDD or YYYYMMDD.gz. */
static guint32 day_of_log(const char *name)
{
    GDate date = { 0 };

    if (strspn(name, G_CSET_DIGITS) != DAY_DIGITS ||
        (name[DAY_DIGITS] && !g_str_equal(name + DAY_DIGITS, ".gz")))
        return 0;

    const GDateYear year = (GDateYear)digits_at(name, 4);
    const GDateMonth month = (GDateMonth)digits_at(name + 4, 2);
    const GDateDay day = (GDateDay)digits_at(name + 6, 2);
    if (!g_date_valid_dmy(day, month, year))
        return 0;
    g_date_set_dmy(&date, day, month, year);
    return g_date_get_julian(&date);
}

static int compare_days(const void *a, const void *b)
{
    return (*(const guint32 *)a > *(const guint32 *)b) -
           (*(const guint32 *)a < *(const guint32 *)b);
}

/* The days that have a log of any kind, in order and with repeats. */
static GArray *list_days(const char *folder)
{
    GArray *days = g_array_new(FALSE, FALSE, sizeof(guint32));

    for (enum log_kind kind = 0; kind < LOG_KINDS; kind++) {
        g_autofree char *path = g_build_filename(folder, log_folders[kind], NULL);
        g_autoptr(GDir) logs = g_dir_open(path, 0, NULL);

        for (const char *name; logs && (name = g_dir_read_name(logs));) {
            const guint32 day = day_of_log(name);

            if (day)
                g_array_append_val(days, day);
        }
    }
    g_array_sort(days, compare_days);
    return days;
}

/* ---- Lines ---- */

static bool names_job(const struct reading *reading, const char *object)
{
    const size_t length = strlen(reading->id);

    return strncmp(object, reading->id, length) == 0 &&
           (!object[length] || object[length] == '.' ||
            (reading->with_members && object[length] == '['));
}

/* Torque 6 writes the mask in decimal; earlier ones, and PBS Pro, as four hexadecimal digits. */
static uint32_t read_events(const char *text)
{
    return (uint32_t)g_ascii_strtoull(text, NULL, strlen(text) == 4 && *text == '0' ? 16 : 10);
}

static bool read_second(const char *date, int64_t *second)
{
    static const char form[] = "00/00/0000 00:00:00";

    for (size_t i = 0; i < strlen(form); i++)
        if (form[i] == '0' ? !g_ascii_isdigit(date[i]) : date[i] != form[i])
            return false;

    const struct civil_time civil = { .month = digits_at(date, 2),
                                      .day = digits_at(date + 3, 2),
                                      .year = digits_at(date + 6, 4),
                                      .hour = digits_at(date + 11, 2),
                                      .minute = digits_at(date + 14, 2),
                                      .second = digits_at(date + 17, 2) };
    return calendar_local(&civil, second);
}

/* An accounting record is date;type;job;message, and any other is
 * date;events;daemon;kind of object;object;message. Returns false for what is neither. */
static bool read_record(struct reading *reading, enum log_kind kind, char *line)
{
    const char *date = strsep(&line, ";");
    const char *events = strsep(&line, ";");
    struct history_line found = { .kind = kind };

    if (kind != LOG_ACCOUNTING) {
        strsep(&line, ";");
        strsep(&line, ";");
    }

    const char *object = strsep(&line, ";");
    if (!line || !read_second(date, &found.second))
        return false;
    if (!names_job(reading, object) ||
        (kind != LOG_ACCOUNTING && (read_events(events) & reading->search->hidden_events)))
        return true;
    found.job = g_strdup(object);
    found.date = g_strdup(date);
    found.message = g_strdup(line);
    g_array_append_val(reading->found, found);
    return true;
}

static int read_log(struct reading *reading, enum log_kind kind, const char *path,
                    struct error *err)
{
    const struct history_search *search = reading->search;
    struct lines *lines = lines_open(path, (struct progress){ 0 }, err);
    const guint before = reading->found->len;
    char *line;
    int status;

    if (!lines)
        return -1;
    while ((status = lines_next(lines, &line, err)) > 0) {
        if (*line && !read_record(reading, kind, line) && search->thorough) {
            error_set(err, ERR_INVALID, "this line is not a log record");
            lines_blame(lines, err);
            search->complain(err->message, search->context);
        }
    }
    lines_close(lines);
    if (status == 0 && reading->found->len == before)
        return error_set(err, ERR_STATE, "%s: No matching job records located", path);
    return status;
}

static void read_day(struct reading *reading, guint32 day)
{
    const struct history_search *search = reading->search;
    GDate date = { 0 };
    struct error err;

    g_date_set_julian(&date, day);
    for (size_t i = 0; i < G_N_ELEMENTS(reading_order); i++) {
        const enum log_kind kind = reading_order[i];
        g_autofree char *plain =
            g_strdup_printf("%s/%s/%04d%02d%02d", search->folder, log_folders[kind],
                            g_date_get_year(&date), g_date_get_month(&date), g_date_get_day(&date));
        g_autofree char *packed = g_strconcat(plain, ".gz", NULL);
        const bool only_packed =
            !g_file_test(plain, G_FILE_TEST_EXISTS) && g_file_test(packed, G_FILE_TEST_EXISTS);

        if (!search->skipped[kind] &&
            (trust_path(search->folder, log_folders[kind], TRUST_TO_READ, &err) < 0 ||
             read_log(reading, kind, only_packed ? packed : plain, &err) < 0))
            search->complain(err.message, search->context);
    }
}

static void clear_line(void *item)
{
    const struct history_line *line = item;

    g_free(line->job);
    g_free(line->date);
    g_free(line->message);
}

static int compare_lines(const void *a, const void *b)
{
    const struct history_line *x = a;
    const struct history_line *y = b;

    if (!g_str_equal(x->job, y->job)) {
        const int array_first = (strstr(y->job, "[]") != NULL) - (strstr(x->job, "[]") != NULL);

        return array_first ? array_first : names_compare(x->job, y->job);
    }
    if (x->second != y->second)
        return x->second < y->second ? -1 : 1;
    return (int)x->kind - (int)y->kind;
}

GArray *job_history(const struct history_search *search, const char *letter,
                    const struct job_id *job)
{
    g_autofree char *id =
        job->index < 0 ? g_strdup_printf("%s%" PRId64, letter, job->number)
                       : g_strdup_printf("%" PRId64 "[%" PRId64 "]", job->number, job->index);
    struct reading reading = { search, id, job->index < 0,
                               g_array_new(FALSE, FALSE, sizeof(struct history_line)) };
    g_autoptr(GArray) days = list_days(search->folder);
    GDate today = { 0 };

    g_array_set_clear_func(reading.found, clear_line);
    g_date_set_time_t(&today, time(NULL));
    if (days->len == 0)
        g_array_append_vals(days, &(guint32){ g_date_get_julian(&today) }, 1);

    const int64_t last =
        MIN(g_date_get_julian(&today), g_array_index(days, guint32, days->len - 1));
    for (guint i = 0; i < days->len; i++) {
        const guint32 day = g_array_index(days, guint32, i);

        if (day > last - search->days && (i == 0 || day != g_array_index(days, guint32, i - 1)))
            read_day(&reading, day);
    }
    g_array_sort(reading.found, compare_lines); /* it keeps equal lines in their order */
    return reading.found;
}
