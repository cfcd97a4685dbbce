/* The jobs of a page: a few as a table, and all as data for etc/pages/report-jobs.js, which
 * describes its form. */
#include "report/largest.h"
#include "report/sections.h"

#include "finished/story.h"
#include "text/wording.h"

#include <inttypes.h>
#include <math.h>

#define PAGE_BYTES 4900000
#define LISTED_JOBS 12
#define PROMISED_JOBS 50000
#define MOST_JOBS 200000
#define MOST_NODES 32
#define MOST_TEXT 600
#define MILLISECOND 1000

/* Those that waited longest are first, and then those that did not succeed. */
static GArray *most_notable(const struct finished_replay *replay, int32_t wanted)
{
    g_autofree double *scores = g_new(double, (gsize)replay->jobs.count);

    for (int32_t i = 0; i < replay->jobs.count; i++) {
        const struct finished_job *job = &replay->jobs.items[i];

        scores[i] = job->fate >= FATE_BACKGROUND
                        ? 1
                        : 2.0 + (job->fate != FATE_SUCCEEDED) + (double)job->queued;
    }
    return largest_of(scores, replay->jobs.count, (guint)wanted);
}

void section_jobs(xmlNodePtr content, const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    g_autoptr(GArray) jobs = most_notable(replay, LISTED_JOBS);
    xmlNodePtr list = page_add(page_section(content, "jobs", "Jobs", NULL), "div", "list");

    page_say(
        list, "p", "note",
        "Those that were ready and waited longest. \"pbsgrid explain FOLDER JOB\" tells of any.");

    xmlNodePtr table = page_table(
        list, (const char *[]){ "Job", "User", ">Cores", ">Waited", ">Ran", "Outcome", NULL });

    for (guint i = 0; i < jobs->len; i++) {
        const struct finished_job *job = &replay->jobs.items[g_array_index(jobs, int32_t, i)];
        xmlNodePtr row = page_add(table, "tr", NULL);

        page_job(row, job->id);
        page_say(row, "td", NULL, "%s", job->user);
        page_number(row, count_of(job->cores));
        page_say(row, "td", "number", "%s",
                 job->phase_count ? describe_time(job->queued).text : "");
        page_say(row, "td", "number", "%s",
                 job->start == NEVER ? "" : describe_time(job->end - job->start).text);
        page_say(row, "td", NULL, "%s", fate_names[job->fate].words);
    }
}

/* ---- The data ---- */

struct job_writer {
    const struct run_survey *survey;
    int32_t *places; /* of each job among those that are written, plus 1 */
    int32_t most_nodes;
    bool with_cores;
    GHashTable *numbers; /* a text -> its index plus 1 */
    json_t *texts;
    GString *out;
};

static json_t *short_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, MOST_TEXT));

    return json_string(valid);
}

static void put(const struct job_writer *writer, int64_t number)
{
    struct unit_text digits;
    const char *end = print_integer(digits.text, number);

    if (writer->out->str[writer->out->len - 1] != '[')
        g_string_append_c(writer->out, ',');
    g_string_append_len(writer->out, digits.text, end - digits.text);
}

static void put_text(const struct job_writer *writer, const char *text)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->numbers, text));

    if (!number) {
        json_array_append_new(writer->texts, short_text(text));
        number = json_array_size(writer->texts);
        g_hash_table_insert(writer->numbers, g_strdup(text), GSIZE_TO_POINTER(number));
    }
    put(writer, (int64_t)number - 1);
}

/* Rounded up, as describe_time does below a second. */
static int64_t milliseconds(int64_t time)
{
    return (time + MILLISECOND - 1) / MILLISECOND;
}

static void put_time(const struct job_writer *writer, int64_t time)
{
    put(writer, time == NEVER ? -1 : milliseconds(time));
}

static void put_phase(const struct job_writer *writer, const struct job_phase *phase)
{
    const struct finished_replay *replay = &writer->survey->replay;
    const struct finished_run *run = &replay->runs.items[phase->run];
    const int32_t other = story_other_job(replay, phase);
    g_autofree char *subject = story_subject(replay, phase, writer->most_nodes);

    g_string_append(writer->out, ",[");
    put(writer, phase->kind);
    put_text(writer, story_template(replay, phase));
    if (other != NONE && writer->places[other])
        put(writer, -writer->places[other]);
    else
        put_text(writer, subject);
    put(writer, milliseconds(phase->end) - milliseconds(phase->start));
    if (phase->kind >= PHASE_RUN)
        put(writer, box_style_of(writer->survey, run));
    else
        put_time(writer, phase->no_room < phase->end - phase->start ? phase->no_room : 0);
    for (int32_t i = 0, past = 0;
         writer->with_cores && phase->kind >= PHASE_RUN && i < run->block_count; i++) {
        const struct core_block block = replay->blocks.items[run->first_block + i];

        put(writer, block.first - past);
        put(writer, block.count);
        past = block.first + block.count;
    }
    g_string_append_c(writer->out, ']');
}

/* before is when the job before it began. */
static void put_job(const struct job_writer *writer, const struct finished_job *job,
                    int64_t *before)
{
    const struct finished_replay *replay = &writer->survey->replay;
    const int64_t begin = job->phase_count       ? replay->phases.items[job->first_phase].start
                          : job->submit != NEVER ? job->submit
                                                 : replay->window.start;

    put(writer, job->fate);
    put_text(writer, job->user);
    put_text(writer, job->reason);
    put(writer, job->cores);
    put(writer, milliseconds(begin) - *before);
    put_time(writer, job->walltime);
    put_time(writer, job->deadline == NEVER ? NEVER : MAX(job->deadline - begin, 0));
    put_time(writer, job->recorded_wait);
    for (int32_t i = 0; i < job->phase_count; i++)
        put_phase(writer, &replay->phases.items[job->first_phase + i]);
    *before = milliseconds(begin);
}

/* Takes the value. In a script element a "<" could end it. */
static GString *dump(json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    g_auto(GStrv) pieces = g_strsplit(text, "<", -1);
    g_autofree char *safe = g_strjoinv("\\u003c", pieces);

    json_decref(json);
    return g_string_new(safe);
}

struct job_data {
    char *ids, *jobs;
    bool ids_packed;
};

/* Returns false if it takes more than room. Ids stay plain if they can, for a search of the file.
 */
static bool write_jobs(struct job_data *data, struct job_writer writer, int32_t count, size_t room)
{
    const struct finished_replay *replay = &writer.survey->replay;
    g_autoptr(GArray) chosen = most_notable(replay, count);
    g_autofree int32_t *places = g_new0(int32_t, (gsize)replay->jobs.count);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) out = g_string_new("{\"jobs\":[");
    json_t *ids = json_array();
    int64_t before = 0;

    for (guint i = 0; i < chosen->len; i++)
        places[g_array_index(chosen, int32_t, i)] = 1;
    for (int32_t i = 0, place = 0; i < replay->jobs.count; i++)
        places[i] = places[i] ? ++place : 0;
    writer.places = places;
    writer.numbers = numbers;
    writer.texts = json_array();
    writer.out = out;
    for (int32_t i = 0; i < replay->jobs.count; i++) {
        if (!places[i])
            continue;
        json_array_append_new(ids, short_text(replay->jobs.items[i].id));
        g_string_append(out, places[i] > 1 ? ",[" : "[");
        put_job(&writer, &replay->jobs.items[i], &before);
        g_string_append_c(out, ']');
    }

    g_autoptr(GString) texts = dump(writer.texts);
    g_autoptr(GString) plain = dump(ids);

    g_string_append_printf(out, "],\"total\":%d,\"drawable\":%s,\"texts\":%s}", replay->jobs.count,
                           writer.with_cores && count == replay->jobs.count ? "true" : "false",
                           texts->str);
    g_free(data->ids);
    g_free(data->jobs);
    data->jobs = page_pack(out);
    data->ids_packed = strlen(data->jobs) + plain->len > room;
    data->ids = data->ids_packed ? page_pack(plain) : g_strdup(plain->str);
    return strlen(data->jobs) + strlen(data->ids) <= room;
}

static json_t *describe_setting(const struct run_survey *survey)
{
    json_t *changes = json_array();
    json_t *fates = json_array();
    json_t *phases = json_array();
    json_t *styles = json_array();

    for (int32_t i = 0; i < survey->clock.change_count; i++)
        json_array_append_new(changes,
                              json_pack("[o o]", seconds_to_json(survey->clock.changes[i].time),
                                        seconds_to_json(survey->clock.changes[i].ahead)));
    for (enum fate fate = 0; fate < FATES; fate++)
        json_array_append_new(fates, json_string(fate_names[fate].words));
    for (enum phase_kind kind = 0; kind < PHASE_KINDS; kind++)
        json_array_append_new(phases,
                              json_pack("{ss sb sb}", "key", phase_keys[kind], "waits",
                                        phase_is_queueing(kind), "runs", kind >= PHASE_RUN));
    for (enum box_style style = 0; style < BOX_STYLES; style++)
        json_array_append_new(styles, json_string(box_styles[style]));
    return json_pack("{so so sb so so si so si so so}", "start",
                     seconds_to_json(survey->span.start), "end", seconds_to_json(survey->span.end),
                     "dated", survey->replay.dated, "ahead", seconds_to_json(survey->clock.zero),
                     "changes", changes, "cores", survey->replay.grid->cores, "fates", fates,
                     "submitted_fates", FATE_BACKGROUND, "phases", phases, "styles", styles);
}

/* What does not fit goes in this order: jobs past those promised, the lists of nodes and cores, and
 * only then more jobs. */
void add_job_data(xmlNodePtr content, const struct run_survey *survey)
{
    g_autoptr(GString) setting = dump(describe_setting(survey));

    page_data(content, "setting", setting->str, false);

    const size_t room = PAGE_BYTES - MIN(page_size(content), PAGE_BYTES / 2);
    struct job_writer writer = { survey, .most_nodes = MOST_NODES, .with_cores = true };
    const int32_t total = survey->replay.jobs.count;
    const int32_t promised =
        MIN(total, PROMISED_JOBS +
                       (int32_t)MIN(survey->fates[FATE_BACKGROUND] + survey->fates[FATE_DELETED],
                                    PROMISED_JOBS));
    int32_t count = total <= MOST_JOBS ? total : promised;
    struct job_data data = { 0 };

    while (!write_jobs(&data, writer, count, room)) {
        if (count > promised)
            count = promised;
        else if (writer.most_nodes > 1)
            writer.most_nodes = 1;
        else if (writer.with_cores)
            writer.with_cores = false;
        else
            count = count > PROMISED_JOBS ? PROMISED_JOBS : count / 2;
    }
    page_data(content, "job-ids", data.ids, data.ids_packed);
    page_data(content, "job-data", data.jobs, true);
    g_free(data.ids);
    g_free(data.jobs);
}
