#include "import/optorsim_parts.h"

#include <inttypes.h>
#include <string.h>

#define BYTES_IN_MEGABIT 125000
#define DISTRIBUTION_KEY "initial.file.distribution"
#define SEPARATORS " \t=,"

/* As in the parameters that come with OptorSim. */
#define DEFAULT_JOBS 1000
#define DEFAULT_DELAY 2500

/* A row of the grid's matrix: these, each storage element's size, and a bandwidth to every row. */
enum column { COLUMN_WORKERS, COLUMN_SPEED, COLUMN_STORES, COLUMN_FIRST_SIZE };

struct row {
    int64_t line;
    GArray *numbers; /* double */
};

static void clear_row(void *row)
{
    g_array_unref(((struct row *)row)->numbers);
}

static void clear_file(void *file)
{
    g_free(((struct listed_file *)file)->name);
}

struct optorsim *optorsim_create(void)
{
    struct optorsim *optorsim = g_new(struct optorsim, 1);

    *optorsim =
        (struct optorsim){ .rows = g_array_new(FALSE, FALSE, sizeof(struct row)),
                           .titles = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .files = g_array_new(FALSE, FALSE, sizeof(struct listed_file)),
                           .kinds = g_ptr_array_new_with_free_func(job_kind_destroy),
                           .parameters = { .homes = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                                           .jobs = DEFAULT_JOBS,
                                           .delay = DEFAULT_DELAY },
                           .background = background_create() };
    g_array_set_clear_func(optorsim->rows, clear_row);
    g_array_set_clear_func(optorsim->files, clear_file);
    return optorsim;
}

void optorsim_destroy(struct optorsim *optorsim)
{
    if (!optorsim)
        return;
    g_free(optorsim->matrix_name);
    g_array_unref(optorsim->rows);
    g_hash_table_destroy(optorsim->titles);
    g_array_unref(optorsim->files);
    g_array_unref(optorsim->parameters.homes);
    g_ptr_array_unref(optorsim->kinds);
    g_free(optorsim->parameters.default_background);
    background_destroy(optorsim->background);
    g_free(optorsim);
}

/* ---- Reading ---- */

/* The sites have no names, except in a comment such as "0) Caltech 1) UK router". */
static void read_titles(struct optorsim *optorsim, const char *comment)
{
    g_autoptr(GRegex) regex =
        g_regex_new("[\\s#](\\d{1,5})\\)\\s*([A-Za-z][\\w .-]{0,40}?)(?=[\\s,]+\\d+\\)|[\\s,]*$)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, comment, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);

        g_hash_table_insert(optorsim->titles, GINT_TO_POINTER(g_ascii_strtoll(number, NULL, 10)),
                            g_strdelimit(g_match_info_fetch(match, 2), " .", '-'));
    }
}

static int read_row(struct dump *dump, char *line, struct error *err)
{
    GArray *rows = dump->optorsim->rows;
    const struct row row = { lines_number(dump->lines), g_array_new(FALSE, FALSE, sizeof(double)) };
    double number;

    g_array_append_val(rows, row);
    if (rows->len > OPTORSIM_PLACES_MAX)
        return error_set(err, ERR_LIMIT, "there may be at most %d rows", OPTORSIM_PLACES_MAX);
    for (const char *word; (word = next_word(&line)) && *word != '#';) {
        if (optorsim_number(word, &number, err) < 0)
            return -1;
        g_array_append_val(row.numbers, number);
    }
    return 0;
}

int read_optorsim_grid(struct dump *dump, struct error *err)
{
    struct optorsim *optorsim = dump->optorsim;
    char *line;
    int status;

    if (optorsim->matrix_name)
        return error_set(err, ERR_INVALID, "%s and %s are two OptorSim grids; import one at a time",
                         optorsim->matrix_name, lines_name(dump->lines));
    optorsim->matrix_name = g_strdup(lines_name(dump->lines));
    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        if (*g_strstrip(line) == '#')
            read_titles(optorsim, line);
        else if (*line && optorsim->rows->len == 0 && !g_ascii_isdigit(*line))
            dump_stray(dump, lines_number(dump->lines));
        else if (*line && read_row(dump, line, err) < 0)
            return lines_blame(dump->lines, err);
    }
    return status;
}

static int read_count(const char *word, int64_t max, int64_t *count, struct error *err)
{
    return parse_integer(word ? word : "", 1, max, count, err);
}

static int read_homes(GArray *homes, const char *word, char *rest, struct error *err)
{
    int64_t row;

    g_array_set_size(homes, 0);
    for (; word && !g_str_equal(word, "random"); word = strtok_r(NULL, SEPARATORS, &rest)) {
        if (parse_integer(word, 0, OPTORSIM_PLACES_MAX, &row, err) < 0)
            return -1;
        g_array_append_vals(homes, &(int32_t){ (int32_t)row }, 1);
    }
    return 0;
}

/* Returns 1 if the parameter is not one that is taken. */
static int read_parameter(struct optorsim_parameters *parameters, const char *key, char *rest,
                          struct error *err)
{
    const char *word = strtok_r(NULL, SEPARATORS, &rest);
    int64_t option = 1;
    int status = 0;

    if (g_str_equal(key, DISTRIBUTION_KEY))
        return read_homes(parameters->homes, word, rest, err);
    if (g_str_equal(key, "number.jobs"))
        return read_count(word, INT32_MAX, &parameters->jobs, err);
    if (g_str_equal(key, "job.delay"))
        return optorsim_number(word, &parameters->delay, err);
    if (g_str_equal(key, "time.of.day"))
        return optorsim_number(word, &parameters->time_of_day, err);
    if (g_str_equal(key, "access.pattern.generator"))
        return g_strcmp0(word, "1") != 0;
    if (g_str_equal(key, "users")) {
        parameters->random_delay = g_strcmp0(word, "2") == 0;
        return !parameters->random_delay && g_strcmp0(word, "1") != 0;
    }
    if (g_str_equal(key, "computing.element")) {
        status = read_count(word, 2, &option, err);
        parameters->one_worker = option == 2;
    } else if (g_str_equal(key, "background.bandwidth")) {
        parameters->no_background = !word || g_ascii_strcasecmp(word, "yes") != 0;
    } else if (g_str_equal(key, "default.background")) {
        g_free(parameters->default_background);
        parameters->default_background = g_strdup(word);
    } else {
        return 1;
    }
    return status;
}

int read_optorsim_parameters(struct dump *dump, struct error *err)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        const char *key = strchr(line, '=') ? strtok_r(NULL, SEPARATORS, &line) : NULL;

        if (!key || *key == '#')
            continue;
        status = read_parameter(&dump->optorsim->parameters, key, line, err);
        if (status < 0) {
            error_prefix(err, "%s: ", key);
            return lines_blame(dump->lines, err);
        }
        if (status > 0)
            g_string_append_printf(ignored, "%s%.40s", ignored->len ? ", " : "", key);
    }
    if (ignored->len > 0)
        g_ptr_array_add(dump->notes, g_strdup_printf("%s: these are ignored: %s",
                                                     lines_name(dump->lines), ignored->str));
    return status;
}

/* ---- Sites, routers and links. A row's number is its vertex's. ---- */

static const struct row *row_at(const struct optorsim *optorsim, int32_t index)
{
    return &g_array_index(optorsim->rows, struct row, index);
}

static double cell(const struct row *row, size_t column)
{
    return column < row->numbers->len ? g_array_index(row->numbers, double, column) : 0;
}

static int check_row(const struct row *row, guint places, struct error *err)
{
    const double workers = cell(row, COLUMN_WORKERS), stores = cell(row, COLUMN_STORES);

    if (workers != (double)(int64_t)workers || stores != (double)(int64_t)stores)
        return error_set(err, ERR_INVALID, "the counts of workers and of stores must be whole");
    if (COLUMN_FIRST_SIZE + stores + places != row->numbers->len)
        return error_set(err, ERR_INVALID,
                         "the row has %u numbers, not %.0f: workers, their speed, the count of "
                         "stores, %.0f size(s), and a bandwidth for each of the %u rows",
                         row->numbers->len, COLUMN_FIRST_SIZE + stores + places, stores, places);
    if (workers > TOPOLOGY_MAX_NODES)
        return error_set(err, ERR_LIMIT, "a grid may have at most %d nodes", TOPOLOGY_MAX_NODES);
    if (workers > 0 && cell(row, COLUMN_SPEED) == 0)
        return error_set(err, ERR_INVALID, "the workers' speed is 0");
    return 0;
}

static int equip_site(const struct row *row, const char *properties, struct topology *grid,
                      int32_t site, struct error *err)
{
    const int32_t workers = (int32_t)cell(row, COLUMN_WORKERS);
    g_autofree char *stem = g_ascii_strdown(grid->sites[site].name, -1);
    g_autoptr(GString) name = g_string_new(NULL);

    g_string_printf(name, "%d", workers);

    const int width = MAX((int)name->len, 2);
    for (int32_t i = 1; i <= workers; i++) {
        g_string_printf(name, "%s-%0*d", stem, width, i);

        const struct node node = { .name = name->str,
                                   .site = site,
                                   .cores = 1,
                                   .speed = optorsim_scaled(cell(row, COLUMN_SPEED), FACTOR_ONE),
                                   .memory = UNLIMITED,
                                   .rate = UNLIMITED,
                                   .properties = properties };
        if (topology_add_node(grid, &node, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < (size_t)cell(row, COLUMN_STORES); i++) {
        g_string_printf(name, "%s-disk", grid->sites[site].name);
        if (i > 0)
            g_string_append_printf(name, "%zu", i + 1);

        const struct storage storage = {
            name->str, site, optorsim_scaled(cell(row, COLUMN_FIRST_SIZE + i), OPTORSIM_MEGABYTE),
            UNLIMITED
        };
        if (topology_add_storage(grid, &storage, err) < 0)
            return -1;
    }
    return 0;
}

static int add_place(const struct optorsim *optorsim, int32_t index, struct topology *grid,
                     struct error *err)
{
    const struct row *row = row_at(optorsim, index);
    const bool routes_only = cell(row, COLUMN_WORKERS) == 0 && cell(row, COLUMN_STORES) == 0;
    const char *title = g_hash_table_lookup(optorsim->titles, GINT_TO_POINTER(index));
    g_autofree char *name = title && topology_find_vertex(grid, title) == NONE
                                ? g_strdup(title)
                                : g_strdup_printf("%s%d", routes_only ? "router" : "site", index);

    if (check_row(row, optorsim->rows->len, err) < 0)
        return -1;
    if (routes_only)
        return topology_add_router(grid, name, err) < 0 ? -1 : 0;

    const int32_t site = topology_add_site(grid, name, err);
    g_autofree char *properties = job_kinds_accepted(optorsim, index);

    return site < 0 ? -1 : equip_site(row, properties, grid, site, err);
}

static int64_t bandwidth(const struct optorsim *optorsim, int32_t from, int32_t to)
{
    const struct row *row = row_at(optorsim, from);

    return optorsim_scaled(cell(row, row->numbers->len - optorsim->rows->len + (guint)to),
                           BYTES_IN_MEGABIT);
}

static void add_links(const struct optorsim *optorsim, struct topology *grid, GPtrArray *notes)
{
    for (int32_t from = 0; from < grid->vertex_count; from++) {
        for (int32_t to = from + 1; to < grid->vertex_count; to++) {
            const int64_t out = bandwidth(optorsim, from, to), back = bandwidth(optorsim, to, from);
            const int64_t rate = out && back ? MIN(out, back) : MAX(out, back);

            if (rate)
                topology_add_link(grid, &(struct link){ .from = from, .to = to, .rate = rate },
                                  NULL);
            if (out != back)
                g_ptr_array_add(notes,
                                g_strdup_printf("the bandwidth between %s and %s differs by "
                                                "direction; the link has %s both ways",
                                                grid->vertices[from].name, grid->vertices[to].name,
                                                format_rate(rate).text));
        }
    }
}

/* ---- Files ---- */

/* Sites without workers are the archives. */
static int compare_stores(const void *a, const void *b, void *context)
{
    const struct topology *grid = context;
    const struct storage *x = &grid->storage[*(const int32_t *)a];
    const struct storage *y = &grid->storage[*(const int32_t *)b];
    const int by_role = (grid->sites[x->site].cores > 0) - (grid->sites[y->site].cores > 0);

    return by_role ? by_role : (x->capacity < y->capacity) - (x->capacity > y->capacity);
}

static int choose_stores(const struct optorsim *optorsim, struct topology *grid, GArray *stores,
                         struct error *err)
{
    for (guint i = 0; i < optorsim->parameters.homes->len; i++) {
        const int32_t row = g_array_index(optorsim->parameters.homes, int32_t, i);
        const int32_t site = row < grid->vertex_count ? grid->vertices[row].site : NONE;

        if (site == NONE || grid->sites[site].storage.count == 0)
            return error_set(err, ERR_INVALID,
                             DISTRIBUTION_KEY " names site %d, which has no store", row);
        g_array_append_vals(stores, grid->sites[site].storage.items,
                            (guint)grid->sites[site].storage.count);
    }
    if (optorsim->parameters.homes->len > 0)
        return 0;
    for (int32_t i = 0; i < grid->storage_count; i++)
        g_array_append_val(stores, i);
    g_array_sort_with_data(stores, compare_stores, grid);
    return 0;
}

/* Named sites take the files in turn; otherwise each store is filled before the next. */
static int add_files(const struct optorsim *optorsim, struct topology *grid, GPtrArray *notes,
                     struct error *err)
{
    g_autoptr(GArray) stores = g_array_new(FALSE, FALSE, sizeof(int32_t));
    const bool named = optorsim->parameters.homes->len > 0;

    if (choose_stores(optorsim, grid, stores, err) < 0)
        return -1;
    for (guint i = 0; i < optorsim->files->len; i++) {
        const struct listed_file *listed = &g_array_index(optorsim->files, struct listed_file, i);
        int32_t added = NONE;

        if (topology_find_file(grid, listed->name) != NONE)
            return error_set(err, ERR_INVALID, "the file table lists \"%s\" twice", listed->name);
        for (guint tried = 0; added < 0 && tried < stores->len; tried++) {
            int32_t *store =
                &g_array_index(stores, int32_t, (tried + (named ? i : 0)) % stores->len);
            const struct initial_file file = { listed->name, listed->size,
                                               index_list_of(store, 1) };

            added = topology_add_file(grid, &file, NULL);
        }
        if (added < 0)
            return error_set(err, ERR_INVALID, "no store has room for the file \"%s\" (%s)",
                             listed->name, describe_size(listed->size).text);
    }
    if (!named && grid->file_count > 0)
        g_ptr_array_add(
            notes, g_strdup_printf("the files fill the stores from %s on; a parameters file with "
                                   "sites in " DISTRIBUTION_KEY " puts them elsewhere",
                                   grid->storage[g_array_index(stores, int32_t, 0)].name));
    return 0;
}

int optorsim_build(const struct optorsim *optorsim, struct topology *grid, GPtrArray *notes,
                   struct error *err)
{
    if (!optorsim->matrix_name)
        return error_set(err, ERR_INVALID,
                         "OptorSim's sites and links are in its grid configuration, the file with "
                         "a row of numbers for each site; name that file too");
    for (int32_t i = 0; i < (int32_t)optorsim->rows->len; i++)
        if (add_place(optorsim, i, grid, err) < 0)
            return error_prefix(err, "%s:%" PRId64 ": ", optorsim->matrix_name,
                                row_at(optorsim, i)->line);
    if (grid->node_count == 0)
        return error_set(err, ERR_INVALID, "%s: no site has workers", optorsim->matrix_name);
    add_links(optorsim, grid, notes);
    if (background_apply(optorsim, grid, notes, err) < 0)
        return -1;
    return add_files(optorsim, grid, notes, err);
}
