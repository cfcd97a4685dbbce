#include "import/inventory.h"

#include "import/host.h"
#include "lib/script/job_values.h"
#include "lib/wire/node_status.h"
#include "text/host_list.h"
#include "workload/accounting/accounting_record.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.[]"
#define ASSIGNED_PREFIX "resources_assigned."
/* PBS Pro counts these on every node, and jobs are not placed by them here. */
#define OWN_AMOUNTS BUILT_IN_RESOURCES " accelerator_memory hbmem naccelerators netwins"
#define PROPERTIES_MAX 1000
/* What PBS Pro shows for a host whose vnodes differ. */
#define VARIOUS "<various>"

static void host_destroy(void *item)
{
    struct host *host = item;

    g_free(host->name);
    g_free(host->arch);
    g_free(host->os);
    g_free(host->used_properties);
    g_free(host->machine);
    g_free(host->board_cores);
    g_free(host->board_gpus);
    g_ptr_array_unref(host->properties);
    g_ptr_array_unref(host->unused);
    g_ptr_array_unref(host->assigned);
    g_clear_pointer(&host->amounts, g_hash_table_destroy);
    g_free(host);
}

struct inventory *inventory_create(void)
{
    struct inventory *inventory = g_new(struct inventory, 1);

    *inventory = (struct inventory){ g_ptr_array_new_with_free_func(host_destroy),
                                     g_hash_table_new(g_str_hash, g_str_equal) };
    return inventory;
}

void inventory_destroy(struct inventory *inventory)
{
    if (!inventory)
        return;
    g_hash_table_destroy(inventory->by_name);
    g_ptr_array_unref(inventory->hosts);
    g_free(inventory);
}

struct host *inventory_host(struct inventory *inventory, const char *name, struct error *err)
{
    struct host *host = g_hash_table_lookup(inventory->by_name, name);

    if (host)
        return host;
    if (!g_ascii_isalnum(*name) || name[strspn(name, NAME_CHARACTERS)] ||
        strlen(name) > HOST_NAME_MAX_LENGTH) {
        g_autofree char *shown = g_strescape(name, NULL);

        error_set(err, ERR_INVALID, "\"%.80s\" is not a node's name", shown);
        return NULL;
    }
    if (inventory->hosts->len == TOPOLOGY_MAX_NODES) {
        error_set(err, ERR_LIMIT, "a grid may have at most %d nodes", TOPOLOGY_MAX_NODES);
        return NULL;
    }
    host = g_new(struct host, 1);
    *host = (struct host){ .name = g_strdup(name),
                           .cores = { UNKNOWN, UNKNOWN, UNKNOWN },
                           .gpus = UNKNOWN,
                           .memory = UNKNOWN,
                           .boards = UNKNOWN,
                           .properties = g_ptr_array_new_with_free_func(g_free),
                           .assigned = g_ptr_array_new_with_free_func(g_free),
                           .unused = g_ptr_array_new_with_free_func(g_free) };
    g_ptr_array_add(inventory->hosts, host);
    g_hash_table_insert(inventory->by_name, host->name, host);
    return host;
}

/* ---- Attributes ---- */

static int change_count(int64_t *count, enum host_change change, const char *value,
                        struct error *err)
{
    int64_t number;

    if (parse_integer(value, 0, TOPOLOGY_MAX_CORES, &number, err) < 0)
        return -1;
    if (change != HOST_SET)
        number = MAX(*count, 0) + (change == HOST_ADD ? number : -number);
    *count = CLAMP(number, 0, TOPOLOGY_MAX_CORES);
    return 0;
}

static int change_properties(struct host *host, enum host_change change, const char *value,
                             struct error *err)
{
    g_auto(GStrv) words = g_strsplit_set(value, ", \t\r\n", -1);

    if (change == HOST_SET)
        g_ptr_array_set_size(host->properties, 0);
    for (char **word = words; *word; word++) {
        guint index;
        const bool present =
            g_ptr_array_find_with_equal_func(host->properties, *word, g_str_equal, &index);

        if (present && change == HOST_REMOVE)
            g_ptr_array_remove_index(host->properties, index);
        else if (!present && change != HOST_REMOVE && **word)
            g_ptr_array_add(host->properties, g_strdup(*word));
        if (host->properties->len > PROPERTIES_MAX)
            return error_set(err, ERR_LIMIT, "a node may have at most %d", PROPERTIES_MAX);
    }
    return 0;
}

static void replace_text(char **text, const char *value)
{
    g_free(*text);
    *text = *value ? g_strdup(value) : NULL;
}

static int read_memory(struct host *host, const char *text, struct error *err)
{
    int64_t size;

    if (parse_size(text, &size, err) < 0)
        return -1;
    host->memory = size == STATUS_UNLIMITED_MEMORY ? UNLIMITED : size;
    return 0;
}

/* What the mom reports. Its messages hold commas and any words, so a piece that cannot be read is
 * no error. */
static void read_status(struct host *host, const char *status)
{
    g_auto(GStrv) pieces = g_strsplit(status, ",", -1);

    for (char **piece = pieces; *piece; piece++) {
        char *value = g_strstrip(*piece);
        const char *name = strsep(&value, "=");

        if (!value)
            continue;
        if (g_str_equal(name, "physmem"))
            read_memory(host, value, NULL);
        else if (g_str_equal(name, "ncpus"))
            change_count(&host->cores[CORES_DETECTED], HOST_SET, value, NULL);
        else if (g_str_equal(name, "opsys"))
            replace_text(&host->os, value);
        else if (g_str_equal(name, "arch"))
            replace_text(&host->arch, value);
    }
}

static void set_aside(struct host *host, const char *prefix, const char *name)
{
    g_autofree char *whole = g_strconcat(prefix, name, NULL);

    if (host->unused->len < PROPERTIES_MAX &&
        !g_ptr_array_find_with_equal_func(host->unused, whole, g_str_equal, NULL))
        g_ptr_array_add(host->unused, g_steal_pointer(&whole));
}

/* Each word of the value becomes the property NAME=WORD, which is what a request for it needs.
 * An amount is kept, in case some node shows that jobs use it up. */
static int change_label(struct host *host, const char *prefix, const char *name,
                        enum host_change change, const char *value, struct error *err)
{
    g_auto(GStrv) words = g_strsplit(value, ",", -1);

    for (char **word = words; *word; word++) {
        g_autofree char *property = g_strconcat(name, "=", g_strstrip(*word), NULL);
        int64_t amount = 0;
        const bool is_amount = parse_size(*word, &amount, NULL) == 0;

        if (!**word || g_ascii_strcasecmp(*word, "false") == 0 || (is_amount && amount == 0))
            continue;
        if (is_amount && *prefix && resource_name_is_sound(name) &&
            host->unused->len < PROPERTIES_MAX)
            *host_amount(host, name) = amount;
        if ((is_amount && *prefix) || property[strspn(property, NAME_CHARACTERS "=")])
            set_aside(host, prefix, name);
        else if (change_properties(host, change == HOST_REMOVE ? change : HOST_ADD, property, err) <
                 0)
            return -1;
    }
    return 0;
}

static int change_resource(struct host *host, const char *resource, enum host_change change,
                           const char *value, struct error *err)
{
    /* PBS Pro writes @VNODE for an amount that is counted at another vnode. */
    const char *amount = *value == '@' ? "0" : value;

    if (g_str_equal(resource, "vnode"))
        host->summed = g_str_equal(value, VARIOUS);
    if (g_str_equal(value, VARIOUS))
        return 0;
    if (g_str_equal(resource, "host"))
        replace_text(&host->machine, value);
    if (g_str_equal(resource, "ncpus"))
        return change_count(&host->cores[CORES_STATED], change, amount, err);
    if (g_str_equal(resource, "ngpus"))
        return change_count(&host->gpus, change, amount, err);
    if (g_str_equal(resource, "mem"))
        return read_memory(host, amount, err);
    if (g_str_equal(resource, "vntype"))
        return change_properties(host, HOST_ADD, value, err);
    if (g_ascii_strcasecmp(value, "true") == 0)
        return change_properties(host, HOST_ADD, resource, err);
    if (g_str_equal(resource, "arch"))
        replace_text(&host->arch, value);
    return word_listed("vnode host arch", resource)
               ? 0
               : change_label(host, RESOURCE_PREFIX, resource, change, value, err);
}

static int change_attribute(struct host *host, const char *attribute, enum host_change change,
                            const char *value, struct error *err)
{
    if (g_ascii_strncasecmp(attribute, RESOURCE_PREFIX, strlen(RESOURCE_PREFIX)) == 0)
        return change_resource(host, attribute + strlen(RESOURCE_PREFIX), change, value, err);
    if (g_str_has_prefix(attribute, ASSIGNED_PREFIX) &&
        !word_listed(OWN_AMOUNTS, attribute + strlen(ASSIGNED_PREFIX)))
        g_ptr_array_add(host->assigned, g_strdup(attribute + strlen(ASSIGNED_PREFIX)));
    if (g_str_equal(value, VARIOUS))
        return 0;
    if (g_str_equal(attribute, "partition"))
        return change_label(host, "", attribute, change, value, err);
    if ((word_listed("queue priority Priority max_running max_user_run max_group_run mics "
                     "no_multinode_jobs",
                     attribute) &&
         !word_listed("0 False", value)) ||
        (g_str_equal(attribute, "sharing") && strstr(value, "excl") &&
         !g_str_has_prefix(value, "ignore")))
        set_aside(host, "", attribute);
    if (word_listed("num_node_boards num_numa_nodes", attribute))
        return change_count(&host->boards, change, value, err);
    if (word_listed("numa_board_str numa_node_str", attribute))
        replace_text(&host->board_cores, value);
    if (g_str_equal(attribute, "numa_gpu_node_str"))
        replace_text(&host->board_gpus, value);
    if (g_ascii_strcasecmp(attribute, "np") == 0)
        return change_count(&host->cores[CORES_STATED], change, value, err);
    if (g_ascii_strcasecmp(attribute, "pcpus") == 0)
        return change_count(&host->cores[CORES_DETECTED], change, value, err);
    if (g_ascii_strcasecmp(attribute, "gpus") == 0)
        return change_count(&host->gpus, change, value, err);
    if (g_ascii_strcasecmp(attribute, "properties") == 0)
        return change_properties(host, change, value, err);
    if (g_ascii_strcasecmp(attribute, "status") == 0)
        read_status(host, value);
    if (g_ascii_strcasecmp(attribute, "state") == 0) {
        const bool named = strstr(value, "offline") || strstr(value, "down");

        if (named || change == HOST_SET)
            host->unavailable = named && change != HOST_REMOVE;
    }
    return 0;
}

int host_change(struct host *host, const char *attribute, enum host_change change,
                const char *value, struct error *err)
{
    if (change_attribute(host, attribute, change, value, err) == 0)
        return 0;
    return error_prefix(err, "%s of node %s: ", attribute, host->name);
}

/* ---- Evidence from jobs ---- */

int inventory_add_use(struct inventory *inventory, const struct node *used, struct error *err)
{
    struct host *host = inventory_host(inventory, used->name, err);

    if (!host)
        return -1;
    host->cores[CORES_USED] = MAX(host->cores[CORES_USED], used->cores);
    host->used_gpus = MAX(host->used_gpus, used->gpus);
    if (used->memory != UNLIMITED)
        host->used_memory = MAX(host->used_memory, used->memory);
    if (used->properties)
        replace_text(&host->used_properties, used->properties);
    return 0;
}

int inventory_add_job(struct inventory *inventory, const char *exec_host, bool running,
                      struct error *err)
{
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct host_share));
    g_autofree char *text = g_strdup(exec_host);
    struct names *names = names_create();
    int status = accounting_parse_hosts(text, names, shares)
                     ? 0
                     : error_set(err, ERR_INVALID, "exec_host cannot be read: %.80s", exec_host);

    for (guint i = 0; status == 0 && i < shares->len; i++) {
        const struct host_share *share = &g_array_index(shares, struct host_share, i);
        struct host *host = inventory_host(inventory, names_text(names, share->host), err);

        if (!host) {
            status = -1;
            break;
        }
        host->busy += running ? share->cores : 0;
        host->cores[CORES_USED] =
            MAX(MAX(host->cores[CORES_USED], host->busy), MAX(share->cores, share->top_slot + 1));
    }
    names_destroy(names);
    return status;
}
