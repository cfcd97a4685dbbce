/* story.h - a finished job in words, for "pbsgrid explain" and for the report alike. */
#ifndef PBSGRID_FINISHED_STORY_H
#define PBSGRID_FINISHED_STORY_H

#include "finished/finished.h"

struct fate_name {
    const char *key;
    const char *words; /* they follow "it" and "3 jobs" alike */
};

extern const struct fate_name fate_names[FATES];
extern const char *const phase_keys[PHASE_KINDS];

/* What the job did, where {name} stands for story_subject and {time} for the phase's no_room. */
const char *story_template(const struct finished_replay *replay, const struct job_phase *phase);

/* The job that the phase waited for or behind, or NONE. */
int32_t story_other_job(const struct finished_replay *replay, const struct job_phase *phase);

/* That job, the file, or so many of the run's nodes. The caller frees it. */
char *story_subject(const struct finished_replay *replay, const struct job_phase *phase,
                    int32_t most_nodes);

/* The wall clock's reading, by the rules of g_date_time_format. local is such a reading. */
struct unit_text story_local_date(int64_t local, const char *format);

/* As replay prints it: the site's own date and time, or else seconds. */
struct unit_text story_time(const struct finished_replay *replay, int64_t time);

#endif
