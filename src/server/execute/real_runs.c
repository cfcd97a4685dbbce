#include "server/execute/real_runs.h"

#include "batch/rules/admission.h"
#include "server/execute/mail.h"
#include "server/execute/run_machines.h"
#include "server/execute/run_orders.h"
#include "server/state/logs.h"

#include <inttypes.h>

/* Until the next try. The first is Torque's. */
#define WAIT_AFTER_STAGE_IN (30 * MINUTE)
#define WAIT_AFTER_PROLOGUE MINUTE

void outgoing_destroy(void *outgoing)
{
    struct outgoing *own = outgoing;

    message_clear(&own->message);
    g_strfreev(own->mailer);
    g_free(own->letter);
    g_free(own->sender);
    g_free(own);
}

static void post(struct system *system, struct mom_address mom, mom_key key, mom_body body)
{
    struct outgoing *outgoing = g_new(struct outgoing, 1);

    *outgoing = (struct outgoing){ .mom = mom, .message = { key, body } };
    g_ptr_array_add(system->outbox, outgoing);
}

/* The first host's, which passes on what concerns its sisters. */
static void tell_mom(struct system *system, const struct live_job *job, mom_body body)
{
    const char *node = job->slot_count > 0 ? machine_of_host(system, job->slots[0].host) : NULL;

    post(system, (struct mom_address){ node, (int32_t)job->site }, run_key(job), body);
}

static void steer(struct system *system, const struct live_job *job)
{
    tell_mom(system, job, (mom_body){ MOM_STEER, { .steering = run_steering(system, job) } });
}

void real_run_take_notice(struct system *system, const struct notice *notice)
{
    struct live_job *job = notice->job;

    if (notice->kind == NOTICE_STARTED) {
        const bool has_output = job->real && job->real->has_output;

        real_run_destroy(job->real);
        job->real = g_new0(struct real_run, 1);
        job->real->has_output = has_output;
    } else if (notice->kind == NOTICE_RUN_CHANGED) {
        steer(system, job);
    } else if (notice->kind == NOTICE_SIGNAL_DUE) {
        tell_mom(system, job, (mom_body){ MOM_SIGNAL, { .signal = notice->signal } });
    } else if (notice->kind == NOTICE_FINISHED) {
        mail_finished(system, job);
    }
}

void real_run_take_order(struct system *system, const struct order_record *order)
{
    const struct live_job *job = jobs_by_id(system->batch->jobs, order->job);

    if (order->kind == ORDER_COPY) {
        g_array_append_val(system->copies, order->transfer);
    } else if (job && job->real && order->kind == ORDER_START) {
        tell_mom(system, job, (mom_body){ .kind = MOM_START });
    } else if (job && job->real) {
        job->real->ending = true;
        steer(system, job);
    }
}

/* A transfer may serve many jobs and a job may need none, so the engine only times it. Each run's
 * shepherd makes that run's copies. */
bool real_runs_confirm_copies(struct system *system)
{
    const bool any = system->copies->len > 0;

    for (guint i = 0; i < system->copies->len; i++)
        engine_confirm_arrival(system->batch->engine, g_array_index(system->copies, int64_t, i));
    g_array_set_size(system->copies, 0);
    return any;
}

void real_run_note(struct system *system, const struct live_job *job, uint32_t streams,
                   const char *text)
{
    const mom_note note = { streams, g_strdup(text) };

    tell_mom(system, job, (mom_body){ MOM_NOTE, { .note = note } });
}

/* ---- What moms say ---- */

/* Another machine's figures must not overflow a sum. */
static int64_t plausible(int64_t figure)
{
    return CLAMP(figure, 0, INT64_C(1) << 56);
}

static void take_usage(struct real_run *run, const mom_usage *usage)
{
    if (usage->session)
        run->use = (struct measured_use){ usage->session, plausible(usage->walltime),
                                          plausible(usage->cput), plausible(usage->mem),
                                          plausible(usage->vmem) };
}

static void take_progress(struct system *system, struct live_job *job, const mom_usage *usage)
{
    const bool news = !job->real->use.session && usage->session;

    take_usage(job->real, usage);
    if (!news)
        return;
    engine_confirm_start(system->batch->engine, live_job_id(job), (int32_t)job->run_count);
    mail_begun(system, job);
    batch_settle(system->batch);
}

static void put_off(struct system *system, struct live_job *job, int64_t wait)
{
    g_autofree char *time =
        g_strdup_printf("%" PRId64, (engine_now(system->batch->engine) + wait) / SECOND);
    g_auto(attribute_list_t) attributes = { 0 };
    struct error err;

    packed_to_list(job->attributes, &attributes);
    list_set(&attributes, "Execution_Time", NULL, time);

    const struct applicant applicant = applicant_of(job, &attributes, 1);
    g_autoptr(admission_t) admission =
        admission_in_place(system->batch, &applicant, job->queue, false, &err);
    if (!admission) {
        engine_abort(system->batch->engine, live_job_id(job), err.message, NULL);
        return;
    }

    g_autoptr(GBytes) packed = packed_from_list(&admission->attributes);
    admission_apply(system->batch, admission, packed, job);
}

static char *text_or_null(const char *text)
{
    return *text ? g_utf8_make_valid(text, -1) : NULL;
}

static void take_end(struct system *system, struct live_job *job, const mom_end *end)
{
    struct real_run *run = job->real;
    const bool unstarted = end->verdict == MOM_NO_INPUT || end->verdict == MOM_TRY_LATER;
    const bool rerunnable =
        g_strcmp0(packed_value(job->attributes, "Rerunable", NULL), "True") == 0;

    const bool asks_again = end->verdict == MOM_RAN && !run->ending &&
                            end->status == list_number(&system->batch->config->server,
                                                       "automatic_requeue_exit_code", INT64_MIN);

    take_progress(system, job, &end->usage);
    run->trouble =
        text_or_null(asks_again ? "it ended with automatic_requeue_exit_code" : end->trouble);
    run->undelivered = text_or_null(end->undelivered);
    run->lacked_input = end->verdict == MOM_NO_INPUT;
    run->lost_output = end->verdict == MOM_NO_OUTPUT;
    run->has_output |= end->usage.session != 0;
    if (run->trouble)
        log_job(system, LOG_JOB, job, "%s", run->trouble);
    if (run->undelivered)
        log_job(system, LOG_JOB, job, "%s", run->undelivered);
    mail_copy_failures(system, job);
    if (unstarted || asks_again || (end->verdict == MOM_LOST && rerunnable))
        engine_requeue(system->batch->engine, live_job_id(job), NULL);
    engine_confirm_end(system->batch->engine, live_job_id(job), (int32_t)job->run_count,
                       run->ending && (unstarted || end->verdict == MOM_LOST) ? EXIT_DELETED
                                                                              : end->status);
    if (unstarted && job->state < JOB_RUNNING)
        put_off(system, job, run->lacked_input ? WAIT_AFTER_STAGE_IN : WAIT_AFTER_PROLOGUE);
    batch_settle(system->batch);
}

/* The sister's end is kept until the run's, so that it is not started again. */
static void tell_of_sister(struct system *system, const struct live_job *job, u_int machine,
                           const char *node, const mom_end *end)
{
    const mom_gone gone = { machine,
                            g_strdup_printf("on %s, %s", node ? node : "the server's machine",
                                            *end->trouble ? end->trouble : "it has ended") };

    tell_mom(system, job, (mom_body){ MOM_GONE, { .gone = gone } });
}

static void dismiss_sisters(struct system *system, const struct live_job *job,
                            const GPtrArray *machines)
{
    for (guint i = 1; i < machines->len; i++) {
        const struct mom_address sister = run_mom(job, machines, i);

        post(system, sister, run_key(job), (mom_body){ MOM_STEER, { .steering.ending = true } });
        post(system, sister, run_key(job), (mom_body){ .kind = MOM_FORGET });
    }
}

void real_run_hear(struct system *system, struct mom_address mom, const mom_message *message)
{
    struct live_job *job = run_find(system, message->key);
    g_autoptr(GPtrArray) machines = job ? run_machines(system, job) : NULL;
    const int32_t number = job ? run_machine_number(job, machines, mom) : NONE;

    if (number == 0 && message->body.kind == MOM_PROGRESS)
        take_progress(system, job, &message->body.mom_body_u.usage);
    if (message->body.kind != MOM_END)
        return;
    if (number > 0) {
        tell_of_sister(system, job, (u_int)number, mom.node, &message->body.mom_body_u.end);
        return;
    }
    post(system, mom, message->key, (mom_body){ .kind = MOM_FORGET });
    if (number == 0) {
        dismiss_sisters(system, job, machines);
        take_end(system, job, &message->body.mom_body_u.end);
    }
}
