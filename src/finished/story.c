#include "finished/story.h"

#include "text/wording.h"

const struct fate_name fate_names[FATES] = {
    [FATE_SUCCEEDED] = { "succeeded", "succeeded" },
    [FATE_FAILED] = { "failed", "failed" },
    [FATE_WALLTIME] = { "walltime", "reached the walltime" },
    [FATE_CUT] = { "cut", "ended in a fault" },
    [FATE_KILLED] = { "killed", "got cancelled while running" },
    [FATE_CANCELLED] = { "cancelled", "got cancelled before starting" },
    [FATE_REJECTED] = { "rejected", "got rejected" },
    [FATE_LOST] = { "lost", "got lost after a fault" },
    [FATE_BACKGROUND] = { "background", "counted only as load" },
    [FATE_DELETED] = { "deleted", "got deleted in the recorded queue" },
};

const char *const phase_keys[PHASE_KINDS] = { "held",        "parent",    "early",     "unsent",
                                              "input",       "queued",    "suspended", "run",
                                              "interrupted", "preempted", "requeued" };

int32_t story_other_job(const struct finished_replay *replay, const struct job_phase *phase)
{
    const struct finished_run *run = &replay->runs.items[phase->run];

    if (phase->kind == PHASE_PARENT)
        return replay->jobs.items[run->job].parent;
    if (phase->kind == PHASE_QUEUED && run->after != NONE &&
        replay->runs.items[run->after].end > phase->start)
        return replay->runs.items[run->after].job;
    return NONE;
}

#define LAST_TO_LEAVE "; the last to leave its nodes was job {name}"
#define NO_ROOM "queued, with too few cores free at its site"
#define SOME_ROOM NO_ROOM " for {time} of that"
#define ROOM \
    "queued, although enough cores were free: its shape, memory or GPUs, the jobs ahead or a " \
    "rule held it back"

const char *story_template(const struct finished_replay *replay, const struct job_phase *phase)
{
    static const char *const templates[PHASE_KINDS] = {
        [PHASE_HELD] = "was not yet eligible",
        [PHASE_PARENT] = "waited for job {name}, on which it depends",
        [PHASE_EARLY] = "queued before the window began, for a cause that the replay cannot tell",
        [PHASE_UNSENT] = "waited for the transfer of its last input, {name}, to begin",
        [PHASE_INPUT] = "waited for its last input, {name}, to arrive",
        [PHASE_SUSPENDED] = "was suspended",
        [PHASE_RUN] = "ran on {name}",
        [PHASE_INTERRUPTED] = "ran on {name}, until a fault ended that run",
        [PHASE_PREEMPTED] = "ran on {name}, until another job preempted it",
        [PHASE_REQUEUED] = "ran on {name}, until it was requeued as its log says",
    };
    const bool behind = story_other_job(replay, phase) != NONE;

    if (phase->kind != PHASE_QUEUED)
        return templates[phase->kind];
    if (phase->no_room == 0)
        return behind ? ROOM LAST_TO_LEAVE : ROOM;
    if (phase->no_room < phase->end - phase->start)
        return behind ? SOME_ROOM LAST_TO_LEAVE : SOME_ROOM;
    return behind ? NO_ROOM LAST_TO_LEAVE : NO_ROOM;
}

static char *nodes_of(const struct finished_replay *replay, const struct finished_run *run,
                      int32_t most)
{
    GString *text = g_string_new(NULL);
    int32_t count = 0;

    for (struct node_walk walk = { 0 }; finished_next_node(replay, run, &walk); count++)
        if (count < most)
            g_string_append_printf(text, "%s%s*%d", count ? " " : "",
                                   replay->grid->nodes[walk.node].name, walk.cores);
    if (count > most)
        g_string_append_printf(text, " and %s more node%s", count_of(count - most).text,
                               plural(count - most));
    return g_string_free(text, FALSE);
}

char *story_subject(const struct finished_replay *replay, const struct job_phase *phase,
                    int32_t most_nodes)
{
    const int32_t other = story_other_job(replay, phase);

    if (phase->kind >= PHASE_RUN)
        return nodes_of(replay, &replay->runs.items[phase->run], most_nodes);
    if (phase->arrival != NONE)
        return g_strdup(replay->arrivals.items[phase->arrival].file);
    return g_strdup(other == NONE ? "" : replay->jobs.items[other].id);
}

struct unit_text story_local_date(int64_t local, const char *format)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(local / SECOND);
    g_autofree char *text = date ? g_date_time_format(date, format) : NULL;
    struct unit_text out;

    g_strlcpy(out.text, text ? text : "", sizeof out.text);
    return out;
}

struct unit_text story_time(const struct finished_replay *replay, int64_t time)
{
    struct unit_text out = format_seconds(time);

    if (replay->dated)
        return story_local_date(local_clock_reading(&replay->clock, time), "%F %T");
    g_strlcat(out.text, " s", sizeof out.text);
    return out;
}
