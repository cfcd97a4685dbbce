#include "results/generated_folder.h"

#include "gridfile/grid_xml.h"
#include "study/recipe.h"
#include "workload/read/workload_read.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_SIZE (64 << 10)

/* The last line of grid.xml: the checksum of jobs.csv, and that of all that comes before. */
#define SEAL_JOBS "<!-- unedited while the checksums are %08lx"
#define SEAL_GRID " %08lx -->\n"
#define SEAL_GRID_LENGTH (sizeof " 12345678 -->\n" - 1)

struct draft {
    char *path, *temporary; /* temporary is NULL unless that file exists */
    FILE *file;
    uLong checksum;
    int failure; /* the first errno */
};

static uLong add_checksum(uLong checksum, const char *text, size_t length)
{
    return crc32_z(checksum, (const Bytef *)text, length);
}

static bool has_checksum(const char *path, const char *grid_text)
{
    FILE *file = fopen(path, "rbe");
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    uLong checksum = 0;

    if (!file)
        return false;
    while (!feof(file) && !ferror(file))
        checksum = add_checksum(checksum, block, fread(block, 1, BLOCK_SIZE, file));
    fclose(file);

    g_autofree char *seal = g_strdup_printf(SEAL_JOBS, checksum);

    return strstr(grid_text, seal);
}

/* The text of a grid file that is as it was generated, or NULL. */
static char *read_sealed(const char *path)
{
    g_autofree char *text = NULL;
    gsize length;

    if (!g_file_get_contents(path, &text, &length, NULL) || length < SEAL_GRID_LENGTH)
        return NULL;
    length -= SEAL_GRID_LENGTH;

    g_autofree char *seal = g_strdup_printf(SEAL_GRID, add_checksum(0, text, length));

    return g_str_equal(text + length, seal) ? g_steal_pointer(&text) : NULL;
}

static int check_replaceable(const char *grid_path, const char *jobs_path, struct error *err)
{
    g_autofree char *grid_text = NULL;
    const char *foreign = NULL;
    struct stat found;

    if (lstat(grid_path, &found) == 0 &&
        !(S_ISREG(found.st_mode) && (grid_text = read_sealed(grid_path))))
        foreign = grid_path;
    else if (lstat(jobs_path, &found) == 0 &&
             !(S_ISREG(found.st_mode) && grid_text && has_checksum(jobs_path, grid_text)))
        foreign = jobs_path;
    if (!foreign)
        return 0;
    return error_set(err, ERR_INVALID,
                     "%s was edited or is not from pbsgrid generate, and would be replaced; "
                     "choose another --out",
                     foreign);
}

static int fail(const char *path, int cause, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(cause));
}

static int open_draft(struct draft *draft, const char *folder, struct error *err)
{
    g_autofree char *name = g_build_filename(folder, ".generating-XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);

    if (descriptor < 0)
        return fail(draft->path, errno, err);
    draft->temporary = g_steal_pointer(&name);
    draft->file = fdopen(descriptor, "wb");
    if (draft->file)
        return 0;
    fail(draft->path, errno, err);
    close(descriptor);
    return -1;
}

/* Empties text. */
static void write_draft(struct draft *draft, GString *text)
{
    draft->checksum = add_checksum(draft->checksum, text->str, text->len);
    if (!draft->failure && fwrite(text->str, 1, text->len, draft->file) < text->len)
        draft->failure = errno;
    g_string_truncate(text, 0);
}

static int close_draft(struct draft *draft, struct error *err)
{
    if (fclose(g_steal_pointer(&draft->file)) != 0 && !draft->failure)
        draft->failure = errno;
    return draft->failure ? fail(draft->path, draft->failure, err) : 0;
}

static int publish_draft(struct draft *draft, struct error *err)
{
    if (rename(draft->temporary, draft->path) < 0)
        return fail(draft->path, errno, err);
    g_clear_pointer(&draft->temporary, g_free);
    return 0;
}

static void clear_draft(struct draft *draft)
{
    if (draft->file)
        fclose(draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    g_free(draft->temporary);
    g_free(draft->path);
}

static void add_cell(GString *rows, const char *before, const char *text)
{
    g_string_append(g_string_append(rows, before), text);
}

/* format_seconds prints millionths, and so a whole number too, far faster than printf. */
static void add_whole(GString *rows, const char *before, int64_t number)
{
    add_cell(rows, before, format_seconds(number * SECOND).text);
}

static void add_row(GString *rows, const struct topology *grid, const struct synthetic *spec,
                    int64_t id, const struct synthetic_job *job)
{
    add_whole(rows, "", id);
    add_cell(rows, ",", format_seconds(job->submit).text);
    add_cell(rows, ",", format_seconds(job->runtime).text);
    add_cell(rows, ",", format_seconds(job->walltime).text);
    add_whole(rows, ",", job->cores);
    add_cell(rows, ",", grid->sites[job->origin].name);
    add_whole(rows, ",user", job->user + 1);
    if (spec->slack)
        add_cell(rows, ",", format_seconds(job->deadline).text);
    for (int32_t i = 0; spec->has_inputs && i < spec->data.per_job; i++)
        add_cell(rows, i ? " " : ",", grid->files[job->inputs[i]].name);
    if (spec->output) {
        add_whole(rows, ",/output/", id);
        add_cell(rows, ":", format_size(spec->output).text);
        add_cell(rows, "@", SYNTHETIC_ARCHIVE);
    }
    g_string_append_c(rows, '\n');
}

static int write_jobs(struct draft *draft, const struct topology *grid, struct job_source *source,
                      struct error *err)
{
    const struct synthetic *spec = source->spec;
    g_autoptr(GString) rows = g_string_new("id,submit,runtime,walltime,cores,origin,user");
    struct synthetic_job job;

    g_string_append_printf(rows, "%s%s%s\n", spec->slack ? ",deadline" : "",
                           spec->has_inputs ? ",inputs" : "", spec->output ? ",outputs" : "");
    for (int64_t id = 1; id <= spec->jobs && !draft->failure; id++) {
        job_source_next(source, &job);
        add_row(rows, grid, spec, id, &job);
        if (rows->len >= BLOCK_SIZE)
            write_draft(draft, rows);
    }
    write_draft(draft, rows);
    return close_draft(draft, err);
}

static int write_grid(struct draft *draft, const struct topology *grid, const char *comment,
                      uLong jobs_checksum, struct error *err)
{
    g_autofree char *xml = grid_xml_format(grid, NULL, comment);
    g_autoptr(GString) text = g_string_new(xml);

    g_string_append_printf(text, SEAL_JOBS, jobs_checksum);
    write_draft(draft, text);
    g_string_printf(text, SEAL_GRID, draft->checksum);
    write_draft(draft, text);
    return close_draft(draft, err);
}

int generated_folder_write(const char *path, const struct topology *grid, struct job_source *source,
                           const char *comment, struct error *err)
{
    struct draft jobs = { .path = g_build_filename(path, "jobs.csv", NULL) };
    struct draft xml = { .path = g_build_filename(path, "grid.xml", NULL) };
    const bool written = check_replaceable(xml.path, jobs.path, err) == 0 &&
                         (g_mkdir_with_parents(path, 0777) == 0 || fail(path, errno, err) == 0) &&
                         open_draft(&jobs, path, err) == 0 &&
                         write_jobs(&jobs, grid, source, err) == 0 &&
                         open_draft(&xml, path, err) == 0 &&
                         write_grid(&xml, grid, comment, jobs.checksum, err) == 0 &&
                         publish_draft(&jobs, err) == 0 && publish_draft(&xml, err) == 0;

    clear_draft(&jobs);
    clear_draft(&xml);
    return written ? 0 : -1;
}

int generated_recipe(const GPtrArray *inputs, struct synthetic *spec, struct error *err)
{
    g_autofree char *folder = g_path_get_dirname(inputs->pdata[0]);
    g_autofree char *grid_path = g_build_filename(folder, "grid.xml", NULL);
    g_autofree char *grid_text = NULL;

    if (inputs->len > 1 || !g_file_get_contents(grid_path, &grid_text, NULL, NULL) ||
        !has_checksum(inputs->pdata[0], grid_text))
        return error_set(err, ERR_USAGE,
                         "it needs an unedited jobs.csv from pbsgrid generate, with its grid.xml "
                         "beside it; for any other workload use --shake");
    return recipe_recover(grid_text, spec, err);
}

/* Through a file and the table's reader, so that they are the very jobs that generate would give.
 */
static struct workload *draw_workload(struct job_source *source, const struct topology *own_grid,
                                      const struct topology *grid, struct error *err)
{
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "pbsgrid-XXXXXX", NULL);

    if (!g_mkdtemp(folder)) {
        fail(folder, errno, err);
        return NULL;
    }

    struct draft jobs = { .path = g_build_filename(folder, "jobs.csv", NULL) };
    struct workload *workload = NULL;

    if (open_draft(&jobs, folder, err) == 0 && write_jobs(&jobs, own_grid, source, err) == 0 &&
        publish_draft(&jobs, err) == 0)
        workload =
            workload_read((const char *[]){ jobs.path, NULL }, grid, (struct progress){ 0 }, err);
    unlink(jobs.path);
    clear_draft(&jobs);
    rmdir(folder);
    return workload;
}

struct workload *generated_redraw(const struct synthetic *spec, int64_t seed,
                                  const struct topology *grid, struct error *err)
{
    struct synthetic reseeded = *spec;
    struct job_source source;

    reseeded.seed = seed;
    if (job_source_init(&source, &reseeded, err) < 0)
        return NULL;

    struct topology *own_grid = synthetic_grid(spec, err);
    struct workload *workload = own_grid ? draw_workload(&source, own_grid, grid, err) : NULL;

    topology_destroy(own_grid);
    job_source_clear(&source);
    return workload;
}
