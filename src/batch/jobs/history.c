#include "batch/jobs/history.h"

struct history {
    GTree *blocks; /* GArray by the block's number, which it owns */
    const struct guests *guests;
};

static void clear_entry(void *entry)
{
    g_free((char *)((struct history_entry *)entry)->ending.failure);
}

struct history *history_create(const struct guests *guests)
{
    struct history *history = g_new(struct history, 1);

    history->guests = guests;
    history->blocks = g_tree_new_full(compare_numbers, NULL, g_free, (GDestroyNotify)g_array_unref);
    return history;
}

void history_destroy(struct history *history)
{
    if (history)
        g_tree_destroy(history->blocks);
    g_free(history);
}

static GArray *new_block(void)
{
    GArray *entries = g_array_new(false, false, sizeof(struct history_entry));

    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

GArray *history_block(struct history *history, int64_t block)
{
    GArray *entries = g_tree_lookup(history->blocks, &block);

    if (!entries)
        g_tree_insert(history->blocks, g_memdup2(&block, sizeof block), entries = new_block());
    return entries;
}

static bool continues(const struct history_entry *last, const struct history_entry *next)
{
    const struct ending *a = &last->ending;
    const struct ending *b = &next->ending;
    const bool adjacent =
        last->index == JOB_ID_NO_INDEX
            ? next->index == JOB_ID_NO_INDEX && next->number == last->number + last->count
            : next->number == last->number && next->index == last->index + last->count;

    return adjacent && a->started == b->started && a->succeeded == b->succeeded &&
           a->exit_status == b->exit_status && g_strcmp0(a->failure, b->failure) == 0;
}

static void append(GArray *entries, struct history_entry next)
{
    struct history_entry *last =
        entries->len ? &g_array_index(entries, struct history_entry, entries->len - 1) : NULL;

    if (last && continues(last, &next)) {
        last->count += next.count;
        return;
    }
    next.ending.failure = g_strdup(next.ending.failure);
    g_array_append_val(entries, next);
}

void history_add(struct history *history, const struct family *family)
{
    const int64_t block = family->number / HISTORY_BLOCK;
    const GArray *old = history_block(history, block);
    GArray *merged = new_block();
    guint taken = 0;

    while (taken < old->len &&
           g_array_index(old, struct history_entry, taken).number < family->number)
        append(merged, g_array_index(old, struct history_entry, taken++));
    for (const struct live_job *job = family->members; job < family->members + family->size; job++)
        append(merged,
               (struct history_entry){ family->number, job->index, 1, live_job_ending(job) });
    while (taken < old->len)
        append(merged, g_array_index(old, struct history_entry, taken++));
    g_tree_replace(history->blocks, g_memdup2(&block, sizeof block), merged);
}

/* The part of an entry that the id names, whose count is 0 if there is none. */
static struct history_entry narrow(struct history_entry entry, const struct job_id *id)
{
    const bool plain = entry.index == JOB_ID_NO_INDEX;

    if (plain && id->index == JOB_ID_NO_INDEX) {
        entry.count = id->number >= entry.number && id->number < entry.number + entry.count;
        entry.number = id->number;
    } else if (plain || id->number != entry.number) {
        entry.count = 0;
    } else if (id->index >= 0) {
        entry.count = id->index >= entry.index && id->index < entry.index + entry.count;
        entry.index = id->index;
    }
    return entry;
}

static bool visit_block(const GArray *entries, const struct job_id *id, ending_visitor *visit,
                        void *context)
{
    bool any = false;

    for (guint i = 0; entries && i < entries->len; i++) {
        const struct history_entry whole = g_array_index(entries, struct history_entry, i);
        const struct history_entry part = id ? narrow(whole, id) : whole;

        for (int64_t j = 0; j < part.count; j++) {
            if (part.index == JOB_ID_NO_INDEX)
                visit(part.number + j, JOB_ID_NO_INDEX, &part.ending, context);
            else
                visit(part.number, part.index + j, &part.ending, context);
        }
        any |= part.count > 0;
    }
    return any;
}

static bool visit_named(const struct history *history, const struct job_id *id,
                        ending_visitor *visit, void *context)
{
    return visit_block(g_tree_lookup(history->blocks, &(int64_t){ id->number / HISTORY_BLOCK }), id,
                       visit, context);
}

bool history_visit_family(const struct history *history, int64_t number, ending_visitor *visit,
                          void *context)
{
    return visit_named(history, &(struct job_id){ .number = number, .index = JOB_ID_NO_INDEX },
                       visit, context);
}

bool history_visit(const struct history *history, const char *id, ending_visitor *visit,
                   void *context)
{
    bool any = false;
    struct job_id named;

    if (id)
        return guests_read_id(history->guests, id, &named) &&
               visit_named(history, &named, visit, context);
    for (GTreeNode *node = g_tree_node_first(history->blocks); node; node = g_tree_node_next(node))
        any |= visit_block(g_tree_node_value(node), NULL, visit, context);
    return any;
}
