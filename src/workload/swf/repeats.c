#include "workload/swf/repeats.h"

#include <string.h>

/* As in nearly every trace, which then needs no table. */
static bool ids_rise(const GString *ids)
{
    const char *before = "";
    size_t before_length = 0;

    for (const char *id = ids->str; id < ids->str + ids->len; id += before_length + 1) {
        const size_t length = strlen(id);

        if (length < before_length || (length == before_length && strcmp(id, before) <= 0))
            return false;
        before = id;
        before_length = length;
    }
    return true;
}

void repeats_rename(struct workload *workload)
{
    if (ids_rise(workload->ids))
        return;

    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) added = g_string_new(NULL); /* apart, for the keys must not move */

    for (int32_t row = 0; row < workload->job_count; row++) {
        const char *id = workload_id(workload, row);
        const int32_t count = GPOINTER_TO_INT(g_hash_table_lookup(counts, id)) + 1;

        g_hash_table_insert(counts, (char *)id, GINT_TO_POINTER(count));
        if (count == 1 || workload->ids->len + added->len > UINT32_MAX)
            continue;
        ((struct workload_job *)compact_edit(workload->jobs, row))->id =
            (uint32_t)(workload->ids->len + added->len);
        g_string_append_printf(added, "%s#%d%c", id, count, '\0');
    }
    g_string_append_len(workload->ids, added->str, (gssize)added->len);
}
