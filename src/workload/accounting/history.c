#include "workload/accounting/history.h"

#include "workload/accounting/log_links.h"

#include <stdlib.h>

/* Stamps go back an hour in autumn, so the records' own times decide where they can. */
bool note_supersedes(const struct note *note, const struct note *other)
{
    if (note->type != other->type)
        return note->type == 'E' || other->type == 'S';
    if (note->end && other->end && note->end != other->end &&
        ABS(note->stamp - other->stamp) <= HOUR)
        return note->end > other->end;
    return note->stamp != other->stamp ? note->stamp > other->stamp
                                       : note->sequence > other->sequence;
}

/* A run comes at its start, and any other note when it was written. */
static int64_t place_in_time(const struct note *note, const struct calendar *calendar)
{
    if (note_is_run(note) && (note->start || note->end))
        return note->start ? note->start : note->end;
    return calendar_time(calendar, note->stamp);
}

static int compare_times(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Within one second a run comes first, for its note may be the one that was written at its end. */
static int compare_in_life(const void *left, const void *right, void *calendar)
{
    const struct note *a = left;
    const struct note *b = right;
    const int order = a->created != b->created
                          ? compare_times(a->created, b->created)
                          : compare_times(place_in_time(a, calendar), place_in_time(b, calendar));

    if (order != 0)
        return order;
    return note_is_run(a) != note_is_run(b) ? note_is_run(b) - note_is_run(a)
                                            : compare_times(a->sequence, b->sequence);
}

static int compare_births(const void *left, const void *right, void *calendar)
{
    const struct note *a = left;
    const struct note *b = right;
    const int order = compare_times(a->created ? a->created : place_in_time(a, calendar),
                                    b->created ? b->created : place_in_time(b, calendar));

    return order != 0 ? order : compare_times(b->created, a->created);
}

/* A log nearly always has a job's records in order, and notes are large to move. */
static void sort_notes(struct note *notes, int32_t count, GCompareDataFunc compare,
                       struct calendar *calendar)
{
    int32_t ordered = 1;

    while (ordered < count && compare(&notes[ordered - 1], &notes[ordered], calendar) <= 0)
        ordered++;
    if (ordered < count)
        g_qsort_with_data(notes, count, sizeof *notes, compare, calendar);
}

/* Jobs of one id differ in their ctime. A note without one is about the latest until then. */
static void assign_to_jobs(struct note *notes, int32_t count, struct calendar *calendar)
{
    int64_t created = NEVER;
    bool several = false;

    for (int32_t i = 0; i < count; i++) {
        several = several || (notes[i].created && created != NEVER && notes[i].created != created);
        created = notes[i].created ? MIN(created, notes[i].created) : created;
    }
    if (several)
        sort_notes(notes, count, compare_births, calendar);
    for (int32_t i = 0; i < count; i++)
        created = notes[i].created = notes[i].created ? notes[i].created : created;
    sort_notes(notes, count, compare_in_life, calendar);
}

/* Leaves one note for each run, and returns how many notes are left. */
static int32_t merge_runs(struct note *notes, int32_t count)
{
    int32_t kept = 0;

    for (int32_t i = 0; i < count; i++) {
        struct note *last = kept > 0 ? &notes[kept - 1] : NULL;

        if (!last || !note_is_run(last) || !note_is_run(&notes[i]) ||
            last->start != notes[i].start || last->created != notes[i].created) {
            notes[kept++] = notes[i];
            continue;
        }

        const char *depend = last->depend ? last->depend : notes[i].depend;

        if (note_supersedes(&notes[i], last))
            *last = notes[i];
        last->depend = last->depend ? last->depend : depend;
    }
    return kept;
}

/* A job is its last E record. What starts after that is another life. */
static int32_t life_length(const struct note *notes, int32_t count)
{
    int32_t length = 0;
    int32_t after_end = NONE;

    for (; length < count && notes[length].created == notes->created; length++)
        after_end = notes[length].type == 'E' ? length + 1 : after_end;
    for (int32_t i = after_end; after_end != NONE && i < length; i++)
        if (note_is_run(&notes[i]))
            return i;
    return length;
}

static void add_lives(GArray *lives, const char *id, struct note *notes, int32_t count,
                      struct calendar *calendar)
{
    assign_to_jobs(notes, count, calendar);
    count = merge_runs(notes, count);
    for (int32_t first = 0, repeat = 0; first < count;) {
        struct life life = { id, repeat, notes + first, life_length(notes + first, count - first),
                             0,  NONE,   NONE,          0 };

        repeat += life_prepare(&life);
        first += life.count;
        g_array_append_val(lives, life);
    }
}

/* Moves the notes of each id together, in place and in their order. Returns where each id's end;
 * the caller frees it. */
static int32_t *group_by_id(struct note *notes, int32_t count, int32_t ids)
{
    int32_t *ends = g_new0(int32_t, (gsize)ids + 1);
    g_autofree int32_t *sources = g_new0(int32_t, (gsize)count + 1); /* by place */

    for (int32_t i = 0; i < count; i++)
        ends[notes[i].id + 1]++;
    for (int32_t id = 1; id < ids; id++)
        ends[id] += ends[id - 1];
    for (int32_t i = 0; i < count; i++)
        sources[ends[notes[i].id]++] = i;
    for (int32_t first = 0; first < count; first++) {
        const struct note displaced = notes[first];

        for (int32_t place = first; sources[place] != place;) {
            const int32_t source = sources[place];

            notes[place] = source == first ? displaced : notes[source];
            sources[place] = place;
            place = source;
        }
    }
    return ends;
}

static int compare_lives(const void *left, const void *right)
{
    const struct life *a = left;
    const struct life *b = right;
    const int order = a->submit != b->submit ? compare_times(a->submit, b->submit)
                      : a->rank != b->rank   ? compare_times(a->rank, b->rank)
                                             : names_compare(a->id, b->id);

    return order != 0 ? order : a->repeat - b->repeat;
}

int history_add_rows(struct workload *workload, const struct names *ids, struct note *notes,
                     int32_t count, struct error *err)
{
    g_autoptr(GArray) lives =
        g_array_sized_new(FALSE, FALSE, sizeof(struct life), (guint)names_count(ids));
    g_autofree int32_t *ends = group_by_id(notes, count, names_count(ids));

    for (int32_t id = 0, first = 0; id < names_count(ids); first = ends[id++])
        add_lives(lives, names_text(ids, id), notes + first, ends[id] - first, &workload->calendar);
    g_array_sort(lives, compare_lives);
    for (guint i = 0; i < lives->len; i++)
        if (life_add_rows(&g_array_index(lives, struct life, i), workload, err) < 0)
            return -1;
    log_links_add(workload, (const struct life *)lives->data, (int32_t)lives->len);
    return 0;
}
