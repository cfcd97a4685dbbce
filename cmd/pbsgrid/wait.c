/* wait.c - waits for jobs. The server holds the request, and answers in the turn that meets it. */
#include "batch/attributes/packed.h"
#include "cmd/common/printable.h"
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/control.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define EXIT_TIMED_OUT 124 /* as timeout(1) */
#define STATES "QHWRSECBFX"

static void time_out(int signal_number)
{
    static const char message[] = "pbsgrid: the time to wait is up\n";

    (void)signal_number;
    _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? EXIT_FAILURE : EXIT_TIMED_OUT);
}

static int start_timer(const char *text, struct error *err)
{
    int64_t wait;

    if (parse_time(text, &wait, NULL) < 0 || wait == 0)
        return error_set(err, ERR_USAGE, "--timeout takes a time such as 30s, not \"%s\"", text);
    signal(SIGALRM, time_out);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { wait / SECOND, wait % SECOND } },
              NULL);
    return 0;
}

static int read_goal(const char *given, bool telling, char **ids, struct attribute_list *arguments,
                     struct error *err)
{
    g_autofree char *states = g_ascii_strup(given ? given : "C", -1);

    if (!*states || states[strspn(states, STATES)])
        return error_set(err, ERR_USAGE, "--state takes letters of " STATES ", not \"%s\"", given);
    /* OpenPBS has two letters for C. */
    g_strdelimit(states, "FX", 'C');
    if (!states[strspn(states, "C")])
        states[1] = '\0';
    if (strcmp(states, "C") != 0 && (telling || !*ids))
        return error_set(err, ERR_USAGE, "--state %s %s", given,
                         telling ? "excludes --exit-status" : "needs the id of a job");
    list_add(arguments, CONTROL_STATE, NULL, states);
    list_add(arguments, CONTROL_EXIT, NULL, telling ? "wanted" : "");
    for (; *ids; ids++)
        list_add(arguments, CONTROL_JOB, NULL, *ids);
    return 0;
}

static void tell(const char *before, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_autofree char *safe = printable(*line);

        fprintf(stderr, "pbsgrid: %s%s\n", before, safe);
    }
}

/* Returns the first status that is not 0, as a shell would show it; else 1 after any failure. */
static int print_endings(const struct batch_reply *reply)
{
    long first = 0;
    bool failed = false;

    for (size_t i = 0; i < reply->objects.count; i++) {
        const struct attribute_list *jobs = &reply->objects.items[i].attributes;
        const bool statuses = strcmp(reply->objects.items[i].name, CONTROL_EXIT) == 0;

        fflush(stdout);
        for (const struct attribute *job = jobs->items; job < jobs->items + jobs->count; job++) {
            g_autofree char *whose = statuses ? NULL : g_strconcat("job ", job->name, ": ", NULL);

            if (statuses)
                printf("%s %s\n", job->name, job->value);
            else
                tell(whose, job->value);
            first = first || !statuses ? first : strtol(job->value, NULL, 10);
        }
        failed |= !statuses;
    }
    if (first > 256 && first < 256 + NSIG)
        return (int)first - 128;
    return first > 0 && first <= UINT8_MAX ? (int)first : first != 0 || failed;
}

/* Says why a job cannot go on, and waits on: someone may yet release it. */
static int await(const struct location *location, struct attribute_list *arguments,
                 struct batch_reply *reply, struct error *err)
{
    while (live_control(location, CONTROL_WAIT, arguments, reply, err) == 0) {
        if (!reply->objects.count || strcmp(reply->objects.items[0].name, CONTROL_OBSTACLE) != 0)
            return 0;

        const struct attribute_list *obstacles = &reply->objects.items[0].attributes;
        for (size_t i = 0; i < obstacles->count; i++)
            if (strcmp(obstacles->items[i].name, CONTROL_OBSTACLE) == 0)
                tell("", obstacles->items[i].value);
        list_copy(arguments, obstacles, NULL, NULL);
        batch_reply_clear(reply);
    }
    return -1;
}

int verb_wait(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("[JOB...]");
    g_auto(attribute_list_t) arguments = { 0 };
    g_autofree char *states = NULL;
    g_autofree char *timeout = NULL;
    gboolean telling = false;
    const GOptionEntry entries[] = {
        { "state", 0, 0, G_OPTION_ARG_FILENAME, &states,
          "any of these letters of " STATES " will do (default: C, which F and X also mean)",
          "LETTERS" },
        { "timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
          "give up after this much real time, with status 124", "TIME" },
        { "exit-status", 0, 0, G_OPTION_ARG_NONE, &telling,
          "print each job's exit status; exit with the first that is not 0, or 1 if a copy failed",
          NULL },
        { 0 },
    };
    struct location location;
    struct batch_reply reply;
    struct error err;

    g_option_context_set_summary(context, "Waits until those jobs, or all, have reached a state.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, &err) < 0 ||
        read_goal(states, telling, argv + 1, &arguments, &err) < 0 ||
        (timeout && start_timer(timeout, &err) < 0) ||
        await(&location, &arguments, &reply, &err) < 0)
        return verb_fail(&err);
    signal(SIGALRM, SIG_IGN);

    const int status = print_endings(&reply);
    batch_reply_clear(&reply);
    return status;
}
