/* listing.c - the form in which PBS commands list objects: a heading, then "name = value" lines,
 * which may be folded. */
#include "import/formats.h"

#include <inttypes.h>
#include <string.h>

#define BLANKS " \t"
#define KEY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
#define JOB_HEADING "Job Id:"

enum object { OBJECT_NONE, OBJECT_NODE, OBJECT_JOB, OBJECT_OTHER };

struct listing {
    struct dump *dump;
    enum object object;
    struct host *host;
    bool running;    /* the job */
    size_t indent;   /* of the object's heading */
    char *first_key; /* of the object; when it comes again, another has begun */
    bool after_gap;  /* an empty line has come since the last attribute */
    bool saw_other;
    /* The attribute being read, and the line that will be a heading if an object begins next: */
    char *key, *heading;
    GString *value;
    int64_t key_line, heading_line;
};

static int blame(const struct listing *listing, int64_t line, struct error *err)
{
    return error_prefix(err, "%s:%" PRId64 ": ", lines_name(listing->dump->lines), line);
}

static int end_attribute(struct listing *listing, struct error *err)
{
    g_autofree char *key = g_steal_pointer(&listing->key);
    const char *value = listing->value->str;
    int status = 0;

    if (key && listing->object == OBJECT_NODE)
        status = host_change(listing->host, key, HOST_SET, value, err);
    else if (key && listing->object == OBJECT_JOB && g_str_equal(key, "job_state"))
        listing->running = *value == 'R';
    else if (key && listing->object == OBJECT_JOB && g_str_equal(key, "exec_host"))
        status = inventory_add_job(listing->dump->inventory, value, listing->running, err);
    return status < 0 ? blame(listing, listing->key_line, err) : 0;
}

static int begin_object(struct listing *listing, const char *key, struct error *err)
{
    g_autofree char *heading = g_steal_pointer(&listing->heading);

    if (!heading) {
        error_set(err, ERR_INVALID, "a line with the node's name is missing above this one");
        return lines_blame(listing->dump->lines, err);
    }
    listing->indent = strspn(heading, BLANKS);
    g_free(listing->first_key);
    listing->first_key = g_strdup(key);

    const char *text = heading + listing->indent;
    if (g_str_has_prefix(text, JOB_HEADING)) {
        listing->object = OBJECT_JOB;
    } else if (g_regex_match_simple("^(Queue|Server):? ", text, G_REGEX_RAW, 0)) {
        listing->object = OBJECT_OTHER;
        listing->saw_other = true;
    } else {
        const char *name = g_str_has_prefix(text, "Node ") ? text + strlen("Node ") : text;

        listing->object = OBJECT_NODE;
        listing->host = inventory_host(listing->dump->inventory, name, err);
        if (!listing->host)
            return blame(listing, listing->heading_line, err);
    }
    return 0;
}

/* A job's variables may hold any lines at all, so those are passed over without a word. */
static void drop_heading(struct listing *listing)
{
    if (listing->heading && listing->object != OBJECT_JOB)
        dump_stray(listing->dump, listing->heading_line);
    g_clear_pointer(&listing->heading, g_free);
}

static bool begins_object(const struct listing *listing, const char *key)
{
    if (listing->object == OBJECT_JOB)
        return listing->heading && strstr(listing->heading, JOB_HEADING);
    return listing->object == OBJECT_NONE || g_str_equal(key, listing->first_key) ||
           (listing->heading && listing->after_gap);
}

static int begin_attribute(struct listing *listing, const char *text, size_t key_length,
                           struct error *err)
{
    g_autofree char *key = g_strndup(text, key_length);
    const char *value = strchr(text, '=') + 1;

    if (end_attribute(listing, err) < 0 ||
        (begins_object(listing, key) && begin_object(listing, key, err) < 0))
        return -1;
    drop_heading(listing);
    listing->after_gap = false;
    listing->key = g_steal_pointer(&key);
    listing->key_line = lines_number(listing->dump->lines);
    g_string_assign(listing->value, value + strspn(value, BLANKS));
    return 0;
}

static int read_line(struct listing *listing, char *line, struct error *err)
{
    const size_t indent = strspn(g_strchomp(line), BLANKS);
    const char *text = line + indent;
    const size_t key_length = strspn(text, KEY_CHARACTERS);
    const size_t space = strspn(text + key_length, BLANKS);

    if (!*text) {
        listing->after_gap = true;
    } else if (key_length > 0 && space > 0 && text[key_length + space] == '=') {
        return begin_attribute(listing, text, key_length, err);
    } else if (listing->key && !listing->after_gap && !listing->heading &&
               indent > listing->indent) {
        g_string_append(listing->value, text);
    } else if (*text != '#') {
        drop_heading(listing);
        listing->heading = g_strdup(line);
        listing->heading_line = lines_number(listing->dump->lines);
    }
    return 0;
}

static void note_queues(const struct dump *dump)
{
    g_ptr_array_add(dump->notes,
                    g_strdup_printf("%s lists queues or a server, which a grid file cannot hold; "
                                    "qmgr loads what qmgr -c 'print server' writes",
                                    lines_name(dump->lines)));
}

int read_queue_table(struct dump *dump, G_GNUC_UNUSED struct error *err)
{
    note_queues(dump);
    return 0;
}

int read_listing(struct dump *dump, struct error *err)
{
    g_autoptr(GString) value = g_string_new(NULL);
    struct listing listing = { .dump = dump, .value = value };
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0 &&
           (status = read_line(&listing, line, err)) == 0)
        continue;
    if (status == 0)
        status = end_attribute(&listing, err);
    drop_heading(&listing);
    g_free(listing.key);
    g_free(listing.first_key);
    if (listing.saw_other)
        note_queues(dump);
    return status;
}
