#include "resource/overlaps.h"

static bool have_one_subject(const struct condition_change *a, const struct condition_change *b)
{
    return a->element == b->element && a->index == b->index;
}

static int64_t place_in_time(const struct condition_change *change)
{
    return change->wording == WORDING_ABSENT ? INT64_MIN : change->time;
}

static gint by_subject_and_time(gconstpointer left, gconstpointer right)
{
    const struct condition_change *a = *(const struct condition_change *const *)left;
    const struct condition_change *b = *(const struct condition_change *const *)right;

    if (!have_one_subject(a, b))
        return a->element != b->element ? (int)a->element - (int)b->element : a->index - b->index;
    return (place_in_time(a) > place_in_time(b)) - (place_in_time(a) < place_in_time(b));
}

static bool are_written_alike(struct condition_change *const *changes, guint count)
{
    const struct condition_change *last = changes[count - 1];

    for (guint i = 0; i < count; i++)
        if (changes[i]->wording != WORDING_ABSENT &&
            (changes[i]->dated != last->dated || changes[i]->civil != last->civil))
            return false;
    return true;
}

static void settle_subject(struct condition_change *const *changes, guint count)
{
    g_autoptr(GHashTable) failures = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) closures = g_hash_table_new(NULL, NULL);
    enum condition lasting = CONDITION_UP;

    for (guint i = 0; i < count; i++) {
        struct condition_change *change = changes[i];
        void *spell = GINT_TO_POINTER(ABS(change->spell));

        change->stated = change->settled ? change->stated : change->condition;
        change->settled = true;
        if (change->spell > 0)
            g_hash_table_add(change->stated == CONDITION_DOWN ? failures : closures, spell);
        else if (change->spell == 0)
            lasting = change->stated;
        else if (!g_hash_table_remove(failures, spell))
            g_hash_table_remove(closures, spell);
        if (change->spell == 0 && lasting == CONDITION_UP) {
            g_hash_table_remove_all(failures);
            g_hash_table_remove_all(closures);
        }
        change->condition = g_hash_table_size(failures) > 0   ? CONDITION_DOWN
                            : g_hash_table_size(closures) > 0 ? MAX(lasting, CONDITION_OFFLINE)
                                                              : lasting;
    }
}

/* They are stated at time 0, but hold before any other change of that instant. */
static void put_absences_first(struct condition_change *changes, int32_t count)
{
    g_autofree struct condition_change *given = g_memdup2(changes, (gsize)count * sizeof *changes);

    for (int32_t i = 0; i < count; i++)
        if (given[i].wording == WORDING_ABSENT)
            *changes++ = given[i];
    for (int32_t i = 0; i < count; i++)
        if (given[i].wording != WORDING_ABSENT)
            *changes++ = given[i];
}

void overlaps_settle(struct condition_change *changes, int32_t count, bool on_one_clock)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new((guint)count);

    put_absences_first(changes, count);
    for (int32_t i = 0; i < count; i++)
        g_ptr_array_add(sorted, &changes[i]);
    g_ptr_array_sort(sorted, by_subject_and_time); /* stable: the file's order decides an instant */
    for (guint first = 0, length; first < sorted->len; first += length) {
        struct condition_change *const *own = (struct condition_change **)sorted->pdata + first;

        for (length = 1; first + length < sorted->len && have_one_subject(own[0], own[length]);)
            length++;

        const bool needs_clock = length > 2 && !on_one_clock && !are_written_alike(own, length);

        for (guint i = 0; i < length; i++)
            own[i]->needs_clock = needs_clock;
        if (length > 2 && !needs_clock)
            settle_subject(own, length);
    }
}
