/* The default format: a row of six words per job. */
#include "cmd/qstat/formats.h"

#include "cmd/common/status.h"

#include <stdio.h>
#include <string.h>

enum { ID_WIDTH = 26, NAME_WIDTH = 16, USER_WIDTH = 15, TIME_WIDTH = 8, QUEUE_WIDTH = 15 };

void print_owner(const struct view *view, const struct batch_status *job, size_t width)
{
    const char *owner = status_value(job, ATTR_owner, NULL);
    const char *host = owner ? strrchr(owner, '@') : NULL; /* a user's name may have one too */
    char user[256] = "";

    if (owner)
        snprintf(user, sizeof user, "%.*s", host ? (int)(host - owner) : (int)sizeof user - 1,
                 owner);
    print_cell(user, width, name_fit(view, FIT_START), " ");
}

static void print_row(struct view *view, const struct batch_status *job)
{
    const char *time_used = status_value(job, ATTR_used, "cput");

    /* Torque cuts a long id, but tools pass this column on to other commands. */
    print_cell(job->name, ID_WIDTH, FIT_WHOLE, " ");
    print_cell(status_value(job, ATTR_N, NULL), NAME_WIDTH, name_fit(view, FIT_END), " ");
    print_owner(view, job, USER_WIDTH);
    print_cell(time_used ? time_used : "0", TIME_WIDTH, FIT_WHOLE_RIGHT, " ");
    print_cell(status_value(job, ATTR_state, NULL), 1, FIT_START, " ");
    print_cell(status_value(job, ATTR_queue, NULL), QUEUE_WIDTH, name_fit(view, FIT_START), "\n");
}

const struct format format_jobs = {
    .wanted = "Job_Name Job_Owner resources_used job_state queue",
    .header = "Job ID                    Name             User            Time Use S Queue\n"
              "------------------------- ---------------- --------------- -------- - -----\n",
    .print = print_row,
};
