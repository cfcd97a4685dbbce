#include "base/rng.h"
#include "import/optorsim_parts.h"

#include <inttypes.h>

#define MILLISECOND (SECOND / 1000)
#define KINDS_MAX 10000
#define TABLE_MAX (256 << 20)

/* ---- Reading ---- */

struct reading {
    struct optorsim *optorsim;
    GHashTable *files, *kinds; /* by name: 1 + an index, and a struct job_kind */
};

void job_kind_destroy(void *item)
{
    struct job_kind *kind = item;

    g_free(kind->name);
    g_array_unref(kind->files);
    g_array_unref(kind->hosts);
    g_free(kind);
}

/* A name goes into a cell of a job table, and a kind's into a node specification. */
static int check_name(const char *name, struct error *err)
{
    if (!g_ascii_isalpha(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")])
        return error_set(err, ERR_INVALID,
                         "\"%.40s\" must be a letter, and then letters, digits and . _ -", name);
    return 0;
}

static struct job_kind *find_kind(const struct reading *reading, const char *name,
                                  struct error *err)
{
    struct job_kind *kind = g_hash_table_lookup(reading->kinds, name);

    if (!kind)
        error_set(err, ERR_INVALID, "the jobtable above has no \"%.40s\"", name);
    return kind;
}

static int read_file(struct reading *reading, const char *name, char *rest, struct error *err)
{
    GArray *files = reading->optorsim->files;
    const char *size = next_word(&rest);
    double megabytes;

    if (!size)
        return error_set(err, ERR_INVALID, "a row of the file table is a name and a size in MB");
    if (optorsim_number(size, &megabytes, err) < 0)
        return -1;

    const struct listed_file file = { g_strdup(name),
                                      optorsim_scaled(megabytes, OPTORSIM_MEGABYTE) };

    g_array_append_val(files, file);
    g_hash_table_insert(reading->files, file.name, GUINT_TO_POINTER(files->len));
    return 0;
}

static int read_kind(struct reading *reading, const char *name, char *rest, struct error *err)
{
    if (check_name(name, err) < 0)
        return -1;
    if (g_hash_table_contains(reading->kinds, name))
        return error_set(err, ERR_INVALID, "the jobtable lists \"%.40s\" twice", name);
    if (reading->optorsim->kinds->len == KINDS_MAX)
        return error_set(err, ERR_LIMIT, "there may be at most %d kinds of job", KINDS_MAX);

    struct job_kind *kind = g_new(struct job_kind, 1);

    *kind = (struct job_kind){ .name = g_strdup(name),
                               .files = g_array_new(FALSE, FALSE, sizeof(guint)),
                               .hosts = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                               .fraction = 1 };
    g_ptr_array_add(reading->optorsim->kinds, kind);
    g_hash_table_insert(reading->kinds, kind->name, kind);
    for (const char *file; (file = next_word(&rest));) {
        const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(reading->files, file));

        if (number == 0)
            return error_set(err, ERR_INVALID, "the filetable above has no \"%.40s\"", file);
        if (check_name(file, err) < 0)
            return -1;
        g_array_append_vals(kind->files, &(guint){ number - 1 }, 1);
    }
    return 0;
}

static int read_schedule(struct reading *reading, const char *site, char *rest, struct error *err)
{
    int64_t row;

    reading->optorsim->has_schedule = true;
    if (parse_integer(site, 0, OPTORSIM_PLACES_MAX, &row, err) < 0)
        return -1;
    for (const char *name; (name = next_word(&rest));) {
        const struct job_kind *kind = find_kind(reading, name, err);

        if (!kind)
            return -1;
        g_array_append_vals(kind->hosts, &(int32_t){ (int32_t)row }, 1);
    }
    return 0;
}

static int read_probability(struct reading *reading, const char *name, char *rest,
                            struct error *err)
{
    struct job_kind *kind = find_kind(reading, name, err);

    return kind ? optorsim_number(next_word(&rest), &kind->probability, err) : -1;
}

static int read_work(struct reading *reading, const char *name, char *rest, struct error *err)
{
    struct job_kind *kind = find_kind(reading, name, err);

    if (!kind || optorsim_number(next_word(&rest), &kind->latency, err) < 0)
        return -1;
    return optorsim_number(next_word(&rest), &kind->per_megabyte, err);
}

static int read_fraction(struct reading *reading, const char *name, char *rest, struct error *err)
{
    struct job_kind *kind = find_kind(reading, name, err);

    if (!kind || optorsim_number(next_word(&rest), &kind->fraction, err) < 0)
        return -1;
    return kind->fraction > 1 ? error_set(err, ERR_INVALID, "a fraction is at most 1") : 0;
}

typedef int row_reader(struct reading *reading, const char *first, char *rest, struct error *err);

/* NULL for the end of a table, or for one that is not known. */
static row_reader *reader_after(const char *command)
{
    static const struct {
        const char *command;
        row_reader *read;
    } tables[] = {
        { "\\begin{filetable}", read_file },
        { "\\begin{jobtable}", read_kind },
        { "\\begin{cescheduletable}", read_schedule },
        { "\\begin{jobselectionprobability}", read_probability },
        { "\\begin{jobexecutiontime}", read_work },
        { "\\begin{filesetfraction}", read_fraction },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (g_ascii_strcasecmp(command, tables[i].command) == 0)
            return tables[i].read;
    return NULL;
}

int read_optorsim_jobs(struct dump *dump, struct error *err)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
    struct reading reading = { dump->optorsim, files, kinds };
    row_reader *read = NULL;
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        line[strcspn(line, "#")] = '\0';

        const char *word = next_word(&line);

        if (word && *word == '\\') {
            read = reader_after(word);
            if (!read && g_ascii_strncasecmp(word, "\\end", strlen("\\end")) != 0)
                dump_stray(dump, lines_number(dump->lines));
        } else if (word && read && read(&reading, word, line, err) < 0) {
            return lines_blame(dump->lines, err);
        }
    }
    return status;
}

bool optorsim_has_jobs(const struct optorsim *optorsim)
{
    return optorsim->kinds->len > 0;
}

/* ---- Where a kind runs ---- */

static bool accepts(const struct optorsim *optorsim, int32_t row, const struct job_kind *kind)
{
    for (guint i = 0; i < kind->hosts->len; i++)
        if (g_array_index(kind->hosts, int32_t, i) == row)
            return true;
    return !optorsim->has_schedule;
}

char *job_kinds_accepted(const struct optorsim *optorsim, int32_t row)
{
    GString *names = g_string_new(NULL);

    for (guint i = 0; optorsim->has_schedule && i < optorsim->kinds->len; i++) {
        const struct job_kind *kind = optorsim->kinds->pdata[i];

        if (accepts(optorsim, row, kind))
            g_string_append_printf(names, "%s%s", names->len ? " " : "", kind->name);
    }
    return g_string_free(names, names->len == 0);
}

/* A job takes all a site's workers, but a row has one width, so it takes the fewest of any site
 * that accepts it. 0 if none does. */
static int32_t count_workers(const struct optorsim *optorsim, const struct topology *grid,
                             const struct job_kind *kind, GPtrArray *notes)
{
    int32_t fewest = INT32_MAX, most = 0;

    for (int32_t i = 0; i < grid->site_count; i++) {
        const struct site *site = &grid->sites[i];

        if (site->cores > 0 && accepts(optorsim, site->vertex, kind)) {
            fewest = MIN(fewest, site->cores);
            most = MAX(most, site->cores);
        }
    }
    if (most == 0 || optorsim->parameters.one_worker)
        return MIN(most, 1);
    if (most > fewest)
        g_ptr_array_add(notes, g_strdup_printf("a job of kind %s takes %d worker(s) at every site; "
                                               "in OptorSim it would take up to %d",
                                               kind->name, fewest, most));
    return fewest;
}

/* ---- The job table ---- */

/* The cells after id and submit, which all jobs of a kind share. NULL on failure. */
static char *describe_kind(const struct optorsim *optorsim, const struct topology *grid,
                           const struct job_kind *kind, GPtrArray *notes, struct error *err)
{
    const int32_t workers = count_workers(optorsim, grid, kind, notes);
    /* In single precision, as OptorSim has it: 0.7 of 10 files is 7. */
    const guint count = (guint)((float)kind->files->len * (float)kind->fraction);
    g_autoptr(GString) inputs = g_string_new(NULL);
    double work = 0;

    for (guint i = 0; i < MIN(count, kind->files->len); i++) {
        const struct listed_file *file = &g_array_index(optorsim->files, struct listed_file,
                                                        g_array_index(kind->files, guint, i));

        work += kind->latency + kind->per_megabyte * (double)file->size / OPTORSIM_MEGABYTE;
        g_string_append_printf(inputs, "%s%s", i ? " " : "", file->name);
    }
    if (workers == 0) {
        error_set(err, ERR_INVALID, "the cescheduletable gives %s no site with workers",
                  kind->name);
        return NULL;
    }
    if (work / workers * MILLISECOND > (double)TIME_MAX) {
        error_set(err, ERR_LIMIT, "a job of kind %s would run for over 1,000 years", kind->name);
        return NULL;
    }
    return g_strdup_printf("%s,%d%s%s,%s,%s",
                           format_seconds(optorsim_scaled(work / workers, MILLISECOND)).text,
                           workers, optorsim->has_schedule ? ":" : "",
                           optorsim->has_schedule ? kind->name : "", kind->name, inputs->str);
}

/* An index into sums, which are the probabilities added up. */
static guint draw_kind(const GArray *sums, struct rng *rng)
{
    const double *items = (const double *)sums->data;
    const double drawn = rng_unit(rng) * items[sums->len - 1];
    guint index = 0;

    while (index < sums->len - 1 && items[index] <= drawn)
        index++;
    return index;
}

static char *draw_jobs(const struct optorsim_parameters *parameters, const GPtrArray *cells,
                       const GArray *sums, int64_t seed, struct error *err)
{
    struct rng kinds = rng_stream(seed, "kinds"), arrivals = rng_stream(seed, "arrivals");
    g_autoptr(GString) table = g_string_new(OPTORSIM_TABLE_HEADER);
    int64_t submit = 0;

    for (int64_t id = 1; id <= parameters->jobs; id++) {
        const double share = parameters->random_delay ? 2 * rng_unit(&arrivals) : 1;

        submit += optorsim_scaled(parameters->delay * share, MILLISECOND);
        if (submit > TIME_MAX || table->len > TABLE_MAX) {
            error_set(err, ERR_LIMIT,
                      "the job table would pass 256 MiB or 1,000 years; lower number.jobs");
            return NULL;
        }
        g_string_append_printf(table, "%" PRId64 ",%s,%s\n", id, format_seconds(submit).text,
                               (const char *)cells->pdata[draw_kind(sums, &kinds)]);
    }
    return g_string_free(g_steal_pointer(&table), FALSE);
}

char *optorsim_job_table(const struct optorsim *optorsim, const struct topology *grid, int64_t seed,
                         GPtrArray *notes, struct error *err)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(double));
    double sum = 0;

    for (guint i = 0; i < optorsim->kinds->len; i++) {
        const struct job_kind *kind = optorsim->kinds->pdata[i];

        if (kind->probability == 0)
            continue;

        char *description = describe_kind(optorsim, grid, kind, notes, err);

        if (!description)
            return NULL;
        sum += kind->probability;
        g_ptr_array_add(cells, description);
        g_array_append_val(sums, sum);
    }
    if (sums->len > 0)
        return draw_jobs(&optorsim->parameters, cells, sums, seed, err);
    error_set(err, ERR_INVALID,
              "--out-jobs needs OptorSim's job configuration, with a jobtable and a "
              "jobselectionprobability above 0");
    return NULL;
}
