#include "batch/queues/census.h"

#include <inttypes.h>
#include <string.h>

static size_t position(char letter)
{
    return strcspn(JOB_LETTERS, letter == 'S' ? "R" : (char[]){ letter, '\0' });
}

int64_t census_in_state(const struct census *census, char letter)
{
    return census->states[position(letter)];
}

int64_t census_unfinished(const struct census *census)
{
    return census->total - census_in_state(census, 'C');
}

int64_t census_unfinished_of(const struct census *census, int64_t uid)
{
    return census->by_user
               ? GPOINTER_TO_INT(g_hash_table_lookup(census->by_user, GUINT_TO_POINTER(uid)))
               : 0;
}

void census_count(struct census *census, const struct census_entry *entry, int64_t change)
{
    census->states[position(entry->letter)] += change;
    census->total += change;
    census->kibibytes += change * entry->kibibytes;
    census->nodes += change * entry->nodes;
    if (entry->letter == 'C' || entry->letter == 'T')
        return;
    if (!census->by_user)
        census->by_user = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(census->by_user, GUINT_TO_POINTER(entry->uid),
                        GINT_TO_POINTER(census_unfinished_of(census, entry->uid) + change));
}

void census_clear(struct census *census)
{
    g_clear_pointer(&census->by_user, g_hash_table_destroy);
}

void census_describe(const struct census *census, struct attribute_list *out)
{
    static const char *const names[] = { "Transit", "Queued",  "Held",    "Waiting",
                                         "Running", "Exiting", "Complete" };
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(text, "%s:%" PRId64 " ", names[i], census->states[i]);
    list_add_number(out, "total_jobs", NULL, census->total);
    list_add(out, "state_count", NULL, text->str);
    if (census->kibibytes > 0) {
        g_string_printf(text, "%" PRId64 "b", MIN(census->kibibytes, INT64_MAX >> 10) << 10);
        list_add(out, "resources_assigned", "mem", text->str);
    }
    if (census->nodes > 0)
        list_add_number(out, "resources_assigned", "nodect", census->nodes);
}
