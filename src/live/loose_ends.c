#include "live/loose_ends.h"

#include "lib/wire/refusals.h"
#include "live/folder.h"
#include "text/accounting_log.h"
#include "text/lines.h"
#include "text/wording.h"

#include <string.h>

/* How many jobs, or different refusals, are named. */
#define NAMED_MAX 5

/* Texts in the order of their first mention, each with a number. */
typedef struct tally {
    GPtrArray *order;
    GHashTable *numbers; /* int64_t, by the texts of order */
} tally_t;

static struct tally tally_create(void)
{
    return (struct tally){ g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free) };
}

static void tally_clear(struct tally *tally)
{
    g_hash_table_unref(tally->numbers);
    g_ptr_array_unref(tally->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tally_t, tally_clear)

/* It starts at 0. */
static int64_t *number_of(const struct tally *tally, const char *text)
{
    int64_t *number = g_hash_table_lookup(tally->numbers, text);

    if (!number) {
        char *copy = g_strdup(text);

        number = g_new0(int64_t, 1);
        g_ptr_array_add(tally->order, copy);
        g_hash_table_insert(tally->numbers, copy, number);
    }
    return number;
}

/* ---- Jobs ---- */

enum stage { STAGE_WAITING, STAGE_RUNNING, STAGE_OVER };

static void read_accounting(const char *path, const struct tally *jobs)
{
    struct error err;
    struct lines *lines = lines_open(path, (struct progress){ 0 }, &err);

    for (char *line; lines && lines_next(lines, &line, &err) > 0;) {
        strsep(&line, ";");

        const char *type = strsep(&line, ";");
        const char *id = strsep(&line, ";");
        if (!line || !*type || !strchr("QRSEDA", *type))
            continue;

        int64_t *stage = number_of(jobs, id);
        if (strchr("EDA", *type))
            *stage = STAGE_OVER;
        else if (*stage != STAGE_OVER)
            *stage = *type == 'S' ? STAGE_RUNNING : STAGE_WAITING;
    }
    lines_close(lines);
}

static void note_jobs(const struct tally *jobs, enum stage stage, const char *verb,
                      const char *kind, GPtrArray *notes)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    int64_t count = 0;

    for (guint i = 0; i < jobs->order->len; i++) {
        const char *id = jobs->order->pdata[i];

        if (*number_of(jobs, id) == stage && ++count <= NAMED_MAX)
            g_string_append_printf(ids, "%s%s", count > 1 ? ", " : "", id);
    }
    if (count > NAMED_MAX)
        g_string_append_printf(ids, " and %s more", count_of(count - NAMED_MAX).text);
    if (count > 0)
        g_ptr_array_add(notes, g_strdup_printf("%s %s unfinished job%s that %s %s: %s", verb,
                                               count_of(count).text, plural(count),
                                               count == 1 ? "was" : "were", kind, ids->str));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void loose_ends_of_jobs(const char *folder, GPtrArray *notes)
{
    g_autofree char *parent = g_build_filename(folder, FOLDER_ACCOUNTING, NULL);
    g_autoptr(GDir) logs = g_dir_open(parent, 0, NULL);
    g_autoptr(GPtrArray) days = g_ptr_array_new_with_free_func(g_free);
    g_auto(tally_t) jobs = tally_create();

    for (const char *name; logs && (name = g_dir_read_name(logs));)
        g_ptr_array_add(days, g_build_filename(parent, name, NULL));
    g_ptr_array_sort(days, compare_names);
    for (guint i = 0; i < days->len; i++)
        read_accounting(days->pdata[i], &jobs);
    note_jobs(&jobs, STAGE_RUNNING, "killed", "running", notes);
    note_jobs(&jobs, STAGE_WAITING, "dropped", "waiting", notes);
}

/* ---- Commands ---- */

static char *describe_refusal(const char *entry, int64_t count)
{
    GString *note = g_string_new("refused ");

    log_append_escaped(note, entry, "");
    if (count > 1)
        g_string_append_printf(note, " (%s times)", count_of(count).text);
    return g_string_free(note, false);
}

void loose_ends_of_commands(const char *folder, GPtrArray *notes)
{
    g_autofree char *path = g_build_filename(folder, REFUSALS_FILE, NULL);
    g_autofree char *entries = NULL;
    g_auto(tally_t) refusals = tally_create();
    int64_t others = 0;
    gsize size;

    if (!g_file_get_contents(path, &entries, &size, NULL))
        return;
    for (const char *entry = entries; entry < entries + size; entry += strlen(entry) + 1)
        ++*number_of(&refusals, entry);
    for (guint i = 0; i < refusals.order->len; i++) {
        const char *entry = refusals.order->pdata[i];

        if (i < NAMED_MAX)
            g_ptr_array_add(notes, describe_refusal(entry, *number_of(&refusals, entry)));
        else
            others += *number_of(&refusals, entry);
    }
    if (size >= REFUSALS_FULL)
        g_ptr_array_add(notes, g_strdup("refused more commands than were counted"));
    else if (others > 0)
        g_ptr_array_add(notes, g_strdup_printf("refused %s more command%s", count_of(others).text,
                                               plural(others)));
}
