#include "cmd/pbsgrid/explain_finished.h"

#include "cmd/pbsgrid/live_answer.h"
#include "finished/story.h"
#include "text/json_values.h"
#include "text/wording.h"

#include <stdio.h>

#define FORMAT 1
#define NODES_SHOWN 32

static char *words_of(const struct finished_replay *replay, const struct job_phase *phase)
{
    g_autofree char *subject = story_subject(replay, phase, NODES_SHOWN);
    GString *text = g_string_new(story_template(replay, phase));

    g_string_replace(text, "{time}", describe_time(phase->no_room).text, 1);
    g_string_replace(text, "{name}", subject, 1);
    return g_string_free(text, FALSE);
}

static void print_job(const struct finished_replay *replay, const struct finished_job *job)
{
    g_autoptr(GString) out = g_string_new(NULL);

    add_line(out, "Job", "%s%s%s%s%s", job->id, *job->user ? " of " : "", job->user,
             *job->queue ? ", in queue " : "", job->queue);
    if (job->submit != NEVER) {
        add_line(out, "Asked for", "%s core%s for %s", count_of(job->cores).text,
                 plural(job->cores),
                 job->walltime == NEVER ? "any time" : describe_time(job->walltime).text);
        add_line(out, "Submitted", "%s", story_time(replay, job->submit).text);
    }
    if (job->deadline != NEVER)
        add_line(out, "Deadline", "%s", story_time(replay, job->deadline).text);
    if (job->start != NEVER) {
        add_line(out, "Started", "%s", story_time(replay, job->start).text);
        add_line(out, "Ended", "%s", story_time(replay, job->end).text);
    }
    add_line(out, "Outcome", "it %s%s%s", fate_names[job->fate].words, *job->reason ? ": " : "",
             job->reason);
    if (fate_ran(job->fate))
        add_line(out, "Waited", "%s while it was ready to start%s%s",
                 describe_time(job->queued).text,
                 job->recorded_wait == NEVER ? "" : "; the record has ",
                 job->recorded_wait == NEVER ? "" : describe_time(MAX(job->recorded_wait, 0)).text);
    for (int32_t i = 0; i < job->phase_count; i++) {
        const struct job_phase *phase = &replay->phases.items[job->first_phase + i];
        g_autofree char *words = words_of(replay, phase);

        add_line(out, i ? "" : "Course", "from %s, for %s: %s",
                 story_time(replay, phase->start).text,
                 describe_time(phase->end - phase->start).text, words);
    }
    fputs(out->str, stdout);
}

static json_t *optional_text(const char *text)
{
    return text_to_json(*text ? text : NULL);
}

static json_t *describe_phase(const struct finished_replay *replay, const struct job_phase *phase)
{
    const struct finished_run *run = &replay->runs.items[phase->run];
    const int32_t other = story_other_job(replay, phase);
    g_autofree char *words = words_of(replay, phase);
    json_t *nodes = json_object();

    for (struct node_walk walk = { 0 };
         phase->kind >= PHASE_RUN && finished_next_node(replay, run, &walk);)
        json_object_set_new(nodes, replay->grid->nodes[walk.node].name, json_integer(walk.cores));
    return json_pack(
        "{ss so so so so so so so so}", "kind", phase_keys[phase->kind], "start",
        seconds_to_json(phase->start), "end", seconds_to_json(phase->end), "words",
        text_to_json(words), "site", text_to_json(replay->grid->sites[run->site].name), "nodes",
        nodes, "job", text_to_json(other == NONE ? NULL : replay->jobs.items[other].id), "file",
        text_to_json(phase->arrival == NONE ? NULL : replay->arrivals.items[phase->arrival].file),
        "no_room", seconds_to_json(phase->kind == PHASE_QUEUED ? phase->no_room : NEVER));
}

static json_t *describe_job(const struct finished_replay *replay, const struct finished_job *job)
{
    json_t *phases = json_array();

    for (int32_t i = 0; i < job->phase_count; i++)
        json_array_append_new(phases,
                              describe_phase(replay, &replay->phases.items[job->first_phase + i]));
    return json_pack("{si so so so si so so so so so ss so so so so}", "format", FORMAT, "id",
                     text_to_json(job->id), "user", optional_text(job->user), "queue",
                     optional_text(job->queue), "cores", job->cores, "walltime",
                     seconds_to_json(job->walltime), "submitted", seconds_to_json(job->submit),
                     "deadline", seconds_to_json(job->deadline), "start",
                     seconds_to_json(job->start), "end", seconds_to_json(job->end), "outcome",
                     fate_names[job->fate].key, "reason", optional_text(job->reason), "waited",
                     seconds_to_json(job->phase_count ? job->queued : NEVER), "recorded_wait",
                     seconds_to_json(job->recorded_wait), "phases", phases);
}

static int print_jobs(const struct finished_replay *replay, const char *id, bool as_json,
                      struct error *err)
{
    const size_t length = strlen(id);
    const char *const endings = g_hash_table_contains(replay->numbers, id) ? "" : ".";
    int32_t found = 0;

    for (int32_t i = 0; i < replay->jobs.count; i++) {
        const struct finished_job *job = &replay->jobs.items[i];

        if (strncmp(job->id, id, length) != 0 || !strchr(endings, job->id[length]))
            continue;
        if (found++ && !as_json)
            putchar('\n');

        json_auto_t *json = as_json ? describe_job(replay, job) : NULL;

        if (json)
            print_answer(json, JSON_INDENT(2));
        else
            print_job(replay, job);
    }
    return found ? 0 : error_set(err, ERR_INVALID, "%s has no job %s", replay->folder, id);
}

int explain_finished(const char *folder, const char *id, bool as_json, struct error *err)
{
    json_auto_t *summary = finished_summary(folder, err);
    struct finished_replay replay;

    if (!summary)
        return -1;
    if (json_object_get(summary, "comparison"))
        return error_set(
            err, ERR_INVALID,
            "%s is a comparison, which keeps no jobs; replay one combination with --out", folder);

    const int status = finished_read(&replay, folder, summary, err) < 0
                           ? -1
                           : print_jobs(&replay, id, as_json, err);

    finished_clear(&replay);
    return status;
}
