/* transfers.csv, local.csv and events.csv: the use of links, storage bandwidth and space. */
#include "report/survey.h"

#include "audit/table.h"

enum { KIND, ROUTE, START, END, BYTES, SOURCE, TARGET };
enum { TIME, EVENT, STORAGE, SIZE };

struct surveyed_route {
    struct index_list hops;
    int32_t site; /* where it ends */
};

struct surveyed_traffic {
    struct run_survey *survey;
    GHashTable *routes; /* text -> struct surveyed_route */
};

struct surveyed_stretch {
    int64_t start, end;
    double bytes;
    struct site_survey *fed; /* the site whose job waits for it, or NULL */
};

static void free_route(gpointer route)
{
    index_list_clear(&((struct surveyed_route *)route)->hops);
    g_free(route);
}

/* NULL for one that the grid does not have. */
static const struct surveyed_route *find_route(const struct surveyed_traffic *traffic,
                                               const char *text)
{
    const struct topology *grid = traffic->survey->grid;
    struct surveyed_route *route = g_hash_table_lookup(traffic->routes, text);

    if (route)
        return route;

    g_auto(GStrv) names = g_strsplit(text, " ", -1);
    int32_t here = names[0] ? topology_find_vertex(grid, names[0]) : NONE;

    route = g_new0(struct surveyed_route, 1);
    for (int32_t i = 1; here != NONE && names[i]; i++) {
        const int32_t next = topology_find_vertex(grid, names[i]);
        const int32_t hop = next == NONE ? NONE : topology_find_hop(grid, here, next);

        index_list_add(&route->hops, hop);
        here = hop == NONE ? NONE : next;
    }
    if (here == NONE || grid->vertices[here].site == NONE) {
        free_route(route);
        return NULL;
    }
    route->site = grid->vertices[here].site;
    g_hash_table_insert(traffic->routes, g_strdup(text), route);
    return route;
}

static void carry(struct run_survey *survey, struct resource *resource,
                  const struct surveyed_stretch *stretch)
{
    resource->bytes += stretch->bytes;
    if (stretch->end > stretch->start)
        series_add(&resource->used, &survey->span, stretch->start, stretch->end,
                   stretch->bytes * (double)SECOND / (double)(stretch->end - stretch->start));
    if (!stretch->fed)
        return;
    if (!stretch->fed->feeds)
        stretch->fed->feeds = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    double *bytes = g_hash_table_lookup(stretch->fed->feeds, resource);

    if (!bytes) {
        bytes = g_new0(double, 1);
        g_hash_table_insert(stretch->fed->feeds, resource, bytes);
    }
    *bytes += stretch->bytes;
}

/* NONE for an empty cell. */
static int32_t storage_in(const struct run_survey *survey, struct row *row, int32_t column)
{
    const int32_t storage = topology_find_storage(survey->grid, row->cells[column]);

    if (storage == NONE && cell_is_set(row, column))
        cell_refuse(row, column, "is not in the grid");
    return storage;
}

static void take_stretch(struct row *row, void *context)
{
    struct run_survey *survey = ((const struct surveyed_traffic *)context)->survey;
    const struct surveyed_route *route = find_route(context, row->cells[ROUTE]);
    const int32_t ends[] = { storage_in(survey, row, SOURCE), storage_in(survey, row, TARGET) };
    struct surveyed_stretch stretch = { cell_time(row, START), cell_time(row, END),
                                        (double)cell_number(row, BYTES), NULL };

    if (!route) {
        cell_refuse(row, ROUTE, "is not in the grid");
        return;
    }
    if (g_str_equal(row->cells[KIND], "stagein")) {
        stretch.fed = &survey->sites[route->site];
        stretch.fed->bytes_in += stretch.bytes;
    }
    for (int32_t i = 0; i < route->hops.count; i++)
        carry(survey, &survey->resources[RESOURCE_LINK][route->hops.items[i]], &stretch);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (ends[i] != NONE)
            carry(survey, &survey->resources[RESOURCE_STORAGE][ends[i]], &stretch);
}

static void hold(struct run_survey *survey, int32_t storage, int64_t time, double bytes)
{
    struct space_survey *space = &survey->spaces[storage];

    series_add(&space->held, &survey->span, time, NEVER, bytes);
    series_add(&survey->held, &survey->span, time, NEVER, bytes);
    space->level += bytes;
    space->peak = MAX(space->peak, space->level);
}

static void take_event(struct row *row, void *context)
{
    struct run_survey *survey = context;
    const bool removed = g_str_equal(row->cells[EVENT], "removed");

    if (!removed && !g_str_equal(row->cells[EVENT], "booked"))
        return;

    const int32_t storage = storage_in(survey, row, STORAGE);
    const double bytes = (double)cell_number(row, SIZE);

    survey->removals += removed;
    if (storage != NONE)
        hold(survey, storage, cell_time(row, TIME), removed ? -bytes : bytes);
}

int survey_read_data(struct run_survey *survey, const char *folder, struct error *err)
{
    static const char *const stretch_columns[] = { "kind",  "route",  "start",  "end",
                                                   "bytes", "source", "target", NULL };
    static const char *const event_columns[] = { "time", "event", "resource", "bytes", NULL };
    g_autofree char *transfers = g_build_filename(folder, "transfers.csv", NULL);
    g_autofree char *local = g_build_filename(folder, "local.csv", NULL);
    g_autofree char *events = g_build_filename(folder, "events.csv", NULL);
    g_autoptr(GHashTable) routes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_route);
    struct surveyed_traffic traffic = { survey, routes };

    for (int32_t i = 0; i < survey->grid->file_count; i++) {
        const struct initial_file *file = &survey->grid->files[i];

        for (int32_t copy = 0; copy < file->storage.count; copy++)
            hold(survey, file->storage.items[copy], 0, (double)file->size);
    }
    if (table_read(transfers, stretch_columns, take_stretch, &traffic, err) < 0 ||
        table_read(local, stretch_columns, take_stretch, &traffic, err) < 0)
        return -1;
    return table_read(events, event_columns, take_event, survey, err);
}
