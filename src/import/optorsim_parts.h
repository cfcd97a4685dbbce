/* optorsim_parts.h - what the readers of OptorSim's files share. */
#ifndef PBSGRID_IMPORT_OPTORSIM_PARTS_H
#define PBSGRID_IMPORT_OPTORSIM_PARTS_H

#include "import/formats.h"

#include <string.h>

#define OPTORSIM_MEGABYTE (INT64_C(1) << 20)
#define OPTORSIM_PLACES_MAX 10000

struct listed_file {
    char *name;
    int64_t size;
};

struct job_kind {
    char *name;
    GArray *files; /* guint: indexes into the file table */
    GArray *hosts; /* int32_t: the rows that accept it */
    double probability, fraction;
    double latency, per_megabyte; /* a file's work, in milliseconds of a worker of speed 1 */
};

struct optorsim_parameters {
    GArray *homes; /* int32_t: the rows that hold the files at the start */
    int64_t jobs;
    double delay; /* milliseconds */
    bool random_delay, one_worker, no_background;
    char *default_background; /* NULL if none is named */
    double time_of_day;       /* hours */
};

struct optorsim {
    char *matrix_name;  /* NULL until one is read */
    GArray *rows;       /* of the matrix */
    GHashTable *titles; /* a row's number -> the name that a comment gives it */
    GArray *files;      /* struct listed_file */
    GPtrArray *kinds;   /* struct job_kind */
    bool has_schedule;  /* without one, every site accepts every kind */
    struct optorsim_parameters parameters;
    struct background *background;
};

static inline char *next_word(char **text)
{
    return strtok_r(NULL, " \t", text);
}

/* Java's numbers, such as "622." and "1e3", from 0 up. word may be NULL, for a missing one. */
int optorsim_number(const char *word, double *number, struct error *err);
/* Rounded, but not down to 0. */
int64_t optorsim_scaled(double number, int64_t unit);

void job_kind_destroy(void *item);
/* The kinds that a row accepts, as its nodes' properties; NULL for none. The caller frees it. */
char *job_kinds_accepted(const struct optorsim *optorsim, int32_t row);

struct background *background_create(void);
void background_destroy(struct background *background);
/* Gives the grid's links their daily rates. */
int background_apply(const struct optorsim *optorsim, struct topology *grid, GPtrArray *notes,
                     struct error *err);

#endif
