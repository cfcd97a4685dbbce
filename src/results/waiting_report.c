#include "results/waiting_report.h"

#include "text/json_values.h"
#include "text/text_table.h"
#include "text/wording.h"

#include <math.h>

#define SHOWN_USERS 8
/* A cause with less of the waiting gets no advice. */
#define NOTABLE 0.2

static const struct {
    const char *key, *words, *advice;
} causes[CAUSE_COUNT] = {
    [CAUSE_NO_ROOM] = { "no_room", "the job did not fit", NULL },
    [CAUSE_USER_CEILING] = { "user_ceiling", "it fitted, but its user was at a ceiling",
                             "Look at the limits for each user." },
    [CAUSE_QUEUE_CEILING] = { "queue_ceiling", "it fitted, but its queue was at a ceiling",
                              "Look at the queues' limits, and at the nodes that each may use." },
    [CAUSE_BEHIND] = { "behind_blocked_job", "it fitted, but a job that went before it did not",
                       "Better backfilling, or truer walltimes, may help too." },
    [CAUSE_ABSENT_HOSTS] = { "absent_hosts",
                             "it fitted only on hosts that were not yet, or no longer, in use",
                             "Look at why some hosts ran nothing for days." },
    [CAUSE_NO_STARTS] = { "no_starts", "it fitted, but nothing started for an hour or more",
                          "Look at outages, and at whether the scheduler was running." },
    [CAUSE_OTHER] = { "other", "it fitted, and the record shows no reason",
                      "Look for rules that the record does not show, such as reservations and "
                      "holds." },
};

static const struct {
    const char *key, *words;
} shortages[SHORTAGE_COUNT] = { { "cores", "cores" }, { "memory", "memory" }, { "gpus", "GPUs" } };

const char *waiting_cause_words(const char *key)
{
    for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (g_str_equal(key, causes[cause].key))
            return causes[cause].words;
    return key;
}

static enum shortage chief_shortage(const struct waiting *waiting)
{
    enum shortage chief = 0;

    for (enum shortage i = 1; i < SHORTAGE_COUNT; i++)
        chief = waiting->shortages[i] > waiting->shortages[chief] ? i : chief;
    return chief;
}

char *waiting_conclusion(const struct waiting *waiting)
{
    /* Rounded up, for it is a bound. The margin keeps a whole per cent from becoming the next. */
    const int percent = (int)ceil(100 * waiting->for_nodes - 1e-9);
    GString *text = g_string_new(NULL);
    enum wait_cause chief = CAUSE_NO_ROOM + 1;

    if (percent == 0)
        g_string_append(text, "More nodes would have removed none of this waiting.");
    else if (percent < 100)
        g_string_append_printf(text, "More nodes would have removed at most %d%% of this waiting.",
                               percent);
    else
        g_string_append(text, "Enough nodes could have removed nearly all of this waiting.");
    if (waiting->shares[CAUSE_NO_ROOM] >= NOTABLE)
        g_string_append_printf(text, " The chief shortage was of %s.",
                               shortages[chief_shortage(waiting)].words);
    for (enum wait_cause cause = chief; cause < CAUSE_COUNT; cause++)
        chief = waiting->shares[cause] > waiting->shares[chief] ? cause : chief;
    if (waiting->shares[chief] >= NOTABLE)
        g_string_append_printf(text, " %s", causes[chief].advice);
    return g_string_free(text, FALSE);
}

static void add_cause(GString *out, const struct waiting *waiting, enum wait_cause cause)
{
    g_autoptr(GString) words = g_string_new(causes[cause].words);
    const char *before = ": short of ";

    for (enum shortage i = 0; i < SHORTAGE_COUNT && cause == CAUSE_NO_ROOM; i++) {
        if (waiting->shortages[i] == 0)
            continue;
        g_string_append_printf(words, "%s%s", before, shortages[i].words);
        if (waiting->shortages[i] < waiting->shares[cause])
            g_string_append_printf(words, " (%s)", percent_of(waiting->shortages[i]).text);
        before = ", ";
    }
    add_line(out, "", "%7s  %s", percent_of(waiting->shares[cause]).text, words->str);
}

void waiting_add_causes(GString *out, const struct waiting *waiting)
{
    if (!waiting || !waiting->known)
        return;

    g_autofree char *conclusion = waiting_conclusion(waiting);

    add_line(out, "Why waiting",
             "shares of the recorded wait, from the record alone, which shows %s core%s",
             count_of(waiting->cores).text, plural(waiting->cores));
    for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (cause == CAUSE_NO_ROOM || waiting->shares[cause] > 0)
            add_cause(out, waiting, cause);
    add_line(out, "", "%s", conclusion);
    g_string_append_c(out, '\n');
}

void waiting_put_causes(json_t *object, const struct waiting *waiting)
{
    const bool known = waiting && waiting->known;
    g_autofree char *conclusion = known ? waiting_conclusion(waiting) : NULL;
    json_t *shares = known ? json_object() : json_null();
    json_t *lacked = known ? json_object() : json_null();

    for (enum wait_cause cause = 0; known && cause < CAUSE_COUNT; cause++)
        json_object_set_new(shares, causes[cause].key, json_real(waiting->shares[cause]));
    for (enum shortage i = 0; known && i < SHORTAGE_COUNT; i++)
        json_object_set_new(lacked, shortages[i].key, json_real(waiting->shortages[i]));
    json_object_set_new(object, "recorded_waiting", shares);
    json_object_set_new(object, "recorded_shortage", lacked);
    json_object_set_new(object, "recorded_conclusion", text_to_json(conclusion));
}

/* The recorded wait, if there is one. */
static double total_wait(const struct user_waits *user)
{
    const struct mean_wait *waits = user->recorded.jobs ? &user->recorded : &user->simulated;

    return waits->mean * (double)waits->jobs;
}

static int by_total_wait(const void *a, const void *b)
{
    const double more = total_wait(*(const struct user_waits *const *)a) -
                        total_wait(*(const struct user_waits *const *)b);

    return (more < 0) - (more > 0);
}

static void add_figures(struct text_table *table, const struct mean_wait *waits)
{
    text_table_add(table, waits->jobs ? duration_of(waits->mean).text : "-");
    text_table_add(table, waits->jobs ? describe_time(waits->longest).text : "-");
}

/* Those that hold the most wait come first. */
void waiting_add_users(GString *out, const struct summary *summary)
{
    const bool recorded = summary->recorded.jobs > 0;
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    g_autoptr(text_table_t) table = text_table_create("");

    for (int32_t i = 0; i < summary->users.count; i++)
        g_ptr_array_add(users, &summary->users.items[i]);
    g_ptr_array_sort(users, by_total_wait);
    if (users->len < 2 || (summary->simulated.longest == 0 && summary->recorded.longest == 0))
        return;
    text_table_add_column(table, "By user", ALIGN_LEFT, LABEL_WIDTH);
    text_table_add_column(table, "jobs", ALIGN_RIGHT, 8);
    text_table_add_column(table, "simulated mean", ALIGN_RIGHT, 0);
    text_table_add_column(table, "longest", ALIGN_RIGHT, 0);
    if (recorded) {
        text_table_add_column(table, "recorded mean", ALIGN_RIGHT, 0);
        text_table_add_column(table, "longest", ALIGN_RIGHT, 0);
    }
    for (guint i = 0; i < MIN(users->len, SHOWN_USERS); i++) {
        const struct user_waits *user = users->pdata[i];
        g_autofree char *name = g_strconcat("  ", user->name ? user->name : "(none)", NULL);

        text_table_add(table, name);
        text_table_add(table, count_of(user->simulated.jobs).text);
        add_figures(table, &user->simulated);
        if (recorded)
            add_figures(table, &user->recorded);
    }
    g_string_append_c(out, '\n');
    text_table_write(table, out);
    if (users->len > SHOWN_USERS)
        add_line(out, "", "and %s more, which --json lists",
                 count_of(users->len - SHOWN_USERS).text);
}
