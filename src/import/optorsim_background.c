/* The share of each link that other traffic leaves, by time of day. A matrix names a data file and
 * a time zone for each pair of rows, and a data file has rows of hour, mean share and deviation. */
#include "import/optorsim_parts.h"

#include <math.h>
#include <stdio.h>

#define NO_DATA "-"
#define HOURS_IN_DAY 24

struct share {
    int64_t time; /* of day, in the data's zone */
    double mean;
};

struct entry {
    const char *file;
    int64_t zone; /* hours ahead of the clock */
};

struct background {
    char *matrix_name; /* NULL until one is read */
    GPtrArray *rows;   /* each a GArray of struct entry */
    GStringChunk *names;
    GHashTable *profiles; /* a data file's name, without its folder -> a GArray of struct share */
};

struct background *background_create(void)
{
    struct background *background = g_new(struct background, 1);

    *background = (struct background){
        .rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .names = g_string_chunk_new(BUFSIZ),
        .profiles =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };
    return background;
}

void background_destroy(struct background *background)
{
    g_free(background->matrix_name);
    g_ptr_array_unref(background->rows);
    g_string_chunk_free(background->names);
    g_hash_table_destroy(background->profiles);
    g_free(background);
}

/* ---- Reading ---- */

static int read_entries(struct background *background, char *line, struct error *err)
{
    GArray *row = g_array_new(FALSE, FALSE, sizeof(struct entry));

    g_ptr_array_add(background->rows, row);
    for (char *word; (word = next_word(&line)) && *word != '#';) {
        char *comma = strrchr(word, ',');
        struct entry entry;

        if (!comma || parse_integer(comma + 1, -HOURS_IN_DAY, HOURS_IN_DAY, &entry.zone, NULL) < 0)
            return error_set(err, ERR_INVALID, "\"%.40s\" is not FILE,HOURS or -,HOURS", word);
        *comma = '\0';
        entry.file = g_string_chunk_insert_const(background->names, word);
        g_array_append_val(row, entry);
    }
    return 0;
}

int read_optorsim_bandwidths(struct dump *dump, struct error *err)
{
    struct background *background = dump->optorsim->background;
    char *line;
    int status;

    if (background->matrix_name)
        return error_set(err, ERR_INVALID, "%s and %s are two bandwidth configurations; name one",
                         background->matrix_name, lines_name(dump->lines));
    background->matrix_name = g_strdup(lines_name(dump->lines));
    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        if (!*g_strstrip(line) || *line == '#')
            continue;
        if (background->rows->len == 0 && !strchr(line, ','))
            dump_stray(dump, lines_number(dump->lines));
        else if (read_entries(background, line, err) < 0)
            return lines_blame(dump->lines, err);
    }
    return status;
}

static int read_share(GArray *shares, char *line, struct error *err)
{
    double hour, mean;

    g_strdelimit(line, ",", ' ');
    if (optorsim_number(next_word(&line), &hour, err) < 0 ||
        optorsim_number(next_word(&line), &mean, err) < 0)
        return -1;
    if (hour == HOURS_IN_DAY)
        return 0; /* that is the first row again */

    const struct share share = { optorsim_scaled(MIN(hour, HOURS_IN_DAY), HOUR), mean };

    if (share.time >= DAY ||
        (shares->len > 0 &&
         share.time <= g_array_index(shares, struct share, shares->len - 1).time))
        return error_set(err, ERR_INVALID, "the hours must ascend, from 0 to 24");
    if (mean == 0 || mean > 1)
        return error_set(err, ERR_INVALID, "the share of the bandwidth is above 0 and at most 1");
    g_array_append_val(shares, share);
    return 0;
}

int read_optorsim_shares(struct dump *dump, struct error *err)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct share));
    char *name = g_path_get_basename(lines_name(dump->lines));
    char *line;
    int status;

    if (g_str_has_suffix(name, ".gz"))
        name[strlen(name) - strlen(".gz")] = '\0';
    g_hash_table_insert(dump->optorsim->background->profiles, name, shares);
    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        if (!*g_strstrip(line) || strchr("#\\", *line))
            continue;
        if (shares->len == 0 && !g_ascii_isdigit(*line))
            dump_stray(dump, lines_number(dump->lines));
        else if (read_share(shares, line, err) < 0)
            return lines_blame(dump->lines, err);
    }
    return status;
}

/* ---- Daily rates ---- */

static int compare_times(const void *a, const void *b)
{
    const struct daily_rate *x = a, *y = b;

    return (x->time > y->time) - (x->time < y->time);
}

/* ahead is how far the data's time of day is ahead of the clock's. */
static int add_rates(struct topology *grid, int32_t link, const GArray *shares, int64_t ahead,
                     struct error *err)
{
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(struct daily_rate));

    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = &g_array_index(shares, struct share, i);
        const struct daily_rate rate = { ((share->time - ahead) % DAY + DAY) % DAY,
                                         MIN(optorsim_scaled(share->mean, grid->links[link].rate),
                                             grid->links[link].rate) };

        g_array_append_val(rates, rate);
    }
    g_array_sort(rates, compare_times);
    for (guint i = 0; i < rates->len; i++)
        if (topology_add_daily_rate(grid, link, g_array_index(rates, struct daily_rate, i), err) <
            0)
            return -1;
    return 0;
}

/* Returns 1 if the link has data, 0 if not, or -1. */
static int apply_to_link(const struct optorsim *optorsim, struct topology *grid, int32_t link,
                         struct error *err)
{
    const struct background *background = optorsim->background;
    const int32_t from = grid->links[link].from, to = grid->links[link].to;
    /* OptorSim keeps one entry for both directions: the one that it reads last. */
    const struct entry *entry = &g_array_index((GArray *)background->rows->pdata[MAX(from, to)],
                                               struct entry, MIN(from, to));
    const char *file =
        g_str_equal(entry->file, NO_DATA) ? optorsim->parameters.default_background : entry->file;

    if (!file)
        return 0;

    const GArray *shares = g_hash_table_lookup(background->profiles, file);
    const int64_t start =
        optorsim_scaled(fmod(optorsim->parameters.time_of_day, HOURS_IN_DAY), HOUR);

    if (!shares)
        return error_set(err, ERR_INVALID,
                         "the link between %s and %s needs the bandwidth data %.100s; name that "
                         "file too, or its folder",
                         grid->vertices[from].name, grid->vertices[to].name, file);
    return add_rates(grid, link, shares, start + entry->zone * HOUR, err) < 0 ? -1 : 1;
}

static int check_shape(const struct background *background, guint places, struct error *err)
{
    if (background->rows->len != places)
        return error_set(err, ERR_INVALID, "%s has %u rows, and the grid has %u",
                         background->matrix_name, background->rows->len, places);
    for (guint i = 0; i < places; i++)
        if (((const GArray *)background->rows->pdata[i])->len < i)
            return error_set(err, ERR_INVALID,
                             "%s: the row of site %u lacks entries for those before it",
                             background->matrix_name, i);
    return 0;
}

int background_apply(const struct optorsim *optorsim, struct topology *grid, GPtrArray *notes,
                     struct error *err)
{
    const struct background *background = optorsim->background;
    const bool has_data = g_hash_table_size(background->profiles) > 0;
    const char *lack = optorsim->parameters.no_background ? "background.bandwidth is off"
                       : !background->matrix_name         ? "no bandwidth configuration was named"
                       : !has_data                        ? "no bandwidth data files were named"
                                                          : NULL;
    int32_t varying = 0;

    if (lack) {
        if (has_data || background->matrix_name)
            g_ptr_array_add(
                notes, g_strconcat("the links have their full rates at every time of day, for ",
                                   lack, NULL));
        return 0;
    }
    if (check_shape(background, (guint)grid->vertex_count, err) < 0)
        return -1;
    for (int32_t link = 0; link < grid->link_count; link++) {
        const int status = apply_to_link(optorsim, grid, link, err);

        if (status < 0)
            return -1;
        varying += status;
    }
    if (varying < grid->link_count)
        g_ptr_array_add(
            notes, g_strdup_printf(
                       "%d of %d links have no data by time of day, and keep their full rates; "
                       "default.background in a parameters file names data for them",
                       grid->link_count - varying, grid->link_count));
    return 0;
}
