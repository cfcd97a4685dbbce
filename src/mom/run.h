/* run.h - one run of a job, as its shepherd knows it. */
#ifndef PBSGRID_MOM_RUN_H
#define PBSGRID_MOM_RUN_H

#include "mom/wire.h"

#include <signal.h>

/* In a run's folder, as are the files of lib/wire/parts.h. */
#define RUN_SCRIPT "script"
#define RUN_END "end" /* its MOM_END message, or zeros */

enum { STREAM_OUTPUT, STREAM_ERROR, STREAM_COUNT };

/* What a mom finds out once. Paths are absolute. */
struct setting {
    char *system;   /* the system's folder */
    char *programs; /* the folder of qsub and the rest */
    char *home;
    bool homeless; /* home is only a folder of the system's, and may go with that */
    char *shell;   /* the account's, which may be no shell at all */
};

struct run {
    const struct setting *setting;
    mom_key key;
    const mom_job *job;
    mom_steering steering;
    const char *folder;     /* absolute */
    int folder_handle;      /* the same folder, whatever has taken its name since */
    char *job_folder;       /* its private folder, or NULL */
    char *temporary_folder; /* its TMPDIR, or NULL */
    GStrv environment;      /* of the first part */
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
};

#endif
