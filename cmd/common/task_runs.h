/* task_runs.h - runs a program as tasks of the job that this command belongs to. */
#ifndef PBSGRID_COMMON_TASK_RUNS_H
#define PBSGRID_COMMON_TASK_RUNS_H

#include "cmd/common/command.h"

/* The lines of a node file. A host's slots follow each other. */
struct node_file {
    char **hosts;
    int count;
};

/* The file that the mom wrote, whose lines are the task manager's slots, or the one that
 * PBS_NODEFILE names now. Both report a failure, and then give no lines. */
struct node_file node_file_of_job(struct command *command);
struct node_file node_file_named(struct command *command);
void node_file_clear(struct node_file *file);

/* The host's first line, or -1. A name may lack its domain. */
int node_file_find(const struct node_file *file, const char *host);

struct task_run {
    const struct node_file *job;
    const int *slots; /* one for each task */
    int count;
    char **program;
    bool serial;
    bool tells_failures, verbose;
};

/* The tasks have this command's variables, folder, output and error, and get the signals that would
 * end it. The command's status becomes the first of theirs that is not 0. */
void task_run(struct command *command, const struct task_run *run);

#endif
