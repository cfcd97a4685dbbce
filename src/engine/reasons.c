#include "engine/reasons.h"

#include <inttypes.h>
#include <string.h>

/* Keys are a stored format. In the words, add_argument replaces what stands in braces; {earlier}
 * comes last, and is replaced by the words of the earlier code. */
static const struct {
    const char *key, *words;
} wordings[REASON_CODES] = {
    [REASON_NONE] = { "none", NULL },
    [REASON_STATED] = { "stated", "{name}" },
    [REASON_HOLD] = { "hold", "on hold" },
    [REASON_SEGMENT] = { "segment", "waiting for the segment before its own" },
    [REASON_START_TIME] = { "start-time", "waiting for its start time" },
    [REASON_INPUT_UNWRITTEN] = { "input-unwritten", "waiting for its input {name} to be written" },
    [REASON_PERIOD] = { "period", "waiting for the scheduler's next period" },
    [REASON_NO_SITE_ASKED] = { "no-site-asked", "waiting for a site to ask for work" },
    [REASON_STAGING_IN] = { "staging-in", "its inputs are on their way" },
    [REASON_NODES] = { "nodes", "waiting for nodes" },
    [REASON_NODES_AT_SITES] = { "nodes-at-sites", "waiting for nodes at several sites" },
    [REASON_BOOKING_SENT] = { "booking-sent", "its booking is on its way" },
    [REASON_RESOURCE] = { "resource", "waiting for {resource}" },
    [REASON_NODES_DOWN] = { "nodes-down", "waiting for nodes that are down or offline" },
    [REASON_RESERVATION_AHEAD] = { "reservation-ahead", "waiting for its reservation to begin" },
    [REASON_RESERVATION_FULL] = { "reservation-full", "waiting for room in its reservation" },
    [REASON_INPUTS_OUT_OF_REACH] = { "inputs-out-of-reach",
                                     "waiting for its inputs to come within reach again" },
    [REASON_SCHEDULING_OFF] = { "scheduling-off", "scheduling is switched off" },
    [REASON_QUEUE_STOPPED] = { "queue-stopped", "queue {place} is stopped" },
    [REASON_JOB_LIMIT] = { "job-limit",
                           "waiting under the {soft}limit of {number} running job{s}{whose}" },
    [REASON_CORE_LIMIT] = { "core-limit",
                            "waiting under the {soft}limit of {number} running core{s}{whose}" },
    [REASON_CORE_LIMIT_TOO_LOW] = { "core-limit-too-low", "waiting under the {soft}limit of "
                                                          "{number} running core{s}{whose}, "
                                                          "which is less than it needs" },
    [REASON_RESOURCE_LIMIT] = { "resource-limit", "waiting under the limit on {name}{whose}" },
    [REASON_SCRIPT_LIMIT] = { "script-limit", "waiting under the limit of {number} running "
                                              "script{s} (--max-running)" },
    [REASON_NODE_LIMIT] = { "node-limit",
                            "waiting under the {soft}limit of {number} node{s}{whose}" },
    [REASON_WORK_LIMIT] = { "work-limit", "waiting under the {soft}limit of {number} "
                                          "core-second{s} still to run{whose}" },
    [REASON_WAITING_LIMIT] = { "waiting-limit",
                               "waiting under the limit of {number} eligible job{s}{whose}" },
    [REASON_HOURS] = { "hours", "waiting for the hours in which such a job may start" },
    [REASON_RESERVED] = { "reserved", "waiting for nodes that the reservation {name} holds" },
    [REASON_RESERVED_FOR_GOOD] = { "reserved-for-good",
                                   "waiting for nodes that the reservation "
                                   "{name} never leaves free for long enough" },
    [REASON_SITE_NODES_DOWN] = { "site-nodes-down", "the nodes that it needs are down or offline" },
    [REASON_SITE_UNFIT] = { "site-unfit", "{name}" },
    [REASON_SITE_CUT_OFF] = { "site-cut-off", "there is no route for {files}" },
    [REASON_SITE_WITHOUT_SPACE] = { "site-without-space",
                                    "there is no space for its output {name}" },
    [REASON_GRID_UNFIT] = { "grid-unfit", "no site can run it: {name}" },
    [REASON_GRID_CUT_OFF] = { "grid-cut-off", "no site can run it: there is no route for {files}" },
    [REASON_INPUT_NEVER_WRITTEN] = { "input-never-written", "its input {name} was never written" },
    [REASON_INPUT_WITHOUT_ROOM] = { "input-without-room",
                                    "no storage element has room for its input {name}" },
    [REASON_INPUT_LOST] = { "input-lost", "the last replica of its input {name} was lost" },
    [REASON_INPUTS_NEVER_ARRIVE] = { "inputs-never-arrive", "its inputs would never arrive" },
    [REASON_NO_COMMON_START] = { "no-common-start",
                                 "its sites never have room for all its parts at once" },
    [REASON_NO_INTERVAL] = { "no-interval", "dropped: no free interval ends by its deadline" },
    [REASON_BOOKING_FAILED] = { "booking-failed", "dropped: a booking failed" },
    [REASON_NO_PARTNER_IN_TIME] = { "no-partner-in-time", "neither its origin nor any partner "
                                                          "could book it by its deadline" },
    [REASON_NO_PARTNER_ABLE] = { "no-partner-able",
                                 "neither its origin nor any partner can run it" },
    [REASON_DEADLINE_TOO_SOON] = { "deadline-too-soon",
                                   "deadline out of reach, even if nothing else were booked" },
    [REASON_DEADLINE_AFTER_WAIT] = { "deadline-after-wait",
                                     "deadline out of reach after {earlier}" },
    [REASON_DEADLINE_WHILE_STRANDED] = { "deadline-while-stranded",
                                         "deadline out of reach: {earlier}" },
    [REASON_DEADLINE_BY_FAULT] = { "deadline-by-fault", "deadline missed through a fault" },
    [REASON_WAITING_AT_END] = { "waiting-at-end", "at the end it was still {earlier}" },
    [REASON_WENT_DOWN] = { "went-down", "{name} went down" },
    [REASON_WENT_DOWN_FOR_GOOD] = { "went-down-for-good",
                                    "{name} went down, and the job is not rerunnable" },
    [REASON_REQUEUED] = { "requeued", "requeued on request" },
    [REASON_PREEMPTED] = { "preempted", "preempted by another job" },
    [REASON_WALLTIME] = { "walltime", "killed at its walltime" },
    [REASON_RESERVATION_ENDED] = { "reservation-ended", "its reservation ended" },
    [REASON_OUTPUT_NEVER_FITS] = { "output-never-fits",
                                   "stage-out failed: {name} can never fit at {place}" },
    [REASON_OUTPUT_NEVER_ARRIVES] = { "output-never-arrives",
                                      "stage-out failed: {name} would never arrive at {place}" },
    [REASON_OUTPUT_WAITING_AT_END] = { "output-waiting-at-end",
                                       "stage-out failed: the space or the route that it waited "
                                       "for never came" },
};

static const char *or_else(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static void add_whose(GString *text, const struct reason *limit)
{
    static const char *const scopes[] = { [LIMIT_USER] = "user",
                                          [LIMIT_GROUP] = "group",
                                          [LIMIT_ACCOUNT] = "account",
                                          [LIMIT_QOS] = "QOS" };

    if (limit->scope != LIMIT_ALL)
        g_string_append_printf(text, " for %s %s", scopes[limit->scope], or_else(limit->name, ""));
    if (limit->place)
        g_string_append_printf(text, " in queue %s", limit->place);
}

static void add_argument(GString *text, const struct grid *grid, const struct reason *reason,
                         const char *brace)
{
    if (g_str_has_prefix(brace, "{name}")) {
        g_string_append(text, or_else(reason->name, ""));
    } else if (g_str_has_prefix(brace, "{files}")) {
        g_string_append(text, or_else(reason->name, "its files"));
    } else if (g_str_has_prefix(brace, "{place}")) {
        g_string_append(text, or_else(reason->place, ""));
    } else if (g_str_has_prefix(brace, "{number}")) {
        g_string_append_printf(text, "%" PRId64, reason->number);
    } else if (g_str_has_prefix(brace, "{s}")) {
        g_string_append(text, reason->number == 1 ? "" : "s");
    } else if (g_str_has_prefix(brace, "{soft}")) {
        g_string_append(text, reason->soft ? "soft " : "");
    } else if (g_str_has_prefix(brace, "{whose}")) {
        add_whose(text, reason);
    } else if (g_str_has_prefix(brace, "{resource}")) {
        g_autofree char *name = tables_describe(grid->firm, (int32_t)reason->number);

        g_string_append(text, name);
    }
}

static void add_words(GString *text, const struct grid *grid, const struct reason *reason,
                      const char *words)
{
    for (const char *brace; (brace = strchr(words, '{')); words = brace + strcspn(brace, "}") + 1) {
        g_string_append_len(text, words, brace - words);
        add_argument(text, grid, reason, brace);
    }
    g_string_append(text, words);
}

static const char *compose(struct grid *grid, const struct reason *reason)
{
    const char *words = wordings[reason->code].words;

    if (!words || !strchr(words, '{'))
        return words;

    g_autoptr(GString) text = g_string_sized_new(120);

    add_words(text, grid, reason, words);
    /* A job that has not been looked at yet has no reason. */
    if (g_str_has_suffix(words, "{earlier}"))
        add_words(text, grid, reason, or_else(wordings[reason->earlier].words, "held"));
    return grid_keep(grid, text->str);
}

const char *reason_words(struct grid *grid, const struct reason *reason)
{
    if (reason->code != REASON_RESOURCE)
        return compose(grid, reason);
    /* A job gives this reason anew at each try. */
    if (!grid->waiting_words)
        grid->waiting_words = g_new0(const char *, (gsize)grid->firm->count);
    if (!grid->waiting_words[reason->number])
        grid->waiting_words[reason->number] = compose(grid, reason);
    return grid->waiting_words[reason->number];
}

const char *reason_key(enum reason_code code)
{
    return wordings[code].key;
}

enum reason_code reason_of_key(const char *key)
{
    enum reason_code code = REASON_NONE;

    while (code < REASON_CODES && strcmp(wordings[code].key, key) != 0)
        code++;
    return code;
}
