#include "import/import.h"

#include "gridfile/fabric.h"
#include "import/formats.h"
#include "import/site_nodes.h"
#include "lib/base/plain_text.h"
#include "study/infer_grid.h"
#include "workload/format/reader.h"
#include "workload/read/sources.h"
#include "workload/read/workload_read.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_SITE "cluster"

/* A site of PBS dumps. */
struct cluster {
    char *name;
    struct inventory *inventory;
    GPtrArray *logs; /* paths; they are read together in the end, as for a replay */
};

struct import {
    GPtrArray *clusters, *notes;
    GPtrArray *patterns; /* GRegex, one for each format */
    struct optorsim *optorsim;
    char *first_pbs, *first_optorsim; /* file names, NULL until there is one */
};

enum family { FAMILY_PBS, FAMILY_LOG, FAMILY_OPTORSIM };

/* The format whose pattern matches the earliest line of a file is the file's. */
static const struct format {
    const char *pattern;
    enum family family;
    dump_reader *read;
} formats[] = {
    { "<(\\?xml|Data\\b|grid\\b)", FAMILY_PBS, read_xml },
    { "\\{\\h*(\"|$)", FAMILY_PBS, read_json },
    { "\\d+/\\d+/\\d+ [\\d:.]+;[a-z];", FAMILY_LOG, NULL },
    { "(create|set|c|s)\\h+(nodes?|queues?|server|[nqs])\\h", FAMILY_PBS, read_qmgr },
    { "Job Id:|(state|np|ntype|Mom|pcpus|queue_type|server_state)\\h+=", FAMILY_PBS, read_listing },
    { "\\d+\\h+[a-z]\\S*(\\h+\\d+){2}\\h+[\\d.]+\\h+\\d+(\\h|$)", FAMILY_PBS, read_alea_machines },
    { "Queue\\h+(Memory\\h+CPU Time|Max\\h+Tot)\\h", FAMILY_PBS, read_queue_table },
    { "[a-z\\d]\\S*\\h([^#\\r\\n]*\\h)?(np|gpus|num_node_boards|num_numa_nodes)\\h*=", FAMILY_PBS,
      read_nodes_file },
    { "\\d[\\d.e]*(\\h+[\\d.e]+){3,}+\\h*(#|$)", FAMILY_OPTORSIM, read_optorsim_grid },
    { "\\\\begin\\{\\w*table\\}", FAMILY_OPTORSIM, read_optorsim_jobs },
    { "(grid\\.configuration\\.file|initial\\.file\\.distribution|number\\.jobs|job\\.delay|"
      "default\\.background)\\h*=",
      FAMILY_OPTORSIM, read_optorsim_parameters },
    { "(-|\\S+\\.(dat|numbers)),-?\\d+\\h", FAMILY_OPTORSIM, read_optorsim_bandwidths },
    { "[\\d.]+,[\\d.e-]+,[\\d.e-]+\\h*$", FAMILY_OPTORSIM, read_optorsim_shares },
};

static const struct format plain_nodes = { NULL, FAMILY_PBS, read_nodes_file };

static void cluster_destroy(void *item)
{
    struct cluster *cluster = item;

    g_free(cluster->name);
    inventory_destroy(cluster->inventory);
    g_ptr_array_unref(cluster->logs);
    g_free(cluster);
}

struct import *import_create(void)
{
    const GRegexCompileFlags flags =
        G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF;
    struct import *import = g_new(struct import, 1);

    *import =
        (struct import){ .clusters = g_ptr_array_new_with_free_func(cluster_destroy),
                         .notes = g_ptr_array_new_with_free_func(g_free),
                         .patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
                         .optorsim = optorsim_create() };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *pattern = g_strconcat("^\\h*+(", formats[i].pattern, ")", NULL);

        g_ptr_array_add(import->patterns, g_regex_new(pattern, flags, 0, NULL));
    }
    return import;
}

void import_destroy(struct import *import)
{
    if (!import)
        return;
    g_ptr_array_unref(import->clusters);
    g_ptr_array_unref(import->notes);
    g_ptr_array_unref(import->patterns);
    optorsim_destroy(import->optorsim);
    g_free(import->first_pbs);
    g_free(import->first_optorsim);
    g_free(import);
}

const GPtrArray *import_notes(const struct import *import)
{
    return import->notes;
}

static struct cluster *cluster_named(struct import *import, const char *name)
{
    for (guint i = 0; i < import->clusters->len; i++)
        if (g_str_equal(((struct cluster *)import->clusters->pdata[i])->name, name))
            return import->clusters->pdata[i];

    struct cluster *cluster = g_new(struct cluster, 1);
    *cluster = (struct cluster){ g_strdup(name), inventory_create(),
                                 g_ptr_array_new_with_free_func(g_free) };
    g_ptr_array_add(import->clusters, cluster);
    return cluster;
}

/* ---- Telling the format ---- */

/* A nodes file with no attribute is any words at all, so its first words must look like hosts. */
static bool lists_hosts(const char *head)
{
    g_auto(GStrv) lines = g_strsplit_set(head, "\r\n", -1);
    g_autoptr(GRegex) host = g_regex_new(
        "^(localhost|[a-z][a-z_.-]*[\\d[][][\\w.,-]*)(:ts)?(\\h+[\\w.=-]+)*+\\h*(#.*)?$",
        G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    bool any = false;

    for (char **line = lines; *line; line++) {
        if (!*g_strstrip(*line) || **line == '#')
            continue;
        if (!g_regex_match(host, *line, 0, NULL))
            return false;
        any = true;
    }
    return any;
}

static const struct format *detect(const struct import *import, const char *head)
{
    const struct format *best = NULL;
    int earliest = INT_MAX;

    for (guint i = 0; i < import->patterns->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        int start;

        if (g_regex_match(import->patterns->pdata[i], head, 0, &match) &&
            g_match_info_fetch_pos(match, 0, &start, NULL) && start < earliest) {
            best = &formats[i];
            earliest = start;
        }
    }
    return best || !lists_hosts(head) ? best : &plain_nodes;
}

static int refuse_unknown(struct import *import, const struct lines *lines, bool named,
                          struct error *err)
{
    size_t length;
    const char *head = lines_head(lines, &length);
    const char *cause =
        strspn(head, " \t\r\n") == length ? "empty"
        : strlen(head) < length
            ? NOT_TEXT
            : "not the output of pbsnodes, qmgr or qstat -f, a nodes file, an accounting "
              "log, or OptorSim configuration";

    /* A server leaves an empty log on a day without jobs, so that is no reason to stop. */
    if (named && length > 0)
        return error_set(err, ERR_INVALID, "%s:1: it is %s", lines_name(lines), cause);
    g_ptr_array_add(import->notes,
                    g_strdup_printf("%s was not read, because it is %s", lines_name(lines), cause));
    return 0;
}

/* ---- Accounting logs ---- */

static int add_logged_hosts(struct import *import, struct inventory *inventory,
                            const struct workload *workload, struct error *err)
{
    g_autoptr(GString) how = g_string_new(NULL);
    bool any = false;

    for (guint i = 0; i < workload->warnings->len; i++)
        g_ptr_array_add(import->notes, g_strdup(workload->warnings->pdata[i]));
    for (int32_t host = 0; host < names_count(workload->hosts); host++)
        any |= workload->logged_hosts[host].cores > 0;
    if (!any)
        return 0;

    struct topology *grid = infer_grid(workload, false, how, err);
    int status = grid ? 0 : -1;

    for (int32_t i = 0; status == 0 && i < grid->node_count; i++)
        status = inventory_add_use(inventory, &grid->nodes[i], err);
    topology_destroy(grid);
    return status;
}

/* A pipe cannot be opened again in the end. */
static int read_piped_log(struct import *import, const struct dump *dump, struct error *err)
{
    struct workload *workload = workload_create();
    void *state = accounting_reader.create(workload, NULL);
    const bool failed = accounting_reader.read(state, dump->lines, err) < 0 ||
                        accounting_reader.finish(state, err) < 0 ||
                        add_logged_hosts(import, dump->inventory, workload, err) < 0;

    accounting_reader.destroy(state);
    workload_destroy(workload);
    return failed ? -1 : 0;
}

static int read_logs(struct import *import, const struct cluster *cluster, struct error *err)
{
    if (cluster->logs->len == 0)
        return 0;
    g_ptr_array_add(cluster->logs, NULL);

    struct workload *workload = workload_read_any((const char *const *)cluster->logs->pdata, err);
    const int status = workload ? add_logged_hosts(import, cluster->inventory, workload, err) : -1;

    workload_destroy(workload);
    return status;
}

/* ---- Files and folders ---- */

static int read_format(struct import *import, const struct format *format, const char *path,
                       const char *site, struct lines *lines, struct error *err)
{
    const bool from_pbs = format->family == FAMILY_PBS || format->family == FAMILY_LOG;
    char **first = from_pbs ? &import->first_pbs : &import->first_optorsim;
    struct dump dump = { .lines = lines, .optorsim = import->optorsim, .notes = import->notes };

    if (!*first)
        *first = g_strdup(lines_name(lines));
    if (import->first_pbs && import->first_optorsim)
        return error_set(err, ERR_INVALID, "%s is from PBS and %s from OptorSim: import them apart",
                         import->first_pbs, import->first_optorsim);
    if (site && !from_pbs)
        return error_set(err, ERR_USAGE, "--site is not for %s: OptorSim has its own sites",
                         *first);
    if (from_pbs) {
        const struct cluster *cluster = cluster_named(import, site ? site : DEFAULT_SITE);

        dump.inventory = cluster->inventory;
        if (format->family == FAMILY_LOG) {
            if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return read_piped_log(import, &dump, err);
            g_ptr_array_add(cluster->logs, g_strdup(path));
        }
    }
    if (format->read && format->read(&dump, err) < 0)
        return -1;
    if (dump.stray_count > 0)
        g_ptr_array_add(import->notes,
                        g_strdup_printf("%s:%" PRId64 ": this line was not understood and is left "
                                        "out (%" PRId64 " in all)",
                                        lines_name(lines), dump.first_stray, dump.stray_count));
    return 0;
}

static int read_file(struct import *import, const char *path, const char *site, bool named,
                     struct error *err)
{
    struct lines *lines = lines_open(path, (struct progress){ 0 }, err);
    size_t length;

    if (!lines)
        return -1;

    const char *head = lines_head(lines, &length);
    const struct format *format = begins_as_text(head, length) ? detect(import, head) : NULL;
    const int status = format ? read_format(import, format, path, site, lines, err)
                              : refuse_unknown(import, lines, named, err);
    lines_close(lines);
    return status;
}

static int compare_paths(const void *a, const void *b)
{
    return names_compare(((const struct source *)a)->path, ((const struct source *)b)->path);
}

int import_read(struct import *import, const char *path, const char *site, struct error *err)
{
    g_autoptr(GArray) sources = sources_list((const char *const[]){ path, NULL }, err);

    if (!sources)
        return -1;
    g_array_sort(sources, compare_paths);
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = &g_array_index(sources, struct source, i);

        if (!source->copy && read_file(import, source->path, site, source->named, err) < 0)
            return -1;
    }
    return 0;
}

/* ---- The grid ---- */

static int add_cluster(struct import *import, const struct cluster *cluster, struct topology *grid,
                       struct error *err)
{
    const int32_t site = topology_add_site(grid, cluster->name, err);

    if (site < 0 || read_logs(import, cluster, err) < 0)
        return -1;
    if (site_nodes_add(cluster->inventory, grid, site, import->notes, err) < 0)
        return error_prefix(err, "site %s: ", cluster->name);
    if (grid->sites[site].nodes.count > 0)
        return 0;

    g_autofree char *name = g_strconcat(cluster->name, "01", NULL);
    const struct node node = { .name = name,
                               .site = site,
                               .cores = 1,
                               .speed = FACTOR_ONE,
                               .memory = UNLIMITED,
                               .rate = UNLIMITED };
    g_ptr_array_add(import->notes,
                    g_strdup_printf("no file describes a node of site %s, so it has an invented "
                                    "one with one core; add the output of pbsnodes -a",
                                    cluster->name));
    return topology_add_node(grid, &node, err) < 0 ? -1 : 0;
}

static int build(struct import *import, struct topology *grid, struct error *err)
{
    static const struct fabric unlimited = { .link_rate = UNLIMITED,
                                             .capacity = UNLIMITED,
                                             .storage_rate = UNLIMITED };

    if (import->first_optorsim)
        return optorsim_build(import->optorsim, grid, import->notes, err);
    if (import->clusters->len == 0)
        return error_set(err, ERR_INVALID, "no file has anything to import");
    for (guint i = 0; i < import->clusters->len; i++)
        if (add_cluster(import, import->clusters->pdata[i], grid, err) < 0)
            return -1;
    fabric_add_storage(grid, &unlimited);
    fabric_add_star(grid, &unlimited);
    if (grid->site_count > 1) {
        g_ptr_array_add(import->notes, g_strdup("the links between the sites have unlimited rates; "
                                                "write the real ones into the grid file"));
    }
    return 0;
}

struct topology *import_finish(struct import *import, struct error *err)
{
    struct topology *grid = topology_create("imported");

    if (build(import, grid, err) == 0)
        return grid;
    topology_destroy(grid);
    return NULL;
}

bool import_has_jobs(const struct import *import)
{
    return optorsim_has_jobs(import->optorsim);
}

char *import_job_table(struct import *import, const struct topology *grid, int64_t seed,
                       struct error *err)
{
    return optorsim_job_table(import->optorsim, grid, seed, import->notes, err);
}
