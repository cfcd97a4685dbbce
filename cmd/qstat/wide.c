/* qstat -a and its kin: what each job asks for, and perhaps its hosts and comment. */
#include "cmd/qstat/formats.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "cmd/qstat/estimates.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ID_WIDTH = 23,
    USER_WIDTH = 11,
    QUEUE_WIDTH = 8,
    NAME_WIDTH = 16,
    SESSION_WIDTH = 6,
    NODES_WIDTH = 5,
    TASKS_WIDTH = 6,
    AMOUNT_WIDTH = 9,
    DISK_WIDTH = 5,
    HOSTS_WIDTH = 74,
};

#define INDENT "   "
#define ABSENT " -- "
#define GIGABYTE (INT64_C(1) << 30)
#define MEGAWORD (INT64_C(8) << 20)

/* clang-format off */
static const char header[] =
    "                                                                                  Req'd       Req'd       Elap\n"
    "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK   Memory      Time    S   Time\n"
    "----------------------- ----------- -------- ---------------- ------ ----- ------ --------- --------- - ---------\n";

static const char header_with_disks[] =
    "                                                          Req'd     Req'd       Elap\n"
    "Job ID                  Username    Queue    NDS   TSK    Memory    Time      S Time       BIG  FAST   PFS\n"
    "----   ---------------- ----------- -------- ----- ------ --------- --------- - --------- ----- ----- -----\n";
/* clang-format on */

const char *size_in_unit(const struct view *view, const char *size, struct unit_text *shown)
{
    const bool words = view->size_unit == SIZES_IN_MEGAWORDS;
    int64_t bytes;

    if (!size || view->size_unit == SIZES_AS_GIVEN || parse_size(size, &bytes, NULL) < 0)
        return size;
    snprintf(shown->text, sizeof shown->text, "%" PRId64 "%s",
             scale_up(bytes, 1, words ? MEGAWORD : GIGABYTE), words ? "mw" : "gb");
    return shown->text;
}

static void print_amount(const char *value, size_t width, const char *separator)
{
    if (value && *value)
        print_cell(value, width, FIT_WHOLE_RIGHT, separator);
    else
        printf("%*s%s", (int)width, ABSENT, separator);
}

static const char *asked(const struct batch_status *job, const char *resource)
{
    return status_value(job, ATTR_l, resource);
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

/* The count that text starts with, if it is the whole of a field; else 1. */
static int64_t count_at(const char *text)
{
    char *end;
    const long long count = strtoll(text, &end, 10);

    return end > text && strchr(":+#", *end) && count >= 0 && count <= INT32_MAX ? count : 1;
}

/* The cores of parts such as 2:ppn=4+node01, where key is ":ppn=". */
static int64_t count_cores(const char *parts, const char *key)
{
    int64_t total = 0;

    while (*parts) {
        const size_t length = strcspn(parts, "+");
        const char *each = memmem(parts, length, key, strlen(key));
        const int64_t cores = count_at(parts) * (each ? count_at(each + strlen(key)) : 1);

        total = cores > INT64_MAX - total ? INT64_MAX : total + cores;
        parts += length + (parts[length] == '+');
    }
    return total;
}

static const char *tasks(const struct batch_status *job, struct unit_text *shown)
{
    const char *nodes = asked(job, "nodes");

    if (!nodes && asked(job, "select") && asked(job, "ncpus"))
        return asked(job, "ncpus");

    const char *chunks = asked(job, "select");
    if (!nodes && !chunks)
        return either(asked(job, "procs"), either(asked(job, "ncpus"), asked(job, "mppwidth")));
    snprintf(shown->text, sizeof shown->text, "%" PRId64,
             chunks ? count_cores(chunks, ":ncpus=") : count_cores(nodes, ":ppn="));
    return shown->text;
}

static const char *elapsed(const struct batch_status *job, struct unit_text *shown)
{
    const char *state = either(status_value(job, ATTR_state, NULL), "Q");
    const char *walltime = asked(job, "walltime");
    const char *remaining = status_value(job, "Walltime", "Remaining");
    int64_t limit, left;

    if (strpbrk(state, "CHQT"))
        return NULL;
    if (asked(job, "cput"))
        return status_value(job, ATTR_used, "cput");
    /* Torque takes a job that waits for its start time to have none remaining. */
    if (*state == 'W')
        return walltime;
    if (!walltime || !remaining || parse_time(walltime, &limit, NULL) < 0 ||
        parse_integer(remaining, -INT32_MAX, limit / SECOND, &left, NULL) < 0)
        return status_value(job, ATTR_used, "walltime");
    *shown = format_clock(limit - left * SECOND);
    return shown->text;
}

/* A line is broken before a plus. */
static void print_hosts(const char *hosts, bool one_line)
{
    char *safe = printable(hosts);
    size_t column = 0;

    fputs(one_line ? INDENT : "\n" INDENT, stdout);
    for (const char *piece = safe; *piece;) {
        const size_t length = 1 + strcspn(piece + 1, "+");

        if (!one_line && column > 0 && column + length > HOSTS_WIDTH) {
            fputs("\n" INDENT, stdout);
            column = 0;
        }
        column += fwrite(piece, 1, length, stdout);
        piece += length;
    }
    free(safe);
}

static void print_header(const struct view *view)
{
    const char *comment = view->server ? status_value(view->server, ATTR_comment, NULL) : NULL;

    print_text("\n", view->server ? view->server->name : pbs_server, ": ");
    print_text("", either(comment, ""), "\n");

    const char *titles = view->disks ? header_with_disks : header;
    const char *last = strstr(titles, "Elap");

    printf("%.*s%s%s", (int)(last - titles), titles, view->estimates ? "Start" : "Elap",
           last + strlen("Elap"));
}

static void print_row(struct view *view, const struct batch_status *job)
{
    static const char *const disks[] = { "srfs_big", "srfs_fast", "piofs" };
    const char *memory = either(asked(job, "mem"), either(asked(job, "pmem"), asked(job, "vmem")));
    struct unit_text shown;

    if (!view->header_printed)
        print_header(view);
    print_cell(job->name, ID_WIDTH, FIT_WHOLE, " ");
    print_owner(view, job, USER_WIDTH);
    print_cell(status_value(job, ATTR_queue, NULL), QUEUE_WIDTH, name_fit(view, FIT_START), " ");
    if (!view->disks) {
        print_cell(status_value(job, ATTR_N, NULL), NAME_WIDTH, name_fit(view, FIT_START), " ");
        print_amount(status_value(job, ATTR_session, NULL), SESSION_WIDTH, " ");
    }
    print_amount(asked(job, "nodect"), NODES_WIDTH, " ");
    print_amount(tasks(job, &shown), TASKS_WIDTH, " ");
    print_amount(size_in_unit(view, memory, &shown), AMOUNT_WIDTH, " ");
    print_amount(either(asked(job, "cput"), asked(job, "walltime")), AMOUNT_WIDTH, " ");
    print_cell(status_value(job, ATTR_state, NULL), 1, FIT_START, " ");
    print_amount(view->estimates ? estimate_for(view->estimates, job->name, &shown)
                                 : elapsed(job, &shown),
                 AMOUNT_WIDTH, "");
    for (size_t i = 0; view->disks && i < sizeof disks / sizeof disks[0]; i++) {
        putchar(' ');
        print_amount(size_in_unit(view, asked(job, disks[i]), &shown), DISK_WIDTH, "");
    }
    if (view->hosts)
        print_hosts(either(status_value(job, ATTR_exechost, NULL), ABSENT), view->one_line);
    if (view->comments)
        print_text("\n" INDENT, either(status_value(job, ATTR_comment, NULL), ABSENT), "");
    putchar('\n');
}

const struct format format_jobs_wide = {
    .wanted = "Job_Name Job_Owner resources_used job_state queue session_id Resource_List",
    .headed_by_server = true,
    .print = print_row,
};
