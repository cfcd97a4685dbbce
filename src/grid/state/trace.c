#include "grid/state/trace.h"

#include "grid/state/file.h"
#include "grid/state/job.h"

static const char *const abbreviations[] = {
    [SERVICE_USER] = "user",
    [SERVICE_GRID_RECEPTION] = "GJSS",
    [SERVICE_GRID_SCHEDULER] = "GSS",
    [SERVICE_GRID_DISPATCHER] = "GJDM",
    [SERVICE_GRID_RESERVATION] = "RS",
    [SERVICE_GRID_INFORMATION] = "GIS",
    [SERVICE_GRID_LOCATOR] = "RLS",
    [SERVICE_GRID_INDEX] = "RLI",
    [SERVICE_GRID_DATA_MANAGER] = "DM",
    [SERVICE_GRID_DATA_SCHEDULER] = "DMS",
    [SERVICE_GRID_REPLICATION] = "DRS",
    [SERVICE_FILE_TRANSFER] = "FTS",
    [SERVICE_SITE_RECEPTION] = "SJSS",
    [SERVICE_SITE_SCHEDULER] = "SSS",
    [SERVICE_SITE_DISPATCHER] = "SJDM",
    [SERVICE_JOB_INVOKER] = "JIM",
    [SERVICE_SITE_RESERVATION] = "LRS",
    [SERVICE_SITE_INFORMATION] = "LIS",
    [SERVICE_SITE_LOCATOR] = "LRLS",
    [SERVICE_SITE_CATALOGUE] = "LRC",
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

void trace_load_query(const struct grid *grid, int64_t job, struct party client,
                      struct index_list sites)
{
    trace_message(grid, job, client, CENTRAL(GRID_INFORMATION), "QUERY");
    for (int32_t i = 0; grid->options.trace && i < sites.count; i++)
        trace_emit(grid, job, CENTRAL(GRID_INFORMATION), AT(SITE_INFORMATION, sites.items[i]),
                   "QUERY");
}

static void locate(const struct grid *grid, int64_t job, struct party client,
                   const struct file *const *files, int32_t count)
{
    struct index_list asked = { 0 };

    trace_emit(grid, job, client, CENTRAL(GRID_LOCATOR), "LOCATE");
    trace_emit(grid, job, CENTRAL(GRID_LOCATOR), CENTRAL(GRID_INDEX), "LOOKUP");
    for (int32_t i = 0; i < count; i++) {
        for (int32_t j = 0; j < files[i]->replicas.count; j++) {
            const struct replica *replica = files[i]->replicas.items[j];

            if (!replica_is_readable(replica) || index_list_has(&asked, replica->site))
                continue;
            index_list_add(&asked, replica->site);
            trace_emit(grid, job, CENTRAL(GRID_LOCATOR), AT(SITE_CATALOGUE, replica->site),
                       "LOOKUP");
        }
    }
    index_list_clear(&asked);
}

void trace_locate_inputs(const struct grid *grid, const struct job *job, struct party client)
{
    if (!grid->options.trace || job->input_count == 0)
        return;

    g_autofree const struct file **files = g_new(const struct file *, (gsize)job->input_count);

    for (int32_t i = 0; i < job->input_count; i++)
        files[i] = job->inputs[i].file;
    locate(grid, job->id, client, files, job->input_count);
}

void trace_locate_file(const struct grid *grid, const struct file *file, struct party client)
{
    if (grid->options.trace)
        locate(grid, NONE, client, &file, 1);
}

void trace_register(const struct grid *grid, int64_t job, int32_t site)
{
    trace_message(grid, job, CENTRAL(FILE_TRANSFER), CENTRAL(GRID_LOCATOR), "REGISTER");
    trace_message(grid, job, CENTRAL(GRID_LOCATOR), AT(SITE_CATALOGUE, site), "REGISTER");
    trace_message(grid, job, AT(SITE_CATALOGUE, site), CENTRAL(GRID_INDEX), "REGISTER");
}
