#include "server/state/nodes_file.h"

#include "live/folder.h"

#include <string.h>
#include <sys/stat.h>

#define PATH FOLDER_PRIVATE "/nodes"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The sum tells an edited file from one that a crash has left out of date. */
static char *with_heading(const char *body)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, -1);

    return g_strdup_printf("# Edit this file only while the system is down. (%.16s)\n%s", sum,
                           body);
}

void nodes_file_write(struct nodes *nodes)
{
    if (!nodes->reshaped)
        return;

    g_autoptr(GString) body = g_string_new(NULL);
    for (int32_t i = 0; i < nodes->topology->node_count; i++) {
        const struct node *node = &nodes->topology->nodes[i];

        g_string_append_printf(body, "%s np=%d", node->name, node->cores);
        if (node->gpus)
            g_string_append_printf(body, " gpus=%d", node->gpus);
        if (node->properties && *node->properties)
            g_string_append_printf(body, " %s", node->properties);
        g_string_append_c(body, '\n');
    }

    g_autofree char *text = with_heading(body->str);
    nodes->reshaped = !g_file_set_contents_full(PATH, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                                S_IRUSR | S_IWUSR, NULL);
}

static void clear_line(void *data)
{
    struct node_line *line = data;

    g_free(line->name);
    attributes_clear(&line->attributes);
}

static void read_line(GArray *lines, char *text, int number)
{
    struct node_line line = { .number = number };
    g_autoptr(GString) properties = g_string_new(NULL);
    char *rest = strsep(&text, "#");

    list_add(&line.attributes, "np", NULL, "1");
    list_add(&line.attributes, "gpus", NULL, "0");
    for (const char *word; (word = strsep(&rest, " \t\r"));) {
        g_autofree char *key = g_strndup(word, strcspn(word, "="));

        if (*word && !line.name)
            line.name = g_strdup(word);
        else if (strchr(word, '=') && attribute_find(node_attributes, key))
            list_add(&line.attributes, key, NULL, word + strlen(key) + 1);
        else
            g_string_append_printf(properties, ",%s", word);
    }
    list_add(&line.attributes, "properties", NULL, properties->str);
    if (line.name)
        g_array_append_val(lines, line);
    else
        clear_line(&line);
}

static bool is_edited(const char *text)
{
    const char *body = strchr(text, '\n');
    g_autofree char *unedited = with_heading(body ? body + 1 : "");

    return strcmp(text, unedited) != 0;
}

int nodes_file_read(struct nodes *nodes, const struct node_change *change, struct error *err)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct node_line));
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = NULL;

    nodes->reshaped = true;
    if (!g_file_get_contents(PATH, &text, NULL, &failure))
        return failure->code == G_FILE_ERROR_NOENT
                   ? 0
                   : error_set(err, ERR_SYSTEM, "%s", failure->message);
    if (!is_edited(text))
        return 0;

    char *rest = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    g_array_set_clear_func(lines, clear_line);
    for (int number = 1; rest; number++)
        read_line(lines, strsep(&rest, "\n"), number);
    return nodes_replace(nodes, change, lines, err) < 0 ? error_prefix(err, PATH ": ") : 1;
}
