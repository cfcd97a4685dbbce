#include "gridfile/maui_config.h"

#include "gridfile/maui_reader.h"
#include "lib/base/suggestion.h"

#include <string.h>

#define MAX_MIB 4

/* NAME, perhaps [INDEX], and the rest. */
#define LINE_PATTERN \
    "^([A-Za-z][\\w.]*+)(?:\\s*\\[\\s*([^]]*?)\\s*\\])?(?:\\s*=\\s*|\\s+|$|(?<=]))(.*)$"

/* These are about the daemon, its files and its peers. */
#define DAEMON_PATTERN \
    "^(SERVER\\w*|SCHEDCFG|ADMIN\\w*|RM(CFG|TYPE|NAME|HOST|PORT|SERVER|TIMEOUT|AUTHTYPE|NMPORT)|" \
    "LOG\\w*|STAT\\w*|PLOT\\w*|SIM\\w*|CHECKPOINT\\w*|CLIENT\\w*|DISPLAYFLAGS|NOTIFICATION\\w*|" \
    "MAIL\\w*|TOOLSDIR|MCSOCKETPROTOCOL|USESYSLOG)$"

static const struct field *const tables[] = { priority_fields, fair_share_fields, scheduler_fields,
                                              preemption_fields };

/* Values that are no field's own words. */
static const struct special {
    const char *name, *values;
    const char *means; /* the field's word; "" for no effect; NULL if it is left out */
    const char *remark;
} specials[] = {
    { "BACKFILLPOLICY", "ON", "FIRSTFIT", "" },
    { "BACKFILLPOLICY", "OFF [NONE]", "NONE", "" },
    { "BACKFILLPOLICY", "GREEDY PREEMPT OPTIMISTIC", NULL, "" },
    { "BACKFILLMETRIC", "PSDURATION NODES", NULL, "" },
    { "FSPOLICY", "OFF [NONE]", "NONE", "" },
    { "FSPOLICY", "PSDEDICATED PESDEDICATED PSUTILIZED", NULL, ", which Maui ignores too" },
    { "FSPOLICY", "ON UTILIZEDPS DEDICATEDPS% DEDICATEDPES% UTILIZEDPS%", NULL, "" },
    { "NODEALLOCATIONPOLICY",
      "CPULOAD PRIORITY CONTIGUOUS MAXBALANCE FASTEST LOCAL MACHINEPRIO MINLOSS", NULL, "" },
    { "NODEACCESSPOLICY", "SINGLETASK SINGLEUSER DEDICATED UNIQUEUSER", NULL, "" },
    { "JOBNODEMATCHPOLICY", "[NONE]", "NONE", "" },
    { "JOBNODEMATCHPOLICY", "EXACTPROC", NULL, "" },
    { "PREEMPTPOLICY", "CHECKPOINT CANCEL", NULL, "" },
    { "ENABLENEGJOBPRIORITY", "ON", "TRUE", "" },
    { "ENABLENEGJOBPRIORITY", "OFF", "FALSE", "" },
    { "RESERVATIONPOLICY", "HIGHEST", NULL, "" },
    { "REJECTNEGPRIOJOBS", "FALSE", "", "" },
    { "ENABLEMULTIREQJOBS", "TRUE", "", "" },
    { "ENABLEMULTINODEJOBS", "TRUE", "", "" },
    { "AMCFG", "TYPE=NONE", "", "" },
};

struct parameter {
    const char *name, *index, *value;
};

struct reading {
    struct maui_reader reader;
    GRegex *line, *daemon;
    bool never_reserves;
};

/* ---- One parameter ---- */

static int set_field(struct maui_reader *reader, const struct field *field, const char *value)
{
    struct site_policy *policy = reader->config->policy;
    int64_t depth;

    if (field->max == FAIR_SHARE_MAX_DEPTH &&
        parse_integer(value, FAIR_SHARE_MAX_DEPTH + 1, INT32_MAX, &depth, NULL) == 0) {
        policy->fair_share.depth = FAIR_SHARE_MAX_DEPTH;
        return maui_leave_out(reader, "FSDEPTH past %d", FAIR_SHARE_MAX_DEPTH);
    }
    if (!field->maui_words)
        return field_parse(field, value, policy, policy, reader->err);

    const int32_t place = word_choose(field->maui_words, value, reader->err);
    g_autofree char *word =
        place < 0 ? NULL : word_at(field->words ? field->words : "no yes", place);

    return word ? field_parse(field, word, policy, policy, reader->err) : -1;
}

static int leave_out_unknown(struct maui_reader *reader, struct parameter parameter)
{
    struct suggestion suggestion = { .typed = parameter.name };

    if (g_str_has_suffix(parameter.name, "WEIGHT") && g_str_equal(parameter.value, "0"))
        return 0;
    if (g_str_equal(parameter.name, "SERVWEIGHT"))
        return maui_leave_out(reader, "SERVWEIGHT, which Maui ignores too");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const struct field *field = tables[i]; field->name; field++)
            if (field->maui)
                suggestion_offer(&suggestion, field->maui);
    /* Maui has many names that are two letters apart. */
    return maui_leave_out(reader, "%s%s", parameter.name,
                          suggestion.distance == 1 ? suggestion_hint(&suggestion) : "");
}

static int read_plain(struct reading *reading, struct parameter parameter)
{
    struct maui_reader *reader = &reading->reader;

    for (const struct special *s = specials; s < specials + G_N_ELEMENTS(specials); s++) {
        if (!g_str_equal(s->name, parameter.name) || word_place(s->values, parameter.value) < 0)
            continue;
        if (!s->means)
            return maui_leave_out(reader, "%s %s%s", s->name, parameter.value, s->remark);
        if (!*s->means)
            return 0;
        parameter.value = s->means;
    }
    if (g_str_equal(parameter.name, "RESERVATIONPOLICY")) {
        const int32_t place = word_choose("CURRENTHIGHEST NEVER", parameter.value, reader->err);

        reading->never_reserves = place == 1;
        return MIN(place, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const struct field *field = maui_field(tables[i], parameter.name);

        /* The index is a partition's, and the first stands for all. */
        if (field && *parameter.index && !g_str_equal(parameter.index, "0"))
            return maui_leave_out(reader, "%s[%s]", parameter.name, parameter.index);
        if (field)
            return set_field(reader, field, parameter.value);
    }
    return leave_out_unknown(reader, parameter);
}

static int read_line(struct reading *reading, const char *line)
{
    struct maui_reader *reader = &reading->reader;
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(reading->line, line, 0, &match))
        return error_set(reader->err, ERR_INVALID,
                         "\"%.60s\" is not a parameter of maui.cfg with its value", line);

    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *name = g_ascii_strup(parts[1], -1);
    const struct parameter parameter = { g_str_equal(name, "PREEMPTIONPOLICY") ? "PREEMPTPOLICY"
                                                                               : name,
                                         parts[2], parts[3] };

    if (g_regex_match(reading->daemon, name, 0, NULL))
        return 0;

    int status = maui_read_keys(reader, name, parameter.index, parameter.value);

    if (status > 0)
        status = read_plain(reading, parameter);
    return status < 0 ? error_prefix(reader->err, "%s: ", name) : 0;
}

/* ---- The file ---- */

/* A backslash at its end continues a line. */
static int read_all(struct reading *reading, struct lines *lines, struct error *err)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    size_t size = 0;
    char *line;
    int status;

    while ((status = lines_next(lines, &line, err)) > 0) {
        if (lines_cut(lines)) {
            error_set(err, ERR_INVALID, "it is not plain text; save it as UTF-8");
            return lines_blame(lines, err);
        }
        size += strlen(line) + 1;
        if (size > MAX_MIB << 20) {
            error_set(err, ERR_INVALID, "the file is over the limit of %d MiB", MAX_MIB);
            return lines_blame(lines, err);
        }
        line[strcspn(line, "#")] = '\0';
        g_string_append(whole, g_strstrip(line));
        reading->reader.line = lines_number(lines);
        if (whole->len > 0 && whole->str[whole->len - 1] == '\\') {
            whole->str[whole->len - 1] = ' ';
            continue;
        }
        if (*g_strstrip(whole->str) && read_line(reading, whole->str) < 0)
            return lines_blame(lines, err);
        g_string_truncate(whole, 0);
    }
    if (status == 0 && *g_strstrip(whole->str) && read_line(reading, whole->str) < 0)
        return lines_blame(lines, err);
    return status;
}

struct maui_config *maui_config_read_lines(struct lines *lines, struct error *err)
{
    struct maui_config *config = g_atomic_rc_box_new(struct maui_config);
    g_autoptr(GRegex) line = g_regex_new(LINE_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) daemon = g_regex_new(DAEMON_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) standing = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(maui_standing_free);
    struct reading reading = { { config, 0, named, standing, in_order, err }, line, daemon, false };

    *config = (struct maui_config){ g_strdup(lines_name(lines)), site_policy_create(),
                                    g_ptr_array_new_with_free_func(g_free) };
    config->policy->priority.stated = true;
    if (read_all(&reading, lines, err) < 0) {
        maui_config_unref(config);
        return NULL;
    }
    maui_finish_keys(&reading.reader);
    if (reading.never_reserves)
        config->policy->pass.reservation_depth = 0;
    return config;
}

struct maui_config *maui_config_read(const char *path, struct error *err)
{
    struct lines *lines = lines_open(path, (struct progress){ 0 }, err);
    struct maui_config *config = lines ? maui_config_read_lines(lines, err) : NULL;

    lines_close(lines);
    return config;
}

struct maui_config *maui_config_ref(struct maui_config *config)
{
    return config ? g_atomic_rc_box_acquire(config) : NULL;
}

static void clear_config(gpointer pointer)
{
    struct maui_config *config = pointer;

    g_free(config->label);
    site_policy_destroy(config->policy);
    g_ptr_array_unref(config->left_out);
}

void maui_config_unref(struct maui_config *config)
{
    if (config)
        g_atomic_rc_box_release_full(config, clear_config);
}
