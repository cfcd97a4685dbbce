/* job_values.h - the syntax of a job's values, on which qsub and the server agree. */
#ifndef PBSGRID_SCRIPT_JOB_VALUES_H
#define PBSGRID_SCRIPT_JOB_VALUES_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <time.h>

#define RESOURCE_LIST "Resource_List"
/* What may follow a count of GPUs: their mode, and one flag. */
#define GPU_WORDS "default shared exclusive exclusive_thread exclusive_process prohibited reseterr"
/* The resources that give a job's cores. */
#define SIZE_RESOURCES "nodes select procs ncpus mppwidth size"
/* Those that have their meaning whatever a site declares. */
#define BUILT_IN_RESOURCES \
    SIZE_RESOURCES " ngpus gpus mem vmem pmem mpiprocs ompthreads host vnode place walltime " \
                   "nodect"

/* Those that run limits count beside cores, nodes, GPUs, memory and a site's own. */
#define LIMITED_RESOURCES "cput mpiprocs pmem pvmem vmem walltime"

/* Whether word is one of a list's, which single spaces separate. */
bool word_listed(const char *list, const char *word);

/* True for Torque's resources, PBS Pro's select, place and ngpus, and our own. */
bool resource_is_known(const char *name);
/* A letter, then up to 63 letters, digits, - and _. */
bool resource_name_is_sound(const char *name);
bool resource_is_size(const char *name);

/* Refuses an empty value, but for procs, and a malformed time, size or count, also within nodes= or
 * select=. The message starts with the resource, and err->pbs_code is Torque's. */
int resource_check(const char *name, const char *value, struct error *err);

/* Refuses what resource_check allows and Torque does not, such as walltime=1h or mem=1.5gb. */
int resource_check_strictly(const char *name, const char *value, struct error *err);

/* Says better why a value was refused, if it holds a look-alike character or a template's
 * placeholder. Returns -1. */
int value_diagnose(const char *value, struct error *err);

struct staged_file {
    const char *local, *host, *remote;
};

/* Cuts one LOCAL@HOST:REMOTE into its parts, in place. */
int staged_file_split(char *entry, struct staged_file *file, struct error *err);

/* qsub's [[[[CC]YY]MM]DD]hhmm[.SS], in local time. A short form means the next such time. */
int parse_date(const char *text, time_t now, time_t *date, struct error *err);

#endif
