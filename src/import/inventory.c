#include "import/inventory.h"

#include "import/host_parts.h"
#include "lib/script/job_values.h"
#include "text/host_list.h"
#include "workload/accounting/accounting_record.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.[]"
#define RESOURCE_PREFIX "resources_available."
#define PROPERTIES_MAX 1000
/* What PBS Pro shows for a host whose vnodes differ. */
#define VARIOUS "<various>"

struct inventory {
    GPtrArray *hosts;
    GHashTable *by_name;
};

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
                           .properties = g_ptr_array_new_with_free_func(g_free) };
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

/* What the mom reports. Its messages hold commas and any words, so a piece that cannot be read is
 * no error. */
static void read_status(struct host *host, const char *status)
{
    g_auto(GStrv) pieces = g_strsplit(status, ",", -1);

    for (char **piece = pieces; *piece; piece++) {
        char *value = g_strstrip(*piece);
        const char *name = strsep(&value, "=");
        int64_t size;

        if (!value)
            continue;
        if (g_str_equal(name, "physmem") && parse_size(value, &size, NULL) == 0)
            host->memory = size;
        else if (g_str_equal(name, "ncpus"))
            change_count(&host->cores[CORES_DETECTED], HOST_SET, value, NULL);
        else if (g_str_equal(name, "opsys"))
            replace_text(&host->os, value);
        else if (g_str_equal(name, "arch"))
            replace_text(&host->arch, value);
    }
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
        return parse_size(amount, &host->memory, err);
    if (g_str_equal(resource, "vntype"))
        return change_properties(host, HOST_ADD, value, err);
    if (g_ascii_strcasecmp(value, "true") == 0)
        return change_properties(host, HOST_ADD, resource, err);
    if (g_str_equal(resource, "arch"))
        replace_text(&host->arch, value);
    return 0;
}

static int change_attribute(struct host *host, const char *attribute, enum host_change change,
                            const char *value, struct error *err)
{
    if (g_ascii_strncasecmp(attribute, RESOURCE_PREFIX, strlen(RESOURCE_PREFIX)) == 0)
        return change_resource(host, attribute + strlen(RESOURCE_PREFIX), change, value, err);
    if (g_str_equal(value, VARIOUS))
        return 0;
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

/* ---- The site ---- */

static enum core_source best_source(const struct host *host)
{
    enum core_source source = CORES_STATED;

    while (source < CORE_SOURCES && host->cores[source] == UNKNOWN)
        source++;
    return source;
}

static char *join_properties(const struct host *host)
{
    GString *words = g_string_new(NULL);

    for (guint i = 0; i < host->properties->len; i++)
        g_string_append_printf(words, "%s%s", i ? " " : "", (char *)host->properties->pdata[i]);
    return g_string_free(words, words->len == 0);
}

static char *kind_of(const struct host *host, bool exactly)
{
    g_autofree char *properties = exactly ? join_properties(host) : NULL;

    return g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                           host->cores[CORES_STATED], host->gpus, properties ? properties : "");
}

/* What the user is told about the site's nodes. */
struct remarks {
    GString *unavailable;
    int32_t coreless, guessed, from_jobs, borrowed, measured, unmeasured;
};

/* A node that is down reports no memory, and without a limit would draw every large job. */
static void borrow_memory(const GPtrArray *nodes, bool exactly, struct remarks *remarks)
{
    g_autoptr(GHashTable) kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = nodes->len; i-- > 0;) {
        struct host *host = nodes->pdata[i];

        if (host->memory > 0 && host->cores[CORES_STATED] > 0)
            g_hash_table_insert(kinds, kind_of(host, exactly), host);
    }
    for (guint i = 0; i < nodes->len; i++) {
        struct host *host = nodes->pdata[i];
        g_autofree char *kind = host->memory > 0 ? NULL : kind_of(host, exactly);
        const struct host *twin = kind ? g_hash_table_lookup(kinds, kind) : NULL;

        if (!twin)
            continue;
        host->memory = twin->memory;
        if (!host->os)
            host->os = g_strdup(twin->os);
        remarks->borrowed++;
    }
}

static void adopt_use(struct host *host)
{
    if (best_source(host) != CORES_USED)
        return;
    host->gpus = host->gpus == UNKNOWN ? host->used_gpus : host->gpus;
    host->memory = host->memory > 0 ? host->memory : host->used_memory;
    if (host->properties->len == 0 && host->used_properties)
        change_properties(host, HOST_ADD, host->used_properties, NULL);
}

static int add_node(const struct host *host, struct topology *grid, int32_t site,
                    struct remarks *remarks, struct error *err)
{
    const enum core_source source = best_source(host);
    g_autofree char *properties = join_properties(host);
    const struct node node = { .name = host->name,
                               .site = site,
                               .cores = source == CORE_SOURCES
                                            ? 1
                                            : (int32_t)MIN(host->cores[source], INT32_MAX),
                               .gpus = (int32_t)MAX(host->gpus, 0),
                               .speed = FACTOR_ONE,
                               .memory = host->memory > 0 ? host->memory : UNLIMITED,
                               .rate = UNLIMITED,
                               .properties = properties,
                               .arch = host->arch,
                               .os = host->os };

    if (node.cores == 0) {
        remarks->coreless++;
        return 0;
    }
    remarks->guessed += source == CORE_SOURCES;
    remarks->from_jobs += source == CORES_USED;
    remarks->measured += host->memory > 0;
    remarks->unmeasured += host->memory <= 0;
    if (host->unavailable)
        g_string_append_printf(remarks->unavailable, " %s", host->name);
    return topology_add_node(grid, &node, err) < 0 ? -1 : 0;
}

static void note_count(GPtrArray *notes, int32_t count, const char *what)
{
    if (count > 0)
        g_ptr_array_add(notes, g_strdup_printf("%d node%s %s", count, count > 1 ? "s" : "", what));
}

int inventory_build(struct inventory *inventory, struct topology *grid, int32_t site,
                    GPtrArray *notes, struct error *err)
{
    g_autoptr(GString) unavailable = g_string_new(NULL);
    g_autoptr(GPtrArray) nodes = host_parts_resolve(inventory, inventory->hosts, err);
    struct remarks remarks = { .unavailable = unavailable };

    if (!nodes)
        return -1;
    for (guint i = 0; i < nodes->len; i++)
        adopt_use(nodes->pdata[i]);
    borrow_memory(nodes, true, &remarks);
    borrow_memory(nodes, false, &remarks);
    for (guint i = 0; i < nodes->len; i++)
        if (add_node(nodes->pdata[i], grid, site, &remarks, err) < 0)
            return -1;
    note_count(notes, remarks.coreless, "left out for having no cores");
    note_count(notes, remarks.guessed, "given one core, as no number is stated");
    note_count(notes, remarks.from_jobs,
               "sized by the slots that jobs used; idle nodes and slots do not show in jobs");
    note_count(notes, remarks.borrowed, "given the memory of a like node, as none is stated");
    note_count(notes, remarks.measured ? remarks.unmeasured : 0,
               "given unlimited memory, as none is stated");
    if (unavailable->len)
        g_ptr_array_add(notes, g_strconcat("nodes that were down or offline are in service in the "
                                           "grid; to take them out of a live system: pbsnodes -o",
                                           unavailable->str, NULL));
    return 0;
}
