/* tree.h - the JSON of a stored row, as a tree in one array. It has objects, lists, integers, and
 * strings that escape nothing but quotes and backslashes. A server writes three rows for each job
 * and reads them all at a restart, and jansson's trees cost ten times as much. */
#ifndef PBSGRID_BASE_TREE_H
#define PBSGRID_BASE_TREE_H

#include "base/index_list.h"

#include <glib.h>
#include <stdbool.h>

#define TREE_ROOT 0

enum tree_kind { TREE_OBJECT, TREE_LIST, TREE_NUMBER, TREE_TEXT };

struct tree_node {
    const char *name; /* NULL in a list */
    int64_t number;   /* for a text, where it begins in tree.text; else how many children */
    enum tree_kind kind;
    int32_t first, next;
    int32_t recent, recent_place; /* the child that was last added or looked up */
};

typedef struct tree {
    struct tree_node *nodes;
    int32_t count, capacity;
    GString *text;
} tree_t;

/* Makes an empty object. */
void tree_init(struct tree *tree);
/* False unless the text is one object. The tree must be cleared either way. */
bool tree_parse(struct tree *tree, const char *text, size_t length);
void tree_clear(struct tree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tree_t, tree_clear)

/* The caller frees the text. */
char *tree_format(const struct tree *tree);

/* Returns the new last child. The name is borrowed, and needs no escapes. */
int32_t tree_add(struct tree *tree, int32_t parent, const char *name, enum tree_kind kind);
void tree_add_number(struct tree *tree, int32_t parent, const char *name, int64_t number);
void tree_add_text(struct tree *tree, int32_t parent, const char *name, const char *text);

/* Each takes NONE for a parent, and returns NONE if there is no such child. */
int32_t tree_member(const struct tree *tree, int32_t object, const char *name);
int32_t tree_item(struct tree *tree, int32_t list, int32_t place); /* quick in ascending order */

static inline const char *tree_text(const struct tree *tree, int32_t node)
{
    return tree->text->str + tree->nodes[node].number;
}

#endif
