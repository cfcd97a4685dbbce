#include "grid/state/trace.h"

static const char *const abbreviations[] = {
    [SERVICE_USER] = "user",
    [SERVICE_GRID_RECEPTION] = "GJSS",
    [SERVICE_GRID_SCHEDULER] = "GSS",
    [SERVICE_GRID_DISPATCHER] = "GJDM",
    [SERVICE_GRID_RESERVATION] = "RS",
    [SERVICE_GRID_INFORMATION] = "GIS",
    [SERVICE_GRID_LOCATOR] = "RLS",
    [SERVICE_GRID_DATA_MANAGER] = "DM",
    [SERVICE_GRID_DATA_SCHEDULER] = "DMS",
    [SERVICE_GRID_REPLICATION] = "DRS",
    [SERVICE_FILE_TRANSFER] = "FTS",
    [SERVICE_SITE_RECEPTION] = "SJSS",
    [SERVICE_SITE_SCHEDULER] = "SSS",
    [SERVICE_SITE_DISPATCHER] = "SJDM",
    [SERVICE_JOB_INVOKER] = "JIM",
    [SERVICE_SITE_RESERVATION] = "LRS",
    [SERVICE_SITE_LOCATOR] = "LRLS",
    [SERVICE_SITE_DATA_MANAGER] = "LDM",
    [SERVICE_SITE_DATA_SCHEDULER] = "LDMS",
    [SERVICE_SITE_REPLICATION] = "LDRS",
};

void trace_emit(const struct grid *grid, int64_t job, struct party sender, struct party receiver,
                const char *message)
{
    const struct message_record record = {
        .sender = abbreviations[sender.service],
        .receiver = abbreviations[receiver.service],
        .sender_site = service_is_grid_wide(sender.service) ? NONE : sender.site,
        .receiver_site = service_is_grid_wide(receiver.service) ? NONE : receiver.site,
        .job = job,
        .message = message,
    };

    grid_emit(grid, (struct record){ .kind = RECORD_MESSAGE, .message = &record });
}
