#include "cmd/common/examples.h"
#include "cmd/pbsgrid/verbs.h"
#include "lib/base/suggestion.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum verb_group { SIMULATE, PREPARE, OPERATE, WATCH, STEER, CONNECT };

static const char *const group_titles[] = {
    [SIMULATE] = "Simulate, and read the results",
    [PREPARE] = "Prepare a grid and its jobs",
    [OPERATE] = "Run a live system for qsub, qstat and qdel",
    [WATCH] = "Watch a live system",
    [STEER] = "Make things happen in a live system",
    [CONNECT] = "Work across machines",
};

/* The verbs of a group stand together. */
static const struct verb {
    enum verb_group group;
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} verbs[] = {
    { SIMULATE, "replay", verb_replay,
      "simulate accounting logs, SWF traces, job tables or workflows" },
    { SIMULATE, "compare", verb_compare,
      "replay under each combination of options, and rank them" },
    { SIMULATE, "size", verb_size, "find the fewest nodes that meet a target" },
    { SIMULATE, "place", verb_place, "say where and when PBS scripts would run, and why" },
    { SIMULATE, "report", verb_report, "write an HTML page for a replay or a comparison" },
    { SIMULATE, "audit", verb_audit, "check that a result folder breaks no rule" },
    { PREPARE, "import", verb_import,
      "print a grid file made from a cluster's dumps or OptorSim's files" },
    { PREPARE, "generate", verb_generate, "write a synthetic grid and job table" },
    { PREPARE, "analyze", verb_analyze, "print a workflow's segments and critical path" },
    { PREPARE, "policies", verb_policies, "list the models, disciplines and policies" },
    { OPERATE, "with", verb_with, "run a command with a private live system" },
    { OPERATE, "up", verb_up, "start a live system that stays" },
    { OPERATE, "down", verb_down, "stop a live system; its jobs and bookings are kept" },
    { OPERATE, "submit", verb_submit, "enter a workflow or a Globus job" },
    { WATCH, "status", verb_status, "describe the system, its sites and its transfers" },
    { WATCH, "explain", verb_explain,
      "say why a job is where it is, or what a replay's job waited for" },
    { WATCH, "forecast", verb_forecast, "say when jobs, and further scripts, would start" },
    { WATCH, "wait", verb_wait, "wait until jobs reach a state" },
    { WATCH, "web", verb_web, "show the system in a browser" },
    { STEER, "clock", verb_clock, "move the clock on" },
    { STEER, "fail", verb_fail_jobs, "make a job fail" },
    { STEER, "requeue", verb_requeue, "end a job's run, and queue it again" },
    { STEER, "disrupt", verb_disrupt, "make the next requests of a kind fail or hang" },
    { STEER, "set", verb_set, "take a node, site, storage element or link down, or bring it back" },
    { STEER, "add", verb_add, "add sites, nodes, storage or links" },
    { CONNECT, "certify", verb_tls, "write a certificate for a user, a node or a server" },
    { CONNECT, "connect", verb_tls, "let this machine's commands use another machine's system" },
    { CONNECT, "join", verb_tls,
      "run jobs on this machine, as a node of another machine's system" },
    { CONNECT, "partner", verb_tls, "let a live system route jobs to another one" },
    { 0, NULL, NULL, NULL },
};

static void print_usage(FILE *stream)
{
    fputs("Usage: pbsgrid VERB [OPTIONS] ...\n", stream);
    for (const struct verb *verb = verbs; verb->name; verb++) {
        if (verb == verbs || verb->group != verb[-1].group)
            fprintf(stream, "\n%s:\n", group_titles[verb->group]);
        fprintf(stream, "  %-9s %s\n", verb->name, verb->help);
    }
    fprintf(stream, "\n\"pbsgrid VERB --help\" lists a verb's options.\n\n%s\n",
            command_example("pbsgrid"));
}

static int dispatch(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    struct suggestion suggestion = { .typed = word };

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    for (const struct verb *verb = verbs; verb->name; verb++) {
        if (strcmp(word, verb->name) == 0)
            return verb->run(argc - 1, argv + 1);
        suggestion_offer(&suggestion, verb->name);
    }
    if (*word)
        fprintf(stderr, "pbsgrid: there is no verb \"%s\"%s\n", word, suggestion_hint(&suggestion));
    if (!suggestion.nearest)
        print_usage(stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    const int status = dispatch(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "pbsgrid: cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
