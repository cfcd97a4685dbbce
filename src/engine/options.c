#include "engine/options.h"

#include "grid/state/discipline.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"
#include "lib/base/suggestion.h"
#include "policy/policies.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum value_kind { VALUE_CHOICE, VALUE_SWITCH, VALUE_TIME, VALUE_INTEGER, VALUE_PAIRS };

static const struct choice *const transfer_choices[] = {
    &(const struct choice){ "paced", "a constant rate, from now to the job's start" },
    &(const struct choice){ "eager", "all the bandwidth left, to arrive as early as it can" },
    NULL,
};

static const struct choice *const failure_choices[] = {
    &(const struct choice){ "retry", "a later start, or another try when resources are released" },
    &(const struct choice){ "drop", "reject the job at its first failed booking" },
    NULL,
};

static const struct choice *const dispatch_choices[] = {
    &(const struct choice){ "ready", "each task as soon as it is free to go" },
    &(const struct choice){ "segments", "a segment once the one before has ended, shortest first" },
    NULL,
};

#define MEMBER(member) offsetof(struct grid_options, member)

static const struct row {
    struct engine_option option;
    enum value_kind kind;
    size_t offset;
    int64_t initial, min;
} rows[] = {
    { { "model", "1-4", "the scheduling model, also I to IV", models },
      VALUE_CHOICE,
      MEMBER(model),
      0,
      0 },
    { { "discipline", "NAME", "how queued jobs are started", disciplines },
      VALUE_CHOICE,
      MEMBER(discipline),
      0,
      0 },
    { { "placement", "NAME", "how a job's site is chosen", placement_policies },
      VALUE_CHOICE,
      MEMBER(placement),
      0,
      0 },
    { { "order", "NAME", "the order of queues", order_policies },
      VALUE_CHOICE,
      MEMBER(order),
      0,
      0 },
    { { "routing", "NAME", "how a file's source and route are chosen", routing_policies },
      VALUE_CHOICE,
      MEMBER(routing),
      0,
      0 },
    { { "replication", "NAME", "when copies of files are kept", replication_policies },
      VALUE_CHOICE,
      MEMBER(replication),
      0,
      0 },
    { { "eviction", "NAME", "which copy makes room first", eviction_policies },
      VALUE_CHOICE,
      MEMBER(eviction),
      0,
      0 },
    { { "transfers", "NAME", "how inputs move for a job with a deadline", transfer_choices },
      VALUE_SWITCH,
      MEMBER(eager),
      0,
      0 },
    { { "on-failure", "NAME", "what follows a failed booking", failure_choices },
      VALUE_SWITCH,
      MEMBER(drop),
      0,
      0 },
    { { "dispatch", "NAME", "how a workflow's tasks are released", dispatch_choices },
      VALUE_SWITCH,
      MEMBER(segments),
      0,
      0 },
    { { "period", "TIME", "schedule offline, a batch each period (0: at each arrival)", NULL },
      VALUE_TIME,
      MEMBER(period),
      0,
      0 },
    { { "control-latency", "TIME", "the time from a plan to its booking (0)", NULL },
      VALUE_TIME,
      MEMBER(control_latency),
      0,
      0 },
    { { "replication-period", "TIME", "how often pushes are decided (1h)", NULL },
      VALUE_TIME,
      MEMBER(replication_period),
      HOUR,
      1 },
    { { "replication-threshold", "N", "remote reads in a period that make a file popular (3)",
        NULL },
      VALUE_INTEGER,
      MEMBER(replication_threshold),
      3,
      1 },
    { { "param", "NAME=VALUE,...", "parameters for the policies of plug-ins", NULL },
      VALUE_PAIRS,
      MEMBER(parameters),
      0,
      0 },
    { { "seed", "N", "the seed of all random choices (1)", NULL },
      VALUE_INTEGER,
      MEMBER(seed),
      1,
      0 },
};

const struct engine_option *engine_option_at(size_t index)
{
    return index < G_N_ELEMENTS(rows) ? &rows[index].option : NULL;
}

static const struct row *find_row(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (strcmp(rows[i].option.name, name) == 0)
            return &rows[i];
    return NULL;
}

/* number is an index into the row's choices, if it has any. */
static void store(struct grid_options *options, const struct row *row, int64_t number)
{
    char *member = (char *)options + row->offset;
    const bool second = number != 0;

    if (row->kind == VALUE_CHOICE)
        memcpy(member, &policy_set_choices(options->policies, row->option.choices)[number],
               sizeof(void *));
    else if (row->kind == VALUE_SWITCH)
        memcpy(member, &second, sizeof second);
    else if (row->kind != VALUE_PAIRS)
        memcpy(member, &number, sizeof number);
}

void engine_options_init(struct grid_options *options)
{
    *options = (struct grid_options){ 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        store(options, &rows[i], rows[i].initial);
}

static bool is_named(const struct choice *const *choices, int64_t index, const char *name)
{
    return g_ascii_strcasecmp(choices[index]->name, name) == 0 ||
           (choices == models &&
            g_ascii_strcasecmp(((const struct model *)choices[index])->numeral, name) == 0);
}

static int parse_choice(const struct policy_set *policies, const struct choice *const *built_in,
                        const char *value, int64_t *index, struct error *err)
{
    const struct choice *const *choices = policy_set_choices(policies, built_in);

    for (*index = 0; choices[*index]; ++*index)
        if (is_named(choices, *index, value))
            return 0;

    g_autoptr(GString) names = g_string_new(NULL);
    struct suggestion suggestion = { .typed = value };

    for (size_t i = 0; choices[i]; i++) {
        g_string_append_printf(names, "%s%s", i ? ", " : "", choices[i]->name);
        suggestion_offer(&suggestion, choices[i]->name);
    }
    return error_set(err, ERR_USAGE, "\"%s\"%s is not one of %s%s", value,
                     suggestion_hint(&suggestion), names->str,
                     policy_set_extends(built_in) && choices == built_in
                         ? "; a plug-in's policy needs --plugin FILE.so"
                         : "");
}

static int parse_value(const struct policy_set *policies, const struct row *row, const char *value,
                       int64_t *number, struct error *err)
{
    if (row->option.choices)
        return parse_choice(policies, row->option.choices, value, number, err);
    if (row->kind == VALUE_INTEGER)
        return parse_integer(value, row->min, INT64_MAX, number, err);
    if (parse_time(value, number, err) < 0)
        return -1;
    return *number < row->min ? error_set(err, ERR_USAGE, "\"%s\" must be above 0", value) : 0;
}

static int set_pairs(char *member, const char *name, const char *value, struct error *err)
{
    if (strlen(value) >= OPTION_TEXT_SIZE)
        return error_set(err, ERR_USAGE, "%s: it is longer than %d bytes", name,
                         OPTION_TEXT_SIZE - 1);

    g_auto(GStrv) pairs = g_strsplit(value, ",", -1);

    for (char **pair = pairs; *pair; pair++)
        if (!strchr(g_strstrip(*pair), '=') || **pair == '=')
            return error_set(err, ERR_USAGE, "%s: \"%s\" is not NAME=VALUE", name, *pair);
    g_strlcpy(member, value, OPTION_TEXT_SIZE);
    return 0;
}

int engine_options_set(struct grid_options *options, const char *name, const char *value,
                       struct error *err)
{
    const struct row *row = find_row(name);
    struct error cause;
    int64_t number;

    if (!row)
        return error_set(err, ERR_USAGE, "there is no option \"%s\"", name);
    if (row->kind == VALUE_PAIRS)
        return set_pairs((char *)options + row->offset, name, value, err);
    if (parse_value(options->policies, row, value, &number, &cause) < 0)
        return error_set(err, ERR_USAGE, "%s: %s", name, cause.message);
    store(options, row, number);
    return 0;
}

struct option_text engine_options_get(const struct grid_options *options, const char *name)
{
    const struct row *row = find_row(name);
    struct option_text out = { "" };

    if (!row)
        return out;

    const char *member = (const char *)options + row->offset;
    const struct choice *choice;
    int64_t number;

    if (row->option.choices) {
        if (row->kind == VALUE_SWITCH)
            choice = row->option.choices[*(const bool *)member];
        else
            memcpy(&choice, member, sizeof(void *));
        g_strlcpy(out.text, choice->name, sizeof out.text);
        return out;
    }
    memcpy(&number, member, sizeof number);
    if (row->kind == VALUE_PAIRS)
        g_strlcpy(out.text, member, sizeof out.text);
    else if (row->kind == VALUE_TIME)
        g_strlcpy(out.text, format_seconds(number).text, sizeof out.text);
    else
        g_snprintf(out.text, sizeof out.text, "%" PRId64, number);
    return out;
}

const struct model *engine_model_at(size_t index)
{
    return (const struct model *)models[index];
}

struct model_traits engine_model_traits(const struct model *model)
{
    return (struct model_traits){ model->choice.name, model->numeral, model_has_one_queue(model),
                                  !service_is_grid_wide(model->reception) };
}

int engine_options_check(const struct grid_options *options, struct error *err)
{
    if (service_is_grid_wide(options->model->dissemination->replication) &&
        options->replication->by_sites)
        return error_set(err, ERR_USAGE,
                         "model %s does not allow replication %s: its sites take no decisions "
                         "about data; use push-central, or model I or IV",
                         options->model->numeral, options->replication->choice.name);
    if (options->order->rank_by_finish && options->period == 0)
        return error_set(err, ERR_USAGE, "order %s sorts offline batches, so it needs a period",
                         options->order->choice.name);
    return 0;
}
