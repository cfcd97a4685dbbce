/* status.c - listing and selecting jobs. */
#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "server/openpbs/comments.h"
#include "server/openpbs/refusals.h"
#include "server/requests/away_display.h"
#include "server/requests/exchange.h"
#include "server/requests/job_display.h"
#include "server/requests/openpbs_display.h"

#include <pwd.h>
#include <string.h>

struct column {
    const struct attribute_def *def; /* NULL for a criterion on the destination */
    job_shower *show;
    const struct attribute *asked; /* NULL when all attributes are */
    GStrv users;                   /* for a criterion on User_List, those that it may mean */
};

typedef struct listing {
    const struct exchange *exchange;
    struct column criteria[WANTED_MAX], columns[WANTED_MAX + 1];
    size_t criterion_count, column_count;
    bool summarise, executing_only;
    const char *openpbs; /* the letters of that view, or NULL */
    struct survey survey;
    struct batch_status_writer writer;
    struct unpacked unpacked;
    GPtrArray *ids; /* if not NULL, it gets the ids and nothing is written */
} listing_t;

static void listing_clear(struct listing *listing)
{
    LIST_FREE(listing->unpacked.entries);
    for (size_t i = 0; i < listing->criterion_count; i++)
        g_strfreev(listing->criteria[i].users);
    survey_clear(&listing->survey);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing_t, listing_clear)

/* ---- Selecting ---- */

static void show_attribute(const struct job_display *view, const struct column *column)
{
    if (!view->family->partner || !away_show(view, column->def->name))
        column->show(view, column->def->name);
}

static void show_resource(struct job_display view, const struct column *column)
{
    struct attribute_list *out = view.out;
    g_auto(attribute_list_t) resources = { .pooled = true };

    view.out = &resources;
    show_attribute(&view, column);
    list_copy(out, &resources, NULL, column->asked->resource);
}

static inline void show_column(struct job_display view, const struct column *column)
{
    if (view.rank < column->def->reader ||
        (view.survey && !openpbs_view_for(&view, column->def->name)))
        return;
    if (column->asked && column->asked->resource && *column->asked->resource)
        show_resource(view, column);
    else
        show_attribute(&view, column);
}

/* Of "NAME[@HOST],...". An entry that is an account's name, such as ann@example.org, is not ann's.
 */
static GStrv read_users(const char *list)
{
    g_auto(GStrv) entries = g_strsplit(list, ",", -1);
    g_autoptr(GStrvBuilder) users = g_strv_builder_new();

    for (char **entry = entries; *entry; entry++) {
        char *at = strrchr(*entry, '@');

        g_strv_builder_add(users, *entry);
        /* A look-up may go over a network, so a long list gets few. */
        if (at && (entry - entries >= WANTED_MAX || !getpwnam(*entry))) {
            *at = '\0';
            g_strv_builder_add(users, *entry);
        }
    }
    return g_strv_builder_end(users);
}

static bool is_owned_by(const struct family *family, GStrv users)
{
    const char *owner = packed_value(family->attributes, "euser", NULL);

    return owner && g_strv_contains((const char *const *)users, owner);
}

static bool names_queue(const char *destination, const char *queue)
{
    const size_t length = strcspn(destination, "@");

    return length == 0 ||
           (queue && strlen(queue) == length && g_str_has_prefix(destination, queue));
}

/* A tool that submitted to another cluster's queue finds its jobs under that name too. */
static bool was_sent_to(const struct family *family, const char *destination)
{
    return names_queue(destination, packed_value(family->attributes, JOB_DESTINATION, NULL));
}

static bool same_letters(const char *a, const char *b)
{
    return !a[strspn(a, b)] && !b[strspn(b, a)];
}

/* Below 0 if the job's value is less than the criterion's, and so on. */
static int compare(const struct column *criterion, const char *value)
{
    const struct attribute_def *def = criterion->def;
    const char *resource = criterion->asked->resource ? criterion->asked->resource : "";
    const char *wanted = criterion->asked->value;
    int64_t left;
    int64_t right;

    if (strcmp(def->name, "job_state") == 0)
        return strstr(wanted, value) ? 0 : 1;
    if (strcmp(def->name, "Hold_Types") == 0)
        return same_letters(wanted, value) ? 0 : 1;
    if (def->type != TYPE_TEXT && resource_amount(resource, value, &left) &&
        resource_amount(resource, wanted, &right))
        return (left > right) - (left < right);

    g_autofree char *normal = attribute_normalise(def, resource, wanted, NULL);
    return strcmp(value, normal ? normal : wanted);
}

static bool satisfies(uint32_t op, int order)
{
    switch (op) {
    case BATCH_OP_NE:
        return order != 0;
    case BATCH_OP_GE:
        return order >= 0;
    case BATCH_OP_GT:
        return order > 0;
    case BATCH_OP_LE:
        return order <= 0;
    case BATCH_OP_LT:
        return order < 0;
    default:
        return order == 0;
    }
}

static bool meets(struct job_display view, const struct column *criterion)
{
    const struct attribute *asked = criterion->asked;
    g_auto(attribute_list_t) values = { 0 };

    if (!criterion->def)
        return satisfies(asked->op, !names_queue(asked->value, displayed_queue(&view)->name) &&
                                        !was_sent_to(view.family, asked->value));
    if (criterion->users)
        return satisfies(asked->op, !is_owned_by(view.family, criterion->users));
    view.out = &values;
    show_column(view, criterion);
    if (values.count == 0)
        return asked->op == BATCH_OP_NE;
    return satisfies(asked->op, compare(criterion, values.items[0].value));
}

static bool queue_is_known(const struct system *system, const char *destination)
{
    g_autofree char *name = g_strndup(destination, strcspn(destination, "@"));

    if (!*name || config_find_queue(system->batch->config, name))
        return true;
    for (GTreeNode *node = g_tree_node_last(system->batch->jobs->families); node;
         node = g_tree_node_previous(node))
        if (was_sent_to(g_tree_node_value(node), destination))
            return true;
    return false;
}

static const struct attribute_def *table_of(const struct listing *listing)
{
    return listing->openpbs ? openpbs_job_attributes : job_attributes;
}

static job_shower *shower_of(const struct listing *listing, const struct attribute_def *def)
{
    return listing->openpbs ? openpbs_shower_for(def) : job_shower_for(def);
}

static int read_column(const struct listing *listing, struct column *column,
                       const struct attribute *asked, struct error *err)
{
    column->asked = asked;
    column->def = attribute_find(table_of(listing), asked->name);
    if (!column->def)
        return error_set_pbs(err, PBSE_NOATTR, "%s", asked->name);
    column->show = shower_of(listing, column->def);
    return 0;
}

static int add_criterion(struct listing *listing, const struct attribute *asked, struct error *err)
{
    struct column *column = &listing->criteria[listing->criterion_count++];

    if (strcmp(asked->name, JOB_DESTINATION) == 0) {
        *column = (struct column){ .asked = asked };
        if (!queue_is_known(listing->exchange->system, asked->value))
            return error_set_pbs(err, PBSE_UNKQUE, "cannot locate queue %s", asked->value);
        return 0;
    }
    if (read_column(listing, column, asked, err) < 0)
        return -1;
    if (strcmp(column->def->name, "User_List") == 0)
        column->users = read_users(asked->value);

    g_autofree char *value = attribute_normalise(column->def, asked->resource, asked->value, err);
    if (value && asked->resource && resource_check(asked->resource, value, NULL) < 0)
        return error_set_pbs(err, PBSE_BADATVAL, "%s.%s", asked->name, asked->resource);
    return value ? 0 : -1;
}

/* ---- Listing ---- */

static bool is_shown(const struct listing *listing, const struct attribute_def *def)
{
    for (size_t i = 0; i < listing->column_count; i++)
        if (listing->columns[i].def == def)
            return true;
    return false;
}

static bool asks_for(const struct listing *listing, const char *letter)
{
    return listing->openpbs && strstr(listing->openpbs, letter);
}

static int listing_start(struct listing *listing, const struct attribute_list *criteria,
                         struct error *err)
{
    const struct batch_request *request = listing->exchange->request;
    const char *extension = request->extension ? request->extension : "";

    listing->openpbs = exchange_openpbs_view(listing->exchange);
    if (asks_for(listing, OPENPBS_FINISHED) &&
        !list_flag(&listing->exchange->system->batch->config->server, "job_history_enable"))
        return error_set_pbs(err, OPENPBS_NO_HISTORY, "%s", "");
    listing->summarise =
        listing->openpbs || (!listing->ids && strstr(extension, "summarize_arrays"));
    listing->executing_only = strstr(extension, "exec_queue_only") != NULL;
    if (request->wanted.count > WANTED_MAX || criteria->count > WANTED_MAX)
        return error_set_pbs(err, PBSE_BADATLST, "at most %d attributes or criteria may be given",
                             WANTED_MAX);
    for (size_t i = 0; i < criteria->count; i++)
        if (add_criterion(listing, &criteria->items[i], err) < 0)
            return -1;
    for (size_t i = 0; i < request->wanted.count; i++)
        if (read_column(listing, &listing->columns[listing->column_count++],
                        &request->wanted.items[i], err) < 0)
            return -1;
    if (listing->ids)
        return 0;
    /* Torque gives a running job's Walltime.Remaining unasked. */
    for (const struct attribute_def *def = table_of(listing); def->name; def++)
        if (request->wanted.count == 0 ||
            (strcmp(def->name, "Walltime") == 0 && !is_shown(listing, def)))
            listing->columns[listing->column_count++] =
                (struct column){ .def = def, .show = shower_of(listing, def) };
    listing->writer = batch_status_begin(listing->exchange->out, request->version);
    return 0;
}

static void list_job(struct listing *listing, const struct family *family,
                     const struct live_job *job)
{
    const struct system *system = listing->exchange->system;
    g_auto(attribute_list_t) attributes = { .pooled = true };
    const struct caller *caller = &listing->exchange->caller;
    const bool trusted = caller_require_job(caller, family, NULL) == 0;
    const struct job_display view = {
        &listing->unpacked, system,  family,      job,
        caller->rank,       trusted, &attributes, listing->openpbs ? &listing->survey : NULL
    };
    char name[JOB_ID_SIZE];

    if (listing->executing_only && queue_routes(&displayed_queue(&view)->attributes))
        return;
    for (size_t i = 0; i < listing->criterion_count; i++)
        if (!meets(view, &listing->criteria[i]))
            return;
    for (size_t i = 0; i < listing->column_count; i++)
        show_column(view, &listing->columns[i]);
    job_name_format(batch_id_number(system->batch, family->number),
                    job ? job->index : JOB_ID_WHOLE_ARRAY, batch_suffix_of(system->batch, family),
                    name);
    if (listing->ids)
        g_ptr_array_add(listing->ids, g_strdup(name));
    else
        batch_status_add(&listing->writer, BATCH_OBJECT_JOB, name, &attributes);
}

/* OpenPBS shows a finished job only to those who ask for such. */
static bool is_history(const struct listing *listing, const struct family *family)
{
    return listing->openpbs && family_is_complete(family) && !asks_for(listing, OPENPBS_FINISHED);
}

static void list_span(struct listing *listing, struct job_span span)
{
    const bool as_members = asks_for(listing, OPENPBS_AS_MEMBERS);

    if (is_history(listing, span.family) ||
        (asks_for(listing, OPENPBS_ARRAYS) && !span.whole_array))
        return;
    if (span.whole_array && listing->summarise && !as_members) {
        list_job(listing, span.family, NULL);
        if (!asks_for(listing, OPENPBS_WITH_MEMBERS))
            return;
    }
    for (int64_t i = 0; i < span.count; i++)
        list_job(listing, span.family, &span.first[i]);
}

static int compare_ranks(const void *a, const void *b)
{
    const int64_t left = (*(const struct live_job *const *)a)->rank;
    const int64_t right = (*(const struct live_job *const *)b)->rank;

    return (left > right) - (left < right);
}

/* As in Torque, a summary goes by number, and the full list, which schedulers read, by place. */
static int list_all(struct listing *listing, const struct attribute_list *criteria,
                    struct error *err)
{
    const struct exchange *exchange = listing->exchange;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    if (listing_start(listing, criteria, err) < 0)
        return -1;
    for (GTreeNode *node = g_tree_node_first(exchange->system->batch->jobs->families); node;
         node = g_tree_node_next(node)) {
        struct family *family = g_tree_node_value(node);

        if (!caller_may_see(&exchange->caller, exchange->system->batch, family))
            continue;
        if (listing->summarise)
            list_span(listing, family_span(family));
        else
            for (int64_t i = 0; i < family->size; i++)
                g_ptr_array_add(jobs, &family->members[i]);
    }
    g_ptr_array_sort(jobs, compare_ranks);
    for (guint i = 0; i < jobs->len; i++) {
        const struct live_job *job = jobs->pdata[i];

        list_job(listing, job->family, job);
    }
    return listing->ids ? 0 : batch_status_end(&listing->writer, err);
}

int answer_select_status(struct exchange *exchange, struct error *err)
{
    g_auto(listing_t) listing = { .exchange = exchange };

    return list_all(&listing, &exchange->request->attributes, err);
}

int answer_select(struct exchange *exchange, struct error *err)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_auto(listing_t) listing = { .exchange = exchange, .ids = ids };

    if (list_all(&listing, &exchange->request->attributes, err) < 0)
        return -1;

    const struct batch_reply reply = {
        .version = exchange->request->version,
        .auxiliary = (int32_t)ids->len,
        .choice = BATCH_REPLY_SELECT,
        .ids = { .items = (const char **)ids->pdata, .count = ids->len },
    };
    return batch_reply_encode(exchange->out, &reply, err);
}

int answer_status_job(struct exchange *exchange, struct error *err)
{
    const char *id = exchange->request->id;
    g_auto(listing_t) listing = { .exchange = exchange };
    g_auto(attribute_list_t) criteria = { 0 };
    struct job_span span;

    if (!g_ascii_isdigit(id[0])) {
        if (*id)
            list_add(&criteria, JOB_DESTINATION, NULL, id);
        return list_all(&listing, &criteria, err);
    }
    if (listing_start(&listing, &criteria, err) < 0 ||
        (listing.openpbs ? openpbs_find_job(exchange->system->batch, id, &span, err)
                         : jobs_find(exchange->system->batch->jobs, id, &span, err)) < 0)
        return -1;
    if (!caller_may_see(&exchange->caller, exchange->system->batch, span.family))
        return error_set_pbs(err, PBSE_PERM, "%s", "");
    if (is_history(&listing, span.family))
        return error_set_pbs(err, OPENPBS_JOB_FINISHED, "%s", "");
    list_span(&listing, span);
    return batch_status_end(&listing.writer, err);
}
