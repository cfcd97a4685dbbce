/* The rows of files and transfers. */
#include "engine/saved/fields.h"
#include "grid/booking/catalogue.h"

static const char *const transfer_kinds[] = { "stage-in", "stage-out", "replica", NULL };

static void row_replica(struct archive archive, const struct grid *grid, struct replica *replica)
{
    NUMBER(replica, id, 0);
    INDEX(replica, storage, 0, grid->topology->storage_count);
    NUMBER(replica, size, 0);
    FLAG(replica, master);
    FLAG(replica, stale);
    NUMBER(&replica->use, last_use, 0);
    NUMBER(&replica->use, uses, 0);
    NUMBER(&replica->use, slack, NEVER);
}

static void row_demand(struct archive archive, const struct grid *grid, struct demand *demand)
{
    INDEX(demand, reader, 0, grid->topology->site_count);
    INDEX(demand, source, 0, grid->topology->site_count);
    NUMBER(demand, reads, 0);
}

struct file *row_file(struct archive archive, struct grid *grid, struct file *file)
{
    const char *name = file ? file->name : NULL;

    archive_text(archive, "name", &name, grid->strings);
    if (!file && (!name || catalogue_find(grid->catalogue, name))) {
        archive_fail(archive, "name");
        return NULL;
    }
    if (!file)
        file = catalogue_name(grid, name);
    NUMBER(file, size, SIZE_UNKNOWN);
    archive_flag(archive, "forsaken", &file->never_written);
    LIST(file, demand, row_demand);

    const int32_t count = archive_list(archive, "replicas", file->replicas.count);

    for (int32_t i = 0; i < count; i++) {
        struct replica loaded = { .file = file };

        row_replica(archive_item(archive, "replicas", i), grid,
                    archive.loading ? &loaded : file->replicas.items[i]);
        if (archive.loading && !*archive.fault)
            replica_enter(grid, g_memdup2(&loaded, sizeof loaded));
    }
    return file;
}

static void row_hop(struct archive archive, const struct grid *grid, int32_t *hop)
{
    archive_index(archive, "hop", hop, 0, 2 * grid->topology->link_count);
}

static void row_stretch(struct archive archive, const struct grid *grid, struct stretch *stretch)
{
    (void)grid;
    NUMBER(stretch, start, 0);
    NUMBER(stretch, end, 0);
    NUMBER(stretch, rate, 0);
    NUMBER(stretch, bytes, 0);
}

static void row_flow(struct archive archive, const struct grid *grid, struct flow *flow)
{
    NUMBER(flow, replica, NONE);
    INDEX(flow, source, NONE, grid->topology->storage_count);
    INDEX(flow, from_site, 0, grid->topology->site_count);
    NUMBER(flow, bytes, 0);
    NUMBER(flow, latency, 0);
    LIST(flow, hops, row_hop);
    LIST(flow, stretches, row_stretch);
}

void row_movement(struct archive archive, struct grid *grid, struct movement *movement)
{
    const int32_t count = archive_list(archive, "flows", movement->flow_count);

    INDEX(movement, to_site, 0, grid->topology->site_count);
    INDEX(movement, target, NONE, grid->topology->storage_count);
    row_refer_to_node(archive, grid, &movement->node, true);
    NUMBER(movement, size, 0);
    NUMBER(movement, arrival, 0);
    if (count > MAX_FLOWS)
        archive_fail(archive, "flows");
    movement->flow_count = MIN(count, MAX_FLOWS);
    for (int32_t i = 0; i < movement->flow_count; i++)
        row_flow(archive_item(archive, "flows", i), grid, &movement->flows[i]);
}

void row_transfer(struct archive archive, struct grid *grid, struct transfer *transfer)
{
    WORD(transfer, kind, transfer_kinds);
    row_refer_to_file(archive, grid, &transfer->file);
    row_refer_to_replica(archive, transfer->file, &transfer->replica);
    NUMBER(transfer, job, NONE);
    NUMBER(transfer, asked, 0);
    FLAG(transfer, shareable);
    FLAG(transfer, unconfirmed);
    row_movement(archive, grid, &transfer->movement);

    /* One that has none has booked its bandwidth, whatever it is for. */
    const int32_t count =
        archive_list(archive, "portions",
                     transfer->traffic == CLASS_DEADLINE ? 0 : transfer->movement.flow_count);

    transfer->traffic = count > 0 ? CLASS_BEST_EFFORT : CLASS_DEADLINE;
    for (int32_t i = 0; i < MIN(count, MAX_FLOWS); i++) {
        const struct archive item = archive_item(archive, "portions", i);

        archive_number(item, "rank", &transfer->portions[i].rank, 0);
        row_fine(item, &transfer->portions[i].mark);
    }
}
