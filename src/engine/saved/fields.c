#include "engine/saved/fields.h"

#include "grid/booking/catalogue.h"

const char *const row_scopes[] = { "all", "user", "group", "account", "qos", NULL };

struct archive row_only_item(struct archive archive, const char *name)
{
    archive_list(archive, name, 1);
    return archive_item(archive, name, 0);
}

/* It is never below 0, and too wide for one number. */
void row_fine(struct archive archive, fine_t *amount)
{
    const fine_t unit = (fine_t)1 << 62;
    int64_t high = (int64_t)(*amount / unit);
    int64_t low = (int64_t)(*amount % unit);

    archive_number(archive, "high", &high, 0);
    archive_number(archive, "low", &low, 0);
    *amount = high * unit + low;
}

/* By name, so that a row stays good when other nodes come and go. */
void row_refer_to_node(struct archive archive, struct grid *grid, int32_t *node, bool optional)
{
    const char *name = archive.loading || *node == NONE ? NULL : grid->topology->nodes[*node].name;

    archive_text(archive, "node", &name, grid->strings);
    if (archive.loading)
        *node = name ? topology_find_node(grid->topology, name) : NONE;
    if (*node == NONE && (name || !optional))
        archive_fail(archive, "node");
}

void row_refer_to_file(struct archive archive, const struct grid *grid, struct file **file)
{
    int32_t id = *file ? (int32_t)(*file)->id : 0;

    archive_index(archive, "file", &id, 0, grid->catalogue->files.count);
    *file = *archive.fault ? NULL : grid->catalogue->files.items[id];
}

void row_refer_to_replica(struct archive archive, const struct file *file, struct replica **replica)
{
    int64_t id = *replica ? (*replica)->id : NONE;

    archive_number(archive, "replica", &id, NONE);
    *replica = file && id != NONE ? file_replica(file, id) : NULL;
    if (id != NONE && !*replica)
        archive_fail(archive, "replica");
}

void row_refer_to_transfer(struct archive archive, const struct grid *grid,
                           struct transfer **transfer)
{
    int64_t id = *transfer ? (*transfer)->id : NONE;

    archive_number(archive, "transfer", &id, NONE);
    *transfer = id == NONE ? NULL : transfer_find(grid, id);
    if (id != NONE && !*transfer)
        archive_fail(archive, "transfer");
}
