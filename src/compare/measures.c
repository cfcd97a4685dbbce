#include "compare/measures.h"

#include "text/wording.h"

#include <math.h>

const struct measure measures[MEASURE_COUNT] = {
    { "deadline_satisfaction", "deadlines met", { "deadline_satisfaction" }, UNIT_SHARE, true },
    { "mean_wait", "mean wait", { "mean_wait" }, UNIT_SECONDS, false },
    { "p90_wait", "90th percentile wait", { "waits", "simulated", "p90" }, UNIT_SECONDS, false },
    { "mean_bounded_slowdown", "slowdown", { "mean_bounded_slowdown" }, UNIT_NUMBER, false },
    { "makespan", "makespan", { "makespan" }, UNIT_SECONDS, false },
    { "utilization", "utilisation", { "utilization" }, UNIT_SHARE, true },
    { "wan_bytes", "data moved", { "wan_bytes" }, UNIT_BYTES, false },
    { "rejected", "jobs rejected", { "jobs", "rejected" }, UNIT_NUMBER, false },
    { "wait_error", "wait error", { "wait_error" }, UNIT_NUMBER, false },
    { "mean_turnaround", "mean turnaround", { "mean_turnaround" }, UNIT_SECONDS, false },
    { "network_usage", "network usage", { "network_usage" }, UNIT_NUMBER, false },
    { "lost", "jobs lost", { "jobs", "lost" }, UNIT_NUMBER, false },
    { "window_wait",
      "mean wait in the window",
      { "waits", "simulated", "mean" },
      UNIT_SECONDS,
      false },
    { "hit_ratio", "hit ratio", { "hit_ratio" }, UNIT_SHARE, true },
    { "evictions", "evictions", { "evictions" }, UNIT_NUMBER, false },
    { "mean_transfer_time",
      "mean transfer time",
      { "transfer_times", "all", "mean" },
      UNIT_SECONDS,
      false },
    { "mean_time_until_stored",
      "mean time until stored",
      { "mean_time_until_stored" },
      UNIT_SECONDS,
      false },
    { "user_wait", "users' wait", { "user_wait" }, UNIT_SECONDS, false },
    { "wait_distance", "wait distance", { "wait_distance" }, UNIT_NUMBER, false },
    { "energy_kwh", "energy in kWh", { "energy_kwh" }, UNIT_NUMBER, false },
    { "unrun", "jobs not run", { NULL }, UNIT_NUMBER, false },
    { "cut_short", "runs cut short", { NULL }, UNIT_NUMBER, false },
};

int measure_find(const char *name, enum measure_id *id, struct error *err)
{
    g_autofree char *key = g_strdelimit(g_ascii_strdown(name, -1), "- ", '_');
    g_autoptr(GString) keys = g_string_new(NULL);

    for (*id = 0; *id < MEASURE_COUNT; ++*id) {
        if (g_str_equal(key, measures[*id].key) ||
            g_ascii_strcasecmp(name, measures[*id].title) == 0)
            return 0;
        g_string_append_printf(keys, "%s%s", *id ? ", " : "", measures[*id].key);
    }
    return error_set(err, ERR_USAGE, "\"%s\" is not one of %s", name, keys->str);
}

static double count_in(const json_t *summary, const char *group, const char *key)
{
    return json_number_value(json_object_get(json_object_get(summary, group), key));
}

double measure_read(enum measure_id id, const json_t *summary)
{
    if (id == MEASURE_UNRUN)
        return count_in(summary, "jobs", "submitted") - count_in(summary, "jobs", "completed");
    if (id == MEASURE_CUT_SHORT)
        return count_in(summary, "jobs", "killed") + count_in(summary, "faults", "failed_runs");
    for (const char *const *key = measures[id].path; *key; key++)
        summary = json_object_get(summary, *key);
    return json_is_number(summary) ? json_number_value(summary) : NAN;
}

/* With enough digits that a small value does not look like none. */
static struct unit_text describe_number(double value, const char *usual)
{
    if (value >= 1000 || value == floor(value))
        return count_of(llround(value));
    return decimal(value < 0.1 ? "%.2g" : usual, value);
}

struct unit_text measure_describe(enum measure_id id, double value)
{
    if (isnan(value))
        return (struct unit_text){ "-" };
    if (measures[id].unit == UNIT_SHARE)
        return percent_of(value);
    if (measures[id].unit == UNIT_SECONDS)
        return duration_of(value);
    if (measures[id].unit == UNIT_BYTES)
        return size_of(value);
    return describe_number(value, value < 10 ? "%.2f" : "%.1f");
}

struct unit_text measure_describe_gap(enum measure_id id, double gap)
{
    const bool points = !isnan(gap) && measures[id].unit == UNIT_SHARE;
    const struct unit_text size =
        points ? describe_number(100 * fabs(gap), "%.1f") : measure_describe(id, fabs(gap));
    struct unit_text out = { "" };

    g_snprintf(out.text, sizeof out.text, "%s%s%s", gap < 0 ? "-" : "", size.text,
               points ? " pt" : "");
    return out;
}
