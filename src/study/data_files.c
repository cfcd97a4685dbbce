#include "study/data_files.h"

#include <math.h>
#include <string.h>

#define NAME_PREFIX "/synthetic/f"
/* Geometric popularity halves so many times from the first file to the last. */
#define HALVINGS 10
/* After so many draws of files that it has, a job takes the most popular one that it lacks. */
#define MAX_REDRAWS 64

struct unit_text data_file_name(int32_t rank)
{
    struct unit_text name;

    g_snprintf(name.text, sizeof name.text, NAME_PREFIX "%d", rank + 1);
    return name;
}

bool data_file_is_synthetic(const char *name)
{
    if (!g_str_has_prefix(name, NAME_PREFIX))
        return false;
    name += strlen(NAME_PREFIX);
    return *name && !name[strspn(name, "0123456789")];
}

bool data_files_present(const struct topology *grid, const struct data_spec *spec)
{
    int32_t count = 0;

    for (int32_t i = 0; i < grid->file_count; i++)
        count += data_file_is_synthetic(grid->files[i].name);
    for (int32_t rank = 0; count == spec->files && rank < count; rank++) {
        const int32_t file = topology_find_file(grid, data_file_name(rank).text);

        if (file == NONE || grid->files[file].size != spec->size)
            return false;
    }
    return count == spec->files;
}

/* The first site with storage and no nodes, else the first with storage, else NONE. */
static int32_t data_files_root(const struct topology *grid)
{
    int32_t first = NONE;

    for (int32_t site = 0; site < grid->site_count; site++) {
        if (grid->sites[site].storage.count == 0)
            continue;
        if (grid->sites[site].nodes.count == 0)
            return site;
        if (first == NONE)
            first = site;
    }
    return first;
}

struct fabric data_files_fabric(const struct data_spec *spec, int32_t sites)
{
    struct fabric fabric = spec->fabric;

    if (spec->masters != MASTERS_ROOT && fabric.capacity != UNLIMITED)
        fabric.capacity =
            MIN(fabric.capacity + scale_up(spec->files, 1, sites) * spec->size, BYTES_MAX);
    return fabric;
}

/* The storage elements that may hold master copies, in an order that the seed decides. */
static struct index_list list_holders(const struct topology *grid, int32_t root, int64_t seed)
{
    struct rng rng = rng_stream(seed, "master copies");
    struct index_list holders = { 0 };

    for (int32_t storage = 0; storage < grid->storage_count; storage++) {
        if (root != NONE && grid->storage[storage].site != root)
            continue;
        index_list_add(&holders, storage);

        const int64_t other = rng_below(&rng, holders.count);

        holders.items[holders.count - 1] = holders.items[other];
        holders.items[other] = storage;
    }
    return holders;
}

int data_files_place(struct topology *grid, const struct data_spec *spec, int64_t seed,
                     GString *how, struct error *err)
{
    if (grid->storage_count == 0)
        return error_set(err, ERR_INVALID, "the grid has no <storage> to hold the files");

    const int32_t root = spec->masters == MASTERS_ROOT ? data_files_root(grid) : NONE;
    struct index_list holders = list_holders(grid, root, seed);
    int32_t rank = 0;

    for (int32_t turn = 0; rank < spec->files && holders.count > 0; turn %= MAX(holders.count, 1)) {
        const struct unit_text name = data_file_name(rank);
        const struct initial_file file = { name.text, spec->size,
                                           index_list_of(&holders.items[turn], 1) };

        if (topology_add_file(grid, &file, NULL) < 0) {
            holders.items[turn] = holders.items[--holders.count];
        } else {
            rank++;
            turn++;
        }
    }
    index_list_clear(&holders);
    if (rank < spec->files)
        return error_set(err, ERR_INVALID, "%s has room for only %d of the %d files of %s",
                         root == NONE ? "the grid's storage" : grid->sites[root].name, rank,
                         spec->files, describe_size(spec->size).text);
    if (root == NONE)
        g_string_append(how, "the master copies are spread over the grid's storage");
    else
        g_string_append_printf(how, "the master copies are at %s", grid->sites[root].name);
    return 0;
}

static double weight(const struct data_spec *spec, int32_t rank)
{
    const double skew = (double)spec->skew / (double)FACTOR_ONE;

    if (spec->popularity == POPULARITY_ZIPF)
        return pow(rank + 1, -skew);
    if (spec->popularity == POPULARITY_GEOMETRIC)
        return exp2(-skew * HALVINGS * rank / spec->files);
    return 1;
}

void popularity_init(struct popularity *popularity, const struct data_spec *spec, int64_t seed)
{
    double total = 0;

    *popularity = (struct popularity){ rng_stream(seed, "inputs"), spec->files, spec->per_job,
                                       g_new(double, (gsize)spec->files) };
    for (int32_t rank = 0; rank < spec->files; rank++) {
        total += weight(spec, rank);
        popularity->cumulative[rank] = total;
    }
}

void popularity_clear(struct popularity *popularity)
{
    g_clear_pointer(&popularity->cumulative, g_free);
}

static int32_t draw_rank(struct popularity *popularity)
{
    int32_t low = 0;
    int32_t high = popularity->files - 1;
    const double point = rng_unit(&popularity->rng) * popularity->cumulative[high];

    while (low < high) {
        const int32_t middle = low + (high - low) / 2;

        if (popularity->cumulative[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void popularity_draw(struct popularity *popularity, int32_t *ranks)
{
    int32_t redraws = 0;
    int32_t most_popular = 0;

    for (struct index_list taken = { .items = ranks }; taken.count < popularity->per_job;) {
        const int32_t rank = redraws < MAX_REDRAWS ? draw_rank(popularity) : most_popular++;

        if (index_list_has(&taken, rank)) {
            redraws++;
        } else {
            ranks[taken.count++] = rank;
            redraws = most_popular > 0 ? redraws : 0;
        }
    }
}
