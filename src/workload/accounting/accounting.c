/* accounting.c - turns the records of Torque and PBS Pro accounting logs into jobs. */
#include "workload/accounting/history.h"
#include "workload/accounting/host_use.h"
#include "workload/accounting/log_reservations.h"
#include "workload/accounting/log_servers.h"
#include "workload/accounting/log_span.h"
#include "workload/accounting/retries.h"
#include "workload/accounting/vnode_use.h"
#include "workload/format/reader.h"
#include "workload/format/unread.h"

#include <string.h>

#define RECENT_RUNS 512

/* A job's E record repeats the hosts and the request of its S record, so they are not read again
 * while the job is among the recent. */
struct recent_run {
    GString *text; /* what was read, or NULL */
    int32_t id;
    struct seat seat;
    struct slice hosts;
};

struct accounting {
    struct workload *workload;
    struct names *ids;
    GStringChunk *depends;
    LIST_OF(struct note) notes;
    LIST_OF(int32_t) latest; /* by id: its last note */
    struct log_span span;
    struct seating seating;
    int32_t server;                        /* a name: that of the last job */
    GString *request;                      /* of the record in hand */
    GString *run_text;                     /* the same, after its hosts */
    struct recent_run recent[RECENT_RUNS]; /* by id, in turn */
    struct retries retries;
    struct log_reservations *reservations;
    struct unread unread;
};

static bool recognises(const char *line)
{
    return accounting_find(line) != NULL;
}

static void *create(struct workload *workload, const struct topology *grid)
{
    struct accounting *log = g_new(struct accounting, 1);

    *log = (struct accounting){ .workload = workload,
                                .ids = names_create(),
                                .server = NONE,
                                .depends = g_string_chunk_new(1 << 10),
                                .request = g_string_new(NULL),
                                .run_text = g_string_new(NULL) };
    log->reservations = log_reservations_create(workload);
    seating_init(&log->seating, workload, grid);
    return log;
}

static void destroy(void *state)
{
    struct accounting *log = state;

    names_destroy(log->ids);
    g_string_chunk_free(log->depends);
    LIST_FREE(log->notes);
    LIST_FREE(log->latest);
    log_span_clear(&log->span);
    seating_clear(&log->seating);
    retries_clear(&log->retries);
    log_reservations_destroy(log->reservations);
    g_string_free(log->request, TRUE);
    g_string_free(log->run_text, TRUE);
    for (int32_t i = 0; i < RECENT_RUNS; i++)
        if (log->recent[i].text)
            g_string_free(log->recent[i].text, TRUE);
    g_free(log);
}

/* Returns why the record gives no run, whatever its hosts; or NULL. */
static const char *examine(const struct accounting_record *record,
                           const struct accounting_fields *fields)
{
    if (strstr(record->id, "[]"))
        return "array parent (its subjobs are the jobs)";
    if (!fields->start && !strchr("cs", record->type))
        return "never started (start=0)";
    if (record->type == 'E' && !fields->end)
        return "no end time";
    if (record->type != 'S' && fields->end && fields->end < fields->start)
        return "ends before it starts";
    return NULL;
}

static bool same_share(const struct host_share *a, const struct host_share *b)
{
    return a->host == b->host && a->cores == b->cores && a->memory == b->memory &&
           a->gpus == b->gpus && a->top_slot == b->top_slot && a->top_gpu == b->top_gpu &&
           a->properties == b->properties && a->vnodes == b->vnodes &&
           a->vnodes_alone == b->vnodes_alone;
}

/* The seating's hosts: as the job's earlier ones if they are the same, and otherwise added. */
static struct slice keep_hosts(struct accounting *log, struct slice earlier)
{
    struct workload *workload = log->workload;
    const struct host_share *shares = (const struct host_share *)log->seating.shares->data;
    const struct slice added = { workload->shares.count, (int32_t)log->seating.shares->len };
    int32_t same = 0;

    while (earlier.count == added.count && same < added.count &&
           same_share(&workload->shares.items[earlier.first + same], &shares[same]))
        same++;
    if (same == added.count)
        return earlier;
    for (int32_t i = 0; i < added.count; i++)
        LIST_APPEND(workload->shares, shares[i]);
    return added;
}

static void seat_on_hosts(struct accounting *log, struct accounting_fields *fields,
                          const char *request, const char *server, struct note *note)
{
    note->fault = seating_read_hosts(&log->seating, fields);
    if (note->fault)
        return;
    note->seat = seating_apply(&log->seating, request, server);
    note->hosts = keep_hosts(log, note->hosts);
}

static void seat_run(struct accounting *log, struct accounting_fields *fields, const char *server,
                     struct note *note)
{
    const char *const texts[] = { fields->exec_host, fields->exec_vnode, fields->exec_gpus };
    struct recent_run *recent = &log->recent[note->id % RECENT_RUNS];
    GString *text = g_string_truncate(log->run_text, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_append_c(texts[i] ? g_string_append(text, texts[i]) : text, '\n');
    g_string_append_len(text, log->request->str, (gssize)log->request->len);
    if (recent->text && recent->id == note->id && strcmp(recent->text->str, text->str) == 0) {
        note->seat = recent->seat;
        note->hosts = recent->hosts;
        return;
    }
    seat_on_hosts(log, fields, log->request->str, server, note);
    if (note->fault)
        return;
    log->run_text = recent->text ? recent->text : g_string_new(NULL);
    *recent = (struct recent_run){ text, note->id, note->seat, note->hosts };
}

static int32_t add_traits(struct accounting *log, const struct accounting_fields *fields,
                          const char *server, struct seat seat)
{
    struct names *names = log->workload->names;
    struct job_traits traits = JOB_TRAITS_INIT;

    traits.user = names_add(names, fields->user);
    traits.group = names_add(names, fields->group);
    traits.queue = names_add(names, fields->queue);
    traits.account = names_add(names, fields->account);
    traits.qos = names_add(names, fields->qos);
    if (g_strcmp0(server, names_text(names, log->server)) != 0)
        log->server = names_add(names, server);
    traits.server = log->server;
    traits.partition = seat.request->partition;
    traits.shape = seat.shape;
    traits.exit_status = fields->exit_status;
    traits.priority = fields->priority;
    return workload_add_traits(log->workload, &traits);
}

/* Gives the note the job's request: on its hosts if it ran, and otherwise as it stands. */
static void read_job(struct accounting *log, const struct accounting_record *record,
                     struct accounting_fields *fields, struct note *note)
{
    const char *dot = strchr(record->id, '.');
    const char *server = dot ? dot + 1 : NULL;

    note->fault = examine(record, fields);
    if (!note->fault && strchr("cs", note->type)) {
        seat_on_hosts(log, fields, "", server, note);
    } else if (!note->fault) {
        seat_run(log, fields, server, note);
    } else if (!fields->start && !strstr(record->id, "[]")) {
        const struct log_request *request =
            log_requests_read(log->seating.requests, log->request->str, 0);

        if (request->size || fields->walltime)
            note->seat =
                (struct seat){ request, workload_add_shape(log->workload, &request->shape), false };
    }
    if (note->seat.request)
        note->traits = add_traits(log, fields, server, note->seat);
}

static void read_times(const struct accounting_fields *fields, struct note *note)
{
    const int64_t queued = fields->qtime ? fields->qtime : fields->ctime;

    note->created = fields->ctime;
    note->rank = fields->rank;
    note->start = note->type == 'Q' ? 0 : fields->start;
    note->end = note->type == 'S' ? 0 : fields->end;
    note->walltime = fields->walltime;
    note->submit = queued;
    note->eligible = fields->etime;
    if (note->start) {
        note->submit = queued ? MIN(queued, note->start) : note->start;
        note->eligible = CLAMP(fields->etime, note->submit, note->start);
    }
}

/* Most jobs need but one note: a run's replaces its job's Q, and its end replaces its start. */
static bool replaces(const struct note *note, const struct note *last)
{
    if (note->depend && last->depend && note->depend != last->depend)
        return false;
    if (last->type == 'Q')
        return (note->type == 'Q' || note_is_run(note)) && note->created == last->created &&
               note->stamp >= last->stamp;
    return note_is_run(note) && note_is_run(last) && note->start && note->start == last->start &&
           note_supersedes(note, last);
}

/* Returns where the note is kept. */
static struct note *add_note(struct accounting *log, struct note note)
{
    if (note.id == log->latest.count)
        LIST_APPEND(log->latest, NONE);

    int32_t *latest = &log->latest.items[note.id];

    if (*latest != NONE && replaces(&note, &log->notes.items[*latest])) {
        const struct note *last = &log->notes.items[*latest];

        note.depend = note.depend ? note.depend : last->depend;
        note.hosts = last->hosts;
        log->notes.items[*latest] = note;
    } else {
        *latest = log->notes.count;
        LIST_APPEND(log->notes, note);
    }
    return &log->notes.items[*latest];
}

static bool take_retry(struct accounting *log, const struct accounting_record *record, int32_t id)
{
    struct note note;

    if (!retries_recall(&log->retries, id, record->message, &note))
        return false;
    note.stamp = record->stamp;
    note.sequence = log->span.records.count;
    log_span_add(&log->span, record, note.start);
    add_note(log, note)->hosts = note.hosts;
    return true;
}

/* Torque's Q records name only the queue, and u and e records repeat what others say. */
static void take_record(struct accounting *log, const struct accounting_record *record)
{
    struct note note = { .id = record->type == 'S' ? names_add(log->ids, record->id) : NONE,
                         .type = record->type,
                         .stamp = record->stamp,
                         .sequence = log->span.records.count };
    struct accounting_fields fields = { 0 };

    if (note.type == 'S' && take_retry(log, record, note.id))
        return;
    if (strchr("QSERcsa", record->type))
        accounting_parse_fields(record->message, log->request, &fields);
    log_span_add(&log->span, record,
                 record->type == 'E'   ? fields.end
                 : record->type == 'S' ? fields.start
                                       : 0);
    if (fields.reserved)
        log_reservations_add_queue(log->reservations, fields.queue);
    if (strchr(RESERVATION_RECORDS, record->type)) {
        log_reservations_take(log->reservations, record);
        return;
    }
    if (strchr("Lue", record->type) || (record->type == 'Q' && !fields.ctime && !fields.depend))
        return;
    if (note.type != 'S')
        note.id = names_add(log->ids, record->id);
    note.depend = fields.depend ? g_string_chunk_insert_const(log->depends, fields.depend) : NULL;
    if (record->type != 'a')
        read_times(&fields, &note);

    struct note *kept = add_note(log, note);

    if (note_is_run(kept) || strchr("Qcs", kept->type))
        read_job(log, record, &fields, kept);
    if (note.type == 'S')
        retries_keep(&log->retries, kept);
}

/* Takes one record and returns the next on its line, or NULL. There is one if a file whose last
 * line has no end was joined to another. */
static char *take_first(struct accounting *log, struct accounting_record *record,
                        const struct lines *lines, GString *spare)
{
    char *next = (char *)accounting_find(record->message);

    if (next) {
        g_string_truncate(spare, 0);
        record->message = g_string_append_len(spare, record->message, next - record->message)->str;
    }
    if ((next || lines_unterminated(lines)) && !accounting_is_whole(record))
        unread_add(&log->unread.cut, lines);
    else
        take_record(log, record);
    return next;
}

/* grep puts a file's name before a record, and syslog a header. */
static bool is_label(const char *text, size_t length)
{
    const bool dated = length > 5 && text[2] == '/' && text[5] == '/';

    return !dated && strchr(": \t", text[length - 1]) && !memchr(text, ';', length);
}

/* For text that does not begin with a record. Returns the first in it, or NULL. */
static char *skip_to_record(struct accounting *log, char *text, const struct lines *lines)
{
    char *start = (char *)accounting_find(text);

    if (start == text)
        start = (char *)accounting_find(strchr(text, ';') + 1);
    if (start ? !is_label(text, (size_t)(start - text))
              : lines_unterminated(lines) && g_ascii_isdigit(*text))
        unread_add(&log->unread.cut, lines);
    else if (!start && text[strspn(text, " \t")])
        unread_add(&log->unread.stray, lines);
    return start;
}

static int read_log(void *state, struct lines *lines, struct error *err)
{
    struct accounting *log = state;
    g_autoptr(GString) spare = g_string_new(NULL);
    struct accounting_record record;
    char *line;
    int status;

    while ((status = lines_next(lines, &line, err)) > 0)
        while (line)
            line = accounting_split(line, &record) ? take_first(log, &record, lines, spare)
                                                   : skip_to_record(log, line, lines);
    return status;
}

static int finish(void *state, struct error *err)
{
    struct accounting *log = state;

    unread_warn(&log->unread, "accounting record", log->workload);
    if (log->span.records.count == 0)
        return 0;
    log_span_finish(&log->span, log->workload);
    log_span_clear(&log->span);
    if (history_add_rows(log->workload, log->ids, log->notes.items, log->notes.count, err) < 0)
        return -1;
    log_servers_separate(log->workload);
    vnode_use_settle(log->workload);
    host_use_settle(log->workload);
    log_reservations_finish(log->reservations);
    return 0;
}

const struct workload_reader accounting_reader = {
    .format = WORKLOAD_LOG,
    .title = "an accounting log",
    .recognises = recognises,
    .create = create,
    .read = read_log,
    .finish = finish,
    .destroy = destroy,
};
