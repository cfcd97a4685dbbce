/* synthetic.h - a made-up grid and its jobs, for pbsgrid generate (docs/guides/studies.md). */
#ifndef PBSGRID_SYNTHETIC_H
#define PBSGRID_SYNTHETIC_H

#include "study/data_files.h"

enum layout { LAYOUT_TIERED, LAYOUT_STAR, LAYOUT_RANDOM };

struct synthetic {
    enum layout layout;
    int64_t sites, nodes, cores; /* sites with nodes; nodes of each; cores of each node */
    int64_t site_sigma;          /* a factor: of the lognormal law of the sites' nodes */
    int64_t degree;              /* a random graph's mean links per site */
    int64_t jobs, users;
    int64_t widest;                    /* the most cores of a job */
    int64_t runtime;                   /* the mean */
    int64_t load, overestimate, slack; /* factors; slack is 0 for no deadlines */
    int64_t output;                    /* the size of each job's output; 0 for none */
    bool has_inputs;
    struct data_spec data;
    int64_t seed;
};

/* Outputs go to this site, which has storage and no nodes. It follows the others in the grid. */
#define SYNTHETIC_ARCHIVE "archive"

/* Its files are in order of rank. The caller owns the result; NULL past a limit. */
struct topology *synthetic_grid(const struct synthetic *spec, struct error *err);

struct synthetic_job {
    int64_t submit, runtime, walltime;
    int64_t deadline; /* after submission, or NEVER */
    int32_t cores, origin, user;
    int32_t inputs[DATA_MAX_PER_JOB]; /* ranks; the spec says how many */
};

/* Gives one job after another. Each quantity has its own random stream, so that a change to one,
 * such as the load, leaves the others as they were. */
struct job_source {
    const struct synthetic *spec; /* borrowed */
    struct rng arrivals, runtimes, widths, origins, users;
    struct popularity popularity;
    int32_t width_count;
    double mean_gap, clock;
};

/* Fails, with nothing to clear, if the jobs would not fit the grid or the range of times. */
int job_source_init(struct job_source *source, const struct synthetic *spec, struct error *err);
void job_source_next(struct job_source *source, struct synthetic_job *job);
void job_source_clear(struct job_source *source);

#endif
