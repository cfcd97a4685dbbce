#include "base/tree.h"

#include "lib/base/units.h"

#include <string.h>

#define USUAL_NODES 20
#define DEPTH_MAX 16

void tree_init(struct tree *tree)
{
    *tree =
        (struct tree){ g_new(struct tree_node, USUAL_NODES), 1, USUAL_NODES, g_string_new(NULL) };
    tree->nodes[TREE_ROOT] = (struct tree_node){ NULL, 0, TREE_OBJECT, NONE, NONE, NONE, NONE };
}

void tree_clear(struct tree *tree)
{
    g_free(tree->nodes);
    if (tree->text)
        g_string_free(tree->text, true);
}

/* ---- Children ---- */

int32_t tree_member(const struct tree *tree, int32_t object, const char *name)
{
    if (object == NONE || tree->nodes[object].kind != TREE_OBJECT)
        return NONE;

    int32_t child = tree->nodes[object].first;

    while (child != NONE &&
           (*tree->nodes[child].name != *name || strcmp(tree->nodes[child].name, name) != 0))
        child = tree->nodes[child].next;
    return child;
}

static int32_t seek_child(struct tree *tree, struct tree_node *parent, int32_t place)
{
    if (place < parent->recent_place) {
        parent->recent = parent->first;
        parent->recent_place = 0;
    }
    for (; parent->recent_place < place; parent->recent_place++)
        parent->recent = tree->nodes[parent->recent].next;
    return parent->recent;
}

int32_t tree_item(struct tree *tree, int32_t list, int32_t place)
{
    if (list == NONE || tree->nodes[list].kind != TREE_LIST || place >= tree->nodes[list].number)
        return NONE;
    return seek_child(tree, &tree->nodes[list], place);
}

int32_t tree_add(struct tree *tree, int32_t parent, const char *name, enum tree_kind kind)
{
    if (tree->count == tree->capacity) {
        tree->capacity *= 2;
        tree->nodes = g_renew(struct tree_node, tree->nodes, (gsize)tree->capacity);
    }

    const int32_t child = tree->count++;
    struct tree_node *above = &tree->nodes[parent];

    tree->nodes[child] = (struct tree_node){ name, 0, kind, NONE, NONE, NONE, NONE };
    if (above->number == 0)
        above->first = child;
    else
        tree->nodes[seek_child(tree, above, (int32_t)above->number - 1)].next = child;
    above->recent = child;
    above->recent_place = (int32_t)above->number++;
    return child;
}

void tree_add_number(struct tree *tree, int32_t parent, const char *name, int64_t number)
{
    const int32_t child = tree_add(tree, parent, name, TREE_NUMBER);

    tree->nodes[child].number = number;
}

void tree_add_text(struct tree *tree, int32_t parent, const char *name, const char *text)
{
    const int32_t child = tree_add(tree, parent, name, TREE_TEXT);

    tree->nodes[child].number = (int64_t)tree->text->len;
    g_string_append_len(tree->text, text, (gssize)strlen(text) + 1);
}

/* ---- Writing ---- */

static char *print_string(char *at, const char *text)
{
    *at++ = '"';
    for (; *text; *at++ = *text++)
        if (*text == '"' || *text == '\\')
            *at++ = '\\';
    *at++ = '"';
    return at;
}

static char *print_node(char *at, const struct tree *tree, int32_t index)
{
    const struct tree_node *node = &tree->nodes[index];

    if (node->name) {
        *at++ = '"';
        at = stpcpy(at, node->name);
        *at++ = '"';
        *at++ = ':';
    }
    if (node->kind == TREE_NUMBER)
        return print_integer(at, node->number);
    if (node->kind == TREE_TEXT)
        return print_string(at, tree_text(tree, index));
    *at++ = node->kind == TREE_LIST ? '[' : '{';
    for (int32_t child = node->first; child != NONE; child = tree->nodes[child].next) {
        if (child != node->first)
            *at++ = ',';
        at = print_node(at, tree, child);
    }
    *at++ = node->kind == TREE_LIST ? ']' : '}';
    return at;
}

char *tree_format(const struct tree *tree)
{
    size_t most = 2 * tree->text->len;

    for (int32_t i = 0; i < tree->count; i++)
        most += (tree->nodes[i].name ? strlen(tree->nodes[i].name) : 0) +
                sizeof "'':-9223372036854775808,";

    char *text = g_malloc(most);

    *print_node(text, tree, TREE_ROOT) = '\0';
    return text;
}

/* ---- Reading. Each function returns the end of what it read, or NULL. ---- */

static char *skip_space(char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

/* Leaves the text in place after the opening quote. */
static char *read_text(char *at)
{
    if (*at++ != '"')
        return NULL;

    char *out = at;

    for (; *at != '"'; *out++ = *at++)
        if (!*at || (*at == '\\' && *++at != '\\' && *at != '"'))
            return NULL;
    *out = '\0';
    return at + 1;
}

static char *read_number(char *at, int64_t *number)
{
    const int64_t sign = *at == '-' ? -1 : 1;
    const char *digits = at += sign < 0;

    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, sign * (*at - '0'), number))
            return NULL;
    return at > digits ? at : NULL;
}

static char *read_name(char *at)
{
    at = read_text(at);
    at = at ? skip_space(at) : NULL;
    return at && *at == ':' ? skip_space(at + 1) : NULL;
}

static char *read_children(char *at, struct tree *tree, int32_t parent, int32_t depth)
{
    const char closer = *at == '{' ? '}' : ']';

    tree->nodes[parent].kind = closer == '}' ? TREE_OBJECT : TREE_LIST;
    if (*skip_space(at + 1) == closer)
        return skip_space(at + 1) + 1;
    do {
        at = skip_space(at + 1);

        const char *name = closer == '}' ? at + 1 : NULL;

        at = name ? read_name(at) : at;
        if (!at || depth == DEPTH_MAX)
            return NULL;

        const int32_t child = tree_add(tree, parent, name, *at == '"' ? TREE_TEXT : TREE_NUMBER);

        if (*at == '{' || *at == '[') {
            at = read_children(at, tree, child, depth + 1);
        } else if (*at == '"') {
            tree->nodes[child].number = at + 1 - tree->text->str;
            at = read_text(at);
        } else {
            at = read_number(at, &tree->nodes[child].number);
        }
        at = at ? skip_space(at) : NULL;
    } while (at && *at == ',');
    return at && *at == closer ? at + 1 : NULL;
}

bool tree_parse(struct tree *tree, const char *text, size_t length)
{
    tree_init(tree);

    char *at = skip_space(g_string_append_len(tree->text, text, (gssize)length)->str);

    at = *at == '{' ? read_children(at, tree, TREE_ROOT, 0) : NULL;
    return at && skip_space(at) == tree->text->str + length;
}
