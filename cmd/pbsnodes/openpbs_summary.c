#include "cmd/pbsnodes/openpbs_summary.h"

#include "cmd/common/job_attributes.h"
#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "lib/base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT "--"
#define COLUMNS_MAX 10

/* After the node's name. A width of 0 is the last column's. */
struct column {
    const char *field, *key; /* in a delimited line, and in JSON */
    int width;
};

static const struct column plain_columns[] = {
    { "state", "State", -15 },   { "OS", "OS", -8 },        { "hardware", "hardware", -8 },
    { "host", "host", -15 },     { "queue", "queue", -10 }, { "mem", "Memory", 8 },
    { "ncpus", "ncpus", 7 },     { "nmics", "nmics", 7 },   { "ngpus", "ngpus", 7 },
    { "comment", "comment", 0 },
};

static const struct column use_columns[] = {
    { "state", "State", -15 },
    { "njobs", "Total Jobs", 6 },
    { "run", "Running Jobs", 5 },
    { "susp", "Suspended Jobs", 6 },
    { "mem(f/t)", "mem f/t", 12 },
    { "ncpus(f/t)", "ncpus f/t", 7 },
    { "nmics(f/t)", "nmics f/t", 7 },
    { "ngpus(f/t)", "ngpus f/t", 7 },
    { "jobs", "jobs", 0 },
};

static const char *const headers[] = {
    "vnode           state           OS       hardware host            queue        mem     ncpus  "
    " nmics   ngpus  comment\n"
    "--------------- --------------- -------- -------- --------------- ---------- -------- ------- "
    "------- ------- ---------",
    "                                                        mem       ncpus   nmics   ngpus\n"
    "vnode           state           njobs   run   susp      f/t        f/t     f/t     f/t   "
    "jobs\n"
    "--------------- --------------- ------ ----- ------ ------------ ------- ------- ------- "
    "-------",
};

json_t *openpbs_node_jobs(const struct batch_status *node)
{
    const char *list = status_value(node, ATTR_NODE_jobs, NULL);
    char *const copy = need_memory(strdup(list ? list : ""));
    json_t *ids = need_memory(json_array());
    const char *last = "";
    char *rest = NULL;

    for (char *id = strtok_r(copy, ", ", &rest); id; id = strtok_r(NULL, ", ", &rest)) {
        id[strcspn(id, "/")] = '\0';
        if (strcmp(id, last) != 0)
            json_array_append_new(ids, json_text(id));
        last = id;
    }
    free(copy);
    return ids;
}

/* A size or a count; 0 if the node has none. */
static int64_t amount_of(const struct batch_status *node, const char *name, const char *resource)
{
    const char *text = status_value(node, name, resource);
    int64_t amount;

    return text && parse_size(text, &amount, NULL) == 0 ? amount : 0;
}

/* Rounded, in the first unit from kb on in which three digits do. */
static struct unit_text short_size(int64_t bytes)
{
    static const char units[] = "kmgtpe";
    struct unit_text shown;
    int64_t amount = bytes > 0 ? bytes / 1024 : 0;
    size_t unit = 0;

    for (; amount > 999; unit++)
        amount = (amount + 512) / 1024;
    snprintf(shown.text, sizeof shown.text, "%" PRId64 "%cb", amount, units[unit]);
    return shown;
}

static json_t *text_of(const struct batch_status *node, const char *name, const char *resource)
{
    const char *text = status_value(node, name, resource);

    return json_text(text ? text : ABSENT);
}

static size_t add_plain(const struct batch_status *node, json_t **cells)
{
    static const char *const texts[] = { "OS", "hardware", "host" };
    static const char *const counts[] = { "ncpus", "nmics", "ngpus" };
    size_t count = 0;

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        cells[count++] = text_of(node, ATTR_rescavail, texts[i]);
    cells[count++] = text_of(node, ATTR_queue, NULL);
    cells[count++] = json_text(short_size(amount_of(node, ATTR_rescavail, "mem")).text);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        cells[count++] = json_integer(amount_of(node, ATTR_rescavail, counts[i]));
    cells[count++] = text_of(node, ATTR_comment, NULL);
    return count;
}

static size_t add_use(const struct batch_status *node, json_t **cells)
{
    static const char *const counts[] = { "ncpus", "nmics", "ngpus" };
    const int64_t memory = amount_of(node, ATTR_rescavail, "mem");
    json_t *ids = openpbs_node_jobs(node);
    size_t count = 0;

    /* OpenPBS counts no job as suspended here. */
    cells[count++] = json_integer((json_int_t)json_array_size(ids));
    cells[count++] = json_integer((json_int_t)json_array_size(ids));
    cells[count++] = json_integer(0);
    cells[count++] =
        json_sprintf("%s/%s", short_size(memory - amount_of(node, ATTR_rescassn, "mem")).text,
                     short_size(memory).text);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        const int64_t all = amount_of(node, ATTR_rescavail, counts[i]);

        cells[count++] = json_sprintf("%" PRId64 "/%" PRId64,
                                      all - amount_of(node, ATTR_rescassn, counts[i]), all);
    }
    cells[count++] = ids;
    return count;
}

/* The caller frees the result. A table has only the numbers of jobs. */
static char *cell_text(const struct node_view *view, json_t *cell)
{
    struct value list;

    if (json_is_integer(cell))
        return format_text("%" JSON_INTEGER_FORMAT, json_integer_value(cell));
    if (!json_array_size(cell))
        return format_text("%s", json_is_string(cell) ? json_string_value(cell) : ABSENT);
    value_open(&list);
    for (size_t i = 0; i < json_array_size(cell); i++) {
        const char *id = json_string_value(json_array_get(cell, i));

        value_separate(&list, ',');
        fwrite(id, 1, strcspn(id, view->format == FORMAT_TEXT ? "." : ""), list.stream);
    }
    return need_memory(fclose(list.stream) == 0 ? list.text : NULL);
}

static void print_column(const struct node_view *view, const struct column *column, json_t *cell)
{
    char *text = cell_text(view, cell);

    if (view->format == FORMAT_DSV)
        openpbs_dsv_field(view->delimiter, &(struct attrl){ .name = (char *)column->field }, text);
    else
        openpbs_cell(text, column->width, view->whole || !column->width ? CUT_NOTHING : CUT_PLAINLY,
                     column->width ? " " : "");
    fputs(column->width ? "" : "\n", stdout);
    free(text);
}

void openpbs_summary_show(struct node_view *view, const struct batch_status *node)
{
    const struct column *columns = view->use ? use_columns : plain_columns;
    const char *states = status_value(node, ATTR_NODE_state, NULL);
    char *state = need_memory(strdup(states ? states : ABSENT));
    json_t *cells[COLUMNS_MAX];

    state[strcspn(state, view->whole ? "" : ",")] = '\0';
    cells[0] = json_text(state);
    free(state);

    const size_t count = 1 + (view->use ? add_use : add_plain)(node, cells + 1);

    if (view->format == FORMAT_TEXT && !view->header_printed)
        puts(headers[view->use]);
    view->header_printed = true;
    if (view->format == FORMAT_TEXT)
        openpbs_cell(node->name, -15, view->whole ? CUT_NOTHING : CUT_PLAINLY, " ");
    else if (view->format == FORMAT_DSV)
        print_text("vnode=", node->name, "");
    for (size_t i = 0; i < count; i++) {
        if (view->format == FORMAT_JSON)
            json_put(json_group(view->nodes, node->name), columns[i].key, json_incref(cells[i]));
        else
            print_column(view, &columns[i], need_memory(cells[i]));
        json_decref(cells[i]);
    }
}
