/* summary.json says what the tables add up to. */
#include "audit/ledger.h"

#include <math.h>
#include <string.h>

/* Fractions are written with 15 digits. */
#define TOLERANCE 1e-13
/* Of the result folders that the audit can check. */
#define NEWEST_FORMAT 2

struct figure {
    const char *group; /* NULL for a key of the root */
    const char *key;
    double value; /* NAN for null */
};

/* Jansson keeps no positions, so this is the line on which the key first stands. */
static int64_t line_of(const char *text, const char *key)
{
    g_autofree char *quoted = g_strdup_printf("\"%s\":", key);
    const char *found = strstr(text, quoted);
    int64_t line = found != NULL;

    for (; found && text < found; text++)
        line += *text == '\n';
    return line;
}

static bool agrees(const json_t *stated, double value)
{
    if (isnan(value))
        return json_is_null(stated);
    return json_is_number(stated) &&
           fabs(json_number_value(stated) - value) <= TOLERANCE * fabs(value);
}

static double quotient(sum_t part, sum_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

static const json_t *stated_figure(const struct ledger *ledger, const struct figure *figure)
{
    const json_t *root = ledger->summary;

    return json_object_get(figure->group ? json_object_get(root, figure->group) : root,
                           figure->key);
}

static void check_figure(const struct ledger *ledger, const struct figure *figure)
{
    char value[G_ASCII_DTOSTR_BUF_SIZE] = "null";

    if (agrees(stated_figure(ledger, figure), figure->value))
        return;
    if (!isnan(figure->value))
        g_ascii_formatd(value, sizeof value, "%.15g", figure->value);
    ledger_fault(ledger,
                 (struct origin){ ledger_path(ledger, "summary.json"),
                                  line_of(ledger->summary_text, figure->key) },
                 "the tables give %s for %s", value, figure->key);
}

void totals_check(const struct ledger *ledger)
{
    const struct totals *totals = &ledger->totals;
    const struct audit_report *report = ledger->report;
    const struct figure figures[] = {
        { "jobs", "submitted", (double)report->jobs },
        { "jobs", "completed", (double)totals->completed },
        { "jobs", "succeeded", (double)totals->succeeded },
        { "jobs", "killed", (double)totals->killed },
        { "jobs", "rejected",
          (double)(report->jobs - totals->completed - totals->lost - totals->cancelled) },
        { "jobs", "lost", (double)totals->lost },
        { "jobs", "background", (double)report->background },
        { "jobs", "with_deadline", (double)totals->with_deadline },
        { "jobs", "met_deadline", (double)totals->met_deadline },
        { NULL, "core_seconds", quotient(totals->used, SECOND) },
        { NULL, "background_core_seconds", quotient(totals->background_used, SECOND) },
        { NULL, "mean_wait", quotient(totals->waited, (sum_t)totals->completed * SECOND) },
        { NULL, "makespan",
          totals->completed ? quotient(totals->last_end - totals->first_submit, SECOND) : 0 },
        { NULL, "deadline_satisfaction", quotient(totals->met_deadline, totals->with_deadline) },
        { NULL, "wan_bytes", (double)MIN(totals->wan_bytes, INT64_MAX) },
        { "faults", "missed_deadlines", (double)totals->missed_through_fault },
        { "faults", "failed_runs", (double)totals->cut },
        { "faults", "interruptions", (double)totals->interruptions },
        { "faults", "interrupted_core_seconds", quotient(totals->interrupted_used, SECOND) },
    };
    /* Format 1 has none of these. */
    const struct figure counts[] = {
        { "jobs", "cancelled", (double)totals->cancelled },
        { "jobs", "deleted_in_queue", (double)totals->deleted_in_queue },
        { "jobs", "requeued_runs", (double)totals->requeued_runs },
        { "preemption", "requeued_runs", (double)totals->preempted_runs },
        { "preemption", "requeued_core_seconds", quotient(totals->preempted_used, SECOND) },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        check_figure(ledger, &figures[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].value > 0 || stated_figure(ledger, &counts[i]))
            check_figure(ledger, &counts[i]);
}

int totals_read(struct ledger *ledger, struct error *err)
{
    const char *path = ledger_path(ledger, "summary.json");
    g_autoptr(GError) failure = NULL;
    json_error_t flaw;

    if (!g_file_get_contents(path, &ledger->summary_text, NULL, &failure))
        return error_set(err, ERR_SYSTEM, "%s", failure->message);
    ledger->summary = json_loads(ledger->summary_text, 0, &flaw);
    if (!ledger->summary)
        return error_set(err, ERR_INVALID, "%s:%d: %s", path, flaw.line, flaw.text);
    if (json_integer_value(json_object_get(ledger->summary, "format")) > NEWEST_FORMAT)
        return error_set(err, ERR_INVALID, "%s is in no format that this version knows", path);
    return 0;
}
