#include "engine/reasons.h"

#include <inttypes.h>
#include <string.h>

#define UNDER_LIMIT "waiting under the limit of "

struct sentence {
    GString *text;
    const struct grid *grid;
    const struct reason *reason;
};

static void add_words(const struct sentence *sentence, enum reason_code code);

static void add_name(const struct sentence *sentence)
{
    if (sentence->reason->name)
        g_string_append(sentence->text, sentence->reason->name);
}

static void add_place(const struct sentence *sentence)
{
    if (sentence->reason->place)
        g_string_append(sentence->text, sentence->reason->place);
}

static void add_file_or_all(const struct sentence *sentence)
{
    g_string_append(sentence->text, sentence->reason->name ? sentence->reason->name : "its files");
}

static void add_resource(const struct sentence *sentence)
{
    g_autofree char *name =
        tables_describe(sentence->grid->firm, (int32_t)sentence->reason->number);

    g_string_append(sentence->text, name);
}

static void add_limit(const struct sentence *sentence, const char *unit)
{
    static const char *const scopes[] = {
        [LIMIT_ALL] = "", [LIMIT_USER] = " for user ", [LIMIT_GROUP] = " for group "
    };
    const struct reason *reason = sentence->reason;

    g_string_append_printf(sentence->text, "%" PRId64 " running %s%s%s", reason->number, unit,
                           reason->number == 1 ? "" : "s", scopes[reason->scope]);
    add_name(sentence);
    if (reason->place)
        g_string_append_printf(sentence->text, " in queue %s", reason->place);
}

static void add_job_limit(const struct sentence *sentence)
{
    add_limit(sentence, "job");
}

static void add_core_limit(const struct sentence *sentence)
{
    add_limit(sentence, "core");
}

static void add_script_limit(const struct sentence *sentence)
{
    add_limit(sentence, "script");
}

static void add_never_fits(const struct sentence *sentence)
{
    add_name(sentence);
    g_string_append(sentence->text, " can never fit at ");
    add_place(sentence);
}

static void add_never_arrives(const struct sentence *sentence)
{
    add_name(sentence);
    g_string_append(sentence->text, " would never arrive at ");
    add_place(sentence);
}

static void add_earlier(const struct sentence *sentence)
{
    struct reason earlier = *sentence->reason;

    earlier.earlier = REASON_NONE;
    if (sentence->reason->earlier == REASON_NONE)
        g_string_append(sentence->text, "held");
    else
        add_words(&(struct sentence){ sentence->text, sentence->grid, &earlier },
                  sentence->reason->earlier);
}

/* Keys are a stored format. */
static const struct wording {
    const char *key;
    const char *start;
    void (*add_arguments)(const struct sentence *sentence); /* NULL if the start is all */
    const char *end;                                        /* may be NULL */
} wordings[REASON_CODES] = {
    [REASON_NONE] = { "none", .start = NULL },
    [REASON_STATED] = { "stated", .start = "", add_name },
    [REASON_HOLD] = { "hold", .start = "on hold" },
    [REASON_SEGMENT] = { "segment", .start = "waiting for the segment before its own" },
    [REASON_START_TIME] = { "start-time", .start = "waiting for its start time" },
    [REASON_INPUT_UNWRITTEN] = { "input-unwritten", .start = "waiting for its input ", add_name,
                                 " to be written" },
    [REASON_PERIOD] = { "period", .start = "waiting for the scheduler's next period" },
    [REASON_NO_SITE_ASKED] = { "no-site-asked", .start = "waiting for a site to ask for work" },
    [REASON_STAGING_IN] = { "staging-in", .start = "its inputs are on their way" },
    [REASON_NODES] = { "nodes", .start = "waiting for nodes" },
    [REASON_NODES_AT_SITES] = { "nodes-at-sites", .start = "waiting for nodes at several sites" },
    [REASON_BOOKING_SENT] = { "booking-sent", .start = "its booking is on its way" },
    [REASON_RESOURCE] = { "resource", .start = "waiting for ", add_resource },
    [REASON_NODES_DOWN] = { "nodes-down", .start = "waiting for nodes that are down or offline" },
    [REASON_INPUTS_OUT_OF_REACH] = { "inputs-out-of-reach",
                                     .start = "waiting for its inputs to come within reach again" },
    [REASON_SCHEDULING_OFF] = { "scheduling-off", .start = "scheduling is switched off" },
    [REASON_QUEUE_STOPPED] = { "queue-stopped", .start = "queue ", add_place, " is stopped" },
    [REASON_JOB_LIMIT] = { "job-limit", .start = UNDER_LIMIT, add_job_limit },
    [REASON_CORE_LIMIT] = { "core-limit", .start = UNDER_LIMIT, add_core_limit },
    [REASON_CORE_LIMIT_TOO_LOW] = { "core-limit-too-low", .start = UNDER_LIMIT, add_core_limit,
                                    ", which is less than it needs" },
    [REASON_SCRIPT_LIMIT] = { "script-limit", .start = UNDER_LIMIT, add_script_limit,
                              " (--max-running)" },
    [REASON_SITE_NODES_DOWN] = { "site-nodes-down",
                                 .start = "the nodes that it needs are down or offline" },
    [REASON_SITE_UNFIT] = { "site-unfit", .start = "", add_name },
    [REASON_SITE_CUT_OFF] = { "site-cut-off", .start = "there is no route for ", add_file_or_all },
    [REASON_GRID_UNFIT] = { "grid-unfit", .start = "no site can run it: ", add_name },
    [REASON_GRID_CUT_OFF] = { "grid-cut-off", .start = "no site can run it: there is no route for ",
                              add_file_or_all },
    [REASON_INPUT_NEVER_WRITTEN] = { "input-never-written", .start = "its input ", add_name,
                                     " was never written" },
    [REASON_INPUT_WITHOUT_ROOM] = { "input-without-room",
                                    .start = "no storage element has room for its input ",
                                    add_name },
    [REASON_INPUT_LOST] = { "input-lost", .start = "the last replica of its input ", add_name,
                            " was lost" },
    [REASON_INPUTS_NEVER_ARRIVE] = { "inputs-never-arrive",
                                     .start = "its inputs would never arrive" },
    [REASON_NO_COMMON_START] = { "no-common-start",
                                 .start = "its sites never have room for all its parts at once" },
    [REASON_NO_INTERVAL] = { "no-interval",
                             .start = "dropped: no free interval ends by its deadline" },
    [REASON_BOOKING_FAILED] = { "booking-failed", .start = "dropped: a booking failed" },
    [REASON_NO_PARTNER_IN_TIME] = { "no-partner-in-time",
                                    .start = "neither its origin nor any partner could book it by "
                                             "its deadline" },
    [REASON_NO_PARTNER_ABLE] = { "no-partner-able",
                                 .start = "neither its origin nor any partner can run it" },
    [REASON_DEADLINE_TOO_SOON] = { "deadline-too-soon",
                                   .start =
                                       "deadline out of reach, even if nothing else were booked" },
    [REASON_DEADLINE_AFTER_WAIT] = { "deadline-after-wait", .start = "deadline out of reach after ",
                                     add_earlier },
    [REASON_DEADLINE_WHILE_STRANDED] = { "deadline-while-stranded",
                                         .start = "deadline out of reach: ", add_earlier },
    [REASON_DEADLINE_BY_FAULT] = { "deadline-by-fault",
                                   .start = "deadline missed through a fault" },
    [REASON_WAITING_AT_END] = { "waiting-at-end", .start = "at the end it was still ",
                                add_earlier },
    [REASON_WENT_DOWN] = { "went-down", .start = "", add_name, " went down" },
    [REASON_WENT_DOWN_FOR_GOOD] = { "went-down-for-good", .start = "", add_name,
                                    " went down, and the job is not rerunnable" },
    [REASON_REQUEUED] = { "requeued", .start = "requeued on request" },
    [REASON_PREEMPTED] = { "preempted", .start = "preempted by another job" },
    [REASON_WALLTIME] = { "walltime", .start = "killed at its walltime" },
    [REASON_OUTPUT_NEVER_FITS] = { "output-never-fits",
                                   .start = "stage-out failed: ", add_never_fits },
    [REASON_OUTPUT_NEVER_ARRIVES] = { "output-never-arrives",
                                      .start = "stage-out failed: ", add_never_arrives },
    [REASON_OUTPUT_WAITING_AT_END] = { "output-waiting-at-end",
                                       .start = "stage-out failed: the space or the route that it "
                                                "waited for never came" },
};

static void add_words(const struct sentence *sentence, enum reason_code code)
{
    const struct wording *wording = &wordings[code];

    g_string_append(sentence->text, wording->start);
    if (wording->add_arguments)
        wording->add_arguments(sentence);
    if (wording->end)
        g_string_append(sentence->text, wording->end);
}

const char *reason_words(struct grid *grid, const struct reason *reason)
{
    if (!wordings[reason->code].add_arguments)
        return wordings[reason->code].start;

    g_autoptr(GString) text = g_string_sized_new(120);

    add_words(&(struct sentence){ text, grid, reason }, reason->code);
    return grid_keep(grid, text->str);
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
