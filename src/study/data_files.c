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

/* By rank. The caller frees them. */
static int64_t *draw_sizes(const struct data_spec *spec, int64_t seed)
{
    int64_t *sizes = g_new(int64_t, (gsize)spec->files);
    const int64_t most = BYTES_MAX / spec->files;
    struct rng rng = rng_stream(seed, "file sizes");

    for (int32_t rank = 0; rank < spec->files; rank++) {
        sizes[rank] = spec->size;
        if (spec->size_sigma == 0 || spec->size == 0)
            continue;

        const double size =
            (double)spec->size * rng_lognormal(&rng, (double)spec->size_sigma / FACTOR_ONE);

        sizes[rank] = size < (double)most ? CLAMP(llround(size), 1, most) : most;
    }
    return sizes;
}

bool data_files_present(const struct topology *grid, const struct data_spec *spec, int64_t seed)
{
    g_autofree int64_t *sizes = draw_sizes(spec, seed);
    int32_t count = 0;

    for (int32_t i = 0; i < grid->file_count; i++)
        count += data_file_is_synthetic(grid->files[i].name);
    for (int32_t rank = 0; count == spec->files && rank < count; rank++) {
        const int32_t file = topology_find_file(grid, data_file_name(rank).text);

        if (file == NONE || grid->files[file].size != sizes[rank])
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

struct fabric data_files_fabric(const struct data_spec *spec, int32_t sites, int64_t seed)
{
    struct fabric fabric = spec->fabric;

    fabric.seed = seed;
    if (spec->masters == MASTERS_ROOT || fabric.capacity == UNLIMITED)
        return fabric;

    g_autofree int64_t *sizes = draw_sizes(spec, seed);

    /* The files are dealt in turn, and any site may get the heaviest hand. */
    for (int32_t hand = 0; hand < sites; hand++) {
        int64_t bytes = 0;

        for (int32_t rank = hand; rank < spec->files; rank += sites)
            bytes += sizes[rank];
        fabric.masters = MAX(fabric.masters, bytes);
    }
    fabric.capacity = MIN(fabric.capacity + fabric.masters, BYTES_MAX);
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

/* Deals the files from that rank on, while any holder has room. Returns the rank that is next. */
static int32_t deal(struct topology *grid, struct index_list holders, const int64_t *sizes,
                    int32_t rank, int32_t files)
{
    for (int32_t turn = 0; rank < files && holders.count > 0; turn %= MAX(holders.count, 1)) {
        const struct unit_text name = data_file_name(rank);
        const struct initial_file file = { name.text, sizes[rank],
                                           index_list_of(&holders.items[turn], 1) };

        if (topology_add_file(grid, &file, NULL) < 0) {
            holders.items[turn] = holders.items[--holders.count];
        } else {
            rank++;
            turn++;
        }
    }
    index_list_clear(&holders);
    return rank;
}

int data_files_place(struct topology *grid, const struct data_spec *spec, int64_t seed,
                     GString *how, struct error *err)
{
    if (grid->storage_count == 0)
        return error_set(err, ERR_INVALID, "the grid has no <storage> to hold the files");

    const int32_t root = spec->masters == MASTERS_ROOT ? data_files_root(grid) : NONE;
    g_autofree int64_t *sizes = draw_sizes(spec, seed);
    int32_t rank = 0;

    /* A holder that had no room for one file may have it for a smaller. */
    for (int32_t before = NONE; rank > before && rank < spec->files;) {
        before = rank;
        rank = deal(grid, list_holders(grid, root, seed), sizes, rank, spec->files);
    }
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
