#include "import/import.h"

#include "cmd/options/parse.h"
#include "cmd/pbsgrid/verbs.h"
#include "gridfile/grid_xml.h"
#include "import/optorsim.h"
#include "text/whole_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* Each file, with the --site that came last before it (NULL if none did). */
struct operands {
    GPtrArray *paths, *sites;
    char *site;
    bool site_unused;
    char *jobs_path, *seed_text;
    int64_t seed;
};

static gboolean take_site(const char *option, const char *value, void *context, GError **failure)
{
    struct operands *operands = context;

    if (!g_ascii_isalnum(*value) || value[strspn(value, SITE_CHARACTERS)]) {
        g_set_error(failure, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s takes letters, digits, hyphens and underscores, not \"%s\"", option, value);
        return false;
    }
    g_free(operands->site);
    operands->site = g_strdup(value);
    operands->site_unused = true;
    return true;
}

static gboolean take_path(const char *option, const char *value, void *context, GError **failure)
{
    struct operands *operands = context;

    (void)option;
    (void)failure;
    g_ptr_array_add(operands->paths, g_strdup(value));
    g_ptr_array_add(operands->sites, g_strdup(operands->site));
    operands->site_unused = false;
    return true;
}

static int parse_arguments(struct operands *operands, int argc, char **argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "site", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take_site,
          "the site that the files after it describe (default: cluster)", "NAME" },
        { "out-jobs", 0, 0, G_OPTION_ARG_FILENAME, &operands->jobs_path,
          "also write a job table there, drawn from OptorSim's kinds of job", "FILE" },
        { "seed", 0, 0, G_OPTION_ARG_FILENAME, &operands->seed_text, "the seed of that draw (1)",
          "N" },
        { G_OPTION_REMAINING, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take_path, NULL,
          "FILE..." },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(
        context, "Prints a grid file made from the output of pbsnodes, qmgr or qstat -f, a nodes\n"
                 "file, accounting logs, maui.cfg, or OptorSim configuration. A FILE may be\n"
                 "gzipped, a folder, or - (standard input). Standard error says what is left out.");
    g_option_context_set_main_group(context, g_option_group_new(NULL, NULL, NULL, operands, NULL));
    g_option_context_add_main_entries(context, entries, NULL);
    if (options_parse(context, &argc, &argv, err) < 0)
        return -1;
    if (operands->paths->len == 0)
        return error_set(err, ERR_USAGE,
                         "import needs a file, as in: pbsnodes -a | pbsgrid import -");
    if (operands->site_unused)
        return error_set(err, ERR_USAGE, "--site %s goes before its files", operands->site);
    if (operands->seed_text && !operands->jobs_path)
        return error_set(err, ERR_USAGE, "--seed needs --out-jobs, for nothing else is random");
    if (operands->seed_text &&
        parse_integer(operands->seed_text, 0, INT64_MAX, &operands->seed, NULL) < 0)
        return error_set(err, ERR_USAGE, "--seed takes a whole number from 0, not \"%s\"",
                         operands->seed_text);
    if (operands->jobs_path && !whole_file_may_replace(operands->jobs_path, OPTORSIM_TABLE_HEADER))
        return error_set(
            err, ERR_INVALID,
            "--out-jobs would replace %s, which is not a job table from pbsgrid import",
            operands->jobs_path);
    return 0;
}

static int write_jobs(struct import *import, const struct topology *grid,
                      const struct operands *operands, struct error *err)
{
    if (!operands->jobs_path) {
        if (import_has_jobs(import))
            fputs("pbsgrid: --out-jobs FILE writes a job table of OptorSim's kinds of job\n",
                  stderr);
        return 0;
    }

    g_autofree char *table = import_job_table(import, grid, operands->seed, err);

    return table ? whole_file_write(operands->jobs_path, table, err) : -1;
}

static struct topology *read_operands(struct import *import, const struct operands *operands,
                                      struct error *err)
{
    for (guint i = 0; i < operands->paths->len; i++)
        if (import_read(import, operands->paths->pdata[i], operands->sites->pdata[i], err) < 0)
            return NULL;
    return import_finish(import, err);
}

int verb_import(int argc, char **argv)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(g_free);
    struct operands operands = { .paths = paths, .sites = sites, .seed = 1 };
    struct import *import = import_create();
    struct error err;
    struct topology *grid = parse_arguments(&operands, argc, argv, &err) < 0
                                ? NULL
                                : read_operands(import, &operands, &err);
    const GPtrArray *notes = import_notes(import);
    g_autofree char *text = grid && write_jobs(import, grid, &operands, &err) == 0
                                ? grid_xml_format_under(grid, grid->rules.policy ? "maui" : NULL)
                                : NULL;

    for (guint i = 0; i < notes->len; i++)
        fprintf(stderr, "pbsgrid: %s\n", (const char *)notes->pdata[i]);
    if (text)
        fputs(text, stdout);
    topology_destroy(grid);
    import_destroy(import);
    g_free(operands.site);
    g_free(operands.jobs_path);
    g_free(operands.seed_text);
    return text ? EXIT_SUCCESS : verb_fail(&err);
}
