#include "batch/rules/runs.h"

#include "batch/request/request.h"
#include "batch/rules/admission.h"
#include "batch/rules/departure.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <signal.h>
#include <string.h>

#define EXIT_SIGNALLED 256

/* ---- Starting ---- */

/* How many slots "0-3,8" names; 0 if it is malformed. */
static int64_t count_slots(const char *text)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    int64_t count = 0;

    for (char **range = ranges; *range; range++) {
        char *last = *range;
        const char *first = strsep(&last, "-");
        int64_t from;
        int64_t to;

        if (parse_integer(first, 0, SHAPE_MAX_CORES, &from, NULL) < 0 ||
            parse_integer(last ? last : first, from, SHAPE_MAX_CORES, &to, NULL) < 0)
            return 0;
        count += to - from + 1;
    }
    return count;
}

/* Chunks are placed at several sites only if their properties name those. */
static void name_sites(struct shape *shape, const struct topology *topology)
{
    for (int32_t i = 0; i < shape->chunk_count && topology->site_count > 1; i++) {
        struct chunk *chunk = &shape->chunks[i];
        const int32_t node = chunk->host ? topology_find_node(topology, chunk->host) : NONE;

        if (node == NONE)
            continue;

        g_autofree char *others = chunk->properties;
        chunk->properties =
            g_strjoin(":", topology->sites[topology->nodes[node].site].name, others, NULL);
    }
}

/* Schedulers send a node request, or hosts and slots as in exec_host. */
static int read_hosts(struct shape *shape, const char *hosts, const struct topology *topology,
                      struct error *err)
{
    g_auto(GStrv) parts = g_strsplit(hosts, "+", -1);
    g_autoptr(GString) request = g_string_new(NULL);

    for (char **part = parts; *part; part++) {
        char *slots = *part;

        g_string_append_printf(request, "%s%s", part == parts ? "" : "+", strsep(&slots, "/"));
        if (slots)
            g_string_append_printf(request, ":ppn=%" G_GINT64_FORMAT, count_slots(slots));
    }
    if (shape_parse_nodes(shape, request->str, err) < 0) {
        err->pbs_code = PBSE_INVALID_SYNTAX;
        return -1;
    }
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const char *host = shape->chunks[i].host;

        if (host && !topology_any_node_has(topology, host))
            return error_set_pbs(err, PBSE_UNKNODE, "%s", host);
    }
    name_sites(shape, topology);
    return 0;
}

/* The job's memory and GPUs go with it to the hosts that it is given. */
static void carry_over(struct shape *to, const struct shape *own)
{
    const int64_t memory = shape_use(own, "mem");
    int64_t gpus = shape_use(own, "ngpus");
    int64_t pieces = shape_pieces(to);

    for (int32_t i = 0; i < to->chunk_count; i++)
        gpus = to->chunks[i].gpus ? 0 : gpus;
    for (int32_t i = 0; gpus > 0 && i < to->chunk_count; i++) {
        const int64_t each = MIN(scale_up(gpus, 1, pieces), INT32_MAX);

        to->chunks[i].gpus = (int32_t)each;
        gpus -= each * to->chunks[i].count;
        pieces -= to->chunks[i].count;
    }
    if (memory > 0)
        shape_spread_memory(to, memory);
    to->exclusive = own->exclusive;
}

/* So does what it uses up of its nodes. */
static void carry_consumables(struct shape *to, const struct shape *own,
                              const struct topology *topology)
{
    int64_t pieces = shape_pieces(to);

    for (int32_t i = 0; i < topology->consumable_count; i++) {
        const char *name = topology->consumables[i];
        const int64_t each = scale_up(shape_use(own, name), 1, pieces);
        g_autofree char *demand = g_strdup_printf("%s=%" G_GINT64_FORMAT, name, each);

        if (each > 0)
            shape_require(to, demand);
    }
}

static int start_on(struct batch *batch, struct live_job *job, const char *hosts, struct error *err)
{
    g_auto(attribute_list_t) attributes = { 0 };
    struct shape shape = { 0 };

    packed_to_list(job->attributes, &attributes);

    const struct applicant applicant = applicant_of(job, &attributes, 1);
    g_autoptr(admission_t) own = admission_in_place(batch, &applicant, job->queue, false, err);
    int result = own ? read_hosts(&shape, hosts, batch_topology(batch), err) : -1;

    if (result == 0) {
        carry_over(&shape, &own->submission.shape);
        carry_consumables(&shape, &own->submission.shape, batch_topology(batch));
        result = engine_run_job(batch->engine, live_job_id(job), &shape, err);
    }
    shape_clear(&shape);
    return result;
}

int run_start(struct batch *batch, struct live_job *job, const char *hosts,
              const struct caller *caller, struct error *err)
{
    const char *where = *hosts ? hosts : packed_value(job->attributes, RESOURCE_LIST, "neednodes");
    const bool own =
        !where || g_strcmp0(where, packed_value(job->attributes, RESOURCE_LIST, "nodes")) == 0;

    batch->requested = (struct requested){ job, caller->address };
    if ((own ? engine_run_job(batch->engine, live_job_id(job), NULL, err)
             : start_on(batch, job, where, err)) < 0) {
        batch->requested = (struct requested){ 0 };
        if (!err->pbs_code)
            err->pbs_code = err->code == ERR_STATE ? PBSE_BADSTATE : PBSE_RESCUNAV;
        return -1;
    }
    /* The engine has let go of these. */
    job->holds = job->not_before = 0;
    jobs_changed(batch->jobs, job);

    /* Its nodes are taken only now, and must be before the next job is offered any. */
    batch_settle(batch);
    batch->requested = (struct requested){ 0 };
    return 0;
}

/* ---- Ending ---- */

void run_delete(struct batch *batch, struct live_job *job, const char *by)
{
    batch_notify(batch, (struct notice){ NOTICE_DELETED, job, .by = by });
    if (job->away)
        departure_delete(batch, job);
    else
        engine_delete(batch->engine, live_job_id(job), NULL);
}

int run_requeue(struct batch *batch, struct live_job *job, const struct caller *caller,
                struct error *err)
{
    batch->requested = (struct requested){ job, caller->address };
    const int result = engine_requeue(batch->engine, live_job_id(job), err);
    batch->requested = (struct requested){ 0 };
    return result;
}

/* ---- Signals and messages ---- */

/* -1 if there is no such signal. */
static int signal_number(const char *name)
{
    const char *bare = g_ascii_strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;
    int64_t number;

    if (parse_integer(name, 0, NSIG - 1, &number, NULL) == 0)
        return (int)number;
    for (int i = 1; i < NSIG; i++)
        if (sigabbrev_np(i) && g_ascii_strcasecmp(bare, sigabbrev_np(i)) == 0)
            return i;
    return g_ascii_strcasecmp(bare, "NULL") == 0 ? 0 : -1;
}

static int suspend(struct batch *batch, struct live_job *job, bool suspended, bool by_signal,
                   struct error *err)
{
    if (suspended == (job->paused_since != NEVER))
        return 0;
    job->stopped = by_signal;
    return engine_suspend(batch->engine, live_job_id(job), suspended, err);
}

/* A simulated script has no handlers, so each signal does what it does by default. */
static int deliver(struct batch *batch, struct live_job *job, int number, struct error *err)
{
    if (job->real && number != 0 && number != SIGSTOP &&
        !(number == SIGCONT && job->paused_since != NEVER)) {
        batch_notify(batch, (struct notice){ NOTICE_SIGNAL_DUE, job, .signal = number });
        return 0;
    }
    switch (number) {
    case 0:
    case SIGCHLD:
    case SIGURG:
    case SIGWINCH:
        return 0;
    case SIGCONT:
        return job->stopped ? suspend(batch, job, false, false, err) : 0;
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
        return suspend(batch, job, true, true, err);
    default:
        /* Torque sends SIGTERM ahead of SIGKILL. */
        if (number == SIGKILL && batch->terms.dialect == DIALECT_TORQUE)
            number = SIGTERM;
        return engine_end_run(batch->engine, live_job_id(job), EXIT_SIGNALLED + number, err);
    }
}

int run_signal(struct batch *batch, struct live_job *job, const char *name,
               const struct caller *caller, struct error *err)
{
    const bool pseudo = word_listed("suspend resume", name);
    const int number = signal_number(name);

    if (pseudo && caller_require(caller, RANK_OPERATOR, "", err) < 0)
        return -1;
    if (!pseudo && number < 0)
        return error_set_pbs(err, PBSE_UNKSIG, "%s", "");
    batch_notify(batch, (struct notice){ NOTICE_SIGNALLED, job, .by = caller->address,
                                         .signal_name = name });
    return pseudo ? suspend(batch, job, *name == 's', false, err)
                  : deliver(batch, job, number, err);
}
