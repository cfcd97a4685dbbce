/* run.h - one run of a job, as its shepherd knows it. */
#ifndef PBSGRID_MOM_RUN_H
#define PBSGRID_MOM_RUN_H

#include "mom/setting.h"
#include "mom/wire.h"

#include <signal.h>

/* In a run's folder, as are the files of lib/wire/parts.h. */
#define RUN_SCRIPT "script"
#define RUN_END "end" /* its MOM_END message, or zeros */

enum { STREAM_OUTPUT, STREAM_ERROR, STREAM_COUNT };

struct run {
    const struct setting *setting;
    mom_key key;
    const mom_job *job;
    const mom_placing *placing;
    mom_steering steering;
    const char *folder;         /* absolute */
    int folder_handle;          /* the same folder, whatever has taken its name since */
    char *job_folder;           /* its private folder, or NULL */
    struct folder_links *links; /* in that, or NULL */
    char *temporary_folder;     /* its TMPDIR, or NULL */
    GStrv environment;          /* of the first part */
    char *cookie;
    uint16_t task_port; /* 0 if there is none */
    struct tasks *tasks;
    struct task_service *task_service;
    int input, streams[STREAM_COUNT];
    char *direct_paths[STREAM_COUNT]; /* NULL for a stream that is spooled or kept */
    int channel;                      /* to the mom; -1 once that is gone */
    int signals;                      /* a signalfd */
    sigset_t sent;                    /* the signals that were passed to the job */
    mom_usage usage;
    int64_t hook_limit;       /* how long a hook may take; 0 for the usual */
    int64_t output_with_room; /* the size of its streams when their disk last had room */
    bool saw_full_disk;
    bool cut_pipe;        /* a process was killed while output still went through it */
    int32_t stopped_with; /* the exit status of a run that the shepherd ended; else 0 */
    struct team *team;    /* NULL if all its hosts are on this machine */
    /* On a joined node. */
    int hatch;                     /* on which the mom passes connections to the courier */
    int courier;                   /* the present one, or -1 */
    bool connection_changed;       /* the mom's has, since that was made */
    struct far_terminal *terminal; /* that of qsub -I, while it is joined to qsub's */
    bool dismissed;                /* the mom is leaving */
};

static inline bool run_is_sister(const struct run *run)
{
    return run->placing->machine > 0;
}

/* Its mom has gone, or is about to. */
static inline bool run_is_abandoned(const struct run *run)
{
    return run->channel < 0 || run->dismissed;
}

#endif
