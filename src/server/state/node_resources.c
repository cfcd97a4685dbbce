#include "server/state/node_resources.h"

#include "batch/attributes/custom_resources.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "resource/amounts.h"

#include <string.h>

#define AVAILABLE "resources_available"

static int read_sharing(struct node *node, const char *word, struct error *err)
{
    if (!word || word_listed("default_shared", word))
        node->sharing = SHARING_AS_ASKED;
    else if (word_listed("default_excl default_exclhost", word))
        node->sharing = SHARING_ON_REQUEST;
    else if (word_listed("force_excl force_exclhost", word))
        node->sharing = SHARING_NEVER;
    else if (word_listed("ignore_excl force_shared", word))
        node->sharing = SHARING_ALWAYS;
    else
        return error_set_pbs(
            err, PBSE_BADNDATVAL,
            "sharing = %.100s: set default_shared, default_excl, default_exclhost, "
            "force_excl, force_exclhost or ignore_excl",
            word);
    return 0;
}

/* One that nobody has declared is taken for a list, as a site's print-out may lack that line. */
static void add_words(GString *values, const struct attribute *item, bool is_list)
{
    g_auto(GStrv) words = g_strsplit(item->value, is_list ? "," : "\n", -1);

    for (char **word = words; *word; word++)
        g_string_append_printf(values, "%s%s=%s", values->len ? " " : "",
                               item->resource ? item->resource : item->name,
                               g_strdelimit(g_strstrip(*word), " ", '\t'));
}

int node_resources_read(struct node *node, const struct attribute_list *attributes,
                        const struct attribute_list *server, struct error *err)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) consumables = g_string_new(NULL);

    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *item = &attributes->items[i];

        if (strcmp(item->name, "queue") == 0)
            add_words(values, item, false);
        if (strcmp(item->name, AVAILABLE) != 0 || word_listed(BUILT_IN_RESOURCES, item->resource))
            continue;

        const struct custom_resource resource = custom_resource_find(server, item->resource);
        int64_t amount = 0;

        if (custom_check_value(server, item->resource, item->value, err) < 0)
            return -1;
        if (!custom_amount(resource, item->value, &amount))
            add_words(values, item, resource.type != CUSTOM_STRING);
        else if (custom_is_number(resource))
            amounts_append(resource.node_counted ? consumables : values, item->resource, amount);
        else if (amount)
            g_string_append_printf(values, "%s%s=True", values->len ? " " : "", item->resource);
    }
    node->values = values->len ? g_intern_string(values->str) : NULL;
    node->consumables = consumables->len ? g_intern_string(consumables->str) : NULL;
    return read_sharing(node, attributes_value(attributes, "sharing", NULL), err);
}

void node_resources_describe(const struct node *node, struct attribute_list *attributes)
{
    g_auto(GStrv) entries = g_strsplit(node->consumables ? node->consumables : "", " ", -1);

    for (char **entry = entries; *entry; entry++) {
        char *value = *entry;
        const char *name = strsep(&value, "=");

        if (!attributes_find(attributes, AVAILABLE, name))
            list_add(attributes, AVAILABLE, name, value);
    }
}
