#include "engine/dependencies.h"

#include "base/array.h"

struct watch {
    struct child child;
    enum depend_kind kind;
};

typedef LIST_OF(struct watch) watch_list;

struct dependencies {
    GHashTable *blocks;  /* number -> FATE_BLOCK bytes */
    GHashTable *watches; /* parent -> watch_list */
};

static void watch_list_free(gpointer data)
{
    watch_list *list = data;

    LIST_FREE(*list);
    g_free(list);
}

struct dependencies *dependencies_create(void)
{
    struct dependencies *dependencies = g_new(struct dependencies, 1);

    dependencies->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    dependencies->watches = g_hash_table_new_full(NULL, NULL, NULL, watch_list_free);
    return dependencies;
}

void dependencies_destroy(struct dependencies *dependencies)
{
    g_hash_table_destroy(dependencies->blocks);
    g_hash_table_destroy(dependencies->watches);
    g_free(dependencies);
}

static gpointer key_of(int64_t number)
{
    return GSIZE_TO_POINTER((gsize)number);
}

uint8_t *dependencies_block(struct dependencies *dependencies, int64_t block)
{
    uint8_t *fates = g_hash_table_lookup(dependencies->blocks, key_of(block));

    if (!fates) {
        fates = g_new0(uint8_t, FATE_BLOCK);
        g_hash_table_insert(dependencies->blocks, key_of(block), fates);
    }
    return fates;
}

GList *dependencies_block_numbers(const struct dependencies *dependencies)
{
    return g_hash_table_get_keys(dependencies->blocks);
}

static enum dependency_state judge(enum depend_kind kind, uint8_t fate)
{
    const bool succeeded = fate & FATE_SUCCEEDED;

    if (kind == DEPEND_STARTED && (fate & FATE_STARTED))
        return DEPENDENCY_MET;
    if (!(fate & FATE_ENDED))
        return DEPENDENCY_OPEN;
    if (kind == DEPEND_ANY || (kind == DEPEND_OK && succeeded) ||
        (kind == DEPEND_NOT_OK && !succeeded))
        return DEPENDENCY_MET;
    return DEPENDENCY_BROKEN;
}

enum dependency_state dependencies_watch(struct dependencies *dependencies, struct child child,
                                         struct job_dependency dependency)
{
    const uint8_t *fates =
        g_hash_table_lookup(dependencies->blocks, key_of(dependency.parent / FATE_BLOCK));
    const enum dependency_state condition =
        judge(dependency.kind, fates ? fates[dependency.parent % FATE_BLOCK] : 0);

    if (condition != DEPENDENCY_OPEN)
        return condition;

    watch_list *list = g_hash_table_lookup(dependencies->watches, key_of(dependency.parent));

    if (!list) {
        list = g_new0(watch_list, 1);
        g_hash_table_insert(dependencies->watches, key_of(dependency.parent), list);
    }
    LIST_APPEND(*list, ((struct watch){ child, dependency.kind }));
    return condition;
}

bool dependencies_learn(struct dependencies *dependencies, int64_t job, uint8_t fate,
                        condition_handler *decided, void *context)
{
    uint8_t *known = &dependencies_block(dependencies, job / FATE_BLOCK)[job % FATE_BLOCK];

    if ((*known & FATE_ENDED) || (*known | fate) == *known)
        return false;
    *known |= fate;
    if (g_hash_table_size(dependencies->watches) == 0)
        return true;

    watch_list *list = g_hash_table_lookup(dependencies->watches, key_of(job));
    int32_t open = 0;

    if (!list)
        return true;
    for (int32_t i = 0; i < list->count; i++) {
        const struct watch watch = list->items[i];
        const enum dependency_state condition = judge(watch.kind, *known);

        if (condition == DEPENDENCY_OPEN)
            list->items[open++] = watch;
        else
            decided(watch.child, watch.kind, condition == DEPENDENCY_MET, context);
    }
    list->count = open;
    if (open == 0)
        g_hash_table_remove(dependencies->watches, key_of(job));
    return true;
}
