/* playback.h - gives one workload's rows to an engine, and acts on their alarms. It is private to
 * this folder: replay.c drives an engine of its own with it, and visitor.c joins another's. */
#ifndef PBSGRID_REPLAY_PLAYBACK_H
#define PBSGRID_REPLAY_PLAYBACK_H

#include "replay/dependants.h"
#include "replay/parts.h"
#include "replay/pieces.h"
#include "replay/replay.h"
#include "replay/reserved.h"
#include "workload/task_graph.h"

struct playback {
    const struct replay *replay;
    const struct workload *workload;
    struct engine *engine;
    bool as_recorded, has_rules, visiting;
    /* The grid on the workload's clock, while its outages and cycle are still to be imposed. */
    const struct topology *ruled_grid;
    struct record_sink results;
    const struct replay_guest *guest; /* may be NULL */
    /* Of a visiting workload: what is added to its rows and times in the engine. */
    int32_t first_id;
    int64_t shift;
    struct progress progress;
    struct summary_builder *builder;
    char *unread_parameters;
    int64_t finished, selected;
    GArray *chunks, *files, *parents; /* what the spec in hand points to */
    struct shape shape;
    struct dependants *dependants;  /* NULL if no row has a parent */
    struct parts *parts;            /* NULL if every run is in one piece */
    struct pieces *pieces;          /* NULL without a policy, and until the first job comes */
    struct reserved *reserved;      /* NULL if no advance reservation is booked */
    const struct task_graph *graph; /* only for dispatch by segments */
};

/* Whether the discipline is "recorded"; whether the row starts when the record says. */
bool replay_follows_record(const struct grid_options *options);
bool replay_keeps_record(const struct replay *replay, int32_t row);

/* Whether the row is in the window. */
bool playback_has_row(const struct playback *play, int32_t row);

/* Before any submission, if there are dependants. */
void playback_enrol_arrays(const struct playback *play);
struct reaction playback_reaction(struct playback *play);

/* Rows come in the order of their submission. */
int playback_submit(struct playback *play, struct engine *engine, int32_t row, struct error *err);
/* Runs that began before the window keep their times, so outages and the cycle come after them. */
int playback_impose_rules(struct playback *play, struct engine *engine, int64_t time,
                          struct error *err);

/* The time from which the wait of a job that is done counts. */
int64_t playback_released(const struct playback *play, const struct job_status *done);

#endif
