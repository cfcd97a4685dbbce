#include "grid/state/job_queue.h"

#include "grid/state/job.h"

#include <string.h>

#define BLOCK_SIZE 256
#define LOOK_AHEAD 6
#define FRONTIER_LEAST_JOBS 64 /* fewer are searched as fast without one */

struct extent {
    int64_t cores, walltime;
};

/* Holds what a search needs, so that passing over a job does not touch it. */
struct entry {
    int64_t rank, serial;
    struct extent extent;
    struct job *job;
};

struct queue_block {
    /* Each entry is at least as wide and as long as one of these. It is kept for a block that a
     * search found nothing in, and empty otherwise. */
    LIST_OF(struct extent) frontier;
    LIST_OF(struct entry) entries;
    int32_t vacated; /* so many places before the entries are theirs too, and empty */
};

/* Without a branch, for in a search the answer cannot be predicted. */
static inline bool goes_before(const struct entry *a, const struct entry *b)
{
    return (a->rank < b->rank) | ((a->rank == b->rank) & (a->serial < b->serial));
}

static int32_t count_before(const struct queue_block *block, const struct entry *key)
{
    const struct entry *entries = block->entries.items;
    int32_t last = 0; /* that is known to go before the key */

    /* Most jobs leave at the head, and join at the tail. */
    if (block->entries.count == 0 || !goes_before(entries, key))
        return 0;
    if (goes_before(&entries[block->entries.count - 1], key))
        return block->entries.count;
    for (int32_t span = block->entries.count; span > 1; span -= span >> 1)
        last += goes_before(&entries[last + (span >> 1)], key) * (span >> 1);
    return last + 1;
}

/* Where the first entry that does not go before the key is, or would be put. */
static inline struct queue_cursor locate(const struct job_queue *queue, int64_t rank,
                                         int64_t serial)
{
    const struct entry key = { .rank = rank, .serial = serial };
    int32_t block = 0;

    for (int32_t high = queue->blocks.count; high - block > 1;) {
        const int32_t middle = block + (high - block) / 2;

        if (!goes_before(&key, queue->blocks.items[middle]->entries.items))
            block = middle;
        else
            high = middle;
    }
    return (struct queue_cursor){ .block = block,
                                  .index = count_before(queue->blocks.items[block], &key) };
}

static struct queue_block *add_block(struct job_queue *queue, int32_t place)
{
    LIST_RESERVE(queue->blocks, queue->blocks.count + 1);
    memmove(&queue->blocks.items[place + 1], &queue->blocks.items[place],
            (size_t)(queue->blocks.count++ - place) * sizeof(void *));
    queue->blocks.items[place] = g_new0(struct queue_block, 1);
    return queue->blocks.items[place];
}

static void move_entries(struct entry *first, int32_t count, int32_t by)
{
    if (count > 0)
        memmove(first + by, first, (size_t)count * sizeof *first);
}

/* Moves the entries back to the start of their room. */
static void close_up(struct queue_block *block)
{
    if (block->vacated == 0)
        return;
    move_entries(block->entries.items, block->entries.count, -block->vacated);
    block->entries.items -= block->vacated;
    block->entries.capacity += block->vacated;
    block->vacated = 0;
}

static void add_entry(struct queue_block *block, int32_t index)
{
    if (block->entries.count == block->entries.capacity)
        close_up(block);
    LIST_RESERVE(block->entries, block->entries.count + 1);
    move_entries(&block->entries.items[index], block->entries.count++ - index, 1);
}

/* It moves the fewer of those before and after. */
static void remove_entry(struct queue_block *block, int32_t index)
{
    const int32_t after = --block->entries.count - index;

    if (index >= after) {
        move_entries(&block->entries.items[index + 1], after, -1);
        return;
    }
    move_entries(block->entries.items, index, 1);
    block->entries.items++;
    block->entries.capacity--;
    block->vacated++;
}

static bool covers(struct extent a, struct extent b)
{
    return a.cores <= b.cores && a.walltime <= b.walltime;
}

static void extend_frontier(struct queue_block *block, struct extent extent)
{
    int32_t kept = 0;

    for (int32_t i = 0; i < block->frontier.count; i++)
        if (covers(block->frontier.items[i], extent))
            return;
    for (int32_t i = 0; i < block->frontier.count; i++)
        if (!covers(extent, block->frontier.items[i]))
            block->frontier.items[kept++] = block->frontier.items[i];
    block->frontier.count = kept;
    LIST_APPEND(block->frontier, extent);
}

static void trace_frontier(struct queue_block *block)
{
    block->frontier.count = 0;
    if (block->entries.count < FRONTIER_LEAST_JOBS)
        return;
    for (int32_t i = 0; i < block->entries.count; i++)
        extend_frontier(block, block->entries.items[i].extent);
}

static void free_block(struct queue_block *block)
{
    close_up(block);
    LIST_FREE(block->frontier);
    LIST_FREE(block->entries);
    g_free(block);
}

static void move_tail(struct queue_block *from, int32_t first, struct queue_block *to)
{
    close_up(to);
    for (int32_t i = first; i < from->entries.count; i++)
        LIST_APPEND(to->entries, from->entries.items[i]);
    from->entries.count = first;
    from->frontier.count = to->frontier.count = 0;
}

void job_queue_insert(struct job_queue *queue, struct job *job)
{
    if (queue->blocks.count == 0)
        add_block(queue, 0);

    const struct queue_cursor at = locate(queue, job->rank, job->serial);
    struct queue_block *block = queue->blocks.items[at.block];
    const struct extent extent = { job->need->cores, job->walltime };

    add_entry(block, at.index);
    block->entries.items[at.index] = (struct entry){ job->rank, job->serial, extent, job };
    if (block->frontier.count > 0)
        extend_frontier(block, extent);
    /* Jobs mostly join at the tail, and then leave full blocks behind them. */
    if (block->entries.count > BLOCK_SIZE)
        move_tail(block, at.index == BLOCK_SIZE ? BLOCK_SIZE : BLOCK_SIZE / 2,
                  add_block(queue, at.block + 1));
    queue->count++;
    queue->changes++;
}

static void merge_with_next(struct job_queue *queue, int32_t place)
{
    struct queue_block **blocks = queue->blocks.items;

    move_tail(blocks[place + 1], 0, blocks[place]);
    free_block(blocks[place + 1]);
    queue->blocks.count--;
    memmove(&blocks[place + 1], &blocks[place + 2],
            (size_t)(queue->blocks.count - place - 1) * sizeof(void *));
}

void job_queue_remove(struct job_queue *queue, const struct job *job)
{
    const struct queue_cursor at = locate(queue, job->rank, job->serial);
    struct queue_block *block = queue->blocks.items[at.block];

    g_assert(at.index < block->entries.count && block->entries.items[at.index].job == job);
    remove_entry(block, at.index);
    queue->count--;
    queue->changes++;
    if (queue->blocks.count == 1)
        return;

    const int32_t pair = MIN(at.block, queue->blocks.count - 2);

    if (block->entries.count == 0 ||
        queue->blocks.items[pair]->entries.count + queue->blocks.items[pair + 1]->entries.count <=
            3 * BLOCK_SIZE / 4)
        merge_with_next(queue, pair);
}

void job_queue_clear(struct job_queue *queue)
{
    for (int32_t i = 0; i < queue->blocks.count; i++)
        free_block(queue->blocks.items[i]);
    LIST_FREE(queue->blocks);
    queue->count = 0;
    queue->changes++;
}

struct job *job_queue_first(const struct job_queue *queue)
{
    return queue->count ? queue->blocks.items[0]->entries.items[0].job : NULL;
}

static inline bool passes(struct extent extent, const struct queue_filter *filter)
{
    return (extent.cores <= filter->cores) & (extent.walltime <= filter->walltime) &
           ((extent.cores <= filter->narrow_cores) | (extent.walltime <= filter->short_walltime));
}

bool queue_filter_passes(const struct queue_filter *filter, const struct job *job)
{
    return passes((struct extent){ job->need->cores, job->walltime }, filter);
}

static bool may_hold(const struct queue_block *block, const struct queue_filter *filter)
{
    for (int32_t i = 0; i < block->frontier.count; i++)
        if (passes(block->frontier.items[i], filter))
            return true;
    return block->frontier.count == 0;
}

struct job *job_queue_seek(const struct job_queue *queue, struct queue_cursor *cursor,
                           const struct queue_filter *filter)
{
    if (queue->count == 0)
        return NULL;

    struct queue_cursor at = cursor->changes == 0 || cursor->changes == queue->changes
                                 ? *cursor
                                 : locate(queue, cursor->rank, cursor->serial + 1);

    for (; at.block < queue->blocks.count; at.block++, at.index = 0) {
        struct queue_block *block = queue->blocks.items[at.block];

        if (!may_hold(block, filter))
            continue;
        for (int32_t i = at.index; i < block->entries.count; i++) {
            const struct entry *entry = &block->entries.items[i];

            if (passes(entry->extent, filter)) {
                *cursor = (struct queue_cursor){ entry->rank, entry->serial, queue->changes,
                                                 at.block, i + 1 };
                return entry->job;
            }
        }
        if (at.index == 0)
            trace_frontier(block);
    }
    return NULL;
}

struct job *job_queue_next(const struct job_queue *queue, struct queue_cursor *cursor)
{
    if (cursor->changes == 0 || cursor->changes != queue->changes ||
        cursor->index == queue->blocks.items[cursor->block]->entries.count)
        return job_queue_seek(queue, cursor, &QUEUE_ANY);

    const struct queue_block *block = queue->blocks.items[cursor->block];
    const struct entry *entry = &block->entries.items[cursor->index++];

    /* A deep queue's jobs do not fit the cache, and most walks look at their bookings. In a
     * function of its own, gcc would drop this as having no effect. */
    if (cursor->index + LOOK_AHEAD < block->entries.count) {
        const struct job *ahead = entry[1 + LOOK_AHEAD].job;

        __builtin_prefetch(&ahead->site);
        __builtin_prefetch(&ahead->booking);
        __builtin_prefetch(&ahead->nodes.start);
        __builtin_prefetch(&ahead->nodes.shares.count);
    }
    cursor->rank = entry->rank;
    cursor->serial = entry->serial;
    return entry->job;
}

static void merge(struct entry *first, const struct entry *second, const struct entry *end,
                  struct entry *spare)
{
    const struct entry *spare_end = spare + (second - first);

    memcpy(spare, first, (size_t)(second - first) * sizeof *first);
    while (spare < spare_end)
        *first++ = second < end && goes_before(second, spare) ? *second++ : *spare++;
}

/* Merges neighbouring runs of entries that are in order, so that a queue which is nearly so costs
 * little. */
static void sort_entries(struct entry *all, size_t count)
{
    g_autofree struct entry *spare = g_new(struct entry, count);
    size_t starts[64]; /* of the runs so far, each more than twice as long as the next */
    size_t runs = 0;

    for (size_t end = 0; end < count;) {
        starts[runs++] = end++;
        while (end < count && goes_before(&all[end - 1], &all[end]))
            end++;
        for (; runs > 1 && (end == count ||
                            starts[runs - 1] - starts[runs - 2] <= 2 * (end - starts[runs - 1]));
             runs--)
            merge(&all[starts[runs - 2]], &all[starts[runs - 1]], &all[end], spare);
    }
}

void job_queue_sort(struct job_queue *queue, void (*rank_of)(struct job *job, void *context),
                    void *context)
{
    g_autofree struct entry *all = g_new(struct entry, (gsize)queue->count + 1);
    size_t count = 0;

    for (int32_t i = 0; i < queue->blocks.count; i++) {
        for (int32_t j = 0; j < queue->blocks.items[i]->entries.count; j++, count++) {
            all[count] = queue->blocks.items[i]->entries.items[j];
            rank_of(all[count].job, context);
            all[count].rank = all[count].job->rank;
        }
    }
    sort_entries(all, count);
    count = 0;
    for (int32_t i = 0; i < queue->blocks.count; i++) {
        queue->blocks.items[i]->frontier.count = 0;
        for (int32_t j = 0; j < queue->blocks.items[i]->entries.count; j++)
            queue->blocks.items[i]->entries.items[j] = all[count++];
    }
    queue->changes++;
}
