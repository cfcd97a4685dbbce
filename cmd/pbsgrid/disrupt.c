/* disrupt.c - makes the next requests of a kind fail or hang, so that a tool's retries can be
 * tested. */
#include "batch/attributes/attribute_list.h"
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "live/disruption.h"

#include <stdlib.h>

#define LAST_ERROR (PBSE_FLOOR + 999)

typedef struct wish {
    char *times, *error;
    gboolean hang, lose_reply, clear;
} wish_t;

static void wish_clear(struct wish *wish)
{
    g_free(wish->times);
    g_free(wish->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wish_t, wish_clear)

static int read_wish(const struct wish *wish, int argc, char **argv,
                     struct attribute_list *arguments, struct error *err)
{
    const int manners = (wish->error != NULL) + wish->hang + wish->lose_reply;
    int64_t times = 1;
    int64_t code = 0;

    if (wish->clear)
        return argc > 1 || manners > 0 || wish->times
                   ? error_set(err, ERR_USAGE, "--clear takes no kind and no other option")
                   : 0;
    if (argc != 2 || !word_listed(DISRUPT_KINDS, argv[1]))
        return error_set(err, ERR_USAGE, "disrupt takes one kind of request: " DISRUPT_KINDS);
    if (manners > 1)
        return error_set(err, ERR_USAGE, "--error, --hang and --lose-reply exclude each other");
    if (wish->times && parse_integer(wish->times, 1, INT32_MAX, &times, NULL) < 0)
        return error_set(err, ERR_USAGE, "--times takes a number from 1 up, not \"%s\"",
                         wish->times);
    if (wish->error && parse_integer(wish->error, PBSE_FLOOR + 1, LAST_ERROR, &code, NULL) < 0)
        return error_set(err, ERR_USAGE,
                         "--error takes the server's number for an error, from %d to %d, not "
                         "\"%s\"; a command exits with that number modulo 256",
                         PBSE_FLOOR + 1, LAST_ERROR, wish->error);
    list_add(arguments, DISRUPT_KIND, NULL, argv[1]);
    list_add_number(arguments, DISRUPT_TIMES, NULL, times);
    list_add_number(arguments, DISRUPT_ERROR, NULL, code);
    list_add(arguments, DISRUPT_MANNER, NULL,
             wish->hang         ? MANNER_HANG
             : wish->lose_reply ? MANNER_LOSE_REPLY
                                : MANNER_REFUSE);
    return 0;
}

int verb_disrupt(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("KIND");
    g_auto(attribute_list_t) arguments = { 0 };
    g_auto(wish_t) wish = { 0 };
    const GOptionEntry entries[] = {
        { "times", 0, 0, G_OPTION_ARG_FILENAME, &wish.times, "so many requests (default: 1)", "N" },
        { "error", 0, 0, G_OPTION_ARG_FILENAME, &wish.error,
          "refuse them with this error of the system's dialect (default: System error)", "NUMBER" },
        { "hang", 0, 0, G_OPTION_ARG_NONE, &wish.hang, "leave them unanswered until --clear",
          NULL },
        { "lose-reply", 0, 0, G_OPTION_ARG_NONE, &wish.lose_reply,
          "obey them, and close the connection without an answer", NULL },
        { "clear", 0, 0, G_OPTION_ARG_NONE, &wish.clear,
          "end all disruptions, and answer the requests that hang", NULL },
        { 0 },
    };
    struct location location;
    struct error err;

    g_option_context_set_summary(context, "Makes the next requests of a kind fail or hang. The "
                                          "kinds are:\n  " DISRUPT_KINDS);
    if (live_parse_verb(context, entries, &argc, &argv, &location, &err) < 0 ||
        read_wish(&wish, argc, argv, &arguments, &err) < 0 ||
        live_control(&location, CONTROL_DISRUPT, &arguments, NULL, &err) < 0)
        return verb_fail(&err);
    return EXIT_SUCCESS;
}
