/* transfers.csv and local.csv: routes, rates, sources and sizes. */
#include "audit/ledger.h"

#include <string.h>

enum {
    JOB,
    KIND,
    NAME,
    ROUTE,
    START,
    END,
    BYTES,
    NUMBER,
    SOURCE,
    TARGET,
    NODE,
    RATE,
    CANCELLED,
    ASKED
};
enum kind { STAGE_IN, STAGE_OUT, REPLICA, READ };

struct route {
    GArray *hops;     /* of int32_t */
    int32_t from, to; /* sites */
    int64_t latency;
    char *flaw; /* why it is no route, or NULL */
};

/* The rows of one number, taken together. */
struct transfer {
    struct origin origin; /* of the first */
    enum kind kind;
    int32_t job, file, target, node;
    int32_t from, to; /* sites; the parts of a file may come from several */
    int64_t asked;    /* NEVER if the folder does not say */
    int64_t start, arrival;
    sum_t bytes;
    bool cancelled;
    bool superseded; /* it was for a try of its job that a fault has undone */
    bool partial;    /* it brings the part of a local input that the run is too short to read */
    bool faulted;    /* its source has been blamed once */
};

/* One row's reading of a copy. */
struct draw {
    struct origin origin;
    guint transfer;
    int32_t source;
    int64_t start, end;
};

/* A row of a job's reading while it runs. */
struct read {
    struct transfer what;
    struct draw draw;
    int64_t rate;
};

struct traffic {
    struct ledger *ledger;
    bool between_sites;  /* which of the two files is being read */
    GHashTable *routes;  /* text -> struct route */
    GHashTable *numbers; /* a transfer's number -> its index plus 1 */
    GArray *transfers, *draws, *reads;
};

static void free_route(void *pointer)
{
    struct route *route = pointer;

    g_array_unref(route->hops);
    g_free(route->flaw);
    g_free(route);
}

/* Returns the flaw, or NULL. */
static char *trace_route(const struct topology *grid, const char *text, struct route *route)
{
    g_auto(GStrv) names = g_strsplit(text, " ", -1);
    int32_t here = NONE;

    for (int32_t i = 0; names[i]; i++) {
        const int32_t next = topology_find_vertex(grid, names[i]);

        if (next == NONE)
            return g_strdup_printf("the grid has no site or router \"%s\"", names[i]);
        if (i == 0) {
            route->from = grid->vertices[next].site;
        } else {
            const int32_t hop = topology_find_hop(grid, here, next);

            if (hop == NONE)
                return g_strdup_printf("no link joins %s and %s", names[i - 1], names[i]);
            g_array_append_val(route->hops, hop);
            route->latency = MIN(route->latency + grid->links[hop / 2].latency, TIME_MAX);
        }
        here = next;
    }
    route->to = here == NONE ? NONE : grid->vertices[here].site;
    return route->from == NONE || route->to == NONE
               ? g_strdup("the route does not lead from a site to a site")
               : NULL;
}

static const struct route *find_route(const struct traffic *traffic, const char *text)
{
    struct route *route = g_hash_table_lookup(traffic->routes, text);

    if (!route) {
        route = g_new(struct route, 1);
        *route = (struct route){ g_array_new(FALSE, FALSE, sizeof(int32_t)), NONE, NONE, 0, NULL };
        route->flaw = trace_route(traffic->ledger->grid, text, route);
        g_hash_table_insert(traffic->routes, g_strdup(text), route);
    }
    return route;
}

static bool is_image(const struct ledger *ledger, const struct transfer *transfer)
{
    return transfer->job != NONE &&
           needs_find(ledger, transfer->job, NEED_CHECKPOINT, transfer->file);
}

/* One that began at the instant of the displacement may belong to either try. So may a shared one
 * that began later, for it may have been in the queue. */
static bool is_superseded(const struct ledger *ledger, const struct transfer *part, bool shared)
{
    const struct audited_job *job = ledger_job(ledger, part->job);

    return part->kind == STAGE_IN && job->replanned != NEVER &&
           (part->start < job->replanned ||
            ((part->start == job->replanned || shared) &&
             (part->cancelled || !job_is_at(ledger, job, part->to))));
}

/* What is wrong with where a row says that its bytes come from and go to, or NULL. */
static const char *check_ends(const struct ledger *ledger, const struct transfer *part,
                              int32_t source)
{
    const struct topology *grid = ledger->grid;
    const struct audited_job *job = part->job == NONE ? NULL : ledger_job(ledger, part->job);

    if ((part->kind == REPLICA) != !job)
        return "a pushed replica has no job, and every other transfer has one";
    if ((part->kind == STAGE_OUT) != (source == NONE))
        return "an output has no source storage, and every other transfer has one";
    if (source != NONE && grid->storage[source].site != part->from)
        return "the route does not begin at the site of its source";
    if (part->target == NONE ? part->kind == STAGE_OUT || part->kind == REPLICA
                             : grid->storage[part->target].site != part->to)
        return "the route does not end at the site of its target";
    if (!job || part->superseded)
        return NULL;
    if (part->kind == READ || (part->kind == STAGE_OUT && is_image(ledger, part)))
        return part->node != NONE && grid->nodes[part->node].site == part->from &&
                       job_run_at(ledger, job, part->node, part->start, part->start)
                   ? NULL
                   : "it does not pass a node on which its job then runs";
    /* A job whose inputs have left may be cancelled, or held back for good by a rule. */
    if (job->start == NEVER)
        return part->kind == STAGE_IN && (job->cancelled || ledger->grid->rules.limit_count > 0)
                   ? NULL
                   : "its job never runs";
    if (!job_is_at(ledger, job, part->kind == STAGE_OUT ? part->from : part->to))
        return "its job runs at another site";
    if (part->node == NONE ? part->kind != STAGE_IN : !job_is_on(ledger, job, part->node))
        return "it does not pass a node of its job";
    return NULL;
}

static void load_route(const struct ledger *ledger, const struct transfer *part,
                       const struct draw *draw, const struct route *route, int64_t rate)
{
    const int64_t start = draw->start;
    const int64_t end = draw->end;
    const struct origin origin = draw->origin;
    bool limited = loads_add(ledger, LOAD_STORAGE, draw->source, start, end, rate, origin);

    limited |= loads_add(ledger, LOAD_STORAGE, part->target, start, end, rate, origin);
    limited |= loads_add(ledger, LOAD_PORT, part->node, start, end, rate, origin);
    for (guint i = 0; i < route->hops->len; i++)
        limited |= loads_add(ledger, LOAD_HOP, g_array_index(route->hops, int32_t, i), start, end,
                             rate, origin);
    if (limited && part->bytes * SECOND > (sum_t)rate * (end - start))
        ledger_fault(ledger, origin, "%" PRId64 " bytes cannot move in %s s at %" PRId64 " bytes/s",
                     (int64_t)part->bytes, SECONDS(end - start), rate);
}

static void share_route(const struct ledger *ledger, const struct transfer *part,
                        const struct draw *draw, const struct route *route)
{
    const struct load ends[] = { { LOAD_STORAGE, draw->source },
                                 { LOAD_STORAGE, part->target },
                                 { LOAD_PORT, part->node } };
    g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(struct load));

    g_array_append_vals(loads, ends, G_N_ELEMENTS(ends));
    for (guint i = 0; i < route->hops->len; i++)
        g_array_append_vals(loads,
                            &(struct load){ LOAD_HOP, g_array_index(route->hops, int32_t, i) }, 1);
    sharing_add(ledger, loads, part->asked, draw->start, draw->end, (int64_t)part->bytes,
                draw->origin);
}

static void check_up(const struct ledger *ledger, const struct draw *draw, enum element element,
                     int32_t index)
{
    const struct topology *grid = ledger->grid;
    const int64_t time = timeline_down(ledger, element, index, draw->start, draw->end);

    if (time == NEVER)
        return;
    if (element == ELEMENT_LINK)
        ledger_fault(ledger, draw->origin,
                     "at %s this uses the link between %s and %s, which is down", SECONDS(time),
                     grid->vertices[grid->links[index].from].name,
                     grid->vertices[grid->links[index].to].name);
    else
        ledger_fault(ledger, draw->origin, "at %s this uses %s %s, which is down", SECONDS(time),
                     element == ELEMENT_NODE ? "node" : "storage",
                     element == ELEMENT_NODE ? grid->nodes[index].name : grid->storage[index].name);
}

static void check_way(const struct ledger *ledger, const struct transfer *part,
                      const struct draw *draw, const struct route *route)
{
    check_up(ledger, draw, ELEMENT_STORAGE, draw->source);
    check_up(ledger, draw, ELEMENT_STORAGE, part->target);
    check_up(ledger, draw, ELEMENT_NODE, part->node);
    for (guint i = 0; i < route->hops->len; i++)
        check_up(ledger, draw, ELEMENT_LINK, g_array_index(route->hops, int32_t, i) / 2);
}

static void blame_source(const struct ledger *ledger, int32_t file, const struct draw *draw)
{
    ledger_fault(ledger, draw->origin, "storage %s does not hold %s from %s to %s",
                 ledger->grid->storage[draw->source].name, ledger_file_name(ledger, file),
                 SECONDS(draw->start), SECONDS(draw->end));
}

/* Returns the need that the transfer is for, or NULL. */
static struct audited_need *credit(const struct ledger *ledger, const struct transfer *transfer,
                                   bool meets)
{
    const bool output = transfer->kind == STAGE_OUT;
    const enum need_kind kind = is_image(ledger, transfer) ? NEED_CHECKPOINT
                                : output                   ? NEED_OUTPUT
                                                           : NEED_INPUT;
    struct audited_need *need = needs_find(ledger, transfer->job, kind, transfer->file);

    if (need)
        need->given += meets;
    else
        ledger_fault(ledger, transfer->origin, "%s is no %s of job %s",
                     ledger_file_name(ledger, transfer->file), output ? "output" : "input",
                     ledger_job(ledger, transfer->job)->id);
    return need;
}

/* What came before the start need not be read, and a run that ends early has read only part. */
static void check_read(const struct ledger *ledger, const struct transfer *read,
                       const struct draw *draw, int64_t rate)
{
    const struct audited_job *job = ledger_job(ledger, read->job);
    const struct audited_job *run = job_run_at(ledger, job, read->node, draw->start, draw->end);
    const struct copy *copy =
        copies_find(ledger, read->file, draw->source, draw->start, draw->end, NONE);

    ledger->report->reads++;

    const struct audited_need *need = credit(ledger, read, run == job);
    const int64_t rest = copy && need ? (int64_t)MAX(copy->size - need->ahead, 0) : 0;

    if (!copy)
        blame_source(ledger, read->file, draw);
    else if (!run || draw->start != run->start || draw->end != run->end)
        ledger_fault(ledger, draw->origin, "job %s does not run from %s to %s", job->id,
                     SECONDS(draw->start), SECONDS(draw->end));
    else if (run == job &&
             rate < MIN(scale_up(rest, SECOND, MAX(job->allowed, 1)), BYTES_MAX / 1024))
        ledger_fault(ledger, draw->origin,
                     "job %s cannot read %s in its walltime at %" PRId64 " bytes/s", job->id,
                     ledger_file_name(ledger, read->file), rate);
}

static void join(const struct traffic *traffic, int64_t number, const struct transfer *part,
                 struct draw draw)
{
    void *key = GSIZE_TO_POINTER((gsize)number);
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(traffic->numbers, key));

    draw.transfer = known ? known - 1 : traffic->transfers->len;
    if (known) {
        struct transfer *whole = &g_array_index(traffic->transfers, struct transfer, known - 1);

        if (whole->kind != part->kind || whole->job != part->job || whole->file != part->file ||
            whole->to != part->to || whole->target != part->target ||
            whole->cancelled != part->cancelled) {
            ledger_fault(traffic->ledger, part->origin,
                         "transfer %" PRId64 " has another job, file or target at %s:%" PRId64,
                         number, whole->origin.path, whole->origin.line);
            return;
        }
        whole->start = MIN(whole->start, part->start);
        whole->arrival = MAX(whole->arrival, part->arrival);
        whole->bytes += part->bytes;
        whole->superseded |= part->superseded;
    } else {
        g_array_append_vals(traffic->transfers, part, 1);
        g_hash_table_insert(traffic->numbers, key, GUINT_TO_POINTER(traffic->transfers->len));
    }
    if (draw.source != NONE)
        g_array_append_val(traffic->draws, draw);
}

static void take_stretch(struct row *row, void *context)
{
    static const char *const kinds[] = { "stagein", "stageout", "replica", "read", NULL };
    const struct traffic *traffic = context;
    struct ledger *ledger = traffic->ledger;
    const struct route *route = find_route(traffic, row->cells[ROUTE]);
    const struct draw draw = { .origin = row->origin,
                               .source = cell_in_grid(ledger, row, SOURCE, topology_find_storage),
                               .start = cell_time(row, START),
                               .end = cell_time(row, END) };
    struct transfer part = {
        .origin = row->origin,
        .kind = (enum kind)cell_word(row, KIND, kinds),
        .job = cell_job(ledger, row, JOB),
        .file = ledger_file(ledger, row->cells[NAME]),
        .target = cell_in_grid(ledger, row, TARGET, topology_find_storage),
        .node = cell_in_grid(ledger, row, NODE, topology_find_node),
        .from = route->from,
        .to = route->to,
        .asked = cell_is_set(row, ASKED) ? cell_time(row, ASKED) : NEVER,
        .start = draw.start,
        .arrival = draw.end + route->latency,
        .bytes = cell_number(row, BYTES),
        .cancelled = cell_number(row, CANCELLED) != 0,
    };
    const int64_t rate =
        part.kind == READ || cell_is_set(row, RATE) ? cell_number(row, RATE) : NONE;
    const int64_t number = part.kind == READ ? NONE : cell_number(row, NUMBER);

    if (draw.end < draw.start)
        cell_refuse(row, END, "is before the start");
    if (row->refused)
        return;
    part.superseded = part.job != NONE && is_superseded(ledger, &part, rate == NONE);
    ledger->totals.wan_bytes += traffic->between_sites ? part.bytes : 0;

    const char *flaw = route->flaw ? route->flaw : check_ends(ledger, &part, draw.source);

    if (!flaw && traffic->between_sites != (route->hops->len > 0))
        flaw = "routes between sites belong in transfers.csv, and the others in local.csv";
    if (flaw) {
        ledger_fault(ledger, row->origin, "%s", flaw);
        return;
    }
    if (rate == NONE)
        share_route(ledger, &part, &draw, route);
    else
        load_route(ledger, &part, &draw, route, rate);
    check_way(ledger, &part, &draw, route);
    if (part.kind == READ)
        g_array_append_vals(traffic->reads, &(struct read){ part, draw, rate }, 1);
    else
        join(traffic, number, &part, draw);
}

static int64_t bytes_of(const struct transfer *transfer)
{
    return (int64_t)MIN(transfer->bytes, INT64_MAX);
}

static void blame_size(const struct ledger *ledger, const struct transfer *transfer, int64_t size)
{
    ledger_fault(ledger, transfer->origin,
                 "the transfer moves %" PRId64 " bytes of %s, which has %" PRId64,
                 bytes_of(transfer), ledger_file_name(ledger, transfer->file), size);
}

static void check_draw(const struct ledger *ledger, struct transfer *transfer,
                       const struct draw *draw)
{
    if (transfer->faulted ||
        copies_find(ledger, transfer->file, draw->source, draw->start, draw->end,
                    transfer->cancelled ? NONE : bytes_of(transfer)))
        return;

    const struct copy *other =
        copies_find(ledger, transfer->file, draw->source, draw->start, draw->end, NONE);

    transfer->partial = other && other->size > transfer->bytes && transfer->kind == STAGE_IN &&
                        transfer->from == transfer->to && transfer->target == NONE &&
                        ledger_job(ledger, transfer->job)->deadline != NEVER;
    if (transfer->partial)
        return;
    transfer->faulted = true;
    if (other)
        blame_size(ledger, transfer, other->size);
    else
        blame_source(ledger, transfer->file, draw);
}

static void check_for_job(const struct ledger *ledger, const struct transfer *transfer)
{
    const struct audited_job *job = ledger_job(ledger, transfer->job);
    const bool counts = !transfer->cancelled && !transfer->superseded;
    struct audited_need *need = credit(ledger, transfer, counts && !transfer->partial);
    const char *name = ledger_file_name(ledger, transfer->file);
    const bool output = transfer->kind == STAGE_OUT;
    const bool after_run = output && !is_image(ledger, transfer);

    if (transfer->start < (after_run ? job->end : job->submit))
        ledger_fault(ledger, transfer->origin, "%s leaves at %s, before job %s %s", name,
                     SECONDS(transfer->start), job->id, after_run ? "ends" : "is submitted");
    if (!counts)
        return;
    if (!output && need && (transfer->partial || transfer->target != NONE))
        need->ahead += transfer->bytes;
    if (!output && transfer->arrival > job->start)
        ledger_fault(ledger, transfer->origin, "%s arrives at %s, after job %s starts at %s", name,
                     SECONDS(transfer->arrival), job->id, SECONDS(job->start));
    if (output && need && need->amount != transfer->bytes)
        blame_size(ledger, transfer, need->amount);
    if (output && need && need->site != NONE && need->site != transfer->to)
        ledger_fault(ledger, transfer->origin, "job %s wants %s at %s", job->id, name,
                     ledger->grid->sites[need->site].name);
}

static void check_transfer(const struct ledger *ledger, const struct transfer *transfer)
{
    const struct delivery delivery = { transfer->file, transfer->to, transfer->arrival };
    const struct copy made = { .file = transfer->file,
                               .storage = transfer->target,
                               .size = bytes_of(transfer),
                               .booked = transfer->start,
                               .stored = transfer->arrival,
                               .master = transfer->kind == STAGE_OUT };

    if (transfer->job != NONE)
        check_for_job(ledger, transfer);
    /* An image that is still on its way is given up when the run ends. */
    if (transfer->cancelled && !is_image(ledger, transfer) &&
        !(transfer->job != NONE && needs_find(ledger, transfer->job, NEED_CANCEL, NONE)) &&
        !timeline_upset(ledger, transfer->start, NEVER))
        ledger_fault(ledger, transfer->origin, "the transfer is cancelled, though nothing fails");
    if (transfer->cancelled)
        return;
    if (!transfer->partial)
        g_array_append_val(ledger->deliveries, delivery);
    if (transfer->target != NONE && !copies_explain(ledger, made))
        ledger_fault(
            ledger, transfer->origin, "storage %s has no space booked for %s from %s to %s",
            ledger->grid->storage[transfer->target].name, ledger_file_name(ledger, transfer->file),
            SECONDS(transfer->start), SECONDS(transfer->arrival));
}

int transfers_read(struct ledger *ledger, struct error *err)
{
    static const char *const columns[] = { "job_id", "kind",  "file",      "route",  "start",
                                           "end",    "bytes", "transfer",  "source", "target",
                                           "node",   "rate",  "cancelled", "asked",  NULL };
    g_autoptr(GHashTable) routes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_route);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) transfers = g_array_new(FALSE, FALSE, sizeof(struct transfer));
    g_autoptr(GArray) draws = g_array_new(FALSE, FALSE, sizeof(struct draw));
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(struct read));
    struct traffic traffic = { ledger, true, routes, numbers, transfers, draws, reads };

    if (table_read_optional(ledger_path(ledger, "transfers.csv"), columns, ASKED, take_stretch,
                            &traffic, err) < 0)
        return -1;
    traffic.between_sites = false;
    if (table_read_optional(ledger_path(ledger, "local.csv"), columns, ASKED, take_stretch,
                            &traffic, err) < 0)
        return -1;
    for (guint i = 0; i < draws->len; i++) {
        const struct draw *draw = &g_array_index(draws, struct draw, i);

        check_draw(ledger, &g_array_index(transfers, struct transfer, draw->transfer), draw);
    }
    for (guint i = 0; i < transfers->len; i++)
        check_transfer(ledger, &g_array_index(transfers, struct transfer, i));
    for (guint i = 0; i < reads->len; i++) {
        const struct read *read = &g_array_index(reads, struct read, i);

        check_read(ledger, &read->what, &read->draw, read->rate);
    }
    ledger->report->transfers = transfers->len;
    return 0;
}
