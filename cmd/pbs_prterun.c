/* pbs_prterun - stands between Open MPI 5's mpirun and its launcher, in a job whose hosts are all
 * this machine. Two of the launcher's daemons with one host name hang, so the hosts that the
 * options name become one, with the slots of them all. */
#include "cmd/common/task_runs.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "lib/wire/locate.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: pbs_prterun [MPIRUN'S ARGUMENT]...\n"
#define BLANKS " \t\r\n"

#define FILE_OPTIONS "hostfile machinefile default-hostfile"
#define HOST_OPTIONS "H host"
#define PER_NODE_OPTIONS "N npernode"
#define MAP_OPTIONS "map-by mapby"
#define OPTIONS_WITH_TWO "mca gmca omca gomca prtemca pmixmca gpmixmca prepend-env append-env"
/* One that is missing here ends the options early, which leaves the rest as they are. */
#define OPTIONS_WITH_ONE \
    FILE_OPTIONS " " HOST_OPTIONS " " PER_NODE_OPTIONS " " MAP_OPTIONS \
                 " am amca app bind-to bindto c cpu-list cpu-set cpus-per-proc cpus-per-rank " \
                 "display forward-signals n np npersocket output output-directory " \
                 "output-filename path preload-files prefix rank-by rankby rtos " \
                 "runtime-options set-env stdin stream-buffering timeout tmpdir tune " \
                 "unset-env wd wdir with-ft x"

static const char help[] =
    USAGE "Not for use by hand: Open MPI 5's mpirun runs it within a job, by OMPI_PRTERUN.\n";

struct option_word {
    char name[32];
    const char *value; /* NULL if it has none */
    int words;
};

/* What one program's options say of its hosts. */
struct hosts {
    const struct node_file *job;
    int64_t *slots; /* by a host's first line in the job's file */
    bool foreign;   /* they name one that is not the job's, which is mpirun's to refuse */
};

/* False for a word that is no option. */
static bool read_option(char *const *words, struct option_word *option)
{
    if (!*words || **words != '-' || strcmp(*words, "--") == 0)
        return false;

    const char *name = *words + strspn(*words, "-");
    const char *equals = strchr(name, '=');

    snprintf(option->name, sizeof option->name, "%.*s", (int)strcspn(name, "="), name);

    const int wanted = equals ? 0
                       : word_listed(OPTIONS_WITH_TWO, option->name)
                           ? 2
                           : word_listed(OPTIONS_WITH_ONE, option->name);

    option->value = equals ? equals + 1 : wanted ? words[1] : NULL;
    for (option->words = 1; option->words <= wanted && words[option->words];)
        option->words++;
    return true;
}

/* ---- Hosts ---- */

static int64_t lines_of(const struct node_file *job, int first)
{
    int64_t count = 0;

    for (int i = first; i < job->count; i++)
        count += strcmp(job->hosts[i], job->hosts[first]) == 0;
    return count;
}

/* A file's one mention of a host, with no count, stands for all its slots. That is noted as -1. */
static void add_host(struct hosts *hosts, const char *name, const char *count, bool in_file)
{
    const int line = node_file_find(hosts->job, name);
    int64_t slots = 1;

    if (line < 0 || (count && parse_integer(count, 0, INT32_MAX, &slots, NULL) < 0))
        hosts->foreign = true;
    else if (in_file && !count && hosts->slots[line] == 0)
        hosts->slots[line] = -1;
    else
        hosts->slots[line] = llabs(hosts->slots[line]) + slots;
}

static void add_list(struct hosts *hosts, const char *text)
{
    char *const list = format_text("%s", text);
    char *rest = list;

    for (char *entry; (entry = strsep(&rest, ","));) {
        const char *name = strsep(&entry, ":");

        add_host(hosts, name, entry, false);
    }
    free(list);
}

static void add_file(struct hosts *hosts, const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;

    hosts->foreign |= !file;
    while (file && getline(&line, &room, file) > 0) {
        char *rest;
        const char *count = NULL;

        line[strcspn(line, "#")] = '\0';

        const char *name = strtok_r(line, BLANKS, &rest);
        for (const char *word; name && (word = strtok_r(NULL, BLANKS "=", &rest));)
            if (word_listed("slots count cpu", word))
                count = strtok_r(NULL, BLANKS "=", &rest);
        if (name)
            add_host(hosts, name, count, true);
    }
    if (file)
        fclose(file);
    free(line);
}

struct totals {
    int64_t nodes, slots;
    bool foreign;
};

/* Options that name no host leave it all the job's. */
static struct totals count_hosts(const struct node_file *job, char *const *words)
{
    struct hosts hosts = { job, need_memory(calloc((size_t)job->count, sizeof(int64_t))), false };
    struct totals totals = { 0 };
    bool named = false;

    for (struct option_word option; read_option(words, &option); words += option.words) {
        if (!option.value || !word_listed(FILE_OPTIONS " " HOST_OPTIONS, option.name))
            continue;
        (word_listed(FILE_OPTIONS, option.name) ? add_file : add_list)(&hosts, option.value);
        named = true;
    }
    for (int i = 0; !named && i < job->count; i++)
        add_host(&hosts, job->hosts[i], "1", false);
    for (int i = 0; i < job->count; i++) {
        totals.nodes += hosts.slots[i] != 0;
        totals.slots += hosts.slots[i] < 0 ? lines_of(job, i) : hosts.slots[i];
    }
    totals.foreign = hosts.foreign;
    free(hosts.slots);
    return totals;
}

/* ---- The new command line ---- */

struct line {
    char **words; /* it owns them, and has room for all */
    size_t count;
};

static void add_option(struct line *line, const char *name, char *value)
{
    line->words[line->count++] = format_text("%s", name);
    line->words[line->count++] = value;
}

/* Returns false if the option stays as it is. */
static bool rewrite_option(struct line *line, const struct option_word *option,
                           struct totals *totals)
{
    const bool maps = word_listed(MAP_OPTIONS, option->name) && option->value &&
                      strncmp(option->value, "ppr:", strlen("ppr:")) == 0;
    const char *number = strcmp(option->name, "pernode") == 0 ? "1"
                         : maps                               ? option->value + strlen("ppr:")
                         : word_listed(PER_NODE_OPTIONS, option->name) ? option->value
                                                                       : NULL;
    char *rest = NULL;
    const int64_t each = number ? strtoll(number, &rest, 10) : 0;

    if (option->value && word_listed(FILE_OPTIONS " " HOST_OPTIONS, option->name)) {
        if (totals->slots > 0)
            add_option(line, "--host", format_text(LOOPBACK_NAME ":%" PRId64, totals->slots));
        totals->slots = 0;
        return true;
    }
    if (each <= 0 || each > INT32_MAX ||
        (maps ? strncmp(rest, ":node", strlen(":node")) != 0 : *rest))
        return false;
    add_option(line, maps ? "--map-by" : "-N",
               format_text("%s%" PRId64 "%s", maps ? "ppr:" : "", each * totals->nodes, rest));
    return true;
}

/* One program's options and words. Returns what follows, which begins with a colon. */
static char *const *rewrite_program(struct line *line, const struct node_file *job,
                                    char *const *words)
{
    struct totals totals = count_hosts(job, words);

    for (struct option_word option; read_option(words, &option); words += option.words)
        if (totals.foreign || !rewrite_option(line, &option, &totals))
            for (int i = 0; i < option.words; i++)
                line->words[line->count++] = format_text("%s", words[i]);
    while (*words && strcmp(*words, ":") != 0)
        line->words[line->count++] = format_text("%s", *words++);
    return words;
}

/* Only mpirun knows its launcher. It tells its own name and where its libraries are. */
static char *find_mpirun(void)
{
    static const char *const ways[] = { "../bin", "../../bin" };
    const char *libraries = getenv("OMPI_LIBDIR_LOC");
    const char *name = getenv("OMPI_TOOL_NAME");

    for (size_t i = 0; libraries && name && i < sizeof ways / sizeof *ways; i++) {
        char *path = format_text("%s/%s", libraries, ways[i]);
        char *folder = realpath(path, NULL);

        free(path);
        path = folder ? format_text("%s/%s", folder, name) : NULL;
        free(folder);
        if (path && access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return format_text("%s", name ? name : "mpirun");
}

int main(int argc, char **argv)
{
    struct command command = { .name = "pbs_prterun", .usage = USAGE, .help = help };

    if (!getenv("OMPI_TOOL_NAME") && command_describe(&command, argc, argv))
        return command_finish(&command);

    struct node_file job = node_file_of_job(&command);
    if (job.count == 0)
        return command_finish(&command);

    struct line line = { need_memory(calloc(2 * (size_t)argc + 1, sizeof(char *))), 0 };
    line.words[line.count++] = find_mpirun();
    for (char *const *words = argv + 1; *(words = rewrite_program(&line, &job, words));)
        line.words[line.count++] = format_text("%s", *words++);
    unsetenv("OMPI_PRTERUN");
    execvp(line.words[0], line.words);
    command_fail(&command, 0, "cannot run %s: %s", line.words[0], strerror(errno));
    while (line.count > 0)
        free(line.words[--line.count]);
    free(line.words);
    node_file_clear(&job);
    return command_finish(&command);
}
