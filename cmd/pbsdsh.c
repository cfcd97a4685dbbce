/* pbsdsh - runs a program once for each slot of the job, as tasks of its task manager. */
#include "cmd/common/task_runs.h"
#include "lib/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] = "Usage: pbsdsh [-c copies][-o][-s][-u][-v] program [args]...\n"
                            "       pbsdsh [-n nodenumber][-o][-s][-u][-v] program [args]...\n"
                            "       pbsdsh [-h hostname][-o][-v] program [args]...\n";
static const char help[] =
    "usage: pbsdsh [OPTION]... PROGRAM [ARGUMENT]...\n"
    "Runs the program on each slot in PBS_NODEFILE, with PBS_VNODENUM and PBS_NODENUM set.\n"
    "  -c N     only on the first N slots, going round if there are fewer\n"
    "  -n N     only on slot N, counted from 0\n"
    "  -h HOST  once, on that host\n"
    "  -u       once on each host\n"
    "  -e LIST  with these variables too: NAME=VALUE or NAME, with commas between them\n"
    "  -s       one after another\n"
    "  -v       tell of each start and end\n"
    "  -o, -E   are what happens anyway: tasks share this output and environment\n";

struct dsh {
    struct command command;
    int64_t copies, only; /* -1 if not given */
    const char *host;
    bool unique;
    struct node_file job, named;
    struct task_run run;
};

static int64_t read_count(const struct dsh *dsh, int letter, int64_t least)
{
    int64_t number;

    if (parse_integer(optarg, least, INT32_MAX, &number, NULL) < 0)
        command_usage(&dsh->command, "pbsdsh: illegal -%c value", letter);
    return number;
}

/* A bare name keeps its value, and is empty if it has none. */
static void add_variables(struct dsh *dsh, const char *list)
{
    char *copy = need_memory(strdup(list));

    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");

        if (setenv(name, value ? value : "", value != NULL) < 0)
            command_usage(&dsh->command, "pbsdsh: illegal -e value");
    }
    free(copy);
}

static void read_options(struct dsh *dsh, int argc, char **argv)
{
    for (int letter; (letter = command_next_option(&dsh->command, argc, argv)) != -1;) {
        if (letter == 'c')
            dsh->copies = read_count(dsh, letter, 1);
        if (letter == 'n')
            dsh->only = read_count(dsh, letter, 0);
        if (letter == 'e')
            add_variables(dsh, optarg);
        if (letter == 'h')
            dsh->host = optarg;
        dsh->unique |= letter == 'u';
        dsh->run.serial |= letter == 's';
        dsh->run.verbose |= letter == 'v';
    }
    if (optind == argc || (dsh->copies >= 0) + (dsh->only >= 0) + (dsh->host != NULL) > 1)
        command_usage(&dsh->command, NULL);
    dsh->run.program = argv + optind;
}

static bool starts_host(const struct node_file *file, int line)
{
    return line == 0 || strcmp(file->hosts[line], file->hosts[line - 1]) != 0;
}

/* The job's slot for a line of PBS_NODEFILE, which a script may have pointed at a part of its
 * nodes. previous is that of the line before. -1 if the host is not the job's. */
static int slot_of(const struct dsh *dsh, int line, int previous)
{
    const char *host = dsh->named.hosts[line];

    if (previous + 1 < dsh->job.count && strcmp(dsh->job.hosts[previous + 1], host) == 0)
        return previous + 1;
    return node_file_find(&dsh->job, host);
}

/* Gives how many it has put in slots. */
static int choose_slots(struct dsh *dsh, int *slots)
{
    const int64_t only = dsh->host ? node_file_find(&dsh->named, dsh->host) : dsh->only;
    const bool single = dsh->host || dsh->only >= 0;
    int count = 0;

    for (int line = 0, slot = -1; line < dsh->named.count; line++) {
        slot = slot_of(dsh, line, slot);
        if (slot < 0) {
            command_fail(&dsh->command, 0, "the job has no host %s", dsh->named.hosts[line]);
            return 0;
        }
        if (single ? line == only : !dsh->unique || starts_host(&dsh->named, line))
            slots[count++] = slot;
    }
    if (count == 0)
        command_fail(&dsh->command, 0, "the job has no such %s", dsh->host ? "host" : "slot");
    return count;
}

static void run_tasks(struct dsh *dsh)
{
    const int64_t room = dsh->copies > dsh->named.count ? dsh->copies : dsh->named.count;
    int *slots = need_memory(calloc((size_t)room, sizeof *slots));
    const int chosen = choose_slots(dsh, slots);

    dsh->run.slots = slots;
    dsh->run.count = dsh->copies < 0 ? chosen : (int)dsh->copies;
    if (chosen > 0) {
        for (int i = chosen; i < dsh->run.count; i++)
            slots[i] = slots[i - chosen];
        task_run(&dsh->command, &dsh->run);
    }
    free(slots);
}

int main(int argc, char **argv)
{
    struct dsh dsh = {
        .command = { .name = "pbsdsh", .options = "+:c:Ee:h:n:osuv", .usage = usage, .help = help },
        .copies = -1,
        .only = -1,
        .run = { .job = &dsh.job, .tells_failures = true }
    };

    read_options(&dsh, argc, argv);
    dsh.job = node_file_of_job(&dsh.command);
    if (dsh.job.count > 0)
        dsh.named = node_file_named(&dsh.command);
    if (dsh.named.count > 0)
        run_tasks(&dsh);
    node_file_clear(&dsh.named);
    node_file_clear(&dsh.job);
    return command_finish(&dsh.command);
}
