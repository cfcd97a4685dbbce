#include "workload/rsl/syntax.h"

#include "lib/base/typography.h"
#include "lib/script/job_values.h"

#include <string.h>

#define BLANKS " \t\r\n\v\f"
#define ENDS_WORD BLANKS "()\"'^#$"
#define MAX_DEPTH 32
#define SCRATCH_VARIABLE "SCRATCH_DIRECTORY"

struct parser {
    const char *at;
    int32_t line, depth;
    size_t bytes;
    GPtrArray *parts;
    GHashTable *substitutions; /* of the present part */
    const GPtrArray *draft;    /* the parts of a first reading; NULL during that */
    struct error *err;
};

static void free_value(gpointer data)
{
    struct rsl_value *value = data;

    g_free(value->text);
    g_clear_pointer(&value->items, g_ptr_array_unref);
    g_free(value);
}

static void free_relation(gpointer data)
{
    struct rsl_relation *relation = data;

    g_free(relation->spelling);
    g_free(relation->name);
    g_ptr_array_unref(relation->values);
    g_free(relation);
}

static void free_part(gpointer part)
{
    g_ptr_array_unref(((struct rsl_part *)part)->relations);
    g_free(((struct rsl_part *)part)->scratch);
    g_free(part);
}

static void advance(struct parser *parser, size_t count)
{
    for (; count > 0; count--)
        parser->line += *parser->at++ == '\n';
}

/* Stops at a comment that is never closed. */
static void skip_blanks(struct parser *parser)
{
    for (;;) {
        advance(parser, strspn(parser->at, BLANKS));

        const char *end = strncmp(parser->at, "(*", 2) == 0 ? strstr(parser->at + 2, "*)") : NULL;

        if (!end)
            return;
        advance(parser, (size_t)(end + 2 - parser->at));
    }
}

static int expected(struct parser *parser, const char *what)
{
    if (!*parser->at)
        return error_set(parser->err, ERR_INVALID, "expected %s, but the file ends", what);
    return error_set(parser->err, ERR_INVALID, "expected %s before \"%.*s\"", what,
                     (int)MIN(strcspn(parser->at, "\r\n"), 30), parser->at);
}

/* Takes a "(", and gives its line. */
static int open_bracket(struct parser *parser)
{
    if (parser->at[1] == '*')
        return error_set(parser->err, ERR_INVALID, "the comment is never closed with *)");
    if (++parser->depth > MAX_DEPTH)
        return error_set(parser->err, ERR_LIMIT, "brackets may nest at most %d deep", MAX_DEPTH);

    const int32_t line = parser->line;

    parser->at++;
    skip_blanks(parser);
    return line;
}

static int close_bracket(struct parser *parser, int32_t opened)
{
    skip_blanks(parser);
    if (!*parser->at) {
        parser->line = opened;
        return error_set(parser->err, ERR_INVALID, "a \"(\" is never closed");
    }
    if (*parser->at != ')')
        return expected(parser, "\")\"");
    parser->at++;
    parser->depth--;
    return 0;
}

/* Within it, the delimiter is written twice. */
static int read_quoted(struct parser *parser, GString *text)
{
    const char *next = parser->at + (*parser->at == '^');
    const char delimiter = *next;

    for (next += delimiter != '\0'; *next; next++) {
        if (*next == delimiter && *++next != delimiter) {
            advance(parser, (size_t)(next - parser->at));
            return 0;
        }
        g_string_append_c(text, *next);
    }
    return error_set(parser->err, ERR_INVALID, "a quote is never closed");
}

static int read_literal(struct parser *parser, GString *text, const char *ends)
{
    if (*parser->at && strchr("\"'^", *parser->at))
        return read_quoted(parser, text);

    g_autofree char *word = g_strndup(parser->at, strcspn(parser->at, ends));
    const struct lookalike *lookalike = lookalike_in(word);

    if (lookalike)
        return lookalike_refuse(lookalike, parser->err);
    if (!*word)
        return expected(parser, "a word");
    g_string_append(text, word);
    parser->at += strlen(word);
    return 0;
}

static const char *look_up(const struct parser *parser, const char *name)
{
    const struct rsl_part *part = parser->parts->pdata[parser->parts->len - 1];
    const char *location = g_getenv("GLOBUS_LOCATION");
    const char *const predefined[][2] = {
        { name, g_hash_table_lookup(parser->substitutions, name) },
        { SCRATCH_VARIABLE, parser->draft ? part->scratch : "" },
        { "HOME", g_get_home_dir() },
        { "LOGNAME", g_get_user_name() },
        { "GLOBUS_LOCATION", location ? location : "/usr" },
        { "GLOBUSRUN_GASS_URL", "file://" },
        { "GLOBUS_CACHED_STDOUT", RSL_CACHE "stdout" },
        { "GLOBUS_CACHED_STDERR", RSL_CACHE "stderr" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(predefined); i++)
        if (predefined[i][1] && strcmp(name, predefined[i][0]) == 0)
            return predefined[i][1];
    return NULL;
}

static int read_word(struct parser *parser, GString *text);

/* $(NAME) or $(NAME DEFAULT). */
static int read_reference(struct parser *parser, GString *text)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) otherwise = g_string_new(NULL);

    if (*++parser->at != '(')
        return error_set(parser->err, ERR_INVALID, "a \"$\" must begin $(NAME), or be in quotes");

    const int32_t opened = open_bracket(parser);

    if (opened < 0 || read_literal(parser, name, ENDS_WORD) < 0)
        return -1;
    skip_blanks(parser);

    const bool has_default = *parser->at && *parser->at != ')';
    const char *value = look_up(parser, name->str);

    if ((has_default && read_word(parser, otherwise) < 0) || close_bracket(parser, opened) < 0)
        return -1;
    if (!value && !has_default)
        return error_set(parser->err, ERR_INVALID, "no rsl_substitution above defines $(%s)",
                         name->str);
    g_string_append(text, value ? value : otherwise->str);
    return 0;
}

/* Pieces are joined by "#", or by touching. */
static int read_word(struct parser *parser, GString *text)
{
    for (;;) {
        const size_t before = text->len;

        if ((*parser->at == '$' ? read_reference(parser, text)
                                : read_literal(parser, text, ENDS_WORD)) < 0)
            return -1;
        parser->bytes += text->len - before + 1;
        if (parser->bytes > RSL_MAX_BYTES)
            return error_set(parser->err, ERR_LIMIT, "the values are over the limit of %d MiB",
                             RSL_MAX_BYTES >> 20);
        if (!strchr(BLANKS "()#", *parser->at))
            continue;
        skip_blanks(parser);
        if (*parser->at != '#')
            return 0;
        parser->at++;
        skip_blanks(parser);
    }
}

static int define(struct parser *parser, const struct rsl_value *pair)
{
    struct rsl_value **items = pair->items ? (struct rsl_value **)pair->items->pdata : NULL;

    if (!items || pair->items->len != 2 || !items[0]->text || !items[1]->text)
        return error_set(parser->err, ERR_INVALID, "rsl_substitution takes pairs: (NAME VALUE)");
    g_hash_table_insert(parser->substitutions, g_strdup(items[0]->text), g_strdup(items[1]->text));
    return 0;
}

/* Up to the ")". A definition counts at once, for the next may use it. */
static int read_values(struct parser *parser, GPtrArray *values, bool defining)
{
    for (skip_blanks(parser); *parser->at && *parser->at != ')'; skip_blanks(parser)) {
        struct rsl_value *value = g_new0(struct rsl_value, 1);

        g_ptr_array_add(values, value);
        if (*parser->at == '(') {
            const int32_t opened = open_bracket(parser);

            value->items = g_ptr_array_new_with_free_func(free_value);
            if (opened < 0 || read_values(parser, value->items, false) < 0 ||
                close_bracket(parser, opened) < 0)
                return -1;
        } else {
            GString *text = g_string_new(NULL);
            const int status = read_word(parser, text);

            value->text = g_string_free(text, FALSE);
            if (status < 0)
                return -1;
        }
        if (defining && define(parser, value) < 0)
            return -1;
    }
    return 0;
}

static int read_relation(struct parser *parser, struct rsl_part *part)
{
    g_autoptr(GString) name = g_string_new(NULL);
    struct rsl_relation *relation = g_new(struct rsl_relation, 1);

    *relation = (struct rsl_relation){ .line = parser->line,
                                       .values = g_ptr_array_new_with_free_func(free_value) };
    g_ptr_array_add(part->relations, relation);
    if (read_literal(parser, name, ENDS_WORD "=<>!") < 0)
        return -1;
    relation->spelling = g_strdup(name->str);
    g_string_replace(name, "_", "", 0);
    relation->name = g_ascii_strdown(name->str, -1);
    skip_blanks(parser);

    const size_t length = *parser->at == '=' ? 1 : MIN(strspn(parser->at, "=<>!"), 2);

    memcpy(relation->comparison, parser->at, length);
    if (!length || !word_listed("= != < <= > >=", relation->comparison))
        return expected(parser, "\"=\"");
    parser->at += length;
    return read_values(parser, relation->values, strcmp(relation->name, "rslsubstitution") == 0);
}

/* A relative scratch_dir lies in the home folder. */
static char *name_scratch(const struct rsl_part *part)
{
    for (guint i = 0; i < part->relations->len; i++) {
        const struct rsl_relation *relation = part->relations->pdata[i];
        const struct rsl_value *value = relation->values->len ? relation->values->pdata[0] : NULL;

        if (strcmp(relation->name, "scratchdir") != 0 || !value || !value->text)
            continue;

        g_autofree char *unique = g_uuid_string_random();
        g_autofree char *name = g_strconcat("gram_scratch_", unique, NULL);

        return g_build_filename(g_path_is_absolute(value->text) ? "/" : g_get_home_dir(),
                                value->text, name, NULL);
    }
    return NULL;
}

static struct rsl_part *add_part(struct parser *parser)
{
    struct rsl_part *part = g_new(struct rsl_part, 1);

    *part =
        (struct rsl_part){ parser->line, g_ptr_array_new_with_free_func(free_relation),
                           parser->draft ? name_scratch(parser->draft->pdata[parser->parts->len])
                                         : NULL };
    g_ptr_array_add(parser->parts, part);
    g_hash_table_remove_all(parser->substitutions);
    return part;
}

static int read_specification(struct parser *parser, struct rsl_part *part);

/* What follows "&" or "+". part is NULL within a "+", where each clause is a part. */
static int read_clauses(struct parser *parser, struct rsl_part *part)
{
    skip_blanks(parser);
    if (*parser->at != '(')
        return expected(parser, "\"(\"");
    for (; *parser->at == '('; skip_blanks(parser)) {
        const int32_t opened = open_bracket(parser);

        if (opened < 0 || read_specification(parser, part) < 0 || close_bracket(parser, opened) < 0)
            return -1;
    }
    return 0;
}

static int read_specification(struct parser *parser, struct rsl_part *part)
{
    const char kind = *parser->at;

    if (kind == '|')
        return error_set(parser->err, ERR_INVALID, "alternatives (|) are not supported: keep one");
    if (kind == '+' && part)
        return error_set(parser->err, ERR_INVALID, "a \"+\" cannot stand within a \"&\"");
    parser->at += kind == '+' || kind == '&';
    if (kind == '+')
        return read_clauses(parser, NULL);
    if (!part && parser->parts->len == RSL_MAX_PARTS)
        return error_set(parser->err, ERR_LIMIT, "a job has at most %d parts", RSL_MAX_PARTS);
    if (!part)
        part = add_part(parser);
    return (kind == '&' || kind == '(' ? read_clauses : read_relation)(parser, part);
}

bool rsl_recognises(const char *text)
{
    struct parser parser = { .at = text };

    skip_blanks(&parser);
    return (*parser.at && strchr("&+|", *parser.at)) ||
           g_regex_match_simple("\\(\\s*(\\*|&|\\w+\\s*=[^;()]*\\))", parser.at,
                                G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

static GPtrArray *parse(const char *text, const GPtrArray *draft, int32_t *line, struct error *err)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(free_part);
    g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct parser parser = {
        .at = text, .line = 1, .parts = parts, .substitutions = defined, .draft = draft, .err = err
    };
    const char *invalid;
    int status;

    if (g_utf8_validate(text, -1, &invalid)) {
        skip_blanks(&parser);
        status = read_specification(&parser, NULL);
    } else {
        advance(&parser, (size_t)(invalid - text));
        status = error_set(err, ERR_INVALID, "the text is not UTF-8");
    }
    if (status == 0 && *parser.at)
        status = expected(&parser, "\"(\" or the end of the file");
    *line = status < 0 ? parser.line : 0;
    return status < 0 ? NULL : g_steal_pointer(&parts);
}

/* Twice, because scratch_dir defines its variable for the whole of its part. */
GPtrArray *rsl_parse(const char *text, int32_t *line, struct error *err)
{
    g_autoptr(GPtrArray) draft = parse(text, NULL, line, err);

    return draft ? parse(text, draft, line, err) : NULL;
}
