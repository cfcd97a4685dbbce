#include "audit/ledger.h"

static void free_array(void *array)
{
    g_array_unref(array);
}

void ledger_init(struct ledger *ledger, const char *folder, struct audit_report *report)
{
    *ledger = (struct ledger){
        .folder = folder,
        .report = report,
        .strings = g_string_chunk_new(1 << 16),
        .jobs = g_array_new(FALSE, FALSE, sizeof(struct audited_job)),
        .ranges = g_array_new(FALSE, FALSE, sizeof(struct core_range)),
        .sites = g_array_new(FALSE, FALSE, sizeof(int32_t)),
        .needs = g_array_new(FALSE, FALSE, sizeof(struct audited_need)),
        .copies = g_array_new(FALSE, FALSE, sizeof(struct copy)),
        .deliveries = g_array_new(FALSE, FALSE, sizeof(struct delivery)),
        .file_names = g_ptr_array_new(),
        .job_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .run_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .file_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .images = g_hash_table_new(NULL, NULL),
        .spells = g_array_new(FALSE, FALSE, sizeof(struct spell)),
        .upsets = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .totals.first_submit = NEVER,
    };
    for (enum load_kind kind = 0; kind < LOAD_KINDS; kind++)
        ledger->loads[kind] = g_hash_table_new_full(NULL, NULL, NULL, free_array);
}

void ledger_clear(struct ledger *ledger)
{
    for (enum load_kind kind = 0; kind < LOAD_KINDS; kind++)
        g_hash_table_destroy(ledger->loads[kind]);
    json_decref(ledger->summary);
    g_free(ledger->summary_text);
    g_array_unref(ledger->upsets);
    g_array_unref(ledger->spells);
    g_hash_table_destroy(ledger->images);
    g_hash_table_destroy(ledger->file_numbers);
    g_hash_table_destroy(ledger->run_numbers);
    g_hash_table_destroy(ledger->job_numbers);
    g_ptr_array_unref(ledger->file_names);
    g_array_unref(ledger->deliveries);
    g_array_unref(ledger->copies);
    g_array_unref(ledger->needs);
    g_array_unref(ledger->sites);
    g_array_unref(ledger->ranges);
    g_array_unref(ledger->jobs);
    g_string_chunk_free(ledger->strings);
    topology_destroy(ledger->grid);
}

void ledger_fault(const struct ledger *ledger, struct origin origin, const char *format, ...)
{
    if (ledger->report->faults++ >= AUDIT_MAX_LISTED)
        return;

    GString *text = g_string_new(origin.path);
    va_list arguments;

    if (origin.line > 0)
        g_string_append_printf(text, ":%" PRId64, origin.line);
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(text, ": "), format, arguments);
    va_end(arguments);
    g_ptr_array_add(ledger->report->listed, g_string_free(text, FALSE));
}

const char *ledger_path(const struct ledger *ledger, const char *name)
{
    g_autofree char *path = g_build_filename(ledger->folder, name, NULL);

    return g_string_chunk_insert(ledger->strings, path);
}

int32_t ledger_file(const struct ledger *ledger, const char *name)
{
    const int32_t known = GPOINTER_TO_INT(g_hash_table_lookup(ledger->file_numbers, name));

    if (known)
        return known - 1;

    char *kept = g_string_chunk_insert(ledger->strings, name);

    g_ptr_array_add(ledger->file_names, kept);
    g_hash_table_insert(ledger->file_numbers, kept, GUINT_TO_POINTER(ledger->file_names->len));
    return (int32_t)ledger->file_names->len - 1;
}

int32_t cell_job(const struct ledger *ledger, struct row *row, int32_t column)
{
    if (!cell_is_set(row, column))
        return NONE;

    const int32_t job =
        GPOINTER_TO_INT(g_hash_table_lookup(ledger->job_numbers, row->cells[column])) - 1;

    if (job == NONE)
        cell_refuse(row, column, "has no row in jobs.csv");
    else if (ledger_job(ledger, job)->id_repeated)
        cell_refuse(row, column, "could be any of several rows of jobs.csv");
    return job;
}

int32_t cell_in_grid(const struct ledger *ledger, struct row *row, int32_t column,
                     int32_t (*find)(const struct topology *, const char *))
{
    if (!cell_is_set(row, column))
        return NONE;

    const int32_t index = find(ledger->grid, row->cells[column]);

    if (index == NONE)
        cell_refuse(row, column, "is not in grid.xml");
    return index;
}

const char *cell_name(const struct ledger *ledger, const struct row *row, int32_t column)
{
    return cell_is_set(row, column)
               ? g_string_chunk_insert_const(ledger->strings, row->cells[column])
               : NULL;
}

guint count_before(GArray *sorted, const void *key, GCompareFunc compare)
{
    const gsize size = g_array_get_element_size(sorted);
    guint low = 0;

    for (guint high = sorted->len; low < high;) {
        const guint middle = low + (high - low) / 2;

        if (compare(sorted->data + middle * size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct audited_job *ledger_find(const struct ledger *ledger, GHashTable *numbers, const char *id)
{
    const int32_t number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, id)) - 1;

    return number == NONE ? NULL : ledger_job(ledger, number);
}

struct audited_job *runs_last(const struct ledger *ledger, const char *id)
{
    return ledger_find(ledger, ledger->run_numbers, id);
}

struct audited_job *runs_previous(const struct ledger *ledger, const struct audited_job *run)
{
    return run->namesake == NONE ? NULL : ledger_job(ledger, run->namesake);
}

const struct audited_job *job_first_part(const struct ledger *ledger, const struct audited_job *job)
{
    const struct audited_job *first = job;

    for (const struct audited_job *run = job->in_parts ? runs_last(ledger, job->id) : NULL; run;
         run = runs_previous(ledger, run))
        first = run->part ? run : first;
    return first;
}
