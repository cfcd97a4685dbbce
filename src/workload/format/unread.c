#include "workload/format/unread.h"

#include <inttypes.h>

void unread_add(struct unread_tally *tally, const struct lines *lines)
{
    if (tally->count++ > 0)
        return;

    /* No folder, so that a result does not depend on where its input lies. */
    g_autofree char *name = g_path_get_basename(lines_name(lines));

    g_snprintf(tally->first, sizeof tally->first, "%s:%" PRId64, name, lines_number(lines));
}

void unread_warn(const struct unread *unread, const char *wanted, struct workload *workload)
{
    if (unread->stray.count > 0) {
        workload_warn(workload, "lines that are no %s were not read: %" PRId64 ", the first at %s",
                      wanted, unread->stray.count, unread->stray.first);
        workload_mark_unread(workload);
    }
    if (unread->cut.count > 0) {
        workload_warn(workload,
                      "lines that are cut off were not read: %" PRId64 ", the first at %s",
                      unread->cut.count, unread->cut.first);
        workload_mark_unread(workload);
    }
}
