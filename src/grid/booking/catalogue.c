#include "grid/booking/catalogue.h"

#include "grid/state/conditions.h"
#include "grid/state/job.h"
#include "grid/state/policy_views.h"
#include "grid/state/wait_lists.h"

struct catalogue *catalogue_create(const struct topology *topology)
{
    struct catalogue *catalogue = g_new0(struct catalogue, 1);

    catalogue->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    catalogue->space_count = topology->storage_count;
    catalogue->spaces = g_new0(struct space, (gsize)topology->storage_count);
    return catalogue;
}

static void file_free(struct file *file)
{
    for (int32_t i = 0; i < file->replicas.count; i++)
        g_free(file->replicas.items[i]);
    LIST_FREE(file->replicas);
    LIST_FREE(file->demand);
    LIST_FREE(file->waiting_jobs);
    LIST_FREE(file->shared);
    g_free(file->name);
    g_free(file);
}

void catalogue_destroy(struct catalogue *catalogue)
{
    for (int32_t i = 0; i < catalogue->files.count; i++)
        file_free(catalogue->files.items[i]);
    for (int32_t i = 0; i < catalogue->space_count; i++)
        LIST_FREE(catalogue->spaces[i].copies);
    LIST_FREE(catalogue->files);
    g_hash_table_destroy(catalogue->by_name);
    g_free(catalogue->spaces);
    g_free(catalogue);
}

struct file *catalogue_find(const struct catalogue *catalogue, const char *name)
{
    return g_hash_table_lookup(catalogue->by_name, name);
}

struct file *catalogue_name(struct grid *grid, const char *name)
{
    struct catalogue *catalogue = grid->catalogue;
    struct file *file = catalogue_find(catalogue, name);

    if (file)
        return file;
    file = g_new(struct file, 1);
    *file =
        (struct file){ .id = catalogue->files.count, .name = g_strdup(name), .size = SIZE_UNKNOWN };
    LIST_APPEND(catalogue->files, file);
    g_hash_table_insert(catalogue->by_name, file->name, file);
    grid_touch(grid, ROW_FILE, file->id);
    return file;
}

struct replica *file_replica_at(const struct file *file, int32_t site)
{
    struct replica *coming = NULL;

    for (int32_t i = 0; i < file->replicas.count; i++) {
        struct replica *replica = file->replicas.items[i];

        if (replica->site != site || replica->stale || replica->closed)
            continue;
        if (!replica->arriving)
            return replica;
        if (!replica->master)
            coming = replica;
    }
    return coming;
}

struct replica *file_replica(const struct file *file, int64_t id)
{
    for (int32_t i = 0; i < file->replicas.count; i++)
        if (file->replicas.items[i]->id == id)
            return file->replicas.items[i];
    return NULL;
}

/* Has the jobs that wait for the file look at it again. */
static void file_wake_jobs(struct grid *grid, struct file *file)
{
    for (int32_t i = 0; i < file->waiting_jobs.count; i++) {
        struct job *job = job_find(grid, file->waiting_jobs.items[i]);

        if (job && job->state == JOB_HELD)
            job_call_check(grid, job);
    }
    LIST_FREE(file->waiting_jobs);
}

void file_lose_producer(struct grid *grid, struct file *file)
{
    file->producers--;
    file->never_written = !file_exists(file);
    file_wake_jobs(grid, file);
    grid_touch(grid, ROW_FILE, file->id);
}

int64_t space_room(const struct grid *grid, int32_t storage)
{
    const struct space *space = &grid->catalogue->spaces[storage];
    const int64_t capacity = grid->topology->storage[storage].capacity;

    if (condition_of(grid, ELEMENT_STORAGE, storage) != CONDITION_UP)
        return -1;
    return capacity == UNLIMITED ? UNLIMITED : capacity - space->used + space->evictable;
}

int32_t space_find(const struct grid *grid, int32_t site, int64_t size)
{
    const struct index_list *storage = &grid->topology->sites[site].storage;

    for (int32_t i = 0; i < storage->count; i++)
        if (space_room(grid, storage->items[i]) >= size)
            return storage->items[i];
    return NONE;
}

bool space_could_ever_hold(const struct grid *grid, int32_t site, int64_t size)
{
    const struct index_list *storage = &grid->topology->sites[site].storage;

    for (int32_t i = 0; i < storage->count; i++)
        if (grid->topology->storage[storage->items[i]].capacity -
                grid->catalogue->spaces[storage->items[i]].masters >=
            size)
            return true;
    return false;
}

bool replica_is_evictable(const struct replica *replica)
{
    return !replica->master && !replica->arriving && replica->pins == 0;
}

/* Adds the replica to its storage's sums, or takes it out. Unlimited storage keeps none. */
static void weigh(struct grid *grid, const struct replica *replica, int64_t sign)
{
    struct space *space = &grid->catalogue->spaces[replica->storage];

    if (grid->topology->storage[replica->storage].capacity == UNLIMITED)
        return;
    space->used += sign * replica->size;
    space->masters += replica->master ? sign * replica->size : 0;
    space->evictable += replica_is_evictable(replica) ? sign * replica->size : 0;
}

static void report(struct grid *grid, const struct replica *replica, enum replica_change change)
{
    grid_touch(grid, ROW_FILE, replica->file->id);
    grid_emit(grid,
              (struct record){ .kind = RECORD_REPLICA,
                               .replica = &(struct replica_record){
                                   change, replica->file->name, replica->storage, replica->size,
                                   replica->master, replica->id, replica->evicted } });
    wait_lists_wake_space(grid, replica->site);
}

static void apply_condition(const struct grid *grid, struct replica *replica)
{
    replica->closed = condition_of(grid, ELEMENT_STORAGE, replica->storage) != CONDITION_UP;
}

void catalogue_apply_conditions(struct grid *grid)
{
    for (int32_t i = 0; i < grid->catalogue->files.count; i++) {
        const struct file *file = grid->catalogue->files.items[i];

        for (int32_t j = 0; j < file->replicas.count; j++)
            apply_condition(grid, file->replicas.items[j]);
    }
}

void replica_enter(struct grid *grid, struct replica *replica)
{
    replica->site = grid->topology->storage[replica->storage].site;
    apply_condition(grid, replica);
    LIST_APPEND(replica->file->replicas, replica);
    if (!replica->master)
        LIST_APPEND(grid->catalogue->spaces[replica->storage].copies, replica);
    weigh(grid, replica, 1);
}

void replica_set_arriving(struct grid *grid, struct replica *replica, struct transfer *transfer)
{
    weigh(grid, replica, -1);
    replica->arriving = transfer;
    weigh(grid, replica, 1);
}

void replica_remove(struct grid *grid, struct replica *replica)
{
    weigh(grid, replica, -1);
    LIST_REMOVE(replica->file->replicas, replica);
    if (!replica->master)
        LIST_REMOVE(grid->catalogue->spaces[replica->storage].copies, replica);
    report(grid, replica, REPLICA_REMOVED);
    g_free(replica);
}

static bool is_older(const struct replica *a, const struct replica *b)
{
    return a->use.last_use != b->use.last_use ? a->use.last_use < b->use.last_use : a->id < b->id;
}

static void evict_one(struct grid *grid, int32_t storage)
{
    const struct space *space = &grid->catalogue->spaces[storage];
    struct replica *victim = NULL;
    int64_t least = 0;

    for (int32_t i = 0; i < space->copies.count; i++) {
        struct replica *copy = space->copies.items[i];

        if (!replica_is_evictable(copy))
            continue;

        const int64_t worth =
            grid->options.eviction->worth(&(struct replica_view){ copy, grid->data_policies });

        if (!victim || worth < least || (worth == least && is_older(copy, victim))) {
            victim = copy;
            least = worth;
        }
    }
    g_assert(victim);
    victim->evicted = true;
    replica_remove(grid, victim);
}

static struct replica *add_replica(struct grid *grid, struct file *file, int32_t storage,
                                   int64_t size, bool master)
{
    struct replica *replica = g_new(struct replica, 1);

    *replica = (struct replica){ .id = grid->catalogue->next_replica++,
                                 .file = file,
                                 .storage = storage,
                                 .size = size,
                                 .master = master,
                                 .use = { .last_use = grid->now, .slack = NEVER } };
    replica_enter(grid, replica);
    return replica;
}

void catalogue_fill(struct grid *grid)
{
    for (int32_t i = 0; i < grid->topology->file_count; i++) {
        const struct initial_file *initial = &grid->topology->files[i];
        struct file *file = catalogue_name(grid, initial->name);

        file->size = initial->size;
        for (int32_t j = 0; j < initial->storage.count; j++)
            add_replica(grid, file, initial->storage.items[j], file->size, j == 0);
    }
}

struct replica *replica_create(struct grid *grid, struct file *file, int32_t storage, int64_t size,
                               bool master, struct transfer *arriving)
{
    while (grid->topology->storage[storage].capacity - grid->catalogue->spaces[storage].used < size)
        evict_one(grid, storage);

    struct replica *replica = add_replica(grid, file, storage, size, master);

    replica_set_arriving(grid, replica, arriving);
    report(grid, replica, REPLICA_BOOKED);
    if (!arriving)
        replica_arrive(grid, replica);
    return replica;
}

static void remove_if_spent(struct grid *grid, struct replica *replica)
{
    if (replica->stale && replica->pins == 0 && !replica->arriving)
        replica_remove(grid, replica);
}

/* master may be NULL. A newer master that is still on its way stays. */
static void supersede_others(struct grid *grid, struct file *file, const struct replica *master)
{
    file->size = master ? master->size : SIZE_UNKNOWN;
    file->shared.count = 0;
    for (int32_t i = file->replicas.count - 1; i >= 0; i--) {
        struct replica *other = file->replicas.items[i];

        if (other != master && !(other->master && other->arriving)) {
            other->stale = true;
            remove_if_spent(grid, other);
        }
    }
    file_wake_jobs(grid, file);
    grid_touch(grid, ROW_FILE, file->id);
}

void file_delete(struct grid *grid, struct file *file)
{
    supersede_others(grid, file, NULL);
}

void replica_arrive(struct grid *grid, struct replica *replica)
{
    replica_set_arriving(grid, replica, NULL);
    report(grid, replica, REPLICA_ARRIVED);
    if (replica->master)
        supersede_others(grid, replica->file, replica);
    else
        remove_if_spent(grid, replica);
}

void replica_pin(struct grid *grid, struct replica *replica)
{
    weigh(grid, replica, -1);
    replica->pins++;
    weigh(grid, replica, 1);
}

void replica_unpin(struct grid *grid, struct replica *replica)
{
    weigh(grid, replica, -1);
    replica->pins--;
    weigh(grid, replica, 1);
    if (replica_is_evictable(replica))
        wait_lists_wake_space(grid, replica->site);
    remove_if_spent(grid, replica);
}

void replica_use(struct grid *grid, struct replica *replica, int64_t deadline)
{
    if (replica->master)
        return;
    replica->use.last_use = grid->now;
    replica->use.uses++;
    if (deadline != NEVER)
        replica->use.slack = MIN(replica->use.slack, deadline - grid->now);
    grid_touch(grid, ROW_FILE, replica->file->id);
}
