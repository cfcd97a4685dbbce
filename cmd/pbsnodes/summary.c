#include "cmd/pbsnodes/summary.h"

#include "cmd/common/status.h"
#include "lib/base/units.h"
#include "lib/wire/node_status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 15, COLUMN_WIDTH = 12 };

static int64_t amount_of(const struct batch_status *node, const char *name, const char *resource)
{
    const char *text = status_value(node, name, resource);
    int64_t number;

    return text && parse_integer(text, 0, INT32_MAX, &number, NULL) == 0 ? number : 0;
}

static int64_t number_of(const struct batch_status *node, const char *name)
{
    return amount_of(node, name, NULL);
}

/* A size in the node's status, where key is "physmem="; -1 if it has none, or no limit. */
static int64_t size_of(const struct batch_status *node, const char *key)
{
    for (const char *at = status_value(node, ATTR_NODE_status, NULL); at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, key, strlen(key)) == 0) {
            struct unit_text size;
            int64_t bytes;

            at += strlen(key);
            snprintf(size.text, sizeof size.text, "%.*s", (int)strcspn(at, ","), at);
            return parse_size(size.text, &bytes, NULL) == 0 && bytes != STATUS_UNLIMITED_MEMORY
                       ? bytes
                       : -1;
        }
    }
    return -1;
}

/* Rounded down to the largest unit that leaves something. */
static struct unit_text rounded_size(int64_t bytes)
{
    static const char units[] = "kmg";
    struct unit_text shown;
    int64_t amount = bytes > 0 ? bytes / 1024 : 0;
    size_t unit = 0;

    for (; amount >= 1024 && units[unit + 1]; unit++)
        amount /= 1024;
    snprintf(shown.text, sizeof shown.text, "%" PRId64 "%cb", amount, units[unit]);
    return shown;
}

/* Reads jobs = 0-1,4/7.server,2/8.server into the ids, each once. Returns the slots in use. */
static int64_t read_jobs(const struct batch_status *node, json_t *ids)
{
    const char *list = status_value(node, ATTR_NODE_jobs, NULL);
    char *const copy = need_memory(strdup(list ? list : ""));
    json_t *seen = need_memory(json_object());
    char *rest = NULL;
    int64_t used = 0;

    for (char *slots = strtok_r(copy, ", ", &rest); slots; slots = strtok_r(NULL, ", ", &rest)) {
        const char *id = strchr(slots, '/');
        char *end;
        const int32_t first = (int32_t)strtol(slots, &end, 10);
        const int32_t last = *end == '-' ? (int32_t)strtol(end + 1, NULL, 10) : first;

        used += last >= first ? (int64_t)last - first + 1 : 0;
        if (id && !json_object_get(seen, id + 1)) {
            json_put(seen, id + 1, json_true());
            json_array_append_new(ids, json_text(id + 1));
        }
    }
    json_decref(seen);
    free(copy);
    return used;
}

json_t *summary_suspended_jobs(int connection)
{
    struct attropl state = { .name = ATTR_state, .value = "S", .op = EQ };
    char **ids = pbs_selectjob(connection, &state, NULL);
    json_t *suspended = ids ? need_memory(json_object()) : NULL;

    for (char **id = ids; id && *id; id++)
        json_put(suspended, *id, json_true());
    free(ids);
    return suspended;
}

static void put_share(json_t *summary, const char *key, int64_t total, int64_t used)
{
    json_put(summary, key,
             json_sprintf("%" PRId64 "/%" PRId64, used < total ? total - used : 0, total));
}

static void add_use(const struct batch_status *node, json_t *suspended_jobs, json_t *summary)
{
    json_t *ids = need_memory(json_array());
    const int64_t slots_used = read_jobs(node, ids);
    const int64_t memory = size_of(node, "physmem="), available = size_of(node, "availmem=");
    const int64_t count = (int64_t)json_array_size(ids);
    int64_t suspended = 0;

    for (size_t i = 0; i < json_array_size(ids); i++)
        suspended +=
            json_object_get(suspended_jobs, json_string_value(json_array_get(ids, i))) != NULL;
    json_put(summary, "Total Jobs", json_integer(count));
    json_put(summary, "Running Jobs", json_integer(count - suspended));
    json_put(summary, "Suspended Jobs", json_integer(suspended));
    /* availmem includes swap space. */
    json_put(
        summary, "mem f/t",
        json_sprintf("%s/%s",
                     rounded_size(available >= 0 && available < memory ? available : memory).text,
                     rounded_size(memory).text));
    put_share(summary, "ncpus f/t", number_of(node, ATTR_NODE_np), slots_used);
    put_share(summary, "nmics f/t", number_of(node, "mics"), 0);
    put_share(summary, "ngpus f/t", number_of(node, ATTR_NODE_gpus),
              amount_of(node, ATTR_rescassn, "ngpus"));
    json_put(summary, "jobs", ids);
}

static void add_amounts(const struct batch_status *node, json_t *amounts)
{
    json_put(amounts, "mem", json_text(rounded_size(size_of(node, "physmem=")).text));
    json_put(amounts, "ncpus", json_integer(number_of(node, ATTR_NODE_np)));
    json_put(amounts, "nmics", json_integer(number_of(node, "mics")));
    json_put(amounts, "ngpus", json_integer(number_of(node, ATTR_NODE_gpus)));
}

json_t *summary_of_node(const struct batch_status *node, json_t *suspended_jobs)
{
    const char *state = status_value(node, ATTR_NODE_state, NULL);
    const char *note = status_value(node, ATTR_NODE_note, NULL);
    json_t *summary = need_memory(json_object());

    json_put(summary, "State", json_text(state ? state : ND_state_unknown));
    if (suspended_jobs) {
        add_use(node, suspended_jobs, summary);
    } else {
        add_amounts(node, summary);
        json_put(summary, "comment", json_text(note ? note : "--"));
    }
    return summary;
}

/* The caller frees the result. */
static char *cell_text(json_t *value)
{
    if (json_is_integer(value))
        return format_text("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_string(value))
        return format_text("%s", json_string_value(value));

    char *text = format_text("%s", "");

    for (size_t i = 0; i < json_array_size(value); i++) {
        char *longer =
            format_text("%s%s%s", text, i ? "," : "", json_string_value(json_array_get(value, i)));

        free(text);
        text = longer;
    }
    return text;
}

static void print_row(const char *name, json_t *summary, bool keys)
{
    size_t left = json_object_size(summary);
    const char *key;
    json_t *value;

    print_cell(name, NAME_WIDTH, FIT_WHOLE, " ");
    json_object_foreach(summary, key, value)
    {
        char *text = cell_text(value);
        const size_t width = strlen(key) > COLUMN_WIDTH ? strlen(key) : COLUMN_WIDTH;

        left--;
        print_cell(keys ? key : text, left ? width : 0, FIT_WHOLE, left ? " " : "\n");
        free(text);
    }
}

void summary_print(const char *name, json_t *summary, bool first)
{
    if (first)
        print_row("vnode", summary, true);
    print_row(name, summary, false);
}

json_t *summary_with_attributes(const struct batch_status *node)
{
    json_t *members = json_attributes(node);
    json_t *available = json_group(members, ATTR_rescavail);
    json_t *ids = need_memory(json_array());

    json_put(members, "pcpus", json_integer(number_of(node, ATTR_NODE_np)));
    json_put(available, "host", json_text(node->name));
    json_put(available, "vnode", json_text(node->name));
    add_amounts(node, available);
    json_put(json_group(members, ATTR_rescassn), "ncpus", json_integer(read_jobs(node, ids)));
    json_put(members, ATTR_NODE_jobs, ids);
    return members;
}
