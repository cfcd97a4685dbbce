/* definitions.c - the ways to define nodes: a server's nodes file, Alea's machines, and qmgr. */
#include "import/formats.h"
#include "text/host_list.h"

#include <string.h>

#define BLANKS " \t"

/* An attribute as in np=4, properties += ib or note="bad disk"; or a bare word, with no value. */
struct setting {
    char *key, *value;
    enum host_change change;
};

/* Cuts the next setting out of the text. An unquoted value ends at one of ends. */
static bool next_setting(char **text, const char *ends, struct setting *setting)
{
    char *key = *text + strspn(*text, BLANKS ",");
    char *key_end = key + strcspn(key, BLANKS ",=");
    char *sign = key_end + strspn(key_end, BLANKS);

    if (!*key || *key == '#')
        return false;
    if (key_end > key && *key_end == '=' && strchr("+-", key_end[-1]))
        sign = --key_end;
    *setting = (struct setting){ .key = key, .change = HOST_SET };
    if ((*sign == HOST_ADD || *sign == HOST_REMOVE) && sign[1] == '=')
        setting->change = (enum host_change)(*sign++);

    char *end = key_end;
    if (*sign == '=') {
        char *value = sign + 1 + strspn(sign + 1, BLANKS);
        const bool quoted = *value == '"' || *value == '\'';

        end = quoted ? strchrnul(value + 1, *value) : value + strcspn(value, ends);
        setting->value = value + quoted;
    }
    *text = end + (*end != '\0');
    *end = *key_end = '\0';
    if (setting->value)
        g_strchomp(setting->value);
    return true;
}

static int change_hosts(struct inventory *inventory, const GPtrArray *names,
                        const struct setting *setting, struct error *err)
{
    for (guint i = 0; i < names->len; i++) {
        struct host *host = inventory_host(inventory, names->pdata[i], err);

        if (!host || host_change(host, setting->key, setting->change, setting->value, err) < 0)
            return -1;
    }
    return 0;
}

static char *cut_word(char **text)
{
    char *word = *text + strspn(*text, BLANKS);
    char *end = word + strcspn(word, BLANKS);

    *text = end + (*end != '\0');
    *end = '\0';
    return word;
}

/* ---- The nodes file ---- */

static int read_node_line(struct inventory *inventory, char *line, GHashTable *listed,
                          struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    char *word = cut_word(&line);
    struct setting setting = { "np", "1", HOST_SET };

    if (!*word || *word == '#')
        return 0;
    /* The mark of a time-shared node. */
    if (g_str_has_suffix(word, ":ts"))
        *strrchr(word, ':') = '\0';
    if (host_list_expand(word, names, TOPOLOGY_MAX_NODES, err) < 0)
        return -1;
    do {
        if (!setting.value)
            setting = (struct setting){ "properties", setting.key, HOST_ADD };
        if (change_hosts(inventory, names, &setting, err) < 0)
            return -1;
    } while (next_setting(&line, BLANKS, &setting));
    for (guint i = 0; i < names->len; i++)
        if (!g_hash_table_add(listed, g_strdup(names->pdata[i])))
            return error_set(err, ERR_INVALID,
                             "node %s is listed twice; np=N gives a node several cores",
                             (char *)names->pdata[i]);
    return 0;
}

/* Torque would take a title's first word for a node, and the others for its properties. */
static bool is_title(const char *line)
{
    return !strchr(line, '=') &&
           !g_regex_match_simple("^\\h*($|#|[\\w.-]+\\h*$|[\\w.-]*[\\d[])", line, G_REGEX_RAW, 0);
}

int read_nodes_file(struct dump *dump, struct error *err)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        if (g_hash_table_size(listed) == 0 && is_title(line))
            dump_stray(dump, lines_number(dump->lines));
        else if (read_node_line(dump->inventory, line, listed, err) < 0)
            return lines_blame(dump->lines, err);
    }
    return status;
}

/* ---- Alea's machines ---- */

/* A line has a cluster's number, name, nodes, cores of each, speed, and KiB of each. */
static int read_cluster(struct inventory *inventory, char **words, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *memory = g_strconcat(words[5], "kb", NULL);
    g_autofree char *property = g_strconcat("cl_", words[1], NULL);
    const struct setting settings[] = { { "np", words[3], HOST_SET },
                                        { "resources_available.mem", memory, HOST_SET },
                                        { "properties", property, HOST_SET } };
    int64_t count;

    if (parse_integer(words[2], 0, TOPOLOGY_MAX_NODES, &count, err) < 0)
        return -1;
    for (int32_t i = 1; i <= count; i++)
        g_ptr_array_add(names, g_strdup_printf("%s%d", words[1], i));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (change_hosts(inventory, names, &settings[i], err) < 0)
            return -1;
    return 0;
}

int read_alea_machines(struct dump *dump, struct error *err)
{
    bool has_speed = false;
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        char *words[6];

        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            words[i] = cut_word(&line);
        if (!*words[0] || *words[0] == ';')
            continue;
        has_speed = has_speed || (*words[5] && strcmp(words[4], "1") != 0);
        if (!*words[5])
            dump_stray(dump, lines_number(dump->lines));
        else if (read_cluster(dump->inventory, words, err) < 0)
            return lines_blame(dump->lines, err);
    }
    if (has_speed)
        g_ptr_array_add(dump->notes, g_strdup("the machines' speeds are ignored, for a trace has "
                                              "the run times that they gave"));
    return status;
}

/* ---- qmgr ---- */

static bool abbreviates(const char *word, const char *whole)
{
    return *word && g_ascii_strncasecmp(word, whole, strlen(word)) == 0;
}

static int read_node_command(struct inventory *inventory, char *text, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = g_strsplit(cut_word(&text), ",", -1);
    struct setting setting, before = { 0 };

    if (!*words)
        return error_set(err, ERR_INVALID, "the node's name is missing");
    for (char **word = words; *word; word++) {
        g_ptr_array_add(names, g_strndup(*word, strcspn(*word, "@")));
        if (!inventory_host(inventory, names->pdata[names->len - 1], err))
            return -1;
    }
    /* A print-out does not quote these two, whose commas are therefore their own. */
    text += strspn(text, BLANKS);

    const bool free_text = g_str_has_prefix(text, "status") || g_str_has_prefix(text, "note");
    while (next_setting(&text, free_text ? "" : ",", &setting)) {
        /* As in properties=a,b. */
        if (!setting.value && before.key && g_str_equal(before.key, "properties"))
            setting = (struct setting){ before.key, setting.key,
                                        before.change == HOST_SET ? HOST_ADD : before.change };
        if (setting.value && change_hosts(inventory, names, &setting, err) < 0)
            return -1;
        before = setting;
    }
    return 0;
}

static void note_the_rest(const struct dump *dump, int32_t queues, bool has_nodes)
{
    const char *name = lines_name(dump->lines);
    g_autofree char *file =
        g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_shell_quote(name) : g_strdup("FILE");
    g_autofree char *command = has_nodes || g_str_has_suffix(name, ".gz")
                                   ? g_strdup_printf("zgrep -Eiv '^ *[a-z]+ +n' %s | qmgr", file)
                                   : g_strconcat("qmgr < ", file, NULL);

    g_ptr_array_add(dump->notes,
                    g_strdup_printf("a grid file cannot hold the %d queue%s and the server's "
                                    "settings in %s; once the system is up, load them with: %s",
                                    queues, queues == 1 ? "" : "s", name, command));
}

int read_qmgr(struct dump *dump, struct error *err)
{
    bool has_nodes = false, has_more = false;
    int32_t queues = 0;
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        const char *verb = cut_word(&line);
        const char *object = cut_word(&line);

        if (!*verb || *verb == '#')
            continue;
        if (!abbreviates(verb, "create") && !abbreviates(verb, "set")) {
            dump_stray(dump, lines_number(dump->lines));
        } else if (abbreviates(object, "nodes")) {
            has_nodes = true;
            if (read_node_command(dump->inventory, line, err) < 0)
                return lines_blame(dump->lines, err);
        } else {
            has_more = true;
            queues += abbreviates(verb, "create") && abbreviates(object, "queues");
        }
    }
    if (has_more)
        note_the_rest(dump, queues, has_nodes);
    return status;
}
