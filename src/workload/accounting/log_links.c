#include "workload/accounting/log_links.h"

#include <stdlib.h>
#include <string.h>

/* A job has a link to each of so many members. To more it has one link, which it shares with the
 * others that wait for them, so that two arrays do not cost the product of their sizes. */
#define MOST_LINKS 32

struct edge {
    int64_t met; /* in the record */
    int32_t child;
    struct workload_link link;
};

typedef LIST_OF(struct edge) edge_list;

/* The links to those of some parents that did what a kind asks, with the bounds of those parents.
 */
struct awaited {
    edge_list edges; /* without a child */
    int64_t met, last_start;
    int32_t last_row;
};

struct linker {
    struct workload *workload;
    GHashTable *by_key; /* a job's or an array's key -> GPtrArray of the lives that have a run */
    GHashTable *done;   /* an array's key and a term -> whether it gave links */
    GHashTable *whole[DEPEND_ANY + 1]; /* a large array's lives -> struct awaited */
    edge_list edges;
};

/* A server has several names, so this is the job's number and the first label of its server's,
 * which is that of other if the id has none. With whole, it is the key of a member's array. */
static char *key_of(const char *id, const char *other, bool whole)
{
    const char *server = strchr(id, '.') ? strchr(id, '.') : strchr(other, '.');
    const int length = (int)strcspn(id, whole ? ".[" : ".");

    server = server ? server + 1 : "";
    return g_strdup_printf("%.*s%s.%.*s", length, id, id[length] == '[' ? "[]" : "",
                           (int)strcspn(server, "."), server);
}

static void enter(const struct linker *linker, char *key, const struct life *life)
{
    GPtrArray *lives = g_hash_table_lookup(linker->by_key, key);

    if (lives)
        g_free(key);
    else
        g_hash_table_insert(linker->by_key, key, lives = g_ptr_array_new());
    g_ptr_array_add(lives, (gpointer)life);
}

static int64_t first_start(const struct linker *linker, const struct life *life)
{
    return workload_run(linker->workload, life->first_row).start;
}

static void awaited_free(gpointer data)
{
    struct awaited *awaited = data;

    LIST_FREE(awaited->edges);
    g_free(awaited);
}

/* Many links become one, to an array of the workload's. */
static void bundle(struct workload *workload, edge_list *edges)
{
    const struct slice members = { workload->links.count, edges->count };
    struct edge last = edges->items[0];

    for (int32_t i = 0; i < edges->count; i++) {
        LIST_APPEND(workload->links, edges->items[i].link);
        last = edges->items[i].met >= last.met ? edges->items[i] : last;
    }
    LIST_APPEND(workload->arrays, members);
    last.link.array = workload->arrays.count;
    edges->items[0] = last;
    edges->count = 1;
}

/* The parents that did what kind asks by the start of that row. Of two that started in one second
 * the later row waits, so that there is no cycle. The caller frees the result. */
static struct awaited *find_parents(struct workload *workload, const GPtrArray *parents,
                                    enum depend_kind kind, int64_t start, int32_t row)
{
    struct awaited *found = g_new0(struct awaited, 1);

    for (guint i = 0; i < parents->len; i++) {
        const struct workload_link link = { .parent =
                                                ((const struct life *)parents->pdata[i])->last_row,
                                            .kind = kind };
        const int64_t met = workload_link_met(workload, link);
        const int64_t started = workload_run(workload, link.parent).start;

        if (met > start || workload_traits(workload, link.parent)->background ||
            (started >= start && link.parent >= row))
            continue;
        LIST_APPEND(found->edges, ((struct edge){ met, NONE, link }));
        found->met = MAX(found->met, met);
        found->last_start = MAX(found->last_start, started);
        found->last_row = MAX(found->last_row, link.parent);
    }
    if (found->edges.count > MOST_LINKS)
        bundle(workload, &found->edges);
    return found;
}

/* What find_parents gives a child that started after all of a large array; otherwise NULL. */
static const struct awaited *find_whole(struct linker *linker, const GPtrArray *parents,
                                        enum depend_kind kind, const struct life *child)
{
    if (parents->len <= MOST_LINKS)
        return NULL;
    if (!linker->whole[kind])
        linker->whole[kind] = g_hash_table_new_full(NULL, NULL, NULL, awaited_free);

    const int64_t start = first_start(linker, child);
    struct awaited *whole = g_hash_table_lookup(linker->whole[kind], parents);

    if (!whole) {
        whole = find_parents(linker->workload, parents, kind, NEVER - 1, 0);
        g_hash_table_insert(linker->whole[kind], (gpointer)parents, whole);
    }
    return whole->met <= start && (whole->last_start < start || whole->last_row < child->first_row)
               ? whole
               : NULL;
}

/* Returns whether that made any link. */
static bool join(struct linker *linker, const GPtrArray *parents, const GPtrArray *children,
                 enum depend_kind kind)
{
    const struct life *first = children->pdata[0];

    for (guint i = 1; i < children->len; i++)
        if (first_start(linker, children->pdata[i]) < first_start(linker, first))
            first = children->pdata[i];

    const struct awaited *whole = find_whole(linker, parents, kind, first);
    struct awaited *own = whole ? NULL
                                : find_parents(linker->workload, parents, kind,
                                               first_start(linker, first), first->first_row);
    const edge_list found = whole ? whole->edges : own->edges;

    for (guint i = 0; i < children->len; i++) {
        for (int32_t j = 0; j < found.count; j++) {
            struct edge edge = found.items[j];

            edge.child = ((const struct life *)children->pdata[i])->first_row;
            LIST_APPEND(linker->edges, edge);
        }
    }
    g_clear_pointer(&own, awaited_free);
    return found.count > 0;
}

/* The lives that an id names in the owner's attribute, or NULL. Of several jobs that had the id, it
 * is the last that was submitted by then, or else the first. The caller unrefs the result. */
static GPtrArray *lives_named(const struct linker *linker, const char *id, const struct life *owner,
                              bool whole)
{
    g_autofree char *key = key_of(id, owner->id, whole);
    GPtrArray *all = g_hash_table_lookup(linker->by_key, key);

    if (!all || strstr(key, "[]"))
        return all ? g_ptr_array_ref(all) : NULL;

    GPtrArray *one = g_ptr_array_new();
    guint index = all->len - 1;

    while (index > 0 && ((const struct life *)all->pdata[index])->submit > owner->submit)
        index--;
    g_ptr_array_add(one, all->pdata[index]);
    return one;
}

static bool link_term(struct linker *linker, const struct life *owner,
                      const struct depend_term *term, bool whole)
{
    g_autoptr(GPtrArray) own = lives_named(linker, owner->id, owner, whole);
    g_autoptr(GPtrArray) named = lives_named(linker, term->job, owner, false);
    const bool waits = term->relation == RELATION_AFTER;

    return own && named && join(linker, waits ? named : own, waits ? own : named, term->kind);
}

/* Torque repeats an array's attribute in each member's records. */
static bool take_term(struct linker *linker, const struct life *owner,
                      const struct depend_term *term)
{
    if (term->relation == RELATION_ON)
        return true;
    if (!strchr(owner->id, '[') || !strstr(term->job, "[]"))
        return link_term(linker, owner, term, false);

    g_autofree char *array = key_of(owner->id, "", true);
    g_autofree char *key = g_strjoin(" ", array, term->name, term->job, NULL);
    gpointer linked;

    if (!g_hash_table_lookup_extended(linker->done, key, NULL, &linked)) {
        linked = GINT_TO_POINTER(link_term(linker, owner, term, true));
        g_hash_table_insert(linker->done, g_steal_pointer(&key), linked);
    }
    return linked != NULL;
}

static void take_life(struct linker *linker, const struct life *life)
{
    const char *last = NULL;
    bool used = true;

    for (const struct note *note = life->notes; note < life->notes + life->count; note++) {
        struct depend_list list;

        if (!note->depend || note->depend == last)
            continue;
        last = note->depend;
        used = depend_parse(&list, note->depend, NULL) == 0 && used;
        for (size_t i = 0; i < list.count; i++)
            used = take_term(linker, life, &list.terms[i]) && used;
        depend_clear(&list);
    }
    workload_count_unused(linker->workload,
                          "depend (the log lacks the other job, or contradicts it)",
                          !used && life->first_row != NONE);
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *x = a;
    const struct edge *y = b;

    if (x->child != y->child)
        return x->child - y->child;
    if (x->link.array != y->link.array)
        return x->link.array - y->link.array;
    return x->link.parent != y->link.parent ? x->link.parent - y->link.parent
                                            : (int)x->link.kind - (int)y->link.kind;
}

static void add_edges(struct workload *workload, edge_list *edges)
{
    if (edges->count > 1)
        qsort(edges->items, (size_t)edges->count, sizeof *edges->items, compare_edges);
    for (int32_t i = 0; i < edges->count; i++)
        if (i == 0 || compare_edges(&edges->items[i - 1], &edges->items[i]) != 0)
            workload_add_link(workload, workload_edit_needs(workload, edges->items[i].child),
                              edges->items[i].link);
}

static bool any_depends(const struct life *lives, int32_t count)
{
    for (const struct life *life = lives; life < lives + count; life++)
        for (int32_t i = 0; i < life->count; i++)
            if (life->notes[i].depend)
                return true;
    return false;
}

void log_links_add(struct workload *workload, const struct life *lives, int32_t count)
{
    if (count == 0 || !any_depends(lives, count))
        return;

    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct linker linker = { .workload = workload, .by_key = by_key, .done = done };

    for (const struct life *life = lives; life < lives + count; life++) {
        if (life->first_row == NONE)
            continue;
        enter(&linker, key_of(life->id, "", false), life);
        if (strchr(life->id, '['))
            enter(&linker, key_of(life->id, "", true), life);
    }
    for (const struct life *life = lives; life < lives + count; life++)
        take_life(&linker, life);
    add_edges(workload, &linker.edges);
    LIST_FREE(linker.edges);
    for (size_t i = 0; i < G_N_ELEMENTS(linker.whole); i++)
        g_clear_pointer(&linker.whole[i], g_hash_table_destroy);
}
