#include "study/window.h"

static int parse_bound(const struct workload *workload, const char *text, int64_t *time,
                       struct error *err)
{
    int64_t value;

    if (calendar_parse(text, &value))
        *time = MAX(calendar_time(&workload->calendar, value), 0);
    else if (*text == '@' && parse_time(text + 1, &value, NULL) == 0)
        *time = value;
    else if (parse_time(text + (*text == '+'), &value, NULL) == 0)
        *time = workload->start + value;
    else
        return error_set(err, ERR_USAGE,
                         "\"%s\" is not a time: write a date as 2016-06-01 or "
                         "2016-06-01T08:30:00, or an offset from the start as 36h or 7d",
                         text);
    return 0;
}

static bool has_any_job(const struct window *window, const struct workload *workload)
{
    for (int32_t row = 0; row < workload->job_count; row++)
        if (window_has_job(window, workload, row))
            return true;
    return false;
}

int window_choose(struct window *window, const struct workload *workload,
                  const struct settings *settings, struct error *err)
{
    const char *from = settings_get(settings, "from");
    const char *to = settings_get(settings, "to");

    *window = (struct window){ .to = NEVER };
    if (from && parse_bound(workload, from, &window->from, err) < 0)
        return settings_blame(settings, "from", err);
    if (to && parse_bound(workload, to, &window->to, err) < 0)
        return settings_blame(settings, "to", err);
    if (from && to && window->to <= window->from) {
        error_set(err, ERR_USAGE, "\"%s\" is not after the start, \"%s\"", to, from);
        return settings_blame(settings, "to", err);
    }
    window->start = MAX(window->from, workload->start);
    window->end = workload->format == WORKLOAD_LOG ? MIN(window->to, workload->end) : window->to;
    if ((from || to) && (window->start > window->end || !has_any_job(window, workload))) {
        error_set(err, ERR_USAGE, "that leaves no job of a workload that runs from %s to %s",
                  window_describe(workload, workload->start).text,
                  window_describe(workload, workload->end).text);
        return settings_blame(settings, from && window->to > workload->start ? "from" : "to", err);
    }
    return 0;
}

static int64_t last_seen(const struct workload *workload, int32_t row)
{
    const int32_t last = workload_last_part(workload, row);
    const int64_t start = workload_run(workload, last).start;

    return start == NEVER ? workload_cancel_time(workload, row)
                          : start + workload_job(workload, last).runtime;
}

bool window_has_job(const struct window *window, const struct workload *workload, int32_t row)
{
    const int64_t submit = workload_job(workload, row).submit;

    return submit < window->to &&
           (submit >= window->from ||
            (workload->format == WORKLOAD_LOG && last_seen(workload, row) >= window->from));
}

struct unit_text window_describe(const struct workload *workload, int64_t time)
{
    struct unit_text out = format_seconds(time);

    if (workload->calendar.points.count > 0)
        return calendar_format(&workload->calendar, time);
    g_strlcat(out.text, " s", sizeof out.text);
    return out;
}
