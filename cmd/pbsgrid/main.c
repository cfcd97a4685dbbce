#include "cmd/common/examples.h"
#include "cmd/pbsgrid/verbs.h"
#include "lib/base/suggestion.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct verb {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} verbs[] = {
    { "replay", verb_replay, "simulate accounting logs, SWF traces, job tables or workflows" },
    { "place", verb_place, "say where and when PBS scripts would run, and why" },
    { "compare", verb_compare, "replay under each combination of options, and rank them" },
    { "size", verb_size, "find the fewest nodes that meet a target" },
    { "analyze", verb_analyze, "print a workflow's segments and critical path" },
    { "report", verb_report, "write an HTML page for a replay or a comparison" },
    { "audit", verb_audit, "check that a result folder breaks no rule" },
    { "generate", verb_generate, "write a synthetic grid and job table" },
    { "policies", verb_policies, "list the models, disciplines and policies" },
    { "import", verb_import, "print a grid file made from a cluster's dumps or OptorSim's files" },
    { "up", verb_up, "start a live system for qsub, qstat and qdel" },
    { "down", verb_down, "stop it; its jobs and bookings are kept" },
    { "status", verb_status, "describe it" },
    { "explain", verb_explain,
      "say why one of its jobs is where it is, or what a replay's job waited for" },
    { "forecast", verb_forecast, "say when its jobs, and further scripts, would start" },
    { "web", verb_web, "show it in a browser, as a live page" },
    { "with", verb_with, "run a command with a private live system" },
    { "submit", verb_submit, "enter a workflow or a Globus job into a live system" },
    { "clock", verb_clock, "move a live system's clock on" },
    { "wait", verb_wait, "wait until its jobs reach a state" },
    { "fail", verb_fail_jobs, "make a job fail" },
    { "requeue", verb_requeue, "end a job's run, and queue it again" },
    { "disrupt", verb_disrupt, "make the next requests of a kind fail or hang" },
    { "set", verb_set, "take a node, site, storage element or link down, or bring it back" },
    { "certify", verb_tls, "write a certificate for a user or a node on another machine" },
    { "connect", verb_tls, "let this machine's commands use another machine's system" },
    { "join", verb_tls, "run jobs on this machine, as a node of another machine's system" },
    { "partner", verb_tls, "let a live system route jobs to another one" },
    { "add", verb_add, "add sites, nodes, storage or links to a live system" },
    { NULL, NULL, NULL },
};

static void print_usage(FILE *stream)
{
    fputs("Usage: pbsgrid VERB [OPTIONS] ...\n\n", stream);
    for (const struct verb *verb = verbs; verb->name; verb++)
        fprintf(stream, "  %-9s %s\n", verb->name, verb->help);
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
