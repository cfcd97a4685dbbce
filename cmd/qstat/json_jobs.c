/* qstat -F json for jobs, in PBS Pro's terms. It is written as it goes, for a tree of a large queue
 * would take most of the command's time and memory. */
#include "cmd/qstat/formats.h"

#include "cmd/common/json_output.h"
#include "cmd/common/printable.h"
#include "lib/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The exit status of a job that was deleted: Torque's, and what PBS Pro's tools look for. */
#define TORQUE_DELETED "271"
#define PRO_DELETED "265"

#define INDENT 4

/* ---- Writing ---- */

static size_t depth;
static bool empty; /* the object that is open */

/* A call of stdio for each word would take most of the time. */
static char pending[BUFSIZ];
static size_t pending_length;

static void flush_pending(void)
{
    fwrite(pending, 1, pending_length, stdout);
    pending_length = 0;
}

static inline void put_bytes(const char *bytes, size_t length)
{
    if (length > sizeof pending - pending_length) {
        flush_pending();
        fwrite(bytes, 1, length, stdout);
        return;
    }
    memcpy(pending + pending_length, bytes, length);
    pending_length += length;
}

static inline void put_char(char c)
{
    put_bytes(&c, 1);
}

static inline void put_raw(const char *text)
{
    put_bytes(text, strlen(text));
}

static void put_escaped(const char *text, const char *kept)
{
    char *safe = printable_keeping(text, kept);

    for (const char *at = safe; *at; at++) {
        if (strchr("\"\\" JSON_KEPT_CONTROLS, *at))
            put_char('\\');
        put_char((char)(*at == '\t' ? 't' : *at == '\n' ? 'n' : *at == '\r' ? 'r' : *at));
    }
    free(safe);
}

static void put_string(const char *text, const char *kept)
{
    const char *end = text;

    while ((*end > '"' && *end <= '~' && *end != '\\') || *end == ' ' || *end == '!')
        end++;
    put_char('"');
    put_bytes(text, (size_t)(end - text));
    if (*end)
        put_escaped(end, kept);
    put_char('"');
}

static void begin_line(void)
{
    static const char deepest[] = "\n                ";

    put_bytes(deepest, 1 + INDENT * depth);
}

static void put_key(const char *key)
{
    if (!empty)
        put_char(',');
    empty = false;
    begin_line();
    put_string(key, "");
    put_raw(": ");
}

static void open_object(void)
{
    put_char('{');
    depth++;
    empty = true;
}

static void close_object(void)
{
    depth--;
    if (!empty)
        begin_line();
    put_char('}');
    empty = false;
}

/* Takes an object of texts and integers. */
static void put_members(json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value)
    {
        char digits[sizeof "-9223372036854775808"];

        put_key(key);
        if (json_is_integer(value))
            put_bytes(digits, (size_t)(print_integer(digits, json_integer_value(value)) - digits));
        else
            put_string(json_string_value(value), JSON_KEPT_CONTROLS);
    }
    json_decref(object);
}

/* ---- A job ---- */

static void put_attribute(const char *key, const struct attrl *item)
{
    char date[DATE_SIZE];
    const char *text = status_dated_value(item, date);

    put_key(key);
    if (json_is_numeric(item->name, text))
        put_raw(text);
    else
        put_string(text, JSON_KEPT_CONTROLS);
}

/* A server sends an attribute's resources together. Returns the last of them. */
static const struct attrl *put_resources(const struct attrl *item)
{
    put_key(item->name);
    open_object();
    put_attribute(item->resource, item);
    while (item->next && item->next->resource && strcmp(item->next->name, item->name) == 0) {
        item = item->next;
        put_attribute(item->resource, item);
    }
    close_object();
    return item;
}

/* A comma within a value travels as \, */
static json_t *variables_of(const char *list)
{
    json_t *variables = need_memory(json_object());
    char *const entry = need_memory(malloc(strlen(list) + 1));

    while (*list) {
        char *end = entry, *value = entry;

        for (; *list && *list != ','; list++) {
            list += list[0] == '\\' && list[1] == ',';
            *end++ = *list;
        }
        *end = '\0';
        list += *list == ',';
        strsep(&value, "=");
        if (*entry)
            json_put(variables, entry, json_text(value ? value : ""));
    }
    free(entry);
    return variables;
}

static bool is_called(const struct attrl *item, const char *name)
{
    return *item->name == *name && strcmp(item->name, name) == 0;
}

static void put_exit_status(const struct batch_status *job, const struct attrl *given,
                            bool finished)
{
    const bool never_ran = finished && !given && !strstr(job->name, "[]");

    if (never_ran || (given && strcmp(given->value, TORQUE_DELETED) == 0)) {
        put_key("Exit_status");
        put_raw(PRO_DELETED);
    } else if (given) {
        put_attribute("Exit_status", given);
    }
}

static void put_job(const struct batch_status *job)
{
    const char *state = status_value(job, ATTR_state, NULL);
    const bool finished = state && strcmp(state, "C") == 0;
    const struct attrl *start = NULL, *exit_status = NULL;

    for (const struct attrl *item = job->attribs; item; item = item->next) {
        if (item->resource) {
            item = put_resources(item);
        } else if (is_called(item, ATTR_exitstat)) {
            exit_status = item;
        } else if (is_called(item, ATTR_v)) {
            put_key(ATTR_v);
            open_object();
            put_members(variables_of(item->value));
            close_object();
        } else if (finished && is_called(item, ATTR_state)) {
            put_attribute(ATTR_state, &(const struct attrl){ .name = ATTR_state, .value = "F" });
        } else if (is_called(item, "stime")) {
            start = start ? start : item;
        } else if (!is_called(item, ATTR_execport)) {
            put_attribute(item->name, item);
            start = is_called(item, ATTR_start_time) ? item : start;
        }
    }
    if (start)
        put_attribute("stime", start);
    put_exit_status(job, exit_status, finished);
}

/* ---- The format. The view's objects are the ids that have been written. ---- */

static void begin(struct view *view, int connection)
{
    if (view->objects)
        return;
    view->objects = need_memory(json_object());
    open_object();
    put_members(json_heading(connection));
    put_key("Jobs");
    open_object();
    flush_pending();
}

static void print(struct view *view, const struct batch_status *job)
{
    if (json_object_get(view->objects, job->name))
        return;
    json_put(view->objects, job->name, json_true());
    put_key(job->name);
    open_object();
    put_job(job);
    close_object();
    flush_pending();
}

static void end(struct view *view)
{
    if (!view->objects)
        return;
    close_object();
    close_object();
    put_char('\n');
    flush_pending();
    json_decref(view->objects);
}

const struct format format_json_jobs = { .begin = begin, .print = print, .end = end };
