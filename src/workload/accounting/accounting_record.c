#include "workload/accounting/accounting_record.h"

#include "lib/script/tasks.h"

#include <string.h>

#define MAX_SLOT 10000000
#define STAMP_WIDTH ((ptrdiff_t)sizeof "MM/DD/YYYY HH:MM:SS" - 1)

/* Steps over a number from 0 to max; -1 if there is none. */
static inline int64_t read_number(const char **text, int64_t max)
{
    const char *p = *text;
    int64_t value = 0;

    for (; *p >= '0' && *p <= '9' && value <= max; p++)
        value = value * 10 + (*p - '0');
    if (p == *text || value > max)
        return -1;
    *text = p;
    return value;
}

static inline bool read_part(const char **text, int32_t *part, char next)
{
    *part = (int32_t)read_number(text, 9999);
    if (*part < 0 || (next && **text != next))
        return false;
    *text += next != '\0';
    return true;
}

/* A log that has been through other tools may have its dates as YYYY-MM-DD. */
static bool read_day(const char **text, struct civil_time *civil)
{
    const char *start = *text;

    if (read_part(text, &civil->month, '/'))
        return read_part(text, &civil->day, '/') && read_part(text, &civil->year, ' ');
    *text = start;
    return read_part(text, &civil->year, '-') && read_part(text, &civil->month, '-') &&
           (read_part(text, &civil->day, '\0') && (**text == ' ' || **text == 'T') && ++*text);
}

/* Reads "MM/DD/YYYY HH:MM:SS;T;", and returns its length or 0. */
static size_t read_lead(const char *line, int64_t *stamp)
{
    struct civil_time civil;
    const char *p = line;

    while (*p == ' ' || *p == '\t')
        p++;
    if (!read_day(&p, &civil) || !read_part(&p, &civil.hour, ':') ||
        !read_part(&p, &civil.minute, ':') || !read_part(&p, &civil.second, '\0'))
        return 0;
    if (*p == '.')
        p += strspn(p, ".0123456789");
    if (p[0] != ';' || !g_ascii_isalpha(p[1]) || p[2] != ';' || !calendar_local(&civil, stamp))
        return 0;
    return (size_t)(p + 3 - line);
}

const char *accounting_find(const char *text)
{
    int64_t stamp;

    for (const char *end = strchr(text, ';'); end; end = strchr(end + 1, ';')) {
        if (!end[1] || end[2] != ';')
            continue;
        /* A torn record may end in a digit, so the usual width comes first. */
        if (end - text >= STAMP_WIDTH && read_lead(end - STAMP_WIDTH, &stamp) > 0)
            return end - STAMP_WIDTH;
        for (const char *start = end - MIN(end - text, 2 * STAMP_WIDTH); start < end; start++)
            if (g_ascii_isdigit(*start) && read_lead(start, &stamp) > 0)
                return start;
    }
    return NULL;
}

bool accounting_split(char *line, struct accounting_record *record)
{
    const size_t lead = read_lead(line, &record->stamp);

    if (lead == 0 || line[lead] == ';' || !line[lead])
        return false;

    char *end = strchrnul(line + lead, ';');

    /* It is torn within its id, and another follows. */
    if (*end && end[1] && end[2] == ';' && accounting_find(line + lead))
        return false;
    record->type = line[lead - 2];
    record->id = line + lead;
    record->message = *end ? end + 1 : end;
    *end = '\0';
    return true;
}

bool accounting_is_whole(const struct accounting_record *record)
{
    const char *message = record->message;
    const char *space = strrchr(message, ' ');
    const char *last = space ? space + 1 : message;

    if (record->type != 'S' && record->type != 'E')
        return message != record->id + strlen(record->id);
    if (*last && !g_regex_match_simple("^(?!exec_host=)(?!.*walltime=)[^=]+=.|"
                                       "walltime=(\\d+:\\d\\d:\\d\\d)$|^resources_used.*=\\d+$",
                                       last, G_REGEX_RAW, 0))
        return false;
    if (record->type == 'S')
        return strstr(message, "exec_host=") != NULL;
    return strstr(message, "end=") && strstr(message, "Exit_status=") &&
           (!strstr(message, "resources_used.") || strstr(message, "resources_used.walltime="));
}

static int64_t read_epoch(const char *text)
{
    const int64_t seconds = read_number(&text, TIME_MAX / SECOND);

    return seconds < 0 || *text ? 0 : seconds * SECOND;
}

#define IS(name, length, word) ((length) == sizeof(word) - 1 && memcmp(name, word, length) == 0)

static void read_integer(const char *text, int32_t *number)
{
    int64_t value;

    if (parse_integer(text, INT32_MIN, INT32_MAX, &value, NULL) == 0)
        *number = (int32_t)value;
}

static void add_to_request(GString *request, const char *name, size_t length, const char *value)
{
    const size_t before = request->len;
    const size_t width = strlen(value);
    char *line = g_string_set_size(request, before + length + width + 2)->str + before;

    line = mempcpy(line, name, length);
    *line++ = '=';
    *(char *)mempcpy(line, value, width) = '\n';
}

/* The server derives nodect, and Torque's neednodes is the request again or the hosts that it got.
 */
static void set_resource(struct accounting_fields *fields, const char *name, size_t length,
                         char *value)
{
    if (IS(name, length, ".walltime"))
        parse_time(value, &fields->walltime, NULL);
    else if (IS(name, length, ".qos"))
        fields->qos = value;
    else if (!IS(name, length, ".neednodes") && !IS(name, length, ".nodect"))
        add_to_request(fields->request, name, length, value);
}

static void set_text(struct accounting_fields *fields, const char *name, size_t length, char *value)
{
    if (IS(name, length, "user") && !fields->user)
        fields->user = value;
    else if (IS(name, length, "group") && !fields->group)
        fields->group = value;
    else if (IS(name, length, "queue"))
        fields->queue = value;
    else if (IS(name, length, "depend"))
        fields->depend = value;
    else if (IS(name, length, "exec_host"))
        fields->exec_host = value;
    else if (IS(name, length, "exec_vnode"))
        fields->exec_vnode = value;
    else if (IS(name, length, "exec_gpus"))
        fields->exec_gpus = value;
    else if (IS(name, length, "x") || IS(name, length, "node_exclusive"))
        add_to_request(fields->request, name, length, value);
    else if (IS(name, length, "resvID"))
        fields->reserved = true;
    else if (IS(name, length, "account"))
        fields->account = value;
    else if (IS(name, length, "exec_mics") || (IS(name, length, "project") && *value != '_'))
        add_to_request(fields->request, name, length, "given");
}

static void set_field(struct accounting_fields *fields, const char *name, size_t length,
                      char *value)
{
    static const char resource[] = "Resource_List.";

    if (length >= sizeof resource && memcmp(name, resource, sizeof resource - 1) == 0)
        set_resource(fields, name + sizeof resource - 2, length - (sizeof resource - 2), value);
    else if (IS(name, length, "ctime"))
        fields->ctime = read_epoch(value);
    else if (IS(name, length, "qtime"))
        fields->qtime = read_epoch(value);
    else if (IS(name, length, "etime"))
        fields->etime = read_epoch(value);
    else if (IS(name, length, "start"))
        fields->start = read_epoch(value);
    else if (IS(name, length, "end"))
        fields->end = read_epoch(value);
    else if (IS(name, length, "Exit_status"))
        read_integer(value, &fields->exit_status);
    else if (IS(name, length, "Priority"))
        read_integer(value, &fields->priority);
    else if (IS(name, length, "queue_rank"))
        read_integer(value, &fields->rank);
    else
        set_text(fields, name, length, value);
}

/* PBS Pro quotes a value that has spaces. Torque quotes nothing, so a quote may be just text. */
static char *find_closing_quote(char *value)
{
    char *quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;

    return quote && (quote[1] == ' ' || !quote[1]) ? quote : NULL;
}

/* Torque writes "-L tasks=1:lprocs=2 -L tasks=4", spaces and all. Returns what follows. */
static char *take_tasks(GString *request, char *text)
{
    const char *lead = JOB_TASKS "=";

    for (;; text += strspn(text, " ")) {
        const size_t length = strcspn(text, " ");
        const size_t option = g_str_has_prefix(text, "-L") ? strlen("-L") : 0;

        if (g_str_has_prefix(text + option, "tasks=")) {
            g_string_append_len(g_string_append(request, lead), text + option,
                                (gssize)(length - option));
            lead = "+";
        } else if (!option || length > option) {
            break;
        }
        text += length;
    }
    if (*lead == '+')
        g_string_append_c(request, '\n');
    return text;
}

void accounting_parse_fields(char *message, GString *request, struct accounting_fields *fields)
{
    *fields = (struct accounting_fields){ .request = g_string_truncate(request, 0) };
    for (char *name = message; *name;) {
        char *end = strchrnul(name, ' ');
        char *equals = memchr(name, '=', (size_t)(end - name));

        if (equals && IS(name, (size_t)(equals - name), ACCOUNTED_TASKS)) {
            name = take_tasks(request, equals + 1);
            continue;
        }

        char *quote = equals ? find_closing_quote(equals + 1) : NULL;

        if (quote)
            end = quote;

        char *next = *end ? end + 1 : end;

        if (equals) {
            *equals = *end = '\0';
            set_field(fields, name, (size_t)(equals - name), equals + (quote ? 2 : 1));
        }
        name = next;
    }
}

static bool read_slots(const char *text, struct host_share *share)
{
    for (;; text++) {
        const int64_t first = read_number(&text, MAX_SLOT);
        int64_t last = first;
        int64_t count = 1;

        if (*text == '-') {
            text++;
            last = read_number(&text, MAX_SLOT);
            count = last - first + 1;
        } else if (*text == '*') {
            text++;
            count = read_number(&text, MAX_SLOT);
        }
        if (first < 0 || last < first || count < 0 || count > MAX_SLOT - share->cores)
            return false;
        share->cores += (int32_t)count;
        share->top_slot = MAX(share->top_slot, (int32_t)last);
        if (*text != ',')
            return !*text;
    }
}

/* NONE for a name that no node may have. */
static int32_t add_host(struct names *hosts, const char *name)
{
    for (const char *p = name; *p; p++)
        if ((unsigned char)*p <= ' ')
            return NONE;
    return names_add(hosts, name);
}

bool accounting_parse_hosts(char *exec_host, struct names *hosts, GArray *shares)
{
    const char *previous = "";
    int32_t host = NONE;

    for (char *piece; (piece = strsep(&exec_host, "+"));) {
        const char *name = strsep(&piece, "/");
        struct host_share share = HOST_SHARE_INIT;

        share.cores = piece ? 0 : 1;
        if (!*name || (piece && !read_slots(piece, &share)))
            return false;
        if (strcmp(name, previous) != 0 && (host = add_host(hosts, name)) == NONE)
            return false;
        previous = name;
        share.host = host;
        if (share.cores > 0)
            g_array_append_val(shares, share);
    }
    return true;
}

/* Returns the bit of that number, or 0 if there is none. */
static uint32_t cut_vnode_number(char *name)
{
    char *open = strrchr(name, '[');
    const size_t digits = open ? strspn(open + 1, G_CSET_DIGITS) : 0;

    if (digits == 0 || open == name || strcmp(open + 1 + digits, "]") != 0)
        return 0;
    *open = '\0';
    return 1U << g_ascii_strtoull(open + 1, NULL, 10) % 32;
}

static bool read_vnode_resource(const char *text, struct host_share *share)
{
    const bool gpus = g_str_has_prefix(text, "ngpus=");

    if (g_str_has_prefix(text, "mem="))
        return parse_size(text + strlen("mem="), &share->memory, NULL) == 0;
    if (!gpus && !g_str_has_prefix(text, "ncpus="))
        return true;
    text += strlen("ncpus=");

    const int64_t count = read_number(&text, MAX_SLOT);

    *(gpus ? &share->gpus : &share->cores) = (int32_t)count;
    return count >= 0 && !*text;
}

bool accounting_parse_vnodes(char *exec_vnode, struct names *hosts, GArray *shares)
{
    int32_t host = NONE; /* of the last share */

    for (char *piece; (piece = strsep(&exec_vnode, "+"));) {
        struct host_share share = HOST_SHARE_INIT;

        piece += *piece == '(';
        *strchrnul(piece, ')') = '\0';

        char *name = strsep(&piece, ":");

        share.vnodes = cut_vnode_number(name);
        share.host = add_host(hosts, name);
        for (const char *resource; (resource = strsep(&piece, ":"));)
            if (!read_vnode_resource(resource, &share))
                return false;
        if (share.host == NONE)
            return false;
        /* A vnode may give only memory, beside one of its host's that gives the cores. */
        if (share.cores > 0 || share.host == host) {
            g_array_append_val(shares, share);
            host = share.host;
        }
    }
    return true;
}

char *accounting_gpu_slots(char *exec_gpus)
{
    char *to = exec_gpus;

    for (const char *from = exec_gpus; *from;) {
        if (g_str_has_prefix(from, "-gpu/"))
            from += strlen("-gpu");
        *to++ = *from++;
    }
    *to = '\0';
    return exec_gpus;
}
