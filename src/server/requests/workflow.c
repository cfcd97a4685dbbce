/* workflow.c - answers CONTROL_SUBMIT. Every job is checked before the first is entered,
 * and the engine sees them at one instant. */
#include "batch/jobs/notes.h"
#include "batch/request/submission.h"
#include "batch/rules/cancellation.h"
#include "batch/rules/prerequisites.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "live/workflow_request.h"
#include "server/requests/exchange.h"
#include "server/requests/files_in_use.h"
#include "text/shell_text.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#define NOTES_MAX 20

/* Places among the jobs. A parent may arrive later, so dependencies are made once all exist. */
struct edge {
    int64_t child, parent;
};

/* A job of an earlier submission, which must have ended before the child overwrites its file. */
struct forerunner {
    int64_t child;
    struct live_job *job;
};

struct arrival {
    int64_t turn;
    struct draft *draft;
};

struct workflow_entry {
    struct system *system;
    const struct caller *caller;
    struct attribute_list common;
    bool by_segments;
    GPtrArray *drafts;
    GArray *edges, *forerunners, *arrivals;
    GHashTable *parents; /* the places of those of the job in hand, and its forerunners */
    GHashTable *in_use;  /* see files_in_use */
    struct attribute_list result;
};

static const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static int malformed(struct error *err)
{
    return error_set_pbs(err, PBSE_IVALREQ, "the list of jobs is malformed");
}

static int add_own(const json_t *job, struct attribute_list *attributes, struct error *err)
{
    const json_t *set = json_object_get(job, "set");

    for (size_t i = 0; i < json_array_size(set); i++) {
        const json_t *item = json_array_get(set, i);
        const char *name = json_string_value(json_array_get(item, 0));
        const char *value = json_string_value(json_array_get(item, 2));

        if (!name || !value)
            return malformed(err);
        list_add(attributes, name, json_string_value(json_array_get(item, 1)), value);
    }
    return 0;
}

static int check_needs(const struct workflow_entry *entry, const json_t *job, struct error *err)
{
    const json_t *needs = json_object_get(job, "needs");

    for (size_t i = 0; i < json_array_size(needs); i++) {
        const char *name = json_string_value(json_array_get(needs, i));

        if (!name)
            return malformed(err);
        if (!topology_any_node_has(entry->system->nodes->topology, name))
            return error_set_pbs(err, PBSE_EXCQRESC, "it needs %s, which no node has", name);
    }
    return 0;
}

/* For the job in hand, which is not among the drafts yet. */
static void add_parent(const struct workflow_entry *entry, const json_t *place)
{
    const struct edge edge = { entry->drafts->len, json_integer_value(place) };

    if (g_hash_table_add(entry->parents, GSIZE_TO_POINTER(edge.parent)))
        g_array_append_val(entry->edges, edge);
}

static void add_forerunner(const struct workflow_entry *entry, struct live_job *job)
{
    const struct forerunner forerunner = { entry->drafts->len, job };

    if (g_hash_table_add(entry->parents, job))
        g_array_append_val(entry->forerunners, forerunner);
}

/* There is only one real file of a name, so workflows that share one take turns with it. */
static void await_earlier_users(const struct workflow_entry *entry, const char *logical)
{
    const struct batch *batch = entry->system->batch;
    const struct file_users *users = g_hash_table_lookup(entry->in_use, logical);

    /* Readers of a file that nobody else provides are waiting for this very job. */
    if (!batch->terms.execute || !users ||
        (users->writers.count == 0 &&
         grid_file_size(engine_grid(batch->engine), logical) == SIZE_UNKNOWN))
        return;
    for (int32_t i = 0; i < users->readers.count; i++)
        add_forerunner(entry, users->readers.items[i]);
    for (int32_t i = 0; i < users->writers.count; i++)
        add_forerunner(entry, users->writers.items[i]);
}

/* As in a replay, a reader waits for the file itself. But it must not take an earlier run's file
 * for that, or really read what a failed script left, so then it depends on the writer. */
static bool awaits_file(const struct workflow_entry *entry, const json_t *file, const char *logical)
{
    const struct batch *batch = entry->system->batch;
    const json_t *writer = json_object_get(file, "writer");
    const struct file_users *users = g_hash_table_lookup(entry->in_use, logical);

    if (!writer)
        return false;
    if (!batch->terms.execute && !(users && users->writers.count > 0) &&
        grid_file_size(engine_grid(batch->engine), logical) == SIZE_UNKNOWN)
        return true;
    add_parent(entry, writer);
    return false;
}

static int add_file(const struct workflow_entry *entry, const json_t *file, bool output,
                    GString *list, GString *sizes, struct error *err)
{
    const struct engine *engine = entry->system->batch->engine;
    const char *folder = attributes_value(&entry->common, "init_work_dir", NULL);
    const char *name = text_of(file, "name");
    const char *site = text_of(file, "site");
    const json_t *size = json_object_get(file, "size");

    if (!name || !folder)
        return malformed(err);

    const bool absolute = g_path_is_absolute(name);
    const bool catalogued = !json_is_true(json_object_get(file, "written")) &&
                            grid_file_size(engine_grid(engine), name) != SIZE_UNKNOWN;
    g_autofree char *logical =
        absolute || catalogued ? g_strdup(name) : g_build_filename(folder, name, NULL);

    if (strpbrk(name, "@$") || strchr(logical, ','))
        return error_set_pbs(err, PBSE_BADATVAL, "%s cannot be staged: it has a comma, @ or $",
                             logical);
    if (site && topology_find_site(entry->system->nodes->topology, site) == NONE)
        return error_set_pbs(err, PBSE_BADATVAL, "the grid has no site \"%s\"", site);
    if (!size && grid_file_size(engine_grid(engine), logical) == SIZE_UNKNOWN)
        return error_set_pbs(
            err, PBSE_BADATVAL,
            "the input \"%s\" has no size, no task writes it, and it is neither in "
            "the catalogue nor on disk",
            name);
    g_string_append_printf(list, "%s%s%s@%s:%s", list->len ? "," : "",
                           absolute ? "" : STAGED_FOLDER "/", name, site ? site : ".", logical);
    if (output)
        await_earlier_users(entry, logical);
    if (awaits_file(entry, file, logical))
        g_string_append_printf(sizes, "%s%s:" SIZE_AWAITED, sizes->len ? "," : "", logical);
    else if (size)
        g_string_append_printf(sizes, "%s%s:%" JSON_INTEGER_FORMAT, sizes->len ? "," : "", logical,
                               json_integer_value(size));
    return 0;
}

static int add_files(const struct workflow_entry *entry, const json_t *job,
                     struct attribute_list *attributes, struct error *err)
{
    g_autoptr(GString) sizes = g_string_new(NULL);

    for (int outputs = 0; outputs < 2; outputs++) {
        const json_t *files = json_object_get(job, outputs ? "outputs" : "inputs");
        g_autoptr(GString) list = g_string_new(NULL);

        for (size_t i = 0; i < json_array_size(files); i++)
            if (add_file(entry, json_array_get(files, i), outputs, list, sizes, err) < 0)
                return -1;
        if (list->len)
            list_add(attributes, outputs ? "stageout" : "stagein", NULL, list->str);
    }
    if (sizes->len)
        list_add(attributes, "file_sizes", NULL, sizes->str);
    return 0;
}

static int add_segment(const struct workflow_entry *entry, const json_t *job, struct draft *draft,
                       struct error *err)
{
    const json_int_t segment = json_integer_value(json_object_get(job, "segment"));
    const struct draft *first = entry->drafts->pdata[0];

    if (segment < 0 || segment > JOB_MAX_ID)
        return malformed(err);
    /* There are no more segments than jobs, so the jobs' numbers can stand for them. */
    if (entry->by_segments && segment > 0) {
        draft->segment = first->number + segment;
        draft->after_segment = segment > 1 ? draft->segment - 1 : 0;
    }
    return 0;
}

static void plan_cancellation(const struct batch *batch, const json_t *job, struct draft *draft)
{
    const json_t *cancel = json_object_get(job, "cancel");

    if (json_is_integer(cancel))
        cancellation_plan(&draft->attributes,
                          batch_now(batch) + CLAMP(json_integer_value(cancel), 0, TIME_MAX));
}

static int add_draft(const struct workflow_entry *entry, const json_t *job, struct error *err)
{
    struct system *system = entry->system;
    const char *queue = text_of(job, "queue");
    const char *script = text_of(job, "script");
    const json_t *notes = json_object_get(job, "notes");
    const json_t *after = json_object_get(job, "after");
    const json_int_t delay = json_integer_value(json_object_get(job, "delay"));
    g_auto(attribute_list_t) attributes = { 0 };

    if (!script || delay < 0 || delay > TIME_MAX / SECOND)
        return malformed(err);
    g_hash_table_remove_all(entry->parents);
    for (size_t i = 0; i < json_array_size(after); i++)
        add_parent(entry, json_array_get(after, i));
    list_copy(&attributes, &entry->common, NULL, NULL);
    if (delay)
        list_add_number(&attributes, "Execution_Time", NULL,
                        engine_now(system->batch->engine) / SECOND + delay);
    if (add_own(job, &attributes, err) < 0 || check_needs(entry, job, err) < 0 ||
        add_files(entry, job, &attributes, err) < 0)
        return -1;

    struct draft *draft =
        draft_create(system->batch, entry->caller, queue ? queue : "", &attributes, err);

    if (!draft)
        return -1;
    draft->ahead = entry->drafts->len;
    draft->unsettled = true;
    plan_cancellation(system->batch, job, draft);
    g_ptr_array_add(entry->drafts, draft);
    g_array_append_vals(
        entry->arrivals,
        &(struct arrival){ json_integer_value(json_object_get(job, "arrival")), draft }, 1);
    g_string_assign(draft->script, script);
    if (json_is_true(json_object_get(job, "estimate")))
        list_set(&draft->attributes, JOB_ASSUMED_WALLTIME, NULL, "");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            notes_add(&draft->attributes, JOB_NOTES, "%s",
                      json_string_value(json_array_get(notes, i)));
    return draft_check(system->batch, entry->caller, draft, err) < 0
               ? -1
               : add_segment(entry, job, draft, err);
}

/* The client takes what follows " MSG=" as the cause, so Torque's own words go after that. */
static int blame(const json_t *job, struct error *err)
{
    const struct error cause = *err;
    const char *where = text_of(job, "where");

    return error_set_pbs(err, PBSE_IVALREQ, "%s%s", where ? where : "",
                         *cause.message ? cause.message : pbs_error_text(cause.pbs_code));
}

static int add_drafts(const struct workflow_entry *entry, const char *text, struct error *err)
{
    json_auto_t *jobs = json_loads(text, 0, NULL);

    if (!json_is_array(jobs))
        return malformed(err);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (add_draft(entry, json_array_get(jobs, i), err) < 0)
            return blame(json_array_get(jobs, i), err);
    return 0;
}

static void report_notes(struct workflow_entry *entry, const struct live_job *job)
{
    g_autoptr(GPtrArray) notes = notes_of(job->attributes);

    for (guint i = 0; i < notes->len && entry->result.count < NOTES_MAX; i++)
        notes_add(&entry->result, SUBMIT_NOTE, "%s", (const char *)notes->pdata[i]);
}

static struct live_job *job_of(const struct workflow_entry *entry, const struct draft *draft)
{
    const struct family *family =
        g_tree_lookup(entry->system->batch->jobs->families, &draft->number);

    return family ? family->members : NULL;
}

static int by_turn(const void *a, const void *b)
{
    return compare_numbers(&((const struct arrival *)a)->turn, &((const struct arrival *)b)->turn,
                           NULL);
}

static int commit_drafts(const struct workflow_entry *entry, struct error *err)
{
    struct batch *batch = entry->system->batch;
    struct draft *const *drafts = (struct draft *const *)entry->drafts->pdata;

    g_array_sort(entry->arrivals, by_turn);
    for (guint i = 0; i < entry->arrivals->len; i++) {
        struct draft *draft = g_array_index(entry->arrivals, struct arrival, i).draft;

        draft->ahead = 0;
        if (draft_commit(batch, entry->caller, draft, err) < 0)
            return -1;
    }
    for (guint i = 0; i < entry->edges->len; i++) {
        const struct edge *edge = &g_array_index(entry->edges, struct edge, i);

        prerequisites_add_after(batch, job_of(entry, drafts[edge->child]),
                                job_of(entry, drafts[edge->parent]), DEPEND_OK);
    }
    for (guint i = 0; i < entry->forerunners->len; i++) {
        const struct forerunner *first = &g_array_index(entry->forerunners, struct forerunner, i);

        prerequisites_add_after(batch, job_of(entry, drafts[first->child]), first->job, DEPEND_ANY);
    }
    return 0;
}

static int commit_all(struct workflow_entry *entry, struct error *err)
{
    struct batch *batch = entry->system->batch;
    g_autoptr(GString) ids = g_string_new(NULL);
    const int status = commit_drafts(entry, err);

    for (guint i = 0; i < entry->drafts->len; i++) {
        const struct draft *draft = entry->drafts->pdata[i];
        const struct live_job *job = job_of(entry, draft);

        g_string_append_printf(ids, "%s%s", i ? " " : "", draft->id);
        if (status == 0)
            report_notes(entry, job);
        else if (job) /* The checks leave no known way to get here. Nothing has started yet. */
            engine_abort(batch->engine, live_job_id(job), "the rest of its workflow was refused",
                         NULL);
    }
    batch_settle(batch);
    list_add(&entry->result, SUBMIT_IDS, NULL, ids->str);
    return status;
}

static int enter(struct workflow_entry *entry, const struct attribute_list *arguments,
                 struct error *err)
{
    struct grid_options options = entry->system->setup.options;
    const char *dispatch = attributes_value(arguments, SUBMIT_DISPATCH, NULL);

    if (dispatch && engine_options_set(&options, "dispatch", dispatch, err) < 0)
        return -1;
    entry->by_segments = options.segments;
    for (size_t i = 0; i < arguments->count; i++)
        if (*arguments->items[i].name != '(')
            list_add(&entry->common, arguments->items[i].name, arguments->items[i].resource,
                     arguments->items[i].value);
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->items[i].name, SUBMIT_JOBS) == 0 &&
            add_drafts(entry, arguments->items[i].value, err) < 0)
            return -1;
    for (guint i = 0; i < entry->edges->len; i++) {
        const struct edge *edge = &g_array_index(entry->edges, struct edge, i);

        if (edge->parent < 0 || edge->parent >= edge->child)
            return malformed(err);
    }
    return commit_all(entry, err);
}

static void destroy_draft(gpointer draft)
{
    draft_destroy(draft);
}

int answer_workflow(struct exchange *exchange, struct error *err)
{
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(destroy_draft);
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(struct arrival));
    g_autoptr(GArray) forerunners = g_array_new(false, false, sizeof(struct forerunner));
    g_autoptr(GHashTable) in_use = files_in_use(exchange->system->batch, exchange->caller.name);
    struct workflow_entry entry = { .system = exchange->system,
                                    .caller = &exchange->caller,
                                    .drafts = drafts,
                                    .edges = edges,
                                    .forerunners = forerunners,
                                    .in_use = in_use,
                                    .arrivals = arrivals,
                                    .parents = parents };
    int status = enter(&entry, &exchange->request->attributes, err);

    if (status == 0) {
        struct batch_status_writer writer =
            batch_status_begin(exchange->out, exchange->request->version);

        batch_status_add(&writer, BATCH_OBJECT_SERVER, entry.system->setup.name, &entry.result);
        status = batch_status_end(&writer, err);
    }
    attributes_clear(&entry.common);
    attributes_clear(&entry.result);
    return status;
}
