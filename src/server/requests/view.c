/* view.c - answers CONTROL_VIEW: the status, the network, and one page each of the jobs and nodes.
 * etc/pages/live.js describes the JSON. */
#include "engine/foresight.h"
#include "live/control.h"
#include "report/layout.h"
#include "server/requests/assigned.h"
#include "server/requests/future.h"
#include "server/requests/overview.h"
#include "text/json_values.h"

#include <string.h>

#define JOBS_ON_A_PAGE 20
#define NODES_ON_A_PAGE 60
#define MAX_WORDS 8
#define MAX_DRAWN 1000

/* Counts what matches, and keeps one page of it. */
typedef struct selection {
    GStrv words;
    int64_t offset, size, total;
    json_t *rows;
} selection_t;

static void selection_clear(struct selection *selection)
{
    g_strfreev(selection->words);
    json_decref(selection->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selection_t, selection_clear)

static struct selection selection_of(const struct exchange *exchange, const char *words,
                                     const char *offset, int64_t size)
{
    struct selection selection = { g_strsplit(exchange_argument(exchange, words), " ", MAX_WORDS),
                                   0, size, 0, json_array() };

    if (parse_integer(exchange_argument(exchange, offset), 0, INT32_MAX, &selection.offset, NULL) <
        0)
        selection.offset = 0;
    return selection;
}

/* texts may hold NULLs. */
static bool has_words(const struct selection *selection, const char *const *texts, size_t count)
{
    for (char **word = selection->words; *word; word++) {
        size_t i = 0;

        while (i < count && !(texts[i] && strcasestr(texts[i], *word)))
            i++;
        if (i == count)
            return false;
    }
    return true;
}

static bool counts_onto_page(struct selection *selection)
{
    const int64_t place = selection->total++ - selection->offset;

    return place >= 0 && place < selection->size;
}

static json_t *selection_to_json(const struct selection *selection)
{
    return json_pack("{sI sI sO}", "total", (json_int_t)selection->total, "size",
                     (json_int_t)selection->size, "rows", selection->rows);
}

/* ---- Jobs ---- */

static json_t *describe_job(const struct exchange *exchange, const struct live_job *job)
{
    const struct system *system = exchange->system;
    json_t *json = future_describe_job(system, job);

    future_add_fate(system, job, json);
    json_object_del(json, "hosts");
    if (job->state < JOB_RUNNING && job->site != NONE)
        json_object_set_new(json, "site",
                            text_to_json(system->nodes->topology->sites[job->site].name));
    json_object_update_new(
        json, json_pack("{sb sb sb so}", "held", (job->holds & HOLD_USER) != 0, "changeable",
                        caller_require_job(&exchange->caller, job->family, NULL) == 0, "own",
                        job->family->uid == exchange->caller.uid, "exit_status",
                        future_exit_status(job)));
    return json;
}

static bool job_matches(const struct selection *selection, const struct batch *batch,
                        const struct live_job *job)
{
    if (!*selection->words)
        return true;

    struct job_name name = batch_job_name(batch, job);
    const char *const texts[] = { name.text, job->queue->name,
                                  packed_value(job->attributes, "Job_Name", NULL),
                                  packed_value(job->attributes, "euser", NULL) };

    return has_words(selection, texts, G_N_ELEMENTS(texts));
}

/* The newest come first. */
static json_t *list_jobs(const struct exchange *exchange)
{
    const struct batch *batch = exchange->system->batch;
    const char *letters = exchange_argument(exchange, CONTROL_STATE);
    g_auto(selection_t) selection =
        selection_of(exchange, VIEW_JOBS, VIEW_JOB_OFFSET, JOBS_ON_A_PAGE);

    for (GTreeNode *node = g_tree_node_last(batch->jobs->families); node;
         node = g_tree_node_previous(node)) {
        const struct family *family = g_tree_node_value(node);

        if (!caller_may_see(&exchange->caller, batch, family))
            continue;
        for (const struct live_job *job = family->members; job < family->members + family->size;
             job++)
            if ((!*letters || strchr(letters, job->letter)) &&
                job_matches(&selection, batch, job) && counts_onto_page(&selection))
                json_array_append_new(selection.rows, describe_job(exchange, job));
    }
    return selection_to_json(&selection);
}

/* NULL if there is none that the caller may see. */
static const struct live_job *visible_job(const struct exchange *exchange, const char *id)
{
    const struct batch *batch = exchange->system->batch;
    struct job_span span;

    return jobs_find(batch->jobs, id, &span, NULL) == 0 &&
                   caller_may_see(&exchange->caller, batch, span.family)
               ? span.first
               : NULL;
}

static void hide_transfers_of_others(const struct exchange *exchange, json_t *transfers)
{
    for (size_t i = json_array_size(transfers); i-- > 0;)
        if (exchange->caller.rank < RANK_MANAGER &&
            !visible_job(exchange, text_at(json_array_get(transfers, i), "job", NULL)))
            json_array_remove(transfers, i);
}

/* ---- The grid ---- */

static const char *condition_name(const struct system *system, enum element element, int32_t index)
{
    return CONTROL_CONDITIONS[engine_condition(system->batch->engine, element, index)];
}

static json_t *describe_node(const struct system *system, int32_t index)
{
    const struct node *node = &system->nodes->topology->nodes[index];

    return json_pack("{so so si sI ss}", "name", text_to_json(node->name), "site",
                     text_to_json(system->nodes->topology->sites[node->site].name), "cores",
                     node->cores, "busy_cores", (json_int_t)assigned_slots(system->batch, node),
                     "state", condition_name(system, ELEMENT_NODE, index));
}

static json_t *list_nodes(const struct exchange *exchange)
{
    const struct system *system = exchange->system;
    const struct topology *grid = system->nodes->topology;
    g_auto(selection_t) selection =
        selection_of(exchange, VIEW_NODES, VIEW_NODE_OFFSET, NODES_ON_A_PAGE);

    for (int32_t i = 0; i < grid->node_count; i++) {
        const struct node *node = &grid->nodes[i];
        const char *const texts[] = { node->name, grid->sites[node->site].name, node->properties,
                                      condition_name(system, ELEMENT_NODE, i) };

        if (has_words(&selection, texts, G_N_ELEMENTS(texts)) && counts_onto_page(&selection))
            json_array_append_new(selection.rows, describe_node(system, i));
    }
    return selection_to_json(&selection);
}

struct traffic {
    const struct topology *grid;
    int64_t now;
    int32_t *flows; /* by hop */
};

static void count_flow(const struct flow_progress *flow, void *context)
{
    const struct traffic *traffic = context;

    for (int32_t i = 1; i < flow->route_length && flow->start <= traffic->now; i++)
        traffic->flows[topology_find_hop(traffic->grid, flow->route[i - 1], flow->route[i])]++;
}

static json_t *describe_network(const struct system *system)
{
    const struct topology *grid = system->nodes->topology;

    if (grid->link_count == 0 || grid->vertex_count > MAX_DRAWN || grid->link_count > 2 * MAX_DRAWN)
        return json_null();

    g_autofree struct point *points = layout_grid(grid);
    g_autofree int32_t *flows = g_new0(int32_t, 2 * (gsize)grid->link_count);
    json_t *vertices = json_array();
    json_t *links = json_array();

    engine_each_flow(system->batch->engine, NONE, count_flow,
                     &(struct traffic){ grid, engine_now(system->batch->engine), flows });
    for (int32_t i = 0; i < grid->vertex_count; i++)
        json_array_append_new(vertices, json_pack("{so si sf sf}", "name",
                                                  text_to_json(grid->vertices[i].name), "site",
                                                  grid->vertices[i].site, "x", points[i].x, "y",
                                                  points[i].y));
    for (int32_t i = 0, hop = 0; i < grid->link_count; i++, hop += 2) {
        const struct link *link = &grid->links[i];

        json_array_append_new(
            links, json_pack("{si si ss ss s[ii]}", "from", link->from, "to", link->to, "rate",
                             link->rate == UNLIMITED ? "unlimited" : format_rate(link->rate).text,
                             "state", condition_name(system, ELEMENT_LINK, i), "flows", flows[hop],
                             flows[hop + 1]));
    }
    return json_pack("{so so}", "vertices", vertices, "links", links);
}

int answer_view(struct exchange *exchange, struct error *err)
{
    const struct system *system = exchange->system;
    const struct live_job *chosen = visible_job(exchange, exchange_argument(exchange, CONTROL_JOB));
    json_t *view = overview_of(system);
    json_t *sites = json_object_get(view, "sites");

    for (size_t i = 0; i < json_array_size(sites); i++)
        json_object_set_new(json_array_get(sites, i), "state",
                            json_string(condition_name(system, ELEMENT_SITE, (int32_t)i)));
    hide_transfers_of_others(exchange, json_object_get(view, "moving"));
    hide_transfers_of_others(exchange, json_object_get(view, "transfers"));
    json_object_update_new(
        view,
        json_pack("{so sb so so so so}", "user", text_to_json(exchange->caller.name), "manager",
                  exchange->caller.rank >= RANK_MANAGER, "network", describe_network(system),
                  "job_page", list_jobs(exchange), "node_page", list_nodes(exchange), "job",
                  chosen ? describe_job(exchange, chosen) : json_null()));

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    reply_json(&writer, system->setup.name, view);
    return batch_status_end(&writer, err);
}
