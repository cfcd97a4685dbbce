/* staged_file.h - the paths behind one entry of -W stagein or -W stageout. */
#ifndef PBSGRID_MOM_STAGED_FILE_H
#define PBSGRID_MOM_STAGED_FILE_H

#include "mom/run.h"

#define OUTSIDE_PLACES 2 /* shared, and the home folder if the job starts elsewhere */

struct staged {
    char *remote;
    char *fetched_from; /* on a joined node, the path that an input's remote is a copy of */
    char *name;         /* within the private folder, with no "..", or NULL if it is not there */
    char *shared;     /* where it is otherwise, or where a job that left that folder would put it */
    char *pattern;    /* for glob, if LOCAL has a wildcard; relative if it has a name. Else NULL */
    bool into_folder; /* LOCAL ends with a slash or a dot */
    /* For an output: where the job may write it outside its private folder. */
    struct place {
        char *path; /* NULL if there is no such place */
        bool existed;
    } outside[OUTSIDE_PLACES];
};

/* An array of struct staged. Call it before the private folder is made. */
GArray *staged_list(const struct run *run, const mom_staged *files, u_int count);

/* The paths that its pattern matches, in order. A relative one starts from folder. */
GPtrArray *staged_matches(const struct staged *file, const char *folder);

/* Whether LOCAL and REMOTE are one path, so that there is nothing to copy. */
bool staged_in_place(const struct staged *file);

/* What is copied to a folder goes inside it, under its own name, unless it is a folder of which
 * that is an earlier copy. */
char *staged_target(const struct run *run, const char *from, const char *to);

#endif
