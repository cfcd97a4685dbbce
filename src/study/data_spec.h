/* data_spec.h - the text of --data: which synthetic files there are, and who reads them. */
#ifndef PBSGRID_DATA_SPEC_H
#define PBSGRID_DATA_SPEC_H

#include "gridfile/fabric.h"

#define DATA_MAX_FILES 1000000
#define DATA_MAX_PER_JOB 100
#define DATA_MAX_SIGMA 3

enum popularity_law { POPULARITY_ZIPF, POPULARITY_UNIFORM, POPULARITY_GEOMETRIC };
enum masters { MASTERS_SPREAD, MASTERS_ROOT, MASTERS_UNSTATED };

struct data_spec {
    int32_t files, per_job;
    int64_t size;       /* the mean */
    int64_t size_sigma; /* a factor: of the sizes' lognormal law; 0 makes them equal */
    enum popularity_law popularity;
    int64_t skew; /* a factor */
    enum masters masters;
    struct fabric fabric; /* for a grid that is made up; its capacity is beside the master copies */
    bool fabric_stated;
};

/* Reads KEY=VALUE,... over the defaults, so "" gives those. */
int data_spec_parse(struct data_spec *spec, const char *text, struct error *err);

/* A factor from 0 to DATA_MAX_SIGMA. */
int parse_sigma(const char *text, int64_t *sigma, struct error *err);

/* Appends a clause on the files and their use. */
void data_spec_describe(const struct data_spec *spec, GString *out);

#endif
