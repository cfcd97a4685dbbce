/* The tables of OpenPBS's qstat. */
#include "cmd/qstat/openpbs_formats.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "cmd/qstat/estimates.h"
#include "lib/base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BLANK " -- "
#define USUAL_LAST_ID 9999999
#define ID_MORE 5 /* columns for the ids of a server that counts further */
#define HOSTS_WIDTH 77

static const char *value_or(const struct batch_status *object, const char *name,
                            const char *resource, const char *absent)
{
    const char *value = object ? status_value(object, name, resource) : NULL;

    return value ? value : absent;
}

/* From "Queued:1 Running:2 ...", where key is "Running:". */
static int64_t count_in(const char *counts, const char *key)
{
    const char *at = strstr(counts, key);

    return at ? strtoll(at + strlen(key), NULL, 10) : 0;
}

static int more_for_ids(const struct openpbs_view *view)
{
    const char *last = value_or(view->server, "max_job_sequence_id", NULL, "0");

    return strtoll(last, NULL, 10) > USUAL_LAST_ID ? ID_MORE : 0;
}

static void print_owner(const struct batch_status *job, int width, const char *separator)
{
    char *owner = need_memory(strdup(value_or(job, ATTR_owner, NULL, BLANK)));
    char *host = strrchr(owner, '@');

    if (host)
        *host = '\0';
    openpbs_cell(owner, -width, CUT_WITH_STAR, separator);
    free(owner);
}

/* ---- The default table of jobs ---- */

/* -1 if the job has no such limit, or has not run. */
static int64_t percent_used(const struct batch_status *job, const char *resource)
{
    int64_t used, limit;

    if (parse_time(value_or(job, ATTR_used, resource, ""), &used, NULL) < 0 ||
        parse_time(value_or(job, ATTR_l, resource, ""), &limit, NULL) < 0 || limit == 0)
        return -1;
    return scale_down(used, 100, limit);
}

static struct unit_text percent_done(const struct batch_status *job, char state)
{
    const char *members = status_value(job, "array_state_count", NULL);
    const int64_t cput = percent_used(job, "cput"), walltime = percent_used(job, "walltime");
    int64_t percent = cput > walltime ? cput : walltime;
    struct unit_text shown = { "-- " };

    if (members) {
        const int64_t ended = count_in(members, "Expired:");
        const int64_t all = ended + count_in(members, "Queued:") + count_in(members, "Running:") +
                            count_in(members, "Exiting:");

        percent = all > 0 ? scale_down(ended, 100, all) : -1;
    }
    if (state == 'X')
        return (struct unit_text){ "100" };
    if (percent >= 0 && !strchr("QTW", state))
        snprintf(shown.text, sizeof shown.text, "%" PRId64 " ", percent);
    return shown;
}

/* A name that just fills its column gets the star too. */
static void print_name(const struct batch_status *job, int width)
{
    char *longer = format_text("%s ", value_or(job, ATTR_N, NULL, BLANK));

    openpbs_cell(longer, -width, CUT_WITH_STAR, " ");
    free(longer);
}

/* An id has only the first part of its server's name. */
static void print_short_id(const char *id, int width)
{
    const char *dot = strchr(id, '.');
    char *cut = need_memory(strndup(id, (size_t)(strchrnul(dot ? dot + 1 : id, '.') - id)));

    openpbs_cell(cut, -width, CUT_WITH_STAR, " ");
    free(cut);
}

void openpbs_print_jobs(struct openpbs_view *view, const struct batch_status *list)
{
    static const char rule[] = "------------------------------";
    const bool wide = view->given['w'];
    const int id = wide ? 30 : 17 + more_for_ids(view), text = wide ? 15 : 16;
    const char *comment = value_or(view->server, ATTR_comment, NULL, NULL);

    if (!view->header_printed && comment)
        print_text("", comment, "\n");
    if (!view->header_printed)
        printf("%-*s %-*s %-*s  %s S Queue\n%.*s  %.*s %.*s  -------- - %.*s\n", id, "Job id", text,
               "Name", text, "User", view->given['p'] ? " % done " : "Time Use", id - 1, rule, text,
               rule, text, rule, wide ? text : 5, rule);
    for (; list; list = list->next) {
        const char *state = value_or(list, ATTR_state, NULL, "-");

        print_short_id(list->name, id);
        print_name(list, text);
        print_owner(list, text, "  ");
        openpbs_cell(view->given['p'] ? percent_done(list, *state).text
                                      : value_or(list, ATTR_used, "cput", "0"),
                     8, CUT_WITH_STAR, " ");
        openpbs_cell(state, 1, CUT_PLAINLY, " ");
        openpbs_cell(value_or(list, ATTR_queue, NULL, BLANK), -text, CUT_WITH_STAR, "\n");
    }
}

/* ---- The wide table ---- */

enum { ID, USER, QUEUE, NAME, SESSION, NODES, CORES, COLUMNS };

/* In the unit that was asked for, or else its own, and in a larger one until four digits do. */
static struct unit_text short_size(const struct openpbs_view *view, const char *size)
{
    static const char units[] = " kmgtpe";
    const char *own = size ? strchr(units, size[strspn(size, "0123456789")]) : NULL;
    size_t unit = view->given['M']   ? 2
                  : view->given['G'] ? 3
                  : own && *own      ? (size_t)(own - units)
                                     : 0;
    const bool words = view->given['M'] || (size && !view->given['G'] && strchr(size, 'w'));
    struct unit_text shown = { BLANK };
    int64_t amount;

    if (!size || parse_size(size, &amount, NULL) < 0)
        return shown;
    amount = scale_up(scale_up(amount, 1, words ? 8 : 1), 1, INT64_C(1) << (10 * unit));
    for (; amount > 9999; unit++)
        amount = scale_up(amount, 1, 1024);
    snprintf(shown.text, sizeof shown.text, "%" PRId64 "%c%c", amount, units[unit],
             words ? 'w' : 'b');
    return shown;
}

static void print_wide_header(const struct openpbs_view *view, const int widths[COLUMNS])
{
    static const char *const titles[] = { "Job ID", "Username", "Queue", "Jobname",
                                          "SessID", "NDS",      "TSK" };
    int left = 0;

    for (int i = 0; i < COLUMNS; i++)
        left += widths[i] + 1;
    print_text("\n", view->server ? view->server->name : pbs_server, ": ");
    print_text("", value_or(view->server, ATTR_comment, NULL, ""), "\n");
    if (view->given['T'])
        printf("%*s               Est\n", left, "");
    printf("%*sReq'd  Req'd   %s\n", left, "", view->given['T'] ? "Start" : "Elap");
    for (int i = 0; i < COLUMNS; i++)
        printf("%-*s ", widths[i], titles[i]);
    puts("Memory Time  S Time");
    for (int i = 0; i < COLUMNS; i++)
        printf("%.*s ", widths[i], "------------------------------");
    puts("------ ----- - -----");
}

/* Each host has only the first part of its name, and a line breaks after a plus. */
static void print_hosts(const char *hosts, bool one_line)
{
    char *const safe = printable(hosts);
    char *rest = safe;
    size_t column = 0;

    fputs(one_line ? "" : "   ", stdout);
    for (const char *piece; (piece = strsep(&rest, "+"));) {
        const char *slots = strchrnul(piece, '/');
        const size_t name = strcspn(piece, "./");

        if (!one_line && column > 0 && column + name + strlen(slots) >= HOSTS_WIDTH) {
            fputs("\n   ", stdout);
            column = 0;
        }
        column += (size_t)printf("%.*s%s%s", (int)name, piece, slots, rest ? "+" : "");
    }
    putchar('\n');
    free(safe);
}

static void print_comment(const char *comment, bool wide)
{
    const int most = wide ? 114 : 74;

    fputs("   ", stdout);
    if (strlen(comment) > (size_t)most)
        openpbs_cell(comment, 4 - most, CUT_PLAINLY, "...\n");
    else
        print_text("", comment, "\n");
}

/* OpenPBS estimates only what is queued. -1 for none. */
static time_t start_of(const struct openpbs_view *view, const struct batch_status *job)
{
    return *value_or(job, ATTR_state, NULL, "") == 'Q' ? estimated_start(view->estimates, job->name)
                                                       : -1;
}

/* The later it is, the less exact: 14:30, Mo 14, Jan, 2031. */
static struct unit_text short_start(const struct openpbs_view *view, const struct batch_status *job)
{
    const time_t start = start_of(view, job), now = estimates_now(view->estimates);
    struct unit_text shown = { "--" };
    struct tm then, today;
    char day[8] = "";

    if (start < 0 || !localtime_r(&start, &then) || !localtime_r(&now, &today))
        return shown;
    strftime(day, sizeof day, "%a", &then);
    if (then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
        strftime(shown.text, sizeof shown.text, "%H:%M", &then);
    else if (start - now < 7 * DAY / SECOND)
        snprintf(shown.text, sizeof shown.text, "%.2s %02d", day, then.tm_hour);
    else if (then.tm_year == today.tm_year)
        strftime(shown.text, sizeof shown.text, "%b", &then);
    else
        strftime(shown.text, sizeof shown.text, "%Y", &then);
    return shown;
}

static void print_wide_row(const struct openpbs_view *view, const struct batch_status *job,
                           const int widths[COLUMNS])
{
    const bool *given = view->given;
    const char *clock = status_value(job, ATTR_l, "cput") ? "cput" : "walltime";

    openpbs_cell(job->name, -widths[ID], CUT_WITH_STAR, " ");
    print_owner(job, widths[USER], " ");
    openpbs_cell(value_or(job, ATTR_queue, NULL, BLANK), -widths[QUEUE], CUT_WITH_STAR, " ");
    openpbs_cell(value_or(job, ATTR_N, NULL, BLANK), -widths[NAME], CUT_WITH_STAR, " ");
    openpbs_cell(value_or(job, ATTR_session, NULL, BLANK), widths[SESSION], CUT_WITH_STAR, " ");
    openpbs_cell(value_or(job, ATTR_l, "nodect", "-- "), widths[NODES], CUT_WITH_STAR, " ");
    openpbs_cell(value_or(job, ATTR_l, "ncpus", "-- "), widths[CORES], CUT_WITH_STAR, " ");
    openpbs_cell(short_size(view, status_value(job, ATTR_l, "mem")).text, 6, CUT_PLAINLY, " ");
    openpbs_cell(value_or(job, ATTR_l, clock, BLANK), 5, CUT_PLAINLY, " ");
    openpbs_cell(value_or(job, ATTR_state, NULL, "-"), 1, CUT_PLAINLY, " ");
    openpbs_cell(given['T'] ? short_start(view, job).text : value_or(job, ATTR_used, clock, BLANK),
                 5, CUT_PLAINLY, given['1'] ? " " : "\n");
    if (given['n'])
        print_hosts(value_or(job, ATTR_exechost, NULL, BLANK), given['1']);
    if (given['s'])
        print_comment(value_or(job, ATTR_comment, NULL, BLANK), given['w']);
}

struct row {
    const struct batch_status *job;
    int64_t start;
    size_t place;
};

static int compare_rows(const void *a, const void *b)
{
    const struct row *x = a, *y = b;

    if (x->start != y->start)
        return x->start < y->start ? -1 : 1;
    return x->place < y->place ? -1 : 1;
}

/* The jobs that have started, then those with an estimate, and then the rest. */
static void print_by_start(const struct openpbs_view *view, const struct batch_status *list,
                           const int widths[COLUMNS])
{
    size_t count = 0;

    for (const struct batch_status *job = list; job; job = job->next)
        count++;

    struct row *rows = need_memory(calloc(count + 1, sizeof *rows));
    for (size_t i = 0; list; i++, list = list->next) {
        const bool started = strpbrk(value_or(list, ATTR_state, NULL, ""), "RSEBFX") != NULL;
        const time_t start = start_of(view, list);

        rows[i] = (struct row){ list, started ? 0 : start < 0 ? INT64_MAX : start, i };
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < count; i++)
        print_wide_row(view, rows[i].job, widths);
    free(rows);
}

void openpbs_print_jobs_wide(struct openpbs_view *view, const struct batch_status *list)
{
    const int usual[] = { 15 + more_for_ids(view), 8, 8, 10, 6, 3, 3 };
    const int wide[] = { 30, 15, 15, 15, 8, 4, 5 };
    const int *widths = view->given['w'] ? wide : usual;

    if (!view->header_printed)
        print_wide_header(view, widths);
    if (view->given['T'])
        print_by_start(view, list, widths);
    for (; list && !view->given['T']; list = list->next)
        print_wide_row(view, list, widths);
}

/* ---- Queues and servers ---- */

static void print_totals(const struct batch_status *object)
{
    openpbs_cell(object->name, -16, CUT_WITH_STAR, " ");
    openpbs_cell(value_or(object, "max_running", NULL, "0"), 5, CUT_WITH_STAR, " ");
    openpbs_cell(value_or(object, "total_jobs", NULL, "0"), 5, CUT_WITH_STAR, " ");
}

static void print_states(const struct batch_status *object)
{
    static const char *const keys[] = { "Queued:",  "Running:", "Held:",
                                        "Waiting:", "Transit:", "Exiting:" };

    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        printf("%5" PRId64 " ", count_in(value_or(object, "state_count", NULL, ""), keys[i]));
}

static bool is_true(const struct batch_status *object, const char *name)
{
    return *value_or(object, name, NULL, "") == 'T';
}

void openpbs_print_queues(struct openpbs_view *view, const struct batch_status *list)
{
    if (!view->header_printed)
        puts("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
             "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----");
    for (; list; list = list->next) {
        print_totals(list);
        printf("%3s %3s ", is_true(list, "enabled") ? "yes" : "no",
               is_true(list, "started") ? "yes" : "no");
        print_states(list);
        openpbs_cell(value_or(list, "queue_type", NULL, "not defined"), -4, CUT_WITH_STAR, "\n");
    }
}

void openpbs_print_servers(struct openpbs_view *view, const struct batch_status *list)
{
    if (!view->header_printed)
        puts("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
             "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------");
    for (; list; list = list->next) {
        print_totals(list);
        print_states(list);
        openpbs_cell(value_or(list, "server_state", NULL, ""), -10, CUT_WITH_STAR, "\n");
    }
}

void openpbs_print_queue_limits(struct openpbs_view *view, const struct batch_status *list)
{
    static const char blank[] = "  --   ";
    int64_t all_running = 0, all_queued = 0;

    print_text("\nserver: ", pbs_server, "\n\n");
    puts("Queue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
         "---------------- ------ -------- -------- ---- ----- ----- ----  -----");
    for (; list; list = list->next) {
        const char *counts = value_or(list, "state_count", NULL, "");
        const char *memory = status_value(list, "resources_max", "mem");
        const int64_t running = count_in(counts, "Running:");
        const int64_t queued =
            count_in(counts, "Queued:") + count_in(counts, "Held:") + count_in(counts, "Waiting:");

        openpbs_cell(list->name, -16, CUT_PLAINLY, " ");
        openpbs_cell(memory ? short_size(view, memory).text : "--  ", 6, CUT_PLAINLY, " ");
        openpbs_cell(value_or(list, "resources_max", "cput", blank), 8, CUT_PLAINLY, " ");
        openpbs_cell(value_or(list, "resources_max", "walltime", blank), 8, CUT_PLAINLY, " ");
        openpbs_cell(value_or(list, "resources_max", "nodect", "-- "), 4, CUT_PLAINLY, " ");
        printf("%5" PRId64 " %5" PRId64 " ", running, queued);
        openpbs_cell(value_or(list, "max_running", NULL, blank), 4, CUT_PLAINLY, "   ");
        printf("%c %c\n", is_true(list, "enabled") ? 'E' : 'D',
               is_true(list, "started") ? 'R' : 'S');
        all_running += running;
        all_queued += queued;
    }
    printf("%47s----- -----\n%47s%5" PRId64 " %5" PRId64 "\n", "", "", all_running, all_queued);
}
