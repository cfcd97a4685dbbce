#include "mom/errands.h"

#include "mom/far_tasks.h"
#include "mom/task_service.h"
#include "mom/team.h"

/* So that sums over any number of machines stay in range. */
#define USAGE_MAX (INT64_C(1) << 52)

static void obey(const struct run *run, const mom_errand *errand)
{
    const mom_task_number *signal = &errand->mom_errand_u.signal;

    if (errand->kind == ERRAND_SPAWN) {
        far_task_start(run, &errand->mom_errand_u.spawn);
    } else if (errand->kind == ERRAND_SIGNAL && signal->task) {
        far_task_signal(run, signal->task, signal->number);
    } else if (errand->kind == ERRAND_SIGNAL) {
        processes_signal(signal->number);
    } else if (errand->kind == ERRAND_BEGIN || errand->kind == ERRAND_CLEAR ||
               errand->kind == ERRAND_FINISH) {
        run->team->step = *errand;
        run->team->step_is_due = true;
    }
}

static void take_report(const struct run *run, u_int machine, const mom_errand *errand)
{
    struct sister *sister = &run->team->sisters[machine];
    const mom_usage *usage = &errand->mom_errand_u.usage;
    const mom_step_end *done = &errand->mom_errand_u.done;

    if (errand->kind == ERRAND_ENDED) {
        task_service_note_far_end(run->task_service, machine, &errand->mom_errand_u.ended);
    } else if (errand->kind == ERRAND_USAGE) {
        sister->usage = (mom_usage){ .cput = CLAMP(usage->cput, 0, USAGE_MAX),
                                     .mem = CLAMP(usage->mem, 0, USAGE_MAX),
                                     .vmem = CLAMP(usage->vmem, 0, USAGE_MAX) };
    } else if (errand->kind == ERRAND_DONE) {
        g_free(sister->trouble);
        sister->trouble = *done->trouble ? g_strdup(done->trouble) : NULL;
        sister->status = done->status;
        sister->awaited = false;
    }
}

static bool do_next(const struct run *run, u_int machine)
{
    g_auto(mom_errand) errand = { 0 };

    if (!flows_next_errand(run->team->flows, machine, &errand))
        return false;
    if (errand.kind == ERRAND_TALK)
        task_service_hear_talk(run->task_service, machine, &errand.mom_errand_u.talk);
    else if (run_is_sister(run))
        obey(run, &errand);
    else
        take_report(run, machine, &errand);
    return true;
}

void errands_hear(struct run *run, const mom_body *body)
{
    struct team *team = run->team;
    const mom_parcel *parcel = &body->mom_body_u.parcel;
    const mom_gone *gone = &body->mom_body_u.gone;

    if (body->kind == MOM_REPEAT) {
        run->connection_changed = true;
        if (team)
            flows_repeat(team->flows);
    } else if (team && body->kind == MOM_GONE && gone->machine < team->size) {
        team->sisters[gone->machine].gone = true;
        if (!team->loss)
            team->loss = g_strdup(gone->trouble);
    } else if (team && body->kind == MOM_PARCEL && parcel->machine < team->size) {
        flows_take_parcel(team->flows, parcel);
        while (do_next(run, parcel->machine))
            continue;
        far_tasks_tell_ends(run);
    }
}
