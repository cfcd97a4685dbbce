/* events.csv: the copies of files, the space that they take, and jobs' admissions and
 * displacements. */
#include "audit/ledger.h"

#define BEFORE_ALL (-1)

enum { TIME, EVENT, JOB, NAME, STORAGE, BYTES, MASTER, NUMBER };
enum event { ADMITTED, DISPLACED, BOOKED, STORED, REMOVED };

struct history {
    struct ledger *ledger;
    int64_t now;
    sum_t *used;      /* by storage */
    GHashTable *open; /* place_key -> GQueue of the indexes of its copies not yet removed */
    GArray *masters;  /* of int32_t, by file: how many are stored */
};

static struct copy *copy_at(const struct ledger *ledger, guint index)
{
    return &g_array_index(ledger->copies, struct copy, index);
}

static void free_queue(void *queue)
{
    g_queue_free(queue);
}

static GQueue *open_copies(const struct history *history, const struct copy *copy)
{
    const gint64 place = (gint64)copy->file * history->ledger->grid->storage_count + copy->storage;
    GQueue *queue = g_hash_table_lookup(history->open, &place);

    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(history->open, g_memdup2(&place, sizeof place), queue);
    }
    return queue;
}

static int32_t count_master(const struct history *history, const struct copy *copy, int32_t change)
{
    g_array_set_size(history->masters, history->ledger->file_names->len);
    return g_array_index(history->masters, int32_t, copy->file) += change;
}

static void book(const struct history *history, const struct copy *copy)
{
    const struct ledger *ledger = history->ledger;
    const struct storage *storage = &ledger->grid->storage[copy->storage];
    const sum_t used = history->used[copy->storage] += copy->size;

    g_queue_push_tail(open_copies(history, copy), GUINT_TO_POINTER(ledger->copies->len));
    g_array_append_vals(ledger->copies, copy, 1);
    if (storage->capacity != UNLIMITED && used > storage->capacity)
        ledger_fault(ledger, copy->origin,
                     "at %s this makes %" PRIu64
                     " bytes of space on storage %s, which has %" PRId64,
                     SECONDS(copy->booked), (uint64_t)used, storage->name, storage->capacity);
}

/* The event is about the copy of that number, or else one of the grid file's, which is the oldest.
 */
static void change_copy(const struct history *history, const struct copy *like, enum event event)
{
    const struct ledger *ledger = history->ledger;
    const char *name = ledger_file_name(ledger, like->file);
    const char *storage = ledger->grid->storage[like->storage].name;
    GQueue *queue = open_copies(history, like);

    for (GList *link = queue->tail; link; link = link->prev) {
        struct copy *copy = copy_at(ledger, GPOINTER_TO_UINT(link->data));

        if ((copy->number != like->number && copy->number != NONE) || copy->size != like->size ||
            copy->master != like->master || (event == STORED && copy->stored != NEVER))
            continue;
        if (event == STORED) {
            copy->stored = history->now;
            copy->origin = like->origin;
            count_master(history, copy, copy->master);
            return;
        }
        copy->removed = history->now;
        history->used[copy->storage] -= copy->size;
        g_queue_delete_link(queue, link);
        if (copy->master && copy->stored != NEVER && count_master(history, copy, -1) == 0 &&
            !g_hash_table_contains(ledger->images, GINT_TO_POINTER(copy->file)))
            ledger_fault(ledger, like->origin, "the master copy of %s is removed from %s", name,
                         storage);
        return;
    }
    ledger_fault(ledger, like->origin, "no space is booked for this copy of %s on %s", name,
                 storage);
}

/* A job that holds no booking may also be displaced as it arrives, for its input is gone. */
static void take_displacement(const struct ledger *ledger, struct row *row, struct audited_job *job,
                              int64_t time)
{
    const bool explained = timeline_upset(ledger, job->admitted ? time : 0, time);

    if (!explained)
        ledger_fault(ledger, row->origin, "job %s is displaced at %s, when nothing fails", job->id,
                     SECONDS(time));
    if (time > job->start && !(job->cut && time == job->end))
        ledger_fault(ledger, row->origin, "job %s is displaced at %s, after its last start",
                     job->id, SECONDS(time));
    else if (job->cut && time == job->end)
        return;
    job->admitted = 0;
    job->displaced = time;
    job->replanned = job->replanned == NEVER ? time : MAX(job->replanned, time);
}

static void take_job_event(const struct ledger *ledger, struct row *row, enum event event,
                           int64_t time)
{
    const int32_t job = cell_job(ledger, row, JOB);

    if (job == NONE)
        cell_refuse(row, JOB, "is missing");
    else if (event == ADMITTED)
        ledger_job(ledger, job)->admitted = row->origin.line;
    else
        take_displacement(ledger, row, ledger_job(ledger, job), time);
}

static void settle_jobs(struct ledger *ledger, const char *path)
{
    for (int32_t i = 0; i < ledger->report->jobs; i++) {
        const struct audited_job *job = ledger_job(ledger, i);
        const bool lost = job->start == NEVER && job->displaced != NEVER;

        /* One that is cancelled after a fault has displaced it counts as lost. */
        if (job->admitted && job->start == NEVER && !job->cancelled && !(lost && job->cancellable))
            ledger_fault(ledger, (struct origin){ path, job->admitted },
                         "job %s is admitted, and then never runs", job->id);
        ledger->totals.lost += lost;
        ledger->totals.missed_through_fault += job->deadline != NEVER && (lost || job->cut);
    }
}

static void take_event(struct row *row, void *context)
{
    static const char *const events[] = { "admitted", "displaced", "booked",
                                          "stored",   "removed",   NULL };
    struct history *history = context;
    const struct ledger *ledger = history->ledger;
    const enum event event = (enum event)cell_word(row, EVENT, events);
    const int64_t time = cell_time(row, TIME);

    if (time < history->now)
        cell_refuse(row, TIME, "is earlier than the row above");
    history->now = time;
    if (event == ADMITTED || event == DISPLACED) {
        take_job_event(ledger, row, event, time);
        return;
    }

    const struct copy copy = { .origin = row->origin,
                               .file = ledger_file(ledger, row->cells[NAME]),
                               .storage = cell_in_grid(ledger, row, STORAGE, topology_find_storage),
                               .size = cell_number(row, BYTES),
                               .number = cell_number(row, NUMBER),
                               .booked = time,
                               .stored = NEVER,
                               .removed = NEVER,
                               .master = cell_number(row, MASTER) != 0 };

    if (copy.storage == NONE)
        cell_refuse(row, STORAGE, "is missing");
    if (row->refused)
        return;
    if (event == BOOKED)
        book(history, &copy);
    else
        change_copy(history, &copy, event);
}

static void enter_first_copies(const struct history *history)
{
    const struct ledger *ledger = history->ledger;
    struct copy copy = { .origin.path = ledger_path(ledger, "grid.xml"),
                         .number = NONE,
                         .booked = BEFORE_ALL,
                         .stored = BEFORE_ALL,
                         .removed = NEVER,
                         .explained = true };

    for (int32_t i = 0; i < ledger->grid->file_count; i++) {
        const struct initial_file *file = &ledger->grid->files[i];

        copy.file = ledger_file(ledger, file->name);
        copy.size = file->size;
        count_master(history, &copy, 1);
        for (int32_t j = 0; j < file->storage.count; j++) {
            copy.storage = file->storage.items[j];
            copy.master = j == 0;
            book(history, &copy);
        }
    }
}

static bool same_place(const struct copy *a, const struct copy *b)
{
    return a->file == b->file && a->storage == b->storage;
}

static int compare_copies(const void *a, const void *b)
{
    const struct copy *x = a;
    const struct copy *y = b;

    if (x->file != y->file)
        return COMPARE(x->file, y->file);
    return same_place(x, y) ? COMPARE(x->stored, y->stored) : COMPARE(x->storage, y->storage);
}

int copies_read(struct ledger *ledger, struct error *err)
{
    static const char *const columns[] = { "time",  "event",  "job_id", "file", "resource",
                                           "bytes", "master", "copy",   NULL };
    g_autofree sum_t *used = g_new0(sum_t, (gsize)ledger->grid->storage_count);
    g_autoptr(GHashTable) open =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_queue);
    g_autoptr(GArray) masters = g_array_new(FALSE, TRUE, sizeof(int32_t));
    const char *path = ledger_path(ledger, "events.csv");
    struct history history = { ledger, 0, used, open, masters };

    enter_first_copies(&history);
    if (table_read(path, columns, take_event, &history, err) < 0)
        return -1;
    settle_jobs(ledger, path);
    g_array_sort(ledger->copies, compare_copies);
    for (guint i = 0; i < ledger->copies->len; i++) {
        struct copy *copy = copy_at(ledger, i);

        copy->held_until = copy->removed;
        if (i > 0 && same_place(copy - 1, copy))
            copy->held_until = MAX(copy->removed, copy[-1].held_until);
    }
    ledger->report->copies = ledger->copies->len;
    return 0;
}

const struct copy *copies_find(const struct ledger *ledger, int32_t file, int32_t storage,
                               int64_t start, int64_t end, int64_t size)
{
    const struct copy later = { .file = file, .storage = storage, .stored = start + 1 };

    for (guint i = count_before(ledger->copies, &later, compare_copies); i-- > 0;) {
        const struct copy *copy = copy_at(ledger, i);

        if (!same_place(copy, &later) || copy->held_until < end)
            break;
        if (copy->removed >= end && (size == NONE || copy->size == size))
            return copy;
    }
    return NULL;
}

bool copies_explain(const struct ledger *ledger, struct copy wanted)
{
    for (guint i = count_before(ledger->copies, &wanted, compare_copies); i < ledger->copies->len;
         i++) {
        struct copy *copy = copy_at(ledger, i);

        if (!same_place(copy, &wanted) || copy->stored == NEVER ||
            (copy->stored > wanted.stored && copy->booked > wanted.booked))
            break;
        if (!copy->explained && copy->booked <= wanted.booked && copy->size == wanted.size &&
            copy->master == wanted.master)
            return copy->explained = true;
    }
    return false;
}

void copies_check(const struct ledger *ledger)
{
    g_autofree const struct audited_need **brought =
        g_new0(const struct audited_need *, ledger->file_names->len);

    for (guint i = 0; i < ledger->needs->len; i++) {
        const struct audited_need *need = &g_array_index(ledger->needs, struct audited_need, i);

        if (need->kind == NEED_INPUT && need->amount != NONE)
            brought[need->subject] = need;
    }
    for (guint i = 0; i < ledger->copies->len; i++) {
        const struct copy *copy = copy_at(ledger, i);
        const char *name = ledger_file_name(ledger, copy->file);
        const char *storage = ledger->grid->storage[copy->storage].name;

        if (copy->stored == NEVER && copy->removed == NEVER)
            ledger_fault(ledger, copy->origin,
                         "space for %s stays booked on %s, and it never comes", name, storage);
        else if (copy->stored == NEVER || copy->explained)
            continue;
        else if (copy->master && brought[copy->file] && brought[copy->file]->amount == copy->size)
            brought[copy->file] = NULL;
        else
            ledger_fault(ledger, copy->origin,
                         "%s appears on %s at %s, and no transfer has brought it", name, storage,
                         SECONDS(copy->stored));
    }
}
