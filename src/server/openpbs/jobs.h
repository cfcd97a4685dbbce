/* jobs.h - a job or an array in OpenPBS's terms: its state, and how it ended. */
#ifndef PBSGRID_OPENPBS_JOBS_H
#define PBSGRID_OPENPBS_JOBS_H

#include "server/state/system.h"

#define OPENPBS_DEFAULT_PROJECT "_pbs_project_default"

static inline bool system_is_openpbs(const struct system *system)
{
    return system->setup.dialect == DIALECT_OPENPBS;
}

/* What an array's members add up to. It costs a walk over them. */
struct array_summary {
    const struct family *family;
    int64_t queued, running, exiting, ended, never_ran;
    int64_t start;                  /* of its first member; NEVER if none has started */
    const struct live_job *waiting; /* the first member that waits, or NULL */
    const struct live_job *last;    /* the one that ended last, or NULL */
    bool failed;                    /* a member did not succeed */
};

struct array_summary array_summarise(const struct family *family);

bool openpbs_has_run(const struct live_job *job); /* here, or at another server */
char openpbs_state(const struct live_job *job);
char openpbs_array_state(const struct array_summary *array);
int32_t openpbs_substate(const struct live_job *job);
int32_t openpbs_array_substate(const struct array_summary *array);

/* Of a job whose run has ended. */
int32_t openpbs_exit_status(const struct live_job *job);
int32_t openpbs_status_for(int32_t torques_status);

/* The indexes of the members that wait, as "1-5:2,8"; "-" for none. The caller frees it. */
char *openpbs_indexes_waiting(const struct family *family);
/* The range that the array was submitted with, without its limit. Likewise. */
char *openpbs_indexes_submitted(const struct family *family);

/* Both ends of its dependencies, as "afterok:1.a@a:2.a@a,beforeok:4.a@a". Likewise; may be empty.
 * A NULL job is the array as a whole. */
char *openpbs_depend(const struct batch *batch, const struct family *family,
                     const struct live_job *job);

/* Appends Resource_List, in the order of the alphabet. */
void openpbs_list_resources(const struct batch *batch, GBytes *attributes,
                            struct attribute_list *out);

/* Appends resources_used, of a job that has run. */
void openpbs_list_usage(const struct system *system, const struct live_job *job,
                        struct attribute_list *out);

/* Sorts a list whose entries all have a resource. */
void openpbs_sort_resources(struct attribute_list *list);

#endif
