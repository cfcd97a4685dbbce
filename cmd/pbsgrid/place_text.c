/* A placement in words. */
#include "src/place/why.h"

#include "cmd/pbsgrid/printing.h"
#include "engine/options.h"

#include "cmd/pbsgrid/place_output.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NODES_SHOWN 6

enum section { REFUSED, ARRAY, WHERE, WHEN, FAILS, MOVES, WHY, NOTES, SECTIONS };

static const char *const headings[SECTIONS] = { "refused", "array", "where", "when",
                                                "fails",   "moves", "why",   "notes" };

/* All that is said of one placement, so that it can be compared with another's. */
struct account {
    GPtrArray *lines[SECTIONS];
};

G_GNUC_PRINTF(3, 4)
static void add(const struct account *account, enum section section, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_ptr_array_add(account->lines[section], g_strdup_vprintf(format, args));
    va_end(args);
}

static void print_request(const struct candidate *candidate, const struct placement *placement)
{
    const struct submission *submission = &placement->submission;
    const int64_t cores = shape_cores(&submission->shape);
    g_autoptr(GString) text = g_string_new(NULL);
    const int64_t memory = shape_use(&submission->shape, "mem");
    const int64_t gpus = shape_use(&submission->shape, "ngpus");

    if (gpus)
        g_string_append_printf(text, ", %" PRId64 " GPU%s", gpus, plural(gpus));
    if (memory)
        g_string_append_printf(text, ", %s", describe_size(memory).text);
    if (submission->shape.exclusive)
        g_string_append(text, ", whole nodes");
    g_string_append_printf(text, ", walltime %s", format_clock(submission->spec.walltime).text);
    if (submission->spec.deadline != NEVER)
        g_string_append_printf(text, ", deadline %s", format_clock(submission->spec.deadline).text);

    const bool named = strcmp(candidate_name(candidate), candidate->script.name) != 0;

    say("%s%s%s asks for %" PRId64 " core%s%s", candidate->script.label, named ? ": " : "",
        named ? candidate_name(candidate) : "", cores, plural(cores), text->str);
}

static void add_run(const struct account *account, const struct placement *placement)
{
    const struct topology *topology = placement->topology;
    g_autoptr(GString) nodes = g_string_new(NULL);
    g_autofree char *sites = placement_sites(placement);

    for (int32_t i = 0; i < MIN(placement->share_count, NODES_SHOWN); i++)
        g_string_append_printf(nodes, "%s%s*%d", i ? " " : "",
                               topology->nodes[placement->shares[i].node].name,
                               placement->shares[i].cores);
    if (placement->share_count > NODES_SHOWN)
        g_string_append_printf(nodes, " and %d more", placement->share_count - NODES_SHOWN);
    add(account, WHERE, "%s, on %d node%s: %s", sites, placement->share_count,
        plural(placement->share_count), nodes->str);
    add(account, WHEN, "starts %s%s, ends after %s%s", placement->start ? "after " : "at once",
        placement->start ? describe_time(placement->start).text : "",
        describe_time(placement->end).text,
        placement->outcome == OUTCOME_KILLED ? ", killed at its walltime" : "");
    if (placement->outcome == OUTCOME_FAILED && placement->reason)
        add(account, FAILS, "%s", placement->reason);
}

static void add_array(const struct account *account, const struct array_range *array,
                      const struct placement *placement)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!array->count)
        return;
    if (array->limit)
        g_string_append_printf(text, ", at most %d at once", array->limit);
    if (placement->members_tried < array->count) {
        add(account, ARRAY,
            "%d members%s: over %d, so only the first is placed, with no slot limit", array->count,
            text->str, PLACE_MAX_MEMBERS);
        return;
    }

    const char *separator = ":";

    for (int32_t i = 0; i < placement->topology->site_count; i++) {
        if (placement->members_at[i]) {
            g_string_append_printf(text, "%s %d at %s", separator, placement->members_at[i],
                                   placement->topology->sites[i].name);
            separator = ",";
        }
    }
    if (placement->members_run < array->count)
        g_string_append_printf(text, ", %d never start", array->count - placement->members_run);
    add(account, ARRAY, "%d member%s%s; all done after %s. The first:", array->count,
        plural(array->count), text->str, describe_time(placement->last_done).text);
}

static void add_transfers(const struct account *account, const struct placement *placement)
{
    const struct job_spec *spec = &placement->submission.spec;
    const struct vertex *vertices = placement->topology->vertices;

    if (!placement->transfers.count && spec->input_count + spec->output_count)
        add(account, MOVES, "nothing between sites");
    for (int32_t i = 0; i < placement->transfers.count; i++) {
        const struct placed_transfer *move = &placement->transfers.items[i];

        add(account, MOVES, "%s %s, %s, from %s to %s in %s",
            move->kind == TRANSFER_STAGE_OUT ? "output" : "input", move->file,
            describe_size(move->bytes).text, vertices[move->from].name, vertices[move->to].name,
            describe_time(move->end - move->start).text);
    }
}

static void add_site(const struct account *account, const struct placement *placement, int32_t site)
{
    g_autofree char *why = placement_explain_site(placement, site);

    add(account, WHY, "%s %s", placement->topology->sites[site].name, why);
}

static void account_fill(struct account *account, const struct candidate *candidate,
                         const struct placement *placement)
{
    for (enum section section = 0; section < SECTIONS; section++)
        account->lines[section] = g_ptr_array_new_with_free_func(g_free);
    if (placement->refusal.refused) {
        add(account, REFUSED, "%s", placement->refusal.cause.message);
    } else {
        add_array(account, &candidate->array, placement);
        add_run(account, placement);
        add_transfers(account, placement);
        add_site(account, placement, placement->site);
    }
    for (int32_t i = 0; placement->verdicts && i < placement->topology->site_count; i++)
        if (i != placement->site && placement->topology->sites[i].cores)
            add_site(account, placement, i);
    for (int32_t i = 0; i < placement->notes.count; i++) {
        const struct submission_note *note = &placement->notes.items[i];

        if (note->line)
            add(account, NOTES, "line %d: %s", note->line, note->text);
        else
            add(account, NOTES, "%s", note->text);
    }
}

static bool same_lines(const GPtrArray *a, const GPtrArray *b)
{
    for (guint i = 0; i < a->len && a->len == b->len; i++)
        if (strcmp(a->pdata[i], b->pdata[i]) != 0)
            return false;
    return a->len == b->len;
}

static bool same_account(const struct account *a, const struct account *b)
{
    for (enum section section = 0; section < SECTIONS; section++)
        if (!same_lines(a->lines[section], b->lines[section]))
            return false;
    return true;
}

/* With told, only the sections that differ from it, and of the sites only those that do. */
static void print_account(const struct account *account, enum section first,
                          const struct account *told)
{
    g_autoptr(GHashTable) sites_told = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; told && i < told->lines[WHY]->len; i++)
        g_hash_table_add(sites_told, told->lines[WHY]->pdata[i]);
    for (enum section section = first; section < SECTIONS; section++) {
        const GPtrArray *lines = account->lines[section];
        const char *heading = headings[section];

        if (told && same_lines(lines, told->lines[section]))
            continue;
        for (guint i = 0; i < lines->len; i++) {
            if (section == WHY && g_hash_table_contains(sites_told, lines->pdata[i]))
                continue;
            say("  %-8s %s", heading, (const char *)lines->pdata[i]);
            heading = "";
        }
    }
}

/* ---- The models side by side ---- */

enum figure { MODEL, SITE, STARTS, ENDS, MOVED, ALL_DONE, FIGURES };

static char *describe_figure(const struct placement *placement, enum figure figure)
{
    int64_t moved = 0;

    if (placement->refusal.refused)
        return g_strdup(figure != SITE ? "-" : placement->ruled_out ? "not allowed" : "refused");
    switch (figure) {
    case SITE:
        return placement_sites(placement);
    case STARTS:
        return g_strdup(placement->start ? describe_time(placement->start).text : "at once");
    case ENDS:
        return g_strdup(describe_time(placement->end).text);
    case MOVED:
        for (int32_t i = 0; i < placement->transfers.count; i++)
            moved += MIN(placement->transfers.items[i].bytes, BYTES_MAX - moved);
        return g_strdup(moved ? describe_size(moved).text : "nothing");
    default:
        return g_strdup(describe_time(placement->last_done).text);
    }
}

static void print_models(const struct placement *placements, size_t count,
                         const struct placement *lead)
{
    static const char *const titles[FIGURES] = { "model", "site",  "starts",
                                                 "ends",  "moves", "all done" };
    const struct job_spec *spec = &lead->submission.spec;
    g_autoptr(text_table_t) table = text_table_create("  ");

    text_table_add_column(table, titles[MODEL], ALIGN_LEFT, 7);
    for (size_t i = 0; i < count; i++)
        text_table_add_column(table, engine_model_traits(placements[i].options.model).numeral,
                              ALIGN_LEFT, 11);
    for (enum figure figure = SITE; figure < FIGURES; figure++) {
        if ((figure == MOVED && spec->input_count + spec->output_count == 0) ||
            (figure == ALL_DONE && lead->members_tried == 1))
            continue;
        text_table_add(table, titles[figure]);
        for (size_t i = 0; i < count; i++) {
            g_autofree char *cell = describe_figure(&placements[i], figure);

            text_table_add(table, cell);
        }
    }
    print_table(table);
}

/* Names, as "Models I, II and IV", those whose account is that of placement which, and marks them
 * as told. Returns how many they are. */
static size_t name_alike(GString *names, const struct placement *placements,
                         const struct account *accounts, size_t count, size_t which, bool *told)
{
    size_t alike = 0;

    for (size_t i = count; i-- > 0;) {
        if (!same_account(&accounts[i], &accounts[which]))
            continue;
        g_string_prepend(names, alike == 0 ? "" : alike == 1 ? " and " : ", ");
        g_string_prepend(names, engine_model_traits(placements[i].options.model).numeral);
        told[i] = true;
        alike++;
    }
    g_string_prepend(names, alike == 1 ? "Model " : "Models ");
    return alike;
}

/* The lead's account in full, and then where each other differs from it. */
static void print_accounts(const struct placement *placements, const struct account *accounts,
                           size_t count, size_t lead)
{
    g_autofree bool *told = g_new0(bool, count);
    g_autoptr(GString) names = g_string_new(NULL);
    const size_t agreeing = name_alike(names, placements, accounts, count, lead, told);

    if (count > 1 && !placements[lead].refusal.refused)
        say("%s:", agreeing == count ? "In every model" : names->str);
    print_account(&accounts[lead], ARRAY, NULL);
    for (size_t i = 0; i < count; i++) {
        if (told[i])
            continue;
        if (placements[i].ruled_out) {
            say("Not allowed: %s", placements[i].refusal.cause.message);
            continue;
        }

        const size_t alike =
            name_alike(g_string_truncate(names, 0), placements, accounts, count, i, told);

        say("%s differ%s:", names->str, alike == 1 ? "s" : "");
        print_account(&accounts[i], REFUSED, &accounts[lead]);
    }
}

void placement_print(const struct candidate *candidate, const struct placement *placements,
                     size_t count)
{
    g_autofree struct account *accounts = g_new(struct account, count);
    size_t lead = 0;

    for (size_t i = count; i-- > 0;) {
        account_fill(&accounts[i], candidate, &placements[i]);
        lead = placements[i].refusal.refused ? lead : i;
    }

    const struct script_refusal *refusal = &placements[lead].refusal;

    if (refusal->refused && refusal->line)
        say("%s:%d: refused: %s", candidate->script.label, refusal->line, refusal->cause.message);
    else if (refusal->refused)
        say("%s: refused: %s", candidate->script.label, refusal->cause.message);
    else
        print_request(candidate, &placements[lead]);
    if (count > 1 && !refusal->refused)
        print_models(placements, count, &placements[lead]);
    print_accounts(placements, accounts, count, lead);
    for (size_t i = 0; i < count; i++)
        for (enum section section = 0; section < SECTIONS; section++)
            g_ptr_array_unref(accounts[i].lines[section]);
}
